//! The real machine against a model of a server, a network and a device, on a virtual clock.
//!
//! `world` is the double for all three. It checks every snapshot on the way, so a test only has to
//! say what is particular to it.
#![cfg(not(target_arch = "wasm32"))]

mod accounts;
mod actions;
mod approvals;
mod backfill;
mod bad_input;
mod branches;
mod callbacks;
mod commands;
mod deleting;
mod deleting_again;
mod device;
mod dialects;
mod discarding;
mod diverging;
mod doubling;
mod dropping;
mod editing;
mod endings;
mod events;
mod first_page;
mod formats;
mod gaps;
mod inbox;
mod inspecting;
mod journaling;
mod late_pushes;
mod limits;
mod load;
mod matching;
mod odd_rows;
mod offline;
mod old_versions;
mod other_writers;
mod packs;
mod paging;
mod parts;
mod presuming;
mod probing;
mod properties;
mod pushing;
mod reading;
mod real_servers;
mod reception;
mod recordings;
mod regenerating;
mod releasing;
mod repairing;
mod reporting;
mod saving;
mod sending;
mod silence;
mod slowness;
mod starting;
mod storage;
mod stored;
mod stream_ends;
mod streaming;
#[path = "../support/mod.rs"]
mod support;
mod tabs;
mod tails;
mod threads;
mod tools;
mod transfer;
mod turn_rows;
mod waking;
mod world;
