//! `cargo xtask counts`: guards speed by machine instructions executed, which unlike time does not
//! depend on what else the machine is doing.

use crate::shell::{self, Scratch, command};
use crate::{Result, root, workloads};
use std::fs;

const RECORD: &str = "xtask/counts.txt";
/// Leaves room for another compiler version or processor.
const TOLERANCE: f64 = 1.25;

pub fn run(arguments: &[String]) -> Result {
    let update = arguments.iter().any(|word| word == "--update");
    let (spirula, scratch) = (shell::spirula()?, Scratch::new()?);
    let record = if update { String::new() } else { fs::read_to_string(root().join(RECORD))? };
    let mut modules = workloads::generate(&scratch, 1.0)?;
    modules.push(root().join("examples/lights.spv"));
    let profile = scratch.join("callgrind.out");
    let (mut lines, mut grown) = (String::new(), Vec::new());
    for module in modules {
        let mut valgrind = command!("valgrind", "--quiet", "--tool=callgrind");
        valgrind.arg(format!("--callgrind-out-file={}", profile.display())).arg(&spirula);
        shell::output(valgrind.args(["opt", "-O", "-o", "-"]).arg(&module))?;
        let count = number_after(&fs::read_to_string(&profile)?, "summary:").ok_or("no summary")?;
        let name = module.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let recorded = number_after(&record, &name).unwrap_or(0.0);
        println!("{name:16}{count:12} instructions; {recorded} on record");
        lines += &format!("{name} {count}\n");
        grown.extend((count > recorded * TOLERANCE).then_some(name));
    }
    if update {
        fs::write(root().join(RECORD), lines)?;
    } else if !grown.is_empty() {
        let names = grown.join(", ");
        return Err(format!(
            "slower on {names}; if that is meant, run `cargo xtask counts --update`"
        )
        .into());
    }
    Ok(())
}

/// The number on the line that starts with the word `key`.
fn number_after(text: &str, key: &str) -> Option<f64> {
    text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')?.parse().ok())
}
