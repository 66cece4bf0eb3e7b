//! What a pass is told, and what it may tell the user.

mod settled;

pub use settled::Settled;

use super::budget::Budget;
use super::options::Options;
use crate::tools::live_inputs::LiveInputs;
use rustc_hash::FxHashSet;
use spirula_analysis::Legality;
use spirula_ir::{Function, Globals, Module};
use spirula_spirv::Version;

/// Why a pass cannot apply to a module, for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub String);

/// What the running recipe is after. A pass on its own has [`Goal::Speed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Speed,
    /// Nothing may grow the module.
    Size,
    /// The module may be illegal HLSL output; make it valid first.
    Legalize,
}

/// What was done to a loop or a block, or what stood in the way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The transformation, such as `fusion`.
    pub pass: &'static str,
    /// `loop` or `block`.
    pub subject: &'static str,
    /// The function's name, or its id.
    pub function: String,
    /// The id of the block, or of the loop's header, in the input.
    pub header: Option<u32>,
    /// The source file and line.
    pub source: Option<(String, u32)>,
    pub applied: bool,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct Context {
    pub options: Options,
    pub goal: Goal,
    pub budget: Budget,
    /// Current during a function pass. A module pass gets one for the module as it found it.
    pub legality: Legality,
    /// The count of edits to the globals that `legality` was made at.
    legality_made_at: u64,
    /// The value given with the running flag, which the table of passes has checked.
    pub argument: Option<String>,
    pub remarks: Vec<Remark>,
    pub warnings: Vec<String>,
    /// The same, to look up: a pass may warn about every line of a shader.
    warned: FxHashSet<String>,
    /// What `--analyze-live-input` has found.
    pub live_inputs: Option<LiveInputs>,
    /// Present while a recipe works on one function.
    pub settled: Option<Settled>,
}

impl Context {
    pub fn new(module: &Module, options: Options) -> Context {
        let legality = options.legality(&module.globals);
        Context {
            budget: Budget::new(module, &options),
            options,
            goal: Goal::Speed,
            legality,
            legality_made_at: module.globals.edits(),
            argument: None,
            remarks: Vec::new(),
            warnings: Vec::new(),
            warned: FxHashSet::default(),
            live_inputs: None,
            settled: None,
        }
    }

    /// Makes a new [`Context::legality`] if the globals have been edited. That knows nothing of calls.
    pub fn refresh_legality(&mut self, g: &Globals) {
        if self.legality_made_at != g.edits() {
            (self.legality, self.legality_made_at) = (self.options.legality(g), g.edits());
        }
    }

    /// Runs an edit that does not bear on the legality, such as one that adds debug information.
    /// [`Context::refresh_legality`], which walks all globals, takes no notice of it.
    pub fn keeping_legality(&mut self, g: &mut Globals, edit: impl FnOnce(&mut Globals)) {
        let is_current = self.legality_made_at == g.edits();
        edit(g);
        if is_current {
            self.legality_made_at = g.edits();
        }
    }

    /// The running flag's value as a number.
    pub fn number(&self) -> Option<u32> {
        self.argument.as_ref()?.parse().ok()
    }

    /// Raises the module's version to what `feature` needs, if the target environment has that.
    pub fn require_version(
        &self,
        g: &mut Globals,
        version: Version,
        feature: &str,
    ) -> Result<(), Refusal> {
        let env = self.options.env;
        if g.version < version && env.version < version {
            return Err(Refusal(format!(
                "{feature} needs SPIR-V {version}, which {} lacks",
                env.name
            )));
        }
        g.version = g.version.max(version);
        Ok(())
    }

    /// Adds a warning, unless it was given already.
    pub fn warn(&mut self, message: String) {
        if self.warned.insert(message.clone()) {
            self.warnings.push(message);
        }
    }
}

/// What a [`Remark`] calls a function: its name, or its id.
pub fn function_name(f: &Function, g: &Globals) -> String {
    g.text(g[f.global].name).unwrap_or_else(|| format!("%{}", g[f.global].id))
}

#[cfg(test)]
mod tests {
    use super::*;
    use spirula_ir::GlobalData;
    use spirula_spirv::Op;

    fn start() -> (Globals, Context) {
        let text = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450";
        let words = spirula_spirv::text::assemble(text).unwrap();
        let module = Module::import(&spirula_spirv::Module::parse(&words).unwrap()).unwrap();
        let context = Context::new(&module, Options::default());
        (module.globals, context)
    }

    #[test]
    fn keeping_the_legality_hides_only_its_own_edit() {
        let (mut g, mut context) = start();
        let add = |g: &mut Globals| _ = g.add(GlobalData::new(Op::TypeStruct, None, &[]));
        context.keeping_legality(&mut g, add);
        assert_eq!(context.legality_made_at, g.edits());
        add(&mut g);
        context.keeping_legality(&mut g, add);
        assert_ne!(context.legality_made_at, g.edits());
    }

    #[test]
    fn warnings_come_once_and_in_order() {
        let (_, mut context) = start();
        ["b", "a", "b"].into_iter().for_each(|message| context.warn(message.into()));
        assert_eq!(context.warnings, ["b", "a"]);
    }
}
