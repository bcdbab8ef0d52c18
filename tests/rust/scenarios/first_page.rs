//! Opening a long thread, whose end is shown before the rest has loaded.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

const TURNS: usize = 110;

/// Gives all the thread's texts too.
fn loading() -> (World, Vec<String>) {
    reopen(World::long(SavedBy::Both, TURNS))
}

fn ending_unsaved() -> World {
    let mut world = World::long(SavedBy::Client, TURNS);
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), usize::MAX);
    world.send_and_settle();
    world
}

fn reopen(mut world: World) -> (World, Vec<String>) {
    let texts = world.screen().texts();
    world.reload();
    world.until(|screen| !screen.bubbles.is_empty());
    (world, texts)
}

#[test]
fn the_last_messages_come_first_and_the_rest_go_before_them() {
    let (mut world, texts) = loading();
    assert_eq!(world.screen().texts(), texts[2 * TURNS - FIRST_PAGE_LENGTH..]);
    assert!(world.screen().state.as_ref().unwrap().loading);
    assert!(world.screen().is_all(SaveState::Confirmed));
    world.settle();
    assert_eq!(world.screen().texts(), texts);
}

#[test]
fn a_prompt_sent_meanwhile_goes_after_them() {
    let (mut world, texts) = loading();
    world.send("Hi");
    assert_eq!(world.screen().bubbles.len(), FIRST_PAGE_LENGTH + 1);
    assert_eq!(world.screen().last().text(), "Hi");
    world.settle();
    assert_eq!(world.screen().texts(), [texts, vec!["Hi".to_owned(), reply(1)]].concat());
}

#[test]
fn rows_seeded_meanwhile_take_their_place() {
    let (mut world, texts) = loading();
    world.command(&json!({ "seed": world.server.rows() }));
    assert_eq!(world.screen().texts(), texts);
    world.settle();
    assert_eq!(world.screen().texts(), texts);
}

#[test]
fn a_few_seeded_rows_take_nothing_off_the_screen() {
    let (mut world, _) = reopen(ending_unsaved());
    let first_page = world.screen().texts();
    world.command(&json!({ "seed": world.server.rows()[2 * TURNS - 9..] }));
    assert_eq!(world.screen().texts(), first_page);
}

#[test]
fn a_reply_that_was_stored_since_under_another_id_shows_once() {
    let (mut world, texts) = reopen(ending_unsaved());
    world.edit_store(THREAD, |rows| rows.push(row("late", "assistant", &reply(1))));
    world.command(&json!({ "seed": world.server.rows() }));
    assert_eq!(world.screen().texts(), texts);
    world.settle();
    world.assert_stored(&texts.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn an_unsaved_reply_stays_on_screen_if_the_load_never_ends() {
    let mut world = ending_unsaved();
    world.device.is_stuck_loading = true;
    let (mut world, texts) = reopen(world);
    world.wait(HOUR_MS);
    assert_eq!(world.screen().error().map(|it| it.code), Some(Code::Storage));
    assert_eq!(world.screen().texts(), texts);
}

#[test]
fn a_command_for_a_message_that_never_loaded_blames_the_device() {
    let mut world = ending_unsaved();
    world.device.is_stuck_loading = true;
    let (mut world, _) = reopen(world);
    world.wait(HOUR_MS);
    world.command(&json!({ "discard": world.screen().last().id() }));
    assert_eq!(world.screen().error().map(|it| it.code), Some(Code::Storage));
}
