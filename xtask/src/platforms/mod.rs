//! `cargo xtask windows` and `cargo xtask arm`: builds the program for another platform on x86-64
//! Linux, runs its tests in an emulator, and compares its results with the native program's.
//!
//! Both take `[DIR...] [-- ARGUMENTS]`. The modules to compare are those under each DIR, or else the
//! examples. ARGUMENTS go to the tests, and leave out the examples and the check of a second target.

pub mod arm;
pub mod windows;

use crate::shell::{self, Scratch, all_files, succeeds};
use crate::toolchain::Toolchain;
use crate::{Result, root};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

struct Request<'a> {
    folders: Vec<PathBuf>,
    /// If given, only these tests run.
    tests: Option<&'a [String]>,
}

impl Request<'_> {
    fn parse(arguments: &[String]) -> Result<Request<'_>> {
        let (folders, tests) = match arguments.iter().position(|word| word == "--") {
            Some(at) => (&arguments[..at], Some(&arguments[at + 1..])),
            None => (arguments, None),
        };
        if let Some(other) = folders.iter().find(|folder| !Path::new(folder).is_dir()) {
            return Err(format!("{other} is not a folder").into());
        }
        let mut folders: Vec<_> =
            folders.iter().map(fs::canonicalize).collect::<std::io::Result<_>>()?;
        if folders.is_empty() && tests.is_none() {
            folders.push(fs::canonicalize(root().join("examples"))?);
        }
        Ok(Request { folders, tests })
    }
}

/// Fails with the names of the Debian packages whose programs are not there.
fn require(programs_and_packages: &[(&str, &str)]) -> Result {
    if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        return Err("this task needs Linux on x86-64; elsewhere, run `cargo test`".into());
    }
    let is_missing = |program: &str| !succeeds(Command::new(program).arg("--version"));
    let missing = programs_and_packages.iter().filter(|(program, _)| is_missing(program));
    let (programs, packages): (Vec<&str>, Vec<&str>) = missing.copied().unzip();
    if programs.is_empty() {
        return Ok(());
    }
    let (programs, packages) = (programs.join(", "), packages.join(" "));
    Err(format!("cannot run {programs}; on Debian: apt-get install {packages}").into())
}

/// Runs a command that must succeed, and shows all that it prints.
fn show(what: &str, command: &mut Command) -> Result {
    let status = command.status().map_err(|error| format!("{what}: cannot start: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{what} failed: {status}").into()) }
}

/// The name of cargo's variable for a setting of one target, such as `LINKER`.
fn setting(target: &str, name: &str) -> String {
    format!("CARGO_TARGET_{}_{name}", target.to_uppercase().replace('-', "_"))
}

/// A cargo command that builds the standard library too. conda-forge has none for these targets that
/// installs on Linux. The flag is unstable, but the compiler's version is fixed.
fn cargo_with_own_std(toolchain: &Toolchain, verb: &str, target: &str) -> Command {
    let mut cargo = toolchain.cargo();
    cargo.env("RUSTC_BOOTSTRAP", "1").args([verb, "--locked", "-Zbuild-std", "--target", target]);
    // These builds are rarely repeated, and the cache would be larger than all the rest.
    cargo.env("CARGO_INCREMENTAL", "0");
    cargo
}

/// Type-checks the workspace for a target that cannot be linked here.
fn check(target: &str) -> Result {
    let mut cargo = cargo_with_own_std(&Toolchain::oldest(&["rust-src"])?, "check", target);
    show(&format!("checking for {target}"), cargo.args(["--workspace", "--all-targets"]))?;
    println!("the workspace and its tests compile for {target}");
    Ok(())
}

/// Optimizes each folder with the native program and with `other`, in one process each.
fn compare(folders: &[PathBuf], other: impl Fn() -> Command) -> Result {
    for folder in folders {
        let native = env::var_os("SPIRULA").map_or_else(shell::debug_spirula, Command::new);
        let (expected, found) = (optimized(native, folder)?, optimized(other(), folder)?);
        let differing = expected.iter().chain(&found).filter_map(|result| {
            let is_in_both =
                [&expected, &found].iter().all(|side| side.binary_search(result).is_ok());
            (!is_in_both).then_some(result.0.display().to_string())
        });
        let differing = std::collections::BTreeSet::from_iter(differing);
        if !differing.is_empty() {
            return Err(
                format!("in {}, the results differ for {differing:#?}", folder.display()).into()
            );
        }
        println!("{}: -O gives the same bytes for all {} results", folder.display(), found.len());
    }
    Ok(())
}

/// The results by their relative paths, sorted. A module that is refused has none.
fn optimized(mut program: Command, folder: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let out = Scratch::new()?;
    let run = program.args(["opt", "-O"]).arg(folder).arg("--out-dir").arg(&*out).output()?;
    let mut results = Vec::new();
    for file in all_files(&out)? {
        results.push((file.strip_prefix(&*out)?.to_owned(), fs::read(&file)?));
    }
    if results.is_empty() || !matches!(run.status.code(), Some(0 | 1)) {
        let message = String::from_utf8_lossy(&run.stderr);
        return Err(format!("{program:?} ended with {}:\n{message}", run.status).into());
    }
    results.sort();
    Ok(results)
}
