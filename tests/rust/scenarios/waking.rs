//! The page is hidden, shown, cut off or put to sleep, and its clock may be wrong.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

const DAY_MS: Millis = 86_400_000;

fn connection(world: &World) -> Connection {
    world.screen().state.as_ref().unwrap().connection
}

#[test]
fn deltas_gather_for_an_interval_unless_the_page_is_being_hidden() {
    let mut world = World::with(http(SavedBy::Device), |config, _| {
        config.settings.journal_interval_ms = 10_000;
    });
    world.send("Hi");
    world.until(|screen| screen.shows("blue"));
    world.pause_model(true);
    world.wait(1_000);
    assert!(world.screen().last().save.on_device && !world.device.mentions("blue"));
    assert!(!world.machine().is_safe_to_leave());
    world.input(Input::Signal(Signal::Hidden));
    assert!(world.device.mentions("blue"));
}

#[test]
fn a_finished_reply_reaches_the_device_at_once_and_as_one_record() {
    let mut world = World::new(http(SavedBy::Device));
    world.send("Hi");
    world.until(|screen| screen.shows("gold"));
    let records = |world: &World| {
        let is_content = |key: &RecordKey| key.kind == "content" && key.id == "reply0";
        world.device.records.keys().filter(|(_, key, _)| is_content(key)).count()
    };
    assert!(records(&world) > 1);
    world.until(|screen| screen.status() == Status::Ready);
    assert_eq!(world.screen().last().save.state, Pending);
    world.wait(10);
    assert_eq!((records(&world), world.screen().last().save.state), (1, Confirmed));
}

#[test]
fn a_reply_is_journaled_once_as_it_streams_and_once_whole() {
    let text = "word ".repeat(20_000);
    for saved_by in EVERY_SAVER {
        // The end of the text and that of the turn fall in one interval, as they mostly do.
        let mut world =
            World::with(http(saved_by), |config, _| config.settings.journal_interval_ms = 1_000);
        world.script(&[step(&text)]);
        world.send_and_settle();
        world.assert_kept(&["Hi", &text]);
        let copies = world.device.bytes_written / text.len();
        assert_eq!(copies, 2, "{saved_by:?}");
    }
}

#[test]
fn returning_to_the_tab_reads_only_the_threads_that_are_watched() {
    for (is_attended, reads) in [(true, 1), (false, 0)] {
        let mut world = World::new(http(SavedBy::Both));
        world.send_and_settle();
        world.command(&json!({ "attend": is_attended }));
        world.server.requests.clear();
        // A browser may say that it is online when it has been all along.
        world.input(Input::Signal(Signal::Online));
        world.settle();
        assert_eq!(world.server.count(Route::Read), reads);
    }
}

#[test]
fn returning_to_the_tab_finds_what_another_wrote_unheard() {
    for has_history in [false, true] {
        let mut world = World::new(http(SavedBy::Device));
        let first = world.page;
        if has_history {
            world.send_and_settle();
        }
        world.settle();
        world.has_channel = false;
        world.open_tab();
        world.send("Unheard");
        world.settle();
        world.page = first;
        assert!(!world.screen().shows("Unheard"));
        world.input(Input::Signal(Signal::Visible));
        world.settle();
        assert!(world.screen().shows("Unheard"));
    }
}

#[test]
fn a_reconnect_joins_the_threads_room_again_before_it_reads() {
    let mut world = World::new(pushing(SavedBy::Both));
    world.settle();
    world.set_linked(false);
    assert_eq!(connection(&world), Connection::Reconnecting);
    world.server.requests.clear();
    world.server.fail(Route::Watch, Fault::Slow(1_000), 1);
    world.set_linked(true);
    world.wait(900);
    assert_eq!([Route::Watch, Route::Read].map(|route| world.server.count(route)), [1, 0]);
    world.settle();
    assert_eq!([Route::Watch, Route::Read].map(|route| world.server.count(route)), [1, 1]);
}

#[test]
fn the_connection_is_reconnecting_while_a_read_is_tried_again_and_no_longer() {
    let mut world = World::new(http(SavedBy::Both));
    world.server.fail(Route::Read, Fault::Refuse(Code::Transient), 5);
    assert!(world.screen().state.as_ref().unwrap().loading);
    world.wait(5);
    assert!(world.screen().state.as_ref().unwrap().loading);
    assert_eq!(connection(&world), Connection::Online);
    world.wait(100);
    assert_eq!(connection(&world), Connection::Reconnecting);
    world.settle();
    assert_eq!((connection(&world), world.noticed(NoticeKind::Error)), (Connection::Online, 1));
    world.server.fail(Route::Read, Fault::Refuse(Code::Transient), 1);
    world.refetch();
    world.settle();
    assert_eq!(world.screen().error(), None);
}

#[test]
fn the_connection_is_reconnecting_from_a_cut_until_the_stream_is_back() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_watch();
    world.pause_model(true);
    assert_eq!(connection(&world), Connection::Online);
    world.server.fail(Route::Resume, Fault::Slow(1_000), 1);
    world.cut_streams();
    world.wait(500);
    assert_eq!(connection(&world), Connection::Reconnecting);
    world.wait(1_000);
    assert_eq!(connection(&world), Connection::Online);
}

#[test]
fn a_prompt_is_old_after_a_day_on_either_clock() {
    for (waited, jump, is_sent) in
        [(DAY_MS / 2, 0, true), (1, 2 * DAY_MS, false), (2 * DAY_MS, -2 * DAY_MS, false)]
    {
        let mut world = World::new(http(SavedBy::Device));
        world.wait(DAY_MS);
        world.set_online(false);
        world.send("Hi");
        world.wait(waited);
        world.clock_error += jump;
        world.set_online(true);
        world.settle();
        assert_eq!(world.screen().shows("Reply1"), is_sent, "{waited} {jump}");
    }
}

#[test]
fn age_is_carried_over_a_reload_even_if_the_clock_is_then_set_back() {
    let mut world = World::new(http(SavedBy::Device));
    world.set_online(false);
    world.send("Hi");
    world.wait(DAY_MS * 3 / 4);
    world.reload();
    world.wait(DAY_MS / 2);
    world.clock_error = -DAY_MS;
    world.set_online(true);
    world.settle();
    assert_eq!(world.screen().last().status(), (Outcome::Failed, Unsaved));
}

#[test]
fn a_save_that_ran_out_of_attempts_gets_one_more_at_each_wake_up() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Transient), usize::MAX);
    world.send_and_settle();
    for attempts in [5, 6, 7] {
        assert_eq!(world.server.count(Route::SaveReply), attempts);
        world.input(Input::Signal(Signal::Visible));
        world.settle();
    }
    assert_eq!(world.noticed(NoticeKind::Unsaved), 1);
}

#[test]
fn a_save_that_was_denied_is_tried_at_the_next_start_with_its_thread_closed() {
    for (code, is_stored) in [(Code::Auth, true), (Code::Permanent, false)] {
        let mut world = World::new(http(SavedBy::Client));
        world.server.fail(Route::SaveReply, Fault::Refuse(code), 1);
        world.send_and_settle();
        world.server.requests.clear();
        world.restart();
        world.settle();
        assert_eq!(world.server.texts().contains(&reply(1)), is_stored);
        assert_eq!(world.server.requests.is_empty(), !is_stored);
    }
}
