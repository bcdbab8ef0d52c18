//! What is known of the way to the server.

use crate::machine::protocol::{Millis, Signal};

/// The backend's channel for pushed events.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Unused,
    Down,
    Up,
}

#[derive(Clone, Debug)]
pub struct Network {
    /// The browser's word, unless a request has shown otherwise since.
    is_up: bool,
    is_said_offline: bool,
    link: Link,
    is_closing: bool,
    /// Whether the host was last told that the network or the link is lost.
    is_cut: bool,
    /// What a thread has just found out, for the others to hear.
    finding: Option<Signal>,
    /// When there were last enough streams open to keep a request waiting for a connection.
    crowded_at: Millis,
}

/// A change in the connection that the host has yet to hear of.
pub enum Outage {
    Began(&'static str),
    Ended,
}

impl Network {
    pub fn new(has_link: bool) -> Self {
        Self {
            is_up: true,
            is_said_offline: false,
            link: if has_link { Link::Down } else { Link::Unused },
            is_closing: false,
            is_cut: false,
            finding: None,
            crowded_at: 0,
        }
    }

    pub fn is_up(&self) -> bool {
        self.is_up
    }

    pub fn link(&self) -> Link {
        self.link
    }

    pub fn is_closing(&self) -> bool {
        self.is_closing
    }

    /// A live link outranks the browser's guess, which is wrong about a server on this machine.
    pub fn is_online(&self) -> bool {
        self.is_up || self.link == Link::Up
    }

    /// Whether only a request can tell if the server is in reach.
    pub fn is_in_doubt(&self) -> bool {
        self.is_said_offline && self.link != Link::Up && !self.is_closing
    }

    pub fn crowded_at(&self) -> Millis {
        self.crowded_at
    }

    pub fn note_crowd(&mut self, now: Millis) {
        self.crowded_at = now;
    }

    pub fn note_browser_signal(&mut self, signal: Signal) {
        if matches!(signal, Signal::Online | Signal::Offline) {
            self.is_said_offline = signal == Signal::Offline;
        }
    }

    /// A request has shown whether the server is in reach.
    pub fn note_contact(&mut self, is_in_reach: bool) {
        if self.is_in_doubt() && is_in_reach != self.is_up {
            self.finding = Some(if is_in_reach { Signal::Online } else { Signal::Offline });
        }
    }

    pub fn take_finding(&mut self) -> Option<Signal> {
        self.finding.take()
    }

    /// An outage is returned once, though both the browser and the backend may signal it.
    pub fn apply(&mut self, signal: Signal) -> Option<Outage> {
        match signal {
            Signal::Online | Signal::Offline => self.is_up = signal == Signal::Online,
            Signal::Connected => self.link = Link::Up,
            Signal::Disconnected => self.link = Link::Down,
            Signal::Closing => {
                self.is_closing = true;
                self.is_up = false;
                self.link = Link::Down;
            }
            Signal::Visible | Signal::Hidden => {}
        }
        let is_cut = !self.is_online() || self.link == Link::Down;
        let outage = match signal {
            _ if is_cut == self.is_cut => return None,
            _ if !is_cut => Outage::Ended,
            Signal::Offline => Outage::Began("The browser is offline."),
            Signal::Disconnected => Outage::Began("The backend's channel is down."),
            _ => return None,
        };
        self.is_cut = is_cut;
        Some(outage)
    }
}
