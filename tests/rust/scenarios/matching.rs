//! Which row is which message, where ids do not say.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

fn answered(text: &str) -> World {
    let mut world = World::new(unnamed());
    world.send_and_get(&[delta(text), finish()]);
    world
}

/// The store has an older prompt with the same words, and no read has succeeded.
fn after_a_turn_with_unread_rows() -> World {
    let mut world = World::with(unnamed(), |it, _| it.facts.history = History::Last);
    world.store(&[row("1", "user", "Hi"), row("2", "assistant", "Old")]);
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), usize::MAX);
    world.send_and_get(&[delta("New"), finish()]);
    world
}

#[test]
fn rows_that_were_only_read_stay_the_same_messages_under_new_ids() {
    let mut world = World::new(http(SavedBy::Server));
    world.seed_turns(1);
    world.settle();
    world.edit_store(THREAD, |rows| (rows[0]["id"], rows[1]["id"]) = (json!(8), json!(9)));
    world.refetch();
    world.settle();
    world.assert_stored(&["Question 0", "Answer 0"]);
}

#[test]
fn a_growing_row_with_no_id_stays_one_message() {
    let mut world = World::new(unnamed());
    let mut growing = row("", "assistant", "One");
    growing["parts"][0]["state"] = json!("streaming");
    world.store(&[row("", "user", "Hi"), growing]);
    world.wait(200);
    world.edit_store(THREAD, |rows| rows[1] = row("", "assistant", "One two"));
    world.settle();
    world.assert_stored(&["Hi", "One two"]);
}

#[test]
fn a_row_with_the_start_of_a_reply_is_not_shown_beside_it() {
    let mut world = answered("One two");
    world.store(&[row("1", "user", "Hi"), row("2", "assistant", "One")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "One two"]);
    assert_eq!(world.states(), [Confirmed, Unsaved]);
}

#[test]
fn a_row_that_merely_has_a_replys_letters_does_not_replace_it() {
    for events in [&[delta("No"), finish()][..], &[delta("No")]] {
        let mut world = World::new(unnamed());
        world.send_and_get(events);
        world.store(&[row("1", "user", "Hi"), row("2", "assistant", "Never mind, go on")]);
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", "No", "Never mind, go on"]);
        assert_eq!(world.states(), [Confirmed, Unsaved, Confirmed]);
    }
}

#[test]
fn a_prompt_that_never_arrived_is_not_answered_by_some_other_reply() {
    let mut world = World::with(unnamed(), |it, _| it.facts.history = History::Last);
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.settle();
    world.store(&[row("1", "assistant", "Reminder")]);
    world.send_and_settle();
    assert_eq!(world.screen().error().unwrap().code, Code::Unknown);
    let prompt = world.screen().bubbles.iter().find(|it| it.text() == "Hi").unwrap();
    assert_eq!(prompt.status(), (Outcome::Failed, Unsaved));
}

#[test]
fn the_last_step_of_a_reply_confirms_it_and_hides_no_row_before_it() {
    let mut world = World::new(unnamed());
    let second = json!({ "type": "text-delta", "id": "1", "delta": "Found" });
    let source = json!({ "type": "source-url", "sourceId": "s", "url": "about:blank" });
    world.send_and_get(&[delta("Looking. "), second, source, finish()]);
    let replies = [row("2", "assistant", "Notice"), row("3", "assistant", "Found")];
    world.store(&[row("1", "user", "Hi")]);
    world.store(&replies);
    world.server.ever_stored.insert("Looking.Found".into());
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "Notice", "Looking. Found"]);
    assert!(world.screen().is_all(Confirmed));
}

#[test]
fn a_second_row_of_the_same_turn_is_a_message_of_its_own() {
    let mut world = World::new(pushing(SavedBy::Server));
    world.send_and_pause();
    let mut extra = row("extra", "assistant", "Anything else?");
    extra["metadata"] = json!({ "replykeep": { "turnKey": "k0" } });
    world.store(&[row("reply0", "assistant", "One"), extra]);
    world.say(&[delta("One"), finish()]);
    world.wait(1_000);
    world.assert_stored(&["Hi", "One", "Anything else?"]);
}

#[test]
fn a_reply_that_lost_only_its_finish_is_complete_once_a_store_has_the_same_text() {
    let mut world = World::new(unnamed());
    world.send_and_get(&[delta("One")]);
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
    world.store(&[row("1", "user", "Hi"), row("2", "assistant", "One")]);
    world.settle();
    assert_eq!(world.screen().last().status(), (Outcome::Complete, Confirmed));

    let mut world = World::with(pushing(SavedBy::Client), |config, server| {
        (config.can.recover_reply, server.keeps_copies) = (true, true);
        server.lost_pushes = vec!["finish"];
    });
    world.send_and_settle();
    assert_eq!(world.screen().last().status(), (Outcome::Complete, Confirmed));
}

#[test]
fn a_segment_past_the_total_does_not_stand_in_for_a_missing_one() {
    let mut world = World::new(http(SavedBy::Server));
    for index in [0, 2] {
        let mut segment = row(&format!("a:{index}"), "assistant", "Piece");
        let mark = json!({ "of": "a", "index": index, "total": 2 });
        segment["metadata"] = json!({ "replykeep": { "segment": mark } });
        world.store(&[segment]);
    }
    world.settle();
    assert_eq!(world.screen().last().outcome, Outcome::Interrupted);
}

#[test]
fn a_saved_row_is_marked_with_its_turn_key_if_it_has_one_and_else_not_at_all() {
    for sends_segments in [false, true] {
        let mut world =
            World::with(pushing(SavedBy::Client), |_, it| it.sends_segments = sends_segments);
        world.send_and_settle();
        let rows = world.server.rows();
        assert_eq!(rows[0].get("metadata"), None);
        assert_eq!(rows.len(), if sends_segments { 4 } else { 2 });
        assert!(rows[1..].iter().all(|row| row["metadata"]["replykeep"]["turnKey"] == "k0"));
    }
}

#[test]
fn a_turn_that_has_not_started_claims_no_row() {
    let mut world = World::new(pushing(SavedBy::Client));
    world.set_linked(false);
    world.send("Hi");
    world.wait(1_000);
    world.store(&[row("other", "assistant", "Reminder")]);
    world.refetch();
    world.wait(1_000);
    assert_eq!(world.screen().texts(), ["Reminder", "Hi"]);
    world.set_linked(true);
    world.settle();
    world.assert_stored(&["Reminder", "Hi", &reply(1)]);
}

#[test]
fn a_turn_that_was_lost_does_not_take_the_rows_of_its_repetition() {
    let mut world = answered("OK");
    world.wait(10_000);
    world.send_and_get(&[delta("OK"), finish()]);
    world.store(&[row("1", "user", "Hi"), row("2", "assistant", "OK")]);
    world.settle();
    assert_eq!(world.states(), [Unsaved, Unsaved, Confirmed, Confirmed]);
}

#[test]
fn a_row_after_the_next_prompt_is_not_taken_for_the_start_of_an_earlier_reply() {
    let mut world = World::with(unnamed(), |it, _| it.facts.history = History::Last);
    world.send_and_get(&[delta("One two"), finish()]);
    world.send_and_get(&[delta("Other"), finish()]);
    world.store(&[row("1", "user", "Hi"), row("2", "user", "Hi"), row("3", "assistant", "One")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "One two", "Hi", "Other", "One"]);
}

#[test]
fn a_prompt_that_was_never_sent_does_not_widen_the_search_for_one_that_was() {
    let mut world = after_a_turn_with_unread_rows();
    world.set_online(false);
    world.send("Unsent");
    world.stop();
    world.set_online(true);
    world.settle();
    world.server.faults.clear();
    world.store(&[row("3", "user", "Hi"), row("4", "assistant", "New")]);
    world.retry(0);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "Old", "Hi", "New", "Unsent"]);
    assert_eq!(world.server.rows().len(), 4);
}

#[test]
fn segments_belong_together_whether_or_not_each_names_its_turn() {
    let mut world = World::new(http(SavedBy::Server));
    for (index, text, key) in [(0, "One", None), (1, "two", Some("k"))] {
        let mut segment = row(&format!("a:{index}"), "assistant", text);
        let mark = json!({ "of": "a", "index": index, "total": 2 });
        segment["metadata"] = json!({ "replykeep": { "segment": mark, "turnKey": key } });
        world.store(&[segment]);
    }
    world.settle();
    assert_eq!(world.screen().texts(), ["One\n\ntwo"]);
}

#[test]
fn a_reply_is_confirmed_under_either_of_its_ids_and_the_servers_counts_first() {
    for (under_ours, under_theirs) in [("One", None), ("One, outdated", Some("One"))] {
        let mut world = World::new(unnamed());
        let name = json!({ "type": "start", "messageId": "theirs" });
        world.send_and_get(&[delta("One"), name, finish()]);
        world.store(&[
            row("1", "user", "Hi"),
            row(&world.screen().last().id(), "assistant", under_ours),
        ]);
        world.store(under_theirs.map(|text| row("theirs", "assistant", text)).as_slice());
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", "One"]);
        assert!(world.screen().is_all(Confirmed));
    }
}

#[test]
fn a_prompt_that_was_stopped_as_its_start_was_due_does_not_widen_the_search() {
    let mut world = after_a_turn_with_unread_rows();
    world.send("Unsent");
    world.stop();
    world.settle();
    world.server.faults.clear();
    world.store(&[row("3", "user", "Hi"), row("4", "assistant", "New")]);
    world.retry(0);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "Old", "Hi", "New", "Unsent"]);
}

#[test]
fn an_escaped_row_of_an_unfinished_reply_is_a_rewrite_and_fills_no_hole() {
    for stored in ["Salt &amp; pepper", "Salt &amp; pepper too"] {
        let mut world = World::with(pushing(SavedBy::Server), |_, it| it.saves_replies = false);
        world.send_and_pause();
        world.say(&[delta("Salt & pepper")]);
        world.stop();
        world.wait(200);
        world.expect_removal();
        world.store(&[row(&world.screen().last().id(), "assistant", stored)]);
        world.refetch();
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", stored]);
        assert_eq!(world.noticed(NoticeKind::Rewritten), 1, "{stored}");
        assert!(world.device.mentions("Salt & pepper"));
    }
}

#[test]
fn a_prompt_whose_save_named_its_row_takes_no_other() {
    let mut world = World::new(append_only());
    world.settle();
    world.server.fail(Route::SavePrompt, Fault::Lie(json!({ "id": "ours" })), 1);
    world.send("Hi");
    world.wait(150);
    world.edit_store(THREAD, |rows| rows.insert(0, row("theirs", "user", "Hi")));
    world.settle();
    let prompts = world.screen().bubbles.iter().filter(|it| it.text() == "Hi");
    assert_eq!(prompts.map(|it| it.save.state).collect::<Vec<_>>(), [Confirmed, Unsaved]);
}

#[test]
fn a_prompt_whose_save_was_refused_takes_no_row() {
    for set_up in [append_only(), http(SavedBy::Client)] {
        let mut world = World::new(set_up);
        world.server.fail(Route::SavePrompt, Fault::Refuse(Code::Permanent), 1);
        world.send_and_settle();
        world.store(&[row("theirs", "user", "Hi")]);
        world.refetch();
        world.settle();
        let prompts = world.screen().bubbles.iter().filter(|it| it.text() == "Hi");
        assert_eq!(prompts.map(|it| it.save.state).collect::<Vec<_>>(), [Confirmed, Unsaved]);
    }
}

#[test]
fn a_refusal_rules_out_a_row_only_if_no_earlier_start_can_have_arrived() {
    for (is_first, prompts) in [(true, 2), (false, 1)] {
        let mut world = World::with(unnamed(), |it, _| it.facts.idempotent_turns = true);
        world.settle();
        world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), usize::from(!is_first));
        let code = if is_first { Code::Auth } else { Code::Permanent };
        world.server.fail(Route::Start, Fault::Refuse(code), 1);
        world.send_and_settle();
        world.store(&[row("1", "user", "Hi")]);
        world.refetch();
        world.settle();
        assert_eq!(world.screen().texts(), vec!["Hi"; prompts]);
    }
}

#[test]
fn a_row_with_its_words_does_not_confirm_a_prompt_whose_own_may_yet_come() {
    let mut world = World::with(http(SavedBy::Server), |_, it| it.saves_prompts = false);
    world.send_and_pause();
    world.store(&[row("theirs", "user", "Hi")]);
    world.refetch();
    world.wait(200);
    assert_eq!(world.states()[0], Pending);
    world.store(&[row(&world.screen().bubbles[0].id(), "user", "Hi")]);
    world.refetch();
    world.wait(200);
    assert_eq!(world.states()[..2], [Confirmed, Confirmed]);
    assert_eq!(world.screen().bubbles[0].id(), "theirs");
}

#[test]
fn a_store_that_keeps_our_ids_confirms_no_prompt_by_its_words() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.send_and_get(&[finish()]);
    world.store(&[row("other", "user", "Hi")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1), "Hi", "Hi"]);
    assert_eq!(world.states().iter().filter(|it| **it == Unsaved).count(), 1);
}

fn regenerate_and_get(world: &mut World, events: &[Value]) {
    world.server.fail(Route::Start, Fault::Stream(sse(events)), 1);
    world.regenerate(None);
    world.wait(200);
}

fn answered_and_stored(text: &str) -> World {
    let mut world = answered(text);
    world.store(&[row("1", "user", "Hi"), row("2", "assistant", text)]);
    world.settle();
    world
}

#[test]
fn a_reply_that_has_come_back_does_not_take_a_new_row_that_begins_with_its_words() {
    let mut world = answered_and_stored("Yes");
    regenerate_and_get(&mut world, &[json!({ "type": "error", "errorText": "No luck." })]);
    world.edit_store(THREAD, |rows| rows.truncate(1));
    world.settle();
    world.store(&[row("3", "assistant", "Yes and no")]);
    world.refetch();
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "Yes", "Yes and no"]);
}

#[test]
fn the_late_row_of_a_prompt_that_has_been_edited_is_not_shown_beside_the_edit() {
    let mut world = answered("One");
    world.server.fail(Route::Start, Fault::Stream(sse(&[delta("Two"), finish()])), 1);
    world.edit(0, "Edited");
    world.wait(1_000);
    world.store_texts(&[("user", "Hi"), ("assistant", "One")]);
    world.store_texts(&[("user", "Edited"), ("assistant", "Two")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Edited", "Two"]);
}

#[test]
fn a_regeneration_is_found_after_a_copy_of_its_prompt_that_was_read_first() {
    let mut world = answered_and_stored("Old");
    regenerate_and_get(&mut world, &[delta("New"), finish()]);
    world.store(&[row("3", "user", "Hi")]);
    world.refetch();
    world.wait(200);
    world.store(&[row("4", "assistant", "New")]);
    world.settle();
    assert_eq!(world.screen().texts().iter().filter(|it| *it == "New").count(), 1);
    assert!(world.screen().is_all(Confirmed), "{}", world.screen());
}

#[test]
fn a_regeneration_with_an_id_is_not_confirmed_by_anothers_with_its_words() {
    let mut world = World::with(http(SavedBy::Server), |it, _| it.facts.history = History::Last);
    world.send_and_settle();
    world.store_texts(&[("user", "From a phone"), ("assistant", "Old")]);
    world.refetch();
    world.settle();
    regenerate_and_get(&mut world, &[start("ours"), delta("New"), finish()]);
    world.edit_store(THREAD, |rows| rows[3] = row("theirs", "assistant", "New"));
    world.settle();
    let ours = world.screen().bubbles.iter().find(|it| it.id() == "ours").unwrap();
    assert_eq!(ours.save.state, Unsaved);
}

#[test]
fn a_regeneration_does_not_take_the_reply_to_a_later_prompt() {
    let mut world = answered_and_stored("Old");
    regenerate_and_get(&mut world, &[delta("Yes"), finish()]);
    world.store(&[row("3", "user", "From a phone")]);
    world.refetch();
    world.wait(200);
    world.store(&[row("4", "assistant", "Yes and no")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "Yes", "From a phone", "Yes and no"]);
}

#[test]
fn the_start_of_a_reply_is_not_taken_for_a_regeneration_that_said_nothing() {
    let mut world = answered("One two");
    world.store(&[row("1", "user", "Hi")]);
    world.settle();
    regenerate_and_get(&mut world, &[]);
    world.store(&[row("2", "assistant", "One")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "One two"]);
}

#[test]
fn a_reply_whose_prompt_was_lost_does_not_take_the_answer_to_another() {
    let mut world = World::new(unnamed());
    world.store_texts(&[("user", "From a phone")]);
    world.settle();
    world.send_and_get(&[delta("Yes"), finish()]);
    world.store_texts(&[("assistant", "Yes and no")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["From a phone", "Hi", "Yes", "Yes and no"]);
    assert_eq!(world.states(), [Confirmed, Unsaved, Unsaved, Confirmed]);
}

#[test]
fn a_reply_that_an_edit_has_stopped_does_not_take_an_answer_to_the_edit() {
    let mut world = World::with(http(SavedBy::Server), |_, it| {
        (it.saves_replies, it.truncates) = (false, true);
    });
    world.send_and_pause();
    world.say(&[delta("Yes")]);
    world.server.scripts.push_back(vec![delta("Two"), finish()]);
    world.edit(0, "Edited");
    world.pause_model(false);
    world.until(|screen| screen.shows("Two"));
    world.store_texts(&[("assistant", "Yes and no")]);
    world.store(&[row(&world.screen().last().id(), "assistant", "Two")]);
    world.settle();
    assert!(world.screen().shows("Yes and no"), "{}", world.screen());
    world.switch(0, 0);
    assert_eq!(world.screen().texts()[..2], ["Hi", "Yes"]);
}

#[test]
fn a_replaced_reply_does_not_reach_past_an_edit_that_the_store_has_appended() {
    let mut world = World::new(unnamed());
    world.send_and_get(&[delta("Yes")]);
    world.store_texts(&[("user", "Hi")]);
    world.settle();
    world.server.fail(Route::Start, Fault::Stream(sse(&[delta("Two"), finish()])), 1);
    world.edit(0, "Edited");
    world.wait(1_000);
    world.store_texts(&[("user", "Edited"), ("assistant", "Yes and no"), ("assistant", "Two")]);
    world.settle();
    assert!(world.screen().shows("Yes and no"), "{}", world.screen());
}

#[test]
fn a_lost_prompt_does_not_take_a_row_that_is_turns_after_its_reply() {
    let mut world = World::new(unnamed());
    world.store_texts(&[("user", "First")]);
    world.settle();
    world.send_and_get(&[start("One"), delta("One"), finish()]);
    world.store_texts(&[("assistant", "One"), ("user", "Ho"), ("assistant", "Two")]);
    world.store_texts(&[("user", "Hi")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["First", "Hi", "One", "Ho", "Two", "Hi"]);
    assert_eq!(world.states()[1], Unsaved);
}

#[test]
fn of_two_prompts_with_the_same_words_a_row_goes_to_the_one_that_nothing_has_overtaken() {
    let mut world = World::with(unnamed(), |it, _| it.facts.history = History::Last);
    world.store_texts(&[("assistant", "Welcome")]);
    world.settle();
    world.send_and_get(&[delta("One"), finish()]);
    world.store_texts(&[("assistant", "Reminder")]);
    world.refetch();
    world.wait(50);
    world.send_and_get(&[delta("Two"), finish()]);
    world.store_texts(&[("user", "Hi")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Welcome", "Hi", "One", "Reminder", "Hi", "Two"]);
    assert_eq!(world.states(), [Confirmed, Unsaved, Unsaved, Confirmed, Confirmed, Unsaved]);
}

#[test]
fn of_two_rows_with_a_prompts_words_its_own_is_the_one_before_its_replys_text() {
    let mut world = World::with(unnamed(), |it, _| it.facts.history = History::Last);
    world.store_texts(&[("assistant", "Welcome")]);
    world.settle();
    world.store(&[row("1", "user", "Hi"), row("2", "assistant", "Ask me tomorrow")]);
    world.store(&[row("3", "user", "Hi"), row("4", "assistant", "Fifty kilos")]);
    world.send_and_get(&[delta("Fifty kilos"), finish()]);
    world.settle();
    world.assert_stored(&["Welcome", "Hi", "Ask me tomorrow", "Hi", "Fifty kilos"]);
}

#[test]
fn a_new_reply_keeps_its_row_from_a_deleted_one_with_the_same_words() {
    let mut world = World::with(pushing(SavedBy::Server), |_, it| it.shares_ids = false);
    world.store(&[row("1", "user", "Hi"), row("2", "assistant", "OK")]);
    world.settle();
    world.expect_removal();
    world.edit_store(THREAD, |rows| *rows = vec![row("1", "user", "Edited on a phone")]);
    world.push_event("k", None, &delta("OK"));
    world.wait(100);
    world.store(&[row("3", "assistant", "OK")]);
    world.push_event("k", None, &finish());
    world.settle();
    world.assert_stored(&["Edited on a phone", "OK"]);
    assert_eq!(world.screen().missing, ["OK"]);
}

#[test]
fn a_reply_does_not_pass_for_the_answer_to_an_edit_from_elsewhere() {
    let mut world = answered_and_stored("OK");
    world.expect_removal();
    let edited = vec![row("1", "user", "Edited on a phone"), row("3", "assistant", "OK")];
    world.edit_store(THREAD, |rows| *rows = edited);
    world.refetch();
    world.settle();
    world.assert_stored(&["Edited on a phone", "OK"]);
    assert_eq!(world.screen().missing, ["OK"]);
}

#[test]
fn a_row_with_just_the_end_of_a_reply_is_its_last_step_though_no_step_was_marked() {
    let mut world = World::new(unnamed());
    let (whole, end) = ("Looking. It is on the second shelf.", "It is on the second shelf.");
    world.send_and_get(&[delta(whole), finish()]);
    world.store(&[row("1", "user", "Hi"), row("2", "assistant", end)]);
    world.server.ever_stored.insert(whole.replace(' ', ""));
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", whole]);
    assert_eq!(world.screen().last().save.state, Confirmed);
    assert_eq!(world.screen().last().save.local_only, Some(vec!["text".to_owned()]));
}

#[test]
fn of_two_rows_with_a_messages_words_the_one_with_its_metadata_is_its_own() {
    let numbered = |id: &str, role: &str, number: u32| {
        let mut row = row(id, role, "Hi");
        row["metadata"] = json!({ "number": number });
        row
    };
    let numbers = |world: &World| -> Vec<Value> {
        let bubbles = world.screen().bubbles.iter();
        bubbles.map(|it| json!([it.id(), value(&it.body.metadata)["number"]])).collect()
    };
    let mut world = World::new(unnamed());
    let about = json!({ "type": "message-metadata", "messageMetadata": { "number": 3 } });
    world.server.fail(Route::Start, Fault::Stream(sse(&[about, delta("Hi"), finish()])), 1);
    let message = numbered("p", "user", 1);
    let send = json!({ "message": message, "turnId": "t", "replyId": "r", "options": {} });
    world.command(&json!({ "send": send }));
    world.wait(200);
    world.store(&[
        numbered("w", "user", 1),
        numbered("x", "assistant", 3),
        numbered("y", "assistant", 4),
    ]);
    world.edit_store(THREAD, |rows| rows.insert(0, numbered("v", "user", 2)));
    world.settle();
    assert_eq!(json!(numbers(&world)), json!([["v", 2], ["p", 1], ["r", 3], ["y", 4]]));
}
