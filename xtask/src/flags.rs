//! `cargo xtask flags`: writes the flag reference, or checks that it is current.

use crate::shell::{debug_spirula, output};
use crate::{Result, root};
use std::fs;

const PAGE: &str = "docs/flags.md";

pub fn run(arguments: &[String]) -> Result {
    let (path, text) = (root().join(PAGE), output(debug_spirula().arg("reference"))?);
    if !arguments.iter().any(|word| word == "--check") {
        fs::write(path, text)?;
    } else if fs::read(path)? != text {
        return Err(format!("{PAGE} is out of date; run `cargo xtask flags`").into());
    }
    Ok(())
}
