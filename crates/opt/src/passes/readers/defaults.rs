//! Makes a `default` that falls through into a case with a number.
//!
//! ```text
//! switch (x) { default: a; case 1: b; }    =>    switch (x == 1 ? x : 0) { case 0: a; case 1: b; }
//! ```
//!
//! naga moves the default behind the cases, and so loses its way into one. It then skips the work of
//! that case in the input too. With phis it also loses every value that only passes through the switch.

use crate::prelude::*;
use crate::tools::emit::Emit;

/// Each case costs a comparison, so a larger switch stays as the input had it.
const MAX_CASES: usize = 64;

pub fn number_falling_defaults(f: &mut Function, g: &mut Globals, switches: &[Block]) {
    let falling = |header| Some((header, fallen_into(f, g, header)?));
    for (header, case) in switches.iter().copied().filter_map(falling).collect::<Vec<_>>() {
        number_default(f, g, header, case);
    }
}

/// The case that the default of a switch that passes values on falls into.
fn fallen_into(f: &Function, g: &Globals, header: Block) -> Option<Block> {
    let (merge, switch) = (f.merge(header)?.block, f.terminator(header));
    let (&default, cases) = f.succs(header).split_first()?;
    // naga has only switches on 32 bits.
    if g.scalar_width(f.type_of(g, f.as_fork(switch).condition())?) != Some(32)
        || cases.len() > MAX_CASES
    {
        return None;
    }
    let is_case = |block| f.merge_of(block).is_none() && f.continue_of(block).is_none();
    let has_phis = |block| f.phis(block).next().is_some();
    let is_in_default = |&pred: &Block| pred != header && f.dominators().dominates(default, pred);
    let case = cases.iter().copied().find(|&case| {
        case != default
            && is_case(case)
            && is_case(default)
            && f.preds(case).iter().any(is_in_default)
    })?;
    // A case that falls into the default may stand before any number of `case`, and the default's
    // number must come between the two. That is one place only if those numbers stand together.
    let is_together = cases.chunk_by(|a, b| a == b).filter(|run| run[0] == case).count() == 1;
    // With one way out, the values of that case need no phi to be used afterwards.
    let has_one_way_out = f.dominators().parent(merge).is_some_and(|last| last != header);
    (is_together && (has_one_way_out || has_phis(merge) || cases.iter().copied().any(has_phis)))
        .then_some(case)
}

fn number_default(f: &mut Function, g: &mut Globals, header: Block, next: Block) {
    let (switch, default) = (f.terminator(header), f.succs(header)[0]);
    let selector = f.as_fork(switch).condition();
    let Some(ty) = f.type_of(g, selector) else { return };
    let mut cases: Vec<(u64, Block)> =
        f.switch_cases(header).filter(|it| it.1 != default).collect();
    let Some(free) = (0..).find(|&number| cases.iter().all(|case| case.0 != number)) else {
        return;
    };
    let mut emit = Emit::before(f, g, switch);
    let (boolean, mut chosen) = (emit.g.bool_type(), emit.g.scalar_constant(ty, free));
    for &(number, _) in &cases {
        let number = emit.g.scalar_constant(ty, number);
        let matches = emit.op(Op::IEqual, boolean, &[selector, number]);
        chosen = emit.op(Op::Select, ty, &[matches, number, chosen]);
    }
    // A case stands right before the one that it falls into.
    cases.insert(cases.iter().position(|case| case.1 == next).unwrap_or(0), (free, default));
    let never = f.add_block();
    f.set_terminator(never, Op::Unreachable, &[], &[]);
    let numbers = cases.iter().map(|case| Value::Literal(case.0 as u32));
    let args: Args = std::iter::once(chosen).chain(numbers).collect();
    let targets: Vec<Block> = std::iter::once(never).chain(cases.iter().map(|it| it.1)).collect();
    f.set_terminator(header, Op::Switch, &args, &targets);
}
