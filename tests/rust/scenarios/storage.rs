//! Storage that is full, emptied or damaged, and the budget that keeps it from filling.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

/// A thread of 100 confirmed messages, and then one other that is used later.
fn two_threads(adjust: impl FnOnce(&mut Config, &mut Server)) -> World {
    let mut world = World::with(http(SavedBy::Client), adjust);
    world.seed_turns(50);
    world.settle();
    world.wait(1_000);
    world.open("later");
    world.send_in("later", "Later");
    world.settle();
    world
}

#[test]
fn confirmed_copies_are_trimmed_to_the_budget_oldest_first() {
    let mut world = two_threads(|config, _| config.settings.device_budget_bytes = 20_000);
    assert!(world.device.bytes() < 20_000, "{}", world.device.bytes());
    assert!(world.device.mentions("Later") && world.device.mentions("Answer 49"));
    assert!(!world.device.mentions("Answer 0") && !world.screen().bubbles[0].save.on_device);
    world.assert_survives_reload();
    assert_eq!(world.screen().bubbles.len(), 100);
}

#[test]
fn the_budget_counts_copies_from_their_first_write() {
    let mut world =
        World::with(http(SavedBy::Client), |it, _| it.settings.device_budget_bytes = 20_000);
    let rows = (0..10).map(|n| row(&format!("q{n}"), "user", &format!("{n}").repeat(5_000)));
    world.edit_store(THREAD, |stored| stored.extend(rows));
    world.open_in_fresh_browser();
    world.settle();
    assert!(world.device.bytes() < 20_000, "{}", world.device.bytes());
    assert!(world.device.mentions("99999"));
}

#[test]
fn it_is_not_safe_to_leave_while_the_device_has_text_that_was_removed() {
    let removals: [fn(&mut World); 2] =
        [|world| world.discard(1), |world| _ = world.command(&"forget".into())];
    for remove in removals {
        let mut world = World::new(http(SavedBy::Device));
        world.send_and_settle();
        world.device.is_failing = true;
        // This uses up the journal's attempts.
        world.send_and_settle();
        world.expect_removal();
        remove(&mut world);
        world.wait(100);
        assert!(!world.machine().is_safe_to_leave());
        world.device.is_failing = false;
        world.settle();
        assert!(world.machine().is_safe_to_leave() && !world.device.mentions("Reply1"));
    }
}

#[test]
fn unconfirmed_text_is_never_trimmed() {
    let mut world = two_threads(|config, server| {
        config.settings.device_budget_bytes = 1;
        server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    });
    assert!(!world.device.mentions("Answer"));
    world.reload();
    world.open("later");
    world.settle();
    let last = world.screen_of("later").last();
    assert_eq!((last.text(), last.save.state, last.save.on_device), (reply(1), Unsaved, true));
}

#[test]
fn a_thread_that_lives_only_on_the_device_is_never_trimmed() {
    let mut world = World::with(http(SavedBy::Device), |it, _| it.settings.device_budget_bytes = 1);
    (0..3).for_each(|_| world.send_and_settle());
    world.assert_survives_reload();
    assert_eq!(world.screen().bubbles.len(), 6);
}

#[test]
fn a_full_disk_evicts_confirmed_copies_to_make_room_for_the_reply() {
    let mut world = two_threads(|_, _| {});
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    world.send_in("later", "More");
    world.wait(250);
    world.device.quota = Some(world.device.bytes());
    world.settle();
    let last = world.screen_of("later").last();
    assert_eq!((last.text(), last.save.on_device), (reply(2), true));
    assert!(world.device.mentions("end2") && !world.device.mentions("Answer 0"));
    assert_eq!(world.screen_of("later").error(), None);
}

#[test]
fn a_quota_error_in_mid_reply_does_not_cut_it_off() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.device.quota = Some(0);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn storage_that_is_emptied_in_mid_reply_is_filled_again_and_deletes_nothing() {
    for saved_by in [SavedBy::Device, SavedBy::Client] {
        let mut world = World::new(http(saved_by));
        world.send_and_settle();
        world.send_and_watch();
        world.device.records.clear();
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", &reply(1), "Hi", &reply(2)]);
        assert_eq!(world.server.count(Route::Delete), 0);
        world.set_online(false);
        world.assert_survives_reload();
    }
}

#[test]
fn a_save_that_was_left_undone_is_finished_though_the_device_loads_late() {
    // The first leaves the save given up until a wake-up, and the second leaves it in flight.
    for fault in [Fault::Refuse(Code::Auth), Fault::Hang] {
        let mut world = World::new(http(SavedBy::Client));
        world.server.fail(Route::SaveReply, fault, 1);
        world.send("Hi");
        world.wait(2_000);
        world.device.is_hanging = true;
        world.reload();
        world.wait(4_000);
        world.device.is_hanging = false;
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn one_damaged_record_costs_no_other() {
    let fresh = || {
        let mut world = World::new(http(SavedBy::Device));
        (0..2).for_each(|_| world.send_and_settle());
        world
    };
    for key in fresh().device.records.keys() {
        let mut world = fresh();
        let texts = world.screen().bubbles.iter().map(|it| (it.id(), it.text()));
        let is_spared = |(id, _): &(String, String)| key.1.kind != "content" || key.1.id != *id;
        let mut expected: Vec<String> = texts.filter(is_spared).map(|(_, text)| text).collect();
        world.device.records.get_mut(key).unwrap().json = "{ damaged".into();
        world.reload();
        world.settle();
        world.send("More");
        world.settle();
        world.assert_survives_reload();
        expected.extend(["More".into(), reply(3)]);
        let mut seen = world.screen().texts();
        // A header holds its message's place.
        if key.1.kind == "header" {
            seen.sort();
            expected.sort();
        }
        assert_eq!(seen, expected, "{key:?}");
    }
}

#[test]
fn work_that_a_later_release_wrote_is_left_alone_and_the_chat_goes_on() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    let work = world.device.records.values_mut().filter(|record| record.key.is_listed());
    work.for_each(|record| record.version = FORMAT_VERSION + 1);
    let before = world.device.records.clone();
    world.reload();
    world.send_and_settle();
    world.assert_stored(&["Hi", &reply(1), "Hi", &reply(2)]);
    assert!(!world.screen().last().save.on_device);
    assert_eq!(world.screen().error().unwrap().code, Code::Storage);
    assert_eq!(world.device.records, before);
}

#[test]
fn it_is_safe_to_leave_once_no_text_is_only_in_memory() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 2);
    world.send_and_watch();
    assert!(!world.machine().is_safe_to_leave());
    world.settle();
    assert!(world.machine().is_safe_to_leave());
    world.device.is_failing = true;
    world.send_and_settle();
    assert!(!world.machine().is_safe_to_leave());
    world.retry(3);
    world.settle();
    assert!(world.machine().is_safe_to_leave());
}

#[test]
fn text_whose_header_is_damaged_is_looked_for_and_never_written_unasked() {
    for is_stored in [true, false] {
        let mut world = World::new(http(SavedBy::Client));
        world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), (!is_stored).into());
        world.send_and_settle();
        let is_header = |it: &&mut Record| it.key.kind == "header" && it.key.id == "reply0";
        world.device.records.values_mut().find(is_header).unwrap().json.truncate(9);
        world.reload();
        world.wait(5);
        let SaveStatus { state, reason, .. } = world.screen().last().save.clone();
        assert!(state == Unsaved && reason.unwrap().contains("damaged"));
        world.settle();
        assert_eq!(world.screen().last().save.state, if is_stored { Confirmed } else { Unsaved });
        assert_eq!(world.server.count(Route::SaveReply), 1);
    }
}

#[test]
fn the_thread_that_was_used_longest_ago_is_trimmed_first_even_when_closed() {
    let mut world = World::new(http(SavedBy::Client));
    for thread in ["b", "a", "c"] {
        world.open(thread);
        world.send_in(thread, &format!("{} In {thread}", "word ".repeat(2_000)));
        world.settle();
    }
    world.config.settings.device_budget_bytes = 25_000;
    world.restart();
    world.settle();
    assert_eq!(
        ["In a", "In b", "In c"].map(|text| world.device.mentions(text)),
        [true, false, true]
    );
    world.config.settings.device_budget_bytes = 1;
    world.restart();
    world.settle();
    assert!(["In a", "In b", "In c"].iter().all(|text| !world.device.mentions(text)));
}

#[test]
fn a_deletion_that_the_device_has_not_recorded_makes_it_unsafe_to_leave() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.set_online(false);
    world.device.is_failing = true;
    world.discard(1);
    world.settle();
    assert!(!world.machine().is_safe_to_leave());
}

#[test]
fn a_turn_that_leaves_no_reply_leaves_no_record_of_one() {
    for saved_by in [SavedBy::Device, SavedBy::Both] {
        let mut world = World::new(pushing(saved_by));
        world.send("Hi");
        world.wait(80);
        world.end_turns_with(&json!({ "type": "finish" }));
        world.settle();
        let headers = world.device.records.values().filter(|it| it.key.kind == "header");
        assert_eq!(headers.map(|it| it.position.is_some()).collect::<Vec<_>>(), [true]);
    }
}

#[test]
fn trimming_spares_tombstones_and_the_rows_that_an_unsaved_message_is_found_by() {
    let mut world = World::new(http(SavedBy::Client));
    world.seed_turns(4);
    world.settle();
    world.server.fail(Route::Delete, Fault::Lie(json!(null)), usize::MAX);
    world.discard(0);
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    (0..2).for_each(|_| world.send_and_settle());
    world.config.settings.device_budget_bytes = 1;
    world.restart();
    world.settle();
    world.set_online(false);
    world.open(THREAD);
    world.settle();
    assert_eq!(world.screen().texts(), ["Answer 3", "Hi", &reply(1), "Hi", &reply(2)]);
    world.set_online(true);
    world.settle();
    assert!(!world.screen().shows("Question 0"));
}

#[test]
fn what_one_tab_has_trimmed_another_does_not_write_back() {
    let mut world =
        World::with(http(SavedBy::Client), |it, _| it.settings.device_budget_bytes = 3_000);
    let first = world.page;
    world.open_tab();
    for _ in 0..6 {
        world.send_and_settle();
    }
    assert!(!world.device.mentions("Reply1") && world.device.mentions("Reply6"));
    for page in [first, world.page] {
        let bubbles = &world.screen_in(page).bubbles;
        assert_eq!((bubbles.len(), bubbles[0].save.on_device), (12, false));
    }
}

#[test]
fn when_the_record_of_its_turns_is_damaged_a_reply_is_resumed_and_a_prompt_is_unsent() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_watch();
    world.send("Queued");
    world.wait(10);
    world.device.records.values_mut().find(|it| it.key.is_listed()).unwrap().json.truncate(9);
    world.reload();
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1), "Queued"]);
    assert_eq!(world.screen().last().status(), (Outcome::Failed, Unsaved));
}

/// The user is in a tab that slept from `begin` until another had confirmed and trimmed that turn.
fn oversleep(begin: fn(&mut World)) -> World {
    let mut world = World::with(http(SavedBy::Server), |config, _| {
        config.settings.device_budget_bytes = 3_000;
    });
    let sleeper = world.page;
    world.open_tab();
    world.settle();
    begin(&mut world);
    assert!(world.screen_in(sleeper).is_all(Pending));
    world.freeze(sleeper);
    world.has_channel = false;
    (0..5).for_each(|_| world.send_and_settle());
    assert!(!world.device.mentions("Reply1"));
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), usize::MAX);
    world.has_channel = true;
    world.page = sleeper;
    world.thaw(sleeper);
    world.refetch();
    world.settle();
    world
}

#[test]
fn what_another_tab_seems_to_have_trimmed_is_kept_and_only_a_read_confirms_it() {
    let beginnings: [fn(&mut World); 2] = [
        |world| {
            world.send("First");
            world.wait(15);
        },
        |world| {
            world.send_and_watch();
            world.wait(20);
        },
    ];
    for begin in beginnings {
        let mut world = oversleep(begin);
        assert_eq!(world.screen().bubbles[0].save.state, Unsaved);
        world.server.faults.clear();
        world.refetch();
        world.settle();
        assert_eq!(world.screen().texts(), world.server.texts());
        assert!(world.screen().is_all(Confirmed));
        assert_eq!(world.server.count(Route::SavePrompt) + world.server.count(Route::SaveReply), 0);
    }
}

#[test]
fn trimming_spares_a_tools_result_that_no_turn_has_carried() {
    let mut world = World::with(http(SavedBy::Server), |it, _| it.settings.device_budget_bytes = 1);
    world.wire(Host { continues: false, ..Host::EAGER });
    world.script(&[step("Let me look."), call("c")]);
    world.send_and_settle();
    // This store keeps no calls.
    world.edit_store(THREAD, |rows| rows[1] = row("reply0", "assistant", "Let me look."));
    world.store_texts(&[("user", "From a phone"), ("assistant", "Later")]);
    world.refetch();
    world.settle();
    world.reload();
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "Let me look.", "From a phone", "Later"]);
    assert_eq!(world.call_states(1), ["output-available"]);
}

#[test]
fn trimming_spares_a_message_that_has_other_versions() {
    let mut world = World::with(http(SavedBy::Client), |it, _| it.settings.device_budget_bytes = 1);
    world.seed_turns(4);
    world.settle();
    world.regenerate(Some("a0"));
    world.until(|screen| screen.shows("Reply1. Red"));
    world.stop();
    world.settle();
    world.wait(HOUR_MS);
    world.refetch();
    world.settle();
    assert_eq!(world.screen().bubbles[1].version, (0, 2));
    world.restart();
    world.settle();
    world.open(THREAD);
    world.settle();
    assert_eq!(world.screen().bubbles[1].version, (0, 2));
}

#[test]
fn a_thawed_owner_does_not_bring_back_a_turn_that_was_finished_and_trimmed() {
    let mut world = World::with(http(SavedBy::Server), |config, _| {
        config.settings.device_budget_bytes = 3_000;
    });
    let (other, sleeper) = (world.page, world.open_tab());
    world.settle();
    // The start waits for this read, and is made the moment that its tab thaws.
    world.server.fail(Route::Read, Fault::Slow(100), 1);
    world.send("First");
    world.wait(50);
    world.freeze(sleeper);
    world.page = other;
    world.wait(20_000);
    world.has_channel = false;
    (0..4).for_each(|_| world.send_and_settle());
    assert!(!world.device.mentions("Reply1"));
    let texts = world.server.texts();
    world.has_channel = true;
    world.thaw(sleeper);
    world.settle();
    world.assert_stored(&texts.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(world.screen_in(sleeper).texts(), texts);
    assert_eq!(world.server.starts.len(), 5);
}

#[test]
fn a_tab_that_found_storage_emptied_adds_its_copy_though_another_writes_first() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    let first = world.page;
    world.device.records.clear();
    let loads = world.device.loads;
    world.input(Input::Signal(Signal::Visible));
    while world.device.loads == loads {
        world.wait(1);
    }
    world.freeze(first);
    world.has_channel = false;
    world.open_tab();
    world.send("Two");
    world.wait(20_000);
    world.has_channel = true;
    world.thaw(first);
    world.settle();
    world.assert_kept(&["Hi", &reply(1), "Two", &reply(2)]);
}

#[test]
fn an_old_copy_of_a_growing_row_is_not_written_back_once_another_tab_has_trimmed_it() {
    let world = oversleep(|world| {
        world.store(&[marked(row("a", "assistant", "Half"), &json!({ "outcome": "streaming" }))]);
        world.refetch();
        world.wait(100);
        world.edit_store(THREAD, |rows| rows[0] = row("a", "assistant", "Half and half"));
    });
    assert!(!world.device.mentions("Half"));
}
