//! A page, its device and its server, joined by a queue of timed events.

mod fault;
mod screen;
mod server;
mod turns;
mod user;

use std::collections::{BTreeMap, HashMap, HashSet};

use replykeep::content::Json;
use replykeep::machine::*;
use serde_json::Value;

pub use fault::{Fault, Route};
pub use screen::{Bubble, Screen};
pub use server::{Server, row};
pub use turns::reply;
pub use user::{http, pushing};

pub const THREAD: &str = "t";
const LATENCY_MS: Millis = 10;
const DISK_MS: Millis = 2;
const HOUR_MS: Millis = 3_600_000;

/// One open connection: a page, and one of its calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line(u32, CallId);

type Action = Box<dyn FnOnce(&mut World)>;

#[derive(Default)]
pub struct Device {
    pub records: BTreeMap<(String, RecordKey, u32), Record>,
    pub is_failing: bool,
    pub is_hanging: bool,
    pub bytes_written: usize,
    pub largest_write: usize,
}

pub struct World {
    pub now: Millis,
    pub config: Config,
    pub server: Server,
    pub device: Device,
    pub notices: Vec<Notice>,
    pub progress: Vec<BackfillProgress>,
    pub settled: HashSet<u32>,
    pub trace: Vec<String>,
    machine: Machine,
    screens: HashMap<String, Screen>,
    page: u32,
    page_opened: Millis,
    is_online: bool,
    is_linked: bool,
    aborted: HashSet<Line>,
    queue: BTreeMap<(Millis, u32), Action>,
    counter: u32,
}

impl World {
    pub fn new((config, server): (Config, Server)) -> Self {
        let mut world = Self {
            now: 0,
            machine: Machine::new(config.clone(), 0),
            config,
            server,
            device: Device::default(),
            notices: Vec::new(),
            progress: Vec::new(),
            settled: HashSet::new(),
            trace: Vec::new(),
            screens: HashMap::new(),
            page: 0,
            page_opened: 0,
            is_online: true,
            is_linked: true,
            aborted: HashSet::new(),
            queue: BTreeMap::new(),
            counter: 0,
        };
        world.reload();
        world
    }

    /// The page dies with no warning, and a new one opens the thread.
    pub fn reload(&mut self) {
        self.restart();
        self.open(THREAD);
    }

    /// The same, but the new page opens no thread.
    pub fn restart(&mut self) {
        self.log("reload".into());
        self.page += 1;
        self.page_opened = self.now;
        self.machine = Machine::new(self.config.clone(), self.page.into());
        self.screens.clear();
        if !self.is_online {
            self.input(Input::Signal(Signal::Offline));
        }
        self.input(Input::Start);
        if self.config.can.connect && self.is_linked && self.is_online {
            self.input(Input::Signal(Signal::Connected));
        }
    }

    pub fn open_in_fresh_browser(&mut self) {
        self.wait(DISK_MS);
        self.device.records.clear();
        self.reload();
    }

    pub fn screen(&self) -> &Screen {
        &self.screens[THREAD]
    }

    pub fn screen_of(&self, thread: &str) -> &Screen {
        &self.screens[thread]
    }

    pub fn wait(&mut self, ms: Millis) {
        let end = self.now + ms;
        while self.step(end) {}
        self.now = end;
    }

    /// Runs until `is_done` holds of the screen.
    #[track_caller]
    pub fn until(&mut self, is_done: impl Fn(&Screen) -> bool) {
        let end = self.now + HOUR_MS;
        while !is_done(self.screen()) {
            assert!(self.step(end), "it never came to that: {:#?}", self.screen().bubbles);
        }
    }

    /// Runs until nothing is left to happen: no timer, no request, no generation.
    #[track_caller]
    pub fn settle(&mut self) {
        let end = self.now + HOUR_MS;
        while self.step(end) {}
        assert!(self.queue.is_empty() && self.machine.deadline().is_none(), "it never settles");
    }

    fn step(&mut self, end: Millis) -> bool {
        assert!(self.trace.len() < 100_000, "it is stuck in a loop");
        let queued = self.queue.first_key_value().map(|((time, _), _)| *time);
        let timer = self.machine.deadline().map(|deadline| deadline + self.page_opened);
        let Some(next) = queued.into_iter().chain(timer).min().filter(|it| *it <= end) else {
            return false;
        };
        self.now = self.now.max(next);
        match self.queue.first_entry().filter(|entry| entry.key().0 == next) {
            Some(entry) => entry.remove()(self),
            None => {
                self.log("tick".into());
                self.input(Input::Tick);
            }
        }
        true
    }

    fn after(&mut self, ms: Millis, action: impl FnOnce(&mut World) + 'static) {
        let order = self.count();
        self.queue.insert((self.now + ms, order), Box::new(action));
    }

    /// Gives the present page an input later, if it is still open then.
    fn send_later(&mut self, ms: Millis, thread: &str, input: ThreadInput<'static>) {
        let (page, thread) = (self.page, thread.to_owned());
        self.after(ms, move |world| {
            if world.page == page {
                world.input(Input::Thread(&thread, input));
            }
        });
    }

    fn count(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    pub fn log(&mut self, line: String) {
        self.trace.push(format!("{:>7} {line}", self.now));
    }

    pub fn input(&mut self, input: Input) {
        let now =
            Moment { steady: self.now - self.page_opened, wall: 1_800_000_000_000 + self.now };
        for effect in self.machine.handle(now, input) {
            self.run(effect);
        }
        assert!(self.machine.deadline().is_none_or(|it| it > now.steady), "a deadline is past");
        for patch in self.machine.take_patches() {
            let screen = self.screens.entry(patch.thread_id.clone()).or_default();
            let has_store = self.config.facts.has_store();
            screen.apply(patch, has_store.then_some(&self.server.ever_stored));
            let line = format!("    {screen}");
            self.log(line);
        }
    }

    fn run(&mut self, effect: Effect) {
        match effect {
            Effect::Call { thread_id, call, request } => {
                let line = Line(self.page, call);
                self.after(LATENCY_MS, move |world| world.serve(line, &thread_id, request));
            }
            Effect::Abort(call) => _ = self.aborted.insert(Line(self.page, call)),
            Effect::Notify(notice) => self.notices.push(notice),
            Effect::Progress(_, progress) => self.progress.push(progress),
            Effect::Settle(ticket) => _ = self.settled.insert(ticket),
            _ if self.device.is_hanging => {}
            Effect::ListUnsettled => {
                let records = self.device.records.iter().filter(|(_, it)| it.is_unsettled);
                let threads = records.map(|((thread, ..), _)| thread.clone()).collect();
                let page = self.page;
                self.after(DISK_MS, move |world| {
                    if world.page == page {
                        world.input(Input::Unsettled(threads));
                    }
                });
            }
            Effect::LoadJournal { thread_id } => {
                let records = self.device.records.iter().filter(|(key, _)| key.0 == thread_id);
                let records = records.map(|(_, record)| record.clone()).collect();
                let result = self.device.check().map(|()| records);
                self.send_later(DISK_MS, &thread_id, ThreadInput::JournalLoaded(result));
            }
            Effect::WriteJournal { thread_id, number, write } => {
                let result = self.device.check().map(|()| self.device.commit(&thread_id, write));
                self.send_later(DISK_MS, &thread_id, ThreadInput::JournalWritten(number, result));
            }
        }
    }

    fn is_open(&self, line: Line) -> bool {
        line.0 == self.page && !self.aborted.contains(&line)
    }

    fn answer(&mut self, line: Line, thread: &str, answer: Result<Value, Code>, has_stream: bool) {
        let answer = match answer {
            Ok(value) => Ok(Answer { value: json(&value), has_stream }),
            Err(code) => Err(Failure::new(code, format!("The request failed as {code:?}."))),
        };
        if line.0 == self.page {
            self.send_later(LATENCY_MS, thread, ThreadInput::Answer(line.1, answer));
        }
    }

    fn stream(&mut self, line: Line, thread: &str, bytes: Option<Vec<u8>>) {
        let thread = thread.to_owned();
        self.after(LATENCY_MS, move |world| {
            if world.is_open(line) {
                let input = match &bytes {
                    Some(bytes) => ThreadInput::Bytes(line.1, bytes),
                    None => ThreadInput::StreamEnded(line.1),
                };
                world.input(Input::Thread(&thread, input));
            }
        });
    }
}

impl Device {
    fn check(&self) -> Result<(), Failure> {
        if self.is_failing { Err(Failure::new(Code::Storage, "The disk is full.")) } else { Ok(()) }
    }

    fn commit(&mut self, thread: &str, write: Write) {
        self.records.retain(|(of, key, _), _| of != thread || !write.clear.contains(key));
        self.largest_write = self.largest_write.max(write.put.len());
        for record in write.put {
            self.bytes_written += record.json.len();
            self.records.insert((thread.to_owned(), record.key.clone(), record.sequence), record);
        }
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.records.values().any(|record| record.json.contains(text))
    }
}

/// A failing test shows how it got there.
impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.trace[self.trace.len().saturating_sub(600)..].join("\n"));
        }
    }
}

pub fn json(value: &Value) -> Json {
    Json::new(&value.to_string()).unwrap()
}

pub fn value(of: &impl serde::Serialize) -> Value {
    serde_json::from_str(Json::of(of).text()).unwrap()
}
