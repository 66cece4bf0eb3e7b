//! A limit stops a pass, never the run: each boundary of "Where a pass stops" in `docs/limits.md`.
//! `optimize` validates each result, under the limits that it is given.

use crate::extremes::{self, lines, shader};
use spirula::{OptimizeOptions, Optimized, ValidateOptions};

fn options(flags: &str, limit: Option<String>) -> OptimizeOptions {
    let mut options = OptimizeOptions::with_passes(flags.split(' ')).unwrap();
    if let Some(limit) = limit {
        options.validator = ValidateOptions::default().with_flag(&limit).unwrap();
    }
    options
}

fn run(module: &[u32], flags: &str) -> Optimized {
    spirula::optimize(module, &options(flags, None)).unwrap()
}

fn count(words: &[u32], text: &str) -> usize {
    spirula::disassemble(words, &Default::default()).unwrap().matches(text).count()
}

fn warns(result: &Optimized, text: &str) -> bool {
    result.warnings.iter().any(|warning| warning.message.contains(text))
}

/// A hinted loop in three ifs, with an invariant branch and one on its counter, then a call and a
/// return. The deepest blocks lie in five constructs, and those of the callee would in six.
fn deep_loop() -> Vec<u32> {
    let open = lines(3, |n, _| {
        format!(
            "OpSelectionMerge %end{n} None\nOpBranchConditional %test %then{n} %end{n}
            %then{n} = OpLabel"
        )
    });
    let store_if = |name: &str, test: &str| {
        format!(
            "OpSelectionMerge %join{name} None\nOpBranchConditional {test} %do{name} %join{name}
            %do{name} = OpLabel\nOpStore %slot %i\nOpBranch %join{name}\n%join{name} = OpLabel"
        )
    };
    let body = format!(
        "{open}OpBranch %head\n%head = OpLabel\n%i = OpPhi %uint %zero %then3 %next %latch
        %more = OpULessThan %bool %i %trips\nOpLoopMerge %exit %latch Unroll
        OpBranchConditional %more %body %exit\n%body = OpLabel\n%first = OpIEqual %bool %i %zero
        {}\n{}\nOpBranch %latch\n%latch = OpLabel\n%next = OpIAdd %uint %i %one\nOpBranch %head
        %exit = OpLabel\n%call = OpFunctionCall %void %f\nOpReturn
        %end3 = OpLabel\nOpBranch %end2\n%end2 = OpLabel\nOpBranch %end1\n%end1 = OpLabel",
        store_if("Fixed", "%test"),
        store_if("First", "%first"),
    );
    let open = lines(3, |n, _| {
        format!(
            "OpSelectionMerge %m{n} None\nOpBranchConditional %open %b{n} %m{n}\n%b{n} = OpLabel"
        )
    });
    let close = lines(3, |_, n| format!("OpBranch %m{0}\n%m{0} = OpLabel", 3 - n));
    let callee = format!(
        "%f = OpFunction %void None %action\n%b0 = OpLabel\n{open}{close}OpReturn\nOpFunctionEnd"
    );
    shader("%trips = OpConstant %uint 8\n%open = OpSpecConstantTrue %bool", "", &body, &callee)
}

#[test]
fn nesting_stops_a_pass_exactly_at_the_limit() {
    let module = deep_loop();
    for (flag, needed) in [
        ("--inline-entry-points-exhaustive", 6),
        ("--merge-return", 6),
        ("--loop-unswitch", 7),
        ("--loop-peeling", 7),
        ("--loop-unroll", 7),
        ("--loop-unroll-partial=2", 7),
    ] {
        let acts_under = |limit: u32| {
            let limit = format!("--max-control-flow-nesting-depth={limit}");
            spirula::optimize(&module, &options(flag, Some(limit))).unwrap().words != module
        };
        assert!(acts_under(needed) && !acts_under(needed - 1), "{flag}");
    }
}

#[test]
fn hoisting_adds_no_entry_test_past_the_limit_on_nesting() {
    let body = "OpBranch %head\n%head = OpLabel\n%i = OpPhi %uint %zero %entry %next %latch
        %more = OpULessThan %bool %i %x\nOpLoopMerge %exit %latch None
        OpBranchConditional %more %latch %exit\n%latch = OpLabel
        %at = OpAccessChain %to_slot %other %zero\n%step = OpLoad %uint %at
        %next = OpIAdd %uint %i %step\nOpBranch %head
        %exit = OpLabel\nOpStore %slot %i";
    let bindings = "OpDecorate %other DescriptorSet 0\nOpDecorate %other Binding 1";
    let other = "%other = OpVariable %to_Buffer StorageBuffer";
    let module = extremes::decorated_shader(bindings, other, "", body, "");
    let tests_under = |limit: u32| {
        let limit = Some(format!("--max-control-flow-nesting-depth={limit}"));
        let result = spirula::optimize(&module, &options("--loop-invariant-code-motion", limit));
        count(&result.unwrap().words, "OpSelectionMerge")
    };
    assert_eq!([1, 2, 3].map(tests_under), [0, 0, 1]);
}

/// A hinted loop with `breaks` breaks besides its test, whose counter is used afterwards.
fn many_breaks(trips: u32, breaks: u32) -> Vec<u32> {
    let tests = lines(breaks, |n, _| {
        format!(
            "%v{n} = OpLoad %uint %slot\n%hit{n} = OpIEqual %bool %v{n} %i
            OpBranchConditional %hit{n} %exit %on{n}\n%on{n} = OpLabel"
        )
    });
    let body = format!(
        "OpBranch %head\n%head = OpLabel\n%i = OpPhi %uint %zero %entry %next %latch
        %more = OpULessThan %bool %i %trips\nOpLoopMerge %exit %latch Unroll
        OpBranchConditional %more %body %exit\n%body = OpLabel\n{tests}OpBranch %latch
        %latch = OpLabel\n%next = OpIAdd %uint %i %one\nOpBranch %head
        %exit = OpLabel\nOpStore %slot %i"
    );
    shader(&format!("%trips = OpConstant %uint {trips}"), "", &body, "")
}

#[test]
fn a_loop_stays_if_no_phi_could_hold_its_ways_out() {
    let result = run(&many_breaks(2048, 16), "--loop-unroll");
    assert!(warns(&result, "over 32766 ways out"), "{:?}", result.warnings);
    assert_eq!(count(&result.words, "OpLoopMerge"), 1);
    assert_eq!(count(&run(&many_breaks(8, 16), "--loop-unroll").words, "OpLoopMerge"), 0);
}

#[test]
fn a_phi_with_too_many_inputs_becomes_a_variable() {
    let exits = lines(32_766, |n, _| {
        let store = if n <= 2 { "OpStore %local %x\n" } else { "" };
        format!("OpBranchConditional %test %exit %on{n}\n%on{n} = OpLabel\n{store}")
    });
    let body = format!(
        "OpSelectionMerge %exit None\nOpSwitch %zero %body\n%body = OpLabel\n{exits}OpBranch %exit
        %exit = OpLabel\n%y = OpLoad %uint %local\nOpStore %slot %y"
    );
    let module = shader("", "%local = OpVariable %to_local Function %one", &body, "");
    let words = run(&module, "--ssa-rewrite").words;
    assert_eq!((count(&words, "OpPhi"), count(&words, "OpStore")), (0, 32_768));
}

/// The budget follows the free ids, which makes it small enough to spend quickly.
#[test]
fn all_passes_and_functions_share_one_budget() {
    let cases = [
        ("-O", extremes::nested_calls(20, 2)),
        ("-O", extremes::nested_loops(12, 4)),
        ("--loop-unroll --loop-unroll-partial=4 --loop-unroll", extremes::nested_loops(12, 4)),
    ];
    for (flags, module) in cases {
        let mut options = options(flags, None);
        (options.max_id_bound, options.loop_unroll_threshold) = (5000, u32::MAX);
        let result = spirula::optimize(&module, &options).unwrap();
        assert!(warns(&result, "as much as its budget allows"), "{flags}: {:?}", result.warnings);
        assert!(result.words[3] <= 5000 && result.words.len() > 2 * module.len(), "{flags}");
    }
}

#[test]
fn calls_that_cannot_all_go_do_not_spend_the_budget() {
    let module = extremes::nested_calls(40, 2);
    let result = run(&module, "-O");
    assert!(warns(&result, "some calls stay"), "{:?}", result.warnings);
    assert!(result.words.len() < 20 * module.len(), "{}", result.words.len());
    // These grow far more than that, but fit.
    let result = run(&extremes::nested_calls(11, 2), "-O");
    assert_eq!((count(&result.words, "OpFunctionCall"), result.warnings.len()), (0, 0));
}

#[test]
fn calls_that_cleaning_removes_do_not_ration_inlining() {
    // Each function calls the one before twice, and uses only the first result.
    let function = |n: u32, body: String| {
        format!(
            "%f{n} = OpFunction %uint None %unary\n%a{n} = OpFunctionParameter %uint
            %start{n} = OpLabel\n{body}\nOpReturnValue %r{n}\nOpFunctionEnd"
        )
    };
    let leaf = function(0, "%r0 = OpIMul %uint %a0 %a0".to_owned());
    let callers = lines(60, |n, callee| {
        let call = format!("OpFunctionCall %uint %f{callee} %a{n}");
        let body = format!("%c{n} = {call}\n%d{n} = {call}\n%r{n} = OpIMul %uint %c{n} %c{n}");
        function(n, body)
    });
    let body = "%y = OpFunctionCall %uint %f60 %x\nOpStore %slot %y";
    let result = run(&shader("", "", body, &format!("{leaf}\n{callers}")), "-O");
    assert_eq!((count(&result.words, "OpFunctionCall"), result.warnings.len()), (0, 0));
}

#[test]
fn splitting_is_refused_exactly_past_the_limit_on_global_variables() {
    let text = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        OpDecorate %all DescriptorSet 0\nOpDecorate %all Binding 0
        %uint = OpTypeInt 32 0\n%five = OpConstant %uint 5\n%sampler = OpTypeSampler
        %array = OpTypeArray %sampler %five\n%pointer = OpTypePointer UniformConstant %array
        %all = OpVariable %pointer UniformConstant";
    let module = spirula::assemble(text, &Default::default()).unwrap();
    let split = |limit: u32| {
        let limit = format!("--max-global-variables={limit}");
        let mut options = options("--descriptor-scalar-replacement", Some(limit));
        options.preserve_bindings = true;
        spirula::optimize(&module, &options)
    };
    assert_eq!(count(&split(5).unwrap().words, "OpVariable"), 5);
    let error = split(4).unwrap_err().to_string();
    assert!(error.contains("would have 5 global variables"), "{error}");
}

#[test]
fn inlining_stops_exactly_at_the_limit_on_variables() {
    let callee = "%f = OpFunction %void None %action\n%start = OpLabel
        %a = OpVariable %to_local Function\n%b = OpVariable %to_local Function
        OpReturn\nOpFunctionEnd";
    let calls = lines(3, |n, _| format!("%call{n} = OpFunctionCall %void %f"));
    let module = shader("", "", &calls, callee);
    for (limit, left) in [(6, 0), (5, 1)] {
        let limit = Some(format!("--max-local-variables={limit}"));
        let options = options("--inline-entry-points-exhaustive", limit);
        let result = spirula::optimize(&module, &options).unwrap();
        assert_eq!(count(&result.words, "OpFunctionCall"), left);
    }
}

/// A local struct that is filled member by member, and copied whole to another, which is read.
/// `first` is the type of its first member, with the instructions that set and use that.
fn copied_struct(members: u32, globals: &str, [first, set, get]: [&str; 3]) -> Vec<u32> {
    let globals = format!(
        "{globals}\n%S = OpTypeStruct {first}{}\n%to_S = OpTypePointer Function %S
        %to_first = OpTypePointer Function {first}\n{}",
        " %uint".repeat(members as usize),
        lines(members, |n, _| format!("%c{n} = OpConstant %uint {n}")),
    );
    let fill = lines(members, |n, _| {
        format!("%p{n} = OpAccessChain %to_local %a %c{n}\nOpStore %p{n} %x")
    });
    let body = format!(
        "%in = OpAccessChain %to_first %a %zero\n{set}\n{fill}%whole = OpLoad %S %a\nOpStore %b %whole
        %out = OpAccessChain %to_first %b %zero\n{get}
        %last = OpAccessChain %to_local %b %c{members}\n%y = OpLoad %uint %last\nOpStore %slot %y"
    );
    shader(&globals, "%a = OpVariable %to_S Function\n%b = OpVariable %to_S Function", &body, "")
}

#[test]
fn a_struct_of_any_length_becomes_values() {
    for members in [100, 1100] {
        let module = copied_struct(members, "", ["%uint", "OpStore %in %one", ""]);
        assert_eq!(count(&run(&module, "-O").words, "OpTypePointer Function"), 0);
    }
}

#[test]
fn legalization_splits_whatever_holds_a_resource() {
    // Beside the image lies an array that is far too large to split.
    let globals = "%Image = OpTypeImage %uint 2D 0 0 0 2 R32ui
        %to_Image = OpTypePointer UniformConstant %Image\n%image = OpVariable %to_Image UniformConstant
        %to_local_Image = OpTypePointer Function %Image\n%many = OpConstant %uint 100000
        %Array = OpTypeArray %uint %many\n%Inner = OpTypeStruct %Image %Array
        %pair = OpTypeVector %uint 2\n%origin = OpConstantNull %pair";
    let set = "%handle = OpLoad %Image %image\n%home = OpAccessChain %to_local_Image %in %zero
        OpStore %home %handle";
    let get = "%copy = OpAccessChain %to_local_Image %out %zero\n%found = OpLoad %Image %copy
        OpImageWrite %found %origin %x";
    let module = copied_struct(120, globals, ["%Inner", set, get]);
    let words = run(&module, "--legalize-hlsl").words;
    assert_eq!((count(&words, "OpImageWrite"), count(&words, "OpTypePointer Function")), (1, 0));
}
