//! Two tabs that have each been pushed a piece of one reply.

use serde::{Deserialize, Serialize};

use crate::content::{UiMessage, is_within};
use crate::machine::Outcome;
use crate::machine::message::Header;

/// A shorter overlap may be chance, where the numbers say that the pieces are apart.
const SURE_OVERLAP: usize = 4;

/// Bounds the search for an overlap, which compares the texts at each length.
const MAX_OVERLAP: usize = 1 << 16;

/// Where a reply's text begins and first breaks off, if numbered pushes were missed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Piece {
    /// The number of the push with which it begins.
    pub first: u32,
    /// The number of the first push that it lacks after that, or 0.
    pub hole: u32,
    /// How many bytes come before the hole.
    pub bytes: usize,
}

impl Piece {
    pub fn is_unbroken(&self) -> bool {
        *self == Self::default()
    }
}

/// `ours` with the text of both, if each has what the other lacks and it is known which is first.
pub fn join(
    ours: (&UiMessage, &Header),
    theirs: (&UiMessage, &Header),
) -> Option<(UiMessage, Piece)> {
    let is_first = ours.1.piece.first < theirs.1.piece.first;
    let ((head, early), (tail, late)) = if is_first { (ours, theirs) } else { (theirs, ours) };
    let is_piece = |it: &Header| it.pushes > 0 && it.outcome != Outcome::Complete;
    if early.piece.first == late.piece.first || !is_piece(early) || !is_piece(late) {
        return None;
    }
    let (head, tail) = (only_text(head)?, only_text(tail)?);
    if is_within(head, tail) || is_within(tail, head) {
        return None;
    }
    let (intact, next) = match early.piece {
        Piece { hole: 0, .. } => (head, early.pushes),
        Piece { hole, bytes, .. } => (head.get(..bytes)?, hole),
    };
    let is_apart = next <= late.piece.first;
    let least = if is_apart { SURE_OVERLAP } else { 1 };
    let overlaps = |length: &usize| tail.get(..*length).is_some_and(|it| intact.ends_with(it));
    let overlap = (least..=tail.len().min(MAX_OVERLAP)).rev().find(overlaps);
    let text = [intact, tail.get(overlap.or(is_apart.then_some(0))?..)?].concat();
    let mut joined = ours.0.clone();
    joined.parts.iter_mut().find(|part| part.is_text())?.set("text", text.as_str().into());
    is_within(head, &text).then_some((joined, early.piece))
}

fn only_text(content: &UiMessage) -> Option<&str> {
    let mut texts = content.parts.iter().filter(|part| part.is_text());
    texts.next().filter(|_| texts.next().is_none()).map(|part| part.text())
}
