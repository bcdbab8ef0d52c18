//! Why a generation ended and what it used, in the AI SDK's words.

use super::node::{Node, is_among, one};
use crate::content::Json;

/// Each finish reason, and what the formats call it.
const REASONS: [(&str, &str); 6] = [
    ("stop", "stop end_turn stop_sequence pause_turn completed success"),
    ("tool-calls", "tool_calls function_call tool_use interrupt"),
    ("length", "length max_tokens max_output_tokens model_length model_context_window_exceeded"),
    ("content-filter", "content_filter refusal"),
    ("error", "error"),
    ("interrupted", "insufficient_system_resource server_timeout"),
];

/// What the formats call each count, at the top of their usage or one level down.
const COUNTS: [&str; 7] = [
    "prompt_tokens input_tokens inputTokens",
    "completion_tokens output_tokens outputTokens",
    "reasoning_tokens thinking_tokens reasoningTokens",
    "cached_tokens cachedInputTokens",
    "cache_write_tokens cacheWriteInputTokens",
    // Anthropic alone leaves these out of its input.
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
];

type Counts = [Option<u32>; COUNTS.len()];

pub fn finish_reason(raw: &str) -> &'static str {
    REASONS.iter().find(|(_, names)| is_among(raw, names)).map_or("other", |(reason, _)| reason)
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub reason: &'static str,
    pub raw_reason: String,
    /// Of the generation that is running. A later report replaces an earlier one.
    latest: Counts,
    earlier: Counts,
}

impl Summary {
    pub fn note_reason(&mut self, raw: &Node) {
        if !raw.is_empty() {
            self.raw_reason = raw.word().clone();
        }
    }

    pub fn note_usage(&mut self, usage: &Node) {
        for field in usage.items() {
            self.note_count(field);
            if field.key.ends_with("_details") {
                for detail in field.items() {
                    self.note_count(detail);
                }
            }
        }
    }

    fn note_count(&mut self, count: &Node) {
        if let Some(slot) = COUNTS.iter().position(|names| is_among(&count.key, names)) {
            self.latest[slot] = count.json.parse().ok().or(self.latest[slot]);
        }
    }

    /// Makes later reports add to those so far.
    pub fn carry_usage(&mut self) {
        self.earlier = self.counts();
        self.latest = Counts::default();
    }

    fn counts(&self) -> Counts {
        let mut counts = self.earlier;
        for (count, latest) in counts.iter_mut().zip(&self.latest) {
            *count = sum(*count, *latest);
        }
        counts
    }

    pub fn to_json(&self) -> Json {
        let [input, output, reasoning, read, written, read_beside, written_beside] = self.counts();
        let input = sum(input, sum(read_beside, written_beside));
        let mut summary = one("finishReason", self.reason.into());
        if !self.raw_reason.is_empty() {
            summary = summary.merged(&one("rawFinishReason", self.raw_reason.as_str().into()));
        }
        for (path, count) in &[
            (&["inputTokens"][..], input),
            (&["outputTokens"], output),
            (&["totalTokens"], sum(input, output)),
            (&["cacheReadTokens", "inputTokenDetails"], read_beside.or(read)),
            (&["cacheWriteTokens", "inputTokenDetails"], written_beside.or(written)),
            (&["reasoningTokens", "outputTokenDetails"], reasoning),
        ] {
            let Some(count) = count else { continue };
            let usage = path.iter().fold(Json::of(count), |inner, key| one(key, inner));
            summary = summary.merged(&one("usage", usage));
        }
        summary
    }
}

fn sum(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    a.or(b).map(|_| a.unwrap_or(0).saturating_add(b.unwrap_or(0)))
}
