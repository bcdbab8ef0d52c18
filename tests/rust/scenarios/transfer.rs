//! Seeding, exporting and importing a thread.

use replykeep::machine::*;
use serde_json::{Value, json};

use crate::support::client::Client;
use crate::world::*;

fn export(world: &mut World) -> Value {
    let ticket = world.command(&json!("export"));
    world.wait(60_000);
    assert!(world.settled.contains(&ticket), "the export never ends");
    let mut told = world.callbacks.iter().rev().map(|(_, it)| value(it));
    told.find_map(|it| Some(it.get("exported")?["thread"].clone())).unwrap()
}

fn seen(world: &World) -> Vec<(Value, Outcome, (usize, usize))> {
    world.screen().bubbles.iter().map(|it| (value(&*it.body), it.outcome, it.version)).collect()
}

fn seed(world: &mut World, rows: &[Value]) {
    world.restart();
    world.command(&json!({ "seed": rows }));
}

#[test]
fn an_export_loses_no_version_outcome_or_title() {
    for saved_by in EVERY_SAVER {
        let mut from = World::new(http(SavedBy::Client));
        from.send_and_settle();
        from.regenerate(None);
        from.settle();
        from.edit(0, "Ho");
        from.until(|screen| screen.shows("Reply3"));
        from.stop();
        from.command(&json!({ "setTitle": "Colours" }));
        let data = export(&mut from);

        let mut to = World::new(http(saved_by));
        to.command(&json!({ "import": data }));
        to.command(&json!({ "import": data }));
        to.settle();
        to.assert_survives_reload();
        assert_eq!(seen(&to), seen(&from));
        assert_eq!(to.screen().state.clone().unwrap().title.unwrap(), "Colours");
        if saved_by == SavedBy::Server {
            assert!(to.screen().is_all(SaveState::Unsaved));
        } else {
            to.assert_kept(&["Ho", "Reply3. "]);
        }
        for (index, version) in [(0, 0), (1, 0)] {
            from.switch(index, version);
            to.switch(index, version);
            assert_eq!(seen(&to), seen(&from));
        }
        assert!(to.server.starts.is_empty());
    }
}

#[test]
fn a_seeded_row_is_our_unsaved_reply_even_if_its_stream_gave_another_id() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.saves_replies = false);
    world.send_and_settle();
    world.edit_store(THREAD, |rows| rows.push(row("late", "assistant", &reply(1))));
    world.reload();
    // The row is on screen under its own id until the device's copy has loaded.
    world.expect_removal();
    world.command(&json!({ "seed": world.server.rows() }));
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn an_export_is_not_whole_without_the_copy_on_the_device() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    world.device.is_failing = true;
    world.reload();
    assert_eq!(export(&mut world)["whole"], false);
}

#[test]
fn an_export_reads_every_page_or_says_that_it_could_not() {
    let mut world = World::with(http(SavedBy::Both), |config, _| config.settings.page_size = 2);
    world.seed_turns(3);
    world.settle();
    world.set_online(false);
    assert_eq!(export(&mut world)["whole"], false);
    world.set_online(true);
    let data = export(&mut world);
    assert_eq!((data["messages"].as_array().unwrap().len(), &data["whole"]), (6, &json!(true)));
}

#[test]
fn nothing_is_run_or_sent_for_work_that_was_under_way_at_the_export() {
    let mut from = World::new(http(SavedBy::Device));
    from.wire(Host::SLOW);
    from.script(&[step("Wait."), call("c1")]);
    from.send("Hi");
    from.send("Next");
    from.until_tools_run(1);
    let data = export(&mut from);

    let mut to = World::new(http(SavedBy::Device));
    to.wire(Host::EAGER);
    to.command(&json!({ "import": data }));
    to.settle();
    assert_eq!((to.tools_run().len(), to.server.starts.len()), (0, 0));
    assert_eq!(to.screen().last().status(), (Outcome::Failed, SaveState::Unsaved));
    to.retry(2);
    to.settle();
    to.assert_kept(&["Hi", "Wait.", "Next", &reply(1)]);
}

#[test]
fn imported_rows_are_stored_in_order_and_once() {
    for set_up in [http(SavedBy::Client), http(SavedBy::Both), append_only()] {
        let mut world = World::new(set_up);
        world.seed_turns(1);
        let rows = [world.server.rows(), vec![row("q", "user", "Q"), row("a", "assistant", "A")]];
        world.command(&json!({ "import": rows.concat() }));
        world.send_and_settle();
        world.assert_stored(&["Question 0", "Answer 0", "Q", "A", "Hi", &reply(1)]);
    }
}

#[test]
fn a_bad_import_changes_nothing() {
    let mut world = World::new(http(SavedBy::Device));
    world.settle();
    for (data, problem) in [
        (json!([row("q", "user", "Q"), 7]), "Row 1"),
        (json!({ "replykeep": 2 }), "later version"),
        (json!({ "replykeep": 1, "title": "T", "messages": 7 }), "not valid"),
        (json!("text"), "neither"),
    ] {
        world.command(&json!({ "import": data }));
        assert!(world.screen().error().unwrap().message.contains(problem));
        assert!(world.screen().bubbles.is_empty());
    }
}

#[test]
fn many_messages_are_told_just_after_they_are_taken_in_and_a_few_at_once() {
    for (count, held_until) in [(100, None), (10_000, Some(6))] {
        let rows: Vec<_> = (0..count).map(|n| row(&format!("m{n}"), "user", "Hi")).collect();
        let seed = json!({ "seed": rows }).to_string();
        let mut client = Client::open(Config::default(), 0, 0);
        client.handle(5, 0, Input::Thread(THREAD, ThreadInput::Command(&seed, 0)));
        assert!(client.machine.has_patches());
        assert_eq!(client.machine.patches_held_until(), held_until);
    }
}

#[test]
fn what_a_seed_has_beyond_the_device_goes_in_its_place() {
    let mut world = World::new(http(SavedBy::Server));
    world.server.shares_ids = false;
    (0..3).for_each(|_| world.send_and_settle());
    world.store(&[row("q", "user", "Q"), row("a", "assistant", "A")]);
    let (rows, texts) = (world.server.rows(), world.server.texts());
    world.server.fail(Route::Read, Fault::Refuse(Code::Transient), usize::MAX);
    seed(&mut world, &rows);
    // The prompts are on screen under their rows' ids until the device's copy has loaded.
    world.expect_removal();
    world.wait(1_000);
    assert_eq!(world.screen().texts(), texts);
}

#[test]
fn a_tab_does_not_post_the_owner_the_seeded_rows_that_it_has() {
    let mut world = World::new(http(SavedBy::Server));
    (0..3).for_each(|_| world.send_and_settle());
    let rows = world.server.rows();
    world.send_and_watch();
    world.pause_model(true);
    world.broadcasts.clear();
    world.page = world.start_page();
    world.command(&json!({ "seed": rows }));
    world.wait(1_000);
    let is_posted = |turn| world.broadcasts.iter().any(|it| it.contains(&reply(turn)));
    assert_eq!([1, 2, 3].map(is_posted), [false, false, true]);
}

#[test]
fn a_seed_shows_at_once_and_never_undoes_what_the_device_knows() {
    let rows = [row("q", "user", "Q"), row("a", "assistant", "A")];
    for saved_by in [SavedBy::Device, SavedBy::Client] {
        let mut world = World::new(http(saved_by));
        world.store(&rows);
        world.kill(world.page);
        seed(&mut world, &rows);
        assert_eq!(world.screen().texts(), ["Q", "A"]);
        world.send_and_settle();
        seed(&mut world, &rows);
        world.settle();
        world.assert_kept(&["Q", "A", "Hi", &reply(1)]);

        world.edit(0, "Ho");
        world.settle();
        for rows in [rows.to_vec(), vec![row("q", "user", "Ho")]] {
            seed(&mut world, &rows);
            world.expect_removal();
            world.settle();
            world.assert_kept(&["Ho", &reply(2)]);
            world.switch(0, 0);
            assert_eq!(world.screen().texts(), ["Q", "A", "Hi", &reply(1)]);
            world.switch(0, 1);
            world.settle();
        }
    }
}
