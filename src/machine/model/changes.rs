//! The changes that a turn, the user or the screen makes to one message.

use super::fingerprint::fingerprint_of;
use super::header::{Origin, Visibility};
use super::message::{Message, Shown};
use super::save_state::{SaveEvent, SaveProgress};
use super::tool_runs::ToolRuns;
use super::{calls, device, save, segments};
use crate::content::{Body, Json, Outcome, Part, UiMessage, without_whitespace};
use crate::machine::protocol::{MessageId, RowId, TurnId, TurnKey};

impl Message {
    pub fn body_mut(&mut self) -> &mut Body {
        &mut self.body
    }

    pub fn set_parent(&mut self, parent: Option<MessageId>) {
        self.header.parent = parent;
    }

    /// For an id that the server has named or that we have chosen, which is no guess.
    pub fn set_row_id(&mut self, row_id: RowId) {
        self.header.row_id = Some(row_id);
        self.header.save.is_matched_by_place = false;
    }

    pub fn set_turn_key(&mut self, key: Option<TurnKey>) {
        self.header.turn_key = key;
    }

    pub fn set_summary(&mut self, summary: Json) {
        self.header.summary = Some(summary);
    }

    /// Keeps text that the body cannot show.
    pub fn set_received(&mut self, text: String) {
        self.header.received = Some(text);
    }

    pub fn set_shown(&mut self, shown: Option<Shown>) {
        self.shown = shown;
    }

    pub fn count_data_told(&mut self) {
        self.data_told += 1;
    }

    /// The prompt's turn is not known to have started, for this reason.
    pub fn mark_unsent(&mut self, reason: &str) {
        self.header.unsent = Some(reason.to_owned());
    }

    /// False if it was not marked.
    pub fn clear_unsent(&mut self) -> bool {
        self.header.unsent.take().is_some()
    }

    pub fn set_refused(&mut self, is_refused: bool) {
        self.header.is_refused = is_refused;
    }

    pub fn note_truncation(&mut self) {
        self.header.has_truncated = true;
    }

    /// The start of this reply's turn is going out.
    pub fn note_request(&mut self, turn_id: &TurnId) {
        self.header.is_requested = true;
        self.header.turn_id = Some(turn_id.clone());
    }

    /// The pushes before the one with this number have been taken, or missed.
    pub fn note_pushes(&mut self, next: u32) {
        self.header.pushes = self.header.pushes.max(next);
    }

    /// Pushes were missed after those that it has.
    pub fn note_hole(&mut self) {
        if self.header.piece.hole == 0 && !self.body.is_blank() {
            self.header.piece.hole = self.header.pushes;
        }
    }

    /// Its text begins with the push of this number, and lacks those before.
    pub fn note_late_start(&mut self, first: u32) {
        self.header.piece.first = first;
    }

    /// Its turn is over.
    pub fn end(&mut self, outcome: Outcome) {
        self.header.outcome = outcome;
        self.close_parts();
        if outcome != Outcome::Complete {
            self.header.segments = None;
        }
        segments::settle(self);
        if self.body.is_blank() {
            self.shown = None;
            if outcome != Outcome::Interrupted {
                self.header.save.apply(SaveEvent::GivenUp);
            }
        }
    }

    /// Its turn is running after all.
    pub fn resume(&mut self) {
        self.header.outcome = Outcome::Streaming;
        // From here on it is more than a copy of its row.
        if self.header.origin == Origin::Store {
            self.header.origin = Origin::Watched;
        }
        save::restart(self);
    }

    /// It may be another turn's reply, so it runs no tool, however it is completed later. If ours
    /// may not even have run, it follows what it was to replace.
    pub fn renounce_turn(&mut self, is_unproven: bool) {
        let (is_untouched, header) = (self.is_untouched(), &mut self.header);
        let is_first_turn = header.tools.round == 0;
        // Answers that may have arrived are sent again under the same id.
        header.turn_id.take_if(|_| is_first_turn || !is_untouched);
        if is_unproven
            && is_first_turn
            && let Some(last) = header.replaces.pop()
        {
            header.replaces.clear();
            header.visibility = Visibility::OnLine;
            header.parent = Some(last);
        }
    }

    pub fn close_parts(&mut self) {
        if self.header.outcome == Outcome::Stopped {
            calls::abandon(self);
        }
        let calls_wait = calls::may_wait(self);
        for index in 0..self.body.parts.len() {
            if self.body.part(index).is_open(calls_wait) {
                self.body.edit_part(index, Part::close);
            }
        }
    }

    /// Forgets what it said, here and in the journal, and owes the store nothing more.
    pub(super) fn erase(&mut self) {
        self.body.replace(UiMessage::new(String::new(), self.body.role, Vec::new()));
        self.header.segments = None;
        self.header.local_only.clear();
        self.header.received = None;
        self.header.tools = ToolRuns::default();
        self.header.unsent = None;
        self.header.save.reset();
        self.header.save.apply(SaveEvent::Deleted);
        self.progress = SaveProgress::default();
    }

    /// The server has taken the reply back.
    pub fn withhold(&mut self) {
        self.erase();
        self.header.outcome = Outcome::Withheld;
    }

    /// What was discarded may have had holes in it, and the end of its turn may have the whole text.
    pub fn complete_fingerprint(&mut self, whole_text: &str) {
        let text = without_whitespace(whole_text);
        if self.header.fingerprint.is_some() && !text.is_empty() {
            self.header.fingerprint = Some(fingerprint_of(&text));
        }
    }

    /// Whether no step of the machine has anything to do for it.
    pub(super) fn may_sleep(&self) -> bool {
        let Self { header, progress, .. } = self;
        let may_be_swept = !self.is_on_line() && !progress.rows.is_empty() && !progress.is_swept;
        let is_sought = progress.search.is_some() || header.fingerprint.is_some();
        self.save().is_settled()
            && (self.shown.is_some() || !self.is_visible())
            && !self.is_unsent()
            && device::is_at_rest(self)
            && !(self.is_streaming() || may_be_swept || is_sought)
            && !(self.is_in_history() && self.has_open_calls())
            && !(header.choice.is_under_way() || header.tools.is_running())
    }
}
