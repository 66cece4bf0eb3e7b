//! `spirula reduce`, with shell scripts as tests. What it makes of modules is tested in its own crate.
#![cfg(unix)]

use crate::support::{Folder, PROGRAM, SHADER, binary};

/// A folder with an executable `test.sh`, in which `has TEXT` looks at the candidate `$1`.
pub fn with_test(body: &str) -> Folder {
    let folder = Folder::new();
    let has = format!("has() {{ '{PROGRAM}' dis \"$module\" | grep -q \"$1\"; }}");
    folder.write("script", format!("#!/bin/sh\nfor module; do :; done\n{has}\n{body}\n"));
    // Another process writes the program: one that we had open could not be run by a sibling test.
    folder.shell("cp script test.sh && rm script && chmod +x test.sh && mkdir tmp").text();
    folder
}

pub const REDUCE: &str = "reduce --temp-file-prefix tmp/t_ in.spv -o out.spv";

pub fn result(folder: &Folder) -> String {
    assert_eq!(folder.shell("ls -A tmp").text(), "", "temporary files are left");
    folder.run("dis out.spv").text()
}

#[test]
fn it_shrinks_a_module_and_says_why_it_stopped() {
    let folder = with_test("has OpIAdd");
    let run = folder.run(&format!("{REDUCE} -- ./test.sh"));
    assert_eq!(run.text(), "");
    assert!(run.stderr().contains("stopped: no edit gives a smaller"), "{}", run.stderr());
    assert!(result(&folder).contains("OpIAdd") && !result(&folder).contains("OpStore"));
    assert_eq!(folder.names(), ["in.spv", "in.spvasm", "out.spv", "test.sh", "tmp"]);
}

#[test]
fn arguments_reach_the_test_as_they_are() {
    let folder = with_test(r#"printf '%s\n' "$@" >arguments"#);
    let script = format!("$0 {REDUCE} --step-limit=0 -- ./test.sh 'a b' '$HOME;*' --jobs '{{}}'");
    let summary = folder.shell(&script).stderr();
    assert!(summary.contains(", 1 test, ") && summary.contains("stopped: the step limit"));
    let expected = format!("a b\n$HOME;*\n--jobs\n{{}}\n{}", folder.path("tmp/t_").display());
    assert!(folder.read("arguments").starts_with(expected.as_bytes()));
    assert_eq!(folder.read("out.spv"), binary());
}

#[test]
fn it_runs_under_the_peers_name_and_writes_a_pipe_once() {
    let folder = with_test("has OpIAdd");
    folder.run(&format!("{REDUCE} ./test.sh")).text();
    let piped = folder.shell("ln -s $0 spirv-reduce && ./spirv-reduce in.spv -o - ./test.sh");
    assert_eq!(piped.bytes(), folder.read("out.spv"));
}

#[test]
fn parallel_tests_have_their_own_folders_and_the_same_result() {
    let folder = with_test("mkdir lock || exit 1\nhas OpIAdd; found=$?\nrmdir lock\nexit $found");
    let outputs = [1, 4].map(|jobs| {
        folder.run(&format!("{REDUCE} --jobs {jobs} -- sh test.sh")).text();
        result(&folder)
    });
    assert_eq!(outputs[0], outputs[1]);
}

#[test]
fn a_bad_start_writes_no_output() {
    let folder = with_test("echo 'not my bug'; exit 3");
    let boring = folder.run(&format!("{REDUCE} -- ./test.sh"));
    boring.fails_with("in.spv: the input is not interesting: the test ended with exit status: 3");
    boring.fails_with("| not my bug");
    folder.run(&format!("{REDUCE} -- ./missing")).fails_with("./missing: cannot start the test");
    folder.run(REDUCE).fails_with("give one of");
    folder.run(&format!("{REDUCE} --crashes false")).fails_with("the command has no {}");
    folder.run(&format!("{REDUCE} --timeout 0 true")).fails_with("expected seconds above 0");
    folder
        .run(&format!("{REDUCE} --target-function 999 true"))
        .fails_with("%999 is not a function");
    assert_eq!(folder.shell("ls tmp; ls out.spv 2>/dev/null; true").text(), "");
}

#[test]
fn an_invalid_module_needs_no_validation() {
    let folder = with_test("has OpFAdd");
    folder.write("in.spv", SHADER.replace("OpIAdd", "OpFAdd"));
    folder.run(&format!("{REDUCE} ./test.sh")).fails_with("--no-validation");
    folder.run(&format!("{REDUCE} --no-validation ./test.sh")).text();
    assert!(result(&folder).contains("OpFAdd") && !result(&folder).contains("OpStore"));
}

/// The grandchild holds the pipe to `cat` open, so the script ends only when it has been killed.
#[test]
fn a_time_out_ends_the_whole_process_group() {
    let folder = with_test("cmp -s $module in.spv && exit\nsleep 1000 &\nwait");
    let run = folder.shell(&format!("$0 {REDUCE} --timeout 2 --step-limit 1 ./test.sh 3>&1 | cat"));
    assert!(run.stderr().contains("(1 timed out)"), "{}", run.stderr());
    assert_eq!(result(&folder), folder.run("dis in.spv").text());
}

/// The test sends the signal itself, once a first candidate has been accepted.
fn signalled(signal: &str) -> (Folder, Option<i32>) {
    let body = format!("[ -e out.spv ] && ! cmp -s in.spv out.spv && kill -{signal} $PPID");
    let hang = if signal == "KILL" { "" } else { " && sleep 1000" };
    let folder = with_test(&format!("{body}{hang}\nhas OpIAdd"));
    let status = folder.run(&format!("{REDUCE} ./test.sh")).0.status.code();
    assert!(folder.read("out.spv").len() < binary().len());
    folder.run("val out.spv").text();
    (folder, status)
}

#[test]
fn the_best_result_survives_a_signal() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let (folder, found) = signalled(signal);
        assert_eq!(found, Some(status));
        assert!(result(&folder).contains("OpIAdd"));
    }
    assert_eq!(signalled("KILL").1, None);
}

#[test]
fn a_crash_must_stay_the_same_crash() {
    let folder = with_test("ulimit -c 0\nhas OpIAdd && kill -SEGV $$\nkill -ABRT $$");
    folder.shell(&format!("$0 {REDUCE} --crashes './test.sh {{}}'")).text();
    assert!(result(&folder).contains("OpIAdd") && !result(&folder).contains("OpStore"));
}

#[test]
fn an_error_message_needs_a_pattern() {
    let folder = with_test("has OpIAdd && echo 'bad sum 12' >&2\nexit 1");
    let command = format!("$0 {REDUCE} --crashes './test.sh {{}}'");
    folder.shell(&command).fails_with("give --pattern");
    folder.shell(&format!("{command} --pattern product")).fails_with("no match of the pattern");
    folder.shell(&format!(r"{command} --pattern 'sum \d+'")).text();
    assert!(result(&folder).contains("OpIAdd") && !result(&folder).contains("OpStore"));
}

#[test]
fn a_miscompile_stays_one() {
    let miscompiler = format!("'{PROGRAM}' dis $1 | sed s/OpIAdd/OpISub/ | '{PROGRAM}' as - -o $2");
    let folder = with_test(&miscompiler);
    folder.shell(&format!("$0 {REDUCE} --miscompiles 'cp {{in}} {{out}}'")).fails_with("the same");
    folder.shell(&format!("$0 {REDUCE} --miscompiles './test.sh {{in}} {{out}}'")).text();
    assert!(!result(&folder).contains("OpUndef") && !result(&folder).contains("OpLoad"));
    let verified = folder.shell("./test.sh out.spv bad.spv && $0 verify out.spv bad.spv");
    assert_eq!(verified.0.status.code(), Some(1));
}

/// Each hands on a sum, in its own way. The quotient before it is not needed to show a wrong sum.
const OTHER_STAGES: [&str; 2] = [
    r#"OpCapability Kernel
       OpCapability Addresses
       OpMemoryModel Physical64 OpenCL
       OpEntryPoint Kernel %main "main"
       %void = OpTypeVoid
       %uint = OpTypeInt 32 0
       %three = OpConstant %uint 3
       %pointer = OpTypePointer CrossWorkgroup %uint
       %signature = OpTypeFunction %void %pointer %uint
       %main = OpFunction %void None %signature
       %target = OpFunctionParameter %pointer
       %x = OpFunctionParameter %uint
       %start = OpLabel
       %third = OpUDiv %uint %x %three
       %sum = OpIAdd %uint %third %three
       OpStore %target %sum
       OpReturn
       OpFunctionEnd"#,
    r#"OpCapability Geometry
       OpMemoryModel Logical GLSL450
       OpEntryPoint Geometry %main "main" %source %target
       OpExecutionMode %main InputPoints
       OpExecutionMode %main OutputPoints
       OpExecutionMode %main OutputVertices 1
       OpDecorate %source BuiltIn PrimitiveId
       OpDecorate %target Location 0
       %void = OpTypeVoid
       %uint = OpTypeInt 32 0
       %three = OpConstant %uint 3
       %input = OpTypePointer Input %uint
       %output = OpTypePointer Output %uint
       %source = OpVariable %input Input
       %target = OpVariable %output Output
       %signature = OpTypeFunction %void
       %main = OpFunction %void None %signature
       %start = OpLabel
       %x = OpLoad %uint %source
       %third = OpUDiv %uint %x %three
       %sum = OpIAdd %uint %third %three
       OpStore %target %sum
       OpEmitVertex
       OpReturn
       OpFunctionEnd"#,
];

#[test]
fn a_miscompile_of_a_kernel_or_a_geometry_shader_stays_one() {
    let miscompiler = format!("'{PROGRAM}' dis $1 | sed s/OpIAdd/OpISub/ | '{PROGRAM}' as - -o $2");
    for text in OTHER_STAGES {
        let folder = with_test(&miscompiler);
        folder.write("in.spvasm", text);
        folder.run("as in.spvasm -o in.spv").text();
        folder.shell(&format!("$0 {REDUCE} --miscompiles './test.sh {{in}} {{out}}'")).text();
        assert!(!result(&folder).contains("OpUndef") && !result(&folder).contains("OpUDiv"));
        let verified = folder.shell("./test.sh out.spv bad.spv && $0 verify out.spv bad.spv");
        assert_eq!(verified.0.status.code(), Some(1));
    }
}

#[test]
fn a_target_function_may_be_written_as_listings_show_it() {
    let folder = with_test("has OpIAdd");
    let reduce = |id| folder.run(&format!("{REDUCE} --target-function {id} ./test.sh"));
    reduce("%1").bytes();
    reduce("%2").fails_with("%2 is not a function");
    reduce("%main").fails_with("expected an id such as %4");
}
