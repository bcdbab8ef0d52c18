//! What a thread is handled with: the time, its policy, the network, chance and the way out.

mod environment;
mod naming;
mod network;
mod random;
mod renewal;

pub use environment::Env;
pub use naming::{id_for, stable_hash};
pub use network::{Link, Outage};
