//! Links release builds as static position-independent programs on Linux with glibc, where that works.
//!
//! Most shaders take less time to optimize than the dynamic loader takes to start the program.
//! `+crt-static` does the same as this script, but a package cannot ask `cargo install` to pass it, it
//! rules out the workspace's shared libraries, and it fails where the static C library is not installed.
//! `SPIRULA_LINK=dynamic` turns this off.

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
    // The program reads unchecked files, so it keeps a random address. Packed relocations are fewer
    // pages to read at each start, but need glibc 2.36.
    let packed =
        [format!("-L{folder}"), "-static-pie".into(), "-Wl,-z,pack-relative-relocs".into()];
    let works = |arguments: &&[String]| {
        links_and_runs(&var("RUSTC"), Path::new(&folder), arguments).unwrap_or(false)
    };
    for argument in [&packed[..], &packed[..2]].into_iter().find(works).unwrap_or_default() {
        println!("cargo::rustc-link-arg-bins={argument}");
        println!("cargo::rustc-link-arg-examples={argument}");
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
