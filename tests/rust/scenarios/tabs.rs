//! Several tabs on one thread: all of them show it, and one at a time does the work.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

const EVERY_WAY: [SavedBy; 4] = [SavedBy::Device, SavedBy::Client, SavedBy::Server, SavedBy::Both];

/// Two tabs that show half of a reply. The user is in the one that did not ask for it.
fn mid_reply(set_up: (Config, Server)) -> (World, PageId) {
    let mut world = World::new(set_up);
    let writer = world.page;
    let other = world.open_tab();
    world.settle();
    world.page = writer;
    world.send("Hi");
    world.page = other;
    world.until(|screen| screen.shows("Reply1. Red"));
    assert_eq!(world.screen().status(), Status::Streaming);
    (world, writer)
}

#[track_caller]
fn assert_all_show(world: &World, texts: &[&str]) {
    for page in world.page_ids() {
        let screen = world.screen_in(page);
        assert_eq!(screen.texts(), texts, "in tab {page}");
        assert!(screen.is_all(Confirmed) && screen.status() == Status::Ready, "{screen}");
    }
    if world.config.facts.has_store() {
        assert_eq!(world.server.texts(), texts, "in the store");
    }
}

/// A server that would store a second save as a second row.
fn appending() -> (Config, Server) {
    let (mut config, mut server) = http(SavedBy::Client);
    (config.facts.prompts.idempotent, config.facts.replies.idempotent) = (false, false);
    server.only_appends = true;
    (config, server)
}

#[test]
fn every_tab_shows_the_live_reply_and_one_writes_it() {
    for set_up in EVERY_WAY.map(http).into_iter().chain([pushing(SavedBy::Client), appending()]) {
        let saves = usize::from(set_up.0.facts.replies.saved_by == SavedBy::Client);
        let (mut world, _) = mid_reply(set_up);
        world.settle();
        assert_all_show(&world, &["Hi", &reply(1)]);
        assert_eq!(world.server.count(Route::Start), 1);
        assert_eq!(world.server.count(Route::SaveReply), saves);
    }
}

#[test]
fn a_tab_that_opens_mid_reply_takes_nothing_from_a_server_that_cannot_resume() {
    for opened_after_ms in [20, 80, 250] {
        let mut world = World::with(http(SavedBy::Device), |_, server| server.is_stock = true);
        world.send("Hi");
        world.wait(opened_after_ms);
        world.open_tab();
        world.settle();
        assert_all_show(&world, &["Hi", &reply(1)]);
        world.assert_survives_reload();
    }
}

#[test]
fn when_the_writing_tab_dies_another_finishes_at_once() {
    for set_up in EVERY_WAY.map(http).into_iter().chain([pushing(SavedBy::Client), appending()]) {
        let (mut world, writer) = mid_reply(set_up);
        world.kill(writer);
        world.wait(1_000);
        assert_all_show(&world, &["Hi", &reply(1)]);
        assert_eq!(world.server.count(Route::Start), 1);
    }
}

#[test]
fn with_no_locks_a_dead_tab_is_given_up_within_ten_seconds() {
    let mut world = World::new(http(SavedBy::Client));
    world.has_locks = false;
    world.server.fail(Route::SaveReply, Fault::Hang, 1);
    let writer = world.page;
    world.send("Hi");
    world.wait(1_000);
    world.open_tab();
    world.wait(100);
    world.kill(writer);
    world.wait(10_000);
    assert_all_show(&world, &["Hi", &reply(1)]);
}

#[test]
fn a_tab_that_has_the_thread_closed_finishes_its_work_too() {
    let mut world = World::new(http(SavedBy::Client));
    let writer = world.page;
    world.start_page();
    let other = std::mem::replace(&mut world.page, writer);
    world.send_and_watch();
    world.kill(writer);
    world.page = other;
    world.settle();
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
}

#[test]
fn a_frozen_tab_is_taken_over_and_doubles_nothing_when_it_wakes() {
    let (mut world, writer) = mid_reply(appending());
    world.pause_model(true);
    world.freeze(writer);
    world.wait(10_000);
    world.pause_model(false);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    world.thaw(writer);
    world.settle();
    assert_all_show(&world, &["Hi", &reply(1)]);
    assert_eq!(world.server.count(Route::SaveReply), 1);
}

#[test]
fn a_frozen_tabs_late_write_is_refused_even_if_it_has_heard_nothing() {
    let mut world = World::new(appending());
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), 1);
    let writer = world.page;
    world.send("Hi");
    world.until(|screen| screen.bubbles.iter().any(|it| it.save.state == Retrying));
    world.wait(5);
    world.freeze(writer);
    world.has_channel = false;
    world.open_tab();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    let refusals = world.device.refusals;
    world.thaw(writer);
    world.settle();
    assert!(world.device.refusals > refusals);
    assert_all_show(&world, &["Hi", &reply(1)]);
}

#[test]
fn a_stream_that_only_the_frozen_tab_has_is_not_lost_by_the_takeover() {
    let (config, mut server) = http(SavedBy::Client);
    server.is_stock = true;
    let (mut world, writer) = mid_reply((config, server));
    world.freeze(writer);
    world.settle();
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
    world.thaw(writer);
    world.settle();
    assert_all_show(&world, &["Hi", &reply(1)]);
}

#[test]
fn a_prompt_that_was_given_up_is_not_left_failed_once_a_thawed_tab_brings_its_reply() {
    let mut answered = 0;
    for thawed_after_ms in (7_950..8_100).step_by(2) {
        let mut world = World::new(appending());
        let writer = world.page;
        world.open_tab();
        world.settle();
        world.page = writer;
        world.send("Hi");
        while world.server.count(Route::Start) == 0 {
            world.wait(1);
        }
        world.freeze(writer);
        world.wait(thawed_after_ms);
        world.thaw(writer);
        world.settle();
        if world.screen().bubbles.len() == 2 {
            assert_all_show(&world, &["Hi", &reply(1)]);
            answered += 1;
        }
    }
    assert!(answered > 0);
}

#[test]
fn simultaneous_sends_both_survive_and_run_one_after_the_other() {
    for saved_by in EVERY_WAY {
        let mut world = World::new(http(saved_by));
        let first = world.page;
        let second = world.open_tab();
        world.settle();
        for (page, text) in [(first, "One"), (second, "Two")] {
            world.page = page;
            world.send(text);
        }
        world.settle();
        assert_all_show(&world, &["One", &reply(1), "Two", &reply(2)]);
    }
}

#[test]
fn a_reply_stays_after_its_prompt_whenever_another_tab_sends() {
    for delay in 0..60 {
        let mut world = World::new(http(SavedBy::Device));
        let first = world.page;
        let second = world.open_tab();
        world.settle();
        world.page = first;
        world.send("One");
        world.wait(delay);
        world.page = second;
        world.send("Two");
        world.settle();
        assert_all_show(&world, &["One", &reply(1), "Two", &reply(2)]);
    }
}

#[test]
fn a_tab_with_a_stale_copy_adds_to_the_thread_and_overwrites_nothing() {
    let mut world = World::new(http(SavedBy::Device));
    let stale = world.page;
    world.send_and_settle();
    world.has_channel = false;
    world.open_tab();
    world.send("Two");
    world.settle();
    world.page = stale;
    world.send("Three");
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1), "Two", &reply(2), "Three", &reply(3)]);
    assert_eq!(world.server.generations[2].messages.len(), 5);
    world.assert_survives_reload();
}

#[test]
fn a_stop_in_one_tab_stops_the_reply_in_all() {
    let (mut world, writer) = mid_reply(http(SavedBy::Client));
    world.stop();
    world.settle();
    let text = world.screen().last().text();
    assert_all_show(&world, &["Hi", &text]);
    assert_eq!(world.screen_in(writer).last().outcome, Outcome::Stopped);
    assert!(!world.server.generations[0].is_finished);
}

#[test]
fn a_turn_that_fails_fails_in_every_tab() {
    let (mut world, _) = mid_reply(http(SavedBy::Client));
    world.end_turns_with(&json!({ "type": "error", "errorText": "Overloaded" }));
    world.settle();
    assert_eq!(world.screen().status(), Status::Error);
    assert_eq!(world.screen().error().unwrap().message, "Overloaded");
}

#[test]
fn deleting_in_one_tab_beats_the_write_that_another_has_pending() {
    for command in [json!({ "discard": "reply0" }), json!("deleteThread"), json!("forget")] {
        let (mut world, writer) = mid_reply(http(SavedBy::Client));
        world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), 1);
        world.until(|screen| screen.last().save.state == Retrying);
        world.freeze(writer);
        world.expect_removal();
        world.command(&command);
        world.settle();
        world.thaw(writer);
        world.settle();
        assert_eq!(world.server.count(Route::SaveReply), 1, "{command}");
        assert!(!world.screen_in(writer).shows("Reply1") && !world.device.mentions("Reply1"));
    }
}

#[test]
fn a_retracted_reply_is_erased_in_every_tab() {
    let (mut world, writer) = mid_reply(pushing(SavedBy::Client));
    world.expect_removal();
    world.end_turns_with(&json!({ "type": "retract" }));
    world.settle();
    for page in [writer, world.page] {
        let last = world.screen_in(page).last();
        assert_eq!((last.text().as_str(), last.outcome), ("", Outcome::Withheld));
    }
    assert!(!world.device.mentions("Reply1"));
}

#[test]
fn a_tab_that_is_waiting_for_a_slow_model_answers_for_itself_and_keeps_the_turn() {
    let (mut world, _) = mid_reply(http(SavedBy::Client));
    world.pause_model(true);
    world.wait(1_000);
    let (requests, written) = (world.server.requests.len(), world.device.bytes_written);
    world.wait(40_000);
    assert_eq!((world.server.requests.len(), world.device.bytes_written), (requests, written));
}

#[test]
fn a_command_in_another_tab_takes_no_stream_from_the_one_that_has_it() {
    let (mut world, _) = mid_reply(http(SavedBy::Client));
    let resumes = world.server.count(Route::Resume);
    world.refetch();
    world.until(|screen| screen.shows("gold"));
    assert_eq!((world.server.count(Route::Resume), world.aborted.len()), (resumes, 0));
}

#[test]
fn a_tab_that_hears_no_writes_catches_up_when_the_holder_answers() {
    let (mut world, writer) = mid_reply(http(SavedBy::Device));
    world.has_channel = false;
    world.wait(100);
    world.pause_model(true);
    world.wait(1_000);
    assert_ne!(world.screen().texts(), world.screen_in(writer).texts());
    world.has_channel = true;
    world.wait(4_000);
    assert_eq!(world.screen().texts(), world.screen_in(writer).texts());
}

#[test]
fn a_client_that_is_disposed_hands_over_at_once_even_with_no_locks() {
    let (mut world, writer) = mid_reply(http(SavedBy::Client));
    world.has_locks = false;
    let other = std::mem::replace(&mut world.page, writer);
    world.input(Input::Signal(Signal::Closing));
    world.page = other;
    world.wait(1_000);
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_tab_whose_storage_has_failed_still_takes_over_from_one_that_is_frozen() {
    let (mut world, writer) = mid_reply(http(SavedBy::Client));
    world.freeze(writer);
    world.device.is_failing = true;
    world.send("More");
    world.wait(12_000);
    let half = world.screen().bubbles[1].text();
    assert_eq!(world.server.texts(), ["Hi", &half, "More", &reply(2)]);
    world.thaw(writer);
    world.settle();
    assert_all_show(&world, &["Hi", &reply(1), "More", &reply(2)]);
}

#[test]
fn the_work_of_another_backend_is_left_to_its_own_client() {
    let mut world = World::new(http(SavedBy::Client));
    let writer = world.page;
    world.config.backend = "another".into();
    let other = world.start_page();
    world.page = writer;
    world.send_and_watch();
    world.kill(writer);
    world.page = other;
    world.wait(60_000);
    world.restart();
    world.settle();
    assert_eq!(world.server.texts(), ["Hi"]);
}

#[test]
fn a_tab_loads_no_thread_that_it_does_not_show_while_another_is_at_work() {
    let mut world = World::new(http(SavedBy::Client));
    let writer = world.page;
    world.start_page();
    world.page = writer;
    world.send_and_watch();
    world.pause_model(true);
    let loads = world.device.loads;
    world.start_page();
    world.wait(12_000);
    world.pause_model(false);
    world.settle();
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
    assert_eq!(world.device.loads, loads);
    assert!(world.lock_holders().is_empty());
    assert_eq!(world.machine().deadline(), None);
}

#[test]
fn a_tab_that_has_the_thread_closed_takes_over_from_one_that_is_frozen() {
    let mut world = World::new(http(SavedBy::Client));
    let writer = world.page;
    let other = world.start_page();
    world.page = writer;
    world.send_and_watch();
    world.pause_model(true);
    world.freeze(writer);
    world.page = other;
    world.wait(world.config.settings.takeover_ms * 3 / 2);
    world.pause_model(false);
    world.wait(5_000);
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
}

#[test]
fn a_deletion_is_sent_once_whichever_tab_asked_for_it() {
    let (mut world, _) = mid_reply(http(SavedBy::Client));
    world.discard(0);
    world.settle();
    assert_all_show(&world, &[]);
    assert_eq!([Route::Stop, Route::Delete].map(|route| world.server.count(route)), [1, 1]);
}

#[test]
fn an_error_from_another_tab_clears_with_its_next_turn_and_reaches_no_tab_that_came_later() {
    let (mut world, writer) = mid_reply(http(SavedBy::Client));
    let other = world.page;
    world.end_turns_with(&json!({ "type": "error", "errorText": "Overloaded" }));
    world.settle();
    let late = world.open_tab();
    world.settle();
    world.page = writer;
    world.discard(1);
    world.settle();
    assert_eq!(
        [other, late].map(|it| world.screen_in(it).status()),
        [Status::Error, Status::Ready]
    );
    world.send_and_settle();
    assert_eq!(world.screen_in(other).error(), None);
}

#[test]
fn a_tab_that_takes_over_a_pushed_reply_goes_on_from_where_the_journal_ends() {
    for died_after_ms in [0, 50, 150, 250] {
        let (mut world, writer) = mid_reply(pushing(SavedBy::Client));
        world.server.lost_pushes = vec!["finish"];
        world.wait(died_after_ms);
        world.kill(writer);
        world.until(|screen| screen.shows("end1"));
        assert_eq!(world.screen().last().text(), reply(1));
    }
}

#[test]
fn a_frozen_tab_whose_stream_has_more_to_come_picks_the_reply_up_again() {
    let (config, mut server) = http(SavedBy::Client);
    server.is_stock = true;
    let (mut world, writer) = mid_reply((config, server));
    world.pause_model(true);
    world.freeze(writer);
    world.wait(20_000);
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
    world.thaw(writer);
    world.wait(1_000);
    world.pause_model(false);
    world.settle();
    assert_all_show(&world, &["Hi", &reply(1)]);
}

#[test]
fn a_prompt_that_one_tab_could_not_send_is_retried_from_another() {
    let mut world = World::new(http(SavedBy::Both));
    world.server.fail(Route::Start, Fault::Refuse(Code::Transient), 1);
    world.send_and_settle();
    world.open_tab();
    world.settle();
    world.retry(0);
    world.settle();
    assert_all_show(&world, &["Hi", &reply(1)]);
    assert_eq!(world.server.count(Route::Start), 2);
}

#[test]
fn a_second_tab_is_loading_until_it_has_what_the_device_has_trimmed() {
    let mut world = World::with(http(SavedBy::Client), |config, _| {
        config.settings.device_budget_bytes = 1;
    });
    world.seed_turns(3);
    world.settle();
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), 4);
    world.send("Hi");
    world.until(|screen| screen.last().save.state == Retrying);
    world.open_tab();
    world.until(|screen| screen.state.as_ref().is_some_and(|state| !state.loading));
    assert_eq!(world.screen().bubbles.len(), 8, "{}", world.screen());
}
