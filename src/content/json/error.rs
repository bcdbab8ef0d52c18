//! Why a value does not have the shape of its type.
//!
//! While a value is being read, an error is a [`PendingDecodeError`], whose message is in a
//! thread-local. It becomes a [`DecodeError`] when reading stops, before another can replace it.

use std::cell::Cell;
use std::fmt;

use serde::de;

#[derive(Debug, PartialEq)]
pub struct DecodeError(String);

/// Stands for a [`DecodeError`] while a value is being read.
///
/// Derived code checks for an error after every field, and is far smaller if the error has no size.
#[derive(Debug)]
pub(super) struct PendingDecodeError;

thread_local! {
    /// The message of the latest [`PendingDecodeError`].
    static PENDING_MESSAGE: Cell<String> = const { Cell::new(String::new()) };
}

impl PendingDecodeError {
    #[inline(never)]
    pub fn new(problem: &str) -> Self {
        PENDING_MESSAGE.set(problem.to_owned());
        Self
    }

    pub fn in_field(self, field: &str) -> Self {
        Self::new(&["in `", field, "`, ", &self.into_error().0].concat())
    }

    pub fn into_error(self) -> DecodeError {
        DecodeError(PENDING_MESSAGE.take())
    }
}

impl de::Error for PendingDecodeError {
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

/// Kept out of line, so that its many callers do not each have code to pass the message.
#[inline(never)]
fn missing_field() -> PendingDecodeError {
    PendingDecodeError::new("a field is missing")
}

impl std::error::Error for PendingDecodeError {}

impl fmt::Display for PendingDecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("it does not fit")
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
