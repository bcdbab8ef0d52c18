//! One machine, with a device that always works and a server that says whatever it is told to.
//!
//! Unlike `world` it copies nothing for each input, so it can take very many of them.

use std::collections::{BTreeMap, VecDeque};

use replykeep::content::{Body, Json};
use replykeep::machine::*;

const THREAD: &str = "t";

pub type Records = BTreeMap<(RecordKey, u32), Record>;

#[derive(Clone)]
pub struct Tab {
    pub config: Config,
    /// The last call that was answered with a stream.
    pub stream: CallId,
    /// The calls that are waiting for an answer.
    pub calls: Vec<(CallId, Request)>,
    pub records: Records,
    pub messages: Vec<Body>,
    /// Of the last message.
    pub standing: Option<Standing>,
    pub error: Option<Failure>,
    machine: Machine,
    now: Millis,
}

impl Tab {
    /// Opens the thread on a device that holds these records.
    pub fn open(config: Config, records: Records) -> Self {
        // A tab that opens the records of an earlier one needs another name.
        let seed = records.len() as u64;
        let mut tab = Self {
            config: config.clone(),
            stream: 0,
            calls: Vec::new(),
            records,
            messages: Vec::new(),
            standing: None,
            error: None,
            machine: Machine::new(config, seed),
            now: 0,
        };
        tab.command(r#"{"attend":true}"#);
        tab
    }

    pub fn command(&mut self, json: &str) {
        self.tell(ThreadInput::Command(json, 0));
    }

    /// Sends a prompt, and returns the call whose stream is its reply.
    pub fn start_turn(&mut self, opening: &str) -> CallId {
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

    pub fn answer(&mut self, call: CallId, json: &str, has_stream: bool) {
        self.stream = if has_stream { call } else { self.stream };
        let answer = match Json::new(json) {
            Ok(value) => Ok(Answer { value, has_stream }),
            Err(misfit) => Err(Failure::new(Code::Unknown, misfit.to_string())),
        };
        self.tell(ThreadInput::Answer(call, answer));
    }

    /// Lets time pass until the next timer. False if there is none.
    pub fn tick(&mut self) -> bool {
        let Some(deadline) = self.machine.deadline() else { return false };
        self.now = self.now.max(deadline);
        self.input(Input::Tick);
        true
    }

    pub fn tell(&mut self, input: ThreadInput) {
        self.input(Input::Thread(THREAD, input));
    }

    /// Each input takes a millisecond.
    pub fn input(&mut self, input: Input) {
        self.now += 1;
        let now = Moment { steady: self.now, wall: 1_800_000_000_000 + self.now };
        let mut effects = VecDeque::from(self.machine.handle(now, input));
        while let Some(effect) = effects.pop_front() {
            if let Some(result) = self.carry_out(effect) {
                effects.extend(self.machine.handle(now, Input::Thread(THREAD, result)));
            }
        }
        for patch in self.machine.take_patches() {
            self.show(patch);
        }
    }

    fn carry_out(&mut self, effect: Effect) -> Option<ThreadInput<'static>> {
        match effect {
            Effect::Call { call, request, .. } => self.calls.push((call, request)),
            Effect::LoadJournal { .. } => {
                let records = self.records.values().cloned().collect();
                return Some(ThreadInput::JournalLoaded(Ok(records)));
            }
            Effect::WriteJournal { number, write, .. } => {
                let json = |key: &RecordKey| self.records.get(&(key.clone(), 0)).map(|it| &it.json);
                if write.expects.iter().any(|(key, expected)| json(key) != expected.as_ref()) {
                    return Some(ThreadInput::JournalWritten(number, Written::Refused));
                }
                for key in &write.clear {
                    self.records.retain(|(it, _), _| it != key);
                }
                for record in write.put {
                    self.records.insert((record.key.clone(), record.sequence), record);
                }
                return Some(ThreadInput::JournalWritten(number, Written::Committed));
            }
            Effect::AwaitExit { generation, .. } => {
                return Some(ThreadInput::HolderGone(generation));
            }
            _ => {}
        }
        None
    }

    /// Fails on a patch that JavaScript could not parse or apply.
    fn show(&mut self, patch: Patch) {
        let json = Json::of(&patch);
        assert!(Json::new(json.text()).is_ok_and(|json| !json.is_null()), "{json:?}");
        let mut slots: Vec<Option<Body>> = self.messages.drain(..).map(Some).collect();
        if let Some(Splice { start, remove, ids }) = patch.splice {
            let removed: Vec<Body> = slots.drain(start..start + remove).flatten().collect();
            let kept = ids.iter().map(|id| removed.iter().find(|it| it.id == *id).cloned());
            slots.splice(start..start, kept);
        }
        for change in patch.messages {
            if change.index + 1 == slots.len() {
                self.standing = change.standing.or(self.standing.take());
            }
            let slot = &mut slots[change.index];
            *slot = change.content.map(Body::new).or(slot.take());
            let body = slot.as_mut().expect("an edit is of a message that has no content");
            change.edits.into_iter().for_each(|edit| body.redo(edit));
        }
        self.messages.extend(slots.into_iter().map(|it| it.expect("a message has no content")));
        if let Some(state) = patch.state {
            self.error = state.error;
        }
    }
}
