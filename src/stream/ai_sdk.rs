//! The AI SDK's UI message stream.

use super::event::{ReplyEvent, Revision};
use super::node::{Node, is_among, one};
use super::pen::{Kind, Pen};
use crate::content::Outcome;

const TOOL_FIELDS: &str =
    "toolCallId toolMetadata providerExecuted input inputEncoding output errorText preliminary";

/// What a call's earlier state may have left. An error in its output keeps the first.
const STALE_FIELDS: &[&str] = &["rawInput", "inputEncoding", "output", "errorText", "preliminary"];

/// `None` if the chunk lacks a field.
pub fn translate(pen: &mut Pen, kind: &Node, chunk: &Node) -> Option<()> {
    let metadata = chunk.at("messageMetadata");
    if !metadata.is_null() {
        pen.emit(ReplyEvent::Metadata { metadata: metadata.json.clone() });
    }
    pen.lift();
    let word = kind.word().as_str();
    if let Some(verb) = word.strip_prefix("text-") {
        return take_prose(pen, Kind::Text, verb, chunk);
    }
    match word {
        "start" => pen.start(chunk.at("messageId")),
        "start-step" => pen.put("type", "step-start").add(),
        "reset-step" => _ = pen.emit(ReplyEvent::ResetStep {}),
        "finish" => finish(pen, chunk.at("finishReason")),
        "abort" => pen.finish(Outcome::Stopped),
        "error" => pen.fail(chunk.at("errorText")),
        "tool-input-delta" => {
            return pen.extend(
                Kind::Call,
                chunk.at("toolCallId").json.id(),
                chunk.at("inputTextDelta"),
            );
        }
        _ if kind
            .is_among("file reasoning-file source-url source-document custom steering-message") =>
        {
            copy_all(pen, chunk, "").add();
        }
        _ if word.starts_with("data-") => {
            // The SDK keeps `transient: false` from the chunk that adds a part, and no later one.
            let transient = chunk.at("transient");
            if transient.is_true() || transient.is_missing() || chunk.at("id").is_missing() {
                copy_all(pen, chunk, "").add();
            } else {
                copy_all(pen, chunk, "").revise(Revision::IfNew);
                copy_all(pen, chunk, "transient").add();
            }
        }
        _ => match word.strip_prefix("reasoning-") {
            Some(verb) => return take_prose(pen, Kind::Reasoning, verb, chunk),
            None => take_call(pen, word, chunk),
        },
    }
    Some(())
}

fn copy_all<'a>(pen: &'a mut Pen, chunk: &Node, except: &str) -> &'a mut Pen {
    chunk.items().iter().filter(|it| it.key != except).fold(pen, |pen, it| pen.copy(&it.key, it))
}

/// Copies the fields with these names, which have a space between them.
fn copy_some<'a>(pen: &'a mut Pen, chunk: &Node, names: &str) -> &'a mut Pen {
    let fields = chunk.items().iter().filter(|it| is_among(&it.key, names));
    fields.fold(pen, |pen, it| pen.copy(&it.key, it))
}

fn finish(pen: &mut Pen, reason: &Node) {
    pen.finish(match reason.word().as_str() {
        "error" => Outcome::Failed,
        "interrupted" => Outcome::Interrupted,
        // This is how the SDK's server passes on a provider's stream that has broken off.
        "other" | "unknown" if pen.unended > 0 => Outcome::Interrupted,
        _ => Outcome::Complete,
    });
    if !reason.is_empty() {
        pen.emit(ReplyEvent::Summary(one("finishReason", reason.json.clone())));
    }
}

fn take_prose(pen: &mut Pen, kind: Kind, verb: &str, chunk: &Node) -> Option<()> {
    let id = chunk.at("id").json.id();
    match verb {
        "start" => {
            let id = id?;
            pen.unended = pen.unended.saturating_add(1);
            let names = if kind == Kind::Text { "providerMetadata" } else { "id providerMetadata" };
            copy_some(pen, chunk, names).open(kind, &id);
            return Some(());
        }
        "delta" if chunk.at("providerMetadata").is_missing() => {
            return pen.extend(kind, id, chunk.at("delta"));
        }
        "delta" => pen.extend(kind, id.clone(), chunk.at("delta"))?,
        "end" => {
            pen.unended = pen.unended.saturating_sub(1);
            pen.put("state", "done");
        }
        _ => return Some(()),
    }
    copy_some(pen, chunk, "providerMetadata citations").about(kind, "").update(id);
    Some(())
}

/// A type that is not about tools is skipped, like any that we do not know.
fn take_call(pen: &mut Pen, kind: &str, chunk: &Node) {
    let (state, unset): (&str, &[&str]) = match kind {
        "tool-input-start" => ("input-streaming", STALE_FIELDS),
        "tool-input-available" => ("input-available", STALE_FIELDS),
        "tool-input-error" => ("output-error", STALE_FIELDS),
        "tool-approval-request" => ("approval-requested", &["approval"]),
        "tool-approval-response" => ("approval-responded", &[]),
        "tool-output-available" => ("output-available", STALE_FIELDS),
        "tool-output-error" => ("output-error", &STALE_FIELDS[1..]),
        "tool-output-denied" => ("output-denied", &[]),
        _ => return,
    };
    if state.starts_with("approval") {
        if chunk.at("isAutomatic").is_true() {
            copy_some(pen, chunk, "isAutomatic");
        }
        copy_some(pen, chunk, "approved inputSchemaInput signature")
            .copy("id", chunk.at("approvalId"))
            .copy("descriptor", chunk.at("approvalDescriptor"))
            .copy(if unset.is_empty() { "reason" } else { "requestReason" }, chunk.at("reason"))
            .wrap("approval");
    }
    let name = chunk.at("toolName");
    if !name.is_missing() && chunk.at("dynamic").is_true() {
        pen.put("type", "dynamic-tool").copy("toolName", name);
    } else if !name.is_missing() {
        pen.put("type", &["tool-", name.word()].concat());
    }
    let is_result = state.starts_with("output");
    if !is_result {
        copy_some(pen, chunk, "title");
    }
    let notes_key = if is_result { "resultProviderMetadata" } else { "callProviderMetadata" };
    copy_some(pen, chunk, TOOL_FIELDS).copy(notes_key, chunk.at("providerMetadata"));
    pen.put("state", state).call(unset);
}
