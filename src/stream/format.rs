//! The stream formats, and how to tell them apart by the type of an event.

use serde::Deserialize;

use super::lazy_json::is_among;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "StreamFormat"))]
pub enum Format {
    #[default]
    AiSdk,
    AgUi,
    OpenaiChat,
    OpenaiResponses,
    Anthropic,
}

impl Format {
    /// The format that has events of this type, if only one has.
    pub(super) fn of_event(event_type: &str) -> Option<Self> {
        let begins =
            |prefixes: &[&str]| prefixes.iter().any(|prefix| event_type.starts_with(prefix));
        if begins(&["response."]) {
            Some(Self::OpenaiResponses)
        } else if begins(&["RUN_", "TEXT_MESSAGE_", "TOOL_CALL_", "REASONING_"]) {
            Some(Self::AgUi)
        } else if begins(&["content_block_", "message_start", "message_delta"]) {
            Some(Self::Anthropic)
        } else {
            let is_ai_sdk = begins(&["text-", "reasoning-", "tool-", "data-"]);
            (is_ai_sdk || is_among(event_type, "start start-step finish")).then_some(Self::AiSdk)
        }
    }

    /// Its value of the `format` option.
    pub fn name(self) -> &'static str {
        ["ai-sdk", "ag-ui", "openai-chat", "openai-responses", "anthropic"][self as usize]
    }

    /// The key in `providerMetadata` for what has to go back to the server with a part.
    pub(super) fn provider_key(self) -> &'static str {
        ["", "agUi", "openaiCompatible", "openai", "anthropic"][self as usize]
    }
}

/// What is wrong with a body that begins like this, and is no event stream.
pub fn describe_foreign(opening: &str) -> String {
    let advice = match opening.as_bytes() {
        [_, b':', b'"' | b'{' | b'[', ..] => " It is an AI SDK 4 data stream.",
        [b'{' | b'[' | b'<', ..] => "",
        _ => " Set the option `format: 'text'` for plain text.",
    };
    ["The response is not an event stream.", advice, " It begins: ", opening].concat()
}
