//! How much of a thread an input may have changed, so that a delta costs only its own length.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Touched {
    Nothing,
    /// Only the content of the streaming reply at this index.
    Reply(usize),
    Anything,
}

impl Touched {
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, either) | (either, Self::Nothing) => either,
            _ if self == other => self,
            _ => Self::Anything,
        }
    }
}
