//! What tabs tell each other. Any of it may be lost, late or repeated.

use serde::{Deserialize, Serialize};

use super::{Entry, Receipt, Role, TabId};
use crate::machine::env::Env;
use crate::machine::thread::{Source, Thread};
use crate::machine::{Failure, Millis, Record, RecordKey};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum News {
    Wrote(Change),
    /// Is the owner still there?
    Ask(Presence),
    /// It is.
    Here(Presence),
    /// The account has been logged out, leaving this mark.
    LoggedOut(String),
    /// The logout is over. A client that began during it may have read what is now gone.
    Purged,
}

/// A write that was committed, or a draft: the whole thread, for when the journal cannot give it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Change {
    pub thread: String,
    /// The generation that it was made on.
    pub follows: Option<String>,
    pub clear: Vec<RecordKey>,
    pub put: Vec<Record>,
    /// Whether it leaves work, which another tab may have to finish.
    pub unsettled: bool,
    /// Why the last turn failed.
    pub error: Option<Failure>,
    /// Of a draft: the ids of the messages that the journal does not have as they are here.
    pub unwritten: Option<Vec<String>>,
    /// Of a draft: whether its tab has read the journal, and why it cannot write there.
    pub is_loaded: bool,
    pub failure: Option<Failure>,
    /// Of a draft: the generations of the writes that may have been committed before it.
    pub doubted: Vec<String>,
}

/// What a tab says of itself, and of its copy of a thread.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Presence {
    pub thread: String,
    tab: TabId,
    /// Less than any if it has never read the journal.
    generation: i64,
    /// The draft that its copy is, if it is one.
    draft: Option<Receipt>,
    has_failed: bool,
    is_busy: bool,
    /// All that it has posted and not yet seen applied, so that none can overtake another.
    pub entries: Vec<Entry>,
    wish: Wish,
    /// The tab to which it offers the thread, and until when on the wall clock.
    heir: Option<TabId>,
    expires: Millis,
}

/// When a tab would like to own the thread. An owner that gives it up starts its searches anew.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wish {
    None,
    WhenDone,
    /// Its host is waiting, or its stream is coming in.
    Soon,
}

impl Thread {
    pub(in crate::machine) fn announce(&self, env: &mut Env, mut change: Change) {
        (change.thread, change.unsettled) = (self.id.clone(), self.is_unsettled());
        env.broadcast(&News::Wrote(change));
    }

    fn presence(&mut self, env: &Env, wish: Wish, heir: Option<TabId>) -> Presence {
        Presence {
            thread: self.id.clone(),
            tab: env.tab,
            generation: self.journal.known_generation(),
            draft: self.journal.draft(),
            has_failed: self.journal.has_failed(),
            is_busy: self.tabs.is_busy,
            entries: self.inbox.announce(env),
            wish: if self.has_stream() { Wish::Soon } else { wish },
            heir,
            // The owner waits for twice as long, and then goes back to work.
            expires: env.now.wall + super::question_ms(env) / 2,
        }
    }

    pub(in crate::machine) fn ask(&mut self, env: &mut Env, wish: Wish) {
        let presence = self.presence(env, wish, None);
        env.broadcast(&News::Ask(presence));
    }

    pub(super) fn say_here(&mut self, env: &mut Env, heir: Option<TabId>) {
        let presence = self.presence(env, Wish::None, heir);
        env.broadcast(&News::Here(presence));
    }

    /// A tab takes an offer only once its copy is the owner's.
    pub(super) fn take_offer(&mut self, env: &Env) -> bool {
        let is_level = |offer: &mut Presence| {
            env.now.wall < offer.expires
                && self.journal.known_generation() == offer.generation
                && self.inbox.receipts.include(offer.draft.as_ref())
        };
        self.tabs.offer.take_if(is_level).is_some() && !self.tabs.may_write()
    }

    pub(in crate::machine) fn hear(&mut self, env: &mut Env, news: News) {
        self.tabs.has_company = true;
        match news {
            News::Wrote(change) => {
                self.tabs.owner_lives(env, false);
                self.journal.hear(change);
            }
            News::Ask(asker) => self.answer(env, asker),
            News::Here(owner) if owner.generation.max(0) >= self.journal.generation() => {
                self.tabs.owner_lives(env, owner.has_failed && !owner.is_busy);
                self.journal.expect(owner.generation);
                self.tabs.offer = Some(owner).filter(|it| it.heir == Some(env.tab));
            }
            _ => {}
        }
    }

    fn answer(&mut self, env: &mut Env, asker: Presence) {
        self.inbox.receive(env, &asker.entries);
        if self.tabs.is_owner() {
            if asker.wish == Wish::Soon || (asker.wish == Wish::WhenDone && !self.tabs.is_busy) {
                self.tabs.wanted_by = Some(asker.tab);
            }
            self.journal.repeat_draft_unless(asker.draft.as_ref());
        } else if asker.has_failed && self.tabs.role == Role::Mirror && self.is_open {
            // It may be an owner that cannot say so in the journal.
            self.tabs.want();
        }
        if self.tabs.may_write() {
            self.say_here(env, None);
        }
        let is_newer = asker.generation < self.journal.known_generation();
        if asker.has_failed && is_newer && !self.is_ahead(env) {
            self.share_draft(env, true);
        }
    }

    pub(in crate::machine) fn turn_error(&self) -> Option<Failure> {
        let (_, failure) = self.error.as_ref().filter(|_| self.has_failed())?;
        Some(failure.for_other_tabs())
    }

    /// A turn that fails in one tab fails in all that were showing it.
    pub(in crate::machine) fn mirror_turn_error(&mut self, error: Option<&Failure>) {
        if let Some(failure) = error.filter(|_| self.is_running()) {
            self.error = Some((Source::Turn, failure.clone()));
        }
    }
}
