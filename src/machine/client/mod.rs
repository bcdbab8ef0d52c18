//! What concerns all of an account's threads: routing inputs, the list, the storage budget, logout.

mod account;
mod budget;
mod machine;
mod pace;
mod sessions;
mod standby;

pub use machine::Machine;
