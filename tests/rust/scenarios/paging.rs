//! A long thread is read a page at a time, and no further than is needed.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

fn paged(turns: usize) -> World {
    let mut world = World::with(http(SavedBy::Server), |it, _| it.settings.page_size = 2);
    world.seed_turns(turns);
    world.settle();
    world
}

fn reads_for(world: &mut World, act: impl FnOnce(&mut World)) -> usize {
    let before = world.server.count(Route::Read);
    act(world);
    world.settle();
    world.server.count(Route::Read) - before
}

fn load_older(world: &mut World) {
    world.command(&json!("loadOlder"));
}

fn state(world: &World) -> &ThreadState {
    world.screen().state.as_ref().unwrap()
}

#[test]
fn each_older_page_costs_one_read_and_so_does_returning_to_the_tab() {
    let mut world = paged(3);
    // The last page is full, so one more read checks that it is the last.
    for (count, reads) in [(4, 1), (6, 2)] {
        assert_eq!(reads_for(&mut world, load_older), reads);
        assert_eq!(world.screen().bubbles.len(), count);
    }
    assert_eq!(reads_for(&mut world, |it| it.input(Input::Signal(Signal::Visible))), 1);
    assert!(!state(&world).has_older);
}

#[test]
fn an_older_page_does_not_wipe_the_threads_metadata() {
    let mut world = paged(2);
    let rows = &world.server.rows()[2..];
    let page = json!({ "messages": rows, "hasOlder": true, "metadata": { "title": "Trip" } });
    world.server.fail(Route::Read, Fault::Lie(page), 1);
    reads_for(&mut world, |it| _ = it.refetch());
    reads_for(&mut world, load_older);
    assert_eq!(value(&state(&world).metadata), json!({ "title": "Trip" }));
}

#[test]
fn a_reply_in_segments_is_first_shown_whole_and_from_no_more_pages_than_hold_it() {
    for (page_size, shown) in [(2, 2), (3, 1)] {
        let mut world = World::with(pushing(SavedBy::Client), |_, it| it.sends_segments = true);
        world.seed_turns(2);
        world.send_and_settle();
        world.config.settings.page_size = page_size;
        world.open_in_fresh_browser();
        world.until(|screen| !screen.bubbles.is_empty());
        assert_eq!(world.screen().last().text().replace("\n\n", " "), reply(1));
        assert_eq!(world.screen().bubbles.len(), shown);
    }
}

#[test]
fn an_unfinished_row_is_watched_only_if_it_is_the_last() {
    let mut world = World::new(http(SavedBy::Server));
    let mut cut = row("a", "assistant", "One");
    cut["parts"][0]["state"] = json!("streaming");
    world.store(&[cut, row("b", "assistant", "Two")]);
    assert_eq!(reads_for(&mut world, |_| {}), 1);
    assert_eq!(world.screen().bubbles[0].status(), (Outcome::Interrupted, Confirmed));
}

#[test]
fn a_read_that_brings_no_news_makes_no_new_snapshot() {
    let mut world = paged(1);
    let patches = world.screen().patches;
    assert_eq!(reads_for(&mut world, |it| _ = it.refetch()), 1);
    assert_eq!(world.screen().patches, patches);
}

#[test]
fn older_pages_are_found_though_the_oldest_message_was_discarded() {
    let mut world = paged(2);
    world.discard(0);
    world.settle();
    assert_eq!(reads_for(&mut world, load_older), 2);
    assert_eq!(world.screen().texts(), ["Question 0", "Answer 0", "Answer 1"]);
}

#[test]
fn a_server_that_ignores_before_is_not_asked_for_ever() {
    let mut world = paged(2);
    let newest = json!({ "messages": world.server.rows()[2..], "hasOlder": true });
    world.server.fail(Route::Read, Fault::Lie(newest), 20);
    // The second asks for a larger page.
    assert_eq!(reads_for(&mut world, load_older), 2);
    assert_eq!(world.screen().error().unwrap().code, Code::InvalidResponse);
}

#[test]
fn a_row_that_is_appended_late_does_not_move_the_start_of_a_window() {
    let mut world = paged(0);
    world.config.settings.page_size = 100;
    world.seed_turns(3);
    world.settle();
    let rows = world.server.rows();
    let window = json!([rows[4], rows[5], rows[0]]);
    world.server.fail(Route::Read, Fault::Lie(window), usize::MAX);
    for _ in 0..2 {
        world.refetch();
        world.settle();
    }
    assert_eq!(world.screen().bubbles.len(), 6);
    assert!(world.screen().is_all(Confirmed) && world.screen().missing.is_empty());
}

#[test]
fn empty_reads_do_not_count_towards_a_row_being_missing() {
    let mut world = paged(0);
    world.config.settings.page_size = 100;
    world.seed_turns(2);
    world.settle();
    let (empty, rows) = (json!({ "messages": [], "hasOlder": false }), world.server.rows());
    world.server.fail(Route::Read, Fault::Lie(empty), 2);
    world.server.fail(Route::Read, Fault::Lie(json!([rows[0], rows[1], rows[2]])), 1);
    let reads = world.server.count(Route::Read);
    world.refetch();
    while world.server.count(Route::Read) < reads + 4 {
        world.wait(10);
        assert!(world.screen().missing.is_empty());
    }
    world.settle();
    assert!(world.screen().is_all(Confirmed) && world.screen().bubbles.len() == 4);
}

#[test]
fn a_send_outwaits_an_empty_history_when_the_device_has_only_a_part_of_it() {
    let mut world = World::with(http(SavedBy::Server), |config, _| config.settings.page_size = 2);
    world.seed_turns(3);
    world.settle();
    world.server.fail(Route::Read, Fault::Lie(json!([])), usize::MAX);
    world.send("Hi");
    world.wait(1_000);
    world.server.faults.clear();
    world.settle();
    assert_eq!(world.server.starts.len(), 1);
    assert_eq!(world.last_start()["messages"].as_array().unwrap().len(), 7);
}

#[test]
fn a_page_that_reverses_two_watched_turns_is_turned_round_though_another_has_come_since() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.send_and_settle();
    world.edit_store(THREAD, |rows| {
        rows.extend([row("p", "user", "Phone"), row("a", "assistant", "Answer")]);
        rows.reverse();
    });
    world.reload();
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1), "Hi", &reply(2), "Phone", "Answer"]);
}

#[test]
fn a_thread_that_opens_with_a_greeting_is_paged_in_order() {
    let turn = |n| [row(&format!("q{n}"), "user", "Q"), row(&format!("a{n}"), "assistant", "A")];
    let rows = [row("g", "assistant", "Welcome")].into_iter().chain((0..3).flat_map(turn));
    let mut world = World::opened_on(http(SavedBy::Server), 4, rows.collect());
    world.settle();
    for _ in 0..2 {
        world.command(&json!("loadOlder"));
        world.settle();
    }
    assert_eq!(world.screen().texts(), world.server.texts());
}
