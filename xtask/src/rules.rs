//! `cargo xtask rules [DIR]`: holds the verdicts of the validator's own cases against the
//! `spirv-val` on `PATH`, which must accept the valid ones and those that need `--strict`, and
//! reject the rest; for a case marked `own:`, the other way round.
//!
//! With a folder, it writes the modules of the cases there, as originals for `cargo xtask mutate`.

#[path = "../../crates/val/tests/support/cases.rs"]
mod cases;

use crate::mutate::peer::{Peer, Question, Verdict};
use crate::{Result, root};
use std::path::Path;

pub fn run(arguments: &[String]) -> Result {
    compare(Path::new("spirv-val"), arguments.first().map(Path::new))
}

pub fn compare(program: &Path, folder: Option<&Path>) -> Result {
    let (cases, mut failures) = cases::read_all(&root().join("crates/val/tests/rules"))?;
    // spirv-val documents this flag with a hyphen, but reads it only with an underscore.
    let spelled = |flags: &str| flags.replace("--max-struct-depth", "--max-struct_depth");
    let ask = |it: &cases::Case| Question { words: it.words.clone(), flags: spelled(&it.flags) };
    let questions: Vec<_> = cases.iter().map(ask).collect();
    let verdicts = Peer::open(program)?.verdicts(&Vec::from_iter(&questions))?;
    for (at, (case, verdict)) in cases.iter().zip(verdicts).enumerate() {
        let difference = match ((case.fault.is_none() || case.needs_strict) != case.is_own, verdict)
        {
            (true, Verdict::Invalid(message)) => Some(message),
            (false, Verdict::Valid) => Some("spirv-val accepts it".into()),
            (true, Verdict::None) => Some("spirv-val gives no verdict".into()),
            _ => None,
        };
        failures.extend(difference.map(|message| format!("{}\n    {message}", case.title)));
        if let Some(folder) = folder {
            std::fs::create_dir_all(folder)?;
            let name = format!("{}-{at}.spv", case.family);
            std::fs::write(folder.join(name), questions[at].bytes())?;
        }
    }
    failures.iter().for_each(|failure| println!("{failure}"));
    if !failures.is_empty() {
        return Err(
            format!("spirv-val differs on {} of the validator's cases", failures.len()).into()
        );
    }
    println!("spirv-val agrees on all {} of the validator's cases", cases.len());
    Ok(())
}
