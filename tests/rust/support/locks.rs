//! The double of one account's Web Locks: a queue for each thread, whose first has the lock.

use replykeep::machine::{LockEvent, LockId};

#[derive(Clone, Debug, Hash, PartialEq)]
pub struct Request {
    pub tab: usize,
    pub thread: String,
    pub lock: LockId,
}

#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct Locks(Vec<Request>);

impl Locks {
    /// Returns what each tab is to be told. A thief goes ahead of the queue, which stays.
    pub fn request(&mut self, request: Request, steals: bool) -> Vec<(Request, LockEvent)> {
        let mut told = Vec::new();
        match self.0.iter().position(|it| it.thread == request.thread) {
            Some(holder) if steals => {
                let robbed = std::mem::replace(&mut self.0[holder], request.clone());
                told.extend([(robbed, LockEvent::Stolen), (request, LockEvent::Granted)]);
            }
            holder => {
                self.0.push(request.clone());
                told.push((request, holder.map_or(LockEvent::Granted, |_| LockEvent::Taken)));
            }
        }
        told
    }

    /// Ends one of a tab's requests, or else all of them.
    pub fn release(&mut self, tab: usize, lock: Option<LockId>) -> Vec<(Request, LockEvent)> {
        let before = self.holders();
        self.0.retain(|it| it.tab != tab || lock.is_some_and(|lock| lock != it.lock));
        let heirs = self.holders().into_iter().filter(|it| !before.contains(it));
        heirs.map(|it| (it, LockEvent::Granted)).collect()
    }

    pub fn holders(&self) -> Vec<Request> {
        let is_first =
            |it: &&Request| self.0.iter().find(|other| other.thread == it.thread) == Some(it);
        self.0.iter().filter(is_first).cloned().collect()
    }
}
