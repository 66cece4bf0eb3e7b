//! Joins an access chain with the one that gives its base.
//!
//! ```text
//! p = chain a i; q = chain p j      =>   q = chain a i j
//! p = chain a i; q = ptrchain p e   =>   q = chain a (i + e)
//! ```

use crate::prelude::*;
use crate::tools::unused::remove_unused;

/// Joining longer chains would copy the same indices over and over.
const MAX_JOINED_OPERANDS: usize = 18;

#[derive(Clone, Copy)]
struct Kind {
    /// Its first index steps through an array that the base is an element of.
    has_element: bool,
    in_bounds: bool,
}

impl Kind {
    #[inline]
    fn of(f: &Function, inst: Inst) -> Option<Kind> {
        let (has_element, in_bounds) = match f.op(inst) {
            Op::AccessChain => (false, false),
            Op::InBoundsAccessChain => (false, true),
            Op::PtrAccessChain => (true, false),
            Op::InBoundsPtrAccessChain => (true, true),
            _ => return None,
        };
        (!f.decor(inst).has_others()).then_some(Kind { has_element, in_bounds })
    }

    /// The opcode for this chain continued by `outer`.
    fn continued(self, outer: Kind) -> Op {
        match (self.has_element, self.in_bounds && outer.in_bounds) {
            (false, false) => Op::AccessChain,
            (false, true) => Op::InBoundsAccessChain,
            (true, false) => Op::PtrAccessChain,
            (true, true) => Op::InBoundsPtrAccessChain,
        }
    }
}

/// The single chain that equals `inst`, where that needs no arithmetic.
#[inline]
pub(super) fn join(f: &Function, g: &Globals, inst: Inst) -> Option<(Op, Args)> {
    let inner = f.args(inst).first()?.local()?;
    let (inner_kind, kind) = (Kind::of(f, inner)?, Kind::of(f, inst)?);
    let indices = match &f.args(inst)[view::Chain::BASE + 1..] {
        // Any other element steps away from what the inner chain points to.
        [element, rest @ ..] if kind.has_element => match g.int_value(*element)? {
            0 => rest,
            _ => return None,
        },
        indices => indices,
    };
    let args: Args = f.args(inner).iter().chain(indices).copied().collect();
    (args.len() <= MAX_JOINED_OPERANDS).then(|| (inner_kind.continued(kind), args))
}

/// Adds the element operand of `inst` to the last index of its base.
fn add_element(
    f: &mut Function,
    g: &mut Globals,
    physical: bool,
    inst: Inst,
) -> Option<(Op, Args)> {
    let inner = f.args(inst).get(view::Chain::BASE)?.local()?;
    let (inner_kind, kind) = (Kind::of(f, inner)?, Kind::of(f, inst).filter(|it| it.has_element)?);
    let ([base, path @ .., last], [_, element, rest @ ..]) = (f.args(inner), f.args(inst)) else {
        return None;
    };
    let base_type = f.type_of(g, *base)?;
    // The type whose stride the last index counts in.
    let array = match path.get(usize::from(inner_kind.has_element)..) {
        None => base_type,
        Some(path) => {
            let step =
                |ty, &index: &Value| g.member_type(ty, g.int_value(index).unwrap_or(0) as u32);
            let ty = path.iter().try_fold(g.pointee(base_type)?, step)?;
            if !matches!(g[ty].op, Op::TypeArray | Op::TypeRuntimeArray) {
                return None;
            }
            ty
        }
    };
    let stride = |ty| g.decoration_value(ty, Decoration::ArrayStride);
    let ty = f.type_of(g, *last)?;
    let width = g.scalar_width(ty)?;
    if stride(array) != stride(f.ty(inner)?) || path.len() + rest.len() + 2 > MAX_JOINED_OPERANDS {
        return None;
    }
    let mut args: Args = f.args(inner).iter().chain(rest).copied().collect();
    let (position, terms) = (path.len() + 1, [*last, *element]);
    args[position] = match terms.map(|term| g.signed_value(term)) {
        [Some(a), Some(b)] => {
            let sum = a.checked_add(b).filter(|sum| *sum >= 0 && sum >> (width - 1) == 0)?;
            g.scalar_constant(ty, sum as u64)
        }
        // The sum must not wrap: it has to be as wide as an offset into the memory can be.
        _ if width < if physical { 64 } else { 32 } => return None,
        _ if g.scalar_width(f.type_of(g, terms[1])?)? != width => return None,
        _ => f.insert(At::Before(inst), Op::IAdd, ty, &terms).into(),
    };
    Some((inner_kind.continued(kind), args))
}

pub fn combine_access_chains(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let tree = f.dominators();
    let insts = tree.pre_order().iter().flat_map(|&block| f.insts(block));
    let chains: Vec<Inst> = insts.filter(|&inst| Kind::of(f, inst).is_some()).collect();
    let mut orphans = Vec::new();
    for inst in chains {
        let base = f.as_chain(inst).base();
        let physical = context.legality.features.physical_addressing
            || f.ty(inst).is_some_and(|ty| g.traits(ty).has(Traits::ADDRESS));
        if f.args(inst).len() == 1 && f.type_of(g, base) == f.ty(inst) {
            f.replace(inst, base);
        } else if let Some((op, args)) =
            join(f, g, inst).or_else(|| add_element(f, g, physical, inst))
        {
            f.rewrite(inst, op, &args);
            orphans.extend(base.local());
        }
    }
    remove_unused(f, g, &context.legality, orphans);
}
