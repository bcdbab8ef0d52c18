//! What the simulator has found.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

fn push(world: &mut World, seq: Option<u32>, event: &Value) {
    world.push(&json!({ "turnKey": "elsewhere", "seq": seq, "events": [event] }));
}

fn delta(text: &str) -> Value {
    json!({ "type": "text-delta", "id": "0", "delta": text })
}

fn start() -> Value {
    json!({ "type": "start", "messageId": "a" })
}

fn listening(saved_by: SavedBy) -> World {
    let mut world = World::new(pushing(saved_by));
    world.settle();
    world
}

fn add_rows(world: &mut World, rows: &[(&str, &str)]) {
    world.edit_store(THREAD, |stored| {
        stored.extend(rows.iter().map(|(role, text)| row(text, role, text)));
    });
}

#[test]
fn a_thread_that_was_empty_can_gain_more_than_a_page() {
    let mut world = World::with(http(SavedBy::Server), |config, _| config.settings.page_size = 2);
    world.settle();
    add_rows(&mut world, &[("user", "A"), ("assistant", "B"), ("user", "C"), ("assistant", "D")]);
    world.refetch();
    world.settle();
    world.command(&json!("loadOlder"));
    world.settle();
    assert_eq!(world.screen().texts(), ["A", "B", "C", "D"]);
}

#[test]
fn a_tombstone_does_not_take_the_row_after_its_own() {
    let mut world = World::new(http(SavedBy::Server));
    world.seed_turns(1);
    world.settle();
    world.discard(1);
    world.settle();
    add_rows(&mut world, &[("assistant", "Another")]);
    world.refetch();
    world.settle();
    world.assert_stored(&["Question 0", "Another"]);
}

#[test]
fn a_discarded_reply_does_not_return_under_an_id_that_the_store_made() {
    let mut world = World::with(http(SavedBy::Server), |config, server| {
        (config.can.stop_turn, server.shares_ids) = (false, false);
    });
    world.settle();
    world.send_and_watch();
    world.discard(1);
    world.wait(10_000);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi"]);
}

#[test]
fn regenerating_does_not_erase_turns_that_the_user_has_not_seen() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_settle();
    add_rows(&mut world, &[("user", "Later"), ("assistant", "Answer")]);
    world.regenerate(None);
    world.settle();
    assert_eq!(world.server.generations.len(), 1);
    assert_eq!(world.screen().error().map(|error| error.code), Some(Code::Permanent));
    assert_eq!(world.screen().texts(), ["Hi", &reply(1), "Later", "Answer"]);
}

#[test]
fn a_reply_that_was_joined_midway_is_not_complete() {
    let mut world = listening(SavedBy::Server);
    push(&mut world, None, &delta("the end."));
    push(&mut world, None, &json!({ "type": "finish" }));
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
}

#[test]
fn a_watched_reply_is_left_to_the_device_that_began_it() {
    let mut world = World::with(pushing(SavedBy::Client), |config, server| {
        (config.facts.replies.idempotent, server.only_appends) = (false, true);
    });
    world.settle();
    for event in [start(), delta("Theirs"), json!({ "type": "finish" })] {
        push(&mut world, None, &event);
    }
    world.wait(500);
    world.edit_store(THREAD, |rows| rows.push(row("a", "assistant", "Theirs")));
    world.settle();
    world.assert_stored(&["Theirs"]);
}

#[test]
fn a_reply_with_a_hole_is_matched_with_its_row() {
    let mut world = listening(SavedBy::Server);
    push(&mut world, Some(0), &delta("One "));
    push(&mut world, Some(2), &delta("three."));
    push(&mut world, Some(3), &json!({ "type": "finish" }));
    world.expect_removal();
    add_rows(&mut world, &[("assistant", "One two three.")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["One two three."]);
    assert_eq!(world.screen().last().standing(), (Outcome::Complete, Confirmed));
}

#[test]
fn a_late_repeat_of_a_push_changes_nothing_after_a_reload() {
    let mut world = listening(SavedBy::Device);
    push(&mut world, Some(0), &start());
    push(&mut world, Some(1), &delta("One "));
    push(&mut world, Some(3), &json!({ "type": "finish" }));
    world.wait(100);
    world.reload();
    world.settle();
    push(&mut world, Some(1), &delta("One "));
    world.wait(10);
    assert_eq!(world.screen().texts(), ["One "]);
    assert_eq!(world.screen().status(), Status::Ready);
}

#[test]
fn cumulative_text_goes_on_after_a_reload() {
    let part =
        |text| json!({ "type": "part", "id": "0", "part": { "type": "text", "text": text } });
    let mut world =
        World::with(pushing(SavedBy::Server), |config, _| config.can.resume_turn = false);
    world.settle();
    push(&mut world, Some(0), &start());
    push(&mut world, Some(1), &part("One"));
    world.wait(1_000);
    world.reload();
    world.wait(1_000);
    push(&mut world, Some(2), &part("One two"));
    assert_eq!(world.screen().texts(), ["One two"]);
}

#[test]
fn segments_are_not_appended_to_deltas_with_a_hole() {
    let segment =
        |index, text| json!({ "type": "segment", "index": index, "total": 2, "text": text });
    let mut world = listening(SavedBy::Client);
    push(&mut world, Some(0), &start());
    push(&mut world, Some(2), &delta("Two"));
    world.expect_removal();
    push(&mut world, Some(3), &segment(0, "One"));
    push(&mut world, Some(4), &segment(1, "Two"));
    assert_eq!(world.screen().texts(), ["One\n\nTwo"]);
}
