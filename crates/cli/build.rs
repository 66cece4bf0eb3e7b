//! Links release builds statically on Linux with glibc, where that works.
//!
//! Most shaders take less time to optimize than the dynamic loader takes to start the program.
//! `+crt-static` does the same as this script, but `cargo install` cannot be told to pass it, and it
//! fails where the static C library is not installed. `SPIRULA_LINK=dynamic` turns this off.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// The system libraries that the standard library asks for.
const LIBRARIES: [&str; 7] = ["gcc_s", "util", "rt", "pthread", "m", "dl", "c"];

/// A linker script that stands in for each of them.
const STAND_IN: &str = "GROUP(-l:libutil.a -l:librt.a -l:libpthread.a -l:libm.a -l:libdl.a \
                        -l:libc.a -l:libgcc_eh.a -l:libgcc.a)\n";

/// Exits with 0 if threads and unwinding work.
const PROBE: &str = "fn main() { assert!(std::thread::spawn(|| panic!()).join().is_err()); }";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=SPIRULA_LINK");
    let var = |name| env::var(name).unwrap_or_default();
    let wanted = var("PROFILE") == "release"
        && var("TARGET") == var("HOST")
        && var("TARGET").ends_with("-linux-gnu")
        && var("SPIRULA_LINK") != "dynamic"
        // A sanitizer or another linker is a choice that the probe would not test.
        && var("RUSTC_LINKER").is_empty()
        && !["link", "sanitizer", "crt-static", "dynamic"]
            .iter()
            .any(|word| var("CARGO_ENCODED_RUSTFLAGS").contains(word));
    let folder = var("OUT_DIR");
    if !wanted || folder.is_empty() {
        return Ok(());
    }
    for library in LIBRARIES {
        fs::write(Path::new(&folder).join(format!("lib{library}.so")), STAND_IN)?;
    }
    // At a fixed address there is nothing to relocate, which saves another 20 page faults.
    let arguments = [format!("-L{folder}"), "-static".to_owned(), "-no-pie".to_owned()];
    if links_and_runs(&var("RUSTC"), Path::new(&folder), &arguments).unwrap_or(false) {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    }
    Ok(())
}

fn links_and_runs(rustc: &str, folder: &Path, arguments: &[String]) -> io::Result<bool> {
    fs::write(folder.join("probe.rs"), PROBE)?;
    let mut build = Command::new(rustc);
    build.current_dir(folder).arg("probe.rs");
    build.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    Ok(build.output()?.status.success()
        && Command::new(folder.join("probe")).output()?.status.success())
}
