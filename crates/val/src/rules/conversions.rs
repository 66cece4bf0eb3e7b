//! Conversions between numbers, pointers and bit patterns.

use super::cooperative;
use crate::operation::*;

/// The storage classes that a generic pointer can stand for.
const SPECIFIC: &[StorageClass] = &[
    StorageClass::Workgroup,
    StorageClass::CrossWorkgroup,
    StorageClass::Function,
    StorageClass::CodeSectionINTEL,
];

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    let floats = FLOATS.or_encoded();
    match it.op() {
        ConvertFToU => numeric(&it, UINTS, floats),
        ConvertFToS => numeric(&it, INTS, floats),
        ConvertSToF | ConvertUToF => numeric(&it, floats, INTS),
        UConvert => numeric(&it, UINTS, INTS),
        SConvert => numeric(&it, INTS, INTS),
        FConvert => numeric(&it, floats, floats),
        QuantizeToF16 => it.signature(FLOATS.bits(32), &[RESULT]),
        SatConvertSToU | SatConvertUToS => it.signature(INTS, &[INTS.result_count()]),
        ConvertPtrToU => {
            it.returns(UINTS)?;
            // spirv-val lets a vector of pointers become one integer.
            let is_scalar = !(it.result.is_vector() || cx.is_strict()) && it.ty(0).is_vector();
            address(cx, if is_scalar { it.ty(0).element() } else { it.ty(0) }, it.result)
        }
        ConvertUToPtr => {
            it.operand(0, INTS)?;
            // Likewise a vector of integers, one pointer.
            let is_scalar = !(it.result.is_vector() || cx.is_strict());
            address(cx, it.result, if is_scalar { it.ty(0).scalar() } else { it.ty(0) })
        }
        PtrCastToGeneric => cast(&it, SPECIFIC, &[StorageClass::Generic]),
        GenericCastToPtr => cast(&it, &[StorageClass::Generic], SPECIFIC),
        GenericCastToPtrExplicit => {
            cast(&it, &[StorageClass::Generic], SPECIFIC)?;
            let class = StorageClass(it.arg(view::GenericCastToPtrExplicit::STORAGE));
            ensure!(it.result.storage_class() == Some(class), "the result must point into {class}");
            Ok(())
        }
        Bitcast => bitcast(&it),
        BitcastExtractEXT => {
            it.signature(NUMBERS.or_encoded(), &[NUMBERS.or_encoded().result_count(), INT])?;
            let base = it.ty(0);
            ensure!(base.width() > it.result.width(), "Base must be wider than the result");
            ensure!(
                base.is_ints() || !cx.is_vulkan(),
                [standalone!("Base-12469")] "Base must be an integer scalar or vector"
            );
            ensure!(
                it.result.contains(Contains::TINY_FLOAT) || !cx.is_vulkan(),
                [standalone!("Result-12468")] "the result must be a float of 4 or 6 bits"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

fn numeric(it: &Operation, to: Shape, from: Shape) -> Check {
    it.signature(to.or_cooperative(), &[from.or_cooperative().result_count()])?;
    let (source, result) = (it.ty(0), it.result);
    if result.is_cooperative_matrix() {
        cooperative::converted_layout(it)?;
    }
    let in_vulkan = |ty| it.cx.is_vulkan() && is_microscaling(ty);
    match it.op() {
        Op::UConvert | Op::SConvert => {
            ensure!(source.width() != result.width(), "the conversion must change the width");
        }
        Op::FConvert => {
            ensure!(source.scalar() != result.scalar(), "the conversion must change the format");
            ensure!(
                // This covers the rule 12467 too, which is about one such format to another.
                !in_vulkan(result),
                [standalone!("OpFConvert-12466")] "the result cannot have a microscaling format"
            );
        }
        _ => {
            ensure!(
                !in_vulkan(source) && !in_vulkan(result),
                [standalone!("OpConvertFToU-12465")]
                "a microscaling format cannot be converted to or from integers"
            );
            computable(it)?;
        }
    }
    Ok(())
}

fn is_microscaling(ty: Ty) -> bool {
    use FPEncoding as E;
    !matches!(ty.encoding(), None | Some(E::BFloat16KHR | E::Float8E4M3EXT | E::Float8E5M2EXT))
}

fn computable(it: &Operation) -> Check {
    ensure!(
        !it.result.contains(it.cx.storage_only()),
        "an 8- or 16-bit type that is enabled only for storage can only be converted in width"
    );
    Ok(())
}

/// Between a pointer and its address, or vectors of them.
fn address(cx: &Cx, pointers: Ty, integers: Ty) -> Check {
    let pointer = if pointers.is_vector() { pointers.element() } else { pointers };
    let Some(class) = pointer.storage_class() else { bail!("{pointers} is not a pointer") };
    ensure!(
        pointers.is_vector() == integers.is_vector()
            && (!pointers.is_vector() || same_count(pointers, integers)),
        "{pointers} and {integers} differ in component count"
    );
    match cx.addressing {
        AddressingModel::Logical => bail!("with Logical addressing a pointer has no address"),
        AddressingModel::PhysicalStorageBuffer64 => {
            ensure!(
                class == StorageClass::PhysicalStorageBuffer,
                "only a pointer into PhysicalStorageBuffer has an address, not one into {class}"
            );
            ensure!(
                integers.width() == 64 || !cx.is_vulkan(),
                [standalone!("PhysicalStorageBuffer64-04710")] "an address must have 64 bits"
            );
        }
        _ => {}
    }
    Ok(())
}

fn cast(it: &Operation, from: &[StorageClass], to: &[StorageClass]) -> Check {
    ensure!(
        it.result.storage_class().is_some_and(|class| to.contains(&class)),
        "the result must be a pointer into one of the storage classes {to:?}"
    );
    let (before, after) = (it.pointer(0, from)?.pointee(), it.result.pointee());
    ensure!(
        before == after || !before.exists() || !after.exists(),
        "the cast cannot change the type pointed to, from {before} to {after}"
    );
    Ok(())
}

fn bitcast(it: &Operation) -> Check {
    let (cx, source, result) = (it.cx, it.ty(0), it.result);
    match (source.is_pointer(), result.is_pointer()) {
        (true, true) => Ok(()),
        (false, false) => {
            let numbers = NUMBERS.or_encoded().or_cooperative();
            it.signature(numbers, &[numbers])?;
            if source.is_cooperative_matrix() || result.is_cooperative_matrix() {
                // spirv-val does not compare the widths.
                it.operand(
                    0,
                    if cx.is_strict() { numbers.like_result() } else { numbers.result_count() },
                )?;
                cooperative::same_layout(cx, source, result)?;
            }
            let bits = |ty: Ty| u64::from(ty.width()) * u64::from(ty.count());
            let (from, to) = (bits(source), bits(result));
            ensure!(from == to || from == 0 || to == 0, "{from} bits cannot be cast to {to} bits");
            computable(it)
        }
        (from_pointer, _) => {
            let other = if from_pointer { result } else { source };
            let vectors = cx.is_version_from(5)
                || cx.has_extension("SPV_KHR_physical_storage_buffer")
                || cx.has_extension("SPV_EXT_physical_storage_buffer");
            ensure!(
                other.is_int() || (vectors && INTS.bits(32).holds(other)),
                "a pointer can be cast to or from a pointer, an integer or (from SPIR-V 1.5, or \
                 with physical storage buffers) a vector of 32-bit integers, but not {other}"
            );
            Ok(())
        }
    }
}
