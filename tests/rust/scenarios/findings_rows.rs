//! What the simulator has found about rows: matching, paging, restoring and deleting them.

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

fn marked(mut row: Value, marks: &Value) -> Value {
    row["metadata"] = json!({ "replykeep": marks });
    row
}

fn segment(index: usize, text: &str) -> Value {
    let mark = json!({ "segment": { "of": "a", "index": index, "total": 2 } });
    marked(row(&format!("a:{index}"), "assistant", text), &mark)
}

#[test]
fn segments_with_a_prompt_between_them_are_read_as_one_reply() {
    let [first, second] = [row("q", "user", "Q"), row("r", "user", "R")];
    let mut world = paged(vec![first, segment(0, "One"), second, segment(1, "Two")]);
    load_older(&mut world);
    assert_eq!(world.screen().texts(), ["Q", "One\n\nTwo", "R"]);
}

#[test]
fn of_two_partial_rows_with_one_id_the_longer_is_shown() {
    let partial = |text| marked(row("a", "assistant", text), &json!({ "outcome": "stopped" }));
    let world = paged(vec![partial("One two"), partial("One")]);
    assert_eq!(world.screen().texts(), ["One two"]);
}

#[test]
fn another_devices_shorter_partial_is_no_edit() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.stop();
    world.settle();
    let ours = world.screen().last().text();
    world.edit_store(THREAD, |rows| rows[1]["parts"][0]["text"] = json!("Reply1."));
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", &ours]);
}

#[test]
fn a_replaced_prompt_does_not_claim_an_older_one_with_its_words() {
    let mut world = World::with(http(SavedBy::Both), |config, _| {
        config.settings.device_budget_bytes = 0;
    });
    world.send_and_settle();
    world.send_and_settle();
    let first_reply = world.screen().bubbles[1].id();
    world.regenerate(Some(&first_reply));
    world.settle();
    world.expect_removal();
    world.reload();
    world.settle();
    world.assert_stored(&["Hi", &reply(3)]);
}

#[test]
fn a_named_reply_gives_up_a_strangers_row_for_its_own() {
    let mut world = World::with(http(SavedBy::Server), |config, _| config.can.resume_turn = false);
    world.send("Hi");
    world.until(|screen| screen.bubbles[0].standing().1 == SaveState::Pending);
    world.wait(60);
    world.pause_model(true);
    world.edit_store(THREAD, |rows| rows.push(row("late", "assistant", "Late")));
    world.cut_streams();
    world.until(|screen| screen.shows("Late"));
    world.expect_removal();
    world.pause_model(false);
    world.settle();
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", "Late", &reply(1)]);
}

#[test]
fn a_restored_reply_is_not_restored_again_when_another_device_deletes_it() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.deletes_first = true);
    world.send_and_settle();
    world.regenerate(None);
    world.until(|screen| screen.shows("Reply2."));
    world.stop();
    world.wait(30_000);
    world.assert_stored(&["Hi", &reply(1)]);
    world.edit_store(THREAD, |rows| rows.truncate(1));
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi"]);
}

#[test]
fn a_reply_that_is_read_as_a_regeneration_starts_comes_back_if_that_fails() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.deletes_first = true);
    world.edit_store(THREAD, |rows| rows.push(row("q", "user", "Q")));
    world.refetch();
    world.settle();
    world.edit_store(THREAD, |rows| rows.push(row("a", "assistant", "A")));
    world.regenerate(None);
    world.until(|screen| screen.shows("Reply1."));
    world.stop();
    world.settle();
    world.refetch();
    world.settle();
    world.assert_stored(&["Q", "A"]);
}

#[test]
fn a_discarded_reply_with_a_hole_does_not_return() {
    let mut world = World::with(pushing(SavedBy::Server), |config, server| {
        (config.can.stop_turn, server.shares_ids, server.saves_replies) = (false, false, false);
        server.lost_pushes = vec![r#""delta":"Red "#];
    });
    world.settle();
    world.send("Hi");
    world.until(|screen| screen.shows("Reply1. green"));
    world.discard(1);
    world.wait(1_000);
    world.edit_store(THREAD, |rows| rows.push(row("7", "assistant", &reply(1))));
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi"]);
}

#[test]
fn a_room_that_could_not_be_joined_is_joined_when_a_turn_is_silent() {
    let (config, mut server) = pushing(SavedBy::Server);
    server.fail(Route::Watch, Fault::Refuse(Code::Transient), 1);
    let mut world = World::new((config, server));
    world.settle();
    world.send_and_settle();
    world.send_and_watch();
    assert_eq!(world.screen().status(), Status::Streaming);
}
