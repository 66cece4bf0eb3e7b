//! `spirula reduce`, with scripts as tests. What it makes of modules is tested in its own crate.

use crate::stand_in::{TEST, with_test};
use crate::support::{Folder, PROGRAM, Run, SHADER, binary};
use std::path::Path;

pub const REDUCE: &str = "reduce --temp-file-prefix tmp/t_ in.spv -o out.spv";

pub fn result(folder: &Folder) -> String {
    assert_eq!(folder.names_in("tmp"), [""; 0], "temporary files are left");
    folder.run("dis out.spv").text()
}

#[test]
fn it_shrinks_a_module_and_says_why_it_stopped() {
    let folder = with_test("find-sum");
    let run = folder.run(&format!("{REDUCE} -- {TEST}"));
    assert_eq!(run.text(), "");
    assert!(run.stderr().contains("stopped: no edit gives a smaller"), "{}", run.stderr());
    assert!(result(&folder).contains("OpIAdd") && !result(&folder).contains("OpStore"));
    assert_eq!(folder.names(), ["in.spv", "in.spvasm", "out.spv", &TEST[2..], "tmp"]);
}

#[test]
fn arguments_reach_the_test_as_they_are() {
    let folder = with_test("record-arguments");
    let arguments = ["a b", "$HOME;*", "a&b", "--jobs", "{}"];
    let summary =
        folder.run_with(&format!("{REDUCE} --step-limit=0 -- {TEST}"), &arguments).stderr();
    assert!(summary.contains(", 1 test, ") && summary.contains("stopped: the step limit"));
    let recorded = String::from_utf8(folder.read("arguments")).unwrap();
    let (given, candidate) = recorded.rsplit_once('\n').unwrap();
    assert_eq!(given, arguments.join("\n"));
    let own_folder = Path::new(candidate).parent().unwrap();
    assert!(
        own_folder.is_absolute()
            && own_folder.file_name().unwrap().to_str().unwrap().starts_with("t_")
    );
    let real = |path: &Path| path.canonicalize().unwrap();
    assert_eq!(real(own_folder.parent().unwrap()), real(&folder.path("tmp")));
    assert_eq!(folder.read("out.spv"), binary());
}

#[test]
fn it_runs_under_the_peers_name_and_writes_a_pipe_once() {
    let folder = with_test("find-sum");
    folder.run(&format!("{REDUCE} {TEST}")).text();
    folder.run("links bin").bytes();
    let mut reduce = folder.command(folder.path("bin/spirv-reduce"));
    let piped = Run(reduce.args(["in.spv", "-o", "-", TEST]).output().unwrap());
    assert_eq!(piped.bytes(), folder.read("out.spv"));
}

#[test]
fn parallel_tests_have_their_own_folders_and_the_same_result() {
    let folder = with_test("find-sum-alone");
    let interpreter = if cfg!(windows) { "cmd /c test.bat" } else { "sh test.sh" };
    let outputs = [1, 4].map(|jobs| {
        folder.run(&format!("{REDUCE} --jobs {jobs} -- {interpreter}")).text();
        result(&folder)
    });
    assert_eq!(outputs[0], outputs[1]);
}

#[test]
fn parallel_tests_find_the_files_that_their_arguments_name() {
    let folder = with_test("open-arguments");
    folder.write("data/deep/notes", "");
    let own_name = folder.path("in.spv").parent().unwrap().file_name().unwrap().to_owned();
    let from_above = format!("../{}/in.spvasm", own_name.display());
    let line = format!("{REDUCE} --jobs 2 --step-limit 0 -- {TEST} in.spv in.spv data/deep/notes");
    folder.run_with(&line, &[&from_above]).text();
    assert_eq!(result(&folder), folder.run("dis in.spv").text());
    assert_eq!(folder.names_in("data/deep"), ["notes"]);
    folder.run_with(&line, &["absent"]).fails_with("the input is not interesting");
}

#[test]
fn a_bad_start_writes_no_output() {
    let folder = with_test("refuse");
    let boring = folder.run(&format!("{REDUCE} -- {TEST}"));
    boring.fails_with("in.spv: the input is not interesting: the test ended with exit ");
    boring.fails_with(if cfg!(windows) { "exit code: 4\n" } else { "exit status: 4\n" });
    boring.fails_with("| not my bug");
    folder.run(REDUCE).fails_with("give one of");
    folder.run(&format!("{REDUCE} --crashes false")).fails_with("the command has no {}");
    folder.run(&format!("{REDUCE} --timeout 0 true")).fails_with("expected seconds above 0");
    folder
        .run(&format!("{REDUCE} --target-function 999 true"))
        .fails_with("%999 is not a function");
    assert!(folder.names_in("tmp").is_empty() && !folder.path("out.spv").exists());
}

#[test]
fn a_missing_test_cannot_be_started() {
    let folder = with_test("refuse");
    folder.run(&format!("{REDUCE} -- ./missing")).fails_with("./missing: cannot start the test");
    assert!(folder.names_in("tmp").is_empty() && !folder.path("out.spv").exists());
}

#[test]
fn an_invalid_module_needs_no_validation() {
    let folder = with_test("find-float-sum");
    folder.write("in.spv", SHADER.replace("OpIAdd", "OpFAdd"));
    folder.run(&format!("{REDUCE} {TEST}")).fails_with("--no-validation");
    folder.run(&format!("{REDUCE} --no-validation {TEST}")).text();
    assert!(result(&folder).contains("OpFAdd") && !result(&folder).contains("OpStore"));
}

/// Reduces with a test that starts a sleeping process, and checks that this does not live on.
pub fn reduce_and_wait_for_all(folder: &Folder, flags: &str) -> Run {
    // Every process inherits a pipe that is read to its end. On Windows that is our own.
    #[cfg(unix)]
    let run = folder.shell(&format!("$0 {REDUCE} {flags} {TEST} 3>&1 | cat"));
    #[cfg(windows)]
    let run = folder.run(&format!("{REDUCE} {flags} {TEST}"));
    crate::stand_in::assert_no_sleeper(folder);
    run
}

#[test]
fn a_time_out_ends_all_processes_of_the_test() {
    // The input must pass within the time, and an emulator is slow to start a process.
    let seconds = if cfg!(all(unix, target_arch = "x86_64")) { 2 } else { 8 };
    let folder = with_test("hang-on-candidates");
    let run = reduce_and_wait_for_all(&folder, &format!("--timeout {seconds} --step-limit 1"));
    assert!(run.stderr().contains("(1 timed out)"), "{}", run.stderr());
    assert_eq!(result(&folder), folder.run("dis in.spv").text());
}

/// The test sends the signal itself, once a first candidate has been accepted. `windows` has the
/// same for the events of a console.
#[cfg(unix)]
fn signalled(signal: &str) -> (Folder, Option<i32>) {
    let body = format!("[ -e out.spv ] && ! cmp -s in.spv out.spv && kill -{signal} $PPID");
    let hang = if signal == "KILL" { "" } else { " && sleep 1000" };
    let folder = crate::stand_in::with_script(&format!("{body}{hang}\nhas OpIAdd"));
    let status = folder.run(&format!("{REDUCE} {TEST}")).0.status.code();
    assert!(folder.read("out.spv").len() < binary().len());
    folder.run("val out.spv").text();
    (folder, status)
}

#[cfg(unix)]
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
    let folder = with_test("crash");
    folder.run_with(REDUCE, &["--crashes", &format!("{TEST} {{}}")]).text();
    assert!(result(&folder).contains("OpIAdd") && !result(&folder).contains("OpStore"));
}

#[test]
fn an_error_message_needs_a_pattern() {
    let folder = with_test("complain");
    let command = format!("{TEST} {{}}");
    let reduce =
        |more: &[&str]| folder.run_with(REDUCE, &[&["--crashes", &command], more].concat());
    reduce(&[]).fails_with("give --pattern");
    reduce(&["--pattern", "product"]).fails_with("no match of the pattern");
    reduce(&["--pattern", r"sum \d+"]).text();
    assert!(result(&folder).contains("OpIAdd") && !result(&folder).contains("OpStore"));
}

/// Reduces with a compiler that subtracts where it should add, and checks that the result shows it.
fn reduce_miscompile(folder: &Folder) -> String {
    folder.run_with(REDUCE, &["--miscompiles", &format!("{TEST} {{in}} {{out}}")]).text();
    let mut compile = folder.command(folder.path(&TEST[2..]));
    Run(compile.args(["out.spv", "bad.spv"]).output().unwrap()).bytes();
    assert_eq!(folder.run("verify out.spv bad.spv").0.status.code(), Some(1));
    result(folder)
}

#[test]
fn a_miscompile_stays_one() {
    let folder = with_test("miscompile");
    let faithful = format!("'{PROGRAM}' opt {{in}} -o {{out}}");
    folder.run_with(REDUCE, &["--miscompiles", &faithful]).fails_with("the same");
    let listing = reduce_miscompile(&folder);
    assert!(!listing.contains("OpUndef") && !listing.contains("OpLoad"));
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
    for text in OTHER_STAGES {
        let folder = with_test("miscompile");
        folder.write("in.spvasm", text);
        folder.run("as in.spvasm -o in.spv").text();
        let listing = reduce_miscompile(&folder);
        assert!(!listing.contains("OpUndef") && !listing.contains("OpUDiv"));
    }
}

#[test]
fn a_target_function_may_be_written_as_listings_show_it() {
    let folder = with_test("find-sum");
    let reduce = |id| folder.run(&format!("{REDUCE} --target-function {id} {TEST}"));
    reduce("%1").bytes();
    reduce("%2").fails_with("%2 is not a function");
    reduce("%main").fails_with("expected an id such as %4");
}
