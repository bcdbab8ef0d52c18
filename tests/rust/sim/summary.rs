//! What came of many seeds, as the tables that the docs publish.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use crate::habit::Habit;
use crate::known::KnownFault;
use crate::oracle::{Breach, Exception};
use crate::world::World;

const SEEDS_LISTED: usize = 20;

#[derive(Default)]
pub struct Summary {
    pub took: Duration,
    seeds: u64,
    steps: u64,
    /// In how many seeds each was needed.
    exceptions: BTreeMap<(Exception, Breach), u64>,
    failures: BTreeMap<(Breach, Option<KnownFault>), Vec<u64>>,
    /// How many seeds ended early, at a known fault that is left out.
    cut_short: BTreeMap<KnownFault, u64>,
    /// `None` counts the seeds with no habit.
    habits: BTreeMap<Option<Habit>, Tally>,
}

#[derive(Default)]
struct Tally {
    seeds: u64,
    failing: u64,
    unexplained: u64,
}

impl Summary {
    pub fn first_failure(&self) -> Option<u64> {
        self.failures.values().map(|seeds| seeds[0]).min()
    }

    pub fn add(&mut self, seed: u64, world: &World, left_out: &[&str]) {
        self.seeds += 1;
        self.steps += world.steps;
        for exception in &world.oracle.exceptions {
            *self.exceptions.entry(*exception).or_default() += 1;
        }
        let mut verdict = world.oracle.verdict.as_ref();
        if let Some(fault) = verdict.and_then(|it| it.fault)
            && left_out.contains(&fault.name())
        {
            *self.cut_short.entry(fault).or_default() += 1;
            verdict = None;
        }
        if let Some(verdict) = verdict {
            self.failures.entry((verdict.breach, verdict.fault)).or_default().push(seed);
        }
        let habits = &world.setup.habits;
        for habit in habits.iter().copied().map(Some).chain(habits.is_empty().then_some(None)) {
            let tally = self.habits.entry(habit).or_default();
            tally.seeds += 1;
            tally.failing += u64::from(verdict.is_some());
            tally.unexplained += u64::from(verdict.is_some_and(|it| it.fault.is_none()));
        }
    }

    fn count(&self, which: impl Fn(Breach, Option<KnownFault>) -> bool) -> usize {
        let failures = self.failures.iter().filter(|((breach, fault), _)| which(*breach, *fault));
        failures.map(|(_, seeds)| seeds.len()).sum()
    }

    fn write_failures(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let met = |fault: &KnownFault| self.count(|_, it| it == Some(*fault)) > 0;
        let known = KnownFault::ALL.into_iter().filter(met).map(Some);
        let columns: Vec<_> = known.chain([None]).collect();
        write!(f, "\n| Breach | Seeds |")?;
        for fault in &columns {
            match fault {
                Some(fault) => write!(f, " `{}` |", fault.name())?,
                None => write!(f, " No known fault |")?,
            }
        }
        writeln!(f, "\n|{}", "---|".repeat(2 + columns.len()))?;
        let breaches: BTreeSet<Breach> = self.failures.keys().map(|(breach, _)| *breach).collect();
        for row in breaches.into_iter().map(Some).chain([None]) {
            let is_in_row = |breach| row.is_none_or(|it| it == breach);
            let name = row.map_or("All".into(), |it| format!("`{it:?}`"));
            write!(f, "| {name} | {} |", self.count(|breach, _| is_in_row(breach)))?;
            for column in &columns {
                let count = self.count(|breach, fault| is_in_row(breach) && fault == *column);
                write!(f, " {count} |")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn write_habits(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "\n| Habit | Seeds | Failing | By no known fault |\n|---|---|---|---|")?;
        for (habit, Tally { seeds, failing, unexplained }) in &self.habits {
            let name = habit.map_or("None".into(), |it| format!("`{}`", it.name()));
            writeln!(f, "| {name} | {seeds} | {failing} | {unexplained} |")?;
        }
        Ok(())
    }

    fn write_exceptions(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "\n| Exception | Seeds in which it excuses each breach |\n|---|---|")?;
        let exceptions: BTreeSet<Exception> = self.exceptions.keys().map(|(it, _)| *it).collect();
        for exception in exceptions {
            let uses = self.exceptions.iter().filter(|((it, _), _)| *it == exception);
            let uses: Vec<_> = uses.map(|((_, it), count)| format!("`{it:?}` {count}")).collect();
            writeln!(f, "| `{exception:?}` | {} |", uses.join(", "))?;
        }
        Ok(())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self { seeds, steps, took, .. }, failing) = (self, self.count(|_, _| true));
        writeln!(f, "{seeds} seeds, {steps} steps, {failing} failing, in {took:.1?}")?;
        for (fault, count) in &self.cut_short {
            writeln!(f, "  {count} end early at {}, which is left out", fault.name())?;
        }
        self.write_failures(f)?;
        self.write_habits(f)?;
        self.write_exceptions(f)?;
        writeln!(f)?;
        for ((breach, fault), seeds) in &self.failures {
            let first = &seeds[..seeds.len().min(SEEDS_LISTED)];
            let fault = fault.map_or("no known fault", KnownFault::name);
            writeln!(f, "FAILED {breach:?}, {fault}: {first:?}")?;
        }
        Ok(())
    }
}
