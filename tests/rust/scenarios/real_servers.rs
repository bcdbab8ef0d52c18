//! The habits of servers that were written with no thought of us.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

fn wholesale() -> World {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.saves_wholesale = true);
    world.send_and_settle();
    world
}

/// A server with ids of its own, whose rows the test writes.
fn anonymous() -> World {
    World::with(http(SavedBy::Server), |_, server| {
        (server.shares_ids, server.saves_replies, server.is_stock) = (false, false, true);
    })
}

fn prose(kind: &str, id: &str, text: &str) -> [Value; 3] {
    ["start", "delta", "end"]
        .map(|step| json!({ "type": format!("{kind}-{step}"), "id": id, "delta": text }))
}

fn answer_with(world: &mut World, events: &[&[Value]]) {
    let body: String = events.concat().iter().map(|event| format!("data: {event}\n\n")).collect();
    world.server.fail(Route::Start, Fault::Stream(body.into_bytes()), 1);
    world.send("Hi");
    world.until(|screen| screen.status() == Status::Ready);
}

#[test]
fn a_row_with_no_id_is_not_mistaken_for_the_version_that_it_replaced() {
    for is_finished in [true, false] {
        let mut world = anonymous();
        world.send_and_watch();
        world.edit_store(THREAD, |rows| rows.push(row("", "assistant", &reply(1))));
        world.settle();
        world.regenerate(None);
        world.until(|screen| screen.shows("Reply2"));
        let stored = if is_finished { reply(2) } else { "Reply2.".into() };
        world.edit_store(THREAD, |rows| rows[1] = row("", "assistant", &stored));
        if !is_finished {
            world.stop();
        }
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", &reply(if is_finished { 2 } else { 1 })]);
        assert_eq!(world.screen().last().save.state, if is_finished { Confirmed } else { Unsaved });
        world.assert_survives_reload();
    }
}

#[test]
fn rows_that_get_new_ids_at_each_save_are_still_the_same_messages() {
    let mut world = wholesale();
    world.edit_store(THREAD, |rows| (rows[0]["id"], rows[1]["id"]) = (json!(8), json!(9)));
    world.send("Hi");
    world.settle();
    world.assert_stored(&["Hi", &reply(1), "Hi", &reply(2)]);
}

#[test]
fn a_failed_read_before_a_send_does_not_erase_another_devices_turn() {
    let mut world = wholesale();
    world.start_elsewhere(THREAD, Some("From a phone"));
    world.settle();
    world.server.fail(Route::Read, Fault::Refuse(Code::Transient), 1);
    world.send_and_settle();
    world.assert_stored(&["Hi", &reply(1), "From a phone", &reply(2), "Hi", &reply(3)]);
}

#[test]
fn a_send_does_not_put_back_what_another_device_has_just_replaced() {
    let mut world = wholesale();
    world.edit_store(THREAD, |rows| rows[1] = row("new", "assistant", "New"));
    world.expect_removal();
    world.send_and_settle();
    world.assert_stored(&["Hi", "New", "Hi", &reply(2)]);
}

#[test]
fn a_stopped_turn_does_not_claim_the_rows_of_its_repetition() {
    let mut world = anonymous();
    world.server.saves_prompts = false;
    answer_with(&mut world, &[&prose("text", "0", "Reply1.")]);
    world.settle();
    world.send_and_watch();
    world.edit_store(THREAD, |rows| {
        rows.extend([row("q", "user", "Hi"), row("a", "assistant", &reply(1))])
    });
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "Reply1.", "Hi", &reply(1)]);
    assert_eq!(world.screen().last().save.state, Confirmed);
}

#[test]
fn a_reply_in_steps_may_be_stored_as_its_last_step_or_as_a_row_for_each() {
    for stored in [&["Sunny."][..], &["Let me check.", "Sunny."]] {
        let mut world = anonymous();
        let finish = [json!({ "type": "finish" })];
        answer_with(
            &mut world,
            &[&prose("text", "0", "Let me check."), &prose("text", "1", "Sunny."), &finish],
        );
        world.server.ever_stored.insert("Letmecheck.Sunny.".into());
        world.edit_store(THREAD, |rows| {
            rows.push(row("q", "user", "Hi"));
            rows.extend(stored.iter().map(|text| row(text, "assistant", text)));
        });
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", "Let me check.Sunny."]);
        assert!(world.screen().is_all(Confirmed));
        world.assert_survives_reload();
    }
}

#[test]
fn a_row_with_less_reasoning_than_was_streamed_does_not_shrink_it() {
    let mut world = anonymous();
    let finish = [json!({ "type": "finish" })];
    answer_with(
        &mut world,
        &[&prose("reasoning", "r", "Think it through"), &prose("text", "0", "Yes."), &finish],
    );
    let mut stored = row("a", "assistant", "Yes.");
    stored["parts"]
        .as_array_mut()
        .unwrap()
        .insert(0, json!({ "type": "reasoning", "text": "Think" }));
    world.edit_store(THREAD, |rows| rows.extend([row("q", "user", "Hi"), stored]));
    world.settle();
    assert_eq!(world.screen().last().body.parts[0].text(), "Think it through");
    assert_eq!(world.screen().last().save.state, Confirmed);
}

#[test]
fn a_checkpoint_does_not_end_a_turn_whose_stream_is_open() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.is_stock = true);
    world.send_and_watch();
    world.pause_model(true);
    world.edit_store(THREAD, |rows| rows.push(row("reply0", "assistant", "Reply1. Red green ")));
    world.wait(100_000);
    assert_eq!(world.screen().status(), Status::Streaming);
    world.pause_model(false);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_response_may_go_on_after_its_first_finish() {
    for pause_ms in [0, 20_000] {
        let mut world = World::new(http(SavedBy::Client));
        world.send_and_watch();
        world.pause_model(true);
        world.emit(0, json!({ "type": "finish" }));
        world.wait(pause_ms);
        world.pause_model(false);
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
        assert_eq!(world.screen().last().outcome, Outcome::Complete);
    }
}

#[test]
fn an_empty_row_gets_no_bubble_but_stays_in_the_store() {
    let mut world = wholesale();
    world.edit_store(THREAD, |rows| {
        rows.push(json!({ "id": "e", "role": "assistant", "parts": [] }))
    });
    world.send_and_settle();
    assert_eq!((world.screen().bubbles.len(), world.server.rows().len()), (4, 5));
}

#[test]
fn the_late_save_of_a_stopped_turn_does_not_silently_erase_the_next_one() {
    let mut world = World::with(http(SavedBy::Server), |_, server| {
        (server.saves_wholesale, server.is_stock) = (true, true);
    });
    world.send_and_watch();
    world.pause_model(true);
    world.stop();
    world.send("Next");
    world.wait(20_000);
    assert_eq!(world.screen().last().save.state, Confirmed);
    world.edit_store(THREAD, |rows| rows.truncate(2));
    world.refetch();
    world.settle();
    assert_eq!(world.screen().texts()[2..], ["Next", &reply(2)]);
    assert_eq!(world.screen().last().save.state, Unsaved);
}

#[test]
fn replies_that_get_new_ids_at_each_read_show_once() {
    let mut world = World::with(http(SavedBy::Server), |_, server| {
        (server.shares_ids, server.saves_prompts, server.saves_replies) = (false, false, false);
    });
    let mut rows = Vec::new();
    for turn in 1..=3 {
        world.send_and_watch();
        rows.push(row(&world.screen().bubbles[2 * turn - 2].id(), "user", "Hi"));
        rows.push(row("", "assistant", &reply(turn)));
        for read in 0..2 {
            for (index, row) in rows.iter_mut().enumerate().skip(1).step_by(2) {
                row["id"] = json!(format!("{turn}.{read}.{index}"));
            }
            world.edit_store(THREAD, |stored| stored.clone_from(&rows));
            world.refetch();
            world.settle();
        }
    }
    world.assert_stored(&["Hi", &reply(1), "Hi", &reply(2), "Hi", &reply(3)]);
    world.assert_survives_reload();
}

#[test]
fn a_stopped_reply_may_get_a_new_id_from_a_store_that_keeps_the_others() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.send_and_watch();
    world.stop();
    let half = world.screen().last().text();
    world.store(&[row("other", "assistant", &half)]);
    world.settle();
    world.assert_stored(&["Hi", &reply(1), "Hi", &half]);
    assert_eq!(world.screen().last().outcome, Outcome::Stopped);
}
