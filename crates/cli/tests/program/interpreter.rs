//! `run`, `verify`, `opt --verify` and `specialize`.

use crate::support::{Folder, SHADER};

const UBER: &str = include_str!("../../../spirula/tests/uber.spvasm");

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("uber.spvasm", UBER);
    folder
}

#[test]
fn run_reads_and_saves_buffers() {
    let folder = folder();
    folder.write("in.bin", [9; 16]);
    let text =
        folder.run("run uber.spvasm --spec 1=1 --buffer 0.0=in.bin --save 0.0=out.bin").text();
    assert_eq!(text, "dst.0[1] = -10\n9 instructions executed\n");
    assert_eq!(folder.read("out.bin"), [[9; 8], (-10i64).to_le_bytes()].concat());
    folder.run("run uber.spvasm --buffer 0.0=in.bin").fails_with("index 4 is out of range");
}

#[test]
fn verify_has_the_statuses_of_diff_and_replays_a_difference() {
    let folder = folder();
    folder.write("wrong.spvasm", UBER.replace("OpIAdd %long", "OpISub %long"));
    let outcome = |line: &str| outcome(&folder, line);
    let (status, json) = outcome("verify --json uber.spvasm uber.spvasm");
    assert_eq!(status, 0);
    assert!(json.contains("\"same\"") && json.contains("\"executed_after\""), "{json}");
    let (status, text) = outcome("verify uber.spvasm wrong.spvasm");
    assert_eq!(status, 1);
    assert!(text.starts_with("differs: dst.0[4]: -10 before, 0 after"), "{text}");
    assert_eq!(outcome(text.split_once("replay: spirula").unwrap().1), (status, text.clone()));
    assert_eq!(outcome("verify --entry other uber.spvasm uber.spvasm").0, 2);
    assert_eq!(outcome("verify uber.spvasm absent.spv").0, 2);
}

/// Writes `value` only if the push constant is 123456.
fn guarded(value: u32) -> String {
    format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %out %push
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %out Location 0
        OpDecorate %Push Block
        OpMemberDecorate %Push 0 Offset 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %Push = OpTypeStruct %uint
        %ptr_Push = OpTypePointer PushConstant %Push
        %ptr_out = OpTypePointer Output %uint
        %push = OpVariable %ptr_Push PushConstant
        %out = OpVariable %ptr_out Output
        %key = OpConstant %uint 123456
        %value = OpConstant %uint {value}
        %main = OpFunction %void None %signature
        %start = OpLabel
        %all = OpLoad %Push %push
        %given = OpCompositeExtract %uint %all 0
        %fits = OpIEqual %bool %given %key
        OpSelectionMerge %end None
        OpBranchConditional %fits %then %end
        %then = OpLabel
        OpStore %out %value
        OpBranch %end
        %end = OpLabel
        OpReturn
        OpFunctionEnd"#
    )
}

fn outcome(folder: &Folder, line: &str) -> (i32, String) {
    let output = folder.run(line).0;
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn verify_replays_chosen_inputs_and_takes_given_ones() {
    let folder = folder();
    folder.write("a.spvasm", guarded(1));
    folder.write("b.spvasm", guarded(2));
    let (status, text) = outcome(&folder, "verify a.spvasm b.spvasm --effort 1");
    assert!(status == 1 && text.contains(" --set push.0=0x1e240 "), "{text}");
    assert_eq!(outcome(&folder, text.split_once("replay: spirula").unwrap().1), (1, text.clone()));
    folder.write("zero.bin", [0; 4]);
    let (status, text) = outcome(&folder, "verify a.spvasm b.spvasm --buffer push=zero.bin");
    assert!(status == 0 && text.contains("little evidence\nnot reached: 1 block from"), "{text}");
    for flag in ["--set push=1", "--effort 0", "--jobs 2", "--groups 2", "--input absent=1"] {
        assert_eq!(outcome(&folder, &format!("verify a.spvasm a.spvasm {flag}")).0, 2, "{flag}");
    }
}

#[test]
fn opt_gives_its_verification_the_inputs() {
    let folder = folder();
    folder.write("a.spvasm", guarded(1));
    folder.write("zero.bin", [0; 4]);
    assert_eq!(folder.run("opt --strip-debug --verify a.spvasm --effort 1").stderr(), "");
    let text = folder.run("opt --strip-debug --verify a.spvasm --buffer push=zero.bin").stderr();
    assert!(text.contains("verified on little evidence: 2 of 3 blocks ran; not reached"), "{text}");
    let text =
        folder.run("opt -O --verify uber.spvasm --buffer 0.0=zero.bin --spec count=9").stderr();
    assert!(text.contains("not verified") && text.contains("index 9 is out of range"), "{text}");
    folder.run("opt -O --verify uber.spvasm --spec absent=1").fails_with("no specialization");
    for flag in ["--spec 1=2", "--groups 2", "--effort 1", "--buffer push=zero.bin"] {
        folder.run(&format!("opt -O uber.spvasm -o out.spv {flag}")).fails_with("needs --verify");
    }
}

#[test]
fn verify_compares_two_folders() {
    let folder = folder();
    let build = |path: &str, value| {
        folder.write("in.spvasm", guarded(value));
        std::fs::create_dir_all(folder.path(path).parent().unwrap()).unwrap();
        folder.run(&format!("as in.spvasm -o {path}")).bytes();
    };
    ["old/a.spv", "old/sub/b.spv", "new/a.spv"].iter().for_each(|path| build(path, 1));
    let summary = |counts: &str| format!("2 modules: {counts}\n");
    let missing = summary("1 same (0 on little evidence), 0 different, 0 inconclusive, 1 failed");
    assert_eq!(outcome(&folder, "verify old new"), (2, missing));
    build("new/sub/b.spv", 1);
    let same = summary("2 same (0 on little evidence), 0 different, 0 inconclusive, 0 failed");
    assert_eq!(outcome(&folder, "verify old new --jobs 2"), (0, same));
    build("new/a.spv", 2);
    let (status, text) = outcome(&folder, "verify old new --jobs 2");
    assert!(status == 1 && text.starts_with("a.spv: differs: location0[0]"), "{text}");
    let replay = text.lines().nth(1).unwrap().split_once("replay: spirula").unwrap().1;
    assert_eq!(outcome(&folder, replay).0, 1);
    let json = outcome(&folder, "verify old new --json").1;
    assert!(json.contains(r#""differs":1,"#) && json.contains(r#"{"module":"a.spv","#), "{json}");
    assert_eq!(outcome(&folder, "verify old new/a.spv").0, 2);
}

#[test]
fn an_alias_names_two_buffers() {
    let folder = folder();
    for command in ["run uber.spvasm", "verify uber.spvasm uber.spvasm"] {
        folder.run(&format!("{command} --alias 0.0=0.0")).bytes();
        let run = folder.run(&format!("{command} --alias 0.0=0.7"));
        let said = run.stderr() + &String::from_utf8_lossy(&run.0.stdout);
        assert!(said.contains("there is no buffer at set 0 binding 7"), "{said}");
        let run = folder.run(&format!("{command} --alias 0.0=push"));
        assert!(run.stderr().contains("expected SET.BINDING=SET.BINDING"));
    }
}

#[test]
fn opt_warns_of_what_it_cannot_verify() {
    let folder = folder();
    assert_eq!(folder.run("opt -O --verify uber.spvasm -o out.spv").stderr(), "");
    let run = folder.run("opt --freeze-spec-const -O --verify uber.spvasm -o out.spv");
    assert!(run.0.status.success() && run.stderr().contains("not verified: --freeze-spec-const"));
}

#[test]
fn specialize_makes_one_variant_or_many() {
    let folder = folder();
    let listed = folder.run("specialize --list uber.spvasm").text();
    assert!(listed.starts_with("0\tdoubled\tbool\ttrue\n1\tcount\tuint32\t4\n"), "{listed}");
    folder.run("specialize --verify uber.spvasm --spec wide=7 --spec 1=2 -o one.spv").bytes();
    assert!(folder.run("run one.spv").text().starts_with("dst.0[2] = 14\n"));

    folder.write("list", "# name, values\na.spv 1=2\r\n\nsub/b.spv wide=3 # less\nc.spv 4=0\n");
    let run = folder.run("specialize uber.spvasm --spec wide=7 --variants list --out-dir out");
    run.fails_with("c.spv: the workgroup size would be zero");
    assert_eq!(folder.read("out/a.spv"), folder.read("one.spv"));
    assert!(folder.run("run out/sub/b.spv").text().starts_with("dst.0[4] = 6\n"));
    assert!(!folder.path("out/c.spv").exists());
}

#[test]
fn specialize_unrolls_only_on_request() {
    let folder = folder();
    folder.write("rows.spvasm", include_str!("../../../spirula/tests/rows.spvasm"));
    for (flag, has_loop) in [("", true), ("--unroll", false)] {
        folder.run(&format!("specialize rows.spvasm --spec 0=3 -o out.spv {flag}")).bytes();
        assert_eq!(folder.run("dis out.spv").text().contains("OpLoopMerge"), has_loop);
    }
    folder.run("specialize rows.spvasm --list --unroll").fails_with("does not go with --list");
}

#[test]
fn specialize_refuses_a_bad_list() {
    let folder = folder();
    for (list, message) in [
        ("a.spv\na.spv", "two variants"),
        ("../a.spv", "inside --out-dir"),
        ("1=2", "start with a file name"),
        ("a.spv 1=two", "expected KEY=VALUE"),
    ] {
        folder.write("list", list);
        folder.run("specialize uber.spvasm --variants list --out-dir out").fails_with(message);
    }
    folder.run("specialize uber.spvasm").fails_with("give one of");
}

#[test]
fn one_of_a_thing_is_singular() {
    let folder = folder();
    folder.run("run in.spv --max-steps 1").fails_with("the limit of 1 step is");
    let text = folder.run("verify in.spv in.spv --seeds 1").text();
    assert!(text.contains(" on 1 input; 1 of 1 block reached"), "{text}");
    folder.write("list", "a.spv");
    let text = folder.run("specialize uber.spvasm --variants list --out-dir out").text();
    assert_eq!(text, "1 variant written, 0 failed\n");
}

#[test]
fn no_report_is_mixed_into_a_binary_on_standard_output() {
    let folder = folder();
    folder.write("in.bin", [9; 16]);
    let optimized = folder.run("opt -O uber.spvasm -o -").bytes();
    for name in ["-", "/dev/stdout", "/dev/fd/1"].iter().take(if cfg!(unix) { 3 } else { 1 }) {
        let line = format!("run uber.spvasm --spec 1=1 --buffer 0.0=in.bin --save 0.0={name}");
        let run = folder.run(&line);
        assert_eq!(run.bytes().len(), 16);
        assert!(run.stderr().contains("instructions executed"));
        let run = folder.run(&format!("opt -O --explain=json uber.spvasm -o {name}"));
        assert_eq!(run.bytes(), optimized);
        assert!(run.stderr().contains("remarks"));
    }
}

#[test]
fn specialize_refuses_flags_that_would_do_nothing() {
    let folder = folder();
    for flag in ["--spec 1=2", "--verify", "--partial", "-O", "--jobs 2", "--preserve-bindings"] {
        let run = folder.run(&format!("specialize uber.spvasm --list {flag}"));
        run.fails_with("does not go with --list");
    }
    folder.run("specialize uber.spvasm -o out.spv --jobs=2").fails_with("--jobs needs --variants");
}

#[test]
fn three_commands_read_spec_alike() {
    let folder = folder();
    let commands = [
        ("specialize uber.spvasm -o out.spv", 1, "error: uber.spvasm: "),
        ("run uber.spvasm", 1, "error: uber.spvasm: "),
        ("verify uber.spvasm uber.spvasm", 2, "error: "),
    ];
    for (command, status, start) in commands {
        for (value, message) in [
            ("1=2.7", "1: 2.7 is not written as an unsigned integer"),
            ("count=99999999999", "99999999999 does not fit"),
            ("3=true", "true is not written as a float"),
            ("3=1e99", " 1e99 does not fit"),
            ("0=7", "7 is not true or false"),
            ("9=1", "no specialization constant has SpecId 9"),
            ("absent=1", "no specialization constant has the name"),
            ("1=0xffffffff", "an array would have the length 0"),
            ("4=0", "the workgroup size would be zero"),
        ] {
            let run = folder.run(&format!("{command} --spec {value}"));
            assert_eq!(run.0.status.code(), Some(status), "{command} {value}");
            let text = run.stderr();
            assert!(text.starts_with(start) && text.contains(message), "{command}: {text}");
        }
        folder.run(&format!("{command} --spec wide=-7 --spec count=010 --spec 3=0x7c00")).bytes();
    }
    let text = folder.run("run uber.spvasm --spec wide=-7 --spec count=010").text();
    assert!(text.starts_with("dst.0[10] = -14\n"), "{text}");
    // A constant need only be in one of the two.
    folder.run("verify uber.spvasm out.spv --spec wide=-7 --spec 1=10").bytes();
}

#[test]
fn a_replay_gives_back_the_constants_that_a_seed_chose() {
    let folder = folder();
    folder.write(
        "wrong.spvasm",
        UBER.replace("%twice %then %wide", "%twice %then %negated")
            .replace("OpSelectionMerge", "%negated = OpSNegate %long %wide\nOpSelectionMerge"),
    );
    let first = folder.run("verify uber.spvasm wrong.spvasm --seeds 32 --spec 4=1").0.stdout;
    let text = String::from_utf8(first).unwrap();
    assert!(text.contains("--spec 2=-"), "{text}");
    let again = folder.run(text.split_once("replay: spirula").unwrap().1);
    assert_eq!(String::from_utf8(again.0.stdout).unwrap(), text);
}

#[test]
fn a_stage_input_must_fit_its_type() {
    let folder = folder();
    let shader = SHADER
        .replace("\"main\" %out", "\"main\" %out %in")
        .replace("OpDecorate %out", "OpDecorate %in Location 0\nOpDecorate %out")
        .replace(
            "%out = ",
            "%input = OpTypePointer Input %int\n%in = OpVariable %input Input\n%out = ",
        )
        .replace("OpLoad %int %local", "OpLoad %int %in");
    folder.write("copy.spvasm", shader);
    assert!(folder.run("run copy.spvasm --input 0=-3,0xffffffff").text().contains("= -1\n"));
    for value in ["2.7", "1,2147483648", "true", "0x100000000"] {
        folder.run(&format!("run copy.spvasm --input 0={value}")).fails_with("does not fit");
    }
}

#[test]
fn run_and_verify_validate_their_inputs() {
    let folder = folder();
    let invalid = UBER.replace("OpSelectionMerge %join DontFlatten", "");
    folder.write("bad.spvasm", &invalid);
    folder.run("run bad.spvasm").fails_with("error: bad.spvasm: ");
    folder.run("run uber.spvasm --target-env spv1.0 --max-id-bound 5").fails_with("uber.spvasm");
    folder.run("run bad.spvasm --skip-validation").bytes();
    folder.run("run in.spv --skip-validation --skip-block-layout").fails_with("does not go with");
    for pair in ["uber.spvasm bad.spvasm", "bad.spvasm uber.spvasm"] {
        let run = folder.run(&format!("verify {pair}"));
        assert_eq!(run.0.status.code(), Some(2));
        assert!(run.stderr().starts_with("error: bad.spvasm: "), "{}", run.stderr());
        folder.run(&format!("verify --skip-validation {pair}")).bytes();
    }
    folder.write("wrong.spvasm", invalid.replace("OpIAdd %long", "OpISub %long"));
    let text = folder.run("verify --skip-validation uber.spvasm wrong.spvasm").0.stdout;
    assert!(String::from_utf8(text).unwrap().contains(" --skip-validation uber.spvasm"));
}
