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

/// The device works again, and `first` gets to write before the page that the user is in.
fn recover_device(world: &mut World, first: PageId) {
    let second = world.page;
    world.freeze(second);
    world.device.is_failing = false;
    world.page = first;
    world.input(Input::Signal(Signal::Visible));
    world.wait(10_000);
    world.page = second;
    world.thaw(second);
    world.input(Input::Signal(Signal::Visible));
    world.settle();
}

#[test]
fn a_discard_passes_to_the_same_reply_under_another_tabs_id() {
    let mut world = World::with(pushing(SavedBy::Device), |_, server| server.shares_ids = false);
    let watcher = world.page;
    world.open_tab();
    world.settle();
    world.device.is_failing = true;
    world.send_and_settle();
    assert!(world.screen_in(watcher).shows(&reply(1)));
    world.discard(1);
    world.settle();
    recover_device(&mut world, watcher);
    assert_eq!(world.screen().texts(), ["Hi"]);
    assert_eq!(world.screen_in(watcher).texts(), ["Hi"]);
}

#[test]
fn a_row_that_one_tab_knows_to_be_lost_is_not_hidden_by_another() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.deletes_first = true);
    let other = world.page;
    world.open_tab();
    world.send_and_watch();
    world.until(|screen| screen.status() == Status::Ready);
    world.wait(5);
    world.device.is_failing = true;
    world.wait(10_000);
    let user = std::mem::replace(&mut world.page, other);
    world.refetch();
    world.wait(10_000);
    world.page = user;
    world.regenerate(None);
    world.wait(50);
    world.end_turns_with(&json!({ "type": "error", "errorText": "No luck." }));
    world.wait(10_000);
    recover_device(&mut world, other);
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    assert_eq!(world.screen().last().save.state, Unsaved);
}

#[test]
fn a_tab_follows_an_emptied_journal_though_the_clock_was_set_back() {
    let mut world = World::new(http(SavedBy::Device));
    let other = world.page;
    world.open_tab();
    world.send_and_settle();
    world.device.records.clear();
    world.clock_error = -HOUR_MS;
    world.send_and_settle();
    assert!(world.screen_in(other).shows(&reply(2)));
}
