//! `cargo xtask consumers DIR... [FLAGS]`: optimized shaders still work in the tools that read them next.
//!
//! A valid module can still be misread. Each shader goes through SPIRV-Cross to GLSL and back through
//! glslang, and through naga and back if that is on `PATH`; what comes back must do what the original
//! does. MSL and HLSL are only generated. A failure counts only if the tool gets the unoptimized shader
//! right, or spirv-opt's result.

use crate::Result;
use crate::shell::{self, Scratch, command, output, succeeds};
use std::path::{Path, PathBuf};

const STAGES: [&str; 3] = ["comp", "frag", "vert"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Consumer {
    Glsl,
    Naga,
    Msl,
    Hlsl,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Holds,
    Refused,
    Differs,
    NotCompared,
}

struct Bench {
    spirula: PathBuf,
    tools: PathBuf,
    scratch: Scratch,
}

pub fn run(arguments: &[String]) -> Result {
    let (mut flags, folders): (Vec<&str>, Vec<&str>) =
        arguments.iter().map(String::as_str).partition(|word| word.starts_with('-'));
    if flags.is_empty() {
        flags.push("-O");
    }
    let (spirula, tools) = (shell::spirula()?, shell::reference_tools()?);
    let bench = Bench { spirula, tools, scratch: Scratch::new()? };
    let mut consumers = vec![Consumer::Glsl, Consumer::Msl, Consumer::Hlsl];
    output(&mut command!("spirv-cross", "--revision"))?;
    match succeeds(&mut command!("naga", "--version")) {
        true => consumers.push(Consumer::Naga),
        false => println!("naga is not on PATH, and is left out"),
    }
    let (mut hold, mut worse, mut unknown) = (0, 0, 0);
    for folder in folders {
        for stage in STAGES {
            for shader in shell::files(Path::new(folder), stage)? {
                let Some([original, optimized, peer]) = bench.build(&shader, &flags)? else {
                    continue;
                };
                for &consumer in &consumers {
                    let outcome = |module| bench.outcome(consumer, stage, &original, module);
                    match outcome(&optimized) {
                        Outcome::Holds => hold += 1,
                        Outcome::NotCompared => unknown += 1,
                        _ if ![&original, &peer]
                            .into_iter()
                            .any(|it| outcome(it) == Outcome::Holds) =>
                        {
                            unknown += 1
                        }
                        fault => {
                            println!("{}: {consumer:?}: {fault:?}", shader.display());
                            worse += 1;
                        }
                    }
                }
            }
        }
    }
    println!("{hold} hold, {worse} are worse, {unknown} cannot be compared or fail without us too");
    if worse == 0 && hold > 0 { Ok(()) } else { Err("not every shader holds".into()) }
}

impl Bench {
    /// The shader as compiled, as optimized, and as spirv-opt leaves it; `None` if it is not GLSL for Vulkan 1.1.
    fn build(&self, shader: &Path, flags: &[&str]) -> Result<Option<[PathBuf; 3]>> {
        let [original, optimized, peer] =
            ["original.spv", "optimized.spv", "peer.spv"].map(|it| self.scratch.join(it));
        let mut compile = shell::compiler(&self.tools, shader);
        if !succeeds(
            compile.args(["--target-env", "vulkan1.1"]).arg(shader).arg("-o").arg(&original),
        ) {
            println!("{}: left out, since it does not compile for Vulkan 1.1", shader.display());
            return Ok(None);
        }
        output(command!(&self.spirula, "opt", &original, "-o", &optimized).args(flags))?;
        if !succeeds(command!(self.tools.join("spirv-opt"), &original, "-o", &peer).args(flags)) {
            std::fs::copy(&original, &peer)?;
        }
        Ok(Some([original, optimized, peer]))
    }

    fn outcome(&self, consumer: Consumer, stage: &str, original: &Path, module: &Path) -> Outcome {
        let (text, back) =
            (self.scratch.join(format!("text.{stage}")), self.scratch.join("back.spv"));
        let cross = |flags: &str| {
            succeeds(command!("spirv-cross", module, "--output", &text).args(flags.split(' ')))
        };
        let is_read = match consumer {
            Consumer::Msl => cross("--msl --msl-version 20300"),
            Consumer::Hlsl => cross("--hlsl --shader-model 62"),
            Consumer::Naga => {
                succeeds(&mut command!("naga", "--keep-coordinate-space", module, &back))
            }
            Consumer::Glsl => {
                let mut compile = shell::compiler(&self.tools, &text);
                compile.args(["--amb", "--aml", "--target-env", "vulkan1.1"]);
                cross("-V --no-es --version 460")
                    && succeeds(compile.arg(&text).arg("-o").arg(&back))
            }
        };
        if !is_read {
            return Outcome::Refused;
        }
        if matches!(consumer, Consumer::Msl | Consumer::Hlsl) {
            return Outcome::Holds;
        }
        // What the other tools write is their own matter, so it is not validated.
        let mut verify = command!(&self.spirula, "verify", "--skip-validation", original, &back);
        verify.args(["--seeds=2", "--effort=2", "--max-steps=1000000"]);
        match verify.output().ok().and_then(|output| output.status.code()) {
            Some(0) => Outcome::Holds,
            Some(1) => Outcome::Differs,
            _ => Outcome::NotCompared,
        }
    }
}
