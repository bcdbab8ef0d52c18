//! One machine, with a device that always works and a server that says whatever it is told to.
//!
//! Unlike `world` it copies nothing for each input, so it can take very many of them.

use std::collections::VecDeque;

use replykeep::content::{Body, Json};
use replykeep::machine::*;

use crate::support::client::Client;
use crate::support::disk::Disk;
use crate::support::journal::Journal;
use crate::support::locks::Locks;
use crate::support::runner::{DeviceInput, Harness, transact};
use crate::support::screen::{Patched, Problem, patch_list};

const THREAD: &str = "t";

#[derive(Clone)]
pub struct Tab {
    pub config: Config,
    /// The last call that was answered with a stream.
    pub stream: RequestId,
    /// The calls that are waiting for an answer.
    pub calls: Vec<(RequestId, Request)>,
    pub journal: Journal,
    pub messages: Vec<Body>,
    /// Of the last message.
    pub status: Option<MessageStatus>,
    pub error: Option<Failure>,
    client: Client,
    locks: Locks,
    mail: VecDeque<DeviceInput>,
    now: Millis,
}

impl Tab {
    /// Opens the thread on a device that has this journal.
    pub fn open(config: Config, journal: Journal) -> Self {
        // A tab that opens the records of an earlier one needs another name.
        let seed = journal.records.len() as u64;
        let mut tab = Self {
            config: config.clone(),
            stream: 0,
            calls: Vec::new(),
            journal,
            messages: Vec::new(),
            status: None,
            error: None,
            client: Client::open(config, seed, 0),
            locks: Locks::default(),
            mail: VecDeque::new(),
            now: 0,
        };
        tab.command(r#"{"attend":true}"#);
        tab
    }

    pub fn command(&mut self, json: &str) {
        self.tell(ThreadInput::Command(json, 0));
    }

    /// Sends a prompt, and returns the call whose stream is its reply.
    pub fn start_turn(&mut self, opening: &str) -> RequestId {
        let message = r#"{"id":"p","role":"user","parts":[{"type":"text","text":"Hi"}]}"#;
        self.command(&format!(r#"{{"send":{{"message":{message},"turnId":"t","replyId":"r"}}}}"#));
        loop {
            let (call, request) = self.calls.remove(0);
            if matches!(request, Request::StartTurn { .. }) {
                self.answer(call, opening, true);
                return call;
            }
            self.answer(call, "null", false);
        }
    }

    pub fn answer(&mut self, call: RequestId, json: &str, has_stream: bool) {
        self.stream = if has_stream { call } else { self.stream };
        let answer = match Json::new(json) {
            Ok(value) => Ok(Answer { value, has_stream }),
            Err(misfit) => Err(Failure::new(Code::Unknown, misfit.to_string())),
        };
        self.tell(ThreadInput::Answer(call, answer));
    }

    /// Lets time pass until the next timer. False if there is none.
    pub fn tick(&mut self) -> bool {
        let Some(deadline) = self.client.timer() else { return false };
        self.now = self.now.max(deadline);
        self.input(Input::Tick);
        true
    }

    pub fn tell(&mut self, input: ThreadInput) {
        self.input(Input::Thread(THREAD, input));
    }

    /// Each input takes a millisecond, within which the device answers.
    pub fn input(&mut self, input: Input) {
        self.now += 1;
        self.handle(input);
        while let Some(answer) = self.mail.pop_front() {
            self.handle(answer.to_input());
        }
        for patch in self.client.take_patches() {
            self.show(patch);
        }
    }

    fn handle(&mut self, input: Input) {
        let effects = self.client.handle(self.now, 0, input);
        self.carry_out(0, effects);
    }

    /// Fails on a patch that JavaScript could not parse or apply.
    fn show(&mut self, patch: Patch) {
        let json = Json::of(&patch);
        assert!(Json::new(json.text()).is_ok_and(|json| !json.is_null()), "{json:?}");
        let last = patch.messages.iter().max_by_key(|change| change.index);
        let last = last.and_then(|change| Some((change.index, change.status.clone()?)));
        if let Err(problem) = patch_list(&mut self.messages, patch.splice, patch.messages) {
            panic!("a message {problem}");
        }
        if let Some((_, status)) = last.filter(|(index, _)| index + 1 == self.messages.len()) {
            self.status = Some(status);
        }
        if let Some(state) = patch.state {
            self.error = state.error;
        }
    }
}

impl Harness for Tab {
    fn locks(&mut self, _: usize) -> &mut Locks {
        &mut self.locks
    }

    fn begin_transaction(&mut self, _: usize, effect: Effect) {
        self.mail.push_back(transact(&mut self.journal, Disk::Works, effect));
    }

    fn post(&mut self, _: usize, input: DeviceInput) {
        self.mail.push_back(input);
    }

    fn pass_on(&mut self, _: usize, effect: Effect) {
        if let Effect::Request { id: call, request, .. } = effect {
            self.calls.push((call, Request::clone(&request)));
        }
    }
}

/// Edits go through `Body`, so that the properties can check the totals that it keeps up.
impl Patched for Body {
    fn id(&self) -> &str {
        &self.id
    }

    fn patched(before: Option<Self>, change: MessagePatch) -> Result<Self, Problem> {
        let mut body = change.content.map(Body::new).or(before).ok_or("has no content")?;
        change.edits.into_iter().for_each(|edit| body.redo(edit));
        Ok(body)
    }
}
