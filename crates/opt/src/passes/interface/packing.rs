//! Gives the members of one struct the offsets of a layout rule.
//!
//! The rule decides alignment. Arrays, matrices and nested structs keep their own strides and offsets,
//! since other types may share them, so a member takes the room that the rule or those give it,
//! whichever is more.

use super::alignments::{Moves, weaken_alignments};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    Std140,
    Std430,
    HlslConstantBuffer,
    Scalar,
}

const RULES: [(&str, Rule); 8] = [
    ("std140", Rule::Std140),
    ("std140EnhancedLayout", Rule::Std140),
    ("std430", Rule::Std430),
    ("std430EnhancedLayout", Rule::Std430),
    ("hlslCbuffer", Rule::HlslConstantBuffer),
    ("hlslCbufferPackOffset", Rule::HlslConstantBuffer),
    ("scalar", Rule::Scalar),
    ("scalarEnhancedLayout", Rule::Scalar),
];

/// The size of a register in a constant buffer, in bytes.
const REGISTER: u64 = 16;

/// Reads `NAME:RULE`.
pub fn parse(text: &str) -> Result<(&str, Rule), String> {
    let known = |(name, rule)| Some((name, RULES.iter().find(|row| row.0 == rule)?.1));
    text.rsplit_once(':').and_then(known).ok_or_else(|| {
        format!(
            "expected a struct's name, a colon and one of {}",
            RULES.map(|row| row.0).join(", ")
        )
    })
}

/// In bytes. `size` ends at the last byte of data, without padding.
#[derive(Clone, Copy, Default)]
struct Extent {
    size: u64,
    alignment: u64,
}

/// The extent of each type that has one.
struct Layout {
    rule: Rule,
    extents: SideMap<Type, Option<Extent>>,
}

pub fn pack_struct(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let (name, rule) = parse(context.argument.as_deref().unwrap_or("")).map_err(Refusal)?;
    let g = &mut module.globals;
    let is_named = |g: &Globals, ty: Type| {
        g[ty].op == Op::TypeStruct && g.text(g[ty].name).is_some_and(|found| found == name)
    };
    // A front end declares a struct once for each layout, and once without any.
    let has_offsets = |g: &Globals, ty| g.member_decoration(ty, 0, Decoration::Offset).is_some();
    let mut structs: Vec<Type> = g.types().map(|(ty, _)| ty).collect();
    structs.retain(|&ty| is_named(g, ty) && has_offsets(g, ty));
    if structs.is_empty() {
        return Err(Refusal(format!("there is no struct named {name:?} with offsets")));
    }
    let (layout, mut moves) = (Layout::new(g, rule), Moves::default());
    let refuse = |why| Refusal(format!("cannot pack {name:?}: {why}"));
    for ty in structs {
        let (offsets, size) = layout
            .offsets(g, ty)
            .ok_or_else(|| refuse("a member has no fixed size under 4 GiB"))?;
        let has_grown = layout.extents[ty].is_some_and(|old| size > old.size);
        if has_grown && is_nested(g, ty) {
            return Err(refuse("it would outgrow its place in another type"));
        }
        if has_grown
            && least_pointer_stride(&module.functions, g, ty).is_some_and(|it| size > it.into())
        {
            return Err(refuse("it would outgrow the stride of a pointer to it"));
        }
        for annotation in g[ty].annotations.iter_mut().filter(|at| at.kind == Decoration::Offset) {
            if let (Some(member), Some(old)) = (annotation.member, annotation.literal())
                && let Some(&offset) = offsets.get(member as usize).filter(|&&new| new != old)
            {
                moves.insert((ty, member), offset.abs_diff(old));
                *annotation = Annotation::new(annotation.member, Decoration::Offset, &[offset]);
            }
        }
    }
    weaken_alignments(&mut module.functions, g, &moves);
    Ok(())
}

/// Whether a struct lies inside an array or a struct that has a layout.
fn is_nested(g: &Globals, ty: Type) -> bool {
    let lays_out =
        |at: &Annotation| matches!(at.kind, Decoration::Offset | Decoration::ArrayStride);
    g.iter().any(|(_, outer)| {
        outer.op != Op::TypePointer
            && outer.args.contains(&ty.operand())
            && outer.annotations.iter().any(lays_out)
    })
}

/// The shortest step by which a pointer to a struct reaches its neighbour.
fn least_pointer_stride(functions: &[Function], g: &Globals, ty: Type) -> Option<u32> {
    let typed = g.types().map(|it| it.0).filter(|&pointer| g.pointee(pointer) == Some(ty));
    let untyped = functions.iter().flat_map(|f| {
        let steps = move |&inst: &Inst| {
            matches!(
                f.op(inst),
                Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR
            ) && f.as_untyped_chain(inst).base_type() == Some(ty)
        };
        f.all_insts()
            .filter(steps)
            .filter_map(move |chain| f.type_of(g, f.as_untyped_chain(chain).base()))
    });
    let stride = |pointer| g.decoration_value(pointer, Decoration::ArrayStride);
    typed.chain(untyped).filter_map(stride).min()
}

impl Layout {
    fn new(g: &Globals, rule: Rule) -> Layout {
        let mut layout = Layout { rule, extents: SideMap::default() };
        for (ty, _) in g.types() {
            layout.extents[ty] = layout.extent(g, ty);
        }
        layout
    }

    fn vector(&self, component: u64, count: u32) -> Extent {
        let aligned_count = match self.rule {
            Rule::Std140 | Rule::Std430 => count.next_power_of_two(),
            Rule::HlslConstantBuffer | Rule::Scalar => 1,
        };
        Extent {
            size: component * u64::from(count),
            alignment: component * u64::from(aligned_count),
        }
    }

    fn aggregate(&self, size: u64, alignment: u64) -> Extent {
        let in_registers = matches!(self.rule, Rule::Std140 | Rule::HlslConstantBuffer);
        Extent { size, alignment: alignment.max(if in_registers { REGISTER } else { 1 }) }
    }

    fn repeated(&self, element: Extent, count: u32, stride: Option<u32>) -> Option<Extent> {
        let alignment = self.aggregate(0, element.alignment).alignment;
        let stride = element.size.checked_next_multiple_of(alignment)?.max(stride?.into());
        let last = stride.checked_mul(count.saturating_sub(1).into())?;
        Some(Extent { size: last.checked_add(element.size)?, alignment })
    }

    /// Of any type but a matrix or an array of them, whose layout belongs to the struct member.
    fn extent(&self, g: &Globals, ty: Type) -> Option<Extent> {
        match g.shape(ty) {
            Shape::Int { width, .. } | Shape::Float { width } => {
                Some(self.vector(width.div_ceil(8).max(1).into(), 1))
            }
            Shape::Vector { element, count } => {
                Some(self.vector(self.extents[element]?.size, count))
            }
            Shape::Struct { members } => {
                let mut whole = Extent::default();
                for member in 0..members.len() as u32 {
                    let offset = g.member_decoration(ty, member, Decoration::Offset)?.literal()?;
                    let Extent { size, alignment } = self.member(g, ty, member)?;
                    whole.size = whole.size.max(size.checked_add(offset.into())?);
                    whole.alignment = whole.alignment.max(alignment);
                }
                Some(self.aggregate(whole.size, whole.alignment))
            }
            _ => None,
        }
    }

    fn member(&self, g: &Globals, ty: Type, member: u32) -> Option<Extent> {
        let (mut inner, mut arrays) = (g.member_type(ty, member)?, Vec::new());
        while let Shape::Array { element, .. } | Shape::RuntimeArray { element } = g.shape(inner) {
            arrays.push(std::mem::replace(&mut inner, element));
        }
        let element = match g.shape(inner) {
            Shape::Pointer { .. } => self.vector(8, 1),
            Shape::Matrix { column, count: columns } => {
                let (component, rows) = g.components(column);
                let decoration = |kind| g.member_decoration(ty, member, kind);
                let by_rows = decoration(Decoration::RowMajor).is_some();
                let (count, length) = if by_rows { (rows, columns) } else { (columns, rows) };
                let line = self.vector(self.extents[component]?.size, length);
                let stride = decoration(Decoration::MatrixStride)?.literal()?;
                let Extent { size, alignment } = self.repeated(line, count, Some(stride))?;
                // Validators count the padding after the last column, though not after a last row.
                let columns = if by_rows { 0 } else { u64::from(stride) * u64::from(count) };
                Extent { size: size.max(columns), alignment }
            }
            _ => self.extents[inner]?,
        };
        arrays.into_iter().rev().try_fold(element, |element, array| {
            let count =
                if g[array].op == Op::TypeRuntimeArray { 1 } else { g.member_count(array)? };
            self.repeated(element, count, g.decoration_value(array, Decoration::ArrayStride))
        })
    }

    /// The offset of each member under the rule, and the size that they come to.
    fn offsets(&self, g: &Globals, ty: Type) -> Option<(Vec<u32>, u64)> {
        let (mut offsets, mut end, mut free) = (Vec::new(), 0, 0u64);
        for member in 0..g.member_count(ty)? {
            let Extent { size, alignment } = self.member(g, ty, member)?;
            let mut offset = free.checked_next_multiple_of(alignment)?;
            if self.rule == Rule::HlslConstantBuffer && size > REGISTER - offset % REGISTER {
                offset = offset.next_multiple_of(REGISTER);
            }
            offsets.push(u32::try_from(offset).ok()?);
            end = offset.checked_add(size)?;
            let is_aggregate = !matches!(g[g.member_type(ty, member)?].op, Op::TypeVector);
            let is_padded = is_aggregate && matches!(self.rule, Rule::Std140 | Rule::Std430);
            free = if is_padded { end.checked_next_multiple_of(alignment)? } else { end };
        }
        Some((offsets, end))
    }
}
