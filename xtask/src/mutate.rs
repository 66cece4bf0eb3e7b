//! Compares the validator with the `spirv-val` on `PATH`, on valid modules with one operand changed.
//!
//! Each mutant is judged in the universal environment or, if its original is valid there, half of
//! the time in Vulkan. The reference verdicts are cached in `target/`, so a second run is quick.
//! With `--by-opcode`, rare instructions are changed as often as common ones.

use crate::Result;
use spirula_spirv::binary::words_from_bytes;
use spirula_spirv::grammar::Category;
use spirula_spirv::{Inst, Kind, Module, TargetEnv};
use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Larger modules only make the reference slower.
const MAX_BYTES: u64 = 16 << 10;
/// Of the mutants that the reference rejects, the share that we must reject.
const LEAST_SHARE: f64 = 0.95;

/// The first message if the module is rejected.
type Verdict = Option<String>;

struct Random(u64);

impl Random {
    /// SplitMix64.
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    fn pick<T: Copy>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items[self.below(items.len())])
    }
}

struct Reference {
    known: HashMap<String, String>,
    log: std::fs::File,
}

impl Reference {
    fn open() -> Result<Self> {
        let version = Command::new("spirv-val").arg("--version").output();
        let version = version.map_err(|error| format!("cannot run spirv-val: {error}"))?.stdout;
        let path = crate::root().join(format!("target/mutate-{}.tsv", digest(version)));
        let log = std::fs::File::options().create(true).append(true).open(&path)?;
        let text = std::fs::read_to_string(path)?;
        let rows = text.lines().filter_map(|line| line.split_once('\t'));
        Ok(Reference { known: rows.map(|(key, row)| (key.into(), row.into())).collect(), log })
    }

    fn verdict(&mut self, words: &[u32], env: TargetEnv) -> Result<Verdict> {
        let key = digest((words, env.name));
        if !self.known.contains_key(&key) {
            let mut child = Command::new("spirv-val")
                .args(["--target-env", env.name, "-"])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()?;
            child.stdin.take().ok_or("no pipe to spirv-val")?.write_all(&to_bytes(words))?;
            let output = child.wait_with_output()?;
            let text = String::from_utf8_lossy(&output.stderr);
            let error = text.lines().find(|line| line.starts_with("error")).unwrap_or("crashed");
            let message = if output.status.success() { "" } else { error };
            self.log.write_all(format!("{key}\t{message}\n").as_bytes())?;
            self.known.insert(key.clone(), message.to_string());
        }
        Ok(Some(self.known[&key].clone()).filter(|message| !message.is_empty()))
    }
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn our_verdict(words: &[u32], env: TargetEnv) -> Verdict {
    let options = spirula_val::Options { env, ..Default::default() };
    match Module::parse(words) {
        Ok(module) => {
            spirula_val::validate(&module, &options).err().map(|all| all[0].message.clone())
        }
        Err(error) => Some(error.to_string()),
    }
}

fn find_modules(folder: &Path, found: &mut Vec<PathBuf>) -> Result {
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_modules(&path, found)?;
        } else if path.extension() == Some("spv".as_ref()) && path.metadata()?.len() <= MAX_BYTES {
            found.push(path);
        }
    }
    Ok(())
}

/// Another value for an operand. Ids are mostly replaced by their likes, which reaches deep rules.
fn replacement(random: &mut Random, module: &Module, kind: Kind, old: u32) -> Option<u32> {
    match kind.category() {
        Category::Id => {
            let (def, likeness) = (module.def(old)?, random.below(4));
            let is_like = |other: &Inst| match likeness {
                0 => true,
                1 => other.op() == def.op(),
                _ => {
                    (other.type_id() == 0, other.op().is_type())
                        == (def.type_id() == 0, def.op().is_type())
                }
            };
            random.pick(module.insts().filter(is_like).map(Inst::result_id).filter(|&id| id != 0))
        }
        Category::ValueEnum => random.pick(kind.enumerants().iter().map(|row| row.value)),
        Category::BitEnum => random.pick(kind.enumerants().iter().map(|row| old ^ row.value)),
        _ => {
            let (small, bit) = (random.below(70) as u32, 1 << random.below(32));
            random.pick([0, 1, old.wrapping_add(1), old.wrapping_sub(1), small, old ^ bit])
        }
    }
}

/// The changed words, and what was changed.
fn mutate(random: &mut Random, inst: Inst) -> Option<(Vec<u32>, String)> {
    let module = inst.module();
    let result_type = (inst.type_id() != 0).then_some((1, Kind::IdResultType));
    let operands = inst.operands().filter(|operand| operand.kind != Kind::LiteralString);
    let (offset, kind) = random.pick(operands.map(|it| (it.offset, it.kind)).chain(result_type))?;
    let old = inst.words()[offset];
    let new = replacement(random, module, kind, old).filter(|&new| new != old)?;
    let extended = inst.ext_inst().and_then(|(set, number)| set.instruction(number));
    let name = extended.map_or(inst.op().name(), |row| row.name());
    let mut words = module.words().to_vec();
    words[inst.offset() + offset] = new;
    Some((words, format!("{} #{} word {offset}: {old} to {new}", name, inst.index())))
}

/// Where each opcode or extended instruction occurs: the module's index, and the instruction's.
fn sites_by_opcode(originals: &[Vec<u32>]) -> Vec<Vec<(usize, usize)>> {
    let mut sites = BTreeMap::<_, Vec<_>>::new();
    for (at, words) in originals.iter().enumerate() {
        let Ok(module) = Module::parse(words) else { continue };
        for inst in module.insts() {
            let extended = inst.ext_inst().map(|(set, number)| (set as u32, number));
            sites.entry((inst.op(), extended)).or_default().push((at, inst.index()));
        }
    }
    sites.into_values().collect()
}

pub fn run(arguments: &[String]) -> Result {
    let by_opcode = arguments.first().is_some_and(|flag| flag == "--by-opcode");
    let arguments = &arguments[usize::from(by_opcode)..];
    let [count, seed, folders @ ..] = arguments else {
        return Err("expected COUNT SEED DIR...".into());
    };
    let (count, mut random) = (count.parse::<usize>()?, Random(seed.parse()?));
    let mut paths = Vec::new();
    folders.iter().try_for_each(|folder| find_modules(folder.as_ref(), &mut paths))?;
    paths.sort();
    let read = |path| Ok(words_from_bytes(&std::fs::read(path)?).unwrap_or_default());
    let originals = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
    let sites = if by_opcode { sites_by_opcode(&originals) } else { Vec::new() };
    let kept = crate::root().join("target/mutants");
    std::fs::create_dir_all(&kept)?;
    let mut reference = Reference::open()?;
    let mut tally = BTreeMap::<&str, usize>::new();
    let mut done = 0;
    // The bound ends the search in folders that have nothing valid.
    for _ in 0..count * 100 {
        let site = random.pick(&sites).and_then(|sites| random.pick(sites.iter().copied()));
        let at = site.map(|site| site.0).or_else(|| random.pick(0..paths.len()));
        let Some(at) = at.filter(|_| done < count) else { break };
        let (path, original) = (&paths[at], &originals[at]);
        let Ok(module) = Module::parse(original) else { continue };
        let takes = |env: &&TargetEnv| env.is_vulkan() && env.version >= module.header.version;
        let vulkan = TargetEnv::ALL.iter().find(takes).filter(|_| random.below(2) == 0);
        let env = *vulkan.unwrap_or(&TargetEnv::DEFAULT);
        if reference.verdict(original, env)?.is_some() {
            continue;
        }
        let inst = site.map(|site| module.inst(site.1)).or_else(|| random.pick(module.insts()));
        let Some((words, change)) = inst.and_then(|inst| mutate(&mut random, inst)) else {
            continue;
        };
        done += 1;
        let ours = std::panic::catch_unwind(|| our_verdict(&words, env));
        let (outcome, message) = match (ours, reference.verdict(&words, env)?) {
            (Err(_), _) => ("panicked", Some(String::new())),
            (Ok(Some(ours)), None) => ("only we reject", Some(ours)),
            (Ok(None), Some(theirs)) => ("only spirv-val rejects", Some(theirs)),
            (Ok(Some(_)), Some(_)) => ("both reject", None),
            (Ok(None), None) => ("both accept", None),
        };
        *tally.entry(outcome).or_default() += 1;
        if let Some(message) = message {
            let name = format!("{seed}-{done}.spv");
            std::fs::write(kept.join(&name), to_bytes(&words))?;
            println!("{outcome}\t{name}\t{}\t{}\t{change}\t{message}", env.name, path.display());
        }
    }
    let total = |outcome| tally.get(outcome).copied().unwrap_or(0) as f64;
    let share = total("both reject") / (total("both reject") + total("only spirv-val rejects"));
    println!(
        "{done} mutants: {tally:?}; we reject {:.2}% of what spirv-val rejects",
        share * 100.0
    );
    let holds =
        done == count && share >= LEAST_SHARE && total("panicked") + total("only we reject") == 0.0;
    if holds {
        Ok(())
    } else {
        Err("the verdicts differ; the mutants are in target/mutants".into())
    }
}
