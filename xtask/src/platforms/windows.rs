//! `cargo xtask windows`: MinGW links the program, and Wine runs it.

use super::{Request, cargo_with_own_std, check, compare, require, setting, show};
use crate::Result;
use crate::shell::{command, output, text};
use crate::toolchain::Toolchain;
use std::fs;
use std::path::Path;
use std::process::Command;

const TARGET: &str = "x86_64-pc-windows-gnu";
const LINKER: &str = "x86_64-w64-mingw32-gcc";

/// Microsoft's linker gives the main thread 1 MiB, half of what MinGW does.
const SMALL_STACK: &str = "-Clink-arg=-Wl,--stack,1048576";

/// The standard library seeds its hash tables from `bcryptprimitives.dll`, which Wine 8 lacks.
const RANDOM_LIBRARY: &str = "
unsigned char SystemFunction036(void *bytes, unsigned long count);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) {
    return SystemFunction036(bytes, (unsigned long)count) != 0;
}";

pub fn run(arguments: &[String]) -> Result {
    let request = Request::parse(arguments)?;
    require(&[(LINKER, "gcc-mingw-w64-x86-64-win32"), ("wine", "wine wine64")])?;
    let toolchain = Toolchain::oldest(&["rust-src"])?;
    build_start_files(&toolchain)?;
    let home = toolchain.target_dir.join("wine");
    prepare_wine(&home)?;

    let mut test = cargo_with_own_std(&toolchain, "test", TARGET);
    test.env(setting(TARGET, "LINKER"), LINKER).env(setting(TARGET, "RUSTFLAGS"), SMALL_STACK);
    test.env(setting(TARGET, "RUNNER"), "wine");
    test.args(["--package", "spirula-cli", "--no-fail-fast", "--"]);
    // Wine 8 cannot send that event.
    test.args(["--skip", "ctrl_break"]);
    show("testing under Wine", in_wine(test, &home).args(request.tests.unwrap_or_default()))?;
    let program = toolchain.target_dir.join(TARGET).join("debug/spirula.exe");
    compare(&request.folders, || in_wine(command!("wine", &program), &home))?;
    if request.tests.is_some() { Ok(()) } else { check("x86_64-pc-windows-msvc") }
}

/// Every program for this target is linked with two object files, which `-Zbuild-std` does not make.
fn build_start_files(toolchain: &Toolchain) -> Result {
    let rustc = || toolchain.command("rustc");
    let sysroot = text(rustc().args(["--print", "sysroot"]))?;
    let rustlib = Path::new(&sysroot).join("lib/rustlib");
    let folder = rustlib.join(TARGET).join("lib");
    fs::create_dir_all(&folder)?;
    for name in ["rsbegin", "rsend"] {
        let object = folder.join(format!("{name}.o"));
        if !object.exists() {
            let source = rustlib.join(format!("src/rust/library/rtstartup/{name}.rs"));
            let mut build = rustc();
            build.env("RUSTC_BOOTSTRAP", "1").args(["--emit=obj", "--cap-lints=allow"]);
            output(build.args(["--target", TARGET, "-o"]).arg(object).arg(source))?;
        }
    }
    Ok(())
}

/// Makes a Wine prefix of our own in `home`, and the library that it lacks.
fn prepare_wine(home: &Path) -> Result {
    let (source, library) = (home.join("random.c"), home.join("bcryptprimitives.dll"));
    if library.exists() {
        return Ok(());
    }
    fs::create_dir_all(home)?;
    show("starting Wine", &mut in_wine(command!("wine", "wineboot", "--init"), home))?;
    fs::write(&source, RANDOM_LIBRARY)?;
    output(&mut command!(LINKER, "-shared", "-o", library, source, "-ladvapi32")).map(drop)
}

fn in_wine(mut command: Command, home: &Path) -> Command {
    command.env("WINEPREFIX", home.join("prefix")).env("WINEPATH", home).env("WINEDEBUG", "-all");
    // No offer to download .NET or a browser, no entries in the user's menu, and no debugger.
    command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d");
    // Wine spells file names in the encoding of the locale.
    command.env("LC_ALL", "C.UTF-8").env_remove("DISPLAY");
    command
}
