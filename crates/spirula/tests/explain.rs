//! The remarks of `--explain`.

use spirula::OptimizeOptions;

/// Two calls of a function whose loop has a hint, so that inlining copies the loop. `%late` is
/// needed only behind a branch.
const SHADER: &str = r#"
OpCapability Shader OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %shared OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
%zero = OpConstant %uint 0 %one = OpConstant %uint 1 %three = OpConstant %uint 3
%pointer = OpTypePointer Workgroup %uint %shared = OpVariable %pointer Workgroup
%main = OpFunction %void None %signature
%entry = OpLabel
%first = OpFunctionCall %void %count %second = OpFunctionCall %void %count
%seen = OpLoad %uint %shared %late = OpIMul %uint %seen %seen %is_one = OpIEqual %bool %seen %one
OpSelectionMerge %end None OpBranchConditional %is_one %then %end
%then = OpLabel OpStore %shared %late OpBranch %end
%end = OpLabel OpReturn OpFunctionEnd
%count = OpFunction %void None %signature
%start = OpLabel OpBranch %loop
%loop = OpLabel %i = OpPhi %uint %zero %start %next %loop
OpStore %shared %i %next = OpIAdd %uint %i %one %again = OpULessThan %bool %next %three
OpLoopMerge %exit %loop Unroll OpBranchConditional %again %loop %exit
%exit = OpLabel OpReturn OpFunctionEnd"#;

#[test]
fn copies_of_a_loop_get_one_remark_and_sinking_gets_its_own() -> spirula::Result<()> {
    let module = spirula::assemble(SHADER, &Default::default())?;
    let flags = [
        "--inline-entry-points-exhaustive",
        "--eliminate-dead-functions",
        "--loop-unroll",
        "--code-sink",
    ];
    let mut options = OptimizeOptions::with_passes(flags)?;
    options.explain = true;
    let optimized = spirula::optimize(&module, &options)?;
    assert!(!spirula::disassemble(&optimized.words, &Default::default())?.contains("OpLoopMerge"));
    let subjects: Vec<_> = optimized.remarks.iter().map(|it| (it.subject, it.applied)).collect();
    assert_eq!(subjects, [("loop", true), ("block", true)], "{:?}", optimized.remarks);
    Ok(())
}
