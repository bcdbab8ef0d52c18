//! The threads that are in memory.

use super::budget::StorageBudget;
use super::standby::Standby;
use crate::machine::env::Env;
use crate::machine::journal::Work;
use crate::machine::owner::listing_of;
use crate::machine::protocol::{Callback, Config, Policy, ThreadInput};
use crate::machine::session::Session;

/// A reconnect must not flood the server, nor take all of the browser's connections to it.
const READS_AT_ONCE: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Sessions {
    pub env: Env,
    pub list: Vec<Session>,
    pub budget: StorageBudget,
    pub standby: Standby,
    /// Of every thread that is not temporary.
    policy: Policy,
}

impl Sessions {
    pub fn new(config: Config, seed: u64) -> Self {
        let env = Env::new(config, seed);
        let (budget, standby) = Default::default();
        Self { policy: *env.policy(), env, list: Vec::new(), budget, standby }
    }

    /// For what concerns a thread that is not in memory, or with an empty id, no one thread.
    pub fn turn_to(&mut self, id: &str) -> &mut Env {
        self.env.turn_to(&id.into(), &self.policy);
        &mut self.env
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.list.iter().position(|session| session.id() == id && !session.is_stand_in())
    }

    pub fn stand_in_for(&self, id: &str) -> Option<usize> {
        self.list.iter().position(|session| session.id() == id && session.is_stand_in())
    }

    fn add(&mut self, id: &str) -> usize {
        self.list.push(Session::new(id, &self.policy));
        self.list.len() - 1
    }

    fn load(&mut self, id: &str) -> usize {
        self.index_of(id).unwrap_or_else(|| self.add(id))
    }

    /// The thread that the host gets for this id.
    pub fn open_for_host(&mut self, id: &str) -> usize {
        let index = self.stand_in_for(id).unwrap_or_else(|| self.load(id));
        let journal = self.list[index].journal();
        if !journal.is_foreign(&self.env) {
            return index;
        }
        let holder = journal.work().summary.backend.clone();
        let stand_in = self.add(id);
        self.turn_to(id);
        self.list[stand_in].refuse_as_foreign(&mut self.env, &holder);
        stand_in
    }

    pub fn open_temporary(&mut self, id: &str) {
        if let Some(index) = self.index_of(id) {
            self.list.remove(index).shut_down(&mut self.env);
        }
        let index = self.add(id);
        self.list[index].make_temporary();
        self.visit(id, &mut |session, env| session.open(env));
    }

    /// Has a thread start what is due, after preparing it. One that is not in memory is loaded.
    pub fn visit(&mut self, id: &str, prepare: &mut dyn FnMut(&mut Session, &mut Env)) {
        let index = self.load(id);
        self.visit_at(index, ThreadInput::Tick, prepare);
    }

    pub fn visit_at(
        &mut self,
        index: usize,
        input: ThreadInput,
        prepare: &mut dyn FnMut(&mut Session, &mut Env),
    ) {
        let (session, env) = (&mut self.list[index], &mut self.env);
        let before = session.journal().evictable_bytes();
        env.turn_to(session.id(), session.policy());
        prepare(session, env);
        session.handle(env, input);
        let after = session.journal().evictable_bytes();
        if after != before && session.is_ours_to_work(env) {
            self.budget.note(session.id(), after, session.last_used());
        }
    }

    pub fn visit_all(
        &mut self,
        which: &dyn Fn(&Session) -> bool,
        prepare: &mut dyn FnMut(&mut Session, &mut Env),
    ) {
        for index in 0..self.list.len() {
            if which(&self.list[index]) {
                self.visit_at(index, ThreadInput::Tick, prepare);
            }
        }
    }

    pub fn start_waiting_reads(&mut self) {
        while let Some(index) = self.list.iter().position(Session::waits_to_read)
            && self.list.iter().filter(|session| session.is_reading()).count() < READS_AT_ONCE
        {
            self.visit_at(index, ThreadInput::Tick, &mut |session, _| session.let_read());
        }
    }

    pub fn load_abandoned(&mut self) {
        if self.env.is_closing() {
            self.standby.end(&mut self.env, None);
        }
        while let Some(id) = self.standby.advance(&mut self.env) {
            self.visit(&id, &mut |_, _| {});
        }
    }

    pub fn keep_budget(&mut self) {
        for (id, allowance) in self.budget.cuts(self.env.settings().device_budget_bytes) {
            self.visit(&id, &mut |session, _| session.trim_to(allowance));
        }
    }

    /// Tells the host of a thread that is not in memory.
    pub fn list_stored(&mut self, id: &str, work: &Work) {
        if work.summary.backend == self.env.backend() {
            let listing = listing_of(&work.summary, work.title.as_ref()).filter(|_| !work.deleted);
            self.turn_to(id).call_back(Callback::Listed(listing));
        }
    }
}
