//! A chat runtime that does not lose streamed replies.
