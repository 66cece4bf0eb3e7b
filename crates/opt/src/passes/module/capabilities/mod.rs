//! Removes capabilities that nothing needs, and the extensions that only they needed.
//!
//! The grammar shows most uses of a capability. The rest are rules of the specifications, in
//! [`needs`], [`descriptors`] and [`pointers`]. A capability that they do not cover is in [`KEPT`].

mod descriptors;
mod needs;
mod pointers;

use crate::prelude::*;
use needs::Needs;
use spirula_spirv::{Capability, Kind};
use std::collections::BTreeSet;

const KEPT: &[Capability] = {
    use Capability as C;
    &[
        // These say what kind of module it is.
        C::Shader,
        C::Kernel,
        C::Addresses,
        C::GraphARM,
        // Declaring one of these changes what other instructions mean, or what they may be given.
        C::ArbitraryPrecisionIntegersALTERA,
        C::BindlessTextureNV,
        C::DescriptorHeapEXT,
        C::FloatingPointModeINTEL,
        C::FunctionPointersINTEL,
        C::LongCompositesINTEL,
        C::MaskedGatherScatterINTEL,
        C::PoisonFreezeKHR,
        C::RoundedDivideSqrtINTEL,
        C::Shader64BitIndexingEXT,
        C::TileShadingQCOM,
        C::VectorAnyINTEL,
        C::VectorComputeINTEL,
        // The grammar does not list their uses, or has them as plain numbers.
        C::DebugInfoModuleINTEL,
        C::FPGALoopControlsALTERA,
        C::MultipleWaitQueuesQCOM,
        C::RayQueryProvisionalKHR,
        C::RayTracingProvisionalKHR,
        C::TextureBlockMatch2QCOM,
        C::TextureBlockMatchQCOM,
        C::TextureBoxFilterQCOM,
        C::TextureSampleWeightedQCOM,
    ]
};

/// Extensions that require another, which has capabilities. One that is required comes later.
/// Those of rays are left out: a shader that has any use for them needs their capabilities.
const REQUIRED_EXTENSIONS: &[(&str, &str)] = &[
    ("SPV_ARM_cooperative_matrix_layouts", "SPV_KHR_cooperative_matrix"),
    ("SPV_ARM_graph", "SPV_ARM_tensors"),
    ("SPV_EXT_descriptor_heap", "SPV_KHR_untyped_pointers"),
    ("SPV_EXT_ocp_microscaling_types", "SPV_EXT_float8"),
    ("SPV_EXT_shader_atomic_float16_add", "SPV_EXT_shader_atomic_float_add"),
    ("SPV_EXT_shader_invocation_reorder", "SPV_EXT_physical_storage_buffer"),
    ("SPV_EXT_shader_invocation_reorder", "SPV_KHR_physical_storage_buffer"),
    ("SPV_KHR_abort", "SPV_KHR_constant_data"),
    ("SPV_NV_cooperative_matrix", "SPV_KHR_vulkan_memory_model"),
    ("SPV_NV_cooperative_matrix_decode_vector", "SPV_NV_cooperative_matrix2"),
    ("SPV_NV_cooperative_matrix2", "SPV_KHR_cooperative_matrix"),
    ("SPV_NV_shader_invocation_reorder", "SPV_EXT_physical_storage_buffer"),
    ("SPV_NV_shader_invocation_reorder", "SPV_KHR_physical_storage_buffer"),
    ("SPV_QCOM_bfloat16_muladd", "SPV_KHR_bfloat16"),
    ("SPV_QCOM_cooperative_matrix_conversion", "SPV_KHR_cooperative_matrix"),
];

fn is_kept(capability: &Capability) -> bool {
    KEPT.contains(capability) || capability.info().is_none()
}

/// Whether it implies a needed capability that the module's version and extensions do not let it
/// declare directly.
fn stands_in(g: &Globals, needs: &Needs, capability: Capability) -> bool {
    let can_declare = |implied: Capability| {
        implied.info().map(|it| it.requires).is_some_and(|requires| {
            requires.first_version().is_some_and(|first| first <= g.version)
                || requires.extensions().any(|name| g.has_extension(name))
        })
    };
    let mut implied = capability.info().into_iter().flat_map(|it| it.requires.capabilities());
    implied.any(|&it| {
        ((is_kept(&it) || needs.may_need(it)) && !can_declare(it)) || stands_in(g, needs, it)
    })
}

pub fn trim_capabilities(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    // What a module is linked with may count on its capabilities, and so may a conditional one.
    let depends = [Capability::Linkage, Capability::SpecConditionalINTEL];
    if depends.into_iter().any(|it| module.globals.has_capability(it)) {
        return Ok(());
    }
    let mut needs = super::words::with_words(module, |words| Needs::of(words, &module.globals))?;
    let g = &mut module.globals;
    let mut removed: Vec<Capability>;
    let stays =
        |at: &&Capability| is_kept(at) || needs.may_need(**at) || stands_in(g, &needs, **at);
    (g.capabilities, removed) = g.capabilities.iter().partition(stays);
    // What a removed capability implied must now be declared, or go as well.
    let (mut next, mut unused) = (0, BTreeSet::new());
    while let Some(requires) = removed.get(next).and_then(|at| at.info()).map(|at| at.requires) {
        unused.extend(requires.extensions());
        for implied in requires.capabilities() {
            if g.has_capability(*implied) {
                continue;
            } else if is_kept(implied) || needs.may_need(*implied) {
                g.add_capability(*implied);
            } else {
                removed.push(*implied);
            }
        }
        next += 1;
    }
    for kept in Kind::Capability.enumerants() {
        if kept.requires.extensions().any(|name| unused.contains(name))
            && g.has_capability(Capability(kept.value))
        {
            needs.extensions.extend(kept.requires.extensions());
        }
    }
    for &(name, required) in REQUIRED_EXTENSIONS {
        if g.has_extension(name) && (!unused.contains(name) || needs.extensions.contains(name)) {
            needs.extensions.insert(required);
        }
    }
    let imports = g.iter().filter(|(_, data)| data.op == Op::ExtInstImport);
    let imports: Vec<String> = imports.map(|(import, _)| g.string(import)).collect();
    g.extensions.retain(|name| {
        !unused.contains(&**name) || needs.extensions.contains(&**name) || imports.contains(name)
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_capability_of_the_grammar_has_been_judged() {
        let values: BTreeSet<u32> =
            Kind::Capability.enumerants().iter().map(|it| it.value).collect();
        let advice =
            "a new capability needs a rule or a place in KEPT, unless the grammar shows every use";
        assert_eq!(values.len(), 303, "{advice}");
    }
}
