//! Loads only the members of a struct or an array that are used.
//!
//! ```text
//! s = load p; x = extract s 2   =>   x = load (chain p 2)
//! ```

use crate::prelude::*;
use spirula_spirv::Decoration;

/// A load is split if less than this share of its members is used.
const DEFAULT_THRESHOLD: f64 = 0.9;

pub fn reduce_load_size(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let given = context.argument.as_ref().and_then(|text| text.parse().ok());
    let threshold = given.unwrap_or(DEFAULT_THRESHOLD);
    let is_wasteful = |&inst: &Inst| {
        f.op(inst) == Op::Load
            && f.args(inst).len() == 1
            && used_share(f, g, inst).is_some_and(|share| share < threshold)
            && context.legality.is_plain_access(f, g, inst)
            && !f.users(inst).any(|extract| is_packed(f, g, extract))
    };
    let loads: Vec<Inst> = f.all_insts().filter(is_wasteful).collect();
    for load in loads {
        split(f, g, load);
    }
}

/// `None` unless it loads a struct or an array that is only taken apart.
fn used_share(f: &Function, g: &Globals, load: Inst) -> Option<f64> {
    let ty = f.ty(load).filter(|&ty| matches!(g[ty].op, Op::TypeStruct | Op::TypeArray))?;
    let member = |user| match f.op(user) {
        Op::CompositeExtract => f.as_composite_extract(user).indexes().first().copied(),
        _ => None,
    };
    let used: FxHashSet<Value> = f.users(load).map(member).collect::<Option<_>>()?;
    let count = g.member_count(ty).unwrap_or(u32::MAX);
    (!used.is_empty()).then(|| used.len() as f64 / f64::from(count))
}

/// Whether it takes a part of a packed struct, which lacks the alignment that a load would claim.
fn is_packed(f: &Function, g: &Globals, extract: Inst) -> bool {
    let mut ty = f.type_of(g, f.as_composite_extract(extract).composite());
    f.as_composite_extract(extract).indexes().iter().any(|index| {
        let Some(outer) = ty else { return false };
        ty = g.member_type(outer, index.word());
        g[outer].annotations.iter().any(|it| it.kind == Decoration::CPacked)
    })
}

/// The new loads take the place of the old one, since memory may change after it.
fn split(f: &mut Function, g: &mut Globals, load: Inst) -> Option<()> {
    let base = f.as_load(load).pointer();
    let Shape::Pointer { class, pointee: Some(_) } = g.shape(f.type_of(g, base)?) else {
        return None;
    };
    let mut extracts: Vec<(Inst, Type)> =
        f.users(load).map(|user| Some((user, f.ty(user)?))).collect::<Option<_>>()?;
    extracts.sort_unstable();
    let mut loaded: FxHashMap<Args, Inst> = FxHashMap::default();
    for (extract, ty) in extracts {
        let indices = f
            .as_composite_extract(extract)
            .indexes()
            .iter()
            .map(|index| g.u32_constant(index.word()));
        let args: Args = std::iter::once(base).chain(indices).collect();
        let part = *loaded.entry(args).or_insert_with_key(|args| {
            let chain =
                f.insert(At::Before(load), Op::AccessChain, g.pointer_type(class, ty), args);
            f.inherit(chain, f.decor(load));
            f.insert(At::Before(load), Op::Load, ty, &[chain.into()])
        });
        f.replace(extract, part);
    }
    f.remove(load);
    Some(())
}
