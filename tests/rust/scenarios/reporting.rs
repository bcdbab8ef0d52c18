//! What the host is told of a connection, an account and a backfill.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[test]
fn a_turn_that_is_waiting_for_its_answer_is_not_reconnecting() {
    let mut world = World::new(http(SavedBy::Client));
    world.settle();
    world.send("Hi");
    assert_eq!(world.screen().state.as_ref().unwrap().connection, Connection::Online);
}

#[test]
fn after_a_logout_nothing_is_unsaved_and_nothing_has_failed() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    for (ticket, command) in [(1, AccountCommand::Logout), (2, AccountCommand::ListUnsaved)] {
        world.input(Input::Account(command, ticket));
        world.settle();
    }
    assert_eq!(world.reports.len(), 2);
    assert!(world.reports.iter().all(|it| it.unsaved.is_empty() && it.error.is_none()));
}

fn backfill(world: &mut World, prompts: &[&str]) -> u32 {
    let turn = |prompt| json!({ "prompt": prompt, "reply": format!("To {prompt}") });
    let turns: Vec<_> = prompts.iter().map(turn).collect();
    world.command(&json!({ "backfill": { "turns": turns, "dryRun": false } }))
}

#[test]
fn a_backfill_accounts_for_every_turn_at_every_step_and_resolves_after_the_last() {
    let mut world = World::new(http(SavedBy::Server));
    let prompts = ["One", "Two", "Three"];
    world.store(&prompts.map(|text| row(text, "user", text)));
    world.server.fail(Route::SaveReply, Fault::Slow(500), 3);
    let ticket = backfill(&mut world, &prompts);
    world.wait(1_000);
    assert!(!world.settled.contains(&ticket));
    world.settle();
    assert!(world.settled.contains(&ticket) && world.progress.len() > 2);
    for progress in &world.progress {
        assert_eq!([&progress.placed[..], &progress.pending].concat(), [0, 1, 2]);
    }
    assert_eq!(world.header(&world.screen().last().id())["parent"], "Three");
}

#[test]
fn for_a_backfill_a_file_is_an_answer_and_a_system_row_is_not() {
    let mut world = World::new(http(SavedBy::Server));
    let part = json!({ "type": "file", "mediaType": "image/png", "url": "data:," });
    let file = json!({ "id": "f", "role": "assistant", "parts": [part] });
    world.store(&[
        row("1", "user", "One"),
        file,
        row("2", "user", "Two"),
        row("s", "system", "Note"),
    ]);
    backfill(&mut world, &["One", "Two"]);
    world.settle();
    let progress = world.progress.last().unwrap();
    assert_eq!((&progress.present, &progress.placed), (&vec![0], &vec![1]));
}

#[test]
fn a_backfill_that_is_too_large_to_line_up_is_refused() {
    let mut world = World::with(http(SavedBy::Server), |it, _| it.settings.page_size = 400);
    world.store(&(0..400).map(|n| row(&n.to_string(), "user", "Hi")).collect::<Vec<_>>());
    backfill(&mut world, &["Ho"; 10_001]);
    world.settle();
    assert_eq!(world.screen().error().unwrap().code, Code::InvalidArgument);
}
