//! A turn that may be another device's is shown. It runs no tool, and replaces nothing.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

/// Our regeneration never arrives, and another device's prompt is not stored until its turn ends.
fn regenerate_during_another_turn(set_up: (Config, Server)) -> World {
    let mut world = World::new(set_up);
    world.send_and_settle();
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.regenerate(None);
    while world.server.count(Route::Start) < 2 {
        world.wait(1);
    }
    world.start_elsewhere(THREAD, Some("Other"));
    world
}

#[test]
fn a_presumed_regeneration_leaves_the_old_reply_on_screen_and_in_the_store() {
    for set_up in [http, pushing] {
        let mut world = regenerate_during_another_turn(set_up(SavedBy::Client));
        world.until(|screen| screen.shows("Reply2."));
        assert!(world.screen().shows(&reply(1)));
        world.settle();
        world.assert_stored(&["Hi", &reply(1), &reply(2)]);
        world.assert_survives_reload();
    }
}

#[test]
fn a_presumed_regeneration_that_breaks_off_is_not_hidden() {
    let mut world = regenerate_during_another_turn(http(SavedBy::Client));
    world.until(|screen| screen.shows("Reply2."));
    world.crash_server();
    world.settle();
    world.assert_stored(&["Hi", &reply(1), "Reply2. "]);
}

#[test]
fn a_row_that_follows_an_unanswered_regeneration_deletes_nothing() {
    for delay in [0, 10_000] {
        let mut world = World::new(http(SavedBy::Both));
        world.send_and_settle();
        world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
        world.regenerate(None);
        while world.server.count(Route::Start) < 2 {
            world.wait(1);
        }
        world.wait(delay);
        world.store_texts(&[("assistant", "Your export is ready.")]);
        world.settle();
        world.assert_stored(&["Hi", &reply(1), "Your export is ready."]);
    }
}

#[test]
fn a_row_that_follows_an_unanswered_start_runs_no_tool() {
    for delay in [0, 10_000] {
        let mut world = World::with(http(SavedBy::Server), |config, _| {
            config.facts.prompts.saved_by = SavedBy::Client;
            config.facts.turn_needs_saved_prompt = true;
        });
        world.wire(Host::SLOW);
        world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
        world.send("Hi");
        while world.server.count(Route::Start) < 1 {
            world.wait(1);
        }
        world.wait(delay);
        let call =
            json!({ "type": "tool-x", "toolCallId": "c", "state": "input-available", "input": {} });
        world.store(&[json!({ "id": "other", "role": "assistant", "parts": [call] })]);
        world.wait(30_000);
        assert_eq!(world.call_states(1), ["input-available"]);
        assert!(world.tools_run().is_empty(), "{delay}");
    }
}

#[test]
fn a_presumed_reply_is_not_discarded_with_our_prompt() {
    let mut world = World::listening(SavedBy::Server);
    world.config.can.stop_turn = false;
    world.reload();
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.send("Hi");
    world.wait(1_000);
    world.start_elsewhere(THREAD, Some("Other"));
    world.until(|screen| screen.shows("Reply1."));
    world.discard(0);
    world.wait(10_000);
    world.refetch();
    world.settle();
    world.assert_stored(&["Other", &reply(1)]);
}

#[test]
fn a_prompt_that_an_edit_has_replaced_is_given_no_turn() {
    let mut world = World::listening(SavedBy::Client);
    world.send_and_settle();
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.server.fail(Route::SavePrompt, Fault::Refuse(Code::Transient), 1);
    world.send("More");
    world.until(|screen| screen.error().is_some());
    world.edit(0, "Ho");
    world.settle();
    world.start_elsewhere(THREAD, Some("Other"));
    world.settle();
    world.assert_stored(&["Ho", &reply(2), &reply(3)]);
}

#[test]
fn an_unconfirmed_reply_that_a_presumed_regeneration_spares_is_looked_for_again() {
    let mut world = World::new(unnamed());
    world.send_and_get(&[delta("Old"), finish()]);
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.server.fail(Route::Read, Fault::Spare, 1);
    world.server.fail(Route::Read, Fault::Slow(20_000), 1);
    world.regenerate(None);
    world.store(&[row("1", "user", "Hi")]);
    while world.server.count(Route::Start) < 2 {
        world.wait(1);
    }
    world.store(&[row("2", "assistant", "New")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "Old", "New"]);
    assert_eq!(world.screen().bubbles[1].save.state, SaveState::Unsaved);
}

#[test]
fn a_pushed_reply_with_another_id_is_not_taken_for_an_unanswered_continuation() {
    let mut world = World::listening(SavedBy::Device);
    world.script(&[step("Wait."), call("c"), result("c")]);
    world.send_and_settle();
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.server.fail(Route::Resume, Fault::Slow(1_000), 1);
    world.go_on();
    world.wait(100);
    assert_eq!(world.server.count(Route::Start), 2);
    let events = [start("other"), delta("Other"), finish()];
    world.push(&json!({ "turnKey": "theirs", "events": events }));
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "Wait.", "Other"]);
}

#[test]
fn a_presumed_reply_goes_with_the_prompt_that_the_store_has_before_it() {
    let mut world = World::listening(SavedBy::Server);
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.send("Hi");
    let late = row(&world.screen().last().id(), "user", "Hi");
    world.wait(1_000);
    world.start_elsewhere(THREAD, Some("Other"));
    world.settle();
    world.store(&[late]);
    world.refetch();
    world.settle();
    world.assert_stored(&["Other", &reply(1), "Hi"]);
}
