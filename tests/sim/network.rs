//! Requests, answers, response streams and pushes, and all that can befall them on the way.

use replykeep::content::Json;
use replykeep::machine::*;

use crate::oracle::Stamp;
use crate::server::{Caller, Served, abridge};
use crate::setup::{Fault, Quirk, Transport, pick};
use crate::tab::Tab;
use crate::text::{self, Said};
use crate::world::{Chat, World};

/// One open call of a tab's. What is sent down it arrives in order.
pub struct Line {
    call: CallId,
    thread: usize,
    last_arrives: Millis,
    /// The turn that it starts.
    starts: Option<String>,
    sent: Millis,
}

pub fn json(text: &str) -> Json {
    Json::new(text).expect("the simulator wrote bad JSON")
}

fn describe(request: &Request) -> String {
    let said = |message| text::read(message).ok().flatten();
    match request {
        Request::StartTurn { turn_id, trigger, messages, .. } => {
            let history: Vec<Said> = messages.iter().filter_map(said).collect();
            format!("StartTurn {turn_id} {trigger:?} {history:?}")
        }
        Request::SaveMessage { message, .. } => format!("Save {} {:?}", message.id, said(message)),
        Request::RecoverReply { turn_key, .. } => format!("RecoverReply {turn_key:?}"),
        other => format!("{other:?}"),
    }
}

impl World {
    fn latency(&mut self) -> Millis {
        self.rng.i64(2..15)
    }

    pub fn call(&mut self, tab: usize, thread: usize, call: CallId, request: Request) {
        trace!(self, "tab{tab} t{thread} calls #{call} {}", describe(&request));
        self.requests += 1;
        self.oracle.requested(tab, thread, &request);
        let starts = match &request {
            Request::StartTurn { turn_id, .. } => Some(turn_id.clone()),
            _ => None,
        };
        self.tabs[tab].lines.push(Line { call, thread, last_arrives: 0, starts, sent: self.now });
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
        let sent = self.oracle.stamp();
        self.after(delay, move |world| world.arrive(caller, sent, call, request));
    }

    fn arrive(&mut self, caller: Caller, sent: Stamp, call: CallId, request: Request) {
        let Served { answer, stream } = self.serve(caller, sent, request);
        let tab = caller.tab;
        if self.devices[self.tabs[tab].device].is_offline || self.strikes(Fault::LostAnswer) {
            return self.fail_call(tab, call, Code::Unknown);
        }
        if self.strikes(Fault::SlowAnswer) {
            let arrives = self.now + self.rng.i64(50..1_400);
            self.line(tab, call).into_iter().for_each(|line| line.last_arrives = arrives);
        }
        let value = match answer {
            Ok(value) => value,
            Err(code) => return self.fail_call(tab, call, code),
        };
        let start = self.line(tab, call).and_then(|line| Some((line.starts.clone()?, line.sent)));
        self.send_down(tab, call, stream.is_none(), move |world, thread| {
            let timeout = world.setup.config.settings.request_timeout_ms;
            if let Some((turn_id, _)) = start.filter(|(_, sent)| world.now < sent + timeout) {
                world.oracle.start_answered(&turn_id);
            }
            trace!(world, "tab{tab} gets #{call} {}", abridge(&value));
            let answer = Answer { value: json(&value), has_stream: stream.is_some() };
            world.tell(tab, thread, ThreadInput::Answer(call, Ok(answer)));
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

    fn line(&mut self, tab: usize, call: CallId) -> Option<&mut Line> {
        self.tabs[tab].lines.iter_mut().find(|line| line.call == call)
    }

    /// A backend that names its turns lets a start run on, so that the name can be used to stop it.
    pub fn abort(&mut self, tab: usize, call: CallId) {
        let is_streamed = matches!(self.setup.transport, Transport::Bytes | Transport::Events);
        if self.line(tab, call).is_some_and(|line| is_streamed || line.starts.is_none()) {
            trace!(self, "tab{tab} aborts #{call}");
            let thread = self.close_line(tab, call);
            self.deliver(tab, self.now, move |world| {
                let failure = Failure::new(Code::Unknown, "It was aborted.");
                world.tell(tab, thread, ThreadInput::Answer(call, Err(failure)));
            });
        }
    }

    fn close_line(&mut self, tab: usize, call: CallId) -> usize {
        let lines = &mut self.tabs[tab].lines;
        let index = lines.iter().position(|line| line.call == call).expect("the line is open");
        lines.swap_remove(index).thread
    }

    fn send_down(
        &mut self,
        tab: usize,
        call: CallId,
        is_last: bool,
        receive: impl FnOnce(&mut World, usize) + 'static,
    ) {
        let arrives = self.now + self.latency();
        let Some(line) = self.line(tab, call) else { return };
        line.last_arrives = line.last_arrives.max(arrives);
        let (arrives, thread) = (line.last_arrives, line.thread);
        self.deliver(tab, arrives, move |world| {
            if world.tabs[tab].is_open() && world.line(tab, call).is_some() {
                if is_last {
                    world.close_line(tab, call);
                }
                receive(world, thread);
            }
        });
    }

    fn fail_call(&mut self, tab: usize, call: CallId, code: Code) {
        self.send_down(tab, call, true, move |world, thread| {
            trace!(world, "tab{tab} gets #{call} {code:?}");
            let failure = Failure::new(code, "The request failed.");
            world.tell(tab, thread, ThreadInput::Answer(call, Err(failure)));
        });
    }

    /// `said` is the text that these events carry.
    pub fn stream(&mut self, tab: usize, call: CallId, events: Vec<String>, said: Option<Said>) {
        self.send_down(tab, call, false, move |world, thread| {
            trace!(world, "tab{tab} gets #{call} {}", events.join(" "));
            if world.line(tab, call).is_some_and(|line| line.starts.is_some()) {
                said.inspect(|said| world.oracle.handed(tab, *said));
            }
            if world.setup.transport != Transport::Bytes {
                let mut events = events.iter().map(|event| ThreadInput::Event(call, json(event)));
                return events.by_ref().for_each(|event| world.tell(tab, thread, event));
            }
            let bytes = events.iter().flat_map(|it| ["data: ", it, "\n\n"]).collect::<String>();
            let cut = if world.rng.u8(..8) == 0 { world.rng.usize(..=bytes.len()) } else { 0 };
            for chunk in <[&str; 2]>::from(bytes.split_at(cut)).iter().filter(|it| !it.is_empty()) {
                world.tell(tab, thread, ThreadInput::Bytes(call, chunk.as_bytes()));
            }
        });
    }

    pub fn end_stream(&mut self, tab: usize, call: CallId) {
        self.send_down(tab, call, true, move |world, thread| {
            trace!(world, "tab{tab} gets #{call} end of body");
            world.tell(tab, thread, ThreadInput::StreamEnded(call));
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
            tab.is_open() && tab.account == chat.account && is_in_room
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
