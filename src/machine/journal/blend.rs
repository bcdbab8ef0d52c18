//! One message that this tab and another may both have changed since they last agreed.

use super::pieces::join;
use super::read::Entry;
use crate::content::{Body, UiMessage, is_within};
use crate::machine::Outcome;
use crate::machine::custody::{Custody, Stage};
use crate::machine::env::Env;
use crate::machine::message::{Header, Message, Place};
use crate::machine::tools::call_progress;

/// Whose text a message has after a merge.
#[derive(Clone, Copy, PartialEq)]
pub enum Text {
    Agreed,
    /// This tab has received more than the journal holds.
    Ours,
    Theirs,
}

/// Takes the other tab's value if it has changed it.
fn follow<T: PartialEq + Clone>(ours: &mut T, base: &T, theirs: &T) {
    if theirs != base {
        ours.clone_from(theirs);
    }
}

/// Of two accounts of a message, the one that is further on stands.
fn progress(header: &Header) -> (bool, usize, u8, bool, bool) {
    let ending = match header.outcome {
        Outcome::Streaming => 0,
        Outcome::Interrupted => 1,
        Outcome::Stopped | Outcome::Failed => 2,
        Outcome::Complete | Outcome::Withheld => 3,
    };
    let Custody { stage, guarded, is_unsaved, .. } = header.custody;
    // A guarded row is found gone only after it was confirmed.
    (
        stage == Stage::Released,
        header.tools.round,
        ending,
        guarded && is_unsaved,
        stage == Stage::Confirmed,
    )
}

impl Message {
    /// `is_fed` says that this tab is receiving the reply, and so is never behind by its own doing.
    pub(super) fn blend(&mut self, env: &Env, mut entry: Entry, is_fed: bool) -> Text {
        let was_erased = self.stage() == Stage::Released;
        let mut theirs = entry.header.take();
        match &mut theirs {
            Some(it) if it.tools.round > self.header.tools.round => {
                self.header.leave_turn();
                self.data_told = 0;
            }
            Some(it) if it.tools.round < self.header.tools.round => it.leave_turn(),
            _ => {}
        }
        // Two tabs without a journal have each started this turn. Their replies must not be mixed.
        let keys =
            theirs.as_ref().and_then(|it| it.turn_key.as_ref()).zip(self.header.turn_key.as_ref());
        if keys.is_some_and(|(theirs, ours)| theirs != ours) && !was_erased {
            self.restart_custody();
            (self.header.outcome, self.header.pushes) = (Outcome::Streaming, 0);
            self.device.header = None;
            self.clear_content();
        }
        let is_settled = theirs.as_ref().is_some_and(|it| {
            it.custody.stage == Stage::Confirmed || it.outcome == Outcome::Complete
        });
        // A tab that knows nothing of our edit takes its row for the server's edit of this prompt.
        let is_edited_here = !self.is_reply()
            && self.header.is_aside()
            && theirs.as_ref().or(self.device.header.as_ref()).is_some_and(|it| !it.is_aside());
        let own = self.header.clone();
        theirs.as_ref().inspect(|theirs| self.blend_header(env, theirs));
        if self.stage() == Stage::Released {
            self.clear_content();
        }
        let Some(sequence) = entry.sequence else {
            theirs.inspect(|it| self.header.piece = it.piece);
            return Text::Agreed;
        };
        let is_edited = !self.body.unjournaled.is_empty();
        let bytes = if entry.content.is_some() { 0 } else { self.device.bytes };
        (self.device.edits, self.device.bytes) = (sequence, bytes + entry.bytes);
        let text = match entry.content {
            _ if was_erased || (is_edited_here && self.stage() != Stage::Released) => Text::Ours,
            None => {
                entry.edits.into_iter().for_each(|edit| self.body.redo(edit));
                Text::Theirs
            }
            Some(content) => {
                let mut body = Body::new(content);
                entry.edits.into_iter().for_each(|edit| body.redo(edit));
                let other = theirs.as_ref().filter(|_| is_edited || is_fed);
                if let Some((joined, piece)) =
                    other.and_then(|it| join((&self.body, &own), (&body, it)))
                {
                    self.body.replace(joined);
                    self.header.piece = piece;
                }
                self.take_content(&body, is_edited || is_fed, is_settled)
            }
        };
        if let Some(theirs) = theirs.filter(|_| text != Text::Ours) {
            self.header.piece = theirs.piece;
        }
        // What we knew of our own text does not hold for theirs.
        if let Some(theirs) = self.device.header.as_ref().filter(|_| text == Text::Theirs)
            && progress(&self.header) > progress(theirs)
            && (self.is_confirmed() || self.header.outcome == Outcome::Complete)
        {
            (self.header.outcome, self.header.custody) = (theirs.outcome, theirs.custody.clone());
        }
        self.body.unjournaled = Default::default();
        self.body.unjournaled.whole = text == Text::Ours && (is_edited || !was_erased);
        // A tab that acted alone may have journaled the erasure over another's text.
        if self.stage() == Stage::Released && !self.body.is_blank() {
            self.clear_content();
        }
        text
    }

    fn take_content(&mut self, theirs: &UiMessage, may_lead: bool, is_settled: bool) -> Text {
        if *theirs == *self.body {
            return Text::Agreed;
        }
        let prose = |content: &UiMessage| -> String {
            content.parts.iter().flat_map(|part| part.text().split_whitespace()).collect()
        };
        let (our_text, their_text) = (prose(&self.body), prose(theirs));
        let has_more = our_text.len() > their_text.len() && is_within(&their_text, &our_text);
        let has_all_calls = call_progress(&self.body) >= call_progress(theirs);
        let is_level = our_text == their_text && has_all_calls && !is_settled;
        if self.stage() == Stage::Released || !(may_lead && (has_more || is_level)) {
            self.body.replace(theirs.clone());
            return Text::Theirs;
        }
        // What the other tab has stored, or is storing, is not all of it.
        if has_more && self.stage() != Stage::Waiting && !self.is_borrowed() {
            self.restart_custody();
        }
        if !self.is_streaming() {
            self.close_parts();
        }
        Text::Ours
    }

    fn blend_header(&mut self, env: &Env, theirs: &Header) {
        let known = self.device.header.replace(theirs.clone());
        // A copy that was trimmed was confirmed before the other tab found its row gone.
        let is_outdated = std::mem::take(&mut self.device.is_trimmed) && theirs.custody.is_unsaved;
        let ours = &mut self.header;
        let base = known.as_ref().unwrap_or(ours).clone();
        let account = |it: &Header| (it.outcome, it.custody.clone(), it.segments.clone());
        let [we_changed, they_changed] =
            [&*ours, theirs].map(|it| known.is_none() || account(it) != account(&base));
        let (stage, was_deleted) = (ours.custody.stage, ours.place == Place::Deleted);
        // A row that was only taken for a reply must not be hidden or deleted with it.
        let is_guess = |it: &Header, removed: &Header| {
            let is_named = removed.custody.stage == Stage::Released && removed.server_id.is_some();
            is_named && it.custody.stage != Stage::Released && !it.custody.written
        };
        if is_guess(ours, theirs) && ours.server_id != theirs.server_id {
            ours.server_id.clone_from(&theirs.server_id);
            self.effort.rows.clear();
        } else if theirs.server_id.is_some() && !is_guess(theirs, ours) {
            follow(&mut ours.server_id, &base.server_id, &theirs.server_id);
        }
        ours.turn_key = theirs.turn_key.clone().or(ours.turn_key.take());
        ours.turn_id = theirs.turn_id.clone().or(ours.turn_id.take());
        follow(&mut ours.unsent, &base.unsent, &theirs.unsent);
        follow(&mut ours.is_refused, &base.is_refused, &theirs.is_refused);
        follow(&mut ours.missing_since, &base.missing_since, &theirs.missing_since);
        follow(&mut ours.received, &base.received, &theirs.received);
        ours.has_truncated |= theirs.has_truncated;
        if theirs.origin <= ours.origin {
            follow(&mut ours.parent, &base.parent, &theirs.parent);
            follow(&mut ours.origin, &base.origin, &theirs.origin);
        }
        follow(&mut ours.steps, &base.steps, &theirs.steps);
        follow(&mut ours.local_only, &base.local_only, &theirs.local_only);
        if theirs.summary.is_some() {
            follow(&mut ours.summary, &base.summary, &theirs.summary);
        }
        if !theirs.replaces.is_empty() {
            follow(&mut ours.replaces, &base.replaces, &theirs.replaces);
        }
        // We have replaced it, and its row may have gone for that, which the other tab cannot know.
        let is_unaware = known.is_none() && theirs.choice.is_unchosen() && !theirs.custody.guarded;
        let is_behind =
            theirs.place == Place::Missing || (theirs.place == Place::Line && is_unaware);
        if !(is_behind && ours.is_aside()) {
            follow(&mut ours.place, &base.place, &theirs.place);
        }
        follow(&mut ours.position, &base.position, &theirs.position);
        if theirs.version.is_some() {
            follow(&mut ours.version, &base.version, &theirs.version);
        }
        follow(&mut ours.choice, &base.choice, &theirs.choice);
        follow(&mut ours.trace, &base.trace, &theirs.trace);
        ours.pushes = ours.pushes.max(theirs.pushes);
        ours.is_requested |= theirs.is_requested;
        let Custody { offered, written, guarded, may_rename, since, .. } = ours.custody;
        if they_changed && (!we_changed || is_outdated || progress(theirs) >= progress(ours)) {
            (ours.outcome, ours.custody, ours.segments) = account(theirs);
        }
        ours.tools.blend(&base.tools, &theirs.tools);
        if was_deleted {
            ours.place = Place::Deleted;
        }
        if ours.custody.stage == Stage::Released {
            (ours.unsent, ours.tools, ours.received) = Default::default();
            ours.custody.offered |= offered || theirs.custody.offered;
        } else if we_changed && they_changed {
            // Either of them may have sent it.
            ours.custody.offered |= offered || theirs.custody.offered;
            ours.custody.written |= written || theirs.custody.written;
            // A whole row that the other tab has written is replaced, not joined by segments.
            ours.segments.take_if(|_| theirs.custody.written && theirs.segments.is_none());
            // One may have given it back after a regeneration, as the other's old read confirmed it.
            ours.custody.may_rename |= may_rename || theirs.custody.may_rename;
            let is_returned = ours.custody.may_rename && ours.custody.stage == Stage::Confirmed;
            if !ours.custody.guarded && (guarded || theirs.custody.guarded) {
                ours.custody.since = if guarded { since } else { theirs.custody.since };
            }
            ours.custody.guarded |= guarded || theirs.custody.guarded || is_returned;
            if ours.custody.stage == Stage::WriteDue {
                self.restore_custody(env);
            }
        }
        // One tab took its row for deleted, and the other knows that it was, or may have been, lost.
        let Header { place, custody, .. } = &mut self.header;
        if *place == Place::Missing && (custody.stage != Stage::Confirmed || custody.guarded) {
            *place = Place::Line;
            if custody.stage == Stage::Confirmed {
                custody.stage = Stage::Looking;
            }
        }
        if self.stage() != stage {
            self.effort.search = None;
            self.effort.is_acknowledged = false;
        }
    }
}
