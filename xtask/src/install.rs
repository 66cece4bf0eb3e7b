//! `cargo xtask install`: installs the committed tree as users do, outside the checkout, and checks
//! that each program gives the same bytes as a debug build.

use crate::shell::{self, Scratch, command, output};
use crate::{Result, root};
use std::fs;
use std::path::Path;

pub fn run(_: &[String]) -> Result {
    let scratch = Scratch::new()?;
    let expected = expected_output()?;
    for (name, install) in [("git", from_git as fn(&Path) -> Result), ("packages", from_packages)] {
        let folder = scratch.join(name);
        fs::create_dir(&folder)?;
        install(&folder)?;
        fs::copy(root().join("examples/lights.spv"), folder.join("in.spv"))?;
        let mut optimize = command!(folder.join("bin/spirula"), "opt", "-O", "in.spv", "-o", "-");
        if output(optimize.current_dir(&folder))? != expected {
            return Err(format!("the program installed from {name} gives other bytes").into());
        }
        println!("installed from {name}: works, and gives the bytes of a debug build");
    }
    Ok(())
}

/// The example after `-O`, from a debug build of the checkout.
fn expected_output() -> Result<Vec<u8>> {
    output(shell::debug_spirula().args(["opt", "-O", "examples/lights.spv", "-o", "-"]))
}

fn from_git(folder: &Path) -> Result {
    output(command!("git", "clone", "--quiet", root(), "repository").current_dir(folder))?;
    let url = format!("file://{}", folder.join("repository").display());
    let mut install =
        command!("cargo", "install", "--locked", "--git", url, "spirula-cli", "--root", ".");
    output(install.current_dir(folder)).map(drop)
}

/// Unpacks every `.crate` file and lets them stand in for the registry's.
fn from_packages(folder: &Path) -> Result {
    // `xtask` depends on a crate that is not published.
    let mut package = command!("cargo", "package", "--workspace", "--exclude=xtask", "--no-verify");
    output(package.arg("--target-dir").arg(folder).current_dir(root()))?;
    let version = env!("CARGO_PKG_VERSION");
    let mut install =
        command!("cargo", "install", "--root", ".", "--path", format!("spirula-cli-{version}"));
    for archive in shell::files(&folder.join("package"), "crate")? {
        output(command!("tar", "xzf", &archive).current_dir(folder))?;
        let stem = archive.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.trim_end_matches(version).trim_end_matches('-');
        if name != "spirula-cli" {
            let path = folder.join(&*stem);
            install
                .arg("--config")
                .arg(format!("patch.crates-io.{name}.path='{}'", path.display()));
        }
    }
    output(install.current_dir(folder)).map(drop)
}
