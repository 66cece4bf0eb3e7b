//! Any module, valid or not, runs or gives an error, and does not differ from itself.
#![no_main]

use spirula::{RunLimits, RunOptions, Verdict, VerifyOptions};
use spirula_fuzz::{Random, fuzz_modules};

fuzz_modules!(check);

fn check(words: &[u32], random: &mut Random) {
    let mut limits = RunLimits::default();
    (limits.steps, limits.memory_bytes) = (5_000, 1 << 22);
    let seed = random.word().into();
    if random.one_in(2) {
        let mut options = RunOptions::default();
        (options.seed, options.limits) = (seed, limits);
        spirula_fuzz::show(&options);
        let _ = spirula::run(words, &options);
    } else {
        let mut options = VerifyOptions::default();
        options.quick = true;
        (options.first_seed, options.seeds, options.limits) = (seed, 1, limits);
        spirula_fuzz::show(&options);
        let verdict = spirula::verify(words, words, &options).map(|found| found.verdict);
        assert!(!matches!(verdict, Ok(Verdict::Differs(_))), "{verdict:?}");
    }
}
