//! `run`, `verify`, `opt --verify` and `specialize`.

use crate::support::Folder;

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
    let outcome = |line: &str| {
        let output = folder.run(line).0;
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    };
    let (status, json) = outcome("verify --json uber.spvasm uber.spvasm");
    assert_eq!(status, Some(0));
    assert!(json.contains("\"same\"") && json.contains("\"executed_after\""), "{json}");
    let (status, text) = outcome("verify uber.spvasm wrong.spvasm");
    assert_eq!(status, Some(1));
    assert!(text.starts_with("differs: dst.0[4]: -10 before, 0 after"), "{text}");
    assert_eq!(outcome(text.split_once("replay: spirula").unwrap().1), (status, text.clone()));
    assert_eq!(outcome("verify --entry other uber.spvasm uber.spvasm").0, Some(2));
    assert_eq!(outcome("verify uber.spvasm absent.spv").0, Some(2));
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
    assert!(text.contains(" on 1 seed; 1 of 1 block reached"), "{text}");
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
