//! Every decision, with no I/O, clock or randomness of its own.
//!
//! [`Machine::handle`] takes one [`Input`] and returns the [`Effect`]s to carry out; their results
//! come back as inputs. An input only records what was learned. The thread that it concerns then
//! looks at its whole state and starts whatever is due, so no work depends on one event arriving,
//! and the same code resumes it after a reload.

mod backfill;
mod calls;
mod commands;
mod config;
mod custody;
mod effect;
mod env;
mod errands;
mod failure;
mod input;
mod journal;
mod message;
mod reading;
mod reconcile;
mod removal;
mod rows;
mod segments;
mod thread;
mod time;
mod tree;
mod turn;
mod versions;
mod view;

pub use backfill::{BackfillProgress, BackfillTurn, Obstacle, Unplaced};
pub use config::{Abilities, Config, Facts, History, Keeping, Regenerate, SavedBy, Settings};
pub use effect::{CallId, Effect, Notice, NoticeKind, Request, Trigger};
pub use failure::{Code, Failure};
pub use input::{Answer, Command, Input, Push, Signal, ThreadInput};
pub use journal::{FORMAT_VERSION, Record, RecordKey, Write};
pub use message::Outcome;
pub use rows::{Marks, SegmentMark};
pub use time::{Millis, Moment};
pub use view::{
    Connection, MessagePatch, Patch, Save, SaveState, Splice, Standing, Status, ThreadState,
};

use env::{Env, Link};
use thread::{Thread, Wake};

#[derive(Clone, Debug)]
pub struct Machine {
    env: Env,
    threads: Vec<Thread>,
}

impl Machine {
    /// `seed` drives the jitter and the few ids that the machine makes itself.
    pub fn new(config: Config, seed: u64) -> Self {
        Self { env: Env::new(config, seed), threads: Vec::new() }
    }

    pub fn handle(&mut self, now: Moment, input: Input) -> Vec<Effect> {
        self.env.now = now;
        match input {
            Input::Start => self.env.effects.push(Effect::ListUnsettled),
            Input::Unsettled(ids) => {
                for id in ids {
                    self.deliver(&id, ThreadInput::Tick);
                }
            }
            Input::Thread(id, input) => self.deliver(id, input),
            Input::Signal(signal) => self.signal(signal),
            Input::Tick => {
                for thread in &mut self.threads {
                    if thread.deadline.is_some_and(|deadline| deadline <= now.steady) {
                        thread.handle(&mut self.env, ThreadInput::Tick);
                    }
                }
            }
        }
        std::mem::take(&mut self.env.effects)
    }

    /// When, on the steady clock, to send [`Input::Tick`]. Sending it late or early is harmless.
    pub fn deadline(&self) -> Option<Millis> {
        self.threads.iter().filter_map(|thread| thread.deadline).min()
    }

    pub fn has_patches(&self) -> bool {
        self.threads.iter().any(|thread| thread.view.is_stale())
    }

    /// All that has changed on screen since the last call, however many inputs that took.
    pub fn take_patches(&mut self) -> Vec<Patch> {
        self.threads.iter_mut().filter_map(|thread| thread.take_patch(&self.env)).collect()
    }

    fn deliver(&mut self, id: &str, input: ThreadInput) {
        let index = self.threads.iter().position(|thread| thread.id == id).unwrap_or_else(|| {
            self.threads.push(Thread::new(id, &self.env));
            self.threads.len() - 1
        });
        self.threads[index].handle(&mut self.env, input);
    }

    fn signal(&mut self, signal: Signal) {
        let env = &mut self.env;
        let was_online = env.is_online();
        match signal {
            Signal::Online | Signal::Offline => env.has_network = signal == Signal::Online,
            Signal::Connected => env.link = Link::Up,
            Signal::Disconnected => env.link = Link::Down,
            Signal::Closing => (env.has_network, env.link) = (false, Link::Down),
            Signal::Visible | Signal::Hidden => {}
        }
        let wake = match signal {
            Signal::Connected => Wake::Connected,
            Signal::Online if !was_online => Wake::Online,
            Signal::Visible | Signal::Online => Wake::Visible,
            Signal::Hidden => Wake::Hidden,
            Signal::Closing => Wake::Closing,
            Signal::Offline | Signal::Disconnected => Wake::Cut,
        };
        for thread in &mut self.threads {
            thread.wake(env, wake);
            thread.handle(env, ThreadInput::Tick);
        }
    }
}
