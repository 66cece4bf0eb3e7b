//! The WebAssembly build, the npm package around it, and the playground. All are in `web`.

use crate::shell::{command, output};
use crate::toolchain::Toolchain;
use crate::{Result, root};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "wasm32-unknown-unknown";

/// `cargo xtask wasm`: the oldest supported Rust checks the program, and builds a package that works.
pub fn run(_: &[String]) -> Result {
    let rust = Toolchain::oldest(&[&format!("rust-std-{TARGET}")])?;
    output(rust.cargo().args(["check", "--locked", "--package", "spirula-cli"]))?;
    build_package(&rust)?;
    shown(npm(&["run", "test:package"]).env("SPIRULA", native_program()?))
}

/// `cargo xtask playground`
pub fn playground(arguments: &[String]) -> Result {
    let serves = match arguments {
        [] => true,
        [only] if only == "--build" => false,
        _ => return Err("usage: cargo xtask playground [--build]".into()),
    };
    build_page()?;
    println!("The npm package is in web/package, and the page's files are in web/playground/dist.");
    if serves { shown(&mut npm(&["run", "serve"])) } else { Ok(()) }
}

/// `cargo xtask playground-test`
pub fn test(_: &[String]) -> Result {
    build_page()?;
    let program = native_program()?;
    shown(npm(&["run", "test:package"]).env("SPIRULA", &program))?;
    shown(npm(&["run", "test:page"]).env("SPIRULA", &program))
}

fn build_page() -> Result {
    build_package(&Toolchain::for_target(TARGET)?)?;
    output(&mut npm(&["run", "build:page"])).map(drop)
}

fn build_package(rust: &Toolchain) -> Result {
    // First, so that nobody waits for the compiler only to hear that Node is missing.
    install_tools()?;
    let build = ["build", "--locked", "--package=spirula-wasm", "--profile=wasm", "--target"];
    shown(rust.cargo().args(build).arg(TARGET))?;
    output(&mut npm(&["run", "build:package"]))?;
    let package = root().join("web/package");
    let built = rust.target_dir.join(TARGET).join("wasm/spirula_wasm.wasm");
    fs::copy(built, package.join("dist/spirula.wasm"))?;
    // npm packs no links.
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(licence), package.join(licence))?;
    }
    Ok(())
}

/// Runs `npm ci`, unless it has run since the lock file last changed.
fn install_tools() -> Result {
    let changed = |path| fs::metadata(root().join(path)).and_then(|it| it.modified()).ok();
    if changed("web/node_modules/.package-lock.json") < changed("web/package-lock.json") {
        shown(&mut npm(&["ci", "--no-audit", "--no-fund"]))?;
    }
    Ok(())
}

/// What the tests compare with: `$SPIRULA`, or else a debug build.
fn native_program() -> Result<PathBuf> {
    if let Some(path) = env::var_os("SPIRULA") {
        return Ok(std::path::absolute(path)?);
    }
    let target_dir = root().join("target");
    let mut build =
        command!("cargo", "build", "--package=spirula-cli", "--target-dir", &target_dir);
    shown(build.current_dir(root()))?;
    Ok(target_dir.join(format!("debug/spirula{}", env::consts::EXE_SUFFIX)))
}

fn npm(arguments: &[&str]) -> Command {
    let mut npm = command!(if cfg!(windows) { "npm.cmd" } else { "npm" }, "--loglevel=error");
    npm.args(arguments).current_dir(root().join("web"));
    npm
}

/// Runs a command that must succeed, and whose output is for the user.
fn shown(command: &mut Command) -> Result {
    let status = command.status().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed: {status}").into()) }
}
