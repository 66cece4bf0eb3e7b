// What the tests of the package and of the page share.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder `web`, seen from the compiled file in `web/build`. */
export const WEB = fileURLToPath(new URL("../../..", import.meta.url));

export const BLUR = join(WEB, "playground/examples/blur.spv");
export const LIGHTS = join(WEB, "../examples/lights.spv");
export const INVALID = readFileSync(join(WEB, "playground/examples/invalid.spvasm"), "utf8");

/** The output of the native program, which `cargo xtask` names in `$SPIRULA`. */
export function native(...words: string[]): Uint8Array {
  const program = process.env.SPIRULA;
  if (!program) throw new Error("set SPIRULA to the path of the native program");
  return new Uint8Array(execFileSync(program, words, { maxBuffer: 1 << 28 }));
}

/** A compute shader whose functions have 100 loops, or 28 kB, each. */
export function manyLoops(functions: number): string {
  const times = (count: number, text: (index: number) => string) =>
    Array.from({ length: count }, (_, index) => text(index)).join("\n");
  const loop = (id: string) => `
    OpStore %i@ %zero
    OpBranch %head${id}
    %head${id} = OpLabel
    %index${id} = OpLoad %uint %i@
    %again${id} = OpULessThan %bool %index${id} %count@
    OpLoopMerge %done${id} %body${id} None
    OpBranchConditional %again${id} %body${id} %done${id}
    %body${id} = OpLabel
    %square${id} = OpIMul %uint %count@ %count@
    %same${id} = OpIAdd %uint %square${id} %zero
    %place${id} = OpAccessChain %cell %data %zero %index${id}
    %old${id} = OpLoad %uint %place${id}
    %tripled${id} = OpIMul %uint %old${id} %three
    %sum${id} = OpIAdd %uint %tripled${id} %same${id}
    OpStore %place${id} %sum${id}
    %next${id} = OpIAdd %uint %index${id} %one
    OpStore %i@ %next${id}
    OpBranch %head${id}
    %done${id} = OpLabel`;
  const body = `
    %function@ = OpFunction %void None %signature
    %entry@ = OpLabel
    %i@ = OpVariable %local Function
    %first@ = OpAccessChain %cell %data %zero %zero
    %seed@ = OpLoad %uint %first@
    %count@ = OpBitwiseAnd %uint %seed@ %three
    ${times(100, (index) => loop(`${index}_@`))}
    OpReturn
    OpFunctionEnd`;
  return `; Version: 1.0
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpName %main "main"
    OpDecorate %array ArrayStride 4
    OpDecorate %block BufferBlock
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %data DescriptorSet 0
    OpDecorate %data Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %three = OpConstant %uint 3
    %array = OpTypeArray %uint %three
    %block = OpTypeStruct %array
    %buffer = OpTypePointer Uniform %block
    %cell = OpTypePointer Uniform %uint
    %local = OpTypePointer Function %uint
    %data = OpVariable %buffer Uniform
    %main = OpFunction %void None %signature
    %start = OpLabel
    ${times(functions, (index) => `%call${index} = OpFunctionCall %void %function${index}`)}
    OpReturn
    OpFunctionEnd
    ${times(functions, (index) => body.replaceAll("@", String(index)))}`;
}
