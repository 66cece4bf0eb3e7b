//! `cargo xtask mutants`: how many small faults `verify` finds.
//!
//! The generated programs have loops that never run, where a mutation changes nothing, so the
//! required share is of the mutants in code that runs. Any other mutant that computes the same as
//! its original counts as missed.

use super::{kernels, read_module};
use crate::Result;
use crate::shell::Scratch;
use spirula_exec::{Verdict, VerifyOptions, verify};
use spirula_spirv::{Inst, Module, Op};

const PER_MODULE_AND_KIND: usize = 2;
/// Code is taken never to run if this many seeds miss it: eight times the default.
const PROBING_SEEDS: u32 = 64;
const REQUIRED_SHARE: f64 = 0.85;

/// The instructions that a kind of fault applies to, each with the words that replace it.
type Sites = fn(&Module) -> Vec<(usize, Vec<u32>)>;

const KINDS: [(&str, Sites); 3] = [
    ("addition and subtraction swapped", swapped_sums),
    ("store dropped", dropped_stores),
    ("loop bound moved by one", moved_bounds),
];

/// `inst` with the other opcode of its pair.
fn exchanged(inst: Inst, pairs: &[[Op; 2]]) -> Option<(usize, Vec<u32>)> {
    let pair = pairs.iter().find(|pair| pair.contains(&inst.op()))?;
    let mut words = inst.words().to_vec();
    words[0] ^= pair[0] as u32 ^ pair[1] as u32;
    Some((inst.index(), words))
}

fn swapped_sums(module: &Module) -> Vec<(usize, Vec<u32>)> {
    let pairs = [[Op::IAdd, Op::ISub], [Op::FAdd, Op::FSub]];
    module.insts().filter_map(|inst| exchanged(inst, &pairs)).collect()
}

fn dropped_stores(module: &Module) -> Vec<(usize, Vec<u32>)> {
    let stores = module.insts().filter(|inst| inst.op() == Op::Store);
    stores.map(|inst| (inst.index(), Vec::new())).collect()
}

/// Exchanges `<` and `<=`, or `>` and `>=`, in the test of a branch to a loop's merge block.
fn moved_bounds(module: &Module) -> Vec<(usize, Vec<u32>)> {
    let pairs = [
        [Op::ULessThan, Op::ULessThanEqual],
        [Op::SLessThan, Op::SLessThanEqual],
        [Op::UGreaterThan, Op::UGreaterThanEqual],
        [Op::SGreaterThan, Op::SGreaterThanEqual],
    ];
    let all = |op| module.insts().filter(move |inst| inst.op() == op);
    let merges: Vec<u32> = all(Op::LoopMerge).map(|inst| inst.arg(0)).collect();
    all(Op::BranchConditional)
        .filter(|branch| merges.contains(&branch.arg(1)) || merges.contains(&branch.arg(2)))
        .filter_map(|branch| exchanged(module.def(branch.arg(0))?, &pairs))
        .collect()
}

/// Whether `verify` notices that the instruction was replaced by `new`.
fn is_caught(inst: Inst, new: Vec<u32>, options: &VerifyOptions) -> bool {
    let (words, at) = (inst.module().words(), inst.offset());
    let mutant = [&words[..at], &new, &words[at + inst.words().len()..]].concat();
    matches!(verify(words, &mutant, options).verdict, Verdict::Differs(_))
}

/// Puts a trap before the instruction, which ends its block there.
fn runs(inst: Inst) -> bool {
    let mut options = VerifyOptions::default();
    options.seeds = PROBING_SEEDS;
    is_caught(inst, [&[1 << 16 | Op::Unreachable as u32], inst.words()].concat(), &options)
}

#[derive(Clone, Copy, Default)]
struct Counts {
    tried: u32,
    running: u32,
    caught: u32,
}

impl Counts {
    fn share_of(self, whole: u32) -> f64 {
        f64::from(self.caught) / f64::from(whole)
    }
}

pub fn run(arguments: &[String]) -> Result {
    let scratch = Scratch::new()?;
    let (mut counts, mut total) = ([Counts::default(); KINDS.len()], Counts::default());
    for (number, path) in kernels(arguments, &scratch)?.iter().enumerate() {
        let words = read_module(path)?;
        let module = Module::parse(&words)?;
        for ((_, sites), of_kind) in KINDS.iter().zip(&mut counts) {
            // Evenly spread, and from another start in each module.
            let sites = sites(&module);
            let stride = sites.len().div_ceil(PER_MODULE_AND_KIND).max(1);
            for (index, new) in sites.into_iter().skip(number % stride).step_by(stride) {
                let caught = is_caught(module.inst(index), new, &VerifyOptions::default());
                let running = caught || runs(module.inst(index));
                for counts in [&mut *of_kind, &mut total] {
                    counts.tried += 1;
                    counts.running += u32::from(running);
                    counts.caught += u32::from(caught);
                }
            }
        }
    }
    println!("{:34}{:>8}{:>18}{:>26}", "", "caught", "of all mutants", "of those in running code");
    for (name, counts) in KINDS.iter().map(|kind| kind.0).zip(counts).chain([("all", total)]) {
        let of = |whole| format!("{whole} ({:.1}%)", 100.0 * counts.share_of(whole));
        println!("{name:34}{:8}{:>18}{:>26}", counts.caught, of(counts.tried), of(counts.running));
    }
    let enough = total.share_of(total.running) >= REQUIRED_SHARE;
    if enough { Ok(()) } else { Err("too few were caught".into()) }
}
