//! When each effect is answered, and what the oracle and the host hear of them.

use replykeep::machine::*;

use crate::setup::Fault;
use crate::support::locks::Locks;
use crate::support::runner::{DeviceInput, Harness};
use crate::tab::{Life, Tab, thread_named};
use crate::text;
use crate::world::World;

impl Harness for World {
    fn locks(&mut self, tab: usize) -> &mut Locks {
        let Tab { device, account, .. } = self.tabs[tab];
        &mut self.devices[device].locks[account]
    }

    fn has_locks(&self) -> bool {
        self.setup.has_locks
    }

    fn begin_transaction(&mut self, tab: usize, effect: Effect) {
        if matches!(effect, Effect::LoadJournal { .. } | Effect::WriteJournal { .. }) {
            self.tabs[tab].transactions += 1;
        }
        if let Effect::WriteJournal { thread_id, .. } = &effect {
            self.oracle.check_not_temporary(thread_named(thread_id), "journaled");
        }
        self.queue_transaction(tab, effect);
    }

    fn post(&mut self, tab: usize, input: DeviceInput) {
        let Tab { last_lock_arrives, last_news_arrives, .. } = &mut self.tabs[tab];
        match input {
            DeviceInput::Lock(..) => {
                let arrives = (self.now + self.rng.i64(0..3)).max(*last_lock_arrives);
                *last_lock_arrives = arrives;
                self.post_at(tab, arrives, input);
            }
            DeviceInput::News { .. } => {
                let arrives = (self.now + self.rng.i64(0..4)).max(*last_news_arrives);
                *last_news_arrives = arrives;
                let is_unruly = self.strikes(Fault::UnrulyNews);
                if !is_unruly || self.rng.u8(..3) == 0 {
                    self.post_at(tab, arrives, input.clone());
                }
                if is_unruly && self.rng.bool() {
                    let arrives = arrives + self.rng.i64(0..300);
                    self.post_at(tab, arrives, input);
                }
            }
            // A transaction has taken its time already.
            _ => self.post_at(tab, self.now, input),
        }
    }

    fn pass_on(&mut self, tab: usize, effect: Effect) {
        match effect {
            Effect::Request { thread_id, id: call, request } => {
                let request = Request::clone(&request);
                self.call(tab, thread_named(&thread_id), call, request);
            }
            Effect::Abort(call) => self.abort(tab, call),
            Effect::Broadcast(json) => {
                let Tab { device, account, .. } = self.tabs[tab];
                let hears = |it: &Tab| it.is_open() && (it.device, it.account) == (device, account);
                for other in self.tabs_where(hears).into_iter().filter(|other| *other != tab) {
                    self.post(other, DeviceInput::News { from: tab, json: json.clone() });
                }
            }
            Effect::RenewAuth => self.renew_token(tab),
            Effect::LoggedOut => {
                trace!(self, "tab{tab} is logged out");
                self.tabs[tab].life = Life::LoggedOut;
                self.oracle.page_logged_out(tab);
                self.log_in_again(tab);
            }
            Effect::Report(_, report) => {
                let said = report.unsaved.iter().filter_map(|it| text::read(&it.message).ok()?);
                self.oracle.check_logout_report(tab, &said.collect::<Vec<_>>());
            }
            Effect::Settle(ticket, _) => self.tabs[tab].open_tickets.retain(|it| *it != ticket),
            Effect::CallBack(thread_id, callback) if !thread_id.is_empty() => {
                self.call_back(tab, thread_named(&thread_id), *callback);
            }
            Effect::Notify(_) | Effect::CallBack(..) | Effect::Progress(..) => {}
            _ => unreachable!("the simulator does nothing with {effect:?}"),
        }
    }
}

impl World {
    fn post_at(&mut self, tab: usize, time: Millis, input: DeviceInput) {
        self.deliver(tab, time, move |world| {
            match &input {
                DeviceInput::Loaded(thread, records) => {
                    let (thread, works) = (thread_named(thread), records.is_ok());
                    trace!(world, "tab{tab} t{thread} loads its journal: {works}");
                    world.oracle.thread_loaded(tab, thread, works);
                }
                DeviceInput::Lock(thread, _, event) => {
                    trace!(world, "tab{tab} {thread} lock: {event:?}");
                }
                DeviceInput::News { from, json } => {
                    let kind = json.split('"').nth(1).unwrap_or("");
                    trace!(world, "tab{tab} hears tab{from}: {kind}");
                }
                _ => {}
            }
            world.input(tab, input.to_input());
        });
    }
}
