//! A temporary folder for each test.

use crate::args::Args;
use crate::failure::{Failure, Result};
use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

pub struct Scratch {
    /// Absolute, so that a test can change its folder.
    prefix: PathBuf,
    next: AtomicU64,
    /// Whether tests run in their folders, as they must when several run at once.
    pub isolates: bool,
}

/// Removed when dropped, with whatever the test left in it.
pub struct Folder {
    pub path: PathBuf,
    /// Where the candidate goes.
    pub module: PathBuf,
}

impl Scratch {
    pub fn new(args: &Args, isolates: bool) -> Result<Scratch> {
        let prefix = match args.path("--temp-file-prefix") {
            Some(prefix) => std::env::current_dir().map(|folder| folder.join(prefix)),
            None => std::path::absolute(std::env::temp_dir().join("spirula_")),
        };
        let prefix = prefix.map_err(|error| Failure::about("the current folder", error))?;
        Ok(Scratch { prefix, next: AtomicU64::new(0), isolates })
    }

    pub fn folder(&self) -> Result<Folder> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        loop {
            let (serial, mut path) =
                (self.next.fetch_add(1, Ordering::Relaxed), self.prefix.clone());
            path.as_mut_os_string().push(format!("{}_{serial:04}", std::process::id()));
            match builder.create(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(cannot_write(&path, error)),
                Ok(()) => {
                    let mut name = path.file_name().unwrap_or_default().to_owned();
                    name.push(".spv");
                    return Ok(Folder { module: path.join(name), path });
                }
            }
        }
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
                let _ = fs::canonicalize(name).and_then(|real| link(&real, &self.path.join(name)));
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

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}
