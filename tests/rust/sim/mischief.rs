//! The faults that no request has to provoke.

use replykeep::machine::Signal;

use crate::setup::{Fault, pick};
use crate::tab::Life;
use crate::world::World;

pub const UNPROVOKED: &[Fault] = {
    use Fault::*;
    &[
        CutStream,
        MuteStream,
        LinkDown,
        ServerRestart,
        Offline,
        ExpiredToken,
        Crash,
        Close,
        Freeze,
        JournalFull,
        Eviction,
        ClockJump,
    ]
};

impl World {
    pub fn make_mischief(&mut self, fault: Fault) {
        let Some(tab) = self.some_running_tab() else { return };
        let (device, account) = (self.tabs[tab].device, self.tabs[tab].account);
        let longest = pick(&mut self.rng, &[100, 1_000, 7_000]);
        let lasts = self.rng.i64(1..longest);
        trace!(self, "FAULT {fault:?} at tab{tab}");
        match fault {
            Fault::CutStream => self.drop_listeners(&[tab], true),
            Fault::MuteStream => self.drop_listeners(&[tab], false),
            Fault::LinkDown => {
                self.disconnect(tab);
                self.after(lasts, move |world| world.connect(tab));
            }
            Fault::ServerRestart => self.restart_server(),
            Fault::Offline => {
                self.set_offline(device, true);
                self.after(lasts, move |world| world.set_offline(device, false));
            }
            Fault::ExpiredToken => {
                self.devices[device].has_expired_token = true;
                self.after(lasts, move |world| world.devices[device].has_expired_token = false);
            }
            Fault::Crash | Fault::Close => {
                if fault == Fault::Close {
                    self.signal(tab, Signal::Hidden);
                }
                self.crash(tab);
                let gap = pick(&mut self.rng, &[0, 0, lasts]);
                self.after(gap, move |world| world.open_page(device, account));
            }
            Fault::Freeze => {
                self.freeze(tab);
                self.after(lasts, move |world| world.thaw(tab));
            }
            Fault::JournalFull => {
                self.devices[device].is_full = true;
                self.after(lasts, move |world| world.devices[device].is_full = false);
            }
            Fault::Eviction => {
                self.devices[device].evict();
                self.oracle.evicted(device);
            }
            Fault::ClockJump => {
                let jump = pick(&mut self.rng, &[lasts, 3_600_000]) * pick(&mut self.rng, &[1, -1]);
                self.devices[device].clock_error += jump;
            }
            _ => unreachable!("a request provokes {fault:?}"),
        }
    }

    fn set_offline(&mut self, device: usize, is_offline: bool) {
        if std::mem::replace(&mut self.devices[device].is_offline, is_offline) == is_offline {
            return;
        }
        for tab in self.tabs_where(|tab| tab.device == device && tab.life != Life::Dead) {
            if is_offline {
                self.drop_listeners(&[tab], true);
                self.disconnect(tab);
                self.signal(tab, Signal::Offline);
            } else {
                self.signal(tab, Signal::Online);
                self.connect(tab);
            }
        }
    }
}
