//! An edit is a new version of a prompt, and never costs the old line.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

/// Two turns, on a server that cuts the thread at an edit if it is the one that saves.
fn two_turns(saved_by: SavedBy, adjust: fn(&mut Server)) -> World {
    let mut world = World::with(http(saved_by), |_, server| {
        server.truncates = server.saves_replies;
        adjust(server);
    });
    world.send_and_settle();
    world.send("More");
    world.settle();
    world
}

const SERVERS: [fn(&mut Server); 4] = [
    |_| {},
    |server| server.truncates = true,
    |server| (server.truncates, server.deletes_first) = (true, true),
    |server| (server.truncates, server.saves_wholesale) = (false, true),
];

const MISHAPS: [fn(&mut World); 4] = [
    |world| world.server.fail(Route::Start, Fault::Refuse(Code::Transient), 1),
    |world| {
        let id = world.screen().bubbles[0].id();
        world.truncate(THREAD, &id);
        world.server.fail(Route::Start, Fault::Refuse(Code::Transient), 1);
    },
    |world| {
        world.wait(100);
        world.end_turns_with(&json!({ "type": "error", "errorText": "Overloaded" }));
    },
    |world| {
        world.until(|screen| screen.shows("Reply3"));
        world.crash_server();
    },
];

fn old_line() -> [String; 4] {
    ["Hi".into(), reply(1), "More".into(), reply(2)]
}

#[test]
fn an_edit_keeps_its_id_on_the_wire_and_replaces_all_that_follows() {
    for saved_by in EVERY_SAVER {
        for server in SERVERS {
            let mut world = two_turns(saved_by, server);
            let old = world.screen().bubbles[0].id();
            world.edit(0, "Ho");
            assert_eq!(world.screen().texts(), ["Ho"]);
            world.settle();
            world.assert_kept(&["Ho", &reply(3)]);
            let start = world.last_start();
            assert_eq!(start["messages"], json!([row(&old, "user", "Ho")]));
            assert_eq!((&start["messageId"], &start["truncate"]), (&json!(old), &json!(true)));
            assert_ne!(world.screen().bubbles[0].id(), old);
            assert_eq!(world.screen().bubbles[0].version, (1, 2));
            world.assert_survives_reload();
            world.switch(0, 0);
            assert_eq!(world.screen().texts(), old_line());
        }
    }
}

#[test]
fn a_server_may_give_an_edit_an_id_of_its_own() {
    let mut world = two_turns(SavedBy::Server, |server| server.shares_ids = false);
    for (text, generation) in [("Less", 3), ("Least", 4)] {
        let old = world.server.rows()[2]["id"].to_string();
        world.edit(2, text);
        world.settle();
        assert_eq!(world.last_start()["messageId"], old);
        world.assert_stored(&["Hi", &reply(1), text, &reply(generation)]);
    }
    assert_eq!(world.screen().bubbles[2].version, (2, 3));
    world.assert_survives_reload();
}

#[test]
fn an_edit_in_a_store_that_only_appends_takes_the_old_rows_away() {
    let mut world = World::with(append_only(), |_, server| server.shares_ids = false);
    world.send_and_settle();
    world.edit(0, "Ho");
    world.settle();
    world.assert_stored(&["Ho", &reply(2)]);
    world.assert_survives_reload();
}

#[test]
fn a_failed_edit_stays_with_the_old_line_one_switch_away() {
    for saved_by in EVERY_SAVER {
        for mishap in MISHAPS {
            let mut world = two_turns(saved_by, |_| {});
            world.edit(0, "Ho");
            mishap(&mut world);
            world.settle();
            assert_eq!(world.screen().texts()[0], "Ho");
            world.assert_survives_reload();
            world.switch(0, 0);
            world.settle();
            assert_eq!(world.screen().texts(), old_line());
            world.assert_survives_reload();
        }
    }
}

#[test]
fn discarding_a_failed_edit_restores_the_old_line() {
    for saved_by in EVERY_SAVER {
        for server in SERVERS {
            for mishap in MISHAPS {
                let mut world = two_turns(saved_by, server);
                world.edit(0, "Ho");
                mishap(&mut world);
                world.settle();
                world.discard(0);
                world.settle();
                assert_eq!(world.screen().texts(), old_line(), "{saved_by:?}");
                assert_eq!(world.screen().bubbles[0].version, (0, 1));
                if saved_by != SavedBy::Server {
                    world.assert_kept(&old_line().each_ref().map(String::as_str));
                }
                world.assert_survives_reload();
            }
        }
    }
}

#[test]
fn a_refused_edit_is_retried_as_an_edit() {
    for saved_by in EVERY_SAVER {
        for mishap in &MISHAPS[..2] {
            let mut world = two_turns(saved_by, |_| {});
            world.edit(0, "Ho");
            mishap(&mut world);
            world.settle();
            world.reload();
            world.settle();
            world.retry(0);
            world.settle();
            world.assert_kept(&["Ho", &reply(3)]);
            assert_eq!(world.server.starts[2], world.server.starts[3]);
        }
    }
}

#[test]
fn an_edit_made_offline_survives_a_reload_and_reaches_another_tab() {
    for saved_by in EVERY_SAVER {
        let mut world = two_turns(saved_by, |_| {});
        let other = world.page;
        world.open_tab();
        world.settle();
        world.set_online(false);
        world.edit(2, "Less");
        world.wait(100);
        world.reload();
        world.wait(100);
        assert!(world.screen().last().is_queued);
        world.set_online(true);
        world.settle();
        world.assert_kept(&["Hi", &reply(1), "Less", &reply(3)]);
        assert_eq!(world.screen_in(other).texts(), world.screen().texts());
    }
}

#[test]
fn an_edit_stops_the_reply_that_it_replaces_and_keeps_its_text() {
    for saved_by in EVERY_SAVER {
        let mut world = World::with(http(saved_by), |_, server| server.truncates = true);
        world.send_and_watch();
        world.edit(0, "Ho");
        world.settle();
        world.assert_kept(&["Ho", &reply(2)]);
        world.switch(0, 0);
        assert_eq!(world.screen().texts(), ["Hi", "Reply1. Red green "]);
    }
}

#[test]
fn an_edit_needs_no_journal() {
    let mut world = two_turns(SavedBy::Client, |_| {});
    world.device.is_failing = true;
    world.edit(0, "Ho");
    world.settle();
    world.assert_stored(&["Ho", &reply(3)]);
}

#[test]
fn only_a_prompt_can_be_edited_and_only_where_the_server_allows() {
    let mut world = two_turns(SavedBy::Device, |_| {});
    world.edit(1, "Ho");
    assert_eq!(world.screen().error().unwrap().code, Code::InvalidArgument);
    world.config.facts.edits = false;
    world.reload();
    world.settle();
    world.edit(0, "Ho");
    assert_eq!(world.screen().error().unwrap().code, Code::Unsupported);
    assert_eq!(world.screen().texts(), old_line());
}

#[test]
fn the_failure_of_an_edit_is_not_shown_beside_the_old_line() {
    for mishap in &MISHAPS[..3] {
        let mut world = two_turns(SavedBy::Both, |_| {});
        world.edit(0, "Ho");
        mishap(&mut world);
        world.settle();
        assert!(world.screen().error().is_some());
        world.switch(0, 0);
        world.settle();
        assert!(world.screen().error().is_none());
    }
}

#[test]
fn a_version_that_no_send_will_store_does_not_promise_so() {
    let mut world = two_turns(SavedBy::Server, |_| {});
    world.edit(0, "Ho");
    world.settle();
    world.switch(0, 0);
    world.settle();
    let reason = |world: &World| world.screen().bubbles[0].save.reason.clone().unwrap();
    assert!(reason(&world).contains("until the next message"));
    world.send("Next");
    world.settle();
    assert!(reason(&world).contains("has not stored"), "{}", reason(&world));
}

#[test]
fn a_prompt_after_a_refused_edit_follows_the_old_line() {
    for saved_by in [SavedBy::Server, SavedBy::Both, SavedBy::Client, SavedBy::Device] {
        let mut world = World::with(http(saved_by), |_, server| server.saves_wholesale = true);
        world.send_and_settle();
        world.server.fail(Route::Start, Fault::Refuse(Code::Permanent), 1);
        world.edit(0, "Blocked");
        world.settle();
        world.send("Next");
        world.settle();
        world.assert_kept(&["Hi", &reply(1), "Next", &reply(2)]);
        world.switch(0, 1);
        assert_eq!(world.screen().texts(), ["Blocked"]);
    }
}

#[test]
fn an_edit_calls_off_a_regeneration_that_was_to_replace_its_prompt() {
    let mut world = two_turns(SavedBy::Client, |_| {});
    world.set_online(false);
    let first = world.screen().bubbles[1].id();
    world.regenerate(Some(&first));
    world.edit(2, "Less");
    world.set_online(true);
    world.settle();
    world.assert_stored(&["Hi", &reply(1), "Less", &reply(3)]);
}

#[test]
fn an_edit_is_kept_if_its_prompt_is_discarded_while_the_journal_loads() {
    let mut world = World::new(http(SavedBy::Server));
    world.device.is_hanging = true;
    world.reload();
    world.send("Hi");
    world.discard(0);
    world.edit(0, "Ho");
    world.wait(4_000);
    world.device.is_hanging = false;
    world.settle();
    assert_eq!(world.screen().texts(), ["Ho"]);
    world.retry(0);
    world.settle();
    world.assert_stored(&["Ho", &reply(1)]);
}

#[test]
fn an_edit_that_is_saved_before_its_turn_spares_what_another_device_stored_meanwhile() {
    let mut world = World::with(append_only(), |it, _| it.facts.turn_needs_saved_prompt = true);
    world.send_and_settle();
    world.store_texts(&[("user", "Elsewhere")]);
    world.edit(0, "Ho");
    world.settle();
    world.assert_stored(&["Elsewhere", "Ho", &reply(2)]);
}
