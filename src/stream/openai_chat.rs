//! OpenAI's Chat Completions, and the dialects of the servers that imitate it.

use super::node::Node;
use super::pen::Kind::{self, Reasoning, Text};
use super::scribe::Scribe;

pub fn translate(scribe: &mut Scribe, chunk: &Node) -> Option<()> {
    let none = &Node::default();
    scribe.name(chunk.at("id"));
    for usage in [chunk.at("x_groq").at("usage"), chunk.at("usage")] {
        scribe.summary.note_usage(usage);
        if scribe.has_ended && !usage.is_null() {
            scribe.summarise();
        }
    }
    // Perplexity repeats these on every chunk. Only the first list has titles.
    scribe.cite_all(chunk.at("search_results"));
    for url in chunk.at("citations").items() {
        scribe.cite_at(url, none);
    }
    let mut choices = chunk.at("choices").items().iter();
    let choice =
        choices.find(|it| it.at("index").is_empty() || it.at("index").is("0")).unwrap_or(none);
    let read = extend(scribe, choice.at("delta"));
    if let Some(failed) = [choice, chunk].into_iter().find(|it| !it.at("error").is_null()) {
        scribe.fail(failed);
    } else if !choice.at("finish_reason").is_empty() && read.is_some() {
        scribe.summary.note_reason(choice.at("finish_reason"));
        scribe.finish();
    }
    read
}

fn extend(scribe: &mut Scribe, delta: &Node) -> Option<()> {
    let none = &Node::default();
    // A server that has both names repeats itself.
    let thought = delta.either("reasoning_content", "reasoning");
    let pen = scribe.flow(Reasoning, none, thought);
    if thought.key == "reasoning_content" {
        pen.note("field", &Node::joining(&[&thought.key]));
    }
    for detail in delta.at("reasoning_details").items() {
        seal(scribe, detail);
    }
    write_pieces(scribe, Text, delta.at("content"));
    scribe.flow(Text, none, delta.at("refusal"));
    for annotation in delta.at("annotations").items() {
        scribe.cite(annotation.at("url_citation"));
    }
    for image in delta.at("images").items() {
        scribe.add_image(image.at("image_url").at("url"));
    }
    for piece in delta.at("tool_calls").items() {
        extend_call(scribe, piece, piece.at("function"))?;
    }
    extend_call(scribe, none, delta.at("function_call"))
}

/// Mistral's content may be a list of text and thinking, and its thinking a list of text.
fn write_pieces(scribe: &mut Scribe, kind: Kind, content: &Node) {
    let none = &Node::default();
    scribe.flow(kind, none, content);
    for piece in content.items() {
        if kind == Text {
            write_pieces(scribe, Reasoning, piece.at("thinking"));
        }
        scribe.flow(kind, none, piece.at("text"));
    }
}

/// OpenRouter's details repeat the reasoning. Only those that are signed or encrypted are kept.
fn seal(scribe: &mut Scribe, detail: &Node) {
    if !detail.at("data").is_empty() {
        scribe.end_passing();
    } else if detail.at("signature").is_empty() {
        return;
    }
    scribe
        .settle(Reasoning, &scribe.passing_id(Reasoning), &Node::default())
        .note("detail", detail);
    scribe.end_passing();
}

fn extend_call(scribe: &mut Scribe, piece: &Node, function: &Node) -> Option<()> {
    let slot = piece.at("index");
    let id = piece.at("id");
    let name = function.at("name");
    // Some servers give every call the same index, or none, and some repeat the name.
    let is_new = scribe.call_id(slot).is_none_or(|known| !id.is_empty() && !id.is(known));
    if is_new && !name.is_empty() {
        let made_up = Node::numbered(&scribe.generation, scribe.parts);
        scribe.start_call(slot, if id.is_empty() { &made_up } else { id }, name, false);
    }
    let input = function.at("arguments");
    let is_silent = input.is_null() || input.is_blank();
    let Some(pen) = scribe.about_call(slot) else { return is_silent.then_some(()) };
    // Gemini's signature.
    pen.note("extra_content", piece.at("extra_content"));
    match is_silent {
        true => Some(()),
        false if input.is_empty() => scribe.write_input(slot, &input.quoted()),
        false => scribe.write_input(slot, input),
    }
}
