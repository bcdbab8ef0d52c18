//! When a turn starts, what it carries, and what a stop asks of the server.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

/// A prompt was queued offline, and the record of its turn is damaged.
fn with_lost_turn(saved_by: SavedBy) -> World {
    let mut world = World::new(http(saved_by));
    world.set_online(false);
    world.send_and_settle();
    world.device.records.values_mut().find(|it| it.key.is_listed()).unwrap().json.truncate(9);
    world.reload();
    world.set_online(true);
    world.settle();
    world
}

#[test]
fn a_prompt_whose_turn_the_device_has_lost_is_sent_by_a_retry() {
    let mut world = with_lost_turn(SavedBy::Both);
    world.retry(0);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_prompt_that_was_given_up_is_no_error_once_the_store_has_its_reply() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.send("Hi");
    world.until(|screen| screen.status() == Status::Error);
    world.wait(100);
    world.store(&[row("a", "assistant", "One")]);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", "One"]);
    assert_eq!(world.screen().bubbles[0].status(), (Outcome::Complete, Confirmed));
    assert_eq!(world.screen().error(), None);
}

#[test]
fn a_history_that_was_read_before_going_offline_is_read_again() {
    let mut world = World::new(http(SavedBy::Client));
    world.settle();
    world.send("Hi");
    world.set_online(false);
    world.settle();
    world.store(&[row("other", "user", "From a phone")]);
    world.set_online(true);
    world.settle();
    assert_eq!(world.server.generations[0].messages.len(), 2);
}

#[test]
fn a_send_that_fails_for_want_of_the_history_says_so() {
    let mut world = World::new(http(SavedBy::Server));
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), usize::MAX);
    world.send_and_settle();
    assert!(world.screen().error().unwrap().message.contains("could not be read first"));
}

#[test]
fn a_queued_prompt_waits_for_a_turn_that_the_server_has_begun_meanwhile() {
    let mut world = World::new(pushing(SavedBy::Device));
    world.set_linked(false);
    world.send("Hi");
    world.wait(100);
    let push =
        |seq, event| json!({ "turnKey": "own", "unprompted": true, "seq": seq, "events": [event] });
    world.server.is_stock = true;
    world.push(&push(0, delta("Reminder")));
    world.set_linked(true);
    world.wait(1_000);
    assert_eq!(world.server.count(Route::Start), 0);
    world.push(&push(1, finish()));
    world.settle();
    assert_eq!(world.screen().texts(), ["Reminder", "Hi", &reply(1)]);
}

#[test]
fn a_prompt_waits_for_the_link_no_longer_than_for_a_request() {
    let mut world = World::new(pushing(SavedBy::Server));
    world.wait(HOUR_MS);
    world.set_linked(false);
    world.send("Hi");
    world.wait(29_000);
    assert_eq!(world.server.count(Route::Start), 0);
    world.wait(2_000);
    assert_eq!(world.server.count(Route::Start), 1);
}

#[test]
fn no_stop_is_sent_for_a_prompt_that_never_left_or_to_a_backend_that_has_none() {
    let mut world = World::new(http(SavedBy::Device));
    world.set_online(false);
    world.send_and_settle();
    world.stop();
    world.set_online(true);
    world.settle();
    assert_eq!(world.server.stops, []);

    let mut world = World::with(http(SavedBy::Device), |it, _| it.can.stop_turn = false);
    world.send_and_watch();
    world.stop();
    world.settle();
    assert_eq!(world.server.stops, []);
}

#[test]
fn stopping_a_turn_of_the_servers_own_names_the_last_stored_prompt() {
    let mut world = World::new(http(SavedBy::Server));
    world.seed_turns(1);
    world.start_elsewhere(THREAD, None);
    world.until(|screen| screen.shows("Reply1"));
    world.stop();
    world.settle();
    let stop = Request::StopTurn { turn_id: None, turn_key: None, message_id: Some("q0".into()) };
    assert_eq!(world.server.stops, [stop]);
}

fn with_renewal() -> World {
    let mut world = World::with(http(SavedBy::Server), |config, _| {
        (config.can.renew_auth, config.facts.history) = (true, History::Last);
    });
    world.settle();
    world
}

#[test]
fn a_denied_prompt_is_not_sent_again_if_it_was_stopped_or_no_new_token_came() {
    for is_stopped in [true, false] {
        let mut world = with_renewal();
        world.server.fail(Route::Start, Fault::Refuse(Code::Auth), 1);
        world.send("Hi");
        world.wait(15);
        if is_stopped {
            world.stop();
        }
        world.wait(100);
        world.input(Input::Renewed(is_stopped));
        world.settle();
        assert_eq!(world.server.count(Route::Start), 1);
    }
}

#[test]
fn a_stop_does_not_drop_a_read_that_is_waiting_for_a_new_token() {
    let mut world = with_renewal();
    world.server.fail(Route::Start, Fault::Slow(1_000), 1);
    world.server.fail(Route::Read, Fault::Refuse(Code::Auth), 1);
    world.send("Hi");
    world.wait(50);
    let read = world.refetch();
    world.wait(50);
    world.stop();
    world.input(Input::Renewed(true));
    world.settle();
    assert!(world.settled.contains(&read));
    assert_eq!(world.server.stops.len(), 1);
}

#[test]
fn a_turn_that_is_found_while_our_prompt_gets_ready_is_shown_and_goes_first() {
    let mut world = World::new(http(SavedBy::Server));
    world.settle();
    world.start_elsewhere(THREAD, None);
    world.server.fail(Route::Resume, Fault::Slow(100), 1);
    world.refetch();
    world.wait(50);
    world.server.fail(Route::Read, Fault::Slow(200), 1);
    world.send("Hi");
    world.wait(400);
    assert!(world.screen().shows("Reply1") && world.server.count(Route::Start) == 0);
    world.settle();
    world.assert_stored(&[&reply(1), "Hi", &reply(2)]);
}

#[test]
fn a_prompt_that_we_save_is_flagged_when_the_device_has_lost_its_turn() {
    let mut world = with_lost_turn(SavedBy::Client);
    assert_eq!(world.screen().last().outcome, Outcome::Failed);
    world.retry(0);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_start_that_is_sent_again_carries_the_turns_that_were_stored_meanwhile() {
    let mut world = World::with(http(SavedBy::Server), |config, server| {
        (config.facts.idempotent_turns, server.saves_wholesale) = (true, true);
    });
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.send("Hi");
    while world.server.count(Route::Start) < 1 {
        world.wait(1);
    }
    world.store_texts(&[("user", "Other"), ("assistant", "Answer")]);
    world.settle();
    world.assert_stored(&["Other", "Answer", "Hi", &reply(1)]);
}

#[test]
fn a_prompt_that_the_journal_still_has_as_queued_is_not_sent_once_it_is_answered() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.saves_wholesale = true);
    world.settle();
    world.set_online(false);
    world.send("Hi");
    world.wait(100);
    world.device.is_failing = true;
    world.set_online(true);
    world.wait(5_000);
    world.assert_stored(&["Hi", &reply(1)]);
    world.kill(world.page);
    world.device.is_failing = false;
    world.open_tab();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_start_that_is_sent_again_carries_a_reply_to_an_earlier_prompt() {
    let mut world = World::with(http(SavedBy::Server), |config, server| {
        (config.facts.idempotent_turns, server.saves_wholesale) = (true, true);
    });
    world.store_texts(&[("user", "Other")]);
    world.settle();
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.send("Hi");
    while world.server.count(Route::Start) < 1 {
        world.wait(1);
    }
    world.store_texts(&[("assistant", "Answer")]);
    world.settle();
    world.assert_stored(&["Other", "Answer", "Hi", &reply(1)]);
}
