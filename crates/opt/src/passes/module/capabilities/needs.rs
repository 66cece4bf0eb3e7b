//! What a module may depend on. Where any one of several capabilities would do, all count: the
//! grammar lists them the same way where an instruction needs two, or one for each stage.

use super::{descriptors, pointers};
use crate::prelude::{FxHashMap, FxHashSet, Globals, Op, Shape, StorageClass, Traits};
use spirula_spirv::grammar::{Category, Requirements};
use spirula_spirv::{
    BuiltIn, Capability as C, Class, Dim, GroupOperation, ImageFormat, Inst, Kind, Module, Scope,
    Views, view,
};

/// The capability that lets 16-bit values, and the one that lets 8-bit values, be in a storage class.
const SMALL_STORAGE: [(StorageClass, C, Option<C>); 9] = {
    use StorageClass as S;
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
        (
            S::Workgroup,
            C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            Some(C::WorkgroupMemoryExplicitLayout8BitAccessKHR),
        ),
    ]
};

/// A ray's flags are computed, and the geometry that it may meet is not in the module.
const OF_ANY_RAY: &[C] = &[
    C::RayTraversalPrimitiveCullingKHR,
    C::RayTracingOpacityMicromapKHR,
    C::RayTracingSpheresGeometryNV,
    C::RayTracingLinearSweptSpheresGeometryNV,
    C::RayTracingClusterAccelerationStructureNV,
    C::RayTracingDisplacementMicromapNV,
];

/// These allow more types, layouts and conversions in the instructions of cooperative matrices.
const OF_ANY_COOPERATIVE_MATRIX: &[C] = &[
    C::BFloat16CooperativeMatrixKHR,
    C::CooperativeMatrixConversionsEXT,
    C::CooperativeMatrixConversionsNV,
    C::CooperativeMatrixLayoutsARM,
    C::Float8CooperativeMatrixEXT,
    C::Int4CooperativeMatrixINTEL,
];

/// Without one of these, Vulkan has no `Subgroup` scope.
const OF_SUBGROUP_SCOPE: &[C] = &[
    C::GroupNonUniform,
    C::GroupNonUniformPartitionedEXT,
    C::SubgroupBallotKHR,
    C::SubgroupVoteKHR,
];

#[derive(Default)]
pub(super) struct Needs {
    capabilities: FxHashSet<C>,
    pub extensions: FxHashSet<&'static str>,
}

impl Needs {
    pub fn of(module: &Module, g: &Globals) -> Needs {
        let mut needs = Needs::default();
        for inst in module.insts().filter(|inst| inst.op() != Op::Capability) {
            needs.add_operation(inst, g);
            needs.add_operands(inst, g);
            needs.add_declaration(inst);
            needs.add_image_access(inst);
            needs.capabilities.extend(pointers::variable_pointers(inst));
        }
        needs.capabilities.extend(descriptors::indexing(module));
        needs.add_if(pointers::mixes_buffers(module), &[C::VariablePointers]);
        if pointers::has_workgroup_layout(module) {
            needs.add(&[C::WorkgroupMemoryExplicitLayoutKHR]);
        }
        needs.add_small_types(g);
        needs
    }

    pub fn may_need(&self, capability: C) -> bool {
        self.capabilities.contains(&capability)
    }

    fn add(&mut self, capabilities: &[C]) {
        self.capabilities.extend(capabilities);
    }

    fn add_if(&mut self, condition: bool, capabilities: &[C]) {
        self.add(if condition { capabilities } else { &[] });
    }

    fn add_extensions(&mut self, inst: Inst, requires: &Requirements) {
        if requires.first_version().is_none_or(|first| inst.module().header.version < first) {
            self.extensions.extend(requires.extensions());
        }
    }

    fn add_required(&mut self, inst: Inst, requires: &Requirements) {
        self.add(requires.capabilities());
        self.add_extensions(inst, requires);
    }

    fn add_operation(&mut self, inst: Inst, g: &Globals) {
        let requires = &inst.op().info().requires;
        let listed = requires.capabilities();
        // The validators accept any of those listed, so a module may have declared another.
        match exact_capability(inst).filter(|&exact| g.has_capability(exact)) {
            Some(exact) => self.add(&[exact]),
            None => self.add(listed),
        }
        self.add_extensions(inst, requires);
        if let Some(info) = inst.ext_inst().and_then(|(set, number)| set.instruction(number)) {
            self.add_required(inst, &info.requires);
        }
        let of_rays = [
            C::RayQueryKHR,
            C::RayTracingKHR,
            C::ShaderInvocationReorderNV,
            C::ShaderInvocationReorderEXT,
        ];
        self.add_if(listed.iter().any(|it| of_rays.contains(it)), OF_ANY_RAY);
        if listed.contains(&C::DotProduct) {
            let is_packed =
                inst.module().type_of(inst.arg(0)).is_some_and(|it| it.op() == Op::TypeInt);
            self.add_if(is_packed, &[C::DotProductInput4x8BitPacked]);
            self.add_if(!is_packed, &[C::DotProductInput4x8Bit, C::DotProductInputAll]);
        }
        let is_clustered = inst.op() == Op::GroupNonUniformRotateKHR && inst.args().len() > 3;
        self.add_if(is_clustered, &[C::GroupNonUniformClustered]);
        self.add_if(inst.op() == Op::Dot, &[C::BFloat16DotProductKHR]);
        // Long vectors also allow one that is constructed from a single other.
        let is_vector =
            || inst.module().def(inst.type_id()).is_some_and(|ty| ty.op() == Op::TypeVector);
        let is_copy = inst.op() == Op::CompositeConstruct && inst.args().len() == 1 && is_vector();
        self.add_if(is_copy, &[C::LongVectorEXT]);
        if inst.op().info().class == Class::Atomic {
            self.add_atomic(inst);
        } else if inst.op() == Op::CopyMemorySized {
            self.add_sized_copy(inst);
        }
    }

    /// A size that is no multiple of four accesses small values, though it names no such type.
    fn add_sized_copy(&mut self, inst: Inst) {
        let size = inst.module().def(inst.as_copy_memory_sized().size());
        if size.is_none_or(|size| size.op() != Op::Constant || size.arg(0) % 4 != 0) {
            self.add(&[C::Int8, C::Int16, C::Float16]);
            for (_, for_16, for_8) in SMALL_STORAGE {
                self.capabilities.extend(for_8.into_iter().chain([for_16]));
            }
        }
    }

    fn add_atomic(&mut self, inst: Inst) {
        let module = inst.module();
        let stored = || module.type_of(*inst.args().last()?);
        let Some(ty) = module.def(inst.type_id()).or_else(stored) else { return };
        let adds_or_compares =
            matches!(inst.op(), Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT);
        self.add(match (ty.op(), ty.arg(0)) {
            (Op::TypeInt, 64) => &[C::Int64Atomics],
            (Op::TypeVector | Op::TypeVectorIdEXT, _) => &[C::AtomicFloat16VectorNV],
            _ if adds_or_compares => &[],
            // A float that is only loaded, stored or exchanged has no capability of its own.
            (Op::TypeFloat, 16) => &[C::AtomicFloat16AddEXT, C::AtomicFloat16MinMaxEXT],
            (Op::TypeFloat, 64) => &[C::AtomicFloat64AddEXT, C::AtomicFloat64MinMaxEXT],
            _ => &[],
        });
    }

    fn add_operands(&mut self, inst: Inst, g: &Globals) {
        for operand in inst.operands() {
            let constant = || {
                let def = inst.module().def(operand.word());
                def.filter(|def| def.op() == Op::Constant).map(|def| def.arg(0))
            };
            let (kind, word) = match operand.kind {
                Kind::IdScope => (Kind::Scope, constant()),
                Kind::IdMemorySemantics => (Kind::MemorySemantics, constant()),
                kind => (kind, Some(operand.word())),
            };
            match word {
                Some(word) => self.add_enumerants(inst, g, kind, word),
                // It may be anything, and only cooperative matrices allow a shader that.
                None => {
                    self.add(&[C::CooperativeMatrixKHR, C::CooperativeMatrixNV, C::AtomicStorage]);
                    self.add(&[C::VulkanMemoryModelDeviceScope]);
                    self.add(OF_SUBGROUP_SCOPE);
                }
            }
        }
    }

    fn add_enumerants(&mut self, inst: Inst, g: &Globals, kind: Kind, word: u32) {
        let is_mask = kind.category() == Category::BitEnum;
        let value = (kind.category() == Category::ValueEnum).then_some(word);
        let bits = (0..if is_mask { 32 } else { 0 }).map(|at| word & 1 << at).filter(|&it| it != 0);
        for info in bits.chain(value).filter_map(|value| kind.enumerant(value)) {
            // A subgroup instruction's own capability may be one that allows its scan too.
            let is_needed_anyway = |it: &C| self.may_need(*it) && g.has_capability(*it);
            if kind != Kind::GroupOperation
                || !info.requires.capabilities().iter().any(is_needed_anyway)
            {
                self.add_required(inst, &info.requires);
            }
        }
        self.add(match kind {
            Kind::Scope if Scope(word) == Scope::Device => &[C::VulkanMemoryModelDeviceScope],
            // Subgroup instructions bring a capability that gives them their scope.
            Kind::Scope if Scope(word) == Scope::Subgroup && !is_subgroup_operation(inst) => {
                OF_SUBGROUP_SCOPE
            }
            Kind::BuiltIn if BuiltIn(word) == BuiltIn::PointSize => {
                &[C::TessellationPointSize, C::GeometryPointSize]
            }
            // Early revisions of SPIR-V asked for it.
            Kind::BuiltIn if BuiltIn(word) == BuiltIn::SampleMask => &[C::SampleRateShading],
            Kind::StorageClass if StorageClass(word) == StorageClass::AtomicCounter => {
                &[C::AtomicStorageOps]
            }
            // It lets an entry point have several blocks, even if none names its bank.
            Kind::StorageClass if StorageClass(word) == StorageClass::PushConstant => {
                &[C::PushConstantBanksNV]
            }
            _ => &[],
        });
    }

    fn add_declaration(&mut self, inst: Inst) {
        self.add(match (inst.op(), inst.args()) {
            (Op::TypeInt, [4, ..]) => &[C::Int4TypeINTEL],
            (Op::TypeInt, [8, ..]) => &[C::Int8],
            (Op::TypeInt, [16, ..]) => &[C::Int16],
            (Op::TypeInt, [64, ..]) => &[C::Int64],
            (Op::TypeFloat, [16, ..]) => &[C::Float16, C::Float16Buffer, C::Float16ImageAMD],
            (Op::TypeFloat, [64, ..]) => &[C::Float64],
            (Op::TypeVector, [_, 2..=4]) => &[],
            (Op::TypeVector | Op::TypeVectorIdEXT, _) => &[C::Vector16, C::LongVectorEXT],
            (Op::TypeCooperativeMatrixKHR, _) => OF_ANY_COOPERATIVE_MATRIX,
            (Op::TypeSampler, _) => &[C::ImageBasic],
            (Op::TypeImage, _) => &[C::ImageBasic, C::ImageReadWrite, C::ImageMipmap],
            _ => &[],
        });
        if let (Op::TypeImage, &[texel, dim, _, arrayed, multisampled, sampled, ..]) =
            (inst.op(), inst.args())
        {
            let (dim, is_arrayed, is_storage) = (Dim(dim), arrayed == 1, sampled != 1);
            let texel = inst.module().def(texel).map(|ty| (ty.op(), ty.arg(0)));
            self.add_if(texel == Some((Op::TypeInt, 64)), &[C::Int64ImageEXT]);
            self.add_if(dim == Dim::Cube && is_arrayed, &[C::SampledCubeArray]);
            if is_storage {
                self.add_if(dim == Dim::Cube && is_arrayed, &[C::ImageCubeArray]);
                self.add_if(dim == Dim::Dim1D, &[C::Image1D]);
                self.add_if(dim == Dim::Rect, &[C::ImageRect]);
                self.add_if(dim == Dim::Buffer, &[C::ImageBuffer]);
                self.add_if(multisampled == 1, &[C::StorageImageMultisample]);
                self.add_if(multisampled == 1 && is_arrayed, &[C::ImageMSArray]);
            }
        }
    }

    fn add_image_access(&mut self, inst: Inst) {
        let lacks_format = || {
            inst.module().type_of(inst.arg(0)).is_none_or(|image| {
                ImageFormat(image.arg(view::TypeImage::IMAGE_FORMAT)) == ImageFormat::Unknown
                    && Dim(image.arg(view::TypeImage::DIM)) != Dim::SubpassData
            })
        };
        let has_operands = || inst.operands().any(|it| it.kind == Kind::ImageOperands);
        match inst.op() {
            Op::ImageRead | Op::ImageSparseRead => {
                self.add_if(lacks_format(), &[C::StorageImageReadWithoutFormat]);
                self.add_if(has_operands(), &[C::ImageReadWriteLodAMD]);
            }
            Op::ImageWrite => {
                self.add_if(lacks_format(), &[C::StorageImageWriteWithoutFormat]);
                self.add_if(has_operands(), &[C::ImageReadWriteLodAMD]);
            }
            // Vulkan allows a gather no offset at all without the feature.
            Op::ImageGather
            | Op::ImageDrefGather
            | Op::ImageSparseGather
            | Op::ImageSparseDrefGather
            | Op::ImageGatherQCOM => {
                self.add_if(has_operands(), &[C::ImageGatherExtended, C::ImageGatherBiasLodAMD]);
            }
            _ => {}
        }
    }

    fn add_small_types(&mut self, g: &Globals) {
        let declared = g.types().map(|(ty, _)| g.traits(ty)).fold(Traits::NONE, Traits::or);
        let mut held: FxHashMap<StorageClass, Traits> = FxHashMap::default();
        for (ty, _) in g.types() {
            let Shape::Pointer { class, pointee } = g.shape(ty) else { continue };
            let traits = held.entry(class).or_default();
            *traits = traits.or(pointee.map_or(declared, |pointee| g.traits(pointee)));
        }
        // Without its arithmetic, only a storage capability allows a small type to be declared.
        let storage_only = spirula_analysis::Features::new(g, false).storage_only;
        for (class, for_16, for_8) in SMALL_STORAGE {
            // Floats of other encodings, and cooperative vectors, may have either width.
            let needs = |small: Traits| {
                held.get(&class).is_some_and(|held| held.has(small.or(Traits::EXOTIC)))
                    || (declared.has(small) && storage_only.has(small))
            };
            let needs_16 = needs(Traits::INT16) || needs(Traits::FLOAT16);
            self.capabilities.extend(needs_16.then_some(for_16));
            self.capabilities.extend(for_8.filter(|_| needs(Traits::INT8)));
        }
    }
}

fn is_subgroup_operation(inst: Inst) -> bool {
    let is_core = |listed: &C| {
        listed.info().is_some_and(|it| it.requires.capabilities().contains(&C::GroupNonUniform))
    };
    inst.op().info().requires.capabilities().iter().any(is_core)
}

/// The one capability that an instruction needs, of several that the grammar lists for it.
fn exact_capability(inst: Inst) -> Option<C> {
    let ty = || inst.module().def(inst.type_id());
    let by_width = |[half, single, double]: [C; 3]| match ty().map(|ty| (ty.op(), ty.arg(0)))? {
        (Op::TypeFloat, 16) => Some(half),
        (Op::TypeFloat, 32) => Some(single),
        (Op::TypeFloat, 64) => Some(double),
        _ => None,
    };
    match inst.op() {
        Op::AtomicFAddEXT => {
            by_width([C::AtomicFloat16AddEXT, C::AtomicFloat32AddEXT, C::AtomicFloat64AddEXT])
        }
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => by_width([
            C::AtomicFloat16MinMaxEXT,
            C::AtomicFloat32MinMaxEXT,
            C::AtomicFloat64MinMaxEXT,
        ]),
        Op::PtrAccessChain => match StorageClass(ty()?.arg(view::TypeAnyPointer::STORAGE_CLASS)) {
            StorageClass::PhysicalStorageBuffer => Some(C::PhysicalStorageBufferAddresses),
            StorageClass::StorageBuffer => Some(C::VariablePointersStorageBuffer),
            _ => None,
        },
        op if op.info().requires.capabilities().contains(&C::GroupNonUniformArithmetic) => {
            Some(match GroupOperation(inst.arg(view::GroupArithmetic::OPERATION)) {
                GroupOperation::Reduce
                | GroupOperation::InclusiveScan
                | GroupOperation::ExclusiveScan => C::GroupNonUniformArithmetic,
                GroupOperation::ClusteredReduce => C::GroupNonUniformClustered,
                _ => C::GroupNonUniformPartitionedEXT,
            })
        }
        _ => None,
    }
}
