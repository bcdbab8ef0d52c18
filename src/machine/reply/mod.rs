//! Assembling a stream's events into a reply, within the limits, live or as a replay.

mod assembler;
mod judging;
mod limits;
mod replay;
mod revising;
mod tail;

pub use assembler::Assembler;
pub use judging::{Judgement, judge_found, judge_resumed};
pub use limits::{check_copy, check_ending};
pub use replay::Replay;
pub use tail::keep_tail;
