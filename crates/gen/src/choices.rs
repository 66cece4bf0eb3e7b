//! The source of all decisions.

/// Decisions from a seed, or from bytes. When the bytes run out, each is the first alternative,
/// which the generator makes the simplest.
pub struct Choices<'a>(Source<'a>);

enum Source<'a> {
    Seed(u64),
    Bytes(std::slice::Iter<'a, u8>),
}

impl<'a> Choices<'a> {
    pub fn from_seed(seed: u64) -> Choices<'a> {
        Choices(Source::Seed(seed))
    }

    pub fn from_bytes(bytes: &'a [u8]) -> Choices<'a> {
        Choices(Source::Bytes(bytes.iter()))
    }

    /// A number below `count`, which is at most 256 if all are to be possible.
    pub fn below(&mut self, count: u32) -> u32 {
        match &mut self.0 {
            Source::Bytes(bytes) => u32::from(*bytes.next().unwrap_or(&0)) % count,
            Source::Seed(state) => {
                // SplitMix64.
                *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
                let x = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
                let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
                (x >> 32) as u32 % count
            }
        }
    }

    /// From `low` to `high`, both included.
    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + self.below(high - low + 1)
    }

    pub fn index(&mut self, len: usize) -> usize {
        self.below(len as u32) as usize
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.index(all.len())].clone()
    }
}
