//! Running programs, and finding the ones that the tasks need.

use crate::{Result, root};
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;
use walkdir::WalkDir;

/// A `Command` from a program and its arguments, which may be of different types.
macro_rules! command {
    ($program:expr $(, $argument:expr)* $(,)?) => {{
        #[allow(unused_mut)]
        let mut command = std::process::Command::new($program);
        $(command.arg($argument);)*
        command
    }};
}
pub(crate) use command;

/// The standard output of a command that must succeed. Its standard error is passed on.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if !output.status.success() {
        eprint!("{}", String::from_utf8_lossy(&output.stdout));
        return Err(format!("{command:?} failed: {}", output.status).into());
    }
    Ok(output.stdout)
}

/// As [`output`], as trimmed text.
pub fn text(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(output(command)?)?.trim().to_owned())
}

pub fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

/// The program under test: `$SPIRULA`, or else a fresh release build.
pub fn spirula() -> Result<PathBuf> {
    if let Some(path) = env::var_os("SPIRULA") {
        return Ok(std::path::absolute(path)?);
    }
    release_build(&[])
}

/// A fresh release build of the target of `spirula-cli` that these arguments to cargo select.
pub fn release_build(target: &[&str]) -> Result<PathBuf> {
    let mut build = command!("cargo", "build", "--release", "--package", "spirula-cli");
    build.args(target);
    let messages = text(build.arg("--message-format=json-render-diagnostics").current_dir(root()))?;
    let executable = |line| {
        Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into())
    };
    Ok(messages.lines().rev().find_map(executable).ok_or("cargo built no program")?)
}

/// A debug build of the program, run in the root of the checkout.
pub fn debug_spirula() -> Command {
    let mut cargo = command!("cargo", "run", "--quiet", "--package", "spirula-cli", "--");
    cargo.current_dir(root());
    cargo
}

/// The folder of SPIRV-Tools and glslang: that on `PATH` if it will do, or else one that
/// `tools/reference` installs on first use.
pub fn reference_tools() -> Result<PathBuf> {
    Ok(Path::new(&text(&mut command!(root().join("tools/reference")))?).join("bin"))
}

/// The prefix of lavapipe, Vulkan's loader and its headers, found in the same way.
pub fn reference_driver() -> Result<PathBuf> {
    Ok(text(&mut command!(root().join("tools/reference"), "--driver"))?.into())
}

/// The reference tool that makes a module of this file: assembly text, or a shader.
pub fn compiler(tools: &Path, source: &Path) -> Command {
    match source.extension().is_some_and(|it| it == "spvasm") {
        true => command!(tools.join("spirv-as")),
        false => command!(tools.join("glslang"), "-V", "--quiet"),
    }
}

/// The files under `path`, sorted; or `path` itself if it is a file.
pub fn all_files(path: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

/// Those of [`all_files`] that have this extension.
pub fn files(path: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut found = all_files(path)?;
    found.retain(|file| file.extension().is_some_and(|it| it == extension));
    Ok(found)
}

/// A temporary folder outside the checkout, which serves as its path and is removed when dropped.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Scratch> {
        Ok(Scratch(TempDir::with_prefix("spirula-xtask-")?))
    }
}

impl std::ops::Deref for Scratch {
    type Target = Path;

    fn deref(&self) -> &Path {
        self.0.path()
    }
}
