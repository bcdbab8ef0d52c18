//! Bad input gets an error that names its cause, and loses nothing.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[track_caller]
fn assert_error(world: &World, code: Code, cause: &str) {
    let error = world.screen().error().expect("there is no error");
    assert!(error.code == code && error.message.contains(cause), "{error:?}");
}

#[test]
fn a_page_in_place_of_a_stream() {
    let mut world = World::new(http(SavedBy::Device));
    world.server.fail(Route::Start, Fault::Stream(b"<!doctype html><h1>Sign in</h1>".to_vec()), 1);
    world.send_and_settle();
    assert_error(&world, Code::InvalidResponse, "<h1>Sign in</h1>");
    assert_eq!(world.screen().last().status(), (Outcome::Failed, Unsaved));
    world.retry(0);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
}

#[test]
fn malformed_json_in_a_stream() {
    let delta =
        |text| format!("data: {}\n\n", json!({ "type": "text-delta", "id": "0", "delta": text }));
    let body = delta("A")
        + "data: {\"type\":\"text-del\n\n"
        + &delta("C")
        + "data: {\"type\":\"finish\"}\n\n";
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::Start, Fault::Stream(body.into_bytes()), 1);
    world.send_and_settle();
    assert_error(&world, Code::InvalidResponse, r#"not a JSON object: {"type":"text-del"#);
    world.assert_stored(&["Hi", "AC"]);
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
}

#[test]
fn a_history_of_the_wrong_shape() {
    let good = row("a", "user", "A");
    let cases = [
        (json!({ "rows": [] }), "neither an array"),
        (
            json!([{ "role": "user", "parts": [] }]),
            "Row 0 of the history is not a message: it has no `id`",
        ),
        (json!([{ "id": "a", "role": "bot", "parts": [] }]), "`role`"),
        (json!([{ "id": "a", "role": "user", "parts": "[]" }]), "`parts` is not an array"),
        (json!([{ "id": "a", "role": "user", "parts": [{ "type": "text" }] }]), "no `text`"),
        (json!({ "messages": [good], "hasOlder": true }), "`before`"),
    ];
    for (history, cause) in cases {
        let mut world = World::new(http(SavedBy::Both));
        world.send_and_settle();
        world.server.fail(Route::Read, Fault::Lie(history), usize::MAX);
        world.refetch();
        world.settle();
        assert_error(&world, Code::InvalidResponse, cause);
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn a_command_that_makes_no_sense() {
    let send = |message| json!({ "send": { "message": message, "turnId": "t", "replyId": "r" } });
    let cases = [
        (json!({ "retry": "nobody" }), "no message with the id 'nobody'"),
        (send(row("", "user", "A")), "must not be empty"),
        (send(row("reply0", "user", "A")), "already has a message"),
        (send(row("new", "user", " \n")), "is empty"),
        (send(json!({ "id": "new", "role": "user", "parts": [{}] })), "a part has no `type`"),
    ];
    for (command, cause) in cases {
        let mut world = World::new(http(SavedBy::Both));
        world.send_and_settle();
        let ticket = world.command(&command);
        assert!(world.settled.contains(&ticket));
        assert_error(&world, Code::InvalidArgument, cause);
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn a_pushed_event_that_makes_no_sense() {
    let cases = [
        (json!({ "type": "txet-delta" }), "'txet-delta' is not one of"),
        (json!({ "type": "segment", "index": 0, "total": 0, "text": "" }), "past its total"),
        (json!({ "type": "segment", "index": 2, "total": 2, "text": "" }), "past its total"),
    ];
    for (event, cause) in cases {
        let mut world = World::new(pushing(SavedBy::Both));
        world.send_and_watch();
        world.push(&json!({ "turnKey": "k0", "events": [event] }));
        assert_error(&world, Code::InvalidResponse, cause);
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn text_that_is_not_a_string_displaces_no_text() {
    let mut world = World::new(pushing(SavedBy::Device));
    world.send_and_watch();
    world.emit(0, json!({ "type": "part", "id": "0", "part": { "type": "text", "text": null } }));
    world.settle();
    world.assert_survives_reload();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
}
