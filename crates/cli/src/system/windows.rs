//! Files, names and consoles on Windows. The standard library takes care of paths that are longer
//! than 260 characters, and translates no line ends.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, Prefix};
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, ERROR_USER_MAPPED_FILE,
};
use windows_sys::Win32::Storage::FileSystem::DELETE;
use windows_sys::Win32::System::Console::{
    ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode, SetConsoleMode,
};

/// A virus scanner or an indexer mostly lets go of a file within this time.
const BRIEF_WAIT: Duration = Duration::from_millis(100);
/// An engine that reloads a shader does within this one, and a build does not seem to hang.
const LONG_WAIT: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(10);

/// Whether `path` is a stream by its name, as `NUL`, `CON` and `\\.\pipe\NAME` are. Metadata would
/// not tell, and asking for that of a pipe uses up its connection.
pub fn names_stream(path: &Path) -> bool {
    // This turns a reserved name into `\\.\NUL`.
    let Ok(path) = std::path::absolute(path) else { return false };
    let mut parts = path.components().filter(|part| *part != Component::RootDir);
    let Some(Component::Prefix(prefix)) = parts.next() else { return false };
    match prefix.kind() {
        Prefix::DeviceNS(name) | Prefix::Verbatim(name) => {
            name.eq_ignore_ascii_case("pipe") || parts.next().is_none()
        }
        Prefix::UNC(_, share) => share.eq_ignore_ascii_case("pipe"),
        _ => false,
    }
}

/// Opens a device or a pipe to add to it. Neither grants the right to append.
pub fn open_stream(path: &Path) -> io::Result<File> {
    File::options().write(true).open(path)
}

pub fn is_file_of_stdout(path: &Path) -> io::Result<bool> {
    if names_stream(path) {
        let name = path.file_name().unwrap_or(path.as_os_str());
        let is_console = ["CON", "CONOUT$"].iter().any(|it| name.eq_ignore_ascii_case(it));
        return Ok(is_console && io::stdout().is_terminal());
    }
    // Without any right to the file, it opens however others share it.
    let file = File::options().access_mode(0).open(path)?;
    Ok(same_file::Handle::from_file(file)? == same_file::Handle::stdout()?)
}

/// Fails if another program would keep [`replace`] from working.
pub fn wait_until_free(path: &Path) -> io::Result<()> {
    let to_rename = || File::options().access_mode(DELETE).open(path);
    let to_overwrite = |_| File::options().write(true).open(path);
    match retry(LONG_WAIT, || to_rename().or_else(to_overwrite).map(drop)) {
        Err(error) if is_in_use(&error) => Err(explained(error)),
        _ => Ok(()),
    }
}

/// Gives `path` the content of `temporary`, which goes.
///
/// A file that another program has open mostly cannot be replaced by renaming. If that program lets
/// others write, as those in C and Python do, the file is overwritten, as spirv-opt would do it.
pub fn replace(temporary: &Path, path: &Path) -> io::Result<()> {
    let rename = || fs::rename(temporary, path);
    let either = || match rename() {
        Err(error) if is_in_use(&error) => overwrite(temporary, path),
        done => done,
    };
    match retry(BRIEF_WAIT, rename) {
        Err(error) if is_in_use(&error) => retry(LONG_WAIT, either).map_err(explained),
        done => done,
    }
}

fn overwrite(temporary: &Path, path: &Path) -> io::Result<()> {
    let bytes = fs::read(temporary)?;
    let mut file = File::options().write(true).open(path)?;
    // A full disk, or a mapping of the file, stops this step while the old content is whole.
    file.set_len(bytes.len() as u64)?;
    if let Err(error) = file.write_all(&bytes) {
        let kept = temporary.with_extension("result");
        let place = fs::rename(temporary, &kept).map(|()| kept.display().to_string());
        let place = place.map(|name| format!(", and the result is in {name}")).unwrap_or_default();
        return Err(io::Error::other(format!("{error}; it is incomplete{place}")));
    }
    // The result is in its place, even if a scanner keeps this one from going.
    let _ = retry(LONG_WAIT, || fs::remove_file(temporary));
    Ok(())
}

/// Repeats `attempt` for as long as a file is in use, up to `patience`.
fn retry(patience: Duration, attempt: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(error) if is_in_use(&error) && start.elapsed() < patience => {
                std::thread::sleep(PAUSE);
            }
            done => return done,
        }
    }
}

/// Renaming over an open file gives the same error as a lack of permission.
fn is_in_use(error: &io::Error) -> bool {
    [ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, ERROR_USER_MAPPED_FILE]
        .iter()
        .any(|&code| error.raw_os_error() == Some(code as i32))
}

fn explained(error: io::Error) -> io::Error {
    match is_in_use(&error) && error.kind() != ErrorKind::PermissionDenied {
        true => io::Error::other("another program has it open"),
        false => error,
    }
}

/// Gives the file or folder `real` a second name. A symbolic link needs a privilege or Developer
/// Mode; without that, a file is copied. A hard link could not be removed while the file is in use
/// under another of its names.
pub fn link(real: &Path, link: &Path) -> io::Result<()> {
    if link.symlink_metadata().is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    let symbolic = if real.is_dir() { symlink_dir(real, link) } else { symlink_file(real, link) };
    // Wine reports success, and makes no link.
    if symbolic.is_ok() && link.is_symlink() {
        return Ok(());
    }
    fs::copy(real, link).map(drop)
}

/// Whether [`link`] has nothing to do: `link` is `real`, or has its content.
pub fn is_link_to(real: &Path, link: &Path) -> bool {
    let size = |path: &Path| path.metadata().map(|found| found.len()).ok();
    size(real) == size(link)
        && fs::read(real).is_ok_and(|bytes| fs::read(link).is_ok_and(|other| other == bytes))
}

/// Prepares the console on standard output for colour codes, and says whether it takes them.
#[allow(unsafe_code)]
pub fn enable_colour() -> bool {
    let (stdout, mut mode) = (io::stdout().as_raw_handle(), 0);
    // SAFETY: `mode` outlives the call, and both calls fail for a handle that is not a console's.
    unsafe {
        // A terminal that is no console is that of MSYS or Cygwin, which needs no preparing.
        GetConsoleMode(stdout, &mut mode) == 0
            || SetConsoleMode(stdout, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0
    }
}

/// What follows the first `=`.
pub fn after_equals(word: &OsStr) -> Option<OsString> {
    let units = Vec::from_iter(word.encode_wide());
    let at = units.iter().position(|&unit| unit == u16::from(b'='))?;
    Some(OsString::from_wide(&units[at + 1..]))
}

/// A word as both `cmd` and PowerShell take it, unless it names one of their variables.
pub fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || r"_-./\:=+".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    // A backslash would escape the closing quote.
    let backslashes = &word[word.trim_end_matches('\\').len()..];
    format!("\"{}{backslashes}\"", word.replace('"', "\"\""))
}

#[test]
fn words_are_quoted_for_the_shells_of_windows() {
    let words = [r"C:\new\a.spv", "a b", r"a b\", "", "1,2", "it's"];
    let expected = [r"C:\new\a.spv", r#""a b""#, r#""a b\\""#, r#""""#, r#""1,2""#, r#""it's""#];
    assert_eq!(words.map(quoted), expected);
}

#[test]
fn devices_and_pipes_are_known_by_their_names() {
    for name in ["NUL", "nul", "CON", r"\\.\NUL", r"\\.\pipe\a\b", r"\\host\pipe\a", "//./pipe/a"] {
        assert!(names_stream(Path::new(name)), "{name}");
    }
    for name in ["null.spv", r"pipe\a", r"\\.\C:\a.spv", r"\\?\C:\a.spv", r"\\host\share\a"] {
        assert!(!names_stream(Path::new(name)), "{name}");
    }
}
