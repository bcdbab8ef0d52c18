//! What is being done, and when it is next tried, for `replykeep/devtools`. It changes nothing.

use serde::Serialize;

use super::env::Env;
use super::thread::Thread;
use super::{Machine, Millis};

/// How far from the end of a thread a message is listed though nothing is left to do for it.
const RECENT_MESSAGES: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Job {
    pub thread_id: String,
    pub message_id: Option<String>,
    pub step: Step,
    pub failures: u32,
    /// The next attempt, on the clock of `performance.now()`, if it is waiting for that.
    #[cfg_attr(test, ts(type = "number | null"))]
    pub due: Option<Millis>,
    pub waits_for: Option<Wait>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Step {
    // Of a turn.
    Queued,
    Starting,
    Streaming,
    Probing,
    // Of a message.
    Preview,
    Due,
    Writing,
    Looking,
    Unsaved,
    Confirmed,
    // Of a thread.
    Read,
    Stop,
    Delete,
    Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Wait {
    Network,
    Auth,
    Tab,
    Wake,
    User,
}

/// When a job goes on, as far as its own mechanism knows.
#[derive(Clone, Copy, Debug)]
pub enum Next {
    /// It is under way, done, or waiting only for other jobs.
    Unscheduled,
    At(Millis),
    After(Wait),
}

/// Collects one thread's jobs.
pub struct Inspection<'a> {
    pub env: &'a Env,
    thread: &'a Thread,
    jobs: &'a mut Vec<Job>,
}

impl Inspection<'_> {
    pub fn add(&mut self, step: Step, message_id: Option<&str>, failures: u32, next: Next) {
        let env = self.env;
        let waits_for = match (next, step) {
            (Next::After(wait), _) => Some(wait),
            (_, Step::Preview | Step::Confirmed | Step::Storage) => None,
            _ if step != Step::Read && self.thread.is_served() => Some(Wait::Tab),
            (_, Step::Streaming) => None,
            _ if !env.is_online() => Some(Wait::Network),
            _ => env.renewal.is_running().then_some(Wait::Auth),
        };
        let due = match next {
            Next::At(time) if time > env.now.steady && waits_for.is_none() => Some(time),
            _ => None,
        };
        let (thread_id, message_id) = (self.thread.id.clone(), message_id.map(str::to_owned));
        self.jobs.push(Job { thread_id, message_id, step, failures, due, waits_for });
    }
}

impl Machine {
    pub fn inspect(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        for thread in self.threads.iter().filter(|thread| thread.is_open) {
            let inspection = &mut Inspection { env: &self.env, thread, jobs: &mut jobs };
            for (index, message) in thread.tree.iter().enumerate() {
                let is_recent = index + RECENT_MESSAGES >= thread.tree.len();
                if message.is_visible() && (is_recent || message.is_unsaved()) {
                    thread.inspect_custody(inspection, message);
                }
            }
            thread.inspect_turns(inspection);
            thread.errands.iter().for_each(|errand| errand.inspect(inspection));
            thread.reading.inspect(inspection);
            thread.journal.inspect(inspection);
        }
        jobs
    }
}
