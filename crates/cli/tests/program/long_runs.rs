//! What a run over many files or variants does with a bad one, and what `reduce` does with a bad test.

use crate::reduce::{REDUCE, reduce_and_wait_for_all, result};
#[cfg(unix)]
use crate::stand_in::with_script;
use crate::stand_in::{TEST, with_test};
use crate::support::Folder;

#[cfg(unix)]
#[test]
fn a_fifo_and_a_folder_that_cannot_be_listed_are_reported_and_the_rest_go_on() {
    let folder = Folder::new();
    folder.write("tree/a.spv", folder.read("in.spv"));
    folder.write("tree/z/z.spv", folder.read("in.spv"));
    // Permissions do not stop root, but a path that is too long stops everyone.
    let deepen = format!("mkdir outer && mv deep outer/{} && mv outer deep", "x".repeat(250));
    let deep = format!("mkdir deep && for i in $(seq 20); do {deepen}; done && mv deep tree");
    folder.shell(&format!("mkfifo tree/m.spv && ln -s m.spv tree/n.spv && {deep}")).text();
    let optimized = folder.run("opt -O tree --out-dir out");
    let validated = folder.run("val tree");
    for run in [&optimized, &validated] {
        run.fails_with("tree/m.spv: it is not a regular file");
        run.fails_with("tree/n.spv: it is not a regular file");
        run.fails_with("xxx: cannot list it: ");
    }
    assert!(optimized.0.stdout.starts_with(b"2 optimized, 3 failed"));
    assert_eq!(folder.read("out/a.spv"), folder.read("out/z/z.spv"));
    validated.fails_with("3 of 5 modules did not pass");
}

const SIZED: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %rows "ROWS"
NAME
OpDecorate %rows SpecId 3
OpDecorate %spare SpecId 4
%void = OpTypeVoid
%signature = OpTypeFunction %void
%int = OpTypeInt 32 1
%rows = OpSpecConstant %int 4
%spare = OpSpecConstant %int 1
%length = OpSpecConstantOp %int IAdd %rows %spare
%90 = OpTypeArray %int %length
%record = OpTypeStruct %int %90
%to_shared = OpTypePointer Workgroup %90
%to_local = OpTypePointer Function %90
%shared = OpVariable %to_shared Workgroup
%main = OpFunction %void None %signature
%start = OpLabel
%local = OpVariable %to_local Function
OpReturn
OpFunctionEnd
"#;

#[test]
fn an_empty_array_is_named_with_its_constants() {
    let folder = Folder::new();
    for (name, array) in [
        ("", "type %90"),
        ("OpName %shared \"tile\"", "`tile` (type %90)"),
        ("OpName %local \"sums\"", "`sums` (type %90)"),
        ("OpMemberName %record 1 \"cells\"", "`cells` (type %90)"),
    ] {
        folder.write("sized", SIZED.replace("NAME", name));
        folder.run("specialize sized --spec ROWS=-1 -o out.spv").fails_with(&format!(
            "the length 0: {array}, from `ROWS` (SpecId 3) = -1 and SpecId 4 = 1\n"
        ));
    }
}

#[test]
fn a_list_of_variants_has_some_and_any_line_ends() {
    let folder = Folder::new();
    folder.write("sized", SIZED.replace("NAME", ""));
    let run = |list: &str| {
        folder.write("list", list);
        folder.run("specialize sized --variants list --out-dir out")
    };
    for empty in ["", "# a.spv 3=1\r\n\n"] {
        run(empty).fails_with("list: it lists no variant");
    }
    for end in ["\n", "\r\n", "\r"] {
        let list = ["# two", "it's.spv 3=1 # small", "b#.spv 3=2", ""].join(end);
        assert_eq!(run(&list).text(), "2 variants written, 0 failed\n");
    }
    assert_eq!(folder.names_in("out"), ["b#.spv", "it's.spv"]);
    run("a.spv 3=-2\r4=2").fails_with("= -2 and SpecId 4 = 2");
}

#[test]
fn a_test_that_returns_leaves_no_process() {
    let folder = with_test("leave-a-process");
    reduce_and_wait_for_all(&folder, "--step-limit 3").text();
    assert!(result(&folder).contains("OpIAdd"));
}

#[cfg(unix)]
#[test]
fn a_hang_up_ends_the_test_unless_it_is_ignored() {
    // A shell that survives its own SIGHUP has inherited that it is ignored.
    let is_ignored = "sh -c 'kill -HUP $$'";
    let folder = with_script(&format!("kill -HUP $PPID\n{is_ignored} || sleep 1000\nhas OpIAdd"));
    let reduce = format!("$0 {REDUCE} --step-limit 2 ./test.sh");
    let status = folder.shell(&format!("({reduce} 3>&1; echo $?) | cat")).text();
    let tests_ignore_it = folder.shell(is_ignored).0.status.success();
    assert_eq!(status, if tests_ignore_it { "0\n" } else { "129\n" });
    folder.shell(&format!("trap '' HUP; {reduce}")).text();
    assert!(result(&folder).contains("OpIAdd"));
}

#[test]
fn only_the_end_of_a_long_output_is_kept_and_none_goes_to_a_file() {
    let folder = with_test("chatter");
    #[cfg(unix)]
    let refused = folder.shell(&format!("ulimit -f 1000; $0 {REDUCE} {TEST}"));
    #[cfg(windows)]
    let refused = folder.run(&format!("{REDUCE} {TEST}"));
    refused.fails_with("| last");
    assert!(!refused.stderr().contains("first"));
    assert!(refused.stderr().len() < 10_000);
}

#[cfg(unix)]
#[test]
fn a_script_needs_no_first_line_and_its_arguments_stay_as_they_are() {
    let folder = with_script(r#"[ "$1" = 'a $b;*' ] && has OpIAdd"#);
    folder.shell("sed 1d test.sh >bare && chmod +x bare").text();
    for jobs in [1, 2] {
        folder.shell(&format!("$0 {REDUCE} --jobs {jobs} -- ./bare 'a $b;*'")).text();
        assert!(result(&folder).contains("OpIAdd") && !result(&folder).contains("OpStore"));
    }
}
