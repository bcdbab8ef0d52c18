//! The events that every format and every backend is translated into.

use serde::Deserialize;

use crate::content::{Fragment, Json, Object, Outcome};

/// One step of a reply.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(tag = "type", optional_fields))]
pub enum ReplyEvent {
    Start {
        /// The id that the store will give the reply. Leave it out if the store makes another.
        message_id: Option<String>,
    },
    /// Extends the text part that `id` names, or adds it.
    TextDelta {
        id: Option<String>,
        delta: Fragment,
    },
    ReasoningDelta {
        id: Option<String>,
        delta: Fragment,
    },
    /// Adds a part, or updates the one that `id`, its `toolCallId` or its own `id` names.
    Part {
        id: Option<String>,
        #[cfg_attr(test, ts(type = "{ type: string; [field: string]: unknown }"))]
        part: Object,
    },
    /// Merged deeply into the reply's metadata.
    Metadata {
        metadata: Json,
    },
    /// Takes back the parts after the last `step-start`.
    ResetStep {},
    /// Takes back everything: the server has begun the reply again.
    Restart {},
    /// One of `total` pieces that the reply is stored in, counted from 0.
    Segment {
        index: usize,
        total: usize,
        text: Fragment,
    },
    Finish(Ending),
    Error {
        message: String,
    },
    /// The server withholds the reply. Its text is erased.
    Retract {},

    /// Adds a part even if an earlier one had this `id`.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    Open {
        id: String,
        part: Object,
    },
    /// Updates a tool call, and removes the fields that its new state has no use for.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    Tool {
        part: Object,
        unset: &'static [&'static str],
    },
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    ToolInputDelta {
        call_id: String,
        delta: Fragment,
    },
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    Revise {
        how: Revision,
        id: String,
        part: Object,
    },
    /// Takes back the text parts after this many.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    KeepTexts(usize),
    /// The stream goes on after its end marker, and needs another.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    Reopen,
    /// The server has no more to send. After a closed part, it stands in for the end marker.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    Done,
    /// The finish reason and the usage.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    Summary(Json),
    /// The name under which the server can resume or stop this turn.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    TurnKey(String),
    /// The stream is in another format, as this sentence explains.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    OtherFormat(String),
    /// An event was lost because it could not be decoded, for this reason.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    Unreadable(String),
    /// An event was not decoded, because it has more bytes than one may.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    Oversized,
}

/// How to change the part that an id, or the part's own identity, names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Revision {
    /// Merges each field deeply into the part's, if there is such a part.
    Merge,
    /// Merges into the part of its type with this number, whatever its id, or else adds it.
    Nth(usize),
    /// Adds it, unless it is there.
    IfNew,
    /// Updates a call, unless it has its result.
    IfUnanswered,
    /// Parses a call's input. Unless `is_whole`, it counts as complete only if it is a JSON object.
    EndInput { is_whole: bool },
}

/// How the server says that a turn ended.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Ending {
    /// The whole text of the reply. It replaces what was streamed, and so mends missed events.
    pub text: Option<Fragment>,
    pub segment_total: Option<usize>,
    /// `'complete'` unless given.
    #[cfg_attr(test, ts(type = "'complete' | 'interrupted' | 'stopped' | 'failed'", optional))]
    pub outcome: Option<Outcome>,
}

impl ReplyEvent {
    /// Whether it comes from a model at work, unlike the data that a server may append at the end.
    pub fn is_generated(&self) -> bool {
        use ReplyEvent::*;
        matches!(self, Open { .. } | TextDelta { .. } | ReasoningDelta { .. } | Tool { .. })
    }

    /// Whether applying it twice is the same as applying it once.
    pub fn can_be_repeated(&self) -> bool {
        use ReplyEvent::*;
        matches!(self, Segment { .. } | Finish(_) | Error { .. } | Retract {})
    }

    /// Reads an event that a backend made.
    pub fn from_json(json: &Json, max_bytes: usize) -> Self {
        if json.text().len() > max_bytes {
            return Self::Oversized;
        }
        json.parse().unwrap_or_else(|error| Self::Unreadable(error.to_string()))
    }
}
