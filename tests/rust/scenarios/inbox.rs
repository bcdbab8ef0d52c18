//! Commands in a tab that does not own the thread.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

/// Both have settled, and the user is in the first.
fn two_tabs(saved_by: SavedBy) -> (World, PageId, PageId) {
    let mut world = World::new(http(saved_by));
    let (first, second) = (world.page, world.open_tab());
    world.settle();
    world.page = first;
    (world, first, second)
}

/// The user is in the tab that mirrors a reply, whose model has paused.
fn mirroring(saved_by: SavedBy) -> (World, PageId) {
    let (mut world, owner, mirror) = two_tabs(saved_by);
    world.send_and_watch();
    world.pause_model(true);
    world.wait(500);
    world.page = mirror;
    (world, owner)
}

fn finish_all(world: &mut World) {
    world.pause_model(false);
    world.settle();
}

fn has_entries(world: &World) -> bool {
    world.device.records.values().any(|record| record.key.kind == "inbox")
}

#[test]
fn a_mirror_neither_reads_the_store_nor_writes_the_thread() {
    let (mut world, _) = mirroring(SavedBy::Client);
    let before = (world.server.requests.len(), world.device.bytes_written);
    world.input(Input::Signal(Signal::Visible));
    world.wait(5_000);
    assert_eq!((world.server.requests.len(), world.device.bytes_written), before);
}

#[test]
fn a_mirrors_prompt_shows_at_once_and_outlives_both_tabs() {
    let (mut world, owner) = mirroring(SavedBy::Device);
    world.freeze(owner);
    world.send("Two");
    assert_eq!(world.screen().last().text(), "Two");
    assert!(!world.machine().is_safe_to_leave());
    world.wait(10);
    assert!(world.machine().is_safe_to_leave());
    world.kill(world.page);
    world.kill(owner);
    world.open_tab();
    finish_all(&mut world);
    world.assert_kept(&["Hi", &reply(1), "Two", &reply(2)]);
    assert!(!has_entries(&world));
}

#[test]
fn an_entry_is_found_though_no_tab_opens_its_thread() {
    let mut world = World::new(http(SavedBy::Client));
    world.send("Hi");
    world.input(Input::Signal(Signal::Closing));
    world.wait(10);
    assert!(has_entries(&world) && world.server.requests.is_empty());
    world.restart();
    world.settle();
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
}

#[test]
fn an_entry_that_is_heard_again_is_not_run_again() {
    let (mut world, owner) = mirroring(SavedBy::Client);
    world.command(&json!({ "setTitle": "First" }));
    world.wait(100);
    let posted = world.broadcasts.iter().rfind(|it| it.contains("setTitle")).unwrap().clone();
    world.page = owner;
    world.command(&json!({ "setTitle": "Second" }));
    world.input(Input::Heard(&posted));
    finish_all(&mut world);
    assert_eq!(world.screen().state.as_ref().unwrap().title.as_deref(), Some("Second"));
}

#[test]
fn the_tab_that_queued_a_turn_runs_it_whether_or_not_the_journal_works() {
    for is_failing in [false, true] {
        let (mut world, _) = mirroring(SavedBy::Client);
        world.device.is_failing = is_failing;
        world.send("Two");
        world.pause_model(false);
        world.until(|screen| screen.shows("Reply2"));
        assert_eq!(world.lock_holders(), [world.page]);
        world.settle();
        world.assert_stored(&["Hi", &reply(1), "Two", &reply(2)]);
    }
}

#[test]
fn the_owner_runs_the_turn_of_a_tab_that_has_closed() {
    let (mut world, owner) = mirroring(SavedBy::Client);
    world.send("Two");
    world.wait(10);
    world.kill(world.page);
    world.page = owner;
    finish_all(&mut world);
    world.assert_stored(&["Hi", &reply(1), "Two", &reply(2)]);
}

#[test]
fn a_command_that_the_owner_refuses_fails_in_the_tab_that_gave_it() {
    let (mut world, owner) = mirroring(SavedBy::Client);
    let mirror = world.page;
    world.freeze(mirror);
    world.page = owner;
    world.send("Two");
    world.wait(10);
    world.thaw(mirror);
    world.wait(10);
    let queued = world.screen().last().id();
    world.expect_removal();
    world.command(&json!({ "discard": queued }));
    world.page = mirror;
    world.edit(2, "Three");
    world.wait(100);
    assert_eq!(world.screen().error().map(|it| it.code), Some(Code::InvalidArgument));
    assert_eq!(world.screen_in(owner).error(), None);
    let kept = world.screen().last();
    assert_eq!((kept.text().as_str(), kept.save.state), ("Three", SaveState::Unsaved));
}

#[test]
fn an_edit_that_comes_late_does_not_replace_a_prompt_that_was_sent_after_it() {
    let (mut world, owner) = mirroring(SavedBy::Client);
    world.has_channel = false;
    world.edit(0, "Edited");
    world.wait(10);
    world.page = owner;
    world.send("Later");
    world.has_channel = true;
    world.wait(3_000);
    finish_all(&mut world);
    world.assert_stored(&["Edited", &reply(2), "Later", &reply(3)]);
}

#[test]
fn a_thread_that_is_deleted_does_not_come_back_for_a_prompt_that_was_on_its_way() {
    let (mut world, owner) = mirroring(SavedBy::Client);
    world.has_channel = false;
    world.send("Two");
    world.wait(10);
    world.page = owner;
    world.expect_removal();
    world.command(&json!("deleteThread"));
    world.has_channel = true;
    finish_all(&mut world);
    assert!(world.server.texts().is_empty() && !world.device.mentions("Two"));
}

#[test]
fn a_refetch_in_a_mirror_ends_though_the_owner_is_waiting_for_a_row() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.saves_replies = false);
    world.send("Hi");
    world.wait(1_000);
    world.open_tab();
    let ticket = world.refetch();
    world.wait(3_000);
    assert!(world.settled.contains(&ticket));
}

#[test]
fn a_turn_made_without_the_journal_follows_the_unsaved_reply_in_it() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    world.settle();
    assert_eq!(world.states(), [SaveState::Confirmed, SaveState::Unsaved]);
    world.kill(world.page);
    world.device.is_failing = true;
    world.open_tab();
    world.send("Two");
    world.wait(10_000);
    assert_eq!(world.screen().texts(), ["Hi", "Two", &reply(2)]);
    world.device.is_failing = false;
    world.input(Input::Signal(Signal::Visible));
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1), "Two", &reply(2)]);
}

#[test]
fn a_seed_that_comes_before_the_journal_does_not_bring_back_a_deleted_thread() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    world.expect_removal();
    world.command(&json!("deleteThread"));
    world.settle();
    world.kill(world.page);
    world.start_page();
    world.command(&json!({ "seed": [row("old", "user", "Cached")] }));
    world.expect_removal();
    world.settle();
    assert!(world.screen().texts().is_empty() && !world.device.mentions("Cached"));
}

#[test]
fn rows_that_a_mirror_is_seeded_with_reach_the_owner() {
    let mut world = World::new(http(SavedBy::Client));
    world.seed_turns(1);
    let rows = world.server.rows();
    world.server.fail(Route::Read, Fault::Hang, usize::MAX);
    world.reload();
    world.wait(100);
    let owner = world.page;
    world.open_tab();
    world.wait(100);
    assert_eq!(world.lock_holders(), [owner]);
    world.command(&json!({ "seed": rows }));
    world.wait(1_000);
    assert_eq!(world.screen_in(owner).texts(), world.server.texts());
}

#[test]
fn a_seeded_tab_is_not_safe_to_leave_until_the_device_has_the_rows() {
    let mut world = World::new(http(SavedBy::Device));
    world.settle();
    world.command(&json!({ "seed": [row("g", "assistant", "Welcome")] }));
    assert!(!world.machine().is_safe_to_leave());
    world.settle();
    assert!(world.machine().is_safe_to_leave() && world.device.mentions("Welcome"));
}

#[test]
fn a_mirror_is_not_safe_to_leave_until_its_command_is_stored() {
    let (mut world, owner) = mirroring(SavedBy::Client);
    world.freeze(owner);
    world.command(&json!({ "setTitle": "Tea" }));
    assert!(!world.machine().is_safe_to_leave());
    world.wait(10);
    assert!(world.machine().is_safe_to_leave());
}

/// A page that closed at once has left its prompt in the inbox.
fn with_stored_entry() -> World {
    let mut world = World::new(http(SavedBy::Client));
    world.send("Secret");
    world.input(Input::Signal(Signal::Closing));
    world.wait(10);
    world.kill(world.page);
    assert!(has_entries(&world));
    world
}

#[test]
fn a_temporary_thread_does_not_run_the_inbox_of_its_namesake() {
    let mut world = with_stored_entry();
    world.start_page();
    world.input(Input::OpenTemporary(THREAD));
    world.settle();
    assert!(world.server.requests.is_empty() && has_entries(&world));
}

#[test]
fn deleting_a_thread_erases_a_damaged_entry() {
    let mut world = with_stored_entry();
    let entries = world.device.records.values_mut().filter(|it| it.key.kind == "inbox");
    entries.for_each(|entry| entry.json.insert(0, '!'));
    world.open_tab();
    world.settle();
    world.command(&json!("deleteThread"));
    world.settle();
    assert!(!world.device.mentions("Secret"));
}

#[test]
fn a_full_device_gives_up_an_entry_only_if_none_of_its_text_is_to_be_kept() {
    let key = |kind: &str| RecordKey { kind: kind.to_owned(), id: kind.to_owned() };
    let entry = with_stored_entry().device.records.values().next().unwrap().clone();
    let write = |kind| Write {
        clear: vec![key("inbox")],
        put: vec![Record { key: key(kind), ..entry.clone() }],
        ..Write::default()
    };
    assert_eq!(write("work").removals().clear, [key("inbox")]);
    assert_eq!(write("content").removals().clear, []);
}

/// Has a tab that lost the thread post this text as its own for that reply.
fn hear_leftover(world: &mut World, number: u32, id: &str, text: &str) {
    let work = world.device.records.values().find(|it| it.key.kind == "work").unwrap();
    let work: serde_json::Value = serde_json::from_str(&work.json).unwrap();
    let message = json!({ "message": row(id, "assistant", text), "state": { "origin": "own" } });
    let entry = json!({
        "tab": 7, "number": number, "at": 0, "backend": work["summary"]["backend"], "deletions": 0,
        "leftovers": { "messages": [message], "work": work, "isLoaded": true, "areOlder": false },
    });
    let ask = json!({ "ask": {
        "thread": THREAD, "tab": 7, "generation": 0, "has_failed": false, "is_busy": false,
        "entries": [entry], "request": "None", "expires": 0,
    } });
    world.input(Input::Heard(&ask.to_string()));
    world.settle();
}

#[test]
fn a_version_that_another_tab_extends_stays_as_the_user_left_it() {
    for is_discarded in [false, true] {
        let mut world = World::new(http(SavedBy::Device));
        world.send_and_settle();
        let id = world.screen().last().id();
        hear_leftover(&mut world, 1, &id, "Other");
        world.expect_removal();
        world.switch(1, 1);
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", "Other"]);
        match is_discarded {
            true => world.discard(1),
            false => world.switch(1, 0),
        }
        world.settle();
        hear_leftover(&mut world, 2, &id, "Other words");
        assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
        assert_eq!(world.device.mentions("Other words"), !is_discarded);
    }
}

#[test]
fn only_the_owners_host_is_told_of_a_reply_that_a_mirror_stops() {
    let (mut world, owner) = mirroring(SavedBy::Device);
    for page in [owner, world.page] {
        world.page = page;
        world.wire(Host::EAGER);
    }
    world.stop();
    world.settle();
    assert_eq!(world.finishes(), [Outcome::Stopped]);
    let told = world.callbacks.iter().find(|(_, it)| matches!(it, Callback::Finish { .. }));
    assert_eq!(told.unwrap().0, owner);
}

#[test]
fn a_tab_that_thaws_too_late_for_its_queued_turn_does_not_start_it_again() {
    for ms in (0..8_000).step_by(200) {
        let (mut world, owner) = mirroring(SavedBy::Device);
        let mirror = world.page;
        world.device.is_failing = true;
        world.send("Two");
        world.wait(1_000);
        world.freeze(mirror);
        world.pause_model(false);
        world.wait(600);
        world.has_channel = false;
        world.wait(ms);
        world.thaw(mirror);
        world.wait(50);
        world.has_channel = true;
        world.settle();
        assert_eq!(world.server.starts.len(), 2, "after {ms} ms");
        assert_eq!(world.screen_in(owner).texts(), ["Hi", &reply(1), "Two", &reply(2)]);
    }
}

#[test]
fn a_threads_first_write_does_not_have_a_mirror_repeat_its_deletion() {
    let (mut world, _, mirror) = two_tabs(SavedBy::Client);
    world.server.fail(Route::Read, Fault::Slow(500), 1);
    world.refetch();
    world.wait(50);
    world.page = mirror;
    world.command(&json!("deleteThread"));
    world.send("Hi");
    world.wait(1);
    world.freeze(mirror);
    world.wait(60_000);
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
    world.thaw(mirror);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.server.count(Route::Delete), 1);
}

#[test]
fn a_discard_that_comes_after_an_edit_takes_the_version_that_it_named() {
    let mut world = World::new(http(SavedBy::Client));
    let (editor, other) = (world.page, world.open_tab());
    world.send_and_settle();
    world.has_channel = false;
    world.page = editor;
    world.edit(0, "Edited");
    world.wait(200);
    world.page = other;
    world.has_channel = true;
    world.discard(0);
    world.settle();
    world.assert_stored(&["Edited", &reply(2)]);
    assert!(!world.device.mentions("\"text\":\"Hi\""));
}

#[test]
fn a_stop_that_waited_for_the_journal_spares_a_turn_that_began_meanwhile() {
    let mut world = World::new(http(SavedBy::Device));
    let sender = world.page;
    world.settle();
    world.device.is_stuck_loading = true;
    world.open_tab();
    world.stop();
    world.wait(10);
    world.device.is_stuck_loading = false;
    world.page = sender;
    world.send_and_watch();
    world.pause_model(true);
    world.wait(20_000);
    finish_all(&mut world);
    world.assert_kept(&["Hi", &reply(1)]);
}

#[test]
fn a_prompt_that_was_refused_while_the_journal_failed_is_retried_as_the_same_turn() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.device.is_failing = true;
    world.reload();
    world.server.fail(Route::Start, Fault::Refuse(Code::Permanent), 1);
    let (message, options) = (row("two", "user", "Two"), json!({ "body": { "model": "large" } }));
    let send = json!({ "message": message, "turnId": "t2", "replyId": "r2", "options": options });
    world.command(&json!({ "send": send }));
    world.settle();
    world.device.is_failing = false;
    world.input(Input::Signal(Signal::Visible));
    world.settle();
    world.retry(2);
    world.settle();
    assert_eq!(world.server.starts.len(), 3);
    assert_eq!(world.server.starts[2], world.server.starts[1]);
}

#[test]
fn what_a_draft_had_dropped_is_not_erased_from_the_copy_that_replaces_it() {
    let mut world = World::new(http(SavedBy::Device));
    let (owner, mirror) = (world.page, world.open_tab());
    world.page = owner;
    world.send_and_pause();
    // The owner gives up the blank reply, and can say so only in a draft.
    world.device.is_failing = true;
    world.server.fail(Route::Resume, Fault::Lie(json!(null)), 1);
    world.cut_streams();
    world.wait(1_000);
    world.freeze(mirror);
    world.kill(owner);
    world.device.is_failing = false;
    world.has_channel = false;
    let finisher = world.open_tab();
    world.wait(20_000);
    finish_all(&mut world);
    world.kill(finisher);
    world.page = mirror;
    world.thaw(mirror);
    world.send_and_settle();
    world.assert_kept(&["Hi", &reply(1), "Hi", &reply(2)]);
    world.assert_survives_reload();
}

#[test]
fn a_prompt_that_comes_after_its_pushed_reply_takes_its_place_from_the_store() {
    let mut world = World::listening(SavedBy::Server);
    let (sender, other) = (world.page, world.open_tab());
    world.settle();
    (world.device.is_failing, world.has_channel) = (true, false);
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), usize::MAX);
    world.page = sender;
    world.send_and_watch();
    world.pause_model(true);
    world.freeze(sender);
    world.page = other;
    world.until(|screen| screen.shows("Reply1"));
    (world.device.is_failing, world.has_channel) = (false, true);
    world.thaw(sender);
    world.until(|screen| screen.shows("Hi"));
    finish_all(&mut world);
    world.server.faults.clear();
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_mirror_discards_the_queued_prompt_that_it_shows_though_the_clock_was_set_back() {
    let (mut world, owner) = mirroring(SavedBy::Device);
    let mirror = std::mem::replace(&mut world.page, owner);
    world.send("Two");
    world.wait(100);
    (world.page, world.clock_error) = (mirror, -60_000);
    world.discard(2);
    finish_all(&mut world);
    assert_eq!(world.screen_in(owner).texts(), ["Hi", &reply(1)]);
}

#[test]
fn a_mirror_that_gets_the_lock_before_the_news_of_the_last_write_loads_nothing() {
    for saved_by in EVERY_SAVER {
        let (mut world, owner) = mirroring(saved_by);
        let (loads, heard) = (world.device.loads, world.broadcasts.len());
        world.has_channel = false;
        world.pause_model(false);
        while world.lock_holders() == [owner] {
            world.wait(1);
        }
        world.wait(20);
        for news in world.broadcasts.split_off(heard) {
            world.input(Input::Heard(&news));
        }
        assert!(world.lock_holders().is_empty());
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
        assert_eq!(world.device.loads, loads);
    }
}

#[test]
fn a_prompt_sent_just_after_the_owner_has_died_is_on_the_device_at_once() {
    let (mut world, owner) = mirroring(SavedBy::Client);
    world.kill(owner);
    world.wait(10);
    world.send("Two");
    world.wait(20);
    assert!(world.device.mentions("Two"));
}

#[test]
fn a_turn_queued_by_a_tab_that_has_closed_starts_once_a_refetch_has_ended() {
    let (mut world, asker, other) = two_tabs(SavedBy::Both);
    world.send("Hi");
    world.until(|screen| screen.last().save.on_device);
    world.input(Input::Signal(Signal::Closing));
    world.page = other;
    world.refetch();
    world.wait(10);
    world.kill(asker);
    world.wait(60_000);
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
}
