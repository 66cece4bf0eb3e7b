//! Checks and measurements of the interpreter.

pub mod bench;
pub mod lavapipe;
pub mod mutants;

use crate::shell::{self, command};
use crate::{Result, root};
use spirula_spirv::binary::words_from_bytes;
use std::path::{Path, PathBuf};

fn read_module(path: &Path) -> Result<Vec<u32>> {
    Ok(words_from_bytes(&std::fs::read(path)?)?)
}

/// Each argument is a number of programs for `tools/gen-loops` to write, or a folder of modules and
/// GLSL compute shaders.
fn kernels(arguments: &[String], scratch: &Path) -> Result<Vec<PathBuf>> {
    let (glslang, mut modules) = (shell::reference_tools()?.join("glslang"), Vec::new());
    for argument in arguments {
        let mut folder = PathBuf::from(argument);
        if argument.parse::<u32>().is_ok() {
            folder = scratch.join(argument);
            let generator = root().join("tools/gen-loops");
            shell::output(&mut command!(generator, "--seed=1", "--count", argument, &folder))?;
        }
        modules.extend(shell::files(&folder, "spv")?);
        for source in shell::files(&folder, "comp")? {
            let name = source.file_stem().unwrap_or_default().display();
            let module = scratch.join(format!("{}-{name}.spv", modules.len()));
            let mut compile = command!(&glslang, "-V", "--target-env", "vulkan1.1", &source);
            shell::output(compile.arg("-o").arg(&module))?;
            modules.push(module);
        }
    }
    if modules.is_empty() { Err("give a count or a folder of shaders".into()) } else { Ok(modules) }
}
