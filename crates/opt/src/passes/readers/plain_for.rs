//! Keeps a loop with constant bounds a plain `for`, in a shader that could be ESSL 1.00.
//!
//! WebGL 1 and OpenGL ES 2 allow a `for` statement to hold its counter and nothing else. SPIRV-Cross
//! assigns every phi of a loop there, and gives up on the `for` if the loop's test leads to a phi. So
//! those phis become variables again, as the front end had them:
//!
//! ```text
//! for (int i = 0; i < 9; sum = t, i++)        for (int i = 0; i < 9; i++)
//!   t = sum + a[i];                      =>     sum += a[i];
//! ```
//!
//! A driver makes the same code of both.

use super::sites::Headers;
use crate::prelude::*;
use crate::tools::comparison::is_comparison;
use spirula_graph::Dominators;

/// `for (counter = constant; counter < constant; counter += constant)`.
struct CountedLoop {
    header: Block,
    /// The continue target, which holds the back edge.
    latch: Block,
    merge: Block,
    counter: Inst,
    test: Inst,
}

pub fn keep_loops_plain(f: &mut Function, g: &mut Globals, context: &mut Context) {
    if !context.legality.features.only_essl_stages
        || !f.blocks().any(|block| f.is_loop_header(block))
    {
        return;
    }
    if f.all_insts().any(|inst| is_beyond_essl(f, g, inst)) {
        return;
    }
    // A case that only continues is about to get stores.
    super::empty_cases::skip_empty_cases(f, g, &context.legality, &Headers::of(f).switches);
    let tree = f.dominators();
    let loops: Vec<CountedLoop> =
        f.blocks().filter_map(|block| CountedLoop::at(f, g, &tree, block)).collect();
    for counted in &loops {
        counted.step_in_latch(f);
        counted.close(f, g, &tree);
    }
    let with_phis: Vec<&CountedLoop> = loops.iter().filter(|it| it.has_other_phis(f)).collect();
    with_phis.iter().for_each(|counted| counted.make_room(f));
    let tree = f.dominators();
    with_phis.iter().for_each(|counted| counted.use_variables(f, g, &tree));
}

/// ESSL 1.00 has no unsigned integers, no bit operations and no texel fetches.
fn is_beyond_essl(f: &Function, g: &Globals, inst: Inst) -> bool {
    use Op::*;
    let is_unsigned = |ty| matches!(g.shape(g.components(ty).0), Shape::Int { signed: false, .. });
    match f.op(inst) {
        BitwiseAnd | BitwiseOr | BitwiseXor | Not | ImageFetch | ImageRead | ImageWrite => true,
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => true,
        _ => f.ty(inst).is_some_and(is_unsigned),
    }
}

impl CountedLoop {
    fn at(f: &Function, g: &Globals, tree: &Dominators<Block>, header: Block) -> Option<Self> {
        let (merge, latch) =
            f.merge(header).and_then(|it| Some((it.block, it.continue_target?)))?;
        let is_tested = f.op(f.terminator(header)) == Op::BranchConditional
            && f.succs(header).contains(&merge)
            && f.succs(latch) == [header]
            && f.preds(header).len() == 2;
        let has_one_role = f.merge_of(latch).is_none()
            && f.continue_of(merge).is_none()
            && !f.is_loop_header(merge);
        if !is_tested || !has_one_role || !tree.is_reachable(latch) {
            return None;
        }
        let test = f.arg(f.terminator(header), 0).local()?;
        let counter = match *f.args(test) {
            [Value::Local(counter), Value::Global(_)] if is_comparison(f.op(test)) => counter,
            _ => return None,
        };
        let holds_only_test =
            f.insts(header).skip(f.phis(header).count()).count() == 2 && f.block_of(test) == header;
        if !holds_only_test || f.op(counter) != Op::Phi || f.block_of(counter) != header {
            return None;
        }
        let counted = CountedLoop { header, latch, merge, counter, test };
        (counted.counts_by_constants(f) && counted.has_room_for_variables(f, g)).then_some(counted)
    }

    fn counts_by_constants(&self, f: &Function) -> bool {
        let Some(step) = f.phi_input(self.counter, self.latch).local() else { return false };
        let is_alone_in_latch = |inst| {
            f.op(inst) == Op::Phi
                || inst == f.terminator(self.latch)
                || (inst == step && f.single_use(step).is_some())
        };
        f.phi_input(self.counter, self.entering(f)).global().is_some()
            && matches!(f.op(step), Op::IAdd | Op::ISub | Op::FAdd | Op::FSub)
            && matches!(*f.args(step), [Value::Local(from), Value::Global(_)] if from == self.counter)
            && f.insts(self.latch).all(is_alone_in_latch)
    }

    fn has_room_for_variables(&self, f: &Function, g: &Globals) -> bool {
        // A struct or an array may have a layout, which a function's variable must not.
        let is_number = |ty: Type| {
            matches!(
                g[ty].op,
                Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix
            )
        };
        // A block on an edge from any other choice would need a merge block.
        let can_take_stores = |&pred: &Block| f.succs(pred).len() == 1 || f.merge(pred).is_some();
        f.phis(self.header).chain(f.phis(self.merge)).all(|phi| f.ty(phi).is_some_and(is_number))
            && f.preds(self.latch).iter().all(can_take_stores)
    }

    /// The body may have computed `i + 1` too, and the loop would then end in `i = t`.
    fn step_in_latch(&self, f: &mut Function) {
        let step = f.phi_input(self.counter, self.latch).local();
        if let Some(step) = step.filter(|&step| f.block_of(step) != self.latch) {
            let own = f.insert_copy(At::End(self.latch), step);
            f.set_phi_input(self.counter, self.latch, own);
            if !f.is_used(step) {
                f.remove(step);
            }
        }
    }

    /// The counter and the test exist only inside the `for`, so later code gets them through phis.
    fn close(&self, f: &mut Function, g: &mut Globals, tree: &Dominators<Block>) {
        let is_after = |f: &Function, found: Use| tree.dominates(self.merge, f.use_block(found));
        for inst in [self.counter, self.test] {
            if let Some(ty) = f.ty(inst).filter(|_| f.uses(inst).any(|found| is_after(f, found))) {
                let last =
                    f.insert_phi(self.merge, ty, &vec![inst.into(); f.preds(self.merge).len()]);
                f.carry(last, f.decor(inst));
                f.replace_uses_if(inst, last, is_after);
            }
        }
        // Any other use of the test lies on one of its two edges, or behind the one into the body.
        let stays_on = f.succs(self.header)[1] == self.merge;
        for found in f.uses(self.test).collect::<Vec<_>>() {
            let leaves = f.use_block(found) == self.header && f.block_of(found.user) == self.merge;
            if found.user != f.terminator(self.header) {
                f.set_arg(found.user, found.index, g.bool_constant(stays_on != leaves));
            }
        }
    }

    fn has_other_phis(&self, f: &Function) -> bool {
        f.phis(self.header).chain(f.phis(self.merge)).any(|phi| phi != self.counter)
    }

    fn entering(&self, f: &Function) -> Block {
        f.preds(self.header)[usize::from(f.preds(self.header)[0] == self.latch)]
    }

    fn body(&self, f: &Function) -> Block {
        f.succs(self.header)[usize::from(f.succs(self.header)[0] == self.merge)]
    }

    /// Gives the start of the body, and each way into the latch, a block that runs only then.
    fn make_room(&self, f: &mut Function) {
        let body = self.body(f);
        if body == self.latch || f.preds(body).len() > 1 {
            f.split_edge(self.header, body);
        }
        for pred in f.preds(self.latch).to_vec() {
            if f.succs(pred).len() > 1 {
                f.split_edge(pred, self.latch);
            }
        }
    }

    fn use_variables(&self, f: &mut Function, g: &mut Globals, tree: &Dominators<Block>) {
        for phi in f.phis(self.merge).collect::<Vec<_>>() {
            // It holds what the loop's test would pass on, until a `break` overwrites that.
            let Some(variable) = self.carry(f, g, phi, f.phi_input(phi, self.header)) else {
                continue;
            };
            for pred in f.preds(self.merge).to_vec().into_iter().filter(|&at| at != self.header) {
                store(f, pred, variable, f.phi_input(phi, pred));
            }
            let value = load(f, self.merge, variable, phi);
            f.replace(phi, value);
        }
        let carried: Vec<Inst> = f.phis(self.header).filter(|&phi| phi != self.counter).collect();
        let variables: Vec<_> =
            carried.iter().map(|&phi| self.carry(f, g, phi, phi.into())).collect();
        carried.iter().for_each(|&phi| f.remove(phi));
        for (phi, variable) in carried.into_iter().zip(variables) {
            let Some(variable) = variable else { continue };
            let is_after =
                |f: &Function, found: Use| tree.dominates(self.merge, f.use_block(found));
            if f.uses(phi).any(|found| is_after(f, found)) {
                let last = load(f, self.merge, variable, phi);
                f.replace_uses_if(phi, last, is_after);
            }
            if f.is_used(phi) {
                let current = load(f, self.body(f), variable, phi);
                f.replace_uses(phi, current);
            }
        }
        for phi in f.phis(self.latch).collect::<Vec<_>>() {
            f.remove(phi);
        }
    }

    /// A new variable of the type of `like`, which holds `value` whenever the loop's test runs.
    fn carry(&self, f: &mut Function, g: &mut Globals, like: Inst, value: Value) -> Option<Inst> {
        let variable = f.insert_variable(g, f.ty(like)?);
        f.carry(variable, f.decor(like));
        store(f, self.entering(f), variable, on_edge(f, value, self.entering(f), self.header));
        let next = on_edge(f, value, self.latch, self.header);
        for pred in f.preds(self.latch).to_vec() {
            let stored = match next.local().filter(|&next| f.block_of(next) == self.latch) {
                Some(step) if f.op(step) != Op::Phi => f.insert_copy(At::End(pred), step).into(),
                _ => on_edge(f, next, pred, self.latch),
            };
            store(f, pred, variable, stored);
        }
        Some(variable)
    }
}

/// What `value` is about to be, on the way from one block to another.
fn on_edge(f: &Function, value: Value, from: Block, to: Block) -> Value {
    let phi = f.def(value, Op::Phi).filter(|&phi| f.block_of(phi) == to);
    phi.map_or(value, |phi| f.phi_input(phi, from))
}

fn store(f: &mut Function, block: Block, variable: Inst, value: Value) {
    f.insert(At::End(block), Op::Store, None, &[variable.into(), value]);
}

/// Loads the variable that stands in for `phi`.
fn load(f: &mut Function, block: Block, variable: Inst, phi: Inst) -> Inst {
    let load = f.insert(At::Start(block), Op::Load, f.ty(phi), &[variable.into()]);
    f.carry(load, f.decor(phi));
    load
}
