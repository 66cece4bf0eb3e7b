//! Constants and specialization constants. They are evaluated while decoding, since array lengths
//! depend on them.

use super::{Compiler, Value, args_from, globals};
use crate::error::{Result, Stop};
use crate::types::{DESCRIPTOR_SHIFT, TypeId};
use smallvec::SmallVec;
use spirula_scalar::{Fault, Scalar, Type};
use spirula_spirv::{Decoration, Id, Inst, Module, Op, Views, view};
use std::collections::BTreeMap;

/// The size of a descriptor in a heap, which is the device's to choose.
const DESCRIPTOR_BYTES: u64 = 32;

/// The scalars of a constant; `None` is undefined.
type Constant = Vec<Option<u64>>;

/// The default of each specialization constant, and whether it is signed, by `SpecId`.
pub fn spec_constants(module: &Module) -> BTreeMap<u32, (Scalar, bool)> {
    let default = |constant: Inst| {
        let declared = module.def(constant.type_id())?;
        let ty = match declared.op() {
            Op::TypeBool => {
                return Some((Scalar::bool(constant.op() == Op::SpecConstantTrue), false));
            }
            Op::TypeInt => Type::int(declared.as_type_int().width()),
            _ => Type::of_float_operands(declared.args()),
        };
        Some((
            Scalar::new(ty?, constant.operand(0)?.bits()),
            declared.arg(view::TypeInt::SIGNEDNESS) != 0,
        ))
    };
    spec_ids(module).filter_map(|(id, number)| Some((number, default(module.def(id)?)?))).collect()
}

/// Each constant that has a `SpecId`, with that number.
pub fn spec_ids<'a>(module: &'a Module<'a>) -> impl Iterator<Item = (Id, u32)> {
    let decorations = globals(module).filter(|inst| inst.op() == Op::Decorate);
    let numbered = decorations.filter(|inst| inst.as_decorate().decoration() == Decoration::SpecId);
    numbered.map(|inst| (inst.as_decorate().target(), inst.arg(view::Decorate::PARAMETERS)))
}

impl Compiler<'_> {
    pub(super) fn constant(&self, id: Id) -> Option<&[Option<u64>]> {
        Some(&self.pool[self.constants.get(&id)?.clone()])
    }

    pub(super) fn constant_scalar(&self, id: Id) -> Option<u64> {
        *self.constant(id)?.first()?
    }

    /// Evaluates `inst` if it is a supported constant. Others are reported where they are used.
    pub(super) fn declare_constant(&mut self, inst: Inst, op: Op) -> Result<()> {
        let Ok(ty) = self.ty(inst.type_id()) else { return Ok(()) };
        if op != Op::Undef && !op.is_constant() {
            return Ok(());
        }
        self.spend(self.len(ty))?;
        let scalars = self.evaluate(inst, ty).filter(|all| all.len() == self.len(ty) as usize);
        if let Some(scalars) = scalars {
            self.constants
                .insert(inst.result_id(), self.pool.len()..self.pool.len() + scalars.len());
            self.pool.extend(scalars);
        }
        Ok(())
    }

    /// Puts a constant into slots.
    pub(super) fn constant_value(&mut self, def: Inst) -> Result<Value> {
        let ty = self.ty(def.type_id())?;
        let range = self.constants.get(&def.result_id()).cloned();
        let range = range.ok_or_else(|| Stop::unsupported(format_args!("this {}", def.op())))?;
        // The search for inputs follows slots, so one that can vary is not shared.
        let can_vary = (Op::SpecConstantTrue..=Op::SpecConstantOp).contains(&def.op());
        if let (&[Some(bits)], false) = (&self.pool[range.clone()], can_vary) {
            return Ok(Value { ty, slot: self.literal(bits)?, view: None, known: None });
        }
        let value = self.temporary(ty)?;
        self.program.specialized.extend(can_vary.then_some((value.slot, def.result_id())));
        let scalars = (value.slot..).zip(&self.pool[range]);
        self.program.constants.extend(scalars.filter_map(|(slot, bits)| Some((slot, (*bits)?))));
        Ok(value)
    }

    fn evaluate(&self, inst: Inst, ty: TypeId) -> Option<Constant> {
        let (len, scalar) = (self.len(ty) as usize, self.program.types[ty].scalar);
        let spec_id = self.decorated(inst.result_id()).spec_id;
        let given = self.source.spec_constants.iter().rfind(|(id, _)| Some(*id) == spec_id);
        if let Some((_, number)) = given {
            return Some(vec![Some(number.to_scalar(scalar).bits)]);
        }
        Some(match inst.op() {
            Op::Undef => vec![None; len],
            Op::ConstantNull => vec![Some(0); len],
            Op::ConstantTrue | Op::SpecConstantTrue => vec![Some(1)],
            Op::ConstantFalse | Op::SpecConstantFalse => vec![Some(0)],
            Op::Constant | Op::SpecConstant => vec![Some(inst.operand(0)?.bits() & scalar.mask())],
            Op::ConstantComposite | Op::SpecConstantComposite if self.matrix_size(ty).is_none() => {
                self.joined(inst.args(), len)?
            }
            Op::ConstantSizeOfEXT => vec![Some(DESCRIPTOR_BYTES)],
            Op::ConstantSampler => {
                // Like a descriptor, it is known by the high half of an address.
                let modes = inst.args().iter().fold(1u32, |all, &mode| all.wrapping_mul(5) ^ mode);
                vec![Some(u64::from(modes) << DESCRIPTOR_SHIFT)]
            }
            Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => {
                self.constant(inst.arg(0))?.iter().copied().cycle().take(len).collect()
            }
            Op::SpecConstantOp => {
                let op = Op::lookup(inst.as_spec_constant_op().opcode())?.op;
                self.spec_operation(op, args_from(inst, 1), scalar, len)?
            }
            _ => return None,
        })
    }

    /// The scalars of all `ids`, if they are at most `most`.
    fn joined(&self, ids: &[Id], most: usize) -> Option<Constant> {
        let mut all = Vec::new();
        for &id in ids {
            all.extend(self.constant(id).filter(|part| all.len() + part.len() <= most)?);
        }
        Some(all)
    }

    fn spec_operation(&self, op: Op, args: &[u32], result: Type, len: usize) -> Option<Constant> {
        let type_of = |id| self.ty(self.module.def(id)?.type_id()).ok();
        let place = |id, path| {
            self.constant(id)?;
            Some(self.program.types.part(type_of(id)?, path).ok()?.1 as usize)
        };
        match (op, args) {
            (Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV, &[ty]) => {
                Some(vec![self.ty(ty).ok().map(|ty| self.len(ty).into())])
            }
            (Op::AccessChain | Op::InBoundsAccessChain, _) => {
                Some(vec![Some(self.constant_chain(args, false)?)])
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, _) => {
                Some(vec![Some(self.constant_chain(args, true)?)])
            }
            (
                Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::ConvertPtrToU | Op::ConvertUToPtr,
                &[value],
            ) => Some(vec![Some(self.constant_scalar(value)? & result.mask())]),
            (Op::VectorShuffle, [a, b, picks @ ..]) => {
                let both = self.joined(&[*a, *b], 32)?;
                Some(picks.iter().map(|&pick| *both.get(pick as usize)?).collect())
            }
            (Op::CompositeExtract, [whole, path @ ..]) => {
                Some(self.constant(*whole)?.get(place(*whole, path)?..)?.get(..len)?.to_vec())
            }
            (Op::CompositeInsert, [part, whole, path @ ..]) => {
                let (part, mut all) = (self.constant(*part)?, self.joined(&[*whole], len)?);
                all.get_mut(place(*whole, path)?..)?.get_mut(..part.len())?.copy_from_slice(part);
                Some(all)
            }
            (_, [_] | [_, _] | [_, _, _]) => (0..len)
                .map(|component| {
                    let mut operands = SmallVec::<[Option<Scalar>; 3]>::new();
                    for &id in args {
                        let (all, ty) =
                            (self.constant(id)?, self.program.types[type_of(id)?].scalar);
                        operands.push(
                            all.get(component).or(all.first())?.map(|bits| Scalar { ty, bits }),
                        );
                    }
                    component_of(op, result, &operands)
                })
                .collect(),
            _ => None,
        }
    }
}

/// `None` if the operation is unknown, and `Some(None)` if its result is undefined.
fn component_of(op: Op, result: Type, operands: &[Option<Scalar>]) -> Option<Option<u64>> {
    if let (Op::Select, [Some(condition), a, b]) = (op, operands) {
        return Some(if condition.bits != 0 { a } else { b }.map(|value| value.bits));
    }
    let Some(defined) = operands.iter().copied().collect::<Option<Vec<_>>>() else {
        return Some(None);
    };
    match spirula_scalar::eval(op, result, &defined) {
        Err(Fault::NotHandled) => None,
        value => Some(value.ok().map(|value| value.bits)),
    }
}
