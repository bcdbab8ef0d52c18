//! What tabs tell each other. Any of it may be lost, late or repeated.

use serde::{Deserialize, Serialize};

use super::{Entry, Receipt, Role, TabId};
use crate::machine::env::Env;
use crate::machine::thread::{Source, Thread};
use crate::machine::{Failure, Millis, Record, RecordKey, Write};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum News {
    Wrote(Change),
    Ask(Question),
    /// The owner's answer.
    Here(Offer),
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

/// Is the owner still there?
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    pub thread: String,
    tab: TabId,
    /// All that its tab has posted and not yet seen applied, so that none can overtake another.
    pub entries: Vec<Entry>,
    wish: Wish,
    /// The draft that its copy is, if it is one.
    draft: Option<Receipt>,
    /// If its journal is failing: the generation that it has, or -1 if it has read none.
    stuck_at: Option<i64>,
}

/// When a tab would like to own the thread. An owner that gives it up starts its searches anew.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wish {
    None,
    WhenDone,
    /// Its host is waiting.
    Soon,
}

/// How far the owner has come, and the tab that may take the thread from there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer {
    pub thread: String,
    generation: i64,
    draft: Option<Receipt>,
    is_quiet: bool,
    heir: Option<TabId>,
    /// On the wall clock. Later than this, the owner may have gone back to work.
    expires: Millis,
}

impl Change {
    pub fn of(write: &Write) -> Self {
        let follows = write.expects.first().and_then(|(_, json)| json.clone());
        Self { follows, clear: write.clear.clone(), put: write.put.clone(), ..Self::default() }
    }
}

impl Thread {
    pub(in crate::machine) fn announce(&self, env: &mut Env, change: Change) {
        let (thread, unsettled) = (self.id.clone(), self.is_unsettled());
        env.broadcast(&News::Wrote(Change { thread, unsettled, ..change }));
    }

    pub(in crate::machine) fn ask(&mut self, env: &mut Env, wish: Wish) {
        env.broadcast(&News::Ask(Question {
            thread: self.id.clone(),
            tab: env.tab,
            entries: self.inbox.announce(env),
            wish: if self.has_stream() { Wish::Soon } else { wish },
            draft: self.journal.draft(),
            stuck_at: self.journal.has_failed().then(|| self.journal.known_generation()),
        }));
    }

    fn presence(&self) -> Offer {
        Offer {
            thread: self.id.clone(),
            generation: self.journal.generation(),
            draft: self.journal.draft(),
            is_quiet: !self.tabs.is_busy && self.journal.has_failed(),
            heir: None,
            expires: 0,
        }
    }

    pub(super) fn offer_thread(&self, env: &mut Env, heir: TabId, expires: Millis) {
        env.broadcast(&News::Here(Offer { heir: Some(heir), expires, ..self.presence() }));
    }

    /// A tab takes an offer only once its copy is the owner's.
    pub(super) fn is_offered(&mut self, env: &Env) -> bool {
        let is_level = |offer: &mut Offer| {
            env.now.wall < offer.expires
                && self.journal.generation() == offer.generation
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
            News::Ask(question) => self.answer(env, question),
            News::Here(offer) if offer.generation >= self.journal.generation() => {
                self.tabs.owner_lives(env, offer.is_quiet);
                self.journal.expect(offer.generation);
                self.tabs.offer = Some(offer).filter(|it| it.heir == Some(env.tab));
            }
            _ => {}
        }
    }

    fn answer(&mut self, env: &mut Env, question: Question) {
        question.entries.into_iter().for_each(|entry| self.inbox.receive(env, entry));
        if self.tabs.is_owner() {
            let is_done = question.wish == Wish::WhenDone && !self.tabs.is_busy;
            let is_heir = is_done || question.wish == Wish::Soon;
            self.tabs.wanted_by = is_heir.then_some(question.tab).or(self.tabs.wanted_by);
            self.journal.repeat_draft_unless(question.draft.as_ref());
        } else if question.stuck_at.is_some() && self.tabs.role == Role::Mirror && self.is_open {
            // It may be an owner that cannot say so in the journal.
            self.tabs.want();
        }
        if self.tabs.may_write() {
            env.broadcast(&News::Here(self.presence()));
        }
        let is_newer = question.stuck_at.is_some_and(|it| it < self.journal.known_generation());
        if is_newer && !self.is_ahead(env) {
            self.share_draft(env, true);
        }
    }

    pub(in crate::machine) fn turn_error(&self) -> Option<Failure> {
        let (_, failure) = self.error.as_ref().filter(|_| self.has_failed())?;
        Some(failure.for_other_tabs())
    }

    /// A turn that fails in one tab fails in all that were showing it.
    pub(in crate::machine) fn mirror_turn_error(&mut self, error: Option<&Failure>) {
        if let Some(failure) = error.filter(|_| self.is_running() && !self.tabs.is_owner()) {
            self.error = Some((Source::Turn, failure.clone()));
        }
    }
}
