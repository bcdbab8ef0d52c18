//! Handing calls to the host, and taking its answers.

use crate::content::{CallState, Json, Object, Outcome, Part};
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Message, Origin, Run, Save, calls, save};
use crate::machine::protocol::{Callback, Failure, MessageId};
use crate::machine::thread::{Thread, TurnStatus, WriteBarrier};

#[derive(Clone, Debug, Default)]
pub struct ToolRunner {
    claims: Vec<Claim>,
    /// The reply about which the host is deciding.
    asked: Option<MessageId>,
    /// Whether a call has been answered since it was asked.
    has_new_answer: bool,
}

/// A call that this tab is running, or is about to.
#[derive(Clone, Debug)]
struct Claim {
    call: String,
    /// Kept until the journal write with the claim is done.
    part: Option<Part>,
    write: u32,
}

/// The last reply, unless a prompt has been sent since.
pub fn open_reply(messages: &Conversation) -> Option<usize> {
    let is_queued = |message: &Message| {
        !message.is_reply()
            && message.save() == Save::Waiting
            && !message.save_record().sent_to_server
    };
    let last = messages.iter().rposition(|message| message.is_visible() && !is_queued(message))?;
    messages[last].is_reply().then_some(last)
}

fn open_runs(messages: &Conversation) -> &[Run] {
    open_reply(messages).map_or(&[], |index| &messages[index].header().tools.runs)
}

/// The reply and the part of a call that this device asked for, and nobody has claimed.
fn unclaimed_call(env: &Env, thread: &Thread) -> Option<(usize, usize)> {
    let index = thread.host.callbacks().tool_calls.then(|| open_reply(&thread.messages))??;
    let reply = &thread.messages[index];
    let header = reply.header();
    let is_fresh = header.outcome == Outcome::Complete && !env.is_too_old(header.save.since);
    let is_unclaimed = |part: &usize| {
        let call = reply.body().part(*part);
        call.call_state() == CallState::Ready && !call.fields.is_true("providerExecuted") && {
            let (id, nth) = calls::name_of(reply, *part);
            header.tools.position_of(&id, nth).is_none()
        }
    };
    let is_ours = header.origin == Origin::Own && header.turn_id.is_some() && is_fresh;
    let parts = (0..reply.body().parts.len()).filter(|part| reply.body().part(*part).is_tool());
    let mut made = parts.take(header.tools.made.unwrap_or(usize::MAX));
    Some((index, is_ours.then(|| made.find(is_unclaimed))??))
}

/// Until its stream ends, the server may yet answer a call, ask for approval, or fail.
fn next_call(env: &Env, thread: &Thread, turns: &impl TurnStatus) -> Option<(usize, usize)> {
    unclaimed_call(env, thread)
        .filter(|(reply, _)| !turns.holds_reply(env, &thread.messages[*reply]))
}

impl ToolRunner {
    pub fn has_claims(&self) -> bool {
        !self.claims.is_empty()
    }

    /// Whether the host is running a call, or deciding if the reply goes on.
    pub fn is_busy(&self) -> bool {
        self.has_claims() || self.asked.is_some()
    }

    /// Whether this tab has a call to run, or a question for its host.
    pub fn has_work(&self, env: &Env, thread: &Thread, turns: &impl TurnStatus) -> bool {
        next_call(env, thread, turns).is_some()
            || self.reply_to_ask_about(env, thread, turns).is_some()
    }

    fn reply_to_ask_about<'a>(
        &self,
        env: &Env,
        thread: &'a Thread,
        turns: &impl TurnStatus,
    ) -> Option<&'a Message> {
        let reply = &thread.messages
            [thread.host.callbacks().continuing.then(|| open_reply(&thread.messages))??];
        let is_due = reply.header().tools.is_due && reply.outcome() != Outcome::Stopped;
        (is_due && !self.is_busy() && !turns.holds_reply(env, reply)).then_some(reply)
    }

    pub fn advance(&mut self, env: &mut Env, thread: &mut Thread, turns: &impl TurnStatus) {
        for reply in thread.messages.awake_mut() {
            calls::close_orphans(reply, |id| self.claims.iter().any(|claim| claim.call == id));
        }
        while let Some((index, part)) = next_call(env, thread, turns) {
            let reply = &mut thread.messages[index];
            let call = calls::claim(reply, part);
            let (part, write) =
                (Some(reply.body().part(part).clone()), thread.barrier.require_write());
            self.claims.push(Claim { call, part, write });
        }
        if let Some(reply) = self.reply_to_ask_about(env, thread, turns) {
            self.asked = Some(reply.id().clone());
            self.has_new_answer = false;
            env.call_back(Callback::Continue(reply.id().into()));
        }
    }

    /// Puts answers back into replies, and stops waiting for calls whose reply has gone.
    pub fn review(&mut self, messages: &mut Conversation) {
        messages.awake_mut().iter_mut().for_each(calls::apply_answers);
        self.claims.retain(|claim| {
            open_runs(messages).iter().any(|run| run.is_running && run.id == claim.call)
        });
    }

    /// Hands the host each call whose claim the journal has.
    pub fn release_claims(&mut self, env: &mut Env, barrier: &WriteBarrier) {
        for claim in &mut self.claims {
            if let Some(part) = claim.part.take_if(|_| barrier.is_past(env, claim.write)) {
                env.call_back(Callback::ToolCall(part));
            }
        }
    }

    /// Gives up the claims that have not reached the host, as another tab may have made its own.
    pub fn recall_claims(&mut self, messages: &mut Conversation) {
        while let Some(index) = self.claims.iter().position(|claim| claim.part.is_some()) {
            let call = self.claims.remove(index).call;
            for reply in messages.awake_mut() {
                calls::unclaim(reply, &call);
            }
        }
    }

    pub fn forget_question(&mut self) {
        self.asked = None;
    }

    /// Ends the wait for the host, and the reply does not go on. What it has said is still whole.
    pub fn stop(&mut self, env: &Env, thread: &mut Thread) {
        let is_waiting = unclaimed_call(env, thread).is_some()
            || open_runs(&thread.messages).iter().any(|run| run.is_running);
        if let Some(index) = open_reply(&thread.messages) {
            let reply = &mut thread.messages[index];
            calls::set_due(reply, false);
            if is_waiting {
                calls::abandon(reply);
                save::store_answers(reply, env, &mut thread.reads);
            }
        }
        self.claims.clear();
        self.asked = None;
    }

    /// The host may have returned without an answer, to give one later.
    pub fn call_returned(&mut self, messages: &mut Conversation, call: &str) {
        self.claims.retain(|claim| claim.call != call);
        for reply in messages.awake_mut() {
            calls::note_return(reply, call);
        }
    }

    /// Takes the host's decision. Returns the reply that is to go on, if one is.
    pub fn decided(&mut self, messages: &mut Conversation, goes_on: bool) -> Option<usize> {
        let index = messages
            .index_of(&self.asked.take()?)
            .filter(|index| messages[*index].header().tools.is_due)?;
        if goes_on && open_reply(messages) == Some(index) {
            return Some(index);
        }
        calls::set_due(&mut messages[index], self.has_new_answer);
        None
    }

    /// `id` is a call's, or its approval's. `answer` has the fields that the part is to gain.
    pub fn answer(
        &mut self,
        env: &Env,
        thread: &mut Thread,
        id: &str,
        answer: Object,
        options: Option<Json>,
    ) -> Result<(), Failure> {
        let is_approval = CallState::of(&answer) == CallState::Underway;
        let is_named = |part: &Part| {
            (if is_approval { part.approval_id() } else { part.call_id() }).as_deref() == Some(id)
        };
        let refuse = |problem: &str| {
            let kind = if is_approval { "approval" } else { "tool call" };
            Err(Failure::invalid_argument(format!("The {kind} '{id}' {problem}.")))
        };
        // The user may have moved to another version while the tool ran.
        let messages = &mut thread.messages;
        let find =
            |reply: usize| Some((reply, messages[reply].body().parts.iter().rposition(is_named)?));
        let found = (0..messages.len()).filter_map(find);
        let Some((reply, index)) = found.max_by_key(|(reply, _)| messages[*reply].is_visible())
        else {
            return refuse("is not in this thread");
        };
        let reply = &mut messages[reply];
        let part = reply.body().part(index);
        if part.call_state() == CallState::Unready {
            return refuse("does not have its input yet");
        }
        if part.call_state() >= CallState::of(&answer) {
            // A double click is no mistake.
            let mut repeated = part.clone();
            repeated.answer(answer);
            return if repeated == *part { Ok(()) } else { refuse("has already been answered") };
        }
        calls::answer(reply, index, answer, options);
        self.has_new_answer = true;
        save::store_answers(reply, env, &mut thread.reads);
        Ok(())
    }
}
