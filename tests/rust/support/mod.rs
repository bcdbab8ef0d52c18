//! What every native harness needs: a runner of effects, the doubles that it acts on, and a list
//! that follows patches.
//!
//! When things happen, which of them go wrong, and the server are each harness's own affair.
#![allow(dead_code, reason = "Each harness compiles this for itself, and uses a part of it.")]

pub mod client;
pub mod disk;
pub mod journal;
pub mod locks;
pub mod runner;
pub mod screen;
