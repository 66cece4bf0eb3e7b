//! Zeros that a reader of the module can see, and so refuses as divisors.

use crate::prelude::*;
use spirula_analysis::known_scalar;

/// How many instructions that build a vector are searched for a lane of zero. Front ends nest two.
const MAX_DEPTH: u32 = 3;

/// Whether a reader can see that a number, or one of its lanes, is zero. It takes `OpUndef` for zero.
pub fn has_zero_lane(f: &Function, g: &Globals, value: Value) -> bool {
    has_zero_within(f, g, value, MAX_DEPTH)
}

fn has_zero_within(f: &Function, g: &Globals, value: Value, depth: u32) -> bool {
    let in_any =
        |parts: &[Value]| depth > 0 && parts.iter().any(|&it| has_zero_within(f, g, it, depth - 1));
    let is_float_zero =
        || known_scalar(g, value).is_some_and(|it| it.ty.is_float() && it.to_f64() == 0.0);
    match (g.constant(value), value.local()) {
        (Some(Constant::Scalar(bits)), _) => bits == 0 || is_float_zero(),
        (Some(Constant::Null | Constant::Undef), _) => true,
        (Some(Constant::Composite(lanes)), _) => in_any(lanes),
        (Some(Constant::Splat(lane)), _) => in_any(&[lane]),
        (None, Some(def)) => match f.op(def) {
            Op::CompositeConstruct | Op::CopyObject => in_any(f.args(def)),
            Op::CompositeInsert => in_any(&f.args(def)[..1]),
            _ => false,
        },
        (None, None) => false,
    }
}
