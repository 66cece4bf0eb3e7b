//! The operands of branches, merges, returns and the instructions that end an invocation.

use crate::prelude::*;
use crate::rules::{limits, types};

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    let op = inst.op();
    match op {
        Op::BranchConditional => conditional(cx, inst)?,
        Op::Switch => switch(cx, inst)?,
        Op::LoopMerge => loop_merge(cx, inst)?,
        Op::Phi => phi_type(cx, inst)?,
        Op::Return | Op::ReturnValue => returned(cx, inst)?,
        Op::Kill | Op::TerminateInvocation => {
            only_in!(cx, inst, &[ExecutionModel::Fragment], "{op}")
        }
        Op::LifetimeStart | Op::LifetimeStop => {
            ensure!(
                cx.type_of(inst.as_lifetime().pointer()).storage_class()
                    == Some(StorageClass::Function),
                "the operand must be a pointer into the storage class Function"
            );
            ensure!(
                inst.as_lifetime().size() == 0 || cx.has(Capability::Addresses),
                "a size other than 0 needs the capability Addresses"
            );
        }
        Op::AbortKHR => {
            let abort = inst.as_abort();
            let (stated, actual) = (cx.ty(abort.message_type()), cx.type_of(abort.message()));
            ensure!(
                types::match_logically(cx, stated, actual, |_, _| true),
                "the message has the type {actual}, which does not logically match {stated}"
            );
        }
        _ => {}
    }
    Ok(())
}

fn conditional(cx: &Cx, inst: Inst) -> Check {
    let branch = inst.as_branch_conditional();
    let condition = branch.condition();
    ensure!(cx.type_of(condition).is_bool(), "the condition %{condition} is not a Boolean scalar");
    ensure!(
        matches!(branch.branch_weights().len(), 0 | 2),
        "there must be two branch weights or none"
    );
    ensure!(
        branch.true_label() != branch.false_label() || !cx.is_version_from(6),
        "from SPIR-V 1.6 on, the two targets must differ"
    );
    Ok(())
}

fn switch(cx: &Cx, inst: Inst) -> Check {
    let id = inst.as_fork().condition();
    let selector = cx.type_of(id);
    ensure!(selector.is_int(), "the selector %{id} is not an integer scalar");
    let cases = inst.operands().skip(2).step_by(2);
    let limit = cx.options.limits.switch_branches;
    limits::at_most(cases.len(), limit, "the number of cases", "switch-branches")?;
    let mut seen = rustc_hash::FxHashSet::default();
    for case in cases {
        types::literal(selector, case.words)?;
        strict!(cx, seen.insert(case.words), "two cases have the value {}", case.bits());
    }
    Ok(())
}

fn loop_merge(cx: &Cx, inst: Inst) -> Check {
    use LoopControl as L;
    let own_label = cx.block_at(inst.index()).map(|block| cx.label(block));
    let merge = inst.as_loop_merge();
    ensure!(own_label != Some(merge.merge_block()), "a loop's header cannot be its merge block");
    ensure!(
        merge.merge_block() != merge.continue_target(),
        "the merge block and the continue target must differ"
    );
    let control = merge.loop_control();
    for other in [L::Unroll, L::PeelCount, L::PartialCount] {
        ensure!(
            !control.contains(L::DontUnroll | other),
            "DontUnroll and {other} contradict each other"
        );
    }
    if control.contains(L::IterationMultiple) {
        let earlier = control.0 & (L::DependencyLength | L::MinIterations | L::MaxIterations).0;
        ensure!(
            inst.arg(view::LoopMerge::PARAMETERS + earlier.count_ones() as usize) > 0,
            "IterationMultiple must be above 0"
        );
    }
    Ok(())
}

fn phi_type(cx: &Cx, inst: Inst) -> Check {
    let ty = cx.result_type(inst);
    ensure!(!ty.is_void(), "a phi cannot have the void type");
    ensure!(
        !ty.is_pointer()
            || cx.addressing != AddressingModel::Logical
            || cx.has(Capability::VariablePointersStorageBuffer),
        "a phi of pointers needs the capability VariablePointers or VariablePointersStorageBuffer"
    );
    ensure!(
        !matches!(ty.op(), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
            || cx.options.before_hlsl_legalization
            || cx.has(Capability::BindlessTextureNV),
        "a phi cannot have an image or sampler type, and {ty} is an {}",
        ty.op()
    );
    for &value in inst.args().iter().step_by(2) {
        let actual = cx.type_of(value);
        ensure!(actual == ty, "the input %{value} has the type {actual}, not the result type {ty}");
    }
    Ok(())
}

fn returned(cx: &Cx, inst: Inst) -> Check {
    let Some(function) = cx.function_of(inst) else { return Ok(()) };
    let expected = cx.type_of(function.id);
    if inst.op() == Op::Return {
        ensure!(expected.is_void(), "the function must return a value of the type {expected}");
        return Ok(());
    }
    let actual = cx.arg_type(inst, 0);
    ensure!(!actual.is_void(), "the returned value cannot have the void type");
    ensure!(
        !actual.is_pointer()
            || cx.addressing != AddressingModel::Logical
            || cx.has(Capability::VariablePointersStorageBuffer)
            || cx.options.relaxes_pointers(),
        "with logical addressing, returning a pointer needs variable pointers"
    );
    ensure!(
        actual == expected,
        "the value has the type {actual}, but the function returns {expected}"
    );
    Ok(())
}
