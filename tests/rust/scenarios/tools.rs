//! A client tool runs at most once, and its answer goes on with the same reply.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

const DONE: [&str; 2] = ["Hi", "Wait.Done."];

/// Has sent a prompt whose reply calls "c1", and says "Done." once it has the answer.
fn calling(saved_by: SavedBy, host: Host) -> World {
    let mut world = World::new(http(saved_by));
    world.wire(host);
    world.script(&[step("Wait."), call("c1")]);
    world.script(&[step("Done.")]);
    world.send("Hi");
    world
}

fn running(saved_by: SavedBy) -> World {
    let mut world = calling(saved_by, Host::SLOW);
    world.until_tools_run(1);
    world.wait(500);
    world
}

#[test]
fn the_answer_goes_on_with_the_same_message() {
    for saved_by in EVERY_SAVER {
        let mut world = calling(saved_by, Host::EAGER);
        world.settle();
        world.assert_kept(&DONE);
        let start = world.last_start();
        assert_eq!(start["messageId"], "reply0");
        assert_eq!(start["trigger"], "submit-message");
        assert_eq!(start["messages"][1]["parts"][2]["output"], "host's");
        assert!(start["messages"][1]["metadata"].is_null());
        world.assert_survives_reload();
        assert_eq!((world.tools_run().len(), world.server.starts.len()), (1, 2));
    }
}

#[test]
fn a_reload_at_any_moment_neither_runs_a_tool_twice_nor_doubles_text() {
    for saved_by in EVERY_SAVER {
        for ms in (580..720).step_by(7).chain((720..1300).step_by(190)) {
            let mut world = calling(saved_by, Host::EAGER);
            world.wait(ms);
            world.reload();
            world.settle();
            assert!(world.tools_run().len() <= 1, "{saved_by:?} {ms}");
            assert!(world.server.generations.len() <= 2, "{saved_by:?} {ms}");
            // Unless the server stores it, the end of a stream that nobody heard is gone.
            let reply = world.screen().last();
            if reply.outcome == Outcome::Complete {
                world.assert_kept(&DONE);
            } else {
                assert!(DONE[1].starts_with(&reply.text()), "{saved_by:?} {ms}");
            }
        }
    }
}

#[test]
fn of_two_tabs_one_runs_the_tool_and_both_show_the_reply() {
    for saved_by in EVERY_SAVER {
        for has_channel in [true, false] {
            let mut world = calling(saved_by, Host::EAGER);
            world.has_channel = has_channel;
            let first = world.page;
            world.wait(200);
            world.open_tab();
            world.settle();
            world.input(Input::Signal(Signal::Visible));
            world.settle();
            world.assert_kept(&DONE);
            assert_eq!(world.screen_in(first).texts(), DONE);
            assert_eq!((world.tools_run().len(), world.server.starts.len()), (1, 2));
        }
    }
}

#[test]
fn a_page_that_dies_in_a_call_leaves_its_outcome_unknown() {
    for saved_by in EVERY_SAVER {
        for has_other_tab in [false, true] {
            let mut world = running(saved_by);
            let first = world.page;
            if has_other_tab {
                world.open_tab();
                world.wait(20_000);
                assert_eq!(world.call_states(1), ["input-available"]);
                world.kill(first);
            } else {
                world.reload();
            }
            world.settle();
            world.assert_kept(&DONE);
            assert_eq!(world.tools_run(), ["c1"]);
            let sent = &world.last_start()["messages"][1]["parts"][2];
            assert!(sent["errorText"].as_str().unwrap().contains("unknown"));
        }
    }
}

#[test]
fn the_claim_is_journaled_before_the_call_and_the_answer_before_its_turn() {
    let mut world = calling(SavedBy::Device, Host::SLOW);
    world.until_tools_run(1);
    assert_eq!(world.header("reply0")["tools"]["runs"][0]["isRunning"], true);
    world.wait(100);
    world.device.is_hanging = true;
    world.end_tool("c1");
    world.wait(2_000);
    assert_eq!(world.server.starts.len(), 1);
    world.wait(2_000);
    assert_eq!(world.server.starts.len(), 2, "a journal that hangs is not in the way for ever");
}

#[test]
fn with_no_journal_a_tool_still_runs_once() {
    let mut world = calling(SavedBy::Both, Host::EAGER);
    world.device.is_failing = true;
    world.settle();
    world.assert_stored(&DONE);
    world.reload();
    world.settle();
    assert_eq!(world.tools_run(), ["c1"]);
}

#[test]
fn an_answer_given_offline_is_sent_after_a_reload() {
    for saved_by in EVERY_SAVER {
        let mut world = running(saved_by);
        world.set_online(false);
        world.end_tool("c1");
        world.wait(1_000);
        world.reload();
        world.wait(1_000);
        world.set_online(true);
        world.settle();
        world.assert_kept(&DONE);
        assert_eq!(world.last_start()["messages"][1]["parts"][2]["output"], "host's");
        assert_eq!(world.tools_run(), ["c1"]);
    }
}

#[test]
fn retry_resends_an_answer_whose_turn_failed() {
    for saved_by in EVERY_SAVER {
        for code in [Code::Transient, Code::Unknown] {
            let mut world = running(saved_by);
            world.host.continues = false;
            world.end_tool("c1");
            world.settle();
            world.server.fail(Route::Start, Fault::Refuse(code), 1);
            world.go_on();
            world.settle();
            assert_eq!(world.screen().status(), Status::Error, "{saved_by:?} {code:?}");
            let is_saved = world.screen().is_all(SaveState::Confirmed);
            assert_eq!(is_saved, saved_by != SavedBy::Server, "{saved_by:?} {code:?}");
            world.reload();
            world.settle();
            assert_eq!(world.call_states(1), ["output-available"]);
            world.retry(1);
            world.settle();
            world.assert_kept(&DONE);
            assert_eq!(world.server.starts[1], world.server.starts[2]);
            assert_eq!(world.tools_run(), ["c1"]);
        }
    }
}

#[test]
fn a_retry_after_the_model_failed_is_a_new_turn() {
    let mut world = running(SavedBy::Both);
    world.server.dedupes_turns = true;
    world.end_tool("c1");
    world.wait(80);
    world.end_turns_with(&json!({ "type": "error", "errorText": "Overloaded" }));
    world.settle();
    world.script(&[step("Done.")]);
    world.retry(1);
    world.settle();
    world.assert_stored(&DONE);
}

#[test]
fn a_continuation_that_is_cut_replays_from_where_the_message_stood() {
    for saved_by in EVERY_SAVER {
        for mishap in [World::cut_streams, World::reload] {
            let mut world = calling(saved_by, Host::EAGER);
            world.server.scripts[1].extend(step("More."));
            world.until(|screen| screen.shows("Done."));
            mishap(&mut world);
            world.settle();
            world.assert_kept(&["Hi", "Wait.Done.More."]);
            assert_eq!(world.call_states(1), ["output-available"]);
        }
    }
}

#[test]
fn no_tool_runs_for_a_stream_that_did_not_end_well() {
    let fail = |world: &mut World| world.end_turns_with(&json!({ "type": "error" }));
    for mishap in [World::stop, World::crash_server, fail] {
        let mut world = calling(SavedBy::Client, Host::EAGER);
        world.until(|screen| screen.bubbles.get(1).is_some_and(|it| it.body.parts.len() == 3));
        mishap(&mut world);
        world.settle();
        assert_eq!(call_states(&world.server.rows()[1]), ["output-error"]);
        assert_eq!((world.tools_run().len(), world.server.starts.len()), (0, 1));
    }
}

#[test]
fn neither_truncated_input_nor_a_call_that_the_server_answers_is_run() {
    let mut world = World::new(http(SavedBy::Device));
    world.wire(Host { continues: false, ..Host::EAGER });
    let begun = json!({ "type": "tool-input-start", "toolCallId": "c2", "toolName": "x" });
    let cut = json!({ "type": "tool-input-delta", "toolCallId": "c2", "inputTextDelta": "{\"a" });
    world.script(&[call("c1"), result("c1"), vec![begun, cut]]);
    world.send_and_settle();
    assert_eq!(world.call_states(1), ["output-available", "output-error"]);
    assert!(world.tools_run().is_empty());
}

#[test]
fn a_stop_closes_the_open_call_before_the_reply_is_saved() {
    let mut world = World::new(http(SavedBy::Client));
    world.script(&[call("c1"), call("c2"), result("c1"), step("So."), step("On.")]);
    world.send("Hi");
    world.until(|screen| screen.shows("So."));
    world.stop();
    world.send("Next");
    world.settle();
    world.assert_stored(&["Hi", "So.", "Next", &reply(2)]);
    for row in [&world.server.rows()[1], &world.last_start()["messages"][1]] {
        assert_eq!(call_states(row), ["output-available", "output-error"]);
    }
}

#[test]
fn a_stop_during_a_call_keeps_its_late_result_and_sends_nothing() {
    for saved_by in EVERY_SAVER {
        let mut world = running(saved_by);
        world.stop();
        world.settle();
        assert_eq!(world.call_states(1), ["output-error"]);
        if saved_by == SavedBy::Client {
            assert_eq!(call_states(&world.server.rows()[1]), ["output-error"]);
        }
        world.end_tool("c1");
        world.settle();
        assert_eq!(world.call_states(1), ["output-available"]);
        assert_eq!(world.server.starts.len(), 1);
        match saved_by {
            // Its row has the call open still.
            SavedBy::Server => assert_eq!(world.screen().last().save.state, SaveState::Unsaved),
            _ => world.assert_kept(&["Hi", "Wait."]),
        }
    }
}

#[test]
fn a_continuation_that_is_stopped_keeps_its_text_and_the_next_turn_works() {
    for saved_by in EVERY_SAVER {
        let mut world = calling(saved_by, Host::EAGER);
        world.until(|screen| screen.shows("Done."));
        world.stop();
        world.send("Next");
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", DONE[1], "Next", &reply(3)]);
        assert_eq!(world.screen().bubbles[1].outcome, Outcome::Stopped);
        world.assert_survives_reload();
    }
}

#[test]
fn a_stop_just_ahead_of_a_call_prevents_it() {
    for ms in [0, 1] {
        let mut world = calling(SavedBy::Device, Host::EAGER);
        world.until(|screen| screen.shows("Wait.") && screen.status() == Status::Ready);
        world.wait(ms);
        world.stop();
        world.settle();
        assert_eq!((world.tools_run().len(), world.server.starts.len()), (0, 1));
    }
}

#[test]
fn a_queued_prompt_waits_for_the_reply_to_go_on() {
    for saved_by in EVERY_SAVER {
        let mut world = calling(saved_by, Host::SLOW);
        world.wait(200);
        world.send("Next");
        world.until_tools_run(1);
        world.wait(10_000);
        assert!(world.screen().last().is_queued);
        world.end_tool("c1");
        world.settle();
        world.assert_kept(&["Hi", DONE[1], "Next", &reply(3)]);
    }
}

#[test]
fn a_call_that_never_returns_holds_up_nothing_that_replaces_its_reply() {
    let replacements: [fn(&mut World); 3] = [
        |world| world.edit(0, "Ho"),
        |world| _ = world.regenerate(None),
        |world| {
            world.discard(1);
            world.send("Next");
        },
    ];
    for replace in replacements {
        let mut world = running(SavedBy::Device);
        replace(&mut world);
        world.wait(2_000);
        assert_eq!(world.screen().last().text(), "Done.");
    }
}

#[test]
fn a_result_that_comes_after_an_edit_stays_with_its_version() {
    let mut world = running(SavedBy::Device);
    world.edit(0, "Ho");
    world.wait(2_000);
    world.end_tool("c1");
    assert_eq!(world.screen().error(), None);
    world.switch(0, 0);
    world.settle();
    assert_eq!(world.call_states(1), ["output-available"]);
    assert_eq!(world.server.starts.len(), 2, "a switch sends nothing");
}

#[test]
fn an_id_that_a_later_step_uses_again_is_another_call() {
    let mut world = calling(SavedBy::Both, Host::EAGER);
    world.server.scripts.insert(1, [step("Again."), call("c1")].concat());
    world.settle();
    world.assert_stored(&["Hi", "Wait.Again.Done."]);
    assert_eq!(world.tools_run(), ["c1", "c1"]);
}

#[test]
fn a_store_with_a_row_for_each_turn_shows_the_reply_once() {
    for shares_ids in [true, false] {
        for opening in ["Wait.", ""] {
            let mut world = World::with(http(SavedBy::Server), |_, server| {
                (server.stores_each_turn, server.shares_ids) = (true, shares_ids);
            });
            world.wire(Host::EAGER);
            world.script(&[step(opening), call("c1")]);
            world.script(&[step("Again."), call("c2")]);
            world.script(&[step("Done.")]);
            world.send("Hi");
            world.until(|screen| screen.shows("Done."));
            let whole = [opening, "Again.Done."].concat();
            world.server.ever_stored.insert(whole.clone());
            world.settle();
            assert_eq!(world.screen().texts(), ["Hi", &whole]);
            assert!(world.screen().is_all(SaveState::Confirmed));
            world.assert_survives_reload();
        }
    }
}

#[test]
fn a_store_that_only_appends_gets_the_reply_once_it_has_gone_on() {
    let mut world = World::new(append_only());
    world.wire(Host::SLOW);
    world.script(&[step("Wait."), call("c1")]);
    world.script(&[step("Done.")]);
    world.send("Hi");
    world.until_tools_run(1);
    world.wait(10_000);
    world.end_tool("c1");
    world.settle();
    world.assert_stored(&DONE);
}

#[test]
fn a_reply_goes_on_over_a_socket() {
    let mut world = World::new(pushing(SavedBy::Client));
    world.wire(Host::EAGER);
    world.send_and_pause();
    let part = json!({ "type": "tool-x", "toolCallId": "c1", "state": "input-available" });
    world.say(&[delta("Wait."), json!({ "type": "part", "part": part }), finish()]);
    world.crash_server();
    world.settle();
    world.assert_stored(&["Hi", &["Wait.", &reply(2)].concat()]);
    assert_eq!(world.call_states(1), ["output-available"]);
}

#[test]
fn an_answer_to_nothing_or_a_second_answer_is_refused() {
    let mut world = calling(SavedBy::Device, Host::default());
    world.settle();
    let problem = |world: &World| world.screen().error().map(|it| it.message.clone());
    world.go_on();
    assert!(problem(&world).unwrap().contains("nothing to send"));
    world.give_output("c9");
    assert!(problem(&world).unwrap().contains("not in this thread"));
    world.give_output("c1");
    world.give_output("c1");
    assert_eq!(problem(&world), None);
    let fields = json!({ "state": "output-error", "errorText": "No" });
    world.command(&json!({ "answer": { "id": "c1", "fields": fields } }));
    assert!(problem(&world).unwrap().contains("already been answered"));
}

#[test]
fn the_whole_text_that_ends_a_later_turn_is_not_added_to_its_escaped_copy() {
    let mut world = World::new(pushing(SavedBy::Server));
    world.wire(Host::SLOW);
    let call =
        json!({ "type": "tool-x", "toolCallId": "c", "state": "input-available", "input": {} });
    let parts = json!([{ "type": "text", "text": "Salt &amp; pepper." }, call]);
    let reply = json!({ "id": "a", "role": "assistant", "parts": parts });
    world.store(&[row("q", "user", "Hi"), reply]);
    world.refetch();
    world.settle();
    world.expect_removal();
    world.server.fail(Route::Start, Fault::Lie(json!({ "turnKey": "k" })), 1);
    world.give_output("c");
    world.wait(200);
    world.push_event("k", None, &json!({ "type": "text-delta", "id": "1", "delta": " Done." }));
    world.push_event("k", None, &json!({ "type": "finish", "text": "Salt & pepper. Done." }));
    assert_eq!(world.screen().last().text().matches("pepper").count(), 1);
}

#[test]
fn leaving_is_unsafe_while_a_tool_runs() {
    let mut world = running(SavedBy::Device);
    assert!(!world.machine().is_safe_to_leave());
    world.end_tool("c1");
    world.settle();
    assert!(world.machine().is_safe_to_leave());
}

#[test]
fn a_discarded_replys_call_is_not_awaited_though_the_earlier_version_has_one_with_its_id() {
    let mut world = World::new(http(SavedBy::Device));
    world.wire(Host { continues: false, ..Host::EAGER });
    world.script(&[step("Old."), call("c1")]);
    world.script(&[step("New."), call("c1")]);
    world.send_and_settle();
    world.host.runs_tools = false;
    world.regenerate(None);
    world.until_tools_run(2);
    world.discard(1);
    world.wait(100);
    assert!(world.machine().is_safe_to_leave());
    world.send_and_settle();
    assert_eq!(world.screen().texts(), ["Hi", "Old.", "Hi", &reply(3)]);
}
