//! An unsaved message says why, and offers only what can work. A command says whether it has.

use SaveAction::{Accept, Discard, Retry};
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

fn offer(world: &World, index: usize) -> (Option<SaveCode>, Vec<SaveAction>) {
    let save = &world.screen().bubbles[index].save;
    (save.code, save.actions.clone())
}

fn works(world: &mut World, action: &str, index: usize) -> bool {
    world.expect_removal();
    let ticket = world.command(&json!({ action: world.screen().bubbles[index].id() }));
    world.settle();
    assert!(world.settled.contains(&ticket), "{action} never ends");
    world.worked.contains(&ticket)
}

fn heard_by_on_error(world: &World) -> Vec<Operation> {
    let operation = |(_, callback): &(PageId, Callback)| match callback {
        Callback::Error(failure) => failure.operation,
        _ => None,
    };
    world.callbacks.iter().filter_map(operation).collect()
}

fn forgetful_server(can_save: bool) -> World {
    let mut world = World::with(http(SavedBy::Server), |config, server| {
        (config.can.save_message, config.can.delete_message) = (can_save, can_save);
        server.saves_replies = false;
    });
    world.send_and_settle();
    world
}

#[test]
fn retry_is_offered_only_where_there_is_a_way_to_save() {
    let mut world = forgetful_server(false);
    assert_eq!(offer(&world, 0), (None, vec![]));
    assert_eq!(offer(&world, 1), (Some(SaveCode::NotStored), vec![Accept, Discard]));
    assert!(!works(&mut world, "retry", 1));

    let mut world = forgetful_server(true);
    assert_eq!(offer(&world, 1), (Some(SaveCode::NotStored), vec![Retry, Accept, Discard]));
    assert!(works(&mut world, "retry", 1));
    assert_eq!(offer(&world, 1), (None, vec![]));
}

#[test]
fn a_failed_save_keeps_its_code_through_a_reload_and_a_retry_that_fails() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 2);
    world.send_and_settle();
    world.reload();
    world.settle();
    assert_eq!(offer(&world, 1), (Some(SaveCode::SaveFailed), vec![Retry, Accept, Discard]));
    assert!(!works(&mut world, "retry", 1));
    assert!(works(&mut world, "retry", 1));
}

#[test]
fn a_retry_during_the_last_attempt_outlasts_its_failure() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), 6);
    world.send_and_settle();
    world.reload();
    while world.server.count(Route::SaveReply) < 6 {
        world.wait(1);
    }
    assert_eq!(world.screen().last().save.state, SaveState::Unsaved);
    assert!(works(&mut world, "retry", 1));
}

#[test]
fn a_save_that_is_being_retried_has_a_code_and_no_actions() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), 1);
    world.send("Hi");
    world.until(|screen| screen.last().save.state == SaveState::Retrying);
    assert_eq!(offer(&world, 1), (Some(SaveCode::SaveFailed), vec![]));
}

#[test]
fn a_row_with_part_of_the_text_cannot_be_discarded_where_rows_cannot_be_deleted() {
    let mut world = forgetful_server(false);
    world.send("Again");
    world.until(|screen| screen.shows(&reply(2)));
    let id = world.screen().last().id();
    world.edit_store(THREAD, |rows| rows.push(row(&id, "assistant", "Reply2. Red")));
    world.settle();
    assert_eq!(offer(&world, 3), (Some(SaveCode::Mismatch), vec![Accept]));
    assert!(!works(&mut world, "discard", 3));
    assert!(works(&mut world, "accept", 3));
}

#[test]
fn a_store_that_cannot_be_read_is_worth_a_retry_even_with_no_way_to_save() {
    let mut world = World::with(http(SavedBy::Server), |it, _| it.can.save_message = false);
    world.send_and_watch();
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), 1);
    world.settle();
    assert_eq!(offer(&world, 1), (Some(SaveCode::Unverified), vec![Retry, Accept, Discard]));
    assert!(works(&mut world, "retry", 1));
}

#[test]
fn a_thread_that_is_denied_offers_no_retry() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_watch();
    world.expect_removal();
    world.server.fail(Route::Read, Fault::Refuse(Code::Gone), 1);
    world.settle();
    let last = world.screen().bubbles.len() - 1;
    assert_eq!(offer(&world, last), (Some(SaveCode::Denied), vec![Accept, Discard]));
    world.server.fail(Route::Read, Fault::Refuse(Code::Gone), usize::MAX);
    world.send_and_settle();
    assert_eq!(offer(&world, last + 1), (Some(SaveCode::Denied), vec![Accept, Discard]));
}

#[test]
fn the_retry_of_a_prompt_has_worked_if_its_turn_has() {
    let mut world = World::new(http(SavedBy::Server));
    world.server.fail(Route::Start, Fault::Refuse(Code::Permanent), 2);
    world.send_and_settle();
    assert_eq!(offer(&world, 0), (Some(SaveCode::NotSent), vec![Retry, Accept, Discard]));
    assert!(!works(&mut world, "retry", 0));
    let stopped = world.command(&json!({ "retry": world.screen().last().id() }));
    world.stop();
    world.settle();
    assert!(world.settled.contains(&stopped) && !world.worked.contains(&stopped));
    assert!(works(&mut world, "retry", 0));
}

#[test]
fn where_the_device_is_the_store_a_retry_is_its_next_write() {
    let mut world = World::new(http(SavedBy::Device));
    world.settle();
    world.device.is_failing = true;
    world.send_and_settle();
    assert_eq!(offer(&world, 1), (Some(SaveCode::Storage), vec![Retry, Accept, Discard]));
    assert!(!works(&mut world, "retry", 1));
    world.device.is_failing = false;
    assert!(works(&mut world, "retry", 1));
}

#[test]
fn a_temporary_thread_has_nothing_to_mend() {
    let mut world = World::new(http(SavedBy::Server));
    world.input(Input::OpenTemporary("brief"));
    world.send_in("brief", "Hi");
    world.settle();
    let save = &world.screen_of("brief").last().save;
    assert_eq!((save.code, save.actions.len()), (Some(SaveCode::Temporary), 0));
}

#[test]
fn a_prompt_that_is_stopped_before_it_is_sent_has_not_failed() {
    let mut world = World::new(http(SavedBy::Server));
    world.set_online(false);
    world.send("Hi");
    world.stop();
    world.settle();
    assert_eq!(world.screen().last().outcome, Outcome::Stopped);
    assert_eq!((world.screen().status(), heard_by_on_error(&world)), (Status::Ready, vec![]));
}

#[test]
fn a_reply_that_is_stopped_with_only_data_in_it_is_not_flagged() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.saves_replies = false);
    let title = json!({ "type": "data-title", "data": "Greeting" });
    world.server.scripts.push_back(vec![title, delta("Hello"), finish()]);
    world.send("Hi");
    world.until(|screen| screen.bubbles.len() == 2);
    world.stop();
    world.settle();
    assert_eq!(world.screen().last().status(), (Outcome::Stopped, SaveState::Accepted));
    assert_eq!(world.noticed(NoticeKind::Unsaved), 0);
}

#[test]
fn on_error_hears_a_read_only_if_the_user_asked_for_it() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), 2);
    world.reload();
    world.settle();
    assert_eq!(world.screen().error().and_then(|it| it.operation), Some(Operation::Read));
    assert_eq!(heard_by_on_error(&world), []);
    world.refetch();
    world.settle();
    assert_eq!(heard_by_on_error(&world), [Operation::Read]);
}

#[test]
fn on_error_hears_a_turn_a_refusal_and_a_deletion_but_not_the_device() {
    let mut world = World::new(http(SavedBy::Client));
    world.device.is_failing = true;
    world.send_and_settle();
    assert_eq!(world.screen().error().and_then(|it| it.operation), Some(Operation::Storage));
    world.server.fail(Route::Delete, Fault::Refuse(Code::Permanent), 1);
    world.discard(1);
    world.settle();
    world.command(&json!({ "retry": "nothing" }));
    world.server.fail(Route::Start, Fault::Refuse(Code::Permanent), 1);
    world.send_and_settle();
    assert_eq!(heard_by_on_error(&world), [Operation::Delete, Operation::Command, Operation::Turn]);
}
