//! `spirula links`

use super::{COMMANDS, Command};
use crate::args::{Args, Flag};
use crate::failure::{Failure, Result};
use crate::{output, system};
use spirula::printable;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

pub static COMMAND: Command = Command {
    usage: "[OPTIONS] FOLDER",
    about: "Called by the name of a Khronos tool, spirula is that tool. Put FOLDER first on PATH, \
            and a build uses spirula with no other change.",
    flags: &[&[Flag::switch("--force", "Replace files of those names that are in FOLDER.")]],
    ..Command::new("links", "Create spirv-opt, spirv-val and the others as links to spirula", run)
};

fn run(args: Args) -> Result<ExitCode> {
    let [folder] = &args.operands[..] else {
        return Err(args.usage_error("expected one folder"));
    };
    if folder.is_empty() {
        return Err(args.usage_error("the name of the folder is empty"));
    }
    let folder = Path::new(folder);
    let program = env::current_exe().and_then(fs::canonicalize);
    let program = program.map_err(|error| Failure::about("cannot find this program", error))?;
    let links: Vec<_> = (COMMANDS.iter().filter(|command| command.replaces_peer))
        .map(|command| folder.join(format!("spirv-{}{}", command.name, env::consts::EXE_SUFFIX)))
        .filter(|link| !system::is_link_to(&program, link))
        .collect();
    // Check them all first, so that a refusal leaves the folder as it was.
    let exists = |link: &Path| link.symlink_metadata().is_ok();
    if let Some(taken) = links.iter().find(|link| exists(link) && !args.has("--force")) {
        return Err(Failure::about(taken.display(), "it exists; --force replaces it"));
    }
    fs::create_dir_all(folder).map_err(|error| Failure::about(folder.display(), error))?;
    for link in &links {
        let cleared = if exists(link) { fs::remove_file(link) } else { Ok(()) };
        let created = cleared.and_then(|()| system::link(&program, link));
        created.map_err(|error| Failure::about(link.display(), error))?;
        output::print(&(printable(&link.to_string_lossy()) + "\n"))?;
    }
    if !links.iter().all(|link| link.is_symlink()) {
        output::eprint(
            "note: these are copies; after updating spirula, run this again with --force\n",
        );
    }
    Ok(ExitCode::SUCCESS)
}
