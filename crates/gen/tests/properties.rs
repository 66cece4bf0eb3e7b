//! Passes keep the meaning of random programs.
//!
//! `SEEDS=1000..5000` replaces the few seeds of each test, and `PASS=text` keeps only the flags
//! that have that text. A failure leaves its program in a file, and prints the command for it.
//!
//! A pass that never acts keeps any meaning, so each test also fails if one of its passes did nothing.

use spirula::{
    ErrorKind, Number, OptimizeOptions, PassInfo, SpecConstant, SpecKey, Specializer,
    ValidateOptions, Verdict,
};
use spirula_gen::{Case, Checked, Choices, Family, Program, flag, passes};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

fn seeds(usual: u64) -> Range<u64> {
    let Ok(given) = std::env::var("SEEDS") else { return 0..usual };
    let (first, end) = given.split_once("..").expect("SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// The passes that find nothing to do in any random program, with what the programs lack. Only their
/// file tests show them at work.
const IDLE: &[(&str, &str)] = &[
    ("--inline-entry-points-opaque", "a call that passes an image or a sampler"),
    ("--wrap-opkill", "a discard that a continue construct calls"),
    ("--fold-spec-const-op-composite", "a specialization operation on fixed constants"),
    ("--spread-volatile-semantics", "a built-in that must be volatile"),
    ("--regroup-floats", "long products, which `products.rs` makes"),
    ("--regroup-matrices", "chains of matrices, which `products.rs` makes"),
    ("--flatten-decorations", "decoration groups"),
    ("--place-invocation-interlock", "a critical section"),
    ("--amd-ext-to-khr", "AMD's instructions"),
    ("--fix-storage-class", "a fault to repair"),
    ("--fix-func-call-param", "a fault to repair"),
    ("--interpolate-fixup", "a fault to repair"),
    ("--fix-opextinst-opcodes", "a fault to repair"),
];

/// How many more programs are searched for one that a pass acts on.
const TRIES: u64 = 200;

/// Checks the cases, and returns the flags that changed no program whose result was then compared.
fn check_all(test: &str, cases: impl Iterator<Item = Case>) -> Vec<String> {
    let (mut failures, mut acted) = (Vec::new(), BTreeMap::<String, bool>::new());
    for case in cases {
        let checked = case.check();
        for (position, flag) in case.flags.iter().enumerate() {
            let name = flag.split('=').next().unwrap_or(flag);
            let acted = acted.entry(name.into()).or_default();
            *acted = *acted || (checked == Ok(Checked::Compared) && case.acts(position));
        }
        failures.extend(checked.err().map(|fault| (fault, case)));
    }
    report(test, failures);
    acted.into_iter().filter(|(_, acted)| !acted).map(|(flag, _)| flag).collect()
}

/// Other seeds than the usual ones may be too few for every pass to act.
#[track_caller]
fn assert_all_acted(idle: Vec<String>) {
    assert!(idle.is_empty() || std::env::var("SEEDS").is_ok(), "these never acted: {idle:?}");
}

/// Of failures that start alike, shows those with the shortest programs.
fn report(test: &str, mut failures: Vec<(String, Case)>) {
    failures.sort_by_key(|(_, case)| case.program.text.len());
    let mut shown = HashMap::new();
    let is_news = |(fault, _): &&(String, Case)| {
        let count = shown.entry(fault.split([':', '\n']).next().map(String::from)).or_insert(0);
        *count += 1;
        *count <= 3
    };
    for (number, (fault, case)) in failures.iter().filter(is_news).enumerate() {
        let path = format!("{}/{test}-{number}.spvasm", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, &case.program.text).unwrap();
        eprintln!("{}\n{fault}\n", case.replay(&path));
    }
    assert_eq!(failures.len(), 0, "cases fail");
}

#[test]
fn programs_are_valid_and_nearly_always_defined() {
    let (mut compared, mut dropped, mut reached, mut blocks) = (0, 0, 0, 0);
    let general = seeds(40).map(|seed| (Family::General, seed));
    for (family, seed) in general.chain(seeds(100).map(|seed| (Family::Bindless, seed))) {
        let program = family.program(&mut Choices::from_seed(seed));
        let (words, options) = (program.words().unwrap(), ValidateOptions::new(program.env));
        spirula::validate(&words, &options)
            .unwrap_or_else(|error| panic!("{family:?} {seed}: {error}"));
        let found = spirula::verify(&words, &words, &program.verify_options()).unwrap();
        assert_eq!(found.verdict, Verdict::Same, "{family:?} {seed}");
        // An operand that is not uniform to begin with would excuse one that a pass makes so.
        if let Ok(run) = spirula::run(&words, &Default::default()) {
            assert!(run.warnings.is_empty(), "{family:?} {seed}: {:?}", run.warnings);
        }
        (compared, dropped) = (compared + found.seeds_compared, dropped + found.seeds_dropped);
        (reached, blocks) = (reached + found.blocks_reached, blocks + found.blocks);
    }
    assert!(dropped * 50 <= compared, "{dropped} runs are undefined, and {compared} are not");
    assert!(reached * 3 >= blocks * 2, "only {reached} of {blocks} blocks run");
}

#[test]
fn programs_have_each_hazard() {
    let programs: Vec<_> =
        (0..300).map(|seed| Case::random(&mut Choices::from_seed(seed)).program).collect();
    let decorations = "NonUniform Uniform RelaxedPrecision NoContraction NoSignedWrap \
                       NoUnsignedWrap Aliased AliasedPointer Restrict Volatile Coherent";
    for decoration in decorations.split_whitespace() {
        let is_it = |line: &str| {
            line.starts_with("OpDecorate") && line.ends_with(&format!(" {decoration}"))
        };
        assert!(programs.iter().any(|it| it.text.lines().any(is_it)), "no {decoration}");
    }
    for word in ["BroadcastFirst", "RuntimeDescriptorArray", "OpConvertUToPtr", "DebugDeclare"] {
        assert!(programs.iter().any(|program| program.text.contains(word)), "no {word}");
    }
    assert!(programs.iter().any(|program| !program.aliases.is_empty()));
}

#[test]
fn any_bytes_give_a_case() {
    for byte in [0, 1, 7, 23, 119, 239, 255] {
        for len in [0, 40, 100_000] {
            Case::random(&mut Choices::from_bytes(&vec![byte; len])).check().unwrap();
        }
    }
}

/// Each pass gets programs of its own.
fn case_of(pass: PassInfo, seed: u64) -> Case {
    let salt = pass.flag.bytes().fold(0u64, |hash, byte| hash.rotate_left(7) ^ u64::from(byte));
    let choices = &mut Choices::from_seed(salt.wrapping_add(seed));
    let family = match seed % 5 {
        2 => Family::Bindless,
        3 => Family::Crowded,
        4 => Family::Streaming,
        _ => Family::General,
    };
    Case::with_flags(family, vec![flag(pass, choices)], choices)
}

/// Checks each pass on its usual seeds, and then on the first program that it acts on, if it has not yet.
fn check_each(test: &str, recipes: bool, usual: u64) {
    let wanted = std::env::var("PASS").unwrap_or_default();
    let is_chosen =
        |pass: &PassInfo| pass.flag.starts_with("-O") == recipes && pass.flag.contains(&wanted);
    let mut never = Vec::new();
    for pass in passes().filter(is_chosen) {
        let test = format!("{test}{}", pass.flag);
        let is_idle = |idle: Vec<String>| idle.iter().any(|flag| flag == pass.flag);
        let was_idle = is_idle(check_all(&test, seeds(usual).map(|seed| case_of(pass, seed))));
        if !was_idle || IDLE.iter().any(|row| row.0 == pass.flag) {
            continue;
        }
        let cases = (0..TRIES).map(|seed| case_of(pass, seeds(usual).end + seed));
        let mut acting = cases.filter(|case| case.acts(case.flags.len() - 1));
        if acting.all(|case| is_idle(check_all(&test, [case].into_iter()))) {
            never.push(pass.flag.to_owned());
        }
    }
    assert_all_acted(never);
}

#[test]
fn each_pass_keeps_meaning() {
    check_each("pass", false, 3);
}

#[test]
fn recipes_keep_meaning() {
    check_each("recipe", true, 25);
}

#[test]
fn random_orders_keep_meaning() {
    let case = |seed| Case::random(&mut Choices::from_seed(seed));
    let idle = check_all("order", seeds(50).map(case));
    // Each pass is drawn only a few times here, so it is enough that many of them act.
    let is_enough = idle.len() * 3 < passes().count() * 2;
    assert_all_acted(if is_enough { Vec::new() } else { idle });
}

#[test]
fn loops_keep_their_dependences() {
    let case = |seed| Case::aimed(Family::Crowded, &mut Choices::from_seed(seed));
    assert_all_acted(check_all("crowded", seeds(500).map(case)));
}

#[test]
fn streaming_loops_keep_meaning() {
    let case = |seed| Case::aimed(Family::Streaming, &mut Choices::from_seed(seed));
    assert_all_acted(check_all("streaming", seeds(300).map(case)));
}

#[test]
fn resources_are_reached_only_as_before() {
    let case = |seed| {
        let choices = &mut Choices::from_seed(seed);
        match seed % 3 {
            0 => Case::with_flags(
                Family::Bindless,
                vec![choices.pick(&["-O", "-Os"]).into()],
                choices,
            ),
            _ => Case::aimed(Family::Bindless, choices),
        }
    };
    let mut idle = check_all("bindless", seeds(300).map(case));
    // These two find nothing in so few of these programs. They act on the other families.
    idle.retain(|flag| flag != "--combine-access-chains" && flag != "--loop-fusion");
    assert_all_acted(idle);
}

#[test]
fn variants_keep_meaning() {
    let mut made = 0;
    for seed in seeds(20) {
        let choices = &mut Choices::from_seed(seed);
        let program = Program::random(choices);
        let mut options =
            OptimizeOptions::with_passes(choices.pick(&[None, Some("-O"), Some("-Os")])).unwrap();
        options.target_env = program.env;
        let words = spirula::optimize(&program.words().unwrap(), &options).unwrap().words;
        options.passes.clear();
        (options.verify, options.validate_after_all) = (true, true);
        options.verifier.quick = true;
        let specializer = Specializer::new(&words, &options).unwrap();
        let value = |constant: SpecConstant| {
            let count = if constant.width == 1 { 2 } else { 4 };
            Some((SpecKey::Id(constant.id?), Number::Unsigned(choices.below(count).into())))
        };
        let values: Vec<_> = specializer.constants().filter_map(value).collect();
        for variant in [
            specializer.specialize(&values),
            specializer.specialize_partly(&values[values.len() / 2..]),
        ] {
            made += u32::from(variant.as_ref().is_ok_and(|variant| *variant != words));
            // A float that overflows can leave nothing to compare.
            let fault = variant.err().filter(|error| error.kind() != ErrorKind::Unsupported);
            assert!(fault.is_none(), "seed {seed}: {fault:?}");
        }
    }
    assert_all_acted(Vec::from_iter((made == 0).then(|| "specialization".into())));
}
