//! Capabilities, extensions and versions: what the grammar asks for each opcode and enumerant.

use crate::prelude::*;
use spirula_spirv::grammar::{Category, Enumerant, Requirements};
use std::fmt::Display;

/// Any of these lets a module declare 16-bit types, to store and convert them.
pub(crate) const STORAGE_16: &[Capability] = &[
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::StorageInputOutput16,
    Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
];

pub(crate) const STORAGE_8: &[Capability] = &[
    Capability::StorageBuffer8BitAccess,
    Capability::UniformAndStorageBuffer8BitAccess,
    Capability::StoragePushConstant8,
    Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
];

/// Whether the module's version has it, and the module a capability for it: the usual case.
#[inline]
fn is_core(cx: &Cx, requires: &Requirements) -> bool {
    let capabilities = requires.capabilities();
    requires.last_version().is_none()
        && requires.first_version().is_some_and(|first| first <= cx.version)
        && (capabilities.is_empty() || cx.has_any(capabilities))
}

#[inline(never)]
pub(crate) fn opcode(cx: &Cx, op: Op) -> Check {
    if is_core(cx, &op.info().requires) { Ok(()) } else { other_opcode(cx, op) }
}

#[inline(never)]
fn other_opcode(cx: &Cx, op: Op) -> Check {
    use Op::*;
    ensure!(
        !matches!(
            op,
            ImageSparseSampleProjImplicitLod
                | ImageSparseSampleProjExplicitLod
                | ImageSparseSampleProjDrefImplicitLod
                | ImageSparseSampleProjDrefExplicitLod
        ),
        "{op} is reserved, and must not be used"
    );
    let requires = &op.info().requires;
    let amd_group = (GroupIAddNonUniformAMD..=GroupSMaxNonUniformAMD).contains(&op);
    if !(amd_group && cx.has_extension("SPV_AMD_shader_ballot")) {
        enabled(cx, requires.capabilities(), &op)?;
    }
    // An instruction that has a capability is available wherever that capability is.
    if requires.capabilities().is_empty()
        || matches!(op, TerminateInvocation | AtomicCompareExchangeWeak)
    {
        available(cx, requires, &op)?;
    }
    Ok(())
}

/// Checks the operands that are not ids, and remembers some that passed: a module repeats a few.
#[derive(Default)]
pub(crate) struct Enumerants([Option<(Kind, u32)>; 32]);

impl Enumerants {
    #[inline]
    pub fn check(&mut self, cx: &Cx, inst: Inst, kind: Kind, word: u32) -> Check {
        let passed = &mut self.0[(kind as usize * 11 + word as usize % 256) % 32];
        if *passed != Some((kind, word)) {
            operand(cx, inst, kind, word)?;
            // In an extended instruction the verdict also depends on the set.
            if !matches!(inst.op(), Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
                *passed = Some((kind, word));
            }
        }
        Ok(())
    }
}

#[inline(never)]
fn operand(cx: &Cx, inst: Inst, kind: Kind, mut bits: u32) -> Check {
    match kind.category() {
        Category::ValueEnum => {
            kind.enumerant(bits).map_or(Ok(()), |row| enumerant(cx, inst, kind, row))
        }
        Category::BitEnum => {
            while bits != 0 {
                if let Some(row) = kind.enumerant(bits & bits.wrapping_neg()) {
                    enumerant(cx, inst, kind, row)?;
                }
                bits &= bits - 1;
            }
            Ok(())
        }
        _ if kind == Kind::LiteralExtInstInteger => {
            let checked = inst.ext_inst().filter(|(set, _)| !set.is_debug_info() || cx.is_strict());
            match checked.and_then(|(set, number)| set.instruction(number)) {
                Some(row) => enabled(cx, row.requires.capabilities(), &Named(None, row)),
                None => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

/// Prints an enumerant, only when a message needs it.
struct Named(Option<Kind>, &'static Enumerant);

impl Display for Named {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "the {} {}", self.0.map_or("instruction", Kind::name), self.1.name())
    }
}

#[inline]
fn enumerant(cx: &Cx, inst: Inst, kind: Kind, row: &'static Enumerant) -> Check {
    // Vulkan asks more for this decoration than the grammar does.
    let is_rounding = (kind, row.value) == (Kind::Decoration, Decoration::FPRoundingMode.0);
    if !is_rounding && is_core(cx, &row.requires) {
        Ok(())
    } else {
        other_enumerant(cx, inst, kind, row)
    }
}

#[inline(never)]
fn other_enumerant(cx: &Cx, inst: Inst, kind: Kind, row: &'static Enumerant) -> Check {
    let capabilities = match kind {
        // The grammar lists what a capability implies, not what it needs.
        Kind::Capability => &[],
        // Front ends declare these in gl_PerVertex whether or not the shader uses them.
        Kind::BuiltIn
            if matches!(
                BuiltIn(row.value),
                BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance
            ) =>
        {
            &[]
        }
        Kind::GroupOperation
            if row.value <= GroupOperation::ExclusiveScan.0
                && cx.has_extension("SPV_AMD_shader_ballot") =>
        {
            &[]
        }
        Kind::Decoration if Decoration(row.value) == Decoration::FPRoundingMode => {
            if cx.is_vulkan() { STORAGE_16 } else { &[] }
        }
        _ if inst.op() == Op::ExtInst && kind != Kind::StorageClass => &[],
        _ => row.requires.capabilities(),
    };
    enabled(cx, capabilities, &Named(Some(kind), row))?;
    available(cx, &row.requires, &Named(Some(kind), row))
}

#[inline]
fn enabled(cx: &Cx, capabilities: &[Capability], what: &dyn Display) -> Check {
    ensure!(
        capabilities.is_empty() || cx.has_any(capabilities),
        "{what} needs one of the capabilities {capabilities:?}"
    );
    Ok(())
}

#[inline]
fn available(cx: &Cx, requires: &Requirements, what: &dyn Display) -> Check {
    if let Some(last) = requires.last_version() {
        ensure!(cx.version <= last, "{what} exists only up to SPIR-V {last}");
    }
    let first = requires.first_version();
    if first.is_some_and(|first| first <= cx.version)
        || requires.extensions().any(|name| cx.has_extension(name))
    {
        return Ok(());
    }
    let extensions = requires.extensions().map(|name| format!("the extension {name}"));
    let ways: Vec<_> =
        first.map(|first| format!("SPIR-V {first}")).into_iter().chain(extensions).collect();
    ensure!(ways.is_empty(), "{what} needs {}", ways.join(" or "));
    Ok(())
}

/// The minor version that an extension needs, where modules are held to it.
fn first_minor_version(extension: &str) -> u8 {
    match extension.strip_prefix("SPV_").unwrap_or_default() {
        "KHR_vulkan_memory_model" | "QCOM_cooperative_matrix_conversion" => 3,
        "KHR_workgroup_memory_explicit_layout"
        | "EXT_mesh_shader"
        | "NV_shader_invocation_reorder"
        | "EXT_shader_invocation_reorder"
        | "NV_cluster_acceleration_structure"
        | "NV_linear_swept_spheres"
        | "QCOM_image_processing"
        | "QCOM_image_processing2"
        | "KHR_opacity_micromap" => 4,
        _ => 0,
    }
}

pub(crate) fn extension(cx: &Cx, inst: Inst) -> Check {
    let name = inst.string_arg(usize::from(inst.op() != Op::Extension));
    let minor = first_minor_version(&name);
    ensure!(cx.is_version_from(minor), "the extension {name} needs SPIR-V 1.{minor}");
    Ok(())
}

pub(crate) fn import(cx: &Cx, inst: Inst) -> Check {
    let set = cx.module.ext_set(inst.result_id()).unwrap_or(ExtSet::Unknown);
    ensure!(set != ExtSet::Unknown, "{:?} is not a known instruction set", inst.string_arg(0));
    ensure!(
        !set.is_non_semantic()
            || cx.is_version_from(6)
            || cx.has_extension("SPV_KHR_non_semantic_info"),
        "a NonSemantic set needs SPIR-V 1.6 or the extension SPV_KHR_non_semantic_info"
    );
    Ok(())
}

pub(crate) fn memory_model(cx: &Cx) -> Check {
    let has_vulkan_model = cx.has(Capability::VulkanMemoryModel);
    ensure!(
        !has_vulkan_model || cx.memory_model == MemoryModel::Vulkan,
        "the capability VulkanMemoryModel is only for the memory model Vulkan"
    );
    let declares_matrices = || {
        cx.globals().any(|inst| {
            (inst.op(), inst.arg(0)) == (Op::Capability, Capability::CooperativeMatrixKHR.0)
        })
    };
    ensure!(
        has_vulkan_model
            || !(cx.has(Capability::Shader)
                && cx.has(Capability::CooperativeMatrixKHR)
                && declares_matrices()),
        "a shader with the capability CooperativeMatrixKHR needs the capability VulkanMemoryModel"
    );
    Ok(())
}
