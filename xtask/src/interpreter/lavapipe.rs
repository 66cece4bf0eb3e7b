//! `cargo xtask lavapipe`: the interpreter's buffers against a real driver's.

use super::{kernels, read_module};
use crate::shell::{self, Scratch, command};
use crate::{Result, root};
use spirula_exec::{Binding, RunOptions};
use std::path::{Path, PathBuf};

const SEEDS: u32 = 2;

/// The size of each of the three storage buffers. `vkrun` writes them and then the uniform buffer.
const BUFFER_BYTES: usize = 4 << 16;

pub fn run(arguments: &[String]) -> Result {
    let scratch = Scratch::new()?;
    let (modules, prefix) = (kernels(arguments, &scratch)?, shell::reference_driver()?);
    let (vkrun, libraries) = (scratch.join("vkrun"), prefix.join("lib"));
    let mut build = command!("cc", "-O1", root().join("tools/vkrun.c"), "-o", &vkrun);
    build.arg("-I").arg(prefix.join("include")).arg("-L").arg(&libraries).arg("-lvulkan");
    shell::output(build.arg(format!("-Wl,-rpath,{}", libraries.display())))?;
    let manifests = shell::files(&prefix.join("share/vulkan/icd.d"), "json")?;
    let is_lavapipe = |path: &&PathBuf| path.to_string_lossy().contains("/lvp_icd");
    let driver = manifests.iter().find(is_lavapipe).ok_or("lavapipe is not installed")?;
    let mut failures = 0;
    for module in &modules {
        let mut run = command!(&vkrun, "--seeds", SEEDS.to_string(), "--out", &*scratch, module);
        let compared = shell::output(run.env("VK_DRIVER_FILES", driver)).and_then(|_| {
            (1..=SEEDS).try_for_each(|seed| compare(module, &scratch.join(format!("0.{seed}.bin"))))
        });
        if let Err(error) = compared {
            println!("{}: {error}", module.display());
            failures += 1;
        }
    }
    println!("{} of {} modules agree with lavapipe", modules.len() - failures, modules.len());
    if failures == 0 { Ok(()) } else { Err(format!("{failures} do not").into()) }
}

/// Runs a module on the inputs that `vkrun` left in a file, next to the driver's results.
fn compare(module: &Path, file: &Path) -> Result {
    let (words, theirs) = (read_module(module)?, std::fs::read(file)?);
    let mut options = RunOptions::default();
    options.groups = Some([1; 3]);
    let declared = bindings(&words)?;
    let buffers: Vec<_> =
        (0..).zip(theirs.chunks(BUFFER_BYTES)).filter(|(at, _)| declared.contains(at)).collect();
    for &(binding, bytes) in &buffers {
        let initial = if matches!(binding, 1 | 2) { vec![0; bytes.len()] } else { bytes.into() };
        options.buffers.push((Binding::Descriptor { set: 0, binding }, initial));
    }
    for (ours, (binding, theirs)) in
        spirula_exec::run(&words, &options)?.buffers.iter().zip(buffers)
    {
        let pairs = ours.as_chunks().0.iter().zip(theirs.as_chunks().0);
        for (index, (&a, &b)) in pairs.enumerate().filter(|(_, (a, b))| a != b) {
            let [x, y] = [a, b].map(f32::from_le_bytes);
            let near = (x - y).abs() <= (1e-3 * x.abs().max(y.abs())).max(1e-4);
            if binding != 2 || !(near || (x.is_nan() && y.is_nan())) {
                let [a, b] = [a, b].map(u32::from_le_bytes);
                return Err(format!("binding {binding}, word {index}: {a:#x}, not {b:#x}").into());
            }
        }
    }
    Ok(())
}

fn bindings(words: &[u32]) -> Result<Vec<u32>> {
    use spirula_spirv::{Decoration, Module, Op};
    let module = Module::parse(words)?;
    let decorations = module.insts().filter(|inst| inst.op() == Op::Decorate);
    Ok(decorations
        .filter(|inst| inst.arg(1) == Decoration::Binding.0)
        .map(|inst| inst.arg(2))
        .collect())
}
