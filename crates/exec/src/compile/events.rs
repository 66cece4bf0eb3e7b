//! The instructions that are [events](crate::events), and ray queries.

use super::{Compiler, Value, globals};
use crate::error::{Result, Stop};
use crate::inputs::mix;
use crate::program::{Action, Field, Signal, Slot};
use crate::types::{Packing, Shape, TypeId, TypeInfo, View};
use spirula_scalar::Type;
use spirula_spirv::{FunctionControl, Id, Inst, Op, StorageClass, Views, view};

pub fn is_event(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        EmitVertex
            | EmitStreamVertex
            | EndPrimitive
            | EndStreamPrimitive
            | SetMeshOutputsEXT
            | WritePackedPrimitiveIndices4x8NV
            | ReportIntersectionKHR
    ) || has_payload(op)
        || ends_invocation(op)
}

fn has_payload(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        TraceRayKHR
            | TraceRayMotionNV
            | TraceNV
            | TraceMotionNV
            | ExecuteCallableKHR
            | ExecuteCallableNV
    )
}

fn ends_invocation(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        EmitMeshTasksEXT
            | IgnoreIntersectionKHR
            | IgnoreIntersectionNV
            | TerminateRayKHR
            | TerminateRayNV
    )
}

impl Compiler<'_> {
    pub(super) fn event(&mut self, inst: Inst) -> Result<()> {
        let (op, mut ids) = (inst.op(), inst.args());
        let mut payload = None;
        if let (true, Some((&last, rest))) = (has_payload(op), ids.split_last()) {
            let pointer = self.payload(op, last)?;
            let ty = self.pointee(pointer)?;
            let contents = self.temporary(self.program.types.supported(ty).map(|_| ty)?)?;
            self.load(pointer, contents)?;
            (payload, ids) = (Some((pointer, contents)), rest);
        }
        // The fourth operand of `OpEmitMeshTasksEXT` is its payload, which counts as an output.
        let count = if op == Op::EmitMeshTasksEXT { 3 } else { ids.len() };
        let mut values =
            ids.iter().take(count).map(|&id| self.value(id)).collect::<Result<Vec<_>>>()?;
        values.extend(payload.map(|(_, contents)| contents));
        let operands = self.fields_of(values)?;
        let result = (inst.type_id() != 0).then(|| self.result(inst)).transpose()?;
        let replies = match result.or(payload.map(|(_, contents)| contents)) {
            Some(value) => self.scalars_of(value)?,
            None => Vec::new(),
        };
        self.emit(Action::Signal(Signal { op, is_pure: false, operands, replies }.into()));
        if ends_invocation(op) {
            self.emit(Action::Kill);
        }
        payload.map_or(Ok(()), |(pointer, contents)| self.store(pointer, contents))
    }

    /// A call of a function that is linked in later. Its name is the first operand, as a number.
    pub(super) fn imported_call(&mut self, inst: Inst, function: Inst) -> Result<()> {
        let mut values = vec![self.import_name(function)?];
        for &id in inst.as_function_call().arguments() {
            values.push(self.value(id)?);
        }
        let result = self.result(inst)?;
        let (operands, replies) = (self.fields_of(values)?, self.scalars_of(result)?);
        // Only the address of a buffer means the same in two modules.
        let is_local = |ty: TypeId| matches!(self.program.types[ty].shape, Shape::Pointer { class, .. } if class != StorageClass::CrossWorkgroup);
        let is_address = |ty: TypeId| !matches!(self.program.types[ty].shape, Shape::Scalar { .. });
        if operands.iter().any(|operand| is_local(operand.2))
            || replies.iter().any(|reply| is_address(reply.1))
        {
            return Err(Stop::unsupported(
                "an imported function that takes or gives such a pointer",
            ));
        }
        let is_pure = function
            .as_function()
            .function_control()
            .intersects(FunctionControl::Pure | FunctionControl::Const);
        if !is_pure {
            self.program.stage.allow_events();
        }
        self.emit(Action::Signal(Signal { op: inst.op(), is_pure, operands, replies }.into()));
        Ok(())
    }

    fn import_name(&mut self, function: Inst) -> Result<Value> {
        if let Some(value) = self.values[function.index()] {
            return Ok(value);
        }
        let name = self.decorated(function.result_id()).linkage;
        let name = self
            .module
            .inst(name.ok_or_else(Stop::malformed)? as usize)
            .string_arg(view::Decorate::PARAMETERS);
        let slot = self.literal(name.bytes().fold(0, |hash, byte| mix(hash, byte.into())))?;
        let ty = self.program.types.add(TypeInfo::leaf(Shape::Scalar { signed: false }, Type::I64));
        Ok(*self.values[function.index()].insert(Value { ty, slot, view: None, known: None }))
    }

    fn fields_of(&mut self, values: Vec<Value>) -> Result<Vec<(Field, Slot, TypeId)>> {
        let mut fields = Vec::new();
        for (operand, value) in (0..).zip(values) {
            let scalars = (0..).zip(self.scalars_of(value)?);
            fields.extend(
                scalars.map(|(scalar, (slot, ty))| (Field::Operand { operand, scalar }, slot, ty)),
            );
        }
        Ok(fields)
    }

    fn scalars_of(&mut self, value: Value) -> Result<Vec<(Slot, TypeId)>> {
        self.spend(self.len(value.ty))?;
        let (view, mut scalars) = (View::new(value.ty, Packing::REGISTERS), Vec::new());
        let mut visit = |slot, ty| scalars.push((slot as Slot, ty));
        self.program.types.for_each_scalar(view, value.slot.into(), &mut visit);
        Ok(scalars)
    }

    /// The variable that the last operand stands for: NVIDIA's older forms give its location.
    fn payload(&mut self, op: Op, operand: Id) -> Result<Id> {
        let class = match op {
            Op::TraceNV | Op::TraceMotionNV => StorageClass::RayPayloadKHR,
            Op::ExecuteCallableNV => StorageClass::CallableDataKHR,
            _ => return Ok(operand),
        };
        let location = self.constant_scalar(operand).ok_or_else(Stop::malformed)? as u32;
        // The search is paid for like memory, which keeps it from taking quadratic time.
        self.spend(self.first_function as u32 / 8)?;
        let mut candidates = globals(self.module).filter(|inst| {
            inst.op() == Op::Variable && self.decorated(inst.result_id()).location == Some(location)
        });
        // An incoming payload may have a location too, and be passed on.
        let incoming = match op {
            Op::ExecuteCallableNV => StorageClass::IncomingCallableDataKHR,
            _ => StorageClass::IncomingRayPayloadKHR,
        };
        let own =
            candidates.clone().find(|variable| variable.as_any_variable().storage_class() == class);
        let found = own.or_else(|| {
            candidates.find(|variable| variable.as_any_variable().storage_class() == incoming)
        });
        let missing = || Stop::invalid(format_args!("no payload has the location {location}"));
        found.map(Inst::result_id).ok_or_else(missing)
    }

    pub(super) fn ray_query(&mut self, inst: Inst) -> Result<()> {
        let operation = self.operation(inst, 0, inst.args())?;
        self.emit(Action::RayQuery(operation));
        Ok(())
    }
}
