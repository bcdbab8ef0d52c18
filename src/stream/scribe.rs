//! Writes the AI SDK's parts for the formats that have other shapes.

use super::event::{ReplyEvent, Revision};
use super::node::{Node, is_among};
use super::pen::{Kind, Pen};
use super::summary::{Summary, finish_reason};
use crate::content::{Outcome, Places, split_at_mark};

/// It holds no content, only which parts there are.
#[derive(Clone, Debug, Default)]
pub struct Scribe {
    pub pen: Pen,
    pub summary: Summary,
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
    passing: Option<(Kind, String)>,
    calls: Vec<String>,
    /// Where in `calls` each call is, by what the format's later events call it.
    slots: Places,
    sources: Places,
}

impl Scribe {
    /// Gives the reply the first id that the server has for it.
    pub fn name(&mut self, id: &Node) {
        if self.generation.is_empty() && !id.is_empty() {
            self.generation = id.word().clone();
            self.pen.start(id);
        }
    }

    /// A body may hold several generations. Each is a step, and numbers its parts afresh.
    pub fn begin(&mut self, id: &Node) {
        if self.has_ended || !id.is(&self.generation) {
            self.end_passing();
            self.reopen();
            self.summary.carry_usage();
            self.summary.raw_reason.clear();
            self.calls.clear();
            self.opened = Default::default();
            self.slots = Places::default();
            self.generation = id.word().clone();
            self.is_in_step = false;
            self.unanswered = 0;
        }
    }

    fn reopen(&mut self) {
        if std::mem::take(&mut self.has_ended) {
            self.pen.emit(ReplyEvent::Reopen);
        }
    }

    /// Begins a part of this type.
    pub fn new_part(&mut self, kind: &str, name: &Node) -> &mut Pen {
        self.parts += 1;
        if !std::mem::replace(&mut self.is_in_step, true) {
            self.pen.put("type", "step-start").add();
        }
        self.pen.put("type", &[kind, name.word()].concat())
    }

    fn opened(&mut self, kind: Kind) -> &mut Places {
        &mut self.opened[usize::from(kind == Kind::Reasoning)]
    }

    pub fn is_opened(&mut self, kind: Kind, id: &str) -> bool {
        self.opened(kind).get(id).is_some()
    }

    pub fn has_text(&self) -> bool {
        !self.opened[0].is_empty()
    }

    pub fn count_as_opened(&mut self, kind: Kind, id: &str) {
        self.opened(kind).set(id, 0);
    }

    /// Adds the part unless it is there. Only then does the pen take notes on it.
    pub fn open(&mut self, kind: Kind, id: &str) {
        self.pen.lift();
        if !self.is_opened(kind, id) {
            self.end_passing();
            self.count_as_opened(kind, id);
            self.new_part("", &Node::default()).open(kind, id);
        }
    }

    /// `None` if there is no delta. An empty one opens nothing.
    pub fn write(&mut self, kind: Kind, id: &Node, delta: &Node) -> Option<()> {
        self.write_to(kind, id.word(), delta)
    }

    fn write_to(&mut self, kind: Kind, id: &str, delta: &Node) -> Option<()> {
        self.pen.lift();
        if delta.is_empty() {
            return delta.is_blank().then_some(());
        }
        self.reopen();
        self.open(kind, id);
        // Some servers send a delta of digits as a number.
        let is_string = delta.json.text().starts_with('"');
        let delta = if is_string { delta } else { &delta.quoted() };
        self.pen.extend(kind, Some(id.to_owned()), delta)
    }

    /// The id of the passing part if it is of this kind, or else one for a new part.
    pub fn passing_id(&self, kind: Kind) -> String {
        match &self.passing {
            Some((passing, id)) if *passing == kind => id.clone(),
            _ => format!("#{}", self.parts),
        }
    }

    /// Writes to a part that has no events for its start and its end. `id` may be empty.
    pub fn flow(&mut self, kind: Kind, id: &Node, delta: &Node) -> &mut Pen {
        self.pen.lift();
        if !delta.is_empty() {
            let id = if id.is_empty() { self.passing_id(kind) } else { id.word().clone() };
            self.write_to(kind, &id, delta);
            self.passing = Some((kind, id));
        }
        &mut self.pen
    }

    pub fn end_passing(&mut self) {
        if let Some((kind, id)) = self.passing.take() {
            self.close(kind, &id, &Node::default());
        }
    }

    /// Ends the part if there is one. `text` replaces what was streamed, unless it is empty.
    pub fn close(&mut self, kind: Kind, id: &str, text: &Node) -> &mut Pen {
        self.pen.lift();
        if self.is_opened(kind, id) {
            self.pen
                .about(kind, id)
                .put("state", "done")
                .fill("text", text)
                .revise(Revision::Merge);
        }
        &mut self.pen
    }

    /// As `close`, but adds the part if it is not there, as reasoning that is not shown must go back.
    pub fn settle(&mut self, kind: Kind, id: &str, text: &Node) -> &mut Pen {
        self.open(kind, id);
        self.close(kind, id, text)
    }

    pub fn call_id(&self, slot: &Node) -> Option<&String> {
        self.calls.get(self.slots.get(slot.word())?)
    }

    pub fn has_call(&self, id: &Node) -> bool {
        self.calls.iter().any(|known| id.is(known))
    }

    /// An empty slot stands for the latest call.
    pub fn start_call(&mut self, slot: &Node, id: &Node, name: &Node, is_hosted: bool) -> &mut Pen {
        self.reopen();
        self.end_passing();
        self.unanswered += usize::from(!is_hosted);
        self.slots.set(slot.word(), self.calls.len());
        self.slots.set("", self.calls.len());
        self.calls.push(id.word().clone());
        self.new_part("tool-", name).begin_call(id, is_hosted).call(&[])
    }

    /// Takes up the call in this slot, if there is one.
    pub fn about_call(&mut self, slot: &Node) -> Option<&mut Pen> {
        let id = self.calls.get(self.slots.get(slot.word())?)?;
        Some(self.pen.about(Kind::Call, id))
    }

    /// `None` if there is no delta. One for a call that we do not follow is skipped.
    pub fn write_input(&mut self, slot: &Node, delta: &Node) -> Option<()> {
        match self.call_id(slot) {
            Some(id) if !delta.is_blank() => self.pen.extend(Kind::Call, Some(id.clone()), delta),
            _ => Some(()),
        }
    }

    /// `text` replaces the input that was streamed, unless it is empty.
    pub fn end_input(&mut self, id: &str, text: &Node, is_whole: bool) -> &mut Pen {
        self.pen.about(Kind::Call, id);
        if !(self.has_gap && text.is_empty()) {
            self.pen.fill("rawInput", text).revise(Revision::EndInput { is_whole });
        }
        &mut self.pen
    }

    /// Begins the result of a call, which shows that its input was whole.
    pub fn answer(&mut self, id: &Node) -> &mut Pen {
        self.end_input(id.word(), &Node::default(), true).about(Kind::Result, id.word())
    }

    /// Adds a page or a document that is cited, once.
    pub fn cite(&mut self, citation: &Node) {
        self.cite_at(citation.at("url"), citation);
    }

    pub fn cite_at(&mut self, url: &Node, citation: &Node) {
        let file = citation.either("filename", "document_title");
        let id = if url.is_empty() { file } else { url };
        if id.is_empty() || self.sources.get(id.word()).is_some() {
            return;
        }
        self.sources.set(id.word(), 0);
        let pen = self.new_part("source-url", &Node::default());
        if url.is_empty() {
            pen.put("type", "source-document").put("mediaType", "application/octet-stream");
        }
        pen.put("sourceId", id.word()).fill("url", url);
        pen.fill("title", file).fill("title", citation.at("title")).add();
    }

    pub fn cite_all(&mut self, citations: &Node) {
        for citation in citations.items() {
            self.cite(citation);
        }
    }

    pub fn add_image(&mut self, url: &Node) {
        let declared = url.word().strip_prefix("data:").and_then(|rest| split_at_mark(rest, b';'));
        let media_type = declared.map_or("image/*", |(media_type, _)| media_type);
        self.new_part("file", &Node::default()).put("mediaType", media_type).fill("url", url).add();
    }

    /// The format's end marker, for the reason that the summary has.
    pub fn finish(&mut self) {
        let mut reason = finish_reason(&self.summary.raw_reason);
        if reason == "error" {
            return self.fail(&Node::default());
        }
        if self.has_ended || self.summary.reason == "error" {
            return;
        }
        // After a token limit or a filter, an input may have been cut short.
        for index in 0..self.calls.len() {
            let id = self.calls[index].clone();
            self.end_input(&id, &Node::default(), is_among(reason, "stop tool-calls"));
        }
        self.pen.finish(match reason {
            "interrupted" => Outcome::Interrupted,
            _ if self.summary.raw_reason == "cancelled" => Outcome::Stopped,
            _ => Outcome::Complete,
        });
        if reason == "stop" && self.unanswered > 0 {
            reason = "tool-calls";
        }
        self.conclude(reason);
    }

    /// Takes a message, or an object that has one. An error counts even after the end marker.
    pub fn fail(&mut self, report: &Node) {
        let error = report.at("error");
        let places = [report, error.at("message"), error, report.at("message")];
        self.reopen();
        self.pen.fail(places.into_iter().find(|it| !it.is_empty()).unwrap_or(report));
        self.conclude("error");
    }

    fn conclude(&mut self, reason: &'static str) {
        self.has_ended = true;
        self.passing = None;
        self.summary.reason = reason;
        self.summarise();
    }

    pub fn summarise(&mut self) {
        self.pen.emit(ReplyEvent::Summary(self.summary.to_json()));
    }
}
