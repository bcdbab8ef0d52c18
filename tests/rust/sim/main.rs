//! The real machine in several tabs on several devices, with everything around it going wrong.
//!
//! One seed decides the server, the faults, what the users do and when each event arrives. The
//! journal, the network, the server and the clock are doubles. The oracle watches all of it from
//! outside, and shares no logic with the machine.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `SEEDS` | Seeds and ranges, such as `7,100..200`. Nothing is then left out. |
//! | `LEAVE_OUT` | Names of habits and known faults, or `listed` for all in `known-faults.txt`. |
//! | `FAIL_FAST` | If set, the run ends at the first failure. |
//! | `TRACE` | If set, every seed prints its trace. `TRACE=records` adds what is journaled. |
#![cfg(not(target_arch = "wasm32"))]

/// Adds a line to the trace. Nothing is formatted unless the run is being traced.
macro_rules! trace {
    ($world:expr, $($line:tt)*) => {
        if $world.trace.is_some() {
            let line = format!($($line)*);
            $world.note(line);
        }
    };
}

mod campaign;
mod device;
mod effects;
mod habit;
mod host;
mod known;
mod mischief;
mod network;
mod oracle;
mod plan;
mod screen;
mod script;
mod server;
mod setup;
mod summary;
#[path = "../support/mod.rs"]
mod support;
mod tab;
mod text;
mod user;
mod world;

use std::env::var;

use known::{KnownFault, listed_names};
use plan::Plan;
use world::Detail;

const FIXED_SEEDS: &str = "0..6000";
/// Many times as many as it takes to meet the rarest known fault.
const SEEDS_SEARCHED: usize = 5_000;

#[test]
fn the_promise_holds_whatever_happens() {
    let usual = if var("SEEDS").is_ok() { "" } else { "listed" };
    let left_out = var("LEAVE_OUT").unwrap_or(usual.into());
    let left_out = left_out.split(',').flat_map(|name| match name {
        "listed" => listed_names(),
        name => vec![name],
    });
    let left_out: Vec<&str> = left_out.collect();
    let seeds = var("SEEDS").unwrap_or(FIXED_SEEDS.into());
    let number = |text: &str| text.parse::<u64>().expect("SEEDS is a list like 7,100..200");
    let seeds = seeds.split(',').flat_map(|item| match item.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(item)..number(item) + 1,
    });
    let summary = campaign::run(seeds.clone(), &left_out, var("FAIL_FAST").is_ok());
    if let Ok(detail) = var("TRACE") {
        let detail = if detail == "records" { Detail::Records } else { Detail::Events };
        seeds.for_each(|seed| campaign::print_trace(seed, &left_out, detail));
    } else if let Some(seed) = summary.first_failure() {
        campaign::print_trace(seed, &left_out, Detail::Events);
    }
    println!("{summary}");
    assert_eq!(summary.first_failure(), None, "this seed fails");
}

/// It searches, because any change to the machine gives a fixed seed another story.
#[test]
fn each_listed_fault_still_fails() {
    for fault in KnownFault::ALL.into_iter().filter(|it| listed_names().contains(&it.name())) {
        let plans = (0..).map(|seed| (seed, Plan::draw(seed, &[])));
        let likely = plans.filter(|(_, plan)| fault.is_likely_in(&plan.setup));
        let found = likely.take(SEEDS_SEARCHED).enumerate().find(|(_, (_, plan))| {
            let verdict = campaign::play(plan, Detail::None).oracle.verdict;
            verdict.is_some_and(|it| it.fault == Some(fault))
        });
        let Some((tries, (seed, _))) = found else {
            panic!("{} seems to be mended. Take it out of known-faults.txt.", fault.name());
        };
        println!("{} fails seed {seed}, after {tries} that it does not", fault.name());
    }
}
