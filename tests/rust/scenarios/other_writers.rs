//! Rows that another device or the server writes while we hold, or still receive, a reply.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

#[test]
fn a_watched_reply_is_left_to_the_device_that_began_it() {
    let mut world = World::with(pushing(SavedBy::Client), |config, server| {
        (config.facts.replies.idempotent, server.only_appends) = (false, true);
    });
    world.settle();
    for event in [start("a"), delta("Theirs"), json!({ "type": "finish" })] {
        world.push_event("elsewhere", None, &event);
    }
    world.wait(500);
    world.edit_store(THREAD, |rows| rows.push(row("a", "assistant", "Theirs")));
    world.settle();
    world.assert_stored(&["Theirs"]);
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
fn a_named_reply_gives_up_a_strangers_row_for_its_own() {
    let mut world = World::with(http(SavedBy::Server), |config, _| config.can.resume_turn = false);
    world.send("Hi");
    world.until(|screen| screen.bubbles[0].status().1 == SaveState::Pending);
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

fn checkpoint(text: &str) -> Vec<Value> {
    vec![marked(row("a", "assistant", text), &json!({ "outcome": "streaming", "turnKey": "k" }))]
}

#[test]
fn a_checkpoint_does_not_confirm_what_streamed_in_after_it() {
    let mut world = World::opened_on(pushing(SavedBy::Server), 100, checkpoint("One "));
    for (seq, event) in (0..).zip([start("a"), delta("One "), delta("two."), finish()]) {
        world.push_event("k", Some(seq), &event);
    }
    world.settle();
    assert_eq!(world.screen().texts(), ["One two."]);
    assert_eq!(world.screen().last().status(), (Outcome::Complete, Unsaved));
}

#[test]
fn pushes_that_a_read_overtook_are_not_added_to_its_row() {
    let mut world = World::opened_on(pushing(SavedBy::Server), 100, checkpoint("two "));
    for event in [start("a"), delta("One "), delta("two "), delta("three.")] {
        world.push_event("k", None, &event);
    }
    assert_eq!(world.screen().texts(), ["One two three."]);
}

#[test]
fn half_a_reply_is_not_saved_over_another_half_that_it_lacks() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.saves_replies = false);
    world.send_and_pause();
    world.say(&[delta("One")]);
    world.stop();
    let theirs = row(&world.screen().last().id(), "assistant", "Two");
    world.store(&[marked(theirs, &json!({ "outcome": "stopped" }))]);
    world.settle();
    assert_eq!(world.server.texts(), ["Hi", "Two"]);
    assert_eq!(world.screen().texts(), ["Hi", "One"]);
    assert_eq!(world.screen().last().status(), (Outcome::Stopped, SaveState::Unsaved));
}
