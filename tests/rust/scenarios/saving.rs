//! Getting a finished reply into the store, and knowing that it is there.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

const ALWAYS: usize = usize::MAX;

#[test]
fn with_no_fault_each_kind_of_server_confirms_both_messages() {
    for saved_by in [SavedBy::Client, SavedBy::Server, SavedBy::Both] {
        let mut world = World::new(http(saved_by));
        world.send_and_settle();
        world.assert_stored(&["Hi", &reply(1)]);
        assert_eq!(world.screen().last().id(), "reply0");
        assert_eq!(world.screen().last().states, [Pending, Confirmed]);
        assert_eq!(world.server.count(Route::SaveReply), usize::from(saved_by == SavedBy::Client));
        assert_eq!(world.notices, []);
        world.assert_survives_reload();
    }
}

#[test]
fn an_append_fails_once() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), 1);
    world.send_and_settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.screen().last().states, [Pending, Retrying, Confirmed]);
    assert_eq!((world.noticed(NoticeKind::Retrying), world.noticed(NoticeKind::Repaired)), (1, 1));
}

#[test]
fn an_append_commits_but_its_response_is_lost() {
    for only_appends in [false, true] {
        let mut world = World::with(http(SavedBy::Client), |config, server| {
            config.facts.replies.idempotent = !only_appends;
            server.only_appends = only_appends;
            server.fail(Route::SaveReply, Fault::LoseAnswer, 1);
        });
        world.send_and_settle();
        world.assert_stored(&["Hi", &reply(1)]);
        assert_eq!(world.server.count(Route::SaveReply), 1);
    }
}

#[test]
fn a_write_that_is_not_idempotent_is_not_repeated_on_one_stale_read() {
    let mut world = World::with(http(SavedBy::Client), |config, server| {
        config.facts.replies.idempotent = false;
        (server.only_appends, server.shares_ids) = (true, false);
        server.fail(Route::SaveReply, Fault::LoseAnswer, 1);
    });
    world.send_and_watch();
    world.server.fail(Route::Read, Fault::Stale(3_000), 2);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn an_append_is_acknowledged_but_not_stored() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Lie(Value::Null), ALWAYS);
    world.send_and_settle();
    assert_eq!(world.screen().last().states, [Pending, Retrying, Unsaved]);
    assert!(world.screen().last().save.on_device);
    assert_eq!(world.server.count(Route::SaveReply), 5);
    assert_eq!(world.server.texts(), ["Hi"]);
    world.assert_survives_reload();
    assert_eq!(world.screen().last().states, [Unsaved]);
    assert_eq!(world.server.count(Route::SaveReply), 6);
}

#[test]
fn an_unsaved_reply_is_tried_again_on_each_kind_of_wake_up() {
    let wake_ups: [fn(&mut World); 4] = [
        |world| world.reload(),
        |world| world.retry(1),
        |world| world.input(Input::Signal(Signal::Visible)),
        |world| [false, true].into_iter().for_each(|online| world.set_online(online)),
    ];
    for wake_up in wake_ups {
        let mut world = World::new(http(SavedBy::Client));
        world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), 5);
        world.send_and_settle();
        assert_eq!(world.screen().last().save.state, Unsaved);
        wake_up(&mut world);
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn the_server_never_stores_the_reply_and_we_may_write() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.saves_replies = false);
    world.send_and_settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.server.rows()[1]["id"], "reply0");
    assert_eq!(world.noticed(NoticeKind::Repaired), 1);
}

#[test]
fn the_server_never_stores_the_reply_and_we_may_not_write() {
    for (saved_by, shares_ids) in [(SavedBy::Server, true), (SavedBy::Both, false)] {
        let mut world = World::with(http(saved_by), |_, server| {
            (server.saves_replies, server.shares_ids) = (false, shares_ids);
        });
        world.send_and_settle();
        assert_eq!(world.screen().last().status(), (Outcome::Complete, Unsaved));
        world.assert_survives_reload();
        assert_eq!(world.server.count(Route::SaveReply), 0);

        world.retry(1);
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn the_server_saves_late() {
    for saved_by in [SavedBy::Server, SavedBy::Both] {
        for delay in [2_000, 60_000] {
            let mut world = World::with(http(saved_by), |_, server| server.save_delay_ms = delay);
            world.send_and_settle();
            world.assert_stored(&["Hi", &reply(1)]);
            let was_flagged = world.screen().last().states.contains(&Unsaved);
            assert_eq!(was_flagged, saved_by == SavedBy::Server && delay > 5_000);
        }
    }
}

#[test]
fn retries_back_off_and_honour_retry_after() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), 3);
    world.server.fail(Route::SaveReply, Fault::Throttle(20_000), 1);
    world.send_and_settle();
    let saves = world.server.requests.iter().filter(|(_, route)| *route == Route::SaveReply);
    let times: Vec<Millis> = saves.map(|(time, _)| *time).collect();
    for (pair, least) in times.windows(2).zip([500, 1_000, 2_000, 20_000]) {
        assert!((least..least * 3 / 2).contains(&(pair[1] - pair[0])), "{times:?}");
    }
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_refusal_is_not_retried_and_blocks_nothing_else() {
    for code in [Code::Permanent, Code::Gone, Code::Auth] {
        let mut world = World::new(http(SavedBy::Client));
        world.server.fail(Route::SaveReply, Fault::Refuse(code), 1);
        world.send_and_settle();
        world.send("More");
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", &reply(1), "More", &reply(2)]);
        assert_eq!(world.screen().bubbles[1].states, [Pending, Unsaved]);
        assert_eq!(world.server.texts(), ["Hi", "More", &reply(2)]);

        world.retry(1);
        world.settle();
        world.assert_stored(&["Hi", &reply(1), "More", &reply(2)]);
    }
}

#[test]
fn a_reply_waits_for_its_prompt() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SavePrompt, Fault::Refuse(Code::Permanent), 1);
    world.send_and_settle();
    assert!(world.screen().is_all(Unsaved));
    assert_eq!(world.server.count(Route::SaveReply), 0);
    world.retry(1);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn being_offline_spends_no_attempts() {
    let mut world = World::new(http(SavedBy::Client));
    world.send("Hi");
    world.until(|screen| screen.status() == Status::Ready);
    world.set_online(false);
    world.wait(600_000);
    assert_eq!(world.screen().last().save.state, Pending);
    assert_eq!(world.screen().state.as_ref().unwrap().connection, Connection::Offline);
    world.set_online(true);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn the_outbox_is_finished_after_a_reload_without_opening_the_thread() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Hang, 1);
    world.send("Hi");
    world.wait(2_000);
    world.restart();
    world.settle();
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
}

#[test]
fn work_older_than_a_day_waits_for_the_user() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), 5);
    world.send_and_settle();
    world.wait(8 * 86_400_000);
    world.assert_survives_reload();
    assert_eq!(world.server.texts(), ["Hi"]);
    world.retry(1);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_store_that_cannot_be_read_confirms_nothing_and_causes_no_write() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_watch();
    world.server.fail(Route::Read, Fault::Refuse(Code::Transient), ALWAYS);
    world.settle();
    assert!(world.screen().is_all(Unsaved));
    assert_eq!(world.server.count(Route::SaveReply), 0);
    world.server.faults.clear();
    world.input(Input::Signal(Signal::Visible));
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.screen().error(), None);
}

#[test]
fn a_discarded_reply_is_not_written_and_does_not_come_back() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.save_delay_ms = 3_000);
    world.send("Hi");
    world.until(|screen| screen.status() == Status::Ready);
    world.discard(1);
    world.settle();
    assert!(!world.device.mentions("Reply1"));
    world.reload();
    world.settle();
    world.assert_stored(&["Hi"]);
}

#[test]
fn deleting_a_thread_beats_the_save_of_its_reply() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.expect_removal();
    world.command(&json!("deleteThread"));
    world.settle();
    world.assert_stored(&[]);
    assert!(!world.device.mentions("Reply1"));
    world.assert_survives_reload();
    world.send("Anyone?");
    world.settle();
    world.assert_stored(&["Anyone?", &reply(2)]);
}

#[test]
fn a_retry_does_not_write_what_the_server_may_have_stored_under_its_own_id() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.shares_ids = false);
    world.send_and_watch();
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), 2);
    world.settle();
    world.retry(1);
    world.settle();
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_write_whose_fate_a_dead_page_never_learned_leaves_one_row() {
    const DAY_MS: Millis = 86_400_000;
    for (is_idempotent, days) in [(true, 0), (false, 0), (true, 8), (false, 8)] {
        let mut world = World::with(http(SavedBy::Client), |config, server| {
            config.facts.replies.idempotent = is_idempotent;
            // After a week, a server that did remember keys has forgotten this one.
            server.only_appends = !is_idempotent || days > 0;
            server.fail(Route::SaveReply, Fault::Slow(20_000), 1);
        });
        world.send("Hi");
        world.wait(2_000);
        assert_eq!((world.server.rows().len(), world.screen().last().save.state), (2, Pending));
        world.kill(world.page);
        world.wait(days * DAY_MS);
        world.open_tab();
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn a_reply_that_the_server_stores_under_a_name_of_its_own_is_not_stored_again() {
    let mut world = World::with(http(SavedBy::Both), |_, server| {
        (server.shares_ids, server.save_delay_ms) = (false, 20_000);
    });
    world.send_and_settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.server.count(Route::SaveReply), 0);
}

#[test]
fn a_thread_that_another_device_has_deleted_ends_the_retries() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.expect_removal();
    for route in [Route::SaveReply, Route::Read] {
        world.server.fail(route, Fault::Refuse(Code::Gone), usize::MAX);
    }
    world.settle();
    world.assert_survives_reload();
    assert_eq!(
        (world.screen().last().save.state, world.server.count(Route::SaveReply)),
        (Unsaved, 1)
    );
}

#[test]
fn discarding_a_prompt_covers_the_reply_that_is_still_coming() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.is_stock = true);
    world.send_and_settle();
    world.send_and_watch();
    world.discard(2);
    world.settle();
    world.reload();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.screen().error(), None);
}

#[test]
fn a_retry_is_not_undone_by_the_failure_of_a_read_that_began_before_it() {
    let mut world = World::with(http(SavedBy::Client), |config, server| {
        config.facts.replies.idempotent = false;
        server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    });
    world.send_and_settle();
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), 1);
    world.refetch();
    world.wait(5);
    world.retry(1);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn later_messages_wait_for_one_that_is_being_retried_so_that_the_store_keeps_their_order() {
    let faults = [Fault::Refuse(Code::Transient), Fault::Refuse(Code::Unknown)];
    for (fault, is_idempotent) in faults.into_iter().zip([true, false]) {
        let mut world = World::with(http(SavedBy::Client), |config, server| {
            (config.facts.replies.idempotent, server.only_appends) = (is_idempotent, true);
            server.fail(Route::SaveReply, fault, 2);
        });
        world.send("One");
        world.send("Two");
        world.settle();
        world.assert_stored(&["One", &reply(1), "Two", &reply(2)]);
    }
}

#[test]
fn a_retry_of_a_write_that_is_not_idempotent_looks_first() {
    let mut world = World::with(http(SavedBy::Client), |config, server| {
        (config.facts.replies.idempotent, server.only_appends) = (false, true);
        server.fail(Route::SaveReply, Fault::LoseAnswer, 1);
    });
    world.send_and_watch();
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), usize::MAX);
    world.settle();
    let SaveStatus { state, reason, .. } = world.screen().last().save.clone();
    assert!(state == Unsaved && reason.unwrap().starts_with("The store could not be read back."));
    world.server.faults.clear();
    world.server.fail(Route::Read, Fault::Stale(HOUR_MS), 1);
    world.retry(1);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_reply_that_is_only_partly_stored_is_said_to_be_so() {
    for (stored, words) in [(None, "has not stored"), (Some("Reply1."), "only a part")] {
        let mut world = World::with(http(SavedBy::Server), |_, it| it.saves_replies = false);
        world.send_and_watch();
        world.edit_store(THREAD, |rows| {
            rows.extend(stored.map(|it| row("reply0", "assistant", it)))
        });
        world.settle();
        assert!(world.screen().last().save.reason.as_ref().unwrap().contains(words));
    }
}

#[test]
fn a_save_that_is_due_is_called_off_when_its_prompt_is_refused() {
    let mut world = World::with(http(SavedBy::Client), |it, _| it.facts.history = History::Last);
    world.server.fail(Route::Start, Fault::Refuse(Code::Transient), 1);
    world.server.fail(Route::SavePrompt, Fault::Refuse(Code::Permanent), 1);
    world.send_and_settle();
    world.server.fail(Route::Start, Fault::Refuse(Code::Permanent), 1);
    world.server.fail(Route::Read, Fault::Slow(500), 1);
    world.retry(0);
    world.settle();
    assert!(world.server.texts().is_empty());
}

#[test]
fn a_reply_that_ends_after_its_thread_is_gone_is_shown_as_unsaved() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.expect_removal();
    world.server.fail(Route::Read, Fault::Status(Code::Gone, 410), usize::MAX);
    world.refetch();
    world.settle();
    assert_eq!(world.screen().last().status(), (Outcome::Complete, SaveState::Unsaved));
}

#[test]
fn a_prompt_that_was_sent_before_any_read_knows_its_row_once_one_has_succeeded() {
    let mut world = World::with(append_only(), |config, server| {
        (config.facts.history, server.shares_ids) = (History::Last, false);
        server.fail(Route::Read, Fault::Refuse(Code::Transient), 1);
        server.fail(Route::Start, Fault::Hang, 1);
        server.fail(Route::SavePrompt, Fault::LoseAnswer, 1);
    });
    world.send_and_settle();
    assert_eq!(world.screen().texts(), ["Hi"]);
    assert_eq!(world.server.texts(), ["Hi"]);
}
