//! Capabilities, extensions, entry points and execution modes.

use crate::{Args, Global, Globals, Value, Views, view};
use spirula_spirv::{Capability, ExecutionMode, ExecutionModel, FunctionControl, Op};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub model: ExecutionModel,
    pub function: Global,
    pub name: crate::Span,
    /// Export leaves out variables that are removed.
    pub interface: Vec<Global>,
    /// The condition of an `OpConditionalEntryPointINTEL`.
    pub condition: Option<Global>,
}

/// An `OpExecutionMode` or `OpExecutionModeId`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mode {
    pub op: Op,
    pub function: Global,
    pub mode: ExecutionMode,
    pub args: Args,
}

/// A header instruction without a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub op: Op,
    pub args: Vec<Value>,
}

/// Recursion follows the grammar's implications, which are a few deep.
fn implies(declared: Capability, wanted: Capability) -> bool {
    let implied = declared.info().map_or(&[][..], |info| info.requires.capabilities());
    declared == wanted || implied.iter().any(|&next| implies(next, wanted))
}

impl Globals {
    /// Whether the module declares or implies a capability. Ask once per pass, not per instruction.
    pub fn has_capability(&self, wanted: Capability) -> bool {
        self.capabilities.iter().any(|&declared| implies(declared, wanted))
    }

    /// Declares a capability, unless it is declared already. Returns whether it is new.
    pub fn add_capability(&mut self, capability: Capability) -> bool {
        let new = !self.capabilities.contains(&capability);
        self.capabilities.extend(new.then_some(capability));
        new
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
    }

    /// Returns whether it is new.
    pub fn add_extension(&mut self, name: &str) -> bool {
        let new = !self.has_extension(name);
        self.extensions.extend(new.then(|| name.to_owned()));
        new
    }

    /// Whether a function is marked `DontInline`.
    pub fn forbids_inlining(&self, function: Global) -> bool {
        self[function].as_function().function_control().contains(FunctionControl::DontInline)
    }

    /// Clears a function's `DontInline`.
    pub fn allow_inlining(&mut self, function: Global) {
        let old = self[function].as_function().function_control().0;
        let new = old & !FunctionControl::DontInline.0;
        self[function].args[view::Function::FUNCTION_CONTROL] = Value::Literal(new);
    }

    /// Whether control flow must be structured.
    pub fn is_structured(&self) -> bool {
        self.has_capability(Capability::Shader)
    }

    /// Whether some entry point has this execution mode.
    pub fn has_mode(&self, mode: ExecutionMode) -> bool {
        self.modes.iter().any(|declared| declared.mode == mode)
    }
}
