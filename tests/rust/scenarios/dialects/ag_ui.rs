use replykeep::machine::{Code, SavedBy};
use replykeep::stream::Format::AgUi;
use serde_json::{Value, json};

use super::{columns, receive};
use crate::reception::Reception;
use crate::world::{Fault, Host, Route, World, http, sse};

fn text(id: &str, delta: &str) -> Value {
    json!({ "type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": delta })
}

fn call(id: &str, delta: &str) -> Value {
    json!({ "type": "TOOL_CALL_CHUNK", "toolCallId": id, "toolCallName": "x", "delta": delta })
}

fn snapshot(messages: Value) -> Value {
    json!({ "type": "MESSAGES_SNAPSHOT", "messages": messages })
}

fn said(role: &str, content: &str) -> Value {
    json!({ "id": content, "role": role, "content": content })
}

fn finished() -> Value {
    json!({ "type": "RUN_FINISHED" })
}

#[test]
fn a_run_of_several_messages_is_one_reply_in_steps() {
    let events = json!([
        { "type": "RUN_STARTED", "runId": "r" },
        { "type": "TEXT_MESSAGE_START", "messageId": "u", "role": "user" },
        text("u", "An echo"),
        { "type": "THINKING_TEXT_MESSAGE_CONTENT", "delta": "H" },
        { "type": "THINKING_TEXT_MESSAGE_CONTENT", "delta": "m" },
        call("c", r#"{"n":"#),
        { "type": "RAW", "event": {} },
        { "type": "TOOL_CALL_CHUNK", "delta": "1}" },
        { "type": "TOOL_CALL_RESULT", "toolCallId": "c", "messageId": "t", "content": "Two" },
        { "type": "TEXT_MESSAGE_CHUNK", "messageId": "a", "delta": "Ye" },
        { "type": "TEXT_MESSAGE_CHUNK", "delta": "s" },
        { "type": "CUSTOM", "name": "mood", "value": 1 },
        { "type": "RUN_FINISHED", "usage": [{ "inputTokens": 1 }, { "inputTokens": 2 }] },
    ]);
    let reply = receive(AgUi, &events).reply();
    let expected = json!([
        { "type": "step-start" },
        { "type": "reasoning", "text": "Hm", "state": "done" },
        {
            "type": "tool-x", "toolCallId": "c", "state": "output-available", "input": { "n": 1 },
            "output": "Two", "resultProviderMetadata": { "agUi": { "messageId": "t" } },
        },
        { "type": "step-start" },
        { "type": "text", "text": "Yes", "state": "done", "providerMetadata": { "agUi": { "messageId": "a" } } },
        { "type": "data-mood", "data": 1 },
    ]);
    assert_eq!(reply["parts"], expected);
    assert_eq!(reply["summary"]["finishReason"], "stop");
    assert_eq!(reply["summary"]["usage"]["inputTokens"], 3);
}

#[test]
fn an_interrupt_asks_for_approval_of_whole_input_or_else_is_data() {
    let interrupts = json!([
        { "id": "p", "toolCallId": "c", "message": "May I?" },
        { "id": "q", "toolCallId": "cut" },
        { "id": "form", "reason": "input_required" },
    ]);
    let outcome = json!({ "type": "interrupt", "interrupts": interrupts });
    let events =
        json!([call("c", "{}"), call("cut", "{"), { "type": "RUN_FINISHED", "outcome": outcome }]);
    let expected = json!([
        ["approval-requested", { "id": "p", "requestReason": "May I?" }, null],
        ["output-error", null, null],
        [null, null, interrupts[2]],
    ]);
    assert_eq!(columns(&receive(AgUi, &events), "state approval data"), expected);
}

#[test]
fn a_snapshot_corrects_this_reply_and_brings_in_no_other() {
    let (old, prompt) = (said("assistant", "Old"), said("user", "Hi"));
    let texts = |events: Value| receive(AgUi, &events).strings("text", "text");
    let whole = snapshot(json!([old, prompt, said("assistant", "A"), said("assistant", "B")]));
    assert_eq!(texts(json!([text("x", "AB"), whole, finished()])), ["A", "B"]);
    assert_eq!(texts(json!([text("x", "A"), text("y", "B"), text("z", "C"), whole])), ["A", "B"]);
    assert_eq!(texts(json!([text("x", "A"), whole, text("B", "!")])), ["A", "B!"]);
    assert_eq!(texts(json!([whole, finished()])), ["A", "B"]);
    assert_eq!(texts(json!([snapshot(json!([prompt, old])), text("x", "A"), finished()])), ["A"]);
    assert_eq!(texts(json!([text("x", "A"), snapshot(json!([old, prompt])), finished()])), ["A"]);
}

#[test]
fn a_snapshot_adds_calls_and_results_once_and_leaves_reasoning() {
    let made = |id| json!({ "id": id, "function": { "name": "x", "arguments": "" } });
    let messages = snapshot(json!([
        { "id": "a", "role": "assistant", "toolCalls": [made("c"), made("d")] },
        { "id": "t", "role": "tool", "toolCallId": "c", "content": "1" },
    ]));
    let thought = json!({ "type": "REASONING_MESSAGE_CHUNK", "messageId": "r", "delta": "Hm" });
    let events = json!([thought, call("c", "{}"), messages, messages, finished()]);
    let expected = json!([[null, "done"], ["c", "output-available"], ["d", "input-available"]]);
    assert_eq!(columns(&receive(AgUi, &events), "toolCallId state"), expected);
}

#[test]
fn the_last_run_of_a_body_decides_how_it_ended() {
    let after_a_run = |rest: &[Value]| {
        let first = [text("a", "One"), finished()];
        receive(AgUi, &[&first, rest].concat().into())
    };
    let outcome = |rest: &[Value]| after_a_run(rest).reply()["outcome"].take();
    let started = json!({ "type": "RUN_STARTED" });
    let ended = json!({ "type": "TEXT_MESSAGE_END", "messageId": "b" });
    let cancelled = json!({ "type": "RUN_FINISHED", "outcome": { "type": "cancelled" } });
    assert_eq!(outcome(&[started.clone(), text("b", "Two"), finished()]), "complete");
    assert_eq!(outcome(&[started.clone(), text("b", "Two"), ended]), "interrupted");
    assert_eq!(outcome(&[started, cancelled]), "stopped");
    let failed = after_a_run(&[json!({ "type": "RUN_ERROR", "message": "Late" })]);
    assert_eq!((failed.text().as_str(), failed.error()), ("One", Some((Code::Generation, "Late"))));
}

#[test]
fn a_snapshot_in_a_second_run_does_not_repeat_the_first() {
    let made = json!([{ "id": "c", "function": { "name": "x", "arguments": "{}" } }]);
    let asked =
        |id, text| json!({ "id": id, "role": "assistant", "content": text, "toolCalls": made });
    let answer = json!({ "id": "t", "role": "tool", "toolCallId": "c", "content": "1" });
    let (prompt, done) = (said("user", "Hi"), said("assistant", "Done."));
    let whole = snapshot(json!([prompt, asked("a", "Wait."), answer, done]));
    let streamed = text("b", "Done.");
    let second_runs = [
        vec![streamed.clone(), whole.clone()],
        vec![whole],
        vec![streamed.clone(), snapshot(json!([prompt, asked("z", "Wait…"), answer, done]))],
        vec![streamed.clone(), snapshot(json!([prompt, said("assistant", "Wait."), done]))],
        vec![streamed.clone(), snapshot(json!([prompt, asked("a", "Wait."), answer]))],
        vec![streamed, snapshot(json!([done]))],
    ];
    for second in second_runs {
        let mut world = World::with(http(SavedBy::Client), |it, _| it.facts.format = AgUi);
        world.wire(Host::EAGER);
        for run in [vec![text("a", "Wait."), call("c", "{}")], second.clone()] {
            let body = sse(&[run, vec![finished()]].concat());
            world.server.fail(Route::Start, Fault::Stream(body), 1);
        }
        world.send_and_settle();
        assert_eq!(world.screen().texts(), ["Hi", "Wait.Done."], "{second:?}");
        assert_eq!(world.tools_run(), ["c"]);
    }
}

#[test]
fn a_run_that_finishes_for_its_calls_ends_the_turn_only_if_its_body_ends_there() {
    let paused = json!({ "type": "RUN_FINISHED", "finishReason": "tool_calls" });
    let result = json!({ "type": "TOOL_CALL_RESULT", "toolCallId": "c", "content": "1" });
    let step = [text("a", "Wait."), call("c", "{}"), paused];
    let mut reception = Reception::start(AgUi);
    reception.take(&sse(&step));
    assert_eq!(reception.reply()["outcome"], "streaming");
    assert_eq!(reception.clone().end().reply()["outcome"], "complete");
    reception.take(&sse(&[result]));
    assert_eq!(reception.clone().end().reply()["outcome"], "interrupted");
    reception.take(&sse(&[text("b", "Done."), finished()]));
    assert_eq!(reception.text(), "Wait.Done.");
    assert_eq!(reception.reply()["outcome"], "complete");
}
