//! `cargo xtask arm`: GCC links the program for 64-bit Arm, and qemu-user runs it.

use super::{Request, check, compare, require, setting, show};
use crate::Result;
use crate::shell::{command, succeeds};
use crate::toolchain::Toolchain;
use std::path::Path;
use std::process::Command;

const TARGET: &str = "aarch64-unknown-linux-gnu";
const LINKER: &str = "aarch64-linux-gnu-gcc";
const EMULATOR: &str = "qemu-aarch64";
const C_LIBRARY: &str = "/usr/aarch64-linux-gnu";

const BEYOND_THE_EMULATOR: [&str; 4] = [
    // It alone needs more address space than these two tests allow.
    "limits::",
    // It runs `vfork` as `fork`, so a parent never learns why its child could not be started.
    "a_missing_test_cannot_be_started",
    "a_script_needs_no_first_line",
    // It handles SIGHUP itself, so a child does not inherit that this is ignored.
    "a_hang_up_ends_the_test",
];

/// Has the kernel give Arm programs to the emulator, and then runs its arguments. The pattern is the
/// start of a 64-bit ELF file and its machine, 0xb7. `P` passes on the name that a program is called by.
const WITH_EMULATOR: &str = r#"
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
zeros='\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00' &&
printf %s ":arm:M::\x7fELF\x02$zeros\xb7\x00:\xff\xff\xff\xff\xff$zeros\xff\xff:$(command -v qemu-aarch64):P" \
    >/proc/sys/fs/binfmt_misc/register &&
exec "$@""#;

pub fn run(arguments: &[String]) -> Result {
    let request = Request::parse(arguments)?;
    require(&[(LINKER, "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"), (EMULATOR, "qemu-user")])?;
    let toolchain = Toolchain::for_target(TARGET)?;
    let mut cargo = toolchain.cargo();
    cargo.env(setting(TARGET, "LINKER"), LINKER).env("QEMU_LD_PREFIX", C_LIBRARY);
    cargo.env("CARGO_INCREMENTAL", "0");
    cargo.args(["test", "--locked", "--package", "spirula-cli", "--target", TARGET]);
    cargo.args(["--no-fail-fast", "--"]);
    cargo.args(BEYOND_THE_EMULATOR.iter().flat_map(|test| ["--skip", test]));
    cargo.args(request.tests.unwrap_or_default());
    show("testing under qemu", &mut where_arm_programs_start(cargo)?)?;
    let program = toolchain.target_dir.join(TARGET).join("debug/spirula");
    compare(&request.folders, || command!(EMULATOR, "-L", C_LIBRARY, &program))?;
    if request.tests.is_some() { Ok(()) } else { check("aarch64-apple-darwin") }
}

/// The tests start the program themselves, so a runner for cargo is not enough: the kernel must know
/// the emulator. If it does not, it is told in a namespace, which changes nothing outside.
fn where_arm_programs_start(inner: Command) -> Result<Command> {
    if Path::new("/proc/sys/fs/binfmt_misc").join(EMULATOR).exists() {
        return Ok(inner);
    }
    let namespace = || {
        command!("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", WITH_EMULATOR, "sh")
    };
    if !succeeds(namespace().arg("true")) {
        return Err(
            "the kernel cannot start Arm programs: that needs user namespaces and Linux 6.7, \
                    or on Debian: apt-get install qemu-user-binfmt"
                .into(),
        );
    }
    let mut outer = namespace();
    outer.arg(inner.get_program()).args(inner.get_args()).current_dir(crate::root());
    outer.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ok(outer)
}
