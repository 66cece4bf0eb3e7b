//! A temporary folder for each test.

use crate::args::Args;
use crate::failure::{Failure, Result};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};
use tempfile::TempDir;

pub struct Scratch {
    /// How the path of each folder starts. Absolute, so that a test can change its folder.
    prefix: PathBuf,
    /// Whether tests run in their folders, as they must when several run at once.
    pub isolates: bool,
}

pub struct Folder {
    /// Removed when dropped, with whatever the test left in it.
    pub root: TempDir,
    /// Where the candidate goes.
    pub module: PathBuf,
}

impl Scratch {
    pub fn new(args: &Args, isolates: bool) -> Result<Scratch> {
        let prefix = match args.path("--temp-file-prefix") {
            Some(prefix) => std::env::current_dir().map(|folder| folder.join(prefix)),
            None => std::path::absolute(std::env::temp_dir().join("spirula_")),
        };
        let mut prefix = prefix.map_err(|error| Failure::about("the current folder", error))?;
        // This also gives a last component to a prefix that ends in a separator.
        prefix.as_mut_os_string().push(format!("{}_", std::process::id()));
        Ok(Scratch { prefix, isolates })
    }

    pub fn folder(&self) -> Result<Folder> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(self.prefix.file_name().unwrap_or_default());
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let root = builder.tempdir_in(self.prefix.with_file_name(""));
        let root = root.map_err(|error| cannot_write(&self.prefix, error))?;
        let mut name = root.path().file_name().unwrap_or_default().to_owned();
        name.push(".spv");
        Ok(Folder { module: root.path().join(name), root })
    }
}

pub fn cannot_write(path: &Path, error: io::Error) -> Failure {
    Failure::about(path.display(), format_args!("cannot write this temporary file: {error}"))
}

impl Folder {
    /// Links to the files of the current folder that these arguments name, so that `sh test.sh` also
    /// works from here. An argument need not be a path, so failures are no errors.
    pub fn link_arguments(&self, arguments: &[OsString]) {
        for argument in arguments {
            let mut parts = Path::new(argument).components();
            if let Some(Component::Normal(name)) = parts.find(|part| *part != Component::CurDir) {
                let _ = fs::canonicalize(name)
                    .and_then(|real| link(&real, &self.root.path().join(name)));
            }
        }
    }
}

#[cfg(unix)]
fn link(real: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(real, link)
}

#[cfg(not(unix))]
fn link(real: &Path, link: &Path) -> io::Result<()> {
    fs::copy(real, link).map(drop)
}
