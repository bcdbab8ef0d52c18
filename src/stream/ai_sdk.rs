//! The AI SDK's UI message stream.

use super::{Ending, ReplyEvent, excerpt};
use crate::content::{Fragment, Json, Object};
use crate::machine::Outcome;

const TOOL_FIELDS: &[&str] = &[
    "toolCallId",
    "title",
    "toolMetadata",
    "providerExecuted",
    "input",
    "output",
    "errorText",
    "preliminary",
];

/// Decodes the data of one server-sent event, or says why it cannot be read.
pub fn decode(data: &str, events: &mut Vec<ReplyEvent>) -> Result<(), String> {
    // `[DONE]` also follows a generation that broke off, so it says nothing.
    if matches!(data.trim(), "" | "[DONE]") {
        return Ok(());
    }
    let quoted = |problem: &str| format!("{problem}: {}", excerpt(data.as_bytes()));
    let chunk = Json::new(data)
        .ok()
        .and_then(|json| json.object())
        .ok_or_else(|| quoted("it is not a JSON object"))?;
    let kind = chunk.string("type").ok_or_else(|| quoted("it has no `type`"))?;
    if let Some(metadata) = chunk.get("messageMetadata").filter(|it| !it.is_null()) {
        events.push(ReplyEvent::Metadata { metadata: metadata.clone() });
    }
    translate(&kind, chunk, events).ok_or_else(|| quoted("it lacks a field"))
}

fn translate(kind: &str, mut chunk: Object, events: &mut Vec<ReplyEvent>) -> Option<()> {
    let event = match kind {
        "text-delta" | "reasoning-delta" => return prose_delta(kind, &chunk, events),
        "text-start" | "reasoning-start" => prose_start(kind, &chunk)?,
        "text-end" | "reasoning-end" => {
            prose_update(kind, &chunk, Object::default().with("state", "done"))
        }
        "start" => ReplyEvent::Start { message_id: chunk.get("messageId").and_then(Json::id) },
        "start-step" => add(Object::default().with("type", "step-start")),
        "reset-step" => ReplyEvent::ResetStep {},
        "finish" => finish(match chunk.string("finishReason").as_deref() {
            Some("error") => Outcome::Failed,
            Some("interrupted") => Outcome::Interrupted,
            _ => Outcome::Complete,
        }),
        "abort" => finish(Outcome::Stopped),
        "error" => ReplyEvent::Error { message: chunk.string("errorText").unwrap_or_default() },
        "file" | "reasoning-file" | "source-url" | "source-document" | "custom"
        | "steering-message" => add(chunk),
        "tool-input-delta" => ReplyEvent::ToolInputDelta {
            call_id: chunk.string("toolCallId")?,
            delta: fragment(&chunk, "inputTextDelta")?,
        },
        _ if kind.starts_with("data-") && !chunk.is_true("transient") => {
            chunk.take("transient");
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

fn fragment(chunk: &Object, key: &str) -> Option<Fragment> {
    chunk.get(key)?.fragment()
}

fn copy(chunk: &Object, from: &str, part: &mut Object, to: &str) {
    if let Some(value) = chunk.get(from) {
        part.set(to, value.clone());
    }
}

fn prose_kind(chunk_kind: &str) -> &'static str {
    if chunk_kind.starts_with("text") { "text" } else { "reasoning" }
}

fn prose_start(kind: &str, chunk: &Object) -> Option<ReplyEvent> {
    let kind = prose_kind(kind);
    let mut part = Object::default().with("type", kind).with("text", "").with("state", "streaming");
    if kind == "reasoning" {
        copy(chunk, "id", &mut part, "id");
    }
    copy(chunk, "providerMetadata", &mut part, "providerMetadata");
    Some(ReplyEvent::Open { id: chunk.get("id")?.id()?, part })
}

fn prose_delta(kind: &str, chunk: &Object, events: &mut Vec<ReplyEvent>) -> Option<()> {
    let (id, delta) = (chunk.get("id").and_then(Json::id), fragment(chunk, "delta")?);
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
        copy(chunk, key, &mut part, key);
    }
    let id = chunk.get("id").and_then(Json::id);
    ReplyEvent::Part { id, part: part.with("type", prose_kind(kind)) }
}

/// `None` for a kind that is not about tools, which is skipped like any that we do not know.
fn tool(kind: &str, chunk: &Object) -> Option<ReplyEvent> {
    let (state, unset): (&str, &[&str]) = match kind {
        "tool-input-start" => ("input-streaming", &[]),
        "tool-input-available" => ("input-available", &["rawInput"]),
        "tool-input-error" => ("output-error", &["rawInput"]),
        "tool-approval-request" => ("approval-requested", &[]),
        "tool-approval-response" => ("approval-responded", &[]),
        "tool-output-available" => ("output-available", &["preliminary", "errorText"]),
        "tool-output-error" => ("output-error", &["preliminary", "output"]),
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
        copy(chunk, key, &mut part, key);
    }
    let is_result = state.starts_with("output");
    let provider_key = if is_result { "resultProviderMetadata" } else { "callProviderMetadata" };
    copy(chunk, "providerMetadata", &mut part, provider_key);
    if state.starts_with("approval") {
        part = part.with("approval", approval(state, chunk));
    }
    Some(ReplyEvent::Tool { part: part.with("state", state), unset })
}

fn approval(state: &str, chunk: &Object) -> Object {
    let mut approval = Object::default();
    copy(chunk, "approvalId", &mut approval, "id");
    copy(chunk, "approvalDescriptor", &mut approval, "descriptor");
    for key in ["approved", "inputSchemaInput", "signature"] {
        copy(chunk, key, &mut approval, key);
    }
    let reason_key = if state == "approval-requested" { "requestReason" } else { "reason" };
    copy(chunk, "reason", &mut approval, reason_key);
    if chunk.is_true("isAutomatic") {
        copy(chunk, "isAutomatic", &mut approval, "isAutomatic");
    }
    approval
}
