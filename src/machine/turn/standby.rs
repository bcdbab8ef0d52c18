//! An open stream stays open while a resumed one is tried, until that has got further.

use super::Phase;
use super::feed::Feed;
use super::probe::Finding;
use super::replay::Replay;
use crate::machine::env::Env;
use crate::machine::reading::Reach;
use crate::machine::thread::Thread;
use crate::machine::{CallId, Effect, Millis};

/// The earlier stream, with what the turn knew of it.
#[derive(Clone, Debug)]
pub struct Standby {
    feed: Feed,
    replay: Option<Replay>,
    heard: Millis,
    repeated_data: usize,
    has_gap: bool,
}

impl Thread {
    /// Makes room for a resumed stream.
    pub(super) fn stand_by(&mut self, t: usize) {
        let live = &mut self.turns[t].live;
        let (heard, repeated_data, has_gap) = (live.heard, live.repeated_data, live.has_gap);
        live.standby = live.feed.take().map(|feed| {
            Box::new(Standby { feed, replay: live.replay.take(), heard, repeated_data, has_gap })
        });
    }

    pub(super) fn drop_standby(&mut self, env: &mut Env, t: usize) {
        if let Some(standby) = self.turns[t].live.standby.take() {
            env.effects.push(Effect::Abort(standby.feed.call));
        }
    }

    /// The turn whose earlier stream this call is.
    pub(super) fn standing_by(&self, call: CallId) -> Option<usize> {
        let is_it = |standby: &Standby| standby.feed.call == call;
        self.turns.iter().position(|turn| turn.live.standby.as_deref().is_some_and(is_it))
    }

    /// Drops the resumed stream for the earlier one. False if there is none.
    pub(super) fn fall_back(&mut self, env: &mut Env, t: usize) -> bool {
        let Some(standby) = self.turns[t].live.standby.take() else { return false };
        self.drop_feed(env, t);
        self.turns[t].is_presumed &= standby.feed.is_resumed;
        let live = &mut self.turns[t].live;
        (live.feed, live.replay, live.heard) = (Some(standby.feed), standby.replay, standby.heard);
        (live.repeated_data, live.has_gap) = (standby.repeated_data, standby.has_gap);
        true
    }

    /// The same for a resumed stream that was of no use. The probe goes on with the store, and
    /// until then the turn takes no events, as those at hand are the dropped stream's.
    pub(super) fn fall_back_and_check(&mut self, env: &mut Env, t: usize) -> bool {
        let has_standby = self.fall_back(env, t);
        if has_standby {
            let read = self.reading.request(env, Reach::Recent);
            self.set_phase(env, t, Phase::Checking(read, Finding::NoWord));
        }
        has_standby
    }
}
