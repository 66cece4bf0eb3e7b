//! The large generated shaders, and how costs grow with their size.

use crate::measure::fastest;
use crate::shell::{self, Scratch, command};
use crate::{Result, root};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// `cargo xtask workloads DIR [SCALE]`
pub fn run(arguments: &[String]) -> Result {
    let folder = arguments.first().ok_or("give a folder")?;
    let scale = arguments.get(1).map_or(Ok(1.0), |scale| scale.parse())?;
    generate(Path::new(folder), scale)?.iter().for_each(|path| println!("{}", path.display()));
    Ok(())
}

/// Compiles each shape of `tools/gen-large` at `scale` times its usual size, and the first one
/// again with debug information.
pub fn generate(folder: &Path, scale: f64) -> Result<Vec<PathBuf>> {
    let (generator, glslang) =
        (root().join("tools/gen-large"), shell::reference_tools()?.join("glslang"));
    fs::create_dir_all(folder)?;
    let mut modules = Vec::new();
    for (index, line) in shell::text(&mut command!(&generator, "--list"))?.lines().enumerate() {
        let (shape, usual) = line.split_once(' ').ok_or("gen-large lists no size")?;
        let size = (usual.parse::<f64>()? * scale).ceil().to_string();
        let source = folder.join(format!("{shape}.comp"));
        fs::write(&source, shell::output(&mut command!(&generator, shape, size))?)?;
        for debug in [None, Some("-gVS")].into_iter().take(if index == 0 { 2 } else { 1 }) {
            let module = folder.join(format!("{shape}{}.spv", debug.unwrap_or("")));
            // Debug information records the file's name, so the source comes on standard input.
            let mut compile = command!(&glslang, "-V", "--target-env", "vulkan1.1");
            compile.args(debug).args(["--stdin", "-S", "comp", "-o"]).arg(&module);
            shell::output(compile.stdin(File::open(&source)?))?;
            modules.push(module);
        }
    }
    Ok(modules)
}

/// `cargo xtask scaling [FLAGS]`
pub fn scaling(arguments: &[String]) -> Result {
    let (spirula, scratch) = (shell::spirula()?, Scratch::new()?);
    let flags = if arguments.is_empty() { &["-O".to_owned()] } else { arguments };
    let measure = |module: &Path| -> Result<_> {
        let mut optimize = command!(&spirula, "opt", module, "-o", scratch.join("out.spv"));
        Ok(fastest(optimize.args(flags), 5)?.ok_or(format!("{optimize:?} failed"))?)
    };
    println!("{:16}{:>34}{:>34}", "", "CPU seconds: 1x, 10x, growth", "peak MiB: 1x, 10x, growth");
    let usual = generate(&scratch.join("usual"), 1.0)?;
    for (usual, tenfold) in usual.iter().zip(generate(&scratch.join("tenfold"), 10.0)?) {
        let (small, large) = (measure(usual)?, measure(&tenfold)?);
        let growth =
            |small: f64, large: f64| format!("{small:14.3}{large:10.3}{:9.1}x", large / small);
        let name = usual.file_stem().unwrap_or_default().to_string_lossy();
        println!(
            "{name:16}{}{}",
            growth(small.seconds, large.seconds),
            growth(small.peak_mib, large.peak_mib)
        );
    }
    Ok(())
}
