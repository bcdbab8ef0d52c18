//! A call that waits for a person, on this device or another.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

const STORES: [SavedBy; 3] = [SavedBy::Client, SavedBy::Server, SavedBy::Both];

fn asking(saved_by: SavedBy, history: History) -> World {
    let mut world = World::with(http(saved_by), |config, _| config.facts.history = history);
    world.wire(Host::EAGER);
    world.script(&[step("May I?"), guarded_call("c1")]);
    world.script(&[result("c1"), step("Done.")]);
    world.send_and_settle();
    world
}

/// Another device approves, and the reply goes on as far as a call for that device to run.
fn approve_elsewhere(world: &mut World) {
    world.edit_store(THREAD, |rows| {
        let parts = rows[1]["parts"].as_array_mut().unwrap();
        (parts[2]["state"], parts[2]["output"]) = (json!("output-available"), json!(1));
        parts[2]["approval"]["approved"] = json!(true);
        parts.push(json!({ "type": "step-start" }));
        parts.push(json!({ "type": "text", "text": "Theirs." }));
        parts.push(json!({ "type": "tool-x", "toolCallId": "c2", "state": "input-available" }));
    });
}

#[test]
fn an_approval_waits_through_a_reload_and_two_days() {
    for saved_by in EVERY_SAVER {
        let mut world = asking(saved_by, History::All);
        world.wait(48 * HOUR_MS);
        world.assert_survives_reload();
        assert_eq!(world.parts()[2]["approval"], json!({ "id": "may c1" }));
        assert_eq!(world.screen().last().outcome, Outcome::Complete);
        world.approve("c1", true);
        world.settle();
        world.assert_kept(&["Hi", "May I?Done."]);
        assert_eq!(call_states(&world.last_start()["messages"][1]), ["approval-responded"]);
        assert_eq!(world.call_states(1), ["output-available"]);
        assert!(world.tools_run().is_empty());
    }
}

#[test]
fn a_device_that_only_read_the_approval_can_answer_it() {
    for saved_by in STORES {
        let mut world = asking(saved_by, History::All);
        world.open_in_fresh_browser();
        world.settle();
        world.approve("c1", true);
        world.settle();
        world.assert_stored(&["Hi", "May I?Done."]);
    }
}

#[test]
fn two_tabs_that_approve_at_once_start_one_turn() {
    for saved_by in EVERY_SAVER {
        let mut world = asking(saved_by, History::All);
        let first = world.page;
        world.open_tab();
        world.settle();
        world.approve("c1", true);
        world.page = first;
        world.approve("c1", true);
        world.settle();
        world.assert_kept(&["Hi", "May I?Done."]);
        assert_eq!(world.server.starts.len(), 2, "{saved_by:?}");
    }
}

#[test]
fn what_another_device_has_answered_is_not_offered_nor_are_its_calls_run() {
    for saved_by in STORES {
        let mut world = asking(saved_by, History::All);
        approve_elsewhere(&mut world);
        world.reload();
        world.settle();
        assert_eq!(world.call_states(1), ["output-available", "input-available"]);
        assert!(world.tools_run().is_empty());
    }
}

#[test]
fn a_stale_page_does_not_answer_again_nor_overwrite_the_reply() {
    for saved_by in STORES {
        for (history, continues) in
            [(History::All, true), (History::All, false), (History::Last, true)]
        {
            let mut world = asking(saved_by, history);
            world.host.continues = continues;
            approve_elsewhere(&mut world);
            world.approve("c1", false);
            world.settle();
            assert_eq!(world.server.starts.len(), 1, "{saved_by:?} {history:?}");
            world.refetch();
            world.settle();
            world.assert_stored(&["Hi", "May I?Theirs."]);
            assert!(world.tools_run().is_empty());
        }
    }
}

#[test]
fn a_later_prompt_denies_what_nobody_approved() {
    for saved_by in EVERY_SAVER {
        let mut world = asking(saved_by, History::All);
        world.server.scripts.clear();
        world.send("Never mind");
        world.settle();
        assert_eq!(call_states(&world.last_start()["messages"][1]), ["output-denied"]);
        world.assert_survives_reload();
        assert_eq!(world.call_states(1), ["output-denied"]);
        world.assert_kept(&["Hi", "May I?", "Never mind", &reply(2)]);
    }
}

#[test]
fn an_approval_whose_stream_was_cut_goes_on_once_it_is_answered() {
    let mut world = World::new(http(SavedBy::Device));
    world.wire(Host::EAGER);
    world.send_and_get(&guarded_call("c1"));
    world.settle();
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
    world.script(&[result("c1"), step("Done.")]);
    world.approve("c1", true);
    world.settle();
    world.assert_kept(&["Hi", "Done."]);
}

#[test]
fn an_output_in_place_of_an_approval_leaves_no_open_approval() {
    let mut world = asking(SavedBy::Device, History::All);
    world.give_output("c1");
    assert_eq!(world.parts()[2].get("approval"), None);
}

#[test]
fn an_answer_does_not_erase_what_another_device_has_sent_since() {
    for saved_by in STORES {
        let mut world = asking(saved_by, History::All);
        world.edit_store(THREAD, |rows| rows.push(row("theirs", "user", "Never mind.")));
        world.approve("c1", true);
        world.settle();
        assert_eq!(world.server.starts.len(), 1, "{saved_by:?}");
        assert!(world.screen().error().unwrap().message.contains("gone on elsewhere"));
        assert_eq!(world.screen().texts(), ["Hi", "May I?", "Never mind."]);
        assert_eq!(world.server.texts(), ["Hi", "May I?", "Never mind."]);
    }
}

#[test]
fn an_approval_from_another_device_shows_when_the_reply_goes_on_in_a_new_row() {
    let mut world = asking(SavedBy::Server, History::All);
    world.edit_store(THREAD, |rows| {
        let call = &mut rows[1]["parts"][2];
        *call = json!({ "type": "tool-x", "toolCallId": "c1", "state": "output-available" });
        call["input"] = json!({});
        rows.push(row("next", "assistant", "Done."));
    });
    world.server.ever_stored.insert("MayI?Done.".into());
    world.refetch();
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "May I?Done."]);
    assert_eq!(world.call_states(1), ["output-available"]);
    assert!(world.screen().is_all(SaveState::Confirmed));
}
