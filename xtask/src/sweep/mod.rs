//! `cargo xtask sweep DIR...`: runs every flag, the pass lists in `tools/pass-lists` and random orders
//! of flags on the valid modules, in this process. Each run must give a valid module or a refusal that
//! `docs/limits.md` lists, and the interpreter must find no difference where the flags keep the meaning.
//! A result that another run on the same module has given is not checked again.
//!
//! | Option | Meaning |
//! |---|---|
//! | `--match=A,B` | only the flags and lists whose name has one of these |
//! | `--orders=N` | also N random orders of flags, dealt out over the modules |
//! | `--seed=N` | other orders |
//! | `--every=N`, `--skip=N` | only every Nth module, and not the first N |
//! | `--from=ENV` | no environment older than ENV |
//! | `--peer` | `spirv-val` judges each result too; one that it crashes on is printed, and does not fail |
//! | `--no-verify` | do not run the interpreter |
//! | `--refusals` | print each refusal |

mod inputs;
mod peer;
mod trials;

use crate::{Result, root};
use inputs::{Input, Setting};
use peer::Peer;
use spirula_exec::{Verdict, VerifyOptions};
use spirula_opt::{Error, Options, Step, optimize};
use spirula_spirv::{Module, TargetEnv};
use std::collections::{BTreeMap, HashSet};
use std::fs;
use trials::{Dice, Trial};

/// How the runs of one name have gone.
#[derive(Default)]
struct Tally {
    changed: usize,
    refused: usize,
    same: usize,
    failed: usize,
}

struct Sweep {
    peer: Option<Peer>,
    verifies: bool,
    shows_refusals: bool,
    /// The part of the manual that lists the flags that may refuse a module.
    documented: String,
    tallies: BTreeMap<String, Tally>,
    /// The results of the current module, each with the flags of its validation.
    seen: HashSet<(String, Vec<u32>)>,
    distinct: usize,
}

pub fn run(arguments: &[String]) -> Result {
    let option = |name| arguments.iter().find_map(|argument| argument.strip_prefix(name));
    let number = |name, default| option(name).map_or(Ok(default), str::parse::<usize>);
    let mut sweep = Sweep {
        peer: option("--peer").map(|_| Peer::new()).transpose()?,
        verifies: option("--no-verify").is_none(),
        shows_refusals: option("--refusals").is_some(),
        documented: documented_refusals()?,
        tallies: BTreeMap::new(),
        seen: HashSet::new(),
        distinct: 0,
    };
    let mut fixed = trials::fixed()?;
    fixed.retain(|at| option("--match=").unwrap_or("").split(',').any(|it| at.name.contains(it)));
    let oldest = TargetEnv::from_name(option("--from=").unwrap_or("vulkan1.0"))
        .ok_or("no such environment")?;
    let folders = arguments.iter().filter(|argument| !argument.starts_with("--"));
    let inputs = inputs::load(folders, number("--skip=", 0)?, number("--every=", 1)?, oldest)?;
    let (orders, mut dice) = (number("--orders=", 0)?, Dice::new(number("--seed=", 0)?));
    for (index, input) in inputs.iter().enumerate() {
        sweep.seen.clear();
        for trial in &fixed {
            sweep.try_on(trial.clone(), input, input.setting)?;
        }
        let dealt = |modules| orders * modules / inputs.len();
        for _ in dealt(index)..dealt(index + 1) {
            // Most users give no environment, and some passes then act differently.
            let setting = input.unspecific.filter(|_| dice.below(4) == 0).unwrap_or(input.setting);
            sweep.try_on(trials::random(&mut dice), input, setting)?;
        }
    }
    sweep.report(inputs.len())
}

fn documented_refusals() -> Result<String> {
    let page = fs::read_to_string(root().join("docs/limits.md"))?;
    let section = page.split("\n## ").find(|section| section.starts_with("What a flag refuses"));
    Ok(section.ok_or("docs/limits.md lists no refusals")?.to_owned())
}

impl Sweep {
    /// A flag that refuses is left out of a longer order, so that the others still get their turn.
    fn try_on(&mut self, mut trial: Trial, input: &Input, setting: Setting) -> Result {
        let module = Module::parse(&input.words)?;
        let options = Options { env: setting.env, ..trial.options.clone() };
        let verdict = loop {
            let run = || optimize(&module, &trial.steps, &options, &mut ());
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)) {
                Err(_) => break Err("it panicked".into()),
                Ok(Err(Error::Refused { pass, message })) => {
                    if !self.documented.contains(&format!("`{pass}`")) {
                        break Err(format!("the manual lacks this refusal: {message}").into());
                    }
                    self.refuse(&trial, input, &format!("{pass}: {message}"));
                    let count = trial.steps.len();
                    trial.steps.retain(|step| step.pass().flag != pass);
                    if trial.steps.is_empty() || trial.steps.len() == count {
                        break Ok(());
                    }
                }
                Ok(Err(error)) => break Err(error.into()),
                Ok(Ok(outcome)) if !outcome.changed => break Ok(()),
                Ok(Ok(outcome)) => break self.judge(&trial, input, setting, outcome.words),
            }
        };
        if let Err(fault) = verdict {
            self.fail(&trial.name, &trial.command(input, setting), &fault.to_string());
        }
        match &mut self.peer {
            Some(peer) if peer.is_full() => self.ask_peer(),
            _ => Ok(()),
        }
    }

    fn judge(&mut self, trial: &Trial, input: &Input, setting: Setting, words: Vec<u32>) -> Result {
        self.tally(&trial.name).changed += 1;
        if !self.seen.insert((setting.flags(), words.clone())) {
            return Ok(());
        }
        self.distinct += 1;
        if let Err(fault) = setting.validate(&words) {
            if !has_bad_constants(trial, input, setting) {
                return Err(fault);
            }
            self.refuse(trial, input, &format!("the values of its constants: {fault}"));
            return Ok(());
        }
        if let Some(peer) = &mut self.peer {
            peer.add(&trial.name, trial.command(input, setting), setting, &input.words, &words)?;
        }
        if self.verifies && trial.steps.iter().all(|step| step.pass().keeps_meaning) {
            let mut options = VerifyOptions::default();
            options.seeds = 2;
            match spirula_exec::verify(&input.words, &words, &options).verdict {
                Verdict::Same => self.tally(&trial.name).same += 1,
                Verdict::Differs(difference) => return Err(format!("{difference:?}").into()),
                _ => {}
            }
        }
        Ok(())
    }

    fn ask_peer(&mut self) -> Result {
        let rejected = self.peer.as_mut().map(Peer::judge).transpose()?;
        for peer::Rejection { name, command, message } in rejected.into_iter().flatten() {
            match message {
                Some(message) => self.fail(&name, &command, &format!("spirv-val: {message}")),
                None => println!("NO VERDICT {command}: spirv-val crashed"),
            }
        }
        Ok(())
    }

    fn tally(&mut self, name: &str) -> &mut Tally {
        self.tallies.entry(name.to_owned()).or_default()
    }

    fn refuse(&mut self, trial: &Trial, input: &Input, why: &str) {
        self.tally(&trial.name).refused += 1;
        if self.shows_refusals {
            println!("refused {}: {why}", input.path.display());
        }
    }

    fn fail(&mut self, name: &str, command: &str, fault: &str) {
        self.tally(name).failed += 1;
        println!("FAILED {command}: {fault}");
    }

    fn report(mut self, modules: usize) -> Result {
        self.ask_peer()?;
        println!("{:52} changed refused    same  failed", "");
        for (name, Tally { changed, refused, same, failed }) in &self.tallies {
            println!("{name:52} {changed:7} {refused:7} {same:7} {failed:7}");
        }
        let failed: usize = self.tallies.values().map(|tally| tally.failed).sum();
        let summary = format!(
            "{modules} valid modules gave {} distinct results; {failed} runs failed",
            self.distinct
        );
        if failed > 0 || modules == 0 {
            return Err(summary.into());
        }
        println!("{summary}");
        Ok(())
    }
}

/// Whether the module becomes invalid at a flag that gives constants their values. The library then
/// refuses it.
fn has_bad_constants(trial: &Trial, input: &Input, setting: Setting) -> bool {
    let options = Options { env: setting.env, ..trial.options.clone() };
    let is_valid_after = |steps: &[Step]| -> Result {
        let outcome = optimize(&Module::parse(&input.words)?, steps, &options, &mut ())?;
        setting.validate(&outcome.words)
    };
    let first = (0..trial.steps.len()).find(|&at| is_valid_after(&trial.steps[..=at]).is_err());
    first.is_some_and(|at| trial.steps[at].pass().sets_constants())
}
