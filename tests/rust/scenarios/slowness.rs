//! Requests that take long, which is not the same as hanging.

use replykeep::machine::*;

use crate::world::*;

fn assert_untroubled(world: &World) {
    assert_eq!(world.told(), [] as [&str; 0]);
}

#[test]
fn every_kind_of_request_may_take_over_a_minute() {
    for route in [Route::Start, Route::Read, Route::SavePrompt, Route::SaveReply] {
        let mut world = World::new(http(SavedBy::Client));
        world.server.fail(route, Fault::Slow(70_000), 1);
        world.send_and_settle();
        world.assert_stored(&["Hi", &reply(1)]);
        assert_untroubled(&world);
    }
}

#[test]
fn a_start_may_take_as_long_as_a_turn_and_longer_if_it_is_large() {
    for (prompt, delay) in [("Hi".to_owned(), 280_000), ("x".repeat(2_000_000), 480_000)] {
        let mut world = World::new(http(SavedBy::Device));
        world.server.fail(Route::Start, Fault::Slow(delay), 1);
        world.send(&prompt);
        world.settle();
        assert!(world.screen().last().text() == reply(1));
        assert_untroubled(&world);
    }
}

#[test]
fn a_request_does_not_time_out_while_streams_may_hold_every_connection() {
    let mut world = World::new(http(SavedBy::Device));
    for n in 0..6 {
        world.send_in(&format!("other{n}"), "Hi");
        world.wait(80);
        world.pause_model(true);
    }
    world.server.fail(Route::Start, Fault::Slow(900_000), 1);
    world.send("Hi");
    for _ in 0..46 {
        world.wait(20_000);
        (0..6).for_each(|index| world.emit(index, delta("More ")));
    }
    assert_eq!(world.screen().texts(), ["Hi", &reply(7)]);
    assert_untroubled(&world);
}

#[test]
fn a_start_that_hangs_ends_as_unsaved_and_is_not_sent_again() {
    let mut world = World::new(http(SavedBy::Device));
    world.server.fail(Route::Start, Fault::Hang, 1);
    world.send_and_settle();
    assert_eq!(world.screen().error().unwrap().code, Code::Unknown);
    assert_eq!((world.states(), world.server.count(Route::Start)), (vec![SaveState::Unsaved], 1));
}
