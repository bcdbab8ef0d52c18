//! Running seeds, and showing how one fails.

use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use crate::oracle::{Breach, Verdict};
use crate::plan::Plan;
use crate::summary::Summary;
use crate::world::{Detail, World};

/// `left_out` names the habits that no server is to have, and the known faults that fail no seed.
pub fn run(seeds: impl Iterator<Item = u64>, left_out: &[&str], fails_fast: bool) -> Summary {
    let (mut summary, began) = (Summary::default(), Instant::now());
    for seed in seeds {
        summary.add(seed, &play(&Plan::draw(seed, left_out), Detail::None), left_out);
        if fails_fast && summary.first_failure().is_some() {
            break;
        }
    }
    summary.took = began.elapsed();
    summary
}

pub fn play(plan: &Plan, detail: Detail) -> World {
    let mut world = World::new(plan, detail);
    if panic::catch_unwind(AssertUnwindSafe(|| world.play(plan))).is_err() {
        world.oracle.breach(Breach::Panic, "the panic's own message is above".into());
    }
    world
}

/// A seed that fails is first stripped of all that its failure does not need.
pub fn print_trace(seed: u64, left_out: &[&str], detail: Detail) {
    let failure_of =
        |plan: &Plan| play(plan, Detail::None).oracle.verdict.map(|it| (it.breach, it.fault));
    let mut plan = Plan::draw(seed, left_out);
    if let failure @ Some(_) = failure_of(&plan) {
        plan = plan.shrink(|simpler| failure_of(simpler) == failure);
    }
    let world = play(&plan, detail);
    println!("Seed {seed}\n{}", world.setup);
    world.trace.iter().flatten().for_each(|line| println!("{line}"));
    match &world.oracle.verdict {
        Some(Verdict { breach, detail, fault }) => {
            let fault = fault.map_or(String::new(), |it| format!(" ({})", it.name()));
            println!("Seed {seed} fails with {breach:?}{fault}: {detail}\n");
        }
        None => println!("Seed {seed} passes. Exceptions: {:?}\n", world.oracle.exceptions),
    }
}
