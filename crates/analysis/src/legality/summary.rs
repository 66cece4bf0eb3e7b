//! What a call to each function can do.

use super::{Address, Effect, Legality, Root, Touch};
use spirula_ir::{Function, Globals, Inst, ViewsAt};
use spirula_spirv::Op;

#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    /// Reads memory that can change, other than its own variables.
    pub reads: bool,
    /// Writes or orders memory other than its own variables.
    pub writes: bool,
    /// Does something else that shows: ends the invocation, prints.
    pub acts: bool,
    /// Depends on which invocations are active.
    pub collective: bool,
    /// Has an operand that must be uniform.
    pub relies_on_uniformity: bool,
    /// Reads what another invocation may be about to change.
    pub awaits_others: bool,
}

impl Default for Summary {
    /// For a function that nothing is known of.
    fn default() -> Summary {
        Summary {
            reads: true,
            writes: true,
            acts: true,
            collective: true,
            relies_on_uniformity: true,
            awaits_others: true,
        }
    }
}

impl Legality {
    pub(super) fn summary(&self, f: &Function, call: Inst) -> Summary {
        f.as_function_call(call)
            .function()
            .global()
            .map_or_else(Summary::default, |callee| self.summaries[callee])
    }

    /// Learns what calls to `f` do; its callees come first. Until then a call may do anything.
    pub fn summarize(&mut self, f: &Function, g: &Globals) {
        if !f.has_body() {
            return;
        }
        let mut summary = Summary {
            reads: false,
            writes: false,
            acts: false,
            collective: false,
            relies_on_uniformity: false,
            awaits_others: false,
        };
        let outside = |pointer| {
            let address = Address::of(f, g, pointer);
            !matches!(address.root, Root::Local(_)) && !self.is_read_only(f, g, &address)
        };
        for inst in f.all_insts() {
            match self.touch(f, g, inst) {
                Touch::Nothing => {}
                Touch::Load(pointer) => summary.reads = summary.reads || outside(pointer),
                Touch::Store(pointer) => summary.writes = summary.writes || outside(pointer),
                Touch::ImageRead | Touch::Reads => summary.reads = true,
                Touch::ImageWrite | Touch::Shared | Touch::Everything => {
                    (summary.reads, summary.writes) = (true, true)
                }
            }
            summary.collective |= self.is_collective(f, g, inst);
            summary.relies_on_uniformity |= self.relies_on_uniformity(f, g, inst);
            summary.awaits_others |= self.may_await_others(f, g, inst);
            summary.acts |= match f.op(inst) {
                Op::FunctionCall => self.summary(f, inst).acts,
                op => {
                    op.is_abort()
                        || matches!(self.effect(f, g, inst), Effect::Print | Effect::Unknown)
                }
            };
        }
        self.summaries[f.global] = summary;
    }
}
