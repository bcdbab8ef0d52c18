//! Pages, their device and their server, joined by a queue of timed events.

mod agent;
mod device;
mod effects;
mod fault;
mod page;
mod screen;
mod script;
mod server;
mod turns;
mod user;

use std::collections::{BTreeMap, HashSet};

use replykeep::content::Json;
use replykeep::machine::*;
use serde_json::Value;

use crate::support::locks::Locks;
pub use agent::{Host, call, call_states, guarded_call, result, step};
use device::Device;
pub use fault::{Fault, Route};
use page::Page;
pub use page::PageId;
pub use screen::{Bubble, Screen};
pub use script::{append_only, delta, finish, marked, start, unnamed};
pub use server::{Server, row};
pub use turns::{reply, sse};
pub use user::{EVERY_SAVER, http, pushing};

pub const THREAD: &str = "t";
const LATENCY_MS: Millis = 10;
const DISK_MS: Millis = 2;
pub const HOUR_MS: Millis = 3_600_000;

/// One open connection: a page, and one of its calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line(PageId, RequestId);

type Action = Box<dyn FnOnce(&mut World)>;

#[derive(Default)]
pub struct World {
    pub now: Millis,
    pub config: Config,
    pub server: Server,
    pub device: Device,
    /// The page that the user is in.
    pub page: PageId,
    pub has_locks: bool,
    pub has_channel: bool,
    pub has_timers: bool,
    pub notices: Vec<Notice>,
    pub host: Host,
    pub callbacks: Vec<(PageId, Callback)>,
    pub progress: Vec<BackfillProgress>,
    pub reports: Vec<Report>,
    pub logged_out: Vec<PageId>,
    /// How often the host has been asked for new credentials.
    pub renewals: usize,
    pub aborted: HashSet<Line>,
    /// How far the wall clock is ahead.
    pub clock_error: Millis,
    pub broadcasts: Vec<String>,
    pub settled: HashSet<u32>,
    /// Those of them whose commands have worked.
    pub worked: HashSet<u32>,
    pub trace: Vec<String>,
    pages: BTreeMap<PageId, Page>,
    pages_started: PageId,
    locks: Locks,
    is_online: bool,
    is_linked: bool,
    queue: BTreeMap<(Millis, u32), Action>,
    counter: u32,
}

impl World {
    pub fn new((config, server): (Config, Server)) -> Self {
        let mut world = Self::default();
        (world.config, world.server) = (config, server);
        (world.is_online, world.is_linked) = (true, true);
        (world.has_locks, world.has_channel, world.has_timers) = (true, true, true);
        world.open_tab();
        world
    }

    pub fn open_in_fresh_browser(&mut self) {
        self.wait(DISK_MS);
        self.device.records.clear();
        self.reload();
    }

    pub fn screen(&self) -> &Screen {
        self.screen_of(THREAD)
    }

    pub fn screen_of(&self, thread: &str) -> &Screen {
        &self.pages[&self.page].screens[thread]
    }

    pub fn screen_in(&self, page: PageId) -> &Screen {
        &self.pages[&page].screens[THREAD]
    }

    pub fn machine(&self) -> &Machine {
        &self.pages[&self.page].client.machine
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

    /// Runs until nothing is left to happen: no timer, no request, no generation. Offline, a page
    /// with work never stops asking if the server is in reach.
    #[track_caller]
    pub fn settle(&mut self) {
        let end = self.now + HOUR_MS;
        while self.step(end) {}
        let is_quiet = self.queue.is_empty() && self.next_timer().is_none();
        assert!(is_quiet || !self.is_online, "it never settles");
        let has_disk = !self.device.is_failing && !self.device.is_hanging;
        let is_paused = !has_disk || !self.is_online || self.renewals > 0;
        let is_locked = !self.lock_holders().is_empty();
        assert!(is_paused || !is_locked, "a page with nothing to do holds its lock");
    }

    fn step(&mut self, end: Millis) -> bool {
        assert!(self.trace.len() < 100_000, "it is stuck in a loop");
        let queued = self.queue.first_key_value().map(|((time, _), _)| *time);
        let timer = self.next_timer();
        let times = queued.into_iter().chain(timer.map(|(time, _)| time));
        let Some(next) = times.min().filter(|it| *it <= end) else {
            return false;
        };
        self.now = self.now.max(next);
        match self.queue.first_entry().filter(|entry| entry.key().0 == next) {
            Some(entry) => entry.remove()(self),
            None => {
                let (_, page) = timer.unwrap();
                self.log(format!("tick {page}"));
                self.input_to(page, Input::Tick);
            }
        }
        true
    }

    fn after(&mut self, ms: Millis, action: impl FnOnce(&mut World) + 'static) {
        let order = self.count();
        self.queue.insert((self.now + ms, order), Box::new(action));
    }

    fn next_timer(&self) -> Option<(Millis, PageId)> {
        self.pages
            .iter()
            .filter_map(|(id, page)| Some((page.timer()?, *id)))
            .min()
            .filter(|_| self.has_timers)
    }

    fn count(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    pub fn log(&mut self, line: String) {
        self.trace.push(format!("{:>7} {line}", self.now));
    }

    fn answer(&mut self, line: Line, thread: &str, answer: Result<Value, Code>, has_stream: bool) {
        let answer = match answer {
            Ok(value) => Ok(Answer { value: json(&value), has_stream }),
            Err(code) => Err(Failure::new(code, format!("The request failed as {code:?}."))),
        };
        self.send_later(LATENCY_MS, line.0, thread, ThreadInput::Answer(line.1, answer));
    }

    fn stream(&mut self, line: Line, thread: &str, bytes: Option<Vec<u8>>) {
        let thread = thread.to_owned();
        let deliver = move |world: &mut Self| {
            if !world.aborted.contains(&line) {
                let input = match &bytes {
                    Some(bytes) => ThreadInput::Bytes(line.1, bytes),
                    None => ThreadInput::StreamEnded(line.1),
                };
                world.input_to(line.0, Input::Thread(&thread, input));
            }
        };
        self.in_page(LATENCY_MS + self.server.buffers_ms, line.0, Box::new(deliver));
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
