//! What the host is told of a reply, and the prompts that wait behind one.

use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

fn data(n: usize) -> Vec<Value> {
    vec![json!({ "type": "data-n", "data": format!("datum{n}"), "transient": n != 2 })]
}

fn wired(saved_by: SavedBy) -> World {
    let mut world = World::new(http(saved_by));
    world.wire(Host::EAGER);
    world
}

fn told(world: &World, kind: &str, field: &str) -> Vec<Value> {
    let here = world.callbacks.iter().filter(|(page, _)| *page == world.page);
    here.filter_map(|(_, it)| value(it).get(kind).map(|it| it[field].clone())).collect()
}

#[test]
fn a_replay_hands_no_page_a_chunk_twice_and_skips_none() {
    for mishap in [World::cut_streams, World::reload] {
        for ms in (100..800).step_by(100) {
            let mut world = wired(SavedBy::Device);
            world.script(&[data(1), data(2), step("So."), data(3), data(3)]);
            world.send("Hi");
            world.wait(ms);
            mishap(&mut world);
            world.settle();
            assert_eq!(told(&world, "data", "data"), ["datum1", "datum2", "datum3", "datum3"]);
            assert!(world.device.mentions("datum2") && !world.device.mentions("datum1"));
        }
    }
}

#[test]
fn the_chunks_of_a_continuation_are_counted_afresh() {
    let mut world = wired(SavedBy::Device);
    world.script(&[data(1), call("c1")]);
    world.script(&[data(3), step("Done."), data(4)]);
    world.send("Hi");
    world.until(|screen| screen.shows("Done."));
    world.cut_streams();
    world.settle();
    assert_eq!(told(&world, "data", "data"), ["datum1", "datum3", "datum4"]);
    assert_eq!(told(&world, "finish", "outcome"), ["complete", "complete"]);
}

#[test]
fn each_end_is_told_once_with_its_outcome() {
    type Mishap = fn(&mut World);
    let ends: [(Mishap, &str); 4] = [
        (World::cut_streams, "complete"),
        (World::stop, "stopped"),
        (World::crash_server, "interrupted"),
        (|world| world.end_turns_with(&json!({ "type": "error" })), "failed"),
    ];
    for saved_by in EVERY_SAVER {
        for (end, outcome) in ends {
            let mut world = wired(saved_by);
            world.send_and_watch();
            end(&mut world);
            world.settle();
            assert_eq!(told(&world, "finish", "outcome"), [outcome]);
            world.reload();
            world.settle();
            assert!(told(&world, "finish", "outcome").is_empty());
        }
    }
}

#[test]
fn an_end_is_told_even_if_the_reply_goes_on_before_its_stream_has_closed() {
    let mut world = wired(SavedBy::Device);
    world.send_and_pause();
    world.say(&[call("c1"), result("c1"), vec![finish()]].concat());
    world.go_on();
    assert_eq!(told(&world, "finish", "outcome"), ["complete"]);
}

#[test]
fn prompts_wait_in_order_through_a_reload_and_can_be_cancelled() {
    for saved_by in EVERY_SAVER {
        let mut world = World::new(http(saved_by));
        world.send_and_watch();
        ["One", "Two", "Three"].iter().for_each(|text| _ = world.send(text));
        world.wait(10);
        world.reload();
        world.wait(50);
        let queued: Vec<bool> = world.screen().bubbles.iter().map(|it| it.is_queued).collect();
        assert_eq!(queued, [false, false, true, true, true]);
        world.discard(3);
        world.settle();
        world.assert_kept(&["Hi", &reply(1), "One", &reply(2), "Three", &reply(3)]);
        assert!(world.screen().bubbles.iter().all(|it| !it.is_queued));
    }
}
