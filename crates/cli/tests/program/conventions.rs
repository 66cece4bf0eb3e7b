//! Flags, help, and standing in for the Khronos tools.

use crate::support::{Folder, PROGRAM, Run, binary};

#[test]
fn values_come_attached_or_apart() {
    let folder = Folder::new();
    for flag in ["--target-env=vulkan1.0", "--target-env vulkan1.0"] {
        assert_eq!(folder.run(&format!("as {flag} in.spvasm -o -")).bytes()[4..8], [0, 0, 1, 0]);
    }
    folder.run("as in.spvasm").bytes();
    assert_eq!(folder.read("out.spv"), binary());
}

#[test]
fn mistakes_are_explained() {
    let folder = Folder::new();
    folder.run("").fails_with("no command given");
    folder.run("dsi").fails_with("did you mean `dis`?");
    folder.run("dis --raw-ids").fails_with("did you mean `--raw-id`?");
    folder.run("dis --reorder").fails_with("did you mean `--reorder-blocks`?");
    folder.run("dis --raw-id=1").fails_with("--raw-id takes no value");
    folder.run("dis -o").fails_with("-o needs a value");
    folder.run("dis a b").fails_with("expected one input, found `a` and `b`");
    folder.run("as --target-env vulkan9").fails_with("choose from spv1.0");
}

#[test]
fn the_last_colour_flag_wins() {
    let coloured =
        |flags| Folder::new().run(&format!("dis in.spv {flags}")).text().contains('\x1b');
    let flags = ["", "--no-color --color", "--color --no-color"];
    assert_eq!(flags.map(coloured), [false, true, false]);
}

#[test]
fn help_and_completions_know_every_flag() {
    let folder = Folder::new();
    assert!(folder.run("--help").text().contains("Disassemble a module"));
    assert!(folder.run("dis --version").text().starts_with("spirula "));
    assert_eq!(folder.run("help dis").text(), folder.run("dis -h").text());
    for line in [
        "dis --help",
        "completions bash",
        "completions zsh",
        "completions fish",
        "completions powershell",
    ] {
        assert!(folder.run(line).text().contains("nested-indent"), "{line}");
    }
}

#[test]
fn links_and_copies_are_the_khronos_tools() {
    let folder = Folder::new();
    folder.write("bin/spirv-dis", "the real one");
    folder.write("bin/spirv-dis.exe", "the real one");
    folder.run("links bin").fails_with("--force replaces it");
    assert_eq!(folder.names_in("bin"), ["spirv-dis", "spirv-dis.exe"]);
    folder.run("links bin --force").bytes();
    assert_eq!(folder.run("links bin").text(), "", "a second run has nothing to do");
    std::fs::hard_link(PROGRAM, folder.path("SPIRV-DIS.exe")).unwrap();
    for name in ["bin/spirv-dis", "SPIRV-DIS.exe"] {
        let run = Run(folder.command(folder.path(name)).arg("in.spv").output().unwrap());
        assert_eq!(run.text(), folder.run("dis in.spv").text());
    }
}

#[test]
fn under_a_khronos_name_success_is_silent() {
    const TOO_LONG_TO_UNROLL: &str = "
        OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
        %void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool %int = OpTypeInt 32 1
        %zero = OpConstant %int 0 %one = OpConstant %int 1 %many = OpConstant %int 50000
        %main = OpFunction %void None %fn
        %entry = OpLabel OpBranch %header
        %header = OpLabel %i = OpPhi %int %zero %entry %next %body
        %on = OpSLessThan %bool %i %many
        OpLoopMerge %exit %body Unroll OpBranchConditional %on %body %exit
        %body = OpLabel %next = OpIAdd %int %i %one OpBranch %header
        %exit = OpLabel OpReturn
        OpFunctionEnd";
    let folder = Folder::new();
    folder.write("loop.spvasm", TOO_LONG_TO_UNROLL);
    folder.run("links bin").bytes();
    let unroll = "opt --loop-unroll out.spv -o out.spv";
    for line in ["as loop.spvasm", "val out.spv", "dis out.spv -o a", "cfg out.spv -o b", unroll] {
        let (tool, flags) = line.split_once(' ').unwrap();
        let mut command = folder.command(folder.path(format!("bin/spirv-{tool}")));
        let run = Run(command.args(flags.split(' ')).output().unwrap());
        assert_eq!((run.text(), run.stderr()), Default::default(), "{line}");
    }
    assert!(folder.run(unroll).stderr().contains("warning"));
}

#[test]
fn bad_values_are_explained_in_the_users_terms() {
    let folder = Folder::new();
    for (line, message) in [
        ("val in.spv --jobs 0", "--jobs 0: expected a whole number of 1 or more"),
        ("opt in.spv -o - --max-registers=-1", "expected a whole number of 1 or more"),
        ("run in.spv --seed x", "expected a whole number of 0 or more"),
        ("run in.spv --max-memory 99999999999", "expected at most 4294967295"),
        ("reduce in.spv -o out.spv --timeout soon true", "--timeout soon: expected a number"),
        ("opt in.spv --out-dir=", "--out-dir needs a value"),
        ("specialize in.spv --variants in.spv --out-dir=", "--out-dir needs a value"),
        ("dis in.spv -o=", "-o needs a value"),
    ] {
        folder.run(line).fails_with(message);
    }
    assert_eq!(folder.names(), ["in.spv", "in.spvasm"]);
}

#[test]
fn a_command_that_is_spelt_out_gets_a_suggestion() {
    for (word, name) in [
        ("optimize", "opt"),
        ("validate", "val"),
        ("assemble", "as"),
        ("disassemble", "dis"),
        ("statistics", "stats"),
    ] {
        Folder::new().run(word).fails_with(&format!("did you mean `{name}`?"));
    }
}

#[test]
fn the_format_of_explain_may_stand_apart() {
    assert!(Folder::new().run("opt -O --explain json in.spv").text().contains("\"remarks\""));
}

#[test]
fn json_has_failures_too_and_without_their_prefix() {
    let folder = Folder::new();
    folder.write("tree/empty.spv", "");
    folder.write("bare/notes.txt", "");
    for (line, json) in [
        ("verify in.spv tree/empty.spv", r#"{"error":"tree/empty.spv: not SPIR-V: the file is"#),
        ("run tree/empty.spv", r#"{"error":"tree/empty.spv: not SPIR-V"#),
        ("stats tree/empty.spv", r#"{"error":"tree/empty.spv: not SPIR-V"#),
        ("val bare", r#"{"error":"bare: it has no .spv files"}"#),
        ("opt bare --out-dir out", r#"{"error":"bare: it has no .spv files"}"#),
        ("val tree", r#"{"message":"not SPIR-V: the file is empty"}"#),
        ("opt tree --out-dir out", r#""error":"not SPIR-V: the file is empty"}"#),
    ] {
        let output = folder.run(&format!("{line} --json")).0;
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(!output.status.success() && text.contains(json), "{line}: {text}");
    }
}

#[test]
fn the_help_states_the_defaults_that_hold() {
    let reference = Folder::new().run("reference").text();
    let (options, limits) = (spirula::OptimizeOptions::default(), spirula::RunLimits::default());
    for (flag, default) in [
        ("--max-registers", options.max_registers.to_string()),
        ("--loop-unroll-threshold", options.loop_unroll_threshold.to_string()),
        ("--loop-peeling-threshold", options.loop_peeling_threshold.to_string()),
        ("--target-env", options.target_env.to_string()),
        ("--max-steps", limits.steps.to_string()),
        ("--max-memory", (limits.memory_bytes >> 20).to_string()),
    ] {
        let row = reference.lines().find(|row| row.starts_with(&format!("| `{flag}="))).unwrap();
        assert!(row.contains(&format!("The default is {default}")), "{row}");
    }
}
