//! Checks a rule on the values where arithmetic turns, in every type that it matches.

use crate::evaluate::{INTEGERS, Outcome, Typed, each_combination};
use spirula_rules::{Form, Mark, Rule};
use spirula_scalar::{Scalar, Type};
use std::collections::BTreeMap;

/// Inputs of such magnitudes neither overflow nor underflow in a 64-bit float.
const MODERATE: std::ops::RangeInclusive<f64> = 1e-4..=1e4;
/// On those, a few roundings differ by far less than this share of the largest value on the way.
const ROUNDING_ERROR: f64 = 1e-12;

/// Values near zero, near the ends of the range and near the width, and some without a pattern.
pub fn edge_values(ty: Type) -> Vec<Scalar> {
    let (sign, width) = (ty.sign_bit(), u64::from(ty.width()));
    let mut bits = vec![0, 1];
    if ty.is_int() {
        let half = 1 << (width / 2);
        bits.extend([2, 3, 4, width / 2, width - 1, width, half - 1, half, half + 1]);
        bits.extend([
            sign - 1,
            sign,
            sign + 1,
            !1,
            !0,
            0x5555_5555_5555_5555,
            0x9e37_79b9_7f4a_7cb6,
        ]);
    } else if ty.is_float() {
        let of = |number: f64| Scalar::from_f64(ty, number).bits;
        let (infinity, least_normal) = (of(f64::INFINITY), 1 << ty.fraction_bits());
        bits.extend([least_normal, of(1.0) + 1, infinity - 1, infinity]);
        bits.extend([0.1, 0.5, 1.0, 2.0, 3.0, 1000.7].map(of));
        bits.extend(bits.clone().iter().map(|it| it | sign));
        bits.push(of(f64::NAN));
    }
    bits.into_iter().map(|bits| Scalar::new(ty, bits)).collect()
}

fn domain(typed: &Typed, node: usize, is_alone: bool) -> Vec<Outcome> {
    let ty = typed.ty(node);
    let Form::Variable { is_constant, .. } = typed.rule.nodes[node].form else {
        return [0, ty.sign_bit()].map(|bits| Outcome::Value(Scalar::new(ty, bits))).into();
    };
    // A conversion has several widths, so the check at 8 bits does not reach it.
    let values = match ty {
        Type::I8 if is_alone => (0..256).map(|bits| Scalar::new(ty, bits)).collect(),
        _ => edge_values(ty),
    };
    let undefined = (!is_constant).then_some(Outcome::Undefined);
    values.into_iter().map(Outcome::Value).chain(undefined).collect()
}

pub fn check(rule: &Rule) -> Result<(), String> {
    let any = [&INTEGERS[..], &[Type::Bool, Type::F32]].concat();
    let (mut needed, mut has_applied) = (BTreeMap::new(), false);
    let has_arithmetic = !rule.float_instructions().is_empty();
    for typed in Typed::all(rule, &any) {
        let inputs = typed.inputs();
        let domains: Vec<_> =
            inputs.iter().map(|&node| (node, domain(&typed, node, inputs.len() == 1))).collect();
        each_combination(&domains, &mut typed.start(), &mut |outcomes| {
            typed.run(outcomes);
            if !typed.applies(outcomes) {
                return Ok(());
            }
            has_applied |= outcomes[rule.pattern] != Outcome::Fault;
            let [before, after] = [rule.pattern, rule.result].map(|node| outcomes[node]);
            if !(after.refines(before) || (is_nan(before) && is_nan(after))) {
                let mark = excuse(rule, &inputs, outcomes).filter(|_| has_arithmetic);
                let mark = mark.ok_or_else(|| typed.show(outcomes))?;
                needed.entry(mark).or_insert_with(|| typed.show(outcomes));
            }
            Ok(())
        })?;
    }
    let words: Vec<&str> = needed.keys().map(|mark| mark.name()).collect();
    let wanted = format!("its marks should be [{}]", words.join(" "));
    if let Some((_, example)) = needed.iter().find(|it| !rule.marks.contains(it.0)) {
        Err(format!("{wanted}: {example}"))
    } else if rule.marks.iter().any(|mark| !needed.contains_key(mark)) {
        Err(wanted)
    } else if !has_applied {
        Err("it never applies".into())
    } else {
        Ok(())
    }
}

fn real(outcome: Outcome) -> Option<f64> {
    outcome.value().filter(|it| it.ty.is_float()).map(Scalar::to_f64)
}

fn is_nan(outcome: Outcome) -> bool {
    real(outcome).is_some_and(f64::is_nan)
}

/// The mark that allows the difference between the two sides; `None` if none does.
fn excuse(rule: &Rule, inputs: &[usize], outcomes: &[Outcome]) -> Option<Mark> {
    let reals = || outcomes.iter().filter_map(|&outcome| real(outcome));
    if inputs.iter().any(|&node| is_nan(outcomes[node])) {
        return Some(Mark::Nan);
    } else if reals().any(f64::is_infinite) {
        return Some(Mark::Infinity);
    } else if reals().any(f64::is_nan) {
        return Some(Mark::Nan);
    }
    let (before, after) = (real(outcomes[rule.pattern])?, real(outcomes[rule.result])?);
    if before == after {
        return Some(Mark::Zero);
    }
    // Rounding can lose everything, except where there are digits to spare. A rule that is false for
    // real numbers shows there.
    let is_moderate = |&node: &usize| match outcomes[node].value() {
        Some(it) if it.ty == Type::F64 => {
            it.to_f64() == 0.0 || MODERATE.contains(&it.to_f64().abs())
        }
        other => other.is_some_and(|it| !it.ty.is_float()),
    };
    let largest = reals().map(f64::abs).fold(0.0, f64::max);
    let is_close = (before - after).abs() <= largest * ROUNDING_ERROR;
    (is_close || !inputs.iter().all(is_moderate)).then_some(Mark::Rounding)
}
