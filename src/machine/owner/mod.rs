//! One thread's mechanisms put together, as the tab that owns it runs them.
//!
//! Every tab with the thread in memory has an [`Owner`], and runs commands on it for its screen's
//! sake. Only the tab that the session has elected lets it do work.

mod alignment;
mod backfill;
mod commands;
mod inspection;
mod leftovers;
mod parts;
mod recording;
mod removing;
mod sending;
mod transfer;
mod until;
mod working;

pub use inspection::inspect;
pub use leftovers::{Leftovers, take_leftovers};
pub use parts::Owner;
pub use recording::listing_of;
pub use transfer::{export, takes_seed};
pub use until::Until;
