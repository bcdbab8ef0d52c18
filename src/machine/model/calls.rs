//! A reply's tool calls and their answers.
//!
//! An answer is kept beside the reply, and put into it again whenever a replay, a row or another
//! tab replaces that.

use super::header::{Header, Origin};
use super::message::Message;
use super::tool_runs::{Run, call_progress};
use crate::content::{
    CallState, Json, Object, Outcome, Part, UiMessage, contains, without_whitespace,
};
use crate::machine::protocol::Moment;

fn count(reply: &Message) -> usize {
    reply.body.parts.iter().filter(|part| part.is_tool()).count()
}

/// The index of the part with this call.
pub fn part_of(reply: &Message, id: &str, nth: usize) -> Option<usize> {
    named(reply, id).nth(nth)
}

fn named(reply: &Message, id: &str) -> impl Iterator<Item = usize> {
    let parts = 0..reply.body.parts.len();
    parts.filter(move |index| reply.body.part(*index).call_id().as_deref() == Some(id))
}

/// The id of the call in this part, and how many earlier calls had it.
pub fn name_of(reply: &Message, part: usize) -> (String, usize) {
    let id = reply.body.part(part).call_id().unwrap_or_default();
    let nth = named(reply, &id).take_while(|index| *index < part).count();
    (id, nth)
}

fn note_answer(reply: &mut Message, part: usize, answer: Object) {
    let (id, nth) = name_of(reply, part);
    reply.header.tools.run_mut(id, nth).answer = Some(answer.into());
    apply_answers(reply);
}

pub fn apply_answers(reply: &mut Message) {
    for run in reply.header.tools.runs.clone() {
        if let Some(answer) = run.answer.as_ref().and_then(Json::object)
            && let Some(part) = part_of(reply, &run.id, run.nth)
            && let state = reply.body.part(part).call_state()
            && state > CallState::Unready
            && state < CallState::of(&answer)
        {
            reply.body.edit_part(part, |part| part.answer(answer));
        }
    }
}

/// Takes the host's answer, and the options for the turn that is to carry it.
pub fn answer(reply: &mut Message, part: usize, fields: Object, options: Option<Json>) {
    // A result that comes after the wait for it has ended starts nothing.
    let is_awaited =
        reply.body.part(part).call_state() != CallState::Unknown && part >= reply.header.tools.kept;
    note_answer(reply, part, fields);
    reply.header.origin = Origin::Own;
    reply.header.tools.is_due |= is_awaited;
    set_options(reply, options);
}

pub fn set_options(reply: &mut Message, options: Option<Json>) {
    if let Some(options) = options {
        reply.header.tools.options = options;
    }
}

/// Says whether the host is still to be asked if the reply should go on.
pub fn set_due(reply: &mut Message, is_due: bool) {
    reply.header.tools.is_due = is_due;
}

/// Marks the call in this part as running, and returns its id.
pub fn claim(reply: &mut Message, part: usize) -> String {
    let (id, nth) = name_of(reply, part);
    reply.header.tools.run_mut(id.clone(), nth).is_running = true;
    id
}

/// The call never reached the host.
pub fn unclaim(reply: &mut Message, id: &str) {
    reply.header.tools.runs.retain(|run| run.id != id || !run.is_running);
}

pub fn note_return(reply: &mut Message, id: &str) {
    for run in reply.header.tools.runs.iter_mut().filter(|run| run.id == id) {
        run.is_running = false;
    }
}

/// A call that a page was running when it ended may or may not have done its work.
pub fn close_orphans(reply: &mut Message, is_claimed_here: impl Fn(&str) -> bool) {
    let is_orphan = |run: &&mut Run| run.is_running && !is_claimed_here(&run.id);
    while let Some(run) = reply.header.tools.runs.iter_mut().find(is_orphan) {
        run.is_running = false;
        let (id, nth) = (run.id.clone(), run.nth);
        if let Some(part) = part_of(reply, &id, nth)
            && reply.body.part(part).is_unanswered()
        {
            note_answer(reply, part, reply.body.part(part).abandonment());
            reply.header.tools.is_due = true;
        }
    }
}

/// Model APIs refuse a history with a call that has no result.
pub fn abandon(reply: &mut Message) {
    for part in 0..reply.body.parts.len() {
        if reply.body.part(part).is_unanswered() {
            note_answer(reply, part, reply.body.part(part).abandonment());
        }
    }
    reply.header.tools.is_due = false;
}

/// What is imported or switched to is history, and nothing is run or sent for it.
pub fn lay_to_rest(reply: &mut Message) {
    let made = (count(reply) > 0).then_some(0);
    let tools = &mut reply.header.tools;
    tools.is_due = false;
    tools.made = made;
    for run in &mut tools.runs {
        run.is_running = false;
    }
}

pub fn forget_answers(reply: &mut Message) {
    lay_to_rest(reply);
    reply.header.tools.owed = 0;
    for run in &mut reply.header.tools.runs {
        run.answer = None;
    }
}

/// Whether this row was written before the last answers. Some stores keep no calls at all.
pub fn has_answers_beyond(reply: &Message, row: &UiMessage) -> bool {
    (1..reply.header.tools.owed).contains(&call_progress(row))
}

/// The answers that no turn has carried.
fn unsent_answers(reply: &Message) -> impl Iterator<Item = &Json> {
    let tools = &reply.header.tools;
    let is_unsent = |run: &&Run| part_of(reply, &run.id, run.nth) >= Some(tools.kept);
    tools.runs.iter().filter(is_unsent).filter_map(|run| run.answer.as_ref())
}

/// Whether the host has given a result for a call, and no turn has carried that.
pub fn has_unsent_result(reply: &Message) -> bool {
    unsent_answers(reply).filter_map(Json::object).any(|answer| answer.get("output").is_some())
}

/// Whether a call has been answered or closed here, and no store is known to have that.
pub fn has_unstored_answers(reply: &Message) -> bool {
    !reply.is_delivered() && unsent_answers(reply).next().is_some()
}

/// Whether a turn that was to add to it came to nothing.
pub fn has_failed_to_go_on(reply: &Message) -> bool {
    let has_failed = matches!(reply.header.outcome, Outcome::Failed | Outcome::Interrupted);
    has_failed && reply.header.tools.round > 0 && reply.is_untouched()
}

/// Whether its calls can still get results, now that it has ended. Those of a paused reply must
/// outlast a failed attempt to go on, as the next attempt runs them.
pub fn may_wait(reply: &Message) -> bool {
    reply.header.outcome == Outcome::Complete || has_failed_to_go_on(reply)
}

/// Whether this row has only what was there before the present turn, answers and all.
pub fn is_still_to_go_on_in(reply: &Message, row: &UiMessage) -> bool {
    let tools = &reply.header.tools;
    tools.round > 0
        && call_progress(row) <= tools.owed
        && row.text_without_whitespace() == without_whitespace(&reply.body.text_before(tools.kept))
}

pub struct TurnEnd<'a> {
    pub options: &'a Json,
    pub began: Moment,
    pub has_arrived: bool,
    /// Whether the host decides if a reply goes on.
    pub is_asked: bool,
}

/// Its turn has ended, and may have left calls to answer.
pub fn await_answers(reply: &mut Message, end: TurnEnd) {
    let (calls, progress) = (count(reply), call_progress(&reply.body));
    // Calls that an earlier turn made have been sent, and asking again could go on for ever.
    let has_new = reply.body.parts.iter().skip(reply.header.tools.kept).any(Part::is_tool);
    // A reply that has gone on past its calls, on the server or in another tab, needs nothing.
    let mut parts =
        reply.body.parts.iter().rev().filter(|part| !part.is_blank() && part.kind != "custom");
    let is_open = parts.next().is_some_and(Part::is_tool) || parts.any(Part::is_unanswered);
    let Header { tools, save, outcome, origin, turn_id, .. } = &mut reply.header;
    if calls == 0 || *origin != Origin::Own {
        return;
    }
    // A read may have confirmed it before its turn was seen to end.
    if save.since.wall == 0 {
        save.since = end.began;
    }
    tools.options = end.options.clone();
    // With no id the turn may be another device's, whose calls that device runs.
    let is_ours = *outcome == Outcome::Complete && turn_id.is_some();
    tools.made = (*outcome == Outcome::Complete).then_some(if is_ours { calls } else { 0 });
    tools.is_due = is_ours && has_new && is_open && (tools.is_due || end.is_asked);
    if tools.round > 0 {
        tools.owed = progress;
        // A server that deduplicates turns would only replay the failure.
        turn_id.take_if(|_| *outcome == Outcome::Failed && end.has_arrived);
    }
}

/// Whether it has begun and lacks its end: it broke off, reached a token limit, or was paused.
pub fn is_cut_short(reply: &Message) -> bool {
    let says = |words| reply.header.summary.as_ref().is_some_and(|it| contains(it.text(), words));
    !reply.body.is_blank()
        && (reply.header.outcome != Outcome::Complete
            || says(r#""length""#)
            || says(r#""pause_turn""#))
}

/// Readies it for a turn that adds to it.
pub fn go_on(reply: &mut Message) {
    // A turn that added nothing has left it as it stood.
    if !reply.is_untouched() {
        reply.header.tools.was_cut = is_cut_short(reply);
    }
    reply.data_told = 0;
    let header = &mut reply.header;
    let tools = &mut header.tools;
    tools.ended.extend(header.turn_key.take());
    let has_hole = tools.has_hole || !header.piece.is_unbroken();
    tools.has_hole = has_hole && header.outcome != Outcome::Complete;
    tools.round = tools.round.saturating_add(1);
    tools.kept = reply.body.parts.len();
    tools.is_due = false;
    tools.made = None;
    tools.owed = call_progress(&reply.body);
    header.turn_id = None;
    header.pushes = 0;
    header.segments = None;
    header.summary = None;
    header.outcome = Outcome::Streaming;
    header.origin = Origin::Own;
}
