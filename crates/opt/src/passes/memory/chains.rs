//! Turns accesses to a part of a local variable into accesses to the whole.
//!
//! ```text
//! p = AccessChain v 2          old = Load v
//! Store p x              =>    new = CompositeInsert x old 2
//!                              Store v new
//! ```

use crate::prelude::*;
use crate::tools::pointers::{all_uses, derives, is_exact_access, typed_variables};
use spirula_analysis::{Address, Legality, Root};

/// The part of a variable that a pointer names.
struct Part {
    /// Literal indices.
    path: Args,
    /// The type that `path` leads to.
    ty: Type,
    /// A last index, into a vector, that is not constant.
    component: Option<Value>,
}

impl Part {
    fn of(f: &Function, g: &Globals, variable: Inst, pointer: Value) -> Option<Part> {
        let address = Address::of(f, g, pointer);
        let ty = g.pointee(f.ty(variable)?).filter(|_| address.root == Root::Local(variable))?;
        let mut part = Part { path: Args::new(), ty, component: None };
        for &index in &address.path {
            match g.int_value(index) {
                Some(at) if at < u64::from(g.member_count(part.ty)?) => {
                    part.path.push(Value::Literal(at as u32));
                    part.ty = g.member_type(part.ty, at as u32)?;
                }
                None if matches!(g.shape(part.ty), Shape::Vector { .. }) => {
                    part.component = Some(index);
                }
                _ => return None,
            }
        }
        Some(part)
    }
}

/// The accesses of a variable that is only loaded and stored, whole or in known parts.
#[derive(Default)]
pub(super) struct Accesses {
    partial: Vec<(Inst, Part)>,
    chains: Vec<Inst>,
    /// With its initializer.
    pub stores: usize,
}

impl Accesses {
    pub fn of(f: &Function, g: &Globals, legality: &Legality, variable: Inst) -> Option<Accesses> {
        let mut accesses = Accesses { stores: f.args(variable).len() - 1, ..Accesses::default() };
        let known = all_uses(f, variable, |found| {
            let inst = found.user;
            if derives(f, found) {
                accesses.chains.push(inst);
                return true;
            }
            accesses.stores += usize::from(f.op(inst) == Op::Store);
            is_exact_access(f, g, legality, found)
                && (f.as_access(inst).pointer() == variable.into()
                    || Part::of(f, g, variable, f.as_access(inst).pointer())
                        .map(|part| accesses.partial.push((inst, part)))
                        .is_some())
        });
        let can_take_apart = || {
            f.ty(variable)
                .and_then(|pointer| g.pointee(pointer))
                .is_some_and(|ty| legality.can_phi(g, ty))
        };
        (known && (accesses.partial.is_empty() || can_take_apart())).then_some(accesses)
    }

    pub fn has_chains(&self) -> bool {
        !self.chains.is_empty()
    }

    pub fn has_partial_store(&self, f: &Function) -> bool {
        self.partial.iter().any(|&(inst, _)| f.op(inst) == Op::Store)
    }

    /// Leaves only loads and stores of the whole variable.
    pub fn make_whole(self, f: &mut Function, g: &Globals, variable: Inst) {
        let Some(ty) = f.ty(variable).and_then(|pointer| g.pointee(pointer)) else { return };
        for (inst, Part { path, ty: part_ty, component }) in self.partial {
            let stored = (f.op(inst) == Op::Store).then(|| f.as_store(inst).object());
            if path.is_empty() && component.is_none() {
                f.set_arg(inst, view::Access::POINTER, variable);
                continue;
            }
            let mut emit = |op, ty: Type, head: &[Value], path: &[Value]| {
                let args: Args = head.iter().chain(path).copied().collect();
                let new = f.insert(At::Before(inst), op, ty, &args);
                f.carry(new, f.decor(variable));
                Value::Local(new)
            };
            let whole = emit(Op::Load, ty, &[variable.into()], &[]);
            let vector = match component {
                Some(_) if !path.is_empty() => emit(Op::CompositeExtract, part_ty, &[whole], &path),
                _ => whole,
            };
            match (stored, component) {
                (None, Some(index)) => f.rewrite(inst, Op::VectorExtractDynamic, &[vector, index]),
                (None, None) => {
                    let args: Args = [whole].into_iter().chain(path).collect();
                    f.rewrite(inst, Op::CompositeExtract, &args);
                }
                (Some(mut value), _) => {
                    if let Some(index) = component {
                        value =
                            emit(Op::VectorInsertDynamic, part_ty, &[vector, value, index], &[]);
                    }
                    if !path.is_empty() {
                        value = emit(Op::CompositeInsert, ty, &[value, whole], &path);
                    }
                    f.set_args(inst, &[variable.into(), value]);
                }
            }
        }
        self.chains.into_iter().for_each(|chain| f.remove(chain));
    }
}

pub fn convert_chains(f: &mut Function, g: &mut Globals, context: &mut Context) {
    for variable in typed_variables(f) {
        if let Some(accesses) = Accesses::of(f, g, &context.legality, variable) {
            accesses.make_whole(f, g, variable);
        }
    }
}
