//! Requests, answers, response streams and pushes, and all that can befall them on the way.

use replykeep::content::Json;
use replykeep::machine::*;

use crate::habit::Habit;
use crate::oracle::Stamp;
use crate::server::{Caller, Served, abridge};
use crate::setup::{Fault, Quirk, TEMPORARY, Transport, pick};
use crate::tab::Tab;
use crate::text::{self, Said};
use crate::world::{Chat, World};

const LONGEST_LATENCY_MS: Millis = 14;
/// Well past the longest turn that is set.
const KEEPALIVE_MS: Millis = 12_000;

/// One open call of a tab's. What is sent down it arrives in order.
#[derive(Clone)]
pub struct Line {
    call: RequestId,
    thread: usize,
    last_arrives: Millis,
    /// The turn that it starts.
    starts: Option<String>,
    sent: Stamp,
    /// Whether no fault has touched it, so that all of its answer will come.
    is_sound: bool,
    has_stream: bool,
    /// Whether the tab has stopped waiting for a start that cannot be aborted.
    is_given_up: bool,
}

impl Line {
    fn awaited_start(&self) -> Option<&str> {
        self.starts.as_deref().filter(|_| !self.is_given_up)
    }
}

pub fn json(text: &str) -> Json {
    Json::new(text).expect("the simulator wrote bad JSON")
}

fn describe(request: &Request) -> String {
    let said = |message| text::read(message).ok().flatten();
    match request {
        Request::StartTurn { turn_id, trigger, messages: posted, .. } => {
            let history: Vec<Said> = posted.messages.iter().filter_map(said).collect();
            format!("StartTurn {turn_id} {trigger:?} {history:?}")
        }
        Request::SaveMessage { message, .. } => format!("Save {} {:?}", message.id, said(message)),
        Request::RecoverReply { turn_key, .. } => format!("RecoverReply {turn_key:?}"),
        other => format!("{other:?}"),
    }
}

impl World {
    fn latency(&mut self) -> Millis {
        self.rng.i64(2..=LONGEST_LATENCY_MS)
    }

    pub fn call(&mut self, tab: usize, thread: usize, call: RequestId, request: Request) {
        trace!(self, "tab{tab} t{thread} calls #{call} {}", describe(&request));
        self.requests += 1;
        self.oracle.requested(tab, thread, &request);
        let starts = match &request {
            Request::StartTurn { turn_id, .. } => Some(turn_id.clone()),
            _ => None,
        };
        let sent = self.oracle.stamp();
        let (is_sound, has_stream, is_given_up) = Default::default();
        self.tabs[tab].lines.push(Line {
            call,
            thread,
            last_arrives: 0,
            starts,
            sent,
            is_sound,
            has_stream,
            is_given_up,
        });
        let device = &self.devices[self.tabs[tab].device];
        if device.is_offline {
            return self.fail_call(tab, call, Code::Unknown);
        }
        if device.has_expired_token {
            return self.fail_call(tab, call, Code::Auth);
        }
        if self.strikes(Fault::Refusal) {
            use Code::*;
            let code = pick(&mut self.rng, &[Transient, Transient, Unknown, Unknown, Permanent]);
            if code == Permanent {
                self.oracle.refused_for_good(self.tabs[tab].chat(thread), &request);
            }
            return self.fail_call(tab, call, code);
        }
        if self.strikes(Fault::Hang) {
            return;
        }
        let is_read = matches!(request, Request::LoadMessages { .. } | Request::ResumeTurn { .. });
        let is_late = !is_read && self.strikes(Fault::LateCommit);
        let mut delay = self.latency();
        if is_late {
            delay += self.rng.i64(100..2_500);
            // A gateway gives up on the server, which carries on.
            if self.rng.bool() {
                self.fail_call(tab, call, Code::Unknown);
            }
        }
        let caller = Caller { tab, chat: self.tabs[tab].chat(thread), is_late };
        self.after(delay, move |world| world.arrive(caller, sent, call, request));
    }

    fn arrive(&mut self, caller: Caller, sent: Stamp, call: RequestId, request: Request) {
        let is_start = matches!(request, Request::StartTurn { .. });
        let Served { answer, stream } = self.serve(caller, sent, request);
        let tab = caller.tab;
        if self.devices[self.tabs[tab].device].is_offline || self.strikes(Fault::LostAnswer) {
            return self.fail_call(tab, call, Code::Unknown);
        }
        let timeout = self.setup.config.settings.request_timeout_ms;
        let is_slow = self.strikes(Fault::SlowAnswer);
        let delay = match is_start && self.setup.does(Habit::SlowHeaders) && self.rng.bool() {
            _ if is_slow => self.rng.i64(50..1_400),
            true => timeout + self.rng.i64(0..timeout / 2),
            false => 0,
        };
        let arrives = self.now + delay;
        if let Some(line) = self.line(tab, call) {
            line.last_arrives = line.last_arrives.max(arrives);
            (line.is_sound, line.has_stream) = (!is_slow && !caller.is_late, stream.is_some());
        }
        let value = match answer {
            Ok(value) => value,
            Err(failure) => return self.fail_call_with(tab, call, failure),
        };
        self.send_down(tab, call, stream.is_none(), move |world, line| {
            line.awaited_start().inspect(|turn_id| world.oracle.start_answered(turn_id));
            trace!(world, "tab{tab} gets #{call} {}", abridge(&value));
            let answer = Answer { value: json(&value), has_stream: stream.is_some() };
            world.tell(tab, line.thread, ThreadInput::Answer(call, Ok(answer)));
        });
        if let Some(generation) = stream {
            self.subscribe(generation, tab, call);
        }
    }

    pub fn renew_token(&mut self, tab: usize) {
        let longest = pick(&mut self.rng, &[50, 2_000]);
        let (ends, is_renewed) = (self.now + self.rng.i64(1..longest), self.rng.u8(..4) > 0);
        self.deliver(tab, ends, move |world| {
            trace!(world, "tab{tab} renews its token: {is_renewed}");
            world.devices[world.tabs[tab].device].has_expired_token &= !is_renewed;
            world.input(tab, Input::Renewed(is_renewed));
        });
    }

    fn line(&mut self, tab: usize, call: RequestId) -> Option<&mut Line> {
        self.tabs[tab].lines.iter_mut().find(|line| line.call == call)
    }

    /// A backend that names its turns lets a start run on, so that the name can be used to stop it.
    pub fn abort(&mut self, tab: usize, call: RequestId) {
        let is_streamed = self.setup.is_streamed();
        let overdue = self.now - self.setup.config.settings.request_timeout_ms;
        self.line(tab, call).into_iter().for_each(|it| it.is_given_up = it.sent.time <= overdue);
        if self.line(tab, call).is_some_and(|line| is_streamed || line.starts.is_none()) {
            trace!(self, "tab{tab} aborts #{call}");
            self.judge_abort(tab, call);
            let thread = self.close_line(tab, call);
            self.deliver(tab, self.now, move |world| {
                let failure = Failure::new(Code::Unknown, "It was aborted.");
                world.tell(tab, thread, ThreadInput::Answer(call, Err(failure)));
            });
        }
    }

    /// Tells the oracle if a start is aborted while more of its reply is on the way.
    fn judge_abort(&mut self, tab: usize, call: RequestId) {
        let lines = &self.tabs[tab].lines;
        let line = lines.iter().find(|line| line.call == call).expect("the line is open");
        let is_resumed =
            lines.iter().any(|it| it.has_stream && it.starts.is_none() && it.thread == line.thread);
        if let Some((message, has_ended)) = line.starts.as_ref().and_then(|id| self.reply_of(id))
            && line.is_sound
            && !is_resumed
            && (!has_ended || line.last_arrives > self.now + LONGEST_LATENCY_MS)
        {
            self.oracle.stream_aborted(tab, message, line.sent);
        }
    }

    /// The connection is dead, which the browser finds out only much later.
    pub fn mute(&mut self, tab: usize, call: RequestId) {
        self.line(tab, call).into_iter().for_each(|line| line.is_sound = false);
        self.after(KEEPALIVE_MS, move |world| world.end_stream(tab, call));
    }

    fn close_line(&mut self, tab: usize, call: RequestId) -> usize {
        let lines = &mut self.tabs[tab].lines;
        let index = lines.iter().position(|line| line.call == call).expect("the line is open");
        lines.swap_remove(index).thread
    }

    fn send_down(
        &mut self,
        tab: usize,
        call: RequestId,
        is_last: bool,
        receive: impl FnOnce(&mut World, Line) + 'static,
    ) {
        let arrives = self.now + self.latency();
        let Some(line) = self.line(tab, call) else { return };
        line.last_arrives = line.last_arrives.max(arrives);
        let arrives = line.last_arrives;
        self.deliver(tab, arrives, move |world| {
            if world.tabs[tab].is_open()
                && let Some(line) = world.line(tab, call).cloned()
            {
                if is_last {
                    world.close_line(tab, call);
                }
                receive(world, line);
            }
        });
    }

    fn fail_call(&mut self, tab: usize, call: RequestId, code: Code) {
        self.fail_call_with(tab, call, Failure::new(code, "The request failed."));
    }

    fn fail_call_with(&mut self, tab: usize, call: RequestId, failure: Failure) {
        self.send_down(tab, call, true, move |world, line| {
            trace!(world, "tab{tab} gets #{call} {:?}", failure.code);
            if let Some(turn_id) = line.awaited_start().filter(|_| failure.code != Code::Unknown) {
                world.oracle.start_refused(tab, turn_id, failure.code);
            }
            world.tell(tab, line.thread, ThreadInput::Answer(call, Err(failure)));
        });
    }

    /// `said` is the text that these events carry.
    pub fn stream(&mut self, tab: usize, call: RequestId, events: Vec<String>, said: Option<Said>) {
        self.send_down(tab, call, false, move |world, line| {
            trace!(world, "tab{tab} gets #{call} {}", events.join(" "));
            if line.starts.is_some() {
                said.inspect(|said| world.oracle.handed(tab, *said));
            }
            if world.setup.transport != Transport::Bytes {
                let mut events = events.iter().map(|event| ThreadInput::Event(call, json(event)));
                return events.by_ref().for_each(|event| world.tell(tab, line.thread, event));
            }
            let bytes = events.iter().flat_map(|it| ["data: ", it, "\n\n"]).collect::<String>();
            let cut = if world.rng.u8(..8) == 0 { world.rng.usize(..=bytes.len()) } else { 0 };
            for chunk in <[&str; 2]>::from(bytes.split_at(cut)).iter().filter(|it| !it.is_empty()) {
                world.tell(tab, line.thread, ThreadInput::Bytes(call, chunk.as_bytes()));
            }
        });
    }

    pub fn end_stream(&mut self, tab: usize, call: RequestId) {
        self.send_down(tab, call, true, move |world, line| {
            trace!(world, "tab{tab} gets #{call} end of body");
            world.tell(tab, line.thread, ThreadInput::StreamEnded(call));
        });
    }

    pub fn connect(&mut self, tab: usize) {
        if !self.setup.config.can.connect {
            return;
        }
        let arrives = self.now + self.latency();
        self.deliver(tab, arrives, move |world| {
            if world.tabs[tab].link.is_none() && !world.devices[world.tabs[tab].device].is_offline {
                world.tabs[tab].link = Some(world.count());
                world.tabs[tab].rooms.fill(!world.setup.config.can.watch_thread);
                world.signal(tab, Signal::Connected);
            }
        });
    }

    pub fn disconnect(&mut self, tab: usize) {
        if self.tabs[tab].link.take().is_some() {
            self.signal(tab, Signal::Disconnected);
        }
    }

    /// Sends a push to every tab in the chat's room, or with `None` the news that rows changed.
    pub fn push(&mut self, chat: Chat, push: Option<&Push>) {
        let is_listening = |tab: &Tab| {
            let is_in_room = tab.link.is_some() && tab.rooms[chat.thread];
            let is_known = chat.thread != TEMPORARY || tab.is_attending[TEMPORARY];
            tab.is_open() && tab.account == chat.account && is_in_room && is_known
        };
        // Without numbers nobody could tell, so such a channel has to be reliable while it is up.
        let is_numbered = push.is_none() || self.setup.has(Quirk::NumbersPushes);
        let is_mended = self.setup.has(Quirk::FinishesWithText);
        for tab in self.tabs_where(is_listening) {
            if (is_numbered || is_mended) && self.strikes(Fault::LostPush) {
                continue;
            }
            let arrives = self.tabs[tab].last_push_arrives.max(self.now + self.latency());
            self.tabs[tab].last_push_arrives = arrives;
            let is_unruly = is_numbered && self.strikes(Fault::UnrulyPush);
            if !is_unruly || self.rng.bool() {
                self.deliver_push(tab, chat.thread, arrives, push.cloned());
            }
            if is_unruly {
                let arrives = arrives + self.rng.i64(0..300);
                self.deliver_push(tab, chat.thread, arrives, push.cloned());
            }
        }
    }

    fn deliver_push(&mut self, tab: usize, thread: usize, arrives: Millis, push: Option<Push>) {
        let link = self.tabs[tab].link;
        self.deliver(tab, arrives, move |world| match push {
            _ if world.tabs[tab].link != link => {}
            None => world.tell(tab, thread, ThreadInput::Changed),
            Some(push) => {
                let events = || push.events.iter().map(Json::text).collect::<String>();
                trace!(world, "tab{tab} is pushed {} {:?} {}", push.turn_key, push.seq, events());
                world.tell(tab, thread, ThreadInput::Push(push));
            }
        });
    }
}
