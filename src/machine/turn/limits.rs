//! How much a server or a user may hand us, and what becomes of a turn that goes past that.

use super::Phase;
use crate::content::{Body, Json};
use crate::machine::env::Env;
use crate::machine::rows::{Page, Row};
use crate::machine::thread::{Source, Thread};
use crate::machine::{Code, Command, Failure, Outcome, Settings};
use crate::stream::Ending;

#[derive(Clone, Copy)]
pub enum Limit {
    EventBytes,
    ReplyBytes,
    JsonDepth,
    Parts,
    Segments,
}

pub type Checked = Result<(), Failure>;

impl Settings {
    pub(in crate::machine) fn check(&self, limit: Limit, amount: usize) -> Checked {
        let (most, subject, unit, setting) = match limit {
            Limit::EventBytes => (self.max_event_bytes, "An event", "bytes", "maxEventBytes"),
            Limit::ReplyBytes => (self.max_reply_bytes, "The reply", "bytes", "maxReplyBytes"),
            Limit::JsonDepth => (self.max_json_depth, "Nested JSON", "levels", "maxJsonDepth"),
            Limit::Parts => (self.max_parts, "The reply", "parts", "maxParts"),
            Limit::Segments => (self.max_segments, "The reply", "segments", "maxSegments"),
        };
        if amount <= most {
            return Ok(());
        }
        let message = format!("{subject} is past the limit of {most} {unit}, set by `{setting}`.");
        Err(Failure::new(Code::Limit, message))
    }

    /// Whether the reply may trade `old` of its bytes for `new` ones.
    pub(in crate::machine) fn check_trade(
        &self,
        body: &mut Body,
        old: usize,
        new: usize,
    ) -> Checked {
        self.check(Limit::ReplyBytes, body.running_bytes() - old + new)
    }

    pub(super) fn check_ending(&self, body: &mut Body, ending: &Ending) -> Checked {
        self.check(Limit::Segments, ending.segment_total.unwrap_or(0))?;
        let streamed = body.text_bytes();
        ending.text.as_ref().map_or(Ok(()), |text| self.check_trade(body, streamed, text.bytes()))
    }

    pub(super) fn check_copy(&self, copy: &Row) -> Checked {
        self.check(Limit::JsonDepth, copy.content.depth())?;
        self.check(Limit::Parts, copy.content.parts.len())?;
        self.check(Limit::ReplyBytes, copy.content.bytes())
    }

    pub(in crate::machine) fn check_page(&self, page: Page) -> Result<Page, Failure> {
        let rows = page.rows.iter().map(|row| row.content.depth());
        let depth = rows.fold(page.metadata.as_ref().map_or(0, Json::depth), usize::max);
        self.check(Limit::JsonDepth, depth).map(|()| page)
    }

    pub(in crate::machine) fn check_command(&self, command: &Command) -> Checked {
        // The object that holds a turn's options is ours, and does not count.
        let within = |options: &Json| options.depth().saturating_sub(1);
        let depth = match command {
            Command::Send { message, options, .. } => message.depth().max(within(options)),
            Command::Regenerate { options, .. }
            | Command::Continue { options: Some(options), .. } => within(options),
            Command::Answer { fields, .. } => {
                fields.iter().map(|(_, it)| it.depth() + 1).fold(0, usize::max)
            }
            // The export, its list, an entry and the message's list of parts are ours.
            Command::Import(data) => data.depth().saturating_sub(5),
            Command::Backfill { turns, .. } => {
                turns.iter().flat_map(|turn| &turn.metadata).map(Json::depth).fold(0, usize::max)
            }
            _ => 0,
        };
        self.check(Limit::JsonDepth, depth)
    }
}

impl Thread {
    /// Ends the turn for good, since asking for it again would only bring the same.
    pub(super) fn exceed(&mut self, env: &mut Env, t: usize, failure: Failure) {
        if self.turns[t].live.replay.is_some() && self.turns[t].is_running() {
            // The replay may have more text than the screen, or be another turn's.
            self.follow_replay(env, t, false);
            if !matches!(self.turns[t].live.phase, Phase::Listening(_)) {
                return;
            }
        }
        if !self.turns[t].is_running() {
            self.revive(env, t);
        }
        if env.config.can.stop_turn {
            self.cancel(env, t);
        }
        self.drop_feed(env, t);
        self.turns[t].live.replay = None;
        self.report(env, Source::Turn, failure);
        self.end_by_event(env, t, Outcome::Failed);
        self.be_patient(env, t);
    }
}
