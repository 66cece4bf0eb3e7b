//! Files, names and terminals on Unix.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Whether `path` is a stream by its name, whatever its metadata says. Here these are the names of
/// files that some process has open, as `/dev/stdout` is in the end.
pub fn names_stream(path: &Path) -> bool {
    let in_folder_fd = path.parent().is_some_and(|folder| folder.ends_with("fd"));
    in_folder_fd && (path.starts_with("/proc") || path.starts_with("/dev"))
}

/// Opens a device or a pipe to add to it.
pub fn open_stream(path: &Path) -> io::Result<File> {
    File::options().append(true).open(path)
}

pub fn is_file_of_stdout(path: &Path) -> io::Result<bool> {
    let identity = |found: Metadata| (found.dev(), found.ino());
    let file = identity(fs::metadata(path)?);
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?).metadata()?;
    // Nothing gets mixed up in `/dev/null`.
    Ok(file == identity(stdout) && fs::metadata("/dev/null").map(identity).ok() != Some(file))
}

/// Fails if another program would keep [`replace`] from working. Here none can.
pub fn wait_until_free(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Gives `path` the content of `temporary`, which goes.
pub fn replace(temporary: &Path, path: &Path) -> io::Result<()> {
    fs::rename(temporary, path)
}

/// Gives the file or folder `real` a second name.
pub fn link(real: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(real, link)
}

/// Whether [`link`] has nothing to do. `real` is canonical.
pub fn is_link_to(real: &Path, link: &Path) -> bool {
    fs::canonicalize(link).is_ok_and(|target| target == real)
}

/// Prepares the terminal on standard output for colour codes, and says whether it takes them.
pub fn enable_colour() -> bool {
    true
}

/// What follows the first `=`.
pub fn after_equals(word: &OsStr) -> Option<OsString> {
    let at = word.as_bytes().iter().position(|&byte| byte == b'=')?;
    Some(OsStr::from_bytes(&word.as_bytes()[at + 1..]).to_owned())
}

/// A word as a POSIX shell takes it.
pub fn quoted(word: &str) -> String {
    match word.chars().all(|letter| letter.is_alphanumeric() || "_-./=+,".contains(letter)) {
        true if !word.is_empty() => word.to_owned(),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
