//! `cargo xtask dropin-test PREFIX [--profile=NAME]`: lints the C and C++ code, and runs its tests
//! and examples on what `cargo xtask dropin` installed. Needs GCC, cppcheck, valgrind and pkg-config.

use super::{Job, cmake_build, coverage};
use crate::shell::{self, Scratch, command, output};
use crate::{Result, root};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const WARNINGS: [&str; 6] =
    ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"];

/// In the order that a static link needs.
const LIBRARIES: [&str; 3] = ["SPIRV-Tools-link", "SPIRV-Tools-opt", "SPIRV-Tools"];

pub fn run(arguments: &[String]) -> Result {
    let (job, scratch) = (Job::parse(arguments)?, Scratch::new()?);
    lint(&job.prefix)?;
    run_tests(&job, &scratch)?;
    build_examples(&job, &scratch)
}

fn source(path: &str) -> PathBuf {
    root().join("dropin").join(path)
}

fn compiler(program: &str, standard: &str, prefix: &Path) -> Command {
    let mut compiler = command!(program, format!("-std={standard}"), "-I", prefix.join("include"));
    compiler.args(WARNINGS);
    compiler
}

/// The layer itself meets the compiler's warnings where it is built for an example.
fn lint(prefix: &Path) -> Result {
    let mut cppcheck = command!("cppcheck", "--quiet", "--error-exitcode=1", "--inline-suppr");
    cppcheck.arg("--enable=warning,performance,portability").arg("-I").arg(source("include"));
    output(cppcheck.args(["cpp", "tests", "examples"].map(source)))?;
    // Clients include the headers under older standards than the layer's own.
    let header = |name: &str| prefix.join("include/spirv-tools").join(name);
    output(compiler("gcc", "c99", prefix).arg("-fsyntax-only").arg(header("libspirv.h")))?;
    let classes = ["optimizer.hpp", "linker.hpp"].map(header);
    output(compiler("g++", "c++11", prefix).arg("-fsyntax-only").args(classes)).map(drop)
}

fn run_tests(job: &Job, scratch: &Path) -> Result {
    let prefix = job.prefix.as_path();
    let compile = |program: &str, standard: &str, extension: &str| -> Result<Vec<PathBuf>> {
        let sources = shell::files(&source("tests"), extension)?;
        output(compiler(program, standard, prefix).arg("-c").args(sources).current_dir(scratch))?;
        shell::files(scratch, "o")
    };
    let c_objects = compile("gcc", "c11", "c")?;
    let objects = compile("g++", "c++17", "cpp")?;

    let inline = scratch.join("inline.o");
    let mut keep = compiler("g++", "c++17", prefix);
    keep.args(["-fkeep-inline-functions", "-c", "-x", "c++"]).arg(source("tests/support.hpp"));
    output(keep.arg("-o").arg(&inline))?;
    let (c, cpp) = coverage::check(prefix, &inline, &c_objects, &objects)?;
    println!("the tests use all {c} functions of C, and all {cpp} of C++");

    let (folder, program) = (prefix.join("lib"), scratch.join("tests"));
    for extension in ["a", "so"] {
        let mut link = command!("g++", "-pthread", "-o", &program);
        link.args(&objects).args(LIBRARIES.map(|it| folder.join(format!("lib{it}.{extension}"))));
        output(link.arg("-ldl").arg(format!("-Wl,-rpath,{}", folder.display())))?;
        expect(&mut command!(&program), "", "")?;
    }
    let errors = "error: 3: message\nerror: 2: 3: message\n";
    expect(&mut command!(&program, "print"), "before\nOpNop\nafter\n", errors)?;
    let mut valgrind = command!("valgrind", "--quiet", "--error-exitcode=1", "--leak-check=full");
    // Hash tables that last as long as the process point into the middle of their memory.
    valgrind
        .args(["--show-leak-kinds=definite,indirect", "--errors-for-leak-kinds=definite,indirect"]);
    // Optimized Rust may test the payload of an `Option` before its tag. That is harmless, but
    // valgrind cannot tell it from the use of an undefined value.
    if job.profile != "dev" {
        valgrind.arg("--undef-value-errors=no");
    }
    expect(valgrind.arg("--fair-sched=yes").arg(&program), "", "")?;
    println!("they pass on eight threads: static, shared, and under valgrind");
    Ok(())
}

/// Runs a command that must succeed, and print just this.
fn expect(command: &mut Command, stdout: &str, stderr: &str) -> Result {
    let found = command.output().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if found.status.success()
        && found.stdout == stdout.as_bytes()
        && found.stderr == stderr.as_bytes()
    {
        return Ok(());
    }
    let printed = String::from_utf8_lossy(&[found.stdout, found.stderr].concat()).into_owned();
    Err(format!("{command:?} ended with {}, and printed:\n{printed}", found.status).into())
}

/// Each way to find the libraries gives a program that writes what the installed `spirv-opt` does.
fn build_examples(job: &Job, scratch: &Path) -> Result {
    let warnings = WARNINGS.join(" ");
    let [found, inside, listed] = ["find-package", "subdirectory", "pkg-config"]
        .map(|name| (source("examples").join(name), scratch.join(name)));

    let mut configure = command!("cmake", "-S", &found.0, "-B", &found.1);
    output(configure.env("CMAKE_PREFIX_PATH", &job.prefix).env("CXXFLAGS", &warnings))?;
    output(&mut cmake_build(&found.1))?;

    // The installed package is static, so this one is shared.
    let mut configure = job.configure(&inside.0, &inside.1);
    output(configure.arg("-DBUILD_SHARED_LIBS=ON").env("CXXFLAGS", &warnings))?;
    output(&mut cmake_build(&inside.1))?;

    fs::create_dir(&listed.1)?;
    let mut make = command!("make", "-C", &listed.1, "-f", listed.0.join("Makefile"));
    output(
        make.env("PKG_CONFIG_PATH", job.prefix.join("lib/pkgconfig")).env("CXXFLAGS", warnings),
    )?;

    let (input, result) = (root().join("examples/lights.spv"), scratch.join("result.spv"));
    let mut program = command!(job.prefix.join("bin/spirv-opt"), "--target-env=vulkan1.3", "-O");
    let expected = output(program.arg(&input).args(["-o", "-"]))?;
    for (example, build) in [found, inside, listed] {
        expect(&mut command!(build.join("optimize"), &input, &result), "", "")?;
        if fs::read(&result)? != expected {
            return Err(format!("{} gives other bytes than spirv-opt", example.display()).into());
        }
        fs::remove_file(&result)?;
    }
    println!("the examples build through find_package, add_subdirectory and pkg-config");
    Ok(())
}
