//! What follows the end of a reply, or stands in for it.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[test]
fn the_first_word_and_the_finish_are_shown_as_they_arrive() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_pause();
    world.say(&[delta("One")]);
    assert_eq!(world.screen().texts(), ["Hi", "One"]);
    world.emit_bytes(0, &sse(&[delta(" two"), finish()]));
    world.wait(20);
    assert_eq!(
        (world.screen().status(), world.screen().last().outcome),
        (Status::Ready, Outcome::Complete)
    );
}

#[test]
fn what_a_stream_says_after_an_error_does_not_make_the_reply_complete() {
    let mut world = World::new(http(SavedBy::Device));
    let error = json!({ "type": "error", "errorText": "Overloaded" });
    let more = json!({ "type": "text-delta", "id": "1", "delta": " two" });
    world.send_and_get(&[delta("One"), error, more, finish()]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "One two"]);
    assert_eq!(world.screen().last().outcome, Outcome::Failed);
    assert!(world.parts().iter().all(|part| part["state"] == "done"));
}

#[test]
fn a_second_generation_with_no_finish_is_complete_only_if_its_text_was_closed() {
    let more = json!({ "type": "text-delta", "id": "1", "delta": " two" });
    let end = json!({ "type": "text-end", "id": "1" });
    let events = [delta("One"), finish(), more, end];
    for (count, outcome) in [(4, Outcome::Complete), (3, Outcome::Interrupted)] {
        let mut world = World::new(http(SavedBy::Device));
        world.send_and_get(&events[..count]);
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", "One two"]);
        assert_eq!(world.screen().last().outcome, outcome);
    }
}

#[test]
fn text_that_follows_an_empty_first_generation_is_kept() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_pause();
    world.say(&[finish()]);
    world.wait(6_000);
    world.say(&[delta("One")]);
    world.end_turns_with(&finish());
    world.settle();
    world.assert_stored(&["Hi", "One"]);
}

#[test]
fn a_silent_stream_is_waited_for_as_long_as_a_turn_if_its_row_has_no_more_text() {
    let mut world = World::new(http(SavedBy::Server));
    world.send("Hi");
    world.until(|screen| screen.shows("end1"));
    world.mute_streams();
    world.wait(290_000);
    assert_eq!(world.screen().last().outcome, Outcome::Streaming);
    world.wait(30_000);
    assert_eq!(world.screen().last().status(), (Outcome::Complete, Confirmed));
}

#[test]
fn a_slow_model_is_given_as_long_on_a_page_that_has_been_open_for_an_hour() {
    let mut world = World::with(http(SavedBy::Device), |_, server| server.is_stock = true);
    world.wait(HOUR_MS);
    world.send_and_watch();
    world.pause_model(true);
    world.wait(120_000);
    assert_eq!(world.screen().status(), Status::Streaming);
}

#[test]
fn an_empty_copy_in_a_second_store_does_not_pass_for_a_reply() {
    let mut world = World::with(http(SavedBy::Device), |it, _| it.can.recover_reply = true);
    world.server.fail(Route::Recover, Fault::Lie(row("a", "assistant", "")), 1);
    world.send_and_pause();
    world.crash_server();
    world.settle();
    assert_eq!(world.screen().error().unwrap().code, Code::Interrupted);
    assert_eq!(world.device.records.values().filter(|it| it.key.kind == "header").count(), 1);
}

#[test]
fn another_devices_turn_that_is_cut_before_its_first_word_is_no_error_here() {
    let mut world = World::new(http(SavedBy::Server));
    world.start_elsewhere(THREAD, Some("Hi"));
    world.pause_model(true);
    world.until(|screen| screen.status() == Status::Submitted);
    world.crash_server();
    world.settle();
    assert_eq!((world.screen().status(), world.screen().error()), (Status::Ready, None));
}

#[test]
fn a_reply_that_turns_up_whole_clears_its_own_error_and_not_a_later_turns() {
    for fails_again in [false, true] {
        let mut world = World::new(http(SavedBy::Server));
        world.send_and_pause();
        world.crash_server();
        world.until(|screen| screen.status() == Status::Error);
        if fails_again {
            world.send_and_get(&[delta("Two"), json!({ "type": "error", "errorText": "No" })]);
        }
        world.store(&[row("reply0", "assistant", "One")]);
        world.settle();
        assert_eq!(world.screen().bubbles[1].text(), "One");
        assert_eq!(world.screen().error().is_some(), fails_again);
    }
}

#[test]
fn unreadable_events_are_reported_once_even_in_a_reply_that_has_a_gap() {
    for lost in [vec![], vec!["One"]] {
        let mut world = World::with(pushing(SavedBy::Device), |_, it| it.lost_pushes = lost);
        world.send_and_pause();
        let unreadable = json!({ "type": "text-delta", "delta": 1 });
        world.say(&[delta("One"), unreadable.clone(), unreadable]);
        assert_eq!(world.noticed(NoticeKind::Error), 1);
    }
}

#[test]
fn a_checkpoint_that_was_read_before_the_turn_ended_is_not_its_end() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_pause();
    world.say(&[delta("One")]);
    world.store(&[row("reply0", "assistant", "One")]);
    world.server.fail(Route::Read, Fault::Slow(1_000), 1);
    world.refetch();
    world.wait(100);
    world.edit_store(THREAD, |rows| rows[1] = row("reply0", "assistant", "One two"));
    world.crash_server();
    world.until(|screen| screen.last().outcome == Outcome::Complete);
    assert_eq!(world.screen().last().text(), "One two");
}

#[test]
fn done_stands_in_for_finish_only_if_nothing_is_open() {
    let event = |kind: &str| vec![json!({ "type": kind, "id": "0" })];
    let begun = json!({ "type": "tool-input-start", "toolCallId": "c", "toolName": "x" });
    let text = [event("text-start"), vec![delta("One")], event("text-end")].concat();
    let cases = [
        (vec![text.clone(), call("c")], Outcome::Complete),
        (vec![step("One"), call("c"), event("finish-step")], Outcome::Complete),
        (vec![step("One"), call("c")], Outcome::Interrupted),
        (vec![text.clone(), vec![begun]], Outcome::Interrupted),
        (vec![text[..2].to_vec()], Outcome::Interrupted),
        (vec![vec![delta("One")]], Outcome::Interrupted),
        (vec![text, event("abort")], Outcome::Stopped),
    ];
    for (events, outcome) in cases {
        let mut world = World::new(http(SavedBy::Device));
        world.wire(Host::SLOW);
        let body = [sse(&events.concat()), b"data: [DONE]\n\n".to_vec()].concat();
        world.server.fail(Route::Start, Fault::Stream(body), 1);
        world.send("Hi");
        world.wait(1_000);
        assert_eq!(world.finishes(), [outcome], "{events:?}");
        assert_eq!(world.tools_run().len(), usize::from(outcome == Outcome::Complete));
    }
}

#[test]
fn done_ends_a_step_that_waits_for_an_approval() {
    let mut world = World::new(http(SavedBy::Device));
    world.wire(Host::SLOW);
    let events = [step("May I?"), guarded_call("c")].concat();
    let body = [sse(&events), b"data: [DONE]\n\n".to_vec()].concat();
    world.server.fail(Route::Start, Fault::Stream(body), 1);
    world.send("Hi");
    world.wait(1_000);
    assert_eq!(world.finishes(), [Outcome::Complete]);
    assert_eq!(world.call_states(1), ["approval-requested"]);
}

#[test]
fn a_turn_with_no_content_says_why_unless_it_was_meant_to_have_none() {
    for (reason, is_error) in [("content-filter", true), ("length", true), ("stop", false)] {
        let mut world = World::new(http(SavedBy::Both));
        world.wire(Host::EAGER);
        let finish = json!({ "type": "finish", "finishReason": reason });
        world.send_and_get(&[step(""), vec![finish]].concat());
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi"]);
        let error = world.screen().error().map(|it| (it.code, it.message.contains(reason)));
        assert_eq!(error, is_error.then_some((Code::Generation, true)));
        let told: Vec<_> = world.callbacks.iter().map(|(_, it)| value(it)).collect();
        let mut finishes = told.iter().filter_map(|it| it.get("finish"));
        assert_eq!(finishes.next().unwrap()["summary"]["finishReason"], reason);
        assert_eq!(finishes.next(), None);
    }
}

#[test]
fn an_error_after_the_finish_is_reported_and_the_reply_stays_whole() {
    let mut world = World::new(http(SavedBy::Device));
    let error = json!({ "type": "error", "errorText": "Could not save" });
    world.send_and_get(&[delta("One"), finish(), error]);
    assert_eq!(world.screen().error().unwrap().message, "Could not save");
    assert_eq!(world.screen().last().status(), (Outcome::Complete, Confirmed));
}

#[test]
fn a_stop_that_the_server_refuses_does_not_hold_up_the_next_prompt() {
    for pause in [0, 100] {
        let mut world = World::new(http(SavedBy::Device));
        world.server.fail(Route::Stop, Fault::Refuse(Code::Transient), usize::MAX);
        world.send_and_watch();
        world.stop();
        world.wait(pause);
        world.send("Next");
        world.wait(100);
        assert_eq!(world.server.count(Route::Start), 2);
        world.settle();
        assert_eq!((world.server.count(Route::Stop), world.noticed(NoticeKind::Error)), (1, 1));
    }
}
