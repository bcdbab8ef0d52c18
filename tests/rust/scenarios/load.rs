//! What the server is asked for, as counts.

use replykeep::machine::*;
use serde_json::{Value, json};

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

/// The requests that have been made since this was last called.
fn take_requests(world: &mut World) -> Vec<Route> {
    world.server.rows_read = 0;
    world.server.requests.drain(..).map(|(_, route)| route).collect()
}

#[test]
fn a_healthy_turn_is_its_start_with_a_read_before_and_a_short_one_after() {
    let mut world = World::new(http(SavedBy::Server));
    world.seed_turns(150);
    world.send_and_settle();
    take_requests(&mut world);
    world.send_and_settle();
    assert!(world.server.rows_read <= 100 + 10, "{}", world.server.rows_read);
    assert_eq!(take_requests(&mut world), [Route::Read, Route::Start, Route::Read]);
    assert!(world.screen().is_all(SaveState::Confirmed));
}

#[test]
fn a_send_needs_no_read_within_ten_seconds_of_one_if_its_history_is_not_saved() {
    let mut world = World::new(http(SavedBy::Client));
    world.seed_turns(2);
    let mut first_request_after = |ms| {
        world.send("Hi");
        world.until(|screen| screen.is_all(SaveState::Confirmed) && screen.last().text() != "Hi");
        world.wait(ms);
        take_requests(&mut world);
        world.send("Hi");
        world.settle();
        take_requests(&mut world).into_iter().find(|it| matches!(it, Route::Read | Route::Start))
    };
    assert_eq!(first_request_after(9_000), Some(Route::Start));
    assert_eq!(first_request_after(10_000), Some(Route::Read));
}

/// Returns how many reads a page's first send makes of a thread with this many turns.
fn reads_before_first_send(turns: usize, cap: Option<(u32, bool)>) -> usize {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.cap = cap);
    world.seed_turns(turns);
    world.settle();
    take_requests(&mut world);
    world.send_and_settle();
    assert_eq!(world.server.starts[0]["messages"].as_array().unwrap().len(), 2 * turns + 1);
    take_requests(&mut world).iter().take_while(|route| **route == Route::Read).count()
}

#[test]
fn ten_thousand_messages_are_read_in_ten_requests() {
    let reads = reads_before_first_send(5_000, None);
    assert!(reads <= 10, "{reads}");
}

#[test]
fn a_route_that_caps_or_refuses_a_larger_page_still_gives_the_whole_thread() {
    assert!(reads_before_first_send(325, Some((100, false))) <= 7);
    assert!(reads_before_first_send(325, Some((100, true))) <= 8);
}

#[test]
fn a_reconnect_reads_a_few_threads_at_a_time_and_all_in_the_end() {
    let mut world = World::new(http(SavedBy::Server));
    let threads: Vec<String> = (0..20).map(|n| format!("thread {n}")).collect();
    threads.iter().for_each(|thread| world.open(thread));
    world.settle();
    world.set_online(false);
    for thread in &threads {
        world.edit_store(thread, |rows| rows.push(row("late", "assistant", "From elsewhere")));
    }
    world.settle();
    take_requests(&mut world);
    world.server.fail(Route::Read, Fault::Slow(1_000), usize::MAX);
    world.set_online(true);
    world.wait(900);
    assert_eq!(world.server.count(Route::Read), 4);
    world.settle();
    assert!(threads.iter().all(|thread| world.screen_of(thread).shows("From elsewhere")));
}

#[test]
fn a_return_to_the_tab_lists_only_the_threads_that_have_changed_or_have_work() {
    let mut world = World::new(http(SavedBy::Client));
    for n in 0..20 {
        world.open(&format!("old{n}"));
        world.send_in(&format!("old{n}"), "Hi");
        world.settle();
    }
    world.wait(60_000);
    let writer = world.page;
    let reader = world.start_page();
    world.settle();
    // The reader hears of nothing, and the writer dies with a prompt unsent.
    world.has_channel = false;
    world.page = writer;
    world.send_in("old3", "Again");
    world.settle();
    world.server.fail(Route::Start, Fault::Hang, 1);
    world.send("Left");
    world.wait(300);
    world.kill(writer);
    world.page = reader;
    world.wait(3_600_000);
    world.device.records_listed = 0;
    world.input(Input::Signal(Signal::Visible));
    world.settle();
    assert_eq!(world.device.records_listed, 2);
    assert_eq!(world.server.texts()[0], "Left");
}

/// The first reply is still being looked for, and a thousand rows have come since.
fn with_old_unsaved_reply() -> World {
    let mut world = World::new(http(SavedBy::Server));
    world.server.saves_replies = false;
    world.send("Hi");
    world.wait(2_000);
    world.edit_store(THREAD, |rows| {
        let roles = ["user", "assistant"].iter().cycle();
        rows.extend((0..1_000).zip(roles).map(|(n, role)| row(&format!("r{n}"), role, "Later")));
    });
    world.refetch();
    world.until(|screen| screen.bubbles.len() == 1_002);
    take_requests(&mut world);
    world
}

fn store_lost_reply(world: &mut World) {
    world.edit_store(THREAD, |rows| rows.insert(1, row("reply0", "assistant", &reply(1))));
}

#[test]
fn an_old_unsaved_reply_is_looked_for_in_its_own_place() {
    let mut world = with_old_unsaved_reply();
    store_lost_reply(&mut world);
    world.settle();
    assert!(world.screen().is_all(SaveState::Confirmed));
    // A short page, a usual one, one twice as long, and the start of the thread.
    assert_eq!(world.server.rows_read, 10 + 100 + 200 + 12);
}

#[test]
fn the_rows_that_a_search_skips_are_not_taken_for_missing() {
    let mut world = with_old_unsaved_reply();
    world.settle();
    assert_eq!(world.screen().bubbles.len(), 1_002);
    assert_eq!(world.states()[1], SaveState::Unsaved);
    assert!(world.states()[2..].iter().all(|state| *state == SaveState::Confirmed));
    assert!(world.server.rows_read < 100 * world.server.count(Route::Read));
}

#[test]
fn a_search_goes_on_page_by_page_if_the_store_has_nothing_where_it_skipped_to() {
    let mut world = with_old_unsaved_reply();
    store_lost_reply(&mut world);
    world.server.fail(Route::Read, Fault::Spare, 3);
    world.server.fail(Route::Read, Fault::Lie(json!({ "messages": [], "hasOlder": false })), 1);
    while world.server.count(Route::Read) < 4 {
        world.wait(1);
    }
    world.wait(200);
    assert_eq!(world.states()[1], SaveState::Confirmed);
}

/// Has five turns after twenty that the store holds with a row of this role after each prompt.
fn talk_through(role: &str, loader: fn(&[Value], usize) -> Value) -> World {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.loader = Some(loader));
    world.edit_store(THREAD, |rows| {
        for n in 0..20 {
            let turn =
                ["user", role, "assistant"].map(|role| row(&format!("{role}{n}"), role, "A"));
            rows.extend(turn);
        }
    });
    world.refetch();
    world.settle();
    for _ in 0..5 {
        world.send_and_settle();
        assert!(world.screen().is_all(SaveState::Confirmed));
    }
    assert_eq!(world.screen().bubbles.len(), 50);
    world
}

fn without_system_rows(rows: &[Value]) -> Vec<&Value> {
    rows.iter().filter(|row| row["role"] != "system").collect()
}

#[test]
fn a_short_read_back_is_not_taken_for_the_thread_where_rows_are_filtered_after_the_limit() {
    talk_through("system", |rows, limit| {
        let page = without_system_rows(&rows[rows.len().saturating_sub(limit)..]);
        json!({ "hasOlder": page.len() == limit, "messages": page })
    });
}

#[test]
fn a_short_read_back_is_not_taken_for_the_thread_where_the_limit_keeps_the_oldest_rows() {
    talk_through("system", |rows, limit| {
        json!(without_system_rows(&rows[..limit.min(rows.len())]))
    });
}

#[test]
fn a_short_read_back_that_begins_inside_a_reply_takes_nothing_from_it() {
    // As the package's loader does, this folds a row of reasoning into the reply after it.
    let world = talk_through("reasoning", |rows, limit| {
        let (start, mut page) = (rows.len().saturating_sub(limit), Vec::new());
        for (index, row) in rows.iter().enumerate().skip(start) {
            let mut row = row.clone();
            if index > start && rows[index - 1]["role"] == "reasoning" {
                let part = json!({ "type": "reasoning", "text": "Thought" });
                row["parts"].as_array_mut().unwrap().insert(0, part);
            }
            page.extend(Some(row).filter(|row| row["role"] != "reasoning"));
        }
        json!({ "folded": rows.len() - start - page.len(), "messages": page, "hasOlder": start > 0 })
    });
    assert_eq!(world.last_start().to_string().matches("Thought").count(), 20);
}

#[test]
fn a_send_reads_first_however_recent_the_last_read() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.saves_wholesale = true);
    world.send_and_settle();
    world.input(Input::Signal(Signal::Visible));
    world.wait(1_000);
    world.edit_store(THREAD, |rows| rows.push(row("late", "user", "From elsewhere")));
    world.send_and_settle();
    assert!(world.server.texts().contains(&"From elsewhere".into()));
}
