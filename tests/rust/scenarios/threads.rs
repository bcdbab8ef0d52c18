//! The list of a device's threads, and their titles.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

/// What this page was last told of the only thread that there is.
fn listing(world: &World) -> Option<Listing> {
    world.callbacks.iter().rev().find_map(|(page, callback)| match callback {
        Callback::Listed(listing) if *page == world.page => Some(listing.clone()),
        _ => None,
    })?
}

fn flags(world: &World) -> (bool, bool) {
    listing(world).map(|it| (it.unsettled, it.unsaved)).unwrap()
}

#[test]
fn a_thread_is_listed_from_its_first_prompt_until_it_is_deleted() {
    for saved_by in EVERY_SAVER {
        let mut world = World::new(http(saved_by));
        world.settle();
        assert_eq!(listing(&world), None);
        world.send_and_watch();
        assert!(flags(&world).0);
        world.settle();
        let before = listing(&world).unwrap();
        assert_eq!((before.title.as_str(), flags(&world)), ("Hi", (false, false)));
        world.restart();
        world.settle();
        assert_eq!(listing(&world), Some(before));

        world.open(THREAD);
        world.expect_removal();
        world.command(&json!("deleteThread"));
        world.settle();
        assert_eq!(listing(&world), None);
        world.restart();
        world.settle();
        assert_eq!(listing(&world), None);
    }
}

#[test]
fn a_title_survives_a_reload_and_reaches_a_tab_that_has_not_opened_the_thread() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    let (first, second) = (world.page, world.start_page());
    for (title, listed) in [("Colours", "Colours"), ("", "Hi")] {
        world.page = first;
        world.command(&json!({ "setTitle": title }));
        world.settle();
        world.page = second;
        assert_eq!(listing(&world).unwrap().title, listed);
        world.open_tab();
        world.settle();
        assert_eq!(world.screen().state.clone().unwrap().title.unwrap_or_default(), title);
    }
}

#[test]
fn an_edit_of_the_first_prompt_names_the_thread() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_settle();
    world.edit(0, "Ho");
    world.settle();
    assert_eq!(listing(&world).unwrap().title, "Ho");
}

#[test]
fn unsaved_work_shows_without_opening_the_thread() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.saves_replies = false);
    world.send_and_settle();
    world.restart();
    world.settle();
    assert_eq!(flags(&world), (false, true));
}

#[test]
fn a_prompt_whose_turn_was_refused_marks_its_thread_wherever_it_is_kept() {
    for saved_by in EVERY_SAVER {
        let mut world = World::new(http(saved_by));
        world.server.fail(Route::Start, Fault::Refuse(Code::Permanent), 1);
        world.send_and_settle();
        world.restart();
        world.settle();
        assert_eq!(flags(&world), (false, true), "{saved_by:?}");
    }
}

#[test]
fn what_the_device_could_not_keep_is_listed_as_unsaved() {
    let mut world = World::new(http(SavedBy::Device));
    world.device.is_failing = true;
    world.send_and_settle();
    assert_eq!(flags(&world), (false, true));
}

#[test]
fn a_trimmed_thread_keeps_its_title_though_a_capped_page_passes_for_all_of_it() {
    let mut world = World::with(http(SavedBy::Server), |it, _| it.settings.device_budget_bytes = 1);
    world.send("First");
    world.settle();
    (0..4).for_each(|_| world.send_and_settle());
    world.server.cap = Some((4, false));
    world.reload();
    world.settle();
    assert!(!world.screen().shows("First"));
    assert_eq!(listing(&world).unwrap().title, "First");
}
