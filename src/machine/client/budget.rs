//! Keeping the account's copies of stored messages within their budget, least recently used first.

use crate::machine::protocol::{Millis, ThreadId};

#[derive(Clone, Debug, Default)]
pub struct StorageBudget {
    threads: Vec<Usage>,
    /// The device has said that it is full, whatever the budget says.
    is_full: bool,
}

#[derive(Clone, Debug)]
struct Usage {
    id: ThreadId,
    evictable_bytes: i64,
    used: Millis,
}

/// Keeps a damaged record from overflowing the sum.
const MAX_THREAD_BYTES: i64 = 1 << 40;

impl StorageBudget {
    pub fn note(&mut self, id: &ThreadId, evictable_bytes: i64, used: Millis) {
        self.threads.retain(|thread| thread.id != *id);
        if evictable_bytes > 0 {
            let evictable_bytes = evictable_bytes.min(MAX_THREAD_BYTES);
            self.threads.push(Usage { id: id.clone(), evictable_bytes, used });
        }
    }

    pub fn note_full(&mut self) {
        self.is_full = true;
    }

    /// Which threads have to shrink, and to how many bytes.
    pub fn cuts(&mut self, budget: i64) -> Vec<(ThreadId, i64)> {
        let budget = if std::mem::take(&mut self.is_full) { 0 } else { budget };
        let mut excess =
            self.threads.iter().map(|thread| thread.evictable_bytes).sum::<i64>() - budget;
        let mut cuts = Vec::new();
        while excess > 0
            && let Some(oldest) =
                (0..self.threads.len()).min_by_key(|index| self.threads[*index].used)
        {
            let Usage { id, evictable_bytes, .. } = self.threads.swap_remove(oldest);
            cuts.push((id, (evictable_bytes - excess).max(0)));
            excess -= evictable_bytes;
        }
        cuts
    }
}
