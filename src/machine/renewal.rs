//! Expired credentials: pause every call, have the host renew them once, and go on.
//!
//! A call that was denied did nothing, so it is safe to repeat as it was, and spends no attempt.

use super::calls::{Progress, Purpose};
use super::custody::Stage;
use super::env::Env;
use super::thread::Thread;
use super::{Code, Effect, Failure, Subject};

#[derive(Clone, Debug, Default)]
pub struct Renewal {
    /// How many have succeeded.
    pub count: u32,
    state: State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Possible,
    Running,
    /// The host may have asked the user, who should not be asked again until they do something.
    Failed,
}

impl Renewal {
    pub fn is_running(&self) -> bool {
        self.state == State::Running
    }

    pub fn end(&mut self, is_renewed: bool) {
        self.count += u32::from(is_renewed);
        self.state = if is_renewed { State::Possible } else { State::Failed };
    }

    pub fn allow(&mut self) {
        if self.state == State::Failed {
            self.state = State::Possible;
        }
    }
}

impl Thread {
    /// False if the failure stands.
    pub(super) fn pause_for_renewal(
        &mut self,
        env: &mut Env,
        index: usize,
        failure: &Failure,
    ) -> bool {
        let call = &self.calls[index];
        let Progress::Sent { renewals, .. } = call.progress else { return false };
        // While it was out, its message may have been removed, or another tab have taken over.
        let is_wanted = match &call.purpose {
            Purpose::Save { id, .. } => {
                let is_writing = self.tree.find(id).is_some_and(|it| it.stage() == Stage::Writing);
                is_writing && self.tabs.is_owner()
            }
            _ => true,
        };
        if failure.code != Code::Auth
            || !is_wanted
            || call.request.is_none()
            || env.renewal.state == State::Failed
        {
            return false;
        }
        // If it went out before the last renewal, the present credentials have not been tried.
        if renewals == env.renewal.count && !env.renewal.is_running() {
            env.renewal.state = State::Running;
            env.setback(Subject::Auth, "", None, failure);
            env.effects.push(Effect::RenewAuth);
        }
        self.wait_for_journal(index);
        self.calls[index].denial = Some(failure.clone());
        true
    }

    pub(super) fn renewal_ended(&mut self, env: &mut Env, is_renewed: bool) {
        let held = self.calls.iter().filter(|call| !call.is_sent());
        for id in held.map(|call| call.id).collect::<Vec<_>>() {
            let Some(index) = self.calls.iter().position(|call| call.id == id) else { continue };
            match self.calls[index].denial.clone().filter(|_| !is_renewed) {
                Some(denial) => self.answered(env, id, Err(denial)),
                // Another tab may have taken over during the pause.
                None => self.wait_for_journal(index),
            }
        }
    }
}
