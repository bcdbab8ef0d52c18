//! What this tab holds for one thread, and what can be asked of it.

use super::inbox::Inbox;
use super::role::{Election, NOBODY};
use super::tab_message::Change;
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::journal::{Journal, Receipt, Work};
use crate::machine::model::ReadDepth;
use crate::machine::owner::{Owner, Until};
use crate::machine::protocol::{
    Code, Command, Failure, Listing, Millis, Moment, Operation, Policy, RecordKey, TabId, ThreadId,
};
use crate::machine::view::View;

#[derive(Clone, Debug)]
#[repr(C)]
pub struct Session {
    pub(super) owner: Owner,
    pub(super) id: ThreadId,
    pub(super) policy: Policy,
    pub(super) is_temporary: bool,
    /// False while it is only in memory to be trimmed, listed, or taken over from another tab.
    pub(super) is_open: bool,
    /// Whether resting work has had its one more try since this page opened or last woke.
    pub(super) has_woken: bool,
    /// Whether the copy has been replaced since this tab last took over.
    pub(super) is_fresh: bool,
    pub(super) deadline: Option<Millis>,
    /// When this page last had a command for it, on the wall clock.
    pub(super) used: Millis,
    /// How far back the thread is to be read, since the page has been away or offline.
    pub(super) behind: Option<ReadDepth>,
    /// When a return to the tab may next have it read.
    pub(super) next_catch_up: Millis,
    pub(super) read_slot: ReadSlot,
    pub(super) election: Election,
    pub(super) inbox: Inbox,
    pub(super) drafts: Drafts,
    pub(super) writing: Option<Writing>,
    /// Other tabs' writes, heard of while a load or a write of ours was under way.
    pub(super) heard: Vec<Change>,
    /// Commands that were given before the device's copy of the thread had loaded.
    pub(super) waiting: Vec<Given>,
    /// The tickets of commands whose promises are still to resolve.
    pub(super) running: Vec<(Until, u32)>,
    /// What the host was last told of it.
    pub(super) listed: Option<Option<Listing>>,
    pub(super) view: View,
}

/// A command, its JSON, its ticket and when it was given.
pub(super) type Given = (Command, Json, u32, Moment);

/// The client lets only a few threads read in the background at once.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum ReadSlot {
    #[default]
    Unwanted,
    Wanted,
    Granted,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Drafts {
    /// The receipt of the draft that this copy is, or has gone on from.
    pub receipt: Option<Receipt>,
    /// A hash of this tab's last draft, when it may make the next, and whether a tab may lack it.
    pub last: Option<u64>,
    pub next_at: Millis,
    pub is_wanted: bool,
}

/// What the write that is under way has in it.
#[derive(Clone, Debug)]
pub(super) enum Writing {
    Thread {
        change: Box<Change>,
        work: Box<Work>,
        /// How many of the dropped messages it removes.
        dropped: usize,
    },
    /// This tab's entries, up to this number.
    Entries(u32),
    Check,
}

impl Session {
    pub fn new(id: &str, policy: &Policy) -> Self {
        Self {
            id: id.into(),
            policy: *policy,
            is_temporary: false,
            is_open: false,
            has_woken: false,
            is_fresh: false,
            deadline: None,
            used: 0,
            behind: None,
            read_slot: ReadSlot::Unwanted,
            next_catch_up: 0,
            election: Election::default(),
            inbox: Inbox::default(),
            drafts: Drafts::default(),
            writing: None,
            heard: Vec::new(),
            waiting: Vec::new(),
            running: Vec::new(),
            listed: None,
            view: View::default(),
            owner: Owner::default(),
        }
    }

    /// From here on nothing of it is kept, on the device or in the store.
    pub fn make_temporary(&mut self) {
        self.is_temporary = true;
        self.policy = self.policy.temporary();
        self.owner.journal.disable(
            &mut self.owner.thread.barrier,
            "This thread is temporary, so nothing of it is kept.",
        );
    }

    /// The device holds the thread for the backend `holder`, so its messages must be neither shown
    /// nor sent here. This becomes a stand-in, which has no journal, reads nothing and refuses
    /// every turn. The real thread may be in memory beside it, as any is when all are listed.
    pub fn refuse_as_foreign(&mut self, env: &mut Env, holder: &str) {
        let (id, ours): (&str, _) = (&self.id, env.backend());
        let problem = format!(
            "This device holds the thread '{id}' for the backend '{holder}', not for '{ours}'. Use \
             another id, or if the route has moved, give the backend the option `name: '{holder}'`."
        );
        let Owner { thread, journal, .. } = &mut self.owner;
        *journal = Journal::default();
        journal.disable(&mut thread.barrier, &problem);
        self.drafts.receipt = None;
        self.writing = None;
        self.heard.clear();
        let refusal = Failure::new(Code::InvalidOption, problem).during(Operation::Command);
        thread.error.report(env, Operation::Command, refusal.clone());
        thread.access.refuse(refusal);
    }

    pub fn id(&self) -> &ThreadId {
        &self.id
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn owner(&self) -> &Owner {
        &self.owner
    }

    pub fn journal(&self) -> &Journal {
        &self.owner.journal
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn deadline(&self) -> Option<Millis> {
        self.deadline
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn is_temporary(&self) -> bool {
        self.is_temporary
    }

    pub fn is_stand_in(&self) -> bool {
        self.owner.thread.access.refusal().is_some()
    }

    pub fn last_used(&self) -> Millis {
        self.used.max(self.journal().work().summary.used)
    }

    pub(super) fn is_owner(&self) -> bool {
        self.election.is_owner()
    }

    pub(super) fn is_seeding(&self) -> bool {
        self.owner.seed_so_far.is_some()
    }

    pub(super) fn is_draft(&self) -> bool {
        self.drafts.receipt.is_some()
    }

    /// Whether another tab is known to be at work on this thread.
    pub fn is_served(&self) -> bool {
        !self.is_owner() && (self.journal().work().owner.is_some() || self.is_draft())
    }

    /// A thread that the host has not opened may be another backend's.
    pub fn is_ours_to_work(&self, env: &Env) -> bool {
        let is_named = self.journal().work().summary.backend == env.backend();
        let has_mail = !self.inbox.is_empty() && !self.journal().is_foreign(env);
        !env.is_closing() && (self.is_open || is_named || has_mail)
    }

    /// Whether no other tab can have this thread.
    pub(super) fn is_private(&self) -> bool {
        self.is_temporary || self.is_stand_in() || self.journal().is_of_later_release("")
    }

    /// Whether the host waits for something that only the owner can ask the store.
    pub(super) fn awaits_read(&self) -> bool {
        self.running.iter().any(|(until, _)| until.needs_read())
    }

    pub(super) fn work(&self) -> Box<Work> {
        self.owner.work(&self.inbox.receipts)
    }

    /// The owner that the next write names. A tab that only reads leaves no trace.
    pub(super) fn owner_to_write(&self, env: &Env, has_changes: bool) -> Option<TabId> {
        if env.is_closing() {
            return self.owner.is_unsettled().then_some(NOBODY);
        }
        let is_named = has_changes || self.journal().work().owner.is_some();
        (self.election.is_busy && is_named).then_some(env.tab())
    }

    pub(super) fn has_new_work(&self, env: &Env) -> bool {
        let mut work = self.work();
        if self.election.may_write() {
            work.owner = self.owner_to_write(env, false);
        }
        self.journal().is_behind(&work)
    }

    /// Whether this copy has anything that the journal lacks.
    pub(super) fn has_unwritten(&self, env: &Env) -> bool {
        self.journal().lacks_any_of(&self.owner.thread.messages) || self.has_new_work(env)
    }

    /// Whether its copy has anything that is not the owner's.
    pub(super) fn is_ahead(&self, env: &Env) -> bool {
        let has_own = !self.inbox.is_empty() || self.owner.turns.has_stream();
        !self.is_owner() && (has_own || (!self.is_draft() && self.has_unwritten(env)))
    }

    pub(super) fn keys_to_clear(&self) -> Vec<RecordKey> {
        let mut keys = self.journal().dropped_keys(&self.owner.thread.messages);
        keys.extend_from_slice(&self.inbox.spent);
        keys
    }

    /// Has it taken up, by this tab if no other has it.
    pub fn want(&mut self) {
        self.election.want();
    }

    pub(super) fn refresh(&mut self, env: &Env, depth: ReadDepth) {
        self.want();
        self.owner.refresh(env, depth);
    }

    pub fn open(&mut self, env: &Env) {
        if !std::mem::replace(&mut self.is_open, true) {
            self.owner.thread.room.want_join();
            self.refresh(env, ReadDepth::Recent);
        }
    }
}
