//! What Windows and Unix do differently with files, names and terminals. Both files have the same
//! functions. The reducer's processes are in `commands/reduce/process`.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use native::*;
use std::ffi::OsString;
use std::path::Path;

/// Equal for two paths to one new file. The usual file systems of Windows and macOS ignore case.
pub fn name_key(path: &Path) -> OsString {
    if cfg!(any(windows, target_os = "macos")) {
        let plain = std::path::PathBuf::from_iter(path.components());
        return plain.to_string_lossy().to_lowercase().into();
    }
    path.into()
}
