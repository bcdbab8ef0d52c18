//! A message as the machine holds it, and what can be asked of it.

use std::sync::Arc;

use super::device_copy::DeviceCopy;
use super::header::{Header, Origin, Visibility};
use super::save_state::{Hold, Save, SaveProgress, SaveRecord};
use crate::content::{Body, Outcome, Part, Role, UiMessage};
use crate::machine::env::Env;
use crate::machine::protocol::{Keeping, Marks, MessageId, MessageStatus};

/// The reason of an unsent prompt whose turn has not failed.
pub const STOPPED_UNSENT: &str = "This message was stopped before it was sent.";

#[derive(Clone, Debug)]
#[repr(C)]
pub struct Message {
    pub(super) id: MessageId,
    /// How many data chunks of its present turn this page has handed to the host.
    pub(super) data_told: usize,
    pub(super) header: Header,
    pub(super) body: Body,
    pub(super) progress: SaveProgress,
    pub(super) device: DeviceCopy,
    pub(super) shown: Option<Shown>,
}

/// How a message was last handed out.
#[derive(Clone, Debug)]
pub struct Shown {
    pub index: usize,
    pub status: MessageStatus,
}

impl Message {
    pub fn new(content: UiMessage, header: Header) -> Self {
        Self::sharing(Arc::new(content), header)
    }

    pub(super) fn sharing(content: Arc<UiMessage>, header: Header) -> Self {
        Self {
            id: content.id.as_str().into(),
            header,
            progress: SaveProgress::default(),
            body: Body::new(content),
            device: DeviceCopy::default(),
            shown: None,
            data_told: 0,
        }
    }

    /// A reply that is expected. It is not shown until it has content.
    pub fn placeholder(id: String, parent: Option<MessageId>, origin: Origin) -> Self {
        let header = Header { parent, origin, outcome: Outcome::Streaming, ..Header::default() };
        Self::new(UiMessage::new(id, Role::Assistant, Vec::new()), header)
    }

    /// The same message, with nothing of what this page has done for it.
    pub fn detached(&self) -> Self {
        Self::sharing(self.body.shared(), self.header.clone())
    }

    pub fn id(&self) -> &MessageId {
        &self.id
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn body(&self) -> &Body {
        &self.body
    }

    pub fn content(&self) -> UiMessage {
        (*self.body).clone()
    }

    pub fn save(&self) -> Save {
        self.header.save.state()
    }

    pub fn save_record(&self) -> &SaveRecord {
        &self.header.save
    }

    pub fn progress(&self) -> &SaveProgress {
        &self.progress
    }

    pub fn device(&self) -> &DeviceCopy {
        &self.device
    }

    pub fn shown(&self) -> Option<&Shown> {
        self.shown.as_ref()
    }

    pub fn data_told(&self) -> usize {
        self.data_told
    }

    pub fn outcome(&self) -> Outcome {
        self.header.outcome
    }

    pub fn origin(&self) -> Origin {
        self.header.origin
    }

    pub fn parent(&self) -> Option<&MessageId> {
        self.header.parent.as_ref()
    }

    /// The id that all its versions have in common, if it has more than one.
    pub fn first_version(&self) -> Option<&MessageId> {
        self.header.version.as_ref().map(|version| &version.of)
    }

    pub fn keeping(&self, env: &Env) -> Keeping {
        env.policy().keeping(self.body.role)
    }

    /// The id that requests carry.
    pub fn store_id(&self) -> &str {
        self.header.row_id.as_deref().unwrap_or(&self.id)
    }

    /// Whether this is its id, here or in the store.
    pub fn is_called(&self, id: &str) -> bool {
        self.id == *id || self.store_id() == id
    }

    pub fn is_reply(&self) -> bool {
        self.body.role == Role::Assistant
    }

    pub fn is_streaming(&self) -> bool {
        self.header.outcome == Outcome::Streaming
    }

    pub fn is_confirmed(&self) -> bool {
        self.save() == Save::Confirmed
    }

    pub fn is_on_line(&self) -> bool {
        self.header.visibility == Visibility::OnLine
    }

    pub fn is_placeholder(&self) -> bool {
        let is_settled = matches!(self.save(), Save::Confirmed | Save::Deleted);
        !is_settled && self.is_reply() && self.body.is_blank() && self.shown.is_none()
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
        !self.save().is_settled() && !self.is_remote_row() && self.is_visible()
    }

    /// A prompt whose turn never began shows as unsaved even if it is stored.
    pub fn is_unsaved(&self) -> bool {
        let is_unsent = self.is_unsent() && self.is_visible();
        (self.is_unstored() || is_unsent) && !self.header.save.is_accepted
    }

    /// Whether it says something that would be gone if this device forgot it.
    pub fn is_only_here(&self) -> bool {
        let has_local_text = self.header.local_only.iter().any(|kind| kind == "text");
        let is_held_elsewhere = self.is_on_line()
            && !has_local_text
            && (self.is_remote_row() || self.is_confirmed())
            && self.save() != Save::OnDevice;
        !is_held_elsewhere && !self.is_deleted() && !self.body.is_blank()
    }

    pub fn needs_row(&self, row: &str) -> bool {
        // The row of that id may hold another version, which we have no way to overwrite.
        let is_given_up = self.progress.was_absent && self.header.save.is_unsaved;
        self.is_on_line() && !self.is_deleted() && self.store_id() == row && !is_given_up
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
        let lacks_some = tools.has_hole || (tools.was_cut && !self.is_streaming());
        let is_as_it_stood = tools.round > 0 && !lacks_some && self.is_untouched();
        let outcome = Some(self.header.outcome)
            .filter(|outcome| *outcome != Outcome::Complete && !is_as_it_stood);
        // Another device may have watched this turn, and know it by nothing else.
        let turn_key = self.header.turn_key.as_ref().map(String::from);
        Marks { outcome, turn_key, ..Marks::default() }.attach(&mut row);
        row
    }

    pub fn is_unsent(&self) -> bool {
        self.header.unsent.is_some()
    }

    /// Hiding a row that stays in the store would leave the model with more than the user sees.
    pub fn can_discard(&self, env: &Env) -> bool {
        let is_stored = self.is_confirmed() || !self.progress.rows.is_empty();
        !is_stored || !env.policy().has_store || env.policy().can_delete_rows
    }

    /// Whether the user stopped it when it had only the app's data parts, such as a title.
    pub fn was_stopped_before_speaking(&self) -> bool {
        let is_silent = |part: &Part| part.is_blank() || part.kind.starts_with("data-");
        self.outcome() == Outcome::Stopped && self.body.parts.iter().all(is_silent)
    }

    /// Whether it is still to be seen what the store will have of it.
    pub fn awaits_turn(&self) -> bool {
        self.save() == Save::Waiting && !self.is_unsent()
    }

    pub fn is_deleted(&self) -> bool {
        self.save() == Save::Deleted
    }

    /// Whether it is only a copy of a row, of which the device has never had more.
    pub fn is_remote_row(&self) -> bool {
        let SaveRecord { rewrite_if_missing, was_confirmed, .. } = self.header.save;
        self.header.origin == Origin::Store && !rewrite_if_missing && !was_confirmed
    }

    /// Whether it belongs in the snapshot's `missing`.
    pub fn is_missing(&self) -> bool {
        self.header.visibility == Visibility::Missing && self.is_only_here()
    }

    pub fn has_work(&self) -> bool {
        match self.save() {
            Save::Waiting => self.header.unsent.is_none(),
            Save::Verifying | Save::Writing => true,
            Save::WriteDue => self.is_on_line(),
            Save::Resting => self.is_on_line() && self.header.save.hold == Some(Hold::UntilWake),
            _ => false,
        }
    }

    /// Whether the store has it, or has said so and not yet been shown to be wrong.
    pub fn is_delivered(&self) -> bool {
        self.save().is_settled() || self.progress.is_acknowledged
    }

    /// Whether a request has to wait until its row is found, or is known to be absent. A confirmed
    /// one may have been deleted, and a server that merges by id would store an unnamed one again.
    pub fn is_in_doubt(&self) -> bool {
        let Header { row_id, outcome, save, .. } = &self.header;
        let awaits_id = self.is_reply()
            && row_id.is_none()
            && *outcome == Outcome::Complete
            && !(save.sent_to_server || save.is_unsaved || self.progress.was_absent);
        (self.is_confirmed() || awaits_id) && self.is_missed()
    }

    pub fn is_missed(&self) -> bool {
        self.progress.search.as_ref().is_some_and(|search| search.misses > 0)
    }

    /// Whether its present turn has added nothing to it.
    pub fn is_untouched(&self) -> bool {
        self.body.parts.iter().skip(self.header.tools.kept).all(Part::is_blank)
    }

    pub fn has_open_calls(&self) -> bool {
        self.header.tools.is_due || self.body.parts.iter().any(Part::is_unanswered)
    }
}
