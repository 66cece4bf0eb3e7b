//! `cargo xtask sweep DIR...`: runs every flag, and the pass lists in `tools/pass-lists`, on every
//! valid module, in this process. Each run must give a valid module or a refusal, and the interpreter
//! must find no difference where the flags keep the meaning.
//!
//! | Option | Meaning |
//! |---|---|
//! | `--match=A,B` | only the flags and lists whose name has one of these |
//! | `--every=N` | only every Nth module |
//! | `--from=ENV` | no environment older than ENV |
//! | `--peer=N` | also give every Nth changed module to `spirv-val` |
//! | `--no-verify` | do not run the interpreter |
//! | `--refusals` | print each refusal |

use crate::shell::{self, Scratch, command};
use crate::{Result, root};
use spirula_exec::{Verdict, VerifyOptions};
use spirula_opt::{Error, Options, Step, optimize, passes};
use spirula_spirv::binary::{bytes_from_words, words_from_bytes};
use spirula_spirv::text::{AssembleOptions, assemble_with};
use spirula_spirv::{Api, Module, TargetEnv};
use std::fs;
use std::path::{Path, PathBuf};

/// Values for the flags that need one, tried in order until the flag takes one.
const VALUES: [&str; 4] = ["3", "0:1", "add", "UBO:std140"];

/// Passes to run together, and how that has gone.
#[derive(Default)]
struct Trial {
    name: String,
    steps: Vec<Step>,
    changed: usize,
    refused: usize,
    same: usize,
    failed: usize,
}

struct Sweep {
    /// `spirv-val`, and how many changed modules go by for each that it gets.
    peer: Option<(PathBuf, usize)>,
    verifies: bool,
    shows_refusals: bool,
    scratch: Scratch,
}

pub fn run(arguments: &[String]) -> Result {
    let option = |name| arguments.iter().find_map(|argument| argument.strip_prefix(name));
    let peer = match option("--peer=") {
        Some(every) => Some((shell::reference_tools()?.join("spirv-val"), every.parse()?)),
        None => None,
    };
    let (verifies, shows_refusals) =
        (option("--no-verify").is_none(), option("--refusals").is_some());
    let sweep = Sweep { peer, verifies, shows_refusals, scratch: Scratch::new()? };
    let mut trials = trials()?;
    trials.retain(|at| {
        option("--match=").unwrap_or("").split(',').any(|text| at.name.contains(text))
    });
    let mut paths = Vec::new();
    for folder in arguments.iter().filter(|argument| !argument.starts_with("--")) {
        paths.extend(shell::files(Path::new(folder), "spv")?);
        paths.extend(shell::files(Path::new(folder), "spvasm")?);
    }
    let oldest = TargetEnv::from_name(option("--from=").unwrap_or("vulkan1.0"))
        .ok_or("no such environment")?;
    let mut count = 0;
    for path in paths.iter().step_by(option("--every=").unwrap_or("1").parse()?) {
        let Some((words, env)) = load(path, oldest)? else { continue };
        count += 1;
        for trial in &mut trials {
            if let Err(fault) = sweep.try_on(trial, path, &words, env) {
                trial.failed += 1;
                println!("FAILED {} {} {}: {fault}", trial.name, path.display(), env.name);
            }
        }
    }
    println!("{:52} changed refused    same  failed", format!("{count} valid modules"));
    for Trial { name, changed, refused, same, failed, .. } in &trials {
        println!("{name:52} {changed:7} {refused:7} {same:7} {failed:7}");
    }
    match trials.iter().map(|trial| trial.failed).sum::<usize>() {
        0 if count > 0 => Ok(()),
        failed => Err(format!("{failed} runs failed, on {count} valid modules").into()),
    }
}

fn trials() -> Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for (_, pass) in passes() {
        let mut values = [None].into_iter().chain(VALUES.map(Some));
        let step = values.find_map(|value| Step::new(pass, value).ok());
        let steps = vec![step.ok_or_else(|| format!("no value suits {}", pass.flag))?];
        trials.push(Trial { name: pass.flag.into(), steps, ..Trial::default() });
    }
    for path in shell::files(&root().join("tools/pass-lists"), "cfg")? {
        let text = fs::read_to_string(&path)?;
        let flags =
            text.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
        let steps = flags.map(Step::parse).collect::<std::result::Result<_, _>>()?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        trials.push(Trial { name, steps, ..Trial::default() });
    }
    Ok(trials)
}

fn validate(words: &[u32], env: TargetEnv) -> Result {
    let options = spirula_val::Options { env, ..Default::default() };
    spirula_val::validate(&Module::parse(words)?, &options)
        .map_err(|faults| faults[0].message_with(|id| format!("%{id}")).into())
}

/// A module with the first environment that takes it: Vulkan before none, old before new.
fn load(path: &Path, oldest: TargetEnv) -> Result<Option<(Vec<u32>, TargetEnv)>> {
    let bytes = fs::read(path)?;
    let universal = TargetEnv::ALL.iter().filter(|env| env.api == Api::Universal);
    let environments = TargetEnv::ALL.iter().filter(|env| env.is_vulkan()).chain(universal);
    for &env in environments.filter(|env| env.version >= oldest.version) {
        let options = AssembleOptions { version: Some(env.version), preserve_numeric_ids: true };
        let assembled = || assemble_with(&String::from_utf8_lossy(&bytes), options).ok();
        let words = words_from_bytes(&bytes).ok().or_else(assembled);
        if let Some(words) = words.filter(|words| validate(words, env).is_ok()) {
            return Ok(Some((words, env)));
        }
    }
    Ok(None)
}

impl Sweep {
    fn try_on(&self, trial: &mut Trial, path: &Path, words: &[u32], env: TargetEnv) -> Result {
        let (module, options) = (Module::parse(words)?, Options { env, ..Options::default() });
        let run =
            std::panic::AssertUnwindSafe(|| optimize(&module, &trial.steps, &options, &mut ()));
        let outcome = match std::panic::catch_unwind(run).map_err(|_| "it panicked")? {
            Err(refusal @ Error::Refused { .. }) => {
                trial.refused += 1;
                if self.shows_refusals {
                    println!("refused {}: {refusal}", path.display());
                }
                return Ok(());
            }
            outcome => outcome?,
        };
        if !outcome.changed {
            return Ok(());
        }
        let verdict = validate(&outcome.words, env);
        // A constant's default may break a rule once it is fixed. The library then refuses.
        if verdict.is_err() && trial.name == "--freeze-spec-const" {
            trial.refused += 1;
            return Ok(());
        }
        trial.changed += 1;
        verdict?;
        if let Some((validator, every)) = &self.peer
            && trial.changed.is_multiple_of(*every)
        {
            let file = self.scratch.join("module.spv");
            fs::write(&file, bytes_from_words(&outcome.words))?;
            shell::output(&mut command!(validator, "--target-env", env.name, file))?;
        }
        if self.verifies && trial.steps.iter().all(|step| step.pass().keeps_meaning) {
            let mut options = VerifyOptions::default();
            options.seeds = 2;
            match spirula_exec::verify(words, &outcome.words, &options).verdict {
                Verdict::Same => trial.same += 1,
                Verdict::Differs(difference) => return Err(format!("{difference:?}").into()),
                _ => {}
            }
        }
        Ok(())
    }
}
