//! Asking after a turn that has gone quiet, and telling whose turn the answer is.

use replykeep::machine::Outcome::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

fn stream(events: &[Value]) -> Fault {
    Fault::Stream(sse(events))
}

fn anonymous_stream(text: &str) -> Fault {
    let delta = json!({ "type": "text-delta", "id": "0", "delta": text });
    stream(&[json!({ "type": "start" }), delta, json!({ "type": "finish" })])
}

fn times_of(world: &World, route: Route) -> Vec<Millis> {
    world.server.requests.iter().filter(|it| it.1 == route).map(|it| it.0).collect()
}

fn cut_with(fault: Fault, times: usize, can_recover: bool) -> World {
    let mut world = World::with(http(SavedBy::Device), |it, _| it.can.recover_reply = can_recover);
    world.send_and_watch();
    world.server.fail(Route::Resume, fault, times);
    world.crash_server();
    world
}

#[test]
fn a_resume_is_repeated_with_backoff_only_if_its_failure_may_pass() {
    for (code, attempts) in [(Code::Transient, 4), (Code::Permanent, 1), (Code::Unsupported, 1)] {
        let mut world = cut_with(Fault::Refuse(code), usize::MAX, false);
        world.settle();
        let times = times_of(&world, Route::Resume);
        assert_eq!(times.len(), attempts, "{code:?}");
        assert!(times.windows(2).all(|pair| pair[1] - pair[0] >= 500), "{times:?}");
        let notice = world.notices.iter().find(|it| it.kind == NoticeKind::Interrupted);
        let cause = notice.unwrap().error.as_ref().map(|error| error.code);
        assert_eq!(cause, Some(code).filter(|code| *code != Code::Unsupported));
    }
}

#[test]
fn a_second_store_is_asked_again_only_if_its_failure_may_pass() {
    let blank = Fault::Lie(row("", "assistant", ""));
    let cases =
        [(Fault::Refuse(Code::Transient), 4), (Fault::Refuse(Code::Permanent), 1), (blank, 1)];
    for (fault, attempts) in cases {
        let mut world = cut_with(Fault::Spare, 0, true);
        world.server.fail(Route::Recover, fault, usize::MAX);
        world.settle();
        assert_eq!(world.server.count(Route::Recover), attempts);
        assert_eq!(world.screen().last().outcome, Interrupted);
    }
}

#[test]
fn a_reply_that_is_cut_before_its_first_word_says_so_and_why() {
    let mut world = World::new(http(SavedBy::Device));
    world.send("Hi");
    world.wait(50);
    world.server.fail(Route::Resume, Fault::Refuse(Code::Permanent), 1);
    world.crash_server();
    world.settle();
    let FailureDetails { code, message, .. } = &**world.screen().error().unwrap();
    assert_eq!(*code, Code::Interrupted);
    assert!(message.contains("before any of it") && message.contains("Permanent"), "{message}");
    assert_eq!(world.screen().last().outcome, Complete);
}

#[test]
fn returning_to_the_tab_probes_a_turn_only_if_it_has_been_quiet() {
    for (quiet_ms, probes) in [(1_000, 0), (10_000, 1)] {
        let mut world = World::new(http(SavedBy::Device));
        world.wait(60_000);
        world.send_and_watch();
        world.pause_model(true);
        world.wait(quiet_ms);
        world.input(Input::Signal(Signal::Visible));
        world.wait(100);
        assert_eq!(world.server.count(Route::Resume), probes);
    }
}

#[test]
fn a_probe_that_hangs_is_begun_again_on_a_reconnect_but_not_on_returning_to_the_tab() {
    let mut world = cut_with(Fault::Hang, 1, false);
    world.wait(100);
    world.input(Input::Signal(Signal::Visible));
    world.wait(100);
    assert_eq!(world.server.count(Route::Resume), 1);
    world.set_online(false);
    world.set_online(true);
    world.wait(100);
    assert_eq!(world.screen().last().outcome, Interrupted);
}

#[test]
fn a_running_turn_with_another_key_is_shown_after_ours_and_not_in_it() {
    let mut world = World::new(pushing(SavedBy::Client));
    world.send_and_watch();
    world.set_linked(false);
    world.crash_server();
    let half = world.screen().last().text();
    world.start_elsewhere(THREAD, None);
    world.pause_model(true);
    world.set_linked(true);
    world.wait(1_000);
    assert_eq!(world.screen().bubbles[1].outcome, Interrupted);
    world.pause_model(false);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &half, &reply(2)]);
}

#[test]
fn a_turn_that_has_no_words_yet_does_not_take_the_stream_of_a_later_prompt() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.shares_ids = false);
    world.send("Hi");
    world.wait(80);
    world.mute_streams();
    world.crash_server();
    world.start_elsewhere(THREAD, Some("From a phone"));
    world.reload();
    world.settle();
    world.assert_stored(&["Hi", "From a phone", &reply(2)]);
    assert!(world.notices.iter().any(|it| it.error.as_ref().unwrap().code == Code::Interrupted));
}

#[test]
fn a_nameless_stream_continues_the_last_reply_only_if_that_was_cut_and_it_has_as_much() {
    // How the last reply ended, what is found running, and whether that becomes a new message.
    let cases = [
        (Interrupted, "Red green blue", None, "Red green blue"),
        (Interrupted, "Red", Some("Red"), "Red green"),
        (Stopped, "Red green blue", None, "Red green"),
        (Complete, "Red green", None, "Red green"),
        (Complete, "Red green blue", Some("Red green blue"), "Red green"),
        (Complete, "Red", Some("Red"), "Red green"),
        (Interrupted, "Other words", Some("Other words"), "Red green"),
    ];
    for (outcome, found, added, last) in cases {
        let mut world = World::new(http(SavedBy::Server));
        let mut stored = row("a", "assistant", "Red green");
        stored["metadata"] = json!({ "replykeep": { "outcome": outcome } });
        world.edit_store(THREAD, |rows| rows.push(stored));
        world.server.fail(Route::Resume, anonymous_stream(found), 1);
        world.wait(200);
        let expected: Vec<&str> = [last].into_iter().chain(added).collect();
        assert_eq!(world.screen().texts(), expected, "{outcome:?}, {found}");
    }
}

#[test]
fn a_resumed_stream_with_another_name_is_not_ours_even_if_it_says_the_same() {
    let start = json!({ "type": "start", "messageId": "another" });
    let delta = json!({ "type": "text-delta", "id": "0", "delta": reply(1) });
    let mut world = cut_with(stream(&[start, delta, json!({ "type": "finish" })]), 1, false);
    world.settle();
    assert_eq!(world.screen().bubbles[1].outcome, Interrupted);
}

#[test]
fn a_turn_that_is_found_running_goes_before_the_prompts_that_wait() {
    let mut world = World::new(pushing(SavedBy::Client));
    world.settle();
    world.set_linked(false);
    world.send("Waiting");
    world.wait(29_000);
    assert_eq!(world.server.count(Route::Start), 0);
    let events = json!([{ "type": "text-delta", "delta": "Reminder" }, { "type": "finish" }]);
    world.push(&json!({ "turnKey": "x", "seq": 0, "unprompted": true, "events": events }));
    world.set_linked(true);
    world.settle();
    assert_eq!(world.screen().texts(), ["Reminder", "Waiting", &reply(1)]);
}

#[test]
fn a_prompt_that_was_given_up_as_unsent_is_sent_after_all_once_its_turn_shows_itself() {
    for is_pushed in [true, false] {
        let set_up = if is_pushed { pushing(SavedBy::Both) } else { http(SavedBy::Both) };
        let mut world = World::with(set_up, |config, server| {
            config.can.resume_turn = false;
            config.settings.longest_turn_ms = if is_pushed { 1 } else { 300_000 };
            server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
        });
        world.send("Hi");
        world.until(|screen| screen.status() == Status::Error);
        let prompt = row(&world.screen().last().id(), "user", "Hi");
        world.start_turn(THREAD, "late".into(), Trigger::SubmitMessage, vec![prompt]);
        world.wait(2_000);
        world.refetch();
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
        assert_eq!((world.screen().bubbles[0].outcome, world.screen().error()), (Complete, None));
    }
}

#[test]
fn a_start_that_keeps_timing_out_is_resent_with_backoff_and_not_for_ever() {
    let mut world = World::with(http(SavedBy::Device), |it, _| it.facts.idempotent_turns = true);
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), usize::MAX);
    world.send_and_settle();
    let times = times_of(&world, Route::Start);
    assert!(times.len() == 5 && times.windows(2).all(|it| it[1] - it[0] >= 500), "{times:?}");
}

#[test]
fn unnumbered_pushes_across_a_reconnect_cannot_be_called_complete() {
    for (is_cut, outcome) in [(true, Interrupted), (false, Complete)] {
        let mut world = World::new(pushing(SavedBy::Client));
        world.settle();
        world.server.fail(Route::Resume, Fault::Lie(json!({ "turnKey": "x" })), 1);
        let events = json!([{ "type": "start" }, { "type": "text-delta", "delta": "A" }]);
        world.push(&json!({ "turnKey": "x", "events": events }));
        world.wait(100);
        world.input(Input::Signal(if is_cut { Signal::Connected } else { Signal::Visible }));
        world.wait(100);
        world.push(&json!({ "turnKey": "x", "events": [{ "type": "finish" }] }));
        world.settle();
        assert_eq!(world.screen().last().outcome, outcome);
    }
}

#[test]
fn a_stop_names_the_prompt_and_the_turn_if_it_is_ours() {
    for is_ours in [true, false] {
        let mut world = World::new(http(SavedBy::Both));
        match is_ours {
            true => _ = world.send("Hi"),
            false => world.start_elsewhere(THREAD, Some("Hi")),
        }
        world.until(|screen| screen.shows("Red"));
        world.stop();
        world.settle();
        let turn_id = Some(world.server.generations[0].turn_id.clone()).filter(|_| is_ours);
        let message_id = Some(world.screen().bubbles[0].id());
        assert_eq!(world.server.stops, [Request::StopTurn { turn_id, turn_key: None, message_id }]);
    }
}

#[test]
fn a_turn_that_is_only_presumed_to_be_ours_runs_no_tool() {
    // What the page had before it lost the stream: nothing, the reply's name, or its first words.
    for (shares_ids, lost_at, runs) in [(false, 80, 0), (true, 80, 1), (false, 380, 1)] {
        let mut world = World::with(http(SavedBy::Device), |_, it| it.shares_ids = shares_ids);
        world.wire(Host::SLOW);
        world.script(&[step("Wait."), call("c")]);
        world.send("Hi");
        world.wait(lost_at);
        world.cut_streams();
        world.wait(2_000);
        assert_eq!(world.call_states(1), ["input-available"]);
        assert_eq!(world.tools_run().len(), runs, "{shares_ids} {lost_at}");
    }
}
