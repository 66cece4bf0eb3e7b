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

mod addresses;
mod builder;
mod case;
mod choices;
mod crowded;
mod debug;
mod descriptors;
mod expressions;
mod functions;
mod guards;
mod interface;
mod loops;
mod numbers;
mod places;
mod split;
mod statements;
mod types;
mod uniformity;

pub use case::{Case, Checked, Family, flag, passes};
pub use choices::Choices;
pub use split::split;

use builder::{Builder, Id};
use functions::Function;
use interface::Interface;
use places::Variable;
use spirula::{Binding, TargetEnv, VerifyOptions};
use types::Ty;

/// A compute or fragment shader.
#[derive(Clone)]
pub struct Program {
    /// Assembly text.
    pub text: String,
    pub env: TargetEnv,
    /// The bindings that are one buffer when it runs.
    pub aliases: Vec<(Binding, Binding)>,
}

/// The [`Program::aliases`] of a program that runs in place.
fn in_place() -> (Binding, Binding) {
    let in_set_0 = |binding| Binding::Descriptor { set: 0, binding };
    (in_set_0(interface::SOURCE), in_set_0(interface::RESULTS))
}

/// What most of a program's statements are about.
#[derive(Clone, Copy, PartialEq)]
enum Focus {
    Everything,
    Resources,
}

impl Focus {
    fn any_type(self, choices: &mut Choices, depth: u32) -> Ty {
        if self == Focus::Resources { Ty::UINT } else { Ty::random(choices, depth) }
    }
}

impl Program {
    /// A shader with some of everything.
    pub fn random(choices: &mut Choices) -> Program {
        Program::generate(choices, Focus::Everything)
    }

    /// A short shader that does little but reach resources, in ways that are safe only where they
    /// stand: behind a guard, with an index that is uniform just there, or in place.
    pub fn bindless(choices: &mut Choices) -> Program {
        Program::generate(choices, Focus::Resources)
    }

    fn generate(choices: &mut Choices, focus: Focus) -> Program {
        let mut out = Builder::default();
        let interface = Interface::declare(&mut out, choices, focus);
        let generator = Generator {
            choices,
            out,
            interface,
            focus,
            resources: Vec::new(),
            push_constants: None,
            lookup: None,
            debug: None,
            functions: Vec::new(),
            scope: Vec::new(),
            flow: Flow::default(),
            body: OpenFunction::default(),
        };
        generator.program()
    }

    /// A quick comparison, with its aliases.
    pub fn verify_options(&self) -> VerifyOptions {
        let mut options = VerifyOptions::default();
        options.quick = true;
        options.aliases.clone_from(&self.aliases);
        options
    }

    pub fn words(&self) -> spirula::Result<Vec<u32>> {
        spirula::assemble(&self.text, &Default::default())
    }
}

struct Generator<'a, 'b> {
    choices: &'a mut Choices<'b>,
    out: Builder,
    interface: Interface,
    focus: Focus,
    /// These are declared at their first use.
    resources: Vec<descriptors::Resource>,
    push_constants: Option<addresses::PushConstants>,
    /// A function that reads a table.
    lookup: Option<Id>,
    debug: Option<debug::DebugInfo>,
    /// Those that are complete, and so can be called.
    functions: Vec<Function>,
    /// What dominates the current block.
    scope: Vec<Item>,
    flow: Flow,
    body: OpenFunction,
}

#[derive(Clone)]
enum Item {
    Variable(Variable),
    /// With the instruction that computes it, if that can be repeated.
    Value(Id, Ty, Option<String>),
    Counter(loops::Counter),
    /// An index into a table, the same for all invocations that get here together.
    Uniform(Id),
    /// One that may differ between them.
    Varying(Id),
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
struct OpenFunction {
    result: Option<Ty>,
    /// A local integer that takes up what is read from resources.
    sum: Id,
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

    /// Decides for a resource: one time in `usual` if that is the focus, and more seldom if not.
    fn wants_resource(&mut self, usual: u32) -> bool {
        self.choices.one_in(if self.focus == Focus::Resources { usual } else { 8 * usual })
    }

    /// How deep the expression of a statement may be, where other programs allow `usual`.
    fn depth(&self, usual: u32) -> u32 {
        if self.focus == Focus::Resources { usual / 2 } else { usual }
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
