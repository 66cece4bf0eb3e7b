//! Decorations: the instructions that state them, their targets, and which go together.

mod targets;
mod values;
mod vulkan;

use crate::prelude::*;
use Decoration as D;

/// An instruction of the annotation section.
#[inline]
pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    match inst.op() {
        Op::Decorate if !may_take_ids(D(inst.arg(view::Decorate::DECORATION))) => Ok(()),
        Op::MemberDecorate if !cx.is_strict() => {
            let on_member = inst.as_member_decorate();
            member(cx, on_member.structure_type(), on_member.member())
        }
        _ => any_annotation(cx, inst),
    }
}

/// False for the commonest decorations, without a look at the grammar.
fn may_take_ids(kind: Decoration) -> bool {
    kind == D::UniformId || kind > D::Alignment
}

#[inline(never)]
fn any_annotation(cx: &Cx, inst: Inst) -> Check {
    let (op, target) = (inst.op(), inst.arg(view::Decorate::TARGET));
    let is_logical_pointer = op == Op::MemberDecorateString
        && cx.type_of(target).storage_class().is_some_and(|class| cx.is_logical(class));
    match op {
        Op::GroupDecorate | Op::GroupMemberDecorate => return group(cx, inst),
        // spirv-val checks of these only that no pointer is taken for a struct.
        _ if is_logical_pointer && !cx.options.relaxes_pointers() => member(cx, target, 0)?,
        Op::DecorateString | Op::MemberDecorateString if !cx.is_strict() => return Ok(()),
        Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
            member(cx, target, inst.as_member_decorate().member())?
        }
        Op::Decorate | Op::DecorateString | Op::DecorateId => {}
        _ => return Ok(()),
    }
    let kind = Decorated::new(inst).kind;
    // ConditionalINTEL is the one decoration whose id is stated by OpDecorate.
    let takes_ids = kind != D::ConditionalINTEL
        && kind.info().is_some_and(|row| row.operands().iter().any(|it| it.kind.is_id()));
    if matches!(op, Op::DecorateId | Op::MemberDecorateIdEXT) {
        ensure!(takes_ids, "{kind} takes no ids, so it cannot be stated by {op}");
        ensure!(
            cx.op_of(target) != Op::DecorationGroup,
            "the target of {op} cannot be a decoration group"
        );
        // glslang declares a counter after its buffer.
        for id in inst.id_operands().skip(1).filter(|_| kind != D::CounterBuffer) {
            ensure!(
                cx.module.def_index(id) < cx.module.def_index(target),
                "%{id} must be defined before the target"
            );
        }
    } else {
        let is_overlooked = op == Op::MemberDecorate && !cx.is_strict();
        ensure!(!takes_ids || is_overlooked, "{kind} takes ids, so it cannot be stated by {op}");
    }
    Ok(())
}

fn group(cx: &Cx, inst: Inst) -> Check {
    let group = inst.as_any_group_decorate().decoration_group();
    let targets = &inst.args()[view::GroupDecorate::TARGETS..];
    ensure!(cx.op_of(group) == Op::DecorationGroup, "%{group} is not a decoration group");
    if inst.op() == Op::GroupMemberDecorate {
        return targets.as_chunks().0.iter().try_for_each(|&[ty, at]| member(cx, ty, at));
    }
    let mut seen = rustc_hash::FxHashSet::default();
    for &id in targets {
        ensure!(seen.insert(id), "the target %{id} is listed twice");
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
        let Some(target) = cx.def(same[0].target) else { continue };
        let mut seen = Seen::default();
        for it in same {
            let inst = cx.module.inst(it.inst as usize);
            let mut check = || {
                // Front ends put one group on targets of several sorts, or twice, and spirv-val accepts most of that.
                let is_direct = cx.is_direct(it) || cx.is_strict();
                if is_direct && (cx.is_strict() || inst.op() != Op::DecorateId) {
                    seen.add(it)?;
                }
                if target.op() == Op::DecorationGroup {
                    return vulkan::exists(cx, it.kind);
                }
                if is_direct || targets::holds_through_groups(it) {
                    targets::check(cx, it, target)?;
                }
                values::check(cx, it, target)?;
                vulkan::check(cx, it, target, is_direct)
            };
            report.add(inst, check());
        }
    }
    values::rounded_stores(cx, report);
}

/// The earlier decorations on one id or member, each kind once and in ascending order.
#[derive(Default)]
struct Seen(smallvec::SmallVec<[Decoration; 8]>);

impl Seen {
    fn add(&mut self, it: &Decorated) -> Check {
        let kind = it.kind;
        if self.0.last() == Some(&kind) {
            let may_repeat = matches!(
                kind,
                D::FuncParamAttr
                    | D::UserSemantic
                    | D::CacheControlLoadINTEL
                    | D::CacheControlStoreINTEL
            );
            ensure!(may_repeat, "{it} is decorated with {kind} twice");
            return Ok(());
        }
        self.0.push(kind);
        // The second of each pair finds the first.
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
        ensure!(!self.0.contains(&rival), "{it} cannot be decorated with both {rival} and {kind}");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_decoration_that_takes_ids_is_looked_up() {
        for row in Kind::Decoration.enumerants() {
            let takes_ids = row.operands().iter().any(|it| it.kind.is_id());
            assert!(!takes_ids || may_take_ids(D(row.value)), "{}", row.name());
        }
    }
}
