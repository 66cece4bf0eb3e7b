//! Decorations and types.

use super::{Compiler, args_from, globals};
use crate::error::{Result, Stop};
use crate::machine::RAY_QUERY_SLOTS;
use crate::qualifiers::Qualifiers;
use crate::types::{Decorations, Image, MAX_TYPE_DEPTH, Member, Shape, TypeId, TypeInfo};
use rustc_hash::FxHashMap;
use spirula_scalar::Type;
use spirula_spirv::{
    AccessQualifier, BuiltIn, Decoration, Dim, FPRoundingMode, FunctionParameterAttribute, Id,
    Inst, Op, Views, view,
};

/// A length that specialization makes larger is taken to be negative.
const MAX_COMPUTED_LENGTH: u64 = i32::MAX as u64;

impl Decorations {
    fn add(&mut self, decoration: u32, value: u32) {
        self.qualifiers = self.qualifiers.with(Qualifiers::of(Decoration(decoration)));
        match Decoration(decoration) {
            Decoration::DescriptorSet => self.set = value,
            Decoration::Binding => self.binding = value,
            Decoration::Location => self.location = Some(value),
            Decoration::Component => self.component = value,
            Decoration::Index => self.blend_index = value,
            Decoration::BuiltIn => self.built_in = Some(BuiltIn(value)),
            Decoration::SpecId => self.spec_id = Some(value),
            Decoration::Offset => self.offset = value,
            Decoration::ArrayStride | Decoration::MatrixStride => self.stride = value,
            Decoration::RowMajor => self.row_major = true,
            Decoration::Block => self.block = true,
            Decoration::BufferBlock => (self.block, self.buffer_block) = (true, true),
            Decoration::NonWritable => self.non_writable = true,
            Decoration::NonUniform => self.non_uniform = true,
            Decoration::Uniform | Decoration::UniformId => self.uniform = true,
            Decoration::NoContraction => self.precise = true,
            Decoration::RelaxedPrecision => self.relaxed = true,
            Decoration::FPRoundingMode => self.rounding = Some(FPRoundingMode(value)),
            Decoration::SaturatedConversion
            | Decoration::SaturatedToLargestFloat8NormalConversionEXT => self.saturates = true,
            Decoration::FuncParamAttr => {
                self.non_writable |= value == FunctionParameterAttribute::NoWrite.0
            }
            Decoration::CPacked => self.packed = true,
            Decoration::PerTaskNV => self.per_task = true,
            Decoration::PerViewNV => self.per_view = true,
            _ => {}
        }
    }
}

impl Compiler<'_> {
    /// Reads everything before the first function.
    pub(super) fn declarations(&mut self) -> Result<()> {
        // For each decoration group, the last value of each of its decorations.
        let mut groups = FxHashMap::<Id, FxHashMap<u32, u32>>::default();
        let is_kernel = self.program.stage.is_kernel;
        for inst in globals(self.module) {
            let mut decorate = |target, decoration, value| {
                self.decorations.entry(target).or_default().add(decoration, value);
            };
            let [a, b, c, d] = [0, 1, 2, 3].map(|at| inst.arg(at));
            match inst.op() {
                Op::Decorate
                    if self.module.def(a).is_some_and(|a| a.op() == Op::DecorationGroup) =>
                {
                    groups.entry(a).or_default().insert(b, c);
                }
                Op::Decorate if b == Decoration::LinkageAttributes.0 => {
                    self.decorations.entry((a, None)).or_default().linkage =
                        Some(inst.index() as u32);
                }
                Op::Decorate => decorate((a, None), b, c),
                Op::DecorateId if b == Decoration::UniformId.0 => decorate((a, None), b, c),
                Op::MemberDecorate => decorate((a, Some(b)), c, d),
                op @ (Op::GroupDecorate | Op::GroupMemberDecorate) => {
                    for target in args_from(inst, view::GroupDecorate::TARGETS)
                        .chunks(if op == Op::GroupDecorate { 1 } else { 2 })
                    {
                        for (&decoration, &value) in groups.get(&a).into_iter().flatten() {
                            decorate((target[0], target.get(1).copied()), decoration, value);
                        }
                    }
                }
                Op::Variable | Op::UntypedVariableKHR if is_kernel => {
                    self.declare_kernel_variable(inst)?
                }
                Op::Variable | Op::UntypedVariableKHR => self.declare_resource(inst),
                op if inst.type_id() != 0 => self.declare_constant(inst, op)?,
                op if op.is_type() => {
                    let mut info = self.type_info(inst);
                    if is_kernel {
                        info = info.and_then(|info| self.lay_out(inst, info));
                    }
                    let info = info.unwrap_or_else(TypeInfo::unsupported);
                    self.program.types.declare(inst.index() as TypeId, info);
                }
                _ => {}
            }
        }
        match self.module.def(self.source.function()) {
            Some(function) if function.op() == Op::Function => Ok(()),
            _ => Err(Stop::malformed().at(self.source.entry.index() as u32)),
        }
    }

    /// A type that was declared earlier, or the opcode that makes it unsupported.
    pub(super) fn inner(&self, id: Id, outer: Inst) -> Result<(TypeId, &TypeInfo), Op> {
        let ty = self.module.def_index(id).ok_or(outer.op())? as TypeId;
        match self.program.types[ty].shape {
            Shape::Unsupported(op) if op != Op::Nop => Err(op),
            Shape::Unsupported(_) | Shape::Void => Err(outer.op()),
            _ if self.program.types[ty].depth >= MAX_TYPE_DEPTH => Err(outer.op()),
            _ => Ok((ty, &self.program.types[ty])),
        }
    }

    fn type_info(&self, inst: Inst) -> Result<TypeInfo, Op> {
        let op = inst.op();
        let leaf = TypeInfo::leaf;
        let scalar = |ty: Option<Type>, signed| Ok(leaf(Shape::Scalar { signed }, ty.ok_or(op)?));
        let stride = self.decorated(inst.result_id()).stride;
        match op {
            Op::TypeVoid => Ok(TypeInfo { slots: 0, ..leaf(Shape::Void, Type::I32) }),
            Op::TypeBool => scalar(Some(Type::Bool), false),
            Op::TypeInt => {
                scalar(Type::int(inst.as_type_int().width()), inst.as_type_int().signedness() != 0)
            }
            Op::TypeFloat => scalar(Type::of_float_operands(inst.args()), true),
            Op::TypeSampler
            | Op::TypeAccelerationStructureKHR
            | Op::TypeBufferEXT
            | Op::TypeEvent => Ok(leaf(Shape::Handle, Type::I64)),
            Op::TypeRayQueryKHR => {
                Ok(TypeInfo { slots: RAY_QUERY_SLOTS, ..leaf(Shape::RayQuery, Type::I64) })
            }
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => self.matrix_type(inst),
            Op::TypeSampledImage => {
                Ok(self.inner(inst.as_type_sampled_image().image_type(), inst)?.1.clone())
            }
            Op::TypeImage => {
                let image = inst.as_type_image();
                let (dim, arrayed) = (image.dim(), image.arrayed() != 0);
                let (storage, texel) = if self.program.stage.is_kernel {
                    let access = image.access_qualifier().unwrap_or(AccessQualifier::ReadOnly);
                    let written = self.kernel.texel.filter(|_| access != AccessQualifier::ReadOnly);
                    (written.is_some(), written.unwrap_or(0))
                } else {
                    (
                        image.sampled() == 2 && dim != Dim::SubpassData,
                        self.inner(image.sampled_type(), inst)?.0,
                    )
                };
                Ok(leaf(Shape::Image(Image { texel, dim, arrayed, storage }), Type::I64))
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let pointee = self
                    .module
                    .def_index(inst.arg(view::TypePointer::POINTEE_TYPE))
                    .map(|index| index as TypeId);
                let class = inst.as_type_any_pointer().storage_class();
                Ok(leaf(Shape::Pointer { class, pointee, stride }, Type::I64))
            }
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => {
                self.sequence(inst, stride)
            }
            Op::TypeStruct => self.structure(inst),
            _ => Err(op),
        }
    }

    /// Like [`Self::inner`], but also accepts a pointer that is declared later.
    fn contained(&self, id: Id, outer: Inst) -> Result<(TypeId, &TypeInfo), Op> {
        static POINTER: TypeInfo = TypeInfo::leaf(Shape::Handle, Type::I64);
        match self.module.def(id) {
            Some(def) if def.op() == Op::TypePointer => Ok((def.index() as TypeId, &POINTER)),
            _ => self.inner(id, outer),
        }
    }

    fn sequence(&self, inst: Inst, stride: u32) -> Result<TypeInfo, Op> {
        let (element, inner) = self.contained(inst.arg(0), inst)?;
        let (shape, count) = match (inst.op(), inst.arg(1), &inner.shape) {
            (Op::TypeVector, count @ 1..=16, Shape::Scalar { .. }) => {
                (Shape::Vector { element, count }, count)
            }
            (Op::TypeMatrix, count @ 1..=4, Shape::Vector { .. }) => {
                (Shape::Matrix { element, count }, count)
            }
            (Op::TypeRuntimeArray, ..) => (Shape::Array { element, count: None, stride }, u32::MAX),
            (Op::TypeArray, length, _) => {
                let is_specialized =
                    self.module.def(length).is_some_and(|def| def.op().is_spec_constant());
                let count = match *self.constant(length).ok_or(Op::TypeArray)? {
                    [Some(count @ 1..=MAX_COMPUTED_LENGTH)] => count as u32,
                    _ if is_specialized => return Err(TypeInfo::NO_LENGTH),
                    [Some(count @ 1..=0xffff_ffff)] => count as u32,
                    _ => return Err(Op::TypeArray),
                };
                (Shape::Array { element, count: Some(count), stride }, count)
            }
            (op, ..) => return Err(op),
        };
        let [slots, blocks] = [inner.slots, inner.blocks].map(|each| each.saturating_mul(count));
        Ok(TypeInfo { shape, slots, scalar: inner.scalar, depth: inner.depth + 1, blocks })
    }

    /// The first constant that leaves an array or a cooperative matrix without a length.
    pub(super) fn bad_length(&self) -> Option<Id> {
        let mut lengths = globals(self.module).flat_map(|inst| match inst.op() {
            Op::TypeArray => args_from(inst, view::TypeArray::LENGTH),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => inst
                .args()
                .get(view::TypeCooperativeMatrix::ROWS..=view::TypeCooperativeMatrix::COLUMNS)
                .unwrap_or(&[]),
            _ => &[],
        });
        let is_bad = |&&id: &&Id| {
            self.constant(id).is_some_and(|value| !matches!(value, [Some(1..=MAX_COMPUTED_LENGTH)]))
        };
        lengths.find(is_bad).copied()
    }

    fn structure(&self, inst: Inst) -> Result<TypeInfo, Op> {
        let (mut members, mut slots, mut depth, mut scalar) = (Vec::new(), 0u32, 0, None);
        for (index, &id) in (0..).zip(inst.args()) {
            let (ty, inner) = self.contained(id, inst)?;
            let decorations = self.decorations.get(&(inst.result_id(), Some(index)));
            let decorations = decorations.copied().unwrap_or_default();
            members.push(Member { ty, first_slot: slots, decorations });
            slots = slots.saturating_add(inner.slots);
            depth = depth.max(inner.depth + 1);
            scalar.get_or_insert(inner.scalar);
        }
        let blocks = self.decorated(inst.result_id()).block.into();
        let scalar = scalar.unwrap_or_default();
        Ok(TypeInfo { shape: Shape::Struct(members), slots, scalar, depth, blocks })
    }
}
