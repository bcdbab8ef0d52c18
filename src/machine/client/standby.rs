//! Standing by for a thread that another tab is at work on, without loading it.
//!
//! If that tab lets go of the lock with work left, or stops answering, the thread is loaded, and
//! the usual election follows.

use crate::machine::env::Env;
use crate::machine::protocol::{Effect, LockEvent, LockId, Millis, ThreadId};
use crate::machine::session::{NEWS_DELAY_MS, ask_for_owner, question_ms};

#[derive(Clone, Debug, Default)]
pub(super) struct Standby(Vec<Watched>);

#[derive(Clone, Debug)]
struct Watched {
    id: ThreadId,
    /// Its place in the queue for the lock, until that comes free.
    lock: Option<LockId>,
    due: Millis,
    /// Whether the thread is loaded when that time comes. If not, its owner is asked for.
    is_last_wait: bool,
}

impl Standby {
    pub fn deadline(&self) -> Option<Millis> {
        self.0.iter().map(|watched| watched.due).min()
    }

    /// Another tab has left work on record, or has shown that it is still at it.
    pub fn watch(&mut self, env: &mut Env, id: &str) {
        if self.0.iter().all(|watched| watched.id != *id) {
            let lock = env.next_number();
            env.emit(Effect::Lock { thread_id: id.to_owned(), lock, steals: false });
            self.0.push(Watched { id: id.into(), lock: Some(lock), due: 0, is_last_wait: false });
        }
        self.owner_lives(env, id);
    }

    pub fn owner_lives(&mut self, env: &Env, id: &str) {
        for watched in &mut self.0 {
            // Once the lock has come free, nothing else would tell of the next owner's end.
            if watched.id == *id && watched.lock.is_some() {
                (watched.due, watched.is_last_wait) = (env.steady() + question_ms(env), false);
            }
        }
    }

    pub fn lock_changed(&mut self, env: &mut Env, lock: LockId, event: LockEvent) {
        for watched in &mut self.0 {
            if watched.lock == Some(lock) && event != LockEvent::Taken {
                env.emit(Effect::Unlock(lock));
                watched.lock = None;
                (watched.due, watched.is_last_wait) = (env.steady() + NEWS_DELAY_MS, true);
            }
        }
    }

    /// Stops standing by for one thread, or for all.
    pub fn end(&mut self, env: &mut Env, id: Option<&str>) {
        self.0.retain(|watched| {
            let stays = id.is_some_and(|id| watched.id != *id);
            if !stays && let Some(lock) = watched.lock {
                env.emit(Effect::Unlock(lock));
            }
            stays
        });
    }

    /// Asks for the owners that have been silent. Returns a thread that has to be loaded.
    pub fn advance(&mut self, env: &mut Env) -> Option<ThreadId> {
        for watched in &mut self.0 {
            if watched.due > env.steady() {
                continue;
            }
            if std::mem::replace(&mut watched.is_last_wait, true) {
                let id = watched.id.clone();
                self.end(env, Some(&id));
                return Some(id);
            }
            watched.due = env.steady() + question_ms(env);
            ask_for_owner(env, &watched.id);
        }
        None
    }
}
