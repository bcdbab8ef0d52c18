//! Matching rows that share no id with our messages, by where they are.
//!
//! Text verifies such a match and never makes one: two replies may well say the same thing.

use super::Window;
use super::matching::Matches;
use crate::content::{Role, is_marked_cut, is_within};
use crate::machine::custody::Stage;
use crate::machine::message::{Header, Message, Origin, Place};
use crate::machine::removal::{begins_with, trace_of};
use crate::machine::rows::Row;
use crate::machine::tree::Tree;
use crate::machine::{Facts, Outcome};

#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    /// The row is where it should be, and its text agrees.
    Verified,
    /// The server saved the reply so late that our next prompts got in ahead of it.
    Late,
    /// Pushes may have been missed, and the row has our letters with more between them.
    Holed,
    /// The row is where it should be, and has our text rewritten, or cut and marked.
    Altered,
    /// No text has arrived, so there is only the place to go by.
    Unverified,
}

/// From the strongest evidence to the weakest, and whether messages already given up take part.
const PASSES: [(Evidence, bool); 8] = [
    (Evidence::Verified, false),
    (Evidence::Late, false),
    (Evidence::Verified, true),
    (Evidence::Late, true),
    (Evidence::Holed, true),
    (Evidence::Altered, true),
    (Evidence::Unverified, false),
    (Evidence::Unverified, true),
];

/// What a store writes for a value that it could not turn into text, less its spaces.
const NON_TEXTS: [&str; 4] = ["[objectObject]", "undefined", "null", "None"];

struct Placing<'a> {
    tree: &'a Tree,
    rows: &'a [Row],
    matches: &'a mut Matches,
    /// Whether the server's own writes have been seen to keep the ids of prompts, and of replies.
    keeps_ids: [bool; 2],
    server_writes: bool,
    /// A page of older rows ends before our line. Only a reply to a prompt in it has a place there.
    is_older: bool,
}

pub fn match_by_place(
    tree: &Tree,
    rows: &[Row],
    window: Window,
    facts: &Facts,
    matches: &mut Matches,
) {
    let has_kept_some = matches.row_of.iter().any(Option::is_some);
    let mut keeps_ids = [false; 2];
    for (message, row) in tree.iter().zip(&matches.row_of) {
        let Header { custody, origin, server_id, .. } = &message.header;
        let was_sent_back = custody.written || (custody.offered && message.is_reply());
        let earlier_id = server_id.as_deref().filter(|_| has_kept_some && message.is_confirmed());
        let row_id = row.map(|row| rows[row].content.id.as_str()).or(earlier_id);
        keeps_ids[usize::from(message.is_reply())] |=
            row_id == Some(message.id()) && *origin != Origin::Store && !was_sent_back;
    }
    let (server_writes, is_older) = (facts.replies.server_writes(), window.number.is_none());
    let mut placing = Placing { tree, rows, matches, keeps_ids, server_writes, is_older };
    if !is_older {
        placing.follow_known_rows(window.has_older, has_kept_some);
    }
    for (evidence, with_given_up) in PASSES {
        placing.find_new_rows(evidence, with_given_up);
    }
}

/// Whether the store has been seen to hold it.
fn was_stored(message: &Message) -> bool {
    let header = &message.header;
    // A version that the user goes back to is guarded, whether or not its row was ever seen.
    let is_unseen = !header.choice.is_unchosen() && header.server_id.is_none();
    message.is_confirmed()
        || header.custody.was_confirmed
        || (header.custody.guarded && !is_unseen)
        || header.origin == Origin::Store
}

/// A store that replaces our ids replaces them all, and saves no old version anew.
fn may_change_id(message: &Message, has_kept_some: bool) -> bool {
    let header = &message.header;
    let Some(row_id) = &header.server_id else { return true };
    let has_our_id = header.origin != Origin::Store && row_id == message.id();
    !((has_our_id && has_kept_some) || header.is_aside())
}

fn is_given_up(message: &Message) -> bool {
    message.effort.was_absent || message.stage() == Stage::Resting || !message.is_on_line()
}

impl Placing<'_> {
    /// Some stores give a row no id, or a new one each time that they save the thread.
    fn follow_known_rows(&mut self, has_older: bool, has_kept_some: bool) {
        let mut next = (!has_older).then_some(0);
        for (index, message) in self.tree.iter().enumerate() {
            if let Some(row) = next.filter(|_| self.matches.row_of[index].is_none())
                && self.matches.message_of.get(row) == Some(&None)
                && was_stored(message)
                && may_change_id(message, has_kept_some)
                && message.stage() != Stage::Released
                && self.rows[row].is_still(message)
            {
                self.matches.claim(index, row);
            }
            next = self.matches.row_of[index].map(|row| row + 1).or(next);
        }
    }

    fn find_new_rows(&mut self, evidence: Evidence, with_given_up: bool) {
        let (mut start, mut after_prompt) = (0, 0);
        for (index, message) in self.tree.iter().enumerate() {
            let is_named = !message.is_reply() || message.header.server_id.is_some();
            let is_sought = self.matches.row_of[index].is_none()
                && !(is_named
                    && self.keeps_ids[usize::from(message.is_reply())]
                    && self.repeated_prompt(message).is_none())
                && !was_stored(message)
                && (message.stage() != Stage::Released || message.header.trace.is_some())
                && (with_given_up || !is_given_up(message));
            let row = match message.is_reply() {
                _ if !is_sought => None,
                true => self.find_reply(message, start, evidence),
                false if self.is_older => None,
                false => self.find_prompt(index, after_prompt, evidence),
            };
            row.inspect(|row| self.matches.claim(index, *row));
            // A reply may be saved after the next prompt, so it is no guide to where that is.
            let is_landmark = !message.is_reply() || message.is_confirmed();
            start = self.matches.row_of[index].filter(|_| is_landmark).map_or(start, |row| row + 1);
            // Nor is a prompt that is not yet confirmed, as the next may have overtaken it.
            after_prompt = self.matches.row_of[index]
                .filter(|_| !message.is_reply() && message.is_confirmed())
                .map_or(after_prompt, |row| row + 1);
        }
    }

    fn find_prompt(&self, index: usize, start: usize, evidence: Evidence) -> Option<usize> {
        let Self { tree, rows, matches, .. } = self;
        let prompt = &tree[index];
        let is_prompt_row = |row: &usize| rows[*row].content.role == prompt.body.role;
        let custody = Some(&prompt.header.custody).filter(|custody| custody.offered)?;
        // With no sign that it arrived, and none of what was there before, any row may be an old one.
        if prompt.header.is_refused || (custody.blind && prompt.header.unsent.is_some()) {
            return None;
        }
        // With no earlier read to go by, an old prompt with the same words must not pass for ours.
        // Ours are the last ones, as many as we may have sent since. A retry changes their order.
        let sent = tree.iter().enumerate().filter(|(other, it)| {
            !it.is_reply() && it.header.custody.offered && (*other >= index || it.has_work())
        });
        let newest = (0..rows.len()).rev().filter(is_prompt_row).take(sent.count());
        let start = if custody.blind { start.max(newest.last()?) } else { start };
        if let Some(trace) = prompt.header.trace {
            // A match is deleted, so only the very next prompt will do.
            let next = matches.unclaimed(start).find(is_prompt_row);
            return next.filter(|row| trace_of(&rows[*row].content.squeezed()) == trace);
        }
        let text = prompt.body.squeezed();
        if evidence == Evidence::Altered {
            let is_altered = |row: &usize| {
                let theirs = rows[*row].content.squeezed();
                (!text.is_empty() && theirs.ends_with(&text))
                    || is_marked_cut(&text, &theirs)
                    || rows[*row].is_rewrite_of(&prompt.body)
            };
            return matches.unclaimed(start).find(is_prompt_row).filter(is_altered);
        }
        matches
            .unclaimed(start)
            .filter(is_prompt_row)
            .find(|row| rows[*row].content.squeezed() == text)
    }

    /// The row that a server which cannot regenerate has added for this reply's prompt.
    fn repeated_prompt(&self, reply: &Message) -> Option<usize> {
        let Self { tree, rows, matches, .. } = self;
        let is_regeneration = reply.is_reply() && !reply.header.replaces.is_empty();
        let prompt = tree.index_of(reply.header.parent.as_ref().filter(|_| is_regeneration)?)?;
        let is_copy = |row: &usize| {
            let is_ours = matches.message_of[*row].is_some_and(|it| !tree[it].is_borrowed());
            let has_answer = rows.get(row + 1).is_some_and(|it| it.covers(&reply.body));
            !is_ours && rows[*row].is_still(&tree[prompt]) && has_answer && !reply.body.is_blank()
        };
        (matches.row_of[prompt]? + 1..rows.len()).rfind(is_copy)
    }

    fn find_reply(&self, reply: &Message, start: usize, evidence: Evidence) -> Option<usize> {
        let Self { tree, rows, matches, .. } = self;
        let (header, text) = (&reply.header, reply.body.squeezed());
        let has_begun = header.origin != Origin::Own || header.is_requested;
        let is_blank = text.is_empty() && header.trace.is_none();
        // An old version would be deleted for a row that only another device can have written.
        let is_rash = is_blank && !header.replaces.is_empty() && !self.server_writes;
        // Its successor has been trimmed, and the row in its place is likely that one's.
        let is_orphan = matches!(&header.place, Place::Aside(id) if tree.find(id).is_none());
        if !has_begun || is_rash || is_orphan || is_blank != (evidence == Evidence::Unverified) {
            return None;
        }
        let prompt = header.parent.as_ref().and_then(|id| tree.index_of(id));
        let start = match self.repeated_prompt(reply).or(prompt.and_then(|it| matches.row_of[it])) {
            Some(prompt_row) => prompt_row + 1,
            None if self.is_older => return None,
            None if is_blank || prompt.is_some_and(|it| tree[it].header.custody.blind) => {
                return None;
            }
            None => start,
        };
        // The row after a later prompt is that prompt's reply, unless we have that with other words.
        let is_ours = |row: usize| {
            matches.message_of[row].is_some_and(|later| {
                let id = Some(tree[later].id());
                let answers = |it: &Message| {
                    it.is_reply() && it.header.parent.as_deref() == id && !it.body.is_blank()
                };
                tree[later].header.origin == Origin::Own && tree[later..].iter().any(answers)
            })
        };
        let may_be_late = matches!(evidence, Evidence::Late | Evidence::Holed);
        // A store that keeps old versions has a regeneration's row after all that it replaces.
        let is_replaced = |row: usize| {
            let message = matches.message_of[row].filter(|_| !is_blank);
            message.is_some_and(|it| header.replaces.iter().any(|id| id == tree[it].id()))
        };
        let ends_turn = |row: &usize| {
            let is_passed = (may_be_late && is_ours(*row)) || is_replaced(*row);
            rows[*row].content.role == Role::User && !is_passed
        };
        let end = prompt.and((start..rows.len()).find(ends_turn)).unwrap_or(rows.len());
        let find = |agrees: &dyn Fn(&Row) -> bool| {
            matches.unclaimed(start).take_while(|row| *row < end).find(|row| {
                let row = &rows[*row];
                let is_other_turn = row.marks.turn_key.is_some() && header.turn_key.is_some();
                row.content.role == Role::Assistant && !is_other_turn && agrees(row)
            })
        };
        if let Some(trace) = header.trace {
            return find(&|row| begins_with(&row.content.squeezed(), trace) == Some(true));
        }
        let begins = |row: &Row| row.is_partial() || text.starts_with(&row.content.squeezed());
        if evidence == Evidence::Holed {
            let may_have_holes = header.turn_key.is_some() && header.outcome != Outcome::Complete;
            return find(&|row| may_have_holes && is_within(&text, &row.content.squeezed()));
        }
        if evidence == Evidence::Altered {
            let is_cut = |row: &Row| {
                let theirs = row.content.squeezed();
                prompt.is_some()
                    && header.outcome == Outcome::Complete
                    && (is_marked_cut(&text, &theirs) || NON_TEXTS.contains(&theirs.as_str()))
            };
            return find(&|row| row.is_rewrite_of(&reply.body) || is_cut(row));
        }
        find(&|row| row.covers(&reply.body) || row.is_last_step_of(&reply.body))
            .or_else(|| find(&begins).filter(|_| evidence != Evidence::Late))
    }
}

impl Row {
    fn is_still(&self, message: &Message) -> bool {
        let (ours, theirs) = message.body.texts_beside(&self.content);
        let has_grown =
            message.is_borrowed() && !message.is_confirmed() && theirs.starts_with(&ours);
        self.content.role == message.body.role && (theirs == ours || has_grown)
    }
}
