//! Tool calls that the host runs or a person approves, and the turns that carry their answers.
//!
//! A call is claimed in the journal before it runs, so it runs at most once. Its answer is kept
//! beside the reply, and put into it again whenever a replay, a row or another tab replaces that.

mod continuing;
mod running;

use serde::{Deserialize, Serialize};

pub use continuing::TurnEnd;

use super::custody::Stage;
use super::env::Env;
use super::message::{Message, Origin};
use super::reading::Reach;
use super::thread::Thread;
use super::{Code, Failure, SavedBy};
use crate::content::{CallState, Json, Object, Part, UiMessage};

/// What the journal keeps of a reply's calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tools {
    #[serde(default)]
    runs: Vec<Run>,
    /// How many turns have continued the reply.
    #[serde(default)]
    pub round: usize,
    /// How many of its parts were there before the last of them.
    #[serde(default)]
    pub kept: usize,
    /// The server's names for the turns before the last, whose events may still come.
    #[serde(default)]
    pub ended: Vec<String>,
    /// Whether a turn before the last missed events, which no later one makes up for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_hole: bool,
    /// Whether the host is still to be asked if the reply should go on.
    #[serde(default)]
    is_due: bool,
    /// How far the calls of a row must have come for it to confirm the reply.
    #[serde(default)]
    owed: usize,
    /// How many calls it had when this device's turn ended. Later ones are another device's to run.
    made: Option<usize>,
    /// Of the turn that made the calls, for the one that carries their answers.
    options: Json,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    id: String,
    /// Some servers use an id again in each step.
    #[serde(default)]
    nth: usize,
    is_running: bool,
    answer: Option<Json>,
}

/// How far all of a reply's calls have come.
pub fn call_progress(content: &UiMessage) -> usize {
    content.parts.iter().map(|part| part.call_state() as usize).sum()
}

impl Run {
    fn answered_as(&self) -> Option<CallState> {
        Some(CallState::of(&self.answer.as_ref()?.object()?))
    }
}

impl Tools {
    pub fn is_unused(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_running(&self) -> bool {
        self.runs.iter().any(|run| run.is_running)
    }

    fn position_of(&self, id: &str, nth: usize) -> Option<usize> {
        self.runs.iter().position(|run| run.id == id && run.nth == nth)
    }

    fn run_mut(&mut self, id: String, nth: usize) -> &mut Run {
        let known = self.position_of(&id, nth);
        let index = known.unwrap_or(self.runs.len());
        self.runs.extend(known.is_none().then(|| Run { id, nth, ..Run::default() }));
        &mut self.runs[index]
    }

    /// Adds the claims and answers of another account of the same reply.
    pub fn take_runs(&mut self, other: &mut Self) {
        for run in std::mem::take(&mut other.runs) {
            let is_known = self.position_of(&run.id, run.nth).is_some();
            let merged = self.run_mut(run.id.clone(), run.nth);
            merged.is_running = run.is_running && (merged.is_running || !is_known);
            if run.answered_as() > merged.answered_as() {
                merged.answer = run.answer;
            }
        }
    }
}

impl Message {
    fn count_calls(&self) -> usize {
        self.body.parts.iter().filter(|part| part.is_tool()).count()
    }

    /// What is imported or switched to is history, and nothing is run or sent for it.
    pub(super) fn lay_to_rest(&mut self) {
        let made = (self.count_calls() > 0).then_some(0);
        let tools = &mut self.header.tools;
        (tools.is_due, tools.made) = (false, made);
        tools.runs.iter_mut().for_each(|run| run.is_running = false);
    }

    fn calls_named(&self, id: &str) -> impl Iterator<Item = usize> {
        let parts = &self.body.parts;
        (0..parts.len()).filter(move |index| parts[*index].call_id().as_deref() == Some(id))
    }

    /// The id of the call in this part, and how many earlier calls had it.
    fn name_of_call(&self, part: usize) -> (String, usize) {
        let id = self.body.part(part).call_id().unwrap_or_default();
        let nth = self.calls_named(&id).take_while(|index| *index < part).count();
        (id, nth)
    }

    fn note_answer(&mut self, part: usize, answer: Object) {
        let (id, nth) = self.name_of_call(part);
        self.header.tools.run_mut(id, nth).answer = Some(answer.into());
        self.apply_answers();
    }

    pub(super) fn apply_answers(&mut self) {
        for run in self.header.tools.runs.clone() {
            let answer = run.answer.as_ref().and_then(Json::object);
            let (Some(part), Some(answer)) = (self.calls_named(&run.id).nth(run.nth), answer)
            else {
                continue;
            };
            let state = self.body.part(part).call_state();
            if state > CallState::Unready && state < CallState::of(&answer) {
                self.body.edit_part(part, |part| part.answer(answer));
            }
        }
    }

    pub(super) fn has_open_calls(&self) -> bool {
        self.header.tools.is_due || self.body.parts.iter().any(Part::is_unanswered)
    }

    /// Model APIs refuse a history with a call that has no result.
    pub(super) fn abandon_calls(&mut self) {
        for index in 0..self.body.parts.len() {
            if self.body.part(index).is_unanswered() {
                self.note_answer(index, self.body.part(index).abandonment());
            }
        }
        self.header.tools.is_due = false;
    }

    /// Whether this row was written before the last answers. Some stores keep no calls at all.
    pub(super) fn has_answers_beyond(&self, row: &UiMessage) -> bool {
        (1..self.header.tools.owed).contains(&call_progress(row))
    }

    /// Whether the host has given a result for a call, and no turn has carried that.
    pub(super) fn has_unsent_result(&self) -> bool {
        let tools = &self.header.tools;
        tools.runs.iter().any(|run| {
            let has_output = run
                .answer
                .as_ref()
                .and_then(Json::object)
                .is_some_and(|it| it.get("output").is_some());
            has_output && self.calls_named(&run.id).nth(run.nth) >= Some(tools.kept)
        })
    }

    /// Whether a call has been answered or closed here, and no store is known to have that.
    pub(super) fn has_unstored_answers(&self) -> bool {
        let tools = &self.header.tools;
        let is_unsent = |run: &Run| {
            run.answer.is_some() && self.calls_named(&run.id).nth(run.nth) >= Some(tools.kept)
        };
        !self.is_delivered() && tools.runs.iter().any(is_unsent)
    }

    pub(super) fn forget_answers(&mut self) {
        self.lay_to_rest();
        self.header.tools.owed = 0;
        self.header.tools.runs.iter_mut().for_each(|run| run.answer = None);
    }

    /// Whether its present turn has added nothing to it.
    pub(super) fn is_untouched(&self) -> bool {
        self.body.parts.iter().skip(self.header.tools.kept).all(Part::is_blank)
    }
}

impl Thread {
    /// `id` is a call's, or its approval's. `answer` has the fields that the part is to gain.
    pub(super) fn answer_call(
        &mut self,
        env: &Env,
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
            Err(Failure::new(Code::InvalidArgument, format!("The {kind} '{id}' {problem}.")))
        };
        // The user may have moved to another version while the tool ran.
        let find =
            |reply: usize| Some((reply, self.tree[reply].body.parts.iter().rposition(is_named)?));
        let found = (0..self.tree.len()).filter_map(find);
        let Some((place, index)) = found.max_by_key(|it| self.tree[it.0].is_visible()) else {
            return refuse("is not in this thread");
        };
        let reply = &mut self.tree[place];
        let part = reply.body.part(index);
        if part.call_state() == CallState::Unready {
            return refuse("does not have its input yet");
        }
        if part.call_state() >= CallState::of(&answer) {
            // A double click is no mistake.
            let mut repeated = part.clone();
            repeated.answer(answer);
            return if repeated == *part { Ok(()) } else { refuse("has already been answered") };
        }
        // A result that comes after the wait for it has ended starts nothing.
        let is_awaited =
            part.call_state() != CallState::Unknown && index >= reply.header.tools.kept;
        reply.note_answer(index, answer);
        reply.header.origin = Origin::Own;
        let tools = &mut reply.header.tools;
        tools.is_due |= is_awaited;
        options.into_iter().for_each(|options| tools.options = options);
        self.hooks.has_news = true;
        self.store_answers(env, place);
        Ok(())
    }

    /// A reply whose calls have been answered is unconfirmed until its row has the answers. It is
    /// saved again only once a read has shown that no other device has gone on with it.
    pub(super) fn store_answers(&mut self, env: &Env, index: usize) {
        let (keeping, reply) = (env.config.facts.replies, &mut self.tree[index]);
        let is_saved = reply.is_on_line() && reply.stage() != Stage::Waiting;
        let is_ours_to_replace = keeping.saved_by == SavedBy::Client && keeping.idempotent;
        if !is_saved || keeping.saved_by == SavedBy::Device {
            return;
        }
        reply.header.tools.owed = call_progress(&reply.body);
        reply.header.origin = Origin::Own;
        if is_ours_to_replace {
            reply.restart_custody();
            reply.effort.write_after_read = self.reading.request(env, Reach::Recent);
        } else if reply.is_confirmed() {
            reply.header.custody.since = env.now;
            reply.enter(Stage::Looking);
        }
    }

    pub(super) fn advance_answers(&mut self) {
        self.tree.awake_mut().iter_mut().for_each(Message::apply_answers);
        self.drop_spent_claims();
    }

    /// The last reply, unless a prompt has been sent since.
    fn open_reply(&self) -> Option<usize> {
        let is_queued = |it: &Message| {
            !it.is_reply() && it.stage() == Stage::Waiting && !it.header.custody.offered
        };
        let last = self.tree.iter().rposition(|it| it.is_visible() && !is_queued(it))?;
        self.tree[last].is_reply().then_some(last)
    }

    /// Whether this tab has a call to run, or a question for its host.
    pub(super) fn has_tool_work(&self, env: &Env) -> bool {
        self.next_call(env).is_some() || self.reply_to_ask_about(env).is_some()
    }

    /// A row that cannot be replaced is not written while its reply may be about to go on.
    pub(super) fn is_too_soon_to_append(&self, env: &Env, index: usize) -> bool {
        let keeping = env.config.facts.replies;
        keeping.saved_by == SavedBy::Client
            && !keeping.idempotent
            && self.open_reply() == Some(index)
            && self.awaits_host(env)
    }

    /// Whether the last reply may yet go on, ahead of any prompt that is queued.
    pub(super) fn awaits_host(&self, env: &Env) -> bool {
        self.hooks.is_busy() || self.has_tool_work(env)
    }
}
