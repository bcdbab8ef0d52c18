//! Putting back replies that a thread lost before we were there.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

const PROMPTS: [&str; 5] = ["Hello bot", "hello", "How are you", "Nice", "hello"];
const TURNS: [&str; 6] = ["Hello bot", "hello", "hello", "How are you", "Nice", "hello"];
const MENDED: [&str; 10] =
    ["Hello bot", "A0", "hello", "A1", "How are you", "A3", "Nice", "A4", "hello", "A5"];

fn damaged() -> World {
    let mut world = World::with(http(SavedBy::Server), |config, _| config.settings.page_size = 2);
    let prompts = PROMPTS.iter().enumerate().map(|(n, text)| row(&format!("q{n}"), "user", text));
    world.edit_store(THREAD, |rows| rows.extend(prompts));
    world
}

fn backfill(world: &mut World, is_dry_run: bool) -> Option<BackfillProgress> {
    let turn = |(n, prompt)| json!({ "prompt": prompt, "reply": format!("A{n}") });
    let turns: Vec<_> = TURNS.iter().enumerate().map(turn).collect();
    world.progress.clear();
    let ticket = world.command(&json!({ "backfill": { "turns": turns, "dryRun": is_dry_run } }));
    world.settle();
    assert!(world.settled.contains(&ticket));
    world.progress.last().cloned()
}

#[test]
fn each_reply_goes_after_its_own_prompt_and_a_second_run_changes_nothing() {
    let mut world = damaged();
    let planned = backfill(&mut world, true).unwrap();
    assert_eq!(planned.placed, [0, 1, 3, 4, 5]);
    assert_eq!(planned.unplaced, [Unplaced { turn: 2, reason: Obstacle::NoPrompt }]);
    world.assert_stored(&PROMPTS);

    assert_eq!(backfill(&mut world, false), Some(planned.clone()));
    assert_eq!(world.progress[0].pending, planned.placed);
    world.assert_stored(&MENDED);

    world.open_in_fresh_browser();
    let again = backfill(&mut world, false).unwrap();
    assert_eq!((again.present, again.placed), (planned.placed, vec![]));
    assert_eq!(world.server.count(Route::SaveReply), 5);
}

#[test]
fn a_reply_that_cannot_be_written_is_reported_and_written_by_the_next_run() {
    let mut world = damaged();
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    let report = backfill(&mut world, false).unwrap();
    assert!(report.unplaced.contains(&Unplaced { turn: 0, reason: Obstacle::Unsaved }));
    assert_eq!(backfill(&mut world, false).unwrap().placed, [0]);
    world.assert_stored(&MENDED);
}

#[test]
fn a_discarded_reply_is_not_brought_back() {
    let mut world = damaged();
    backfill(&mut world, false);
    world.discard(1);
    world.settle();
    assert_eq!(backfill(&mut world, false).unwrap().placed, [0; 0]);
}

#[test]
fn a_store_that_only_appends_gets_only_the_last_reply() {
    let mut world = damaged();
    world.config.facts.saves_in_place = false;
    world.reload();
    assert_eq!(backfill(&mut world, false).unwrap().placed, [5]);
}

#[test]
fn nothing_is_placed_in_a_thread_that_cannot_be_read_whole() {
    let mut world = damaged();
    world.settle();
    world.server.fail(Route::Read, Fault::Spare, 1);
    world.server.fail(Route::Read, Fault::Refuse(Code::Auth), 1);
    assert_eq!(backfill(&mut world, false), None);
    assert_eq!(world.screen().error().unwrap().code, Code::Auth);
}

fn plan(rows: &[(&str, &str)], turns: &[(&str, &str)]) -> BackfillProgress {
    let mut world = World::new(http(SavedBy::Server));
    let rows = rows.iter().zip(0..).map(|((role, text), n)| row(&format!("m{n}"), role, text));
    world.edit_store(THREAD, |stored| stored.extend(rows));
    let turns: Vec<_> =
        turns.iter().map(|(prompt, reply)| json!({ "prompt": prompt, "reply": reply })).collect();
    world.command(&json!({ "backfill": { "turns": turns, "dryRun": true } }));
    world.settle();
    world.progress.pop().unwrap()
}

#[test]
fn of_two_prompts_with_one_wording_a_turn_goes_to_its_own_reply_or_else_to_the_gap() {
    let rows = [("user", "Hi"), ("assistant", "Well, hello"), ("user", "Hi")];
    assert_eq!(plan(&rows, &[("Hi", "hello")]).present, [0]);
    assert_eq!(plan(&rows, &[("Hi", "Good day")]).placed, [0]);
    assert_eq!(
        plan(&rows, &[("Hi", " ")]).unplaced,
        [Unplaced { turn: 0, reason: Obstacle::Empty }]
    );
}

#[test]
fn only_a_dry_run_is_possible_where_nothing_can_be_saved() {
    let mut world = damaged();
    world.config.can.save_message = false;
    world.reload();
    assert_eq!(backfill(&mut world, false), None);
    assert_eq!(world.screen().error().unwrap().code, Code::Unsupported);
    assert_eq!(backfill(&mut world, true).unwrap().placed.len(), 5);
}
