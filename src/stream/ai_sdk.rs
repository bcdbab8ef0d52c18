//! The AI SDK's UI message stream.

use super::fields::one;
use super::{Ending, ReplyEvent, Revision};
use crate::content::{Json, Object};
use crate::machine::Outcome;

const TOOL_FIELDS: &[&str] = &[
    "toolCallId",
    "title",
    "toolMetadata",
    "providerExecuted",
    "input",
    "inputEncoding",
    "output",
    "errorText",
    "preliminary",
];

/// What a call's earlier state may have left. An error after input has begun keeps the first.
const STALE_FIELDS: &[&str] = &["rawInput", "inputEncoding", "output", "errorText", "preliminary"];

/// `None` if the chunk lacks a field.
pub fn translate(kind: &str, mut chunk: Object, events: &mut Vec<ReplyEvent>) -> Option<()> {
    if let Some(metadata) = chunk.value("messageMetadata") {
        events.push(ReplyEvent::Metadata { metadata: metadata.clone() });
    }
    let event = match kind {
        "text-delta" | "reasoning-delta" => return prose_delta(kind, &chunk, events),
        "text-start" | "reasoning-start" => prose_start(kind, &chunk)?,
        "text-end" | "reasoning-end" => {
            prose_update(kind, &chunk, Object::default().with("state", "done"))
        }
        "start" => ReplyEvent::Start { message_id: chunk.get("messageId").and_then(Json::id) },
        "start-step" => add(Object::default().with("type", "step-start")),
        "reset-step" => ReplyEvent::ResetStep {},
        "finish" => {
            let reason = chunk.string("finishReason");
            events.push(finish(match reason.as_deref() {
                Some("error") => Outcome::Failed,
                Some("interrupted") => Outcome::Interrupted,
                _ => Outcome::Complete,
            }));
            let Some(reason) = reason else { return Some(()) };
            ReplyEvent::Summary(one("finishReason", reason.as_str().into()).into())
        }
        "abort" => finish(Outcome::Stopped),
        "error" => ReplyEvent::Error { message: chunk.string("errorText").unwrap_or_default() },
        "file" | "reasoning-file" | "source-url" | "source-document" | "custom"
        | "steering-message" => add(chunk),
        "tool-input-delta" => ReplyEvent::ToolInputDelta {
            call_id: chunk.string("toolCallId")?,
            delta: chunk.fragment("inputTextDelta")?,
        },
        _ if kind.starts_with("data-") && !chunk.is_true("transient") => {
            // The SDK keeps `transient: false` from the chunk that adds a part, and from no later one.
            if chunk.get("transient").is_some() && chunk.get("id").is_some() {
                let (how, id) = (Revision::IfNew, String::new());
                events.push(ReplyEvent::Revise { how, id, part: chunk.clone() });
                chunk.take("transient");
            }
            add(chunk)
        }
        _ => {
            events.extend(tool(kind, &chunk));
            return Some(());
        }
    };
    events.push(event);
    Some(())
}

fn add(part: Object) -> ReplyEvent {
    ReplyEvent::Part { id: None, part }
}

fn finish(outcome: Outcome) -> ReplyEvent {
    ReplyEvent::Finish(Ending { outcome: Some(outcome), ..Ending::default() })
}

fn prose_kind(chunk_kind: &str) -> &'static str {
    if chunk_kind.starts_with("text") { "text" } else { "reasoning" }
}

fn prose_start(kind: &str, chunk: &Object) -> Option<ReplyEvent> {
    let kind = prose_kind(kind);
    let mut part = Object::default().with("type", kind).with("text", "").with("state", "streaming");
    if kind == "reasoning" {
        part.copy("id", chunk, "id");
    }
    part.copy("providerMetadata", chunk, "providerMetadata");
    Some(ReplyEvent::Open { id: chunk.get("id")?.id()?, part })
}

fn prose_delta(kind: &str, chunk: &Object, events: &mut Vec<ReplyEvent>) -> Option<()> {
    let (id, delta) = (chunk.get("id").and_then(Json::id), chunk.fragment("delta")?);
    events.push(match kind {
        "text-delta" => ReplyEvent::TextDelta { id, delta },
        _ => ReplyEvent::ReasoningDelta { id, delta },
    });
    if chunk.get("providerMetadata").is_some() {
        events.push(prose_update(kind, chunk, Object::default()));
    }
    Some(())
}

fn prose_update(kind: &str, chunk: &Object, mut part: Object) -> ReplyEvent {
    for key in ["providerMetadata", "citations"] {
        part.copy(key, chunk, key);
    }
    let id = chunk.get("id").and_then(Json::id);
    ReplyEvent::Part { id, part: part.with("type", prose_kind(kind)) }
}

/// `None` for a kind that is not about tools, which is skipped like any that we do not know.
fn tool(kind: &str, chunk: &Object) -> Option<ReplyEvent> {
    let (state, unset): (&str, &[&str]) = match kind {
        "tool-input-start" => ("input-streaming", STALE_FIELDS),
        "tool-input-available" => ("input-available", STALE_FIELDS),
        "tool-input-error" => ("output-error", STALE_FIELDS),
        "tool-approval-request" => ("approval-requested", &["approval"]),
        "tool-approval-response" => ("approval-responded", &[]),
        "tool-output-available" => ("output-available", STALE_FIELDS),
        "tool-output-error" => ("output-error", &STALE_FIELDS[1..]),
        "tool-output-denied" => ("output-denied", &[]),
        _ => return None,
    };
    let mut part = Object::default();
    match chunk.string("toolName") {
        Some(name) if chunk.is_true("dynamic") => {
            part = part.with("type", "dynamic-tool").with("toolName", name.as_str());
        }
        Some(name) => part = part.with("type", format!("tool-{name}").as_str()),
        None => {}
    }
    for key in TOOL_FIELDS {
        part.copy(key, chunk, key);
    }
    if kind == "tool-input-error" {
        part.take("title");
    }
    let is_result = state.starts_with("output");
    let provider_key = if is_result { "resultProviderMetadata" } else { "callProviderMetadata" };
    part.copy(provider_key, chunk, "providerMetadata");
    if state.starts_with("approval") {
        part = part.with("approval", approval(state, chunk));
    }
    Some(ReplyEvent::Tool { part: part.with("state", state), unset })
}

fn approval(state: &str, chunk: &Object) -> Object {
    let mut approval = Object::default();
    approval.copy("id", chunk, "approvalId");
    approval.copy("descriptor", chunk, "approvalDescriptor");
    for key in ["approved", "inputSchemaInput", "signature"] {
        approval.copy(key, chunk, key);
    }
    let reason_key = if state == "approval-requested" { "requestReason" } else { "reason" };
    approval.copy(reason_key, chunk, "reason");
    if chunk.is_true("isAutomatic") {
        approval.copy("isAutomatic", chunk, "isAutomatic");
    }
    approval
}
