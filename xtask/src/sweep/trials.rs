//! What a sweep runs.

use super::inputs::{Input, Setting};
use crate::{Result, root, shell};
use spirula_opt::{Options, Pass, Step, Tune, passes};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Values for the flags that take one. Each flag gets those that suit it.
const VALUES: [&str; 9] = ["3", "0:1", "add", "UBO:std140", "0", "2", "16", "0:0", "remove"];

/// The most flags in a random order. In a longer one, the first recipe leaves little for the rest.
const MAX_ORDER: usize = 12;

/// Passes to run together.
#[derive(Clone)]
pub struct Trial {
    /// Runs of one name are counted together.
    pub name: String,
    pub steps: Vec<Step>,
    pub options: Options,
}

impl Trial {
    /// The arguments with which `spirula opt` repeats it.
    pub fn command(&self, input: &Input, setting: Setting) -> String {
        let flag = |step: &Step| match step.argument() {
            Some(value) => format!("{}={value}", step.pass().flag),
            None => step.pass().flag.to_owned(),
        };
        let mut words: Vec<String> = self.steps.iter().map(flag).collect();
        let mut options = self.options.clone();
        let chosen = switches(&mut options).into_iter().filter(|switch| *switch.1);
        words.extend(chosen.map(|switch| switch.0.to_owned()));
        words.extend(options.tune.map(|tune| format!("--tune={tune:?}").to_lowercase()));
        format!("{} {} {}", words.join(" "), setting.flags(), input.path.display())
    }
}

fn switches(options: &mut Options) -> [(&'static str, &mut bool); 5] {
    [
        ("--overlapping-bindings", &mut options.overlapping_bindings),
        ("--strict-floats", &mut options.strict_floats),
        ("--preserve-bindings", &mut options.preserve_bindings),
        ("--preserve-interface", &mut options.preserve_interface),
        ("--preserve-spec-constants", &mut options.preserve_spec_constants),
    ]
}

/// The ways to write a flag, the plainest first.
fn spellings(pass: &'static Pass) -> Vec<Step> {
    let values = [None].into_iter().chain(VALUES.map(Some));
    values.filter_map(|value| Step::new(pass, value).ok()).collect()
}

/// Each flag alone, and each pass list.
pub fn fixed() -> Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for (_, pass) in passes() {
        let step = spellings(pass).into_iter().next();
        let steps = vec![step.ok_or_else(|| format!("no value suits {}", pass.flag))?];
        trials.push(Trial { name: pass.flag.into(), steps, options: Options::default() });
    }
    for path in shell::files(&root().join("tools/pass-lists"), "cfg")? {
        let text = fs::read_to_string(&path)?;
        let flags =
            text.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
        let steps = flags.map(Step::parse).collect::<std::result::Result<_, _>>()?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        trials.push(Trial { name, steps, options: Options::default() });
    }
    Ok(trials)
}

/// Any flags in any order. [`fixed`] has shown that each has a spelling.
pub fn random(dice: &mut Dice) -> Trial {
    let all: Vec<&Pass> = passes().map(|(_, pass)| pass).collect();
    let mut steps = Vec::new();
    for _ in 0..2 + dice.below(MAX_ORDER - 1) {
        let mut spellings = spellings(all[dice.below(all.len())]);
        steps.push(spellings.swap_remove(dice.below(spellings.len())));
    }
    let mut options = Options::default();
    switches(&mut options).into_iter().for_each(|switch| *switch.1 = dice.below(8) == 0);
    options.tune = [Tune::Desktop, Tune::Mobile].get(dice.below(6)).copied();
    Trial { name: "random orders".into(), steps, options }
}

/// Numbers that depend only on a seed and on the version of Rust.
pub struct Dice(DefaultHasher);

impl Dice {
    pub fn new(seed: usize) -> Dice {
        let mut hasher = DefaultHasher::new();
        seed.hash(&mut hasher);
        Dice(hasher)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        bound.hash(&mut self.0);
        (self.0.finish() % bound as u64) as usize
    }
}
