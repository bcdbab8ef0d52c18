//! The clock, and the queue of events that joins tabs, devices and the server.

use std::collections::BTreeMap;

use fastrand::Rng;
use replykeep::machine::*;

use crate::device::Device;
use crate::oracle::{Breach, Oracle};
use crate::plan::Plan;
use crate::server::Server;
use crate::setup::{Fault, Setup};
use crate::tab::Tab;

/// No script comes near this, so a run that reaches it is going round in circles.
const MAX_STEPS: u64 = 20_000;

type Event = Box<dyn FnOnce(&mut World)>;

/// One thread of one account. Both accounts use the same thread ids.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Chat {
    pub account: usize,
    pub thread: usize,
}

/// How much a trace says.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    None,
    Events,
    Records,
}

pub struct World {
    pub now: Millis,
    pub rng: Rng,
    pub setup: Setup,
    pub devices: Vec<Device>,
    /// Every tab that there has been. A reload makes a new one.
    pub tabs: Vec<Tab>,
    pub server: Server,
    pub oracle: Oracle,
    /// Whether the faults have stopped.
    pub is_calm: bool,
    /// Whether reads have stopped being cached or empty too, so that the outcome can be judged.
    pub is_taking_stock: bool,
    /// The tab that has opened the temporary thread.
    pub temporary_tab: Option<usize>,
    pub steps: u64,
    pub requests: u64,
    pub trace: Option<Vec<String>>,
    pub shows_records: bool,
    queue: BTreeMap<(Millis, u32), Event>,
    counter: u32,
    /// For each kind of fault: its own luck, and which of its next strikes are called off.
    dice: [(Rng, u64); Fault::COUNT],
}

impl World {
    pub fn new(plan: &Plan, detail: Detail) -> Self {
        let (mut rng, setup) = (Rng::with_seed(plan.luck), plan.setup.clone());
        Self {
            now: 0,
            devices: (0..setup.devices).map(|_| Device::default()).collect(),
            tabs: Vec::new(),
            server: Server::default(),
            oracle: Oracle::new(&setup),
            is_calm: false,
            is_taking_stock: false,
            temporary_tab: None,
            steps: 0,
            requests: 0,
            trace: (detail != Detail::None).then(Vec::new),
            shows_records: detail == Detail::Records,
            queue: BTreeMap::new(),
            counter: 0,
            dice: plan.spared.map(|spared| (rng.fork(), spared)),
            rng,
            setup,
        }
    }

    pub fn note(&mut self, line: String) {
        if let Some(trace) = self.trace.as_mut().filter(|_| self.oracle.verdict.is_none()) {
            trace.push(format!("{:>6} {line}", self.now));
        }
    }

    pub fn count(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    pub fn at(&mut self, time: Millis, event: impl FnOnce(&mut World) + 'static) {
        let order = self.count();
        self.queue.insert((time, order), Box::new(event));
    }

    pub fn after(&mut self, ms: Millis, event: impl FnOnce(&mut World) + 'static) {
        self.at(self.now + ms, event);
    }

    /// Whether this kind of fault happens here and now.
    pub fn strikes(&mut self, fault: Fault) -> bool {
        let (die, spared) = &mut self.dice[fault as usize];
        if self.is_calm
            || !self.setup.faults.contains(&fault)
            || die.u32(..self.setup.fault_odds) > 0
        {
            return false;
        }
        let strikes = *spared & 1 == 0;
        *spared = (*spared >> 1) | (*spared & 1 << 63);
        if strikes {
            trace!(self, "FAULT {fault:?}");
        }
        strikes
    }

    pub fn wait(&mut self, ms: Millis) {
        let end = self.now + ms;
        while self.step(end) {}
        self.set_time(end);
    }

    pub fn is_quiet(&self) -> bool {
        self.queue.is_empty() && self.next_timer().is_none()
    }

    /// Lets the next thing happen, unless nothing is due by `end`.
    pub fn step(&mut self, end: Millis) -> bool {
        if self.steps >= MAX_STEPS {
            self.oracle.breach(Breach::NeverSettles, "it is going round in circles".into());
        }
        let queued = self.queue.first_key_value().map(|((time, _), _)| (*time, None));
        let timer = self.next_timer().map(|(time, tab)| (time, Some(tab)));
        let next = queued.into_iter().chain(timer).min().filter(|(time, _)| *time <= end);
        let Some((time, tab)) = next.filter(|_| self.oracle.verdict.is_none()) else {
            return false;
        };
        self.set_time(time);
        self.steps += 1;
        match tab {
            Some(tab) => self.input(tab, Input::Tick),
            None => self.queue.pop_first().expect("an event is due").1(self),
        }
        true
    }

    fn set_time(&mut self, time: Millis) {
        self.now = self.now.max(time);
        self.oracle.now = self.now;
    }

    fn next_timer(&self) -> Option<(Millis, usize)> {
        self.tabs.iter().enumerate().filter_map(|(index, tab)| Some((tab.timer()?, index))).min()
    }
}
