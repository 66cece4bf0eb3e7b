//! Links release builds as static position-independent programs on Linux with glibc, where that works.
//!
//! Most shaders take less time to optimize than the dynamic loader takes to start the program.
//! `+crt-static` does the same as this script, but a package cannot ask `cargo install` to pass it, it
//! rules out the workspace's shared libraries, and it fails where the static C library is not installed.
//! `SPIRULA_LINK=dynamic` turns this off.
//!
//! It also puts the functions of `hot-code.txt` side by side. Linux maps a program in 64 KiB at a time,
//! and in the compiler's order a run of `-O` touches most such pieces.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// The system libraries that the standard library asks for.
const LIBRARIES: [&str; 7] = ["gcc_s", "util", "rt", "pthread", "m", "dl", "c"];

/// A linker script that stands in for each of them.
const STAND_IN: &str = "GROUP(-l:libutil.a -l:librt.a -l:libpthread.a -l:libm.a -l:libdl.a \
                        -l:libc.a -l:libgcc_eh.a -l:libgcc.a)\n";

/// From `cargo xtask hot-code`. A name that no function has any more is ignored.
const HOT_CODE: &str = include_str!("hot-code.txt");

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
    let works = |arguments: &[String]| {
        links_and_runs(&var("RUSTC"), Path::new(&folder), arguments).unwrap_or(false)
    };
    // The program reads unchecked files, so it keeps a random address.
    let mut arguments = vec![format!("-L{folder}"), "-static-pie".into()];
    if !works(&arguments) {
        return Ok(());
    }
    let (script, symbols) = (format!("{folder}/hot.ld"), format!("{folder}/hot.symbols"));
    write_order(&script, &symbols)?;
    // Each of these is kept if the linker takes it.
    for extra in [
        // Packed relocations are fewer pages to read at each start, but need glibc 2.36.
        vec!["-Wl,-z,pack-relative-relocs".into()],
        vec![format!("-T{script}")],
        // Only lld has these.
        vec![
            "-Xlinker".into(),
            format!("--symbol-ordering-file={symbols}"),
            "-Wl,--no-warn-symbol-ordering".into(),
        ],
    ] {
        let extended = [arguments.clone(), extra].concat();
        if works(&extended) {
            arguments = extended;
        }
    }
    for argument in arguments {
        println!("cargo::rustc-link-arg-bins={argument}");
        println!("cargo::rustc-link-arg-examples={argument}");
    }
    Ok(())
}

/// A Rust function has a section of its own, whose name ends in a hash that differs from build to build,
/// so a script picks it by a pattern. The C library's functions can be picked only by their symbols.
fn write_order(script: &str, symbols: &str) -> io::Result<()> {
    let names = HOT_CODE.lines().filter(|line| !line.starts_with('#'));
    let (patterns, exact): (Vec<_>, Vec<_>) = names.partition(|name| name.ends_with('*'));
    let output = |section: &str, rare: &str| {
        let inputs = patterns.iter().map(|name| format!("*({section}.{name} {rare}.{name})\n"));
        let inputs: String = inputs.collect();
        format!("SECTIONS {{ {section}.hot : {{\n{inputs}}} }} INSERT BEFORE {section};\n")
    };
    // The read-only data of a function is the tables of its `match`es.
    let tables = output(".rodata", ".rodata..Lswitch.table");
    fs::write(script, output(".text", ".text.unlikely") + &tables)?;
    fs::write(symbols, exact.join("\n"))
}

fn links_and_runs(rustc: &str, folder: &Path, arguments: &[String]) -> io::Result<bool> {
    fs::write(folder.join("probe.rs"), PROBE)?;
    let mut build = Command::new(rustc);
    build.current_dir(folder).arg("probe.rs");
    build.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    Ok(build.output()?.status.success()
        && Command::new(folder.join("probe")).output()?.status.success())
}
