//! Running many seeds, and saying what came of them.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use crate::oracle::{Breach, Exception};
use crate::plan::Plan;
use crate::world::{Detail, World};

const SEEDS_LISTED: usize = 40;

#[derive(Default)]
pub struct Summary {
    seeds: u64,
    steps: u64,
    took: Duration,
    /// In how many seeds each was needed.
    exceptions: BTreeMap<Exception, u64>,
    failures: BTreeMap<Breach, Vec<u64>>,
}

pub fn run(seeds: impl Iterator<Item = u64>, fails_fast: bool) -> Summary {
    let (mut summary, began) = (Summary::default(), Instant::now());
    for seed in seeds {
        summary.add(seed, &play(&Plan::draw(seed), Detail::None));
        if fails_fast && summary.first_failure().is_some() {
            break;
        }
    }
    summary.took = began.elapsed();
    summary
}

pub fn assert_passes(seed: u64) {
    if run(seed..seed + 1, true).first_failure().is_some() {
        print_trace(seed, Detail::Events);
        panic!("seed {seed} fails");
    }
}

fn play(plan: &Plan, detail: Detail) -> World {
    let mut world = World::new(plan, detail);
    if panic::catch_unwind(AssertUnwindSafe(|| world.play(plan))).is_err() {
        world.oracle.breach(Breach::Panic, "the panic's own message is above".into());
    }
    world
}

/// A seed that fails is first stripped of all that its failure does not need.
pub fn print_trace(seed: u64, detail: Detail) {
    let breach_of = |plan: &Plan| play(plan, Detail::None).oracle.verdict.map(|(it, _)| it);
    let mut plan = Plan::draw(seed);
    if let breach @ Some(_) = breach_of(&plan) {
        plan = plan.shrink(|simpler| breach_of(simpler) == breach);
    }
    let world = play(&plan, detail);
    println!("Seed {seed}\n{}", world.setup);
    world.trace.iter().flatten().for_each(|line| println!("{line}"));
    match &world.oracle.verdict {
        Some((breach, detail)) => println!("Seed {seed} fails with {breach:?}: {detail}\n"),
        None => println!("Seed {seed} passes. Exceptions: {:?}\n", world.oracle.exceptions),
    }
}

impl Summary {
    pub fn first_failure(&self) -> Option<u64> {
        self.failures.values().map(|seeds| seeds[0]).min()
    }

    fn add(&mut self, seed: u64, world: &World) {
        self.seeds += 1;
        self.steps += world.steps;
        for exception in &world.oracle.exceptions {
            *self.exceptions.entry(*exception).or_default() += 1;
        }
        if let Some((breach, _)) = world.oracle.verdict {
            self.failures.entry(breach).or_default().push(seed);
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let failing: usize = self.failures.values().map(Vec::len).sum();
        let Self { seeds, steps, took, .. } = self;
        writeln!(f, "{seeds} seeds, {steps} steps, {failing} failing, in {took:.1?}")?;
        for (exception, count) in &self.exceptions {
            writeln!(f, "  exception {exception:?}: {count} seeds")?;
        }
        for (breach, seeds) in &self.failures {
            let first = &seeds[..seeds.len().min(SEEDS_LISTED)];
            writeln!(f, "  FAILED {breach:?}: {} seeds, first {first:?}", seeds.len())?;
        }
        Ok(())
    }
}
