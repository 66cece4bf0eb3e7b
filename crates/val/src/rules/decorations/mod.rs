//! Decorations: the instructions that state them, their targets, and which go together.

mod targets;
mod values;
mod vulkan;

use crate::prelude::*;
use Decoration as D;

/// An instruction of the annotation section.
pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    let (op, target) = (inst.op(), inst.arg(0));
    match op {
        Op::GroupDecorate | Op::GroupMemberDecorate => return group(cx, inst),
        Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
            member(cx, target, inst.arg(1))?
        }
        Op::Decorate | Op::DecorateString | Op::DecorateId => {}
        _ => return Ok(()),
    }
    let kind = Decorated::new(inst).kind;
    let takes_ids = kind.info().is_some_and(|row| row.operands().iter().any(|it| it.kind.is_id()));
    if matches!(op, Op::DecorateId | Op::MemberDecorateIdEXT) {
        ensure!(takes_ids, "{kind} takes no ids, so it cannot be stated by {op}");
        ensure!(
            cx.op_of(target) != Op::DecorationGroup,
            "the target of {op} cannot be a decoration group"
        );
        for id in inst.id_operands().skip(1).filter(|_| kind != D::CounterBuffer) {
            ensure!(
                cx.module.def_index(id) < cx.module.def_index(target),
                "%{id} must be defined before the target"
            );
        }
    } else {
        ensure!(!takes_ids, "{kind} takes ids, so it cannot be stated by {op}");
    }
    Ok(())
}

fn group(cx: &Cx, inst: Inst) -> Check {
    let (group, targets) = (inst.arg(0), &inst.args()[1..]);
    ensure!(cx.op_of(group) == Op::DecorationGroup, "%{group} is not a decoration group");
    if inst.op() == Op::GroupMemberDecorate {
        return targets.as_chunks().0.iter().try_for_each(|&[ty, at]| member(cx, ty, at));
    }
    for &id in targets {
        ensure!(
            cx.op_of(id) != Op::DecorationGroup,
            "the target %{id} is itself a decoration group"
        );
    }
    Ok(())
}

/// Checks that `id` is a struct that has the member `at`.
pub(crate) fn member(cx: &Cx, id: Id, at: u32) -> Check {
    let ty = cx.ty(id);
    ensure!(ty.is_struct(), "%{id} is not a struct type");
    let count = ty.args().len();
    ensure!(
        (at as usize) < count || cx.has(Capability::LongCompositesINTEL),
        "there is no member {at} in {ty}, which has {count}"
    );
    Ok(())
}

pub(crate) fn fast_math(mode: FPFastMathMode) -> Check {
    use FPFastMathMode as F;
    ensure!(
        !mode.contains(F::AllowTransform) || mode.contains(F::AllowContract | F::AllowReassoc),
        "AllowTransform also needs AllowContract and AllowReassoc"
    );
    Ok(())
}

/// Every decoration on its target, with groups expanded.
pub(crate) fn check_module(cx: &Cx, report: &mut Report) {
    for same in cx.all_decorations().chunk_by(|a, b| (a.target, a.member) == (b.target, b.member)) {
        let Some(target) = cx.def(same[0].target).filter(|def| def.op() != Op::DecorationGroup)
        else {
            continue;
        };
        let mut seen = 0;
        for it in same {
            let inst = cx.module.inst(it.inst as usize);
            // Front ends put one group on targets of several sorts, or twice, and spirv-val accepts that.
            let is_direct = inst.arg(0) == it.target || cx.is_strict();
            let mut check = || {
                if is_direct {
                    together(it, &mut seen)?;
                    targets::check(cx, it, target)?;
                }
                values::check(cx, it, target)?;
                vulkan::check(cx, it, target)
            };
            report.add(inst, check());
        }
    }
    values::rounded_stores(cx, report);
}

/// The decorations that are known to apply only once, as bits of a set.
fn bit(kind: Decoration) -> u64 {
    match kind {
        D(core @ ..48) => 1 << core,
        D::RestrictPointer => 1 << 48,
        D::AliasedPointer => 1 << 49,
        D::ArrayStrideIdEXT => 1 << 50,
        D::OffsetIdEXT => 1 << 51,
        D::NoSignedWrap => 1 << 52,
        D::NoUnsignedWrap => 1 << 53,
        D::NonUniform => 1 << 54,
        D::PerPrimitiveEXT => 1 << 55,
        D::PerVertexKHR => 1 << 56,
        _ => 0,
    }
}

/// `seen` is the set of the earlier decorations on the same id or member.
fn together(it: &Decorated, seen: &mut u64) -> Check {
    let kind = it.kind;
    ensure!(
        *seen & bit(kind) == 0 || kind == D::FuncParamAttr,
        "{it} is decorated with {kind} twice"
    );
    *seen |= bit(kind);
    // Kinds come in ascending order, so the second of each pair finds the first.
    let rival = match kind {
        D::BufferBlock => D::Block,
        D::ColMajor => D::RowMajor,
        D::OffsetIdEXT => D::Offset,
        D::ArrayStrideIdEXT => D::ArrayStride,
        D::Aliased => D::Restrict,
        D::AliasedPointer => D::RestrictPointer,
        D::NoContraction => D::FPFastMathMode,
        _ => return Ok(()),
    };
    ensure!(*seen & bit(rival) == 0, "{it} cannot be decorated with both {rival} and {kind}");
    Ok(())
}
