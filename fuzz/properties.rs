//! The properties are the ones that `cargo test` checks on a few seeds.

pub use properties::{inputs, parsers};

#[path = "../tests/rust/scenarios/properties"]
mod properties {
    mod dice;
    pub mod inputs;
    pub mod parsers;
    mod samples;
    mod tab;
}

#[path = "../tests/rust/support/mod.rs"]
mod support;
