//! Compares the validator with the `spirv-val` on `PATH`, on valid modules with one thing changed.
//!
//! The originals are compared first, in the environments of their version. Each mutant is then
//! judged in one of those in which its original is valid, now and then with a flag that relaxes a
//! rule. With `--by-opcode`, rare instructions are changed as often as common ones.

mod edits;
pub mod peer;

use crate::{Result, shell};
use edits::Random;
use peer::{Peer, Question, Verdict};
use spirula_spirv::binary::words_from_bytes;
use spirula_spirv::{AddressingModel, Module, Op, TargetEnv};
use spirula_val::Options;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

/// Larger modules only make the reference slower.
const MAX_BYTES: u64 = 16 << 10;
/// Of the mutants that the reference rejects, the share that we must reject.
const LEAST_SHARE: f64 = 0.999;
/// How many mutants are held in memory at once.
const ROUND: usize = 5000;
const RELAXATIONS: [&str; 4] = [
    "--before-hlsl-legalization",
    "--relax-logical-pointer",
    "--relax-block-layout",
    "--scalar-block-layout",
];

/// A module to judge, and where it comes from.
struct Trial {
    question: Question,
    origin: String,
}

struct Original {
    path: PathBuf,
    words: Vec<u32>,
    /// Those in which it is valid.
    environments: Vec<&'static str>,
}

struct Comparison {
    peer: Peer,
    /// Where the modules go on which the verdicts differ.
    kept: PathBuf,
    tally: BTreeMap<&'static str, usize>,
}

impl Comparison {
    /// Prints each difference, and returns the reference's verdicts.
    fn judge(&mut self, trials: &[Trial], prefix: &str) -> Result<Vec<Verdict>> {
        let questions: Vec<_> = trials.iter().map(|trial| &trial.question).collect();
        let verdicts = self.peer.verdicts(&questions)?;
        for (Trial { question, origin }, theirs) in trials.iter().zip(&verdicts) {
            let ours = std::panic::catch_unwind(|| our_message(question));
            let (outcome, message) = match (&ours, theirs) {
                (Err(_), _) => ("panicked", Some("")),
                (_, Verdict::None) => ("spirv-val gives no verdict", None),
                (Ok(Some(ours)), Verdict::Valid) => ("only we reject", Some(ours.as_str())),
                (Ok(None), Verdict::Invalid(it)) => ("only spirv-val rejects", Some(it.as_str())),
                (Ok(Some(_)), Verdict::Invalid(_)) => ("both reject", None),
                (Ok(None), Verdict::Valid) => ("both accept", None),
            };
            *self.tally.entry(outcome).or_default() += 1;
            if let Some(message) = message {
                let name = format!("{prefix}-{}.spv", self.tally.values().sum::<usize>());
                fs::write(self.kept.join(&name), question.bytes())?;
                println!("{outcome}\t{name}\t{}\t{origin}\t{message}", question.flags);
            }
        }
        Ok(verdicts)
    }

    /// Prints the tally and starts another. True if the verdicts agree as well as they must.
    fn conclude(&mut self, what: &str) -> bool {
        let tally = std::mem::take(&mut self.tally);
        let total = |outcome| tally.get(outcome).copied().unwrap_or(0) as f64;
        let rejected = total("both reject") + total("only spirv-val rejects");
        let share = 1.0 - total("only spirv-val rejects") / rejected.max(1.0);
        println!(
            "{} {what}: {tally:?}; we reject {:.3}% of what spirv-val rejects",
            tally.values().sum::<usize>(),
            share * 100.0
        );
        share >= LEAST_SHARE && total("panicked") + total("only we reject") == 0.0
    }

    /// The modules under `folders` that are valid somewhere.
    fn originals(&mut self, folders: &[String]) -> Result<Vec<Original>> {
        let (mut originals, mut trials, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let paths = folders.iter().map(|folder| shell::files(folder.as_ref(), "spv"));
        for path in paths.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            if path.metadata()?.len() > MAX_BYTES {
                continue;
            }
            let words = words_from_bytes(&fs::read(&path)?).unwrap_or_default();
            for name in Module::parse(&words).map_or(Vec::new(), |module| environments(&module)) {
                let flags = format!("--target-env {name}");
                let question = Question { words: words.clone(), flags };
                trials.push(Trial { question, origin: format!("{}\t", path.display()) });
                places.push((originals.len(), name));
            }
            originals.push(Original { path, words, environments: Vec::new() });
        }
        for ((at, name), verdict) in places.into_iter().zip(self.judge(&trials, "original")?) {
            originals[at].environments.extend((verdict == Verdict::Valid).then_some(name));
        }
        originals.retain(|original| !original.environments.is_empty());
        Ok(originals)
    }
}

/// Our first message, if we reject the module.
fn our_message(question: &Question) -> Option<String> {
    let options = Options::from_flags(&question.flags).expect("the flags are this file's");
    match Module::parse(&question.words) {
        Ok(module) => {
            spirula_val::validate(&module, &options).err().map(|all| all[0].message.clone())
        }
        Err(error) => Some(error.to_string()),
    }
}

/// No client API; then OpenCL for a kernel, or else the oldest and the newest Vulkan that take it.
fn environments(module: &Module) -> Vec<&'static str> {
    let model = module.insts().find(|inst| inst.op() == Op::MemoryModel);
    let is_kernel = model.is_some_and(|inst| {
        matches!(
            AddressingModel(inst.arg(0)),
            AddressingModel::Physical32 | AddressingModel::Physical64
        )
    });
    let mut clients = TargetEnv::ALL.iter().filter(|env| {
        env.version >= module.header.version
            && if is_kernel { env.is_opencl() } else { env.is_vulkan() }
    });
    let all = [Some(&TargetEnv::DEFAULT), clients.next(), clients.next_back()];
    all.into_iter().flatten().map(|env| env.name).collect()
}

/// Where each opcode or extended instruction occurs: the module's index, and the instruction's.
fn sites_by_opcode(modules: &[Module]) -> Vec<Vec<(usize, usize)>> {
    let mut sites = BTreeMap::<_, Vec<_>>::new();
    for (at, module) in modules.iter().enumerate() {
        for inst in module.insts() {
            let extended = inst.ext_inst().map(|(set, number)| (set as u32, number));
            sites.entry((inst.op(), extended)).or_default().push((at, inst.index()));
        }
    }
    sites.into_values().collect()
}

pub fn run(arguments: &[String]) -> Result {
    let by_opcode = arguments.first().is_some_and(|flag| flag == "--by-opcode");
    let [count, seed, folders @ ..] = &arguments[usize::from(by_opcode)..] else {
        return Err("expected COUNT SEED DIR...".into());
    };
    let (count, mut random) = (count.parse::<usize>()?, Random(seed.parse()?));
    let kept = crate::root().join("target/mutants");
    fs::create_dir_all(&kept)?;
    let mut comparison =
        Comparison { peer: Peer::open("spirv-val".as_ref())?, kept, tally: BTreeMap::new() };
    let originals = comparison.originals(folders)?;
    let originals_agree = comparison.conclude("verdicts on the originals");
    if originals.is_empty() {
        return Err("the folders have no valid module".into());
    }
    let modules: Vec<_> = originals.iter().flat_map(|it| Module::parse(&it.words)).collect();
    let sites = if by_opcode { sites_by_opcode(&modules) } else { Vec::new() };
    let mut draw = || {
        let site = random.pick(&sites).map(|sites| sites[random.below(sites.len())]);
        let at = site.map_or_else(|| random.below(modules.len()), |site| site.0);
        let inst = site.map_or_else(|| random.below(modules[at].inst_count()), |site| site.1);
        let (words, change) = edits::mutate(&mut random, modules[at].inst(inst))?;
        let Original { path, environments, .. } = &originals[at];
        let relaxation = RELAXATIONS.get(random.below(8 * RELAXATIONS.len())).unwrap_or(&"");
        let flags = format!("--target-env {} {relaxation}", random.pick(environments)?);
        let origin = format!("{}\t{change}", path.display());
        Some(Trial { question: Question { words, flags }, origin })
    };
    for done in (0..count).step_by(ROUND) {
        let trials = std::iter::repeat_with(&mut draw).flatten().take(ROUND.min(count - done));
        comparison.judge(&trials.collect::<Vec<_>>(), seed)?;
    }
    if comparison.conclude("mutants") && originals_agree {
        Ok(())
    } else {
        Err("the verdicts differ; the modules are in target/mutants".into())
    }
}
