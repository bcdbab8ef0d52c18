//! The real machine in several tabs on several devices, with everything around it going wrong.
//!
//! One seed decides the server, the faults, what the users do and when each event arrives. The
//! journal, the network, the server and the clock are doubles. The oracle watches all of it from
//! outside, and shares no logic with the machine.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `SEEDS` | Seeds and ranges, such as `7,100..200`. |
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
mod channel;
mod device;
mod host;
mod mischief;
mod network;
mod oracle;
mod pinned;
mod plan;
mod screen;
mod script;
mod server;
mod setup;
mod tab;
mod text;
mod user;
mod world;

use std::env::var;

use world::Detail;

const FIXED_SEEDS: &str = "0..14000,1000000..1006000";

#[test]
fn the_promise_holds_whatever_happens() {
    let seeds = var("SEEDS").unwrap_or(FIXED_SEEDS.into());
    let number = |text: &str| text.parse::<u64>().expect("SEEDS is a list like 7,100..200");
    let seeds = seeds.split(',').flat_map(|item| match item.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(item)..number(item) + 1,
    });
    let detail =
        var("TRACE").map(|it| if it == "records" { Detail::Records } else { Detail::Events });
    let summary = campaign::run(seeds.clone(), var("FAIL_FAST").is_ok());
    match detail {
        Ok(detail) => seeds.for_each(|seed| campaign::print_trace(seed, detail)),
        Err(_) => {
            _ = summary.first_failure().inspect(|it| campaign::print_trace(*it, Detail::Events))
        }
    }
    println!("{summary}");
    assert_eq!(summary.first_failure(), None, "this seed fails");
}
