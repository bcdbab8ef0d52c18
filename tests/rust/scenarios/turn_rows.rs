//! A turn stays whole and in order, whatever the order, the ids and the number of its rows.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

/// Stores only what the test does, and is sent only the last prompt.
fn scripted(page_size: u32) -> World {
    World::with(unnamed(), |config, _| {
        (config.facts.history, config.settings.page_size) = (History::Last, page_size);
    })
}

/// Sends a prompt that gets a reply with this id and text. Returns the rows of the two.
fn turn(world: &mut World, prompt: &str, reply: &str) -> [Value; 2] {
    let events = [start(reply), delta(reply), finish()];
    world.server.fail(Route::Start, Fault::Stream(sse(&events)), 1);
    world.send(prompt);
    world.wait(200);
    let bubble = world.screen().bubbles.iter().rfind(|it| it.text() == prompt).unwrap();
    [row(&bubble.id(), "user", prompt), row(reply, "assistant", reply)]
}

fn first_step(id: &str, text: &str) -> Value {
    let mut row = row(id, "assistant", text);
    let call = json!({
        "type": "tool-x", "toolCallId": id, "state": "output-available", "input": {}, "output": 1,
    });
    row["parts"].as_array_mut().unwrap().push(call);
    row
}

fn read_again(world: &mut World) {
    world.refetch();
    world.settle();
}

#[test]
fn a_prompt_that_is_stored_after_later_turns_stays_before_its_reply() {
    let mut world = scripted(100);
    let [late, one] = turn(&mut world, "A", "One");
    let [prompt, two] = turn(&mut world, "B", "Two");
    world.store(&[one, prompt, two, late]);
    world.settle();
    assert_eq!(world.screen().texts(), ["A", "One", "B", "Two"]);
    assert!(world.screen().is_all(Confirmed));
    world.assert_survives_reload();
}

#[test]
fn a_window_that_begins_at_a_late_row_says_nothing_of_the_turns_shown_after_it() {
    let mut world = scripted(100);
    let [late, one] = turn(&mut world, "A", "One");
    let [prompt, two] = turn(&mut world, "B", "Two");
    world.store(&[one, prompt, two, late.clone()]);
    world.settle();
    let [prompt, three] = turn(&mut world, "C", "Three");
    world.server.fail(Route::Read, Fault::Lie(json!([late, prompt, three])), usize::MAX);
    world.server.ever_stored.extend(["C".into(), "Three".into()]);
    world.reload();
    world.settle();
    assert_eq!(world.screen().texts(), ["A", "One", "B", "Two", "C", "Three"]);
    assert!(world.screen().is_all(Confirmed));
}

#[test]
fn a_prompt_that_is_stored_late_does_not_turn_the_page_round() {
    let mut world = scripted(100);
    world.send_and_get(&[finish()]);
    let late = row(&world.screen().bubbles[0].id(), "user", "Hi");
    let [prompt, _] = turn(&mut world, "B", "Two");
    world.store(&[prompt, row("x", "assistant", "First"), row("y", "assistant", "Second")]);
    world.settle();
    world.store(&[late]);
    read_again(&mut world);
    assert_eq!(world.screen().texts(), ["B", "Two", "First", "Second", "Hi"]);
}

#[test]
fn a_repeated_reply_does_not_turn_the_page_round() {
    let mut world = scripted(2);
    for (prompt, streamed, id) in [("A", "OK", "x"), ("B", "O", "y")] {
        world.server.fail(Route::Start, Fault::Stream(sse(&[delta(streamed), finish()])), 1);
        world.send(prompt);
        world.store(&[row(&world.screen().last().id(), "user", prompt)]);
        world.wait(1_000);
        world.store(&[row(id, "assistant", "OK")]);
        world.settle();
    }
    world.assert_stored(&["A", "OK", "B", "OK"]);
}

#[test]
fn older_pages_end_where_before_is_ignored_and_the_first_row_is_not_shown() {
    let mut world = scripted(2);
    let [_, one] = turn(&mut world, "A", "One");
    world.store(&[one]);
    world.settle();
    let events = [start("Two"), delta("Two"), finish()];
    world.server.fail(Route::Start, Fault::Stream(sse(&events)), 1);
    world.regenerate(None);
    world.store(&[row("Two", "assistant", "Two")]);
    world.server.fail(Route::Read, Fault::Lie(json!(world.server.rows())), usize::MAX);
    world.settle();
    world.reload();
    world.settle();
    world.command(&json!("loadOlder"));
    world.settle();
    assert!(!world.screen().state.as_ref().unwrap().has_older);
}

#[test]
fn a_page_that_begins_among_the_steps_of_a_reply_does_not_show_them_as_all_of_it() {
    let turn = |n: &str| {
        let last = row(&format!("b{n}"), "assistant", "Found");
        [row(&format!("q{n}"), "user", "Hi"), first_step(&format!("a{n}"), "Looking"), last]
    };
    let mut world = World::with(unnamed(), |config, _| config.settings.page_size = 4);
    world.server.ever_stored.insert("LookingFound".into());
    world.store(&[turn("0"), turn("1")].concat());
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "LookingFound"]);
    world.command(&json!("loadOlder"));
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "LookingFound", "Hi", "LookingFound"]);
}

#[test]
fn a_read_that_lacks_a_last_step_does_not_join_two_replies() {
    let mut world = World::new(unnamed());
    world.server.ever_stored.insert("LookingFound".into());
    let steps = [first_step("a", "Looking"), row("b", "assistant", "Found")];
    world.store(&[row("q", "user", "Hi")]);
    world.store(&steps);
    world.store(&[row("c", "assistant", "Reminder")]);
    world.settle();
    let mut rows = world.server.rows();
    rows.remove(2);
    world.server.fail(Route::Read, Fault::Lie(json!(rows)), 1);
    read_again(&mut world);
    assert_eq!(world.screen().texts(), ["Hi", "LookingFound", "Reminder"]);
}

#[test]
fn a_reply_with_steps_is_not_saved_over_rows_that_a_cache_hides() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.saves_replies = false);
    world.settle();
    world.server.ever_stored.insert("LookingFound".into());
    world.server.fail(Route::Read, Fault::Lie(json!([])), usize::MAX);
    let events =
        [vec![start("a")], step("Looking"), call("a"), result("a"), step("Found"), vec![finish()]];
    world.send_and_get(&events.concat());
    world.store(&[row(&world.screen().bubbles[0].id(), "user", "Hi")]);
    world.store(&[first_step("a", "Looking"), row("b", "assistant", "Found")]);
    world.server.faults.clear();
    world.server.fail(Route::Read, Fault::Lie(json!(world.server.rows()[..1])), usize::MAX);
    world.wait(60_000);
    world.server.faults.clear();
    world.settle();
    assert_eq!(world.server.texts(), ["Hi", "Looking", "Found"]);
    assert!(world.screen().is_all(Confirmed));
}

#[test]
fn a_queued_prompt_waits_for_the_id_that_the_store_gives_the_reply_before_it() {
    let mut world = World::with(http(SavedBy::Server), |_, server| {
        (server.shares_ids, server.save_delay_ms) = (false, 300);
    });
    world.send("One");
    world.send("Two");
    world.settle();
    let stored = world.server.rows().into_iter().find(|it| it["role"] == "assistant").unwrap();
    let id = stored["id"].to_string();
    assert_eq!(world.server.generations[1].messages[1]["id"], id.trim_matches('"'));
}

#[test]
fn a_queued_prompt_goes_once_that_reply_is_known_to_be_absent() {
    let mut world = World::with(http(SavedBy::Server), |_, server| {
        (server.shares_ids, server.saves_replies) = (false, false);
    });
    world.send("One");
    world.send("Two");
    world.wait(2 * world.config.settings.absent_span_ms);
    assert_eq!(world.screen().texts(), ["One", &reply(1), "Two", &reply(2)]);
}

#[test]
fn an_edit_to_a_row_that_was_matched_by_place_leaves_our_text_on_the_device() {
    let mut world = scripted(100);
    world.send_and_get(&[delta("Ours"), finish()]);
    world.store(&[row("1", "user", "Hi"), row("2", "assistant", "Ours")]);
    world.settle();
    world.reload();
    world.edit_store(THREAD, |rows| rows[1] = row("2", "assistant", "Something else"));
    world.settle();
    world.assert_stored(&["Hi", "Something else"]);
    assert_eq!(world.header(&world.screen().last().id())["received"], "Ours");
}

#[test]
fn another_devices_regeneration_with_the_same_words_is_a_new_message() {
    let mut world = World::new(http(SavedBy::Server));
    world.seed_turns(2);
    world.settle();
    world.expect_removal();
    world.edit_store(THREAD, |rows| rows[1]["id"] = json!("other"));
    read_again(&mut world);
    assert_eq!(world.screen().bubbles[1].id(), "other");
    assert_eq!(world.screen().missing, ["Answer 0"]);
}

#[test]
fn a_prompt_whose_save_was_refused_is_not_confirmed_by_anothers_with_its_words() {
    let mut world = World::new(append_only());
    world.settle();
    world.store(&[row("other", "user", "Hi")]);
    world.server.fail(Route::SavePrompt, Fault::Refuse(Code::Transient), 1);
    world.server.fail(Route::Read, Fault::Stale(HOUR_MS), 1);
    world.send_and_settle();
    world.assert_stored(&["Hi", "Hi", &reply(1)]);
}

#[test]
fn a_row_that_is_cut_short_and_marked_is_not_shown_beside_its_reply() {
    let mut world = scripted(100);
    world.send_and_get(&[delta("Salt & pepper to taste"), finish()]);
    world.store(&[row("1", "user", "Hi"), row("2", "assistant", "Salt &amp; pepper…")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "Salt & pepper to taste"]);
    assert_eq!(world.states(), [Confirmed, Unsaved]);
}

#[test]
fn a_discarded_prompt_does_not_return_as_an_escaped_row() {
    let mut world = World::with(unnamed(), |it, _| it.facts.prompts.idempotent = false);
    turn(&mut world, "Salt & pepper", "One");
    world.discard(0);
    world.store(&[row("1", "user", "Salt &amp; pepper")]);
    read_again(&mut world);
    assert_eq!(world.screen().texts(), ["One"]);
    assert!(world.server.rows().is_empty());
}

#[test]
fn an_edited_prompt_does_not_have_anothers_row_with_its_words_deleted() {
    let mut world = World::new(http(SavedBy::Client));
    world.settle();
    world.server.fail(Route::SavePrompt, Fault::Lie(Value::Null), 1);
    world.send_and_watch();
    world.edit(0, "Edited");
    world.until(|screen| screen.shows("Reply2"));
    world.store(&[row("other", "user", "Hi")]);
    world.settle();
    assert!(world.server.texts().contains(&"Hi".to_owned()));
    assert!(world.screen().shows("Hi"));
}

#[test]
fn a_first_page_that_begins_at_a_last_step_leaves_it_to_the_page_before() {
    let (last, next) = (row("y", "assistant", "Found"), row("q", "user", "Next"));
    let rows = vec![row("p", "user", "Hi"), first_step("x", "Looking. "), last, next];
    let mut world = World::opened_on(http(SavedBy::Server), 2, rows);
    assert_eq!(world.screen().texts(), ["Next"]);
    world.server.ever_stored.insert("Looking.Found".into());
    world.command(&json!("loadOlder"));
    world.settle();
    assert_eq!(world.screen().texts()[world.screen().bubbles.len() - 2], "Looking. Found");
}

#[test]
fn a_reply_that_is_discarded_in_its_first_step_takes_the_later_ones_along() {
    let mut world = scripted(100);
    world.send_and_get(&[start("x"), delta("Looking. ")]);
    let prompt = row(&world.screen().bubbles[0].id(), "user", "Hi");
    world.discard(1);
    world.wait(200);
    world.store(&[prompt, first_step("x", "Looking. "), row("y", "assistant", "Found")]);
    read_again(&mut world);
    world.assert_stored(&["Hi"]);
}

#[test]
fn two_replies_that_clients_have_saved_are_never_steps_of_one() {
    let (one, two) = (first_step("x", "One"), row("y", "assistant", "Two"));
    let rows = vec![row("p", "user", "A"), row("q", "user", "B"), one, two];
    let world = World::opened_on(http(SavedBy::Client), 100, rows);
    assert_eq!(world.screen().texts(), ["A", "B", "One", "Two"]);
}

#[test]
fn a_prompt_that_we_save_after_the_servers_reply_does_not_turn_a_page_round() {
    let mut world =
        World::with(unnamed(), |config, _| config.facts.prompts.saved_by = SavedBy::Client);
    world.settle();
    let events = [start("One"), delta("One"), finish()];
    world.server.fail(Route::Start, Fault::Stream(sse(&events)), 1);
    world.server.fail(Route::SavePrompt, Fault::Lie(Value::Null), 1);
    world.send("A");
    world.wait(200);
    world.store(&[
        row("One", "assistant", "One"),
        row(&world.screen().bubbles[0].id(), "user", "A"),
    ]);
    world.store_texts(&[("user", "B"), ("assistant", "Two")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["A", "One", "B", "Two"]);
}

#[test]
fn a_prompt_finds_its_row_on_an_older_page_beside_that_of_its_reply() {
    let mut world = scripted(2);
    let [_, one] = turn(&mut world, "A", "One");
    let [_, two] = turn(&mut world, "B", "Two");
    world.settle();
    world.store(&[row("1", "user", "A"), one, row("2", "user", "B"), two]);
    read_again(&mut world);
    world.command(&json!("loadOlder"));
    world.settle();
    world.assert_stored(&["A", "One", "B", "Two"]);
}

#[test]
fn a_larger_page_reaches_past_all_the_rows_that_are_shown() {
    let turn = |n| {
        [
            row(&format!("p{n}"), "user", "Hi"),
            first_step(&format!("x{n}"), "One"),
            row(&format!("y{n}"), "assistant", "Two"),
        ]
    };
    let rows: Vec<Value> = (0..3).flat_map(turn).collect();
    let newest = json!({ "messages": rows[7..], "hasOlder": true });
    let mut world = scripted(2);
    world.server.ever_stored.insert("OneTwo".into());
    world.store(&rows);
    world.settle();
    world.command(&json!("export"));
    world.settle();
    world.reload();
    world.settle();
    let has_older = |world: &World| world.screen().state.as_ref().unwrap().has_older;
    assert!(has_older(&world) && world.screen().bubbles.len() == 6);
    world.server.fail(Route::Read, Fault::Lie(newest), 1);
    world.command(&json!("loadOlder"));
    world.settle();
    assert!(!has_older(&world));
}

#[test]
fn a_row_with_only_the_step_that_was_cut_off_is_no_rewrite_of_the_reply() {
    let mut world = scripted(100);
    let second = json!({ "type": "text-delta", "id": "1", "delta": "The answer to that is" });
    world.send_and_get(&[start("r"), delta("Well. "), second]);
    let prompt = row(&world.screen().bubbles[0].id(), "user", "Hi");
    world.store(&[prompt, row("r", "assistant", "The answer to that is no")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "Well. The answer to that is"]);
    assert_eq!(world.states(), [Confirmed, Unsaved]);
}

#[test]
fn a_first_step_that_is_read_back_late_and_rewritten_is_kept_as_received() {
    let mut world = scripted(100);
    let second = json!({ "type": "text-delta", "id": "1", "delta": "Found" });
    world.send_and_get(&[start("r"), delta("Salt & pepper. "), second, finish()]);
    world.server.ever_stored.insert("Salt&pepper.Found".into());
    let prompt = row(&world.screen().bubbles[0].id(), "user", "Hi");
    world.store(&[prompt, row("r", "assistant", "Found")]);
    world.settle();
    world.expect_removal();
    world.edit_store(THREAD, |rows| rows[1] = row("r", "assistant", "Salt &amp; pepper. Found"));
    read_again(&mut world);
    assert_eq!(world.screen().last().text(), "Salt &amp; pepper. Found");
    assert!(world.device.mentions("Salt & pepper"));
}

#[test]
fn a_page_with_no_times_is_turned_round_if_it_reverses_what_was_watched() {
    let mut world = scripted(100);
    world.store_texts(&[("user", "First"), ("assistant", "Zero")]);
    world.settle();
    let rows = [turn(&mut world, "A", "One"), turn(&mut world, "B", "Two")].concat();
    world.store(&rows);
    world.settle();
    world.store_texts(&[("user", "C"), ("assistant", "Three")]);
    world.edit_store(THREAD, |rows| rows.reverse());
    world.reload();
    world.settle();
    assert_eq!(world.screen().texts(), ["First", "Zero", "A", "One", "B", "Two", "C", "Three"]);
}

#[test]
fn two_replies_stay_apart_when_the_prompt_between_them_is_discarded() {
    let mut world = scripted(100);
    world.store(&[row("q", "user", "A"), first_step("a", "One")]);
    world.store_texts(&[("user", "B"), ("assistant", "Two")]);
    world.settle();
    world.discard(2);
    world.settle();
    read_again(&mut world);
    world.assert_stored(&["A", "One", "Two"]);
}

#[test]
fn a_reply_that_is_stored_again_in_full_as_it_goes_on_is_shown_once() {
    let mut world = scripted(100);
    let mut whole = first_step("a", "One");
    whole["id"] = json!("b");
    whole["parts"].as_array_mut().unwrap().push(json!({ "type": "text", "text": "Two" }));
    world.store(&[row("q", "user", "Hi"), first_step("a", "One"), whole]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "OneTwo"]);
    assert_eq!(world.call_states(1), ["output-available"]);
}

#[test]
fn a_confirmed_reply_takes_no_step_of_a_later_one_that_begins_with_its_words() {
    let mut world = World::new(unnamed());
    world.send_and_get(&[delta("One"), json!({ "type": "error", "message": "Failed." })]);
    let prompt = row(&world.screen().bubbles[0].id(), "user", "Hi");
    world.store(&[prompt, row("x", "assistant", "One")]);
    world.settle();
    let second_step = json!({ "type": "text-delta", "id": "1", "delta": "Two" });
    world.send_and_get(&[delta("One"), second_step, finish()]);
    world.server.ever_stored.insert("OneTwo".into());
    world.store(&[row("y", "assistant", "Two")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "One", "Hi", "OneTwo"]);
}

#[test]
fn a_row_with_a_short_last_step_confirms_a_long_reply() {
    let mut world = scripted(100);
    let first = "Let me look through all of the files in that folder for you. ";
    let last = json!({ "type": "text-delta", "id": "1", "delta": "No." });
    world.send_and_get(&[start("r"), delta(first), last, finish()]);
    let prompt = row(&world.screen().bubbles[0].id(), "user", "Hi");
    world.server.ever_stored.insert(format!("{first}No.").split_whitespace().collect());
    world.store(&[prompt, row("r", "assistant", "No.")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &format!("{first}No.")]);
    assert_eq!(world.states(), [Confirmed, Confirmed]);
}

#[test]
fn discarding_a_whole_reply_that_ends_in_a_call_leaves_a_jobs_notice() {
    let mut world = World::new(unnamed());
    let events = [vec![start("x"), delta("Booked.")], call("c"), result("c"), vec![finish()]];
    world.send_and_get(&events.concat());
    let mut stored = row("x", "assistant", "");
    stored["parts"] = json!(world.parts());
    let prompt = row(&world.screen().bubbles[0].id(), "user", "Hi");
    world.discard(1);
    world.wait(200);
    world.store(&[prompt, stored, row("y", "assistant", "Your export is ready")]);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", "Your export is ready"]);
}

#[test]
fn one_letter_of_a_later_step_neither_hides_nor_deletes_a_row() {
    let mut world = World::new(unnamed());
    let second = json!({ "type": "text-delta", "id": "1", "delta": "I" });
    world.send_and_get(&[delta("Let me look that up. "), second]);
    let prompt = row(&world.screen().bubbles[0].id(), "user", "Hi");
    world.store(&[prompt, row("y", "assistant", "Invoice 7 is ready")]);
    world.settle();
    assert!(world.screen().shows("Invoice 7"), "{}", world.screen());
    world.discard(world.screen().texts().iter().position(|it| it.starts_with("Let")).unwrap());
    world.settle();
    world.assert_stored(&["Hi", "Invoice 7 is ready"]);
}
