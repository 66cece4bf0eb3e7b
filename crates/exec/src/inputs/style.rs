//! Made-up scalars. Small integers keep counts and indices in range, and wide ones expose wrong
//! arithmetic; no one mixture does both, so the seed picks among several.

use spirula_scalar::{Scalar, Type};

/// Scrambles `value` into `state` (the finalizer of SplitMix64).
#[inline]
pub fn mix(state: u64, value: u64) -> u64 {
    let mut x =
        (state ^ value.wrapping_mul(0xd6e8_feb8_6659_fd93)).wrapping_add(0x9e37_79b9_7f4a_7c15);
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// A number from 0 up to 1.
pub fn unit(hash: u64) -> f64 {
    (hash >> 40) as f64 / (1 << 24) as f64
}

#[derive(Clone, Copy)]
enum Ints {
    Between(u64, u64),
    Any,
    /// Half are near zero or near a limit.
    Edgy,
    /// Read as floats of any width and at any alignment, they are neither huge nor NaN. Quantized
    /// weights and the bytes of a kernel's buffer are read so.
    Tame,
}

#[derive(Clone, Copy)]
pub struct Style {
    /// In uniform buffers, push constants and stage inputs.
    parameters: Ints,
    /// In storage buffers and images.
    data: Ints,
    floats: (f64, f64),
    /// Whether a third of the floats are 0, 1/2, 1 or the ends of the range.
    round_floats: bool,
    /// Whether the inputs of neighbouring fragments are close, so that a quad mostly stays together.
    pub smooth: bool,
    /// Whether half of the scalars take a style of their own, for code behind several tests.
    motley: bool,
}

pub const STYLE_COUNT: u64 = 8;

impl Style {
    pub fn of(seed: u64) -> Style {
        use Ints::*;
        let (parameters, data, floats, round_floats, smooth) = match seed % STYLE_COUNT {
            // Counts that fill a tile, over indices that often match.
            0 if seed / STYLE_COUNT % 2 == 1 => {
                (Between(2, 24), Between(0, 3), (0.05, 1.0), false, true)
            }
            0 => (Between(0, 7), Between(0, 15), (0.05, 1.0), false, true),
            1 => (Between(0, 12), Any, (-1.0, 1.0), false, true),
            2 if seed >= STYLE_COUNT => (Between(1, 12), Tame, (0.0, 1.0), true, false),
            2 => (Between(0, 12), Any, (0.0, 1.0), true, false),
            3 => (Between(1, 3), Between(0, 3), (0.1, 4.0), false, true),
            4 => (Between(0, 12), Edgy, (-2.0, 2.0), true, false),
            5 if seed / STYLE_COUNT % 2 == 1 => {
                (Between(2, 16), Between(0, 1), (0.0, 1.0), false, true)
            }
            5 => (Between(0, 1), Between(0, 1), (0.0, 1.0), true, true),
            6 => (Between(0, 300), Any, (-8.0, 40.0), false, true),
            _ => (Between(0, 5), Tame, (0.05, 1.5), false, false),
        };
        Style {
            parameters,
            data,
            floats,
            round_floats,
            smooth,
            motley: seed / STYLE_COUNT % 4 >= 2,
        }
    }

    pub fn float(&self, hash: u64) -> f64 {
        let (low, high) = self.floats;
        match [0.0, 0.5, 1.0, low, high].get((hash % 15) as usize) {
            Some(&round) if self.round_floats => round,
            _ => low + (high - low) * unit(hash),
        }
    }

    pub fn scalar(&self, hash: u64, ty: Type, is_data: bool) -> Scalar {
        if self.motley && mix(hash, 0) >> 63 != 0 {
            return Style::of(mix(hash, 1) % STYLE_COUNT).scalar(hash, ty, is_data);
        }
        if ty.is_float() {
            return Scalar::from_f64(ty, self.float(hash));
        }
        let near = [0, ty.sign_bit()][(hash >> 8 & 1) as usize];
        let bits = match if is_data { self.data } else { self.parameters } {
            Ints::Between(low, high) => low + (hash >> 8) % (high - low + 1),
            Ints::Edgy if hash >> 63 == 0 => near.wrapping_add(hash % 4).wrapping_sub(2),
            Ints::Tame => hash & 0x8787_8787_8787_8787 | 0x3838_3838_3838_3838,
            Ints::Any | Ints::Edgy => hash,
        };
        Scalar::new(ty, bits)
    }
}

/// A word of a buffer whose type is unknown. Random bytes make floats that are huge or next to zero,
/// and so hide what is done with them. By its `key`, a buffer holds floats, small integers, or
/// bytes of the seed's style, for which this is `None`.
pub fn untyped_word(key: u64, hash: u64) -> Option<u32> {
    match mix(key, 0) % 8 {
        // Wherever a float starts among such bytes, it is within 1/128 and 2, or as a half 1 and 2.
        0..=2 => Some(hash as u32 & 0x0303_0303 | 0x3c3c_3c3c),
        3..=4 => Some(hash as u32 & 0x8383_8383 | 0x3c3c_3c3c),
        5 => Some(hash as u32 % 8),
        _ => None,
    }
}
