//! What tabs tell each other. Any of it may be lost, late or repeated: the journal has the truth.

use serde::{Deserialize, Serialize};

use crate::machine::env::Env;
use crate::machine::thread::{Source, Thread};
use crate::machine::{Failure, Record, RecordKey, Write};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum News {
    Wrote(Change),
    /// Is the holder of this thread's lease still there?
    Ask(String),
    /// It is.
    Here {
        thread: String,
        generation: i64,
        /// It has nothing left to do, and a journal in which it cannot say so.
        is_stuck: bool,
    },
    /// The account has been logged out, leaving this mark.
    LoggedOut(String),
    /// The logout is over. A client that began during it may have read what is now gone.
    Purged,
}

/// A write that was committed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Change {
    pub thread: String,
    /// The generation that it was made on.
    pub follows: Option<String>,
    pub clear: Vec<RecordKey>,
    pub put: Vec<Record>,
    /// Whether it leaves work, which another tab may have to finish.
    pub unsettled: bool,
    /// Why the last turn failed.
    pub error: Option<Failure>,
}

impl Change {
    pub fn of(write: &Write, error: Option<Failure>) -> Self {
        let follows = write.expects.first().and_then(|(_, json)| json.clone());
        Self {
            follows,
            clear: write.clear.clone(),
            put: write.put.clone(),
            error,
            ..Self::default()
        }
    }
}

impl Thread {
    pub(in crate::machine) fn announce(&self, env: &mut Env, change: Change) {
        let (thread, unsettled) = (self.id.clone(), self.journal.work().summary.unsettled);
        env.broadcast(&News::Wrote(Change { thread, unsettled, ..change }));
    }

    pub(in crate::machine) fn hear(&mut self, env: &mut Env, news: News) {
        match news {
            News::Wrote(change) => self.hear_change(change),
            News::Ask(thread) if self.tabs.is_working => {
                let is_stuck =
                    self.journal.has_failed() && self.deadline.is_none() && !self.is_running();
                env.broadcast(&News::Here {
                    thread,
                    generation: self.journal.generation(),
                    is_stuck,
                });
            }
            News::Here { generation, is_stuck, .. } if generation >= self.journal.generation() => {
                let stuck_answers = if is_stuck { self.tabs.watch.stuck_answers + 1 } else { 0 };
                self.holder_lives();
                self.tabs.watch.stuck_answers = stuck_answers;
                self.journal.expect(generation);
            }
            _ => {}
        }
    }

    pub(in crate::machine) fn turn_error(&self) -> Option<Failure> {
        let (_, failure) = self.error.as_ref().filter(|_| self.has_failed())?;
        Some(Failure { origin: None, ..failure.clone() })
    }

    /// A turn that fails in one tab fails in all that were showing it.
    pub(in crate::machine) fn mirror_turn_error(
        &mut self,
        was_running: bool,
        error: Option<Failure>,
    ) {
        match error {
            Some(failure) if was_running => self.error = Some((Source::Turn, failure)),
            None if !was_running && self.is_running() => self.clear_error(Source::Turn),
            _ => {}
        }
    }
}
