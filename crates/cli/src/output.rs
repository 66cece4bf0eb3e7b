//! Writes results so that nothing is lost: a file is either as it was, or the complete result.
//!
//! Use these functions and not `println!`, which panics on a closed pipe.

use crate::failure::{Failure, Result};
use crate::system;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

/// The longest chain of symbolic links that is followed, as in Linux.
const MAX_LINKS: usize = 40;

/// Writes text to standard output.
pub fn print(text: &str) -> Result {
    write(Path::new("-"), text.as_bytes())
}

/// Writes text to standard error. If that fails, there is nowhere left to say so.
pub fn eprint(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes a binary module, as [`write`] does.
pub fn write_module(path: &Path, words: &[u32]) -> Result {
    write(path, &spirula::to_bytes(words))
}

/// Writes a file, or standard output for `-`.
pub fn write(path: &Path, bytes: &[u8]) -> Result {
    let is_dash = path.as_os_str() == "-";
    let result =
        if is_dash { write_stdout(bytes) } else { prepare(path, bytes).and_then(Prepared::commit) };
    result.map_err(|error| failure(if is_dash { Path::new("<stdout>") } else { path }, error))
}

fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    // A Windows console takes only text. Files and pipes get the bytes as they are.
    match cfg!(windows) && stdout.is_terminal() {
        true => stdout.write_all(String::from_utf8_lossy(bytes).as_bytes())?,
        false => stdout.write_all(bytes)?,
    }
    stdout.flush()
}

/// Writes modules that fit only each other: none replaces its file until all are on the disk.
pub fn write_modules(modules: &[(&Path, &[u32])]) -> Result {
    let mut ready = Vec::new();
    for &(path, words) in modules {
        let prepared = prepare(path, &spirula::to_bytes(words));
        ready.push((path, prepared.map_err(|error| failure(path, error))?));
    }
    for (path, prepared) in &ready {
        prepared.wait_until_free().map_err(|error| failure(path, error))?;
    }
    ready.into_iter().try_for_each(|(path, it)| it.commit().map_err(|error| failure(path, error)))
}

fn failure(name: &Path, error: io::Error) -> Failure {
    match error.kind() {
        ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::about(name.display(), format_args!("cannot write it: {error}")),
    }
}

/// Whether `path` is standard output, by any name. Ask before writing, which may replace the file.
pub fn is_stdout(path: &Path) -> bool {
    path.as_os_str() == "-" || system::is_file_of_stdout(path).unwrap_or(false)
}

/// Prints a report on standard output, or on standard error if a binary has `taken` that.
pub fn report(text: &str, taken: bool) -> Result {
    if taken {
        eprint(text);
        return Ok(());
    }
    print(text)
}

/// Whether a second [`write`] takes the place of the first. To a pipe or a device it adds.
pub fn is_replaceable(path: &Path) -> bool {
    let is_stream =
        path.as_os_str() == "-" || path.starts_with("/dev/stdout") || system::names_stream(path);
    !is_stream && fs::metadata(path).map_or(true, |found| found.is_file() || found.is_dir())
}

/// A temporary file and the path that it is to get; `None` if nothing is left to do.
struct Prepared(Option<(PathBuf, PathBuf)>);

impl Prepared {
    fn wait_until_free(&self) -> io::Result<()> {
        self.0.iter().try_for_each(|(_, path)| system::wait_until_free(path))
    }

    fn commit(mut self) -> io::Result<()> {
        self.0.iter().try_for_each(|(temporary, path)| system::replace(temporary, path))?;
        self.0 = None;
        Ok(())
    }
}

impl Drop for Prepared {
    fn drop(&mut self) {
        if let Some((temporary, _)) = &self.0 {
            let _ = fs::remove_file(temporary);
        }
    }
}

/// Follows links by hand, so that a link stays a link even if its target does not exist yet.
fn prepare(path: &Path, bytes: &[u8]) -> io::Result<Prepared> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if system::names_stream(&path) {
            return write_stream(&path, bytes);
        }
        match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return write_beside(&path, bytes, None);
            }
            Ok(found) if found.is_symlink() => {
                path = path.with_file_name(fs::read_link(&path)?);
            }
            Ok(found) if found.is_file() => {
                return write_beside(&path, bytes, Some(found));
            }
            _ => return write_stream(&path, bytes),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// A device or a pipe has no content to keep, and must not be replaced by a file.
fn write_stream(path: &Path, bytes: &[u8]) -> io::Result<Prepared> {
    system::open_stream(path)?.write_all(bytes)?;
    Ok(Prepared(None))
}

/// Writes the temporary file that is to replace `path`.
fn write_beside(path: &Path, bytes: &[u8], old: Option<Metadata>) -> io::Result<Prepared> {
    let permissions = old.map(|old| old.permissions());
    if permissions.as_ref().is_some_and(|permissions| permissions.readonly()) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let (temporary, mut file) = create_beside(path)?;
    if let Some(permissions) = permissions {
        // Some file systems have no permissions to set.
        let _ = file.set_permissions(permissions);
    }
    let written = file.write_all(bytes);
    drop(file);
    let prepared = Prepared(Some((temporary, path.to_owned())));
    written.map(|()| prepared)
}

/// Not from `tempfile`, which makes the path absolute: that fails where a relative one works, as in a
/// folder whose parents the user may not enter.
fn create_beside(path: &Path) -> io::Result<(PathBuf, File)> {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    loop {
        let serial = NEXT.fetch_add(1, Ordering::Relaxed);
        let name = path.with_file_name(format!(".spirula-{}-{serial}.tmp", std::process::id()));
        match File::create_new(&name) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            file => return Ok((name, file?)),
        }
    }
}

/// Makes the folder that a file is to go in, if need be.
pub fn create_parent(file: &Path) -> Result {
    let Some(folder) = file.parent().filter(|folder| !folder.is_dir()) else { return Ok(()) };
    fs::create_dir_all(folder)
        .map_err(|error| Failure::about(folder.display(), format!("cannot create it: {error}")))
}
