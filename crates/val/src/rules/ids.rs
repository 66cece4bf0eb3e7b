//! Ids: definition before use, dominance, and what may stand where a value is expected.

use super::control::Flow;
use super::{capabilities, images};
use crate::context::{Function, NONE, Role, Slot};
use crate::operation::*;
use spirula_graph::EntitySet;
use std::ops::Range;

/// The first use in a function of a global variable, or of the constant `WorkgroupSize`.
/// Both are instruction indices.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub user: u32,
    pub variable: u32,
}

/// Which functions use which global variables, in the module's order.
pub(crate) struct Uses(Vec<Use>);

impl Uses {
    pub fn all(&self) -> &[Use] {
        &self.0
    }

    pub fn by(&self, function: &Function) -> &[Use] {
        let end = |index: usize| self.0.partition_point(|it| (it.user as usize) < index);
        &self.0[end(function.insts.start)..end(function.insts.end)]
    }
}

/// The one walk over all operands. It also notes the global variables that each function uses.
pub(crate) struct Walk<'a> {
    cx: &'a Cx<'a>,
    /// By instruction index: the pointer types that an `OpTypeForwardPointer` has announced.
    announced: EntitySet<u32>,
    checked_opcodes: EntitySet<u32>,
    enumerants: capabilities::Enumerants,
    /// By the index of a global instruction: the last function that used it, plus one.
    last_user: Vec<u32>,
    uses: Vec<Use>,
}

impl<'a> Walk<'a> {
    pub fn new(cx: &'a Cx<'a>) -> Self {
        Walk {
            cx,
            announced: EntitySet::default(),
            checked_opcodes: EntitySet::sized(Op::CopyLogical as usize),
            enumerants: Default::default(),
            last_user: vec![0; cx.globals_end],
            uses: Vec::with_capacity(16),
        }
    }

    pub fn finish(self) -> Uses {
        Uses(self.uses)
    }

    /// Checks instructions up to the first at fault, and gives its index. `flow` is that of the
    /// function around them, if it has a body.
    pub fn first_fault(
        &mut self,
        range: Range<usize>,
        flow: Option<&Flow>,
    ) -> Option<(usize, Fault)> {
        self.first_fault_in(self.cx.module, self.cx.slots(), range, flow)
    }

    /// With the tables as parameters, the compiler knows that nothing in the loop changes them.
    #[inline(never)]
    fn first_fault_in(
        &mut self,
        module: &Module,
        slots: &[Slot],
        range: Range<usize>,
        flow: Option<&Flow>,
    ) -> Option<(usize, Fault)> {
        for index in range {
            if let Err(fault) = self.check(module.inst(index), slots, flow) {
                return Some((index, fault));
            }
        }
        None
    }

    #[inline(always)]
    fn check(&mut self, inst: Inst, slots: &[Slot], flow: Option<&Flow>) -> Check {
        let (id, bound) = (inst.result_id(), inst.module().header.bound);
        if id >= bound {
            return beyond_bound(id, bound);
        }
        let user = &slots[inst.index()];
        if !user.has_usual_type {
            unusual_result_type(self.cx, inst)?;
        }
        if !self.checked_opcodes.contains(user.op as u32) {
            self.checked_opcodes.insert(user.op as u32);
            capabilities::opcode(self.cx, user.op)?;
        }
        for (kind, offset, word) in inst.operand_heads() {
            if kind == Kind::IdRef {
                if !self.is_usual(inst, offset, word, slots, flow) {
                    self.operand(inst, offset, word, flow)?;
                }
            } else if kind != Kind::LiteralInteger {
                self.other_operand(inst, kind, offset, word, flow)?;
            }
        }
        Ok(())
    }

    /// Settles the commonest operands from the slots alone. False only means "look closer".
    #[inline(always)]
    fn is_usual(
        &mut self,
        inst: Inst,
        offset: usize,
        id: Id,
        slots: &[Slot],
        flow: Option<&Flow>,
    ) -> bool {
        use Op::*;
        let Some(at) = inst.module().def_index(id) else { return false };
        let (def, user, is_earlier) = (&slots[at], &slots[inst.index()], at < inst.index());
        if def.role == Role::Plain && is_earlier {
            return def.reaches(user, |from, to| flow.is_some_and(|it| it.is_available(from, to)));
        }
        match (user.op, def.role) {
            (Name | MemberName | Decorate | MemberDecorate, _) => offset == 1,
            (Branch | SelectionMerge | LoopMerge | Phi, Role::Label) => true,
            (BranchConditional | Switch, Role::Label) => offset > 1,
            (EntryPoint, Role::GlobalVariable) => true,
            (_, Role::Type) => is_earlier && user.role == Role::Type,
            (_, Role::GlobalVariable) if is_earlier => {
                self.note_use(inst.index(), user.function, at);
                true
            }
            _ => false,
        }
    }

    /// An enumerant, a literal, a scope or memory semantics.
    #[inline(always)]
    fn other_operand(
        &mut self,
        inst: Inst,
        kind: Kind,
        offset: usize,
        word: u32,
        flow: Option<&Flow>,
    ) -> Check {
        match kind {
            Kind::LiteralString | Kind::LiteralContextDependentNumber => Ok(()),
            _ if kind.is_id() => self.operand(inst, offset, word, flow),
            _ => self.enumerants.check(self.cx, inst, kind, word),
        }
    }

    /// `offset` is the operand's word in the instruction. Out of line, which leaves the registers to the
    /// loop over plain operands.
    #[inline(never)]
    fn operand(&mut self, inst: Inst, offset: usize, id: Id, flow: Option<&Flow>) -> Check {
        use Op::*;
        let cx = self.cx;
        let Some(def) = cx.def(id) else { bail!("%{id} is never defined") };
        match (inst.op(), def.op()) {
            (Name | MemberName | Decorate | MemberDecorate, _) if offset == 1 => return Ok(()),
            (Branch | SelectionMerge | LoopMerge | Phi, Label) => return Ok(()),
            (ExtInst, ExtInstImport) if offset == 3 => return Ok(()),
            _ => {}
        }
        if def.index() >= inst.index() {
            self.forward_reference(inst, offset, def)?;
        }
        if def.type_id() == 0 || def.op() == Function {
            not_a_value(cx, inst, offset, def)?;
        } else if def.index() < cx.globals_end {
            if matches!(def.op(), Variable | UntypedVariableKHR) || cx.workgroup_size == Some(id) {
                self.note_use(inst.index(), cx.slots()[inst.index()].function, def.index());
            }
        } else if let Some(flow) = flow {
            dominance(cx, flow, inst, def)?;
            if cx.is_block_bound(def.op(), cx.result_type(def)) {
                images::check_consumer(cx, inst, def)?;
            }
        }
        Ok(())
    }

    /// `user` and `variable` are instruction indices, and `function` is the one around `user`.
    #[inline]
    fn note_use(&mut self, user: usize, function: u32, variable: usize) {
        if function != NONE
            && std::mem::replace(&mut self.last_user[variable], function + 1) != function + 1
        {
            self.uses.push(Use { user: user as u32, variable: variable as u32 });
        }
    }

    #[inline(never)]
    fn forward_reference(&mut self, inst: Inst, offset: usize, def: Inst) -> Check {
        use Op::*;
        let allowed = match inst.op() {
            Phi | Branch | SelectionMerge | LoopMerge | Name | MemberName => true,
            EntryPoint | ExecutionMode | ExecutionModeId | GraphEntryPointARM => true,
            ConditionalEntryPointINTEL | ConditionalCapabilityINTEL => true,
            ConditionalExtensionINTEL | ExtInstWithForwardRefsKHR => true,
            BranchConditional | Switch | GroupDecorate | GroupMemberDecorate => offset > 1,
            TypeForwardPointer => {
                if matches!(def.op(), TypePointer | TypeUntypedPointerKHR) {
                    self.announced.insert(def.index() as u32);
                }
                true
            }
            ExtInst => inst.ext_inst().is_some_and(|(set, number)| {
                // Only the function that is described, and the members, come later.
                let refers_ahead = match ShaderDebug(number) {
                    ShaderDebug::DebugFunction => offset == 14,
                    ShaderDebug::DebugTypeComposite => {
                        offset >= 13 + usize::from(set == ExtSet::OpenClDebug)
                    }
                    _ => false,
                };
                set.is_debug_info() && !set.is_non_semantic() && refers_ahead
            }),
            AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL => false,
            op if op.info().class == Class::Annotation => true,
            op if op.is_type() || op == TypeStructContinuedINTEL => {
                def.index() != inst.index() && self.announced.contains(def.index() as u32)
            }
            FunctionCall => def.op() == Function && offset == 3,
            CooperativeMatrixPerElementOpEXT => def.op() == Function && offset == 4,
            // spirv-val lets any operand come later from the first word that can hold a DecodeFunc.
            CooperativeMatrixLoadTensorNV if offset >= 8 && !self.cx.is_strict() => true,
            op if op.info().class == Class::DeviceSideEnqueue => {
                // The operands follow the opcode, the result type and the result.
                let spec = op.info().operands().get(offset.wrapping_sub(3));
                spec.is_some_and(|spec| spec.name() == "Invoke")
            }
            op => def.op() == Function && op.info().class != Class::Debug,
        };
        ensure!(allowed, "%{} is used before its definition", def.result_id());
        Ok(())
    }
}

#[cold]
fn beyond_bound(id: Id, bound: u32) -> Check {
    bail!("%{id} is not below the header's id bound, {bound}")
}

#[cold]
fn unusual_result_type(cx: &Cx, inst: Inst) -> Check {
    let id = inst.type_id();
    ensure!(cx.def(id).is_some(), "the result type %{id} is never defined");
    ensure!(cx.is_type(id), "the result type %{id} is not a type");
    ensure!(cx.result_type(inst).id() == id, "the result type %{id} is used before its definition");
    let is_ignored = inst.ext_inst().is_some_and(|(set, _)| set.is_non_semantic());
    ensure!(
        inst.op() == Op::AsmINTEL || (is_ignored && !cx.is_strict()),
        "the function type %{id} cannot be the type of a result"
    );
    Ok(())
}

#[inline]
fn dominance(cx: &Cx, flow: &Flow, inst: Inst, def: Inst) -> Check {
    let id = def.result_id();
    let (from, to) = (cx.block_at(def.index()), cx.block_at(inst.index()));
    if from == to && from.is_some() {
        return Ok(());
    }
    let home = cx.function_at(def.index());
    ensure!(
        home.is_none() || home == cx.function_at(inst.index()),
        "%{id} is defined in another function"
    );
    // The inputs of a phi are checked against its edges.
    if let (Some(from), Some(to)) = (from, to)
        && inst.op() != Op::Phi
    {
        ensure!(
            flow.is_available(from, to),
            "%{id} is defined in the block %{}, which does not dominate this use in %{}",
            cx.label(from),
            cx.label(to)
        );
    }
    Ok(())
}

/// An operand that is a type, a function, a label, a string, an import or a decoration group.
#[inline(never)]
fn not_a_value(cx: &Cx, inst: Inst, offset: usize, def: Inst) -> Check {
    use Op::*;
    let (op, id) = (inst.op(), def.result_id());
    let class = op.info().class;
    if def.op() == Label && class == Class::ControlFlow && op != ReturnValue {
        return Ok(());
    }
    let describes = matches!(class, Class::Debug | Class::Annotation)
        || inst.ext_inst().is_some_and(|(set, _)| set.is_non_semantic() || set.is_debug_info());
    match def.op() {
        DecorationGroup => ensure!(
            matches!(op, Name | Decorate | DecorateId)
                || matches!(op, GroupDecorate | GroupMemberDecorate)
                || (describes && class == Class::Extension),
            "the decoration group %{id} can only be named, decorated or applied"
        ),
        _ if describes => {}
        Function => ensure!(
            class == Class::ModeSetting
                || op == ConditionalEntryPointINTEL
                || op
                    .info()
                    .operands()
                    .iter()
                    .any(|it| matches!(it.name(), "Invoke" | "Function") && op != FunctionCall)
                || (op == FunctionCall && offset == 3)
                || matches!(op, CooperativeMatrixReduceEXT | CooperativeMatrixPerElementOpEXT)
                || op == CooperativeMatrixLoadTensorNV,
            "the function %{id} is not a value, and cannot be an operand of {op}"
        ),
        TypeFunction => ensure!(
            matches!(op, Function | AsmINTEL)
                || (op == TypePointer && cx.has(self::Capability::FunctionPointersINTEL)),
            "the function type %{id} cannot be an operand of {op}"
        ),
        // Their own families say what each operand must be.
        _ if op.is_type()
            || op == TypeStructContinuedINTEL
            || matches!(class, Class::TypeDeclaration | Class::ModeSetting) => {}
        ExtInstImport if inst.ext_inst().is_some() && offset == 3 => {}
        AliasScopeListDeclINTEL | ConstantStringAMDX | SpecConstantStringAMDX => {}
        AsmTargetINTEL if op == AsmINTEL => {}
        AliasDomainDeclINTEL | AliasScopeDeclINTEL | String if class == Class::Vendor => {}
        // spirv-val leaves these to the type rules, which the instructions of many extensions lack.
        String | ExtInstImport
            if !cx.is_strict()
                && (op >= SizeOf
                    || matches!(
                        class,
                        Class::Extension | Class::DeviceSideEnqueue | Class::Group | Class::Pipe
                    )) => {}
        Label if !cx.is_strict() && matches!(op, ExtInst | SizeOf) => {}
        _ if cx.is_type(id) => {
            ensure!(takes_type(inst, offset), "%{id} is a type, but a value is needed here")
        }
        other => bail!("%{id} is an {other}, but a value is needed here"),
    }
    Ok(())
}

fn takes_type(inst: Inst, offset: usize) -> bool {
    use Op::*;
    let (op, offset) = match inst.op() {
        SpecConstantOp => (specialized_op(inst), offset - 1),
        op => (op, offset),
    };
    match op {
        Function | UntypedVariableKHR => offset == 4,
        AbortKHR => offset == 1,
        AsmINTEL => true,
        UntypedAccessChainKHR
        | UntypedInBoundsAccessChainKHR
        | UntypedPtrAccessChainKHR
        | UntypedInBoundsPtrAccessChainKHR
        | UntypedArrayLengthKHR
        | UntypedImageTexelPointerEXT
        | UntypedVariableLengthArrayINTEL
        | CooperativeMatrixLengthKHR
        | CooperativeMatrixLengthNV
        | IsNodePayloadValidAMDX
        | SizeOf
        | ConstantSizeOfEXT => offset == 3,
        _ => false,
    }
}
