//! Every order in which one turn can unfold in two tabs, explored with stateright.
//!
//! The tabs run the real machine. The journal, the channel, the locks and the server are models.

#![cfg(not(target_arch = "wasm32"))]

mod server;
mod shared;
#[path = "../support/mod.rs"]
mod support;
mod tab;
mod world;

use replykeep::machine::{Outcome, SaveState};
use stateright::{Checker, HasDiscoveries, Model, Property};

use server::{PROMPT, REPLY};
use tab::Tab;
use world::{Action, Mishap, World};

const HOUR_MS: i64 = 3_600_000;
const MAX_COMMITS: usize = 40;
const MAX_STEPS: usize = 200;

struct OneTurn(World);

impl OneTurn {
    fn loses_a_tab(&self) -> bool {
        matches!(self.0.mishap, Some(Mishap::Crash | Mishap::Freeze))
    }
}

impl Model for OneTurn {
    type State = World;
    type Action = Action;

    fn init_states(&self) -> Vec<World> {
        vec![self.0.clone()]
    }

    fn actions(&self, world: &World, actions: &mut Vec<Action>) {
        actions.extend(world.progress().into_iter().chain(world.mishaps()));
    }

    fn next_state(&self, world: &World, action: Action) -> Option<World> {
        Some(world.after(action))
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let always = Property::<Self>::always;
        vec![
            always("the turn starts at most once", |_, world| world.server.starts <= 1),
            always("nothing is stored twice", |_, world| !world.server.has_twins()),
            always("screens show the turn in order, once", |_, world| {
                world.tabs().all(|tab| {
                    let mut rest = [PROMPT, REPLY].into_iter();
                    tab.texts().all(|text| rest.next().is_some_and(|it| it.starts_with(text)))
                })
            }),
            always("no text shrinks", |_, world| world.tabs().all(|tab| !tab.has_lost_text)),
            always("what is confirmed is stored", |_, world| {
                let bubbles = world.tabs().flat_map(|tab| &tab.bubbles);
                let mut confirmed = bubbles.filter(|it| it.save == SaveState::Confirmed);
                confirmed
                    .all(|it| world.server.rows.iter().any(|row| row.text.starts_with(&it.text)))
            }),
            always("it comes to rest", |_, world| {
                world.now < HOUR_MS && world.commits < MAX_COMMITS
            }),
            always("at rest, the turn is done or is seen not to be", |model, world| {
                let has_lost_a_tab = world.mishap != model.0.mishap && model.loses_a_tab();
                !world.progress().is_empty()
                    || is_done(world)
                    || (has_lost_a_tab && is_cut_short(world))
            }),
            Property::<Self>::sometimes("the turn is done", |_, world| is_done(world)),
            Property::<Self>::sometimes("the other tab saves the reply", |model, world| {
                !model.loses_a_tab() || world.has_other_tab_saved
            }),
        ]
    }
}

fn is_done(world: &World) -> bool {
    let mut bubbles = world.tabs().flat_map(|tab| &tab.bubbles);
    world.tabs().all(|tab| tab.texts().eq([PROMPT, REPLY]))
        && bubbles.all(|it| (it.outcome, it.save) == (Outcome::Complete, SaveState::Confirmed))
}

/// What a lost tab had not journaled, and the server no longer streams, cannot be had.
fn is_cut_short(world: &World) -> bool {
    world.tabs().all(|tab| match &tab.bubbles[..] {
        [] => !world.is_prompt_journaled && world.server.starts == 0,
        [_prompt] => world.journaled.is_empty() && tab.has_error,
        [_prompt, reply] => {
            // A store that only appends cannot be given the rest of a reply that it has a part of.
            let is_outgrown = world.server.rows.get(1).is_some_and(|row| row.text < reply.text);
            reply.text.starts_with(world.journaled)
                && match reply.save {
                    SaveState::Confirmed => reply.outcome == Outcome::Interrupted,
                    save => save == SaveState::Unsaved && is_outgrown,
                }
        }
        _ => false,
    })
}

fn explore(mishap: Option<Mishap>) {
    let checker = OneTurn(World::new(mishap)).checker().target_max_depth(MAX_STEPS);
    let checker = checker.finish_when(HasDiscoveries::AnyFailures).spawn_dfs().join();
    println!(
        "{mishap:?}: {} states, {} steps deep",
        checker.unique_state_count(),
        checker.max_depth()
    );
    for (name, path) in checker.discoveries() {
        if checker.discovery_classification(name).to_string() == "counterexample" {
            let screens: Vec<_> = path.last_state().tabs().map(Tab::describe).collect();
            panic!(
                "Untrue: {name}. The screens are {screens:?} after {:?}",
                path.clone().into_actions()
            );
        }
    }
    checker.assert_properties();
    assert!(checker.max_depth() < MAX_STEPS, "some order never ends");
}

#[test]
#[ignore = "scripts/test model runs it"]
fn with_nothing_amiss() {
    explore(None);
}

#[test]
#[ignore = "scripts/test model runs it"]
fn when_either_tab_crashes_at_any_step() {
    explore(Some(Mishap::Crash));
}

#[test]
#[ignore = "scripts/test model runs it"]
fn when_the_sender_freezes_at_any_step_and_thaws_at_any_step_of_the_takeover() {
    explore(Some(Mishap::Freeze));
}

#[test]
#[ignore = "scripts/test model runs it"]
fn when_any_write_fails_or_only_seems_to_or_all_fail_from_then_on() {
    explore(Some(Mishap::FailingWrite));
}
