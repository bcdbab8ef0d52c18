//! Maps the formats that have other shapes onto the AI SDK's parts.
//!
//! A body holds one or more generations, each of which is a step of the reply. Within one, a text
//! or reasoning part is opened by its first delta, appended to, and closed. An implicit part is one
//! that the format has no start or end event for: it is closed when the next part opens. A call is
//! begun, gets its input in deltas, has that input ended, and may get a result.
//!
//! `finish` or `fail` ends the generation. A later text delta or call reopens the reply.

use super::event::{ReplyEvent, Revision};
use super::event_builder::{EventBuilder, PartKind};
use super::finish_summary::{FinishSummary, finish_reason};
use super::lazy_json::{LazyJson, is_among};
use crate::content::{Json, Lookup, Outcome, split_at_mark};

/// Knows which parts and calls the stream has begun, but none of their content.
#[derive(Clone, Debug, Default)]
pub struct PartTracker {
    pub builder: EventBuilder,
    pub summary: FinishSummary,
    /// How many parts have been added.
    pub part_count: usize,
    /// How many calls wait for the client.
    pub unanswered_calls: usize,
    pub is_in_step: bool,
    pub has_ended: bool,
    /// Whether an event was lost, which may have been from the middle of a call's input.
    pub has_gap: bool,
    /// The server's name for the generation that is running.
    pub generation_id: String,
    /// The ids of its text parts, and of its reasoning parts.
    opened: [Lookup; 2],
    /// The part that has no event for its end, and so lasts until the next begins.
    implicit_part: Option<(PartKind, String)>,
    call_ids: Vec<String>,
    /// The index in `call_ids` for each key, which is what a format's events refer to a call by:
    /// its id or its position.
    calls_by_key: Lookup,
    cited_sources: Lookup,
}

impl PartTracker {
    /// Gives the reply the first id that the server has for it.
    pub fn set_reply_id(&mut self, id: &LazyJson) {
        if self.generation_id.is_empty() && !id.is_empty() {
            self.generation_id = id.as_str().to_owned();
            self.builder.emit_start(id);
        }
    }

    /// A body may hold several generations. Each is a step, and numbers its parts afresh.
    pub fn begin_generation(&mut self, id: &LazyJson) {
        if self.has_ended || !id.is(&self.generation_id) {
            self.close_implicit_part();
            self.reopen();
            self.summary.carry_usage();
            self.summary.raw_reason.clear();
            self.call_ids.clear();
            self.opened = Default::default();
            self.calls_by_key = Lookup::default();
            self.generation_id = id.as_str().to_owned();
            self.is_in_step = false;
            self.unanswered_calls = 0;
        }
    }

    fn reopen(&mut self) {
        if std::mem::take(&mut self.has_ended) {
            self.builder.emit(ReplyEvent::Reopen);
        }
    }

    /// Begins a part whose type is `type_prefix` and `name` joined, after a `step-start` if due.
    pub fn begin_part(&mut self, type_prefix: &str, name: &LazyJson) -> &mut EventBuilder {
        self.part_count += 1;
        if !std::mem::replace(&mut self.is_in_step, true) {
            self.builder.set_str("type", "step-start").emit_part();
        }
        self.builder.set_str("type", &[type_prefix, name.as_str()].concat())
    }

    fn opened(&mut self, kind: PartKind) -> &mut Lookup {
        &mut self.opened[usize::from(kind == PartKind::Reasoning)]
    }

    pub fn is_opened(&mut self, kind: PartKind, id: &str) -> bool {
        self.opened(kind).has(id)
    }

    pub fn has_text(&self) -> bool {
        !self.opened[0].is_empty()
    }

    pub fn mark_opened(&mut self, kind: PartKind, id: &str) {
        self.opened(kind).add(id);
    }

    /// Adds the part unless it is there. It is left selected only if it was added.
    pub fn open(&mut self, kind: PartKind, id: &str) {
        self.builder.deselect();
        if !self.is_opened(kind, id) {
            self.close_implicit_part();
            self.mark_opened(kind, id);
            self.begin_part("", &LazyJson::default()).emit_open(kind, id);
        }
    }

    /// `None` if there is no delta. An empty one opens nothing.
    pub fn append(&mut self, kind: PartKind, id: &LazyJson, delta: &LazyJson) -> Option<()> {
        self.append_to(kind, id.as_str(), delta)
    }

    fn append_to(&mut self, kind: PartKind, id: &str, delta: &LazyJson) -> Option<()> {
        self.builder.deselect();
        if delta.is_empty() {
            return delta.is_empty_string().then_some(());
        }
        self.reopen();
        self.open(kind, id);
        // Some servers send a delta of digits as a number.
        let is_string = delta.json.text().starts_with('"');
        let delta = if is_string { delta } else { &delta.stringified() };
        self.builder.emit_delta(kind, Some(id.to_owned()), delta)
    }

    /// The id of the implicit part if it is of this kind, or else one for a new part.
    pub fn implicit_part_id(&self, kind: PartKind) -> String {
        match &self.implicit_part {
            Some((open_kind, id)) if *open_kind == kind => id.clone(),
            _ => format!("#{}", self.part_count),
        }
    }

    /// Appends to an implicit part, which it opens if need be. `id` may be empty.
    pub fn append_implicit(
        &mut self,
        kind: PartKind,
        id: &LazyJson,
        delta: &LazyJson,
    ) -> &mut EventBuilder {
        self.builder.deselect();
        if !delta.is_empty() {
            let id =
                if id.is_empty() { self.implicit_part_id(kind) } else { id.as_str().to_owned() };
            self.append_to(kind, &id, delta);
            self.implicit_part = Some((kind, id));
        }
        &mut self.builder
    }

    pub fn close_implicit_part(&mut self) {
        if let Some((kind, id)) = self.implicit_part.take() {
            self.close(kind, &id, &LazyJson::default());
        }
    }

    /// Ends the part if there is one. `text` replaces what was streamed, unless it is empty.
    pub fn close(&mut self, kind: PartKind, id: &str, text: &LazyJson) -> &mut EventBuilder {
        self.builder.deselect();
        if self.is_opened(kind, id) {
            self.builder
                .select(kind, id)
                .set_str("state", "done")
                .set_if_nonempty("text", text)
                .emit_revision(Revision::Merge);
        }
        &mut self.builder
    }

    /// As `close`, but first adds the part if it is not there. Reasoning that has no text still
    /// needs a part, to carry its signature back to the server.
    pub fn open_and_close(
        &mut self,
        kind: PartKind,
        id: &str,
        text: &LazyJson,
    ) -> &mut EventBuilder {
        self.open(kind, id);
        self.close(kind, id, text)
    }

    pub fn call_id(&self, call_key: &LazyJson) -> Option<&String> {
        self.call_ids.get(self.calls_by_key.get(call_key.as_str())?)
    }

    pub fn has_call(&self, id: &LazyJson) -> bool {
        self.call_ids.iter().any(|known| id.is(known))
    }

    /// Adds a call, which `call_key` refers to from now on. The empty key refers to the latest
    /// call.
    pub fn begin_call(
        &mut self,
        call_key: &LazyJson,
        id: &LazyJson,
        name: &LazyJson,
        is_provider_executed: bool,
    ) -> &mut EventBuilder {
        self.reopen();
        self.close_implicit_part();
        self.unanswered_calls += usize::from(!is_provider_executed);
        self.calls_by_key.set(call_key.as_str(), self.call_ids.len());
        self.calls_by_key.set("", self.call_ids.len());
        self.call_ids.push(id.as_str().to_owned());
        self.begin_part("tool-", name).select_new_call(id, is_provider_executed).emit_tool(&[])
    }

    /// If the server names the calls that wait for the client, it will answer the others itself.
    pub fn leave_to_server_all_but(&mut self, pending: &[LazyJson]) {
        for id in &self.call_ids {
            if !pending.is_empty() && !pending.iter().any(|named| named.is(id)) {
                self.builder
                    .select(PartKind::Call, id)
                    .set("providerExecuted", Json::of(&true))
                    .emit_revision(Revision::IfUnanswered);
            }
        }
    }

    /// Selects the call with this key, if there is one.
    pub fn select_call(&mut self, call_key: &LazyJson) -> Option<&mut EventBuilder> {
        let id = self.call_ids.get(self.calls_by_key.get(call_key.as_str())?)?;
        Some(self.builder.select(PartKind::Call, id))
    }

    /// `None` if there is no delta. A delta for an unknown call is skipped.
    pub fn append_input(&mut self, call_key: &LazyJson, delta: &LazyJson) -> Option<()> {
        match self.call_id(call_key) {
            Some(id) if !delta.is_empty_string() => {
                self.builder.emit_delta(PartKind::Call, Some(id.clone()), delta)
            }
            _ => Some(()),
        }
    }

    /// `text` replaces the input that was streamed, unless it is empty.
    pub fn end_input(&mut self, id: &str, text: &LazyJson, is_whole: bool) -> &mut EventBuilder {
        self.builder.select(PartKind::Call, id);
        if !(self.has_gap && text.is_empty()) {
            self.builder
                .set_if_nonempty("rawInput", text)
                .emit_revision(Revision::EndInput { is_whole });
        }
        &mut self.builder
    }

    /// Selects a call's result. Its input is ended first, as a result proves that it was whole.
    pub fn begin_result(&mut self, id: &LazyJson) -> &mut EventBuilder {
        self.end_input(id.as_str(), &LazyJson::default(), true)
            .select(PartKind::CallResult, id.as_str())
    }

    /// Ends the generation's calls that have no result. They become the server's, so that the host
    /// neither runs them nor answers them with another turn.
    pub fn withdraw_calls(&mut self) {
        for id in &self.call_ids {
            self.builder
                .select(PartKind::Call, id)
                .set_provider_executed()
                .set_error("The server withdrew this call.")
                .emit_revision(Revision::IfUnanswered);
        }
    }

    /// Keeps `value` as a `custom` part's `item`. Another at the same `place` is merged into it.
    pub fn keep(&mut self, place: &LazyJson, kind: &str, value: &LazyJson) {
        let id = LazyJson::from_pieces(&[&self.generation_id, place.as_str()]);
        self.begin_part("custom", &LazyJson::default())
            .select(PartKind::Custom, id.as_str())
            .set_str("kind", kind)
            .emit_revision(Revision::IfNew)
            .emit_provider_metadata("item", value);
    }

    /// Adds a page or a document that is cited, once.
    pub fn cite(&mut self, citation: &LazyJson) {
        self.cite_at(citation.at("url"), citation);
    }

    pub fn cite_at(&mut self, url: &LazyJson, citation: &LazyJson) {
        let file = citation.at_either("filename", "document_title");
        let id = if url.is_empty() { file } else { url };
        if id.is_empty() || self.cited_sources.has(id.as_str()) {
            return;
        }
        self.cited_sources.add(id.as_str());
        let builder = self.begin_part("source-url", &LazyJson::default());
        if url.is_empty() {
            builder
                .set_str("type", "source-document")
                .set_str("mediaType", "application/octet-stream");
        }
        builder.set_str("sourceId", id.as_str()).set_if_nonempty("url", url);
        builder
            .set_if_nonempty("title", file)
            .set_if_nonempty("title", citation.at("title"))
            .emit_part();
    }

    pub fn cite_all(&mut self, citations: &LazyJson) {
        for citation in citations.items() {
            self.cite(citation);
        }
    }

    pub fn add_image(&mut self, url: &LazyJson) {
        let declared =
            url.as_str().strip_prefix("data:").and_then(|rest| split_at_mark(rest, b';'));
        let media_type = declared.map_or("image/*", |(media_type, _)| media_type);
        self.begin_part("file", &LazyJson::default())
            .set_str("mediaType", media_type)
            .set_if_nonempty("url", url)
            .emit_part();
    }

    /// Handles the format's end marker. The outcome follows from the reason recorded in `summary`.
    pub fn finish(&mut self) {
        let mut reason = finish_reason(&self.summary.raw_reason);
        if reason == "error" {
            return self.fail(&LazyJson::default());
        }
        if self.has_ended || self.summary.reason == "error" {
            return;
        }
        // After a token limit or a filter, an input may have been cut short.
        for index in 0..self.call_ids.len() {
            let id = self.call_ids[index].clone();
            self.end_input(&id, &LazyJson::default(), is_among(reason, "stop tool-calls"));
        }
        if is_among(&self.summary.raw_reason, "refusal content_filter schema_enforcement_failed") {
            self.withdraw_calls();
        }
        self.builder.emit_finish(match reason {
            "interrupted" => Outcome::Interrupted,
            _ if self.summary.raw_reason == "cancelled" => Outcome::Stopped,
            _ => Outcome::Complete,
        });
        if reason == "stop" && self.unanswered_calls > 0 {
            reason = "tool-calls";
        }
        self.mark_ended(reason);
    }

    /// `report` is a message, or an object that has one.
    /// An error counts even after the end marker.
    pub fn fail(&mut self, report: &LazyJson) {
        let error = report.at("error");
        let candidates = [report, error.at("message"), error, report.at("message")];
        self.reopen();
        self.builder.emit_error(
            candidates.into_iter().find(|message| !message.is_empty()).unwrap_or(report),
        );
        self.mark_ended("error");
    }

    fn mark_ended(&mut self, reason: &'static str) {
        self.has_ended = true;
        self.implicit_part = None;
        self.summary.reason = reason;
        self.emit_summary();
    }

    pub fn emit_summary(&mut self) {
        self.builder.emit(ReplyEvent::Summary(self.summary.to_json()));
    }
}
