//! Deletions and stops are repeated until the server has them, and no longer.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

fn discarding(fault: Code, times: usize) -> World {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.server.fail(Route::Delete, Fault::Refuse(fault), times);
    world.discard(1);
    world.settle();
    world
}

#[test]
fn a_deletion_that_fails_rests_until_a_wake_up_or_a_reload() {
    for (code, attempts) in [(Code::Transient, 5), (Code::Auth, 1)] {
        for is_reload in [false, true] {
            let mut world = discarding(code, attempts);
            assert_eq!(world.server.count(Route::Delete), attempts);
            assert_eq!((world.server.rows().len(), world.noticed(NoticeKind::Error)), (2, 1));
            match is_reload {
                true => world.restart(),
                false => world.input(Input::Signal(Signal::Visible)),
            }
            world.settle();
            assert_eq!(world.server.texts(), ["Hi"]);
        }
    }
}

#[test]
fn a_deletion_that_is_refused_for_good_is_reported_unless_the_row_is_gone() {
    for (code, errors) in [(Code::Permanent, 1), (Code::Unsupported, 1), (Code::Gone, 0)] {
        let mut world = discarding(code, usize::MAX);
        world.set_online(false);
        world.input(Input::Signal(Signal::Visible));
        assert_eq!(
            (world.server.count(Route::Delete), world.noticed(NoticeKind::Error)),
            (1, errors)
        );
        assert!(!world.device.mentions("deleteRow"));
    }
}

#[test]
fn a_deletion_waits_for_the_write_that_is_under_way_and_holds_up_no_turn() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Slow(5_000), 1);
    world.server.fail(Route::Delete, Fault::Slow(20_000), 1);
    world.send("Hi");
    world.wait(1_000);
    world.discard(1);
    world.wait(1_000);
    assert_eq!(world.server.count(Route::Delete), 0);
    world.send("More");
    world.wait(8_000);
    world.assert_stored(&["Hi", "More", &reply(2)]);
}

#[test]
fn a_message_that_never_left_the_device_is_discarded_with_no_request() {
    let mut world = World::new(http(SavedBy::Client));
    world.set_online(false);
    world.send("Hi");
    world.settle();
    world.discard(0);
    world.set_online(true);
    world.settle();
    assert_eq!([Route::Start, Route::Delete].map(|route| world.server.count(route)), [0, 0]);
}

#[test]
fn discarding_a_reply_in_mid_stream_stops_its_turn_and_no_other() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.send("More");
    world.discard(1);
    world.settle();
    world.assert_stored(&["Hi", "More", &reply(2)]);
    assert!(!world.server.generations[0].is_finished);
}

#[test]
fn a_stop_that_keeps_failing_is_given_up_so_that_the_next_turn_can_start() {
    let cases = [(Code::Unknown, 5, 1), (Code::Transient, 1, 1), (Code::Unsupported, 1, 0)];
    for (code, attempts, errors) in cases {
        let mut world = World::new(http(SavedBy::Device));
        world.server.fail(Route::Stop, Fault::Refuse(code), usize::MAX);
        world.send_and_watch();
        world.stop();
        world.send("More");
        world.settle();
        assert_eq!(world.screen().last().text(), reply(2));
        assert_eq!(
            (world.server.count(Route::Stop), world.noticed(NoticeKind::Error)),
            (attempts, errors)
        );
    }
}

#[test]
fn a_stop_that_is_older_than_any_turn_is_not_sent() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_watch();
    world.set_online(false);
    world.stop();
    world.wait(400_000);
    world.set_online(true);
    world.settle();
    assert_eq!(world.server.count(Route::Stop), 0);
}

#[test]
fn stopping_or_forgetting_aborts_the_request_that_is_waiting_for_its_answer() {
    for command in ["stop", "forget"] {
        let mut world = World::new(http(SavedBy::Device));
        world.server.fail(Route::Start, Fault::Slow(5_000), 1);
        world.send("Hi");
        world.wait(100);
        world.expect_removal();
        world.command(&json!(command));
        assert_eq!(world.aborted.len(), 1, "{command}");
    }
}

#[test]
fn forgetting_drops_other_errands_but_not_a_deletion_of_the_thread() {
    for (command, deletions) in [(json!({ "discard": "reply0" }), 0), (json!("deleteThread"), 1)] {
        let mut world = World::new(http(SavedBy::Client));
        world.send_and_settle();
        world.set_online(false);
        world.expect_removal();
        world.command(&command);
        world.command(&json!("forget"));
        world.set_online(true);
        world.settle();
        assert_eq!(world.server.count(Route::Delete), deletions);
    }
}

#[test]
fn a_removal_resolves_once_the_device_has_it_or_has_failed() {
    for command in [json!({ "discard": "reply0" }), json!("deleteThread"), json!("forget")] {
        for (is_hanging, wait_ms) in [(false, 10), (true, 3_000)] {
            let mut world = World::new(http(SavedBy::Client));
            world.send_and_settle();
            world.expect_removal();
            world.device.is_hanging = is_hanging;
            let ticket = world.command(&command);
            assert!(!world.settled.contains(&ticket), "{command}");
            world.wait(wait_ms);
            assert!(world.settled.contains(&ticket), "{command}");
        }
    }
}

#[test]
fn rows_that_the_host_is_still_deleting_do_not_refill_a_forgotten_thread() {
    let mut world = World::new(http(SavedBy::Server));
    world.settle();
    world.store_texts(&[("user", "From a phone"), ("assistant", "Never read")]);
    world.command(&"forget".into());
    world.wait(100);
    world.set_online(false);
    world.set_online(true);
    world.wait(500);
    assert!(world.screen().bubbles.is_empty() && !world.device.mentions("Never read"));
}

#[test]
fn a_refetch_ends_though_the_threads_deletion_has_been_given_up_for_now() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::Delete, Fault::Refuse(Code::Auth), usize::MAX);
    world.command(&json!("deleteThread"));
    world.settle();
    world.send_and_settle();
    let ticket = world.refetch();
    world.settle();
    assert!(world.settled.contains(&ticket));
}
