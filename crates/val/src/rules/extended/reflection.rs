//! NonSemantic.ClspvReflection, which tells a runtime how to call a compiled OpenCL kernel.

use crate::operation::*;
use ClspvReflection as R;
use spirula_spirv::grammar::Quantifier;

pub(super) const NEWEST_VERSION: u32 = 7;

/// The version of the set that added an instruction.
fn first_version(op: R) -> u32 {
    let last_of_each = [
        R::PropertyRequiredWorkgroupSize,
        R::SpecConstantSubgroupMaxSize,
        R::ImageArgumentInfoChannelDataTypeUniform,
        R::ArgumentUniformTexelBuffer,
        R::PrintfBufferPointerPushConstant,
        R::NormalizedSamplerMaskPushConstant,
    ];
    1 + last_of_each.partition_point(|&last| last < op) as u32
}

pub(super) fn check(it: &Operation, op: R) -> Check {
    let (cx, import) = (it.cx, it.inst.as_ext_inst().set());
    cx.def(import).map_or(Ok(()), |import| super::check_version(cx, import))?;
    // spirv-val does not know the instructions of the newest version.
    let is_known = first_version(op) < NEWEST_VERSION || cx.is_strict();
    let Some(info) = op.info().filter(|_| is_known) else { return Ok(()) };
    let version = super::import_version(cx, import).unwrap_or(NEWEST_VERSION);
    // Nor does it ask for the version of the one before them.
    let is_excused = op == R::NormalizedSamplerMaskPushConstant && !cx.is_strict();
    ensure!(
        version >= first_version(op) || is_excused,
        "{op} needs version {} of its set",
        first_version(op)
    );
    it.returns(VOID)?;
    let is = |id, op: R| {
        cx.def(id).is_some_and(|def| def.ext_inst().is_some() && def.args()[..2] == [import, op.0])
    };
    let specs = info.operands();
    // Operands of one name have one meaning throughout the set.
    for (at, &id) in it.args.iter().enumerate() {
        // A non-semantic instruction may have further operands, which mean nothing.
        let repeated = specs.last().filter(|spec| spec.quantifier == Quantifier::Any);
        let Some(name) = specs.get(at).or(repeated).map(|spec| spec.name()) else { break };
        let (fits, wanted) = match name {
            "Kernel" if op == R::Kernel => (cx.op_of(id) == Op::Function, "a function"),
            "Kernel" | "Decl" => (is(id, R::Kernel), "a Kernel instruction of the same import"),
            "ArgInfo" => (is(id, R::ArgumentInfo), "an ArgumentInfo of the same import"),
            "Name" | "Type Name" | "Attributes" | "Data" | "FormatString" => {
                (cx.op_of(id) == Op::String, "an OpString")
            }
            "Variable" => (cx.op_of(id) == Op::Variable, "a variable"),
            _ => (
                cx.op_of(id) == Op::Constant && U32.holds(cx.type_of(id)),
                "a 32-bit unsigned OpConstant",
            ),
        };
        ensure!(fits, "{name} (%{id}) must be {wanted}");
    }
    if op == R::Kernel { check_kernel(it, version) } else { Ok(()) }
}

fn check_kernel(it: &Operation, version: u32) -> Check {
    ensure!(version >= 5 || it.args.len() == 2, "before version 5, Kernel has two operands");
    let (kernel, name_id) = (it.arg(0), it.arg(1));
    let mut entries = it.cx.entry_points_of(kernel);
    ensure!(
        entries.clone().all(|entry| entry.model == ExecutionModel::GLCompute),
        "a kernel can be an entry point only for GLCompute"
    );
    let name = it.cx.def(name_id).map(Inst::args);
    ensure!(
        entries.any(|entry| Some(entry.name) == name),
        "%{kernel} must be an entry point with the name %{name_id}"
    );
    Ok(())
}
