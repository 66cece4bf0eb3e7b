//! The interpreter does not know AMD's swizzles, so no file test can verify `--amd-ext-to-khr` on them.
//! This runs what replaces them, and compares it with the pseudo-code of `SPV_AMD_shader_ballot`.

use crate::{assemble, command, validate, with_prelude};
use spirula_exec::{Binding, RunOptions};
use spirula_spirv::Module;

/// Two subgroups of the interpreter, of which the second is not full.
const INVOCATIONS: u32 = 40;

/// Every third invocation skips the swizzle. The others give it their index plus 1.
const SHADER: &str = r#"
OpExtension "SPV_AMD_shader_ballot"
%amd = OpExtInstImport "SPV_AMD_shader_ballot"
OpDecorate %index BuiltIn LocalInvocationIndex
%ptr_input = OpTypePointer Input %uint
%index = OpVariable %ptr_input Input
%v3uint = OpTypeVector %uint 3
%main = OpFunction %void None %fn_void
%entry = OpLabel
%i = OpLoad %uint %index
%third = OpUMod %uint %i %uint_3
%runs = OpINotEqual %bool %third %uint_0
OpSelectionMerge %end None
OpBranchConditional %runs %then %end
%then = OpLabel
%data = OpIAdd %uint %i %uint_1
%result = OpExtInst %uint %amd SWIZZLE %data %pattern
%slot = OpAccessChain %ptr_buffer_uint %dst %uint_0 %i
OpStore %slot %result
OpBranch %end
%end = OpLabel
OpReturn
OpFunctionEnd"#;

fn check(swizzle: &str, pattern: &[u32], source_of: impl Fn(u32) -> u32) -> crate::Result {
    let (mut constants, mut parts) = (String::new(), String::new());
    for (at, value) in pattern.iter().enumerate() {
        constants += &format!("%part{at} = OpConstant %uint {value}\n");
        parts += &format!(" %part{at}");
    }
    constants += &format!("%pattern = OpConstantComposite %v{}uint{parts}\n%main =", pattern.len());
    let source = SHADER.replace("SWIZZLE", swizzle).replace("%main =", &constants);
    let source = with_prelude(&source, Some("compute"))?
        .replace("\"main\"", "\"main\" %index")
        .replace("LocalSize 1", &format!("LocalSize {INVOCATIONS}"));
    let command = command("--amd-ext-to-khr")?;
    let input = assemble(&source, command.options.env)?.0;
    let input = Module::parse(&input)?;
    let output = spirula_opt::optimize(&input, &command.steps, &command.options, &mut ())?.words;
    validate(&output, &command.validator, "output")?;

    let mut options = RunOptions::default();
    options.groups = Some([1; 3]);
    let dst = Binding::Descriptor { set: 0, binding: 1 };
    options.buffers.push((dst, vec![0; 4 * INVOCATIONS as usize]));
    let run = spirula_exec::run(&output, &options)?;
    let is_active = |i: u32| i < INVOCATIONS && !i.is_multiple_of(3);
    let result = |i| if is_active(i) && is_active(source_of(i)) { source_of(i) + 1 } else { 0 };
    let expected: Vec<u8> = (0..INVOCATIONS).flat_map(|i| result(i).to_le_bytes()).collect();
    assert_eq!(run.buffers[0], expected, "{swizzle} {pattern:?}");
    Ok(())
}

#[test]
fn swizzles_do_what_the_extension_says() -> crate::Result {
    for offsets in [[1, 0, 3, 2], [3, 3, 0, 1], [0, 1, 2, 3]] {
        check("SwizzleInvocationsAMD", &offsets, |i| i / 4 * 4 + offsets[i as usize % 4])?;
    }
    for [x, y, z] in [[31, 0, 1], [0, 7, 0], [21, 8, 19], [31, 0, 31]] {
        let source_of = |i| ((((i & 0x1f) & x) | y) ^ z) | (i & 0x20);
        check("SwizzleInvocationsMaskedAMD", &[x, y, z], source_of)?;
    }
    Ok(())
}
