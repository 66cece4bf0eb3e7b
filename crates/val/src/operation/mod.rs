//! An instruction seen as an operation on values, so that most typing rules are one row:
//! `it.signature(FLOATS, &[RESULT, RESULT])`. Messages take operand names from the grammar.

mod shape;

pub(crate) use crate::prelude::*;
pub(crate) use shape::*;

/// Where a fault belongs: the module path of the family that states the rule.
type Family = &'static str;

/// Makes an [`Operation`] whose faults belong to the calling family.
macro_rules! operation {
    ($cx:expr, $inst:expr) => {
        $crate::operation::Operation::new(module_path!(), $cx, $inst)
    };
}

pub(crate) struct Operation<'a> {
    pub cx: &'a Cx<'a>,
    pub inst: Inst<'a>,
    /// Its argument words; for an extended instruction, those after the set and the number.
    pub args: &'a [u32],
    pub result: Ty<'a>,
    op: Op,
    family: Family,
}

impl<'a> Operation<'a> {
    #[inline(always)]
    pub fn new(family: Family, cx: &'a Cx<'a>, inst: Inst<'a>) -> Self {
        let (op, skipped) = match inst.op() {
            op @ (Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => (op, 2),
            Op::SpecConstantOp => (specialized_op(inst), 1),
            op => (op, 0),
        };
        Operation {
            cx,
            inst,
            args: &inst.args()[skipped..],
            result: cx.result_type(inst),
            op,
            family,
        }
    }

    /// For an `OpSpecConstantOp`, the operation that it names.
    pub fn op(&self) -> Op {
        self.op
    }

    /// One argument; 0 past the end.
    pub fn arg(&self, at: usize) -> u32 {
        self.args.get(at).copied().unwrap_or(0)
    }

    /// The type of the value in an argument.
    #[inline]
    pub fn ty(&self, at: usize) -> Ty<'a> {
        self.cx.type_of(self.arg(at))
    }

    /// Checks the result type and the leading operands. Absent optional operands pass.
    #[track_caller]
    pub fn signature(&self, result: Shape, operands: &[Shape]) -> Check {
        self.returns(result)?;
        self.operands(0, operands)
    }

    #[inline]
    #[track_caller]
    pub fn returns(&self, shape: Shape) -> Check {
        self.expect("the result type", self.result, shape)
    }

    /// Checks consecutive operands, from `first` on.
    #[inline]
    #[track_caller]
    pub fn operands(&self, first: usize, shapes: &[Shape]) -> Check {
        for (at, &shape) in (first..self.args.len()).zip(shapes) {
            if !self.fits(self.args[at], shape) {
                return Err(self.misfit(&self.name(at), self.args[at], shape));
            }
        }
        Ok(())
    }

    #[track_caller]
    pub fn operand(&self, at: usize, shape: Shape) -> Check {
        self.operands(at, &[shape])
    }

    /// Checks every operand from `first` on.
    #[track_caller]
    pub fn rest(&self, first: usize, shape: Shape) -> Check {
        // A closure would take the place of the caller in the fault.
        for at in first..self.args.len() {
            self.operand(at, shape)?;
        }
        Ok(())
    }

    /// Checks a value that the grammar has no name for, such as a parameter of a mask.
    #[track_caller]
    pub fn value(&self, name: &str, id: Id, shape: Shape) -> Check {
        if self.fits(id, shape) { Ok(()) } else { Err(self.misfit(name, id, shape)) }
    }

    /// Checks a type that is derived from an operand or the result: a member, a pointee.
    #[inline]
    #[track_caller]
    pub fn expect(&self, what: &str, ty: Ty, shape: Shape) -> Check {
        if shape.admits(ty, self.result) {
            return Ok(());
        }
        Err(self.fault(format_args!("{what} must be {shape}, not {ty}")))
    }

    /// Checks that two operands have one type.
    #[track_caller]
    pub fn same_type(&self, a: usize, b: usize) -> Check {
        let (left, right) = (self.ty(a), self.ty(b));
        if left == right {
            return Ok(());
        }
        let (a, b) = (self.name(a), self.name(b));
        Err(self.fault(format_args!("{a} and {b} must have one type, not {left} and {right}")))
    }

    /// Checks that an operand is a pointer into one of `classes`, or into any if there are none.
    #[track_caller]
    pub fn pointer(&self, at: usize, classes: &[StorageClass]) -> Check<Ty<'a>> {
        let ty = self.ty(at);
        match ty.storage_class() {
            Some(class) if classes.is_empty() || classes.contains(&class) => Ok(ty),
            Some(class) => Err(self.fault(format_args!(
                "{} must point into one of the storage classes {classes:?}, not {class}",
                self.name(at)
            ))),
            None => Err(self.fault(format_args!("{} must be a pointer, not {ty}", self.name(at)))),
        }
    }

    /// As [`Operation::pointer`], and a typed pointer must point to `shape`.
    #[track_caller]
    pub fn points_to(&self, at: usize, classes: &[StorageClass], shape: Shape) -> Check {
        let pointer = self.pointer(at, classes)?;
        let pointee = pointer.pointee();
        if pointer.is_untyped_pointer() || shape.admits(pointee, self.result) {
            return Ok(());
        }
        let name = self.name(at);
        Err(self.fault(format_args!("what {name} points to must be {shape}, not {pointee}")))
    }

    /// Checks that an operand is itself a variable in one of `classes`.
    #[track_caller]
    pub fn variable(&self, at: usize, classes: &[StorageClass]) -> Check {
        if !matches!(self.cx.op_of(self.arg(at)), Op::Variable | Op::UntypedVariableKHR) {
            return Err(self.fault(format_args!("{} must be a variable", self.name(at))));
        }
        self.pointer(at, classes).map(drop)
    }

    /// Checks that the module declares a capability that this use of the instruction needs.
    #[track_caller]
    pub fn needs(&self, capability: Capability, what: &str) -> Check {
        if self.cx.has(capability) {
            return Ok(());
        }
        Err(self.fault(format_args!("{what} needs the capability {capability}")))
    }

    /// The specification's name for the operand in an argument word.
    #[cold]
    pub fn name(&self, at: usize) -> String {
        let specs = match self.inst.ext_inst() {
            Some((set, number)) => set.instruction(number).map_or(&[][..], |row| row.operands()),
            None => self.op().info().operands(),
        };
        match specs.get(at).or(specs.last()).map(|spec| spec.name()) {
            Some(name) if !name.is_empty() && !name.contains(',') => name.to_string(),
            _ => format!("operand {}", at + 1),
        }
    }

    #[inline(always)]
    fn fits(&self, id: Id, shape: Shape) -> bool {
        shape.is_any()
            || (shape.admits(self.cx.type_of(id), self.result)
                && (!shape.wants_constant() || self.cx.is_constant(id)))
    }

    #[cold]
    #[track_caller]
    fn misfit(&self, name: &str, id: Id, shape: Shape) -> Fault {
        let ty = self.cx.type_of(id);
        if shape.admits(ty, self.result) {
            self.fault(format_args!("{name} (%{id}) must come from a constant instruction"))
        } else if ty.exists() {
            self.fault(format_args!("{name} (%{id}) must be {shape}, but its type is {ty}"))
        } else {
            self.fault(format_args!("{name} (%{id}) must be {shape}, but is not a value"))
        }
    }

    #[cold]
    #[track_caller]
    fn fault(&self, message: std::fmt::Arguments) -> Fault {
        Fault::new(self.family, "", message)
    }
}

/// Whether two integer constants are equal or, being specialization constants, may become so.
pub(crate) fn may_be_equal(cx: &Cx, a: Id, b: Id) -> bool {
    cx.int_constant(a).zip(cx.int_constant(b)).is_none_or(|(a, b)| a == b)
}

/// The operation of an `OpSpecConstantOp`.
pub(crate) fn specialized_op(inst: Inst) -> Op {
    Op::lookup(inst.arg(0)).map_or(Op::Nop, |info| info.op)
}
