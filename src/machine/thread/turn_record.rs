//! What the journal keeps of a turn, and what other mechanisms may ask about turns.

use serde::{Deserialize, Serialize};

use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::model::Message;
use crate::machine::protocol::{MessageId, Moment, TabId, TurnId};
use crate::machine::rows::Row;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    Prompt,
    Regenerate,
    /// Carries the answers to a reply's tool calls, and goes on with that reply.
    Continue,
    /// Begun by the server, or on another device.
    Found,
}

/// What is known of the request that starts the turn.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Delivery {
    Queued,
    /// Sent, and it may or may not have arrived.
    Uncertain,
    Accepted,
    /// Waits for the user's retry.
    Parked,
}

/// How far into a turn's pushes the journaled text goes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub epoch: Option<String>,
    pub next: u32,
    pub gap: bool,
    pub carry: Option<u16>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TurnRecord {
    pub id: TurnId,
    pub cause: Cause,
    pub prompt: Option<MessageId>,
    pub reply: MessageId,
    /// The message that `regenerate` named.
    pub target: Option<MessageId>,
    pub options: Json,
    pub began: Moment,
    /// The tab in which the user asked for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asker: Option<TabId>,
    pub delivery: Delivery,
    pub cursor: Option<Cursor>,
    /// Whether its reply is that of whatever was running, with no name or text to show it to be ours.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_presumed: bool,
    /// Whether neither an answer nor an id has yet shown that it runs. Any stream or row makes
    /// `delivery` `Accepted`, though that may be another turn's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unproven: bool,
}

impl TurnRecord {
    pub fn new(env: &Env, id: TurnId, cause: Cause, reply: MessageId, options: Json) -> Self {
        Self {
            id,
            cause,
            prompt: None,
            reply,
            target: None,
            options,
            began: env.now(),
            asker: Some(env.tab()),
            delivery: if cause == Cause::Found { Delivery::Accepted } else { Delivery::Queued },
            cursor: None,
            is_presumed: false,
            is_unproven: cause != Cause::Found,
        }
    }

    pub fn answers(&self, prompt: &MessageId) -> bool {
        self.prompt.as_ref() == Some(prompt)
    }

    pub fn is_queued(&self) -> bool {
        self.delivery == Delivery::Queued
    }

    pub fn is_parked(&self) -> bool {
        self.delivery == Delivery::Parked
    }

    /// The tab that asked for it, if it has yet to be sent.
    pub fn queued_by(&self) -> Option<TabId> {
        self.asker.filter(|_| self.is_queued())
    }

    /// Whether some other tab asked for it no earlier than that one gave a command.
    pub fn is_later_than(&self, tab: TabId, at: Moment) -> bool {
        self.cause != Cause::Found && self.asker != Some(tab) && self.began.wall >= at.wall
    }
}

/// The thread's turns, as the mechanisms that do not run them need to know them.
pub trait TurnStatus {
    /// Whether a turn still stands between this reply and the store.
    fn holds_reply(&self, env: &Env, reply: &Message) -> bool;

    /// The prompts that have a turn.
    fn prompts(&self) -> impl Iterator<Item = &MessageId>;

    /// Whether the read with this number may end a reply that is streaming, with this row.
    fn may_end_by_read(&self, reply: &Message, read: u32, row: &Row) -> bool;
}
