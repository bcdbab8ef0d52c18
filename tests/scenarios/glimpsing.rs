//! Opening a long thread, whose end is shown before the rest has loaded.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

const TURNS: usize = 110;

/// Gives all the thread's texts too.
fn glimpsing() -> (World, Vec<String>) {
    let (mut config, server) = http(SavedBy::Both);
    config.settings.page_size = 1_000;
    let mut world = World::new((config, server));
    world.seed_turns(TURNS);
    world.refetch();
    world.settle();
    let texts = world.screen().texts();
    world.reload();
    world.until(|screen| !screen.bubbles.is_empty());
    (world, texts)
}

#[test]
fn the_last_messages_come_first_and_the_rest_go_before_them() {
    let (mut world, texts) = glimpsing();
    assert_eq!(world.screen().texts(), texts[2 * TURNS - GLIMPSE_LENGTH as usize..]);
    assert!(world.screen().state.as_ref().unwrap().loading);
    assert!(world.screen().is_all(SaveState::Confirmed));
    world.settle();
    assert_eq!(world.screen().texts(), texts);
}

#[test]
fn a_prompt_sent_meanwhile_goes_after_them() {
    let (mut world, texts) = glimpsing();
    world.send("Hi");
    assert_eq!(world.screen().bubbles.len(), GLIMPSE_LENGTH as usize + 1);
    assert_eq!(world.screen().last().text(), "Hi");
    world.settle();
    assert_eq!(world.screen().texts(), [texts, vec!["Hi".to_owned(), reply(1)]].concat());
}

#[test]
fn rows_seeded_meanwhile_take_their_place() {
    let (mut world, texts) = glimpsing();
    world.command(&json!({ "seed": world.server.rows() }));
    assert_eq!(world.screen().texts(), texts);
    world.settle();
    assert_eq!(world.screen().texts(), texts);
}
