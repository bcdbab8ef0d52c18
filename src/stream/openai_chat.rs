//! OpenAI's Chat Completions, and the dialects of the servers that imitate it.

use super::Revision;
use super::fields::one;
use super::scribe::Prose::{self, Reasoning, Text};
use super::scribe::{Scribe, call, new_call};
use crate::content::{Json, Object};

pub fn translate(scribe: &mut Scribe, chunk: &Object) -> Option<()> {
    scribe.name(&chunk.word("id"));
    let usage = chunk
        .value("usage")
        .map_or_else(|| chunk.child("x_groq").child("usage"), |_| chunk.child("usage"));
    scribe.summary.note_usage(&usage);
    // Perplexity repeats these on every chunk. Only the first list has titles.
    for page in &chunk.children("search_results") {
        scribe.cite(page);
    }
    for url in &chunk.items("citations") {
        scribe.cite(&one("url", url.clone()));
    }
    let choices = chunk.children("choices");
    let first = choices.iter().find(|choice| matches!(choice.word("index").as_str(), "" | "0"));
    let read = first.map_or(Some(()), |choice| extend(scribe, &choice.child("delta")));
    let reason = first.map(|choice| choice.word("finish_reason")).unwrap_or_default();
    if scribe.has_ended && !usage.is_empty() {
        scribe.summarise();
    }
    if let Some(failed) = first.into_iter().chain([chunk]).find(|it| it.value("error").is_some()) {
        scribe.fail(failed);
    } else if !reason.is_empty() && read.is_some() {
        scribe.summary.raw_reason = reason;
        scribe.finish(None);
    }
    read
}

fn extend(scribe: &mut Scribe, delta: &Object) -> Option<()> {
    let none = &Object::default();
    // A server that has both names repeats itself.
    match delta.fragment("reasoning_content").filter(|it| it.bytes() > 0) {
        None => scribe.flow(Reasoning, "", delta.fragment("reasoning"), none),
        thought => scribe.flow(Reasoning, "", thought, &one("field", "reasoning_content".into())),
    }
    for detail in &delta.children("reasoning_details") {
        seal(scribe, detail);
    }
    write_pieces(scribe, Text, delta, "content");
    scribe.flow(Text, "", delta.fragment("refusal"), none);
    for annotation in &delta.children("annotations") {
        scribe.cite(&annotation.child("url_citation"));
    }
    for image in &delta.children("images") {
        scribe.add_image(&image.child("image_url").string("url")?);
    }
    for piece in &delta.children("tool_calls") {
        extend_call(scribe, piece, &piece.child("function"))?;
    }
    extend_call(scribe, none, &delta.child("function_call"))
}

/// Mistral's content may be a list of text and thinking, and its thinking a list of text.
fn write_pieces(scribe: &mut Scribe, kind: Prose, owner: &Object, key: &str) {
    let none = &Object::default();
    scribe.flow(kind, "", owner.fragment(key), none);
    for piece in &owner.children(key) {
        if kind == Text {
            write_pieces(scribe, Reasoning, piece, "thinking");
        }
        scribe.flow(kind, "", piece.fragment("text"), none);
    }
}

/// OpenRouter's details repeat the reasoning. Only those that are signed or encrypted are kept.
fn seal(scribe: &mut Scribe, detail: &Object) {
    if !detail.word("data").is_empty() {
        scribe.end_passing();
    } else if detail.word("signature").is_empty() {
        return;
    }
    let (id, notes) = (scribe.passing_id(Reasoning), one("detail", Json::of(detail)));
    scribe.open(Reasoning, &id, &notes);
    scribe.close(Reasoning, &id, "", &notes);
    scribe.end_passing();
}

fn extend_call(scribe: &mut Scribe, piece: &Object, function: &Object) -> Option<()> {
    let (slot, id, name) = (&piece.word("index"), piece.word("id"), function.word("name"));
    // Some servers give every call the same index, or none, and some repeat the name.
    let is_new = scribe.call_id(slot).is_none_or(|known| !id.is_empty() && *known != id);
    if is_new && !name.is_empty() {
        let made_up = format!("{}_{}", scribe.generation, scribe.parts);
        let part = new_call(if id.is_empty() { &made_up } else { &id }, &name);
        scribe.start_call(slot, part, &Object::default());
    }
    // Gemini's signature.
    if let Some(extra) = piece.value("extra_content") {
        let mut part = call(scribe.call_id(slot)?);
        scribe.stamp(&mut part, "callProviderMetadata", &one("extra_content", extra.clone()));
        scribe.revise(Revision::Merge, "", part);
    }
    let Some(input) = function.value("arguments") else { return Some(()) };
    let input = input.fragment().or_else(|| Json::from(input.text()).fragment())?;
    if input.bytes() > 0 {
        scribe.call_id(slot)?;
    }
    scribe.write_input(slot, Some(input))
}
