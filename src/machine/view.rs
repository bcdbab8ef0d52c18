//! What the user sees, as patches against what was last handed out.

use serde::Serialize;

use super::custody::Stage;
use super::env::{Env, Link};
use super::journal::Journal;
use super::list::List;
use super::message::{Header, Message};
use super::thread::{Thread, Touched};
use super::turn::Turn;
use super::{Failure, Outcome};
use crate::content::{Edit, Json, UiMessage, Update};

const MISSING: &str = "The store no longer has this message.";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Status {
    Submitted,
    Streaming,
    Ready,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Connection {
    Online,
    Reconnecting,
    Offline,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ThreadState {
    /// Of generation only: saving never blocks the composer.
    pub status: Status,
    pub connection: Connection,
    /// True until the first read of the thread has ended, well or badly.
    pub loading: bool,
    /// Whether `loadOlder` may find more.
    pub has_older: bool,
    /// As set by `setTitle`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// What the history said about the thread itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum SaveState {
    Pending,
    Retrying,
    Confirmed,
    Unsaved,
    Accepted,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Save {
    pub state: SaveState,
    /// Whether this device holds a copy that survives a reload.
    pub on_device: bool,
    /// Why it is not confirmed, in a sentence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The types of the parts that were streamed, but which the store has not kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_only: Option<Vec<String>>,
}

/// Which of its versions a message is, counted from 0, and how many it has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct VersionMark {
    pub index: usize,
    pub count: usize,
}

/// What a snapshot adds to a message. None of it is ever sent to a server.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Standing {
    /// The store's id, once known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_id: Option<String>,
    pub outcome: Outcome,
    pub save: Save,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<VersionMark>,
    /// True of a prompt that waits for its turn. `discard` cancels it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queued: Option<bool>,
    /// The text as this device received it, if the store has rewritten that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub received: Option<String>,
    /// The finish reason and the usage. A snapshot has its fields in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Json>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Patch {
    pub thread_id: String,
    pub state: Option<ThreadState>,
    /// Applied first: the indexes in `messages` are of the list that it leaves.
    pub splice: Option<Splice>,
    pub messages: Vec<MessagePatch>,
    /// All the messages that the store no longer has, if that has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub missing: Option<Vec<MissingMessage>>,
    /// The machine has let go of the thread. Its next patch is against an empty one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub released: Option<bool>,
}

impl Patch {
    pub(super) fn empty(thread_id: &str) -> Self {
        let thread_id = thread_id.to_owned();
        Self {
            thread_id,
            state: None,
            splice: None,
            messages: Vec::new(),
            missing: None,
            released: None,
        }
    }

    /// Its edit and the index of that message, if it changes nothing else.
    pub fn only_edit(&self) -> Option<(usize, &Edit)> {
        let Self {
            thread_id: _,
            state: None,
            splice: None,
            messages,
            missing: None,
            released: None,
        } = self
        else {
            return None;
        };
        match &messages[..] {
            [MessagePatch { index, content: None, edits, standing: None }] if edits.len() == 1 => {
                Some((*index, edits.first()?))
            }
            _ => None,
        }
    }
}

/// Replaces `remove` messages at `start` with those of `ids`, which may have been among them.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Splice {
    pub start: usize,
    pub remove: usize,
    pub ids: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MessagePatch {
    pub index: usize,
    pub content: Option<UiMessage>,
    pub edits: Vec<Edit>,
    pub standing: Option<Standing>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MissingMessage {
    pub content: UiMessage,
    pub standing: Standing,
}

/// How a message was last handed out.
#[derive(Clone, Debug)]
pub struct Shown {
    index: usize,
    standing: Standing,
}

#[derive(Clone, Debug, Default)]
pub struct View {
    ids: Vec<String>,
    /// The missing messages as last handed out: where each is in the tree, and its id.
    missing: Vec<(usize, String)>,
    state: Option<ThreadState>,
    stale: Option<Touched>,
    /// Shown among the thread's own messages, until those have loaded.
    pub glimpse: List<Message>,
}

/// Where a message that may be on screen is kept.
#[derive(Clone, Copy, Debug)]
pub enum Seat {
    Own(usize),
    Glimpsed(usize),
}

impl View {
    pub fn touch(&mut self, touched: Touched) {
        let touched = self.stale.unwrap_or(Touched::Nothing).and(touched);
        self.stale = Some(touched).filter(|touched| *touched != Touched::Nothing);
    }

    pub fn is_stale(&self) -> bool {
        self.stale.is_some()
    }

    pub fn can_wait(&self) -> bool {
        self.stale != Some(Touched::Anything)
    }

    /// `ids` are those from index `first` on.
    fn splice(&mut self, first: usize, mut ids: Vec<String>) -> Option<Splice> {
        let is_same = |(old, new): &(&String, &String)| old == new;
        let same = self.ids[first..].iter().zip(&ids).take_while(is_same).count();
        let start = first + same;
        let (old, new) = (&self.ids[start..], &ids[same..]);
        let kept = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
        let remove = old.len() - kept;
        ids.truncate(ids.len() - kept);
        ids.drain(..same);
        self.ids.splice(start..start + remove, ids.iter().cloned());
        (remove > 0 || !ids.is_empty()).then_some(Splice { start, remove, ids })
    }
}

impl Thread {
    pub(super) fn take_patch(&mut self, env: &Env) -> Option<Patch> {
        let touched = self.view.stale.take()?;
        let mut patch = Patch::empty(&self.id);
        if let Touched::Reply(index) = touched {
            let message = &mut self.tree[index];
            patch.messages.extend(
                message
                    .shown
                    .as_ref()
                    .map(|it| it.index)
                    .and_then(|index| message_patch(message, index, None)),
            );
        } else {
            self.compare_everything(env, &mut patch);
        }
        let is_empty = patch.state.is_none()
            && patch.splice.is_none()
            && patch.messages.is_empty()
            && patch.missing.is_none();
        (!is_empty).then_some(patch)
    }

    fn compare_everything(&mut self, env: &Env, patch: &mut Patch) {
        // A change to one version of a message changes how the others are counted.
        let has_versions = self.tree.awake().iter().any(|it| it.header.version.is_some());
        let is_version = |it: &Message| it.header.version.is_some() && it.is_visible();
        if let Some(first) = has_versions.then(|| self.tree.iter().position(is_version)).flatten() {
            self.tree.wake_from(first);
        }
        let (awake, queued) = (self.tree.awake_range(), self.queued_prompts(env));
        let last_dormant = self.tree[..awake.start].iter().rev().find_map(|it| it.shown.as_ref());
        let first = last_dormant.map_or(0, |shown| shown.index + 1);
        let mut seats = awake.map(Seat::Own).collect();
        self.seat_glimpse(&mut seats);
        let mut ids = Vec::new();
        for seat in seats {
            let (standing, message) = match seat {
                Seat::Own(place) if !self.tree[place].is_visible() => {
                    self.tree[place].shown = None;
                    continue;
                }
                Seat::Own(place) => (self.standing(env, place, &queued), &mut self.tree[place]),
                Seat::Glimpsed(place) => {
                    let standing = self.standing_alone(env, &self.view.glimpse[place]);
                    (standing, &mut self.view.glimpse[place])
                }
            };
            patch.messages.extend(show(message, first + ids.len(), standing));
            ids.push(message.id().to_owned());
        }
        patch.splice = self.view.splice(first, ids);
        patch.missing = self.compare_missing(env);
        self.tree.let_sleep();
        // Summed here, so that the next prompt's write does not wait for it.
        self.sum_dormant(env);
        let state = Some(self.state(env));
        if state != self.view.state {
            patch.state = state.clone();
            self.view.state = state;
        }
    }

    fn compare_missing(&mut self, env: &Env) -> Option<Vec<MissingMessage>> {
        let (before, awake) = (std::mem::take(&mut self.view.missing), self.tree.awake_range());
        let dormant = before.iter().map(|(index, _)| *index).take_while(|it| *it < awake.start);
        let missing = dormant.chain(awake.clone()).filter(|index| self.tree[*index].is_missing());
        self.view.missing = missing.map(|it| (it, self.tree[it].id().to_owned())).collect();
        let is_same = before.iter().map(|it| &it.1).eq(self.view.missing.iter().map(|it| &it.1));
        let describe = |(index, _): &(usize, String)| MissingMessage {
            content: (*self.tree[*index].body).clone(),
            standing: self.standing_alone(env, &self.tree[*index]),
        };
        (!is_same).then(|| self.view.missing.iter().map(describe).collect())
    }

    fn standing(&self, env: &Env, place: usize, queued: &[String]) -> Standing {
        let (message, versions) = (&self.tree[place], self.tree.versions_of(place));
        let count = versions.len();
        let index = versions.iter().position(|it| *it == place).filter(|_| count > 1);
        let mut standing = self.standing_alone(env, message);
        standing.version = index.map(|index| VersionMark { index, count });
        standing.queued = queued.iter().any(|id| id == message.id()).then_some(true);
        standing
    }

    /// What can be said of a message without looking at the others.
    fn standing_alone(&self, env: &Env, message: &Message) -> Standing {
        let header = &message.header;
        Standing {
            server_id: header.server_id.clone(),
            outcome: if header.unsent.is_some() { Outcome::Failed } else { header.outcome },
            save: self.save_of(message, env),
            version: None,
            queued: None,
            received: header.received.clone(),
            summary: header.summary.clone().filter(|_| !message.is_streaming()),
        }
    }

    pub(super) fn save_of(&self, message: &Message, env: &Env) -> Save {
        save(message, &self.journal, env)
    }

    fn state(&self, env: &Env) -> ThreadState {
        let is_reconnecting = env.link == Link::Down
            || env.renewal.is_running()
            || self.reading.is_retrying()
            || self.turns.iter().any(Turn::is_reconnecting);
        let is_mirrored = self.is_served() && self.tabs.is_shut_out();
        let has_been_read = self.reading.has_ended_once() || is_mirrored;
        ThreadState {
            status: self.status(),
            connection: match (env.is_online(), is_reconnecting) {
                (false, _) => Connection::Offline,
                (true, true) => Connection::Reconnecting,
                (true, false) => Connection::Online,
            },
            loading: !(self.journal.is_out_of_the_way() && has_been_read),
            has_older: self.reading.has_older,
            title: self.title.clone(),
            metadata: self.reading.metadata.clone(),
            error: self
                .error
                .as_ref()
                .map(|(_, failure)| failure)
                .or(self.refusal.as_ref())
                .cloned(),
        }
    }

    fn status(&self) -> Status {
        let mut running = self.turns.iter().filter(|turn| turn.is_running()).peekable();
        if running.peek().is_none() {
            return if self.has_failed() { Status::Error } else { Status::Ready };
        }
        let has_content = |turn: &Turn| {
            self.tree.find(&turn.reply).is_some_and(|it| {
                it.is_visible() && !(it.header.tools.round > 0 && it.is_untouched())
            })
        };
        if running.any(has_content) { Status::Streaming } else { Status::Submitted }
    }
}

fn show(message: &mut Message, index: usize, standing: Standing) -> Option<MessagePatch> {
    message.body.unseen.whole |= message.shown.is_none();
    let is_news = message.shown.as_ref().is_none_or(|shown| shown.standing != standing);
    let news = is_news.then(|| standing.clone());
    message.shown = Some(Shown { index, standing });
    message_patch(message, index, news)
}

fn message_patch(
    message: &mut Message,
    index: usize,
    standing: Option<Standing>,
) -> Option<MessagePatch> {
    let (content, edits) = match message.body.take_unseen() {
        Update::Whole => (Some((*message.body).clone()), Vec::new()),
        Update::Edits(edits) if edits.is_empty() && standing.is_none() => return None,
        Update::Edits(edits) => (None, edits),
    };
    Some(MessagePatch { index, content, edits, standing })
}

fn save(message: &Message, journal: &Journal, env: &Env) -> Save {
    let Header { custody, unsent, local_only, .. } = &message.header;
    let (state, reason) = match custody.stage {
        _ if custody.is_accepted => (SaveState::Accepted, None),
        _ if message.is_missing() => (SaveState::Unsaved, Some(MISSING.to_owned())),
        _ if unsent.is_some() => (SaveState::Unsaved, unsent.clone()),
        Stage::OnDevice if !env.config.facts.has_store() => journal.save_state(message, env),
        Stage::Confirmed | Stage::Released => (SaveState::Confirmed, None),
        _ if custody.is_unsaved => (SaveState::Unsaved, custody.reason.clone()),
        _ if custody.failures > 0 => (SaveState::Retrying, custody.reason.clone()),
        _ => (SaveState::Pending, custody.reason.clone()),
    };
    let local_only = (!local_only.is_empty()).then(|| local_only.clone());
    Save { state, on_device: journal.protects(message), reason, local_only }
}
