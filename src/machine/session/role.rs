//! Where this tab stands in the election of a thread's owner.

use super::tab_message::Presence;
use crate::machine::env::Env;
use crate::machine::protocol::{Effect, LockId, Millis, TabId};

/// Stands for the owner of work that a closing tab has left, which any other may take at once.
pub(super) const NOBODY: TabId = 0;

/// How much later than its lock the news of an owner's last write may arrive.
pub const NEWS_DELAY_MS: Millis = 100;

/// How many questions in `takeoverMs` an owner may leave unanswered.
pub(super) const PATIENCE: u32 = 4;

#[derive(Clone, Debug, Default)]
pub(super) enum TabRole {
    #[default]
    Mirror,
    Asking,
    Waiting(Watch),
    /// Has the lock, and waits until this time to hear of the last write of the tab that had it.
    AwaitingNews(Millis),
    /// Has the lock, and waits for the journal write with this number to show that it is not behind.
    Claiming(u32),
    /// The journal cannot show that. Until this time, another tab may offer a newer copy.
    Consulting(Millis),
    Owner,
    /// Has stopped work, and keeps the lock until this time for the tab that it has named.
    Offering(TabId, Millis),
}

/// Whether the owner is still there. It is asked, because a hidden tab's timers crawl.
#[derive(Clone, Debug, Default)]
pub(super) struct Watch {
    pub due: Millis,
    pub unanswered: u32,
    /// The owner has nothing to do, and keeps the lock only as the journal lacks what it has.
    pub is_quiet: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Election {
    pub role: TabRole,
    pub lock: Option<LockId>,
    /// Whether this tab has work that it cannot leave to another.
    pub is_wanted: bool,
    /// The tab that has asked this owner for the thread.
    pub wanted_by: Option<TabId>,
    pub offer: Option<Box<Presence>>,
    /// Whether it has taken an offer, and so has the latest copy whatever the journal says.
    pub is_heir: bool,
    /// Whether another tab has been heard to have this thread.
    pub has_company: bool,
    /// Whether this owner has work under way, or due at a known time.
    pub is_busy: bool,
}

impl Election {
    pub fn is_owner(&self) -> bool {
        matches!(self.role, TabRole::Owner)
    }

    /// Whether it may write the thread, and not just its inbox.
    pub fn may_write(&self) -> bool {
        matches!(self.role, TabRole::Claiming(_) | TabRole::Consulting(_) | TabRole::Owner)
    }

    /// Whether it neither holds the lock nor waits for it.
    pub fn is_idle(&self) -> bool {
        self.lock.is_none() && matches!(self.role, TabRole::Mirror | TabRole::Owner)
    }

    /// Whether its commands have to be posted to another tab.
    pub fn is_shut_out(&self) -> bool {
        matches!(self.role, TabRole::Waiting(_) | TabRole::Offering(..))
    }

    pub fn want(&mut self) {
        self.is_wanted = !self.is_owner();
    }

    pub fn unlock(&mut self, env: &mut Env) {
        if let Some(lock) = self.lock.take() {
            env.emit(Effect::Unlock(lock));
        }
        self.role = TabRole::Mirror;
        self.is_heir = false;
    }

    pub fn owner_lives(&mut self, env: &Env, is_quiet: bool) {
        if let TabRole::Waiting(watch) = &mut self.role {
            *watch = Watch { due: env.steady() + question_ms(env), unanswered: 0, is_quiet };
        }
    }
}

/// How long a tab that waits for the thread leaves between its questions to the owner.
pub fn question_ms(env: &Env) -> Millis {
    (env.settings().takeover_ms / Millis::from(PATIENCE + 1)).max(2)
}
