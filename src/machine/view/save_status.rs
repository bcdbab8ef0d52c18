//! What a snapshot says of a message's way into the store.

use crate::machine::env::Env;
use crate::machine::journal::Journal;
use crate::machine::model::{Header, Message, Save};
use crate::machine::protocol::{SaveAction, SaveCode, SaveState, SaveStatus};
use crate::machine::thread::Access;

const MISSING: &str = "The store no longer has this message.";

/// What the thread as a whole allows.
#[derive(Clone, Copy)]
pub enum Standing {
    Open,
    /// The server has denied it, so nothing is sent or saved until a read succeeds.
    Denied,
    /// It is another backend's, and refuses every command.
    Refused,
}

impl Standing {
    pub fn of(access: &Access) -> Self {
        match access.refusal() {
            Some(_) => Self::Refused,
            None if access.is_revoked() => Self::Denied,
            None => Self::Open,
        }
    }

    pub(super) fn restrict(self, mut status: SaveStatus) -> SaveStatus {
        match self {
            Self::Refused => status.actions.clear(),
            Self::Denied if status.state == SaveState::Unsaved => {
                status.code = Some(SaveCode::Denied);
                if status.actions.first() == Some(&SaveAction::Retry) {
                    status.actions.remove(0);
                }
            }
            _ => {}
        }
        status
    }
}

pub fn save_status(env: &Env, journal: &Journal, message: &Message) -> SaveStatus {
    let Header { save, unsent, local_only, .. } = message.header();
    let recorded = |state| (save.code, (state, save.reason.as_deref()));
    let (code, (state, reason)) = match save.state() {
        _ if save.is_accepted => (save.code, (SaveState::Accepted, None)),
        _ if message.is_missing() => (SaveCode::Missing, (SaveState::Unsaved, Some(MISSING))),
        _ if unsent.is_some() => (SaveCode::NotSent, (SaveState::Unsaved, unsent.as_deref())),
        Save::OnDevice if !env.policy().has_store => {
            let code =
                if env.policy().is_temporary { SaveCode::Temporary } else { SaveCode::Storage };
            (code, journal.save_state(message, env))
        }
        Save::Confirmed | Save::Deleted => (save.code, (SaveState::Confirmed, None)),
        _ if save.is_unsaved => recorded(SaveState::Unsaved),
        _ if save.failures > 0 => recorded(SaveState::Retrying),
        _ => recorded(SaveState::Pending),
    };
    let is_unsaved = state == SaveState::Unsaved;
    SaveStatus {
        state,
        on_device: journal.protects(message),
        code: (is_unsaved || reason.is_some()).then_some(code),
        reason: reason.map(str::to_owned),
        actions: if is_unsaved { actions(env, journal, message, code) } else { Vec::new() },
        local_only: (!local_only.is_empty()).then(|| local_only.clone()),
    }
}

fn actions(env: &Env, journal: &Journal, message: &Message, code: SaveCode) -> Vec<SaveAction> {
    let can_save = env.policy().can_save && !message.header().is_refused;
    let can_retry = match code {
        SaveCode::NotSent | SaveCode::Unverified => true,
        SaveCode::Temporary => return Vec::new(),
        SaveCode::Denied => false,
        SaveCode::Storage => !journal.is_disabled(),
        // A save that may insert would leave the wrong row, and add another.
        SaveCode::Mismatch => can_save && message.keeping(env).idempotent && !message.is_edit(),
        _ => can_save,
    };
    let is_missing = code == SaveCode::Missing;
    let mut actions = Vec::new();
    actions.extend(can_retry.then_some(SaveAction::Retry));
    actions.extend((!is_missing && !message.awaits_turn()).then_some(SaveAction::Accept));
    actions.extend((is_missing || message.can_discard(env)).then_some(SaveAction::Discard));
    actions
}
