//! Loads only the members of a struct or an array that are used.
//!
//! ```text
//! s = load p; x = extract s 2   =>   x = load (chain p 2)
//! ```

use crate::prelude::*;
use crate::tools::loads::load_part;
use crate::tools::pointers::pointee_of;

/// A load is split if less than this share of its members is used. It is the default of the
/// same flag in spirv-opt.
const DEFAULT_THRESHOLD: f64 = 0.9;

pub fn reduce_load_size(f: &mut Function, g: &mut Globals, context: &mut Context) {
    let given = context.argument.as_ref().and_then(|text| text.parse().ok());
    let threshold = given.unwrap_or(DEFAULT_THRESHOLD);
    let is_wasteful = |&inst: &Inst| {
        f.op(inst) == Op::Load
            // Memory operands and an untyped pointer would each need the layout of the parts.
&& f.args(inst).len() == 1 && pointee_of(f, g, f.as_load(inst).pointer()).is_some()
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

fn split(f: &mut Function, g: &mut Globals, load: Inst) {
    let mut extracts: Vec<Inst> = f.users(load).collect();
    extracts.sort_unstable();
    let mut loaded: FxHashMap<Vec<u32>, Inst> = FxHashMap::default();
    for extract in extracts {
        let ty = f.ty(extract).expect("a value has a type");
        let path =
            f.as_composite_extract(extract).indexes().iter().map(|index| index.word()).collect();
        let part =
            *loaded.entry(path).or_insert_with_key(|path| load_part(f, g, load, path, ty, None));
        f.replace(extract, part);
    }
    f.remove(load);
}
