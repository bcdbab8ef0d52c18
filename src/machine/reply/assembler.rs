//! Building a reply's content from events.

use crate::content::{Body, Fragment, Json, Lookup, Object, Part};
use crate::machine::protocol::{Failure, Limit, Settings};
use crate::stream::ReplyEvent;

/// Remembers which part each of a stream's ids stands for.
#[derive(Clone, Debug, Default)]
pub struct Assembler {
    /// By [`label`].
    named: Lookup,
    /// For each part up to the last named one: half of a character, which the next delta completes.
    carries: Vec<Option<u16>>,
    /// The same for the last part as another page left it.
    inherited: Option<u16>,
    /// How many parts an earlier turn made. This one may update their calls, and no more.
    pub(super) floor: usize,
}

impl Assembler {
    pub fn continuing(inherited: Option<u16>) -> Self {
        Self { inherited, ..Self::default() }
    }

    pub fn set_floor(&mut self, floor: usize) {
        self.floor = floor;
    }

    /// The half of a character with which the last part ends.
    pub fn carry(&self) -> Option<u16> {
        self.carries.last().copied().unwrap_or(self.inherited)
    }

    /// Whether text came as deltas or parts, and not only as segments.
    pub fn has_text(&self) -> bool {
        self.named.names().any(|label| label.starts_with("text "))
    }

    /// Fails, and leaves the event out, if that would take the reply past a limit.
    pub fn apply(
        &mut self,
        limits: &Settings,
        body: &mut Body,
        event: ReplyEvent,
    ) -> Result<(), Failure> {
        let (kind, id, delta) = match event {
            ReplyEvent::TextDelta { id, delta } => ("text", id, delta),
            ReplyEvent::ReasoningDelta { id, delta } => ("reasoning", id, delta),
            ReplyEvent::ToolInputDelta { call_id, delta } => ("tool", Some(call_id), delta),
            ReplyEvent::Open { id, part } => return self.add(limits, body, Some(id), part),
            ReplyEvent::Part { id, part } => return self.put(limits, body, id, part, &[]),
            ReplyEvent::Tool { part, unset } => return self.put_call(limits, body, part, unset),
            ReplyEvent::Revise { how, id, part } => {
                return self.revise(limits, body, how, id, part);
            }
            ReplyEvent::KeepTexts(count) => {
                self.keep_texts(body, count);
                return Ok(());
            }
            ReplyEvent::Metadata { metadata } => return merge_metadata(limits, body, &metadata),
            ReplyEvent::ResetStep {} => {
                let step = body.parts.iter().rposition(|part| part.kind == "step-start");
                self.truncate(body, step.map_or(0, |index| index + 1));
                return Ok(());
            }
            ReplyEvent::Restart {} => {
                self.truncate(body, 0);
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.extend(limits, body, kind, id.as_deref(), delta)
    }

    fn truncate(&mut self, body: &mut Body, length: usize) {
        let length = length.max(self.floor);
        if length < body.parts.len() {
            body.rewrite().parts.truncate(length);
        }
        self.forget_from(length);
    }

    pub fn forget_from(&mut self, index: usize) {
        self.named.truncate(index);
        self.carries.truncate(index);
    }

    pub fn name(&mut self, kind: &str, id: Option<&str>, index: usize) -> usize {
        self.named.set(&label(kind, id), index);
        self.carries.resize(self.carries.len().max(index + 1), None);
        self.carries[index] = self.carries[index].or(self.inherited.take());
        index
    }

    /// With no id, only the last part is meant: text after a tool call is a new part.
    fn find(&mut self, body: &Body, kind: &str, id: Option<&str>) -> Option<usize> {
        let is_current = |index: &usize| id.is_some() || index + 1 == body.parts.len();
        // Segments may have merged the text parts, and so moved or removed this one.
        let is_there = |index: &usize| body.parts.get(*index).is_some_and(|part| part.kind == kind);
        let known = self.named.get(&label(kind, id)).filter(is_current).filter(is_there);
        known.or_else(|| Some(self.name(kind, id, self.unnamed_open_part(body, kind)?)))
    }

    /// The part that `fields` identify, or else the one that this stream calls `id`.
    pub fn known(&self, body: &mut Body, kind: &str, id: &str, fields: &Object) -> Option<usize> {
        match Part::identity(kind, fields) {
            Some(identity) => body.find(&identity),
            None => {
                self.named.get(&label(kind, Some(id))).filter(|index| *index < body.parts.len())
            }
        }
    }

    /// A part that was open before a reload, whose id was forgotten with the page.
    fn unnamed_open_part(&self, body: &Body, kind: &str) -> Option<usize> {
        let index = body.parts.len().checked_sub(1)?;
        let is_open = body.part(index).kind == kind && body.part(index).is_streaming();
        (is_open && index >= self.carries.len()).then_some(index)
    }

    fn extend(
        &mut self,
        limits: &Settings,
        body: &mut Body,
        kind: &str,
        id: Option<&str>,
        delta: Fragment,
    ) -> Result<(), Failure> {
        // A later step may use a call's id again.
        let index = match self.find(body, kind, id).filter(|_| kind != "tool") {
            Some(index) => index,
            None if kind == "tool" => {
                let call = Part::call_identity(id.unwrap_or_default());
                let Some(index) = body.find(&call) else { return Ok(()) };
                self.name(kind, id, index)
            }
            None => {
                let mut part = Part::new(kind, Some(String::new()));
                part.set("state", "streaming".into());
                self.name(kind, id, push(limits, body, part)?)
            }
        };
        append(limits, body, index, &delta.join(&mut self.carries[index]))
    }

    pub fn add(
        &mut self,
        limits: &Settings,
        body: &mut Body,
        id: Option<String>,
        fields: Object,
    ) -> Result<(), Failure> {
        // What cannot stand as a part is an update to one that we never saw.
        if let Ok(part) = Part::try_from(fields) {
            let index = push(limits, body, part)?;
            self.name(&body.part(index).kind, id.as_deref(), index);
        }
        Ok(())
    }

    pub fn put(
        &mut self,
        limits: &Settings,
        body: &mut Body,
        id: Option<String>,
        mut fields: Object,
        unset: &[&str],
    ) -> Result<(), Failure> {
        let Some(index) = self.target(body, id.as_deref(), &fields) else {
            return self.add(limits, body, id, fields);
        };
        let part = body.part(index);
        // Cumulative text becomes a delta. If it is behind what we have, it is stale.
        if let Some(text) = fields.string("text").filter(|_| part.is_prose()) {
            let added = text.strip_prefix(part.text());
            if added.is_some() || part.text().starts_with(&text) {
                fields.take("text");
                append(limits, body, index, added.unwrap_or_default())?;
            }
        }
        Self::update(limits, body, index, fields, unset, false)
    }

    /// An approval is always merged, and with `is_deep` so is every other field.
    pub fn update(
        limits: &Settings,
        body: &mut Body,
        index: usize,
        mut fields: Object,
        unset: &[&str],
        is_deep: bool,
    ) -> Result<(), Failure> {
        fields.take("type");
        let part = body.part(index);
        if unset.is_empty() && fields.iter().all(|(key, value)| part.fields.get(key) == Some(value))
        {
            return Ok(());
        }
        let (old, mut part) = (part.bytes(), part.clone());
        for key in unset {
            part.unset(key);
        }
        for (key, value) in fields {
            let earlier = part.fields.get(&key).filter(|_| is_deep || key == "approval");
            part.set(&key, earlier.map_or(value.clone(), |earlier| earlier.merged(&value)));
        }
        check_part(limits, body, old, &part)?;
        body.edit_part(index, |slot| *slot = part);
        Ok(())
    }

    fn target(&mut self, body: &mut Body, id: Option<&str>, fields: &Object) -> Option<usize> {
        let kind = fields.string("type").unwrap_or_default();
        if let Some(identity) = Part::identity(&kind, fields) {
            return body.find(&identity);
        }
        if let Some(wanted) = approval_id(fields) {
            return body
                .parts
                .iter()
                .rposition(|part| part.approval_id().as_ref() == Some(&wanted));
        }
        let index = self.find(body, &kind, Some(id?));
        let index =
            index.or_else(|| Some(self.name(&kind, id, self.unnamed_version(body, fields)?)));
        index.filter(|index| *index < body.parts.len())
    }

    /// A part from before a reload, of which this cumulative text is another version.
    fn unnamed_version(&self, body: &Body, fields: &Object) -> Option<usize> {
        let (kind, text) = (fields.string("type")?, fields.string("text")?);
        (self.carries.len().max(self.floor)..body.parts.len()).rfind(|index| {
            let part = body.part(*index);
            part.kind == kind && (text.starts_with(part.text()) || part.text().starts_with(&text))
        })
    }
}

fn label(kind: &str, id: Option<&str>) -> String {
    [kind, id.map_or(" ", |_| " #"), id.unwrap_or_default()].concat()
}

fn check_part(
    limits: &Settings,
    body: &mut Body,
    replaced_bytes: usize,
    part: &Part,
) -> Result<(), Failure> {
    limits.check(Limit::JsonDepth, part.depth())?;
    limits.check_trade(body, replaced_bytes, part.bytes())
}

fn push(limits: &Settings, body: &mut Body, part: Part) -> Result<usize, Failure> {
    limits.check(Limit::Parts, body.parts.len() + 1)?;
    check_part(limits, body, 0, &part).map(|()| body.push(part))
}

fn append(limits: &Settings, body: &mut Body, index: usize, text: &str) -> Result<(), Failure> {
    limits.check_trade(body, 0, text.len()).map(|()| body.append(index, text))
}

fn merge_metadata(limits: &Settings, body: &mut Body, newer: &Json) -> Result<(), Failure> {
    limits.check(Limit::JsonDepth, newer.depth())?;
    let merged = body.merged_metadata(newer);
    limits.check_trade(body, body.metadata_bytes(), merged.text().len())?;
    body.set_metadata(merged);
    Ok(())
}

fn approval_id(fields: &Object) -> Option<String> {
    fields.get("approval").and_then(Json::object)?.string("id")
}
