//! The assembler and the disassembler, through their public functions.

use spirula_spirv::Module;
use spirula_spirv::text::{DisassembleOptions, assemble, disassemble_module};

fn plain(text: &str) -> String {
    let words = assemble(text).unwrap();
    disassemble_module(&Module::parse(&words).unwrap(), DisassembleOptions::PLAIN)
}

#[test]
fn text_survives_a_round_trip() {
    let text = r#"OpCapability Shader
%1 = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "a \"b\" \\"
OpExecutionMode %main LocalSize 1 2 3
OpName %main "main"
%void = OpTypeVoid
%long = OpTypeInt 64 1
%float = OpTypeFloat 32
%long_n5 = OpConstant %long -5
%float_0_100000001 = OpConstant %float 0.100000001
%8 = OpSpecConstantOp %long SNegate %long_n5
%9 = OpTypeFunction %void
%main = OpFunction %void Inline|Pure %9
%10 = OpLabel
%11 = OpExtInst %float %1 Sqrt %float_0_100000001
OpStore %11 %11 Volatile|Aligned 4
OpSwitch %8 %10 -1 %10 5000000000 %10
OpFunctionEnd
"#;
    assert_eq!(plain(text), text);
}
