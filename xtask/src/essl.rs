//! `cargo xtask essl`: shaders that are fit for WebGL 1 after SPIRV-Cross are still so once optimized.

use crate::shell::{self, Scratch, command, output};
use crate::{Result, root};
use std::fs;
use std::path::Path;

/// What Appendix A of ESSL 1.00 lets an implementation refuse, by the names in glslang's configuration.
const LOOP_LIMITS: [&str; 3] = ["nonInductiveForLoops", "whileLoops", "doWhileLoops"];

pub fn run(_: &[String]) -> Result {
    let (spirula, scratch) = (shell::spirula()?, Scratch::new()?);
    let glslang = shell::reference_tools()?.join("glslang");
    let mut limits = shell::text(&mut command!(&glslang, "-c"))?;
    for limit in LOOP_LIMITS {
        limits = limits.replace(&format!("\n{limit} 1"), &format!("\n{limit} 0"));
    }
    fs::write(scratch.join("limits.conf"), limits)?;
    let (input, optimized) = (scratch.join("input.spv"), scratch.join("optimized.spv"));
    let mut count = 0;
    for stage in ["vert", "frag"] {
        for shader in shell::files(&root().join("tools/readers"), stage)? {
            output(&mut command!(&glslang, "-V", &shader, "-o", &input))?;
            translate(&glslang, &input, stage, &scratch)?;
            for recipe in ["-O", "-Os"] {
                output(&mut command!(
                    &spirula, "opt", recipe, "--verify", &input, "-o", &optimized
                ))?;
                translate(&glslang, &optimized, stage, &scratch)
                    .map_err(|error| format!("{} after {recipe}: {error}", shader.display()))?;
            }
            count += 1;
        }
    }
    println!("{count} shaders keep to the loops of ESSL 1.00");
    Ok(())
}

fn translate(glslang: &Path, module: &Path, stage: &str, scratch: &Path) -> Result {
    let text = scratch.join("shader").with_extension(stage);
    output(&mut command!("spirv-cross", module, "--es", "--version", "100", "--output", &text))?;
    output(&mut command!(glslang, scratch.join("limits.conf"), &text)).map(drop)
}
