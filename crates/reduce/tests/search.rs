//! The search as a whole, with tests that look at the candidate's text.

use spirula_reduce::{Error, Options, Search, Stop};
use spirula_spirv::binary::words_from_bytes;
use spirula_spirv::text::{self, DisassembleOptions};
use spirula_spirv::{Module, Op};
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

fn lights() -> Vec<u32> {
    words_from_bytes(include_bytes!("../../../examples/lights.spv")).unwrap()
}

/// A compute shader with this body, in which `%out` points into a buffer.
fn shader(declarations: &str, body: &str) -> Vec<u32> {
    let text = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %buffer
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %Buffer Block
        OpMemberDecorate %Buffer 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %seven = OpConstant %uint 7
        %Buffer = OpTypeStruct %uint
        %to_buffer = OpTypePointer StorageBuffer %Buffer
        %to_uint = OpTypePointer StorageBuffer %uint
        %buffer = OpVariable %to_buffer StorageBuffer
        {declarations}
        %main = OpFunction %void None %signature
        %start = OpLabel
        %out = OpAccessChain %to_uint %buffer %zero
        {body}
        OpReturn
        OpFunctionEnd"#
    );
    text::assemble(&text).unwrap()
}

fn validating() -> Options {
    let validator = Some(Default::default());
    Options { validator, fail_on_validation_error: true, ..Options::default() }
}

fn listing(words: &[u32]) -> String {
    let options = DisassembleOptions { friendly_names: false, ..DisassembleOptions::PLAIN };
    text::disassemble_module(&Module::parse(words).unwrap(), options)
}

fn has(op: Op) -> impl Fn(&[u32]) -> bool {
    move |words| Module::parse(words).is_ok_and(|all| all.insts().any(|inst| inst.op() == op))
}

fn random(seed: u64) -> impl Fn(&[u32]) -> bool {
    move |words| {
        let mut hasher = DefaultHasher::new();
        (words, seed).hash(&mut hasher);
        hasher.finish().is_multiple_of(5)
    }
}

fn run(
    words: &[u32],
    options: Options,
    jobs: usize,
    mut test: impl FnMut(&[u32]) -> bool,
) -> Search {
    let (mut search, mut seen) = (Search::new(words, options).unwrap(), HashSet::new());
    while search.stop().is_none() {
        let candidates = search.candidates(jobs).unwrap();
        assert!(candidates.len() <= jobs);
        assert!(candidates.iter().all(|words| seen.insert(words.to_vec())), "a repeated test");
        let verdicts: Vec<bool> = candidates.into_iter().map(&mut test).collect();
        search.report(&verdicts);
    }
    search
}

#[test]
fn one_instruction_is_found_in_few_tests() {
    let search = run(&lights(), validating(), 1, has(Op::Dot));
    assert_eq!(search.stop(), Some(Stop::Minimal));
    assert!(has(Op::Dot)(search.best()));
    assert!(search.instructions() <= 20, "{}", listing(search.best()));
    assert!(search.steps() <= 80, "{} steps", search.steps());
}

#[test]
fn the_result_is_the_same_for_any_number_of_jobs() {
    for (seed, step_limit) in [(1, None), (2, Some(25))] {
        let options = Options { step_limit, ..validating() };
        let [one, three] = [1, 3].map(|jobs| run(&lights(), options.clone(), jobs, random(seed)));
        assert_eq!((one.best(), one.steps()), (three.best(), three.steps()));
        assert!(one.best().len() < lights().len());
    }
}

#[test]
fn the_step_limit_counts_tests() {
    let mut tests = 0;
    let search = run(&lights(), Options { step_limit: Some(7), ..validating() }, 1, |_| {
        tests += 1;
        false
    });
    assert_eq!((tests, search.stop(), search.best()), (7, Some(Stop::StepLimit), &lights()[..]));
}

#[test]
fn a_declaration_that_the_test_needs_outlives_its_user() {
    let module = shader("%magic = OpConstant %uint 42", "OpStore %out %magic");
    let search = run(&module, validating(), 1, |words| listing(words).contains(" 42\n"));
    assert!(!has(Op::Store)(search.best()), "{}", listing(search.best()));
}

#[test]
fn only_the_target_function_changes() {
    let input = lights();
    let before = listing(&input);
    let module = Module::parse(&input).unwrap();
    let target = module.insts().rfind(|inst| inst.op() == Op::Function).unwrap().result_id();
    let outside = &before[..before.find(&format!("%{target} = OpFunction ")).unwrap()];
    let options = Options { target_function: Some(target), ..validating() };
    let search = run(&input, options, 1, |words| {
        let after = listing(words);
        let lines: HashSet<&str> = after.lines().collect();
        let is_mention = |line: &&str| line.starts_with("OpName") || line.starts_with("OpDecorate");
        assert!(outside.lines().filter(|line| !is_mention(line)).all(|line| lines.contains(line)));
        random(3)(words)
    });
    assert!(search.best().len() < input.len());
    let missing = Search::new(&input, Options { target_function: Some(1), ..validating() });
    assert!(matches!(missing, Err(Error::NoSuchFunction(1))));
}

#[test]
fn a_division_stays_defined_only_if_asked() {
    let body = "%x = OpLoad %uint %out
        %divisor = OpBitwiseOr %uint %x %seven
        %quotient = OpUDiv %uint %seven %divisor
        OpStore %out %quotient";
    let is_defined = |words: &[u32]| {
        !has(Op::Undef)(words)
            && spirula_exec::check_defined(words, &[0], &Default::default()).is_ok()
    };
    for keep_defined in [false, true] {
        let mut all_defined = true;
        run(&shader("", body), Options { keep_defined, ..validating() }, 1, |words| {
            all_defined &= is_defined(words);
            has(Op::UDiv)(words) && has(Op::Store)(words)
        });
        assert_eq!(all_defined, keep_defined);
    }
}

#[test]
fn an_undefined_input_cannot_be_kept_defined() {
    let module = shader("", "%quotient = OpUDiv %uint %seven %zero\nOpStore %out %quotient");
    let search = Search::new(&module, Options { keep_defined: true, ..validating() });
    assert!(matches!(search, Err(Error::Undefined(_))));
}

#[test]
fn an_invalid_module_is_reduced_only_without_validation() {
    let module = shader("", "%bad = OpFAdd %uint %seven %seven\nOpStore %out %bad");
    assert!(matches!(Search::new(&module, validating()), Err(Error::Invalid(_))));
    let search = run(&module, Options::default(), 1, has(Op::FAdd));
    assert!(search.instructions() <= 12, "{}", listing(search.best()));
}

#[test]
fn an_unknown_opcode_is_singled_out() {
    const UNKNOWN: u32 = 0x0001_fff0;
    let mut module = shader("", "");
    module.insert(module.len() - 2, UNKNOWN);
    let search = run(&module, Options::default(), 1, |words| words.contains(&UNKNOWN));
    assert_eq!(search.best()[5..], [UNKNOWN]);
}

/// Swaps and drops whole instructions, so that the module decodes but makes no sense.
#[test]
fn no_layout_causes_a_panic() {
    let input = lights();
    let module = Module::parse(&input).unwrap();
    for seed in 1..6 {
        let mut insts: Vec<&[u32]> = module.insts().map(|inst| inst.words()).collect();
        let first = module.insts().position(|inst| inst.op() == Op::Function).unwrap();
        for at in (first..insts.len()).step_by(5 + seed) {
            let other = first + (at * 31 * seed) % (insts.len() - first);
            insts.swap(at, other);
        }
        let words = [&input[..5], &insts.concat()].concat();
        let options = Options { step_limit: Some(60), ..Options::default() };
        assert!(run(&words, options, 1, random(seed as u64)).best().len() < words.len());
    }
}
