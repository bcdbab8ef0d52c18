//! The server's routes. It keeps to the facts that it declares, and takes every liberty besides.

mod history;
mod model;
mod reads;
mod store;
mod wire;

use replykeep::content::{Role, UiMessage};
use replykeep::machine::*;

use crate::habit::Habit;
use crate::oracle::{Stamp, Writer};
use crate::setup::{Fault, Quirk, THREADS, Transport};
use crate::world::{Chat, World};
use model::{End, Generation};
use store::Store;
pub use wire::FIRST_STEP_WORDS;

#[derive(Default)]
pub struct Server {
    /// How many times any rows have changed.
    pub changes: u32,
    /// By account and thread.
    stores: [[Store; THREADS.len()]; 2],
    generations: Vec<Generation>,
}

#[derive(Clone, Copy)]
pub struct Caller {
    pub tab: usize,
    pub chat: Chat,
    /// Whether the request was held up on its way.
    pub is_late: bool,
}

pub struct Served {
    pub answer: Result<String, Failure>,
    /// The generation that the response goes on to stream.
    pub stream: Option<usize>,
}

/// For the trace: a page of rows as only their ids.
pub fn abridge(answer: &str) -> String {
    let Some(rows) = answer.strip_prefix(r#"{"messages":"#) else { return answer.to_owned() };
    let ids = rows.split(r#"{"id":""#).skip(1).filter_map(|row| row.split('"').next());
    let more = if answer.ends_with("true}") { " and older" } else { "" };
    format!("rows {}{more}", ids.collect::<Vec<_>>().join(" "))
}

impl World {
    pub fn serve(&mut self, caller: Caller, sent: Stamp, request: Request) -> Served {
        let chat = caller.chat;
        let writer = Writer { tab: Some(caller.tab), sent, is_late: caller.is_late };
        let done = || Ok("null".to_owned());
        let answer = match request {
            _ if self.store(chat).is_gone => Err(Code::Gone),
            Request::StartTurn { turn_id, trigger, messages: posted, message_id, .. } => {
                let asked = (trigger, message_id.is_some());
                let generation = self.start_turn(chat, writer, turn_id, asked, &posted.messages);
                return self.opening(generation, false);
            }
            Request::ResumeTurn { .. } | Request::StopTurn { .. }
                if self.setup.has(Quirk::Stock) =>
            {
                Err(Code::Unsupported)
            }
            Request::ResumeTurn { .. } if self.setup.does(Habit::UselessResume) => done(),
            Request::ResumeTurn { turn_key } => match self.resumable(chat, turn_key) {
                Some(generation) => return self.opening(generation, true),
                None => done(),
            },
            Request::StopTurn { turn_id, turn_key, .. } => {
                self.stop_turn(chat, turn_id, turn_key);
                done()
            }
            Request::RecoverReply { turn_key, .. } => Ok(self.second_copy(chat, turn_key)),
            Request::LoadMessages { limit, before } => {
                return Served { answer: self.page(caller, limit as usize, before), stream: None };
            }
            Request::SaveMessage { message, after } => self.save(chat, writer, message, after),
            Request::DeleteMessage { message_id } => {
                self.delete_row(chat, &message_id);
                done()
            }
            Request::DeleteThread => {
                self.delete_thread(chat, writer);
                done()
            }
            Request::Ping => done(),
            Request::WatchThread => {
                self.tabs[caller.tab].rooms[chat.thread] = true;
                done()
            }
        };
        let answer = answer.map_err(|code| Failure::new(code, "The server refuses."));
        Served { answer, stream: None }
    }

    pub fn delete_thread(&mut self, chat: Chat, writer: Writer) {
        self.end_generations(|it| it.chat == chat, End::Lost);
        self.delete_rows(chat, writer);
    }

    fn opening(&mut self, index: usize, is_resumed: bool) -> Served {
        let (setup, generation) = (&self.setup, &self.server.generations[index]);
        let key = match setup.has(Quirk::NamesTurns) {
            true => format!(r#""{}""#, generation.key()),
            false => "null".into(),
        };
        let (events, stream) = match setup.transport {
            Transport::Bytes | Transport::Events => (Vec::new(), Some(index)),
            // A replay of deltas could not be lined up with the pushes that are on their way.
            _ if is_resumed && setup.has(Quirk::Cumulative) => (generation.so_far(setup), None),
            _ => (Vec::new(), None),
        };
        let answer = format!(r#"{{"turnKey":{key},"events":[{}]}}"#, events.join(","));
        Served { answer: Ok(answer), stream }
    }

    fn save(
        &mut self,
        chat: Chat,
        writer: Writer,
        mut message: UiMessage,
        after: Option<String>,
    ) -> Result<String, Code> {
        if self.store(chat).tombstones.contains(&message.id) {
            return Err(Code::Gone);
        }
        let quirk =
            if message.role == Role::User { Quirk::OwnPromptIds } else { Quirk::OwnReplyIds };
        if self.setup.has(quirk) {
            message.id = format!("s{}", self.count());
        }
        if !self.strikes(Fault::FalseAck) {
            let after = after.filter(|_| self.setup.config.facts.saves_in_place);
            let row = self.row_of(&message, writer);
            self.put(chat, row, after.as_deref());
        }
        Ok(format!(r#"{{"id":"{}"}}"#, message.id))
    }

    pub fn restart_server(&mut self) {
        self.end_generations(|_| true, End::Lost);
        self.server.generations.iter_mut().for_each(|it| it.is_forgotten = true);
        for tab in self.tabs_where(|tab| tab.is_open()) {
            self.disconnect(tab);
            self.connect(tab);
        }
    }
}
