//! Taking copies from the device, on request or for their age. Nothing that only it has may go.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

fn with_two_threads(adjust: impl FnOnce(&mut Config, &mut Server)) -> World {
    let mut world = World::with(http(SavedBy::Server), adjust);
    world.open("other");
    for (thread, text) in [(THREAD, "First secret"), ("other", "Second secret")] {
        world.send_in(thread, text);
        world.settle();
    }
    world
}

fn drop_copies(world: &mut World, thread: Option<&str>) -> Report {
    world.input(Input::Account(AccountCommand::DropCopies(thread.map(String::from)), 0));
    world.settle();
    world.reports.pop().expect("it is never reported")
}

fn secrets(world: &World) -> [bool; 2] {
    ["First secret", "Second secret"].map(|text| world.device.mentions(text))
}

#[test]
fn the_copies_of_one_thread_or_of_all_go_and_the_store_keeps_its_rows() {
    for is_open in [true, false] {
        let mut world = with_two_threads(|_, _| {});
        if !is_open {
            world.restart();
        }
        assert_eq!(drop_copies(&mut world, Some("other")).error, None);
        assert_eq!(secrets(&world), [true, false]);
        drop_copies(&mut world, None);
        assert_eq!((secrets(&world), world.device.mentions("Reply")), ([false; 2], false));
        world.reload();
        world.settle();
        world.assert_stored(&["First secret", &reply(1)]);
        assert_eq!(world.server.count(Route::Delete), 0);
    }
}

#[test]
fn an_open_thread_stays_on_screen_and_goes_on() {
    let mut world = with_two_threads(|_, _| {});
    drop_copies(&mut world, None);
    world.refetch();
    world.settle();
    assert_eq!(secrets(&world), [false; 2]);
    world.send_and_settle();
    world.assert_stored(&["First secret", &reply(1), "Hi", &reply(3)]);
    assert!(world.device.mentions("Reply3"));
}

#[test]
fn the_first_words_go_from_a_thread_that_the_budget_had_emptied() {
    let mut world = with_two_threads(|config, _| config.settings.device_budget_bytes = 1);
    world.restart();
    assert_eq!((secrets(&world), world.device.mentions("Reply")), ([true; 2], false));
    drop_copies(&mut world, None);
    assert_eq!(secrets(&world), [false; 2]);
}

#[test]
fn what_only_the_device_has_stays() {
    let mut unsaved = with_two_threads(|_, server| server.saves_replies = false);
    let mut no_store = World::new(http(SavedBy::Device));
    no_store.send_and_settle();
    for world in [&mut unsaved, &mut no_store] {
        world.restart();
        drop_copies(world, None);
        world.reload();
        world.settle();
        assert_eq!(world.screen().last().text(), reply(1));
    }
}

#[test]
fn a_device_that_refuses_the_write_is_reported() {
    let mut world = with_two_threads(|_, _| {});
    // The list of threads is read at once, so only the writes fail.
    world.input(Input::Account(AccountCommand::DropCopies(None), 0));
    world.device.is_failing = true;
    world.settle();
    assert!(world.reports.pop().unwrap().error.is_some());
    assert_eq!(secrets(&world), [true; 2]);
}

#[test]
fn a_drop_that_waits_for_another_tab_holds_up_no_other_command() {
    let mut world = with_two_threads(|_, _| {});
    world.send_and_settle();
    world.send_and_watch();
    world.pause_model(true);
    world.open_tab();
    world.input(Input::Account(AccountCommand::DropCopies(None), 1));
    world.input(Input::Account(AccountCommand::ListUnsaved, 2));
    world.wait(1_000);
    assert_eq!(world.reports.len(), 1);
    world.pause_model(false);
    world.settle();
    assert_eq!((world.reports.len(), world.device.mentions("Reply1")), (2, false));
}

#[test]
fn copies_go_once_their_thread_has_been_left_alone_for_the_age_limit() {
    let mut world = with_two_threads(|config, _| config.settings.max_copy_age_ms = 3 * HOUR_MS);
    world.wait(2 * HOUR_MS);
    world.send_and_settle();
    world.restart();
    world.settle();
    assert_eq!(secrets(&world), [true; 2]);
    world.wait(2 * HOUR_MS);
    world.restart();
    world.settle();
    assert_eq!(secrets(&world), [true, false]);
}

#[test]
fn metadata_is_on_the_device_for_as_long_as_a_message_is() {
    let mut world = World::new(http(SavedBy::Server));
    world.seed_turns(1);
    world.settle();
    let page = json!({ "messages": world.server.rows(), "metadata": { "isShared": true } });
    world.server.fail(Route::Read, Fault::Lie(page), 1);
    world.reload();
    world.settle();
    world.set_online(false);
    world.reload();
    world.settle();
    let first_tab = world.page;
    let metadata =
        |world: &World| value(&world.screen_in(first_tab).state.as_ref().unwrap().metadata);
    assert_eq!(metadata(&world), json!({ "isShared": true }));
    world.open_tab();
    world.settle();
    drop_copies(&mut world, None);
    assert!(!world.device.mentions("isShared"));
    assert_eq!(metadata(&world), json!({ "isShared": true }));
}
