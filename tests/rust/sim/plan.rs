//! All that a seed decides, in pieces that can be taken away one at a time to shorten a failure.

use fastrand::Rng;
use replykeep::machine::Packing;

use crate::mischief::UNPROVOKED;
use crate::setup::{Fault, Setup};

#[derive(Clone)]
pub struct Plan {
    pub setup: Setup,
    /// Decides how the pages open, and when each kind of fault strikes.
    pub luck: u64,
    pub moves: Vec<Move>,
    /// For each kind of fault, which of its first strikes are called off.
    pub spared: [u64; Fault::COUNT],
    pub ends_with_reload: bool,
}

/// A pause, and then a fault or else a user's action.
#[derive(Clone, Copy)]
pub struct Move {
    pub pause: u64,
    pub fault: Option<Fault>,
    pub luck: u64,
}

impl Plan {
    pub fn draw(seed: u64, left_out: &[&str]) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut setup = Setup::draw(&mut rng, left_out);
        if seed.is_multiple_of(2) {
            // These threads are far too short for the usual packs.
            setup.config.settings.packing =
                Packing { longest_unpacked: 1, kept_loose: 1, fewest_moved: 1, pack_bytes: 1_200 };
        }
        let faults: Vec<Fault> =
            UNPROVOKED.iter().copied().filter(|fault| setup.faults.contains(fault)).collect();
        let moves = (0..rng.u8(2..14)).map(|_| Move {
            pause: rng.u64(..),
            fault: rng.choice(&faults).copied().filter(|_| rng.u8(..3) == 0),
            luck: rng.u64(..),
        });
        Self {
            moves: moves.collect(),
            luck: rng.u64(..),
            spared: [0; Fault::COUNT],
            ends_with_reload: rng.u8(..3) == 0,
            setup,
        }
    }

    /// The simplest plan that can be found which still fails.
    pub fn shrink(mut self, fails: impl Fn(&Plan) -> bool) -> Self {
        let mut tried = 0;
        loop {
            let simpler = self.simpler();
            let order = (0..simpler.len()).map(|index| (tried + index) % simpler.len());
            let Some(index) = order.into_iter().find(|index| fails(&simpler[*index])) else {
                break;
            };
            (self, tried) = (simpler[index].clone(), index);
        }
        for fault in self.setup.faults.clone() {
            for strike in (0..12).map(|nth| if nth == 0 { u64::MAX << 4 } else { 1 << (nth - 1) }) {
                let mut plan = self.clone();
                plan.spared[fault as usize] |= strike;
                if plan.spared != self.spared && fails(&plan) {
                    self = plan;
                }
            }
        }
        self
    }

    fn simpler(&self) -> Vec<Self> {
        let fewer_moves = (0..self.moves.len()).rev().map(|index| {
            let mut plan = self.clone();
            plan.moves.remove(index);
            plan
        });
        let plainer = self.setup.simpler().into_iter().map(|setup| Self { setup, ..self.clone() });
        fewer_moves.chain(plainer).collect()
    }
}
