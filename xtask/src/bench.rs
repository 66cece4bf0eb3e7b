//! `cargo xtask bench`: time, memory and size next to the `spirv-opt` on `PATH`.
//!
//! The last lines give the time with a process for each module and with one for all, each beside that
//! of `crates/cli/examples/limit.rs`.

use crate::Result;
use crate::measure::{Usage, fastest};
use crate::shell::{self, Scratch, command};
use spirula_spirv::binary::words_from_bytes;
use spirula_spirv::{Inst, Module, Op};
use std::fs;
use std::path::Path;
use std::process::Command;

/// Each module is optimized this often, and the fastest run counts.
const RUNS: usize = 3;

#[derive(Clone, Copy, Default)]
struct Cost {
    usage: Usage,
    instructions: usize,
    bytes: usize,
}

impl Cost {
    fn add(&mut self, other: Cost) {
        self.usage.seconds += other.usage.seconds;
        self.usage.peak_mib = self.usage.peak_mib.max(other.usage.peak_mib);
        self.instructions += other.instructions;
        self.bytes += other.bytes;
    }
}

/// Arguments that start with `-` are for both optimizers, but for `--each`.
pub fn run(arguments: &[String]) -> Result {
    let each = arguments.iter().any(|word| word == "--each");
    let words = arguments.iter().map(String::as_str).filter(|&word| word != "--each");
    let (mut flags, paths): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
    if flags.is_empty() {
        flags.push("-O");
    }
    let found = paths.iter().map(|path| shell::files(Path::new(path), "spv"));
    let modules = found.collect::<Result<Vec<_>>>()?.concat();
    if modules.is_empty() {
        return Err("give a folder with .spv files".into());
    }
    println!("peer: {}", shell::text(&mut command!("spirv-opt", "--version"))?);
    let (spirula, scratch) = (shell::spirula()?, Scratch::new()?);
    let limit = shell::release_build(&["--example", "limit"])?;
    let [out, inputs, outputs] = ["out.spv", "in", "out"].map(|name| scratch.join(name));
    [&inputs, &outputs].into_iter().try_for_each(fs::create_dir)?;
    let (mut copies, mut limit_seconds) = (Vec::new(), 0.0);
    let (mut ours, mut peer) = (Cost::default(), Cost::default());
    let (mut left_out, mut failed) = (0, 0);
    println!(
        "{:32}{:>12}{:>10}{:>14}{:>12}",
        "", "CPU seconds", "peak MiB", "instructions", "bytes"
    );
    for module in &modules {
        let cost = |mut command: Command| {
            let usage = fastest(command.args(&flags).arg(module).arg("-o").arg(&out), RUNS)?;
            usage.map(|usage| size(&out, usage)).transpose()
        };
        let Some(theirs) = cost(command!("spirv-opt"))? else {
            left_out += 1;
            continue;
        };
        let Some(mine) = cost(command!(&spirula, "opt"))? else {
            println!("{}: spirula failed", module.display());
            failed += 1;
            continue;
        };
        if each {
            compare(&module.display().to_string(), mine, theirs);
        }
        let copy = inputs.join(format!("{}.spv", copies.len()));
        fs::copy(module, &copy)?;
        limit_seconds += seconds(&mut command!(&limit, &outputs, &copy))?;
        copies.push(copy);
        ours.add(mine);
        peer.add(theirs);
    }
    let raced = modules.len() - left_out - failed;
    compare(&format!("{raced} modules; {left_out} more that spirv-opt fails on"), ours, peer);
    let row = |title: &str, ours: f64, limit: f64| {
        let [faster, at_most] = [ours, limit].map(|seconds| peer.usage.seconds / seconds);
        println!("{title}: {ours:.4} s, {faster:.1}x faster; limit {limit:.4} s, {at_most:.1}x");
    };
    if raced > 0 {
        row("a process for each", ours.usage.seconds, limit_seconds);
        let mut batch = command!(&spirula, "opt", "--jobs=1", &inputs, "--out-dir", &outputs);
        let limit_seconds = seconds(command!(&limit, &outputs).args(&copies))?;
        row("one process for all", seconds(batch.args(&flags))?, limit_seconds);
    }
    if failed == 0 { Ok(()) } else { Err(format!("spirula failed on {failed} modules").into()) }
}

fn seconds(command: &mut Command) -> Result<f64> {
    let usage = fastest(command, RUNS)?;
    Ok(usage.ok_or_else(|| format!("{} failed", command.get_program().display()))?.seconds)
}

fn compare(title: &str, ours: Cost, peer: Cost) {
    let columns = |cost: Cost| {
        [cost.usage.seconds, cost.usage.peak_mib, cost.instructions as f64, cost.bytes as f64]
    };
    let (ours, peer) = (columns(ours), columns(peer));
    println!("{title}");
    for (name, [seconds, mib, instructions, bytes]) in [("spirula", ours), ("spirv-opt", peer)] {
        println!("  {name:30}{seconds:12.4}{mib:10.1}{instructions:14}{bytes:12}");
    }
    let [seconds, mib, instructions, bytes] = [0, 1, 2, 3].map(|at| ours[at] / peer[at]);
    println!("  {:30}{seconds:12.4}{mib:10.3}{instructions:14.3}{bytes:12.3}", "ratio");
}

/// Counts the instructions in function bodies, without labels and debug information.
fn size(path: &Path, usage: Usage) -> Result<Cost> {
    let words = words_from_bytes(&fs::read(path)?)?;
    let module = Module::parse(&words)?;
    let counts = |inst: &Inst| {
        !matches!(inst.op(), Op::Function | Op::FunctionEnd | Op::Label | Op::Line | Op::NoLine)
            && !inst.ext_inst().is_some_and(|(set, _)| set.is_non_semantic() || set.is_debug_info())
    };
    let instructions =
        module.insts().skip_while(|inst| inst.op() != Op::Function).filter(counts).count();
    Ok(Cost { usage, instructions, bytes: words.len() * 4 })
}
