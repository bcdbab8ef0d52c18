//! Whether a row holds a message, and what the message takes from it.

use super::matching::Evidence;
use crate::content::{Part, UiMessage, has_same_letters, is_marked_cut, is_subsequence};
use crate::machine::custody::{Custody, Shortfall};
use crate::machine::message::{Message, Origin};
use crate::machine::rows::Row;
use crate::machine::{Facts, Outcome};

/// Why the row does not confirm the message, if it does not.
///
/// What was received is never overwritten by a first read-back that lacks some of it. Once a row
/// has confirmed the message, a change to that row is the server's edit.
pub fn shortfall(message: &Message, row: &Row, facts: &Facts) -> Option<Shortfall> {
    if message.header.custody.is_accepted && !row.content.is_blank() {
        return None;
    }
    let (ours, theirs) = message.body.texts_beside(&row.content);
    if row.is_partial() && (message.is_placeholder() || !row.covers(&message.body)) {
        return Some(Shortfall::NoRow);
    }
    // Another device may have edited the same prompt, and only we have what the user wrote here.
    if message.is_edit() && !message.is_confirmed() && !has_same_letters(&ours, &theirs) {
        return Some(Shortfall::ShortRow);
    }
    let is_complete = message.header.outcome == Outcome::Complete;
    let is_cut = theirs.len() < ours.len()
        && ours.starts_with(&theirs)
        && !row.is_last_step_of(&message.body)
        && !facts.rewrites_text;
    let is_empty = row.content.is_blank() && !(message.is_confirmed() && message.body.is_blank());
    // Another device may have saved what it had of the reply, which is no edit of ours.
    let may_have_holes =
        (message.header.turn_key.is_some() || row.stored_segments.is_some()) && !is_complete;
    let has_ours = row.covers(&message.body) || (may_have_holes && is_subsequence(&ours, &theirs));
    let is_outdated =
        row.outcome() != Outcome::Complete && ((is_complete && theirs == ours) || !has_ours);
    // A later step shows that the server has had the answers, whatever the earlier rows say.
    let has_gone_on =
        row.first_step_end.is_some() && !row.content.parts.last().is_some_and(Part::is_tool);
    let is_short = if row.marks.abridged == Some(true) {
        row.is_unfinished()
    } else if message.is_confirmed() {
        is_cut
            || is_empty
            || (row.is_unfinished() && is_complete)
            || (is_outdated && (may_have_holes || (is_complete && is_subsequence(&theirs, &ours))))
    } else {
        is_cut
            || is_empty
            || row.is_unfinished()
            || is_outdated
            || (message.has_answers_beyond(&row.content) && !has_gone_on)
    };
    if row.stored_segments.is_some() {
        return row.stored_segments.clone().filter(|_| is_short).map(Shortfall::Segments);
    }
    let is_recognised = || {
        (has_ours || is_cut || is_empty || facts.rewrites_text)
            || row.marks.abridged == Some(true)
            || row.is_last_step_of(&message.body)
            || row.is_rewrite_of(&message.body)
    };
    // A row that says it is unfinished is a copy of ours from some other moment, to be replaced.
    if message.awaits_first_read_back() && row.outcome() == Outcome::Complete && !is_recognised() {
        return Some(Shortfall::OtherText);
    }
    is_short.then_some(Shortfall::ShortRow)
}

impl Message {
    /// Its row with the parts closed, if that has all of a reply whose end this device saw. Many
    /// servers store a part as it stood, and so as `streaming`.
    pub(super) fn ended_row(&self, row: &Row) -> Option<Row> {
        let is_open_by_parts =
            row.is_unfinished() && row.marks.outcome.is_none() && row.stored_segments.is_none();
        let has_ours = || {
            row.content.text_without_whitespace().starts_with(&self.body.text_without_whitespace())
        };
        let has_ended = self.header.origin != Origin::Store && !self.is_streaming();
        (is_open_by_parts && has_ended && !self.body.is_blank() && has_ours()).then(|| {
            let mut row = row.clone();
            row.content = closed(row.content, self.header.outcome);
            row.marks.outcome = Some(self.header.outcome);
            row
        })
    }

    fn awaits_first_read_back(&self) -> bool {
        let Custody { was_confirmed, forced, .. } = self.header.custody;
        // A row that the user has had written again is as new as any.
        !self.is_confirmed() && !self.is_borrowed() && (!was_confirmed || forced)
    }

    /// Shows more of an interrupted reply, when an unfinished row has more.
    pub(super) fn grow_with(&mut self, row: &Row) {
        let (ours, theirs) = self.body.texts_beside(&row.content);
        let has_more = theirs.len() > ours.len() && theirs.starts_with(&ours);
        if has_more && self.header.outcome == Outcome::Interrupted {
            let content = UiMessage { parts: self.parts_grown_to(row), ..row.content.clone() };
            self.body.replace(closed(content, Outcome::Interrupted));
        }
    }

    /// The text of a row that goes on from ours, with whatever else only the stream had.
    fn parts_grown_to(&mut self, row: &Row) -> Vec<Part> {
        let kinds = missing_kinds(&self.body.parts, &row.content.parts);
        if kinds.is_empty() || self.header.origin == Origin::Store {
            return row.content.parts.clone();
        }
        self.body.set_text(row.content.text());
        richer_parts(&self.body, row.content.parts.clone(), false)
    }

    /// Takes what a second store has of this reply, unless that is less. Returns its outcome.
    pub(in crate::machine) fn take_copy(&mut self, copy: &Row) -> Outcome {
        let (ours, theirs) = self.body.texts_beside(&copy.content);
        let is_cut = theirs.len() < ours.len() && ours.starts_with(&theirs);
        if is_cut || (copy.outcome() != Outcome::Complete && !copy.covers(&self.body)) {
            return Outcome::Interrupted;
        }
        if !is_subsequence(&ours, &theirs) {
            self.header.received = Some(self.body.text());
        }
        if theirs != ours {
            self.body.set_text(copy.content.text());
        }
        let mut content = (*self.body).clone();
        content.parts = richer_parts(&content, copy.content.parts.clone(), false);
        copy.content.metadata.as_ref().inspect(|metadata| content.merge_metadata(metadata));
        self.body.replace(content);
        if copy.has_id {
            self.header.server_id.get_or_insert_with(|| copy.content.id.clone());
        }
        copy.outcome()
    }

    /// Takes what the row says. True if that is a rewrite, beside which our text is kept.
    pub(super) fn adopt(&mut self, row: &Row, by: Evidence) -> bool {
        let (ours, theirs) = self.body.texts_beside(&row.content);
        let is_streamed = self.header.origin != Origin::Store;
        let is_accepted = self.header.custody.is_accepted;
        let is_first = self.awaits_first_read_back() && !is_accepted;
        let lacks_steps = (is_streamed || is_first) && row.is_last_step_of(&self.body);
        let is_abridged =
            (row.marks.abridged == Some(true) && theirs.len() < ours.len()) || lacks_steps;
        let has_holes = self.header.turn_key.is_some()
            && self.header.outcome != Outcome::Complete
            && is_subsequence(&ours, &theirs)
            && !has_same_letters(&ours, &theirs);
        let has_grown = self.is_reply() && (has_holes || row.covers(&self.body));
        self.header.custody.is_matched_by_place = by == Evidence::Place;
        // An edit to a row that is only taken to be ours may be an edit to another message.
        let is_unproven = by == Evidence::Place && is_streamed && !is_accepted;
        let keeps_ours = is_first || (is_unproven && self.header.received.is_none());
        let is_rewritten =
            keeps_ours && theirs != ours && !ours.is_empty() && !is_abridged && !has_grown;
        if is_rewritten {
            self.header.received = Some(self.body.text());
        } else if is_first && theirs.len() > ours.len() && row.outcome() == Outcome::Complete {
            self.header.received = None;
        }
        if is_accepted {
            self.forget_answers();
        }
        let mut content = row.content.clone();
        if is_abridged || (is_streamed && theirs == ours && !is_accepted) {
            // Segments are joined with spacing of our own, which says nothing of the store's.
            let takes_spacing = !is_abridged && row.ids.len() < 2;
            content.parts = richer_parts(&self.body, content.parts, takes_spacing);
        } else if is_first
            || (self.header.outcome != Outcome::Complete && theirs.starts_with(&ours))
        {
            content.parts = self.parts_grown_to(row);
        }
        self.header.local_only = missing_kinds(&content.parts, &row.content.parts);
        if is_streamed && !is_accepted {
            self.keep_cut_parts(&mut content.parts, &row.content.parts);
        }
        if lacks_steps {
            self.header.local_only.push("text".to_owned());
        }
        if is_streamed && let Some(metadata) = &self.body.metadata {
            let newer = content.metadata.replace(metadata.clone());
            newer.inspect(|newer| content.merge_metadata(newer));
        }
        self.header.outcome = self.outcome_with(row, theirs != ours && !is_abridged);
        self.header.server_id = row.has_id.then(|| row.content.id.clone());
        self.header.steps = row.step_ids();
        self.header.turn_key = self.header.turn_key.take().or(row.marks.turn_key.clone());
        self.header.segments = None;
        self.body.replace(closed(content, self.header.outcome));
        self.apply_answers();
        is_rewritten
    }

    /// A column may cut a file, a call or reasoning as it does text. Ours is then only here.
    fn keep_cut_parts(&mut self, shown: &mut [Part], stored: &[Part]) {
        for (index, ours) in self.body.parts.iter().enumerate().filter(|(_, it)| !it.is_text()) {
            let is_alike = |it: &Part| it.kind == ours.kind;
            let place = self.body.parts[..index].iter().filter(|it| is_alike(it)).count();
            if stored.iter().filter(|it| is_alike(it)).nth(place).is_some_and(|it| is_cut(ours, it))
                && let Some(part) = shown.iter_mut().filter(|it| is_alike(it)).nth(place)
            {
                part.clone_from(ours);
                if !self.header.local_only.contains(&ours.kind) {
                    self.header.local_only.push(ours.kind.clone());
                }
            }
        }
    }

    fn outcome_with(&self, row: &Row, is_different: bool) -> Outcome {
        // A store may drop our mark from a partial that we sent it, which does not make it whole.
        let may_be_our_partial = self.header.custody.offered && !is_different;
        match (self.header.outcome, row.outcome()) {
            (Outcome::Interrupted, Outcome::Complete) if may_be_our_partial => Outcome::Interrupted,
            (Outcome::Stopped, Outcome::Complete) => Outcome::Stopped,
            (Outcome::Stopped, _) if !is_different => Outcome::Stopped,
            (Outcome::Failed, Outcome::Complete) => Outcome::Failed,
            (_, outcome) => outcome,
        }
    }
}

/// Stores often keep less than was streamed: no sources, no steps, no reasoning.
fn richer_parts(ours: &UiMessage, mut theirs: Vec<Part>, takes_spacing: bool) -> Vec<Part> {
    let their_text = theirs.iter().filter(|part| part.is_text()).map(Part::text);
    let measures: [fn(&Part) -> usize; 4] = [
        |_| 1,
        |part| if part.kind == "reasoning" { part.text().len() } else { 0 },
        |part| part.fields.get("output").is_some().into(),
        |part| part.call_state() as usize,
    ];
    let has_as_much = |of: &fn(&Part) -> usize| {
        theirs.iter().map(of).sum::<usize>() >= ours.parts.iter().map(of).sum()
    };
    let has_text = takes_spacing || their_text.collect::<String>() == ours.text();
    if measures.iter().all(has_as_much) && has_text {
        theirs.iter_mut().zip(&ours.parts).for_each(|(part, ours)| part.restore_from(ours));
        return theirs;
    }
    let is_new = |part: &Part| !part.is_blank() && ours.parts.iter().all(|it| it.kind != part.kind);
    ours.parts.iter().cloned().chain(theirs.into_iter().filter(is_new)).collect()
}

fn is_cut(ours: &Part, theirs: &Part) -> bool {
    let is_cut = |ours: &str, theirs: &str| {
        theirs.len() < ours.len() && is_marked_cut(ours, theirs) && !has_same_letters(ours, theirs)
    };
    let is_field_cut = |name: &&str| {
        let fields = ours.fields.get(name).zip(theirs.fields.get(name));
        fields.is_some_and(|(ours, theirs)| is_cut(ours.text(), theirs.text()))
    };
    // A store may put a file's link in place of its data, or a signed link in place of a plain one.
    let is_inline = ours.fields.get("url").is_some_and(|url| url.text().starts_with("\"data:"));
    ours.call_state() >= theirs.call_state()
        && (is_cut(ours.text(), theirs.text())
            || ["input", "output"].iter().any(is_field_cut)
            || (is_inline && is_field_cut(&"url")))
}

fn missing_kinds(shown: &[Part], stored: &[Part]) -> Vec<String> {
    let mut kinds = Vec::new();
    for part in shown.iter().filter(|part| !part.is_blank()) {
        if !kinds.contains(&part.kind) && stored.iter().all(|it| it.kind != part.kind) {
            kinds.push(part.kind.clone());
        }
    }
    kinds
}

pub fn closed(mut content: UiMessage, outcome: Outcome) -> UiMessage {
    let open = content.parts.iter_mut().filter(|part| part.is_open(outcome == Outcome::Complete));
    open.for_each(Part::close);
    content
}
