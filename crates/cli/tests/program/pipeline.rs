//! `spirula opt --pipeline`, and the flags that do its work one stage at a time.

use crate::support::Folder;

/// Has the floats `a` and `b` as inputs, and `c` and `d` as outputs.
fn stage(model: &str, mode: &str, code: &str) -> String {
    format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main \"main\" %a %b %c %d\n{mode}
        OpDecorate %a Location 0\nOpDecorate %b Location 1
        OpDecorate %c Location 0\nOpDecorate %d Location 1
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%float = OpTypeFloat 32
        %in = OpTypePointer Input %float\n%out = OpTypePointer Output %float
        %a = OpVariable %in Input\n%b = OpVariable %in Input
        %c = OpVariable %out Output\n%d = OpVariable %out Output
        %main = OpFunction %void None %fn\n%entry = OpLabel\n{code}\nOpReturn\nOpFunctionEnd"
    )
}

pub fn folder() -> Folder {
    let (folder, first) = (Folder::new(), "%x = OpLoad %float %b\nOpStore %d %x");
    let both = format!("{first}\n%y = OpLoad %float %a\nOpStore %c %y");
    folder.write("v.spvasm", stage("Vertex", "", &both));
    folder.write("f.spvasm", stage("Fragment", "OpExecutionMode %main OriginUpperLeft", first));
    folder
}

#[test]
fn the_stages_are_written_and_the_summary_says_what_went() {
    let (folder, line) = (folder(), "opt -O --verify --pipeline f.spvasm v.spvasm --out-dir out");
    let run = folder.run(line);
    assert!(run.text().starts_with("v.spvasm: 1 of 2 output locations remain"), "{}", run.text());
    assert_eq!(run.stderr(), "");
    assert_eq!(folder.run("dis out/v.spv").text().matches("OpStore").count(), 1);
    let summary: serde_json::Value =
        serde_json::from_str(&folder.run(&format!("{line} --json")).text()).unwrap();
    assert_eq!(summary["files"][1]["outputs"]["locations_after"], 1);
    assert_eq!(summary["files"][0]["output"], folder_path("f.spv"));
}

fn folder_path(name: &str) -> String {
    std::path::Path::new("out").join(name).display().to_string()
}

#[test]
fn nothing_is_written_unless_all_can_be() {
    let folder = folder();
    let with = |rest: &str| folder.run(&format!("opt -O --pipeline v.spvasm {rest}"));
    with("f.spvasm -o out").fails_with("needs --out-dir");
    with("f.spvasm --out-dir out --jobs 2").fails_with("does not go with --pipeline");
    with("in.spv --out-dir out").fails_with("in.spv: it is a second vertex shader");
    with("missing.spv --out-dir out").fails_with("missing.spv: cannot read it");
    assert!(!folder.path("out").exists());
    folder.write("out/v.spv", "old");
    folder.write("out/f.spv/in-the-way", "");
    with("f.spvasm --out-dir out").fails_with("f.spv: cannot write it");
    assert_eq!(folder.read("out/v.spv"), b"old");
    assert_eq!(std::fs::read_dir(folder.path("out")).unwrap().count(), 2);
}

#[test]
fn the_live_inputs_of_one_stage_go_to_the_stage_before() {
    let folder = folder();
    let live = folder.run("opt --analyze-live-input f.spvasm").text();
    assert_eq!(live, "1,PointSize,ClipDistance,CullDistance\n");
    folder.run(&format!("opt v.spvasm -o v.spv --eliminate-dead-output-stores={live}")).bytes();
    assert_eq!(folder.run("dis v.spv").text().matches("OpStore").count(), 1);
}
