//! Switching between versions. The store follows at the next send.

use replykeep::machine::*;

use crate::world::*;

fn writes(world: &World) -> usize {
    let routes = [Route::Start, Route::SavePrompt, Route::SaveReply, Route::Delete];
    routes.iter().map(|route| world.server.count(*route)).sum()
}

/// A server that is the only one to write learns the selected line from the history it is sent.
fn answered(saved_by: SavedBy) -> World {
    let mut world = World::with(http(saved_by), |_, server| {
        server.saves_wholesale = saved_by == SavedBy::Server;
    });
    world.send_and_settle();
    world
}

fn regenerated(saved_by: SavedBy) -> World {
    let mut world = answered(saved_by);
    world.regenerate(None);
    world.settle();
    world
}

#[test]
fn the_choice_survives_a_reload_and_the_next_send_follows_it() {
    for saved_by in EVERY_SAVER {
        let mut world = regenerated(saved_by);
        assert_eq!(world.screen().last().version, (1, 2));
        let before = writes(&world);
        world.switch(1, 0);
        world.settle();
        world.assert_survives_reload();
        assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
        assert_eq!(world.screen().last().version, (0, 2));
        assert_eq!(writes(&world), before);

        world.send("More");
        world.settle();
        assert_eq!(world.last_start()["messages"][1]["id"], "reply0");
        world.assert_kept(&["Hi", &reply(1), "More", &reply(3)]);
        world.switch(1, 1);
        assert_eq!(world.screen().texts(), ["Hi", &reply(2)]);
    }
}

#[test]
fn the_store_holds_the_chosen_line_before_the_turn_starts() {
    for saved_by in [SavedBy::Client, SavedBy::Both] {
        for deletes_first in [false, true] {
            let mut world = answered(saved_by);
            (world.server.truncates, world.server.deletes_first) = (true, deletes_first);
            world.edit(0, "Ho");
            world.settle();
            world.switch(0, 0);
            world.send("More");
            world.until(|screen| screen.shows("Reply3"));
            let (started, _) =
                world.server.requests.iter().rfind(|it| it.1 == Route::Start).unwrap();
            let rows = world.server.rows_at(THREAD, started - 1);
            let texts: Vec<_> = rows.iter().map(|it| &it["parts"][0]["text"]).collect();
            assert!(texts[0] == "Hi" && *texts[1] == reply(1) && texts.len() <= 3, "{texts:?}");
            world.settle();
            world.assert_stored(&["Hi", &reply(1), "More", &reply(3)]);
        }
    }
}

#[test]
fn switching_there_and_back_costs_no_write() {
    let mut world = regenerated(SavedBy::Both);
    let before = writes(&world);
    for version in [0, 1] {
        world.switch(1, version);
        world.settle();
    }
    world.assert_stored(&["Hi", &reply(2)]);
    world.send("More");
    world.settle();
    assert_eq!(writes(&world), before + 1);
}

#[test]
fn each_version_keeps_what_followed_it_and_the_choices_within_that() {
    for saved_by in EVERY_SAVER {
        let mut world = regenerated(saved_by);
        world.send("More");
        world.settle();
        world.regenerate(None);
        world.settle();
        world.switch(3, 0);
        world.edit(0, "Ho");
        world.settle();
        world.assert_kept(&["Ho", &reply(5)]);
        world.switch(0, 0);
        let versions: Vec<_> = world.screen().bubbles.iter().map(|it| it.version).collect();
        assert_eq!(versions, [(0, 2), (1, 2), (0, 1), (0, 2)]);
        world.send("Last");
        world.settle();
        world.assert_kept(&["Hi", &reply(2), "More", &reply(3), "Last", &reply(6)]);
        world.assert_survives_reload();
    }
}

#[test]
fn a_reload_while_the_store_is_brought_into_line_finishes_the_job() {
    for ms in (4..200).step_by(14) {
        let mut world = regenerated(SavedBy::Client);
        world.switch(1, 0);
        world.settle();
        world.send("More");
        world.wait(ms);
        world.reload();
        world.settle();
        world.assert_stored(&["Hi", &reply(1), "More", &reply(3)]);
    }
}

#[test]
fn a_version_that_cannot_be_stored_costs_neither_the_other_nor_the_turn() {
    let mut world = regenerated(SavedBy::Both);
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 2);
    world.switch(1, 0);
    world.send("More");
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1), "More", &reply(3)]);
    assert_eq!(world.states()[1], SaveState::Unsaved);
    assert!(world.server.texts().contains(&reply(2)));
    world.retry(1);
    world.settle();
    world.assert_stored(&["Hi", &reply(1), "More", &reply(3)]);
}

#[test]
fn another_tab_follows_a_switch_and_can_send_on_it() {
    for saved_by in EVERY_SAVER {
        let mut world = regenerated(saved_by);
        let first = world.page;
        world.open_tab();
        world.settle();
        world.switch(1, 0);
        world.settle();
        world.page = first;
        assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
        world.send("More");
        world.settle();
        world.assert_kept(&["Hi", &reply(1), "More", &reply(3)]);
    }
}

#[test]
fn a_stopped_regeneration_can_be_chosen() {
    let mut world = answered(SavedBy::Client);
    world.regenerate(None);
    world.until(|screen| screen.shows("Reply2. Red"));
    world.stop();
    world.settle();
    assert_eq!(world.screen().last().version, (0, 2));
    world.switch(1, 1);
    world.settle();
    world.assert_survives_reload();
    world.send("More");
    world.settle();
    world.assert_stored(&["Hi", "Reply2. Red ", "More", &reply(3)]);
}

#[test]
fn a_switch_to_no_version_or_during_a_reply_is_refused() {
    let mut world = regenerated(SavedBy::Device);
    world.switch(1, 2);
    assert!(world.screen().error().unwrap().message.contains("no version 2"));
    world.send_and_watch();
    world.switch(1, 0);
    assert!(world.screen().error().unwrap().message.contains("being generated"));
    assert_eq!(world.screen().texts()[1], reply(2));
}

#[test]
fn a_page_reads_before_it_saves_a_version_that_another_page_chose() {
    let mut world = World::with(pushing(SavedBy::Client), |config, server| {
        (config.settings.page_size, server.sends_segments) = (2, true);
    });
    world.send_and_settle();
    world.send_and_settle();
    let (rows, first) = (world.server.rows(), world.page);
    world.open_tab();
    world.settle();
    let second = std::mem::replace(&mut world.page, first);
    world.server.fail(Route::Start, Fault::Hang, 1);
    world.edit(0, "Ho");
    world.wait(500);
    world.page = second;
    world.server.fail(Route::Read, Fault::Slow(1_000), 2);
    world.discard(0);
    world.settle();
    assert_eq!(world.server.rows(), rows);
}

#[test]
fn a_failed_read_is_no_reason_to_save_a_reply_that_has_come_back() {
    let mut world = World::with(pushing(SavedBy::Client), |_, it| it.sends_segments = true);
    world.send_and_settle();
    let rows = world.server.rows();
    world.server.fail(Route::Start, Fault::Hang, 1);
    world.edit(0, "Ho");
    world.wait(500);
    world.server.fail(Route::Read, Fault::Refuse(Code::Transient), 2);
    world.discard(0);
    world.settle();
    assert_eq!(world.server.rows(), rows);
}

#[test]
fn discarding_an_old_version_keeps_the_turns_that_followed_it_within_reach() {
    let mut world = answered(SavedBy::Client);
    world.send("More");
    world.settle();
    world.regenerate(Some("reply0"));
    world.settle();
    world.switch(1, 0);
    world.settle();
    world.discard(1);
    world.settle();
    world.assert_stored(&["Hi", &reply(3)]);
    assert_eq!(world.screen().last().version, (1, 2));
    world.switch(1, 0);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "More", &reply(2)]);
}

#[test]
fn discarding_a_version_that_came_back_spares_the_turn_that_was_sent_on_it() {
    let mut world = answered(SavedBy::Client);
    world.edit(0, "Ho");
    world.settle();
    world.set_online(false);
    world.edit(0, "Hu");
    world.discard(0);
    world.set_online(true);
    world.settle();
    world.send("More");
    world.settle();
    world.discard(0);
    world.settle();
    world.assert_stored(&["Hi", &reply(1), "More", &reply(3)]);
}
