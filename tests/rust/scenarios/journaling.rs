//! What the journal holds, what the snapshot says of it, and what other tabs learn from it.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[test]
fn each_message_is_recorded_under_the_one_that_it_follows() {
    let mut world = World::new(pushing(SavedBy::Server));
    world.seed_turns(1);
    world.settle();
    assert_eq!(world.header("a0")["serverId"], "a0");
    world.send("One");
    world.send("Two");
    world.settle();
    world.start_elsewhere(THREAD, Some("From a phone"));
    world.settle();
    world.start_elsewhere(THREAD, None);
    world.settle();
    assert_eq!(world.screen().bubbles.len(), 9);
    for pair in world.screen().bubbles.windows(2) {
        assert_eq!(world.header(&pair[1].id())["parent"], pair[0].id(), "{}", pair[1].text());
    }
}

#[test]
fn an_old_version_stays_recorded_beside_the_reply_that_replaced_it() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    world.regenerate(None);
    world.settle();
    world.send_and_settle();
    assert_eq!(world.header("reply0")["place"], json!({ "aside": "reply1" }));
    assert_eq!(world.device.records.values().filter(|it| it.key.is_listed()).count(), 1);
}

#[test]
fn a_full_device_may_do_just_the_removals_of_a_write() {
    let key = |id: &str| RecordKey { kind: "content".into(), id: id.into() };
    let put = vec![Record::new(key("kept"), 0, &json(&json!(0)))];
    let expects = vec![(key("generation"), None)];
    let clear = vec![key("kept"), key("gone"), key("moved")];
    let write = Write { expects, clear, moved: vec![key("moved")], put };
    let Write { expects, clear, put, .. } = write.removals();
    assert_eq!((expects, clear, put), (write.expects, vec![key("gone")], vec![]));
}

#[test]
fn a_streaming_reply_is_on_the_device_until_a_write_of_it_fails() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_pause();
    world.say(&[delta("One")]);
    world.say(&[delta(" two")]);
    world.refetch();
    assert!(world.screen().last().save.on_device);
    world.device.is_failing = true;
    world.say(&[delta(" three")]);
    world.wait(300);
    assert!(!world.screen().last().save.on_device);
}

#[test]
fn the_late_answer_to_an_earlier_write_does_not_vouch_for_a_later_one() {
    let mut world = World::new(http(SavedBy::Device));
    world.settle();
    world.device.is_hanging = true;
    world.send("Hi");
    world.wait(5_000);
    world.input(Input::Thread(THREAD, ThreadInput::JournalWritten(1, Written::Committed)));
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    assert!(!world.screen().last().save.on_device);
}

fn waiting_for_the_device() -> World {
    let mut world = World::new(http(SavedBy::Client));
    world.device.is_hanging = true;
    world.reload();
    world
}

#[test]
fn a_page_that_was_frozen_gives_the_device_a_moment_before_calling_it_hung() {
    let mut world = waiting_for_the_device();
    world.freeze(world.page);
    world.wait(60_000);
    world.thaw(world.page);
    world.wait(100);
    world.input(Input::Thread(THREAD, ThreadInput::JournalLoaded(Ok(Vec::new()))));
    assert_eq!(world.notices, []);
}

#[test]
fn a_browser_with_no_storage_says_so_once() {
    let mut world = waiting_for_the_device();
    let missing = Failure::new(Code::Unsupported, "There is no IndexedDB.");
    world.input(Input::Thread(THREAD, ThreadInput::JournalLoaded(Err(missing))));
    world.send_and_settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.screen().error().unwrap().code, Code::Storage);
    assert!(world.notices.len() == 1 && !world.screen().last().save.on_device);
}

#[test]
fn a_host_that_drops_its_store_keeps_an_unsaved_reply_on_the_device() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    world.send_and_settle();
    world.config = http(SavedBy::Device).0;
    world.reload();
    world.send_and_settle();
    assert_eq!(world.states(), [Confirmed; 4]);
}

#[test]
fn leaving_is_unsafe_while_a_discard_is_only_in_memory() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    world.device.is_failing = true;
    world.discard(1);
    world.settle();
    assert!(!world.machine().is_safe_to_leave());
}

#[test]
fn leaving_is_safe_when_the_device_lacks_only_what_the_store_has() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.set_online(false);
    world.discard(1);
    world.settle();
    world.device.is_failing = true;
    world.edit_store(THREAD, |rows| rows[0]["parts"][0]["text"] = json!("Hi there"));
    world.set_online(true);
    world.settle();
    world.assert_stored(&["Hi there"]);
    assert!(world.machine().is_safe_to_leave());
}

#[test]
fn a_tab_holds_the_lock_before_it_writes() {
    let mut world = World::new(http(SavedBy::Client));
    world.settle();
    world.send("Hi");
    while !world.device.mentions("Hi") {
        world.wait(1);
    }
    assert_eq!(world.lock_holders(), [world.page]);
}

#[test]
fn a_tab_that_missed_some_news_catches_up_at_the_next_even_if_the_clock_went_back() {
    let mut world = World::new(http(SavedBy::Device));
    let other = world.page;
    world.open_tab();
    world.send_and_settle();
    world.has_channel = false;
    world.send_and_settle();
    (world.has_channel, world.clock_error) = (true, -HOUR_MS);
    world.send_and_settle();
    assert_eq!(world.screen_in(other).texts(), ["Hi", &reply(1), "Hi", &reply(2), "Hi", &reply(3)]);
}

#[test]
fn tabs_that_only_watch_do_not_answer_for_one_that_has_died() {
    let mut world = World::new(http(SavedBy::Client));
    world.has_locks = false;
    world.server.fail(Route::SaveReply, Fault::Hang, 1);
    let writer = world.page;
    world.send("Hi");
    for _ in 0..2 {
        world.wait(1_000);
        world.open_tab();
    }
    world.kill(writer);
    world.wait(10_000);
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn leaving_is_unsafe_once_a_turn_has_started_though_it_has_no_words_yet() {
    let mut world = World::new(http(SavedBy::Device));
    world.set_online(false);
    world.send_and_settle();
    assert!(world.machine().is_safe_to_leave());
    world.set_online(true);
    world.wait(80);
    assert!(!world.machine().is_safe_to_leave());
}

#[test]
fn a_failing_device_gets_as_many_attempts_as_a_server() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    world.device.is_failing = true;
    world.discard(1);
    world.settle();
    assert_eq!(world.trace.iter().filter(|line| line.contains("writes: Failed")).count(), 5);
}

#[test]
fn a_hidden_tab_with_one_timer_a_minute_gets_past_a_journal_that_hangs() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    (world.device.is_hanging, world.has_timers) = (true, false);
    for _ in 0..30 {
        world.wait(60_000);
        world.input(Input::Tick);
    }
    assert_eq!(world.server.texts(), ["Hi", &reply(1)]);
}
