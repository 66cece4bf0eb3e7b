//! The values that are tried for a knob, and those that it may have at all.

use super::{Dice, Input, constants};
use crate::overrides::{Space, Spot};
use crate::trace::{Knob, real};
use spirula_scalar::{Scalar, Type};
use spirula_spirv::BuiltIn;

/// Floats stay within these magnitudes, where regrouping a product neither overflows nor vanishes.
const FLOATS: std::ops::RangeInclusive<f64> = 1e-4..=1e6;
const LARGEST_HALF: f64 = 100.0;

/// The largest id of a workgroup, a vertex or a pixel, and the largest specialized integer, which
/// may be the length of an array.
const LARGEST_COUNT: f64 = 1024.0;

impl Knob {
    /// Whether an application could give this value.
    pub fn allows(self, value: Scalar) -> bool {
        let x = real(value);
        let is_tame = match value.ty {
            Type::Bool => return true,
            Type::F32 | Type::F64 => x == 0.0 || FLOATS.contains(&x.abs()),
            ty if ty.is_float() => x == 0.0 || (*FLOATS.start()..=LARGEST_HALF).contains(&x.abs()),
            _ => true,
        };
        let range = match self {
            Knob::Constant { signed: true, .. } => -LARGEST_COUNT..=LARGEST_COUNT,
            Knob::Constant { .. } if value.ty.is_int() => 0.0..=LARGEST_COUNT,
            Knob::Input {
                spot: Spot { space: Space::BuiltIn | Space::Group, numbers }, ..
            } => {
                let is_pixel = numbers[0] == BuiltIn::FragCoord.0.into() && numbers[1] < 2;
                0.0..=if is_pixel || value.ty.is_int() { LARGEST_COUNT } else { 1.0 }
            }
            _ => return is_tame,
        };
        is_tame && range.contains(&x)
    }

    /// How much less is seen, or more is spent, with this value than with an ordinary one.
    pub fn drawback(self, value: Scalar) -> f64 {
        let of_knob = match self {
            // It has to be decoded again, and may no longer agree with the other constants.
            Knob::Constant { .. } if value.ty.is_int() && !value.bits.is_power_of_two() => 6.0,
            Knob::Constant { .. } => 4.0,
            // It hides the coordinates of every read.
            Knob::Input { spot, .. } if spot.space == Space::Image => 2.0,
            Knob::Input { .. } => 0.0,
        };
        let x = real(value);
        of_knob
            + match value.ty {
                Type::Bool => 0.0,
                _ if x == 0.0 => 2.0,
                ty if ty.is_float() => libm::log2(x.abs()).abs() / 4.0,
                _ => f64::from(value.bits.ilog2()) / 4.0,
            }
    }
}

impl Input {
    pub fn set(&mut self, knob: Knob, value: Scalar) {
        match knob {
            Knob::Constant { id, signed } => {
                self.constants.retain(|other| other.0 != id);
                self.constants.push((id, constants::number(value, signed)));
                self.constants.sort_by_key(|constant| constant.0);
            }
            Knob::Input { spot, .. }
                if matches!(
                    spot.space,
                    Space::Image | Space::Location | Space::BuiltIn | Space::Group
                ) =>
            {
                self.overrides.set(spot, value.bits)
            }
            Knob::Input { mut spot, shift, around } => {
                let word = self.overrides.get(spot).unwrap_or(around.into());
                let bits = word & !(value.ty.mask() << shift) | value.bits << shift;
                self.overrides.set(spot, bits & u64::from(u32::MAX));
                if value.ty.width() == 64 {
                    let is_bound = matches!(spot.space, Space::Uniform | Space::Storage);
                    spot.numbers[if is_bound { 3 } else { 0 }] += 4;
                    self.overrides.set(spot, value.bits >> 32);
                }
            }
        }
    }
}

/// The value of type `ty` that is nearest to `x`.
pub fn nearest(ty: Type, x: f64) -> Scalar {
    if ty.is_float() { Scalar::from_f64(ty, x) } else { Scalar::new(ty, x.round() as i64 as u64) }
}

/// Values that often change what a shader does with `old`.
pub fn usual(old: Scalar, dice: &mut Dice) -> Vec<Scalar> {
    let (ty, x) = (old.ty, real(old));
    let values = match ty {
        Type::Bool => return vec![Scalar::bool(old.bits == 0)],
        _ if ty.is_float() => {
            let [a, b, c] = [(); 3].map(|()| 0.5 + dice.unit());
            vec![
                0.0,
                1.0,
                -x,
                a - 0.5,
                -b,
                x * 0.02 * a,
                x * 0.3 * b,
                x * 3.0 * c,
                20.0 * a,
                500.0 * c,
            ]
        }
        _ => {
            let [small, power] = [dice.below(24), 16 << dice.below(5)].map(|value| value as f64);
            vec![0.0, 1.0, 2.0, 4.0, x + 1.0, x - 1.0, x * 2.0, (x / 2.0).floor(), small, power]
        }
    };
    values.into_iter().map(|value| nearest(ty, value)).collect()
}

/// One of the [`usual`] values that the knob allows.
pub fn any(knob: Knob, old: Scalar, dice: &mut Dice) -> Option<Scalar> {
    let mut values = usual(old, dice);
    values.retain(|&value| value != old && knob.allows(value));
    dice.pick(&values).copied()
}
