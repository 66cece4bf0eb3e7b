//! What a debugger is told after optimizing, checked in the interpreter.
//!
//! A shader gets *stops*: prints, which no pass may drop or reorder. At each stop the input prints
//! its variables from memory, and the output must show the same for each that it shows at all.
//!
//! Each `shaders/NAME.spv` is `glslang -V -gVS --target-env vulkan1.1` of the source next to it.
//! The folder that it records is replaced by `.`.
//! `DEBUG_MODULES=folder` checks the compute shaders there instead, which must be built that way.

mod editor;
mod watch;

use spirula_opt::{Options, Step};
use spirula_spirv::binary::words_from_bytes;
use spirula_spirv::{Inst, Module, Op, ShaderDebug, TargetEnv};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use watch::{Stops, kind};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/debug_values/shaders")
}

fn read(path: &Path) -> Vec<u32> {
    words_from_bytes(&std::fs::read(path).unwrap()).unwrap().to_vec()
}

fn optimize(words: &[u32], flags: &str) -> Vec<u32> {
    let env = TargetEnv::from_name("vulkan1.1").unwrap();
    let options = Options { env, strict_floats: true, ..Options::default() };
    let steps: Vec<Step> = flags.split(' ').map(|flag| Step::parse(flag).unwrap()).collect();
    let input = Module::parse(words).unwrap();
    let output = spirula_opt::optimize(&input, &steps, &options, &mut ()).unwrap().words;
    spirula_val::validate(&Module::parse(&output).unwrap(), &Default::default()).unwrap();
    output
}

/// The names of the variables that are shown at some stop. Panics at a wrong value.
fn check(path: &Path, stops: Stops, recipes: &[&str], seeds: u64) -> BTreeSet<String> {
    let input = watch::add_stops(&read(path), stops);
    let (source, mut shown) = (watch::Watched::new(&input, true), BTreeSet::new());
    let expected: Vec<_> = (0..seeds).map(|seed| source.run(seed)).collect();
    for flags in recipes {
        let optimized = watch::Watched::new(&optimize(&input, flags), false);
        for (seed, expected) in (0..).zip(&expected) {
            match watch::compare(expected, &optimized.run(seed)) {
                Ok(variables) => shown.extend(variables.into_iter().map(|it| source.name(it))),
                Err((variable, fault)) => {
                    let (path, name) = (path.display(), source.name(variable));
                    panic!("{path}, {flags}, {stops:?}, seed {seed}: `{name}` {fault}")
                }
            }
        }
    }
    shown
}

const ONE_BY_ONE: &str = "--merge-return --inline-entry-points-exhaustive --private-to-local \
    --scalar-replacement --ssa-rewrite --code-sink --loop-unroll --ccp --if-conversion --vector-dce \
    --eliminate-dead-code-aggressive --merge-blocks";

#[test]
fn shown_values_are_those_of_the_source() {
    let paths = match std::env::var_os("DEBUG_MODULES") {
        Some(other) => std::fs::read_dir(other).unwrap().map(|it| it.unwrap().path()).collect(),
        None => vec![folder().join("branches.spv"), folder().join("loops.spv")],
    };
    for path in paths {
        for stops in [Stops::BeforeOutputs, Stops::EveryLines(1), Stops::EveryLines(5)] {
            assert!(!check(&path, stops, &["-O", "-Os", "-O -O", ONE_BY_ONE], 2).is_empty());
        }
    }
}

#[test]
fn variables_are_shown_after_their_values_move() {
    let branches = ["total", "sunk", "copy", "picked", "first", "second", "scaled", "negative"];
    let loops = ["values", "result", "hoisted", "rare", "last", "range", "lane", "i"];
    for (file, names) in [("branches.spv", branches), ("loops.spv", loops)] {
        let shown = check(&folder().join(file), Stops::BeforeOutputs, &["-O"], 2);
        for name in names {
            assert!(shown.contains(name), "{file} never shows `{name}`, only {shown:?}");
        }
    }
}

/// The opcodes of the values that the records of the variable `name` have.
fn values_of(module: &Module, name: &str) -> Vec<Op> {
    let is_wanted = |record: &Inst| {
        kind(*record) == Some(ShaderDebug::DebugValue) && watch::name(module, record.arg(2)) == name
    };
    module.insts().filter(is_wanted).map(|record| module.def(record.arg(3)).unwrap().op()).collect()
}

#[test]
fn a_record_follows_its_value_into_a_branch() {
    let words = optimize(&read(&folder().join("sunk.spv")), "-O");
    assert_eq!(values_of(&Module::parse(&words).unwrap(), "strength"), [Op::FMul]);
}

#[test]
fn a_private_variable_and_two_calls_on_one_line_stay_visible() {
    let words = optimize(&read(&folder().join("private.spv")), "-O");
    let module = Module::parse(&words).unwrap();
    assert_eq!(values_of(&module, "gain"), [Op::FMul]);
    assert_eq!(values_of(&module, "y"), [Op::FMul, Op::FMul]);
    let scopes = module.insts().filter(|&inst| kind(inst) == Some(ShaderDebug::DebugScope));
    let calls: BTreeSet<_> = scopes.filter_map(|scope| scope.args().get(3)).collect();
    assert_eq!(calls.len(), 2);
}

#[test]
fn debug_information_changes_no_code() {
    let code = |words: Vec<u32>| -> Vec<Op> {
        let module = Module::parse(&words).unwrap();
        module.insts().map(Inst::op).skip_while(|&op| op != Op::Function).collect()
    };
    for file in ["branches.spv", "loops.spv", "private.spv", "sunk.spv"] {
        let words = read(&folder().join(file));
        let [after, before] =
            ["-O --strip-debug", "--strip-debug -O"].map(|it| optimize(&words, it));
        assert_eq!(code(after), code(before), "{file}");
    }
}
