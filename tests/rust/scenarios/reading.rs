//! Merging what the store says into what the device knows.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

/// The server's one write is `stored`, in place of the reply that it streamed.
fn storing(saved_by: SavedBy, stored: Value) -> World {
    let mut world = World::with(http(saved_by), |_, server| server.saves_replies = false);
    world.send_and_watch();
    world.edit_store(THREAD, |rows| rows.push(stored));
    world
}

#[test]
fn one_stale_read_removes_nothing() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_settle();
    world.server.fail(Route::Read, Fault::Stale(60_000), 2);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.screen().last().states, [Pending, Confirmed]);
    assert_eq!(world.server.count(Route::SaveReply), 0);
}

#[test]
fn a_read_cannot_undo_what_was_learned_after_it_began() {
    let mut world = World::new(pushing(SavedBy::Both));
    world.send_and_settle();
    world.server.fail(Route::Read, Fault::Slow(10_000), 1);
    world.refetch();
    world.wait(50);
    world.start_elsewhere(THREAD, Some("From a phone"));
    world.settle();
    world.assert_stored(&["Hi", &reply(1), "From a phone", &reply(2)]);
}

#[test]
fn a_reconnect_finds_edits_and_deletions_on_every_loaded_page() {
    let mut world = World::new(http(SavedBy::Both));
    world.seed_turns(120);
    world.settle();
    assert_eq!(world.screen().bubbles.len(), 100);
    while world.screen().state.as_ref().unwrap().has_older {
        world.command(&json!("loadOlder"));
        world.settle();
    }
    world.set_online(false);
    world.edit_store(THREAD, |rows| {
        rows[1] = row("a0", "assistant", "Edited");
        rows[3] = row("a1", "assistant", "Ans");
        rows.remove(5);
    });
    world.expect_removal();
    world.set_online(true);
    world.settle();
    assert_eq!(world.screen().texts(), world.server.texts());
    assert_eq!(world.server.count(Route::SaveReply), 0);
}

#[test]
fn a_missing_row_returns_if_the_store_shows_it_again() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_settle();
    world.wait(world.config.settings.stale_read_ms);
    world.expect_removal();
    world.server.fail(Route::Read, Fault::Lie(json!(world.server.rows()[..1])), 3);
    world.refetch();
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi"]);
    assert_eq!(world.screen().missing, [reply(1)]);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn the_state_of_a_stored_part_does_not_count_against_a_reply_that_has_ended() {
    let mut streaming = row("reply0", "assistant", &reply(1));
    streaming["parts"][0]["state"] = json!("streaming");
    let mut world = storing(SavedBy::Server, streaming);
    world.settle();
    assert_eq!(world.screen().last().status(), (Outcome::Complete, Confirmed));
}

#[test]
fn a_row_that_is_a_prefix_or_marked_as_streaming_confirms_nothing() {
    let mut streaming = row("reply0", "assistant", &reply(1));
    streaming["metadata"] = json!({ "replykeep": { "outcome": "streaming" } });
    for stored in [row("reply0", "assistant", "Reply1. Red"), streaming] {
        let mut world = storing(SavedBy::Server, stored.clone());
        world.settle();
        assert_eq!(
            (world.screen().last().text(), world.screen().last().save.state),
            (reply(1), Unsaved)
        );

        let mut world = storing(SavedBy::Both, stored);
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
        assert_eq!(world.server.count(Route::SaveReply), 1);
    }
}

#[test]
fn an_abridged_row_proves_existence_and_not_content() {
    let mut stored = row("reply0", "assistant", "Reply1…");
    stored["metadata"] = json!({ "replykeep": { "abridged": true } });
    let mut world = storing(SavedBy::Both, stored);
    world.server.ever_stored.insert(reply(1).replace(' ', ""));
    world.settle();
    assert_eq!(
        (world.screen().last().text(), world.screen().last().save.state),
        (reply(1), Confirmed)
    );
    assert_eq!(world.server.count(Route::SaveReply), 0);
}

#[test]
fn other_text_in_a_first_read_back_wins_only_if_the_server_rewrites_on_purpose() {
    let mut world = storing(SavedBy::Both, row("reply0", "assistant", "[redacted]"));
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    assert_eq!(world.screen().last().save.state, SaveState::Unsaved);
    assert_eq!(world.server.texts(), ["Hi", "[redacted]"]);
    world.config.facts.rewrites_text = true;
    world.reload();
    world.wait(5);
    world.expect_removal();
    world.settle();
    world.assert_stored(&["Hi", "[redacted]"]);
}

#[test]
fn text_alone_never_makes_a_match() {
    let mut world = World::with(http(SavedBy::Server), |_, server| {
        (server.shares_ids, server.saves_replies) = (false, false);
    });
    world.send_and_settle();
    world.edit_store(THREAD, |rows| {
        rows.extend([row("q", "user", "Hi"), row("a", "assistant", &reply(1))])
    });
    world.refetch();
    world.settle();
    let states: Vec<_> = world.screen().bubbles.iter().map(|it| it.save.state).collect();
    assert_eq!(states, [Confirmed, Unsaved, Confirmed, Confirmed]);
}

#[test]
fn an_old_prompt_with_the_same_words_does_not_pass_for_a_new_one() {
    let mut world = World::with(http(SavedBy::Server), |config, server| {
        config.facts.history = History::Last;
        server.shares_ids = false;
    });
    world.send_and_settle();
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), 1);
    world.open_in_fresh_browser();
    world.send_and_settle();
    world.assert_stored(&["Hi", &reply(1), "Hi", &reply(2)]);
}

#[test]
fn rows_as_stores_really_give_them_are_understood() {
    let mut world = World::new(http(SavedBy::Server));
    world.edit_store(THREAD, |rows| {
        rows.extend(["A", "B", "C"].map(|text| row(text, "user", text)))
    });
    let rows = json!([
        { "id": 7, "role": "user", "content": "A", "createdAt": "2026-01-01", "metadata": null },
        row("", "assistant", "B"),
        row("", "assistant", "C"),
    ]);
    world.server.fail(Route::Read, Fault::Lie(rows), usize::MAX);
    world.send("Hi");
    world.until(|screen| screen.shows("Reply1"));
    assert_eq!(world.screen().texts()[..4], ["A", "B", "C", "Hi"]);
    assert_eq!(world.server.generations[0].messages[0]["createdAt"], "2026-01-01");
}

#[test]
fn a_reply_that_is_saved_after_the_next_prompt_is_still_recognised() {
    for set_up in [http, pushing] {
        let mut world = World::with(set_up(SavedBy::Server), |config, server| {
            config.facts.history = History::Last;
            (server.shares_ids, server.save_delay_ms) = (false, 300);
        });
        world.send("One");
        world.send("Two");
        world.settle();
        assert_eq!(world.server.texts(), ["One", "Two", &reply(1), &reply(2)]);
        assert_eq!(world.screen().texts(), ["One", &reply(1), "Two", &reply(2)]);
        assert!(world.screen().is_all(Confirmed));
    }
}

#[test]
fn several_prompts_that_were_sent_before_any_read_are_all_recognised() {
    let mut world = World::with(http(SavedBy::Server), |config, server| {
        config.facts.history = History::Last;
        server.shares_ids = false;
        server.fail(Route::Read, Fault::Refuse(Code::Transient), 3);
    });
    world.send("One");
    world.send("Two");
    world.settle();
    world.assert_stored(&["One", &reply(1), "Two", &reply(2)]);
}

#[test]
fn an_older_page_may_repeat_the_words_of_a_newer_one() {
    let mut world = World::with(http(SavedBy::Server), |config, _| config.settings.page_size = 2);
    let turn =
        |n| [row(&format!("q{n}"), "user", "Hi"), row(&format!("a{n}"), "assistant", "Hello")];
    world.edit_store(THREAD, |rows| rows.extend([turn(0), turn(1)].concat()));
    world.settle();
    world.command(&json!("loadOlder"));
    world.settle();
    world.assert_stored(&["Hi", "Hello", "Hi", "Hello"]);
}

#[test]
fn sources_that_the_store_leaves_out_are_kept_and_reported_as_local_only() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_watch();
    for id in ["1", "2"] {
        world
            .emit(0, json!({ "type": "source-url", "sourceId": id, "url": "https://example.com" }));
    }
    world.settle();
    world.reload();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    let last = world.screen().last();
    assert_eq!(last.body.parts.iter().filter(|part| part.kind == "source-url").count(), 2);
    assert_eq!(last.save.local_only, Some(vec!["source-url".into()]));
    assert_eq!(world.server.count(Route::SaveReply), 0);
}

#[test]
fn a_row_that_the_server_is_still_writing_is_watched_until_it_is_finished() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.is_stock = true);
    let mut unfinished = row("a", "assistant", "Half");
    unfinished["metadata"] = json!({ "replykeep": { "outcome": "streaming" } });
    world.edit_store(THREAD, |rows| rows.extend([row("q", "user", "Hi"), unfinished]));
    world.wait(60_000);
    assert_eq!(world.screen().last().status(), (Outcome::Interrupted, Pending));
    world.edit_store(THREAD, |rows| rows[1] = row("a", "assistant", "Half and the rest"));
    world.settle();
    world.assert_stored(&["Hi", "Half and the rest"]);
    assert_eq!((world.screen().last().outcome, &world.notices), (Outcome::Complete, &Vec::new()));
}

#[test]
fn a_row_that_stays_unfinished_is_the_stores_business() {
    let mut world = World::new(http(SavedBy::Both));
    let mut unfinished = row("a", "assistant", "Half");
    unfinished["parts"][0]["state"] = json!("streaming");
    world.edit_store(THREAD, |rows| rows.push(unfinished));
    world.settle();
    assert_eq!(world.screen().last().status(), (Outcome::Interrupted, Confirmed));
    assert_eq!((world.server.count(Route::SaveReply), &world.notices), (0, &Vec::new()));
}

#[test]
fn side_rows_of_a_turn_do_not_pass_for_its_reply() {
    let mut side_rows = row("reply0", "assistant", "Searching");
    side_rows["metadata"] = json!({ "replykeep": { "partial": true } });
    let mut world = storing(SavedBy::Both, side_rows);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn our_marks_are_taken_off_a_row_and_the_rest_of_its_metadata_stays() {
    let mut world = World::new(http(SavedBy::Both));
    let mut stored = row("a", "assistant", "Half");
    stored["metadata"] = json!({ "model": "m", "replykeep": { "outcome": "stopped" } });
    world.edit_store(THREAD, |rows| rows.push(stored));
    world.settle();
    let last = world.screen().last();
    assert_eq!(
        (value(&last.body.metadata), last.outcome),
        (json!({ "model": "m" }), Outcome::Stopped)
    );
}

#[test]
fn a_row_that_is_only_in_the_store_keeps_its_turn_key_so_that_late_pushes_are_known() {
    let mut world = World::new(pushing(SavedBy::Both));
    let mut stored = row("a", "assistant", "Whole");
    stored["metadata"] = json!({ "replykeep": { "turnKey": "x" } });
    world.edit_store(THREAD, |rows| rows.push(stored));
    world.settle();
    world.push(&json!({ "turnKey": "x", "events": [{ "type": "text-delta", "delta": "ole" }] }));
    world.settle();
    world.assert_stored(&["Whole"]);
}

#[test]
fn a_reply_is_not_matched_with_a_row_of_a_later_turn_that_says_the_same() {
    let mut world = World::with(pushing(SavedBy::Server), |_, server| {
        (server.shares_ids, server.saves_replies) = (false, false);
    });
    world.send_and_watch();
    let mut other = row("other", "assistant", &reply(1));
    other["metadata"] = json!({ "replykeep": { "turnKey": "another" } });
    world.edit_store(THREAD, |rows| rows.push(other));
    world.settle();
    let states: Vec<_> = world.screen().bubbles.iter().map(|it| it.save.state).collect();
    assert_eq!(states, [Confirmed, Unsaved, Confirmed]);
}

#[test]
fn a_confirmed_reply_outlasts_one_read_that_shows_it_cut_or_empty() {
    for text in ["Reply1. Red", ""] {
        let mut world = World::new(http(SavedBy::Both));
        world.send_and_settle();
        let mut rows = world.server.rows();
        rows[1] = row("reply0", "assistant", text);
        world.server.fail(Route::Read, Fault::Lie(json!(rows)), 1);
        world.refetch();
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn a_read_reaches_what_follows_a_row_that_confirms_nothing() {
    let mut world = World::with(unnamed(), |_, server| server.loader = Some(|rows, _| json!(rows)));
    world.send_and_get(&[start("r"), delta("One two"), finish()]);
    world.store(&[row("r", "assistant", "One"), row("q", "user", "Ho")]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "One two", "Ho"]);
    world.truncate(THREAD, "q");
    world.expect_removal();
    world.refetch();
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "One two"]);
}

#[test]
fn a_row_that_is_read_before_its_stream_opens_does_not_end_that_stream() {
    for stored in ["", "Reply1. Red"] {
        let mut world = World::with(http(SavedBy::Server), |_, server| {
            (server.saves_prompts, server.saves_replies) = (false, false)
        });
        world.settle();
        world.server.fail(Route::Start, Fault::Slow(5_000), 1);
        world.send("Hi");
        world.wait(100);
        world.store(&[row("reply0", "assistant", stored)]);
        world.refetch();
        world.settle();
        assert!(world.screen().shows(&reply(1)));
    }
}
