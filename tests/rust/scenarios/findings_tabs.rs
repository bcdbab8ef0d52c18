//! What the simulator has found of text that one tab had, and a merge with another's lost.

use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

/// The user is in the first.
fn two_tabs(set_up: (Config, Server)) -> (World, [PageId; 2]) {
    let mut world = World::new(set_up);
    let tabs = [world.page, world.open_tab()];
    world.settle();
    world.page = tabs[0];
    (world, tabs)
}

fn push_to(world: &mut World, tab: PageId, events: &[(u32, Value)]) {
    world.page = tab;
    for (seq, event) in events {
        world.push(&json!({ "turnKey": "k0", "seq": seq, "events": [event] }));
        world.wait(20);
    }
}

fn reunite(world: &mut World, tabs: [PageId; 2]) {
    world.device.is_failing = false;
    for tab in tabs {
        world.page = tab;
        world.input(Input::Signal(Signal::Visible));
        world.wait(100);
    }
}

#[test]
fn the_pieces_of_a_reply_that_two_tabs_were_pushed_are_joined() {
    let words = ["One ", "two ", "three ", "four."];
    let cases: [[&[u32]; 2]; 4] =
        [[&[0, 1], &[2, 3]], [&[2, 3], &[0, 1]], [&[0, 1], &[1, 2, 3]], [&[1, 2, 3], &[0, 2]]];
    for pieces in cases {
        let (mut world, tabs) = two_tabs(pushing(SavedBy::Device));
        world.device.is_failing = true;
        for (tab, piece) in tabs.into_iter().zip(pieces) {
            let events = piece.iter().map(|seq| (*seq, delta(words[*seq as usize])));
            push_to(&mut world, tab, &events.collect::<Vec<_>>());
        }
        world.expect_removal();
        reunite(&mut world, tabs);
        world.settle();
        for tab in tabs {
            assert_eq!(world.screen_in(tab).texts(), [words.concat()], "{pieces:?}");
        }
    }
}

#[test]
fn a_regeneration_that_another_tab_gave_up_stands_when_its_tab_thaws_with_all_of_it() {
    let (mut config, server) = http(SavedBy::Client);
    config.can.resume_turn = false;
    let (mut world, tabs) = two_tabs((config, server));
    world.send_and_settle();
    world.regenerate(None);
    world.until(|screen| screen.last().text().starts_with("Reply2"));
    world.wait(300);
    world.freeze(tabs[0]);
    world.page = tabs[1];
    world.expect_removal();
    world.until(|screen| screen.shows(&reply(1)));
    world.wait(20_000);
    world.page = tabs[0];
    world.expect_removal();
    world.thaw(tabs[0]);
    world.settle();
    world.assert_stored(&["Hi", &reply(2)]);
}

#[test]
fn tabs_whose_journal_fails_for_good_come_to_rest() {
    let (mut world, tabs) = two_tabs(http(SavedBy::Device));
    world.send_and_watch();
    world.device.is_failing = true;
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    reunite(&mut world, tabs);
    world.settle();
    assert_eq!(world.screen_in(tabs[1]).texts(), ["Hi", &reply(1)]);
}

#[test]
fn a_thawed_tab_does_not_double_a_pushed_reply_that_has_been_journaled_since() {
    let (mut world, tabs) = two_tabs(pushing(SavedBy::Device));
    world.has_channel = false;
    world.freeze(tabs[1]);
    world.send_and_settle();
    world.page = tabs[1];
    world.expect_removal();
    world.thaw(tabs[1]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
}
