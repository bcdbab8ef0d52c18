//! A removal takes all that it names, and nothing that only looks like it.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[test]
fn two_messages_that_are_discarded_at_once_are_both_deleted() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.discard(1);
    world.discard(0);
    world.settle();
    world.assert_stored(&[]);
}

#[test]
fn a_discard_made_offline_is_carried_out_with_the_thread_closed() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_settle();
    world.set_online(false);
    world.reload();
    world.settle();
    world.discard(1);
    world.settle();
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), usize::MAX);
    world.restart();
    world.set_online(true);
    world.settle();
    assert_eq!(world.server.texts(), ["Hi"]);
}

#[test]
fn a_reply_that_is_stored_both_whole_and_in_segments_is_deleted_in_both_forms() {
    let mut world = World::new(http(SavedBy::Client));
    let mut segment = row("a:0", "assistant", "One");
    segment["metadata"] =
        json!({ "replykeep": { "segment": { "of": "a", "index": 0, "total": 2 } } });
    world.store(&[row("q", "user", "Hi"), segment, row("a", "assistant", "One two")]);
    world.settle();
    world.discard(1);
    world.settle();
    world.assert_stored(&["Hi"]);
}

#[test]
fn a_discarded_reply_with_no_id_takes_the_row_that_continues_it_and_no_other() {
    for (stored, is_deleted) in [("One two three", true), ("Six ten three", false)] {
        let mut world = World::new(unnamed());
        world.send_and_get(&[delta("One two"), finish()]);
        world.discard(1);
        world.store(&[row("1", "user", "Hi"), row("2", "assistant", stored)]);
        world.refetch();
        world.settle();
        world.assert_stored(&["Hi", stored][..if is_deleted { 1 } else { 2 }]);
    }
}

#[test]
fn a_discarded_reply_with_an_id_spares_another_with_the_same_words() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_watch();
    world.discard(1);
    world.settle();
    world.store(&[row("other", "assistant", &reply(1))]);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_discarded_prompt_spares_the_same_words_from_another_device() {
    let mut world = World::new(http(SavedBy::Both));
    world.server.fail(Route::Start, Fault::Refuse(Code::Permanent), 1);
    world.send_and_settle();
    world.discard(0);
    world.store(&[row("other", "user", "Hi")]);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi"]);
}

#[test]
fn a_discarded_prompt_with_no_id_takes_the_next_row_only_if_that_has_its_words() {
    for (stored, left) in [("Hi", &[][..]), ("Ho", &["Ho"])] {
        let mut world = World::with(unnamed(), |it, _| it.facts.prompts.idempotent = false);
        world.send_and_get(&[finish()]);
        world.discard(0);
        world.store(&[row("1", "user", stored)]);
        world.refetch();
        world.settle();
        world.assert_stored(left);
    }
}

#[test]
fn once_no_turn_could_still_store_a_discarded_reply_its_words_are_free() {
    let mut world = World::new(unnamed());
    world.send_and_get(&[delta("Sure"), finish()]);
    world.store(&[row("1", "user", "Hi")]);
    world.discard(1);
    world.wait(HOUR_MS);
    world.refetch();
    world.settle();
    world.store(&[row("2", "assistant", "Sure")]);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", "Sure"]);
}

#[test]
fn the_hash_in_a_tombstone_is_fnv_1a_in_every_release() {
    assert_eq!(stable_hash("a"), 0xaf63_dc4c_8601_ec8c);
    assert_eq!(stable_hash("foobar"), 0x8594_4171_f739_67e8);
}

#[test]
fn a_stream_that_is_found_late_does_not_refill_a_forgotten_thread() {
    let mut world = World::new(http(SavedBy::Server));
    world.settle();
    world.start_elsewhere(THREAD, None);
    world.server.fail(Route::Resume, Fault::Slow(200), 1);
    world.refetch();
    world.wait(100);
    world.command(&json!("forget"));
    world.wait(2_000);
    assert!(world.screen().bubbles.is_empty() && !world.device.mentions("Reply1"));
    world.edit_store(THREAD, Vec::clear);
    world.settle();
    assert!(world.screen().bubbles.is_empty() && !world.device.mentions("Reply1"));
}

#[test]
fn a_row_that_another_device_deleted_stays_hidden_after_a_reload_offline() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.expect_removal();
    world.edit_store(THREAD, |rows| rows.truncate(1));
    world.refetch();
    world.settle();
    world.set_online(false);
    world.assert_survives_reload();
    assert_eq!(world.screen().texts(), ["Hi"]);
}

/// A turn was left running, and the server may save the whole thread when it ends.
fn after_an_abandoned_turn(history: History) -> World {
    let mut world = World::with(http(SavedBy::Both), |config, server| {
        (config.facts.history, server.is_stock) = (history, true);
    });
    world.send_and_watch();
    world.stop();
    world.wait(20_000);
    world
}

fn delete_the_next_reply_elsewhere(world: &mut World) {
    world.send_and_settle();
    world.expect_removal();
    world.edit_store(THREAD, |rows| rows.truncate(3));
    world.refetch();
    world.settle();
}

#[test]
fn a_deletion_elsewhere_stands_unless_an_abandoned_turn_could_have_caused_it() {
    let cases = [(History::All, 0, 4), (History::All, HOUR_MS, 3), (History::Last, 0, 3)];
    for (history, later_ms, rows) in cases {
        let mut world = after_an_abandoned_turn(history);
        world.wait(later_ms);
        delete_the_next_reply_elsewhere(&mut world);
        world.assert_stored(&["Hi", &reply(1), "Hi", &reply(2)][..rows]);
    }
}

#[test]
fn a_row_that_the_server_calls_gone_is_not_put_back_under_another_id() {
    let mut world = after_an_abandoned_turn(History::All);
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Gone), 1);
    delete_the_next_reply_elsewhere(&mut world);
    assert_eq!(world.server.texts(), ["Hi", &reply(1), "Hi"]);
    assert_eq!(world.screen().last().save.state, Unsaved);
}

#[test]
fn a_nameless_stream_after_a_discard_is_shown_only_if_it_is_another_reply() {
    for (words, shown) in [(["One ", "two three"], &["Hi"][..]), (["Si", "x"], &["Hi", "Six"])] {
        let mut world = World::new(unnamed());
        world.send_and_get(&[delta("One two")]);
        world.discard(1);
        world.wait(1_000);
        let stream = sse(&[delta(words[0]), delta(words[1]), finish()]);
        world.server.fail(Route::Resume, Fault::Stream(stream), 1);
        world.refetch();
        world.settle();
        assert_eq!(world.screen().texts(), shown);
    }
}

#[test]
fn a_tombstone_whose_header_is_damaged_gets_no_bubble() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    let prompt = world.screen().bubbles[0].id();
    world.discard(0);
    world.settle();
    world.damage_header(&prompt);
    world.reload();
    world.settle();
    assert_eq!(world.screen().texts(), [reply(1)]);
}

#[test]
fn a_prompt_that_is_queued_behind_a_discarded_edit_keeps_its_reply_after_it() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.set_online(false);
    world.edit(0, "Edited");
    world.send("Next");
    world.discard(0);
    world.set_online(true);
    world.settle();
    world.assert_stored(&["Hi", &reply(1), "Next", &reply(2)]);
    assert_eq!(world.server.count(Route::SaveReply), 2);
}

#[test]
fn a_clock_that_is_set_back_does_not_keep_a_forgotten_thread_blank() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.expect_removal();
    world.command(&json!("forget"));
    world.clock_error = -24 * HOUR_MS;
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_tombstone_does_not_take_the_row_after_its_own() {
    let mut world = World::new(http(SavedBy::Server));
    world.seed_turns(1);
    world.settle();
    world.discard(1);
    world.settle();
    world.store_texts(&[("assistant", "Another")]);
    world.refetch();
    world.settle();
    world.assert_stored(&["Question 0", "Another"]);
}

#[test]
fn a_discarded_reply_does_not_return_under_an_id_that_the_store_made() {
    let mut world = World::with(http(SavedBy::Server), |config, server| {
        (config.can.stop_turn, server.shares_ids) = (false, false);
    });
    world.settle();
    world.send_and_watch();
    world.discard(1);
    world.wait(10_000);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi"]);
}

#[test]
fn a_discarded_reply_with_a_hole_does_not_return() {
    let mut world = World::with(pushing(SavedBy::Server), |config, server| {
        (config.can.stop_turn, server.shares_ids, server.saves_replies) = (false, false, false);
        server.lost_pushes = vec![r#""delta":"Red "#];
    });
    world.settle();
    world.send("Hi");
    world.until(|screen| screen.shows("Reply1. green"));
    world.discard(1);
    world.wait(1_000);
    world.edit_store(THREAD, |rows| rows.push(row("7", "assistant", &reply(1))));
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi"]);
}

#[test]
fn a_discarded_edit_loses_its_row_though_the_old_prompt_cannot_be_written_back() {
    for reloads in [false, true] {
        let mut world = World::with(http(SavedBy::Server), |_, server| server.truncates = true);
        world.send_and_settle();
        world.edit(0, "Ho");
        world.until(|screen| screen.shows("Reply2."));
        world.discard(0);
        if reloads {
            world.wait(5);
            world.reload();
        }
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
        assert!(world.server.texts().is_empty(), "{:?}", world.server.texts());
    }
}

#[test]
fn a_discarded_prompt_loses_its_row_though_an_unsent_edit_has_its_id() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.server.fail(Route::Start, Fault::Refuse(Code::Transient), 1);
    world.edit(0, "Ho");
    world.settle();
    world.switch(0, 0);
    world.settle();
    world.discard(0);
    world.settle();
    assert_eq!(world.screen().texts(), ["Ho"]);
    assert!(world.server.texts().is_empty(), "{:?}", world.server.texts());
    world.retry(0);
    world.settle();
    world.assert_stored(&["Ho", &reply(2)]);
}

#[test]
fn an_old_prompt_is_not_written_over_an_edit_that_could_not_be_deleted() {
    let mut world = World::with(http(SavedBy::Client), |it, _| it.can.delete_message = false);
    world.send_and_settle();
    world.edit(0, "Ho");
    while !world.server.texts().contains(&"Ho".to_owned()) {
        world.wait(1);
    }
    world.discard(0);
    world.settle();
    let (mut shown, mut stored) = (world.screen().texts(), world.server.texts());
    shown.sort();
    stored.sort();
    assert_eq!(shown, stored);
}

#[test]
fn a_discarded_prompt_that_we_never_saved_spares_a_row_with_its_words() {
    let mut world = World::new(append_only());
    world.settle();
    world.server.fail(Route::Start, Fault::Hang, 1);
    world.send("Hi");
    world.wait(200);
    world.discard(0);
    world.store(&[row("other", "user", "Hi")]);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi"]);
}

#[test]
fn an_edit_that_could_not_be_deleted_is_missing_once_its_row_holds_the_old_prompt() {
    let mut world = World::with(http(SavedBy::Server), |config, server| {
        (config.can.delete_message, server.truncates) = (false, true);
    });
    world.send_and_settle();
    world.edit(0, "Ho");
    while !world.server.texts().contains(&"Ho".to_owned()) {
        world.wait(1);
    }
    world.discard(0);
    world.settle();
    assert!(world.screen().shows("Ho"));
    world.expect_removal();
    world.edit_store(THREAD, |rows| rows[0]["parts"][0]["text"] = json!("Hi"));
    world.refetch();
    world.settle();
    assert!(!world.screen().shows("Ho"), "{}", world.screen());
}

#[test]
fn the_late_row_of_a_discarded_reply_is_sought_beyond_the_newest_page() {
    let mut world = World::with(unnamed(), |it, _| it.settings.page_size = 2);
    world.send_and_get(&[delta("One two"), finish()]);
    world.store(&[row("1", "user", "Hi")]);
    world.discard(1);
    world.store_texts(&[("user", "A"), ("assistant", "B"), ("user", "C"), ("assistant", "D")]);
    world.refetch();
    world.wait(10_000);
    world.edit_store(THREAD, |rows| rows.insert(1, row("2", "assistant", "One two")));
    world.input(Input::Signal(Signal::Visible));
    world.settle();
    world.assert_stored(&["Hi", "A", "B", "C", "D"]);
}

#[test]
fn a_discarded_edit_whose_save_lands_late_does_not_replace_the_prompt_that_came_back() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.server.fail(Route::SavePrompt, Fault::LoseAnswer, 1);
    world.edit(0, "Edited");
    world.until(|screen| screen.bubbles[0].save.state == Retrying);
    world.discard(0);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    world.edit_store(THREAD, |rows| rows[0]["parts"][0]["text"] = "Edited".into());
    world.refetch();
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    assert!(!world.server.texts().contains(&"Edited".to_owned()));
}

#[test]
fn a_prompt_that_came_back_under_a_new_id_does_not_take_the_row_of_its_discarded_edit() {
    let mut world = World::with(http(SavedBy::Both), |config, server| {
        (config.facts.prompts.idempotent, config.facts.replies.idempotent) = (false, false);
        server.truncates = true;
    });
    world.send_and_settle();
    world.edit(0, "Edited");
    world.settle();
    let edit = world.server.rows()[0].clone();
    world.discard(0);
    world.settle();
    assert_ne!(world.server.rows()[0]["id"], edit["id"]);
    world.store(&[edit]);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn an_edit_is_discarded_by_its_rows_id_though_the_old_version_has_that_as_its_own() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    let row_id = world.screen().bubbles[0].id();
    world.edit(0, "Edited");
    world.settle();
    world.command(&json!({ "discard": row_id }));
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}
