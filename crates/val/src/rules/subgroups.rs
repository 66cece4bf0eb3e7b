//! Non-uniform group operations.

use super::scopes;
use crate::operation::*;

const BALLOT: Shape = UINTS.bits(32).count(4);
/// What invocations can exchange.
pub(crate) const VALUES: Shape = NUMBERS.or_bool();

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    match it.op() {
        GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR => {
            return it.signature(BOOL, &[BOOL]);
        }
        GroupNonUniformPartitionEXT => return it.signature(INTS.bits(32).count(4), &[VALUES]),
        _ => scopes::execution_scope(cx, inst, it.arg(0))?,
    }
    // Up to SPIR-V 1.4 a broadcast names its source with a constant.
    let source = if cx.is_version_from(5) { UINT } else { UINT.constant() };
    match it.op() {
        GroupNonUniformElect | GroupNonUniformAll | GroupNonUniformAny => {
            it.signature(BOOL, &[ANY, BOOL])
        }
        GroupNonUniformAllEqual => it.signature(BOOL, &[ANY, VALUES]),
        GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast => {
            it.signature(VALUES, &[ANY, RESULT, source])
        }
        GroupNonUniformQuadSwap => {
            it.signature(VALUES, &[ANY, RESULT, UINT.constant()])?;
            strict!(
                cx,
                cx.int_constant(it.arg(view::QuadSwap::DIRECTION)) <= Some(2),
                "Direction must be 0, 1 or 2"
            );
            Ok(())
        }
        GroupNonUniformBroadcastFirst
        | GroupNonUniformShuffle
        | GroupNonUniformShuffleXor
        | GroupNonUniformShuffleUp
        | GroupNonUniformShuffleDown
        | GroupNonUniformRotateKHR => {
            it.signature(VALUES, &[ANY, RESULT, UINT, UINT.constant()])?;
            cluster_size(&it)
        }
        GroupNonUniformBallot => it.signature(BALLOT, &[ANY, BOOL]),
        GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => {
            it.signature(BOOL, &[ANY, BALLOT, UINT])
        }
        GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => {
            it.signature(UINT, &[ANY, BALLOT])
        }
        GroupNonUniformBallotBitCount => {
            let operation = GroupOperation(it.arg(view::GroupArithmetic::OPERATION));
            ensure!(
                operation <= GroupOperation::ExclusiveScan || !cx.is_vulkan(),
                [standalone!("OpGroupNonUniformBallotBitCount-04685")]
                "the operation must be Reduce, InclusiveScan or ExclusiveScan, not {operation}"
            );
            it.signature(UINT, &[ANY, ANY, BALLOT])
        }
        GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax => {
            reduction(&it, FLOATS)
        }
        GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor => {
            reduction(&it, BOOLS)
        }
        GroupNonUniformUMin | GroupNonUniformUMax => reduction(&it, UINTS),
        GroupNonUniformIAdd
        | GroupNonUniformIMul
        | GroupNonUniformSMin
        | GroupNonUniformSMax
        | GroupNonUniformBitwiseAnd
        | GroupNonUniformBitwiseOr
        | GroupNonUniformBitwiseXor => reduction(&it, INTS),
        _ => Ok(()),
    }
}

fn reduction(it: &Operation, shape: Shape) -> Check {
    it.signature(shape, &[ANY, ANY, RESULT])?;
    let operation = GroupOperation(it.arg(view::GroupArithmetic::OPERATION));
    let (name, last) = match operation {
        GroupOperation::PartitionedReduceEXT
        | GroupOperation::PartitionedInclusiveScanEXT
        | GroupOperation::PartitionedExclusiveScanEXT => ("Ballot", INTS.count(4)),
        _ => ("ClusterSize", UINT.constant()),
    };
    match it.args.get(view::GroupArithmetic::CLUSTER_SIZE) {
        Some(&id) => {
            it.value(name, id, last)?;
            if it.cx.is_strict() { cluster_size(it) } else { Ok(()) }
        }
        None if operation <= GroupOperation::ExclusiveScan => Ok(()),
        None => bail!("the operation {operation} needs a {name} operand"),
    }
}

fn cluster_size(it: &Operation) -> Check {
    let size = it.cx.int_constant(it.arg(view::GroupArithmetic::CLUSTER_SIZE));
    ensure!(size.is_none_or(u64::is_power_of_two), "ClusterSize must be a power of two");
    Ok(())
}
