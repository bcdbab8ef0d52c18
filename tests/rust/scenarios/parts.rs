//! Whatever a reply has besides plain text is kept as carefully.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

fn file() -> Value {
    json!({ "type": "file", "mediaType": "image/png", "url": "data:," })
}

fn reasoning(text: &str) -> Value {
    json!({ "type": "reasoning-delta", "id": "r", "delta": text })
}

fn cumulative(id: &str, text: &str) -> Value {
    json!({ "type": "part", "id": id, "part": { "type": "text", "text": text } })
}

fn row_of(parts: &[Value]) -> Value {
    json!({ "id": "reply0", "role": "assistant", "parts": parts })
}

fn kinds(world: &World) -> Vec<String> {
    world.screen().last().body.parts.iter().map(|part| part.kind.clone()).collect()
}

fn texts(world: &World) -> Vec<String> {
    world.screen().last().body.parts.iter().map(|part| part.text().to_owned()).collect()
}

fn paused(set_up: (Config, Server), events: &[Value]) -> World {
    let mut world = World::new(set_up);
    world.send_and_pause();
    world.say(events);
    world
}

#[test]
fn an_empty_row_does_not_confirm_a_reply_that_is_only_a_file() {
    let mut world = paused(http(SavedBy::Server), &[file()]);
    world.store(&[row_of(&[])]);
    world.end_turns_with(&finish());
    world.settle();
    assert_eq!((world.parts(), world.screen().last().save.state), (vec![file()], Unsaved));
}

#[test]
fn a_confirmed_file_outlasts_one_read_that_shows_its_row_empty() {
    let mut world = World::new(http(SavedBy::Server));
    world.store(&[row_of(&[file()])]);
    world.settle();
    world.server.fail(Route::Read, Fault::Lie(json!([row_of(&[])])), 1);
    world.refetch();
    world.settle();
    assert_eq!(world.parts(), [file()]);
}

#[test]
fn parts_that_only_the_row_has_are_shown_with_those_that_were_streamed() {
    let text = json!({ "type": "text", "text": "One" });
    let cases = [
        (vec![delta("One")], vec!["file", "text"]),
        (vec![reasoning("Hm"), delta("One")], vec!["reasoning", "text", "file"]),
    ];
    for (events, expected) in cases {
        let mut world = paused(http(SavedBy::Server), &events);
        world.store(&[row_of(&[file(), text.clone()])]);
        world.end_turns_with(&finish());
        world.settle();
        assert_eq!(kinds(&world), expected);
    }
}

#[test]
fn an_unfinished_row_with_no_more_text_takes_no_reasoning_from_a_cut_reply() {
    let mut world = paused(http(SavedBy::Server), &[reasoning("Hm"), delta("One")]);
    world.store(&[row_of(&[json!({ "type": "text", "text": "One", "state": "streaming" })])]);
    world.crash_server();
    world.settle();
    assert_eq!(texts(&world), ["Hm", "One"]);
}

#[test]
fn a_stored_tool_call_still_waits_for_its_output_only_if_its_reply_is_complete() {
    for (outcome, waits) in [(json!(null), true), (json!("stopped"), false)] {
        let call = json!({ "type": "tool-ask", "toolCallId": "c", "state": "input-available" });
        let mut stored = row_of(&[call]);
        stored["metadata"] = json!({ "replykeep": { "outcome": outcome } });
        let mut world = World::new(http(SavedBy::Server));
        world.store(&[stored]);
        world.settle();
        assert_eq!(world.parts()[0]["state"] == "input-available", waits);
    }
}

#[test]
fn a_tools_input_is_shown_while_it_streams() {
    let start = json!({ "type": "tool-input-start", "toolCallId": "c", "toolName": "find" });
    let input = json!({ "type": "tool-input-delta", "toolCallId": "c", "inputTextDelta": "[12" });
    assert_eq!(texts(&paused(http(SavedBy::Device), &[start, input])), ["[12"]);
}

#[test]
fn new_data_replaces_the_old_and_is_not_merged_with_it() {
    let data = |data| json!({ "type": "data-job", "id": "j", "data": data });
    let events = [data(json!({ "waiting": true })), data(json!({ "done": true }))];
    assert_eq!(paused(http(SavedBy::Device), &events).parts(), events[1..]);
}

#[test]
fn texts_that_stream_side_by_side_stay_apart() {
    let other = json!({ "type": "text-delta", "id": "1", "delta": "Two" });
    let world = paused(pushing(SavedBy::Device), &[delta("One"), other, delta(" more")]);
    assert_eq!(texts(&world), ["One more", "Two"]);
}

#[test]
fn cumulative_text_that_is_behind_or_is_another_parts_takes_nothing_away() {
    let events = [cumulative("a", "One two"), cumulative("a", "One"), cumulative("b", "Three")];
    assert_eq!(texts(&paused(pushing(SavedBy::Device), &events)), ["One two", "Three"]);
}

#[test]
fn a_part_that_begins_after_a_reload_does_not_run_into_the_one_before() {
    let cases =
        [(reasoning("One"), delta("Two")), (cumulative("a", "One"), cumulative("b", "Two"))];
    for (before, after) in cases {
        let mut world = paused(pushing(SavedBy::Device), &[before]);
        world.wait(300);
        world.reload();
        world.wait(300);
        world.say(&[after]);
        assert_eq!(texts(&world), ["One", "Two"]);
    }
}

#[test]
fn a_replay_that_ends_before_the_last_file_does_not_remove_it() {
    let mut world = paused(http(SavedBy::Device), &[delta("One"), file()]);
    let start = json!({ "type": "start", "messageId": "reply0" });
    world.server.fail(Route::Resume, Fault::Stream(sse(&[start, delta("One")])), 1);
    world.crash_server();
    world.settle();
    assert_eq!(kinds(&world), ["text", "file"]);
}

fn segment(index: usize, total: usize, text: &str) -> Value {
    json!({ "type": "segment", "index": index, "total": total, "text": text })
}

#[test]
fn segments_that_repeat_the_deltas_leave_the_text_as_it_was_streamed() {
    let events =
        [delta("One two"), segment(0, 2, "One"), segment(0, 2, "One"), segment(1, 2, "two")];
    assert_eq!(texts(&paused(pushing(SavedBy::Client), &events)), ["One two"]);
}

#[test]
fn a_delta_is_shown_though_a_segment_has_merged_its_part_away() {
    let second = |text| json!({ "type": "text-delta", "id": "1", "delta": text });
    let events = [delta("One"), second("Two"), segment(0, 2, "One Two three"), second(" four")];
    assert_eq!(texts(&paused(pushing(SavedBy::Client), &events)), ["One Two three", " four"]);
}

#[test]
fn a_later_segment_does_not_displace_the_deltas_of_one_that_has_not_come() {
    let mut world = paused(pushing(SavedBy::Client), &[delta("On"), segment(1, 2, "two three")]);
    assert_eq!(texts(&world), ["On"]);
    world.say(&[segment(0, 2, "One")]);
    assert_eq!(texts(&world), ["One\n\ntwo three"]);
}

#[test]
fn a_row_with_more_text_takes_no_reasoning_from_a_cut_reply() {
    for state in ["streaming", "done"] {
        let mut world = paused(http(SavedBy::Server), &[reasoning("Hm"), delta("One")]);
        world.store(&[row_of(&[json!({ "type": "text", "text": "One two", "state": state })])]);
        world.crash_server();
        world.settle();
        assert_eq!(texts(&world), ["Hm", "One two"], "{state}");
    }
}

#[test]
fn a_stored_output_replaces_the_streamed_one_unless_it_is_that_one_cut_short() {
    let streamed = "The card 4111 was charged twice, on Monday and on Friday.";
    for (stored, is_cut) in [
        ("The card 4111 was charged twice [cut]", true),
        ("The card **** was charged twice, on Monday and on Friday.", false),
        ("The card 4111 was charged twice on Monday and on Friday", false),
        ("Redacted", false),
    ] {
        let output =
            json!({ "type": "tool-output-available", "toolCallId": "c", "output": streamed });
        let mut world = paused(http(SavedBy::Server), &[call("c"), vec![output]].concat());
        world.store(&[row_of(&[json!({
            "type": "tool-x", "toolCallId": "c", "state": "output-available",
            "input": {}, "output": stored,
        })])]);
        world.end_turns_with(&finish());
        world.settle();
        assert_eq!(world.parts()[0]["output"], if is_cut { streamed } else { stored });
        let SaveStatus { state, local_only, .. } = world.screen().last().save.clone();
        assert_eq!((state, local_only), (Confirmed, is_cut.then(|| vec!["tool-x".into()])));
    }
}

#[test]
fn after_a_restart_a_parts_old_id_names_a_new_part() {
    let other = json!({ "type": "text-delta", "id": "1", "delta": "Two" });
    let mut world = paused(pushing(SavedBy::Client), &[delta("One")]);
    world.expect_removal();
    world.say(&[json!({ "type": "restart" }), other, delta("Three")]);
    assert_eq!(texts(&world), ["Two", "Three"]);
}

#[test]
fn a_row_with_the_same_parts_gives_its_spacing() {
    let mut world = World::new(unnamed());
    world.send_and_get(&[start("reply0"), delta("One  two "), finish()]);
    world.expect_removal();
    world.store(&[row_of(&[json!({ "type": "text", "text": "One two" })])]);
    world.settle();
    assert_eq!(texts(&world), ["One two"]);
}
