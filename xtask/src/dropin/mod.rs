//! `cargo xtask dropin PREFIX [--profile=NAME]`: builds the C and C++ libraries and the programs
//! with CMake, and installs them under the names of SPIRV-Tools. Needs CMake and a C++ compiler.

mod coverage;
mod test;

pub use test::run as test;

use crate::shell::{self, command};
use crate::{Result, root};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn run(arguments: &[String]) -> Result {
    let job = Job::parse(arguments)?;
    let build = job.target_dir.join(format!("dropin-{}", job.profile));
    let mut configure = job.configure(&root(), &build);
    configure.arg("-DCMAKE_BUILD_TYPE=Release").arg("-DCMAKE_INSTALL_LIBDIR=lib");
    shell::output(&mut configure)?;
    shell::output(&mut cmake_build(&build))?;
    shell::output(&mut command!("cmake", "--install", &build, "--prefix", &job.prefix))?;
    println!("installed in {}", job.prefix.display());
    Ok(())
}

struct Job {
    prefix: PathBuf,
    /// Cargo's.
    profile: String,
    /// The workspace's own, so that CMake finds there what cargo has built already.
    target_dir: PathBuf,
}

impl Job {
    fn parse(arguments: &[String]) -> Result<Job> {
        let (flags, operands): (Vec<_>, Vec<_>) =
            arguments.iter().partition(|word| word.starts_with('-'));
        let profile = match flags[..] {
            [] => Some("release"),
            [flag] => flag.strip_prefix("--profile="),
            _ => None,
        };
        let (Some(profile), [prefix]) = (profile, &operands[..]) else {
            return Err("expected PREFIX [--profile=NAME]".into());
        };
        let mut metadata = command!("cargo", "metadata", "--no-deps", "--format-version=1");
        let metadata: serde_json::Value =
            serde_json::from_slice(&shell::output(metadata.current_dir(root()))?)?;
        let target_dir =
            metadata["target_directory"].as_str().ok_or("cargo has no target folder")?;
        Ok(Job {
            prefix: std::path::absolute(prefix)?,
            profile: profile.to_owned(),
            target_dir: target_dir.into(),
        })
    }

    /// Configures a project that has spirula in it.
    fn configure(&self, source: &Path, build: &Path) -> Command {
        let profile = format!("-DSPIRULA_CARGO_PROFILE={}", self.profile);
        let target_dir = format!("-DSPIRULA_CARGO_TARGET_DIR={}", self.target_dir.display());
        command!("cmake", "-S", source, "-B", build, profile, target_dir)
    }
}

fn cmake_build(build: &Path) -> Command {
    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    command!("cmake", "--build", build, "--parallel", jobs.to_string())
}
