//! The journal: first in line, and never in the way.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[test]
fn a_prompt_is_on_the_device_before_it_is_sent() {
    let mut world = World::new(http(SavedBy::Device));
    world.settle();
    world.device.is_hanging = true;
    world.send("Hi");
    world.wait(2_900);
    assert_eq!(world.server.count(Route::Start), 0);
    world.wait(200);
    assert_eq!(world.server.count(Route::Start), 1);
}

#[test]
fn deltas_reach_the_device_within_a_quarter_of_a_second() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_watch();
    world.wait(250);
    assert!(world.device.mentions("green"));
}

#[test]
fn when_storage_fails_or_hangs_the_server_still_gets_everything() {
    for is_hanging in [false, true] {
        let mut world = World::new(http(SavedBy::Client));
        (world.device.is_failing, world.device.is_hanging) = (!is_hanging, is_hanging);
        world.reload();
        world.send_and_settle();
        world.assert_stored(&["Hi", &reply(1)]);
        assert!(!world.screen().last().save.on_device);
        assert_eq!(world.screen().error().unwrap().code, Code::Storage);
    }
}

#[test]
fn with_the_device_as_the_store_a_full_disk_means_unsaved() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_watch();
    world.device.is_failing = true;
    world.settle();
    assert_eq!(world.screen().last().text(), reply(1));
    assert_eq!(world.screen().last().states, [Pending, Retrying, Unsaved]);
    world.device.is_failing = false;
    world.retry(1);
    world.settle();
    assert!(world.screen().is_all(Confirmed) && world.screen().error().is_none());
    world.assert_survives_reload();
}

#[test]
fn a_journal_that_opens_late_is_merged_with_what_happened_meanwhile() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    world.device.is_failing = true;
    world.reload();
    world.send("More");
    world.until(|screen| screen.shows("Reply2"));
    world.device.is_failing = false;
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1), "More", &reply(2)]);
    world.assert_survives_reload();
}

#[test]
fn records_from_a_later_version_are_reported_and_left_alone() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    let replies = world.device.records.values_mut().filter(|record| record.key.id == "reply0");
    replies.for_each(|record| record.version = FORMAT_VERSION + 1);
    world.reload();
    world.settle();
    assert_eq!(world.screen().error().unwrap().code, Code::Storage);
    world.send_and_settle();
    assert!(world.device.mentions("Reply1"));
}

#[test]
fn a_host_that_gains_a_store_keeps_what_was_only_on_the_device() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    world.config = http(SavedBy::Client).0;
    world.reload();
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_turn_writes_the_same_to_the_device_however_long_the_thread_is() {
    let written = [1, 500].map(|turns| {
        let mut world = World::new(http(SavedBy::Both));
        world.seed_turns(turns);
        world.send_and_settle();
        world.device.bytes_written = 0;
        world.send_and_settle();
        world.device.bytes_written
    });
    assert!(written[1] < written[0] * 11 / 10, "{written:?}");
}

#[test]
fn a_long_thread_is_copied_in_writes_of_a_bounded_size() {
    let mut world = World::with(http(SavedBy::Both), |config, _| config.settings.page_size = 2_000);
    world.seed_turns(1_000);
    world.settle();
    assert!(world.screen().bubbles.iter().all(|bubble| bubble.save.on_device));
    assert!(world.device.largest_write < 500, "{}", world.device.largest_write);
}

#[test]
fn a_prompt_that_a_closing_client_never_sent_is_sent_by_the_next() {
    let mut world = World::with(http(SavedBy::Device), |_, server| server.is_stock = true);
    world.settle();
    world.send("Hi");
    world.input(Input::Signal(Signal::Closing));
    world.settle();
    world.reload();
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    assert_eq!(world.server.count(Route::Start), 1);
}

#[test]
fn metadata_after_each_delta_does_not_rewrite_the_reply() {
    let mut world = World::new(pushing(SavedBy::Client));
    world.settle();
    for n in 0..200 {
        let delta = json!({ "type": "text-delta", "delta": "word ".repeat(100) });
        let metadata = json!({ "type": "metadata", "metadata": { "n": n } });
        world.push(&json!({ "turnKey": "x", "events": [delta, metadata] }));
        world.wait(100);
    }
    assert_eq!(value(&world.screen().last().body.metadata), json!({ "n": 199 }));
    assert!(world.device.bytes_written < 2 * world.screen().last().text().len());
}
