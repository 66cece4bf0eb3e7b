//! Short ways to write a shader and to read its results.
//!
//! In a shader's text, `%u7`, `%n7` and `%f7` are the constants 7, -7 and 7.0, and `put I V` stores
//! the integer `V` at index `I` of the buffer `dst`. `%tid` is the invocation's index in its
//! workgroup or quad. Declarations may stand anywhere, and `function NAME` ends `main`.
//! `import NAME RESULT CONTROL TYPE PARAMETER` declares a function without a body.

use spirula_exec::{Error, ErrorKind, Number, Run, RunOptions, Verdict, run, verify};
use spirula_spirv::Module;
use std::collections::BTreeSet;

const COMMON: &str = "
    OpCapability Shader
    OpCapability GroupNonUniformArithmetic
    OpCapability GroupNonUniformBallot
    OpCapability GroupNonUniformClustered
    OpCapability GroupNonUniformShuffle
    OpCapability GroupNonUniformVote
    %glsl = OpExtInstImport \"GLSL.std.450\"
    OpName %dst \"dst\"
    OpDecorate %uints ArrayStride 4
    OpDecorate %Uints Block
    OpMemberDecorate %Uints 0 Offset 0
    OpDecorate %dst DescriptorSet 0
    OpDecorate %dst Binding 1
    %void = OpTypeVoid
    %fn_void = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %v2uint = OpTypeVector %uint 2
    %v3uint = OpTypeVector %uint 3
    %v4uint = OpTypeVector %uint 4
    %v2float = OpTypeVector %float 2
    %v4float = OpTypeVector %float 4
    %uints = OpTypeRuntimeArray %uint
    %Uints = OpTypeStruct %uints
    %ptr_Uints = OpTypePointer StorageBuffer %Uints
    %ptr_buffer = OpTypePointer StorageBuffer %uint
    %ptr_local = OpTypePointer Function %uint
    %dst = OpVariable %ptr_Uints StorageBuffer
    %undef = OpUndef %uint";

pub fn compute(invocations: u32, text: &str) -> Vec<u32> {
    let stage = format!(
        "OpExecutionMode %main LocalSize {invocations} 1 1
         OpDecorate %index BuiltIn LocalInvocationIndex
         %ptr_index = OpTypePointer Input %uint
         %index = OpVariable %ptr_index Input
         %tid = OpLoad %uint %index"
    );
    shader("GLCompute", &stage, text)
}

/// With the input `uv`, whose value is `%at`, and the float output `color`.
pub fn fragment(text: &str) -> Vec<u32> {
    let stage = "
        OpExecutionMode %main OriginUpperLeft
        OpName %uv \"uv\"
        OpName %color \"color\"
        OpDecorate %uv Location 0
        OpDecorate %color Location 0
        OpDecorate %lane BuiltIn SubgroupLocalInvocationId
        OpDecorate %lane Flat
        %ptr_lane = OpTypePointer Input %uint
        %ptr_uv = OpTypePointer Input %v2float
        %ptr_color = OpTypePointer Output %float
        %lane = OpVariable %ptr_lane Input
        %uv = OpVariable %ptr_uv Input
        %color = OpVariable %ptr_color Output
        %tid = OpLoad %uint %lane
        %at = OpLoad %v2float %uv";
    shader("Fragment", stage, text)
}

const GLOBALS: usize = 9;
const LOCALS: usize = 11;
const CODE: usize = 12;

fn section(line: &str) -> usize {
    let op = line.split_whitespace().find(|word| word.starts_with("Op")).unwrap_or("");
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| op.starts_with(prefix));
    let first = [
        "OpCapability",
        "OpExtension",
        "OpExtInstImport",
        "OpMemoryModel",
        "OpEntryPoint",
        "OpExecutionMode",
        "OpString",
    ];
    match first.iter().position(|&first| first == op) {
        Some(section) => section,
        None if is(&["OpName", "OpMemberName"]) => 7,
        None if is(&["OpDecorate", "OpMemberDecorate"]) => 8,
        None if op == "OpVariable" && line.contains(" Function") => LOCALS,
        None if is(&[
            "OpType",
            "OpConstant",
            "OpSpecConstant",
            "OpUndef",
            "OpVariable",
            "OpUntypedVariable",
        ]) =>
        {
            GLOBALS
        }
        None if line.trim().starts_with("import ") => LOCALS - 1,
        None => CODE,
    }
}

pub fn constants(text: &str) -> String {
    let declare = |word: &str| {
        let (kind, number) = word.strip_prefix('%')?.split_at_checked(1)?;
        let number: u32 = number.parse().ok()?;
        match kind {
            "u" => Some(format!("{word} = OpConstant %uint {number}\n")),
            "n" => Some(format!("{word} = OpConstant %uint {}\n", number.wrapping_neg())),
            "f" => Some(format!("{word} = OpConstant %float {number}\n")),
            _ => None,
        }
    };
    let words = text.split_whitespace().chain(["%u0"]);
    words.filter_map(declare).collect::<BTreeSet<_>>().into_iter().collect()
}

fn expanded((number, line): (usize, &str)) -> String {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["put", index, value] => format!(
            "%put{number} = OpAccessChain %ptr_buffer %dst %u0 {index}\nOpStore %put{number} {value}"
        ),
        ["import", name, result, control, ty, parameter] => format!(
            "{name} = OpFunction {result} {control} {ty}\n{name}_0 = OpFunctionParameter {parameter}\nOpFunctionEnd"
        ),
        ["function", name] => format!(
            "OpReturn\nOpFunctionEnd\n{name} = OpFunction %void None %fn_void\n{name}_start = OpLabel"
        ),
        _ => line.into(),
    }
}

pub fn shader(model: &str, stage: &str, text: &str) -> Vec<u32> {
    let physical = text.contains("PhysicalStorageBuffer");
    let addressing = if physical { "PhysicalStorageBuffer64" } else { "Logical" };
    let memory = if text.contains("VulkanMemoryModel") { "Vulkan" } else { "GLSL450" };
    let all = format!("{COMMON}\n{}\n{stage}\n{text}", constants(text));
    module(model, "%fn_void", &format!("OpMemoryModel {addressing} {memory}\n{all}"))
}

/// Sorts the lines into their sections, and puts `main` around the code. `signature` is its type,
/// and then its parameters.
pub fn module(model: &str, signature: &str, all: &str) -> Vec<u32> {
    let mut lines: Vec<(usize, String)> =
        all.lines().enumerate().map(|line| (section(line.1), expanded(line))).collect();
    let variables = lines.iter().filter(|(at, line)| *at == GLOBALS && line.contains("Variable"));
    let interface: Vec<_> =
        variables.filter_map(|(_, line)| line.split_whitespace().next()).collect();
    let entry = format!("OpEntryPoint {model} %main \"main\" {}", interface.join(" "));
    lines.push((section(&entry), entry));
    lines
        .push((LOCALS - 1, format!("%main = OpFunction %void None {signature}\n%start = OpLabel")));
    lines.push((CODE, "OpReturn\nOpFunctionEnd".into()));
    lines.sort_by_key(|line| line.0);
    let source: Vec<_> = lines.into_iter().map(|line| line.1).collect();
    let words = spirula_spirv::text::assemble(&source.join("\n")).unwrap();
    spirula_val::validate(&Module::parse(&words).unwrap(), &Default::default()).unwrap();
    words
}

pub fn options(change: impl FnOnce(&mut RunOptions)) -> RunOptions {
    let mut options = RunOptions::default();
    change(&mut options);
    options
}

/// The values of the outputs whose names start with `prefix`, separated by spaces. `?` is undefined.
pub fn values(run: &Run, prefix: &str) -> String {
    let show = |value: Option<Number>| value.map_or("?".into(), |value| value.to_string());
    let chosen = run.outputs.iter().filter(|output| output.name.starts_with(prefix));
    chosen.map(|output| show(output.value)).collect::<Vec<_>>().join(" ")
}

/// What a compute shader writes to `dst`.
#[track_caller]
pub fn written(invocations: u32, text: &str) -> String {
    values(&run(&compute(invocations, text), &RunOptions::default()).unwrap(), "dst")
}

/// The verdict on a module and the one with `old` replaced by `new` in its text: `same`, why there
/// is none, or the output that differs.
pub fn after_replacing(
    make: impl Fn(&str) -> Vec<u32>,
    text: &str,
    old: &str,
    new: &str,
) -> String {
    assert!(text.contains(old), "no `{old}`");
    match verify(&make(text), &make(&text.replace(old, new)), &Default::default()).verdict {
        Verdict::Differs(difference) => difference.output,
        Verdict::Inconclusive(why) => why,
        _ => "same".into(),
    }
}

#[track_caller]
pub fn assert_fails(result: Result<Run, Error>, kind: ErrorKind, message: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind, kind, "{error}");
    assert!(error.message.contains(message), "no `{message}` in: {error}");
}

/// `if (condition) { body }`
pub fn only_if(condition: &str, body: &str) -> String {
    format!(
        "%condition = {condition}
         OpSelectionMerge %merge None
         OpBranchConditional %condition %then %merge
         %then = OpLabel
         {body}
         OpBranch %merge
         %merge = OpLabel\n"
    )
}

/// `for (i = 0; i != end; i++) { body }`, where `phis` go into the header.
pub fn counting_to(end: &str, phis: &str, body: &str) -> String {
    format!(
        "OpBranch %header
         %header = OpLabel
         %i = OpPhi %uint %u0 %start %next %body
         {phis}
         %more = OpINotEqual %bool %i {end}
         OpLoopMerge %exit %body None
         OpBranchConditional %more %body %exit
         %body = OpLabel
         {body}
         %next = OpIAdd %uint %i %u1
         OpBranch %header
         %exit = OpLabel\n"
    )
}
