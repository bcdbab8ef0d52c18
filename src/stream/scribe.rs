//! Writes the AI SDK's parts for the formats that have other shapes.

use super::fields::{is_among, one};
use super::summary::{Summary, finish_reason};
use super::{Ending, ReplyEvent, Revision};
use crate::content::{Fragment, Json, Object, Places};
use crate::machine::Outcome;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prose {
    Text,
    Reasoning,
}

impl Prose {
    pub fn part(self) -> Object {
        one("type", self.name().into())
    }

    fn name(self) -> &'static str {
        if self == Self::Text { "text" } else { "reasoning" }
    }
}

/// It holds no content, only which parts there are.
#[derive(Clone, Debug, Default)]
pub struct Scribe {
    pub events: Vec<ReplyEvent>,
    pub summary: Summary,
    pub provider: &'static str,
    /// How many parts have been added.
    pub parts: usize,
    /// How many calls wait for the client.
    pub unanswered: usize,
    pub is_in_step: bool,
    pub has_ended: bool,
    /// Whether an event was lost, which may have been from the middle of a call's input.
    pub has_gap: bool,
    /// The server's name for the generation that is running.
    pub generation: String,
    /// The ids of its text parts, and of its reasoning parts.
    opened: [Places; 2],
    /// The part that has no event for its end, and so lasts until the next begins.
    passing: Option<(Prose, String)>,
    calls: Vec<String>,
    /// Where in `calls` each call is, by what the format's later events call it.
    slots: Places,
    sources: Places,
}

impl Scribe {
    #[inline(never)]
    pub fn emit(&mut self, event: ReplyEvent) {
        self.events.push(event);
    }

    pub fn revise(&mut self, how: Revision, id: &str, part: Object) {
        self.emit(ReplyEvent::Revise { how, id: id.to_owned(), part });
    }

    /// Gives the reply the first id that the server has for it.
    pub fn name(&mut self, id: &str) {
        if self.generation.is_empty() && !id.is_empty() {
            self.generation = id.to_owned();
            self.emit(ReplyEvent::Start { message_id: Some(id.to_owned()) });
        }
    }

    /// A body may hold several generations. Each is a step, and numbers its parts afresh.
    pub fn begin(&mut self, id: &str) {
        if self.has_ended || self.generation != id {
            self.end_passing();
            self.reopen();
            self.summary.carry_usage();
            self.summary.raw_reason.clear();
            self.calls.clear();
            (self.opened, self.slots) = Default::default();
            (self.generation, self.is_in_step, self.unanswered) = (id.to_owned(), false, 0);
        }
    }

    fn reopen(&mut self) {
        if std::mem::take(&mut self.has_ended) {
            self.emit(ReplyEvent::Reopen);
        }
    }

    /// Counts a part that is about to be added.
    pub fn make_room(&mut self) {
        self.parts += 1;
        if !std::mem::replace(&mut self.is_in_step, true) {
            self.emit(ReplyEvent::Part { id: None, part: one("type", "step-start".into()) });
        }
    }

    pub fn add(&mut self, part: Object) {
        self.make_room();
        self.emit(ReplyEvent::Part { id: None, part });
    }

    /// Puts what must go back to the server into this field of the part.
    pub fn stamp(&self, part: &mut Object, field: &str, notes: &Object) {
        if !notes.is_empty() {
            part.nest(field, &one(self.provider, Json::of(notes)));
        }
    }

    pub fn is_opened(&self, kind: Prose, id: &str) -> bool {
        self.opened[kind as usize].get(id).is_some()
    }

    pub fn count_as_opened(&mut self, kind: Prose, id: &str) {
        self.opened[kind as usize].set(id, 0);
    }

    /// Adds the part unless it is there.
    pub fn open(&mut self, kind: Prose, id: &str, notes: &Object) {
        if self.is_opened(kind, id) {
            return;
        }
        self.end_passing();
        self.make_room();
        self.count_as_opened(kind, id);
        let mut part = kind.part();
        part.put("text", "");
        part.put("state", "streaming");
        self.stamp(&mut part, "providerMetadata", notes);
        self.emit(ReplyEvent::Open { id: id.to_owned(), part });
    }

    /// `None` if there is no delta. An empty one opens nothing.
    pub fn write(
        &mut self,
        kind: Prose,
        id: &str,
        delta: Option<Fragment>,
        notes: &Object,
    ) -> Option<()> {
        let delta = delta?;
        if delta.bytes() > 0 {
            self.reopen();
            self.open(kind, id, notes);
            let id = Some(id.to_owned());
            self.emit(match kind {
                Prose::Text => ReplyEvent::TextDelta { id, delta },
                Prose::Reasoning => ReplyEvent::ReasoningDelta { id, delta },
            });
        }
        Some(())
    }

    /// The id of the passing part if it is of this kind, or else one for a new part.
    pub fn passing_id(&self, kind: Prose) -> String {
        match &self.passing {
            Some((passing, id)) if *passing == kind => id.clone(),
            _ => format!("#{}", self.parts),
        }
    }

    /// Writes to a part that has no events for its start and its end. `id` may be empty.
    pub fn flow(&mut self, kind: Prose, id: &str, delta: Option<Fragment>, notes: &Object) {
        let id = if id.is_empty() { self.passing_id(kind) } else { id.to_owned() };
        if delta.as_ref().is_some_and(|delta| delta.bytes() > 0) {
            self.write(kind, &id, delta, notes);
            self.passing = Some((kind, id));
        }
    }

    pub fn end_passing(&mut self) {
        if let Some((kind, id)) = self.passing.take() {
            self.close(kind, &id, "", &Object::default());
        }
    }

    /// Ends the part if there is one. `text` replaces what was streamed, unless it is empty.
    pub fn close(&mut self, kind: Prose, id: &str, text: &str, notes: &Object) {
        if self.is_opened(kind, id) {
            let mut part = kind.part();
            part.put("state", "done");
            if !text.is_empty() {
                part.put("text", text);
            }
            self.stamp(&mut part, "providerMetadata", notes);
            self.revise(Revision::Merge, id, part);
        }
    }

    pub fn call_id(&self, slot: &str) -> Option<&String> {
        self.calls.get(self.slots.get(slot)?)
    }

    pub fn has_call(&self, id: &str) -> bool {
        self.calls.iter().any(|known| known == id)
    }

    /// Takes a part from [`new_call`]. An empty slot stands for the latest call.
    pub fn start_call(&mut self, slot: &str, mut part: Object, notes: &Object) {
        self.reopen();
        self.end_passing();
        self.make_room();
        self.unanswered += usize::from(!part.is_true("providerExecuted"));
        for slot in [slot, ""] {
            self.slots.set(slot, self.calls.len());
        }
        self.calls.push(part.word("toolCallId"));
        self.stamp(&mut part, "callProviderMetadata", notes);
        self.emit(ReplyEvent::Tool { part, unset: &[] });
    }

    /// `None` if there is no delta. One for a call that we do not follow is skipped.
    pub fn write_input(&mut self, slot: &str, delta: Option<Fragment>) -> Option<()> {
        let delta = delta?;
        if let Some(call_id) = self.call_id(slot).filter(|_| delta.bytes() > 0).cloned() {
            self.emit(ReplyEvent::ToolInputDelta { call_id, delta });
        }
        Some(())
    }

    /// `text` replaces the input that was streamed, unless it is empty.
    pub fn end_input(&mut self, call_id: &str, text: &str, is_whole: bool) {
        if self.has_gap && text.is_empty() {
            return;
        }
        let mut part = call(call_id);
        part.put("rawInput", text);
        self.revise(Revision::EndInput { is_whole }, "", part);
    }

    /// Adds a page or a document that is cited, once.
    pub fn cite(&mut self, citation: &Object) {
        let (url, file) = (citation.word("url"), citation.either("filename", "document_title"));
        let id = if url.is_empty() { &file } else { &url };
        if id.is_empty() || self.sources.get(id).is_some() {
            return;
        }
        self.sources.set(id, 0);
        let mut part = one("type", "source-url".into());
        part.put("sourceId", id);
        if url.is_empty() {
            part.put("type", "source-document");
            part.put("mediaType", "application/octet-stream");
        } else {
            part.put("url", &url);
        }
        for title in [&file, &citation.word("title")] {
            if !title.is_empty() {
                part.put("title", title);
            }
        }
        self.add(part);
    }

    pub fn add_image(&mut self, url: &str) {
        let declared = url.strip_prefix("data:").and_then(|rest| rest.split_once(';'));
        let mut part = one("type", "file".into());
        part.put("mediaType", declared.map_or("image/*", |(media_type, _)| media_type));
        part.put("url", url);
        self.add(part);
    }

    /// Ends the input of every call. After a token limit or a filter, it may have been cut short.
    pub fn end_calls(&mut self, is_whole: bool) {
        for index in 0..self.calls.len() {
            self.end_input(&self.calls[index].clone(), "", is_whole);
        }
    }

    /// The format's end marker, with the reason that is in the summary. `text` is all of the text.
    pub fn finish(&mut self, text: Option<Fragment>) {
        let mut reason = finish_reason(&self.summary.raw_reason);
        if reason == "error" {
            return self.fail(&Object::default());
        }
        if self.has_ended || self.summary.reason == "error" {
            return;
        }
        let outcome = match reason {
            "interrupted" => Outcome::Interrupted,
            _ if self.summary.raw_reason == "cancelled" => Outcome::Stopped,
            _ => Outcome::Complete,
        };
        self.end_calls(is_among(reason, "stop tool-calls"));
        if reason == "stop" && self.unanswered > 0 {
            reason = "tool-calls";
        }
        self.emit(ReplyEvent::Finish(Ending { text, outcome: Some(outcome), segment_total: None }));
        self.conclude(reason);
    }

    /// An error counts even after the end marker.
    pub fn fail(&mut self, report: &Object) {
        let nested = report.child("error").word("message");
        let message = if nested.is_empty() { report.either("error", "message") } else { nested };
        self.reopen();
        self.calls.clear();
        self.emit(ReplyEvent::Error { message });
        self.conclude("error");
    }

    fn conclude(&mut self, reason: &'static str) {
        (self.has_ended, self.passing, self.summary.reason) = (true, None, reason);
        self.summarise();
    }

    pub fn summarise(&mut self) {
        self.emit(ReplyEvent::Summary(self.summary.to_json()));
    }
}

/// Names a tool call, in an update to it.
pub fn call(id: &str) -> Object {
    one("toolCallId", id.into())
}

pub fn new_call(id: &str, name: &str) -> Object {
    let mut part = call(id);
    part.put("type", &["tool-", name].concat());
    part.put("state", "input-streaming");
    part
}

pub fn result(id: &str, output: Option<&Json>) -> Object {
    let mut part = call(id);
    part.put("state", "output-available");
    part.set("output", output.cloned().unwrap_or_default());
    part
}

pub fn run_by_provider(part: &mut Object) {
    part.set("providerExecuted", Json::of(&true));
}

pub fn ask_approval(part: &mut Object, approval: &Object) {
    part.put("state", "approval-requested");
    part.nest("approval", approval);
}
