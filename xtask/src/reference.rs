//! `cargo xtask reference`: holds the program against the pinned SPIRV-Tools, on the example and on
//! small generated shaders and the validator's cases, or on the modules in the given folders.

use crate::shell::{self, Scratch, command, output};
use crate::{Result, root, workloads};
use std::fs;
use std::path::Path;

const DISASSEMBLER_FLAGS: &[&[&str]] = &[
    &[],
    &["--raw-id", "--no-indent", "--no-header"],
    &["--comment", "--offsets", "--color"],
    &["--nested-indent", "--reorder-blocks"],
];

pub fn run(arguments: &[String]) -> Result {
    let (spirula, peer, scratch) = (shell::spirula()?, shell::reference_tools()?, Scratch::new()?);
    let mut modules = Vec::new();
    for folder in arguments {
        modules.extend(shell::files(Path::new(folder), "spv")?);
    }
    if arguments.is_empty() {
        modules = workloads::generate(&scratch, 0.1)?;
        modules.push(root().join("examples/lights.spv"));
        crate::rules::compare(&peer.join("spirv-val"), None)?;
    }
    for module in &modules {
        check(&spirula, &peer, module, &scratch)
            .map_err(|error| format!("{}: {error}", module.display()))?;
    }
    println!("{} modules: dis, as and val agree, and -O and -Os give valid modules", modules.len());
    Ok(())
}

fn check(spirula: &Path, peer: &Path, module: &Path, scratch: &Path) -> Result {
    let both = |tool: &str| [command!(spirula, tool), command!(peer.join(format!("spirv-{tool}")))];
    for flags in DISASSEMBLER_FLAGS {
        let [ours, theirs] = both("dis").map(|mut tool| output(tool.args(*flags).arg(module)));
        if ours? != theirs? {
            return Err(format!("dis {flags:?} gives other text").into());
        }
    }
    let text = scratch.join("module.spvasm");
    output(&mut command!(spirula, "dis", module, "-o", &text))?;
    let [ours, theirs] = both("as").map(|mut tool| output(tool.arg(&text).args(["-o", "-"])));
    let without_generator = |bytes: Vec<u8>| [&bytes[..8], &bytes[12..]].concat();
    if without_generator(ours?) != without_generator(theirs?) {
        return Err("as gives other words".into());
    }
    for environment in ["spv1.6", "vulkan1.3"] {
        let accepts = |module: &Path| {
            both("val").map(|mut tool| {
                shell::succeeds(tool.args(["--target-env", environment]).arg(module))
            })
        };
        let [ours, theirs] = accepts(module);
        if ours != theirs {
            return Err(format!("val for {environment} gives another verdict").into());
        }
        for recipe in ["-O", "-Os"].into_iter().filter(|_| theirs) {
            let optimized = scratch.join("optimized.spv");
            fs::write(
                &optimized,
                output(&mut command!(
                    spirula,
                    "opt",
                    recipe,
                    "--target-env",
                    environment,
                    module,
                    "-o",
                    "-"
                ))?,
            )?;
            if accepts(&optimized) != [true, true] {
                return Err(
                    format!("opt {recipe} for {environment} gives an invalid module").into()
                );
            }
        }
    }
    Ok(())
}
