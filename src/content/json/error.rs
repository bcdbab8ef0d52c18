//! Why a value does not have the shape of its type.

use std::cell::Cell;
use std::fmt;

use serde::de;

#[derive(Debug, PartialEq)]
pub struct DecodeError(String);

/// Stands for a [`DecodeError`] while a value is being read.
///
/// Derived code passes errors on after every field, and one with no size takes far less of it.
#[derive(Debug)]
pub(super) struct Halt;

thread_local! {
    /// Why the last [`Halt`] was made.
    static PROBLEM: Cell<String> = const { Cell::new(String::new()) };
}

impl Halt {
    #[inline(never)]
    pub fn new(problem: &str) -> Self {
        PROBLEM.set(problem.to_owned());
        Self
    }

    pub fn within(self, field: &str) -> Self {
        Self::new(&["in `", field, "`, ", &self.explain().0].concat())
    }

    pub fn explain(self) -> DecodeError {
        DecodeError(PROBLEM.take())
    }
}

impl de::Error for Halt {
    fn custom<T: fmt::Display>(problem: T) -> Self {
        Self::new(&problem.to_string())
    }

    fn invalid_type(_: de::Unexpected, _: &dyn de::Expected) -> Self {
        Self::new("it has the wrong type")
    }

    fn invalid_value(_: de::Unexpected, _: &dyn de::Expected) -> Self {
        Self::new("a number is out of range")
    }

    fn invalid_length(_: usize, _: &dyn de::Expected) -> Self {
        missing_field()
    }
}

/// A function of its own, so that its many callers pass nothing.
#[inline(never)]
fn missing_field() -> Halt {
    Halt::new("a field is missing")
}

impl std::error::Error for Halt {}

impl fmt::Display for Halt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("it does not fit")
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
