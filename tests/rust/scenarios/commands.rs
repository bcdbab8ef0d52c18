//! When a command's promise resolves, and which commands are refused.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[test]
fn a_send_resolves_when_its_own_generation_ends() {
    let mut world = World::new(http(SavedBy::Client));
    let [first, second] = ["One", "Two"].map(|text| world.send(text));
    world.until(|screen| screen.shows("Reply1. Red"));
    assert!(!world.settled.contains(&first));
    world.until(|screen| screen.shows("Reply2. Red"));
    assert!(world.settled.contains(&first) && !world.settled.contains(&second));
    world.until(|screen| screen.status() == Status::Ready);
    assert!(world.settled.contains(&second));
    assert_eq!(world.screen().last().save.state, Pending);
}

#[test]
fn a_read_resolves_when_its_page_has_come() {
    let mut world = World::with(http(SavedBy::Both), |config, _| config.settings.page_size = 2);
    world.seed_turns(2);
    world.settle();
    for (command, shown) in [("refetch", 2), ("loadOlder", 4)] {
        world.server.fail(Route::Read, Fault::Slow(1_000), 1);
        let ticket = world.command(&json!(command));
        world.wait(500);
        assert!(!world.settled.contains(&ticket), "{command}");
        world.wait(1_000);
        assert!(world.settled.contains(&ticket), "{command}");
        assert_eq!(world.screen().bubbles.len(), shown);
    }
}

#[test]
fn commands_that_are_given_before_the_device_answers_run_in_order() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    world.reload();
    world.command(&json!({ "discard": "reply0" }));
    world.command(&json!("stop"));
    world.send("More");
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "More", &reply(2)]);
    assert_eq!(world.screen().error(), None);
}

#[test]
fn a_server_may_regenerate_only_the_last_reply_or_none() {
    let cases = [
        (Regenerate::Never, "a1", false),
        (Regenerate::Last, "a0", false),
        (Regenerate::Last, "q0", false),
        (Regenerate::Last, "a1", true),
        (Regenerate::Last, "q1", true),
    ];
    for (ability, id, is_allowed) in cases {
        let mut world = World::with(http(SavedBy::Both), |it, _| it.facts.regenerate = ability);
        world.seed_turns(2);
        world.settle();
        world.regenerate(Some(id));
        world.settle();
        let refusal = world.screen().error().map(|error| error.code);
        assert_eq!(refusal, (!is_allowed).then_some(Code::Unsupported), "{ability:?} {id}");
        assert_eq!(world.screen().shows("Reply1") && world.screen().shows("Answer 0"), is_allowed);
    }
}

#[test]
fn each_refused_prompt_is_retried_under_its_own_turn_id_and_goes_last() {
    let mut world = World::with(http(SavedBy::Device), |config, server| {
        config.facts.history = History::Last;
        server.fail(Route::Start, Fault::Refuse(Code::Transient), 2);
    });
    for text in ["One", "Two"] {
        world.send(text);
        world.settle();
    }
    world.assert_survives_reload();
    let turn_of = |prompt: &Bubble| prompt.id().replace("prompt", "turn");
    let expected: Vec<String> = world.screen().bubbles.iter().rev().map(turn_of).collect();
    world.retry(1);
    world.settle();
    world.retry(0);
    world.settle();
    assert_eq!(world.screen().texts(), ["Two", &reply(1), "One", &reply(2)]);
    let turns: Vec<String> = world.server.generations.iter().map(|it| it.turn_id.clone()).collect();
    assert_eq!(turns, expected);
    world.assert_survives_reload();
}

#[test]
fn a_stored_message_cannot_be_discarded_where_rows_cannot_be_deleted() {
    let mut world = World::with(http(SavedBy::Client), |config, server| {
        config.can.delete_message = false;
        server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    });
    world.send_and_settle();
    world.discard(0);
    assert_eq!(world.screen().error().unwrap().code, Code::Unsupported);
    world.discard(1);
    world.settle();
    world.assert_stored(&["Hi"]);
    assert_eq!((world.screen().error(), world.server.count(Route::Delete)), (None, 0));
}

#[test]
fn a_bad_command_does_not_hide_why_the_turn_failed() {
    let mut world = World::new(http(SavedBy::Device));
    world.server.fail(Route::Start, Fault::Refuse(Code::Permanent), 1);
    world.send_and_settle();
    (0..2).for_each(|_| _ = world.command(&json!({ "retry": "nothing" })));
    assert_eq!(world.screen().error().unwrap().code, Code::Permanent);
    assert_eq!(world.noticed(NoticeKind::Error), 3);
}
