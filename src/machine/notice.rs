//! What the host is told of failures and repairs.

use serde::Serialize;

use super::env::{Env, Link};
use super::{Code, Effect, Failure, Signal};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Notice {
    #[serde(rename = "type")]
    pub kind: NoticeKind,
    /// Of a setback or a recovery.
    pub subject: Option<Subject>,
    /// Empty if it concerns all threads.
    pub thread_id: String,
    pub message_id: Option<String>,
    pub error: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum NoticeKind {
    Error,
    Interrupted,
    Retrying,
    Unsaved,
    Repaired,
    Setback,
    Recovered,
    Vanished,
    Rewritten,
    Withheld,
}

/// What has had a setback, or has recovered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Subject {
    Reply,
    Save,
    Read,
    Stop,
    Delete,
    Storage,
    Auth,
    Connection,
}

impl Env {
    pub fn notify(
        &mut self,
        kind: NoticeKind,
        thread_id: &str,
        message_id: Option<&str>,
        error: Option<&Failure>,
    ) {
        self.tell(kind, None, thread_id, message_id, error);
    }

    /// A failure that the machine goes on from by itself.
    pub fn setback(&mut self, of: Subject, thread: &str, message: Option<&str>, error: &Failure) {
        self.tell(NoticeKind::Setback, Some(of), thread, message, Some(error));
    }

    pub fn recovered(&mut self, subject: Subject, thread_id: &str, message_id: Option<&str>) {
        self.tell(NoticeKind::Recovered, Some(subject), thread_id, message_id, None);
    }

    /// Tells of an outage once, though both the browser and the backend may signal it.
    pub fn notify_of_connection(&mut self, signal: Signal) {
        let is_cut = !self.is_online() || self.link == Link::Down;
        let problem = match signal {
            Signal::Offline => "The browser is offline.",
            Signal::Disconnected => "The backend's channel is down.",
            _ => "",
        };
        if is_cut && !self.is_cut && !problem.is_empty() {
            self.is_cut = true;
            self.setback(Subject::Connection, "", None, &Failure::new(Code::Transient, problem));
        } else if !is_cut && std::mem::take(&mut self.is_cut) {
            self.recovered(Subject::Connection, "", None);
        }
    }

    fn tell(
        &mut self,
        kind: NoticeKind,
        subject: Option<Subject>,
        thread_id: &str,
        message_id: Option<&str>,
        error: Option<&Failure>,
    ) {
        self.effects.push(Effect::Notify(Notice {
            kind,
            subject,
            thread_id: thread_id.to_owned(),
            message_id: message_id.map(str::to_owned),
            error: error.cloned(),
        }));
    }
}
