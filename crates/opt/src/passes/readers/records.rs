//! Loads the members of a record that are used, in place of the whole record.
//!
//! ```text
//! s = copy_logical (load p); x = extract s 2 1    =>    x = extract (load (chain p 2)) 1
//! ```
//!
//! Front ends load all of `Shape s = shapes[i]`. SPIRV-Cross then prints an assignment for every member
//! and element, naga cannot read `OpCopyLogical` at all, and not every driver drops the unused loads.

use crate::prelude::*;
use crate::tools::loads::{alignment_of_part, load_part, stated_alignment};
use crate::tools::unused::remove_unused;

type Path = SmallVec<[u32; 4]>;

/// A value that is one part of a loaded record, and is needed whole.
struct Part {
    inst: Inst,
    /// Leads through structs and arrays to what is loaded. A vector or matrix is loaded whole.
    member: Path,
    ty: Type,
    /// The column or lane within that.
    rest: Path,
}

pub fn load_used_members(f: &mut Function, g: &mut Globals, context: &mut Context) {
    // No kernel is translated, and a member of its packed structs lacks the alignment of its type.
    if !context.legality.features.structured {
        return;
    }
    let loads_record = |&inst: &Inst| {
        f.op(inst) == Op::Load
            && f.ty(inst).is_some_and(|ty| is_record(g, ty) && !g.traits(ty).has(Traits::OPAQUE))
            && context.legality.is_plain_access(f, g, inst)
    };
    for load in f.all_insts().filter(loads_record).collect::<Vec<_>>() {
        if let Some(parts) = parts_to_load(f, g, load)
            && let Some(alignments) = alignments(f, g, load, &parts)
        {
            let sources = parts.iter().filter_map(|part| f.arg(part.inst, 0).local());
            let bypassed = sources.chain(parts.iter().map(|part| part.inst)).collect();
            load_parts(f, g, load, &parts, &alignments);
            remove_unused(f, g, &context.legality, bypassed);
        }
    }
}

fn is_record(g: &Globals, ty: Type) -> bool {
    matches!(g[ty].op, Op::TypeStruct | Op::TypeArray)
}

/// `None` if the load is as good as it is: all of it is used, and in its own layout.
fn parts_to_load(f: &Function, g: &Globals, load: Inst) -> Option<Vec<Part>> {
    let whole = f.ty(load)?;
    g.pointee(f.type_of(g, f.as_load(load).pointer())?)?;
    let takes_apart = |user| matches!(f.op(user), Op::CompositeExtract | Op::CopyLogical);
    let (mut parts, mut has_copy, mut work) = (Vec::new(), false, vec![(load, Path::new())]);
    while let Some((inst, path)) = work.pop() {
        if is_record(g, f.ty(inst)?) && f.users(inst).all(takes_apart) {
            for user in f.users(inst) {
                has_copy |= f.op(user) == Op::CopyLogical;
                // A logical copy has nothing in this place.
                let indices = f.args(user)[view::CompositeExtract::INDEXES..]
                    .iter()
                    .map(|index| index.word());
                work.push((user, path.iter().copied().chain(indices).collect()));
            }
            continue;
        }
        let (mut ty, mut depth) = (whole, 0);
        while depth < path.len() && is_record(g, ty) {
            (ty, depth) = (g.member_type(ty, path[depth])?, depth + 1);
        }
        if depth == 0 {
            return None;
        }
        parts.push(Part { inst, member: path[..depth].into(), ty, rest: path[depth..].into() });
    }
    parts.sort_unstable_by(|a, b| (&a.member, a.inst).cmp(&(&b.member, b.inst)));
    let needs_copy = |part: &Part| part.rest.is_empty() && f.ty(part.inst) != Some(part.ty);
    let saves_copy = has_copy && !parts.iter().any(needs_copy);
    (!parts.is_empty() && (saves_copy || !covers(g, whole, &parts))).then_some(parts)
}

/// Whether these sorted parts make up all of a `whole`. Not recursive, since arrays nest 1,023 deep.
fn covers(g: &Globals, whole: Type, parts: &[Part]) -> bool {
    // Parts whose first `depth` indices lead to a `ty`.
    let mut work = vec![(whole, parts, 0)];
    while let Some((ty, parts, depth)) = work.pop() {
        if parts[0].member.len() == depth {
            continue;
        }
        let members = || parts.chunk_by(|a, b| a.member[depth] == b.member[depth]);
        if g.member_count(ty) != Some(members().count() as u32) {
            return false;
        }
        for inside in members() {
            let Some(member) = g.member_type(ty, inside[0].member[depth]) else { return false };
            work.push((member, inside, depth + 1));
        }
    }
    true
}

/// The alignment of each part, or nothing for a load that states none. `None` if the load has other
/// memory operands, or a part has no known offset.
fn alignments(f: &Function, g: &Globals, load: Inst, parts: &[Part]) -> Option<Vec<u32>> {
    let Some(alignment) = stated_alignment(f, load)? else { return Some(Vec::new()) };
    let of_part = |part: &Part| {
        alignment_of_part(g, f.ty(load)?, alignment, part.member.iter().copied().map(Some))
    };
    parts.iter().map(of_part).collect()
}

fn load_parts(f: &mut Function, g: &mut Globals, load: Inst, parts: &[Part], alignments: &[u32]) {
    let mut loaded = load;
    for (at, part) in parts.iter().enumerate() {
        if at == 0 || parts[at - 1].member != part.member {
            loaded = load_part(f, g, load, &part.member, part.ty, alignments.get(at).copied());
        }
        take_from(f, part, loaded.into());
    }
}

/// Makes a part come from the load of its member.
fn take_from(f: &mut Function, part: &Part, loaded: Value) {
    if !part.rest.is_empty() {
        let lanes = part.rest.iter().map(|&index| Value::Literal(index));
        let args: Args = std::iter::once(loaded).chain(lanes).collect();
        f.rewrite(part.inst, Op::CompositeExtract, &args);
    } else if f.ty(part.inst) == Some(part.ty) {
        f.replace_uses(part.inst, loaded);
    } else {
        f.rewrite(part.inst, Op::CopyLogical, &[loaded]);
    }
}
