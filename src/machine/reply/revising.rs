//! Changes to a reply that depend on what it holds, which a decoder does not know.

use super::assembler::Assembler;
use crate::content::{Body, Json, Object};
use crate::machine::protocol::{Failure, Settings};
use crate::stream::Revision;

impl Assembler {
    pub fn revise(
        &mut self,
        limits: &Settings,
        body: &mut Body,
        how: Revision,
        id: String,
        mut fields: Object,
    ) -> Result<(), Failure> {
        let kind = fields.string("type").unwrap_or_default();
        let index = match how {
            Revision::Nth(nth) => nth_of_kind(body, self.floor, &kind, nth)
                .map(|index| self.name(&kind, Some(&id), index)),
            _ => self.known(body, &kind, &id, &fields),
        };
        let Some(index) = index else {
            return match how {
                Revision::Nth(_) | Revision::IfNew => self.add(limits, body, Some(id), fields),
                _ => Ok(()),
            };
        };
        let part = &body.parts[index];
        let mut unset = &[][..];
        match how {
            Revision::IfNew => return Ok(()),
            Revision::IfUnanswered if part.has_result() => return Ok(()),
            Revision::IfUnanswered if fields.get("approval").is_some() => unset = &["approval"],
            Revision::EndInput { .. } if !part.is_streaming() => return Ok(()),
            Revision::EndInput { is_whole } => {
                let given = fields.string("rawInput").filter(|text| !text.is_empty());
                let Some(ended) = ended(given.as_deref().unwrap_or(part.text()), is_whole) else {
                    return Ok(());
                };
                fields = ended;
                unset = &["rawInput"];
            }
            _ => {}
        }
        Self::update(limits, body, index, fields, unset, how != Revision::IfUnanswered)
    }

    pub fn keep_texts(&mut self, body: &mut Body, count: usize) {
        let Some(first) = nth_of_kind(body, self.floor, "text", count) else { return };
        let parts = &mut body.rewrite().parts;
        let mut index = 0;
        parts.retain(|part| {
            index += 1;
            index <= first || !part.is_text()
        });
        self.forget_from(first);
    }

    /// As in the AI SDK, a call that is named again in a later step is another call.
    pub fn put_call(
        &mut self,
        limits: &Settings,
        body: &mut Body,
        mut fields: Object,
        unset: &[&str],
    ) -> Result<(), Failure> {
        let kind = fields.string("type");
        if let (Some(kind), Some(index)) = (&kind, self.known(body, "", "", &fields)) {
            if body.parts.iter().skip(index).any(|part| part.kind == "step-start") {
                return self.add(limits, body, None, fields);
            }
            // A call that the server repairs may change its name, but not whether it is dynamic.
            let name = fields.take("toolName").and_then(|name| name.string());
            let name = name.as_deref().or(kind.strip_prefix("tool-")).unwrap_or_default();
            let (known, kind) = (&body.parts[index].kind, ["tool-", name].concat());
            if known == "dynamic-tool" {
                fields.set("toolName", name.into());
            } else if *known != kind && body.parts[index].is_tool() {
                body.edit_part(index, |part| part.kind = kind);
            }
        }
        self.put(limits, body, None, fields, unset)
    }
}

fn nth_of_kind(body: &Body, from: usize, kind: &str, nth: usize) -> Option<usize> {
    (from..body.parts.len()).filter(|index| body.parts[*index].kind == kind).nth(nth)
}

/// What becomes of a call with this input. No start of a JSON object is one itself.
fn ended(text: &str, is_whole: bool) -> Option<Object> {
    let is_empty = is_whole && text.trim_ascii().is_empty();
    let input = Json::new(if is_empty { "{}" } else { text }).ok();
    let mut fields = Object::default();
    match input.filter(|input| is_whole || input.text().starts_with('{')) {
        Some(input) => {
            fields.set("state", "input-available".into());
            fields.set("input", input);
        }
        None if is_whole => {
            fields.set("state", "output-error".into());
            fields.set("errorText", "The call's input is not valid JSON.".into());
            fields.set("input", Object::default().into());
            fields.set("rawInput", text.into());
        }
        None => return None,
    }
    Some(fields)
}
