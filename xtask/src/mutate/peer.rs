//! The verdicts of `spirv-val`, cached in `target/` by module and flags.
//!
//! Starting the program takes longer than judging a small module, so it is given folders of them.

use crate::Result;
use crate::shell::{Scratch, command, output};
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

/// A folder takes well under a second, unless the program loops on one of its modules.
const PATIENCE: Duration = Duration::from_secs(20);
const FOLDER_SIZE: usize = 200;
/// In the cache, in place of a message.
const CRASHED: &str = "crashed";

#[derive(Clone, PartialEq)]
pub enum Verdict {
    Valid,
    /// With the first message.
    Invalid(String),
    /// It crashed, or did not end.
    None,
}

#[derive(Hash)]
pub struct Question {
    pub words: Vec<u32>,
    pub flags: String,
}

impl Question {
    pub fn bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}

pub struct Peer {
    program: PathBuf,
    known: HashMap<String, String>,
    log: File,
}

impl Peer {
    pub fn open(program: &Path) -> Result<Self> {
        let version = output(&mut command!(program, "--version"))?;
        let path = crate::root().join(format!("target/mutate-{}.tsv", digest(version)));
        let log = File::options().create(true).append(true).open(&path)?;
        let text = fs::read_to_string(path)?;
        let rows = text.lines().filter_map(|line| line.split_once('\t'));
        let known = rows.map(|(key, row)| (key.into(), row.into())).collect();
        Ok(Peer { program: program.into(), known, log })
    }

    pub fn verdicts(&mut self, questions: &[&Question]) -> Result<Vec<Verdict>> {
        let keys: Vec<String> = questions.iter().map(digest).collect();
        let mut by_flags = BTreeMap::<_, Vec<_>>::new();
        for (key, &it) in keys.iter().zip(questions).filter(|it| !self.known.contains_key(it.0)) {
            by_flags.entry(&it.flags).or_default().push((key.as_str(), it));
        }
        by_flags
            .values()
            .flat_map(|all| all.chunks(FOLDER_SIZE))
            .try_for_each(|it| self.ask(it))?;
        let verdict = |key| match self.known[key].as_str() {
            "" => Verdict::Valid,
            CRASHED => Verdict::None,
            message => Verdict::Invalid(message.into()),
        };
        Ok(keys.iter().map(verdict).collect())
    }

    fn ask(&mut self, keyed: &[(&str, &Question)]) -> Result {
        let errors = run(&self.program, keyed)?;
        if errors.is_none() && keyed.len() > 1 {
            return keyed.chunks(keyed.len().div_ceil(4)).try_for_each(|part| self.ask(part));
        }
        let lines = errors.iter().flat_map(|text| text.lines().rev());
        let messages: HashMap<_, _> =
            lines.filter_map(|line| line.strip_prefix("error: ./")?.split_once(".spv:")).collect();
        let mut rows = String::new();
        for &(key, _) in keyed {
            let message = if errors.is_some() { messages.get(key).unwrap_or(&"") } else { CRASHED };
            rows += &format!("{key}\t{message}\n");
            self.known.insert(key.into(), message.into());
        }
        Ok(self.log.write_all(rows.as_bytes())?)
    }
}

/// What one run prints about modules that have the same flags; `None` if it does not end in order.
fn run(program: &Path, keyed: &[(&str, &Question)]) -> Result<Option<String>> {
    let folder = Scratch::new()?;
    for (key, question) in keyed {
        fs::write(folder.join(format!("{key}.spv")), question.bytes())?;
    }
    let (mut peer, errors) = (command!(program, "."), folder.join("errors"));
    peer.args(keyed[0].1.flags.split_whitespace()).current_dir(&*folder);
    let mut child = peer.stdout(Stdio::null()).stderr(File::create(&errors)?).spawn()?;
    let start = Instant::now();
    while child.try_wait()?.is_none() {
        if start.elapsed() > PATIENCE {
            child.kill()?;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let text = String::from_utf8_lossy(&fs::read(errors)?).into_owned();
    match child.wait()?.code() {
        Some(1) if !text.contains("error: ./") => Err(format!("{peer:?} failed: {text}").into()),
        code => Ok(matches!(code, Some(0 | 1)).then_some(text)),
    }
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
