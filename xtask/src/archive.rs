//! `cargo xtask archive DIR [TAG]`: packs a release build of the program for this machine, unpacks it
//! again and tries it. With a TAG, that must name the workspace's version, and the changelog too.

use crate::shell::{self, Scratch, all_files, command, output};
use crate::{Result, root};
use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The files and folders that go beside the program.
const CONTENTS: [&str; 7] =
    ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "cmake", EXAMPLE];
const EXAMPLE: &str = "examples/lights.spv";

pub fn run(arguments: &[String]) -> Result {
    let folder = match arguments {
        [folder] => folder,
        [folder, tag] => check_tag(tag).map(|()| folder)?,
        _ => return Err("usage: cargo xtask archive DIR [TAG]".into()),
    };
    let name = format!("spirula-{VERSION}-{}-{}", consts::OS, consts::ARCH);
    let program = format!("spirula{}", consts::EXE_SUFFIX);
    let staged = Scratch::new()?;
    for part in CONTENTS {
        for file in all_files(&root().join(part))? {
            let copy = staged.join(&name).join(file.strip_prefix(root())?);
            fs::create_dir_all(copy.parent().unwrap_or(&staged))?;
            fs::copy(file, copy)?;
        }
    }
    fs::copy(shell::spirula()?, staged.join(&name).join(&program))?;

    fs::create_dir_all(folder)?;
    let ending = if cfg!(windows) { "zip" } else { "tar.gz" };
    let archive = std::path::absolute(Path::new(folder).join(format!("{name}.{ending}")))?;
    output(command!(tar(), "-a", "-cf", &archive, &name).current_dir(&*staged))?;

    let unpacked = Scratch::new()?;
    output(command!(tar(), "-xf", &archive).current_dir(&*unpacked))?;
    let home = unpacked.join(&name);
    output(command!(home.join(program), "opt", "-O", "--verify", EXAMPLE).current_dir(&home))?;
    println!("{}", archive.display());
    Ok(())
}

fn check_tag(tag: &str) -> Result {
    if tag != format!("v{VERSION}") {
        return Err(format!("the tag is {tag}, but the workspace has version {VERSION}").into());
    }
    let changelog = fs::read_to_string(root().join("CHANGELOG.md"))?;
    if changelog.lines().find_map(|line| line.strip_prefix("## ")) != Some(VERSION) {
        return Err(format!("the first section of CHANGELOG.md must be {VERSION}").into());
    }
    Ok(())
}

/// On Windows, the system's own: it writes ZIP files, and that of Git does not.
fn tar() -> PathBuf {
    let system = env::var_os("SystemRoot").filter(|_| cfg!(windows));
    system.map_or("tar".into(), |folder| Path::new(&folder).join(r"System32\tar.exe"))
}
