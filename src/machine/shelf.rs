//! Keeping the account's copies of stored messages within their budget, least recently used first.

use super::{Machine, Millis, ThreadInput};

#[derive(Clone, Debug, Default)]
pub struct Shelf {
    threads: Vec<Shelved>,
    /// The device has said that it is full, whatever the budget says.
    pub is_full: bool,
}

#[derive(Clone, Debug)]
struct Shelved {
    id: String,
    spare: i64,
    used: Millis,
}

/// Keeps a damaged record from overflowing the sum.
const MAX_THREAD_BYTES: i64 = 1 << 40;

impl Shelf {
    pub fn note(&mut self, id: &str, spare: i64, used: Millis) {
        self.threads.retain(|thread| thread.id != id);
        if spare > 0 {
            let spare = spare.min(MAX_THREAD_BYTES);
            self.threads.push(Shelved { id: id.to_owned(), spare, used });
        }
    }

    /// Which threads have to shrink, and to how many bytes.
    fn cuts(&mut self, budget: i64) -> Vec<(String, i64)> {
        let budget = if std::mem::take(&mut self.is_full) { 0 } else { budget };
        let mut excess = self.threads.iter().map(|thread| thread.spare).sum::<i64>() - budget;
        let mut cuts = Vec::new();
        while excess > 0
            && let Some(oldest) = (0..self.threads.len()).min_by_key(|it| self.threads[*it].used)
        {
            let Shelved { id, spare, .. } = self.threads.swap_remove(oldest);
            cuts.push((id, (spare - excess).max(0)));
            excess -= spare;
        }
        cuts
    }
}

impl Machine {
    pub(super) fn keep_budget(&mut self) {
        for (id, allowance) in self.shelf.cuts(self.env.config.settings.device_budget_bytes) {
            self.visit(&id, ThreadInput::Tick, |thread, _| {
                thread.journal.allowance = Some(allowance);
                thread.tabs.want();
            });
        }
    }
}
