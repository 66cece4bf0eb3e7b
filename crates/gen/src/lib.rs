//! Random shaders, and the check that passes keep their meaning. For tests and fuzz targets.
//!
//! Every program is valid, ends, and has no data race. Only a float that overflows can make one
//! undefined. All decisions come from [`Choices`], so a seed or a fuzzer's bytes can drive them:
//!
//! ```
//! let mut choices = spirula_gen::Choices::from_bytes(b"any bytes at all");
//! let case = spirula_gen::Case::random(&mut choices);
//! case.check().unwrap();
//! ```

mod builder;
mod case;
mod choices;
mod crowded;
mod expressions;
mod functions;
mod interface;
mod loops;
mod numbers;
mod places;
mod statements;
mod types;

pub use case::{Case, flag, passes};
pub use choices::Choices;

use builder::{Builder, Id};
use functions::Function;
use interface::Interface;
use places::Variable;
use spirula::TargetEnv;
use types::Ty;

/// A compute or fragment shader.
#[derive(Clone)]
pub struct Program {
    /// Assembly text.
    pub text: String,
    pub env: TargetEnv,
}

impl Program {
    pub fn random(choices: &mut Choices) -> Program {
        let mut out = Builder::default();
        let interface = Interface::declare(&mut out, choices);
        let generator = Generator {
            choices,
            out,
            interface,
            functions: Vec::new(),
            scope: Vec::new(),
            flow: Flow::default(),
            body: Body::default(),
        };
        generator.program()
    }

    pub fn words(&self) -> spirula::Result<Vec<u32>> {
        spirula::assemble(&self.text, &Default::default())
    }
}

struct Generator<'a, 'b> {
    choices: &'a mut Choices<'b>,
    out: Builder,
    interface: Interface,
    /// Those that are complete, and so can be called.
    functions: Vec<Function>,
    /// What dominates the current block.
    scope: Vec<Item>,
    flow: Flow,
    body: Body,
}

#[derive(Clone)]
enum Item {
    Variable(Variable),
    /// With the instruction that computes it, if that can be repeated.
    Value(Id, Ty, Option<String>),
    Counter(loops::Counter),
}

/// What the constructs around the current block allow.
#[derive(Clone, Copy, Default)]
struct Flow {
    depth: u32,
    /// How often the block may run in one call.
    repeats: u32,
    /// Whether all invocations that have not left the function get here together.
    uniform: bool,
    may_return: bool,
    loop_merge: Option<Id>,
    loop_continue: Option<Id>,
    switch_merge: Option<Id>,
}

/// The function being written.
#[derive(Default)]
struct Body {
    result: Option<Ty>,
    statements_left: u32,
    /// About how many statements one call may run.
    cost: u32,
    /// Whether some invocations may have returned or been killed.
    parted: bool,
    kills: bool,
}

impl Generator<'_, '_> {
    /// Whether barriers, derivatives and subgroup operations are defined here.
    fn converged(&self) -> bool {
        self.flow.uniform && !self.body.parted
    }

    /// Writes the inside of a construct: nothing that it defines is visible afterwards.
    fn nested<T>(&mut self, flow: Flow, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, visible) = (self.flow, self.scope.len());
        self.flow = Flow { depth: outer.depth + 1, ..flow };
        let result = inside(self);
        self.flow = outer;
        self.scope.truncate(visible);
        result
    }

    /// Emits a pure instruction, which later code may use or compute again.
    fn op(&mut self, op: &str, ty: &Ty, operands: &[Id]) -> Id {
        let text = self.out.instruction(op, ty, operands);
        self.remembered(text, ty)
    }

    fn glsl(&mut self, name: &str, ty: &Ty, operands: &[Id]) -> Id {
        let (ty_id, operands) = (self.out.ty(ty), builder::list(operands));
        self.remembered(format!("OpExtInst {ty_id} %glsl {name} {operands}"), ty)
    }

    fn remembered(&mut self, text: String, ty: &Ty) -> Id {
        let id = self.out.value(&text);
        self.scope.push(Item::Value(id, ty.clone(), Some(text)));
        id
    }

    /// One of the items that `wanted` accepts, mostly a recent one.
    fn find<T>(&mut self, wanted: impl FnMut(&Item) -> Option<T>) -> Option<T> {
        let reach = self.choices.pick(&[3, 8, usize::MAX]);
        let mut found: Vec<T> = self.scope.iter().rev().filter_map(wanted).take(reach).collect();
        (!found.is_empty()).then(|| found.swap_remove(self.choices.index(found.len())))
    }
}
