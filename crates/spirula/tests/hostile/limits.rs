//! The limits in `docs/limits.md`: what is at a limit works, and what is past one is refused by name.

use crate::{extremes, on_small_stack};
use spirula::{ErrorKind, OptimizeOptions, Optimized, Pass, RunLimits, Verdict, VerifyOptions};

/// Valid modules. A function that recursed once for each of 3,000 links would overflow the stack.
fn at_the_limits() -> [(&'static str, Vec<u32>); 12] {
    [
        ("nested structs", extremes::nested_structs(255)),
        ("nested arrays", extremes::nested_arrays(1023)),
        ("nested arrays in a buffer", extremes::nested_arrays_in_buffer(1020)),
        ("doubling structs", extremes::doubling_structs(60)),
        ("long array", extremes::long_array(u32::MAX)),
        ("nested ifs", extremes::nested_ifs(1023)),
        ("nested loops", extremes::nested_loops(100, 2)),
        ("endless loop", extremes::nested_loops(1, u32::MAX)),
        ("nested calls", extremes::nested_calls(3000, 1)),
        ("doubling calls", extremes::nested_calls(60, 2)),
        ("long chains", extremes::long_chains(3000)),
        ("sparse ids", extremes::sparse_ids(0x3f_ffff)),
    ]
}

fn optimize(module: &[u32], flag: &str) -> spirula::Result<Optimized> {
    spirula::optimize(module, &OptimizeOptions::with_passes([flag])?)
}

#[test]
fn the_recipes_take_what_is_at_a_limit_on_a_small_stack() {
    let (mut options, mut limits) = (VerifyOptions::default(), RunLimits::default());
    (limits.steps, limits.memory_bytes) = (100_000, 1 << 24);
    (options.seeds, options.limits) = (1, limits);
    for (name, module) in at_the_limits() {
        on_small_stack(name, || {
            spirula::disassemble(&module, &Default::default()).unwrap();
            for flag in ["-O", "-Os"] {
                let words = optimize(&module, flag).unwrap().words;
                spirula::validate(&words, &Default::default()).unwrap();
                let verdict = spirula::verify(&module, &words, &options).unwrap().verdict;
                assert!(!matches!(verdict, Verdict::Differs(_)), "{flag}: {verdict:?}");
            }
        });
    }
}

#[test]
fn every_pass_takes_or_refuses_what_is_at_a_limit_on_a_small_stack() {
    let with_value =
        |flag| ["", "=2"].iter().find_map(|value| format!("{flag}{value}").parse::<Pass>().ok());
    for (name, module) in at_the_limits() {
        for pass in Pass::all().filter_map(|pass| with_value(pass.flag)) {
            let mut options = OptimizeOptions::default();
            (options.passes, options.validate_input) = (vec![pass.clone()], false);
            on_small_stack(&format!("{name}, {pass}"), || {
                match spirula::optimize(&module, &options) {
                    Ok(optimized) if optimized.words == module => {}
                    Ok(optimized) => {
                        spirula::validate(&optimized.words, &Default::default()).unwrap()
                    }
                    Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}"),
                }
            });
        }
    }
}

#[test]
fn what_is_past_a_limit_is_refused_by_name() {
    for (limit, module) in [
        ("4194303", extremes::sparse_ids(0x40_0000)),
        ("4194303", extremes::sparse_ids(u32::MAX)),
        ("255", extremes::nested_structs(256)),
        ("1024", extremes::nested_arrays(1024)),
        ("1024", extremes::nested_arrays(3000)),
        ("1023", extremes::nested_ifs(1024)),
        ("4194304", extremes::decoration_group(2100)),
    ] {
        on_small_stack(limit, || {
            let message = optimize(&module, "-O").unwrap_err().to_string();
            assert!(message.contains("limit") && message.contains(limit), "{message}");
        });
    }
}

#[test]
fn growth_stops_with_a_warning() {
    for (flag, module) in [
        ("--inline-entry-points-exhaustive", extremes::nested_calls(60, 2)),
        ("--loop-unroll", extremes::nested_loops(1, 1_000_000)),
        ("--loop-unroll", extremes::nested_loops(30, 4)),
    ] {
        let optimized = optimize(&module, flag).unwrap();
        assert!(!optimized.warnings.is_empty(), "{flag}");
        assert!(optimized.words.len() < 1 << 24, "{flag}");
    }
}

#[test]
fn what_passes_cannot_hold_is_refused_without_validation() {
    let function = "%bool = OpTypeBool\n%true = OpConstantTrue %bool\n%type = OpTypeFunction %bool
        %f = OpFunction %bool None %type\n%entry = OpLabel
        OpSelectionMerge %end None\nOpBranchConditional %true %then %end
        %then = OpLabel\n%not = OpLogicalNot %bool %true\nOpBranch %end
        %end = OpLabel\nOpReturnValue %not\nOpFunctionEnd";
    let vector = "%float = OpTypeFloat 32\n%vector = OpTypeVector %float 2147483648";
    for (text, cause) in [(function, "does not dominate"), (vector, "65535 components")] {
        let text = format!("OpCapability Shader\nOpMemoryModel Logical GLSL450\n{text}");
        let mut options = OptimizeOptions::performance();
        options.validate_input = false;
        let module = spirula::assemble(&text, &Default::default()).unwrap();
        let message = spirula::optimize(&module, &options).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
