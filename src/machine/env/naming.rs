//! The ids that the machine makes itself.

use std::hash::Hasher;

use fnv::FnvHasher;

use super::random::Random;

/// An id on which all tabs agree.
pub fn id_for(name: &str) -> String {
    uuid(&mut Random::new(stable_hash(name)))
}

/// FNV-1a. It is stored, and the standard library's hash may change between releases.
pub fn stable_hash(text: &str) -> u64 {
    let mut hasher = FnvHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

/// Version 4, since some servers take no other kind of id.
pub fn uuid(rng: &mut Random) -> String {
    let digit = |slot| match slot {
        'x' => char::from_digit(rng.below(16), 16),
        'y' => char::from_digit(8 + rng.below(4), 16),
        fixed => Some(fixed),
    };
    "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".chars().filter_map(digit).collect()
}
