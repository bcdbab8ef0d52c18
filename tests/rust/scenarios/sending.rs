//! Getting a prompt to the server, exactly once.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;

use crate::world::*;

#[test]
fn the_response_to_the_prompt_is_lost() {
    for saved_by in [SavedBy::Device, SavedBy::Client, SavedBy::Server, SavedBy::Both] {
        for dedupes_turns in [false, true] {
            let mut world = World::with(http(saved_by), |config, server| {
                (config.facts.idempotent_turns, server.dedupes_turns) =
                    (dedupes_turns, dedupes_turns);
                server.fail(Route::Start, Fault::LoseAnswer, 1);
            });
            world.send_and_settle();
            assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
            assert!(world.screen().is_all(Confirmed));
            assert_eq!(world.server.generations.len(), 1);
            assert_eq!(world.server.count(Route::Start), 1 + usize::from(dedupes_turns));
        }
    }
}

#[test]
fn a_prompt_that_may_have_arrived_is_found_in_the_store_later() {
    let mut world = World::with(http(SavedBy::Server), |_, server| {
        (server.is_stock, server.saves_wholesale) = (true, true);
        server.fail(Route::Start, Fault::LoseAnswer, 1);
    });
    world.send("Hi");
    world.until(|screen| screen.status() == Status::Error);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!((world.screen().status(), world.server.generations.len()), (Status::Ready, 1));
}

#[test]
fn a_prompt_that_was_lost_or_refused_waits_for_a_retry() {
    for saved_by in [SavedBy::Device, SavedBy::Client, SavedBy::Both] {
        for code in [Code::Unknown, Code::Transient, Code::Auth] {
            let mut world = World::new(http(saved_by));
            world.server.fail(Route::Start, Fault::Refuse(code), 1);
            let ticket = world.send("Hi");
            world.settle();
            assert!(world.settled.contains(&ticket));
            assert_eq!(world.screen().error().unwrap().code, code);
            assert_eq!(world.screen().last().status(), (Outcome::Failed, Unsaved));
            world.assert_survives_reload();
            assert_eq!(world.server.count(Route::Start), 1);

            world.retry(0);
            world.settle();
            assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
            assert!(world.screen().is_all(Confirmed));
        }
    }
}

#[test]
fn a_refused_prompt_goes_along_with_the_next_one() {
    let mut world = World::new(http(SavedBy::Both));
    world.server.fail(Route::Start, Fault::Refuse(Code::Transient), 1);
    world.send_and_settle();
    world.send("Hello?");
    world.settle();
    assert_eq!(world.server.generations[0].messages.len(), 2);
    assert!(world.screen().is_all(Confirmed));
    assert_eq!(world.screen().texts(), world.server.texts());
    assert_eq!(world.screen().texts().len(), 3);
}

#[test]
fn a_send_on_a_long_thread_erases_no_row_of_a_server_that_saves_wholesale() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.saves_wholesale = true);
    world.seed_turns(130);
    world.server.fail(Route::Read, Fault::Spare, 2);
    world.server.fail(Route::Read, Fault::Refuse(Code::Transient), 1);
    world.send_and_settle();
    assert_eq!(world.server.rows().len(), 262);

    world.start_elsewhere(THREAD, Some("From a phone"));
    world.settle();
    world.send_and_settle();
    assert_eq!(world.server.rows().len(), 266);
    assert_eq!(world.screen().texts(), world.server.texts());
}

#[test]
fn a_history_that_cannot_be_read_is_not_overwritten() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.saves_wholesale = true);
    world.server.fail(Route::Read, Fault::Refuse(Code::Transient), usize::MAX);
    world.seed_turns(1);
    world.send_and_settle();
    assert_eq!(world.server.count(Route::Start), 0);
    assert_eq!(world.screen().last().status(), (Outcome::Failed, Unsaved));
    world.server.faults.clear();
    world.retry(0);
    world.settle();
    world.assert_stored(&["Question 0", "Answer 0", "Hi", &reply(1)]);
}

#[test]
fn prompts_queue_in_order_offline_and_across_a_reload() {
    for saved_by in [SavedBy::Client, SavedBy::Both] {
        let mut world = World::new(http(saved_by));
        world.set_online(false);
        world.send("One");
        world.send("Two");
        world.wait(1_000);
        world.reload();
        world.wait(1_000);
        assert_eq!(world.screen().texts(), ["One", "Two"]);
        world.set_online(true);
        world.settle();
        world.assert_stored(&["One", &reply(1), "Two", &reply(2)]);
    }
}

#[test]
fn a_prompt_that_is_stopped_before_it_goes_out_is_kept_and_not_sent() {
    let mut world = World::new(http(SavedBy::Client));
    world.set_online(false);
    world.send("Hi");
    world.wait(100);
    world.stop();
    world.set_online(true);
    world.settle();
    assert_eq!(world.screen().last().status(), (Outcome::Stopped, Unsaved));
    assert_eq!((world.server.count(Route::Start), world.server.rows().len()), (0, 0));
}

#[test]
fn a_turn_can_wait_for_its_prompt_to_be_saved() {
    let mut world = World::with(http(SavedBy::Client), |config, server| {
        config.facts.turn_needs_saved_prompt = true;
        server.fail(Route::SavePrompt, Fault::Refuse(Code::Transient), 5);
    });
    world.send_and_settle();
    assert_eq!((world.screen().status(), world.server.count(Route::Start)), (Status::Error, 0));
    world.retry(0);
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_prompt_is_stored_behind_a_reply_that_was_stopped_unseen_but_stored_all_the_same() {
    for stored_after_ms in [0, 500] {
        let mut world = World::with(http(SavedBy::Client), |config, server| {
            (config.facts.history, config.facts.turn_needs_saved_prompt) = (History::Last, true);
            server.fail(Route::Stop, Fault::Slow(1_000), 1);
        });
        world.send("One");
        world.wait(110);
        world.stop();
        world.send("Two");
        world.wait(stored_after_ms);
        world.edit_store(THREAD, |rows| rows.push(row("unseen", "assistant", "Unseen")));
        world.settle();
        world.assert_stored(&["One", "Unseen", "Two", &reply(2)]);
    }
}
