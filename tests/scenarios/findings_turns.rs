//! What the simulator has found of replies that were doubled, garbled, cut or wrongly confirmed.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

fn push(world: &mut World, key: &str, seq: Option<u32>, event: &Value) {
    world.push(&json!({ "turnKey": key, "seq": seq, "events": [event] }));
}

fn delta(text: &str) -> Value {
    json!({ "type": "text-delta", "id": "0", "delta": text })
}

fn start() -> Value {
    json!({ "type": "start", "messageId": "a" })
}

fn finish() -> Value {
    json!({ "type": "finish" })
}

fn marked(id: &str, text: &str, marks: &Value) -> Value {
    let mut row = row(id, "assistant", text);
    row["metadata"] = json!({ "replykeep": marks });
    row
}

fn opened_on(set_up: (Config, Server), page_size: u32, rows: Vec<Value>) -> World {
    let mut world = World::with(set_up, |config, _| config.settings.page_size = page_size);
    world.edit_store(THREAD, |stored| *stored = rows);
    world.open_in_fresh_browser();
    world.wait(1_000);
    world
}

fn checkpoint(text: &str) -> Vec<Value> {
    vec![marked("a", text, &json!({ "outcome": "streaming", "turnKey": "k" }))]
}

/// Hears "One three." of a reply, and saves that.
fn with_holed_reply() -> World {
    let mut world = opened_on(pushing(SavedBy::Client), 100, Vec::new());
    for (seq, event) in [(0, start()), (1, delta("One ")), (3, delta("three.")), (4, finish())] {
        push(&mut world, "k", Some(seq), &event);
    }
    world
}

fn save_elsewhere(world: &mut World, text: &str) {
    let row = marked("a", text, &json!({ "outcome": "interrupted" }));
    world.edit_store(THREAD, |rows| *rows = vec![row]);
}

#[test]
fn a_checkpoint_does_not_confirm_what_streamed_in_after_it() {
    let mut world = opened_on(pushing(SavedBy::Server), 100, checkpoint("One "));
    for (seq, event) in (0..).zip([start(), delta("One "), delta("two."), finish()]) {
        push(&mut world, "k", Some(seq), &event);
    }
    world.settle();
    assert_eq!(world.screen().texts(), ["One two."]);
    assert_eq!(world.screen().last().standing(), (Outcome::Complete, Unsaved));
}

#[test]
fn pushes_that_a_read_overtook_are_not_added_to_its_row() {
    let mut world = opened_on(pushing(SavedBy::Server), 100, checkpoint("two "));
    for event in [start(), delta("One "), delta("two "), delta("three.")] {
        push(&mut world, "k", None, &event);
    }
    assert_eq!(world.screen().texts(), ["One two three."]);
}

#[test]
fn a_reply_is_not_complete_if_the_join_was_late_and_its_start_unheard() {
    let mut world = World::with(pushing(SavedBy::Device), |_, server| {
        server.fail(Route::Watch, Fault::Hang, 1);
        server.fail(Route::Start, Fault::Lie(json!({ "turnKey": "k" })), 1);
    });
    world.settle();
    world.send("Hi");
    world.wait(100);
    push(&mut world, "k", None, &delta("the end."));
    push(&mut world, "k", None, &finish());
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
}

#[test]
fn a_reply_is_not_complete_if_the_link_broke_while_its_pushes_were_held() {
    let mut world = World::with(pushing(SavedBy::Server), |_, server| {
        server.fail(Route::Start, Fault::Slow(300), 1);
        server.lost_pushes = vec!["type"];
    });
    world.settle();
    world.send("Hi");
    world.wait(100);
    push(&mut world, "k0", None, &start());
    push(&mut world, "k0", None, &delta("Reply1. "));
    world.set_linked(false);
    world.set_linked(true);
    push(&mut world, "k0", None, &finish());
    world.until(|screen| screen.shows("Reply1."));
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
}

#[test]
fn a_tab_whose_journal_failed_long_ago_tries_it_again_before_it_sends() {
    let mut world = World::new(http(SavedBy::Server));
    let first = world.page;
    world.settle();
    world.set_online(false);
    world.send("Hi");
    world.settle();
    world.open_tab();
    world.settle();
    world.freeze(first);
    world.device.is_failing = true;
    world.refetch();
    world.send("Again");
    world.settle();
    world.device.is_failing = false;
    world.thaw(first);
    world.wait(HOUR_MS);
    world.set_online(true);
    world.settle();
    assert_eq!(world.server.generations.len(), 2);
}

#[test]
fn another_devices_part_of_a_reply_does_not_replace_ours() {
    let mut world = with_holed_reply();
    world.settle();
    save_elsewhere(&mut world, "One two, and so ");
    world.refetch();
    world.settle();
    assert_eq!(world.screen().texts(), ["One three."]);
    assert_eq!(world.screen().last().save.state, Unsaved);
    assert_eq!(world.server.texts(), ["One two, and so "], "neither device writes for ever");
}

#[test]
fn a_row_that_fills_our_holes_is_not_written_over() {
    let mut world = with_holed_reply();
    while world.server.rows().is_empty() {
        world.wait(1);
    }
    save_elsewhere(&mut world, "One two three.");
    world.settle();
    world.assert_stored(&["One two three."]);
}

#[test]
fn a_row_that_is_stored_twice_does_not_end_paging() {
    let rows = ["A", "B", "C", "D", "B"].map(|text| row(text, "user", text));
    let mut world = opened_on(http(SavedBy::Client), 2, rows.into());
    for command in ["loadOlder", "loadOlder", "refetch"] {
        world.command(&json!(command));
        world.settle();
    }
    assert_eq!(world.screen().error(), None);
    assert_eq!(world.screen().bubbles.len(), 4);
}

#[test]
fn segments_of_two_generations_under_one_id_are_not_joined() {
    let saved_segments = |generations_before: usize| {
        let mut world = World::with(pushing(SavedBy::Client), |_, it| it.sends_segments = true);
        (0..=generations_before).for_each(|_| world.send_and_settle());
        let mut rows = world.server.rows();
        let mut rows = rows.split_off(rows.len() - 3);
        for row in &mut rows {
            let marks = &mut row["metadata"]["replykeep"];
            (marks["segment"]["of"], marks["turnKey"]) = (json!("a"), Value::Null);
        }
        rows
    };
    let (first, second) = (saved_segments(0), saved_segments(1));
    let rows = [&second[..1], &first[..], &second[1..]].concat();
    let mut world = World::new(http(SavedBy::Client));
    world.edit_store(THREAD, |stored| *stored = rows);
    world.server.ever_stored.insert(reply(2).split_whitespace().collect());
    world.open_in_fresh_browser();
    world.settle();
    assert_eq!(world.screen().texts(), ["Reply2. Red\n\ngreen blue\n\ngold end2."]);
}
