//! Tabs that have gone separate ways, being frozen or without the journal, and then meet again.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

/// The user is in the first.
fn two_tabs(set_up: (Config, Server)) -> (World, PageId, PageId) {
    let mut world = World::new(set_up);
    let (first, second) = (world.page, world.open_tab());
    world.settle();
    world.page = first;
    (world, first, second)
}

fn stock(saved_by: SavedBy) -> (Config, Server) {
    let (config, mut server) = http(saved_by);
    (server.is_stock, server.shares_ids) = (true, false);
    (config, server)
}

fn reunite(world: &mut World) {
    (world.device.is_failing, world.has_channel) = (false, true);
    for page in world.page_ids() {
        world.page = page;
        world.input(Input::Signal(Signal::Visible));
        world.wait(100);
    }
    world.settle();
}

#[track_caller]
fn assert_all_show(world: &World, texts: &[&str]) {
    for page in world.page_ids() {
        let screen = world.screen_in(page);
        assert_eq!(screen.texts(), texts, "in tab {page}");
        for bubble in &screen.bubbles {
            assert_eq!(bubble.status(), (Outcome::Complete, Confirmed), "in tab {page}");
            assert!(!bubble.body.parts.iter().any(|part| part.is_streaming()));
        }
    }
}

/// A queued prompt that two tabs know of, and a journal that fails as the network comes back.
fn queued_as_journal_fails(has_locks: bool) -> World {
    let mut world = World::new(stock(SavedBy::Device));
    world.has_locks = has_locks;
    world.reload();
    let (first, second) = (world.page, world.open_tab());
    world.settle();
    world.page = first;
    world.set_online(false);
    world.send_and_settle();
    (world.device.is_failing, world.has_channel) = (true, has_locks);
    world.set_online(true);
    world.wait(50);
    world.page = second;
    world.refetch();
    world.settle();
    world
}

#[test]
fn the_lock_keeps_a_turn_to_one_tab_while_the_journal_fails() {
    let mut world = queued_as_journal_fails(true);
    for page in world.page_ids() {
        assert_eq!(world.screen_in(page).texts(), ["Hi", &reply(1)]);
    }
    reunite(&mut world);
    assert_all_show(&world, &["Hi", &reply(1)]);
    assert_eq!(world.server.generations.len(), 1);
}

#[test]
fn two_tabs_that_each_got_a_reply_to_one_prompt_keep_both_as_versions() {
    let mut world = queued_as_journal_fails(false);
    assert_eq!(world.server.generations.len(), 2);
    world.expect_removal();
    reunite(&mut world);
    let mut texts = [0, 1].map(|version| {
        world.switch(1, version);
        world.settle();
        world.screen().last().text()
    });
    texts.sort();
    assert_eq!(texts, [reply(1), reply(2)]);
}

#[test]
fn rows_that_a_tab_read_without_the_journal_are_not_shown_beside_their_messages() {
    for is_confirmed in [true, false] {
        let (mut world, first, second) = two_tabs(unnamed());
        world.has_channel = false;
        world.send_and_get(&[delta("One"), finish()]);
        world.settle();
        world.store(&[row("1", "user", "Hi"), row("2", "assistant", "One")]);
        if is_confirmed {
            world.refetch();
            world.settle();
        }
        world.kill(first);
        (world.page, world.device.is_failing) = (second, true);
        world.refetch();
        world.settle();
        world.expect_removal();
        reunite(&mut world);
        assert_all_show(&world, &["Hi", "One"]);
    }
}

#[test]
fn a_stream_that_the_journal_never_heard_of_outlives_the_meeting_with_a_busy_tab() {
    let (mut world, _, second) = two_tabs(stock(SavedBy::Device));
    world.has_channel = false;
    world.send_and_pause();
    (world.page, world.device.is_failing) = (second, true);
    world.send("Two");
    world.until(|screen| screen.shows("Reply2"));
    world.device.is_failing = false;
    world.wait(2_000);
    assert!(world.screen().shows(&reply(2)), "{}", world.screen());
}

#[test]
fn a_tab_that_freezes_as_its_save_is_journaled_does_not_make_it_on_waking() {
    // The finish comes 100 ms after the last word, and the save follows it.
    for ms in 100..112 {
        let (mut world, first, _) = two_tabs(append_only());
        world.send("Hi");
        world.until(|screen| screen.shows("end1"));
        world.wait(ms);
        world.freeze(first);
        world.wait(60_000);
        world.has_channel = false;
        world.thaw(first);
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn the_only_stream_makes_the_reply_whole_whenever_its_tab_froze() {
    for saved_by in [SavedBy::Device, SavedBy::Client] {
        for (ms, has_channel) in
            [150, 350, 550].into_iter().flat_map(|it| [(it, true), (it, false)])
        {
            let (mut world, first, _) = two_tabs(stock(saved_by));
            world.has_channel = has_channel;
            world.send("Hi");
            world.wait(ms);
            world.freeze(first);
            world.page = world.page_ids()[1];
            world.refetch();
            world.settle();
            world.thaw(first);
            reunite(&mut world);
            assert_all_show(&world, &["Hi", &reply(1)]);
        }
    }
}

#[test]
fn text_that_came_while_the_device_was_failing_outranks_the_half_that_another_tab_saved() {
    for hears_finish in [true, false] {
        let (mut world, first, second) = two_tabs(stock(SavedBy::Client));
        world.send_and_pause();
        world.say(&[delta("One")]);
        world.wait(300);
        (world.device.is_failing, world.has_channel) = (true, false);
        world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), 1);
        world.say(&[delta(" two")]);
        world.end_turns_with(&if hears_finish { finish() } else { delta(" three") });
        world.wait(50);
        world.freeze(first);
        (world.page, world.device.is_failing) = (second, false);
        world.settle();
        world.assert_stored(&["Hi", "One"]);
        world.thaw(first);
        reunite(&mut world);
        world.assert_stored(&["Hi", if hears_finish { "One two" } else { "One two three" }]);
        assert_eq!(world.screen().last().outcome == Outcome::Complete, hears_finish);
        assert!(world.parts().iter().all(|part| part["state"] != "streaming"));
    }
}

#[test]
fn a_tab_that_takes_over_a_regeneration_knows_what_it_replaces() {
    let (config, mut server) = http(SavedBy::Client);
    server.shares_ids = false;
    let (mut world, first, second) = two_tabs((config, server));
    world.send_and_settle();
    world.regenerate(None);
    world.wait(80);
    world.kill(first);
    world.page = second;
    world.settle();
    world.assert_stored(&["Hi", &reply(2)]);
}

#[test]
fn a_reply_that_is_discarded_in_a_tab_that_is_behind_leaves_no_text_on_the_device() {
    let (mut world, _, second) = two_tabs(stock(SavedBy::Device));
    world.send_and_watch();
    world.has_channel = false;
    world.wait(250);
    world.page = second;
    world.discard(1);
    world.settle();
    assert!(!world.device.mentions("Reply1") && !world.device.mentions("green"));
    reunite(&mut world);
    assert_all_show(&world, &["Hi"]);
}

#[test]
fn a_client_that_is_disposed_closes_its_stream() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_watch();
    assert!(world.aborted.is_empty());
    world.input(Input::Signal(Signal::Closing));
    assert_eq!(world.aborted.len(), 1);
}

#[test]
fn the_next_client_retries_a_refused_prompt_under_its_turn_id() {
    let mut world = World::new(http(SavedBy::Device));
    world.server.fail(Route::Start, Fault::Refuse(Code::Permanent), 1);
    let message = row("q", "user", "Hi");
    let send = json!({ "message": message, "turnId": "first", "replyId": "a", "options": {} });
    world.command(&json!({ "send": send }));
    world.settle();
    world.input(Input::Signal(Signal::Closing));
    world.settle();
    world.reload();
    world.settle();
    world.retry(0);
    world.settle();
    assert_eq!(world.server.generations[0].turn_id, "first");
}

#[test]
fn an_error_reaches_other_tabs_without_the_handle_that_means_something_only_in_its_own() {
    let (mut world, first, second) = two_tabs(http(SavedBy::Device));
    world.server.fail(Route::Start, Fault::Hang, 1);
    world.send("Hi");
    world.wait(100);
    let mut failure = Failure::new(Code::Permanent, "No.");
    failure.origin = Some(7);
    world.input(Input::Thread(THREAD, ThreadInput::Answer(1, Err(failure))));
    world.settle();
    let origins = [first, second].map(|page| world.screen_in(page).error().unwrap().origin);
    assert_eq!(origins, [Some(7), None]);
}

#[test]
fn a_regeneration_that_another_tab_gave_up_stands_when_its_tab_thaws_with_all_of_it() {
    let (mut config, server) = http(SavedBy::Client);
    config.can.resume_turn = false;
    let (mut world, first, second) = two_tabs((config, server));
    world.send_and_settle();
    world.regenerate(None);
    world.until(|screen| screen.last().text().starts_with("Reply2"));
    world.wait(300);
    world.freeze(first);
    world.page = second;
    world.expect_removal();
    world.until(|screen| screen.shows(&reply(1)));
    world.wait(20_000);
    world.page = first;
    world.expect_removal();
    world.thaw(first);
    world.settle();
    world.assert_stored(&["Hi", &reply(2)]);
}

#[test]
fn tabs_whose_journal_fails_for_good_come_to_rest() {
    let (mut world, _, second) = two_tabs(http(SavedBy::Device));
    world.send_and_watch();
    world.device.is_failing = true;
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    reunite(&mut world);
    assert_eq!(world.screen_in(second).texts(), ["Hi", &reply(1)]);
}

#[test]
fn a_thawed_tab_does_not_double_a_pushed_reply_that_has_been_journaled_since() {
    let (mut world, _, second) = two_tabs(pushing(SavedBy::Device));
    world.has_channel = false;
    world.freeze(second);
    world.send_and_settle();
    world.page = second;
    world.expect_removal();
    world.thaw(second);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
}

/// The device works again, and `first` gets to write before the page that the user is in.
fn recover_device(world: &mut World, first: PageId) {
    let second = world.page;
    world.freeze(second);
    world.device.is_failing = false;
    world.page = first;
    world.input(Input::Signal(Signal::Visible));
    world.wait(10_000);
    world.page = second;
    world.thaw(second);
    world.input(Input::Signal(Signal::Visible));
    world.settle();
}

#[test]
fn a_discard_passes_to_the_same_reply_under_another_tabs_id() {
    let mut world = World::with(pushing(SavedBy::Device), |_, server| server.shares_ids = false);
    let watcher = world.page;
    world.open_tab();
    world.settle();
    world.device.is_failing = true;
    world.send_and_settle();
    assert!(world.screen_in(watcher).shows(&reply(1)));
    world.discard(1);
    world.settle();
    recover_device(&mut world, watcher);
    assert_eq!(world.screen().texts(), ["Hi"]);
    assert_eq!(world.screen_in(watcher).texts(), ["Hi"]);
}

#[test]
fn a_row_that_one_tab_knows_to_be_lost_is_not_hidden_by_another() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.deletes_first = true);
    let other = world.page;
    world.open_tab();
    world.send_and_watch();
    world.until(|screen| screen.status() == Status::Ready);
    world.wait(5);
    world.device.is_failing = true;
    world.wait(10_000);
    let user = std::mem::replace(&mut world.page, other);
    world.refetch();
    world.wait(10_000);
    world.page = user;
    world.regenerate(None);
    world.wait(50);
    world.end_turns_with(&json!({ "type": "error", "errorText": "No luck." }));
    world.wait(10_000);
    recover_device(&mut world, other);
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    assert_eq!(world.screen().last().save.state, Unsaved);
}

#[test]
fn a_tab_follows_an_emptied_journal_though_the_clock_was_set_back() {
    let mut world = World::new(http(SavedBy::Device));
    let other = world.page;
    world.open_tab();
    world.send_and_settle();
    world.device.records.clear();
    world.clock_error = -HOUR_MS;
    world.send_and_settle();
    assert!(world.screen_in(other).shows(&reply(2)));
}

#[test]
fn a_regeneration_made_before_the_journal_could_be_read_replaces_the_reply_that_it_holds() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.shares_ids = false);
    world.send_and_settle();
    world.device.is_failing = true;
    world.reload();
    world.settle();
    world.expect_removal();
    world.regenerate(None);
    world.until(|screen| screen.last().text().starts_with("Reply2"));
    world.device.is_failing = false;
    world.expect_removal();
    world.input(Input::Signal(Signal::Visible));
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(2)]);
    assert_eq!(world.screen().last().version, (1, 2));
}

#[test]
fn the_text_as_received_outlasts_another_tabs_copy_of_its_rewritten_row() {
    let mut world = World::new(unnamed());
    world.has_locks = false;
    world.reload();
    let (first, second) = (world.page, world.open_tab());
    world.settle();
    world.page = first;
    (world.device.is_failing, world.has_channel) = (true, false);
    world.send_and_get(&[start("r"), delta("Salt & pepper"), finish()]);
    world.wait(1_000);
    let prompt = row(&world.screen().bubbles[0].id(), "user", "Hi");
    world.store(&[prompt, row("r", "assistant", "Salt &amp; pepper")]);
    world.expect_removal();
    world.settle();
    world.page = second;
    world.device.is_failing = false;
    world.refetch();
    world.wait(500);
    reunite(&mut world);
    assert_all_show(&world, &["Hi", "Salt &amp; pepper"]);
    assert!(world.device.mentions("Salt & pepper"));
}

#[test]
fn a_cut_row_that_one_tab_has_read_does_not_confirm_the_whole_text_from_another() {
    let mut world = World::new(unnamed());
    world.has_locks = false;
    world.reload();
    let (first, second) = (world.page, world.open_tab());
    world.settle();
    world.page = first;
    (world.device.is_failing, world.has_channel) = (true, false);
    world.send_and_get(&[start("r"), delta("One two"), finish()]);
    world.wait(1_000);
    let prompt = row(&world.screen().bubbles[0].id(), "user", "Hi");
    world.store(&[prompt, row("r", "assistant", "One")]);
    world.settle();
    world.page = second;
    world.device.is_failing = false;
    world.refetch();
    world.wait(500);
    reunite(&mut world);
    assert_eq!(world.screen().texts(), ["Hi", "One two"]);
    assert_eq!(world.states(), [Confirmed, Unsaved]);
}

#[test]
fn a_discard_that_the_journal_missed_still_brings_back_the_earlier_version() {
    let (mut world, first, second) = two_tabs(http(SavedBy::Device));
    world.send_and_settle();
    world.regenerate(None);
    world.settle();
    (world.page, world.device.is_failing, world.has_channel) = (second, true, false);
    world.discard(1);
    world.settle();
    world.freeze(second);
    (world.page, world.device.is_failing) = (first, false);
    world.send("More");
    world.settle();
    world.thaw(second);
    reunite(&mut world);
    assert_all_show(&world, &["Hi", &reply(1), "More", &reply(3)]);
}

#[test]
fn a_tab_that_missed_a_draft_gets_it_again_though_nothing_has_changed() {
    let (mut world, _, second) = two_tabs(http(SavedBy::Device));
    world.device.is_failing = true;
    world.send_and_settle();
    world.send_and_watch();
    world.pause_model(true);
    world.wait(1_000);
    world.has_channel = false;
    world.say(&[delta("late")]);
    world.wait(500);
    assert!(!world.screen_in(second).shows("late"));
    world.has_channel = true;
    // It asks after the owner within this time. The next try at the journal would bring a new draft.
    world.wait(1_700);
    assert!(world.screen_in(second).shows("late"));
}

#[test]
fn an_unanswered_prompt_that_the_journal_missed_is_retried_under_its_turn_id() {
    let (mut world, first, second) = two_tabs(http(SavedBy::Device));
    (world.page, world.device.is_failing, world.has_channel) = (second, true, false);
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.send_and_settle();
    world.freeze(second);
    (world.page, world.device.is_failing) = (first, false);
    world.command(&json!({ "setTitle": "Tea" }));
    world.settle();
    world.thaw(second);
    reunite(&mut world);
    world.retry(0);
    world.settle();
    assert_all_show(&world, &["Hi", &reply(1)]);
    assert_eq!(world.server.starts[1]["turnId"], world.server.starts[0]["turnId"]);
}

#[test]
fn of_two_tabs_texts_as_received_the_longer_is_kept() {
    let (mut world, first, second) = two_tabs(unnamed());
    world.send_and_pause();
    world.say(&[delta("Salt & pepper, ")]);
    world.wait(500);
    world.freeze(first);
    world.say(&[delta("to taste"), finish()]);
    let prompt = row(&world.screen().bubbles[0].id(), "user", "Hi");
    let text = format!("{}to taste", world.screen().last().text());
    world.store(&[prompt, row("x", "assistant", &text.replace('&', "&amp;"))]);
    world.expect_removal();
    world.page = second;
    world.refetch();
    world.until(|screen| screen.is_all(Confirmed));
    world.thaw(first);
    world.wait(5_000);
    assert!(world.device.mentions(&text));
}

#[test]
fn a_reply_that_the_store_has_masked_is_no_version_of_itself() {
    let (mut world, first, second) = two_tabs(http(SavedBy::Server));
    world.server.saves_replies = false;
    world.send_and_pause();
    world.say(&[delta("You can call our office on 555-1234 at any time of the day or night")]);
    world.wait(500);
    world.page = first;
    let text = world.screen().last().text();
    (world.device.is_failing, world.has_channel) = (true, false);
    world.say(&[finish()]);
    world.freeze(first);
    world.device.is_failing = false;
    world.store(&[row("reply0", "assistant", &text.replace("555-1234", "********"))]);
    world.expect_removal();
    world.page = second;
    world.refetch();
    world.until(|screen| screen.is_all(Confirmed));
    world.thaw(first);
    reunite(&mut world);
    assert_eq!(world.screen().last().version, (0, 1));
}

#[test]
fn a_reply_that_one_tab_has_discarded_is_not_generated_by_a_tab_that_still_had_it_queued() {
    let (mut world, first, second) = two_tabs(stock(SavedBy::Server));
    world.has_locks = false;
    world.set_online(false);
    world.send_and_settle();
    world.freeze(second);
    (world.device.is_failing, world.has_channel) = (true, false);
    world.set_online(true);
    world.until(|screen| screen.shows("Reply1."));
    world.discard(1);
    world.wait(1_000);
    world.device.is_failing = false;
    world.freeze(first);
    world.server.fail(Route::Read, Fault::Hang, 1);
    world.thaw(second);
    world.page = second;
    world.command(&json!({ "setTitle": "Tea" }));
    world.wait(12_000);
    world.thaw(first);
    reunite(&mut world);
    assert_eq!(world.server.starts.len(), 1);
}

#[test]
fn a_tab_that_found_the_journal_empty_follows_an_owner_that_could_not_read_it() {
    let mut world = World::new(http(SavedBy::Device));
    world.settle();
    let mirror = world.page;
    world.device.is_failing = true;
    let owner = world.open_tab();
    world.send_and_watch();
    world.pause_model(true);
    world.wait(1_000);
    assert_eq!(world.screen_in(mirror).texts(), world.screen_in(owner).texts());
}

#[test]
fn a_queued_turn_is_not_left_to_its_tab_while_a_later_one_has_started() {
    let mut world = World::with(http(SavedBy::Device), |config, server| {
        (config.facts.idempotent_turns, server.dedupes_turns) = (true, true);
    });
    world.settle();
    world.set_online(false);
    world.send("One");
    world.send("Two");
    world.wait(100);
    world.kill(world.page);
    // As it stands once the owner has taken what a tab did while the journal failed.
    let work = world.device.records.values_mut().find(|it| it.key.is_work()).unwrap();
    let (first, second) = work.json.rsplit_once(r#""queued""#).unwrap();
    work.json = format!(r#"{first}"uncertain"{second}"#);
    world.open_tab();
    world.open_tab();
    world.wait(100);
    world.set_online(true);
    world.settle();
    assert_all_show(&world, &["One", &reply(1), "Two", &reply(2)]);
}
