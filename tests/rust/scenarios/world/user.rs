//! What a test does to the page, and the set-ups that tests start from.

use replykeep::content::Json;
use replykeep::machine::*;
use serde_json::{Value, json};

use super::{Server, THREAD, World, row};

pub const EVERY_SAVER: [SavedBy; 4] =
    [SavedBy::Device, SavedBy::Client, SavedBy::Server, SavedBy::Both];

/// A server that keeps the HTTP contract.
pub fn http(saved_by: SavedBy) -> (Config, Server) {
    let keeping = Keeping { saved_by, idempotent: true };
    let has_store = saved_by != SavedBy::Device;
    let mut config = Config::default();
    (config.facts.prompts, config.facts.replies) = (keeping, keeping);
    config.facts.delete_replaced = saved_by != SavedBy::Server;
    (config.facts.saves_in_place, config.facts.edits) = (true, true);
    config.facts.continues = true;
    config.can = Abilities {
        resume_turn: true,
        stop_turn: true,
        save_message: has_store,
        delete_message: has_store,
        delete_thread: has_store,
        ..Abilities::default()
    };
    let mut server = Server::default();
    (server.saves_prompts, server.saves_replies) =
        (keeping.server_writes(), keeping.server_writes());
    server.shares_ids = true;
    (config, server)
}

/// A server that pushes its events over a socket, to the rooms that the page has joined.
pub fn pushing(saved_by: SavedBy) -> (Config, Server) {
    let (mut config, mut server) = http(saved_by);
    (config.can.connect, config.can.watch_thread) = (true, true);
    config.facts.history = History::Last;
    server.pushes = true;
    (config, server)
}

impl World {
    /// Starts from `set_up`, as changed by `adjust`.
    pub fn with(
        mut set_up: (Config, Server),
        adjust: impl FnOnce(&mut Config, &mut Server),
    ) -> Self {
        adjust(&mut set_up.0, &mut set_up.1);
        Self::new(set_up)
    }

    /// Stores this many turns, and opens the thread in a browser that has never seen them.
    pub fn seed_turns(&mut self, count: usize) {
        self.edit_store(THREAD, |rows| {
            for n in 0..count {
                rows.push(row(&format!("q{n}"), "user", &format!("Question {n}")));
                rows.push(row(&format!("a{n}"), "assistant", &format!("Answer {n}")));
            }
        });
        self.open_in_fresh_browser();
    }

    pub fn command_in(&mut self, thread: &str, command: &Value) -> u32 {
        self.log(format!("user {command}"));
        let ticket = self.count();
        self.input(Input::Thread(thread, ThreadInput::Command(&command.to_string(), ticket)));
        ticket
    }

    pub fn command(&mut self, command: &Value) -> u32 {
        self.command_in(THREAD, command)
    }

    pub fn open(&mut self, thread: &str) {
        self.command_in(thread, &json!({ "attend": true }));
        if self.host.is_wired {
            let all =
                json!({ "toolCalls": true, "continuing": true, "data": true, "finish": true });
            self.command_in(thread, &json!({ "hooks": all }));
        }
    }

    fn new_turn(&mut self) -> Value {
        let n = self.count();
        json!({ "turnId": format!("turn{n}"), "replyId": format!("local{n}"), "options": {} })
    }

    pub fn send_in(&mut self, thread: &str, text: &str) -> u32 {
        let mut send = self.new_turn();
        send["message"] = row(&format!("prompt{}", self.counter), "user", text);
        self.command_in(thread, &json!({ "send": send }))
    }

    pub fn send(&mut self, text: &str) -> u32 {
        self.send_in(THREAD, text)
    }

    /// Sends "Hi", and runs until its reply is half way through.
    pub fn send_and_watch(&mut self) {
        let words = format!("Reply{}. Red green", self.server.generations.len() + 1);
        self.send("Hi");
        self.until(|screen| screen.shows(&words));
    }

    /// Sends "Hi", and runs until nothing more happens.
    pub fn send_and_settle(&mut self) {
        self.send("Hi");
        self.settle();
    }

    pub fn expect_removal(&mut self) {
        let screens = self.pages.values_mut().flat_map(|page| page.screens.values_mut());
        screens.for_each(|screen| screen.may_lose_text = true);
    }

    pub fn regenerate(&mut self, message_id: Option<&str>) -> u32 {
        self.expect_removal();
        let mut regenerate = self.new_turn();
        regenerate["messageId"] = json!(message_id);
        self.command(&json!({ "regenerate": regenerate }))
    }

    pub fn edit(&mut self, index: usize, text: &str) {
        self.expect_removal();
        let mut send = self.new_turn();
        send["message"] = row(&format!("prompt{}", self.counter), "user", text);
        send["edits"] = json!(self.screen().bubbles[index].id());
        self.command(&json!({ "send": send }));
    }

    pub fn switch(&mut self, index: usize, version: usize) {
        self.expect_removal();
        let id = self.screen().bubbles[index].id();
        self.command(&json!({ "switchVersion": { "messageId": id, "index": version } }));
    }

    pub fn stop(&mut self) {
        self.command(&json!("stop"));
    }

    pub fn refetch(&mut self) -> u32 {
        self.command(&json!("refetch"))
    }

    pub fn retry(&mut self, index: usize) {
        self.command(&json!({ "retry": self.screen().bubbles[index].id() }));
    }

    pub fn discard(&mut self, index: usize) {
        self.expect_removal();
        self.command(&json!({ "discard": self.screen().bubbles[index].id() }));
    }

    pub fn accept(&mut self, index: usize) {
        self.expect_removal();
        self.command(&json!({ "accept": self.screen().bubbles[index].id() }));
    }

    pub fn push(&mut self, push: &Value) {
        self.push_text(&push.to_string());
    }

    pub fn push_text(&mut self, json: &str) {
        self.input(Input::Thread(THREAD, ThreadInput::Push(Json::read(json).unwrap())));
    }

    pub fn set_online(&mut self, is_online: bool) {
        self.log(format!("online {is_online}"));
        self.is_online = is_online;
        self.signal_all(if is_online { Signal::Online } else { Signal::Offline });
        if !is_online {
            self.cut_streams();
        }
        if self.config.can.connect {
            self.set_linked(is_online);
        }
    }

    pub fn set_linked(&mut self, is_linked: bool) {
        self.log(format!("linked {is_linked}"));
        self.is_linked = is_linked;
        self.server.rooms.clear();
        self.signal_all(if is_linked { Signal::Connected } else { Signal::Disconnected });
    }

    fn signal_all(&mut self, signal: Signal) {
        for page in self.page_ids() {
            self.input_to(page, Input::Signal(signal));
        }
    }

    pub fn noticed(&self, kind: NoticeKind) -> usize {
        self.notices.iter().filter(|notice| notice.kind == kind).count()
    }

    /// Each notice as its type, its subject and its error's code.
    pub fn told(&self) -> Vec<String> {
        let line = |notice| {
            let notice = super::value(notice);
            let words = [&notice["type"], &notice["subject"], &notice["error"]["code"]];
            words.iter().filter_map(|word| word.as_str()).collect::<Vec<_>>().join(" ")
        };
        self.notices.iter().map(line).collect()
    }

    /// The screen and the store both hold exactly these texts, and the screen knows it.
    #[track_caller]
    pub fn assert_stored(&self, texts: &[&str]) {
        assert_eq!(self.screen().texts(), texts, "on screen");
        assert_eq!(self.server.texts(), texts, "in the store");
        assert!(self.screen().is_all(SaveState::Confirmed), "{}", self.screen());
    }

    /// As `assert_stored`, where the device may be the store.
    #[track_caller]
    pub fn assert_kept(&self, texts: &[&str]) {
        if self.config.facts.has_store() {
            return self.assert_stored(texts);
        }
        assert_eq!(self.screen().texts(), texts, "on screen");
        assert!(self.screen().is_all(SaveState::Confirmed), "{}", self.screen());
    }

    /// A reload changes nothing that the user can see.
    #[track_caller]
    pub fn assert_survives_reload(&mut self) {
        let seen = |world: &Self| {
            let bubbles = world.screen().bubbles.iter();
            bubbles.map(|it| (it.id(), it.text(), it.status(), it.version)).collect::<Vec<_>>()
        };
        let before = seen(self);
        self.reload();
        self.settle();
        assert_eq!(seen(self), before, "after a reload");
    }
}
