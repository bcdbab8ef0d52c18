//! A reply on its way: cuts, silence, reloads and stops.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

const HALF: &str = "Reply1. Red green ";

fn stock_route() -> World {
    World::with(http(SavedBy::Device), |_, server| {
        (server.is_stock, server.shares_ids) = (true, false)
    })
}

#[test]
fn a_body_that_ends_with_no_terminal_event_is_resumed() {
    for shares_ids in [true, false] {
        let mut world =
            World::with(http(SavedBy::Server), |_, server| server.shares_ids = shares_ids);
        world.send_and_watch();
        world.cut_streams();
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
        assert_eq!(world.screen().last().outcome, Outcome::Complete);
        assert_eq!(world.server.generations.len(), 1);
    }
}

#[test]
fn a_cut_reply_that_cannot_be_resumed_is_refetched_whole() {
    for shares_ids in [true, false] {
        let mut world = World::with(http(SavedBy::Both), |_, server| {
            (server.is_stock, server.shares_ids) = (true, shares_ids);
        });
        world.send_and_watch();
        world.cut_streams();
        world.until(|screen| screen.last().outcome == Outcome::Interrupted);
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
        assert_eq!(world.screen().last().outcome, Outcome::Complete);
        assert_eq!((world.server.generations.len(), world.server.count(Route::SaveReply)), (1, 0));
    }
}

#[test]
fn a_stock_route_that_is_cut_stopped_or_reloaded_keeps_its_text() {
    let cases: [(fn(&mut World), _); 3] = [
        (World::cut_streams, Outcome::Interrupted),
        (World::stop, Outcome::Stopped),
        (World::reload, Outcome::Interrupted),
    ];
    for (mishap, outcome) in cases {
        let mut world = stock_route();
        world.send_and_watch();
        world.pause_model(true);
        world.wait(250);
        mishap(&mut world);
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", HALF]);
        assert_eq!(world.screen().last().status(), (outcome, Confirmed));
        assert_eq!(world.screen().status(), Status::Ready);
        world.assert_survives_reload();

        world.send("Next");
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", HALF, "Next", &reply(2)]);
        let sent = &world.server.generations[1].messages[1];
        assert_eq!(sent["metadata"]["replykeep"]["outcome"], value(&outcome));
        assert_eq!(sent["parts"][0]["state"], "done");
    }
}

#[test]
fn the_server_has_lost_the_turn() {
    let ends =
        [(SavedBy::Client, Confirmed), (SavedBy::Both, Confirmed), (SavedBy::Server, Unsaved)];
    for (saved_by, state) in ends {
        let mut world = World::new(http(saved_by));
        world.send_and_watch();
        world.crash_server();
        world.wait(290_000);
        assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
        // A server that stores replies might still be generating, so the partial has to wait.
        assert_eq!(world.server.texts().len(), if saved_by == SavedBy::Client { 2 } else { 1 });
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", HALF]);
        assert_eq!(world.screen().last().status(), (Outcome::Interrupted, state));
        world.assert_survives_reload();
        if state == Confirmed {
            world.open_in_fresh_browser();
            world.settle();
            assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
        }
    }
}

#[test]
fn a_reload_or_a_fresh_browser_resumes_the_running_turn() {
    for reopen in [World::reload, World::open_in_fresh_browser] {
        for shares_ids in [true, false] {
            let mut world =
                World::with(http(SavedBy::Both), |_, server| server.shares_ids = shares_ids);
            world.send_and_watch();
            world.pause_model(true);
            reopen(&mut world);
            world.until(|screen| screen.shows(HALF) && screen.status() == Status::Streaming);
            world.pause_model(false);
            world.settle();
            world.assert_stored(&["Hi", &reply(1)]);
            assert_eq!(world.server.generations.len(), 1);
        }
    }
}

#[test]
fn a_resumed_stream_may_be_a_later_turn_from_another_device() {
    for shares_ids in [true, false] {
        let mut world =
            World::with(http(SavedBy::Server), |_, server| server.shares_ids = shares_ids);
        world.send_and_watch();
        world.set_online(false);
        world.crash_server();
        world.start_elsewhere(THREAD, Some("Elsewhere"));
        world.wait(200);
        world.set_online(true);
        world.until(|screen| screen.shows("Reply2") && screen.status() == Status::Streaming);
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", HALF, "Elsewhere", &reply(2)]);
        assert_eq!(world.screen().bubbles[1].outcome, Outcome::Interrupted);
    }
}

#[test]
fn a_reconnect_finishes_a_thread_that_is_not_on_screen() {
    for set_up in [http, pushing] {
        let mut world = World::new(set_up(SavedBy::Both));
        world.send_and_watch();
        world.command(&json!({ "attend": false }));
        world.open("other");
        world.set_online(false);
        world.wait(5_000);
        world.set_online(true);
        world.wait(1_000);
        world.assert_stored(&["Hi", &reply(1)]);
        assert_eq!(world.screen_of("other").texts(), [""; 0]);
    }
}

#[test]
fn two_minutes_of_silence_cause_probes_and_cost_nothing() {
    for mut world in
        [World::new(http(SavedBy::Both)), stock_route(), World::new(pushing(SavedBy::Both))]
    {
        world.send_and_watch();
        let resumes = world.server.count(Route::Resume);
        world.pause_model(true);
        world.wait(120_000);
        // An open stream that can be resumed is given twice as long the second time.
        let is_patient = world.config.can.resume_turn && !world.server.pushes;
        assert_eq!(world.server.count(Route::Resume), resumes + if is_patient { 1 } else { 2 });
        assert_eq!(world.screen().status(), Status::Streaming);
        world.pause_model(false);
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
        assert_eq!(world.screen().last().status(), (Outcome::Complete, Confirmed));
    }
}

#[test]
fn a_line_that_dies_silently_is_noticed() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_watch();
    world.mute_streams();
    world.wait(46_000);
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.screen().status(), Status::Ready);
}

#[test]
fn a_silent_stream_that_was_given_up_can_still_finish() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.pause_model(true);
    world.server.fail(Route::Resume, Fault::Lie(json!(null)), usize::MAX);
    world.until(|screen| screen.last().status() == (Outcome::Interrupted, Confirmed));
    world.pause_model(false);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.screen().last().outcome, Outcome::Complete);
}

#[test]
fn a_reply_that_was_given_up_is_picked_up_again_on_a_wake_up() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_watch();
    world.pause_model(true);
    world.server.fail(Route::Resume, Fault::Refuse(Code::Unknown), 4);
    world.cut_streams();
    world.until(|screen| screen.state.as_ref().unwrap().connection == Connection::Reconnecting);
    world.until(|screen| screen.last().outcome == Outcome::Interrupted);
    world.input(Input::Signal(Signal::Visible));
    world.pause_model(false);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    assert_eq!(world.screen().last().status(), (Outcome::Complete, Confirmed));
}

#[test]
fn stop_keeps_the_text_and_cancels_the_turn() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_watch();
    world.stop();
    assert_eq!(world.screen().status(), Status::Ready);
    world.wait(10_000);
    world.assert_stored(&["Hi", HALF]);
    assert!(!world.server.generations[0].is_finished);
    world.open_in_fresh_browser();
    world.settle();
    assert_eq!(world.screen().last().outcome, Outcome::Stopped);
}

#[test]
fn a_stop_is_sent_again_after_a_reload_and_the_next_turn_waits_for_it() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.pause_model(true);
    world.server.fail(Route::Stop, Fault::Hang, 1);
    world.server.fail(Route::Stop, Fault::Refuse(Code::Unknown), 1);
    world.stop();
    world.wait(100);
    world.reload();
    world.send("Next");
    world.wait(300);
    assert_eq!(world.server.generations.len(), 1);
    world.settle();
    assert!(!world.server.generations[0].is_running);
    world.assert_stored(&["Hi", HALF, "Next", &reply(2)]);
}

#[test]
fn an_error_event_fails_the_turn_and_keeps_its_text() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_watch();
    world.end_turns_with(&json!({ "type": "error", "errorText": "Overloaded" }));
    world.settle();
    world.assert_stored(&["Hi", HALF]);
    assert_eq!(
        (world.screen().last().outcome, world.screen().status()),
        (Outcome::Failed, Status::Error)
    );
    assert_eq!(world.screen().error().unwrap().message, "Overloaded");
}

#[test]
fn a_name_that_comes_after_first_paint_is_an_alias_of_the_same_message() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.shares_ids = false);
    world.send_and_watch();
    let id = world.screen().last().id();
    world.emit(0, json!({ "type": "start", "messageId": "reply0" }));
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    world.assert_survives_reload();
    assert!(world.screen().last().id() == id && id != "reply0");
}

#[test]
fn a_replay_that_comes_twice_is_not_added_to_the_restored_text() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.pause_model(true);
    world.wait(300);
    world.reload();
    world.wait(300);
    world.cut_streams();
    world.wait(300);
    world.pause_model(false);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!((world.screen().last().body.parts.len(), world.server.count(Route::Stop)), (1, 0));
}

#[test]
fn comments_that_keep_a_stream_alive_count_as_life() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_watch();
    world.pause_model(true);
    world.wait(1_000);
    let requests = world.server.requests.len();
    for _ in 0..20 {
        world.emit_bytes(0, b": ping\n\n");
        world.wait(15_000);
    }
    assert_eq!(
        (world.screen().status(), world.server.requests.len()),
        (Status::Streaming, requests)
    );
}

#[test]
fn a_tab_whose_timers_never_fire_still_receives_and_journals() {
    let mut world = World::new(http(SavedBy::Device));
    world.settle();
    world.has_timers = false;
    world.send("Hi");
    world.until(|screen| screen.shows("gold"));
    assert!(world.device.mentions("green"));
    world.pause_model(true);
    world.wait(60_000);
    let probes = world.server.count(Route::Resume);
    world.has_timers = true;
    world.wait(1_000);
    assert_eq!(world.server.count(Route::Resume), probes + 1);
    world.has_timers = false;
    world.pause_model(false);
    world.wait(1_000);
    assert_eq!(world.screen().last().status(), (Outcome::Complete, Confirmed));
    assert_eq!(world.told(), ["setback turn unknown", "recovered turn"]);
}

#[test]
fn a_stream_that_a_proxy_held_back_changes_nothing_once_a_read_has_found_the_reply() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.is_stock = true);
    world.server.buffers_ms = 150_000;
    world.send("Hi");
    world.wait(100_000);
    world.assert_stored(&["Hi", &reply(1)]);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.screen().last().states, [Confirmed]);
    assert_eq!([Route::Start, Route::Stop].map(|route| world.server.count(route)), [1, 0]);
}
