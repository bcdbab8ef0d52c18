//! Comparing the thread with what was last handed out.

use super::first_page::{Slot, interleave};
use super::status::Sources;
use crate::content::{IntoList, Update};
use crate::machine::env::Env;
use crate::machine::journal::{Findings, sum_dormant};
use crate::machine::model::{Conversation, Message, Shown};
use crate::machine::protocol::{
    FIRST_PAGE_LENGTH, MessageId, MessagePatch, MessageStatus, MissingMessage, Patch, Record,
    Splice, ThreadState,
};
use crate::machine::thread::{Thread, Touched};

#[derive(Clone, Debug, Default)]
pub struct View {
    ids: Vec<MessageId>,
    /// The missing messages as last handed out: where each is in the conversation, and its id.
    missing: Vec<(usize, MessageId)>,
    state: Option<ThreadState>,
    stale: Option<Touched>,
    /// Shown among the thread's own messages, until those have loaded.
    first_page: Vec<Message>,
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

    /// `records` are those that are in no pack.
    pub fn show_first_page(&mut self, env: &Env, records: &[Record]) {
        let mut unpacked = Conversation::default();
        for (_, stored) in Findings::of(records, env.now()).messages {
            if let Some(message) = stored.into_message(env).filter(Message::is_visible) {
                unpacked.push(message);
            }
        }
        unpacked.put_in_order();
        self.first_page = unpacked.split_off(unpacked.len().saturating_sub(FIRST_PAGE_LENGTH));
    }

    /// A patch that has `most` messages takes no more new ones, and the view then stays stale.
    pub fn take_patch(
        &mut self,
        env: &Env,
        thread: &mut Thread,
        sources: &Sources,
        most: usize,
    ) -> Option<Patch> {
        let touched = self.stale.take()?;
        let mut patch = Patch::empty(env.thread_id());
        if let Touched::Reply(index) = touched {
            let reply = &mut thread.messages[index];
            if let Some(index) = reply.shown().map(|shown| shown.index) {
                patch.messages.extend(message_patch(reply, index, None));
            }
        } else {
            self.compare_everything(env, thread, sources, most, &mut patch);
        }
        let is_empty = patch.state.is_none()
            && patch.splice.is_none()
            && patch.messages.is_empty()
            && patch.missing.is_none();
        (!is_empty).then_some(patch)
    }

    fn compare_everything(
        &mut self,
        env: &Env,
        thread: &mut Thread,
        sources: &Sources,
        most: usize,
        patch: &mut Patch,
    ) {
        if sources.journal.is_loaded()
            || thread.access.is_deleted()
            || thread.access.refusal().is_some()
        {
            self.first_page.clear();
        }
        self.compare_messages(env, &mut thread.messages, sources, most, patch);
        patch.missing = self.compare_missing(env, &thread.messages, sources);
        thread.messages.let_sleep();
        // Summed here, so that the next prompt's write does not wait for it.
        sum_dormant(env, &mut thread.messages);
        let has_loaded = self.state.as_ref().is_some_and(|state| !state.loading);
        let state = Some(sources.state(env, thread, has_loaded));
        if state != self.state {
            patch.state = state.clone();
            self.state = state;
        }
    }

    fn compare_messages(
        &mut self,
        env: &Env,
        messages: &mut Conversation,
        sources: &Sources,
        most: usize,
        patch: &mut Patch,
    ) {
        // A change to one version of a message changes how the others are counted.
        let has_versions = |message: &Message| message.header().version.is_some();
        if messages.awake().iter().any(has_versions)
            && let Some(first) =
                messages.iter().position(|message| has_versions(message) && message.is_visible())
        {
            messages.wake_from(first);
        }
        let awake = messages.awake_range();
        let last_dormant = messages[..awake.start].iter().rev().find_map(Message::shown);
        let first = last_dormant.map_or(0, |shown| shown.index + 1);
        let mut slots = awake.map(Slot::Loaded).into_list();
        interleave(&mut self.first_page, messages, &mut slots);
        let mut ids = Vec::new();
        for slot in slots {
            let (status, message) = match slot {
                Slot::Loaded(index) if !messages[index].is_visible() => {
                    messages[index].set_shown(None);
                    continue;
                }
                Slot::Loaded(index)
                    if patch.messages.len() >= most && messages[index].shown().is_none() =>
                {
                    self.stale = Some(Touched::Anything);
                    continue;
                }
                Slot::Loaded(index) => {
                    (sources.status_at(env, messages, index), &mut messages[index])
                }
                Slot::FirstPage(index) => (
                    sources.status_alone(env, &self.first_page[index]),
                    &mut self.first_page[index],
                ),
            };
            patch.messages.extend(show(message, first + ids.len(), status));
            ids.push(message.id().clone());
        }
        patch.splice = self.splice(first, &ids);
    }

    /// `ids` are those from index `first` on.
    fn splice(&mut self, first: usize, ids: &[MessageId]) -> Option<Splice> {
        let is_same = |(old, new): &(&MessageId, &MessageId)| old == new;
        let same = self.ids[first..].iter().zip(ids).take_while(is_same).count();
        let start = first + same;
        let (old, new) = (&self.ids[start..], &ids[same..]);
        let kept = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
        let remove = old.len() - kept;
        let added = new[..new.len() - kept].to_vec();
        self.ids.truncate(start);
        self.ids.extend_from_slice(new);
        (remove > 0 || !added.is_empty()).then_some(Splice { start, remove, ids: added })
    }

    fn compare_missing(
        &mut self,
        env: &Env,
        messages: &Conversation,
        sources: &Sources,
    ) -> Option<Vec<MissingMessage>> {
        let (before, awake) = (std::mem::take(&mut self.missing), messages.awake_range());
        let dormant =
            before.iter().map(|(index, _)| *index).take_while(|index| *index < awake.start);
        let missing = dormant.chain(awake.clone()).filter(|index| messages[*index].is_missing());
        self.missing = missing.map(|index| (index, messages[index].id().clone())).into_list();
        let is_same = before.iter().map(|(_, id)| id).eq(self.missing.iter().map(|(_, id)| id));
        let describe = |(index, _): &(usize, MessageId)| MissingMessage {
            content: messages[*index].body().shared(),
            status: sources.status_alone(env, &messages[*index]),
        };
        (!is_same).then(|| self.missing.iter().map(describe).into_list())
    }
}

fn show(message: &mut Message, index: usize, status: MessageStatus) -> Option<MessagePatch> {
    message.body_mut().unseen.whole |= message.shown().is_none();
    let changed =
        message.shown().is_none_or(|shown| shown.status != status).then(|| status.clone());
    message.set_shown(Some(Shown { index, status }));
    message_patch(message, index, changed)
}

fn message_patch(
    message: &mut Message,
    index: usize,
    status: Option<MessageStatus>,
) -> Option<MessagePatch> {
    let (content, edits) = match message.body_mut().take_unseen() {
        Update::Whole => (Some(message.body().shared()), Vec::new()),
        Update::Edits(edits) if edits.is_empty() && status.is_none() => return None,
        Update::Edits(edits) => (None, edits),
    };
    Some(MessagePatch { index, content, edits, status })
}
