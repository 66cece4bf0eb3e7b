//! Where transform feedback puts the outputs of one entry point. spirv-val checks none of this.

use crate::prelude::*;
use Decoration as D;
use rustc_hash::FxHashMap;

/// What the outputs so far say of one buffer.
#[derive(Default)]
struct Buffer {
    stride: Option<u32>,
    stream: Option<u32>,
    /// The first byte of each captured output, and the one after its last.
    ranges: Vec<(u64, u64)>,
}

pub(super) fn check(cx: &Cx, listed: &[Variable]) -> Check {
    if !(cx.is_strict() && cx.has(Capability::TransformFeedback)) {
        return Ok(());
    }
    let sizes = sizes(cx);
    let mut buffers = FxHashMap::<u32, Buffer>::default();
    for &variable in listed.iter().filter(|it| it.class == StorageClass::Output) {
        output(cx, variable, &sizes, &mut buffers).map_err(|fault| fault.at(variable.inst))?;
    }
    let mut buffers = Vec::from_iter(buffers);
    buffers.sort_unstable_by_key(|buffer| buffer.0);
    for (number, Buffer { mut ranges, .. }) in buffers {
        ranges.sort_unstable();
        ensure!(
            ranges.windows(2).all(|pair| pair[0].1 <= pair[1].0),
            [standalone!("XfbBuffer-04696")] "two outputs overlap in the buffer {number}"
        );
    }
    Ok(())
}

/// The bytes that each type takes when captured. Its parts are declared before it.
fn sizes(cx: &Cx) -> FxHashMap<Id, u64> {
    let mut sizes = FxHashMap::default();
    for ty in cx.types() {
        let of = |part: Ty| sizes.get(&part.id()).copied().unwrap_or(0);
        let append = |end: u64, part: Ty| {
            let start = end.checked_next_multiple_of(part.largest_scalar().max(1).into());
            start.unwrap_or(u64::MAX).saturating_add(of(part))
        };
        let size = match ty.op() {
            Op::TypeStruct => ty.members().fold(0, append),
            Op::TypeArray => of(ty.element()).saturating_mul(ty.array_length().unwrap_or(1)),
            _ if ty.is_number() => ty.largest_scalar().into(),
            _ => of(ty.element()).saturating_mul(ty.count().into()),
        };
        sizes.insert(ty.id(), size);
    }
    sizes
}

fn output(
    cx: &Cx,
    variable: Variable,
    sizes: &FxHashMap<Id, u64>,
    buffers: &mut FxHashMap<u32, Buffer>,
) -> Check {
    let block = variable.ty.without_arrays();
    let members = (0..).zip(block.members()).map(|(at, ty)| (Some(at), ty));
    let (mut own_buffer, mut first, mut end, mut has_wide) = (None, u64::MAX, 0, false);
    for (member, ty) in [(None, variable.ty)].into_iter().chain(members) {
        let on_member = |kind| cx.member_decoration(block.id(), member?, kind);
        let get = |kind| on_member(kind).or(cx.decoration(variable.id(), kind));
        let offset = if member.is_some() { on_member(D::Offset) } else { get(D::Offset) };
        ensure!(
            offset.is_none() || get(D::XfbBuffer).and(get(D::XfbStride)).is_some(),
            [standalone!("Offset-04716")] "an output with an Offset needs XfbBuffer and XfbStride"
        );
        let Some(number) = get(D::XfbBuffer) else { continue };
        ensure!(
            member.is_none() || *own_buffer.get_or_insert(number) == number,
            [standalone!("XfbBuffer-04697")] "the members of {block} must have one XfbBuffer"
        );
        let buffer = buffers.entry(number).or_default();
        ensure!(
            get(D::XfbStride).is_none_or(|it| *buffer.stride.get_or_insert(it) == it),
            [standalone!("XfbBuffer-04693")] "the buffer {number} has two different strides"
        );
        let Some(offset) = offset.map(u64::from) else { continue };
        let stream = get(D::Stream).unwrap_or(0);
        ensure!(
            *buffer.stream.get_or_insert(stream) == stream,
            [standalone!("Stream-04694")] "the buffer {number} has outputs of two streams"
        );
        captured(ty, offset)?;
        let after = offset.saturating_add(sizes[&ty.id()]);
        buffer.ranges.push((offset, after));
        if member.is_some() {
            (first, end) = (first.min(offset), end.max(after));
            has_wide |= ty.largest_scalar() == 8;
        }
    }
    ensure!(
        !has_wide || first % 8 == 0,
        [standalone!("Offset-04690")] "a block with a 64-bit member must start at a multiple of 8"
    );
    ensure!(
        !has_wide || end % 8 == 0,
        [standalone!("Offset-04689")] "a block with a 64-bit member must take a multiple of 8 bytes"
    );
    Ok(())
}

fn captured(ty: Ty, offset: u64) -> Check {
    ensure!(
        !ty.contains(Contains::INT8 | Contains::INT16 | Contains::FLOAT16),
        [standalone!("Offset-04692")] "only 32- and 64-bit components can be captured"
    );
    let (alignment, vuid) = match ty.largest_scalar() {
        8 => (8, standalone!("Offset-04687")),
        _ => (4, standalone!("Offset-04691")),
    };
    ensure!(offset.is_multiple_of(alignment), [vuid] "the offset {offset} is not a multiple of {alignment}");
    Ok(())
}
