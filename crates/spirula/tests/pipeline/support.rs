//! A short way to write a stage. Statements end at `;` or with their line.
//!
//! | Statement | Means |
//! |---|---|
//! | `in a vec4 3 Flat Component=1`, `out ...` | a variable with its location (`-` for none) and decorations |
//! | `get x float a 0 %i` | `%x` is loaded from `a[0][i]` |
//! | `put %x float a 0 %i` | and stored there |
//! | `at p float a 0` | `%p` points to `a[0]` |
//! | any instruction | itself, in its section |
//!
//! `%f2` and `%u2` are the constants 2.0 and 2, and a type such as `vec4_3` is an array.

use spirula::{OptimizeOptions, PipelineStage, TargetEnv};
use std::collections::{BTreeMap, BTreeSet};

const COMMON: &str = "OpCapability Shader; OpCapability Float64; OpCapability InterpolationFunction
    OpCapability SampleRateShading; OpCapability ClipDistance
    %glsl = OpExtInstImport \"GLSL.std.450\"; OpMemoryModel Logical GLSL450
    %void = OpTypeVoid; %fn = OpTypeFunction %void; %bool = OpTypeBool; %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32; %double = OpTypeFloat 64; %vec2 = OpTypeVector %float 2
    %vec4 = OpTypeVector %float 4; %dvec4 = OpTypeVector %double 4; %mat2 = OpTypeMatrix %vec2 2";

fn modes(model: &str) -> &'static str {
    match model {
        "Fragment" => "OpExecutionMode %main OriginUpperLeft",
        "TessellationControl" => "OpCapability Tessellation; OpExecutionMode %main OutputVertices 3",
        "TessellationEvaluation" => "OpCapability Tessellation; OpExecutionMode %main Triangles",
        "Geometry" => {
            "OpCapability Geometry; OpExecutionMode %main Triangles; OpExecutionMode %main OutputPoints
            OpExecutionMode %main Invocations 1; OpExecutionMode %main OutputVertices 3"
        }
        "MeshEXT" => {
            "OpCapability MeshShadingEXT; OpExtension \"SPV_EXT_mesh_shader\"
            OpExecutionMode %main LocalSize 1 1 1; OpExecutionMode %main OutputPoints
            OpExecutionMode %main OutputVertices 2; OpExecutionMode %main OutputPrimitivesEXT 2"
        }
        "TaskEXT" => {
            "OpCapability MeshShadingEXT; OpExtension \"SPV_EXT_mesh_shader\"
            OpExecutionMode %main LocalSize 1 1 1"
        }
        "GLCompute" => "OpExecutionMode %main LocalSize 1 1 1",
        _ => "",
    }
}

#[derive(Default)]
struct Text {
    lines: Vec<String>,
    classes: BTreeMap<String, &'static str>,
    declared: BTreeSet<String>,
}

impl Text {
    fn declare(&mut self, name: &str, definition: &str) {
        if self.declared.insert(name.into()) {
            self.lines.push(format!("%{name} = {definition}"));
        }
    }

    /// Declares a constant or an array type, if the name is that of one.
    fn mention(&mut self, name: &str) {
        let is_number = |text: &str| text.parse::<u32>().is_ok();
        match (name.split_at(1), name.rsplit_once('_')) {
            (("u", number), _) if is_number(number) => {
                self.declare(name, &format!("OpConstant %uint {number}"))
            }
            (("f", number), _) if is_number(number) => {
                self.declare(name, &format!("OpConstant %float {number}"))
            }
            (_, Some((element, length))) if is_number(length) => {
                self.mention(element);
                self.mention(&format!("u{length}"));
                self.declare(name, &format!("OpTypeArray %{element} %u{length}"));
            }
            _ => {}
        }
    }

    fn pointer_type(&mut self, class: &str, ty: &str) -> String {
        self.mention(ty);
        self.declare(&format!("{ty}_{class}"), &format!("OpTypePointer {class} %{ty}"));
        format!("%{ty}_{class}")
    }

    fn pointer(&mut self, result: &str, ty: &str, variable: &str, indices: &[&str]) -> String {
        if indices.is_empty() {
            return format!("%{variable}");
        }
        let pointer = self.pointer_type(self.classes[variable], ty);
        let id = |index: &&str| {
            if index.starts_with('%') { index.to_string() } else { format!("%u{index}") }
        };
        let indices = indices.iter().map(id).collect::<Vec<_>>().join(" ");
        self.add(&format!("%{result} = OpAccessChain {pointer} %{variable} {indices}"));
        format!("%{result}")
    }

    fn add(&mut self, statement: &str) {
        let words: Vec<&str> = statement.split_whitespace().collect();
        words.iter().filter_map(|word| word.strip_prefix('%')).for_each(|name| self.mention(name));
        let fresh = format!("at{}", self.lines.len());
        let line = match words[..] {
            [side @ ("in" | "out"), name, ty, location, ref decorations @ ..] => {
                let class = if side == "in" { "Input" } else { "Output" };
                self.classes.insert(name.into(), class);
                let location = (location != "-").then(|| format!("Location {location}"));
                for decoration in decorations.iter().map(|it| it.replace('=', " ")).chain(location)
                {
                    self.lines.push(format!("OpDecorate %{name} {decoration}"));
                }
                self.lines.push(format!("OpName %{name} \"{name}\""));
                format!("%{name} = OpVariable {} {class}", self.pointer_type(class, ty))
            }
            ["get", result, ty, variable, ref indices @ ..] => {
                format!("%{result} = OpLoad %{ty} {}", self.pointer(&fresh, ty, variable, indices))
            }
            ["put", value, ty, variable, ref indices @ ..] => {
                format!("OpStore {} {value}", self.pointer(&fresh, ty, variable, indices))
            }
            ["at", result, ty, variable, ref indices @ ..] => {
                return drop(self.pointer(result, ty, variable, indices));
            }
            _ => statement.trim().into(),
        };
        self.lines.push(line);
    }
}

fn section(line: &str) -> usize {
    const SECTIONS: [&[&str]; 10] = [
        &["OpCapability"],
        &["OpExtension"],
        &["OpExtInstImport"],
        &["OpMemoryModel"],
        &["OpEntryPoint"],
        &["OpExecutionMode"],
        &["OpName"],
        &["OpDecorate", "OpMemberDecorate"],
        &["OpType", "OpConstant", "OpSpecConstant", "OpVariable"],
        &[""],
    ];
    let op = line.split_whitespace().find(|word| word.starts_with("Op")).unwrap_or("");
    SECTIONS.iter().position(|all| all.iter().any(|prefix| op.starts_with(prefix))).unwrap()
}

pub fn stage(model: &str, source: &str) -> Vec<u32> {
    let end = if model == "TaskEXT" { "OpEmitMeshTasksEXT %u1 %u1 %u1" } else { "OpReturn" };
    let start = "%main = OpFunction %void None %fn; %entry = OpLabel";
    let all = [COMMON, modes(model), start, source, end, "OpFunctionEnd"].join(";");
    let mut text = Text::default();
    all.split([';', '\n']).for_each(|statement| text.add(statement));
    let interface: String = text.classes.keys().map(|name| format!(" %{name}")).collect();
    text.lines.push(format!("OpEntryPoint {model} %main \"main\"{interface}"));
    text.lines.sort_by_key(|line| section(line));
    let source = format!("; Version: 1.5\n{}", text.lines.join("\n"));
    let mut words = spirula::assemble(&source, &Default::default()).unwrap();
    words[1] = 0x0001_0500;
    words
}

pub fn vertex(source: &str) -> Vec<u32> {
    stage("Vertex", &format!("in p vec4 0; get x float p 0; get y float p 1; {source}"))
}

/// Its source sets `%r`, which is the colour.
pub fn fragment(source: &str) -> Vec<u32> {
    stage("Fragment", &format!("{source}; out color float 0; put %r float color"))
}

pub fn options(flags: &[&str]) -> OptimizeOptions {
    let mut options = OptimizeOptions::with_passes(flags).unwrap();
    (options.target_env, options.verify, options.verifier.quick) =
        (TargetEnv::VULKAN_1_2, true, true);
    options
}

/// Optimized, validated and verified without a doubt.
#[track_caller]
pub fn joined_with(stages: &[Vec<u32>], options: &OptimizeOptions) -> Vec<PipelineStage> {
    let stages = spirula::optimize_pipeline(stages, options).unwrap();
    stages.iter().for_each(|stage| assert_eq!(stage.optimized.warnings, []));
    stages
}

#[track_caller]
pub fn joined<const N: usize>(stages: [Vec<u32>; N]) -> [String; N] {
    let stages = joined_with(&stages, &options(&["-O"]));
    std::array::from_fn(|at| show(&stages[at].optimized.words))
}

pub fn show(words: &[u32]) -> String {
    spirula::disassemble(words, &Default::default()).unwrap()
}

/// The names of the variables of a storage class, sorted and separated by spaces.
pub fn variables(text: &str, class: &str) -> String {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let chosen =
        lines.filter(|words| words.len() > 4 && words[2] == "OpVariable" && words[4] == class);
    let names: BTreeSet<&str> = chosen.map(|words| &words[0][1..]).collect();
    Vec::from_iter(names).join(" ")
}

pub fn outputs(text: &str) -> String {
    variables(text, "Output")
}

pub fn inputs(text: &str) -> String {
    variables(text, "Input")
}

pub fn count(text: &str, piece: &str) -> usize {
    text.matches(piece).count()
}
