//! A missing row is written promptly, in its place, and holds up only what it must.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[test]
fn a_save_that_is_waiting_to_be_retried_is_finished_with_its_thread_closed() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Throttle(10_000), 1);
    world.send("Hi");
    world.wait(2_000);
    world.restart();
    world.settle();
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
}

#[test]
fn a_reply_that_the_server_lost_is_repaired_in_seconds_whoever_began_it() {
    let mut world = World::with(http(SavedBy::Both), |config, server| {
        (config.facts.replies.idempotent, server.saves_replies) = (false, false);
        config.facts.fresh_reads = true;
    });
    world.send("Hi");
    world.wait(10_000);
    world.assert_stored(&["Hi", &reply(1)]);

    let mut world = World::with(pushing(SavedBy::Both), |_, server| server.saves_replies = false);
    world.settle();
    world.start_elsewhere(THREAD, Some("Hi"));
    world.wait(10_000);
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_retry_writes_at_once_and_its_success_is_announced() {
    for (route, index) in [(Route::SavePrompt, 0), (Route::SaveReply, 1)] {
        let mut world = World::new(http(SavedBy::Client));
        world.server.fail(route, Fault::Refuse(Code::Permanent), 1);
        world.send("Hi");
        world.wait(1_000);
        world.retry(index);
        world.wait(1_000);
        world.assert_stored(&["Hi", &reply(1)]);
        let is_announced = |it: &Notice| {
            let id = world.screen().bubbles[index].id();
            it.kind == NoticeKind::Repaired && it.message_id == Some(id)
        };
        assert!(world.notices.iter().any(is_announced));
    }
}

#[test]
fn an_acknowledged_append_does_not_hold_up_the_next_until_it_is_read_back() {
    let mut world = World::with(append_only(), |it, _| it.facts.history = History::Last);
    world.settle();
    world.server.fail(Route::Read, Fault::Hang, 1);
    world.send("Hi");
    world.wait(1_000);
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
}

#[test]
fn a_store_that_can_insert_takes_the_next_prompt_while_a_reply_is_looked_for() {
    let mut world = World::with(http(SavedBy::Both), |config, server| {
        config.facts.prompts.saved_by = SavedBy::Client;
        (server.saves_prompts, server.saves_replies) = (false, false);
    });
    world.send("Hi");
    world.send("More");
    world.wait(2_000);
    assert_eq!(world.server.texts(), ["Hi", "More"]);
    world.settle();
    world.assert_stored(&["Hi", &reply(1), "More", &reply(2)]);
}

#[test]
fn a_stop_that_is_not_yet_answered_holds_up_saves_only_where_the_store_appends() {
    for (set_up, saves) in [(append_only(), 0), (http(SavedBy::Client), 1)] {
        let mut world = World::new(set_up);
        world.send_and_watch();
        world.server.fail(Route::Stop, Fault::Slow(2_000), 1);
        world.stop();
        world.wait(1_000);
        assert_eq!(world.server.count(Route::SaveReply), saves);
        world.settle();
        world.assert_stored(&["Hi", "Reply1. Red green "]);
    }
}

#[test]
fn a_late_save_goes_after_a_row_that_exists_and_not_after_one_that_was_discarded() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.server.fail(Route::SavePrompt, Fault::Refuse(Code::Permanent), 1);
    for text in ["Two", "Three"] {
        world.send(text);
        world.settle();
    }
    world.discard(1);
    world.settle();
    world.retry(1);
    world.settle();
    world.assert_stored(&["Hi", "Two", &reply(2), "Three", &reply(3)]);
}

#[test]
fn a_search_outlasts_an_outage_and_waits_out_a_denial_until_a_wake_up() {
    for code in [Code::Transient, Code::Auth] {
        let mut world = World::with(http(SavedBy::Both), |_, server| server.saves_replies = false);
        world.send_and_watch();
        world.server.fail(Route::Read, Fault::Refuse(code), usize::MAX);
        world.wait(60_000);
        assert_eq!(world.screen().last().save.state, Unsaved);
        world.server.faults.clear();
        world.settle();
        if code == Code::Auth {
            assert_eq!(world.server.texts(), ["Hi"]);
            world.input(Input::Signal(Signal::Visible));
            world.settle();
        }
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn a_confirmed_message_is_not_called_unsaved_because_the_store_stops_answering() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.server.fail(Route::Read, Fault::Lie(json!([])), 1);
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), 1);
    world.refetch();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.noticed(NoticeKind::Unsaved), 0);
}

#[test]
fn half_a_reply_from_days_ago_is_not_saved_without_asking() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.wait(300);
    world.restart();
    world.kill(world.page);
    world.wait(48 * HOUR_MS);
    world.open_tab();
    world.settle();
    assert_eq!(world.screen().last().status(), (Outcome::Interrupted, Unsaved));
    assert_eq!(world.server.texts(), ["Hi"]);
}

#[test]
fn clients_that_fail_together_do_not_retry_together() {
    let mut world = World::new(http(SavedBy::Client));
    let waits = [(); 8].map(|()| {
        world.server.fail(Route::Read, Fault::Refuse(Code::Transient), 1);
        world.server.requests.clear();
        world.reload();
        world.wait(1);
        world.settle();
        let reads = world.server.requests.iter().filter(|it| it.1 == Route::Read);
        let times: Vec<_> = reads.map(|it| it.0).collect();
        times[1] - times[0]
    });
    assert!(waits.iter().max().unwrap() - waits.iter().min().unwrap() > 50, "{waits:?}");
}
