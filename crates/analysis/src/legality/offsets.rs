//! Compares places in two buffers that start at the same byte, whatever their types.

use super::Address;
use smallvec::SmallVec;
use spirula_ir::{Function, Globals, Shape, Type, Value};
use spirula_spirv::Decoration;

/// Positions in the paths of two addresses.
pub type IndexPairs = SmallVec<[(usize, usize); 2]>;

/// What one index adds to an offset.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Member { offset: u64 },
    Element { stride: u64 },
}

/// Follows the path of an address through its block.
struct Walk<'a> {
    path: &'a [Value],
    position: usize,
    /// What the indices before `position` lead to.
    ty: Type,
}

impl<'a> Walk<'a> {
    fn new(f: &Function, g: &Globals, address: &'a Address) -> Option<Walk<'a>> {
        let ty = g.without_arrays(g.pointee(f.type_of(g, address.root.value())?)?);
        Some(Walk { path: &address.path, position: address.descriptor_depth(f, g), ty })
    }

    /// The next step and where it leads. `None` at the end, and at a matrix, whose layout is not in
    /// its type.
    fn peek(&self, g: &Globals) -> Option<(Step, Type)> {
        let index = *self.path.get(self.position)?;
        match g.shape(self.ty) {
            Shape::Struct { .. } => {
                let member = u32::try_from(g.int_value(index)?).ok()?;
                let offset = g.member_decoration(self.ty, member, Decoration::Offset)?.literal()?;
                Some((Step::Member { offset: offset.into() }, g.member_type(self.ty, member)?))
            }
            Shape::Array { element, .. }
            | Shape::RuntimeArray { element }
            | Shape::Vector { element, .. } => {
                Some((Step::Element { stride: stride(g, self.ty)? }, element))
            }
            _ => None,
        }
    }

    fn advance(&mut self, ty: Type) {
        (self.position, self.ty) = (self.position + 1, ty);
    }

    /// The bytes that the rest of the path may lead to, counted from where the walk is.
    fn bytes(mut self, g: &Globals) -> std::ops::Range<u64> {
        let mut start: u64 = 0;
        while let Some((step, ty)) = self.peek(g) {
            let offset = match (step, g.int_value(self.path[self.position])) {
                (Step::Member { offset }, _) => offset,
                (Step::Element { stride }, Some(index)) => stride.saturating_mul(index),
                (Step::Element { .. }, None) => break,
            };
            start = start.saturating_add(offset);
            self.advance(ty);
        }
        start..start.saturating_add(size(g, self.ty).unwrap_or(u64::MAX))
    }
}

fn stride(g: &Globals, ty: Type) -> Option<u64> {
    match g.shape(ty) {
        Shape::Vector { element, .. } => size(g, element),
        _ => g.decoration_value(ty, Decoration::ArrayStride).map(u64::from),
    }
}

/// A limit on the bytes of a scalar, a vector or an array of constant length.
fn size(g: &Globals, ty: Type) -> Option<u64> {
    match g.shape(ty) {
        Shape::Int { width, .. } | Shape::Float { width } => Some(width.div_ceil(8).into()),
        Shape::Vector { .. } | Shape::Array { .. } => {
            Some(stride(g, ty)? * u64::from(g.member_count(ty)?))
        }
        _ => None,
    }
}

/// The indices that choose among elements at the same offsets; `None` if the places are apart
/// whatever those are.
pub(super) fn compare_offsets(
    f: &Function,
    g: &Globals,
    addresses: [&Address; 2],
) -> Option<IndexPairs> {
    let mut pairs = IndexPairs::new();
    let [Some(mut a), Some(mut b)] = addresses.map(|address| Walk::new(f, g, address)) else {
        return Some(pairs);
    };
    while let Some((ours, theirs)) = a.peek(g).zip(b.peek(g)).filter(|(a, b)| a.0 == b.0) {
        if matches!(ours.0, Step::Element { .. }) {
            pairs.push((a.position, b.position));
        }
        a.advance(ours.1);
        b.advance(theirs.1);
    }
    let (a, b) = (a.bytes(g), b.bytes(g));
    (a.start < b.end && b.start < a.end).then_some(pairs)
}
