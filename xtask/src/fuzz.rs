//! `cargo xtask fuzz`: seeds a target in `fuzz/` with the project's own test files, and runs it.

use crate::shell::{self, command, output};
use crate::{Result, root};
use spirula_spirv::binary::{bytes_from_words, words_from_bytes};
use spirula_spirv::text;
use std::fs;
use std::path::Path;

pub fn run(arguments: &[String]) -> Result {
    let (target, seconds) = match arguments {
        [target] => (target, "600"),
        [target, seconds] => (target, seconds.as_str()),
        _ => return Err("expected the name of a file in fuzz/fuzz_targets".into()),
    };
    let corpus = root().join("fuzz/corpus").join(target);
    fs::create_dir_all(&corpus)?;
    if target != "programs" {
        seed(&corpus, target == "assembler")?;
    }
    // The code has no `unsafe` for a sanitizer to check, and without one stable Rust will do.
    let mut fuzz = command!("cargo", "fuzz", "run", "--dev", "--sanitizer=none", target, "--");
    fuzz.arg(format!("-max_total_time={seconds}")).args(["-max_len=16384", "-timeout=20"]);
    output(fuzz.current_dir(root())).map(drop)
}

fn seed(corpus: &Path, as_text: bool) -> Result {
    let scratch = shell::Scratch::new()?;
    let mut tests = command!("cargo", "test", "--package", "spirula-opt", "--test", "filetests");
    output(tests.env("FILETEST_INPUTS", &*scratch).current_dir(root()))?;
    let mut modules = Vec::new();
    for path in
        [shell::files(&scratch, "spv")?, shell::files(&root().join("examples"), "spv")?].concat()
    {
        modules.push(words_from_bytes(&fs::read(path)?)?);
    }
    // Files that need a prelude do not assemble alone, and came from the file tests above.
    for path in shell::files(&root().join("crates"), "spvasm")? {
        let source = fs::read_to_string(path)?;
        modules.extend(text::assemble(&source).ok().filter(|_| source.contains("OpMemoryModel")));
    }
    for (index, words) in modules.iter().enumerate() {
        let content = match as_text {
            true => text::disassemble(words).unwrap_or_default().into_bytes(),
            false => bytes_from_words(words),
        };
        fs::write(corpus.join(format!("seed-{index}")), content)?;
    }
    Ok(())
}
