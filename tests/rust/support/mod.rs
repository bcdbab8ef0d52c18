//! What every native harness needs: a journal that works, locks, and a list that follows patches.
//!
//! When an effect is answered, and what goes wrong with it, is each harness's own affair.
#![allow(dead_code, reason = "Each harness compiles this for itself, and uses a part of it.")]

pub mod journal;
pub mod locks;
pub mod screen;
