//! At a limit all is well. Past it comes an error that names it, and the text so far is kept.

use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

/// What is on screen when `send_and_watch` returns.
const SO_FAR: &str = "Reply1. Red green ";

fn limited(set_up: (Config, Server), adjust: impl FnOnce(&mut Settings)) -> World {
    World::with(set_up, |config, _| adjust(&mut config.settings))
}

fn nested(depth: usize) -> Value {
    (0..depth).fold(json!("]\"[{"), |inner, _| json!([inner]))
}

fn delta(text: &str) -> Value {
    json!({ "type": "text-delta", "id": "0", "delta": text })
}

#[track_caller]
fn assert_limit(world: &World, words: &str) {
    let error = world.screen().error().expect("there is no error");
    assert!(error.code == Code::Limit && error.message.contains(words), "{error:?}");
}

/// The turn is cancelled and its text stored, and nothing brings it back.
#[track_caller]
fn assert_ended_at(world: &mut World, text: &str, words: &str) {
    let resumes = world.server.count(Route::Resume);
    world.settle();
    assert_limit(world, words);
    world.assert_stored(&["Hi", text]);
    assert_eq!(world.screen().last().outcome, Outcome::Failed);
    assert_eq!(world.noticed(NoticeKind::Error), 1);
    assert_eq!(world.server.count(Route::Stop), 1);
    assert_eq!(world.server.count(Route::Resume), resumes);
    world.assert_survives_reload();
}

/// Has the server send `event(most)` half way through a reply, and then `event(most + 1)`.
#[track_caller]
fn assert_edge(
    set_up: fn(SavedBy) -> (Config, Server),
    adjust: fn(&mut Settings),
    (most, words): (usize, &str),
    event: impl Fn(usize) -> Value,
) {
    for amount in [most, most + 1] {
        let mut world = limited(set_up(SavedBy::Client), adjust);
        world.send_and_watch();
        world.pause_model(true);
        world.emit(0, event(amount));
        world.wait(50);
        if amount == most {
            assert_eq!(world.screen().error(), None);
        } else {
            assert_ended_at(&mut world, SO_FAR, words);
        }
    }
}

#[test]
fn an_event_in_a_stream_or_a_push() {
    for set_up in [http, pushing] {
        let event = |bytes| delta(&"x".repeat(bytes - delta("").to_string().len()));
        let edge = (200, "200 bytes, set by `maxEventBytes`");
        assert_edge(set_up, |it| it.max_event_bytes = 200, edge, event);
    }
}

#[test]
fn an_event_is_refused_before_its_end_arrives() {
    let body = format!("data: {}\n\ndata: {}", delta("A"), "x".repeat(201));
    let mut world = limited(http(SavedBy::Client), |it| it.max_event_bytes = 200);
    world.server.fail(Route::Start, Fault::Stream(body.into_bytes()), 1);
    world.send("Hi");
    world.until(|screen| screen.shows("A"));
    assert_ended_at(&mut world, "A", "maxEventBytes");
}

#[test]
fn an_event_in_the_answer_to_a_poll() {
    let mut world = limited(pushing(SavedBy::Client), |it| it.max_event_bytes = 200);
    world.send_and_watch();
    world.pause_model(true);
    let events = [delta(SO_FAR), delta("more"), delta(&"x".repeat(200))];
    world.server.fail(Route::Resume, Fault::Lie(json!({ "turnKey": "k0", "events": events })), 1);
    world.until(|screen| screen.error().is_some());
    assert_ended_at(&mut world, &format!("{SO_FAR}more"), "maxEventBytes");
}

#[test]
fn a_reply_that_grows_by_any_kind_of_event() {
    let (room, words) = (100 - SO_FAR.len(), "100 bytes, set by `maxReplyBytes`");
    let text = |bytes| "x".repeat(bytes);
    let whole = |bytes| format!("{SO_FAR}{}", text(bytes));
    let events: [&dyn Fn(usize) -> Value; 7] = [
        &|n| delta(&text(n)),
        &|n| json!({ "type": "reasoning-delta", "delta": text(n) }),
        &|n| json!({ "type": "part", "id": "0", "part": { "type": "text", "text": whole(n) } }),
        &|n| json!({ "type": "part", "part": { "type": "file", "url": text(n + 55) } }),
        &|n| json!({ "type": "metadata", "metadata": { "a": text(n - 8) } }),
        &|n| json!({ "type": "segment", "index": 0, "total": 2, "text": whole(n) }),
        &|n| json!({ "type": "finish", "text": whole(n) }),
    ];
    for event in events {
        assert_edge(pushing, |it| it.max_reply_bytes = 100, (room, words), event);
    }
    assert_edge(http, |it| it.max_reply_bytes = 100, (room, words), events[0]);
}

#[test]
fn every_delta_that_fits_is_kept_after_one_that_came_in_two_chunks() {
    let mut world = limited(http(SavedBy::Client), |it| it.max_reply_bytes = 2_000);
    world.send_and_watch();
    world.pause_model(true);
    let event = |text: &str| format!(r#"data: {{"type":"text-delta","id":"0","delta":"{text}"}}"#);
    let (long, short) = ("a".repeat(1_500), "b".repeat(100));
    world.emit_bytes(0, event(&long).as_bytes());
    world.emit_bytes(0, ["\n\n", &(event(&short) + "\n\n").repeat(8)].concat().as_bytes());
    world.until(|screen| screen.error().is_some());
    assert_eq!(world.screen().last().text(), [SO_FAR, &long, &short.repeat(4)].concat());
}

#[test]
fn a_part_that_is_replaced_counts_once() {
    let mut world = limited(http(SavedBy::Client), |it| it.max_reply_bytes = 1_000);
    world.send_and_watch();
    for n in 0..10 {
        world.emit(0, json!({ "type": "data-x", "id": "d", "data": n.to_string().repeat(900) }));
    }
    world.settle();
    assert_eq!((world.screen().error(), world.screen().last().outcome), (None, Outcome::Complete));
}

#[test]
fn a_replay_that_is_still_off_screen() {
    let mut world = limited(http(SavedBy::Client), |it| it.max_reply_bytes = 100);
    world.send_and_watch();
    world.pause_model(true);
    let body = format!("data: {}\n\ndata: {}\n\n", delta("Rep"), delta(&"x".repeat(98)));
    world.server.fail(Route::Resume, Fault::Stream(body.into_bytes()), 1);
    world.cut_streams();
    world.until(|screen| screen.error().is_some());
    assert_ended_at(&mut world, SO_FAR, "maxReplyBytes");
}

#[test]
fn a_turn_that_cannot_be_cancelled_is_not_shown_again() {
    for (set_up, shares_ids) in [(http as fn(_) -> _, true), (http, false), (pushing, true)] {
        let mut world = World::with(set_up(SavedBy::Client), |config, server| {
            config.settings.max_reply_bytes = SO_FAR.len();
            (config.can.stop_turn, server.shares_ids) = (false, shares_ids);
        });
        world.send("Hi");
        world.until(|screen| screen.error().is_some());
        world.pause_model(true);
        world.settle();
        world.refetch();
        world.settle();
        world.assert_survives_reload();
        world.assert_stored(&["Hi", SO_FAR]);
        assert!(world.server.count(Route::Resume) <= 3);
    }
}

#[test]
fn json_in_a_reply() {
    let events: [fn(usize) -> Value; 3] = [
        |n| json!({ "type": "data-x", "data": nested(n - 1) }),
        |n| json!({ "type": "text-end", "id": "0", "providerMetadata": nested(n - 1) }),
        |n| json!({ "type": "message-metadata", "messageMetadata": { "a": nested(n - 1) } }),
    ];
    for event in events {
        assert_edge(
            http,
            |it| it.max_json_depth = 9,
            (9, "9 levels, set by `maxJsonDepth`"),
            event,
        );
    }
}

#[test]
fn json_that_was_let_in_as_an_event_is_let_in_as_a_row() {
    let mut world = limited(http(SavedBy::Client), |it| it.max_json_depth = 9);
    world.send_and_watch();
    world.emit(0, json!({ "type": "data-x", "data": nested(8) }));
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn json_in_a_history_fails_the_read_without_a_retry() {
    let mut deep = row("a", "user", "A");
    deep["metadata"] = nested(129);
    for history in [json!([deep]), json!({ "messages": [], "metadata": nested(129) })] {
        let mut world = World::new(http(SavedBy::Both));
        world.send_and_settle();
        let reads = world.server.count(Route::Read);
        world.server.fail(Route::Read, Fault::Lie(history), usize::MAX);
        world.refetch();
        world.settle();
        assert_limit(&world, "128 levels");
        world.assert_stored(&["Hi", &reply(1)]);
        assert_eq!(world.server.count(Route::Read), reads + 1);
    }
}

#[test]
fn a_recovered_copy() {
    let mut deep = row("a", "assistant", &reply(1));
    deep["metadata"] = nested(129);
    let long = row("a", "assistant", &format!("{SO_FAR}{}", "x".repeat(100)));
    for (copy, words) in [(deep, "maxJsonDepth"), (long, "maxReplyBytes")] {
        let mut world = World::with(http(SavedBy::Client), |config, _| {
            (config.can.recover_reply, config.settings.max_reply_bytes) = (true, 100);
        });
        world.server.fail(Route::Recover, Fault::Lie(copy), 1);
        world.send_and_watch();
        world.crash_server();
        world.until(|screen| screen.error().is_some());
        assert_ended_at(&mut world, SO_FAR, words);
    }
}

#[test]
fn json_that_the_user_sends() {
    let commands: [fn(Value) -> Value; 4] = [
        |it| {
            let message = json!({ "id": "m", "role": "user", "content": "A", "metadata": it });
            json!({ "send": { "message": message, "turnId": "t", "replyId": "r" } })
        },
        |it| {
            let (message, options) = (row("m", "user", "A"), json!({ "body": it }));
            json!({ "send": { "message": message, "turnId": "t", "replyId": "r", "options": options } })
        },
        |it| json!({ "regenerate": { "turnId": "t", "replyId": "r", "options": { "body": it } } }),
        |it| {
            let turn = json!({ "prompt": "Hi", "reply": "A", "metadata": it });
            json!({ "backfill": { "turns": [turn], "dryRun": true } })
        },
    ];
    for command in commands {
        let mut world = limited(http(SavedBy::Both), |it| it.max_json_depth = 9);
        world.send_and_settle();
        let ticket = world.command(&command(nested(10)));
        assert!(world.settled.contains(&ticket));
        assert_limit(&world, "maxJsonDepth");
        world.assert_stored(&["Hi", &reply(1)]);
        world.command(&command(nested(9)));
        assert_eq!(world.screen().error(), None);
    }
}

#[test]
fn segments_as_a_segment_or_a_finish_counts_them() {
    let events: [fn(usize) -> Value; 2] = [
        |n| json!({ "type": "segment", "index": 0, "total": n, "text": "Reply1." }),
        |n| json!({ "type": "finish", "segmentTotal": n }),
    ];
    for event in events {
        assert_edge(pushing, |_| {}, (1_000, "1000 segments, set by `maxSegments`"), event);
    }
}

#[test]
fn parts_of_a_reply() {
    let mut world = limited(http(SavedBy::Client), |it| it.max_parts = 2);
    world.send_and_watch();
    world.pause_model(true);
    (0..2).for_each(|_| world.emit(0, json!({ "type": "start-step" })));
    assert_ended_at(&mut world, SO_FAR, "2 parts, set by `maxParts`");
    assert_eq!(world.screen().last().body.parts.len(), 2);
}

#[test]
fn a_reply_that_goes_past_a_limit_after_its_finish_is_not_called_complete() {
    let mut world = limited(http(SavedBy::Client), |it| it.max_event_bytes = 200);
    world.send_and_watch();
    world.pause_model(true);
    world.emit(0, json!({ "type": "finish" }));
    world.emit(0, delta(&"x".repeat(200)));
    assert_ended_at(&mut world, SO_FAR, "maxEventBytes");
}

/// Pushes five events with no numbers while the answer that names their turn is on its way.
fn push_ahead_of_the_answer(most: usize, finish: Value) -> World {
    let mut world = limited(pushing(SavedBy::Device), |it| it.max_held_events = most);
    world.server.fail(Route::Start, Fault::Slow(2_000), 1);
    world.server.lost_pushes = vec!["type"];
    world.send("Hi");
    world.wait(1_000);
    for event in ["A", "B", "C", "D"].map(delta).into_iter().chain([finish]) {
        world.push(&json!({ "turnKey": "k0", "events": [event] }));
    }
    world.wait(2_000);
    world
}

#[test]
fn held_events_are_dropped_oldest_first_and_the_reply_is_not_called_complete() {
    for (most, text, outcome) in [(5, "ABCD", Outcome::Complete), (4, "D", Outcome::Interrupted)] {
        let world = push_ahead_of_the_answer(most, json!({ "type": "finish" }));
        assert_eq!(world.screen().texts(), ["Hi", text]);
        assert_eq!(world.screen().last().outcome, outcome);
    }
}

#[test]
fn a_finish_with_the_whole_text_mends_dropped_events() {
    let world = push_ahead_of_the_answer(4, json!({ "type": "finish", "text": "ABCD" }));
    assert_eq!(world.screen().texts(), ["Hi", "ABCD"]);
    assert_eq!(world.screen().last().outcome, Outcome::Complete);
}

#[test]
fn a_reply_whose_held_events_were_dropped_is_read_from_the_store() {
    let mut world = limited(pushing(SavedBy::Both), |it| it.max_held_events = 2);
    world.server.fail(Route::Start, Fault::Slow(2_000), 1);
    world.send_and_settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.screen().last().outcome, Outcome::Complete);
}
