//! Matching rows that share no id with our messages, by their place in a turn.
//!
//! Each message claims the rows where its own could be, unless their text rules them out. Claims
//! are granted from the least doubtful up. Prompts go first, as their rows mark out the turns in
//! which replies are sought.

use super::window::{Matches, Window};
use crate::content::{
    Outcome, Role, has_first_letters, has_same_letters, is_marked_cut, is_subsequence, unescaped,
};
use crate::machine::model::{
    Conversation, Evidence, Header, Insert, Message, Origin, Save, SaveRecord, Visibility,
    begins_with, fingerprint_of,
};
use crate::machine::protocol::Policy;
use crate::machine::rows::Row;

/// What a store writes for a value that it could not turn into text, less its spaces.
const NON_TEXTS: [&str; 4] = ["[objectObject]", "undefined", "null", "None"];

/// How a row's text compares with a message's, from the most alike to the least.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Likeness {
    Same,
    /// The row has all of ours and more, or our last steps.
    Holds,
    /// The row is the start of ours.
    Begins,
    /// Pushes may have been missed, and the row has our letters with more between them.
    Holed,
    /// The row has ours rewritten, mangled, or cut and marked.
    Altered,
    /// No text has arrived, so there is only the place to go by.
    Unknown,
}

struct Claim {
    doubt: u16,
    message: usize,
    row: usize,
    /// The claim fails if a prompt from this row up to its own is left with no message.
    first: usize,
}

struct Placing<'a> {
    messages: &'a Conversation,
    rows: &'a [Row],
    policy: &'a Policy,
    matches: &'a mut Matches,
    claims: Vec<Claim>,
    /// Whether the server's own writes have been seen to keep the ids of prompts, and of replies.
    keeps_ids: [bool; 2],
    /// A page of older rows ends before our line. Only the rest of a turn in it has a place there.
    is_older: bool,
}

pub(super) fn match_by_place(
    messages: &Conversation,
    rows: &[Row],
    window: Window,
    policy: &Policy,
    matches: &mut Matches,
) {
    let has_kept_some = matches.row_of.iter().any(Option::is_some);
    let (mut keeps_ids, mut has_kept_its_kind) = ([false; 2], [false; 2]);
    for (message, row) in messages.iter().zip(matches.row_of.iter()) {
        let Header { save, origin, row_id: known_id, .. } = message.header();
        let was_sent_back = save.written || (save.sent_to_server && message.is_reply());
        let earlier_id = known_id.as_deref().filter(|_| has_kept_some && message.is_confirmed());
        let row_id = row.map(|row| rows[row].content.id.as_str()).or(earlier_id);
        let kind = usize::from(message.is_reply());
        keeps_ids[kind] |=
            row_id == Some(&**message.id()) && *origin != Origin::Store && !was_sent_back;
        has_kept_its_kind[kind] |= row.is_some();
    }
    let (claims, is_older) = (Vec::new(), window.number.is_none());
    let mut placing = Placing { messages, rows, policy, matches, claims, keeps_ids, is_older };
    // A store that replaces ids replaces all its prompts' or all its replies', and saves no old
    // version anew.
    let may_change_id = |message: &Message| {
        let header = message.header();
        let Some(row_id) = &header.row_id else { return true };
        let has_our_id = header.origin != Origin::Store && **row_id == **message.id();
        let had_row = message.is_confirmed() || header.save.was_confirmed;
        let is_kept = had_row && has_kept_its_kind[usize::from(message.is_reply())];
        !((has_kept_some && has_our_id) || is_kept || header.is_aside())
    };
    let is_back =
        |message: &Message| message.save_record().rewrite_if_missing && !message.is_confirmed();
    // Where prompts mark out the turns, a reply that has yet to be found has the first claim.
    let may_wait = |message: &Message| message.is_reply() && has_kept_its_kind[0];
    if !is_older {
        placing.follow_known_rows(window.has_older, &|message| {
            may_change_id(message) && !is_back(message) && !may_wait(message)
        });
    }
    placing.find_rows(false);
    placing.find_rows(true);
    // A version that has come back may have the words of the one that the store has in its place.
    if !is_older {
        placing.follow_known_rows(window.has_older, &may_change_id);
    }
}

/// Whether the store has been seen to hold it, in a row that may be there still.
fn was_stored(message: &Message) -> bool {
    let header = message.header();
    // A version that the user goes back to is written again if missing, whether or not its row was ever seen.
    let is_unseen = !header.choice.is_unchosen() && header.row_id.is_none();
    message.is_confirmed()
        || header.save.was_confirmed
        || (header.save.rewrite_if_missing && !is_unseen)
        || header.origin == Origin::Store
}

fn is_given_up(message: &Message) -> bool {
    message.progress().was_absent || message.save() == Save::Resting || !message.is_on_line()
}

/// Makes one number of several signs, each of which outweighs all that follow it.
pub(super) fn rank(weightiest: u16, lesser: &[bool]) -> u16 {
    lesser.iter().fold(weightiest, |rank, it| rank * 2 + u16::from(*it))
}

fn answers(reply: &Message, prompt: &Message) -> bool {
    reply.is_reply() && reply.parent() == Some(prompt.id())
}

impl Placing<'_> {
    /// Some stores give a row no id, or a new one each time that they save or read the thread.
    fn follow_known_rows(&mut self, has_older: bool, may_change_id: &dyn Fn(&Message) -> bool) {
        let mut next = (!has_older).then_some(0);
        for (index, message) in self.messages.iter().enumerate() {
            if let Some(row) = next.filter(|_| self.matches.row_of(index).is_none())
                && self.matches.message_of.get(row) == Some(&None)
                && was_stored(message)
                && may_change_id(message)
                && message.save() != Save::Deleted
                && still_holds(&self.rows[row], message)
                && !self.follows_edit(row)
            {
                self.matches.claim(index, row, Evidence::Place);
            }
            // If the first row is not our first message, nothing says that it has a new id.
            let is_passed =
                message.is_confirmed() && message.is_visible() && message.header().row_id.is_some();
            next = self
                .matches
                .row_of(index)
                .map(|row| row + 1)
                .or(next.filter(|row| *row > 0 || !is_passed));
        }
    }

    /// What follows a prompt that has been edited elsewhere is new, whatever its words.
    fn follows_edit(&self, row: usize) -> bool {
        let before = row.checked_sub(1).and_then(|row| self.matches.message_of(row));
        before.map(|index| &self.messages[index]).is_some_and(|prompt| {
            !prompt.is_reply() && prompt.is_confirmed() && !still_holds(&self.rows[row - 1], prompt)
        })
    }

    fn find_rows(&mut self, of_replies: bool) {
        let mut start = 0;
        for (index, message) in self.messages.iter().enumerate() {
            // A reply may be saved after the next prompt, and a new prompt may overtake another.
            let is_landmark = match message.is_reply() {
                true => of_replies && message.is_confirmed(),
                false => of_replies || message.is_confirmed(),
            };
            match self.matches.row_of(index) {
                Some(row) if is_landmark && !message.save_record().is_moved => start = row + 1,
                None if message.is_reply() == of_replies && self.is_sought(message) => {
                    _ = match of_replies {
                        true => self.claim_for_reply(index, start),
                        false => self.claim_for_prompt(index, start),
                    }
                }
                _ => {}
            }
        }
        self.grant_claims();
    }

    fn grant_claims(&mut self) {
        let (claims, mut granted) = (std::mem::take(&mut self.claims), Vec::new());
        // Granting one claim may clear the way for a less doubtful one.
        while let Some(claim) =
            claims.iter().filter(|claim| self.is_open(claim)).min_by_key(|claim| claim.doubt)
        {
            self.matches.claim(claim.message, claim.row, Evidence::Place);
            granted.push(claim.message);
        }
        // Messages with the same words were stored in the order in which they were sent.
        for &one in &granted {
            for &other in &granted {
                if let (Some(first), Some(second)) =
                    (self.matches.row_of(one), self.matches.row_of(other))
                    && one < other
                    && first > second
                    && self.rows[first].content.text() == self.rows[second].content.text()
                {
                    self.matches.claim(one, second, Evidence::Place);
                    self.matches.claim(other, first, Evidence::Place);
                }
            }
        }
    }

    fn is_open(&self, &Claim { message, row, first, .. }: &Claim) -> bool {
        let matches = &self.matches;
        let is_passed = |passed: usize| {
            matches.message_of(passed).is_none() && self.rows[passed].content.role == Role::User
        };
        matches.row_of(message).or(matches.message_of(row)).is_none()
            && !(first..row).any(is_passed)
    }

    /// Whether it may have a row under an id that we do not know.
    fn is_sought(&self, message: &Message) -> bool {
        let Header { row_id, fingerprint, save, .. } = message.header();
        // Some servers save a stopped reply by other means, which give it a new id.
        let is_named =
            !message.is_reply() || (row_id.is_some() && message.outcome() != Outcome::Stopped);
        let has_its_id = is_named
            && self.keeps_ids[usize::from(message.is_reply())]
            && self.repeated_prompt(message).is_none();
        let has_our_id = !message.is_reply() && self.policy.prompts.idempotent;
        let is_saved_anew =
            message.progress().was_absent && save.written && !message.is_confirmed();
        (!was_stored(message) || is_saved_anew)
            && (message.save() != Save::Deleted || (fingerprint.is_some() && !has_our_id))
            && !has_its_id
            && self.may_be_stored(message)
    }

    /// Where only the client saves, a message of ours has no row until a save of ours has made one.
    fn may_be_stored(&self, message: &Message) -> bool {
        let SaveRecord { written, insert, has_receipt, .. } = *message.save_record();
        let has_failed = message.save_record().reason.is_some() && insert == Insert::Allowed;
        // Another device may save a reply that it has watched, unless that has no name.
        let is_ours_alone = message.header().origin == Origin::Own
            && !message.body().is_blank()
            && !(message.is_reply() && message.header().row_id.is_some());
        self.policy.keeping(message.body().role).server_writes()
            || (!has_receipt && (!is_ours_alone || (written && !has_failed)))
    }

    fn claim_for_prompt(&mut self, index: usize, start: usize) -> Option<()> {
        let Self { messages, rows, .. } = *self;
        let prompt = &messages[index];
        let is_prompt_row = |row: &usize| rows[*row].content.role == prompt.body().role;
        let Header { save, unsent, fingerprint, .. } = prompt.header();
        // With no sign that it arrived, and none of what was there before, any row may be an old one.
        let is_unfounded = save.sent_before_first_read && unsent.is_some() && !save.written;
        // An edit has taken over its row, so one with its words is somebody else's.
        let is_overwritten =
            prompt.header().is_aside() && rows.iter().any(|row| *prompt.id() == *row.content.id);
        if !save.sent_to_server || is_unfounded || is_overwritten {
            return None;
        }
        // With no earlier read to go by, an old prompt with the same words must not pass for ours.
        // Ours are the last ones, as many as we may have sent since. A retry changes their order.
        let sent = messages.iter().enumerate().filter(|(other, message)| {
            !message.is_reply()
                && message.save_record().sent_to_server
                && (*other >= index || message.has_work())
        });
        let newest = (0..rows.len()).rev().filter(is_prompt_row).take(sent.count());
        let start = if save.sent_before_first_read { start.max(newest.last()?) } else { start };
        let reply = (index..messages.len()).find(|later| answers(&messages[*later], prompt));
        let reply_row = reply.and_then(|reply| self.matches.row_of(reply));
        let text = prompt.body().text_without_whitespace();
        // A server stores a prompt no later than its reply, so a row that comes since is another's.
        // Two rows that it stores at once may come back in either order.
        let is_overdue = reply.is_some_and(|reply| messages[reply].is_confirmed());
        let end = reply_row.filter(|_| !save.written && prompt.progress().rows.is_empty());
        let end = end.map_or(rows.len(), |end| if is_overdue { end } else { end + 2 });
        for row in (start..end.min(rows.len())).filter(is_prompt_row) {
            let has_reply = |(reply, next): (usize, &Row)| {
                self.matches.message_of(row + 1).is_none() && still_holds(next, &messages[reply])
            };
            let is_beside_reply = reply_row == Some(row + 1);
            if self.matches.message_of(row).is_some() || (self.is_older && !is_beside_reply) {
                continue;
            }
            let theirs = rows[row].content.text_without_whitespace();
            let is_same = fingerprint.is_none() && theirs == text;
            let is_alike = || match fingerprint {
                Some(fingerprint) => {
                    fingerprint_of(&theirs) == *fingerprint
                        || fingerprint_of(&unescaped(&theirs)) == *fingerprint
                }
                None => {
                    (!text.is_empty() && theirs.ends_with(&text))
                        || is_cut(&text, &theirs)
                        || rows[row].is_rewrite_of(prompt.body())
                }
            };
            if is_same || is_alike() {
                // A prompt with no reply may only have gone along with a later one.
                let mut later_rows = self.matches.row_of[index..].iter().flatten();
                let is_astray = reply.is_none() || later_rows.any(|later| *later < row);
                let is_altered = !is_same && fingerprint.is_none();
                let change = u16::from(is_altered)
                    + u16::from(is_altered && !has_same_letters(&text, &theirs));
                let is_answered =
                    is_beside_reply || reply.zip(rows.get(row + 1)).is_some_and(has_reply);
                let is_unmarked = !has_its_metadata(&rows[row], prompt);
                let doubt =
                    rank(change, &[is_unmarked, !is_answered, is_given_up(prompt), is_astray]);
                // Only the very next prompt will do for a row that has other words, or is to be deleted.
                let first = if is_same || is_beside_reply { row } else { start };
                self.claims.push(Claim { doubt, message: index, row, first });
            }
        }
        Some(())
    }

    /// The row that a server which cannot regenerate has added for this reply's prompt.
    fn repeated_prompt(&self, reply: &Message) -> Option<usize> {
        let Self { messages, rows, matches, .. } = self;
        let is_regeneration = reply.is_reply() && !reply.header().replaces.is_empty();
        let prompt =
            messages.index_of(reply.header().parent.as_ref().filter(|_| is_regeneration)?)?;
        let is_copy = |row: &usize| {
            let is_ours =
                matches.message_of(*row).is_some_and(|owner| !messages[owner].is_remote_row());
            let has_answer = rows.get(row + 1).is_some_and(|next| next.covers(reply.body()));
            !is_ours
                && still_holds(&rows[*row], &messages[prompt])
                && has_answer
                && !reply.body().is_blank()
        };
        (matches.row_of(prompt)? + 1..rows.len()).rfind(is_copy)
    }

    fn claim_for_reply(&mut self, index: usize, start: usize) -> Option<()> {
        let Self { messages, rows, .. } = *self;
        let reply = &messages[index];
        let (header, text) = (reply.header(), reply.body().text_without_whitespace());
        let has_begun = header.origin != Origin::Own || header.is_requested;
        let is_blank = text.is_empty() && header.fingerprint.is_none();
        // An old version would be deleted for a row that only another device can have written.
        let is_rash =
            is_blank && !header.replaces.is_empty() && !self.policy.replies.server_writes();
        // Its successor has been trimmed, and the row in its place is likely that one's.
        let is_orphan =
            matches!(&header.visibility, Visibility::Aside(id) if messages.find(id).is_none());
        if !has_begun || is_rash || is_orphan {
            return None;
        }
        let prompt = header.parent.as_ref().and_then(|id| messages.index_of(id));
        let prompt_row = prompt.and_then(|prompt| self.matches.row_of(prompt));
        let is_blind =
            prompt.is_some_and(|prompt| messages[prompt].save_record().sent_before_first_read);
        let prompt_row = self.repeated_prompt(reply).or(prompt_row);
        let lacks_prompt = prompt_row.is_none() && messages.prompt_of(index).is_some();
        let start = match prompt_row {
            Some(prompt_row) => prompt_row + 1,
            None if self.is_older || is_blank || is_blind => return None,
            None => start,
        };
        let (is_given_up, first_claim, mut is_late) =
            (is_given_up(reply), self.claims.len(), false);
        for (place, row) in rows.iter().enumerate().skip(start) {
            let owner = self.matches.message_of(place);
            if row.content.role == Role::User && prompt.is_some() {
                let later = owner.filter(|_| !is_blank)?;
                // A store that keeps old versions has a regeneration's row after all that it replaces.
                if !header.replaces.iter().any(|id| id == messages[later].id()) {
                    // A row after a later prompt is that prompt's reply, unless we have the reply.
                    let has_reply = |other: &Message| {
                        answers(other, &messages[later]) && !other.body().is_blank()
                    };
                    let is_own = messages[later].header().origin == Origin::Own;
                    is_late =
                        (is_own && messages[later..].iter().any(has_reply)).then_some(true)?;
                }
            }
            let is_other_turn = row.marks.turn_key.is_some() && header.turn_key.is_some();
            // Away from its prompt's row, only its very words can take another's answer or hide a row.
            let follows_prompt = place > 0 && rows[place - 1].content.role == Role::User;
            let is_spoken_for = (lacks_prompt && follows_prompt)
                || (header.is_aside() && (lacks_prompt || is_late));
            if row.content.role == Role::Assistant
                && owner.is_none()
                && !is_other_turn
                && let Some(likeness) = likeness(reply, &text, row, prompt.is_some())
                && (!is_spoken_for || likeness == Likeness::Same)
                && (!is_late || likeness <= Likeness::Holds || likeness == Likeness::Holed)
            {
                // A turn that was lost must not take the row of its repetition.
                let class = rank(0, &[likeness > Likeness::Begins, is_late && is_given_up]);
                let signs =
                    [!has_its_metadata(row, reply), is_given_up, is_late, header.is_aside()];
                let doubt = rank(class * 8 + likeness as u16, &signs);
                // Of two such rows, a reply that has just come is the newer.
                let is_newest = !(is_given_up || is_late || is_blank);
                let slot = if is_newest { first_claim } else { self.claims.len() };
                self.claims.insert(slot, Claim { doubt, message: index, row: place, first: place });
            }
        }
        Some(())
    }
}

/// `text` is the reply's, without whitespace. `None` if the row says something else.
fn likeness(reply: &Message, text: &str, row: &Row, has_prompt: bool) -> Option<Likeness> {
    let (header, theirs) = (reply.header(), row.content.text_without_whitespace());
    let is_complete = header.outcome == Outcome::Complete;
    Some(match header.fingerprint {
        Some(fingerprint) => begins_with(&theirs, fingerprint)?.then_some(Likeness::Holds)?,
        None if text.is_empty() => Likeness::Unknown,
        None if text == theirs => Likeness::Same,
        None if row.covers(reply.body()) || row.is_last_step_of(reply.body()) => Likeness::Holds,
        None if row.is_partial() || text.starts_with(&theirs) => Likeness::Begins,
        None if header.turn_key.is_some() && !is_complete && is_subsequence(text, &theirs) => {
            Likeness::Holed
        }
        None => {
            let is_mangled = is_complete && NON_TEXTS.contains(&theirs.as_str());
            let is_damaged = is_cut(text, &theirs) || (has_prompt && is_mangled);
            (is_damaged || row.is_rewrite_of(reply.body())).then_some(Likeness::Altered)?
        }
    })
}

/// It only ranks rows, as a store may drop or change any metadata.
fn has_its_metadata(row: &Row, message: &Message) -> bool {
    row.content.metadata.is_some() && row.content.metadata == message.body().metadata
}

fn is_cut(ours: &str, theirs: &str) -> bool {
    is_marked_cut(ours, theirs) || has_first_letters(ours, theirs)
}

fn still_holds(row: &Row, message: &Message) -> bool {
    let (ours, theirs) = message.body().texts_beside(&row.content);
    let has_grown = message.is_remote_row() && !message.is_confirmed() && theirs.starts_with(&ours);
    row.content.role == message.body().role && (theirs == ours || has_grown)
}
