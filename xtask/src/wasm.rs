//! `cargo xtask wasm`: with the oldest supported Rust, checks the whole product and builds the
//! library for `wasm32-unknown-unknown`; then optimizes the example with it under Node.

use crate::install::expected_output;
use crate::shell::{command, output};
use crate::{Result, root};
use std::env;

const TARGET: &str = "wasm32-unknown-unknown";

pub fn run(_: &[String]) -> Result {
    let version = env!("CARGO_PKG_RUST_VERSION");
    let folder = root().join(format!("target/rust-{version}"));
    let toolchain = folder.join("toolchain");
    if !toolchain.join("bin/cargo").exists() {
        let packages = [format!("rust={version}"), format!("rust-std-{TARGET}={version}")];
        output(
            command!("micromamba", "create", "-y", "-q", "-c", "conda-forge", "-p", &toolchain)
                .args(packages),
        )?;
    }
    let cargo = |arguments: &[&str]| {
        let mut cargo = command!(toolchain.join("bin/cargo"));
        cargo.env("RUSTC", toolchain.join("bin/rustc")).env("CARGO_TARGET_DIR", &folder);
        output(cargo.args(arguments).current_dir(root()))
    };
    cargo(&["check", "--locked", "--package", "spirula-cli"])?;
    cargo(&["build", "--locked", "--package", "spirula", "--example", "wasm", "--target", TARGET])?;
    let library = folder.join(TARGET).join("debug/examples/wasm.wasm");
    let mut node =
        command!("node", "crates/spirula/examples/wasm.mjs", library, "examples/lights.spv");
    if output(node.current_dir(root()))? != expected_output()? {
        return Err("the WebAssembly build gives other bytes than the native one".into());
    }
    println!("Rust {version} builds it, and WebAssembly gives the same bytes as native code");
    Ok(())
}
