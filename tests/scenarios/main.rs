//! The real machine against a model of a server, a network and a device, on a virtual clock.
//!
//! `world` is the double for all three. It checks every snapshot on the way, so a test only has to
//! say what is particular to it.
#![cfg(not(target_arch = "wasm32"))]

mod accounts;
mod backfill;
mod bad_input;
mod commands;
mod deleting;
mod device;
mod dialects;
mod endings;
mod findings;
mod formats;
mod limits;
mod offline;
mod probing;
mod properties;
mod pushing;
mod reading;
mod real_servers;
mod reception;
mod recordings;
mod regenerating;
mod saving;
mod sending;
mod storage;
mod stored;
mod streaming;
mod tabs;
mod waking;
mod world;
