//! Reading a store that repeats a row, scatters a reply, or has grown by more than a page.

use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

fn paged(rows: Vec<Value>) -> World {
    let mut world = World::with(http(SavedBy::Server), |config, _| config.settings.page_size = 2);
    world.edit_store(THREAD, |stored| *stored = rows);
    world.open_in_fresh_browser();
    world.settle();
    world
}

fn load_older(world: &mut World) {
    world.command(&json!("loadOlder"));
    world.settle();
}

fn segment(index: usize, text: &str) -> Value {
    let mark = json!({ "segment": { "of": "a", "index": index, "total": 2 } });
    marked(row(&format!("a:{index}"), "assistant", text), &mark)
}

#[test]
fn a_thread_that_was_empty_can_gain_more_than_a_page() {
    let mut world = World::with(http(SavedBy::Server), |config, _| config.settings.page_size = 2);
    world.settle();
    world.store_texts(&[("user", "A"), ("assistant", "B"), ("user", "C"), ("assistant", "D")]);
    world.refetch();
    world.settle();
    world.command(&json!("loadOlder"));
    world.settle();
    assert_eq!(world.screen().texts(), ["A", "B", "C", "D"]);
}

#[test]
fn a_row_that_is_stored_twice_does_not_end_paging() {
    let rows = ["A", "B", "C", "D", "B"].map(|text| row(text, "user", text));
    let mut world = World::opened_on(http(SavedBy::Client), 2, rows.into());
    for command in ["loadOlder", "loadOlder", "refetch"] {
        world.command(&json!(command));
        world.settle();
    }
    assert_eq!(world.screen().error(), None);
    assert_eq!(world.screen().bubbles.len(), 4);
}

#[test]
fn of_two_partial_rows_with_one_id_the_longer_is_shown() {
    let partial = |text| marked(row("a", "assistant", text), &json!({ "outcome": "stopped" }));
    let world = paged(vec![partial("One two"), partial("One")]);
    assert_eq!(world.screen().texts(), ["One two"]);
}

#[test]
fn segments_with_a_prompt_between_them_are_read_as_one_reply() {
    let [first, second] = [row("q", "user", "Q"), row("r", "user", "R")];
    let mut world = paged(vec![first, segment(0, "One"), second, segment(1, "Two")]);
    load_older(&mut world);
    assert_eq!(world.screen().texts(), ["Q", "One\n\nTwo", "R"]);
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

#[test]
fn a_history_that_has_its_newest_turn_first_is_refused() {
    let stamped = |n: usize| {
        let mut row = row(&format!("m{n}"), ["user", "assistant"][n % 2], &format!("Text {n}"));
        row["createdAt"] = json!(1_000 + n);
        row
    };
    for turns in 3..9 {
        let rows = (0..turns).rev().flat_map(|turn| [2 * turn, 2 * turn + 1]).map(stamped);
        let world = World::opened_on(http(SavedBy::Server), 50, rows.collect());
        assert!(world.screen().bubbles.is_empty(), "{}", world.screen());
        let error = world.screen().error().unwrap();
        assert_eq!(error.code, Code::InvalidResponse);
        assert!(error.message.contains("newest turn first"));
    }
}

#[test]
fn a_row_that_is_no_message_is_not_shown_but_is_posted_with_the_history() {
    let mut world = World::new(http(SavedBy::Server));
    let odd = row("odd", "narrator", "Meanwhile");
    world.store(&[row("q", "user", "A"), odd.clone(), row("a", "assistant", "B")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["A", "B"]);
    assert_eq!(world.screen().error().unwrap().code, Code::InvalidResponse);
    world.send_and_settle();
    assert_eq!(world.last_start()["messages"][1], odd);
    assert_eq!(world.screen().texts(), ["A", "B", "Hi", &reply(1)]);
}

#[test]
fn a_full_page_of_the_oldest_rows_does_not_hide_the_newer_ones() {
    let mut world = World::with(http(SavedBy::Server), |config, _| config.settings.page_size = 10);
    (0..4).for_each(|_| world.send_and_settle());
    world.store_texts(&[("user", "A"), ("assistant", "B"), ("user", "C"), ("assistant", "D")]);
    world.server.fail(Route::Read, Fault::Lie(json!(world.server.rows()[..10])), 1);
    world.refetch();
    world.settle();
    assert_eq!(world.screen().texts(), world.server.texts());
}
