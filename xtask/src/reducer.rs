//! `cargo xtask reducer STRIDE SEED DIR...`: reduces every STRIDE-th valid module under a seeded
//! random test, and gives each candidate to the pinned `spirv-val`.
//!
//! It also lists the searches that `--fail-on-validation-error` would stop. Those are no failure:
//! our validator holds such a candidate back.

use crate::Result;
use crate::shell::{self, Scratch, command};
use spirula_reduce::{Error, Options, Search};
use spirula_spirv::binary::{bytes_from_words, words_from_bytes};
use spirula_spirv::text::{self, AssembleOptions};
use spirula_spirv::{Api, Module, TargetEnv};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// One candidate in this many is interesting. If most were, little would be left for the later
/// reductions.
const ODDS: u64 = 6;
const STEP_LIMIT: u64 = 150;

#[derive(Default)]
struct Tally {
    modules: usize,
    candidates: usize,
    invalid: usize,
    held_back: usize,
}

struct Reference {
    program: PathBuf,
    scratch: Scratch,
}

impl Reference {
    /// Its message if it rejects the module.
    fn objection(&self, words: &[u32], env: TargetEnv) -> Result<Option<String>> {
        let path = self.scratch.join("candidate.spv");
        fs::write(&path, bytes_from_words(words))?;
        let output = command!(&self.program, "--target-env", env.name, path).output()?;
        Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into()))
    }
}

pub fn run(arguments: &[String]) -> Result {
    let [stride, seed, folders @ ..] = arguments else {
        return Err("expected STRIDE SEED DIR...".into());
    };
    let (stride, seed) = (stride.parse::<usize>()?.max(1), seed.parse::<u64>()?);
    let program = shell::reference_tools()?.join("spirv-val");
    let reference = Reference { program, scratch: Scratch::new()? };
    let (mut paths, mut tally) = (Vec::new(), Tally::default());
    for folder in folders.iter().map(Path::new) {
        paths.extend(shell::files(folder, "spv")?);
        paths.extend(shell::files(folder, "spvasm")?);
    }
    for path in paths.iter().skip(seed as usize % stride).step_by(stride) {
        let Some((words, env)) = read_valid(path, seed)? else { continue };
        if reference.objection(&words, env)?.is_none() {
            check(path, &words, env, seed, &reference, &mut tally)?;
        }
    }
    let Tally { modules, candidates, invalid, held_back } = tally;
    println!(
        "{modules} modules, {candidates} candidates, {invalid} invalid; \
         a candidate was held back for {held_back} modules"
    );
    if modules == 0 || invalid > 0 { Err("the check fails".into()) } else { Ok(()) }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn validator(env: TargetEnv) -> spirula_val::Options {
    spirula_val::Options { env, ..Default::default() }
}

/// The module with the oldest environment in which it is valid; for half of them Vulkan comes first.
fn read_valid(path: &Path, seed: u64) -> Result<Option<(Vec<u32>, TargetEnv)>> {
    let bytes = fs::read(path)?;
    let mut envs = TargetEnv::ALL.to_vec();
    envs.retain(|env| env.is_vulkan() || env.api == Api::Universal);
    if hash((&bytes, seed)).is_multiple_of(2) {
        envs.sort_by_key(|env| !env.is_vulkan());
    }
    Ok(envs.into_iter().find_map(|env| {
        let options = AssembleOptions { version: Some(env.version), preserve_numeric_ids: true };
        let assembled = || text::assemble_with(str::from_utf8(&bytes).ok()?, options).ok();
        let words = words_from_bytes(&bytes).ok().or_else(assembled)?;
        spirula_val::validate(&Module::parse(&words).ok()?, &validator(env)).ok()?;
        Some((words, env))
    }))
}

fn check(
    path: &Path,
    words: &[u32],
    env: TargetEnv,
    seed: u64,
    reference: &Reference,
    tally: &mut Tally,
) -> Result {
    let name = format!("{} ({})", path.display(), env.name);
    let (candidates, _) = search(words, env, seed, false);
    (tally.modules, tally.candidates) = (tally.modules + 1, tally.candidates + candidates.len());
    for (reduction, candidate) in candidates {
        if let Some(message) = reference.objection(&candidate, env)? {
            println!("invalid: {name}: {reduction}: {}", message.trim());
            tally.invalid += 1;
            break;
        }
    }
    if let (_, Some(Error::InvalidCandidate { reduction, words })) = search(words, env, seed, true)
    {
        let faults = Module::parse(&words).map(|all| spirula_val::validate(&all, &validator(env)));
        let why = faults?.err().map(|faults| faults[0].message.clone());
        println!("held back: {name}: {reduction}: {}", why.unwrap_or_default());
        tally.held_back += 1;
    }
    Ok(())
}

type Candidates = Vec<(&'static str, Vec<u32>)>;

/// Each candidate with its reduction, and the error that ended the search.
fn search(words: &[u32], env: TargetEnv, seed: u64, strict: bool) -> (Candidates, Option<Error>) {
    let options = Options {
        validator: Some(validator(env)),
        fail_on_validation_error: strict,
        step_limit: Some(STEP_LIMIT),
        ..Options::default()
    };
    let mut candidates = Vec::new();
    let outcome = Search::new(words, options).and_then(|mut search| {
        while let Some(candidate) = search.candidates(1)?.first().map(|words| words.to_vec()) {
            let is_interesting = hash((&candidate, seed)).is_multiple_of(ODDS);
            candidates.push((search.reduction(), candidate));
            search.report(&[is_interesting]);
        }
        Ok(())
    });
    (candidates, outcome.err())
}
