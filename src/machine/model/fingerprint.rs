//! Knowing a text again without keeping it, as a tombstone must.

use crate::machine::env::stable_hash;

/// Lets a tombstone know its row without keeping its text.
pub fn fingerprint_of(text: &str) -> i64 {
    (text.len() as i64) << 32 | i64::from(stable_hash(text) as u32)
}

/// Whether a text begins with the one that left this fingerprint. `None` if it is too short to tell.
pub fn begins_with(text: &str, fingerprint: i64) -> Option<bool> {
    let length = (fingerprint >> 32) as usize;
    (text.len() >= length).then(|| text.get(..length).map(fingerprint_of) == Some(fingerprint))
}
