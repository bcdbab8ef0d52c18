//! What the journal keeps of the pushes that a reply has missed.

use serde::{Deserialize, Serialize};

/// Where a reply's text begins and first breaks off, if numbered pushes were missed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// The number of the push with which it begins.
    pub first: u32,
    /// The number of the first push that it lacks after that, or 0.
    pub hole: u32,
}

impl Piece {
    pub fn is_unbroken(&self) -> bool {
        *self == Self::default()
    }
}
