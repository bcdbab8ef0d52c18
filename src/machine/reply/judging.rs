//! Whose reply a replay is. It counts only for the turn that it names, or whose text it begins with.

use super::replay::Replay;
use crate::content::Outcome;
use crate::machine::model::{Conversation, Message, begins_with};

pub enum Judgement {
    Undecided,
    /// It is this turn's reply, and has all that we had.
    CaughtUp,
    /// It continues the interrupted reply at this index.
    Continues(usize),
    Foreign,
}

pub fn judge_resumed(
    messages: &Conversation,
    replay: &Replay,
    reply: &Message,
    is_finished: bool,
) -> Judgement {
    // The turn that was cut may be running still, under the same id, and would be shown twice.
    if reply.header().tools.was_cut && reply.is_untouched() && replay.may_repeat_earlier_turn() {
        return if is_finished { Judgement::Foreign } else { Judgement::Undecided };
    }
    let id = replay.message_id();
    let is_replaced = |other: &Message| reply.header().replaces.iter().any(|id| id == other.id());
    let has_other_name = id.is_some_and(|id| {
        reply.header().row_id.is_some()
            || messages.named(id).is_some_and(|other| !is_replaced(other))
    });
    let is_behind = replay.lead_over(reply.body()).is_lt();
    let lacks_head = || replay.lacks_head_of(reply.body());
    let falls_short = is_finished && (is_behind || lacks_head());
    if !replay.is_ours(reply) && (has_other_name || replay.contradicts(reply.body()) || falls_short)
    {
        Judgement::Foreign
    } else if replay.has_said_nothing()
        || (is_behind && (replay.is_blank() || !is_finished))
        || lacks_head()
    {
        Judgement::Undecided
    } else {
        Judgement::CaughtUp
    }
}

/// A turn that we found running may be making a reply that we already have.
pub fn judge_found(messages: &Conversation, replay: &Replay, is_finished: bool) -> Judgement {
    // A server that cannot be stopped goes on with a reply that the user has discarded.
    if let Some(fingerprint) =
        messages.iter().rev().skip(1).take(1).find_map(|message| message.header().fingerprint)
    {
        match begins_with(&replay.body().text_without_whitespace(), fingerprint) {
            Some(true) => return Judgement::Foreign,
            None if !is_finished => return Judgement::Undecided,
            _ => {}
        }
    }
    let is_sent = |message: &Message| message.is_visible() && message.header().unsent.is_none();
    let index = match replay.message_id() {
        Some(id) => messages.index_named(id),
        None if replay.body().is_blank() => return Judgement::Undecided,
        None => messages.iter().rposition(is_sent).filter(|last| {
            let last = &messages[*last];
            last.is_reply() && (replay.is_tail() || !replay.contradicts(last.body()))
        }),
    };
    let Some(index) = index else { return Judgement::CaughtUp };
    let known = &messages[index];
    let lead = replay.lead_over(known.body());
    let is_interrupted = known.header().outcome == Outcome::Interrupted && known.is_on_line();
    match (replay.message_id().is_some() || replay.is_tail(), is_interrupted) {
        (true, true) => Judgement::Continues(index),
        (true, false) => Judgement::Foreign,
        (false, true) if lead.is_ge() => Judgement::Continues(index),
        (false, false) if known.header().outcome == Outcome::Stopped && lead.is_ge() => {
            Judgement::Foreign
        }
        (false, _) if lead.is_gt() || (is_finished && lead.is_lt()) => Judgement::CaughtUp,
        (false, _) if is_finished => Judgement::Foreign,
        (false, _) => Judgement::Undecided,
    }
}
