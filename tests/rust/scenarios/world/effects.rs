//! How long each effect takes, and what is kept of them for tests to look at.

use replykeep::machine::*;

use super::{DISK_MS, LATENCY_MS, Line, PageId, World};
use crate::support::locks::Locks;
use crate::support::runner::{DeviceInput, Harness};

impl World {
    /// Lets a purge that was hanging go through.
    pub fn finish_purge(&mut self, id: PageId) {
        let purge = self.device.purging.take().unwrap();
        self.begin_transaction(id, purge);
    }
}

impl Harness for World {
    fn locks(&mut self, _: PageId) -> &mut Locks {
        &mut self.locks
    }

    fn has_locks(&self) -> bool {
        self.has_locks
    }

    fn begin_transaction(&mut self, id: PageId, effect: Effect) {
        if self.device.is_hanging {
            if matches!(effect, Effect::PurgeJournal(_)) {
                self.device.purging = Some(effect);
            }
            return;
        }
        if let Effect::LoadJournal { thread_id } = &effect {
            self.device.loads += 1;
            if let Some(records) = self.device.first_page(thread_id) {
                self.send_later(0, id, thread_id, ThreadInput::JournalFirstPage(records));
            }
            if self.device.is_stuck_loading {
                return;
            }
        }
        let result = self.device.transact(effect);
        if let DeviceInput::Listed(_, Ok(records)) = &result {
            self.device.records_listed += records.len();
        }
        if let DeviceInput::Written(.., written) = &result {
            self.log(format!("  {id} writes: {written:?}"));
        }
        self.post(id, result);
    }

    fn post(&mut self, id: PageId, input: DeviceInput) {
        let ms = match input {
            DeviceInput::Lock(.., event) => {
                self.log(format!("  {id}'s lock: {event:?}"));
                0
            }
            DeviceInput::News { .. } => 1,
            _ => DISK_MS,
        };
        self.in_page(ms, id, Box::new(move |world| world.input_to(id, input.to_input())));
    }

    fn pass_on(&mut self, id: PageId, effect: Effect) {
        match effect {
            Effect::Request { thread_id, id: call, request } => {
                let request = Request::clone(&request);
                self.after(LATENCY_MS, move |it| it.serve(Line(id, call), &thread_id, request));
            }
            Effect::Abort(call) => _ = self.aborted.insert(Line(id, call)),
            Effect::Broadcast(json) => {
                for other in self.page_ids() {
                    if other != id && self.has_channel {
                        self.post(other, DeviceInput::News { from: id, json: json.clone() });
                    }
                }
                self.broadcasts.push(json);
            }
            Effect::Notify(notice) => self.notices.push(notice),
            Effect::CallBack(thread, callback) => self.call_host(id, thread, *callback),
            Effect::Progress(_, progress) => self.progress.push(progress),
            Effect::Report(_, report) => self.reports.push(report),
            Effect::Settle(ticket, has_worked) => {
                self.settled.insert(ticket);
                self.worked.extend(has_worked.then_some(ticket));
            }
            Effect::LoggedOut => self.logged_out.push(id),
            Effect::RenewAuth => self.renewals += 1,
            _ => unreachable!("the scenarios do nothing with {effect:?}"),
        }
    }
}
