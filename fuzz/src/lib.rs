//! What the fuzz targets share.
//!
//! Most targets read an ordinary binary module, so the program can show and replay a finding. They take
//! their options from its generator word, which means nothing to the code under test.
//!
//! libFuzzer's panic hook aborts, so a panic fails a target even where the library would catch it.

mod mutate;
mod random;

pub use mutate::mutate;
pub use random::Random;

use spirula::{OptimizeOptions, Pass, TargetEnv, Tune};

/// Defines a target whose inputs are modules, mutated instruction by instruction.
#[macro_export]
macro_rules! fuzz_modules {
    ($check:expr) => {
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            if let Ok(words) = spirula::Binary::to_words(bytes) {
                $check(&words, &mut $crate::Random::new(words.get(2).copied().unwrap_or(0)));
            }
        });
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(data, size, most, seed)
        });
    };
}

/// Half the time the default, in which most seeds are valid.
pub fn environment(random: &mut Random) -> TargetEnv {
    let other = random.pick(TargetEnv::all()).filter(|_| random.one_in(2));
    other.unwrap_or_default()
}

/// Values for the flags that take one; a flag gets one of those that it accepts.
const VALUES: [&str; 12] = [
    "",
    "=1",
    "=2",
    "=5",
    "=100",
    "=0:0",
    "=0:1",
    "=1:7",
    "=0.5",
    "=add",
    "=remove",
    "=Block:std140",
];

/// A recipe, or up to six passes, under random settings.
pub fn optimize_options(random: &mut Random) -> OptimizeOptions {
    let mut options = match random.below(4) {
        0 => OptimizeOptions::performance(),
        1 => OptimizeOptions::size(),
        _ => OptimizeOptions::default(),
    };
    if options.passes.is_empty() || random.one_in(3) {
        options.passes.extend((0..=random.below(6)).filter_map(|_| pass(random)));
    }
    options.target_env = if random.one_in(2) { TargetEnv::VULKAN_1_4 } else { TargetEnv::SPV_1_6 };
    options.strict_floats = random.one_in(4);
    options.preserve_bindings = random.one_in(4);
    options.preserve_interface = random.one_in(4);
    options.preserve_spec_constants = random.one_in(4);
    options.explain = random.one_in(4);
    options.overlapping_bindings = random.one_in(4);
    options.tune = random.pick([Tune::Desktop, Tune::Mobile]).filter(|_| random.one_in(3));
    if random.one_in(4) {
        tighten_limits(&mut options, random);
    }
    options
}

/// Limits that a module of a few kilobytes can reach, so that passes meet their budget.
fn tighten_limits(options: &mut OptimizeOptions, random: &mut Random) {
    match random.below(5) {
        0 => options.max_id_bound = 32 << random.below(6),
        1 => options.max_registers = random.below(16) as u32,
        2 => options.loop_peeling_threshold = random.below(32) as u32,
        _ => {
            let flag = format!("--max-control-flow-nesting-depth={}", 1 + random.below(4));
            options.validator = options.validator.clone().with_flag(&flag).unwrap();
        }
    }
}

fn pass(random: &mut Random) -> Option<Pass> {
    let flag = random.pick(Pass::all())?.flag;
    random.pick(VALUES.iter().filter_map(|value| format!("{flag}{value}").parse().ok()))
}

/// Prints the options if `SHOW_OPTIONS` is set, so that the program can replay a finding.
pub fn show(options: &impl std::fmt::Debug) {
    if std::env::var_os("SHOW_OPTIONS").is_some() {
        eprintln!("{options:?}");
    }
}
