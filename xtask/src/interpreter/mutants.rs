//! `cargo xtask mutants`: how many small faults `verify` finds. A mutant that computes the same as
//! its original, in dead code for example, counts as missed.

use super::{kernels, read_module};
use crate::Result;
use crate::shell::Scratch;
use spirula_exec::{Verdict, verify};
use spirula_spirv::{Inst, Module, Op};

const PER_MODULE_AND_KIND: usize = 2;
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

pub fn run(arguments: &[String]) -> Result {
    let scratch = Scratch::new()?;
    let mut counts = [[0u32; 2]; KINDS.len()];
    for (number, path) in kernels(arguments, &scratch)?.iter().enumerate() {
        let words = read_module(path)?;
        let module = Module::parse(&words)?;
        for ((_, sites), [caught, tried]) in KINDS.iter().zip(&mut counts) {
            // Evenly spread, and from another start in each module.
            let sites = sites(&module);
            let stride = sites.len().div_ceil(PER_MODULE_AND_KIND).max(1);
            for (index, new) in sites.into_iter().skip(number % stride).step_by(stride) {
                let (inst, mut mutant) = (module.inst(index), words.clone());
                mutant.splice(inst.offset()..inst.offset() + inst.words().len(), new);
                let verdict = verify(&words, &mutant, &Default::default()).verdict;
                *caught += u32::from(matches!(verdict, Verdict::Differs(_)));
                *tried += 1;
            }
        }
    }
    let total = [0, 1].map(|at| counts.iter().map(|count| count[at]).sum());
    let share = |[caught, tried]: [u32; 2]| f64::from(caught) / f64::from(tried);
    for (name, count) in KINDS.iter().map(|kind| kind.0).zip(counts).chain([("all", total)]) {
        println!("{name:34}{:6} of{:6} caught{:7.1}%", count[0], count[1], 100.0 * share(count));
    }
    if share(total) >= REQUIRED_SHARE { Ok(()) } else { Err("too few were caught".into()) }
}
