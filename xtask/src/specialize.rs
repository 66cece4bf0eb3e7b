//! `cargo xtask bench-specialize`: variants of an uber-shader, next to spirv-opt.

use crate::measure::fastest;
use crate::shell::{self, Scratch, command};
use crate::{Result, root};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Made in one process; the first few are also made by the peer.
const VARIANTS: u64 = 200;
const RACED: u64 = 3;

/// As in `tools/gen-uber`.
const FLAGS: u64 = 56;
const SWITCHES: u64 = 64;

const REQUIRED_SPEEDUP: f64 = 150.0;
const ALLOWED_SIZE: f64 = 1.15;

/// The value of each switch, as `ID`, `separator` and `VALUE`.
fn values(variant: u64, separator: char) -> String {
    let value = |id: u64| {
        let square = (variant * SWITCHES + id + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        match (square * square) >> 30 & 3 {
            bits if id < FLAGS => format!("{id}{separator}{}", bits >= 2),
            bits => format!("{id}{separator}{bits}"),
        }
    };
    (0..SWITCHES).map(value).collect::<Vec<_>>().join(" ")
}

/// The uber-shader, optimized with its constants left open.
fn input(spirula: &Path, tools: &Path, layers: &[String], scratch: &Path) -> Result<PathBuf> {
    let (source, module) = (scratch.join("uber.frag"), scratch.join("uber.spv"));
    fs::write(&source, shell::output(command!(root().join("tools/gen-uber")).args(layers))?)?;
    shell::output(&mut command!(tools.join("glslang"), "-V", &source, "-o", &module))?;
    shell::output(&mut command!(spirula, "opt", "-O", &module, "-o", &module))?;
    Ok(module)
}

fn seconds(mut command: Command, runs: usize) -> Result<f64> {
    Ok(fastest(&mut command, runs)?.ok_or(format!("{command:?} failed"))?.seconds)
}

pub fn run(arguments: &[String]) -> Result {
    let (spirula, tools, scratch) = (shell::spirula()?, shell::reference_tools()?, Scratch::new()?);
    let input = input(&spirula, &tools, arguments, &scratch)?;
    let ours = |count: u64| {
        let lines = (0..count).map(|variant| format!("{variant}.spv {}\n", values(variant, '=')));
        let list = scratch.join("variants.txt");
        fs::write(&list, lines.collect::<String>())?;
        let mut specialize =
            command!(&spirula, "specialize", &input, "--jobs=1", "--variants", list);
        specialize.arg("--out-dir").arg(&*scratch);
        seconds(specialize, 3)
    };
    let alone = ours(1)?;
    let each = (ours(VARIANTS)? - alone) / (VARIANTS - 1) as f64;
    let (mut peer, mut worst) = (0.0, 0.0f64);
    println!("input: {} bytes", fs::metadata(&input)?.len());
    for variant in 0..RACED {
        let (mine, theirs) = (scratch.join(format!("{variant}.spv")), scratch.join("peer.spv"));
        let mut optimize = command!(tools.join("spirv-opt"), &input, "-o", &theirs);
        optimize.arg("--set-spec-const-default-value").arg(values(variant, ':'));
        optimize.args(["--freeze-spec-const", "--fold-spec-const-op-composite", "-O"]);
        peer += seconds(optimize, 1)? / RACED as f64;
        shell::output(&mut command!(tools.join("spirv-val"), &mine))?;
        let verdict = shell::text(&mut command!(&spirula, "verify", &theirs, &mine))?;
        let (mine, theirs) = (fs::metadata(mine)?.len(), fs::metadata(theirs)?.len());
        println!("variant {variant}: {mine} bytes, spirv-opt {theirs}; {verdict}");
        worst = worst.max(mine as f64 / theirs as f64);
    }
    println!("spirv-opt: {:.0} ms of CPU time for a variant", peer * 1e3);
    println!("spirula: {:.1} ms for the first ({:.0}x)", alone * 1e3, peer / alone);
    println!("spirula: {:.2} ms for each further one ({:.0}x)", each * 1e3, peer / each);
    println!("size: at most {worst:.3} of the peer's");
    let holds = peer / each >= REQUIRED_SPEEDUP && worst <= ALLOWED_SIZE;
    if holds { Ok(()) } else { Err("a target is missed".into()) }
}
