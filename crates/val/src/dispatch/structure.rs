//! The families that check declarations, control flow and memory.

use super::operations;
use crate::prelude::*;
use crate::rules::*;

/// An instruction before the first function.
pub(super) fn check_global<'a>(
    cx: &Cx<'a>,
    inst: Inst<'a>,
    declared: &mut types::Declared<'a>,
) -> Check {
    use Op::*;
    match inst.op() {
        Capability => environment::capability(cx, self::Capability(inst.arg(0))),
        Extension | ConditionalExtensionINTEL => capabilities::extension(cx, inst),
        ExtInstImport => {
            capabilities::import(cx, inst).and_then(|()| extended::check_import(cx, inst))
        }
        MemoryModel => capabilities::memory_model(cx).and_then(|()| environment::memory_model(cx)),
        ExecutionMode | ExecutionModeId => modes::check(cx, inst),
        Name => Ok(()),
        MemberName | Source | SourceContinued => names::check(cx, inst),
        TypeForwardPointer => types::forward_pointer(cx, inst, declared),
        // The commonest, which no other family has a rule for.
        Decorate | MemberDecorate => decorations::check(cx, inst),
        TypeInt | TypeFloat | TypeVector | TypeStruct | TypePointer | TypeFunction => {
            types::check(cx, inst, declared)
        }
        Constant if cx.result_type(inst).is_number() => constants::check(cx, inst),
        op if op.info().class == Class::Annotation => decorations::check(cx, inst),
        _ if cx.is_type(inst.result_id()) => {
            types::check(cx, inst, declared).and_then(|()| operations::check(cx, inst))
        }
        op if op.is_constant() => constants::check(cx, inst).and_then(|()| check_outside(cx, inst)),
        _ => check_outside(cx, inst),
    }
}

/// Out of line, so that only the loop over a function has a copy of [`check`] of its own.
#[inline(never)]
fn check_outside(cx: &Cx, inst: Inst) -> Check {
    check(cx, inst)
}

/// An instruction that may be in a function.
#[inline(always)]
pub(super) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    match inst.op() {
        Label | Branch | SelectionMerge | FunctionEnd => return Ok(()),
        Line => return names::check(cx, inst),
        Store => return memory::store(cx, inst),
        Load => memory::load(cx, inst),
        Variable | UntypedVariableKHR => memory::variable(cx, inst),
        AccessChain
        | InBoundsAccessChain
        | PtrAccessChain
        | InBoundsPtrAccessChain
        | UntypedAccessChainKHR
        | UntypedInBoundsAccessChainKHR
        | UntypedPtrAccessChainKHR => memory::chain(cx, inst),
        UntypedInBoundsPtrAccessChainKHR => {
            memory::chain(cx, inst).and_then(|()| memory::logical_operands(cx, inst))
        }
        RawAccessChainNV => memory::raw_chain(cx, inst),
        BufferPointerEXT => memory::buffer_pointer(cx, inst),
        ArrayLength | UntypedArrayLengthKHR => memory::array_length(cx, inst),
        CopyMemory | CopyMemorySized => memory::copy(cx, inst),
        PtrEqual | PtrNotEqual | PtrDiff => memory::comparison(cx, inst),
        Function => functions::definition(cx, inst),
        FunctionCall => functions::call(cx, inst),
        BranchConditional | Switch | LoopMerge | Phi | Return | ReturnValue | Kill
        | TerminateInvocation | LifetimeStart | LifetimeStop | AbortKHR => control::check(cx, inst),
        CompositeConstruct | CompositeInsert
            if cx.result_type(inst).contains(Contains::POINTER) =>
        {
            operations::check(cx, inst).and_then(|()| memory::logical_operands(cx, inst))
        }
        // The commonest operations, without the search for their family.
        CompositeExtract | CompositeConstruct | CompositeInsert | VectorShuffle => {
            composites::check(cx, inst)
        }
        FAdd | FSub | FMul | FDiv | IAdd | ISub | IMul | VectorTimesScalar | Dot => {
            arithmetic::check(cx, inst)
        }
        // The type rules of the other core instructions already say which take a pointer.
        op if op == Bitcast || op >= ColorAttachmentReadEXT => {
            operations::check(cx, inst).and_then(|()| memory::logical_operands(cx, inst))
        }
        _ => operations::check(cx, inst),
    }?;
    cx.result_type(inst)
        .storage_class()
        .map_or(Ok(()), |class| memory::logical_result(cx, inst, class))
}

/// Rules that span the module.
pub(super) fn check_module(cx: &Cx, uses: &ids::Uses, report: &mut Report) {
    report.add_global(limits::variables(cx));
    report.add_global(modes::float_controls(cx));
    if cx.is_vulkan() {
        report.add_global(functions::recursion(cx));
    }
    for it in uses.all() {
        let (user, variable) =
            (cx.module.inst(it.user as usize), cx.module.inst(it.variable as usize));
        if let Some(class) = cx.result_type(variable).storage_class() {
            report.add(user, memory::check_use(cx, user, class));
        }
    }
    interfaces::check_module(cx, uses, report);
    block_layout::check_module(cx, report);
    memory::check_module(cx, report);
    narrow::check_module(cx, report);
    if cx.is_strict() {
        memory::dynamic::check_module(cx, report);
        extensions::check_module(cx, report);
    }
}
