//! The limit that `cargo xtask bench` sets beside the optimizer: a program that only reads, decodes
//! and writes the same files, and is linked in the same way.
//!
//! `limit OUT MODULE...` writes each module to the folder `OUT`.

use spirula_spirv::Module;
use spirula_spirv::binary::{bytes_from_words, words_from_bytes};
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = env::args_os().skip(1).map(PathBuf::from);
    let folder = paths.next().ok_or("usage: limit OUT MODULE...")?;
    let temporary = folder.join(".limit.tmp");
    for path in paths {
        let words = words_from_bytes(&fs::read(&path)?)?;
        let module = Module::parse(&words)?;
        // Like the optimizer, which never leaves half a file.
        fs::write(&temporary, bytes_from_words(module.words()))?;
        fs::rename(&temporary, folder.join(path.file_name().ok_or("a module is not a file")?))?;
    }
    Ok(())
}
