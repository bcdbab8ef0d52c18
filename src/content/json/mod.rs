//! JSON kept as the text it arrived in, and the reading and writing of serde's types.
//!
//! A [`Json`] is validated once, when it is made, and is split one level at a time when it is read.
//! Its methods are in four layers, each of which uses only those before it: `value` holds the text,
//! `fragment` reads strings, `object` reads and merges objects, and `reader` reads serde's types.
//! `stub` measures and compares text whose files are elsewhere.
//!
//! The reader and the writer are ours because serde_json's add 50 kB to the gzipped download: 45 kB
//! to read and 5 kB to write. Both are private, behind [`Json::parse`] and [`Json::of`]. Property
//! tests hold them, and `grammar`, to what serde_json does.

mod error;
mod fragment;
mod grammar;
mod object;
mod reader;
mod structure;
mod stub;
mod value;
mod writer;

pub use error::DecodeError;
pub use fragment::Fragment;
pub use grammar::{after_number, after_string};
pub use object::Object;
pub use stub::weight;
pub use value::Json;
