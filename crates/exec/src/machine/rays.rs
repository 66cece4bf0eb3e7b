//! Ray queries. An acceleration structure has no contents: like a sample of an image, all that a
//! query finds is a smooth function of its operands, so that a change to any of them shows while a
//! rounding error stays small.
//!
//! A query may have committed an opaque triangle from the start, and offers up to two candidates.

use super::{Machine, Subgroup};
use crate::error::{Result, Stop};
use crate::inputs::{mix, unit};
use crate::program::registers::{Registers, lanes};
use crate::program::{Operation, Slot};
use spirula_scalar::{Scalar, Type};
use spirula_spirv::{Op, RayQueryCommittedIntersectionType as Committed};
use std::f64::consts::TAU;

// The slots of a query.
const ANGLE: Slot = 0;
/// The number of the current candidate, from 1, and of the last one.
const CANDIDATE: Slot = 1;
const LAST_CANDIDATE: Slot = 2;
/// The type of the committed hit, its number as a candidate, and its distance.
const COMMITTED_TYPE: Slot = 3;
const COMMITTED: Slot = 4;
const COMMITTED_T: Slot = 5;
/// From here, the operands of the initialization after the acceleration structure.
const FLAGS: Slot = 6;
const ORIGIN: Slot = 8;
const T_MIN: Slot = 11;
const DIRECTION: Slot = 12;
pub const RAY_QUERY_SLOTS: u32 = 16;

/// A weighted sum of the operands of a ray; `None` if one is undefined or a NaN.
pub(super) fn angle(seed: u64, operands: impl Iterator<Item = Option<Scalar>>) -> Option<f64> {
    let term = |(at, operand): (u64, Option<Scalar>)| {
        let (operand, key) = (operand?, mix(seed, at));
        if !operand.ty.is_float() {
            return Some(TAU * unit(mix(key, operand.bits)));
        }
        // Rays are often very long or endless, and a sine of that would only show rounding.
        let tame = libm::asinh(operand.to_f64()).clamp(-100.0, 100.0);
        (!tame.is_nan()).then(|| (2.0 + 2.0 * unit(key)) * tame)
    };
    (0..).zip(operands).map(term).sum()
}

/// A number between 0 and 1, and another for each `key`.
pub(super) fn wave(angle: f64, key: u64) -> f64 {
    let hash = mix(key, 0);
    0.5 + 0.48 * libm::sin(angle * (1.0 + 0.25 * (hash % 4) as f64) + TAU * unit(hash))
}

/// The bits of a scalar that follows a wave. An integer is small enough for an index.
pub(super) fn of_wave(ty: Type, wave: f64) -> u64 {
    match ty {
        Type::Bool => (wave > 0.5).into(),
        _ if ty.is_float() => Scalar::from_f64(ty, wave).bits,
        _ => (8.0 * wave) as u64,
    }
}

/// The query of one lane.
struct Query<'a> {
    registers: &'a mut Registers,
    first: Slot,
    lane: u32,
}

impl Machine<'_, '_> {
    pub(super) fn ray_query(
        &mut self,
        subgroup: &mut Subgroup,
        operation: &Operation,
    ) -> Result<()> {
        self.charge(8)?;
        for lane in lanes(subgroup.control.mask) {
            let first = subgroup.pointer(operation.arg(0).slot, lane)?;
            if first.saturating_add(RAY_QUERY_SLOTS.into()) > self.program.slots.into() {
                return Err(Stop::malformed());
            }
            let mut query =
                Query { registers: &mut subgroup.registers, first: first as Slot, lane };
            if operation.op == Op::RayQueryInitializeKHR {
                query.initialize(operation, self.inputs.seed);
            } else if operation.to.slot == 0 {
                query.decide(operation);
            } else {
                for component in 0..operation.to.len {
                    let bits = query.answer(operation, component);
                    query.registers.set(operation.to.slot + component, lane, bits);
                }
            }
        }
        Ok(())
    }
}

impl Query<'_> {
    fn get(&self, slot: Slot) -> Option<u64> {
        self.registers.get(self.first + slot, self.lane)
    }

    fn set(&mut self, slot: Slot, bits: Option<u64>) {
        self.registers.set(self.first + slot, self.lane, bits);
    }

    /// A property of the hit with this number.
    fn wave(&self, property: Op, hit: u64, component: u32) -> Option<f64> {
        let key = (property as u64) << 32 | hit << 16 | u64::from(component);
        Some(wave(f64::from_bits(self.get(ANGLE)?), key))
    }

    fn distance(&self, hit: Option<u64>) -> Option<u64> {
        let wave = self.wave(Op::RayQueryGetIntersectionTKHR, hit?, 0)?;
        Some(Scalar::from_f64(Type::F32, 4.0 * wave).bits)
    }

    fn initialize(&mut self, operation: &Operation, seed: u64) {
        let each =
            operation.args.iter().skip(1).flat_map(|&arg| (0..arg.len).map(move |at| (arg, at)));
        let operands: Vec<_> =
            each.map(|(arg, at)| self.registers.scalar(arg, at, self.lane)).collect();
        self.set(ANGLE, angle(seed, operands.iter().copied()).map(f64::to_bits));
        for (slot, operand) in (FLAGS..RAY_QUERY_SLOTS).zip(operands.iter().skip(1)) {
            self.set(slot, operand.map(|value| value.bits));
        }
        let [count, opaque] = [0, 1].map(|at| self.wave(operation.op, 0, at));
        self.set(CANDIDATE, Some(0));
        self.set(LAST_CANDIDATE, count.map(|wave| (3.0 * wave) as u64));
        self.set(COMMITTED_TYPE, opaque.map(|wave| (wave > 0.5).into()));
        self.set(COMMITTED, Some(0));
        self.set(COMMITTED_T, self.distance(Some(0)));
    }

    /// Ends the query, or commits its candidate.
    fn decide(&mut self, operation: &Operation) {
        let candidate = self.get(CANDIDATE);
        let (ty, distance) = match operation.op {
            Op::RayQueryConfirmIntersectionKHR => {
                (Committed::RayQueryCommittedIntersectionTriangleKHR, self.distance(candidate))
            }
            Op::RayQueryGenerateIntersectionKHR => (
                Committed::RayQueryCommittedIntersectionGeneratedKHR,
                self.registers.get(operation.arg(1).slot, self.lane),
            ),
            _ => return self.set(LAST_CANDIDATE, candidate),
        };
        self.set(COMMITTED_TYPE, Some(ty.0.into()));
        self.set(COMMITTED, candidate);
        self.set(COMMITTED_T, distance);
    }

    fn answer(&mut self, operation: &Operation, component: u32) -> Option<u64> {
        use Op::*;
        // An instruction without the operand is about the candidate.
        let committed = self.registers.get(operation.arg(1).slot, self.lane) == Some(1);
        let hit = self.get(if committed { COMMITTED } else { CANDIDATE })?;
        match operation.op {
            RayQueryProceedKHR => {
                let more = hit < self.get(LAST_CANDIDATE)?;
                self.set(CANDIDATE, Some(hit + u64::from(more)));
                Some(more.into())
            }
            RayQueryGetRayFlagsKHR => self.get(FLAGS),
            RayQueryGetRayTMinKHR => self.get(T_MIN),
            RayQueryGetWorldRayOriginKHR => self.get(ORIGIN + component.min(2)),
            RayQueryGetWorldRayDirectionKHR => self.get(DIRECTION + component.min(2)),
            RayQueryGetIntersectionTypeKHR if committed => self.get(COMMITTED_TYPE),
            RayQueryGetIntersectionTKHR if committed => self.get(COMMITTED_T),
            RayQueryGetIntersectionTKHR => self.distance(Some(hit)),
            op => {
                // A candidate is of one of two types.
                let ty =
                    if op == RayQueryGetIntersectionTypeKHR { Type::Bool } else { operation.to.ty };
                Some(of_wave(ty, self.wave(op, hit, component)?))
            }
        }
    }
}
