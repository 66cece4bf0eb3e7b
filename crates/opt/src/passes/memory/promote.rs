//! Promotes local variables to SSA values.
//!
//! ```text
//! then:  Store v a             then:
//! else:  Store v b       =>    else:
//! merge: x = Load v            merge: x = Phi a b
//! ```
//!
//! One walk settles what each block can settle alone. Then each variable's remaining loads, those
//! that come first in their block, are resolved from its remaining stores.

use super::chains::Accesses;
use crate::prelude::*;
use crate::tools::pointers::{spell_out_copies, typed_variables};
use crate::tools::ssa::{Source, SsaBuilder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    All,
    /// Only variables that are stored once.
    SingleStore,
}

struct Variable {
    inst: Inst,
    ty: Type,
    /// The latest access in the block being walked, which tells the variable's value.
    latest: Option<(Block, Source)>,
    /// The last store of each block, or the initializer.
    definitions: SmallVec<[(Block, Source); 2]>,
    /// Loads that no access precedes in their block.
    exposed: SmallVec<[Inst; 4]>,
    declares: SmallVec<[Declare; 1]>,
}

pub fn promote(f: &mut Function, g: &mut Globals, context: &mut Context) {
    promote_within(f, g, context, Scope::All);
}

pub fn promote_within(f: &mut Function, g: &mut Globals, context: &mut Context, scope: Scope) {
    let mut variables = choose(f, g, context, scope);
    if variables.is_empty() {
        return;
    }
    settle_blocks(f, g, &mut variables);
    let mut builder = None;
    let mut phis = Vec::new();
    for variable in &variables {
        if resolve(f, g, context, variable, &mut builder, &mut phis) {
            for &(_, source) in &variable.definitions {
                if let Source::Operand(store, _) = source {
                    f.remove(store);
                }
            }
            variable.declares.iter().for_each(|&declare| f.remove_declare(declare));
            f.remove(variable.inst);
        }
    }
    crate::tools::ssa::remove_trivial_phis(f, phis);
}

/// The variables to promote, with only whole loads and stores left.
fn choose(f: &mut Function, g: &Globals, context: &Context, scope: Scope) -> Vec<Variable> {
    let legality = &context.legality;
    let candidates = typed_variables(f);
    let mut declares = if candidates.is_empty() { FxHashMap::default() } else { f.declares() };
    let mut variables = Vec::new();
    for inst in candidates {
        let Some(ty) = f.ty(inst).and_then(|pointer| g.pointee(pointer)) else { continue };
        let accesses = Accesses::of(f, g, legality, inst).or_else(|| {
            let has_copy = f.users(inst).any(|user| f.op(user) == Op::CopyMemory);
            if !has_copy || !spell_out_copies(f, g, legality, inst) {
                return None;
            }
            Accesses::of(f, g, legality, inst)
        });
        let Some(accesses) = accesses else { continue };
        // Phis and inserts of whole arrays are worse than memory: those are for splitting.
        let is_aggregate = matches!(g.shape(ty), Shape::Array { .. } | Shape::Struct { .. });
        let is_edited = || accesses.stores > 1 || accesses.has_partial_store(f);
        if (is_aggregate && accesses.has_chains() && is_edited())
            || (scope == Scope::SingleStore && accesses.stores > 1)
        {
            continue;
        }
        accesses.make_whole(f, g, inst);
        let initial =
            f.as_variable(inst).initializer().map(|value| (f.entry(), Source::Value(value)));
        variables.push(Variable {
            inst,
            ty,
            latest: initial,
            definitions: initial.into_iter().collect(),
            exposed: SmallVec::new(),
            declares: declares.remove(&inst).unwrap_or_default(),
        });
    }
    variables
}

/// Forwards values within each block, and keeps only each block's last store.
fn settle_blocks(f: &mut Function, g: &Globals, variables: &mut [Variable]) {
    let mut numbers: SideMap<Inst, u32> = SideMap::sized(f.inst_limit());
    let mut blocks = EntitySet::sized(f.block_limit());
    for (variable, number) in variables.iter().zip(1..) {
        numbers[variable.inst] = number;
        f.users(variable.inst).for_each(|user| _ = blocks.insert(f.block_of(user)));
        if let Some((entry, source)) = variable.latest {
            variable.record(f, g, At::Start(entry), source.read(f));
        }
    }
    for block in blocks.iter() {
        let mut next = f.first_inst(block);
        while let Some(inst) = next {
            next = f.next_inst(inst);
            let op @ (Op::Load | Op::Store) = f.op(inst) else { continue };
            let pointer = f.as_access(inst).pointer().local();
            let Some(number) = pointer.and_then(|at| numbers[at].checked_sub(1)) else {
                continue;
            };
            let variable = &mut variables[number as usize];
            match variable.latest.filter(|latest| latest.0 == block) {
                _ if op == Op::Store => variable.store(f, g, block, inst),
                Some((_, source)) => f.replace(inst, source.read(f)),
                None => {
                    variable.exposed.push(inst);
                    variable.latest = Some((block, Source::Value(inst.into())));
                }
            }
        }
    }
}

impl Variable {
    fn store(&mut self, f: &mut Function, g: &Globals, block: Block, store: Inst) {
        self.record(f, g, At::Before(store), f.as_store(store).object());
        if self.definitions.last().is_some_and(|last| last.0 == block)
            && let Some((_, Source::Operand(overwritten, _))) = self.definitions.pop()
        {
            f.remove(overwritten);
        }
        self.latest = Some((block, Source::Operand(store, 1)));
        self.definitions.extend(self.latest);
    }

    fn record(&self, f: &mut Function, g: &Globals, at: At, value: Value) {
        self.declares.iter().for_each(|&declare| f.record_value(g, at, declare, value));
    }
}

/// Replaces a variable's exposed loads. Returns whether none is left: a type that cannot have a phi
/// keeps those that several values reach.
fn resolve(
    f: &mut Function,
    g: &mut Globals,
    context: &Context,
    variable: &Variable,
    builder: &mut Option<SsaBuilder>,
    phis: &mut Vec<Inst>,
) -> bool {
    if variable.exposed.is_empty() {
        return true;
    }
    if let &[(home, source)] = variable.definitions.as_slice() {
        let dominators = f.dominators();
        let follows = |&load: &Inst| dominators.strictly_dominates(home, f.block_of(load));
        if variable.exposed.iter().all(follows) {
            variable.exposed.iter().for_each(|&load| f.replace(load, source.read(f)));
            return true;
        }
    }
    let builder = builder.get_or_insert_with(|| SsaBuilder::new(f));
    builder.start(f, variable.definitions.iter().copied());
    let can_phi = context.legality.can_phi(g, variable.ty);
    let mut all = true;
    for &load in &variable.exposed {
        let value = match can_phi {
            true => Some(builder.value_at_start(f, g, variable.ty, f.block_of(load))),
            false => builder.sole_value_at_start(f, f.block_of(load)),
        };
        match value {
            Some(value) => f.replace(load, value),
            None => all = false,
        }
    }
    for &phi in builder.phis() {
        f.carry(phi, f.decor(variable.inst));
        variable.record(f, g, At::After(phi), phi.into());
        phis.push(phi);
    }
    all
}
