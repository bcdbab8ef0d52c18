//! A pushed reply of which a part was missed: what it is called, and which row may complete it.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[test]
fn a_reply_that_was_joined_midway_is_not_complete() {
    let mut world = World::listening(SavedBy::Server);
    world.push_event("elsewhere", None, &delta("the end."));
    world.push_event("elsewhere", None, &json!({ "type": "finish" }));
    world.wait(5);
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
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
    world.push_event("k", None, &delta("the end."));
    world.push_event("k", None, &finish());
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
    world.push_event("k0", None, &start("a"));
    world.push_event("k0", None, &delta("Reply1. "));
    world.set_linked(false);
    world.set_linked(true);
    world.push_event("k0", None, &finish());
    world.until(|screen| screen.shows("Reply1."));
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
}

#[test]
fn segments_are_not_appended_to_deltas_with_a_hole() {
    let segment =
        |index, text| json!({ "type": "segment", "index": index, "total": 2, "text": text });
    let mut world = World::listening(SavedBy::Client);
    world.push_event("elsewhere", Some(0), &start("a"));
    world.push_event("elsewhere", Some(2), &delta("Two"));
    world.expect_removal();
    world.push_event("elsewhere", Some(3), &segment(0, "One"));
    world.push_event("elsewhere", Some(4), &segment(1, "Two"));
    world.wait(5);
    assert_eq!(world.screen().texts(), ["One\n\nTwo"]);
}

#[test]
fn a_reply_with_a_hole_is_matched_with_its_row() {
    let mut world = World::listening(SavedBy::Server);
    world.push_event("elsewhere", Some(0), &delta("One "));
    world.push_event("elsewhere", Some(2), &delta("three."));
    world.push_event("elsewhere", Some(3), &json!({ "type": "finish" }));
    world.expect_removal();
    world.store_texts(&[("assistant", "One two three.")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["One two three."]);
    assert_eq!(world.screen().last().status(), (Outcome::Complete, Confirmed));
}

/// Hears "One three." of a reply, and saves that.
fn with_holed_reply() -> World {
    let mut world = World::opened_on(pushing(SavedBy::Client), 100, Vec::new());
    for (seq, event) in [(0, start("a")), (1, delta("One ")), (3, delta("three.")), (4, finish())] {
        world.push_event("k", Some(seq), &event);
    }
    world
}

fn save_elsewhere(world: &mut World, text: &str) {
    let row = marked(row("a", "assistant", text), &json!({ "outcome": "interrupted" }));
    world.edit_store(THREAD, |rows| *rows = vec![row]);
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
fn a_nameless_replay_with_the_turns_key_fills_a_hole() {
    for goes_on in [false, true] {
        let mut world = World::with(pushing(SavedBy::Device), |_, it| it.shares_ids = false);
        world.server.lost_pushes = vec!["two"];
        world.send_and_pause();
        if goes_on {
            world.say(&[vec![delta("Zero. ")], call("c"), result("c")].concat());
            world.end_turns_with(&finish());
            world.settle();
            world.go_on();
            world.wait(80);
            world.pause_model(true);
        }
        world.say(&["One ", "two ", "three"].map(delta));
        let (key, head) = if goes_on { ("k1", "Zero. ") } else { ("k0", "") };
        let replay = json!({ "turnKey": key, "events": [delta("One two three")] });
        world.server.fail(Route::Resume, Fault::Lie(replay), usize::MAX);
        world.set_linked(false);
        world.set_linked(true);
        world.wait(1_000);
        assert_eq!(world.screen().texts(), ["Hi", &format!("{head}One two three")]);
    }
}
