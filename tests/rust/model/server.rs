//! A server that deduplicates nothing, so that whatever is done twice shows.

use replykeep::content::Json;
use replykeep::machine::*;
use serde_json::{Value, json};

use super::tab::Letter;

pub const PROMPT: &str = "Hi";
pub const REPLY: &str = "Red green";
const CHUNKS: [&str; 2] = [
    r#"data: {"type":"start","messageId":"reply"}

data: {"type":"text-delta","id":"0","delta":"Red"}

"#,
    r#"data: {"type":"text-delta","id":"0","delta":" green"}

data: {"type":"finish"}

"#,
];

#[derive(Clone, Debug, Hash, PartialEq)]
pub struct Row {
    pub text: String,
    json: String,
}

#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct Server {
    pub starts: usize,
    pub rows: Vec<Row>,
    chunks_sent: usize,
    /// Each open stream's tab and call.
    pub streams: Vec<(usize, RequestId)>,
}

impl Server {
    pub fn config() -> Config {
        let mut config = Config::default();
        let keeping = Keeping { saved_by: SavedBy::Client, idempotent: false };
        (config.facts.prompts, config.facts.replies) = (keeping, keeping);
        (config.can.resume_turn, config.can.save_message) = (true, true);
        // A waiting tab asks after the owner all through this time, which only lengthens each order.
        config.settings.stale_read_ms = 10_000;
        config
    }

    pub fn is_generating(&self) -> bool {
        self.starts > 0 && self.chunks_sent < CHUNKS.len()
    }

    pub fn has_twins(&self) -> bool {
        let prompts = self.rows.iter().filter(|row| row.text == PROMPT).count();
        prompts > 1 || self.rows.len() - prompts > 1
    }

    pub fn serve(&mut self, tab: usize, call: RequestId, request: Request) -> Vec<Letter> {
        self.starts += usize::from(matches!(request, Request::StartTurn { .. }));
        let value = match request {
            Request::StartTurn { .. } | Request::ResumeTurn { .. } if self.is_generating() => {
                self.streams.push((tab, call));
                let replay = CHUNKS[..self.chunks_sent].iter().map(|it| Letter::Bytes(call, it));
                return [Letter::Stream(call)].into_iter().chain(replay).collect();
            }
            Request::LoadMessages { .. } => {
                json!(self.rows.iter().map(|row| row.json.parse().unwrap()).collect::<Vec<Value>>())
            }
            Request::SaveMessage { message, .. } => {
                let json = Json::of(&message).text().to_owned();
                self.rows.push(Row { text: message.text(), json });
                Value::Null
            }
            _ => Value::Null,
        };
        vec![Letter::Answer(call, Json::of(&value))]
    }

    /// Returns what each tab is sent.
    pub fn generate(&mut self) -> Vec<(usize, Letter)> {
        let chunk = CHUNKS[self.chunks_sent];
        self.chunks_sent += 1;
        let mut letters: Vec<_> =
            self.streams.iter().map(|(tab, call)| (*tab, Letter::Bytes(*call, chunk))).collect();
        if !self.is_generating() {
            letters.extend(self.streams.drain(..).map(|(tab, call)| (tab, Letter::End(call))));
        }
        letters
    }
}
