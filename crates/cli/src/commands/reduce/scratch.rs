//! A temporary folder for each test.

use crate::args::Args;
use crate::failure::{Failure, Result};
use crate::system;
use std::ffi::{OsStr, OsString};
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
        let given = args.path("--temp-file-prefix").map(Path::to_owned);
        let mut prefix = given.unwrap_or_else(|| std::env::temp_dir().join("spirula_"));
        // This also gives a last component to a prefix that ends in a separator.
        prefix.as_mut_os_string().push(format!("{}_", std::process::id()));
        // On Windows this turns `/` into `\`, without which the commands of a batch file see a flag.
        let prefix = std::path::absolute(prefix)
            .map_err(|error| Failure::about("the current folder", error))?;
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
    /// An argument for a test that runs here. What it names in the current folder gets a link, so
    /// that `sh test.sh` works. An argument need not be a path, so failures are no errors.
    pub fn reach(&self, argument: &OsStr) -> OsString {
        let (path, root) = (Path::new(argument), self.root.path());
        let first = path.components().find(|part| *part != Component::CurDir);
        if let Some(Component::Normal(name)) = first {
            let _ = fs::canonicalize(name).and_then(|real| system::link(&real, &root.join(name)));
        }
        // No link leads to `..`, nor on Windows to a folder. A plain word that is also a folder's
        // name stays, since it may be a subcommand.
        let is_left_behind =
            path.components().count() > 1 && path.exists() && !root.join(path).exists();
        let absolute = std::path::absolute(path).ok().filter(|_| is_left_behind);
        absolute.map_or_else(|| argument.to_owned(), OsString::from)
    }
}
