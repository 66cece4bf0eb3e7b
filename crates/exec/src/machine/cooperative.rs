//! Loads, stores and products of cooperative matrices.

use super::{Machine, Subgroup};
use crate::address::Address;
use crate::error::{Result, Stop};
use crate::program::registers::{Mask, Registers, lanes};
use crate::program::{Cooperative, Matrix, SUBGROUP_SIZE, Storage};
use crate::types::byte_size;
use spirula_scalar::{Scalar, Type};

impl Matrix {
    fn components(self, registers: &Registers) -> impl Iterator<Item = Option<Scalar>> {
        let each = 0..self.rows * self.columns;
        each.map(move |at| registers.scalar(self.arg, at / SUBGROUP_SIZE, at % SUBGROUP_SIZE))
    }

    fn set(self, registers: &mut Registers, components: &[Option<u64>]) {
        registers.fill(self.arg, Mask::MAX, |_, slot, lane| {
            components[(slot * SUBGROUP_SIZE + lane) as usize % components.len()]
        });
    }
}

impl Machine<'_, '_> {
    pub(super) fn cooperative(
        &mut self,
        subgroup: &mut Subgroup,
        work: &Cooperative,
    ) -> Result<()> {
        if subgroup.control.mask != Mask::MAX {
            return Err(Stop::undefined("only a part of a subgroup works on a cooperative matrix"));
        }
        match *work {
            Cooperative::Load(matrix, storage) => {
                let (ty, addresses) = self.pieces(subgroup, matrix, storage)?;
                let mut components = Vec::new();
                for pieces in addresses.chunks((matrix.arg.ty.width() / ty.width()).max(1) as usize)
                {
                    let mut bits = Some(0);
                    for (at, &address) in (0..).zip(pieces) {
                        let piece = self.read(address, ty, subgroup.first)?;
                        bits = bits.zip(piece).map(|(low, piece)| low | piece << (at * ty.width()));
                    }
                    components.push(bits);
                }
                matrix.set(&mut subgroup.registers, &components);
            }
            Cooperative::Store(matrix, storage) => {
                let (ty, addresses) = self.pieces(subgroup, matrix, storage)?;
                let places = addresses.chunks((matrix.arg.ty.width() / ty.width()).max(1) as usize);
                for (value, pieces) in matrix.components(&subgroup.registers).zip(places) {
                    for (at, &address) in (0..).zip(pieces) {
                        let piece = value.map(|value| value.bits >> (at * ty.width()));
                        self.write(address, ty, subgroup.first, piece)?;
                    }
                }
            }
            Cooperative::MulAdd { matrices, signed, saturates } => {
                let [a, _, _, to] = matrices;
                self.charge((to.arg.len * a.columns).into())?;
                let components = match to.arg.ty.is_float() {
                    true => float_product(&subgroup.registers, matrices),
                    false => integer_product(&subgroup.registers, matrices, signed, saturates),
                };
                to.set(&mut subgroup.registers, &components);
            }
        }
        Ok(())
    }

    /// The addresses of the components, row after row, and the integer type to access them by. A
    /// component has several if it is wider than the scalars of a shared array.
    fn pieces(
        &mut self,
        subgroup: &Subgroup,
        matrix: Matrix,
        storage: Storage,
    ) -> Result<(Type, Vec<u64>)> {
        self.charge(4 * u64::from(matrix.arg.len))?;
        let uniform = |slot| {
            let first = subgroup.registers.get(slot, 0);
            first.filter(|_| {
                lanes(Mask::MAX).all(|lane| subgroup.registers.get(slot, lane) == first)
            })
        };
        let start = subgroup.pointer(storage.pointer, 0)?;
        let stride =
            uniform(storage.pointer).and(uniform(storage.stride.slot)).ok_or_else(|| {
                Stop::undefined("the pointer or stride of a cooperative matrix is not uniform")
            })?;
        let size = byte_size(matrix.arg.ty);
        let piece = storage.spread.map_or(size, |scalar| scalar.min(size));
        let room = match storage.spread {
            Some(scalar) => Address::SHARED_GAP / 8 * scalar,
            None => self.inputs.bytes_left(start),
        };
        let mut addresses = Vec::new();
        for at in 0..matrix.rows * matrix.columns {
            let (row, column) = (u64::from(at / matrix.columns), u64::from(at % matrix.columns));
            let (major, minor) = if storage.column_major { (column, row) } else { (row, column) };
            let offset = (major * storage.unit).saturating_mul(stride).saturating_add(minor * size);
            if offset.saturating_add(size) > room {
                return Err(Stop::undefined("a cooperative matrix reaches past its buffer"));
            }
            addresses.extend((offset..offset + size).step_by(piece as usize).map(|byte| {
                start
                    .wrapping_add(storage.spread.map_or(byte, |each| byte / each * 8 + byte % each))
            }));
        }
        Ok((Type::int(8 * piece as u32).ok_or_else(Stop::malformed)?, addresses))
    }
}

/// Each component of `a * b + c`, from the pairs of factors and the component of `c`.
fn product<T: Copy>(
    registers: &Registers,
    matrices: [Matrix; 4],
    number: impl Fn(usize, Scalar) -> T,
    sum: impl Fn(&[(T, T)], T) -> Option<u64>,
) -> Vec<Option<u64>> {
    let [a, b, c] = [0, 1, 2].map(|at| -> Vec<_> {
        matrices[at].components(registers).map(|value| Some(number(at, value?))).collect()
    });
    let (depth, columns) = (matrices[0].columns as usize, matrices[1].columns as usize);
    let mut factors = Vec::with_capacity(depth);
    let component = |(at, &extra): (usize, &Option<T>)| {
        factors.clear();
        for step in 0..depth {
            factors.push((a[at / columns * depth + step]?, b[step * columns + at % columns]?));
        }
        sum(&factors, extra?)
    };
    c.iter().enumerate().map(component).collect()
}

fn float_product(registers: &Registers, matrices: [Matrix; 4]) -> Vec<Option<u64>> {
    let sum = |factors: &[(f64, f64)], extra| {
        let total = factors.iter().fold(extra, |total, (x, y)| total + x * y);
        Some(Scalar::from_f64(matrices[3].arg.ty, total).bits)
    };
    product(registers, matrices, |_, value| value.to_f64(), sum)
}

fn integer_product(
    registers: &Registers,
    matrices: [Matrix; 4],
    signed: [bool; 4],
    saturates: bool,
) -> Vec<Option<u64>> {
    let ty = matrices[3].arg.ty;
    let low = if signed[3] { -i128::from(ty.sign_bit()) } else { 0 };
    let high = low + i128::from(ty.mask());
    let number = |at: usize, value: Scalar| -> i128 {
        if signed[at] { value.signed().into() } else { value.bits.into() }
    };
    let sum = |factors: &[(i128, i128)], extra: i128| {
        let total =
            factors.iter().fold(0, |total: i128, (x, y)| total.wrapping_add(x.wrapping_mul(*y)));
        let result = match saturates {
            // Only the addition of `c` saturates.
            true if (low..=high).contains(&total) => (total + extra).clamp(low, high),
            true => return None,
            false => total.wrapping_add(extra),
        };
        Some(Scalar::new(ty, result as u64).bits)
    };
    product(registers, matrices, number, sum)
}
