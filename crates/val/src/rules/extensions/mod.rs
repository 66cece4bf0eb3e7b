//! Rules of extensions that belong to no other family. spirv-val checks none of them, so all need
//! `--strict`.

mod instructions;

use crate::prelude::*;
use Decoration as D;
use ExecutionMode as E;
use StorageClass as S;
use rustc_hash::FxHashSet;

/// An entry point has at most one of each set.
const EXCLUSIVE_MODES: [&[E]; 3] = [
    &[E::DerivativeGroupQuadsKHR, E::DerivativeGroupLinearKHR],
    &[E::StreamingInterfaceINTEL, E::RegisterMapInterfaceINTEL],
    &[E::MaximumRegistersINTEL, E::MaximumRegistersIdINTEL, E::NamedMaximumRegistersINTEL],
];

pub(crate) fn check_module(cx: &Cx, report: &mut Report) {
    for entry in &cx.entry_points {
        report.add(entry.inst, entry_point(cx, entry));
    }
    let mut seen = FxHashSet::default();
    for it in cx.all_decorations().iter().filter(|it| cx.op_of(it.target) != Op::DecorationGroup) {
        report.add(cx.module.inst(it.inst as usize), decoration(cx, it, &mut seen));
    }
    for (previous, inst) in cx.module.insts().zip(cx.module.insts().skip(1)) {
        report.add(inst, continuation(previous.op(), inst.op()));
        report.add(inst, instructions::check(cx, inst));
    }
}

fn entry_point(cx: &Cx, entry: &EntryPoint) -> Check {
    let has = |mode| cx.has_mode(entry, mode);
    for set in EXCLUSIVE_MODES {
        let count = set.iter().filter(|&&mode| has(mode)).count();
        ensure!(count <= 1, "an entry point can have only one of the modes {set:?}");
    }
    ensure!(
        !has(E::PostDepthCoverage) || has(E::EarlyFragmentTests),
        "PostDepthCoverage also needs the mode EarlyFragmentTests"
    );
    let is_tile = |id| cx.type_of(id).storage_class() == Some(S::TileImageEXT);
    let is_coherent = |&id: &Id| is_tile(id) && cx.is_decorated(id, D::Coherent);
    ensure!(
        !(has(E::NonCoherentColorAttachmentReadEXT) && entry.interface.iter().any(is_coherent)),
        "with NonCoherentColorAttachmentReadEXT, a tile image cannot be Coherent"
    );
    Ok(())
}

/// `seen` has what must be unique: a decoration's kind, its target or else 0, and parameters.
fn decoration<'a>(cx: &Cx, it: &Decorated<'a>, seen: &mut FxHashSet<(D, Id, &'a [u32])>) -> Check {
    let (kind, class) = (it.kind, cx.type_of(it.target).storage_class());
    match kind {
        D::RegisterMapKernelArgumentALTERA | D::StallFreeALTERA => {
            let rival = if kind == D::StallFreeALTERA {
                D::StallEnableALTERA
            } else {
                D::ConduitKernelArgumentALTERA
            };
            ensure!(!cx.is_decorated(it.target, rival), "{it} cannot have both {rival} and {kind}");
        }
        D::CounterBuffer => {
            // The extension is older than the storage class StorageBuffer, to which buffers moved.
            let is_buffer = |id| {
                Variable::with_id(cx, id)
                    .is_some_and(|it| matches!(it.class, S::Uniform | S::StorageBuffer))
            };
            ensure!(
                is_buffer(it.target) && is_buffer(it.value()),
                "{kind} must link two buffer variables"
            );
        }
        D::CacheControlLoadINTEL | D::CacheControlStoreINTEL => {
            let fits = matches!(class, Some(S::Function | S::CrossWorkgroup | S::Generic))
                || (class == Some(S::UniformConstant) && kind == D::CacheControlLoadINTEL);
            ensure!(fits, "{it} is not a pointer into a storage class that can have {kind}");
            ensure!(
                seen.insert((kind, it.target, &it.args[..1])),
                "{it} has {kind} twice for one level"
            );
        }
        D::HostAccessINTEL => {
            ensure!(
                seen.insert((kind, 0, &it.args[1..])),
                "two variables have this name for the host"
            );
        }
        D::NoUnsignedWrap => {
            ensure!(cx.op_of(it.target) != Op::SNegate, "{kind} is not for a negation")
        }
        _ => {}
    }
    Ok(())
}

fn continuation(previous: Op, op: Op) -> Check {
    let first = match op {
        Op::TypeStructContinuedINTEL => Op::TypeStruct,
        Op::ConstantCompositeContinuedINTEL => Op::ConstantComposite,
        Op::SpecConstantCompositeContinuedINTEL => Op::SpecConstantComposite,
        Op::CompositeConstructContinuedINTEL => Op::CompositeConstruct,
        _ => return Ok(()),
    };
    ensure!(previous == first || previous == op, "{op} must follow an {first} or another {op}");
    Ok(())
}
