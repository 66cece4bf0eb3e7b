//! What sets one kind of entry point apart from another. No other module looks at an execution
//! model.

use crate::error::{Result, Stop};
use spirula_spirv::{ExecutionModel, StorageClass};

/// The invocations that run together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Team {
    /// Its size is the module's, and a dispatch has one or more.
    #[default]
    Workgroup,
    /// One invocation for each output vertex. They read the same inputs and have barriers.
    Patch,
    /// Neighbouring fragments: they have derivatives and helpers, and can be discarded.
    Quad,
    /// A few vertices, primitives or rays, each with inputs of its own.
    Strangers,
}

/// When the output variables are handed on, and by whom.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outputs {
    #[default]
    None,
    /// By each invocation at its end.
    Own,
    /// By an instruction: with each vertex, or each reported intersection.
    Emitted,
    /// By the team at its end. All its invocations see the same variables.
    Shared,
}

/// Where the variables of a storage class are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// In registers, like the next three.
    Private,
    Input,
    Output,
    /// The caller's data, which is both an input and an output.
    Payload,
    /// In memory without a layout, like the next.
    SharedOutput,
    Workgroup,
    Descriptors,
    /// In memory, with a layout.
    Memory,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stage {
    pub team: Team,
    pub outputs: Outputs,
    /// Whether it has instructions that are [events](crate::events).
    pub has_events: bool,
    /// OpenCL's: it has arguments, pointers to bytes, and control flow without structure.
    pub is_kernel: bool,
    model: ExecutionModel,
}

impl Stage {
    pub fn of(model: ExecutionModel) -> Result<Stage> {
        use ExecutionModel as M;
        let (team, outputs, has_events) = match model {
            M::GLCompute | M::Kernel => (Team::Workgroup, Outputs::None, false),
            M::Vertex | M::TessellationEvaluation => (Team::Strangers, Outputs::Own, false),
            M::Fragment => (Team::Quad, Outputs::Own, false),
            M::TessellationControl => (Team::Patch, Outputs::Shared, false),
            M::Geometry | M::IntersectionKHR => (Team::Strangers, Outputs::Emitted, true),
            M::TaskEXT | M::MeshEXT | M::TaskNV | M::MeshNV => {
                (Team::Workgroup, Outputs::Shared, true)
            }
            M::RayGenerationKHR | M::AnyHitKHR | M::ClosestHitKHR | M::MissKHR | M::CallableKHR => {
                (Team::Strangers, Outputs::Own, true)
            }
            _ => return Err(Stop::unsupported(format_args!("{model} entry points"))),
        };
        Ok(Stage { team, outputs, has_events, is_kernel: model == M::Kernel, model })
    }

    /// For an entry point that turns out to call an imported function.
    pub fn allow_events(&mut self) {
        self.has_events = true;
        if self.outputs == Outputs::None {
            self.outputs = Outputs::Own;
        }
    }

    pub fn is_fragment(self) -> bool {
        self.team == Team::Quad
    }

    pub fn has_workgroups(self) -> bool {
        self.team == Team::Workgroup
    }

    /// Whether all invocations of a team read the same values from their inputs, built-ins aside.
    pub fn shares_inputs(self) -> bool {
        matches!(self.team, Team::Workgroup | Team::Patch)
    }

    /// Whether the outermost array of an input or output is over vertices or primitives, unless it
    /// is decorated as belonging to the patch or the task.
    pub fn is_arrayed(self, class: StorageClass) -> bool {
        use ExecutionModel as M;
        match self.model {
            M::TessellationControl => true,
            M::TessellationEvaluation | M::Geometry => class == StorageClass::Input,
            M::MeshEXT | M::MeshNV => class == StorageClass::Output,
            _ => false,
        }
    }

    pub fn home(self, class: StorageClass) -> Home {
        use StorageClass as C;
        match class {
            C::Input => Home::Input,
            _ if self.is_kernel => Home::Memory,
            C::Function | C::Private | C::RayPayloadKHR | C::CallableDataKHR => Home::Private,
            C::IncomingRayPayloadKHR | C::IncomingCallableDataKHR => Home::Payload,
            C::HitAttributeKHR if self.model == ExecutionModel::IntersectionKHR => Home::Output,
            C::HitAttributeKHR => Home::Input,
            C::TaskPayloadWorkgroupEXT if self.model == ExecutionModel::MeshEXT => Home::Input,
            C::TaskPayloadWorkgroupEXT => Home::SharedOutput,
            C::Output if self.outputs == Outputs::Shared => Home::SharedOutput,
            C::Output => Home::Output,
            C::Workgroup => Home::Workgroup,
            C::UniformConstant => Home::Descriptors,
            _ => Home::Memory,
        }
    }
}
