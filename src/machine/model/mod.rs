//! A thread's messages, and every change that can be made to one.
//!
//! Other layers read a message's header, and change it only through the functions here.

pub mod calls;
mod changes;
mod conversation;
pub mod copies;
pub mod device;
mod device_copy;
mod fingerprint;
mod header;
mod message;
mod reads;
mod replacing;
pub mod save;
mod save_state;
mod segment_texts;
pub mod segments;
mod tombstone;
mod tool_runs;
pub mod verdict;
mod versions;

pub use calls::TurnEnd;
pub use conversation::{Conversation, ids_of};
pub use device::StoredMessage;
pub use device_copy::DeviceCopy;
pub use fingerprint::{begins_with, fingerprint_of};
pub use header::{Choice, Header, Origin, Visibility};
pub use message::{Message, STOPPED_UNSENT, Shown};
pub use reads::{ReadDepth, Reads};
pub use save_state::{Hold, Insert, Save, SaveRecord, Shortfall};
pub use tool_runs::{Run, call_progress};
pub use verdict::Evidence;
