//! Has `spirv-val` judge results a folder at a time, since starting it costs more than most verdicts.

use super::inputs::Setting;
use crate::Result;
use crate::shell::{self, Scratch, command};
use spirula_spirv::binary::bytes_from_words;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// How many results wait for a verdict at most.
const BATCH: usize = 1000;

/// Under maximal reconvergence it follows a cycle of debug types until memory runs out, also after
/// the peer's own passes. No verdict needs a tenth of this.
const MEMORY_KB: u32 = 400_000;

pub struct Rejection {
    pub name: String,
    pub command: String,
    /// `None` if it crashed.
    pub message: Option<String>,
}

struct Waiting {
    name: String,
    command: String,
    file: PathBuf,
}

pub struct Peer {
    validator: PathBuf,
    scratch: Scratch,
    /// By the validator's flags.
    waiting: BTreeMap<String, Vec<Waiting>>,
    count: usize,
    /// The latest input, and whether it is accepted under each set of flags that was tried.
    input: Vec<u32>,
    input_verdicts: BTreeMap<String, bool>,
}

impl Peer {
    pub fn new() -> Result<Peer> {
        let validator = shell::reference_tools()?.join("spirv-val");
        Ok(Peer {
            validator,
            scratch: Scratch::new()?,
            waiting: BTreeMap::new(),
            count: 0,
            input: Vec::new(),
            input_verdicts: BTreeMap::new(),
        })
    }

    pub fn is_full(&self) -> bool {
        self.count >= BATCH
    }

    pub fn add(
        &mut self,
        name: &str,
        command: String,
        setting: Setting,
        input: &[u32],
        result: &[u32],
    ) -> Result {
        if !self.accepts_input(&setting.flags(), input)? {
            return Ok(());
        }
        let folder = self.scratch.join(setting.flags());
        fs::create_dir_all(&folder)?;
        let file = folder.join(format!("{}.spv", self.count));
        fs::write(&file, bytes_from_words(result))?;
        let waiting = self.waiting.entry(setting.flags()).or_default();
        waiting.push(Waiting { name: name.into(), command, file });
        self.count += 1;
        Ok(())
    }

    /// It crashes on a few valid inputs, and then on most of their results, each of which would cost
    /// a search through its folder.
    fn accepts_input(&mut self, flags: &str, input: &[u32]) -> Result<bool> {
        if self.input != input {
            self.input = input.to_vec();
            self.input_verdicts.clear();
        }
        if !self.input_verdicts.contains_key(flags) {
            let file = self.scratch.join("input.spv");
            fs::write(&file, bytes_from_words(input))?;
            let (status, _) = self.run(flags, &file)?;
            self.input_verdicts.insert(flags.to_owned(), status == Some(0));
        }
        Ok(self.input_verdicts[flags])
    }

    /// The waiting results that it rejects or crashes on.
    pub fn judge(&mut self) -> Result<Vec<Rejection>> {
        let mut rejected = Vec::new();
        for (flags, waiting) in std::mem::take(&mut self.waiting) {
            let folder = self.scratch.join(&flags);
            let mut suspects = Vec::new();
            self.find_suspects(&flags, &folder, waiting, &mut suspects)?;
            for Waiting { name, command, file } in suspects {
                let (status, message) = self.run(&flags, &file)?;
                if status != Some(0) {
                    let message = status.and(message.lines().next()).map(str::to_owned);
                    rejected.push(Rejection { name, command, message });
                }
            }
            fs::remove_dir_all(folder)?;
        }
        self.count = 0;
        Ok(rejected)
    }

    /// Adds those of the results in `folder` that it rejects or crashes on. A crash leaves any of them
    /// unjudged, so each half then gets a folder of its own.
    fn find_suspects(
        &self,
        flags: &str,
        folder: &Path,
        mut results: Vec<Waiting>,
        suspects: &mut Vec<Waiting>,
    ) -> Result {
        match self.run(flags, folder)? {
            (Some(0), _) => {}
            _ if results.len() == 1 => suspects.extend(results),
            (Some(1), messages) => {
                results.retain(|result| messages.contains(&*result.file.to_string_lossy()));
                if results.is_empty() {
                    return Err(format!("spirv-val failed on a folder: {messages}").into());
                }
                suspects.extend(results);
            }
            _ => {
                let second = results.split_off(results.len() / 2);
                for (name, mut half) in [("a", results), ("b", second)] {
                    let inner = folder.join(name);
                    fs::create_dir(&inner)?;
                    for Waiting { file, .. } in &mut half {
                        let moved = inner.join(file.file_name().unwrap_or_default());
                        fs::rename(&file, &moved)?;
                        *file = moved;
                    }
                    self.find_suspects(flags, &inner, half, suspects)?;
                }
            }
        }
        Ok(())
    }

    fn run(&self, flags: &str, path: &Path) -> Result<(Option<i32>, String)> {
        let limited = format!(r#"ulimit -d {MEMORY_KB}; exec "$0" {flags} "$1""#);
        let output = command!("sh", "-c", limited, &self.validator, path).output()?;
        Ok((output.status.code(), String::from_utf8_lossy(&output.stderr).into()))
    }
}
