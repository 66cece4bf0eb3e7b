//! Matrices as slices of floats, column after column.

use crate::Fault;
use crate::value::unless;
use crate::whole::Floats;

/// The product that has `count` components. A vector is a row on the left and a column on the
/// right, or the other way round for the outer product.
pub fn product(a: &[f64], b: &[f64], count: usize) -> Result<Floats, Fault> {
    // The lengths are rows * inner, inner * columns and rows * columns.
    let fits = |inner: &usize| inner * inner * count == a.len() * b.len();
    let inner = (1..=a.len().min(b.len())).find(fits).ok_or(Fault::NotHandled)?;
    let rows = a.len() / inner;
    let mut result = Floats::new();
    for column in b.chunks_exact(inner) {
        for row in 0..rows {
            let terms = column.iter().enumerate().map(|(k, y)| a[k * rows + row] * y);
            result.push(terms.fold(-0.0, |sum, term| sum + term));
        }
    }
    Ok(result)
}

fn side(m: &[f64]) -> Result<usize, Fault> {
    (1..=4).find(|n| n * n == m.len()).ok_or(Fault::NotHandled)
}

fn cofactor(m: &[f64], n: usize, column: usize, row: usize) -> Result<f64, Fault> {
    let kept = (0..n * n).filter(|at| at / n != column && at % n != row);
    let minor = determinant(&kept.map(|at| m[at]).collect::<Floats>())?;
    Ok(if (column + row).is_multiple_of(2) { minor } else { -minor })
}

pub fn determinant(m: &[f64]) -> Result<f64, Fault> {
    match (m, side(m)?) {
        ([only], _) => Ok(*only),
        ([a, b, c, d], _) => Ok(a * d - b * c),
        (_, n) => (0..n).map(|row| Ok(m[row] * cofactor(m, n, 0, row)?)).sum(),
    }
}

pub fn inverse(m: &[f64]) -> Result<Floats, Fault> {
    let (n, determinant) = (side(m)?, determinant(m)?);
    unless(determinant == 0.0, ())?;
    (0..n * n).map(|at| Ok(cofactor(m, n, at % n, at / n)? / determinant)).collect()
}
