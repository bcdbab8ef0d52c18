//! A turn's open streams. One stays open while a resumed one is tried, until that has got further.

use super::state::{Finding, Phase, Standby, Turn};
use crate::content::{IntoList, Json};
use crate::machine::env::Env;
use crate::machine::model::Message;
use crate::machine::protocol::{Answer, Effect, RequestId, TurnKey};
use crate::machine::reply::Replay;
use crate::machine::thread::Thread;
use crate::stream::ReplyEvent;

/// A backend's answer to starting or resuming a turn.
#[derive(Default)]
pub(super) struct Opened {
    pub key: Option<TurnKey>,
    pub events: Vec<Json>,
    pub stream: Option<RequestId>,
}

impl Opened {
    /// `None` if the answer is that no turn is running.
    pub fn read(answer: &Answer, request: RequestId) -> Option<Self> {
        let object = answer.value.object()?;
        Some(Self {
            key: object.get("turnKey").and_then(Json::id).map(TurnKey::from),
            events: object.get("events").and_then(Json::array).unwrap_or_default(),
            stream: answer.has_stream.then_some(request),
        })
    }
}

/// Reads events that a backend made.
pub fn read_events(env: &Env, events: &[Json]) -> Vec<ReplyEvent> {
    let max_bytes = env.settings().max_event_bytes;
    events.iter().map(|event| ReplyEvent::from_json(event, max_bytes)).into_list()
}

impl Turn {
    pub(super) fn drop_feed(&mut self, env: &mut Env) {
        self.drop_standby(env);
        if let Some(feed) = self.live.feed.take() {
            env.emit(Effect::Abort(feed.request));
        }
    }

    pub(super) fn is_fed_by(&self, request: RequestId) -> bool {
        self.live.feed.as_ref().is_some_and(|feed| feed.request == request)
    }

    pub(super) fn is_resumed(&self) -> bool {
        self.live.feed.as_ref().is_some_and(|feed| feed.is_resumed)
    }

    /// A resumed stream that has sent only heartbeats is no sign that a turn runs.
    pub(super) fn has_living_stream(&self) -> bool {
        let is_barren =
            self.is_resumed() && self.live.replay.as_deref().is_some_and(Replay::has_said_nothing);
        self.live.standby.is_some() || (self.live.feed.is_some() && !is_barren)
    }

    /// Makes room for a resumed stream.
    pub(super) fn stand_by(&mut self) {
        let live = &mut self.live;
        let (heard, repeated_data, has_gap) = (live.heard, live.repeated_data, live.has_gap);
        live.standby = live.feed.take().map(|feed| {
            Box::new(Standby { feed, replay: live.replay.take(), heard, repeated_data, has_gap })
        });
    }

    pub(super) fn has_standby(&self, request: RequestId) -> bool {
        self.live.standby.as_ref().is_some_and(|standby| standby.feed.request == request)
    }

    pub(super) fn drop_standby(&mut self, env: &mut Env) {
        if let Some(standby) = self.live.standby.take() {
            env.emit(Effect::Abort(standby.feed.request));
        }
    }

    /// Drops the resumed stream for the earlier one. False if there is none.
    pub(super) fn fall_back(&mut self, env: &mut Env) -> bool {
        let Some(standby) = self.live.standby.take() else { return false };
        self.drop_feed(env);
        self.record.is_presumed &= standby.feed.is_resumed;
        let live = &mut self.live;
        live.feed = Some(standby.feed);
        live.replay = standby.replay;
        live.heard = standby.heard;
        live.repeated_data = standby.repeated_data;
        live.has_gap = standby.has_gap;
        true
    }

    /// The same for a resumed stream that was of no use. The probe goes on with the store, and
    /// until then the turn takes no events, as those at hand are the dropped stream's.
    pub(super) fn fall_back_and_check(&mut self, env: &mut Env, thread: &mut Thread) -> bool {
        let has_standby = self.fall_back(env);
        if has_standby {
            let read = thread.read_recent(env);
            self.set_phase(env, thread, Phase::Checking(read, Finding::NoWord));
        }
        has_standby
    }

    /// Has the stream go on off screen from this state of its reply, which is about to change.
    pub(super) fn go_on_off_screen(&mut self, reply: &Message) {
        if self.live.replay.is_none() {
            self.live.replay = Some(Box::new(Replay::going_on_from(reply, &self.live.assembler)));
        }
    }
}
