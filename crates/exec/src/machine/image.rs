//! Images. A storage image holds texels in memory. Any other has no contents: a sample is a smooth
//! function of the image, the sampler and every operand, so that a change to any of them shows
//! while a rounding error stays small.
//!
//! An image's value is the address of its descriptor. With a sampler, the low half of that holds
//! the high half of the sampler's.

use super::group::real;
use super::{Machine, Subgroup};
use crate::address::Address;
use crate::error::{Result, Stop};
use crate::inputs::{TEXEL_COMPONENT_BYTES, mix, unit};
use crate::program::registers::{Registers, lanes};
use crate::program::{Arg, ImageAccess};
use crate::types::Image;
use spirula_scalar::Scalar;
use spirula_spirv::{Dim, ImageOperands, Op, view};

/// The texels of a storage image along its three coordinates, and the samples of each.
const STORAGE_EXTENT: [u64; 4] = [1024, 1024, 16, 4];
const TEXEL_BYTES: u64 = 4 * TEXEL_COMPONENT_BYTES;

/// The texel and the component at an offset in a storage image.
pub fn texel_name(offset: u64) -> String {
    let mut texel = offset / TEXEL_BYTES;
    let [x, y, z, sample] = STORAGE_EXTENT.map(|extent| {
        let coordinate = texel % extent;
        texel /= extent;
        coordinate
    });
    let component = ['r', 'g', 'b', 'a'][(offset / TEXEL_COMPONENT_BYTES % 4) as usize];
    match (z, sample) {
        (0, 0) => format!("({x}, {y}).{component}"),
        (_, 0) => format!("({x}, {y}, {z}).{component}"),
        _ => format!("({x}, {y}, {z}, sample {sample}).{component}"),
    }
}

impl Image {
    /// The components of a coordinate without the layer.
    fn axes(self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }
}

/// What a sampling instruction does. Sparse forms give the same texels as the others.
#[derive(Clone, Copy, Default)]
struct Sampling {
    /// Tells apart instructions that have the same operands.
    family: u64,
    implicit: bool,
    projective: bool,
}

impl Sampling {
    fn of(op: Op) -> Option<Sampling> {
        use Op::*;
        let (family, implicit, projective) = match op {
            ImageSampleImplicitLod | ImageSparseSampleImplicitLod => (0, true, false),
            ImageSampleExplicitLod | ImageSparseSampleExplicitLod => (0, false, false),
            ImageSampleDrefImplicitLod | ImageSparseSampleDrefImplicitLod => (1, true, false),
            ImageSampleDrefExplicitLod | ImageSparseSampleDrefExplicitLod => (1, false, false),
            ImageSampleProjImplicitLod => (0, true, true),
            ImageSampleProjExplicitLod => (0, false, true),
            ImageSampleProjDrefImplicitLod => (1, true, true),
            ImageSampleProjDrefExplicitLod => (1, false, true),
            ImageFetch | ImageSparseFetch | ImageRead | ImageSparseRead => (2, false, false),
            ImageGather | ImageSparseGather => (3, false, false),
            ImageDrefGather | ImageSparseDrefGather => (4, false, false),
            ImageQueryLod => (5, true, false),
            _ => return None,
        };
        Some(Sampling { family, implicit, projective })
    }
}

impl Machine<'_, '_> {
    pub(super) fn image(&mut self, subgroup: &mut Subgroup, access: &ImageAccess) -> Result<()> {
        use Op::*;
        let (operation, mask) = (&access.operation, subgroup.control.mask);
        let (op, to, image) = (operation.op, operation.to, operation.arg(0).slot);
        match op {
            SampledImage => subgroup.registers.fill(to, mask, |registers, _, lane| {
                Some(
                    registers.get(image, lane)?
                        | registers.get(operation.arg(view::SampledImage::SAMPLER).slot, lane)?
                            >> 32,
                )
            }),
            Image => subgroup.registers.fill(to, mask, |registers, _, lane| {
                Some(registers.get(image, lane)? & !Address::OFFSET_MASK)
            }),
            ImageSparseTexelsResident => subgroup.registers.fill(to, mask, |registers, _, lane| {
                Some((registers.get(image, lane)? != 0).into())
            }),
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples
            | ImageQueryFormat | ImageQueryOrder => {
                subgroup.registers.fill(to, mask, |registers, component, lane| {
                    self.query(registers, access, component, lane)
                })
            }
            ImageRead | ImageSparseRead | ImageWrite | ImageTexelPointer
                if access.image.storage =>
            {
                let mask = if op == ImageWrite { subgroup.writers() } else { mask };
                lanes(mask).try_for_each(|lane| self.texel(subgroup, access, lane))?
            }
            _ => {
                let sampling = Sampling::of(op).ok_or_else(|| Stop::unsupported(op))?;
                self.charge(8)?;
                lanes(mask).try_for_each(|lane| self.sample(subgroup, access, sampling, lane))?
            }
        }
        Ok(())
    }

    fn query(
        &self,
        registers: &Registers,
        access: &ImageAccess,
        component: u32,
        lane: u32,
    ) -> Option<u64> {
        let operation = &access.operation;
        let key = self.inputs.key(registers.get(operation.arg(0).slot, lane)?);
        let size = 16 << (mix(key, component.into()) % 3);
        Some(match operation.op {
            Op::ImageQueryLevels => 1 + key % 4,
            Op::ImageQueryFormat | Op::ImageQueryOrder => mix(key, operation.op as u64) % 16,
            Op::ImageQuerySamples => STORAGE_EXTENT[3],
            _ if access.image.storage => STORAGE_EXTENT[component as usize % 3],
            _ if component + 1 == operation.to.len && access.image.arrayed => 1 + key % 4,
            Op::ImageQuerySizeLod => (size
                >> registers
                    .get(operation.arg(view::ImageQuerySizeLod::LEVEL_OF_DETAIL).slot, lane)?
                    .min(6))
            .max(1),
            _ => size,
        })
    }

    /// Reads, writes or points to a texel. Outside the image, a read gives zero and a write is lost.
    fn texel(&mut self, subgroup: &mut Subgroup, access: &ImageAccess, lane: u32) -> Result<()> {
        let (operation, image) = (&access.operation, access.image);
        let (op, invocation) = (operation.op, subgroup.first + lane);
        let (base, registers) =
            (subgroup.pointer(operation.arg(0).slot, lane)?, &mut subgroup.registers);
        let sample = access.optional.iter().find(|(bit, _)| *bit == ImageOperands::Sample.0);
        let sample =
            sample.map(|&(_, arg)| arg).or((op == Op::ImageTexelPointer)
                .then(|| operation.arg(view::ImageTexelPointer::SAMPLE)));
        let used = (image.axes() + u32::from(image.arrayed)).min(3);
        let coordinate = |axis| match (axis, sample) {
            (3, Some(sample)) => registers.get(sample.slot, lane),
            _ if axis < used => {
                registers.get(operation.arg(view::ImageAccess::COORDINATE).at(axis), lane)
            }
            _ => Some(0),
        };
        let coordinates = [0, 1, 2, 3].map(coordinate);
        let mut placed = coordinates.into_iter().zip(STORAGE_EXTENT).rev();
        let index = placed.try_fold(0, |index, (at, extent)| {
            Some(index * extent + at.filter(|&at| at < extent)?)
        });
        let address = index.map(|index| base.wrapping_add(index * TEXEL_BYTES));
        let component_at =
            |address: u64, at: u32| address.wrapping_add(u64::from(at) * TEXEL_COMPONENT_BYTES);
        let (ty, defined) = (self.program.types[image.texel].scalar, !coordinates.contains(&None));
        match (op, address) {
            (Op::ImageTexelPointer, _) => registers.set(operation.to.slot, lane, address),
            (Op::ImageWrite, Some(address)) => {
                let texel = operation.arg(view::ImageWrite::TEXEL);
                for at in 0..texel.len.min(4) {
                    self.write(
                        component_at(address, at),
                        ty,
                        invocation,
                        registers.get(texel.at(at), lane),
                    )?;
                }
            }
            (Op::ImageWrite, None) if defined => {}
            (Op::ImageWrite, None) => return Err(Stop::undefined("a write to an undefined texel")),
            _ => {
                let texel = after_residency(registers, access, lane, Some(1));
                for at in 0..texel.len.min(4) {
                    let read =
                        address.map(|address| self.read(component_at(address, at), ty, invocation));
                    registers.set(texel.at(at), lane, read.unwrap_or(Ok(defined.then_some(0)))?);
                }
            }
        }
        Ok(())
    }

    fn sample(
        &self,
        subgroup: &mut Subgroup,
        access: &ImageAccess,
        sampling: Sampling,
        lane: u32,
    ) -> Result<()> {
        let handle = subgroup.pointer(access.operation.arg(0).slot, lane)?;
        let sampler = if handle as u32 == 0 { 0 } else { self.inputs.key(handle << 32) };
        let key = mix(mix(self.inputs.key(handle), sampler), sampling.family);
        let angle = angle(subgroup, access, sampling, key, lane).filter(|angle| angle.is_finite());
        let resident = angle.map(|angle| u64::from(libm::sin(angle) > -0.8));
        let texel = after_residency(&mut subgroup.registers, access, lane, resident);
        let ty = if sampling.family == 5 {
            texel.ty
        } else {
            self.program.types[access.image.texel].scalar
        };
        subgroup.registers.fill(texel, 1 << lane, |_, component, _| {
            let phase = 7.0 * unit(mix(key, u64::from(component) << 32));
            let wave = 0.5 + 0.48 * libm::sin(angle? * (1.0 + 0.25 * f64::from(component)) + phase);
            if let Some(bits) = self.inputs.chosen(|| self.inputs.spot_of_texel(handle, component))
            {
                return Some(bits & ty.mask());
            }
            Some(if ty.is_float() { Scalar::from_f64(ty, wave).bits } else { (wave * 8.0) as u64 })
        });
        Ok(())
    }
}

/// The texel part of a result. Sets the residency code that a sparse instruction has before it.
fn after_residency(
    registers: &mut Registers,
    access: &ImageAccess,
    lane: u32,
    code: Option<u64>,
) -> Arg {
    let (op, to) = (access.operation.op, access.operation.to);
    if !(Op::ImageSparseSampleImplicitLod..=Op::ImageSparseRead).contains(&op) || to.len < 2 {
        return to;
    }
    registers.set(to.slot, lane, code);
    Arg { slot: to.slot + 1, len: to.len - 1, ..to }
}

/// A weighted sum of all that a sample depends on. An operand of zero equals none.
fn angle(
    subgroup: &Subgroup,
    access: &ImageAccess,
    sampling: Sampling,
    key: u64,
    lane: u32,
) -> Option<f64> {
    let (registers, operation, image) = (&subgroup.registers, &access.operation, access.image);
    let weight =
        |operand: u32, at: u32| 0.5 + unit(mix(key, u64::from(operand) << 8 | u64::from(at)));
    let sum = |arg: Arg, len: u32, operand: u32| -> Option<f64> {
        (0..len).map(|at| Some(weight(operand, at) * real(registers.scalar(arg, at, lane)?))).sum()
    };
    // A coordinate may have further components, which are unused.
    let coordinate = operation.arg(view::ImageAccess::COORDINATE);
    let used = image.axes() + u32::from(image.arrayed) + u32::from(sampling.projective);
    let mut angle = 3.0 * sum(coordinate, used.min(coordinate.len), 0)?;
    if image.dim == Dim::SubpassData {
        angle += 0.01 * f64::from(lane);
    }
    if let Some(&extra) = operation.args.get(2) {
        angle += sum(extra, 1, 3)?;
    }
    for (axis, at) in (0..2 * image.axes()).map(|n| (n % 2, n / 2)).filter(|_| sampling.implicit) {
        angle += weight(5 + axis, at)
            * registers.derivative(coordinate, at, lane, axis, subgroup.control.mask)?;
    }
    let mut previous = 0;
    for &(bit, arg) in &access.optional {
        let operand = match ImageOperands(bit) {
            ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible => continue,
            ImageOperands::Offset => ImageOperands::ConstOffset.0,
            ImageOperands::Offsets => ImageOperands::ConstOffsets.0,
            _ => bit + if bit == previous { 3 } else { 0 },
        };
        angle += sum(arg, arg.len.min(8), operand)?;
        previous = bit;
    }
    Some(angle)
}
