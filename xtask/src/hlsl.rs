//! `cargo xtask hlsl`: compiles each shader in `tools/hlsl` without optimization, legalizes it, and
//! gives the result to `spirv-val`.
//!
//! A line `// Refused: TEXT` says that legalization must fail with TEXT in its message.

use crate::shell::{self, Scratch, command, output};
use crate::{Result, root};
use std::fs;
use std::path::Path;

/// The environment, glslang's flag for debug information, and ours for what to keep.
const VARIANTS: [(&str, &[&str], &[&str]); 3] = [
    ("vulkan1.0", &[], &[]),
    ("vulkan1.2", &["-g"], &["--preserve-bindings", "--preserve-interface"]),
    ("vulkan1.3", &["-gVS"], &["-O"]),
];

pub fn run(_: &[String]) -> Result {
    let (spirula, peer, scratch) = (shell::spirula()?, shell::reference_tools()?, Scratch::new()?);
    let shaders = shell::files(&root().join("tools/hlsl"), "hlsl")?;
    let mut failures = 0;
    for shader in &shaders {
        for variant in VARIANTS {
            if let Err(error) = check(&spirula, &peer, shader, variant, &scratch) {
                eprintln!("{} for {}: {error}", shader.display(), variant.0);
                failures += 1;
            }
        }
    }
    println!("{} shaders in {} variants: {failures} failures", shaders.len(), VARIANTS.len());
    if failures == 0 { Ok(()) } else { Err("legalization falls short".into()) }
}

fn check(
    spirula: &Path,
    peer: &Path,
    shader: &Path,
    (env, debug, flags): (&str, &[&str], &[&str]),
    scratch: &Path,
) -> Result {
    let source = fs::read_to_string(shader)?;
    let (input, legal) = (scratch.join("input.spv"), scratch.join("legal.spv"));
    let mut compile =
        command!(peer.join("glslang"), "-V", "-D", "-Od", "--quiet", "-e", "main", shader);
    output(compile.args(debug).args(["--target-env", env, "-o"]).arg(&input))?;
    let mut legalize = command!(spirula, "opt", "--legalize-hlsl", &input, "-o", &legal);
    legalize.args(flags).args(["--target-env", env]);
    if let Some(expected) = source.lines().find_map(|line| line.strip_prefix("// Refused: ")) {
        let run = legalize.output()?;
        let message = String::from_utf8_lossy(&run.stderr);
        let is_refused = run.status.code() == Some(1) && message.contains(expected);
        return if is_refused { Ok(()) } else { Err(format!("no refusal: {message}").into()) };
    }
    output(&mut legalize)?;
    output(&mut command!(peer.join("spirv-val"), "--target-env", env, &legal)).map(drop)
}
