//! Compiles the table of scalar identities, for `src/passes/simplify/rules/table` to include.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The table is part of `spirula-rules`, and so of this program, which runs again when it changes.
    println!("cargo::rerun-if-changed=build.rs");
    let methods = spirula_rules::compile(&spirula_rules::table()?)?;
    let path = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("no OUT_DIR")?).join("table.rs");
    Ok(std::fs::write(path, format!("impl Rules<'_> {{\n{methods}}}\n"))?)
}
