//! Finds the modules under a folder.

use crate::failure::{Failure, Result};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// A module to read, or something in a folder that is reported in its place.
pub struct Found {
    pub path: PathBuf,
    obstacle: Option<String>,
}

impl Found {
    /// What the user names is read whatever it is, a pipe too.
    pub fn named(path: &Path) -> Found {
        Found { path: path.to_owned(), obstacle: None }
    }

    /// The path, unless it must not be opened.
    pub fn readable(&self) -> Result<&Path> {
        match &self.obstacle {
            Some(cause) => Err(Failure::about(self.path.display(), cause)),
            None => Ok(&self.path),
        }
    }
}

/// The `.spv` files under `folder`, and the folders that cannot be listed, sorted. Links to folders
/// are not followed, so a cycle is harmless.
pub fn modules_under(folder: &Path) -> Vec<Found> {
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let found = walk.filter_map(|entry| match entry {
        Ok(entry) => module(entry),
        Err(error) => Some(Found {
            path: error.path().unwrap_or(folder).to_owned(),
            obstacle: error.io_error().map(|cause| format!("cannot list it: {cause}")),
        }),
    });
    found.collect()
}

fn module(entry: DirEntry) -> Option<Found> {
    let is_named_so = entry.path().extension().is_some_and(|end| end.eq_ignore_ascii_case("spv"));
    if !is_named_so || entry.depth() == 0 || entry.file_type().is_dir() {
        return None;
    }
    // Opening a FIFO would wait for a writer, and a device may never end.
    let is_special =
        !entry.file_type().is_file() && entry.path().metadata().is_ok_and(|file| !file.is_file());
    let obstacle = is_special.then(|| "it is not a regular file".to_owned());
    Some(Found { path: entry.into_path(), obstacle })
}
