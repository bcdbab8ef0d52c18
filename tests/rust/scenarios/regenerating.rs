//! Regenerating never costs the old reply.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

const MISHAPS: [fn(&mut World); 4] = [
    World::stop,
    World::crash_server,
    |world| world.end_turns_with(&json!({ "type": "error", "errorText": "Overloaded" })),
    |world| {
        world.crash_server();
        world.reload();
        world.expect_removal();
    },
];

fn answered(saved_by: SavedBy, deletes_first: bool) -> World {
    let mut world = World::with(http(saved_by), |_, server| server.deletes_first = deletes_first);
    world.send_and_settle();
    world
}

#[test]
fn the_new_reply_is_confirmed_before_the_old_one_is_removed() {
    let mut world = answered(SavedBy::Client, false);
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), 2);
    world.regenerate(None);
    world.wait(50);
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    world.until(|screen| screen.shows("Reply2") && screen.is_all(Confirmed));
    assert_eq!(world.screen().texts(), ["Hi", &reply(2)]);
    assert_eq!(world.server.count(Route::Delete), 0);
    assert!(world.server.texts().contains(&reply(1)));

    world.reload();
    world.settle();
    world.assert_stored(&["Hi", &reply(2)]);
}

#[test]
fn a_regeneration_that_fails_or_is_stopped_leaves_the_thread_as_it_was() {
    for mishap in MISHAPS {
        for deletes_first in [false, true] {
            for progress_ms in [80, 400] {
                let mut world = answered(SavedBy::Both, deletes_first);
                world.regenerate(Some("reply0"));
                world.wait(progress_ms);
                mishap(&mut world);
                world.settle();
                world.assert_stored(&["Hi", &reply(1)]);
                assert_eq!(world.screen().last().id(), "reply0");
                assert_eq!(world.server.rows()[1]["id"] == "reply0", !deletes_first);
                world.assert_survives_reload();
            }
        }
    }
}

#[test]
fn where_we_may_not_write_the_old_reply_stays_as_unsaved() {
    for mishap in MISHAPS {
        let mut world = answered(SavedBy::Server, true);
        world.regenerate(None);
        world.wait(400);
        mishap(&mut world);
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
        assert_eq!(world.screen().last().status(), (Outcome::Complete, Unsaved));
        world.assert_survives_reload();
    }
}

#[test]
fn a_stale_read_does_not_hide_that_the_server_deleted_the_old_reply() {
    let mut world = answered(SavedBy::Both, true);
    world.regenerate(None);
    world.wait(400);
    world.server.fail(Route::Read, Fault::Stale(1_000), 1);
    world.stop();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn regenerating_an_earlier_reply_replaces_all_that_follows_or_nothing() {
    let mut world = answered(SavedBy::Both, true);
    world.send("More");
    world.settle();
    world.regenerate(Some("reply0"));
    world.until(|screen| screen.shows("Reply3"));
    assert_eq!(world.screen().bubbles.len(), 2);
    world.stop();
    world.settle();
    world.assert_stored(&["Hi", &reply(1), "More", &reply(2)]);

    world.server.deletes_first = false;
    world.regenerate(Some("reply0"));
    world.settle();
    world.assert_stored(&["Hi", &reply(4)]);
}

#[test]
fn a_server_may_give_the_new_reply_the_old_id() {
    let mut world = answered(SavedBy::Both, false);
    (world.server.reuses_ids, world.server.save_delay_ms) = (true, 2_000);
    world.regenerate(None);
    world.settle();
    world.assert_stored(&["Hi", &reply(2)]);
    world.assert_survives_reload();
}

#[test]
fn a_regeneration_that_was_given_up_but_finished_takes_its_place() {
    let mut world = answered(SavedBy::Both, false);
    world.server.is_stock = true;
    world.regenerate(None);
    world.until(|screen| screen.shows("Reply2"));
    world.cut_streams();
    world.until(|screen| screen.shows("Reply1"));
    world.settle();
    world.assert_stored(&["Hi", &reply(2)]);
}

#[test]
fn discarding_an_unsaved_regeneration_brings_back_the_old_reply() {
    let mut world = answered(SavedBy::Client, false);
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    world.regenerate(None);
    world.settle();
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
    world.discard(1);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_double_click_generates_once() {
    let mut world = answered(SavedBy::Device, false);
    world.regenerate(None);
    world.regenerate(None);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(2)]);
    world.assert_survives_reload();
}

#[test]
fn regenerating_does_not_erase_turns_that_the_user_has_not_seen() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_settle();
    world.store_texts(&[("user", "Later"), ("assistant", "Answer")]);
    world.regenerate(None);
    world.settle();
    assert_eq!(world.server.generations.len(), 1);
    assert_eq!(world.screen().error().map(|error| error.code), Some(Code::Permanent));
    assert_eq!(world.screen().texts(), ["Hi", &reply(1), "Later", "Answer"]);
}

#[test]
fn a_prompt_that_the_store_lacks_is_regenerated_as_a_prompt() {
    for history in [History::All, History::Last] {
        let mut world = World::with(http(SavedBy::Server), |config, server| {
            config.facts.history = history;
            server.saves_prompts = false;
        });
        world.send_and_watch();
        world.stop();
        world.settle();
        world.wait(world.config.settings.stale_read_ms);
        world.server.saves_prompts = true;
        world.regenerate(None);
        world.settle();
        assert_eq!(world.last_start()["trigger"], "submit-message");
        assert_eq!(world.last_start()["messageId"], json!(null));
        world.assert_stored(&["Hi", &reply(2)]);
    }
}

#[test]
fn a_prompt_is_not_sent_again_because_a_read_that_may_be_old_lacks_it() {
    for (fresh_reads, trigger) in [(false, "regenerate-message"), (true, "submit-message")] {
        let mut world = World::with(http(SavedBy::Server), |config, server| {
            (config.facts.fresh_reads, server.saves_prompts) = (fresh_reads, false);
        });
        world.send_and_watch();
        world.stop();
        world.regenerate(None);
        world.settle();
        assert_eq!(world.last_start()["trigger"], trigger);
    }
}

#[test]
fn a_server_that_only_edits_is_asked_for_an_edit_that_changes_nothing() {
    let mut world = World::with(http(SavedBy::Server), |config, server| {
        config.facts.regenerate = Regenerate::AsEdit;
        server.truncates = true;
    });
    world.send_and_settle();
    let prompt = world.screen().bubbles[0].id();
    world.regenerate(None);
    world.settle();
    let start = world.last_start();
    assert_eq!(start["trigger"], "submit-message");
    assert_eq!((&start["messageId"], &start["truncate"]), (&json!(prompt), &json!(true)));
    world.assert_stored(&["Hi", &reply(2)]);
    world.assert_survives_reload();
}

#[test]
fn a_prompt_that_the_store_lacks_is_not_both_saved_and_submitted_again() {
    for ms in (80_000..100_000).step_by(250) {
        let mut world = World::with(http(SavedBy::Both), |config, server| {
            (config.facts.prompts.idempotent, server.only_appends) = (false, true);
            (server.saves_prompts, server.saves_replies) = (false, false);
        });
        world.send("Hi");
        world.wait(ms);
        world.server.saves_prompts = true;
        world.regenerate(None);
        world.settle();
        assert_eq!(world.server.texts().iter().filter(|it| *it == "Hi").count(), 1, "at {ms}");
    }
}

#[test]
fn a_prompt_whose_repair_was_refused_is_submitted_by_a_regeneration() {
    let mut world = World::with(http(SavedBy::Both), |config, server| {
        (config.facts.prompts.idempotent, server.only_appends) = (false, true);
        (server.saves_prompts, server.saves_replies) = (false, false);
    });
    world.server.fail(Route::SavePrompt, Fault::Refuse(Code::Transient), usize::MAX);
    world.send_and_settle();
    (world.server.saves_prompts, world.server.saves_replies) = (true, true);
    world.regenerate(None);
    world.settle();
    world.assert_stored(&["Hi", &reply(2)]);
}
