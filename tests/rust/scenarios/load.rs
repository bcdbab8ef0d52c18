//! What the server is asked for, as counts.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[test]
fn returns_to_the_tab_read_once_in_five_seconds_and_the_last_is_not_lost() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    let before = world.server.count(Route::Read);
    for _ in 0..19 {
        world.input(Input::Signal(Signal::Visible));
        world.wait(500);
    }
    assert_eq!(world.server.count(Route::Read) - before, 2);
    world.edit_store(THREAD, |rows| rows.push(row("late", "user", "From elsewhere")));
    world.settle();
    assert!(world.screen().shows("From elsewhere"));
}

#[test]
fn a_reconnect_reads_a_thread_that_nobody_watches_only_once_somebody_does() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.command(&json!({ "attend": false }));
    world.set_online(false);
    world.edit_store(THREAD, |rows| rows.push(row("late", "user", "From elsewhere")));
    world.settle();
    let before = world.server.requests.len();
    world.set_online(true);
    world.settle();
    assert_eq!(world.server.requests.len(), before);
    world.open(THREAD);
    world.settle();
    assert!(world.screen().shows("From elsewhere"));
}

#[test]
fn a_turn_with_long_pauses_is_not_replayed_in_each() {
    let mut world = World::new(http(SavedBy::Server));
    world.script(&[(0..15).map(|n| delta(&format!("word{n} "))).collect()]);
    world.send("Hi");
    for n in 0..14 {
        world.until(|screen| screen.shows(&format!("word{n} ")));
        world.pause_model(true);
        world.wait(120_000);
        world.pause_model(false);
    }
    world.settle();
    assert_eq!(world.screen().last().outcome, Outcome::Complete);
    assert!(world.server.count(Route::Resume) <= 5, "{}", world.server.count(Route::Resume));
}
