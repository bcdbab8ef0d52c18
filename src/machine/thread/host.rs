//! What the host wants of a thread, and the callbacks that tell it of a reply.

use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::model::{Message, Origin};
use crate::machine::protocol::{Callback, Wanted};

#[derive(Clone, Debug, Default)]
pub struct Host {
    callbacks: Wanted,
    /// Whether anyone is subscribed to the thread.
    is_attended: bool,
    /// Whether the thread may leave memory once its work is done.
    is_released: bool,
}

impl Host {
    pub fn callbacks(&self) -> Wanted {
        self.callbacks
    }

    pub fn set_callbacks(&mut self, callbacks: Wanted) {
        self.callbacks = callbacks;
    }

    pub fn is_attended(&self) -> bool {
        self.is_attended
    }

    pub fn set_attended(&mut self, is_attended: bool) {
        self.is_attended = is_attended;
    }

    pub fn set_released(&mut self, is_released: bool) {
        self.is_released = is_released;
    }

    pub fn has_let_go(&self) -> bool {
        self.is_released && !self.is_attended
    }

    pub fn tell_finish(&self, env: &mut Env, reply: &Message) {
        let outcome = reply.outcome();
        let is_answer = outcome == Outcome::Complete && reply.origin() == Origin::Own;
        if self.callbacks.finish && (is_answer || !reply.body().is_blank()) {
            let (message, summary) = (reply.content(), reply.header().summary.clone());
            env.call_back(Callback::Finish { message, outcome, summary });
        }
    }
}
