//! Why a generation ended and how many tokens the reply used, under the AI SDK's names.
//!
//! The reason and the counts are recorded as events report them. The counts of a body's generations
//! are added up, and the whole is sent as a `ReplyEvent::Summary` when a generation ends.

use super::lazy_json::{LazyJson, is_among, object_with};
use crate::content::{Json, Object};

/// Each finish reason, and what the formats call it.
const REASONS: [(&str, &str); 6] = [
    ("stop", "stop end_turn stop_sequence completed success"),
    ("tool-calls", "tool_calls function_call tool_use interrupt"),
    ("length", "length max_tokens max_output_tokens model_length model_context_window_exceeded"),
    ("content-filter", "content_filter refusal"),
    ("error", "error"),
    ("interrupted", "insufficient_system_resource server_timeout"),
];

/// Each count's path from `usage`, innermost key first, and then what the formats call it, at the
/// top of their usage or one level down.
const COUNTS: [(&[&str], &str); 6] = [
    (&["inputTokens"], "prompt_tokens input_tokens inputTokens"),
    (&["outputTokens"], "completion_tokens output_tokens outputTokens"),
    (&["totalTokens"], "total_tokens"),
    (
        &["cacheReadTokens", "inputTokenDetails"],
        "cached_tokens cachedInputTokens cache_read_input_tokens",
    ),
    (
        &["cacheWriteTokens", "inputTokenDetails"],
        "cache_write_tokens cacheWriteInputTokens cache_creation_input_tokens",
    ),
    (
        &["reasoningTokens", "outputTokenDetails"],
        "reasoning_tokens thinking_tokens reasoningTokens",
    ),
];

type Counts = [Option<u32>; COUNTS.len()];

pub fn finish_reason(raw: &str) -> &'static str {
    REASONS.iter().find(|(_, names)| is_among(raw, names)).map_or("other", |(reason, _)| reason)
}

#[derive(Clone, Debug, Default)]
pub struct FinishSummary {
    pub reason: &'static str,
    pub raw_reason: String,
    /// Whether the input is counted without its cached tokens, as Anthropic counts it.
    pub omits_cached: bool,
    /// Of the generation that is running. A later report replaces an earlier one.
    latest: Counts,
    /// The sum of the generations before it.
    earlier: Counts,
}

impl FinishSummary {
    pub fn record_reason(&mut self, raw: &LazyJson) {
        if !raw.is_empty() {
            self.raw_reason = raw.as_str().to_owned();
        }
    }

    pub fn record_usage(&mut self, usage: &LazyJson) {
        for field in usage.items() {
            self.record_count(field);
            if field.key.ends_with("_details") {
                for detail in field.items() {
                    self.record_count(detail);
                }
            }
        }
    }

    fn record_count(&mut self, count: &LazyJson) {
        if let Some(index) = COUNTS.iter().position(|(_, names)| is_among(&count.key, names)) {
            self.latest[index] = count.json.parse().ok().or(self.latest[index]);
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
        let mut counts = self.counts();
        let [input, output, total, read, written, _] = &mut counts;
        if self.omits_cached {
            *input = sum(*input, sum(*read, *written));
        }
        // xAI counts reasoning in the total alone.
        *total = sum(*input, *output).max(*total);
        let mut summary = Object::default();
        summary.set("finishReason", self.reason.into());
        if !self.raw_reason.is_empty() {
            summary.set("rawFinishReason", self.raw_reason.as_str().into());
        }
        let mut summary = Json::from(summary);
        for ((path, _), count) in COUNTS.iter().zip(&counts) {
            let Some(count) = count else { continue };
            let usage = path.iter().fold(Json::of(count), |inner, key| object_with(key, inner));
            summary = summary.merged(&object_with("usage", usage));
        }
        summary
    }
}

fn sum(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    a.or(b).map(|_| a.unwrap_or(0).saturating_add(b.unwrap_or(0)))
}
