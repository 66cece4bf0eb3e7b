//! Transposes, which front ends spell out lane by lane to convert between layouts.
//!
//! ```text
//! v * mat2(vec2(a.x, b.x), vec2(a.y, b.y))   =>   mat2(a, b) * v
//! ```

use super::{Outcome, Rules, becomes};
use crate::prelude::*;

impl Rules<'_> {
    /// A matrix whose rows are, or start with, existing vectors.
    pub(super) fn construct_transposed(&mut self) -> Outcome {
        let Shape::Matrix { column, count } = self.g.shape(self.ty) else { return None };
        let columns = Args::from_slice(self.f.args(self.inst));
        let mut rows = Args::new();
        for (at, &column) in (0..).zip(&columns) {
            self.sole(column)?;
            for (row, lane) in self.lanes(column).into_iter().enumerate() {
                let (vector, index) = lane.source?;
                rows.extend((at == 0).then_some(vector));
                if index != at || rows.get(row) != Some(&vector) {
                    return None;
                }
            }
        }
        let row_type = self.g.vector_type(self.g.components(column).0, count);
        for row in &mut rows {
            if self.lane_count(*row) != count {
                let args: Args =
                    [*row, *row].into_iter().chain((0..count).map(Value::Literal)).collect();
                *row = self.emit(Op::VectorShuffle, row_type, &args);
            }
        }
        let shape = [row_type.operand(), Value::Literal(rows.len() as u32)];
        let ty = self.g.intern_type(Op::TypeMatrix, &shape);
        becomes(Op::Transpose, &[self.emit(Op::CompositeConstruct, ty, &rows)])
    }

    /// A product takes a transposed matrix from the other side.
    pub(super) fn matrix_product(&mut self, op: Op) -> Outcome {
        let (a, b) = self.operands()?;
        match (op, self.unary(a, Op::Transpose), self.unary(b, Op::Transpose)) {
            (Op::VectorTimesMatrix, _, Some(matrix)) => {
                becomes(Op::MatrixTimesVector, &[matrix, a])
            }
            (Op::MatrixTimesVector, Some(matrix), _) => {
                becomes(Op::VectorTimesMatrix, &[b, matrix])
            }
            (Op::MatrixTimesMatrix, Some(x), Some(y)) => {
                self.sole(a).or(self.sole(b))?;
                let rows = self.g.member_type(self.type_of(y)?, 0)?;
                let columns = self.g.member_count(self.type_of(x)?)?;
                let ty =
                    self.g.intern_type(Op::TypeMatrix, &[rows.operand(), Value::Literal(columns)]);
                becomes(Op::Transpose, &[self.emit(op, ty, &[y, x])])
            }
            _ => None,
        }
    }
}
