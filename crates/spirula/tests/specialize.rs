//! Variants of one module.

use spirula::{ErrorKind, Number, OptimizeOptions, SpecKey, Specializer};
use {Number::*, SpecKey::*};

/// Validates each variant, and compares it with the module.
fn specializer() -> Specializer {
    let module = spirula::assemble(include_str!("uber.spvasm"), &Default::default()).unwrap();
    let mut options = OptimizeOptions::performance();
    (options.verify, options.validate_after_all) = (true, true);
    Specializer::new(&module, &options).unwrap()
}

fn text(words: &[u32]) -> String {
    spirula::disassemble(words, &Default::default()).unwrap()
}

fn written(words: &[u32]) -> String {
    let output = &spirula::run(words, &Default::default()).unwrap().outputs[0];
    format!("{} = {}", output.name, output.value.unwrap())
}

#[test]
fn constants_are_listed_with_their_defaults() {
    let listed: Vec<_> =
        specializer().constants().map(|it| (it.id, it.width, it.default)).collect();
    let expected =
        [(1, Bool(true)), (32, Unsigned(4)), (64, Signed(-5)), (16, Float(1.5)), (32, Unsigned(1))];
    assert_eq!(
        listed,
        (0..).zip(expected).map(|(id, it)| (Some(id), it.0, it.1)).collect::<Vec<_>>()
    );
}

#[test]
fn a_value_that_makes_the_module_invalid_is_refused() {
    let text = "OpCapability Shader\nOpCapability Linkage\nOpCapability LongVectorEXT
        OpExtension \"SPV_EXT_long_vector\"\nOpMemoryModel Logical GLSL450
        OpDecorate %length SpecId 0\nOpDecorate %kept LinkageAttributes \"kept\" Export
        %uint = OpTypeInt 32 0\n%length = OpSpecConstant %uint 0
        %vector = OpTypeVectorIdEXT %uint %length\n%pointer = OpTypePointer Private %vector
        %kept = OpVariable %pointer Private";
    let module = spirula::assemble(text, &Default::default()).unwrap();
    let specializer = Specializer::new(&module, &Default::default()).unwrap();
    assert!(specializer.specialize(&[(Id(0), Unsigned(8))]).is_ok());
    let freeze = OptimizeOptions::with_passes(["--freeze-spec-const", "-O"]).unwrap();
    for (error, kind) in [
        (specializer.specialize(&[]).unwrap_err(), ErrorKind::BadOption),
        (spirula::optimize(&module, &freeze).unwrap_err(), ErrorKind::Unsupported),
    ] {
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.to_string().contains("invalid with these values"), "{error}");
    }
}

#[test]
fn values_go_by_id_or_name_and_the_rest_take_their_defaults() {
    let specializer = specializer();
    assert_eq!(written(&specializer.specialize(&[]).unwrap()), "dst.0[4] = -10");
    let values =
        [(Name("doubled"), Bool(false)), (Id(2), Signed(1 << 40)), (Name("gain"), Float(2.0))];
    let variant = specializer.specialize(&values).unwrap();
    assert_eq!(written(&variant), "dst.0[4] = 1099511627776");
    for gone in ["OpSpecConstant", "SpecId", "OpBranch", "OpIAdd"] {
        assert!(!text(&variant).contains(gone), "{}", text(&variant));
    }
}

#[test]
fn array_lengths_and_workgroup_sizes_follow() {
    let variant = specializer().specialize(&[(Id(1), Unsigned(9)), (Id(4), Bits(8))]).unwrap();
    for wanted in ["OpTypeArray %long %uint_10", "LocalSize 8 1 1"] {
        assert!(text(&variant).contains(wanted), "{}", text(&variant));
    }
}

#[test]
fn a_partial_variant_can_be_specialized_further() {
    let partial = specializer().specialize_partly(&[(Id(0), Bool(false))]).unwrap();
    let further = Specializer::new(&partial, &Default::default()).unwrap();
    assert_eq!(further.constants().filter_map(|it| it.id).collect::<Vec<_>>(), [1, 2, 3, 4]);
    assert_eq!(written(&further.specialize(&[(Id(1), Unsigned(2))]).unwrap()), "dst.0[2] = -5");
}

#[test]
fn bad_values_are_refused() {
    let specializer = specializer();
    for (value, message) in [
        ((Id(9), Bool(true)), "SpecId 9"),
        ((Name("absent"), Bool(true)), "\"absent\""),
        ((Id(0), Unsigned(2)), "not true or false"),
        ((Id(1), Signed(-1)), "negative"),
        ((Id(1), Float(0.5)), "0.5"),
        ((Id(1), Unsigned(u32::MAX.into())), "the length 0"),
        ((Id(4), Unsigned(0)), "workgroup size"),
    ] {
        let error = specializer.specialize(&[value]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadOption);
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn threads_share_a_specializer() {
    let specializer = &specializer();
    let variant = |count| specializer.specialize(&[(Id(1), Unsigned(count))]).unwrap();
    std::thread::scope(|scope| {
        let threads = [1, 2, 3].map(|count| (count, scope.spawn(move || variant(count))));
        for (count, thread) in threads {
            assert_eq!(thread.join().unwrap(), variant(count));
        }
    });
}

#[test]
fn loops_with_fixed_bounds_are_unrolled_on_request() {
    let module = spirula::assemble(include_str!("rows.spvasm"), &Default::default()).unwrap();
    let mut options = OptimizeOptions::performance();
    options.verify = true;
    let plain = Specializer::new(&module, &options).unwrap();
    let values = [(Id(0), Unsigned(3))];
    assert!(text(&plain.specialize(&values).unwrap()).contains("OpLoopMerge"));
    let unrolling = plain.with_unrolling();
    let unrolled = text(&unrolling.specialize(&values).unwrap());
    assert!(!unrolled.contains("OpLoopMerge"));
    assert_eq!(unrolled.matches("OpStore").count(), 6);
    assert!(text(&unrolling.specialize_partly(&[]).unwrap()).contains("OpLoopMerge"));
}
