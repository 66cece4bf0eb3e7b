//! Cooperative matrices. One is an array in each lane of a subgroup, so that all instructions on
//! single components work as they do on arrays; see [`Matrix`].

use super::{Compiler, Value};
use crate::error::{Result, Stop};
use crate::program::{Action, Arg, Cooperative, Matrix, SUBGROUP_SIZE, Storage};
use crate::types::{Packing, Shape, TypeId, TypeInfo, byte_size};
use spirula_spirv::{
    CooperativeMatrixLayout, CooperativeMatrixOperands, Id, Inst, Op, Scope, Views, view,
};

/// Devices offer at most 64. This bounds the time of one product.
const MAX_SIDE: u64 = 256;

impl Compiler<'_> {
    /// The rows and columns of a type, if it is a cooperative matrix.
    pub(super) fn matrix_size(&self, ty: TypeId) -> Option<[u64; 2]> {
        if ty as usize >= self.first_function {
            return None;
        }
        let inst = self.module.inst(ty as usize);
        let is_matrix =
            matches!(inst.op(), Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV);
        if !is_matrix {
            return None;
        }
        let matrix = inst.as_type_cooperative_matrix();
        Some([matrix.rows(), matrix.columns()].map(|id| self.constant_scalar(id).unwrap_or(0)))
    }

    pub(super) fn matrix_type(&self, inst: Inst) -> Result<TypeInfo, Op> {
        let matrix = inst.as_type_cooperative_matrix();
        let (element, inner) = self.inner(matrix.component_type(), inst)?;
        let size = self.matrix_size(inst.index() as TypeId).ok_or(inst.op())?;
        if size.contains(&0) {
            return Err(TypeInfo::NO_LENGTH);
        }
        if self.constant_scalar(matrix.scope()) != Some(Scope::Subgroup.0.into())
            || size.iter().any(|&side| side > MAX_SIDE)
            || !matches!(inner.shape, Shape::Scalar { .. })
        {
            return Err(inst.op());
        }
        let slots = ((size[0] * size[1]) as u32).div_ceil(SUBGROUP_SIZE);
        let shape = Shape::Array { element, count: Some(slots), stride: 0 };
        Ok(TypeInfo { shape, slots, scalar: inner.scalar, depth: 1, blocks: 0 })
    }

    fn matrix(&self, value: Value) -> Result<Matrix> {
        let [rows, columns] = self.matrix_size(value.ty).ok_or_else(Stop::malformed)?;
        Ok(Matrix { arg: self.as_arg(value), rows: rows as u32, columns: columns as u32 })
    }

    pub(super) fn cooperative(&mut self, inst: Inst) -> Result<()> {
        use Op::*;
        let work = match inst.op() {
            CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV => {
                let length = self.literal(self.len(self.ty(inst.arg(0))?).into())?;
                return self.gather(inst, [(length, 1)]);
            }
            CooperativeMatrixLoadKHR | CooperativeMatrixLoadNV => {
                let result = self.result(inst)?;
                Cooperative::Load(self.matrix(result)?, self.storage(inst, 1)?)
            }
            CooperativeMatrixStoreKHR | CooperativeMatrixStoreNV => {
                let value = self.value(inst.arg(view::CooperativeMatrixStore::OBJECT))?;
                Cooperative::Store(self.matrix(value)?, self.storage(inst, 2)?)
            }
            CooperativeMatrixMulAddKHR | CooperativeMatrixMulAddNV => return self.mul_add(inst),
            op => return Err(Stop::unsupported(op)),
        };
        self.emit(Action::Cooperative(Box::new(work)));
        Ok(())
    }

    /// The layout and the stride are the two arguments from `first`, in either order.
    fn storage(&mut self, inst: Inst, first: usize) -> Result<Storage> {
        let is_khr =
            matches!(inst.op(), Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR);
        let [layout, stride]: [Id; 2] =
            if is_khr { [first, first + 1] } else { [first + 1, first] }.map(|at| inst.arg(at));
        let layout =
            self.constant_scalar(layout).map(|layout| CooperativeMatrixLayout(layout as u32));
        let column_major = match layout {
            Some(CooperativeMatrixLayout::RowMajorKHR) => false,
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => true,
            _ => return Err(Stop::unsupported("this layout of a cooperative matrix")),
        };
        let id = inst.arg(view::CooperativeMatrixLoad::POINTER);
        let (pointer, ty) = (self.value(id)?, self.pointee(id)?);
        let scalar_bytes = byte_size(self.program.types[ty].scalar);
        let spread = match self.view(pointer, ty)?.packing {
            Packing::Explicit => None,
            Packing::SHARED => Some(scalar_bytes),
            Packing::Dense(_) => return Err(Stop::malformed()),
        };
        let stride = if stride == 0 { Arg::NONE } else { self.arg(stride)? };
        let unit = scalar_bytes * u64::from(self.len(ty));
        Ok(Storage { pointer: pointer.slot, stride, unit, spread, column_major })
    }

    fn mul_add(&mut self, inst: Inst) -> Result<()> {
        use view::CooperativeMatrixMulAdd as At;
        let values = [
            self.value(inst.arg(At::A))?,
            self.value(inst.arg(At::B))?,
            self.value(inst.arg(At::C))?,
            self.result(inst)?,
        ];
        let [a, b, c, to] = values.map(|value| self.matrix(value));
        let [a, b, c, to] = [a?, b?, c?, to?];
        let size = (a.rows, b.columns);
        if a.columns != b.rows || (c.rows, c.columns) != size || (to.rows, to.columns) != size {
            return Err(Stop::malformed());
        }
        // KHR's form has a bit for each matrix, in this order, and NVIDIA's goes by the types.
        let (types, flags) = (
            &self.program.types,
            CooperativeMatrixOperands(inst.arg(At::COOPERATIVE_MATRIX_OPERANDS)),
        );
        let signed = [0, 1, 2, 3].map(|at| match inst.op() {
            Op::CooperativeMatrixMulAddKHR => flags.0 >> at & 1 != 0,
            _ => types.is_signed(types.without_arrays(values[at].ty)),
        });
        let saturates = flags.contains(CooperativeMatrixOperands::SaturatingAccumulationKHR);
        let work = Cooperative::MulAdd { matrices: [a, b, c, to], signed, saturates };
        self.emit(Action::Cooperative(Box::new(work)));
        self.round(inst, to.arg, false)
    }
}
