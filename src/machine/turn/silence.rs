//! An open stream that has been silent for longer than a turn takes.
//!
//! Silence proves nothing. The reply is shown as interrupted, but the stream stays open, and goes
//! on if it has more to say. It ends with its body, by its finished row, or at the user's word.

use super::state::{Phase, Turn};
use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::protocol::Millis;
use crate::machine::thread::Thread;

/// `newest_wish` is when the user last asked for a turn that is still running.
pub(super) fn advance_stall(
    env: &Env,
    thread: &Thread,
    turn: &mut Turn,
    newest_wish: Option<Millis>,
) {
    let (Phase::Stalled(since), Some(reply)) = (&turn.live.phase, turn.reply(thread)) else {
        return;
    };
    let is_outdone =
        turn.live.replay.as_ref().is_none_or(|replay| replay.lead_over(reply.body()).is_lt());
    turn.live.phase = match reply.outcome() {
        _ if turn.live.feed.is_none() || newest_wish >= Some(*since) => Phase::Over,
        Outcome::Interrupted => return,
        // A row with just what the stream had may be only a checkpoint.
        Outcome::Complete if !is_outdone => Phase::Lingering(Outcome::Complete),
        _ => Phase::Over,
    };
    turn.live.heard = env.steady();
}
