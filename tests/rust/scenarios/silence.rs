//! An open stream that says nothing for a while, and all that might be taken for its end.

use replykeep::machine::Outcome::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

const SIX_MINUTES: Millis = 360_000;

fn start() -> Value {
    json!({ "type": "start", "messageId": "reply0" })
}

fn fall_silent(set_up: (Config, Server), resume: Fault) -> World {
    let mut world = World::new(set_up);
    world.wire(Host::EAGER);
    world.settle();
    world.server.fail(Route::Resume, resume, usize::MAX);
    world.send_and_watch();
    world.pause_model(true);
    world
}

fn go_on(world: &mut World) {
    world.pause_model(false);
    world.settle();
}

#[test]
fn no_answer_of_a_useless_resume_route_ends_an_open_stream() {
    let answers = [
        Fault::Lie(Value::Null),
        Fault::Refuse(Code::Transient),
        Fault::Refuse(Code::Permanent),
        Fault::Hang,
        Fault::Stream(Vec::new()),
        Fault::Stream(sse(&[finish()])),
        Fault::Stream(sse(&[start(), finish()])),
        Fault::Stream(sse(&[start(), delta("Reply1. ")])),
        Fault::Stream(sse(&[json!({ "type": "error", "errorText": "No such stream" })])),
        Fault::Stream(sse(&[json!({ "type": "start", "messageId": "other" }), delta("Other")])),
    ];
    for (answer, saved_by) in answers.iter().flat_map(|it| EVERY_SAVER.map(|by| (it, by))) {
        let mut world = fall_silent(http(saved_by), answer.clone());
        world.send("Next");
        world.wait(200_000);
        assert_eq!(world.screen().bubbles[1].outcome, Streaming, "{answer:?}");
        assert_eq!(world.server.count(Route::Start), 1);
        world.server.faults.clear();
        go_on(&mut world);
        world.assert_kept(&["Hi", &reply(1), "Next", &reply(2)]);
        assert_eq!(world.finishes(), [Complete, Complete]);
        assert_eq!(world.noticed(NoticeKind::Interrupted), 0);
    }
}

#[test]
fn a_row_with_no_more_than_was_streamed_does_not_end_an_open_stream() {
    for silence in [60_000, SIX_MINUTES] {
        let mut world = fall_silent(http(SavedBy::Server), Fault::Lie(Value::Null));
        world.store(&[row("reply0", "assistant", &world.screen().last().text())]);
        world.wait(silence);
        world.server.saves_replies = false;
        go_on(&mut world);
        assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    }
}

#[test]
fn a_stream_that_is_silent_past_the_longest_turn_shows_as_interrupted_and_goes_on() {
    let set_ups = EVERY_SAVER.map(http).into_iter().chain([append_only()]);
    for set_up in set_ups {
        let mut world = fall_silent(set_up, Fault::Refuse(Code::Unsupported));
        world.send("Next");
        world.wait(HOUR_MS);
        assert_eq!(world.screen().bubbles[1].outcome, Interrupted);
        assert!(world.screen().last().is_queued);
        go_on(&mut world);
        world.assert_kept(&["Hi", &reply(1), "Next", &reply(2)]);
        assert_eq!(world.finishes(), [Complete, Complete]);
    }
}

#[test]
fn a_call_that_was_open_through_a_long_silence_is_still_run() {
    let mut world = World::with(http(SavedBy::Device), |_, server| server.is_stock = true);
    world.wire(Host::SLOW);
    world.send_and_pause();
    world.say(&call("c"));
    world.wait(SIX_MINUTES);
    world.end_turns_with(&finish());
    world.wait(100);
    assert_eq!(world.tools_run(), ["c"]);
}

#[test]
fn a_checkpoint_that_overtakes_a_silent_stream_is_not_doubled_by_it() {
    let mut world = fall_silent(http(SavedBy::Server), Fault::Refuse(Code::Unsupported));
    world.wait(SIX_MINUTES);
    let mut checkpoint = row("reply0", "assistant", "Reply1. Red green blue gold ");
    checkpoint["metadata"] = json!({ "replykeep": { "outcome": "streaming" } });
    world.store(&[checkpoint]);
    world.until(|screen| screen.shows("gold"));
    go_on(&mut world);
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn the_user_can_move_on_from_a_stream_that_has_gone_silent() {
    for is_stopped in [false, true] {
        let mut world = fall_silent(http(SavedBy::Client), Fault::Lie(Value::Null));
        let half = world.screen().last().text();
        world.wait(SIX_MINUTES);
        if is_stopped {
            world.stop();
            world.settle();
            assert_eq!(world.finishes(), [Interrupted]);
        }
        world.send("Next");
        world.settle();
        world.assert_stored(&["Hi", &half, "Next", &reply(2)]);
        assert_eq!(world.finishes(), [Interrupted, Complete]);
    }
}

#[test]
fn a_rejoined_stream_of_only_heartbeats_gives_way_to_the_stored_reply() {
    for is_stored_first in [false, true] {
        let mut world = World::new(http(SavedBy::Server));
        world.send_and_watch();
        if is_stored_first {
            world.settle();
        }
        world.server.fail(Route::Resume, Fault::Heartbeats, usize::MAX);
        world.reload();
        world.wait(60_000);
        assert_eq!(world.screen().status(), Status::Ready);
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn a_second_tab_does_not_take_over_from_one_whose_stream_is_silent() {
    let mut world = fall_silent(http(SavedBy::Client), Fault::Refuse(Code::Unsupported));
    world.wait(SIX_MINUTES);
    world.open_tab();
    world.refetch();
    world.wait(60_000);
    go_on(&mut world);
    world.assert_stored(&["Hi", &reply(1)]);
}
