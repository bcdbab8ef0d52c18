//! Pushes that cannot be routed until this tab owns the thread, or a start has learned its key.

use crate::machine::protocol::Push;

#[derive(Clone, Debug, Default)]
pub(super) struct HeldPushes {
    pub held: Vec<Push>,
    /// No fewer than the events in `held`.
    pub tally: usize,
    /// Whether any were dropped, or the link broke among them, which only numbers could show.
    pub have_gap: bool,
}

impl HeldPushes {
    /// Past `most` events the older half goes, since the last may have the whole text.
    pub fn hold(&mut self, push: Push, most: usize) {
        let weight = |push: &Push| push.events.len().max(1);
        self.tally += weight(&push);
        self.held.push(push);
        if self.tally > most {
            self.tally = self.held.iter().map(weight).sum();
        }
        if self.tally > most {
            self.have_gap = true;
            self.held.retain_mut(|push| {
                let is_kept = self.tally <= most.div_ceil(2);
                self.tally -= if is_kept { 0 } else { weight(push) };
                is_kept
            });
        }
    }
}
