//! Instructions that see other invocations: derivatives, helper invocations and subgroup
//! operations. A value from a lane that is not running is undefined.

use super::{Machine, Subgroup};
use crate::error::{Result, Stop};
use crate::program::registers::{Mask, Registers, lanes};
use crate::program::{Arg, Operation, PortKey, SUBGROUP_SIZE};
use spirula_scalar::{Scalar, Type, eval, eval_glsl};
use spirula_spirv::{BuiltIn, Glsl, GroupOperation, Op};

impl Registers {
    /// The change of a component across the quad of `lane`, along axis 0 (x) or 1 (y).
    pub(super) fn derivative(
        &self,
        arg: Arg,
        component: u32,
        lane: u32,
        axis: u32,
        mask: Mask,
    ) -> Option<f64> {
        let is_whole_quad = mask >> (lane & !3) & 15 == 15;
        if !is_whole_quad {
            return None;
        }
        let at = |lane| self.scalar(arg, component, lane).map(Scalar::to_f64);
        Some(at(lane | 1 << axis)? - at(lane & !(1 << axis))?)
    }

    /// The lanes of `mask` in which a boolean is true, if it is defined in all of them.
    fn ballot(&self, arg: Arg, mask: Mask) -> Option<Mask> {
        (self.undefined(arg.slot) & mask == 0).then(|| self.true_lanes(arg.slot, mask))
    }
}

impl Machine<'_, '_> {
    pub(super) fn group(&mut self, subgroup: &mut Subgroup, operation: &Operation) -> Result<()> {
        let (mask, registers) = (subgroup.control.mask, &mut subgroup.registers);
        let (op, to, a) = (operation.op, operation.to, operation.arg(0));
        match op {
            Op::DemoteToHelperInvocation => {
                subgroup.helpers |= mask;
                let key = PortKey::BuiltIn(BuiltIn::HelperInvocation, 0);
                for port in self.program.inputs.iter().filter(|port| port.key == key) {
                    lanes(mask).for_each(|lane| registers.set(port.slot, lane, Some(1)));
                }
            }
            Op::IsHelperInvocationEXT => {
                registers.fill(to, mask, |_, _, lane| Some((subgroup.helpers >> lane & 1).into()));
            }
            // Interpolation: the value at the centre, moved a little by where it is asked for.
            // A constant is the same everywhere.
            Op::ExtInst => registers.fill(to, mask, |registers, component, lane| {
                let centre = registers.scalar(a, component, lane)?;
                if self.program.constant_inputs.contains(&centre) {
                    return Some(centre.bits);
                }
                let mut value = centre.to_f64();
                value += f64::from(operation.literal + 1 - Glsl::InterpolateAtCentroid.0) / 512.0;
                for place in operation.args.iter().skip(1) {
                    for at in 0..place.len {
                        value +=
                            real(registers.scalar(*place, at, lane)?) / f64::from(64 << at.min(1));
                    }
                }
                Some(Scalar::from_f64(to.ty, value).bits)
            }),
            _ if (Op::DPdx..=Op::FwidthCoarse).contains(&op) => {
                registers.fill(to, mask, |registers, component, lane| {
                    let lane = if op >= Op::DPdxCoarse { lane & !3 } else { lane };
                    let along = |axis| registers.derivative(a, component, lane, axis, mask);
                    let value = match (op as u32 - Op::DPdx as u32) % 3 {
                        2 => along(0)?.abs() + along(1)?.abs(),
                        axis => along(axis)?,
                    };
                    Some(Scalar::from_f64(to.ty, value).bits)
                });
            }
            _ => {
                self.charge(SUBGROUP_SIZE.into())?;
                let known = move_between_lanes(registers, operation, mask)
                    || vote(registers, operation, mask)
                    || reduce(registers, operation, mask);
                if !known {
                    return Err(Stop::unsupported(op));
                }
            }
        }
        Ok(())
    }
}

/// The value of a float or a signed integer.
pub fn real(value: Scalar) -> f64 {
    if value.ty.is_float() { value.to_f64() } else { value.signed() as f64 }
}

/// Broadcasts and shuffles. Like the next two functions, it says whether it knew the opcode.
fn move_between_lanes(registers: &mut Registers, operation: &Operation, mask: Mask) -> bool {
    use Op::*;
    // From the lane, the second operand and the cluster size.
    let source: fn(u64, u64, u64) -> Option<u64> = match operation.op {
        GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => |_, first, _| Some(first),
        GroupNonUniformBroadcast
        | GroupNonUniformShuffle
        | SubgroupShuffleINTEL
        | SubgroupReadInvocationKHR => |_, id, _| Some(id),
        GroupNonUniformShuffleXor | SubgroupShuffleXorINTEL => |lane, flip, _| Some(lane ^ flip),
        GroupNonUniformShuffleUp => |lane, delta, _| lane.checked_sub(delta),
        GroupNonUniformShuffleDown => |lane, delta, _| lane.checked_add(delta),
        GroupNonUniformQuadBroadcast => |lane, index, _| (index < 4).then_some(lane & !3 | index),
        GroupNonUniformQuadSwap => {
            |lane, direction, _| (direction < 3).then(|| lane ^ (direction + 1))
        }
        GroupNonUniformRotateKHR => |lane, delta, size| {
            Some(lane.wrapping_add(delta).checked_rem(size)? + lane / size * size)
        },
        _ => return false,
    };
    registers.fill(operation.to, mask, |registers, component, lane| {
        let operand = |at, default: u32| match operation.args.get(at) {
            Some(Arg { slot, .. }) => registers.get(*slot, lane),
            None => Some(default.into()),
        };
        let from =
            source(lane.into(), operand(1, mask.trailing_zeros())?, operand(2, SUBGROUP_SIZE)?)?;
        let from = lanes(mask).find(|&running| u64::from(running) == from)?;
        registers.get(operation.arg(0).at(component), from)
    });
    true
}

/// Votes and ballots.
fn vote(registers: &mut Registers, operation: &Operation, mask: Mask) -> bool {
    use Op::*;
    let (a, mut known) = (operation.arg(0), true);
    registers.fill(operation.to, mask, |registers, component, lane| {
        let word = || Some(registers.get(a.slot, lane)? as Mask);
        let quad = mask & 15 << (lane & !3);
        let result = match operation.op {
            GroupNonUniformElect => (lane == mask.trailing_zeros()).into(),
            GroupNonUniformAll | SubgroupAllKHR => (registers.ballot(a, mask)? == mask).into(),
            GroupNonUniformAny | SubgroupAnyKHR => (registers.ballot(a, mask)? != 0).into(),
            GroupNonUniformQuadAllKHR => (registers.ballot(a, quad)? == quad).into(),
            GroupNonUniformQuadAnyKHR => (registers.ballot(a, quad)? != 0).into(),
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                let mut all = (0..a.len).flat_map(|at| lanes(mask).map(move |other| (at, other)));
                all.try_fold(1, |equal, (at, other)| {
                    let (x, y) = (registers.scalar(a, at, lane)?, registers.scalar(a, at, other)?);
                    Some(
                        equal
                            & u32::from(if a.ty.is_float() {
                                x.to_f64() == y.to_f64()
                            } else {
                                x == y
                            }),
                    )
                })?
            }
            GroupNonUniformBallot | SubgroupBallotKHR if component > 0 => 0,
            GroupNonUniformBallot | SubgroupBallotKHR => registers.ballot(a, mask)?,
            GroupNonUniformInverseBallot => word()? >> lane & 1,
            GroupNonUniformBallotBitExtract => {
                word()?.checked_shr(registers.get(operation.arg(1).slot, lane)?.try_into().ok()?)?
                    & 1
            }
            GroupNonUniformBallotBitCount => {
                (word()? & scanned(operation, lane, SUBGROUP_SIZE)?).count_ones()
            }
            GroupNonUniformBallotFindLSB => lanes(word()?).next()?,
            GroupNonUniformBallotFindMSB => word()?.checked_ilog2()?,
            _ => {
                known = false;
                return None;
            }
        };
        Some(result.into())
    });
    known
}

/// The lanes that the group operation combines for `lane`.
fn scanned(operation: &Operation, lane: u32, cluster: u32) -> Option<Mask> {
    let below = (1 << lane) - 1;
    match GroupOperation(operation.literal) {
        GroupOperation::Reduce => Some(!0),
        GroupOperation::InclusiveScan => Some(below | 1 << lane),
        GroupOperation::ExclusiveScan => Some(below),
        _ if !cluster.is_power_of_two() || cluster > SUBGROUP_SIZE => None,
        _ => Some(Mask::MAX >> (SUBGROUP_SIZE - cluster) << (lane / cluster * cluster)),
    }
}

/// How a reduction or a scan joins its operands.
#[derive(Clone, Copy)]
pub(super) struct Combiner {
    combine: Result<Op, Glsl>,
    identity: Scalar,
}

impl Combiner {
    pub fn of(op: Op, ty: Type) -> Option<Combiner> {
        use Op::*;
        let (int, float) = (|bits| Scalar::new(ty, bits), |value| Scalar::from_f64(ty, value));
        let (combine, identity) = match op {
            GroupNonUniformIAdd => (Ok(IAdd), int(0)),
            GroupNonUniformFAdd => (Ok(FAdd), int(0)),
            GroupNonUniformIMul => (Ok(IMul), int(1)),
            GroupNonUniformFMul => (Ok(FMul), float(1.0)),
            GroupNonUniformBitwiseAnd => (Ok(BitwiseAnd), int(!0)),
            GroupNonUniformBitwiseOr => (Ok(BitwiseOr), int(0)),
            GroupNonUniformBitwiseXor => (Ok(BitwiseXor), int(0)),
            GroupNonUniformLogicalAnd if ty == Type::Bool => (Ok(LogicalAnd), int(1)),
            GroupNonUniformLogicalOr if ty == Type::Bool => (Ok(LogicalOr), int(0)),
            GroupNonUniformLogicalXor if ty == Type::Bool => (Ok(LogicalNotEqual), int(0)),
            GroupNonUniformSMin => (Err(Glsl::SMin), int(ty.mask() >> 1)),
            GroupNonUniformUMin => (Err(Glsl::UMin), int(!0)),
            GroupNonUniformFMin => (Err(Glsl::NMin), float(f64::INFINITY)),
            GroupNonUniformSMax => (Err(Glsl::SMax), int(ty.sign_bit())),
            GroupNonUniformUMax => (Err(Glsl::UMax), int(0)),
            GroupNonUniformFMax => (Err(Glsl::NMax), float(f64::NEG_INFINITY)),
            _ => return None,
        };
        Some(Combiner { combine, identity })
    }

    pub fn over(self, mut operands: impl Iterator<Item = Option<Scalar>>) -> Option<u64> {
        let total = operands.try_fold(self.identity, |total, operand| match self.combine {
            Ok(op) => eval(op, total.ty, &[total, operand?]).ok(),
            Err(number) => eval_glsl(number, total.ty, &[total, operand?]).ok(),
        });
        Some(total?.bits)
    }
}

/// Reductions and scans.
fn reduce(registers: &mut Registers, operation: &Operation, mask: Mask) -> bool {
    let is_partitioned = operation.literal > GroupOperation::ClusteredReduce.0;
    let combiner = Combiner::of(operation.op, operation.to.ty).filter(|_| !is_partitioned);
    let Some(combiner) = combiner else { return false };
    registers.fill(operation.to, mask, |registers, component, lane| {
        let cluster = registers.get(operation.arg(1).slot, lane).unwrap_or(0) as u32;
        let others = lanes(mask & scanned(operation, lane, cluster)?);
        combiner.over(others.map(|other| registers.scalar(operation.arg(0), component, other)))
    });
    true
}
