//! The specialization constants that may vary, and the values that are worth trying for them.

use super::Dice;
use crate::Number;
use crate::compile::{globals, spec_constants, spec_ids};
use crate::inputs::{STYLE_COUNT, mix, unit};
use crate::machine::Recording;
use crate::program::{Program, SUBGROUP_SIZE};
use crate::trace::{Kind, Knob, NodeId, Operand};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirula_scalar::{self as scalar, Scalar, Type};
use spirula_spirv::{BuiltIn, Decoration, ExecutionMode, Id, Inst, Module, Op, Views, view};

/// An integer whose default is at least this is taken for a size, and a smaller one for a mode.
const SIZES: u64 = 4;
const MAX_ODDITY: u32 = 4;

/// A constant that both modules have and the options leave open.
struct Open {
    id: u32,
    default: Scalar,
    signed: bool,
}

pub struct Constants<'a> {
    module: &'a Module<'a>,
    open: Vec<Open>,
    /// By the id of a constant.
    spec_ids: FxHashMap<Id, u32>,
    /// The `SpecId` of the workgroup's width, if its default is 1, with a better value. GLSL's
    /// `local_size_x_id` has that default, which few shaders are written for.
    width: Option<(u32, u64)>,
}

/// A value of a constant's own type, so that a replay can give it back.
pub fn number(value: Scalar, signed: bool) -> Number {
    Number::of(value, signed).or_bits(value.bits)
}

/// The id of the constant that gives the workgroup's width.
fn width_of(entry: Inst) -> Option<Id> {
    let module = entry.module();
    globals(module).find_map(|inst| match inst.op() {
        Op::Decorate => {
            let it = inst.as_decorate();
            let is_size = it.decoration() == Decoration::BuiltIn
                && it.parameters() == [BuiltIn::WorkgroupSize.0];
            let size = module.def(it.target()).filter(|def| is_size && def.op().is_constant())?;
            Some(size.arg(0))
        }
        Op::ExecutionModeId => {
            let it = inst.as_execution_mode();
            let is_size = it.mode() == ExecutionMode::LocalSizeId
                && it.function() == entry.arg(view::EntryPoint::FUNCTION);
            it.parameters().first().copied().filter(|_| is_size)
        }
        _ => None,
    })
}

impl<'a> Constants<'a> {
    pub fn new(entry: Inst<'a>, other: &Module, fixed: &[(u32, Number)]) -> Constants<'a> {
        let (module, mut shared) = (entry.module(), spec_constants(other));
        fixed.iter().for_each(|(id, _)| _ = shared.remove(id));
        let open = spec_constants(module).into_iter().filter(|(id, _)| shared.contains_key(id));
        let open = open.map(|(id, (default, signed))| Open { id, default, signed }).collect();
        let spec_ids: FxHashMap<Id, u32> = spec_ids(module).collect();
        let default = |id: Id| module.def(id).map_or(0, |def| def.arg(0));
        let width = width_of(entry).filter(|&id| default(id) == 1);
        let width = width.and_then(|id| spec_ids.get(&id)).map(|&width| {
            // A second constant with that `SpecId` has the default that its author meant.
            let twins = spec_ids.iter().filter(|(_, id)| **id == width);
            let meant = twins.map(|(&id, _)| default(id)).filter(|&size| size > 1).max();
            (width, meant.unwrap_or(SUBGROUP_SIZE).into())
        });
        Constants { module, open, spec_ids, width }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// The values that a seed gives. Every other seed has ones near the defaults. A shader whose
    /// workgroup size is open mostly needs its constants to agree, so there it is one seed in eight,
    /// and all others but one change only that size.
    pub fn of_seed(&self, seed: u64) -> Vec<(u32, Number)> {
        let (widens, varies) = match (self.width, seed % STYLE_COUNT) {
            (Some(_), style) => (seed > 0, style == (seed / STYLE_COUNT + 6) % STYLE_COUNT),
            (None, style) => (false, style % 2 != seed / STYLE_COUNT % 2),
        };
        let varied = |open: &Open| {
            let (default, hash) = (open.default, mix(seed, open.id.into()));
            let near = match (self.width, default.ty) {
                (Some((id, size)), _) if id == open.id && widens => Number::Unsigned(size),
                _ if !varies => return None,
                (_, Type::Bool) => Number::Bool(hash >> 63 != 0),
                (_, ty) if ty.is_float() => {
                    Number::Double(default.to_f64() * (0.5 + unit(hash)) + 0.125)
                }
                _ if default.bits < SIZES => Number::Unsigned(default.bits + hash % 4),
                _ => Number::Unsigned(default.bits - hash % 3),
            };
            Some((open.id, number(near.to_scalar(default.ty), open.signed)))
        };
        self.open.iter().filter_map(varied).collect()
    }

    /// How unlikely it is that an application has these values, from 0 to [`MAX_ODDITY`]. Odd sizes
    /// reach code, but tend to leave its results undefined, or never to end.
    pub fn oddity(&self, values: &[(u32, Number)]) -> u32 {
        let of = |open: &Open| {
            let given = values.iter().find(|(id, _)| *id == open.id);
            let value = given.map_or(open.default, |given| given.1.to_scalar(open.default.ty));
            let width = self.width.filter(|width| width.0 == open.id).map(|width| width.1);
            let given_width = given.map_or(1, |_| value.bits);
            match (width.unwrap_or(open.default.bits), width.map_or(value.bits, |_| given_width)) {
                (usual, bits) if usual == bits || !value.ty.is_int() => 0,
                // Beside an open workgroup size it is rather a count of rows or columns.
                (usual, bits) if usual < SIZES => (self.width.is_some() && bits > 2 * SIZES).into(),
                (_, bits) if bits.is_power_of_two() && bits >= SIZES => 1,
                _ => 2,
            }
        };
        self.open.iter().map(of).fold(0, u32::saturating_add).min(MAX_ODDITY)
    }

    /// Another value for one constant. Sizes of tiles and of workgroups mostly have to divide each
    /// other, so integers move by powers of two.
    pub fn any_change(&self, dice: &mut Dice) -> Option<(Knob, Scalar)> {
        let open = dice.pick(&self.open)?;
        let value = match open.default {
            Scalar { ty: Type::Bool, .. } => Scalar::bool(dice.one_in(2)),
            Scalar { ty, .. } if ty.is_float() => Scalar::from_f64(ty, 2.0 * dice.unit()),
            Scalar { ty, bits } => {
                let power = 1 << dice.below(8);
                let choices = [bits, bits.wrapping_mul(2), bits / 2, power, dice.below(4) as u64];
                Scalar::new(ty, *dice.pick(&choices)?)
            }
        };
        Some((Knob::Constant { id: open.id, signed: open.signed }, value))
    }

    /// Gives the slots of specialized constants their nodes, for a program made with `values`.
    pub fn start(&self, program: &Program, values: &[(u32, Number)], recording: &mut Recording) {
        if self.open.is_empty() {
            return;
        }
        let mut nodes = FxHashMap::<Id, SmallVec<[Operand; 4]>>::default();
        for inst in globals(self.module).filter(|inst| inst.op().is_constant()) {
            let found = self.nodes(inst, program, values, &nodes, recording);
            nodes.extend(found.map(|found| (inst.result_id(), found)));
        }
        for (slot, id) in &program.specialized {
            let slots = recording.slots[*slot as usize..].iter_mut();
            slots.zip(nodes.get(id).into_iter().flatten()).for_each(|(to, it)| *to = it.node);
        }
    }

    /// The nodes of a scalar or a vector; `None` for other constants, which then count as fixed.
    fn nodes(
        &self,
        inst: Inst,
        program: &Program,
        values: &[(u32, Number)],
        known: &FxHashMap<Id, SmallVec<[Operand; 4]>>,
        recording: &mut Recording,
    ) -> Option<SmallVec<[Operand; 4]>> {
        let info = &program.types[self.module.def_index(inst.type_id())? as u32];
        let (ty, trace) = (info.scalar, &mut recording.trace);
        let scalars = |ids: &[Id]| -> Option<SmallVec<[Operand; 4]>> {
            ids.iter()
                .map(|id| known.get(id).filter(|all| all.len() == 1).map(|all| all[0]))
                .collect()
        };
        let default = match (inst.op(), inst.args()) {
            (Op::Constant | Op::SpecConstant, _) => inst.operand(0)?.bits(),
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => 0,
            (Op::SpecConstantComposite, parts) => {
                return scalars(parts).filter(|all| all.len() == info.slots as usize);
            }
            (Op::SpecConstantOp, &[op, whole, at]) if op == Op::CompositeExtract as u32 => {
                return Some([*known.get(&whole)?.get(at as usize)?][..].into());
            }
            (Op::SpecConstantOp, [op, ids @ ..]) => {
                let (op, operands) = (Op::lookup(*op)?.op, scalars(ids)?);
                let args: Vec<_> = operands.iter().map(|&used| trace.scalar(used)).collect();
                let bits = scalar::eval(op, ty, &args).ok().map(|value| value.bits);
                let node = trace.add(Kind::Map(op, 0), ty, bits, 0, &operands);
                return Some([Operand { node, ty }][..].into());
            }
            _ => return None,
        };
        let spec_id = self.spec_ids.get(&inst.result_id()).copied();
        let given = values.iter().rfind(|(id, _)| Some(*id) == spec_id);
        let value = given.map_or(Scalar::new(ty, default), |(_, given)| given.to_scalar(ty));
        let open = spec_id.and_then(|id| self.open.binary_search_by_key(&id, |it| it.id).ok());
        let node: NodeId = match open.map(|at| &self.open[at]) {
            Some(&Open { id, signed, .. }) => trace.add_knob(Knob::Constant { id, signed }, value),
            None => trace.add(Kind::Fixed, ty, Some(value.bits), 0, &[]),
        };
        Some([Operand { node, ty }][..].into())
    }
}
