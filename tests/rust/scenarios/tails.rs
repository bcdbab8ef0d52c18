//! Resumed streams that go on from where the server is, and do not tell the reply from its start.

use replykeep::machine::Outcome::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

const HEAD: &str = "One two ";
const LONG_TAIL: &str = "three four five six.";

fn named() -> Vec<Value> {
    vec![json!({ "type": "start", "messageId": "reply0" })]
}

fn cut(saved_by: SavedBy, head: &str, resumed: &[Vec<Value>]) -> World {
    let mut world = World::new(http(saved_by));
    world.send_and_pause();
    world.say(&[delta(head)]);
    world.server.fail(Route::Resume, Fault::Stream(sse(&resumed.concat())), usize::MAX);
    world.crash_server();
    world.wait(1_000);
    world
}

#[test]
fn the_head_stays_and_the_reply_is_not_complete_until_a_read_has_it_whole() {
    for tail in ["end.", LONG_TAIL] {
        for opening in [named(), Vec::new(), [named(), step("")].concat()] {
            let mut world = cut(SavedBy::Server, HEAD, &[opening, vec![delta(tail), finish()]]);
            world.refetch();
            world.wait(1_000);
            assert_eq!(world.screen().texts(), ["Hi", HEAD]);
            assert_eq!(world.screen().last().outcome, Interrupted);
            let whole = format!("{HEAD}and {tail}");
            world.store(&[row("reply0", "assistant", &whole)]);
            world.settle();
            world.assert_stored(&["Hi", &whole]);
            assert_eq!(world.screen().last().outcome, Complete);
        }
    }
}

#[test]
fn a_tail_that_no_server_will_store_is_kept_after_the_head() {
    for saved_by in [SavedBy::Device, SavedBy::Client] {
        for (head, tail, joined) in [
            (HEAD, "end.", "One two end."),
            (HEAD, LONG_TAIL, "One two three four five six."),
            ("It is 1,000", ",000 euros.", "It is 1,000,000 euros."),
            (
                "First, bring a litre of water to",
                "bring a litre of water to the boil.",
                "First, bring a litre of water to the boil.",
            ),
        ] {
            let mut world = cut(saved_by, head, &[named(), vec![delta(tail), finish()]]);
            world.settle();
            world.assert_kept(&["Hi", joined]);
            assert_eq!(world.screen().last().outcome, Interrupted);
        }
    }
}

#[test]
fn a_tail_is_not_a_complete_reply_even_if_none_of_the_head_had_arrived() {
    let mut world = cut(SavedBy::Device, "", &[vec![delta("end."), finish()]]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "end."]);
    assert_eq!(world.screen().last().outcome, Interrupted);
}

#[test]
fn a_tail_does_not_erase_a_call() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_pause();
    world.say(&[call("c"), result("c")].concat());
    let tail = [named(), step("Done."), vec![finish()]].concat();
    world.server.fail(Route::Resume, Fault::Stream(sse(&tail)), 1);
    world.crash_server();
    world.settle();
    assert_eq!(world.call_states(1), ["output-available"]);
    assert_eq!(world.screen().texts(), ["Hi", "Done."]);
}

#[test]
fn a_tail_brings_the_result_of_a_call_that_the_head_made() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_pause();
    world.say(&[vec![delta(HEAD)], call("c")].concat());
    let tail = [named(), call("c"), result("c"), step("Done."), vec![finish()]].concat();
    world.server.fail(Route::Resume, Fault::Stream(sse(&tail)), 1);
    world.crash_server();
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "One two Done."]);
    assert_eq!(world.call_states(1), ["output-available"]);
}

#[test]
fn a_tail_with_no_text_still_brings_its_result() {
    let retold = [call("c"), result("c")].concat();
    for (head, tail) in [(call("c"), result("c")), (call("c"), retold.clone()), (vec![], retold)] {
        let mut world = World::new(http(SavedBy::Device));
        world.send_and_pause();
        world.say(&[vec![delta(HEAD)], head].concat());
        let tail = [tail, vec![finish()]].concat();
        world.server.fail(Route::Resume, Fault::Stream(sse(&tail)), 1);
        world.crash_server();
        world.settle();
        assert_eq!(world.screen().texts(), ["Hi", HEAD]);
        assert_eq!(world.call_states(1), ["output-available"], "{tail:?}");
    }
}
