//! The encoded float types, and conversions that round otherwise or saturate.

use spirula_scalar::*;
use spirula_spirv::{FPRoundingMode as Mode, Op};

fn value(ty: Type, bits: u64) -> f64 {
    Scalar::new(ty, bits).to_f64()
}

fn bits(ty: Type, value: f64) -> u64 {
    Scalar::from_f64(ty, value).bits
}

#[test]
fn every_code_round_trips_and_ties_go_to_even() {
    for (ty, last, smallest, largest) in [
        (Type::BF16, 0x7f7f, f64::from(f32::from_bits(1 << 16)), f32::from_bits(0x7f7f << 16)),
        (Type::E4M3, 0x7e, 1.0 / 512.0, 448.0),
        (Type::E5M2, 0x7b, 1.0 / 65536.0, 57344.0),
        (Type::E2M3, 0x1f, 0.125, 7.5),
        (Type::E3M2, 0x1f, 0.0625, 28.0),
        (Type::E2M1, 0x7, 0.5, 6.0),
    ] {
        assert_eq!([1, last].map(|code| value(ty, code)), [smallest, largest.into()], "{ty:?}");
        for code in 0..last {
            let (x, next) = (value(ty, code), value(ty, code + 1));
            let middle = (x + next) / 2.0;
            let found = [x, -x, middle.next_down(), middle, middle.next_up()].map(|x| bits(ty, x));
            assert_eq!(found, [code, code | ty.sign_bit(), code, code + code % 2, code + 1]);
        }
    }
}

#[test]
fn an_overflow_depends_on_what_the_type_can_hold() {
    let converted = |ty, x| value(ty, bits(ty, x));
    assert_eq!(converted(Type::BF16, 1e39), f64::INFINITY);
    assert_eq!(converted(Type::E5M2, -1e5), f64::NEG_INFINITY);
    assert!(converted(Type::E4M3, 500.0).is_nan() && converted(Type::E5M2, f64::NAN).is_nan());
    assert_eq!(converted(Type::E2M1, f64::INFINITY), 6.0);
    assert_eq!([0.25, 2.9, 3.1].map(|x| bits(Type::E8M0, x)), [125, 128, 129]);
    assert_eq!([-0.5, 5.0].map(|x| converted(Type::MxInt8, x)), [-0.5, 127.0 / 64.0]);
    let saturating = Conversion { rounding: None, saturates: true };
    let large = Scalar::from_f64(Type::F32, f64::NEG_INFINITY);
    assert_eq!(saturating.eval(Op::FConvert, Type::E4M3, large).unwrap().to_f64(), -448.0);
}

#[test]
fn conversions_round_as_they_are_told() {
    let in_each_mode = |op, ty: Type, a| {
        [Mode::RTE, Mode::RTZ, Mode::RTP, Mode::RTN].map(|mode| {
            let result = Conversion { rounding: Some(mode), saturates: false }.eval(op, ty, a);
            result.map(|x| if ty.is_int() { x.signed() as f64 } else { x.to_f64() }).unwrap()
        })
    };
    let float = |x| Scalar::from_f64(Type::F32, x);
    assert_eq!(in_each_mode(Op::ConvertFToS, Type::I32, float(-1.5)), [-2.0, -1.0, -1.0, -2.0]);
    let half = |x| in_each_mode(Op::FConvert, Type::F16, float(x));
    assert_eq!(half(-2049.5), [-2050.0, -2048.0, -2048.0, -2050.0]);
    assert_eq!(half(1e6), [f64::INFINITY, 65504.0, f64::INFINITY, 65504.0]);
    assert_eq!(half(1e-20), [0.0, 0.0, 1.0 / 16_777_216.0, 0.0]);
    let (odd, even) = (Scalar::new(Type::I64, (1 << 60) + 1), (1u64 << 60) as f64);
    assert_eq!(in_each_mode(Op::ConvertUToF, Type::F64, odd), [even, even, even.next_up(), even]);
}

#[test]
fn saturated_integers_stay_in_range() {
    let saturated = |op, a| Conversion { rounding: None, saturates: true }.eval(op, Type::I8, a);
    let byte = |bits| Ok(Scalar::new(Type::I8, bits));
    assert_eq!(saturated(Op::SConvert, Scalar::new(Type::I32, -300i64 as u64)), byte(0x80));
    assert_eq!(saturated(Op::UConvert, Scalar::new(Type::I32, 300)), byte(0xff));
    assert_eq!(saturated(Op::ConvertFToU, Scalar::from_f64(Type::F32, -4.0)), byte(0));
    assert_eq!(saturated(Op::ConvertFToS, Scalar::from_f64(Type::F32, f64::NAN)), byte(0));
}

#[test]
fn a_field_of_a_byte_is_a_small_float() {
    let field = |offset| {
        let operands = [Scalar::new(Type::I8, 0xd3), Scalar::new(Type::I32, offset)];
        eval(Op::BitcastExtractEXT, Type::E2M1, &operands).map(Scalar::to_f64)
    };
    assert_eq!([0, 4, 5].map(field), [Ok(1.5), Ok(-3.0), Err(Fault::UndefinedValue)]);
}

#[test]
fn a_mixed_dot_product_has_the_precision_of_its_result() {
    let halves = [2048.0, 1.0].map(|x| Scalar::from_f64(Type::F16, x));
    let sum = [Scalar::from_f64(Type::F32, 0.5)];
    let result = eval_whole(Op::FDot2MixAcc32VALVE, Type::F32, 1, &[&halves, &halves, &sum]);
    assert_eq!(result.unwrap()[0].to_f64(), 4_194_305.5);
}
