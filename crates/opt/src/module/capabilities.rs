//! Removes capabilities that nothing needs, and the extensions that only they needed.
//!
//! Many capabilities allow something that the grammar does not show, such as indexing an array of
//! descriptors. So only those in [`TRIMMED`] can go: for each, the grammar and [`Needs`] cover every use.

use crate::prelude::*;
use spirula_spirv::grammar::{Category, Requirements};
use spirula_spirv::{self as spirv, Capability, Dim, GroupOperation, ImageFormat, Kind, Scope};
use std::collections::BTreeSet;

const TRIMMED: &[Capability] = {
    use Capability as C;
    &[
        C::ClipDistance,
        C::ComputeDerivativeGroupLinearKHR,
        C::ComputeDerivativeGroupQuadsKHR,
        C::CullDistance,
        C::DemoteToHelperInvocation,
        C::DerivativeControl,
        C::DrawParameters,
        C::Float16,
        C::Float64,
        C::FragmentShaderPixelInterlockEXT,
        C::FragmentShaderSampleInterlockEXT,
        C::FragmentShaderShadingRateInterlockEXT,
        C::Geometry,
        C::GroupNonUniform,
        C::GroupNonUniformArithmetic,
        C::GroupNonUniformBallot,
        C::GroupNonUniformClustered,
        C::GroupNonUniformPartitionedEXT,
        C::GroupNonUniformQuad,
        C::GroupNonUniformShuffle,
        C::GroupNonUniformShuffleRelative,
        C::GroupNonUniformVote,
        C::Groups,
        C::ImageMSArray,
        C::ImageQuery,
        C::Int16,
        C::Int64,
        C::Int8,
        C::InterpolationFunction,
        C::MinLod,
        C::MultiView,
        C::PhysicalStorageBufferAddresses,
        C::QuadControlKHR,
        C::RayQueryKHR,
        C::RayTracingKHR,
        C::ShaderClockKHR,
        C::SparseResidency,
        C::StorageBuffer16BitAccess,
        C::StorageBuffer8BitAccess,
        C::StorageImageReadWithoutFormat,
        C::StorageImageWriteWithoutFormat,
        C::StorageInputOutput16,
        C::StoragePushConstant16,
        C::StoragePushConstant8,
        C::Tessellation,
        C::UniformAndStorageBuffer16BitAccess,
        C::UniformAndStorageBuffer8BitAccess,
        C::VulkanMemoryModelDeviceScope,
    ]
};

/// The capability that lets 16-bit values, and the one that lets 8-bit values, be in a storage class.
const SMALL_STORAGE: [(StorageClass, Capability, Option<Capability>); 8] = {
    use {Capability as C, StorageClass as S};
    let buffer8 = Some(C::StorageBuffer8BitAccess);
    [
        (S::StorageBuffer, C::StorageBuffer16BitAccess, buffer8),
        (S::PhysicalStorageBuffer, C::StorageBuffer16BitAccess, buffer8),
        (S::ShaderRecordBufferKHR, C::StorageBuffer16BitAccess, buffer8),
        (
            S::Uniform,
            C::UniformAndStorageBuffer16BitAccess,
            Some(C::UniformAndStorageBuffer8BitAccess),
        ),
        // For a `BufferBlock`.
        (S::Uniform, C::StorageBuffer16BitAccess, None),
        (S::PushConstant, C::StoragePushConstant16, Some(C::StoragePushConstant8)),
        (S::Input, C::StorageInputOutput16, None),
        (S::Output, C::StorageInputOutput16, None),
    ]
};

/// What a module may depend on. Where any one of several would do, all count.
#[derive(Default)]
struct Needs {
    capabilities: FxHashSet<Capability>,
    extensions: FxHashSet<&'static str>,
}

pub fn trim_capabilities(module: &mut Module, _: &mut Context) -> Result<bool, Refusal> {
    // What a module is linked with may count on its capabilities.
    if module.globals.has_capability(Capability::Linkage) {
        return Ok(false);
    }
    let (mut needs, declared) = (Needs::default(), module.globals.capabilities.clone());
    super::words::with_words(module, |words| {
        words.insts().for_each(|inst| needs.add_inst(inst, &declared))
    })?;
    let g = &mut module.globals;
    needs.add_small_types(g);
    let is_needed = |at: &Capability| !TRIMMED.contains(at) || needs.capabilities.contains(at);
    let mut removed: Vec<Capability>;
    (g.capabilities, removed) = g.capabilities.iter().partition(|at| is_needed(at));
    let changed = !removed.is_empty();
    // What a removed capability implied must now be declared, or go as well.
    let (mut next, mut unused) = (0, BTreeSet::new());
    while let Some(requires) = removed.get(next).and_then(|at| at.info()).map(|at| at.requires) {
        unused.extend(requires.extensions());
        for implied in requires.capabilities() {
            if !is_needed(implied) {
                removed.push(*implied);
            } else if !g.has_capability(*implied) {
                g.add_capability(*implied);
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
    let imports = g.iter().filter(|(_, data)| data.op == Op::ExtInstImport);
    let imports: Vec<String> = imports.map(|(import, _)| g.string(import)).collect();
    g.extensions.retain(|name| {
        !unused.contains(&**name) || needs.extensions.contains(&**name) || imports.contains(name)
    });
    Ok(changed)
}

impl Needs {
    fn add(&mut self, requires: &Requirements) {
        self.capabilities.extend(requires.capabilities());
        self.extensions.extend(requires.extensions());
    }

    fn add_inst(&mut self, inst: spirv::Inst, declared: &[Capability]) {
        if inst.op() == Op::Capability {
            return;
        }
        if let Some(capability) = subgroup_arithmetic(inst).filter(|at| declared.contains(at)) {
            self.capabilities.insert(capability);
            return;
        }
        self.add(&inst.op().info().requires);
        if let Some(info) = inst.ext_inst().and_then(|(set, number)| set.instruction(number)) {
            self.add(&info.requires);
        }
        self.capabilities.extend(beyond_grammar(inst));
        for operand in inst.operands() {
            let (kind, word) = (operand.kind, operand.word());
            let values: SmallVec<[u32; 4]> = match kind.category() {
                Category::ValueEnum => [word].into_iter().collect(),
                Category::BitEnum => {
                    (0..32).map(|at| word & 1 << at).filter(|&bit| bit != 0).collect()
                }
                _ => SmallVec::new(),
            };
            values
                .into_iter()
                .filter_map(|at| kind.enumerant(at))
                .for_each(|at| self.add(&at.requires));
            let is_other_scope =
                |def: spirv::Inst| def.op() == Op::Constant && Scope(def.arg(0)) != Scope::Device;
            if kind == Kind::IdScope && !inst.module().def(word).is_some_and(is_other_scope) {
                self.capabilities.insert(Capability::VulkanMemoryModelDeviceScope);
            }
        }
    }

    fn add_small_types(&mut self, g: &Globals) {
        let declared = g.iter().map(|(ty, _)| g.traits(ty)).fold(Traits::NONE, Traits::or);
        let mut held: FxHashMap<StorageClass, Traits> = FxHashMap::default();
        for (ty, _) in g.iter() {
            let Shape::Pointer { class, pointee } = g.shape(ty) else { continue };
            let traits = held.entry(class).or_default();
            *traits = traits.or(pointee.map_or(declared, |pointee| g.traits(pointee)));
        }
        // Without its arithmetic, only a storage capability allows a small type to be declared.
        let storage_only = spirula_analysis::Features::new(g, false).storage_only;
        for (class, for_16, for_8) in SMALL_STORAGE {
            let needs = |small: Traits| {
                held.get(&class).is_some_and(|held| held.has(small))
                    || (declared.has(small) && storage_only.has(small))
            };
            let needs_16 = needs(Traits::INT16) || needs(Traits::FLOAT16);
            self.capabilities.extend(needs_16.then_some(for_16));
            self.capabilities.extend(for_8.filter(|_| needs(Traits::INT8)));
        }
    }
}

/// The one capability that a subgroup reduction or scan needs, of the three that the grammar lists.
fn subgroup_arithmetic(inst: spirv::Inst) -> Option<Capability> {
    let listed = inst.op().info().requires.capabilities();
    listed.contains(&Capability::GroupNonUniformArithmetic).then(|| {
        match GroupOperation(inst.arg(1)) {
            GroupOperation::Reduce
            | GroupOperation::InclusiveScan
            | GroupOperation::ExclusiveScan => Capability::GroupNonUniformArithmetic,
            GroupOperation::ClusteredReduce => Capability::GroupNonUniformClustered,
            _ => Capability::GroupNonUniformPartitionedEXT,
        }
    })
}

/// A capability that depends on an instruction's literals or on its operands' types.
fn beyond_grammar(inst: spirv::Inst) -> Option<Capability> {
    let lacks_format = || {
        inst.module().type_of(inst.arg(0)).is_none_or(|image| {
            ImageFormat(image.arg(6)) == ImageFormat::Unknown
                && Dim(image.arg(1)) != Dim::SubpassData
        })
    };
    Some(match (inst.op(), inst.args()) {
        (Op::TypeInt, [8, ..]) => Capability::Int8,
        (Op::TypeInt, [16, ..]) => Capability::Int16,
        (Op::TypeInt, [64, ..]) => Capability::Int64,
        (Op::TypeFloat, [16, ..]) => Capability::Float16,
        (Op::TypeFloat, [64, ..]) => Capability::Float64,
        (Op::TypeImage, [_, _, _, 1, 1, 0 | 2, ..]) => Capability::ImageMSArray,
        (Op::GroupNonUniformRotateKHR, [_, _, _, _]) => Capability::GroupNonUniformClustered,
        (Op::ImageRead | Op::ImageSparseRead, _) if lacks_format() => {
            Capability::StorageImageReadWithoutFormat
        }
        (Op::ImageWrite, _) if lacks_format() => Capability::StorageImageWriteWithoutFormat,
        _ => return None,
    })
}
