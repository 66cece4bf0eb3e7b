//! Reads modules in every form that people have them: binary, assembly text and hex dumps.

use crate::failure::{Failure, Result};
use spirula::{AssembleOptions, Binary, ErrorKind, TargetEnv, is_binary};
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

/// The largest input file: 1 GiB.
const MAX_BYTES: u64 = 1 << 30;

/// A module, and what to call it in messages.
pub struct Input {
    pub name: String,
    pub words: Vec<u32>,
}

impl Input {
    /// What the library found wrong with this module: `.map_err(|error| input.failure(&error))`.
    pub fn failure(&self, error: &spirula::Error) -> Failure {
        Failure::library(&self.name, error)
    }
}

/// What to call the input `path` in messages.
pub fn name(path: &Path) -> String {
    if path.as_os_str() == "-" { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Reads a file, or standard input for `-`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let mut bytes = Vec::new();
        if path.as_os_str() == "-" {
            if io::stdin().is_terminal() {
                crate::output::eprint("reading standard input\n");
            }
            io::stdin().lock().take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        } else {
            let file = File::open(path)?;
            let size = file.metadata()?.len();
            if size > MAX_BYTES {
                return Ok(None);
            }
            bytes.try_reserve_exact(size as usize)?;
            file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        }
        io::Result::Ok((bytes.len() as u64 <= MAX_BYTES).then_some(bytes))
    };
    match read() {
        Ok(Some(bytes)) => Ok(bytes),
        Ok(None) => Err(Failure::about(name(path), "it is over the size limit of 1 GiB")),
        Err(error) => Err(Failure::about(name(path), format_args!("cannot read it: {error}"))),
    }
}

/// UTF-8, or UTF-16 with a byte-order mark. The flag says whether some bytes were malformed.
fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, malformed)
}

fn bad_encoding(name: &str, text: &str) -> Failure {
    let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or("");
    let line = before.matches('\n').count() + 1;
    Failure::about(name, format_args!("line {line} is not valid UTF-8; save the file as UTF-8"))
}

/// Reads a text file.
pub fn read_text(path: &Path) -> Result<String> {
    match decode(&read_bytes(path)?) {
        (text, false) => Ok(text.into_owned()),
        (text, true) => Err(bad_encoding(&name(path), &text)),
    }
}

/// Reads a binary in either byte order, a hex dump, or assembly text. Text keeps its numeric ids,
/// so that messages match it, and gets the version of `target_env` if it states none.
pub fn read_module(path: &Path, target_env: Option<TargetEnv>) -> Result<Input> {
    let (name, bytes) = (name(path), read_bytes(path)?);
    let words = if is_binary(&bytes) {
        bytes.to_words().map_err(|error| Failure::library(&name, &error))?.into_owned()
    } else {
        parse_text(&name, &bytes, |text| {
            let mut options = AssembleOptions::default();
            options.target_env = target_env.filter(|_| spirula::stated_version(text).is_none());
            options.preserve_numeric_ids = true;
            options
        })?
    };
    Ok(Input { name, words })
}

/// The words of a hex dump or of assembly text, whose options may depend on it.
pub fn parse_text(
    name: &str,
    bytes: &[u8],
    options: impl FnOnce(&str) -> AssembleOptions,
) -> Result<Vec<u32>> {
    let (text, malformed) = decode(bytes);
    let result = match spirula::from_hex(&text) {
        Err(error) if error.kind() == ErrorKind::Malformed => {
            if let Some(what) = mistaken_for(&text) {
                return Err(Failure::about(name, format_args!("not SPIR-V: {what}")));
            }
            if malformed {
                return Err(bad_encoding(name, &text));
            }
            spirula::assemble(&text, &options(&text))
        }
        dump => dump,
    };
    result.map_err(|error| Failure::library(name, &error))
}

/// What a file is, if it does not even start as assembly does.
fn mistaken_for(text: &str) -> Option<&'static str> {
    if !text.contains(['\n', '\0']) && text.trim_end().contains('\r') {
        return Some("its lines end in a lone CR; save it with LF or CRLF");
    }
    let mut lines = text.lines().map(str::trim);
    let Some(first) = lines.find(|line| !line.is_empty() && !line.starts_with(';')) else {
        return Some(if text.is_empty() { "the file is empty" } else { "it has no instructions" });
    };
    let has_any = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
    Some(match first {
        _ if first.starts_with(['%', '!']) || first.starts_with("Op") => return None,
        _ if first.starts_with("DXBC") => {
            "it is a DXIL or DXBC container; compile with `dxc -spirv`"
        }
        _ if first.starts_with("version https://git-lfs") => {
            "it is a Git LFS pointer; fetch the file with `git lfs pull`"
        }
        _ if first.starts_with("\u{203}\u{723}") || first.starts_with("\u{3}\u{2}#\u{7}") => {
            "it is a binary that was saved as text, as PowerShell's `>` does; write it with `-o`"
        }
        _ if text.contains('\0') => "it does not start with the magic number 0x07230203",
        _ if has_any(&["#version", "void main", "SV_", "[numthreads", "@vertex", "@fragment"]) => {
            "it looks like shader source; compile it first, for example with `glslang -V`"
        }
        // The assembler points at the stray line.
        _ if has_any(&["OpCapability", "OpMemoryModel", " = Op"]) => return None,
        _ => "it is not a binary module, assembly text or a hex dump",
    })
}
