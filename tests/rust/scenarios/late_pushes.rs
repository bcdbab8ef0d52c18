//! Pushes that come again, come late, or come to a page that has been reloaded.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

fn push(world: &mut World, seq: Option<u32>, event: &Value) {
    world.push_event("k0", seq, event);
    world.wait(300);
}

fn started() -> World {
    let mut world = World::new(pushing(SavedBy::Device));
    world.send_and_pause();
    world
}

fn reload(world: &mut World) {
    world.wait(300);
    world.reload();
    world.wait(300);
}

#[track_caller]
fn assert_reply(world: &World, text: &str, outcome: Outcome) {
    assert_eq!(world.screen().texts(), ["Hi", text]);
    assert_eq!(world.screen().last().outcome, outcome);
}

#[test]
fn a_word_that_the_model_says_twice_is_shown_twice() {
    let mut world = started();
    world.say(&[delta("ha ")]);
    reload(&mut world);
    world.say(&[delta("ha "), finish()]);
    assert_reply(&world, "ha ha ", Outcome::Complete);

    let mut world = started();
    [delta("ha "), delta("ha "), finish()].iter().for_each(|it| push(&mut world, None, it));
    assert_reply(&world, "ha ha ", Outcome::Complete);
}

#[test]
fn a_gap_from_before_a_reload_is_not_forgotten() {
    let mut world = started();
    world.server.lost_pushes = vec!["two"];
    world.say(&[delta("One "), delta("two "), delta("three")]);
    reload(&mut world);
    world.say(&[finish()]);
    assert_reply(&world, "One three", Outcome::Interrupted);
}

#[test]
fn unnumbered_pushes_across_a_reload_are_all_kept_and_not_called_complete() {
    for (after, text) in [("One ", "One One "), ("three", "One three")] {
        let mut world = World::new(pushing(SavedBy::Device));
        world.server.lost_pushes = vec!["start"];
        world.send_and_pause();
        push(&mut world, None, &delta("One "));
        reload(&mut world);
        [delta(after), finish()].iter().for_each(|it| push(&mut world, None, it));
        assert_reply(&world, text, Outcome::Interrupted);
    }
}

#[test]
fn numbers_within_an_epoch_go_on_after_a_reload() {
    let mut world = World::new(pushing(SavedBy::Device));
    world.server.lost_pushes = vec!["start"];
    world.send_and_pause();
    for (seq, event) in [delta("One "), delta("two"), finish()].iter().enumerate() {
        reload(&mut world);
        world.push(&json!({ "turnKey": "k0", "epoch": "e", "seq": seq, "events": [event] }));
    }
    assert_reply(&world, "One two", Outcome::Complete);
}

#[test]
fn a_reconnect_in_which_no_numbered_push_was_missed_costs_nothing() {
    let mut world = started();
    world.say(&[delta("One ")]);
    world.set_linked(false);
    world.set_linked(true);
    world.wait(300);
    world.say(&[delta("two"), finish()]);
    assert_reply(&world, "One two", Outcome::Complete);
}

#[test]
fn a_reply_that_was_given_up_is_revived_by_its_next_push_and_not_by_an_old_one() {
    let mut world = started();
    world.say(&[delta("One "), delta("two ")]);
    world.push(&json!({ "turnKey": "other", "unprompted": true, "seq": 0, "events": [finish()] }));
    world.crash_server();
    world.settle();
    for (seq, word) in [(1, "One "), (2, "two ")] {
        push(&mut world, Some(seq), &delta(word));
        assert_reply(&world, "One two ", Outcome::Interrupted);
    }
    push(&mut world, Some(3), &delta("three"));
    assert_reply(&world, "One two three", Outcome::Streaming);
}

#[test]
fn a_total_of_no_segments_does_not_hide_a_gap() {
    let mut world = started();
    world.server.lost_pushes = vec!["two"];
    world.say(&[delta("One "), delta("two"), json!({ "type": "finish", "segmentTotal": 0 })]);
    assert_reply(&world, "One ", Outcome::Interrupted);
}

#[test]
fn pushes_go_on_after_a_poll_that_was_behind_them() {
    let mut world = started();
    world.say(&[delta("One "), delta("two ")]);
    let behind = json!({ "turnKey": "k0", "events": [delta("One ")] });
    world.server.fail(Route::Resume, Fault::Lie(behind), 1);
    world.wait(46_000);
    world.say(&[delta("three")]);
    assert_reply(&world, "One two three", Outcome::Streaming);
}

#[test]
fn a_start_in_doubt_is_shown_to_have_arrived_by_pushes_unless_they_are_unprompted() {
    for is_unprompted in [false, true] {
        let mut world = World::new(pushing(SavedBy::Client));
        world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
        world.send("Hi");
        world.until(|screen| screen.status() == Status::Error);
        let events = [delta("One"), finish()];
        world.push(
            &json!({ "turnKey": "k", "seq": 0, "unprompted": is_unprompted, "events": events }),
        );
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", "One"]);
        assert_eq!(world.states()[0], if is_unprompted { Unsaved } else { Confirmed });
    }
}

#[test]
fn replies_that_the_server_begins_get_ids_of_their_own() {
    let mut world = World::new(pushing(SavedBy::Device));
    world.open("other");
    world.settle();
    let push = json!({ "turnKey": "k", "seq": 0, "events": [delta("One"), finish()] });
    let ids = [THREAD, "other"].map(|thread| {
        let push = replykeep::content::Json::read(&push.to_string()).unwrap();
        world.input(Input::Thread(thread, ThreadInput::Push(push)));
        world.settle();
        world.screen_of(thread).last().id()
    });
    assert_ne!(ids[0], ids[1]);
}

#[test]
fn a_backend_that_has_no_rooms_is_not_asked_to_join_one() {
    let mut world = World::with(pushing(SavedBy::Server), |it, _| it.can.watch_thread = false);
    world.settle();
    assert_eq!((world.server.count(Route::Watch), world.server.count(Route::Read)), (0, 1));
}

#[test]
fn unnumbered_pushes_after_a_start_that_was_resent_cannot_be_called_complete() {
    let mut world = World::with(pushing(SavedBy::Device), |config, server| {
        (config.facts.idempotent_turns, server.dedupes_turns) = (true, true);
        server.lost_pushes = vec!["start"];
    });
    world.server.fail(Route::Start, Fault::LoseAnswer, 1);
    world.send_and_pause();
    world.wait(2_000);
    [delta("two"), finish()].iter().for_each(|it| push(&mut world, None, it));
    assert_reply(&world, "two", Outcome::Interrupted);
}

#[test]
fn word_that_a_turn_is_running_casts_no_doubt_on_pushes_that_came_first() {
    let mut world = World::new(pushing(SavedBy::Client));
    world.settle();
    world.server.fail(Route::Resume, Fault::Lie(json!({ "turnKey": "k0" })), 1);
    world.refetch();
    world.wait(35);
    push(&mut world, Some(0), &delta("One"));
    push(&mut world, Some(1), &finish());
    assert_eq!(
        (world.screen().last().text(), world.screen().last().outcome),
        ("One".into(), Outcome::Complete)
    );
}

#[test]
fn a_prompt_that_was_given_up_is_shown_to_have_arrived_by_its_pushed_reply() {
    let mut world = World::new(pushing(SavedBy::Device));
    world.server.fail(Route::Start, Fault::Refuse(Code::Unknown), 1);
    world.send_and_settle();
    world.push(&json!({ "turnKey": "k", "seq": 0, "events": [delta("One"), finish()] }));
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "One"]);
    assert_eq!(world.states(), [Confirmed, Confirmed]);
    assert_eq!(world.screen().status(), Status::Ready);
}

#[test]
fn a_pushed_word_is_kept_after_a_reload_though_the_reply_has_it_already() {
    for first_seq in [None, Some(5)] {
        for words in [[" not", " open", " it."], [" Do", " Do", " Do"]] {
            let mut world = World::new(pushing(SavedBy::Device));
            world.server.lost_pushes = vec!["start"];
            world.send_and_pause();
            push(&mut world, first_seq.map(|_| 0), &delta("Do not touch. Do"));
            reload(&mut world);
            for (word, n) in words.iter().zip(0..) {
                push(&mut world, first_seq.map(|first| first + n), &delta(word));
            }
            assert_eq!(world.screen().last().text(), format!("Do not touch. Do{}", words.concat()));
        }
    }
}

#[test]
fn a_late_repeat_of_a_push_changes_nothing_after_a_reload() {
    let mut world = World::listening(SavedBy::Device);
    world.push_event("elsewhere", Some(0), &start("a"));
    world.push_event("elsewhere", Some(1), &delta("One "));
    world.push_event("elsewhere", Some(3), &json!({ "type": "finish" }));
    world.wait(100);
    world.reload();
    world.settle();
    world.push_event("elsewhere", Some(1), &delta("One "));
    world.wait(10);
    assert_eq!(world.screen().texts(), ["One "]);
    assert_eq!(world.screen().status(), Status::Ready);
}

#[test]
fn cumulative_text_goes_on_after_a_reload() {
    let part =
        |text| json!({ "type": "part", "id": "0", "part": { "type": "text", "text": text } });
    let mut world =
        World::with(pushing(SavedBy::Server), |config, _| config.can.resume_turn = false);
    world.settle();
    world.push_event("elsewhere", Some(0), &start("a"));
    world.push_event("elsewhere", Some(1), &part("One"));
    world.wait(1_000);
    world.reload();
    world.wait(1_000);
    world.push_event("elsewhere", Some(2), &part("One two"));
    assert_eq!(world.screen().texts(), ["One two"]);
}

#[test]
fn a_push_does_not_revive_a_reply_that_was_interrupted_and_then_discarded() {
    let mut world =
        World::with(pushing(SavedBy::Device), |config, _| config.can.resume_turn = false);
    world.send_and_pause();
    world.say(&[delta("One ")]);
    world.wait(400_000);
    assert_reply(&world, "One ", Outcome::Interrupted);
    world.expect_removal();
    world.discard(1);
    world.wait(300);
    push(&mut world, None, &delta("two "));
    push(&mut world, None, &finish());
    assert_eq!(world.screen().texts(), ["Hi"]);
    assert!(!world.device.mentions("two"));
}

#[test]
fn a_late_push_does_not_bring_back_a_reply_whose_thread_another_tab_has_forgotten() {
    let mut world = started();
    let (first, second) = (world.page, world.open_tab());
    world.page = first;
    push(&mut world, None, &delta("Secret"));
    world.wait(500);
    world.expect_removal();
    world.command(&json!("forget"));
    world.wait(100);
    world.page = second;
    world.send("Again");
    world.wait(200);
    push(&mut world, None, &delta("More secrets"));
    world.wait(500);
    assert!(!world.screen().shows("secrets"), "{}", world.screen());
}

#[test]
fn pushes_that_a_mirror_has_held_go_with_their_thread() {
    let mut world = World::listening(SavedBy::Device);
    let (owner, mirror) = (world.page, world.open_tab());
    world.settle();
    world.page = owner;
    world.send_and_watch();
    world.pause_model(true);
    world.page = mirror;
    world.push_event("unheard", None, &delta("Secret"));
    world.expect_removal();
    world.command(&json!("forget"));
    world.send("Again");
    world.wait(1_000);
    assert!(!world.screen().shows("Secret"), "{}", world.screen());
}

#[test]
fn a_prompt_that_was_queued_before_a_reload_hides_no_other_devices_reply() {
    let mut world = World::listening(SavedBy::Server);
    world.set_online(false);
    world.send("Hi");
    world.wait(1_000);
    world.kill(world.page);
    world.server.fail(Route::Read, Fault::Slow(2_000), 1);
    world.set_online(true);
    world.open_tab();
    world.wait(500);
    world.push_event("phone", Some(0), &delta("For the phone"));
    world.wait(1_000);
    let is_shown = world.screen().shows("For the phone");
    world.wait(3_000);
    assert_eq!((is_shown, world.server.starts.len()), (true, 0));
}
