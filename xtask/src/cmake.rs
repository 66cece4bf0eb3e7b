//! `cargo xtask cmake`: tests `spirula_add_shaders` under Ninja, with glslang and, if it is on
//! `PATH`, glslc. `$CMAKE_GENERATOR` chooses another build tool.

use crate::shell::{self, Scratch, command, output};
use crate::{Result, root};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const HEAD: &str = "cmake_minimum_required(VERSION 3.21)
project(test NONE)
find_package(spirula REQUIRED)
";

const TARGETS: &str = r#"
set(TINT 3 CACHE STRING "")
spirula_add_shaders(plain COMPILER ${COMPILER} TARGET_ENV vulkan1.1
  SOURCES "sky box/main.comp" water/main.comp water/../water/main.comp
  INCLUDE_DIRECTORIES "shared [1]" OUTPUT_DIR "out put" OUTPUTS_VARIABLE made)
file(WRITE "${CMAKE_BINARY_DIR}/made.txt" "${made}")
spirula_add_shaders(tinted COMPILER ${COMPILER} TARGET_ENV vulkan1.1spv1.4 SOURCES water/main.comp
  BASE_DIR water DEFINITIONS TINT=${TINT} $<$<BOOL:0>:BROKEN> FLAGS -Os --strip-debug)
spirula_add_shaders(unwanted SOURCES missing.comp EXCLUDE_FROM_ALL)
"#;

const SKY: &str = "sky box/main.comp of plain";
const WATER: &str = "water/main.comp of plain";
const TINTED: &str = "main.comp of tinted";

pub fn run(_: &[String]) -> Result {
    let spirula = shell::spirula()?;
    let glslang = shell::reference_tools()?.join("glslang");
    let scratch = Scratch::new()?;
    let project = |name: &str| Project {
        source: scratch.join(name).join("my game"),
        build: scratch.join(name).join("my build"),
        spirula: spirula.clone(),
        glslang: glslang.clone(),
    };
    rebuilds(&project("glslang"), &glslang)?;
    println!("with glslang, a build redoes just what a change touches");
    if shell::succeeds(&mut command!("glslc", "--version")) {
        rebuilds(&project("glslc"), Path::new("glslc"))?;
        println!("with glslc too");
    } else {
        println!("skipped glslc, which is not on PATH");
    }
    refusals(&project("refusals"))?;
    let example = Project { source: root().join("examples/cmake"), ..project("example") };
    output(&mut example.configure())?;
    example.builds(&["shaders/fill.comp of shaders"])?;
    println!("mistakes are explained, and the example builds");
    Ok(())
}

/// A shader that stores `VALUE * TINT`, and gets `VALUE` from this file.
fn shader(include: &str) -> String {
    format!(
        "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"{include}\"
#ifdef BROKEN
#error this was not to be defined
#endif
#ifndef TINT
#define TINT 1
#endif
layout(binding = 0) buffer Result {{ uint result; }};
uint tinted(uint value) {{ return value * TINT; }}
void main() {{ result = tinted(VALUE); }}
"
    )
}

fn rebuilds(project: &Project, compiler: &Path) -> Result {
    project.write("CMakeLists.txt", &format!("{HEAD}{TARGETS}"))?;
    project.write("sky box/main.comp", &shader("outer.glsl"))?;
    project.write("shared [1]/outer.glsl", "#include \"inner file.glsl\"\n")?;
    project.write("shared [1]/inner file.glsl", "#define VALUE 101u\n")?;
    project.write("water/main.comp", &shader("depth.glsl"))?;
    project.write("water/depth.glsl", "#define VALUE 202u\n")?;
    output(project.configure().arg(format!("-DCOMPILER={}", compiler.display())))?;

    let results = ["out put/sky box/main.comp.spv", "out put/water/main.comp.spv", "main.comp.spv"]
        .map(|name| project.build.join(name));
    let [sky, water, tinted] = &results;
    project.builds(&[SKY, WATER, TINTED])?;
    project.stores(sky, "1.3", 101)?;
    project.stores(water, "1.3", 202)?;
    project.stores(tinted, "1.4", 606)?;
    let listed = fs::read_to_string(project.build.join("made.txt"))?;
    let found = shell::all_files(&project.build.join("out put"))?;
    if !listed.split(';').map(Path::new).eq(&results[..2]) || found != results[..2] {
        return Err(format!("the outputs are listed as {listed}, and are {found:?}").into());
    }
    project.builds(&[])?;

    project.write("shared [1]/inner file.glsl", "#define VALUE 303u\n")?;
    project.builds(&[SKY])?;
    project.stores(sky, "1.3", 303)?;
    output(project.configure().arg("-DTINT=2"))?;
    project.builds(&[TINTED])?;
    project.stores(tinted, "1.4", 404)?;

    // One fails in the compiler, and one in spirula, whose validator refuses the layout.
    let packed = "#version 450\n#extension GL_EXT_scalar_block_layout : require
        layout(binding = 0, scalar) buffer B { vec3 a[2]; };\nvoid main() { a[1] = vec3(1); }\n";
    for (text, message) in [(&*shader("none.glsl"), "none.glsl"), (packed, "Could not optimize")] {
        project.write("sky box/main.comp", text)?;
        // A second try must not take the failure for done.
        for _ in 0..2 {
            fails(&mut command!("cmake", "--build", &project.build), message)?;
            if sky.exists() {
                return Err("a shader that fails has left a result".into());
            }
        }
        project.write("sky box/main.comp", &shader("outer.glsl"))?;
        project.builds(&[SKY])?;
    }

    project.write("water/main.comp", &shader("../shared [1]/outer.glsl"))?;
    fs::remove_file(project.source.join("water/depth.glsl"))?;
    project.builds(&[WATER, TINTED])?;
    project.write("shared [1]/inner file.glsl", "#define VALUE 505u\n")?;
    project.builds(&[SKY, WATER, TINTED])?;
    project.builds(&[])
}

fn refusals(project: &Project) -> Result {
    for (arguments, message) in [
        ("a.comp", "unexpected arguments: a.comp"),
        ("SOURCES", "has no SOURCES"),
        ("SOURCES ../a.comp", "is not under BASE_DIR"),
        ("SOURCES a.comp TARGET_ENV vulkan2", "choose from vulkan1.0"),
        ("SOURCES a.comp FLAGS --target-env=vulkan1.2", "give TARGET_ENV"),
        ("SOURCES a.comp COMPILER cmake", "is not glslang or glslc"),
        ("SOURCES a.comp)\nspirula_add_shaders(b SOURCES a.comp", "Give b another OUTPUT_DIR"),
    ] {
        project.write("CMakeLists.txt", &format!("{HEAD}spirula_add_shaders(a {arguments})"))?;
        fails(&mut project.configure(), message)?;
    }
    Ok(())
}

fn fails(command: &mut Command, message: &str) -> Result {
    let found = command.output()?;
    let printed = String::from_utf8_lossy(&[found.stdout, found.stderr].concat()).into_owned();
    // CMake wraps its messages.
    if found.status.success()
        || !Vec::from_iter(printed.split_whitespace()).join(" ").contains(message)
    {
        return Err(
            format!("{command:?} should fail with `{message}`, but printed:\n{printed}").into()
        );
    }
    Ok(())
}

struct Project {
    source: PathBuf,
    build: PathBuf,
    spirula: PathBuf,
    glslang: PathBuf,
}

impl Project {
    fn write(&self, name: &str, text: &str) -> Result {
        let path = self.source.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(fs::write(path, text)?)
    }

    fn configure(&self) -> Command {
        let generator = env::var("CMAKE_GENERATOR").unwrap_or("Ninja".into());
        let mut cmake = command!("cmake", "-G", generator, "-S", &self.source, "-B", &self.build);
        cmake.arg(format!("-DSPIRULA_EXECUTABLE={}", self.spirula.display()));
        cmake.arg(format!("-DSPIRULA_SHADER_COMPILER={}", self.glslang.display()));
        cmake.env("CMAKE_PREFIX_PATH", root());
        cmake
    }

    /// Builds, and checks that just these shaders were made.
    fn builds(&self, expected: &[&str]) -> Result {
        let printed = shell::text(&mut command!("cmake", "--build", &self.build))?;
        let lines = printed.lines().filter_map(|line| line.split_once("Building shader "));
        let (mut built, mut expected) = (Vec::from_iter(lines.map(|it| it.1)), expected.to_vec());
        built.sort_unstable();
        expected.sort_unstable();
        if built != expected {
            return Err(format!("expected to build {expected:?}, but got:\n{printed}").into());
        }
        Ok(())
    }

    /// Checks the version of a result, and that optimizing has left only the store of this value.
    fn stores(&self, module: &Path, version: &str, value: u32) -> Result {
        let text = shell::text(&mut command!(&self.spirula, "dis", module))?;
        let store = format!(" %uint_{value}");
        if !text.contains(&format!("Version: {version}"))
            || !text.lines().any(|line| line.contains("OpStore") && line.ends_with(&store))
            || text.contains("OpFunctionCall")
        {
            let name = module.display();
            return Err(format!("{name} should be {version} and store {value}:\n{text}").into());
        }
        Ok(())
    }
}
