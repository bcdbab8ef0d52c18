//! What a turn asks of the server, which is not always what the user has asked for.

use super::state::{Phase, Turn};
use crate::machine::env::Env;
use crate::machine::model::{Insert, Message};
use crate::machine::protocol::Regenerate;
use crate::machine::thread::{Cause, Thread};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Prompt,
    Edit,
    Regeneration,
    RegenerationAsEdit,
    Continuation,
}

impl Kind {
    /// `last` is the message that its request ends with.
    pub fn of(env: &Env, thread: &Thread, turn: &Turn, last: &Message) -> Self {
        match turn.record.cause {
            Cause::Continue => Self::Continuation,
            // A server cannot answer again a prompt that it does not have.
            Cause::Regenerate if !is_lacking(env, thread, turn, last) => {
                match env.policy().regenerate {
                    Regenerate::AsEdit => Self::RegenerationAsEdit,
                    _ => Self::Regeneration,
                }
            }
            _ if last.is_edit() && last.header().row_id.is_some() => Self::Edit,
            _ => Self::Prompt,
        }
    }
}

/// Whether the server keeps prompts, and has certainly not kept this one. To send it again on less
/// could store it twice.
fn is_lacking(env: &Env, thread: &Thread, turn: &Turn, prompt: &Message) -> bool {
    // A row with an edit's id may still hold the old prompt.
    let has_row = prompt.is_confirmed() || !(prompt.is_edit() || prompt.progress().rows.is_empty());
    let (policy, save) = (env.policy(), prompt.save_record());
    let may_be_inserted =
        save.written && save.insert != Insert::Allowed && !policy.prompts.idempotent;
    let is_read_sure =
        policy.has_fresh_reads || env.steady() >= save.since.steady + policy.sure_absence_ms;
    policy.prompts.server_writes()
        && matches!(turn.live.phase, Phase::Preparing(read) if thread.reads.has_succeeded(read))
        && is_read_sure
        && !(has_row || save.was_confirmed || may_be_inserted)
}
