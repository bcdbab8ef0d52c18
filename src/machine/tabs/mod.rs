//! Several tabs on one thread. One owns it, and the others mirror it.
//!
//! Only the owner calls the server and writes the thread to the journal. A tab is the owner while
//! it holds the thread's lock, and holds that only while it has work:
//!
//! ```text
//!            has work           the lock is granted         its copy is the journal's
//!   Mirror ───────────▶ Asking ─────────────────▶ Claiming ───────────────────────▶ Owner
//!     ▲                   │ taken                   ▲  ▲                             │ │ │
//!     │                   ▼        freed or stolen  │  │ no taker      another's turn│ │ │
//!     │                Waiting ─────────────────────┘  └──────── Offering ◀──────────┘ │ │
//!     ├──────────────────────────── all is done and written ───────────────────────────┘ │
//!     └──────────────────────────── its lock is stolen, or its write refused ────────────┘
//! ```
//!
//! The journal's generation is the fence: a tab that has lost the thread unawares is refused its
//! next write, which comes before any call that changes the server. Where there are no locks, the
//! journal elects too, by naming the owner.

mod inbox;
mod leftovers;
mod news;

use super::env::Env;
use super::thread::Thread;
use super::{Effect, LockEvent, LockId, Millis};
pub use inbox::{Entry, Inbox, Receipt, Receipts};
use news::Presence;
pub use news::{Change, News, Wish};

pub type TabId = u32;

/// Stands for the owner of work that a closing tab has left, which any other may take at once.
const NOBODY: TabId = 0;

/// How many questions in `takeoverMs` an owner may leave unanswered.
const PATIENCE: u32 = 4;

#[derive(Clone, Debug, Default, PartialEq)]
enum Role {
    #[default]
    Mirror,
    Asking,
    Waiting(Watch),
    /// Has the lock, and waits for the journal write with this number to show that it is not behind.
    Claiming(u32),
    /// The journal cannot show that. Until this time, another tab may offer a newer copy.
    Consulting(Millis),
    Owner,
    /// Has stopped work, and keeps the lock until this time for the tab that it has named.
    Offering(TabId, Millis),
}

/// Whether the owner is still there. It is asked, because a hidden tab's timers crawl.
#[derive(Clone, Debug, Default, PartialEq)]
struct Watch {
    due: Millis,
    unanswered: u32,
    /// The owner has nothing to do, and keeps the lock only as the journal lacks what it has.
    is_quiet: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Tabs {
    role: Role,
    lock: Option<LockId>,
    /// Whether this tab has work that it cannot leave to another.
    is_wanted: bool,
    /// The tab that has asked this owner for the thread.
    wanted_by: Option<TabId>,
    offer: Option<Presence>,
    /// Whether it has taken an offer, and so has the latest copy whatever the journal says.
    is_heir: bool,
    /// Whether another tab has been heard to have this thread.
    pub has_company: bool,
    /// Whether this owner has work under way, or due at a known time.
    is_busy: bool,
}

impl Tabs {
    pub fn is_owner(&self) -> bool {
        self.role == Role::Owner
    }

    /// Whether it may write the thread, and not just its inbox.
    pub fn may_write(&self) -> bool {
        matches!(self.role, Role::Claiming(_) | Role::Consulting(_) | Role::Owner)
    }

    /// Whether it neither holds the lock nor waits for it.
    pub fn is_idle(&self) -> bool {
        self.lock.is_none() && matches!(self.role, Role::Mirror | Role::Owner)
    }

    /// Whether its commands have to be posted to another tab.
    pub fn is_shut_out(&self) -> bool {
        matches!(self.role, Role::Waiting(_) | Role::Offering(..))
    }

    pub fn want(&mut self) {
        self.is_wanted = !self.is_owner();
    }

    pub fn unlock(&mut self, env: &mut Env) {
        env.effects.extend(self.lock.take().map(Effect::Unlock));
        (self.role, self.is_heir) = (Role::Mirror, false);
    }

    fn owner_lives(&mut self, env: &Env, is_quiet: bool) {
        if let Role::Waiting(watch) = &mut self.role {
            *watch = Watch { due: env.now.steady + question_ms(env), unanswered: 0, is_quiet };
        }
    }
}

fn question_ms(env: &Env) -> Millis {
    (env.config.settings.takeover_ms / Millis::from(PATIENCE + 1)).max(2)
}

impl Thread {
    /// Whether this tab follows turns, reads, saves and deletes.
    pub(super) fn is_working(&self, env: &Env) -> bool {
        self.tabs.is_owner() && !env.is_closing
    }

    /// Whether another tab is known to be at work on this thread.
    pub(super) fn is_served(&self) -> bool {
        !self.tabs.is_owner() && (self.journal.work().owner.is_some() || self.journal.is_draft())
    }

    /// A thread that the host has not opened may be another backend's.
    pub(super) fn is_ours_to_work(&self, env: &Env) -> bool {
        let is_named = self.journal.work().summary.backend == env.config.backend;
        let has_mail = !self.inbox.is_empty() && !self.is_foreign(env);
        !env.is_closing && (self.is_open || is_named || has_mail)
    }

    /// Whether no other tab can have this thread.
    fn is_private(&self) -> bool {
        self.is_temporary || self.refusal.is_some() || self.journal.is_of_later_release("")
    }

    fn has_cause_to_own(&self, env: &Env) -> bool {
        self.is_ours_to_work(env)
            && (self.tabs.is_wanted
                || !self.inbox.is_empty()
                || self.pushes.are_held()
                || self.is_served()
                || self.is_running()
                || self.has_tool_work(env))
    }

    fn ask_for_lock(&mut self, env: &mut Env, steals: bool) {
        self.tabs.unlock(env);
        if env.has_locks {
            let lock = env.next_number();
            env.effects.push(Effect::Lock { thread_id: self.id.clone(), lock, steals });
            (self.tabs.lock, self.tabs.role) = (Some(lock), Role::Asking);
        } else if steals || self.journal.work().owner.is_none_or(|it| it == NOBODY) {
            self.tabs.role = Role::Claiming(self.journal.require_check());
        } else {
            self.tabs.role = Role::Waiting(Watch::default());
        }
    }

    pub(super) fn lock_changed(&mut self, env: &mut Env, lock: LockId, event: LockEvent) {
        if self.tabs.lock != Some(lock) {
            return;
        }
        match event {
            LockEvent::Taken => self.tabs.role = Role::Waiting(Watch::default()),
            LockEvent::Granted if self.has_cause_to_own(env) => {
                self.tabs.role = Role::Claiming(self.journal.require_check());
            }
            LockEvent::Granted | LockEvent::Stolen => self.resign(env),
            LockEvent::Unsupported => {
                env.has_locks = false;
                self.resign(env);
            }
        }
    }

    /// Another tab has written. With no locks, that is all that tells who the owner is.
    pub(super) fn owner_wrote(&mut self, env: &mut Env) {
        if !env.has_locks {
            self.tabs.unlock(env);
        }
    }

    /// Takes the steps towards ownership that are due. This comes before the owner's work.
    pub(super) fn advance_role(&mut self, env: &mut Env) {
        if self.is_private() && !(self.tabs.is_owner() && self.tabs.lock.is_none()) {
            self.tabs.unlock(env);
            return self.take_over(env);
        }
        if env.is_closing {
            return;
        }
        if self.take_offer(env) {
            self.ask_for_lock(env, true);
            self.tabs.is_heir = true;
        }
        match self.tabs.role {
            Role::Waiting(_) => self.watch_owner(env),
            Role::Offering(tab, until) if env.reached(until) => {
                self.forget_asker(tab);
                self.tabs.role = Role::Claiming(self.journal.require_check());
            }
            _ => {}
        }
        if matches!(self.tabs.role, Role::Claiming(write) if self.journal.is_past(env, write)) {
            // The last owner may have finished, and its last write have been slower than the lock.
            if !self.has_cause_to_own(env) {
                return self.tabs.unlock(env);
            }
            let is_blind = self.journal.has_failed() && self.tabs.has_company && !self.tabs.is_heir;
            let wait = if is_blind { question_ms(env) / 2 } else { 0 };
            self.tabs.role = Role::Consulting(env.now.steady + wait);
            if is_blind {
                self.ask(env, Wish::None);
            }
        }
        if matches!(self.tabs.role, Role::Consulting(until) if env.reached(until)) {
            self.take_over(env);
        }
    }

    fn watch_owner(&mut self, env: &mut Env) {
        // Only a tab that froze while it queued for the lock holds it with no work on record.
        let is_at_work = self.is_served() || self.journal.has_failed();
        let has_work = self.tabs.is_wanted || !self.inbox.is_empty();
        let Role::Waiting(watch) = &mut self.tabs.role else { return };
        if (watch.is_quiet && !has_work) || !env.reached(watch.due) {
            return;
        }
        if watch.unanswered >= PATIENCE {
            return self.ask_for_lock(env, true);
        }
        // Most owners are done in a moment, so the first question does not hurry them.
        let is_first = watch.due == 0;
        watch.unanswered += 1;
        watch.due = env.now.steady + question_ms(env) / if is_at_work { 1 } else { 4 } + 1;
        env.reached(watch.due);
        let wish = match self.tabs.is_wanted {
            _ if is_first => Wish::None,
            _ if self.commands.await_read() || self.has_tool_work(env) => Wish::Soon,
            true => Wish::WhenDone,
            false => Wish::None,
        };
        self.ask(env, wish);
    }

    /// Taking over is the same as picking up after a reload.
    fn take_over(&mut self, env: &mut Env) {
        (self.tabs.role, self.tabs.is_wanted, self.tabs.offer) = (Role::Owner, false, None);
        self.inbox.settle_all();
        if self.is_unsettled() {
            self.activate(env);
        }
        let first = if self.journal.take_is_fresh() { 0 } else { self.tree.awake_range().start };
        for message in self.tree.wake_from(first) {
            if !self.calls.iter().any(|call| call.purpose.saves(message.id())) {
                message.restore_custody(env);
            }
        }
        // The thread changes hands all the time, which is no reason to try again what was given up.
        if !std::mem::replace(&mut self.has_woken, true) {
            self.wake_custody(env);
            self.wake_errands(env);
        }
        self.adopt_strays(env);
    }

    /// Ends all work but the streams that are open, and leaves what only this tab has in the inbox.
    pub(super) fn resign(&mut self, env: &mut Env) {
        if self.tabs.is_owner() {
            self.stand_down(env);
            self.tabs.role = Role::Mirror;
            self.tabs.is_wanted = self.has_stream();
            if self.has_unwritten(env) {
                self.post_leftovers(env, false);
            }
        }
        self.tabs.unlock(env);
    }

    pub(super) fn stand_down(&mut self, env: &mut Env) {
        self.recall_calls(env);
        self.postpone_read(env);
        self.let_go_of_turns(env);
        (self.hooks.asked, self.tabs.wanted_by) = (None, None);
    }

    /// Whether it has something under way that no other tab could go on with.
    fn is_engaged(&self) -> bool {
        self.has_stream()
            || self.has_started_turn()
            || self.hooks.is_busy()
            || self.is_calling(|purpose| purpose.changes_server())
    }

    /// This comes after the owner's work, and before its write.
    pub(super) fn note_workload(&mut self, env: &Env) {
        let has_work = self.is_engaged()
            || self.is_running()
            || !self.calls.is_empty()
            || env.next_deadline.is_some();
        self.tabs.is_busy = !env.is_closing && (has_work || !self.tabs.is_owner());
    }

    /// The owner that the next write names. A tab that only reads leaves no trace.
    pub(super) fn owner_to_write(&self, env: &Env, has_changes: bool) -> Option<TabId> {
        if env.is_closing {
            return self.is_unsettled().then_some(NOBODY);
        }
        let is_named = has_changes || self.journal.work().owner.is_some();
        (self.tabs.is_busy && is_named).then_some(env.tab)
    }

    /// True if the role has changed with no answer to wait for, as it does where there are no locks.
    pub(super) fn seek_lock(&mut self, env: &mut Env) -> bool {
        let is_due = self.tabs.role == Role::Mirror && self.has_cause_to_own(env);
        if is_due {
            self.ask_for_lock(env, false);
        }
        is_due && !env.has_locks
    }

    /// Passes the lock on, or lets go of it. This comes after the write.
    pub(super) fn release_lock(&mut self, env: &mut Env) {
        match self.tabs.role {
            _ if self.is_private() => {}
            Role::Owner => self.leave_if_done(env),
            Role::Claiming(write) if !self.journal.is_past(env, write) => {}
            _ if env.is_closing => self.tabs.unlock(env),
            _ => {}
        }
    }

    fn leave_if_done(&mut self, env: &mut Env) {
        // An owner that gave up a read would ask for the thread back.
        let is_at_leisure =
            self.calls.is_empty() && self.reading.is_idle() && !self.reading.wants_older;
        let asker = self.next_asker(env).filter(|_| !self.commands.await_read());
        let heir = asker.or(self.tabs.wanted_by.filter(|_| is_at_leisure));
        let heir = heir.filter(|_| !self.is_engaged() && self.journal.is_at_rest());
        let is_written = |thread: &Self| thread.journal.is_idle() && !thread.has_unwritten(env);
        if !self.tabs.is_busy && is_written(self) {
            self.tabs.wanted_by = None;
            return self.tabs.unlock(env);
        }
        let heir = heir.filter(|_| self.journal.has_failed() || is_written(self));
        if heir.is_some() {
            self.stand_down(env);
        }
        // What leaves the page without the journal must at least be known to the other tabs.
        let is_urgent = self.journal.take_bypassed(env) || heir.is_some() || env.is_closing;
        if self.journal.has_failed() && (is_urgent || self.tabs.has_company) {
            self.share_draft(env, is_urgent);
        }
        if let Some(tab) = heir.filter(|_| !env.is_closing) {
            let until = env.now.steady + question_ms(env);
            self.tabs.role = Role::Offering(tab, until);
            env.reached(until);
            self.say_here(env, Some(tab));
        }
    }
}
