//! Finds the loops whose unrolling lets a local array become values, or settles which resource
//! is used.
//!
//! For an array that pays only if *every* index into the array becomes a constant, so the choice is made per
//! array: all the loops that it needs, or none.

use super::cost::deciding_loops;
use super::hints::Hints;
use super::toolkit::Survey;
use super::unroll::MAX_GROWTH;
use crate::Goal;
use crate::prelude::*;
use spirula_analysis::{Address, Count, Effect, Loop, code_size};
use spirula_spirv::{Class, ImageOperands};

/// The most elements of an array that is worth keeping in registers.
const MAX_ELEMENTS: u32 = 32;
/// The most instructions that a nest may be unrolled to, before it is simplified.
const MAX_NEST_SIZE: u64 = 2048;
/// The most that all nests of one array may be unrolled to.
const MAX_TOTAL_SIZE: u64 = 16384;

const RESOURCE: Traits = Traits::OPAQUE.or(Traits::POINTER);

type Loops = SmallVec<[Loop; 4]>;

/// For [`Goal::Speed`] small arrays count. For [`Goal::Legalize`] those of resources and pointers do,
/// which no valid module can keep.
pub(super) fn loops_indexing_arrays(survey: &Survey, goal: Goal) -> EntitySet<Loop> {
    let Survey { f, g, .. } = *survey;
    let counts = |&variable: &Inst| {
        let ty = f.ty(variable).and_then(|pointer| g.pointee(pointer));
        ty.is_some_and(|ty| match goal {
            Goal::Legalize => g.traits(ty).has(RESOURCE),
            _ => !g.traits(ty).has(Traits::SPEC_LENGTH),
        })
    };
    let limit = if goal == Goal::Legalize { MAX_GROWTH } else { MAX_NEST_SIZE };
    let mut search = Search { survey, goal, copies: SideMap::default() };
    let arrays: Vec<Loops> =
        f.variables().filter(counts).filter_map(|at| search.loops_for(at)).collect();
    if arrays.is_empty() {
        return EntitySet::default();
    }
    let sizes = search.unrolled_sizes(&arrays.iter().flatten().copied().collect());
    let fits = |loops: &Loops| {
        loops.iter().all(|&id| sizes[id] <= limit)
            && loops.iter().map(|&id| sizes[id]).sum::<u64>() <= MAX_TOTAL_SIZE.max(limit)
    };
    arrays.into_iter().filter(fits).flatten().collect()
}

/// The innermost loops around a choice between resources that no valid module can keep: a phi or a
/// select of them, or a store to a variable that could not be promoted.
pub(super) fn loops_picking_resources<'a>(survey: &'a Survey) -> impl Iterator<Item = Loop> + 'a {
    let Survey { f, g, legality, .. } = *survey;
    let picks = move |&inst: &Inst| {
        let ty = match f.op(inst) {
            Op::Phi | Op::Select => f.ty(inst),
            Op::Store => f.type_of(g, f.as_store(inst).object()),
            _ => None,
        };
        let has_pointers = legality.features.variable_pointers_storage_buffer
            || legality.features.physical_addressing;
        ty.is_some_and(|ty| g.traits(ty).has(if has_pointers { Traits::OPAQUE } else { RESOURCE }))
    };
    f.all_insts().filter(picks).filter_map(move |inst| survey.nest.loop_of(f.block_of(inst)))
}

/// Whether unrolling the loop makes a constant of an operand that is much better off as one: an index
/// into a variable that could be registers, the choice of a descriptor, or a texel offset. Some targets
/// allow the last two only as constants.
pub(super) fn fixes_an_operand(survey: &Survey, id: Loop) -> bool {
    let Survey { f, g, ref nest, .. } = *survey;
    let is_fixed = |&operand: &Value| {
        let mut loops = Loops::new();
        deciding_loops(survey, operand, &mut loops).is_some() && loops.contains(&id)
    };
    let has_fixed = |inst: Inst| match f.op(inst) {
        Op::AccessChain | Op::InBoundsAccessChain => {
            let address = Address::of(f, g, inst.into());
            let depth = match address.class {
                StorageClass::Function | StorageClass::Private => usize::MAX,
                StorageClass::UniformConstant => usize::MAX,
                _ => address.descriptor_depth(f, g),
            };
            address.path.iter().take(depth).any(is_fixed)
        }
        op if op.info().class == Class::Image => {
            let mut optional = f.args(inst).iter().skip_while(|arg| arg.literal().is_none());
            let mask = ImageOperands(optional.next().map_or(0, |mask| mask.word()));
            mask.contains(ImageOperands::Offset) && optional.any(is_fixed)
        }
        _ => false,
    };
    nest.blocks(id).iter().flat_map(|&block| f.insts(block)).any(has_fixed)
}

struct Search<'a> {
    survey: &'a Survey<'a>,
    goal: Goal,
    /// For each loop that was looked at: its number of iterations, if that is or can be made constant,
    /// with the loops to unroll for that.
    copies: SideMap<Loop, Option<Option<(u64, Loops)>>>,
}

impl Search<'_> {
    /// The loops that make all indices into a variable constant, if it has others.
    fn loops_for(&mut self, variable: Inst) -> Option<Loops> {
        let Survey { f, g, .. } = *self.survey;
        let (mut loops, mut pointers): (FxHashSet<Loop>, SmallVec<[Inst; 8]>) = Default::default();
        pointers.push(variable);
        // A table of constants costs nothing where it is.
        let mut is_table = self.goal != Goal::Legalize;
        while let Some(pointer) = pointers.pop() {
            for Use { user, index } in f.uses(pointer) {
                match (f.op(user), index) {
                    (Op::Load, view::Load::POINTER) => continue,
                    (Op::Store, view::Store::POINTER) => {
                        is_table &= g.constant(f.as_store(user).object()).is_some();
                        continue;
                    }
                    (Op::CopyMemory, _) => {
                        is_table &= g.constant(f.as_copy_memory(user).source()).is_some();
                        continue;
                    }
                    (Op::AccessChain | Op::InBoundsAccessChain, view::AccessChain::BASE) => {
                        pointers.push(user)
                    }
                    _ => return None,
                }
                let mut ty = g.pointee(f.ty(pointer)?)?;
                for &index in f.as_access_chain(user).indexes() {
                    let known = g.int_value(index);
                    // A vector is a value whatever its index.
                    if known.is_none() && !matches!(g.shape(ty), Shape::Vector { .. }) {
                        let is_small = g.member_count(ty)? <= MAX_ELEMENTS;
                        if !is_small && self.goal != Goal::Legalize {
                            return None;
                        }
                        loops.extend(self.loops_for_index(index)?);
                        is_table &= f.users(user).all(|it| f.op(it) != Op::Store);
                    }
                    ty = g.member_type(ty, known.unwrap_or(0) as u32)?;
                }
            }
        }
        let mut loops: Loops = loops.into_iter().collect();
        loops.sort_unstable();
        (!loops.is_empty() && !is_table).then_some(loops)
    }

    fn loops_for_index(&mut self, index: Value) -> Option<Loops> {
        let (mut loops, mut next) = (Loops::new(), 0);
        deciding_loops(self.survey, index, &mut loops)?;
        while let Some(&id) = loops.get(next) {
            next += 1;
            if self.copies[id].is_none() {
                self.copies[id] = Some(self.count(id));
            }
            for &outer in &self.copies[id].as_ref()?.as_ref()?.1 {
                loops.extend((!loops.contains(&outer)).then_some(outer));
            }
        }
        Some(loops)
    }

    fn count(&self, id: Loop) -> Option<(u64, Loops)> {
        let (survey, mut outer) = (self.survey, Loops::new());
        let hints = Hints::of(survey.f, survey.g, survey.nest.header(id));
        // The author has said how far to unroll.
        if hints.dont_unroll || hints.partial_count.is_some() {
            return None;
        }
        // Atomics take the time in a loop that has them, and copies of it only add registers.
        let Survey { f, g, legality, nest, .. } = survey;
        let mut insts = nest.own_blocks(id).flat_map(|block| f.insts(block));
        if self.goal != Goal::Legalize
            && insts.any(|at| legality.effect(f, g, at) == Effect::Atomic)
        {
            return None;
        }
        let trips = survey.evolution().trips(id)?;
        let repeats = match trips.count {
            Count::Constant(count) => count,
            // A triangular nest: no side is taken to be longer than the outer loop.
            Count::Symbolic(test) => {
                deciding_loops(survey, test.counter_value, &mut outer)?;
                deciding_loops(survey, test.bound_value, &mut outer)?;
                let others = outer.iter().filter(|&&other| other != id);
                let bounds = others.map(|&other| survey.evolution().trips(other)?.most);
                bounds.collect::<Option<Vec<_>>>()?.into_iter().min()?
            }
        };
        Some((repeats.saturating_add(1), outer))
    }

    /// The size of each loop once the `chosen` ones are unrolled.
    fn unrolled_sizes(&self, chosen: &EntitySet<Loop>) -> SideMap<Loop, u64> {
        let Survey { f, nest, .. } = self.survey;
        let mut sizes: SideMap<Loop, u64> = SideMap::default();
        for id in nest.loops().rev() {
            let own: u32 = nest.own_blocks(id).map(|block| code_size(f, &[block])).sum();
            let copies = self.copies[id].iter().flatten().find(|_| chosen.contains(id));
            sizes[id] =
                sizes[id].saturating_add(own.into()).saturating_mul(copies.map_or(1, |it| it.0));
            if let Some(parent) = nest.parent(id) {
                sizes[parent] = sizes[parent].saturating_add(sizes[id]);
            }
        }
        sizes
    }
}
