//! Development tasks: `cargo xtask TASK [ARGUMENTS]`.

mod archive;
mod bench;
mod cases;
mod cmake;
mod consumers;
mod counts;
mod debug_info;
mod dropin;
mod essl;
mod flags;
mod fuzz;
mod grammar;
mod hlsl;
mod hot_code;
mod install;
mod interpreter;
mod measure;
mod mutate;
mod platforms;
mod plot;
mod prove;
mod python;
mod reducer;
mod reference;
mod rules;
mod shell;
mod specialize;
mod sweep;
mod toolchain;
mod wasm;
mod workloads;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A task's name, its help line and its function.
type Task = (&'static str, &'static str, fn(&[String]) -> Result);

const TASKS: &[Task] = &[
    ("grammar", "DIR: regenerate the grammar tables from Khronos's JSON files", grammar::run),
    ("flags", "[--check]: regenerate docs/flags.md from the tables of flags", flags::run),
    ("bench", "DIR... [FLAGS] [--each]: time, memory and size next to spirv-opt", bench::run),
    ("workloads", "DIR [SCALE]: compile the large generated shaders", workloads::run),
    ("scaling", "[FLAGS]: time and memory at 1 and 10 times the size", workloads::scaling),
    ("plot", "FILE: draw time against size, for us and for spirv-opt", plot::run),
    ("counts", "[--update]: machine instructions executed, against the record", counts::run),
    ("hot-code", ": list the functions that -O runs, for the linker", hot_code::run),
    ("reference", "[DIR...]: compare as, dis, val and opt with SPIRV-Tools", reference::run),
    ("debug-info", "[DIR...]: debug information stays valid and changes no code", debug_info::run),
    (
        "debug-values",
        "[DIR...]: variables that keep a value, next to spirv-opt",
        debug_info::values,
    ),
    ("fuzz", "TARGET [SECONDS]: seed a target of cargo-fuzz, and run it", fuzz::run),
    ("install", ": install from git and from packages, and run the result", install::run),
    ("archive", "DIR [TAG]: pack a release for this machine, and try it", archive::run),
    ("windows", "[DIR...] [-- TESTS]: test under Wine, and compare bytes", platforms::windows::run),
    ("arm", "[DIR...] [-- TESTS]: test under qemu, and compare bytes", platforms::arm::run),
    ("wasm", ": build with the oldest supported Rust, and test the npm package", wasm::run),
    ("playground", "[--build]: build the npm package and the page, and serve it", wasm::playground),
    ("playground-test", ": test the npm package, and the page in Chromium", wasm::test),
    ("mutate", "[--by-opcode] COUNT SEED DIR...: compare with spirv-val", mutate::run),
    ("rules", "[DIR]: the validator's own cases against spirv-val", rules::run),
    ("prove", "[NAME]: z3 proves the integer rules of the simplifier", prove::run),
    ("lavapipe", "COUNT|DIR...: the interpreter against a driver", interpreter::lavapipe::run),
    ("mutants", "COUNT|DIR...: how many faults verify catches", interpreter::mutants::run),
    ("bench-verify", "DIR... [FLAGS] [--spirv-opt]: verdicts and speed", interpreter::bench::run),
    ("sweep", "DIR... [OPTIONS]: every flag and known pass list on every module", sweep::run),
    ("reducer", "STRIDE SEED DIR...: spirv-val on candidates under a random test", reducer::run),
    (
        "bench-specialize",
        "[LAYERS]: variants of an uber-shader, next to spirv-opt",
        specialize::run,
    ),
    ("hlsl", ": legalize the shaders in tools/hlsl, and check them with spirv-val", hlsl::run),
    ("essl", ": the loops of tools/readers stay fit for WebGL 1 after SPIRV-Cross", essl::run),
    ("dropin", "PREFIX [--profile=NAME]: install in place of SPIRV-Tools", dropin::run),
    ("dropin-test", "PREFIX [--profile=NAME]: lint and test the C and C++ there", dropin::test),
    ("cases", "[FILE|DIR...]: the traps in tools/cases", cases::run),
    ("consumers", "DIR... [FLAGS]: results still work after SPIRV-Cross and naga", consumers::run),
    ("cmake", ": spirula_add_shaders rebuilds just what has changed, under Ninja", cmake::run),
    ("python", ": lint the Python package, check its types and test it", python::run),
    (
        "python-install",
        "[WHEEL]: install it from a wheel and from git, and test it",
        python::install,
    ),
    // Keep one task a line.
];

/// The root of the workspace.
fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let task = arguments.first().and_then(|name| TASKS.iter().find(|task| task.0 == name));
    let Some((_, _, run)) = task else {
        eprintln!("usage: cargo xtask TASK");
        TASKS.iter().for_each(|(name, help, _)| eprintln!("  {name} {help}"));
        return ExitCode::FAILURE;
    };
    match run(&arguments[1..]) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
