//! Seeded random streams, eight lanes wide.

use std::convert::Infallible;

use fearless_simd::{prelude::*, u64x8};
use rand::TryRng;
use rand::rand_core::utils::fill_bytes_via_next_word;

use super::simd::{LANES, vectorised};

/// The increment of SplitMix64: 2^64 divided by the golden ratio.
pub(super) const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// The output function of SplitMix64, a bijection in which every bit affects every other.
pub(super) fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// A random stream: eight interleaved xoshiro256++ generators. It is a [`rand::Rng`].
///
/// Give each block of work its own index, and results do not depend on the number of threads. The bits are
/// the same on every processor.
#[derive(Clone, Debug)]
pub struct Stream {
    state: [[u64; LANES]; 4],
    /// Words for callers that take one at a time, of which `unread` remain.
    words: [u64; LANES],
    unread: usize,
}

impl Stream {
    /// Stream number `index` of those that belong to `seed`.
    pub fn new(seed: u64, index: u64) -> Self {
        let mut counter = seed;
        let mut word = || {
            counter = counter.wrapping_add(GOLDEN_GAMMA);
            mix(mix(counter).wrapping_add(index.wrapping_mul(GOLDEN_GAMMA)))
        };
        Self { state: [(); 4].map(|()| [(); LANES].map(|()| word())), words: [0; LANES], unread: 0 }
    }

    /// Fills `words` with random bits.
    pub(crate) fn fill_bits(&mut self, words: &mut [[u64; LANES]]) {
        vectorised!(simd => {
            let mut generator = Generator::resume(simd, self);
            for lanes in words {
                generator.bits().store_array(lanes);
            }
            generator.suspend(self);
        });
    }
}

impl TryRng for Stream {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|word| (word >> 32) as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        if self.unread == 0 {
            let mut words = [[0; LANES]];
            self.fill_bits(&mut words);
            ([self.words], self.unread) = (words, LANES);
        }
        self.unread -= 1;
        Ok(self.words[self.unread])
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

/// The state of a stream, held in registers for the length of a fill.
pub(super) struct Generator<S: Simd>([u64x8<S>; 4]);

impl<S: Simd> Generator<S> {
    #[inline(always)]
    pub(super) fn resume(simd: S, stream: &Stream) -> Self {
        let [a, b, c, d] = stream.state;
        Self([a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)])
    }

    #[inline(always)]
    pub(super) fn suspend(self, stream: &mut Stream) {
        let [a, b, c, d] = self.0;
        stream.state = [*a, *b, *c, *d];
    }

    #[inline(always)]
    pub(super) fn bits(&mut self) -> u64x8<S> {
        let [a, b, c, d] = self.0;
        let (c, e) = (c ^ a, d ^ b);
        self.0 = [a ^ e, b ^ c, c ^ (b << 17), rotate_left(e, 45)];
        rotate_left(a + d, 23) + a
    }
}

#[inline(always)]
fn rotate_left<S: Simd>(x: u64x8<S>, by: u32) -> u64x8<S> {
    (x << by) | (x >> (64 - by))
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn each_lane_is_xoshiro256_plus_plus() {
        let mut stream = Stream::new(1, 2);
        let state = stream.state;
        let mut words = [[0; LANES]; 20];
        words.chunks_mut(7).for_each(|part| stream.fill_bits(part));
        for lane in 0..LANES {
            let seed = std::array::from_fn(|byte| state[byte / 8][lane].to_le_bytes()[byte % 8]);
            let mut plain = Xoshiro256PlusPlus::from_seed(seed);
            assert!(words.iter().all(|lanes| lanes[lane] == plain.next_u64()));
        }
    }

    #[test]
    fn neighbouring_seeds_and_indices_share_no_word() {
        let streams = (0..20).flat_map(|seed| (0..20).map(move |index| Stream::new(seed, index)));
        let words: std::collections::HashSet<u64> =
            streams.flat_map(|mut stream| [(); 16].map(|()| stream.next_u64())).collect();
        assert_eq!(words.len(), 20 * 20 * 16);
    }
}
