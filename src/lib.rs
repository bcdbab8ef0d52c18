//! A chat runtime that does not lose streamed replies.
//!
//! Data flows one way. A backend's bytes are decoded by [`stream`], the pure [`machine`] decides
//! what they mean, and `browser` carries out the effects that it asks for. This interface is
//! internal: what is offered to users is the npm package.

#[cfg(target_arch = "wasm32")]
pub mod browser;
pub mod content;
pub mod machine;
pub mod stream;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod typescript;
