//! Several tabs on one thread. All of them show it, read the store and take the user's commands.
//! Only the one that holds its lease follows turns, saves and deletes.
//!
//! The lease is claimed by a journal write, so a tab that has lost it learns so at its next write,
//! before any call that changes the server. Taking over is the same as picking up after a reload.

mod news;

use serde::{Deserialize, Serialize};

use super::custody::Stage;
use super::env::Env;
use super::message::Message;
use super::thread::Thread;
use super::{Effect, Millis};
pub use news::{Change, News};

pub type TabId = u32;

/// Each question has a stuck holder try its journal again, which must not go on for ever.
const MAX_STUCK_ANSWERS: u32 = 60;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    /// `None` once the holder has closed.
    holder: Option<TabId>,
    activity: Activity,
}

/// What the holder is doing, which says what would be lost by taking the lease from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Activity {
    #[default]
    Idle,
    /// It has timers or reads, which any tab could have in its place.
    Working,
    /// It has a turn running, or a call out that changes the server.
    Engaged,
    /// It has a stream open, or is asking for one. That may be the only one there will be.
    Receiving,
}

#[derive(Clone, Debug, Default)]
pub struct Tabs {
    /// Whether this tab does the work: it holds the lease, or has no journal to claim it in.
    pub is_working: bool,
    /// This tab wants the lease, and would take it from a holder doing this much.
    wish: Option<Activity>,
    watch: Watch,
}

/// Whether another tab that has work is still at it.
#[derive(Clone, Debug, Default)]
struct Watch {
    /// When to ask it, or to give it up if it has been asked.
    due: Option<Millis>,
    is_asked: bool,
    is_gone: bool,
    /// How often it has said that it is stuck, since this tab last wanted something done.
    stuck_answers: u32,
    awaited: Option<TabId>,
}

impl Tabs {
    pub fn wish(&mut self, up_to: Activity) {
        self.watch.stuck_answers = 0;
        if !self.is_working && self.wish < Some(up_to) {
            self.wish = Some(up_to);
        }
    }
}

impl Lease {
    fn is_busy_in(self, tab: TabId) -> bool {
        self.holder == Some(tab) && self.activity > Activity::Idle
    }
}

impl Thread {
    fn lease(&self) -> Lease {
        self.journal.work().lease
    }

    /// Whether other tabs may be counting on this one.
    pub(super) fn is_relied_on(&self, env: &Env) -> bool {
        self.lease().is_busy_in(env.tab)
            || self.journal.lease_in_flight().is_some_and(|lease| lease.is_busy_in(env.tab))
    }

    /// Whether another tab is at work on this thread.
    pub(super) fn is_served(&self) -> bool {
        !self.tabs.is_working && self.lease().activity > Activity::Idle
    }

    /// A thread that the host has not opened may be another backend's.
    pub(super) fn is_ours_to_work(&self, env: &Env) -> bool {
        !env.is_closing
            && (self.is_open || self.journal.work().summary.backend == env.config.backend)
    }

    fn may_claim(&self, env: &Env) -> bool {
        let Lease { holder, activity } = self.lease();
        let is_abandoned =
            activity > Activity::Idle && (holder.is_none() || self.tabs.watch.is_gone);
        self.is_ours_to_work(env) && (is_abandoned || self.tabs.wish >= Some(activity))
    }

    pub(super) fn advance_lease(&mut self, env: &mut Env) {
        // A holder with any of this to do would not say that it is idle.
        let is_pressing = |it: &Message| match it.stage() {
            Stage::Waiting => it.is_visible() && it.header.unsent.is_none(),
            Stage::WriteDue | Stage::Writing => self.journal.has_failed() && it.is_on_line(),
            stage => stage == Stage::Looking,
        };
        let has_work = self.is_running()
            || self.has_tool_work(env)
            || self.tree.awake().iter().any(is_pressing);
        if has_work && env.is_online() && !self.is_served() {
            self.tabs.wish(Activity::Idle);
        }
        if env.is_closing || self.tabs.is_working {
            return;
        }
        let is_holder = self.lease().holder == Some(env.tab);
        if !is_holder && self.is_served() && self.is_ours_to_work(env) {
            self.watch_holder(env);
        }
        let is_alone = self.journal.has_failed()
            && (self.may_claim(env) || self.tabs.wish > Some(Activity::Idle));
        if is_holder || is_alone {
            self.take_over(env);
        }
    }

    fn watch_holder(&mut self, env: &mut Env) {
        let (holder, generation) = (self.lease().holder, self.journal.generation());
        let watch = &mut self.tabs.watch;
        if let Some(tab) = holder.filter(|_| watch.awaited != holder && !watch.is_gone) {
            watch.awaited = holder;
            env.effects.push(Effect::AwaitExit { thread_id: self.id.clone(), tab, generation });
        }
        // It is asked, and not expected to report, because a hidden tab's timers crawl.
        let next = env.now.steady + (env.config.settings.takeover_ms / 2).max(1);
        if watch.stuck_answers >= MAX_STUCK_ANSWERS || !env.reached(*watch.due.get_or_insert(next))
        {
            return;
        }
        watch.is_gone |= watch.is_asked;
        if !watch.is_gone {
            (watch.due, watch.is_asked) = (Some(next), true);
            env.reached(next);
            env.broadcast(&News::Ask(self.id.clone()));
        }
    }

    /// The word may be old. It counts only if nothing has been written since we began to wait.
    pub(super) fn holder_left(&mut self, generation: i64) {
        self.tabs.watch.awaited = None;
        self.tabs.watch.is_gone |= generation == self.journal.generation();
    }

    fn holder_lives(&mut self) {
        self.tabs.watch = Watch { awaited: self.tabs.watch.awaited, ..Watch::default() };
    }

    /// The lease as this tab's next write should leave it.
    pub(super) fn lease_to_write(&self, env: &Env, has_changes: bool) -> Lease {
        let lease = self.lease();
        let is_unsettled = self.is_unsettled();
        let pending = if is_unsettled { Activity::Working } else { Activity::Idle };
        // Opening a thread that has nothing in it leaves no record.
        let has_cause = is_unsettled
            || self.has_tool_work(env)
            || has_changes
            || self.wants_scout
            || self.pushes.are_held();
        let is_unheld = self.is_open && has_changes && lease.activity == Activity::Idle;
        let activity = match self.tabs.is_working {
            _ if env.is_closing && lease.holder == Some(env.tab) => {
                return Lease { holder: None, activity: pending };
            }
            _ if env.is_closing => return lease,
            true if self.engagement() > Activity::Idle => self.engagement(),
            true if env.next_deadline.is_some() || !self.calls.is_empty() => pending,
            true => Activity::Idle,
            false if is_unheld || (self.may_claim(env) && (has_cause || self.is_served())) => {
                pending
            }
            false => return lease,
        };
        Lease { holder: Some(env.tab), activity }
    }

    fn engagement(&self) -> Activity {
        if self.has_stream() {
            Activity::Receiving
        } else if self.has_started_turn()
            || self.hooks.is_busy()
            || self.is_calling(|purpose| purpose.changes_server())
        {
            Activity::Engaged
        } else {
            Activity::Idle
        }
    }

    /// Another tab has written. This comes before its changes are merged.
    pub(super) fn lease_changed(&mut self, env: &mut Env, was_served: bool) {
        // The holder has finished with these, though their turn may have left no message.
        if was_served && !self.is_served() {
            self.pushes = Default::default();
        }
        self.recall_calls(env);
        self.holder_lives();
        let lease = self.lease();
        if !self.tabs.is_working || lease.holder == Some(env.tab) {
            return;
        }
        // A stream that is dropped may be gone for good, so a tab that has one takes the lease back.
        let is_needed = self.engagement() > lease.activity;
        if !is_needed && !self.has_unrecorded_stream() {
            // The other tab cannot take on work that has not reached the journal.
            let was_busy = self.deadline.is_some() && self.is_unsettled();
            self.stand_down(env);
            self.tabs.wish = was_busy.then_some(Activity::Idle);
        }
    }

    fn take_over(&mut self, env: &mut Env) {
        self.tabs = Tabs { is_working: true, ..Tabs::default() };
        self.activate(env);
        for message in self.tree.iter_mut() {
            message.restore_custody(env);
        }
        // The lease changes hands all the time, which is no reason to try again what was given up.
        if !std::mem::replace(&mut self.has_woken, true) {
            self.wake_custody(env);
            self.wake_errands(env);
        }
        self.adopt_strays(env);
        self.wants_scout |= self.ends_interrupted(env);
    }

    pub(super) fn stand_down(&mut self, env: &mut Env) {
        self.tabs = Tabs::default();
        self.recall_calls(env);
        self.let_go_of_turns(env);
    }
}
