//! Remembers where the simplifier's rules have failed, so that it tries them again only near a change.
//!
//! A recipe simplifies a function ten times or so, mostly after edits to a few instructions. Each
//! instruction has a signature of what the rules see of it. If that has changed, it is restless, and
//! so are its users, less with each step. Those that are calm get no rule. A wrong "calm" can only
//! leave code as it is: nothing here says what is legal.

use crate::prelude::*;
use spirula_graph::Entity;

/// The unrest of a changed instruction. A rule on integers looks at most this many definitions deep:
/// three for the bounds of a value, and the others for its pattern.
const FULL_UNREST: u8 = 6;
/// What a step through a float costs. No rule follows bounds there.
const FLOAT_STEP: u8 = 2;

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    /// Odd once the instruction has been seen.
    signature: u32,
    unrest: u8,
}

/// For one function, with one goal.
#[derive(Clone, Debug, Default)]
pub struct Settled(SideMap<Inst, Entry>);

impl Settled {
    /// Makes room for all instructions at once.
    pub fn reserve(&mut self, f: &Function) {
        self.forget(Inst::new(f.inst_limit()));
    }

    /// Notes an instruction, after its operands. Returns whether a rule may apply that did not.
    #[inline]
    pub fn is_restless(&mut self, f: &Function, g: &Globals, inst: Inst, signature: u32) -> bool {
        let signature = signature | 1;
        if self.0[inst].signature != signature {
            self.0[inst] = Entry { signature, unrest: FULL_UNREST };
            return true;
        }
        let mut inherited = 0;
        for def in f.args(inst).iter().filter_map(|arg| arg.local()) {
            inherited = inherited.max(self.0[def].unrest);
        }
        self.0[inst].unrest =
            if inherited > 0 { inherited.saturating_sub(step(f, g, inst)) } else { 0 };
        inherited > 0
    }

    /// Says that a rule has rewritten it, perhaps in a way that its signature does not show.
    pub fn forget(&mut self, inst: Inst) {
        self.0[inst] = Entry::default();
    }

    /// Says that a value has lost a use since it was noted.
    #[inline]
    pub fn disturb(&mut self, inst: Inst) {
        self.0[inst].unrest = FULL_UNREST;
    }
}

/// How much unrest is lost in an instruction.
fn step(f: &Function, g: &Globals, inst: Inst) -> u8 {
    use Op::*;
    match f.op(inst) {
        // Lanes and members are followed through long chains.
        CompositeExtract | CompositeInsert | CompositeConstruct | VectorShuffle => 0,
        _ if f.ty(inst).is_some_and(|ty| g.traits(ty).has(Traits::FLOAT)) => FLOAT_STEP,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A chain of ten additions.
    fn chain(ty: &str, op: &str) -> Module {
        let mut text = format!(
            "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
            %t = {ty}\n%fn = OpTypeFunction %t %t\n%f = OpFunction %t None %fn
            %v0 = OpFunctionParameter %t\n%entry = OpLabel\n"
        );
        (0..10).for_each(|at| text += &format!("%v{} = {op} %t %v{at} %v0\n", at + 1));
        text += "OpReturnValue %v10\nOpFunctionEnd";
        let words = spirula_spirv::text::assemble(&text).unwrap();
        Module::import(&spirula_spirv::Module::parse(&words).unwrap()).unwrap()
    }

    /// The positions that are restless in a walk where the first instruction has this signature.
    fn walk(settled: &mut Settled, module: &Module, first: u32) -> Vec<usize> {
        let (f, g) = (&module.functions[0], &module.globals);
        let mut is_restless =
            |at, inst| settled.is_restless(f, g, inst, if at == 0 { first } else { 0 });
        let insts = f.insts(f.entry()).take(10).enumerate();
        insts.filter(|&(at, inst)| is_restless(at, inst)).map(|(at, _)| at).collect()
    }

    #[test]
    fn a_change_reaches_as_far_as_the_rules_look_and_only_once() {
        for (ty, op, reach) in [("OpTypeInt 32 0", "OpIAdd", 6), ("OpTypeFloat 32", "OpFAdd", 3)] {
            let (module, mut settled) = (chain(ty, op), Settled::default());
            assert_eq!(walk(&mut settled, &module, 0).len(), 10);
            assert_eq!(walk(&mut settled, &module, 0), [0usize; 0]);
            assert_eq!(walk(&mut settled, &module, 2), Vec::from_iter(0..=reach));
            assert_eq!(walk(&mut settled, &module, 2), [0usize; 0]);
        }
    }
}
