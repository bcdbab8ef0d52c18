//! A thread's deletion is repeated, unless it has worked unheard and the thread has been begun again.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

fn delete(world: &mut World) {
    world.expect_removal();
    world.command(&json!("deleteThread"));
    world.wait(1_000);
}

fn come_back(world: &mut World) {
    world.restart();
    world.wait(1_000);
    world.set_online(true);
    world.settle();
}

/// The page dies while it deletes a thread with one turn.
fn dying_in_a_deletion(set_up: (Config, Server), fault: Fault) -> World {
    let mut world = World::new(set_up);
    world.send_and_settle();
    world.server.fail(Route::Delete, fault, 1);
    delete(&mut world);
    world.kill(world.page);
    world.wait(24 * HOUR_MS);
    world
}

#[test]
fn a_deletion_that_may_have_worked_is_not_repeated_on_a_thread_that_was_begun_again() {
    let mut world = dying_in_a_deletion(http(SavedBy::Server), Fault::Slow(5_000));
    world.store_texts(&[("user", "From the phone"), ("assistant", "Welcome back")]);
    world.open_tab();
    world.settle();
    world.assert_stored(&["From the phone", "Welcome back"]);
}

#[test]
fn a_deletion_that_never_arrived_is_repeated_whatever_the_ids_and_however_the_read_goes() {
    let faults = [Fault::Spare, Fault::Refuse(Code::Transient), Fault::Refuse(Code::Permanent)];
    for (shares_ids, fault) in
        [true, false].into_iter().flat_map(|it| faults.clone().map(|f| (it, f)))
    {
        let (config, mut server) = http(SavedBy::Server);
        server.shares_ids = shares_ids;
        let mut world = dying_in_a_deletion((config, server), Fault::Hang);
        assert_eq!(world.server.rows().len(), 2);
        world.server.fail(Route::Read, fault, usize::MAX);
        world.open_tab();
        world.settle();
        assert!(world.server.rows().is_empty());
    }
}

#[test]
fn a_second_deletion_is_sent_though_the_first_may_have_worked() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.server.fail(Route::Delete, Fault::Hang, 1);
    delete(&mut world);
    world.set_online(false);
    world.send("Oops");
    delete(&mut world);
    come_back(&mut world);
    world.assert_stored(&[]);
}

#[test]
fn a_deletion_that_never_gets_an_answer_is_given_up_like_any_other() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.server.fail(Route::Delete, Fault::Refuse(Code::Unknown), usize::MAX);
    delete(&mut world);
    world.settle();
    assert_eq!(world.server.count(Route::Delete), world.config.settings.max_attempts as usize);
}

#[test]
fn the_hashes_of_prompts_go_though_the_deletion_is_still_refused() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.server.fail(Route::Delete, Fault::Refuse(Code::Auth), usize::MAX);
    delete(&mut world);
    assert!(world.device.mentions("\"prompts\""));
    world.wait(24 * HOUR_MS);
    world.restart();
    world.settle();
    assert!(!world.device.mentions("\"prompts\""));
}

fn fall_behind(world: &mut World) {
    for n in 0..world.config.settings.page_size / 2 {
        world.store_texts(&[("user", &format!("Q{n}")), ("assistant", &format!("A{n}"))]);
    }
}

#[test]
fn a_lost_deletion_is_repeated_on_a_thread_that_was_cleared_twice_offline() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.set_online(false);
    delete(&mut world);
    world.send("Oops");
    world.wait(1_000);
    delete(&mut world);
    world.server.fail(Route::Delete, Fault::Refuse(Code::Unknown), 1);
    world.set_online(true);
    world.settle();
    world.assert_stored(&[]);
}

#[test]
fn a_lost_deletion_is_repeated_by_a_device_that_is_a_page_behind() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    fall_behind(&mut world);
    world.server.fail(Route::Delete, Fault::Refuse(Code::Unknown), 1);
    delete(&mut world);
    world.settle();
    world.assert_stored(&[]);
}

#[test]
fn a_lost_deletion_is_repeated_by_a_device_that_had_only_an_unsent_prompt() {
    let mut world = World::new(http(SavedBy::Server));
    world.settle();
    world.set_online(false);
    world.store_texts(&[("user", "Old"), ("assistant", "Answer")]);
    world.send("Hello?");
    world.wait(1_000);
    delete(&mut world);
    world.server.fail(Route::Delete, Fault::Refuse(Code::Unknown), 1);
    world.set_online(true);
    world.settle();
    world.assert_stored(&[]);
}

#[test]
fn a_lost_deletion_is_repeated_though_the_store_has_escaped_the_prompt() {
    let mut world = World::new(http(SavedBy::Server));
    world.server.saves_prompts = false;
    world.send("Salt & pepper?");
    world.until(|screen| screen.shows("Reply1."));
    world.pause_model(true);
    world.store(&[row(&world.screen().bubbles[0].id(), "user", "Salt &amp; pepper?")]);
    world.server.fail(Route::Delete, Fault::Refuse(Code::Unknown), 1);
    delete(&mut world);
    world.settle();
    world.assert_stored(&[]);
}

#[test]
fn a_deletion_is_repeated_after_a_login_that_reloads_the_page() {
    let mut world = World::with(http(SavedBy::Server), |it, _| it.can.renew_auth = true);
    world.send_and_settle();
    fall_behind(&mut world);
    world.server.fail(Route::Delete, Fault::Refuse(Code::Auth), 1);
    delete(&mut world);
    assert_eq!(world.renewals, 1);
    world.reload();
    world.settle();
    world.assert_stored(&[]);
}

#[test]
fn a_tab_that_takes_over_a_deletion_ends_it_before_the_next_prompt() {
    for fault in [Fault::Hang, Fault::LoseAnswer, Fault::Refuse(Code::Transient)] {
        for is_frozen in [false, true] {
            let mut world = World::new(http(SavedBy::Server));
            world.send_and_settle();
            let first = world.page;
            world.server.fail(Route::Delete, fault.clone(), 1);
            delete(&mut world);
            world.open_tab();
            world.wait(100);
            world.send("Again");
            world.wait(100);
            if is_frozen {
                world.freeze(first)
            } else {
                world.kill(first)
            }
            world.wait(600_000);
            if is_frozen {
                world.thaw(first)
            }
            world.settle();
            world.assert_stored(&["Again", &reply(2)]);
        }
    }
}
