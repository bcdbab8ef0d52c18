//! A thread id that the device holds for another backend.
//!
//! Its messages must be neither shown nor sent here. So the host gets a stand-in, which has no
//! journal, reads nothing and refuses every turn. The real thread may be in memory beside it, as
//! any of the account's threads is when they are listed.

use super::env::Env;
use super::journal::Journal;
use super::thread::{Source, Thread};
use super::{Code, Failure};

impl Thread {
    pub(super) fn is_foreign(&self, env: &Env) -> bool {
        self.journal.generation() != 0 && self.journal.work().is_foreign(&env.config.backend)
    }

    pub(super) fn refuse_as_foreign(&mut self, env: &mut Env, holder: &str) {
        let (id, ours) = (&self.id, &env.config.backend);
        let problem = format!(
            "This device holds the thread '{id}' for the backend '{holder}', not for '{ours}'. Use \
             another id, or if the route has moved, give the backend the option `name: '{holder}'`."
        );
        self.journal = Journal::default();
        self.journal.disable(&problem);
        self.view.glimpse.clear();
        let refusal = Failure::new(Code::InvalidOption, problem);
        self.report(env, Source::Command, refusal.clone());
        self.refusal = Some(refusal);
    }
}
