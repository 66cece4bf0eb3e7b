//! Rounding, special values, and the instructions over whole vectors.

use spirula_scalar::*;
use spirula_spirv::{Glsl, Op};

fn float(value: f32) -> Scalar {
    Scalar::new(Type::F32, value.to_bits().into())
}

fn floats(values: &[f32]) -> Scalars {
    values.iter().map(|&value| float(value)).collect()
}

#[test]
fn every_half_round_trips_and_ties_go_to_even() {
    assert_eq!([0x3c00, 0x7bff, 1].map(f64_from_f16), [1.0, 65504.0, 1.0 / 16_777_216.0]);
    for bits in 0..0x7c00u16 {
        let value = f64_from_f16(bits);
        let next = if bits == 0x7bff { 65536.0 } else { f64_from_f16(bits + 1) };
        let middle = (value + next) / 2.0;
        assert_eq!([value, -value].map(f16_from_f64), [bits, bits | 0x8000]);
        let near = [middle.next_down(), middle, middle.next_up()];
        assert_eq!(near.map(f16_from_f64), [bits, bits + bits % 2, bits + 1]);
    }
}

#[test]
fn arithmetic_equals_single_precision() {
    let values = || (0..300u32).map(|n| f32::from_bits(n.wrapping_mul(0x9e37_79b9)));
    for (x, y) in values().flat_map(|x| values().map(move |y| (x, y))) {
        for (op, value) in [(Op::FAdd, x + y), (Op::FMul, x * y), (Op::FDiv, x / y)] {
            let expected = if value.is_nan() { f32::from_bits(0x7fc0_0000) } else { value };
            assert_eq!(eval(op, Type::F32, &floats(&[x, y])), Ok(float(expected)));
        }
    }
}

#[test]
fn conversions_know_their_range() {
    let to_byte = |op, x| eval(op, Type::I8, &[float(x)]).map(|value| value.bits).ok();
    let signed = [-129.0, -128.9, 127.9, 128.0, f32::NAN].map(|x| to_byte(Op::ConvertFToS, x));
    assert_eq!(signed, [None, Some(128), Some(127), None, None]);
    let unsigned = [-1.0, -0.9, 255.9, 256.0].map(|x| to_byte(Op::ConvertFToU, x));
    assert_eq!(unsigned, [None, Some(0), Some(255), None]);
    let just_above_a_tie = Scalar::new(Type::I64, (1 << 60) + (1 << 36) + 1);
    let rounded_up = float(((1u64 << 60) + (1 << 37)) as f32);
    assert_eq!(eval(Op::ConvertUToF, Type::F32, &[just_above_a_tie]), Ok(rounded_up));
    assert_eq!(eval(Op::QuantizeToF16, Type::F32, &[float(-1e-6)]), Ok(float(-0.0)));
}

#[test]
fn special_cases() {
    assert_eq!(eval(Op::FMod, Type::F32, &floats(&[-1.0, 3.0])), Ok(float(2.0)));
    assert_eq!(eval(Op::FRem, Type::F32, &floats(&[-1.0, 3.0])), Ok(float(-1.0)));
    let glsl = |op, args: &[f32]| eval_glsl(op, Type::F32, &floats(args));
    assert_eq!(glsl(Glsl::NMax, &[f32::NAN, 2.0]), Ok(float(2.0)));
    assert_eq!(glsl(Glsl::FMax, &[f32::NAN, 2.0]), Err(Fault::UndefinedValue));
    assert_eq!(glsl(Glsl::Pow, &[-2.0, 2.0]), Err(Fault::UndefinedValue));
    assert_eq!(glsl(Glsl::SmoothStep, &[0.0, 4.0, 1.0]), Ok(float(0.15625)));
    assert_eq!(glsl(Glsl::Length, &[1.0]), Err(Fault::NotHandled));
    let parts = eval_glsl_pair(Glsl::Frexp, Type::I32, float(12.0));
    assert_eq!(parts, Ok([float(0.75), Scalar::new(Type::I32, 4)]));
}

#[test]
fn matrices_are_column_major() {
    let m = floats(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let product = |op, count, a: &[Scalar], b: &[Scalar]| eval_whole(op, Type::F32, count, &[a, b]);
    let (two, three) = (floats(&[1.0, 10.0]), floats(&[1.0, 10.0, 100.0]));
    assert_eq!(product(Op::MatrixTimesVector, 2, &m, &three), Ok(floats(&[531.0, 642.0])));
    assert_eq!(product(Op::VectorTimesMatrix, 3, &two, &m), Ok(floats(&[21.0, 43.0, 65.0])));
    assert_eq!(product(Op::MatrixTimesMatrix, 4, &m, &m), Ok(floats(&[22.0, 28.0, 49.0, 64.0])));
    assert_eq!(product(Op::OuterProduct, 4, &two, &m[..2]), Ok(floats(&[1.0, 10.0, 2.0, 20.0])));
    let square = floats(&[1.0, 2.0, 3.0, 0.0, 1.0, 4.0, 5.0, 6.0, 0.0]);
    let inverse = floats(&[-24.0, 18.0, 5.0, 20.0, -15.0, -4.0, -5.0, 4.0, 1.0]);
    assert_eq!(eval_glsl_whole(Glsl::MatrixInverse, Type::F32, 9, &[&square]), Ok(inverse));
}

#[test]
fn packing_puts_the_first_component_lowest() {
    let vector = floats(&[1.0, -2.0, 0.0, 0.25]);
    let packed = eval_glsl_whole(Glsl::PackSnorm4x8, Type::I32, 1, &[&vector]).unwrap();
    assert_eq!(packed[0].bits, 0x2000_817f);
    let halves = [Scalar::new(Type::I32, 0xc000_3c00)];
    let unpacked = eval_glsl_whole(Glsl::UnpackHalf2x16, Type::F32, 2, &[&halves]);
    assert_eq!(unpacked, Ok(floats(&[1.0, -2.0])));
}
