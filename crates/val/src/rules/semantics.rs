//! Memory semantics operands.

use super::scopes;
use crate::operation::*;
use MemorySemantics as S;

const ACQUIRES: S = S(S::Acquire.0 | S::AcquireRelease.0);
const RELEASES: S = S(S::Release.0 | S::AcquireRelease.0);
const ORDERS: S = S(ACQUIRES.0 | RELEASES.0 | S::SequentiallyConsistent.0);
/// The storage classes that Vulkan's synchronization covers.
const VULKAN_STORAGE: S =
    S(S::UniformMemory.0 | S::WorkgroupMemory.0 | S::ImageMemory.0 | S::OutputMemory.0);

/// Checks the memory scope in argument `at` and the semantics that follow it.
pub(crate) fn check_with_scope(cx: &Cx, inst: Inst, at: usize) -> Check {
    let scope = inst.arg(at);
    scopes::memory_scope(cx, inst, scope)?;
    let first = check(cx, inst, inst.arg(at + 1), scope)?;
    if matches!(inst.op(), Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak)
        && let Some(unequal) = check(cx, inst, inst.arg(at + 2), scope)?
    {
        check_unequal(cx, first, unequal)?;
    }
    Ok(())
}

/// Vulkan's rules also hold wherever its memory model is declared.
fn follows_vulkan(cx: &Cx) -> bool {
    cx.is_vulkan() || cx.memory_model == MemoryModel::Vulkan
}

/// The VUID of a rule that also holds outside Vulkan.
fn in_vulkan(cx: &Cx, vuid: &'static str) -> &'static str {
    if cx.is_vulkan() { vuid } else { "" }
}

fn check(cx: &Cx, inst: Inst, id: Id, scope: Id) -> Check<Option<S>> {
    let Some(bits) = scopes::control_word(cx, id, "memory semantics")?.map(S) else {
        return Ok(None);
    };
    let it = operation!(cx, inst);
    if bits.contains(S::UniformMemory) {
        it.needs(Capability::Shader, "the memory semantics UniformMemory")?;
    }
    for bit in [S::OutputMemory, S::MakeAvailable, S::MakeVisible, S::Volatile] {
        ensure!(
            !bits.contains(bit) || cx.has(Capability::VulkanMemoryModel),
            "the memory semantics {bit} needs the capability VulkanMemoryModel"
        );
    }
    check_order(cx, inst.op(), bits)?;
    if follows_vulkan(cx) {
        let ordered = bits.intersects(ORDERS);
        ensure!(
            !ordered || cx.int_constant(scope) != Some(Scope::Invocation.0.into()),
            [in_vulkan(cx, standalone!("None-04641"))] "with the scope Invocation the memory order must be relaxed"
        );
        ensure!(
            ordered || inst.op() != Op::MemoryBarrier,
            [in_vulkan(cx, standalone!("MemorySemantics-10869"))] "a memory barrier cannot be relaxed"
        );
        ensure!(
            !ordered || bits.intersects(VULKAN_STORAGE),
            [in_vulkan(cx, standalone!("MemorySemantics-10870"))]
            "a memory order needs UniformMemory, WorkgroupMemory, ImageMemory or OutputMemory"
        );
        ensure!(
            ordered || !bits.intersects(VULKAN_STORAGE),
            [in_vulkan(cx, standalone!("MemorySemantics-10871"))]
            "memory semantics that name a storage class need Acquire, Release or AcquireRelease"
        );
    }
    Ok(Some(bits))
}

fn check_order(cx: &Cx, op: Op, bits: S) -> Check {
    let order = S(bits.0 & ORDERS.0);
    ensure!(
        order.0.count_ones() <= 1,
        [in_vulkan(cx, standalone!("MemorySemantics-10865"))]
        "memory semantics can have only one memory order"
    );
    ensure!(
        order != S::SequentiallyConsistent
            || !follows_vulkan(cx),
        [in_vulkan(cx, standalone!("MemorySemantics-10866"))]
        "Vulkan has no memory order SequentiallyConsistent"
    );
    let (forbidden, vuid) = match op {
        Op::AtomicStore | Op::AtomicFlagClear => (ACQUIRES, standalone!("MemorySemantics-10867")),
        Op::AtomicLoad => (RELEASES, standalone!("MemorySemantics-10868")),
        Op::ControlBarrierArriveEXT if follows_vulkan(cx) => {
            (ACQUIRES, standalone!("MemorySemantics-13556"))
        }
        Op::ControlBarrierWaitEXT if follows_vulkan(cx) => {
            (RELEASES, standalone!("MemorySemantics-13557"))
        }
        _ => (S::None, ""),
    };
    ensure!(!order.intersects(forbidden), [in_vulkan(cx, vuid)] "{op} cannot have the order {order}");
    ensure!(
        !bits.contains(S::MakeAvailable) || order.intersects(RELEASES),
        [in_vulkan(cx, standalone!("MemorySemantics-10872"))]
        "MakeAvailable needs Release or AcquireRelease"
    );
    ensure!(
        !bits.contains(S::MakeVisible) || order.intersects(ACQUIRES),
        [in_vulkan(cx, standalone!("MemorySemantics-10873"))]
        "MakeVisible needs Acquire or AcquireRelease"
    );
    ensure!(
        !bits.contains(S::Volatile) || op.info().class == Class::Atomic,
        [in_vulkan(cx, standalone!("MemorySemantics-13551"))]
        "only an atomic instruction can have the memory semantics Volatile"
    );
    Ok(())
}

/// A compare-exchange that fails only loads, and promises no more than one that succeeds.
fn check_unequal(cx: &Cx, equal: Option<S>, unequal: S) -> Check {
    ensure!(
        !unequal.intersects(RELEASES),
        [in_vulkan(cx, standalone!("UnequalMemorySemantics-10875"))]
        "the Unequal semantics cannot be Release or AcquireRelease"
    );
    let Some(equal) = equal else { return Ok(()) };
    let added = S(unequal.0 & !equal.0);
    ensure!(
        !added.contains(S::SequentiallyConsistent)
            && (!added.contains(S::Acquire) || equal.intersects(ORDERS)),
        [in_vulkan(cx, standalone!("UnequalMemorySemantics-10876"))]
        "the Unequal semantics cannot have a stronger order than the Equal semantics"
    );
    ensure!(
        equal.contains(S::Volatile) == unequal.contains(S::Volatile),
        [in_vulkan(cx, standalone!("UnequalMemorySemantics-10879"))]
        "the Equal and Unequal semantics must agree on Volatile"
    );
    if follows_vulkan(cx) {
        ensure!(
            !added.intersects(VULKAN_STORAGE),
            [in_vulkan(cx, standalone!("UnequalMemorySemantics-10877"))]
            "the Unequal semantics name a storage class that the Equal semantics do not"
        );
        ensure!(
            !added.contains(S::MakeVisible),
            [in_vulkan(cx, standalone!("UnequalMemorySemantics-10878"))]
            "the Unequal semantics have MakeVisible, but the Equal semantics do not"
        );
    }
    Ok(())
}
