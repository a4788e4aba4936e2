//! Random streams that are named by their purpose, so that no result depends on the order of the work.

use crate::kernel::Stream;

/// Names a family of random streams. Keys that are derived in different ways are independent.
#[derive(Clone, Copy)]
pub(crate) struct StreamKey(pub u64);

impl StreamKey {
    pub fn with(self, label: &str) -> Self {
        label.bytes().fold(self.nth(label.len() as u64), |key, byte| key.nth(byte.into()))
    }

    pub fn nth(self, index: u64) -> Self {
        Self(rand::Rng::next_u64(&mut self.stream(index)))
    }

    pub fn stream(self, index: u64) -> Stream {
        Stream::new(self.0, index)
    }
}
