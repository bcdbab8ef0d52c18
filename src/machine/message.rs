//! A message as the machine holds it: its content, and all that is known about it.

use serde::{Deserialize, Serialize};

use super::branches::{Choice, Version};
use super::custody::{Custody, Effort, Stage};
use super::journal::{DeviceCopy, Piece};
use super::segments::Segments;
use super::tools::Tools;
use super::view::Shown;
use super::{Marks, Millis};
use crate::content::{Body, Json, Outcome, Part, Role, UiMessage};

/// How this device came by a message, from the way that tells it most to the one that tells least.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// The user wrote it here, or started its turn here.
    #[default]
    Own,
    /// It streamed in from a turn that began elsewhere.
    Watched,
    Store,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Place {
    /// On the selected line of the tree, which is what the user sees.
    #[default]
    Line,
    /// A version that gave way to the message with this id.
    Aside(String),
    /// Once confirmed, now absent from the store. It returns if its row does.
    #[serde(rename = "hidden")]
    Missing,
    /// A tombstone, with no content left.
    Deleted,
}

/// What the journal keeps about a message besides its content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub server_id: Option<String>,
    /// The ids of its other rows, if the store has one for each step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<String>,
    /// The server's name for the turn that made this reply.
    pub turn_key: Option<String>,
    /// Our name for that turn, once this device has sent it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<String>,
    pub parent: Option<String>,
    /// The messages that this version was made to replace: its sibling, and what follows that.
    #[serde(default)]
    pub replaces: Vec<String>,
    #[serde(default)]
    pub place: Place,
    /// Orders the journal's records. `None` until the tree has numbered it.
    pub position: Option<i64>,
    #[serde(default)]
    pub origin: Origin,
    #[serde(default)]
    pub outcome: Outcome,
    /// Why this prompt's turn is not known to have started.
    pub unsent: Option<String>,
    /// The server has refused this prompt for good, so no later request or save may carry it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_refused: bool,
    /// Of an edit: the server has already cut the thread at the old prompt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_truncated: bool,
    /// When it was found missing, on the wall clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_since: Option<Millis>,
    /// The text as this device received it, if the store has rewritten that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub received: Option<String>,
    /// Whether the server has been asked for this reply, so that a row of it could exist.
    #[serde(default)]
    pub is_requested: bool,
    /// How many numbered pushes its text accounts for, whichever tab or turn took them.
    #[serde(default)]
    pub pushes: u32,
    #[serde(default, skip_serializing_if = "Piece::is_unbroken")]
    pub piece: Piece,
    /// Of a tombstone whose row has no known id: the length and a hash of the text that it had.
    pub trace: Option<i64>,
    pub segments: Option<Segments>,
    /// The types of the parts that its row lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub local_only: Vec<String>,
    /// The finish reason and the usage that its stream gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    #[serde(default, skip_serializing_if = "Choice::is_unchosen")]
    pub choice: Choice,
    #[serde(default, skip_serializing_if = "Tools::is_unused")]
    pub tools: Tools,
    #[serde(default)]
    pub custody: Custody,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub header: Header,
    pub body: Body,
    pub effort: Effort,
    pub device: DeviceCopy,
    pub shown: Option<Shown>,
    /// How many data chunks of its present turn this page has handed to the host.
    pub data_told: usize,
}

impl Header {
    pub fn is_aside(&self) -> bool {
        matches!(self.place, Place::Aside(_))
    }
}

impl Message {
    pub fn new(content: UiMessage, header: Header) -> Self {
        Self {
            header,
            body: Body::new(content),
            effort: Effort::default(),
            device: DeviceCopy::default(),
            shown: None,
            data_told: 0,
        }
    }

    /// A reply that is expected. It is not shown until it has content.
    pub fn placeholder(id: String, parent: Option<String>, origin: Origin) -> Self {
        let header = Header { parent, origin, outcome: Outcome::Streaming, ..Header::default() };
        Self::new(UiMessage::new(id, Role::Assistant, Vec::new()), header)
    }

    pub fn id(&self) -> &str {
        &self.body.id
    }

    /// The id that requests carry.
    pub fn store_id(&self) -> &str {
        self.header.server_id.as_deref().unwrap_or(self.id())
    }

    pub fn is_called(&self, id: &str) -> bool {
        self.id() == id || self.store_id() == id
    }

    pub fn is_reply(&self) -> bool {
        self.body.role == Role::Assistant
    }

    pub fn is_streaming(&self) -> bool {
        self.header.outcome == Outcome::Streaming
    }

    pub fn stage(&self) -> Stage {
        self.header.custody.stage
    }

    pub fn is_confirmed(&self) -> bool {
        self.stage() == Stage::Confirmed
    }

    pub fn is_on_line(&self) -> bool {
        self.header.place == Place::Line
    }

    pub fn is_placeholder(&self) -> bool {
        let is_settled = matches!(self.stage(), Stage::Confirmed | Stage::Released);
        self.is_reply() && !is_settled && self.body.is_blank() && self.shown.is_none()
    }

    /// Whether it is part of the history that a turn is given.
    pub fn is_in_history(&self) -> bool {
        self.is_on_line() && !self.is_placeholder()
    }

    /// A generation that fails at once often leaves an empty row. That is not worth a bubble.
    pub fn is_visible(&self) -> bool {
        let is_empty_row =
            self.header.origin == Origin::Store && self.is_reply() && self.body.is_blank();
        self.is_in_history() && !is_empty_row
    }

    /// Whether it is on screen, and no store is known to hold it.
    pub fn is_unstored(&self) -> bool {
        self.is_visible() && !self.is_borrowed() && !self.is_in_good_hands()
    }

    /// A prompt whose turn never began shows as unsaved even if it is stored.
    pub fn is_unsaved(&self) -> bool {
        let is_unsent = self.is_visible() && self.header.unsent.is_some();
        (self.is_unstored() || is_unsent) && !self.header.custody.is_accepted
    }

    /// Whether it says something that would be gone if this device forgot it.
    pub fn is_only_here(&self) -> bool {
        let has_local_text = self.header.local_only.iter().any(|kind| kind == "text");
        let is_held_elsewhere = self.is_on_line()
            && !has_local_text
            && (self.is_borrowed() || self.is_confirmed())
            && self.stage() != Stage::OnDevice;
        !is_held_elsewhere && self.stage() != Stage::Released && !self.body.is_blank()
    }

    fn is_in_good_hands(&self) -> bool {
        matches!(self.stage(), Stage::Confirmed | Stage::OnDevice | Stage::Released)
    }

    /// Whether no step of [`super::thread::Thread::advance`] has anything to do for it.
    pub fn may_sleep(&self) -> bool {
        let Self { header, effort, .. } = self;
        let may_be_swept = !self.is_on_line() && !effort.rows.is_empty() && !effort.is_swept;
        let is_sought = effort.search.is_some() || header.trace.is_some();
        self.is_in_good_hands()
            && header.unsent.is_none()
            && self.is_at_rest_on_device()
            && !(self.is_streaming() || may_be_swept || is_sought)
            && !(self.is_in_history() && self.has_open_calls())
            && !(header.choice.is_under_way() || header.tools.is_running())
    }

    pub fn needs_row(&self, row: &str) -> bool {
        // The row of that id may hold another version, which we have no way to overwrite.
        let is_given_up = self.effort.was_absent && self.header.custody.is_unsaved;
        self.is_on_line()
            && self.stage() != Stage::Released
            && self.store_id() == row
            && !is_given_up
    }

    pub fn is_edit(&self) -> bool {
        !self.is_reply() && !self.header.replaces.is_empty()
    }

    /// The message as a server should see it.
    pub fn to_row(&self) -> UiMessage {
        let mut row = (*self.body).clone();
        row.id = self.store_id().to_owned();
        // Until a reply has gone on, it is as whole as its last turn left it.
        let tools = &self.header.tools;
        let is_as_it_stood = tools.round > 0 && !tools.has_hole && self.is_untouched();
        let outcome =
            Some(self.header.outcome).filter(|it| *it != Outcome::Complete && !is_as_it_stood);
        // Another device may have watched this turn, and know it by nothing else.
        let turn_key = self.header.turn_key.clone();
        Marks { outcome, turn_key, ..Marks::default() }.attach(&mut row);
        row
    }

    pub fn close_parts(&mut self) {
        if self.header.outcome == Outcome::Stopped {
            self.abandon_calls();
        }
        for index in 0..self.body.parts.len() {
            if self.body.parts[index].is_open(self.header.outcome == Outcome::Complete) {
                self.body.edit_part(index, Part::close);
            }
        }
    }

    pub fn clear_content(&mut self) {
        self.body.replace(UiMessage::new(String::new(), self.body.role, Vec::new()));
    }

    /// Forgets what it said, here and in the journal, and owes the store nothing more.
    pub fn erase(&mut self) {
        self.clear_content();
        self.header.segments = None;
        self.header.local_only.clear();
        self.header.received = None;
        self.header.tools = Tools::default();
        self.header.unsent = None;
        self.header.custody = Custody { stage: Stage::Released, ..Custody::default() };
        self.effort = Effort::default();
    }
}
