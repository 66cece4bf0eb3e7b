//! Extended instructions, and the versions in the names of their sets.

mod glsl;
mod opencl;
mod reflection;

use crate::operation::*;

/// The debug sets are not checked here: they refer to each other, and to the source text.
pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    let Some((set, number)) = inst.ext_inst() else { return Ok(()) };
    ensure!(
        inst.op() == Op::ExtInst || set.is_non_semantic(),
        "only a non-semantic instruction can have forward references"
    );
    ensure!(
        inst.op() == Op::ExtInst
            || inst.id_operands().any(|id| cx.module.def_index(id) >= Some(inst.index())),
        "{} needs at least one forward reference",
        inst.op()
    );
    let it = operation!(cx, inst);
    match set {
        ExtSet::Glsl => glsl::check(&it, Glsl(number)),
        ExtSet::OpenCl => opencl::check(&it, OpenCl(number)),
        ExtSet::ClspvReflection => reflection::check(&it, ClspvReflection(number)),

        ExtSet::DebugPrintf if DebugPrintf(number) == DebugPrintf::DebugPrintf => {
            ensure!(cx.op_of(it.arg(0)) == Op::String, "Format must be an OpString");
            it.returns(VOID)
        }
        _ => Ok(()),
    }
}

/// The number that ends the name of the import `id`.
pub(crate) fn import_version(cx: &Cx, id: Id) -> Option<u32> {
    cx.def(id)?.string_arg(0).rsplit('.').next()?.parse().ok()
}

pub(crate) fn check_import(cx: &Cx, inst: Inst) -> Check {
    // spirv-val checks the version of this set only where it is used.
    let waits = cx.module.ext_set(inst.result_id()) == Some(ExtSet::ClspvReflection);
    if waits && !cx.is_strict() { Ok(()) } else { check_version(cx, inst) }
}

fn check_version(cx: &Cx, inst: Inst) -> Check {
    let versions = match cx.module.ext_set(inst.result_id()) {
        Some(ExtSet::ShaderDebug) => 100..=u32::MAX,
        Some(ExtSet::ClspvReflection) => 1..=reflection::NEWEST_VERSION,
        Some(ExtSet::GraphDebug | ExtSet::ArmExperimentalMl) => 1..=1,
        _ => return Ok(()),
    };
    let name = || inst.string_arg(0);
    let Some(version) = import_version(cx, inst.result_id()) else {
        bail!("the name {:?} must end with a version number", name())
    };
    ensure!(versions.contains(&version), "{:?} is not a known version of this set", name());
    Ok(())
}

/// A length or distance: a float, from operands that are scalars or vectors of that float.
fn measure(it: &Operation) -> Check {
    it.signature(FLOAT, &[FLOATS; 2])?;
    let (first, last) = (it.ty(0), it.ty(it.args.len() - 1));
    ensure!(
        first.scalar() == it.result && last.scalar() == it.result,
        "the operands' components must be of the result type"
    );
    ensure!(same_count(first, last), "{first} and {last} differ in component count");
    Ok(())
}
