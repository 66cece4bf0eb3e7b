//! Building, taking apart and copying composites.

use super::types;
use crate::operation::*;

/// One of the specification's universal limits.
const MAX_INDEXES: usize = 255;
/// In `OpVectorShuffle`: a component without a source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    let (first, result) = (it.ty(0), it.result);

    match it.op() {
        CompositeExtract => {
            if let Some(part) = select_part(first, &it.args[view::CompositeExtract::INDEXES..])? {
                ensure!(part == result, "the indexes select a {part}, but the result is {result}");
            }
        }
        CompositeInsert => {
            it.operand(view::CompositeInsert::COMPOSITE, RESULT)?;
            if let Some(part) = select_part(result, &it.args[view::CompositeInsert::INDEXES..])? {
                ensure!(part == first, "the indexes select a {part}, but Object is a {first}");
            }
        }
        CompositeConstruct => construct(&it)?,
        CompositeConstructReplicateEXT => replicate(first, result)?,
        VectorShuffle => shuffle(&it)?,
        VectorExtractDynamic => {
            ensure!(first.is_vector(), "Vector must be a vector, not {first}");
            ensure!(first.element() == result, "the result must be a component of {first}");
            it.operand(1, INT)?;
        }
        VectorInsertDynamic => {
            ensure!(result.is_vector(), "the result type must be a vector, not {result}");
            it.operands(0, &[RESULT, ANY, INT])?;
            ensure!(it.ty(1) == result.element(), "Component must be a {}", result.element());
        }
        Transpose => {
            it.signature(of(TypeMatrix), &[of(TypeMatrix)])?;
            ensure!(
                first.scalar() == result.scalar()
                    && first.count() == result.element().count()
                    && first.element().count() == result.count(),
                "{result} is not {first} with rows and columns exchanged"
            );
        }
        CopyLogical => {
            ensure!(first != result, "the result type must differ from the operand's");
            ensure!(
                types::match_logically(cx, first, result, |_, _| true),
                "{first} and {result} differ in structure"
            );
        }
        CopyObject => {
            ensure!(!result.is_void(), "there is no object of type void to copy");
            return it.operand(0, RESULT);
        }
        _ => {}
    }
    Ok(())
}

/// The type that literal indexes select. None if it is not known: in a tensor, or in the members
/// that a long struct declares in further instructions.
fn select_part<'a>(mut ty: Ty<'a>, indexes: &[u32]) -> Check<Option<Ty<'a>>> {
    ensure!(!indexes.is_empty(), "there must be at least one index");
    ensure!(indexes.len() <= MAX_INDEXES, "there can be at most {MAX_INDEXES} indexes");
    for &index in indexes {
        if !is_composite(ty) {
            bail!("the index {index} is applied to {ty}, which is not a composite");
        }
        if let Some(count) = part_count(ty) {
            ensure!(u64::from(index) < count, "{ty} has {count} parts, so no index {index}");
        }
        ty = match ty.op() {
            Op::TypeTensorARM => return Ok(None),
            Op::TypeStruct => ty.arg_ty(index as usize),
            _ => ty.element(),
        };
    }
    Ok(Some(ty))
}

fn is_composite(ty: Ty) -> bool {
    ty.is_struct() || ty.element().exists()
}

fn part_count(ty: Ty) -> Option<u64> {
    match ty.op() {
        Op::TypeStruct => Some(ty.args().len() as u64),
        Op::TypeArray => ty.array_length(),
        _ => Some(u64::from(ty.count())).filter(|&count| count != 0),
    }
}

fn construct(it: &Operation) -> Check {
    let result = it.result;
    ensure!(
        is_composite(result) && result.op() != Op::TypeRuntimeArray,
        "the result type must be a composite of a fixed size, not {result}"
    );
    let mut given = it.args.len() as u64;
    match result.op() {
        Op::TypeTensorARM => return Ok(()),
        Op::TypeVector if !it.cx.has(Capability::LongVectorEXT) => {
            ensure!(given >= 2, "a vector is built from at least two constituents")
        }
        _ if result.is_cooperative_matrix() => {
            ensure!(given == 1, "a cooperative matrix is built from one constituent");
        }
        _ => {}
    }
    let mut is_known = true;
    for (at, &id) in it.args.iter().enumerate() {
        let mut ty = it.cx.type_of(id);
        if result.is_vector() && ty.is_vector() {
            is_known &= ty.count() != 0;
            given += u64::from(ty.count().saturating_sub(1));
            ty = ty.element();
        }
        let part = if result.is_struct() { result.arg_ty(at) } else { result.element() };
        ensure!(
            ty == part || !part.exists(),
            "the constituent %{id} gives {ty} in place of {part}"
        );
    }
    if let Some(count) = part_count(result).filter(|&count| is_known && count != given) {
        let continues = it.cx.has(Capability::LongCompositesINTEL);
        ensure!(continues, "{result} has {count} parts, but the constituents give {given}");
    }
    Ok(())
}

fn replicate(value: Ty, result: Ty) -> Check {
    ensure!(is_composite(result), "the result type must be a composite, not {result}");
    let fits = match result.op() {
        Op::TypeStruct => result.members().all(|member| member == value),
        Op::TypeTensorARM => result.element() == value.scalar(),
        _ => result.element() == value,
    };
    ensure!(fits, "every part of {result} must have the type of Value, {value}");
    Ok(())
}

fn shuffle(it: &Operation) -> Check {
    let (sources, result, components) =
        ([it.ty(0), it.ty(1)], it.result, &it.args[view::VectorShuffle::COMPONENTS..]);
    ensure!(result.is_vector(), "the result type must be a vector, not {result}");
    ensure!(
        may_have_count(result, components.len() as u32),
        "{} components are selected for {result}, which has {}",
        components.len(),
        result.count()
    );
    for source in sources {
        ensure!(
            source.is_vector() && source.element() == result.element(),
            "both operands must be vectors of {}, which {source} is not",
            result.element()
        );
    }
    let [Some(left), Some(right)] = sources.map(part_count) else { return Ok(()) };
    for &component in components {
        ensure!(
            u64::from(component) < left + right || component == UNDEFINED_COMPONENT,
            "the operands have {} components together, so no component {component}",
            left + right
        );
    }
    Ok(())
}
