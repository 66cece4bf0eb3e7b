//! What a module's capabilities and modes allow.

use spirula_ir::{Annotation, Globals, Traits};
use spirula_spirv::{AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, Op};

#[derive(Clone, Copy, Debug)]
pub struct Features {
    /// Control flow must be structured.
    pub structured: bool,
    /// Float results must stay bit-exact: asked for, a Kernel module, float controls are set, or an
    /// output is `Invariant`.
    pub strict_floats: bool,
    /// Pointers are addresses, as in OpenCL: any pointer is an ordinary value.
    pub physical_addressing: bool,
    pub variable_pointers: bool,
    pub variable_pointers_storage_buffer: bool,
    /// Only merge blocks, continue targets, loop headers and case targets may have several
    /// predecessors, and which invocations run together is observable.
    pub maximal_reconvergence: bool,
    /// An invocation can turn into a helper while it runs.
    pub demotes: bool,
    /// Some vector's length is an id, so its lanes cannot be counted.
    pub long_vectors: bool,
    /// The 8- and 16-bit types that may only be loaded, stored, copied and converted.
    pub storage_only: Traits,
    /// Every entry point is of a stage that ESSL 1.00 has.
    pub only_essl_stages: bool,
    /// Some stage makes positions or depths, or feeds one that does. A library may be linked into one.
    pub decides_depth: bool,
}

impl Features {
    pub fn new(g: &Globals, strict_floats: bool) -> Features {
        use ExecutionMode as Mode;
        let controls_floats = g.modes.iter().any(|declared| {
            matches!(
                declared.mode,
                Mode::DenormPreserve
                    | Mode::DenormFlushToZero
                    | Mode::SignedZeroInfNanPreserve
                    | Mode::RoundingModeRTE
                    | Mode::RoundingModeRTZ
                    | Mode::FPFastMathDefault
                    | Mode::ContractionOff
            )
        });
        // Other shaders must get the same bits, and a rewrite depends on the code around it.
        let is_invariant = |annotation: &Annotation| annotation.kind == Decoration::Invariant;
        let has_invariant = g.iter().any(|(_, data)| data.annotations.iter().any(is_invariant));
        let small = [
            (Capability::Int8, Traits::INT8),
            (Capability::Int16, Traits::INT16),
            (Capability::Float16, Traits::FLOAT16),
        ];
        // No capability implies one of these three.
        let storage_only =
            small.into_iter().filter(|row| !g.capabilities.contains(&row.0)).map(|row| row.1);
        let structured = g.is_structured();
        let variable_pointers = g.capabilities.contains(&Capability::VariablePointers);
        Features {
            structured,
            strict_floats: strict_floats || controls_floats || has_invariant || !structured,
            physical_addressing: matches!(
                g.addressing_model,
                AddressingModel::Physical32 | AddressingModel::Physical64
            ),
            variable_pointers,
            variable_pointers_storage_buffer: variable_pointers
                || g.capabilities.contains(&Capability::VariablePointersStorageBuffer),
            maximal_reconvergence: g.has_mode(Mode::MaximallyReconvergesKHR),
            demotes: g.capabilities.contains(&Capability::DemoteToHelperInvocation),
            long_vectors: g.iter().any(|(_, data)| data.op == Op::TypeVectorIdEXT),
            storage_only: storage_only.fold(Traits::NONE, Traits::or),
            only_essl_stages: has_only_essl_stages(g),
            decides_depth: decides_depth(g),
        }
    }
}

fn has_only_essl_stages(g: &Globals) -> bool {
    let stages = [ExecutionModel::Vertex, ExecutionModel::Fragment];
    !g.entry_points.is_empty() && g.entry_points.iter().all(|entry| stages.contains(&entry.model))
}

fn decides_depth(g: &Globals) -> bool {
    use ExecutionModel as M;
    let is_before_raster = |model| {
        matches!(model, M::Vertex | M::TessellationControl | M::TessellationEvaluation)
            || matches!(model, M::Geometry | M::TaskEXT | M::MeshEXT | M::TaskNV | M::MeshNV)
    };
    g.entry_points.iter().any(|entry| is_before_raster(entry.model))
        || g.has_mode(ExecutionMode::DepthReplacing)
        || g.has_capability(Capability::Linkage)
}
