//! Threads that the host no longer needs in memory.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

fn release(world: &mut World) {
    world.command(&json!({ "attend": false }));
    world.command(&json!({ "release": true }));
}

#[test]
fn a_thread_released_during_a_reply_goes_only_once_that_is_stored() {
    for saved_by in EVERY_SAVER {
        let mut world = World::new(http(saved_by));
        world.send_and_watch();
        release(&mut world);
        assert!(world.has_in_memory(THREAD));
        world.wait(HOUR_MS);
        assert!(!world.has_in_memory(THREAD));
        assert_eq!(world.machine().deadline(), None);

        world.open(THREAD);
        world.send_and_settle();
        assert_eq!(world.screen().texts(), ["Hi", &reply(1), "Hi", &reply(2)]);
        assert!(world.screen().is_all(SaveState::Confirmed));
    }
}

#[test]
fn a_released_thread_stays_while_it_has_a_subscriber() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_settle();
    world.command(&json!({ "release": true }));
    world.settle();
    assert!(world.has_in_memory(THREAD));
    world.command(&json!({ "attend": false }));
    assert!(!world.has_in_memory(THREAD));
}

#[test]
fn text_that_is_only_in_memory_is_never_released() {
    let mut world = World::new(http(SavedBy::Device));
    world.device.is_failing = true;
    world.send_and_settle();
    release(&mut world);
    world.wait(HOUR_MS);
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
}

#[test]
fn a_title_or_an_old_version_that_is_only_in_memory_is_never_released() {
    let changes: [fn(&mut World); 2] =
        [|world| _ = world.command(&json!({ "setTitle": "Mine" })), |world| world.edit(0, "Hello")];
    for change in changes {
        let mut world = World::new(http(SavedBy::Both));
        world.send_and_settle();
        world.device.is_failing = true;
        change(&mut world);
        world.settle();
        release(&mut world);
        world.wait(HOUR_MS);
        assert!(world.has_in_memory(THREAD));
    }
}

#[test]
fn nor_is_the_deletion_of_a_thread_that_could_not_be_loaded() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    world.device.is_failing = true;
    world.reload();
    world.command(&json!("deleteThread"));
    release(&mut world);
    world.wait(HOUR_MS);
    assert!(world.has_in_memory(THREAD) && !world.machine().is_safe_to_leave());
}

#[test]
fn nor_is_a_step_that_the_store_has_left_out() {
    let mut world = World::new(http(SavedBy::Server));
    world.server.saves_replies = false;
    world.device.is_failing = true;
    world.script(&[step("Let me look. "), call("c"), result("c"), step("Found it.")]);
    world.send("Hi");
    world.until(|screen| screen.shows("Found it."));
    let id = world.screen().last().id();
    world.edit_store(THREAD, |rows| rows.push(row(&id, "assistant", "Found it.")));
    world.server.ever_stored.insert("Letmelook.Foundit.".into());
    world.settle();
    assert_eq!(world.screen().last().save.state, SaveState::Confirmed);
    release(&mut world);
    world.wait(HOUR_MS);
    assert!(world.has_in_memory(THREAD) && !world.machine().is_safe_to_leave());
}

#[test]
fn a_thread_released_while_the_journal_fails_goes_once_it_is_written_and_frees_its_lock() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_settle();
    world.device.is_failing = true;
    world.send_and_settle();
    release(&mut world);
    world.wait(HOUR_MS);
    world.device.is_failing = false;
    world.input(Input::Signal(Signal::Visible));
    world.wait(HOUR_MS);
    assert!(!world.has_in_memory(THREAD) && world.device.mentions("Reply2"));
    assert!(world.lock_holders().is_empty());
}
