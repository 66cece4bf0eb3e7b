//! Rust for other targets. What the user's installation lacks comes from conda-forge, in the oldest
//! supported version, and stays under `target`.

use crate::shell::{command, output, succeeds, text};
use crate::{Result, root};
use std::path::{Path, PathBuf};
use std::process::Command;

const VERSION: &str = env!("CARGO_PKG_RUST_VERSION");

/// A compiler, and the folder that it builds in.
pub struct Toolchain {
    /// `None` for the Rust on `PATH`.
    prefix: Option<PathBuf>,
    pub target_dir: PathBuf,
}

impl Toolchain {
    /// The user's Rust if it has the standard library of `target`, or else the oldest.
    pub fn for_target(target: &str) -> Result<Toolchain> {
        let folder = text(&mut command!("rustc", "--print", "target-libdir", "--target", target))?;
        if Path::new(&folder).is_dir() {
            return Ok(Toolchain { prefix: None, target_dir: root().join("target") });
        }
        Toolchain::oldest(&[&format!("rust-std-{target}")]).map_err(|error| {
            format!("{error}\n`rustup target add {target}` takes the place of conda-forge").into()
        })
    }

    /// The oldest supported Rust with these packages, such as `rust-src` or `rust-std-TARGET`.
    pub fn oldest(packages: &[&str]) -> Result<Toolchain> {
        let target_dir = root().join(format!("target/rust-{VERSION}"));
        let prefix = target_dir.join("toolchain");
        let records = std::fs::read_dir(prefix.join("conda-meta")).into_iter().flatten().flatten();
        let records = Vec::from_iter(records.filter_map(|it| it.file_name().into_string().ok()));
        let is_there = |name| records.iter().any(|it| it.starts_with(&format!("{name}-{VERSION}")));
        let missing = ["rust"].iter().chain(packages).filter(|name| !is_there(**name));
        let missing = Vec::from_iter(missing.map(|name| format!("{name}={VERSION}")));
        if !missing.is_empty() {
            if !succeeds(&mut command!("micromamba", "--version")) {
                let names = missing.join(", ");
                return Err(format!("installing {names} needs micromamba on PATH").into());
            }
            let verb = if records.is_empty() { "create" } else { "install" };
            let mut install =
                command!("micromamba", verb, "-y", "-q", "-c", "conda-forge", "-p", &prefix);
            output(install.args(missing))?;
        }
        Ok(Toolchain { prefix: Some(prefix), target_dir })
    }

    /// A program of this toolchain, such as `rustc`, to run in the root of the checkout.
    pub fn command(&self, name: &str) -> Command {
        let mut command = command!(self.program(name));
        command.current_dir(root());
        command
    }

    pub fn cargo(&self) -> Command {
        let mut cargo = self.command("cargo");
        cargo.env("RUSTC", self.program("rustc")).env("CARGO_TARGET_DIR", &self.target_dir);
        cargo
    }

    fn program(&self, name: &str) -> PathBuf {
        self.prefix.as_ref().map_or_else(|| name.into(), |prefix| prefix.join("bin").join(name))
    }
}
