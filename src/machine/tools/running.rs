//! Handing calls to the host, each at most once.

use super::Run;
use crate::content::CallState;
use crate::machine::Outcome;
use crate::machine::env::Env;
use crate::machine::hooks::{Callback, Claim};
use crate::machine::message::Origin;
use crate::machine::thread::Thread;

impl Thread {
    /// The reply and the part of a call that is to be run now.
    pub(super) fn next_call(&self, env: &Env) -> Option<(usize, usize)> {
        let (index, part) = self.unclaimed_call(env)?;
        // Until its stream ends, the server may yet answer a call, ask for approval, or fail.
        self.is_free_of_turns(env, index).then_some((index, part))
    }

    /// A call that this device asked for, and nobody has claimed.
    fn unclaimed_call(&self, env: &Env) -> Option<(usize, usize)> {
        let index = self.hooks.wanted.tool_calls.then(|| self.open_reply())??;
        let (reply, header) = (&self.tree[index], &self.tree[index].header);
        let is_fresh = header.outcome == Outcome::Complete && !env.is_too_old(header.custody.since);
        let is_unclaimed = |part: &usize| {
            let call = reply.body.part(*part);
            call.call_state() == CallState::Ready && !call.fields.is_true("providerExecuted") && {
                let (id, nth) = reply.name_of_call(*part);
                header.tools.position_of(&id, nth).is_none()
            }
        };
        let is_ours = header.origin == Origin::Own && header.turn_id.is_some() && is_fresh;
        let calls = (0..reply.body.parts.len()).filter(|it| reply.body.part(*it).is_tool());
        let mut made = calls.take(header.tools.made.unwrap_or(usize::MAX));
        Some((index, is_ours.then(|| made.find(is_unclaimed))??))
    }

    pub(in crate::machine) fn advance_tools(&mut self, env: &mut Env) {
        self.close_orphans();
        while let Some((index, part)) = self.next_call(env) {
            let reply = &mut self.tree[index];
            let (call, nth) = reply.name_of_call(part);
            reply.header.tools.run_mut(call.clone(), nth).is_running = true;
            let (part, write) = (Some(reply.body.part(part).clone()), self.journal.require_write());
            self.hooks.claims.push(Claim { call, part, write });
        }
        self.ask_to_continue(env);
    }

    /// A call that a page was running when it ended may or may not have done its work.
    fn close_orphans(&mut self) {
        for reply in self.tree.awake_mut() {
            let is_ours = |id: &str| self.hooks.claims.iter().any(|claim| claim.call == id);
            while let Some(run) =
                reply.header.tools.runs.iter_mut().find(|run| run.is_running && !is_ours(&run.id))
            {
                run.is_running = false;
                let (id, nth) = (run.id.clone(), run.nth);
                let part = reply.calls_named(&id).nth(nth);
                if let Some(part) = part.filter(|it| reply.body.part(*it).is_unanswered()) {
                    reply.note_answer(part, reply.body.part(part).abandonment());
                    reply.header.tools.is_due = true;
                }
            }
        }
    }

    pub(in crate::machine) fn release_claims(&mut self, env: &mut Env) {
        for claim in &mut self.hooks.claims {
            if let Some(part) = claim.part.take_if(|_| self.journal.is_past(env, claim.write)) {
                env.call_back(&self.id, Callback::ToolCall(part));
            }
        }
    }

    /// Gives up the claims that have not reached the host, as another tab may have made its own.
    pub(in crate::machine) fn recall_claims(&mut self) {
        while let Some(index) = self.hooks.claims.iter().position(|claim| claim.part.is_some()) {
            let call = self.hooks.claims.remove(index).call;
            for reply in self.tree.awake_mut() {
                reply.header.tools.runs.retain(|run| run.id != call || !run.is_running);
            }
        }
    }

    fn open_runs(&self) -> &[Run] {
        self.open_reply().map_or(&[], |index| &self.tree[index].header.tools.runs)
    }

    /// Nothing waits for a call whose reply has been replaced or removed.
    pub(super) fn drop_spent_claims(&mut self) {
        let mut claims = std::mem::take(&mut self.hooks.claims);
        claims.retain(|it| self.open_runs().iter().any(|run| run.is_running && run.id == it.call));
        self.hooks.claims = claims;
    }

    /// Ends the wait for the host, and the reply does not go on. What it has said is still whole.
    pub(in crate::machine) fn stop_tools(&mut self, env: &Env) {
        let is_waiting =
            self.unclaimed_call(env).is_some() || self.open_runs().iter().any(|run| run.is_running);
        if let Some(index) = self.open_reply() {
            self.tree[index].header.tools.is_due = false;
            if is_waiting {
                self.tree[index].abandon_calls();
                self.store_answers(env, index);
            }
        }
        (self.hooks.claims, self.hooks.asked) = Default::default();
    }

    /// The host may have returned without an answer, to give one later.
    pub(in crate::machine) fn call_returned(&mut self, call: &str) {
        self.hooks.claims.retain(|claim| claim.call != call);
        let runs = self.tree.awake_mut().iter_mut().flat_map(|reply| &mut reply.header.tools.runs);
        runs.filter(|run| run.id == call).for_each(|run| run.is_running = false);
    }
}
