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
