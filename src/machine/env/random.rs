//! Random numbers from a seed.
//!
//! The library's ranges can panic, which would put `Debug` formatting into the download.

#[derive(Clone, Debug)]
pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    fn bits(&mut self) -> u64 {
        self.0.fork().get_seed()
    }

    /// Stored ids were made with this, so its sequence must not change.
    pub fn below(&mut self, limit: u32) -> u32 {
        ((u64::from(self.bits() as u32) * u64::from(limit)) >> 32) as u32
    }

    /// From 0 to `most`, which is not negative.
    pub fn up_to(&mut self, most: i64) -> i64 {
        ((u128::from(self.bits()) * u128::from(most.unsigned_abs() + 1)) >> 64) as i64
    }
}

#[cfg(test)]
mod tests {
    use super::Random;

    #[test]
    fn it_gives_what_the_librarys_ranges_do() {
        let (mut ours, mut theirs) = (Random::new(7), fastrand::Rng::with_seed(7));
        for most in 0..1000 {
            assert_eq!(ours.below(16), theirs.u32(0..16));
            assert_eq!(ours.up_to(most), theirs.i64(0..=most));
        }
    }
}
