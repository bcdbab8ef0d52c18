//! What a reply is left with, by how its turn ended and by what the store then has.

use replykeep::machine::Outcome::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

/// A turn that the server began, and of which these events were pushed.
fn pushed(events: &Value) -> World {
    let mut world = World::new(pushing(SavedBy::Client));
    world.settle();
    world.push(&json!({ "turnKey": "x", "seq": 0, "events": events }));
    world.settle();
    world
}

fn text(delta: &str) -> Value {
    json!({ "type": "text-delta", "delta": delta })
}

fn ending(world: &World) -> (String, Outcome) {
    (world.screen().last().text(), world.screen().last().outcome)
}

#[test]
fn a_finish_may_say_that_the_reply_is_not_whole() {
    let cases =
        [("stopped", Stopped, 0, 0), ("interrupted", Interrupted, 1, 0), ("failed", Failed, 0, 1)];
    for (word, outcome, interruptions, errors) in cases {
        let world = pushed(&json!([text("Half"), { "type": "finish", "outcome": word }]));
        assert_eq!(ending(&world), ("Half".into(), outcome));
        assert_eq!(world.noticed(NoticeKind::Interrupted), interruptions);
        assert_eq!(world.noticed(NoticeKind::Error), errors);
    }
}

#[test]
fn a_turn_of_the_servers_own_that_shows_nothing_ends_without_a_word() {
    for word in ["interrupted", "failed"] {
        let world = pushed(&json!([{ "type": "finish", "outcome": word }]));
        assert_eq!((world.screen().status(), &world.notices), (Status::Ready, &Vec::new()));
    }
}

#[test]
fn a_final_text_mends_spacing_but_does_not_merge_parts_that_it_agrees_with() {
    let finish = json!({ "type": "finish", "text": "One\nTwo" });
    assert_eq!(ending(&pushed(&json!([text("One Two"), finish]))).0, "One\nTwo");
    let thought = json!({ "type": "reasoning-delta", "delta": "Hm" });
    let world = pushed(&json!([text("One"), thought, text("Two"), finish]));
    let parts: Vec<&str> = world.screen().last().body.parts.iter().map(|it| it.text()).collect();
    assert_eq!(parts, ["One", "Hm", "Two"]);
}

#[test]
fn deltas_stand_in_for_segments_that_never_came() {
    let world = pushed(&json!([text("Whole"), { "type": "finish", "segmentTotal": 3 }]));
    assert_eq!(ending(&world), ("Whole".into(), Complete));
}

/// Half of a reply, cut off or stopped, to which the server then answers with a row of its own.
fn then_stored(is_stopped: bool, stored: impl FnOnce(String) -> Value) -> (String, World) {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.saves_replies = false);
    world.send_and_watch();
    match is_stopped {
        true => world.stop(),
        false => world.crash_server(),
    }
    world.wait(1_000);
    let half = world.screen().last().text();
    world.edit_store(THREAD, |rows| rows.push(stored(half.clone())));
    world.settle();
    (half, world)
}

#[test]
fn a_row_never_makes_a_stopped_reply_complete() {
    let (half, world) = then_stored(true, |half| row("reply0", "assistant", &half));
    assert_eq!(ending(&world), (half, Stopped));
    let (_, world) = then_stored(true, |_| row("reply0", "assistant", &reply(1)));
    assert_eq!(ending(&world), (reply(1), Stopped));
}

#[test]
fn an_unfinished_row_adds_to_a_reply_only_if_it_continues_it() {
    let unfinished = |text: &str| {
        let mut stored = row("reply0", "assistant", text);
        stored["parts"][0]["state"] = json!("streaming");
        stored
    };
    let (half, world) = then_stored(false, |half| unfinished(&(half + "and more")));
    assert_eq!(ending(&world), (half + "and more", Interrupted));
    assert!(!world.screen().last().body.parts[0].is_streaming());
    let (half, world) = then_stored(false, |half| unfinished(&format!("Other words, {half}")));
    assert_eq!(ending(&world), (half, Interrupted));
    let (half, world) = then_stored(true, |half| unfinished(&(half + "and more")));
    assert_eq!(ending(&world), (half + "and more", Stopped));
}

#[test]
fn a_store_that_drops_our_mark_does_not_make_half_a_reply_whole() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.crash_server();
    world.settle();
    world.edit_store(THREAD, |rows| rows[1]["metadata"] = Value::Null);
    world.refetch();
    world.settle();
    assert_eq!(world.screen().last().outcome, Interrupted);
}

#[test]
fn a_row_of_our_own_partial_does_not_confirm_the_whole_reply() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.saves_replies = false);
    world.send_and_watch();
    let mut stored = row("reply0", "assistant", &reply(1));
    stored["metadata"] = json!({ "replykeep": { "outcome": "interrupted" } });
    world.edit_store(THREAD, |rows| rows.push(stored));
    world.settle();
    assert_eq!((ending(&world).1, world.server.count(Route::SaveReply)), (Complete, 1));
}

#[test]
fn a_second_stores_copy_is_taken_unless_it_is_only_the_start_of_what_was_seen() {
    for (copy, expected) in [("Re", Interrupted), ("Edited", Complete)] {
        let mut world = World::with(http(SavedBy::Device), |it, _| it.can.recover_reply = true);
        world.server.fail(Route::Recover, Fault::Lie(row("", "assistant", copy)), 1);
        world.send_and_watch();
        world.expect_removal();
        world.crash_server();
        world.settle();
        assert_eq!((ending(&world).1, world.screen().shows("Reply1")), (expected, copy == "Re"));
    }
}

#[test]
fn a_silent_stream_that_was_given_up_is_closed_by_the_next_turn_and_never_by_time() {
    for has_next_turn in [true, false] {
        let mut world = World::new(http(SavedBy::Device));
        world.send_and_watch();
        world.mute_streams();
        world.crash_server();
        world.until(|screen| screen.last().outcome == Interrupted);
        let aborted = world.aborted.len();
        world.wait(100_000);
        assert_eq!(world.aborted.len(), aborted);
        match has_next_turn {
            true => world.send_and_watch(),
            false => world.wait(HOUR_MS),
        }
        assert_eq!(world.aborted.len(), aborted + usize::from(has_next_turn));
    }
}
