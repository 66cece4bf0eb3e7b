//! Tells a debugger where inlined code was called from.
//!
//! Each call gets a `DebugInlinedAt` of its own, even if another has the same operands: two calls on
//! one line are two frames, each with its own variables.

use crate::prelude::*;
use spirula_spirv::{ExtSet, ShaderDebug};

/// The position of the enclosing call among the operands of a `DebugInlinedAt`.
const OUTER_CALL: usize = view::DebugInlinedAt::INLINED;

/// How many calls of a chain are kept. A longer one loses its outer part. Each inlining copies the
/// chain, which would be quadratic in the depth of calls.
const MAX_CHAIN: usize = 64;

/// Maps the locations of a callee to those of its copy for one call.
pub(super) struct Relocation {
    /// The `DebugInlinedAt` for the call, if it has a scope.
    site: Option<Global>,
    /// The callee's own `DebugInlinedAt`s, each with `site` added to its chain.
    chains: FxHashMap<Global, Global>,
    last: (Loc, Loc),
}

impl Relocation {
    pub fn new(g: &mut Globals, call: Loc) -> Relocation {
        Relocation { site: site(g, call), chains: FxHashMap::default(), last: Default::default() }
    }

    #[inline]
    pub fn apply(&mut self, g: &mut Globals, loc: Loc) -> Loc {
        let Some(site) = self.site else { return loc };
        if self.last.0 != loc {
            let mut location = g.location(loc);
            if let Some(scope) = &mut location.scope {
                scope.inlined_at = Some(extend(g, scope.inlined_at, site, &mut self.chains));
            }
            self.last = (loc, g.intern_location(location));
        }
        self.last.1
    }
}

fn site(g: &mut Globals, call: Loc) -> Option<Global> {
    let location = g.location(call);
    let Scope { scope, inlined_at } = location.scope?;
    let (set, _) = g.ext_inst(scope)?;
    let number = location.line.map_or(0, |line| line.1);
    let line = match location.debug_line {
        _ if set != ExtSet::ShaderDebug => Value::Literal(number),
        Some([_, line, ..]) => line.into(),
        None => g.u32_constant(number),
    };
    let head = [
        g[scope].as_ext_inst().set(),
        Value::Literal(ShaderDebug::DebugInlinedAt.0),
        line,
        scope.into(),
    ];
    let args: Args = head.into_iter().chain(inlined_at.map(Value::Global)).collect();
    Some(g.add(GlobalData::new(Op::ExtInst, g[scope].ty, &args)))
}

/// A copy of the chain of calls from `inner` outward that goes on with `site`. `copies` has
/// the calls that are copied already.
fn extend(
    g: &mut Globals,
    inner: Option<Global>,
    site: Global,
    copies: &mut FxHashMap<Global, Global>,
) -> Global {
    if let Some(&copy) = inner.and_then(|inner| copies.get(&inner)) {
        return copy;
    }
    let outer = |&call: &Global| g[call].args.get(OUTER_CALL)?.global();
    let chain = std::iter::successors(inner, outer).take(MAX_CHAIN);
    let chain: Vec<Global> =
        chain.take_while(|&call| g.debug_kind(call) == Some(ShaderDebug::DebugInlinedAt)).collect();
    chain.into_iter().rev().fold(site, |outer, call| {
        *copies.entry(call).or_insert_with(|| {
            let args: Args =
                g[call].args.iter().copied().take(OUTER_CALL).chain([outer.into()]).collect();
            g.add(GlobalData::new(Op::ExtInst, g[call].ty, &args))
        })
    })
}
