//! Replies that arrive as pushed events, whole or in segments.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

fn segmented() -> World {
    World::with(pushing(SavedBy::Client), |_, server| server.sends_segments = true)
}

#[track_caller]
fn assert_shown_once_and_whole(world: &mut World) {
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    assert_eq!(world.screen().last().status(), (Outcome::Complete, Confirmed));
    world.open_in_fresh_browser();
    world.settle();
    let words: Vec<String> =
        world.screen().texts().iter().map(|it| it.replace("\n\n", " ")).collect();
    assert_eq!(words, ["Hi", &reply(1)]);
}

#[test]
fn events_may_beat_the_answer_that_names_their_turn() {
    let mut world = World::new(pushing(SavedBy::Both));
    world.server.fail(Route::Start, Fault::Slow(2_000), 1);
    world.send_and_settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_start_whose_answer_is_lost_is_recognised_by_its_events() {
    let mut world = World::new(pushing(SavedBy::Both));
    world.server.fail(Route::Start, Fault::LoseAnswer, 1);
    world.send_and_settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.server.generations.len(), 1);
}

#[test]
fn the_second_of_three_segments_fails_to_save() {
    for fault in [Fault::Refuse(Code::Transient), Fault::Lie(json!(null))] {
        let mut world = segmented();
        world.server.fail(Route::SaveReply, Fault::Spare, 1);
        world.server.fail(Route::SaveReply, fault, 1);
        world.send_and_settle();
        assert_eq!(world.server.texts(), ["Hi", "Reply1. Red", "green blue", "gold end1."]);
        assert_eq!(world.server.count(Route::SaveReply), 4);
        assert_shown_once_and_whole(&mut world);
    }
}

#[test]
fn the_second_of_three_segments_never_arrives() {
    let mut world = segmented();
    world.server.lost_pushes = vec![r#""index":1"#, "delta"];
    world.send_and_settle();
    assert_eq!(world.server.texts(), ["Hi", "Reply1. Red", "green blue", "gold end1."]);
    assert_shown_once_and_whole(&mut world);
}

#[test]
fn when_several_segments_never_arrive_the_whole_text_is_stored() {
    let mut world = segmented();
    world.server.lost_pushes = vec![r#""index":1"#, r#""index":2"#];
    world.send_and_settle();
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
    assert_shown_once_and_whole(&mut world);
}

#[test]
fn a_page_that_begins_inside_a_segmented_reply_is_completed() {
    let mut world = segmented();
    world.config.settings.page_size = 2;
    world.send_and_settle();
    world.open_in_fresh_browser();
    world.settle();
    assert_eq!(world.screen().last().text().replace("\n\n", " "), reply(1));
}

#[test]
fn the_server_starts_a_turn_by_itself_and_its_done_is_missed() {
    for shares_ids in [true, false] {
        let mut world =
            World::with(pushing(SavedBy::Both), |_, server| server.shares_ids = shares_ids);
        world.send_and_settle();
        world.server.lost_pushes = vec!["finish", "gold", "end2"];
        world.start_elsewhere(THREAD, None);
        world.until(|screen| screen.shows("Reply2") && screen.status() == Status::Streaming);
        world.settle();
        world.assert_stored(&["Hi", &reply(1), &reply(2)]);
    }
}

#[test]
fn a_turn_that_was_missed_altogether_appears_on_reconnect() {
    let mut world = World::new(pushing(SavedBy::Both));
    world.settle();
    world.set_linked(false);
    assert_eq!(world.screen().state.as_ref().unwrap().connection, Connection::Reconnecting);
    world.start_elsewhere(THREAD, None);
    world.settle();
    // Servers that never acknowledge a join must not keep the read waiting.
    world.server.fail(Route::Watch, Fault::Hang, 1);
    world.set_linked(true);
    world.wait(2_100);
    world.assert_stored(&[&reply(1)]);
}

#[test]
fn a_reply_that_no_row_holds_is_recovered_from_a_second_store() {
    let mut world = World::with(pushing(SavedBy::Client), |config, server| {
        (config.can.recover_reply, server.keeps_copies) = (true, true);
        server.fail(Route::Recover, Fault::Refuse(Code::Transient), 1);
    });
    world.send_and_watch();
    world.set_linked(false);
    world.wait(2_000);
    world.set_linked(true);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.screen().last().outcome, Outcome::Complete);
}

#[test]
fn a_stop_before_the_turn_has_a_name_still_cancels_it() {
    let mut world = World::new(pushing(SavedBy::Both));
    world.server.fail(Route::Start, Fault::Slow(300), 1);
    world.send("Hi");
    world.wait(150);
    world.stop();
    world.settle();
    assert!(!world.server.generations[0].is_finished);
    world.assert_stored(&["Hi"]);
}

fn delta(seq: u32, text: &str) -> serde_json::Value {
    json!({ "turnKey": "x", "seq": seq, "events": [{ "type": "text-delta", "delta": text }] })
}

fn event(event: &serde_json::Value) -> serde_json::Value {
    json!({ "turnKey": "x", "events": [event] })
}

fn listening() -> World {
    let mut world = World::new(pushing(SavedBy::Client));
    world.settle();
    world.push(&event(&json!({ "type": "start", "messageId": "a" })));
    world
}

#[test]
fn repeated_and_late_events_change_nothing() {
    let mut world = listening();
    let finish = event(&json!({ "type": "finish" }));
    for push in [&delta(0, "A"), &delta(1, "B"), &delta(1, "B"), &finish, &delta(2, "C"), &finish] {
        world.push(push);
    }
    world.settle();
    world.assert_stored(&["AB"]);
}

#[test]
fn a_reply_with_a_hole_in_it_is_never_complete() {
    let mut world = listening();
    for push in [delta(0, "A"), delta(2, "C"), event(&json!({ "type": "finish" }))] {
        world.push(&push);
    }
    world.settle();
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
}

#[test]
fn a_generation_that_starts_over_replaces_its_first_attempt() {
    let mut world = listening();
    world.expect_removal();
    let (restart, finish) = (json!({ "type": "restart" }), json!({ "type": "finish" }));
    for push in [delta(0, "Take the bus"), event(&restart), delta(1, "Walk."), event(&finish)] {
        world.push(&push);
    }
    world.settle();
    world.assert_stored(&["Walk."]);
}

#[test]
fn a_retracted_reply_is_erased_everywhere() {
    for was_finished in [false, true] {
        let mut world = listening();
        world.push(&delta(0, "The code word is plum"));
        if was_finished {
            world.push(&event(&json!({ "type": "finish" })));
        }
        world.wait(1_000);
        world.expect_removal();
        world.push(&event(&json!({ "type": "retract" })));
        world.settle();
        assert_eq!(
            (world.screen().last().text(), world.screen().last().outcome),
            ("".into(), Outcome::Withheld)
        );
        assert!(!world.device.mentions("plum") && world.server.rows().is_empty());
        world.assert_survives_reload();
    }
}

#[test]
fn a_turn_that_is_meant_to_be_silent_just_ends() {
    let mut world = World::new(pushing(SavedBy::Both));
    world.send("Hi");
    world.wait(80);
    world.end_turns_with(&json!({ "type": "finish" }));
    world.wait(200);
    let requests = world.server.requests.len();
    world.settle();
    world.assert_stored(&["Hi"]);
    assert_eq!((world.screen().status(), world.server.requests.len()), (Status::Ready, requests));
}

#[test]
fn a_polled_reply_grows_from_cumulative_previews() {
    let mut world =
        World::with(http(SavedBy::Client), |config, _| config.facts.poll_every_ms = Some(2_000));
    world.settle();
    let preview =
        |text: &str| json!({ "type": "part", "id": "0", "part": { "type": "text", "text": text } });
    world.server.fail(Route::Start, Fault::Lie(json!({ "turnKey": 91 })), 1);
    let polls = [
        json!([]),
        json!([preview("Lis")]),
        json!([preview("L")]),
        json!([preview("Lisbon."), { "type": "finish" }]),
    ];
    for events in polls {
        world.server.fail(Route::Resume, Fault::Lie(json!({ "turnKey": 91, "events": events })), 1);
    }
    world.send("Hi");
    world.wait(9_000);
    world.assert_stored(&["Hi", "Lisbon."]);
}

#[test]
fn the_next_prompt_is_stored_after_all_the_segments_before_it() {
    let mut world = segmented();
    world.send("One");
    world.send("Two");
    world.settle();
    assert_eq!(
        world.server.texts()[..5],
        ["One", "Reply1. Red", "green blue", "gold end1.", "Two"]
    );
}

#[test]
fn a_second_store_that_lags_does_not_replace_what_was_watched() {
    let mut world =
        World::with(pushing(SavedBy::Client), |config, _| config.can.recover_reply = true);
    let mut copy = row("", "assistant", "One moment.");
    copy["metadata"] = json!({ "replykeep": { "outcome": "interrupted" } });
    world.server.fail(Route::Recover, Fault::Lie(copy), 1);
    world.send_and_watch();
    world.crash_server();
    world.settle();
    world.assert_stored(&["Hi", "Reply1. Red green "]);
}

#[test]
fn a_repair_keeps_its_place_in_a_store_that_only_appends() {
    let mut world = World::with(pushing(SavedBy::Both), |config, server| {
        config.facts.prompts.saved_by = SavedBy::Client;
        (config.facts.saves_in_place, config.facts.turn_needs_saved_prompt) = (false, true);
        (server.only_appends, server.saves_prompts, server.saves_replies) = (true, false, false);
    });
    world.send("One");
    world.send("Two");
    world.settle();
    world.assert_stored(&["One", &reply(1), "Two", &reply(2)]);
}

#[test]
fn a_prompt_does_not_wait_for_ever_for_a_link_that_never_comes() {
    let mut world = World::new(pushing(SavedBy::Both));
    world.set_linked(false);
    world.send_and_settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn segments_that_could_not_be_read_back_are_not_stored_again_as_a_whole() {
    let mut world = segmented();
    world.send_and_watch();
    world.server.fail(Route::Read, Fault::Refuse(Code::Auth), 1);
    world.settle();
    world.retry(1);
    world.settle();
    assert_eq!(world.server.texts(), ["Hi", "Reply1. Red", "green blue", "gold end1."]);
    assert_shown_once_and_whole(&mut world);
}

#[test]
fn pushes_that_are_told_again_after_a_reload_are_not_added_on_top() {
    let mut world = listening();
    world.push(&delta(0, "Red, "));
    world.wait(300);
    world.reload();
    for push in [delta(0, "Red, "), delta(1, "green"), event(&json!({ "type": "finish" }))] {
        world.push(&push);
    }
    world.settle();
    world.assert_stored(&["Red, green"]);
    assert_eq!(world.screen().last().outcome, Outcome::Complete);
}

/// A page that got two pushes of a turn that runs on, and has just been reloaded.
fn reloaded_after(second: &str) -> World {
    let mut world = listening();
    world.push(&delta(0, "Red"));
    world.push_text(&delta(1, "@").to_string().replace('@', second));
    world.wait(300);
    world.reload();
    world
}

#[test]
fn pushes_go_on_after_a_reload_from_inside_a_part_and_a_gap_is_noticed() {
    for (next, outcome) in [(2, Outcome::Complete), (5, Outcome::Interrupted)] {
        let mut world = reloaded_after(", ");
        world.push(&delta(next, "green"));
        world.push(&event(&json!({ "type": "finish" })));
        world.settle();
        let last = world.screen().last();
        assert_eq!((last.text(), last.body.parts.len()), ("Red, green".into(), 1));
        assert_eq!(last.outcome, outcome);
    }
}

#[test]
fn an_emoji_that_is_cut_in_two_by_a_reload_is_whole() {
    let mut world = reloaded_after(r" \ud83c");
    world.push_text(&delta(2, "@").to_string().replace('@', r"\udf4b"));
    world.push(&event(&json!({ "type": "finish" })));
    world.settle();
    world.assert_stored(&["Red 🍋"]);
}

#[test]
fn numbers_that_start_again_after_a_server_restart_are_not_taken_for_repeats() {
    let mut world = listening();
    let pushes = [(0, "A", "1"), (1, "B", "1"), (2, "C", "1"), (0, "ABC", "2"), (1, "D", "2")];
    for (seq, text, epoch) in pushes {
        let mut push = delta(seq, text);
        push["epoch"] = json!(epoch);
        world.push(&push);
    }
    world.push(&json!({ "turnKey": "x", "epoch": "2", "events": [{ "type": "finish" }] }));
    world.settle();
    world.assert_stored(&["ABCD"]);
    assert_eq!(world.screen().last().outcome, Outcome::Complete);
}

fn segment(index: usize, text: &str) -> serde_json::Value {
    event(&json!({ "type": "segment", "index": index, "total": 3, "text": text }))
}

#[test]
fn segments_are_shown_in_order_however_they_arrive() {
    for order in [[0, 1, 2], [2, 1, 0], [0, 2, 1], [1, 2, 0]] {
        let (mut world, mut shown) = (listening(), [None; 3]);
        for index in order.into_iter().chain(order) {
            shown[index] = Some(["One.", "Two.", "Three."][index]);
            world.push(&segment(index, shown[index].unwrap()));
            world.wait(5);
            let expected: Vec<&str> = shown.into_iter().flatten().collect();
            assert_eq!(world.screen().last().text(), expected.join("\n\n"));
        }
    }
}

#[test]
fn a_reply_that_lacks_a_segment_and_has_no_whole_text_is_not_complete() {
    let mut world = listening();
    for push in [segment(0, "One."), segment(2, "Three."), event(&json!({ "type": "finish" }))] {
        world.push(&push);
    }
    world.settle();
    world.assert_stored(&["One.\n\nThree."]);
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
}

#[test]
fn segments_that_do_not_add_up_to_the_final_text_give_way_to_one_row() {
    let mut world = listening();
    (0..3).for_each(|index| world.push(&segment(index, "A")));
    world.push(&event(&json!({ "type": "finish", "text": "Something else" })));
    world.settle();
    world.assert_stored(&["Something else"]);
}

#[test]
fn a_segmented_reply_keeps_its_other_parts_and_is_deleted_whole() {
    let mut world = listening();
    let source = json!({ "type": "source-url", "sourceId": "1", "url": "https://example.com" });
    world.push(&event(&json!({ "type": "part", "part": source })));
    (0..3).for_each(|index| world.push(&segment(index, "A")));
    world.push(&event(&json!({ "type": "finish" })));
    world.settle();
    world.open_in_fresh_browser();
    world.settle();
    let body = &world.screen().last().body;
    assert_eq!(
        (body.parts.len(), &body.parts[0].kind[..], &body.metadata),
        (2, "source-url", &None)
    );
    world.discard(0);
    world.settle();
    assert!(world.server.rows().is_empty());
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

#[test]
fn a_turn_that_names_a_reply_which_has_ended_gets_no_second_bubble() {
    let mut world = World::listening(SavedBy::Server);
    world.send_and_settle();
    let id = world.screen().last().id();
    let end = json!({ "type": "finish", "text": reply(1) });
    for (seq, event) in [start(&id), end].iter().enumerate() {
        world.push_event("sequel", Some(seq as u32), event);
        world.wait(10);
    }
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_push_that_a_checkpoint_has_overtaken_is_not_added_to_it() {
    let mut world = World::listening(SavedBy::Server);
    let marks = json!({ "turnKey": "k", "outcome": "streaming" });
    world.store(&[row("q", "user", "Hi"), marked(row("a", "assistant", "One two "), &marks)]);
    world.refetch();
    world.wait(100);
    world.push_event("k", Some(2), &crate::world::delta("two "));
    world.push_event("k", Some(3), &crate::world::delta("three."));
    assert!(!world.screen().shows("two two"), "{}", world.screen());
    world.push_event("k", Some(4), &finish());
    world.edit_store(THREAD, |rows| rows[1] = row("a", "assistant", "One two three."));
    world.settle();
    world.assert_stored(&["Hi", "One two three."]);
}
