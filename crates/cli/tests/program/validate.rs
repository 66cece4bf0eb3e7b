//! `spirula val`

use crate::support::{Folder, SHADER};

/// Two faults, the first on line 2 of the embedded source.
const FAULTY: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
%file = OpString "a.comp"
OpSource GLSL 450 %file "// a preamble
// of two lines
#line 1
void main() {
  total = 1.0; }"
OpName %total "total"
%void = OpTypeVoid
%signature = OpTypeFunction %void
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%pointer = OpTypePointer Function %int
%one = OpConstant %float 1
%main = OpFunction %void None %signature
%entry = OpLabel
%total = OpVariable %pointer Function
OpLine %file 2 3
OpStore %total %one
OpNoLine
%sum = OpIAdd %int %one %one
OpReturn
OpFunctionEnd
"#;

#[test]
fn a_valid_module_passes_in_silence() {
    let folder = Folder::new();
    for run in [folder.run("val in.spv"), folder.pipe("val", SHADER.as_bytes())] {
        assert_eq!((run.text(), run.stderr()), (String::new(), String::new()));
    }
}

#[test]
fn each_fault_has_names_neighbours_and_its_source_line() {
    let folder = Folder::new();
    folder.write("bad.spvasm", FAULTY);
    let run = folder.run("val bad.spvasm");
    run.fails_with("the object has the type %float, but %total points to %int [memory]");
    run.fails_with("\n  at a.comp:2: total = 1.0; }\n");
    run.fails_with("\n    %total = OpVariable %_ptr_Function_int Function\n");
    run.fails_with("\n  > OpStore %total %float_1\n");
    run.fails_with("[arithmetic]");
    assert_eq!(run.stderr().matches("at a.comp").count(), 1);
}

#[test]
fn flags_choose_the_rules() {
    let folder = Folder::new();
    folder.run("val --target-env opencl2.2 in.spv").fails_with("opencl2.2");
    folder.run("val --max-id-bound=3 in.spv").fails_with("--max-id-bound");
    folder.run("val --max-id-bound=many in.spv").fails_with("expected a number");
}

#[test]
fn a_folder_is_checked_to_its_end() {
    let folder = Folder::new();
    folder.write("all/a.spv", "not a module");
    folder.write("all/deeper/b.spv", FAULTY);
    folder.write("all/deeper/c.spv", folder.read("in.spv"));
    folder.write("all/notes.txt", "not read");
    let run = folder.run("val all in.spv");
    ["a.spv: not SPIR-V", "b.spv: the object", "2 of 4 modules"]
        .iter()
        .for_each(|it| run.fails_with(it));
    folder.write("none/notes.txt", "");
    folder.run("val none").fails_with("no .spv files");
}

#[test]
fn json_has_a_line_for_each_module() {
    let folder = Folder::new();
    folder.write("bad.spvasm", FAULTY);
    let run = folder.run("val --json in.spv bad.spvasm missing.spv");
    assert_eq!((run.0.status.code(), run.stderr()), (Some(1), String::new()));
    let text = String::from_utf8(run.0.stdout).unwrap();
    let [good, bad, missing] = text.lines().collect::<Vec<_>>()[..] else { panic!("{text}") };
    assert_eq!(good, r#"{"module":"in.spv","valid":true,"errors":[]}"#);
    assert!(bad.contains(r#""rule":"memory","vuid":null"#), "{bad}");
    assert!(bad.contains(r#""source":{"file":"a.comp","line":2,"column":3,"#), "{bad}");
    assert!(
        missing.contains(r#""valid":false"#) && missing.contains("cannot read it"),
        "{missing}"
    );
}
