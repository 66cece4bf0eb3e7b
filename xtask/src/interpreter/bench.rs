//! `cargo xtask bench-verify`: verdicts and speed of `verify`, on modules against their optimized
//! forms.

use crate::Result;
use crate::measure::fastest;
use crate::shell::{self, Scratch, command};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Default)]
struct Totals {
    verdicts: BTreeMap<String, u32>,
    /// Of each module that is the same.
    seconds: Vec<f64>,
    executed: f64,
    blocks_reached: f64,
    blocks: f64,
}

/// `--spirv-opt` optimizes with the pinned spirv-opt. Other arguments that start with `-` replace `-O`.
pub fn run(arguments: &[String]) -> Result {
    let (spirula, scratch) = (shell::spirula()?, Scratch::new()?);
    let words = arguments.iter().map(String::as_str).filter(|&word| word != "--spirv-opt");
    let (flags, folders): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
    let peer = arguments
        .iter()
        .any(|word| word == "--spirv-opt")
        .then(shell::reference_tools)
        .transpose()?;
    let (optimized, mut totals) = (scratch.join("optimized.spv"), Totals::default());
    for folder in folders {
        for module in shell::files(Path::new(folder), "spv")? {
            let mut optimize = match &peer {
                Some(tools) => command!(tools.join("spirv-opt")),
                None => command!(&spirula, "opt"),
            };
            optimize.args(if flags.is_empty() { &["-O"] } else { &flags[..] });
            if shell::succeeds(optimize.arg(&module).arg("-o").arg(&optimized)) {
                totals.add(&spirula, &module, &optimized)?;
            }
        }
    }
    totals.seconds.sort_by(f64::total_cmp);
    let median = totals.seconds.get(totals.seconds.len() / 2).ok_or("no module was the same")?;
    println!("verdicts: {:?}", totals.verdicts);
    println!("blocks reached: {:.1}%", 100.0 * totals.blocks_reached / totals.blocks);
    println!("median CPU time of the process: {:.1} ms", median * 1e3);
    let rate = totals.executed / totals.seconds.iter().sum::<f64>();
    println!("instructions per second, start-up included: {:.1} million", rate / 1e6);
    if totals.verdicts.contains_key("differs") { Err("modules differ".into()) } else { Ok(()) }
}

impl Totals {
    fn add(&mut self, spirula: &Path, before: &Path, after: &Path) -> Result {
        let mut verify = command!(spirula, "verify", "--skip-validation", "--json", before, after);
        let report: serde_json::Value = serde_json::from_slice(&verify.output()?.stdout)?;
        let verdict = report["verdict"].as_str().ok_or_else(|| report["error"].to_string())?;
        *self.verdicts.entry(verdict.into()).or_default() += 1;
        let Some(usage) = fastest(&mut verify, 1)? else {
            let why = report["reason"].as_str().or(report["output"].as_str()).unwrap_or("");
            println!("{}: {verdict}: {why}", before.display());
            return Ok(());
        };
        let number = |key: &str| report[key].as_f64().unwrap_or(0.0);
        self.seconds.push(usage.seconds);
        self.executed += number("executed_before") + number("executed_after");
        self.blocks_reached += number("blocks_reached");
        self.blocks += number("blocks");
        Ok(())
    }
}
