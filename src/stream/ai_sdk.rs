//! Translates the AI SDK's UI message stream. Its parts already have our shape, so they are copied.

use super::event::{ReplyEvent, Revision};
use super::event_builder::{EventBuilder, PartKind};
use super::lazy_json::{LazyJson, is_among, object_with};
use crate::content::Outcome;

const TOOL_FIELDS: &str =
    "toolCallId toolMetadata providerExecuted input inputEncoding output errorText preliminary";

/// The fields that a call's earlier state may have left. `rawInput` must stay first, as
/// `tool-output-error` removes all but that one.
const STALE_FIELDS: &[&str] = &["rawInput", "inputEncoding", "output", "errorText", "preliminary"];

/// `None` if the event lacks a field.
pub fn translate(
    builder: &mut EventBuilder,
    event_type: &LazyJson,
    event: &LazyJson,
) -> Option<()> {
    let metadata = event.at("messageMetadata");
    if !metadata.is_null() {
        builder.emit(ReplyEvent::Metadata { metadata: metadata.json.clone() });
    }
    builder.deselect();
    let type_name: &str = event_type.as_str();
    if let Some(suffix) = type_name.strip_prefix("text-") {
        return translate_prose(builder, PartKind::Text, suffix, event);
    }
    match type_name {
        "start" => builder.emit_start(event.at("messageId")),
        "start-step" => builder.set_str("type", "step-start").emit_part(),
        "reset-step" => _ = builder.emit(ReplyEvent::ResetStep {}),
        "finish" => finish(builder, event.at("finishReason")),
        "abort" => builder.emit_finish(Outcome::Stopped),
        "error" => builder.emit_error(event.at("errorText")),
        "tool-input-delta" => {
            return builder.emit_delta(
                PartKind::Call,
                event.at("toolCallId").json.id(),
                event.at("inputTextDelta"),
            );
        }
        _ if event_type
            .is_among("file reasoning-file source-url source-document custom steering-message") =>
        {
            copy_all(builder, event, "").emit_part();
        }
        _ if type_name.starts_with("data-") => {
            // The SDK keeps `transient: false` from the event that adds a part, and no later one.
            let transient = event.at("transient");
            if transient.is_true() || transient.is_missing() || event.at("id").is_missing() {
                copy_all(builder, event, "").emit_part();
            } else {
                copy_all(builder, event, "").emit_revision(Revision::IfNew);
                copy_all(builder, event, "transient").emit_part();
            }
        }
        _ => match type_name.strip_prefix("reasoning-") {
            Some(suffix) => return translate_prose(builder, PartKind::Reasoning, suffix, event),
            None => translate_call(builder, type_name, event),
        },
    }
    Some(())
}

fn copy_all<'a>(
    builder: &'a mut EventBuilder,
    event: &LazyJson,
    except: &str,
) -> &'a mut EventBuilder {
    copy_fields(builder, event, except, false)
}

/// Copies the fields with these names, which have a space between them.
fn copy_named<'a>(
    builder: &'a mut EventBuilder,
    event: &LazyJson,
    names: &str,
) -> &'a mut EventBuilder {
    copy_fields(builder, event, names, true)
}

fn copy_fields<'a>(
    builder: &'a mut EventBuilder,
    event: &LazyJson,
    names: &str,
    is_named: bool,
) -> &'a mut EventBuilder {
    for field in event.items() {
        if is_among(&field.key, names) == is_named {
            builder.set_if_present(&field.key, field);
        }
    }
    builder
}

fn finish(builder: &mut EventBuilder, reason: &LazyJson) {
    let reason_name: &str = reason.as_str();
    builder.emit_finish(match reason_name {
        "error" => Outcome::Failed,
        "interrupted" => Outcome::Interrupted,
        // This is how the SDK's server passes on a provider's stream that has broken off.
        "other" | "unknown" if builder.open_prose_parts > 0 => Outcome::Interrupted,
        _ => Outcome::Complete,
    });
    if !reason.is_empty() {
        builder.emit(ReplyEvent::Summary(object_with("finishReason", reason.json.clone())));
    }
}

fn translate_prose(
    builder: &mut EventBuilder,
    kind: PartKind,
    suffix: &str,
    event: &LazyJson,
) -> Option<()> {
    let id = event.at("id").json.id();
    match suffix {
        "start" => {
            let id = id?;
            builder.open_prose_parts = builder.open_prose_parts.saturating_add(1);
            let names =
                if kind == PartKind::Text { "providerMetadata" } else { "id providerMetadata" };
            copy_named(builder, event, names).emit_open(kind, &id);
            return Some(());
        }
        "delta" if event.at("providerMetadata").is_missing() => {
            return builder.emit_delta(kind, id, event.at("delta"));
        }
        "delta" => builder.emit_delta(kind, id.clone(), event.at("delta"))?,
        "end" => {
            builder.open_prose_parts = builder.open_prose_parts.saturating_sub(1);
            builder.set_str("state", "done");
        }
        _ => return Some(()),
    }
    copy_named(builder, event, "providerMetadata citations").select(kind, "").emit_update(id);
    Some(())
}

/// A type that is not about tools is skipped, like any that we do not know.
fn translate_call(builder: &mut EventBuilder, event_type: &str, event: &LazyJson) {
    let (state, unset): (&str, &[&str]) = match event_type {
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
        if event.at("isAutomatic").is_true() {
            copy_named(builder, event, "isAutomatic");
        }
        copy_named(builder, event, "approved inputSchemaInput signature")
            .set_if_present("id", event.at("approvalId"))
            .set_if_present("descriptor", event.at("approvalDescriptor"))
            .set_if_present(
                if unset.is_empty() { "reason" } else { "requestReason" },
                event.at("reason"),
            )
            .nest_under("approval");
    }
    let name = event.at("toolName");
    if !name.is_missing() && event.at("dynamic").is_true() {
        builder.set_str("type", "dynamic-tool").set_if_present("toolName", name);
    } else if !name.is_missing() {
        builder.set_str("type", &["tool-", name.as_str()].concat());
    }
    let is_result = state.starts_with("output");
    if !is_result {
        copy_named(builder, event, "title");
    }
    let metadata_key = if is_result { "resultProviderMetadata" } else { "callProviderMetadata" };
    copy_named(builder, event, TOOL_FIELDS)
        .set_if_present(metadata_key, event.at("providerMetadata"));
    builder.set_str("state", state).emit_tool(unset);
}
