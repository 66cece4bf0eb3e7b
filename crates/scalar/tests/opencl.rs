//! OpenCL.std, on values that were worked out from its specification.

use spirula_scalar::*;
use spirula_spirv::OpenCl as Cl;

fn floats(values: &[f64]) -> Vec<Scalar> {
    values.iter().map(|&value| Scalar::from_f64(Type::F32, value)).collect()
}

fn ints(ty: Type, values: &[i64]) -> Vec<Scalar> {
    values.iter().map(|&value| Scalar::new(ty, value as u64)).collect()
}

#[test]
fn float_functions_have_the_special_values_of_c() {
    let (nan, infinity, below_one) = (f64::NAN, f64::INFINITY, f64::from(1f32.next_down()));
    for (op, args, expected) in [
        (Cl::sqrt, &[-1.0][..], nan),
        (Cl::log, &[0.0], -infinity),
        (Cl::native_rsqrt, &[4.0], 0.5),
        (Cl::round, &[2.5], 3.0),
        (Cl::rint, &[2.5], 2.0),
        (Cl::fract, &[-1e-20], below_one),
        (Cl::nextafter, &[1.0, 0.0], below_one),
        (Cl::sinpi, &[-3.0], -0.0),
        (Cl::sinpi, &[1.5], -1.0),
        (Cl::cospi, &[0.5], 0.0),
        (Cl::cospi, &[3.0], -1.0),
        (Cl::logb, &[0.3], -2.0),
        (Cl::sign, &[nan], 0.0),
        (Cl::fmax, &[nan, 2.0], 2.0),
        (Cl::maxmag, &[-3.0, 2.0], -3.0),
        (Cl::pow, &[-2.0, 3.0], -8.0),
        (Cl::powr, &[-2.0, 3.0], nan),
        (Cl::powr, &[0.0, 0.0], nan),
        (Cl::fmod, &[-7.0, 4.0], -3.0),
        (Cl::remainder, &[-7.0, 4.0], 1.0),
        (Cl::mad, &[2.0, 3.0, 4.0], 10.0),
        (Cl::mix, &[2.0, 6.0, 0.25], 3.0),
        (Cl::fclamp, &[9.0, 0.0, 1.0], 1.0),
    ] {
        assert_eq!(eval_opencl(op, Type::F32, &floats(args)), Ok(floats(&[expected])[0]), "{op}");
    }
    let root = [floats(&[-8.0])[0], Scalar::new(Type::I32, 3)];
    assert_eq!(eval_opencl(Cl::rootn, Type::F32, &root), Ok(floats(&[-2.0])[0]));
}

#[test]
fn integer_functions_do_not_overflow_on_the_way() {
    for (op, ty, args, expected) in [
        (Cl::s_abs_diff, Type::I8, &[-128, 127][..], 255),
        (Cl::s_add_sat, Type::I8, &[100, 100], 127),
        (Cl::u_sub_sat, Type::I8, &[1, 2], 0),
        (Cl::u_mad_sat, Type::I64, &[-1, -1, 5], -1),
        (Cl::u_rhadd, Type::I8, &[255, 254], 255),
        (Cl::s_hadd, Type::I8, &[-1, -2], -2),
        (Cl::u_mul_hi, Type::I64, &[-1, -1], -2),
        (Cl::s_mad_hi, Type::I32, &[-1, 1, 5], 4),
        (Cl::s_mad24, Type::I32, &[-3, 4, 1], -11),
        (Cl::rotate, Type::I8, &[0x81, 9], 3),
        (Cl::clz, Type::I16, &[1], 15),
        (Cl::ctz, Type::I16, &[0], 16),
        (Cl::select, Type::I8, &[1, 2, 127], 1),
        (Cl::bitselect, Type::I8, &[0x0f, 0xf0, 0x3c], 0x33),
    ] {
        assert_eq!(eval_opencl(op, ty, &ints(ty, args)), Ok(ints(ty, &[expected])[0]), "{op}");
    }
    let joined = eval_opencl(Cl::s_upsample, Type::I16, &ints(Type::I8, &[1, 0x80]));
    assert_eq!(joined, Ok(Scalar::new(Type::I16, 0x180)));
    let too_wide = eval_opencl(Cl::u_mul24, Type::I32, &ints(Type::I32, &[1 << 24, 1]));
    assert_eq!(too_wide, Err(Fault::UndefinedValue));
}

#[test]
fn second_results_and_whole_vectors() {
    let stored = |op, ty, args: &[f64]| eval_opencl_stored(op, ty, &floats(args)).unwrap();
    assert_eq!(stored(Cl::fract, Type::F32, &[-1.25]).to_f64(), -2.0);
    assert_eq!(stored(Cl::frexp, Type::I32, &[12.0]).signed(), 4);
    assert_eq!(stored(Cl::remquo, Type::I32, &[-7.0, 4.0]).signed(), -2);
    let whole = |op, count, args: &[&[Scalar]]| {
        eval_opencl_whole(op, Type::F32, count, args).unwrap().to_vec()
    };
    let (x, y) = (floats(&[2.0, 0.0, 0.0, 9.0]), floats(&[0.0, 3.0, 0.0, 8.0]));
    assert_eq!(whole(Cl::cross, 4, &[&x, &y]), floats(&[0.0, 0.0, 6.0, 0.0]));
    assert_eq!(whole(Cl::shuffle2, 2, &[&x, &y, &ints(Type::I32, &[7, 8])]), floats(&[8.0, 2.0]));
    assert_eq!(whole(Cl::normalize, 2, &[&x[1..3]]), floats(&[0.0, 0.0]));
}
