//! The reply that a regeneration replaces is safe until its successor is, and no longer.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

/// A turn that this device has only read, on a server that deletes before it regenerates.
fn read_only_turn(saved_by: SavedBy, device_budget_bytes: i64) -> World {
    let mut world = World::with(http(saved_by), |config, server| {
        (config.settings.device_budget_bytes, server.deletes_first) = (device_budget_bytes, true);
    });
    world.seed_turns(1);
    world.wait(10_000);
    world
}

fn fail_to_regenerate(world: &mut World) {
    world.regenerate(None);
    world.wait(80);
    world.end_turns_with(&json!({ "type": "error", "errorText": "Overloaded" }));
}

const TURN: [&str; 2] = ["Question 0", "Answer 0"];

#[test]
fn a_reply_that_this_device_only_read_is_written_back_however_stale_the_reads() {
    for stale_reads in [0, 1] {
        let mut world = read_only_turn(SavedBy::Both, i64::MAX);
        fail_to_regenerate(&mut world);
        world.server.fail(Route::Read, Fault::Stale(5_000), stale_reads);
        world.settle();
        world.assert_stored(&TURN);
    }
}

#[test]
fn where_we_may_not_write_a_retry_puts_the_old_reply_back_and_checks_that_it_did() {
    for lies in [0, 1] {
        let mut world = read_only_turn(SavedBy::Server, i64::MAX);
        fail_to_regenerate(&mut world);
        world.settle();
        assert_eq!(world.states(), [Confirmed, Unsaved]);
        world.server.fail(Route::SaveReply, Fault::Lie(json!(null)), lies);
        world.retry(1);
        world.settle();
        world.assert_stored(&TURN);
    }
}

#[test]
fn a_device_with_no_room_for_copies_keeps_the_reply_that_is_being_replaced() {
    let mut world = read_only_turn(SavedBy::Both, 1);
    world.regenerate(None);
    world.wait(80);
    world.reload();
    world.crash_server();
    world.settle();
    world.assert_stored(&TURN);
}

#[test]
fn a_device_with_no_room_for_copies_keeps_a_reply_that_a_stale_read_confirmed() {
    let mut world = read_only_turn(SavedBy::Both, 1);
    fail_to_regenerate(&mut world);
    world.server.fail(Route::Read, Fault::Stale(5_000), 1);
    world.wait(1_000);
    world.reload();
    world.settle();
    world.assert_stored(&TURN);
}

#[test]
fn trimming_does_not_bring_back_a_replaced_reply_that_the_store_keeps() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.regenerate(None);
    world.settle();
    world.config.settings.device_budget_bytes = 1;
    world.restart();
    world.settle();
    world.reload();
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(2)]);
}

#[test]
fn the_old_reply_stays_on_screen_while_a_slow_model_has_said_nothing() {
    let mut world = read_only_turn(SavedBy::Both, i64::MAX);
    world.regenerate(None);
    world.wait(80);
    world.pause_model(true);
    world.refetch();
    world.wait(20_000);
    assert_eq!(world.screen().texts(), TURN);
}

#[test]
fn discarding_a_stored_regeneration_brings_back_the_old_reply() {
    for saved_by in [SavedBy::Device, SavedBy::Client] {
        let mut world = World::new(http(saved_by));
        world.send_and_settle();
        world.regenerate(None);
        world.settle();
        world.discard(1);
        world.settle();
        world.assert_kept(&["Hi", &reply(1)]);
    }
}

#[test]
fn a_regeneration_that_is_withheld_gives_way_to_the_old_reply() {
    let mut world = World::new(pushing(SavedBy::Client));
    world.send_and_settle();
    world.regenerate(None);
    world.until(|screen| screen.shows("Reply2"));
    world.end_turns_with(&json!({ "type": "retract" }));
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn under_a_reused_id_the_servers_edit_belongs_to_the_new_reply() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.reuses_ids = true);
    world.send_and_settle();
    world.server.saves_replies = false;
    world.regenerate(None);
    world.until(|screen| screen.shows("Reply2"));
    world.edit_store(THREAD, |rows| rows[1] = row("reply0", "assistant", "Edited"));
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(2)]);
    assert_eq!(world.screen().last().save.state, SaveState::Unsaved);
    world.accept(1);
    world.settle();
    world.assert_stored(&["Hi", "Edited"]);
    world.switch(1, 0);
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
}

#[test]
fn a_regeneration_is_resumed_under_the_id_that_it_reuses() {
    let mut world = World::with(http(SavedBy::Client), |_, server| server.reuses_ids = true);
    world.send_and_settle();
    world.server.fail(Route::Start, Fault::LoseAnswer, 1);
    world.regenerate(None);
    world.settle();
    world.assert_stored(&["Hi", &reply(2)]);
}

#[test]
fn a_prompt_that_is_queued_behind_a_regeneration_does_not_cancel_it() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.set_online(false);
    world.regenerate(None);
    world.send("More");
    world.set_online(true);
    world.settle();
    world.assert_stored(&["Hi", &reply(2), "More", &reply(3)]);
}

#[test]
fn the_row_of_a_cut_regeneration_is_deleted_only_once_it_can_no_longer_be_finished() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_settle();
    world.regenerate(None);
    world.until(|screen| screen.shows("Reply2"));
    let mut growing = row("reply1", "assistant", "Reply2.");
    growing["parts"][0]["state"] = json!("streaming");
    world.store(&[growing]);
    world.crash_server();
    world.wait(60_000);
    assert_eq!(world.server.count(Route::Delete), 0);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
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
fn accepting_the_stored_half_of_a_regeneration_does_not_delete_the_whole_old_reply() {
    let mut world = World::with(pushing(SavedBy::Client), |_, it| it.sends_segments = true);
    world.send_and_settle();
    let old_rows = world.server.rows().len();
    world.server.fail(Route::SaveReply, Fault::Spare, 1);
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    world.regenerate(None);
    world.settle();
    world.accept(1);
    world.settle();
    assert_eq!(world.screen().last().status(), (Outcome::Interrupted, Confirmed));
    assert_eq!(world.server.rows().len(), old_rows + 1);
}

#[test]
fn a_version_that_is_not_shown_takes_no_row_that_lacks_some_of_its_text() {
    let mut world = World::new(unnamed());
    world.send_and_get(&[start("r"), delta("One two three four five")]);
    world.edit(0, "Ho");
    world.store(&[row("r", "assistant", "two three four five six")]);
    world.settle();
    world.switch(0, 0);
    world.wait(1);
    assert!(world.screen().shows("One two"), "{}", world.screen());
}

#[test]
fn a_replaced_reply_loses_its_row_only_if_more_than_a_place_says_that_it_is_its_own() {
    for (first, left) in [(vec![start("x")], &["Hi", "Two"][..]), (vec![], &["Hi", "One", "Two"])] {
        let mut world = World::with(unnamed(), |it, _| it.facts.delete_replaced = true);
        world.send_and_get(&[first, vec![delta("One"), finish()]].concat());
        world.store(&[row("p", "user", "Hi"), row("x", "assistant", "One")]);
        world.settle();
        let stream = sse(&[start("y"), delta("Two"), finish()]);
        world.server.fail(Route::Start, Fault::Stream(stream), 1);
        world.regenerate(None);
        world.wait(200);
        world.store(&[row("y", "assistant", "Two")]);
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", "Two"]);
        assert_eq!(world.server.texts(), left);
    }
}

#[test]
fn an_old_prompt_keeps_its_text_when_the_server_stores_its_edit_under_its_id() {
    let mut world = World::with(append_only(), |it, _| it.can.delete_message = false);
    world.send_and_settle();
    world.edit(0, "Ho");
    world.settle();
    world.edit_store(THREAD, |rows| rows[0]["parts"][0]["text"] = json!("Ho"));
    world.refetch();
    world.settle();
    world.switch(0, 0);
    world.wait(1);
    assert!(world.screen().shows("Hi"), "{}", world.screen());
}

#[test]
fn of_two_versions_with_the_same_words_the_one_that_is_shown_has_the_row() {
    let mut world = World::new(unnamed());
    world.send_and_get(&[delta("Yes"), finish()]);
    world.store(&[row(&world.screen().bubbles[0].id(), "user", "Hi")]);
    world.settle();
    world.server.fail(Route::Start, Fault::Stream(sse(&[delta("Yes"), finish()])), 1);
    world.regenerate(None);
    world.settle();
    world.store(&[row("x", "assistant", "Yes")]);
    world.refetch();
    world.settle();
    assert_eq!((world.screen().last().version, world.states()), ((1, 2), vec![Confirmed; 2]));
}
