//! OpenCL's pipes.

use crate::operation::*;

const PIPE: Shape = of(Op::TypePipe);
const RESERVATION: Shape = of(Op::TypeReserveId);

pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    use Op::*;
    let it = operation!(cx, inst);
    // What stands between the pipe and the packet's size and alignment.
    let (result, middle): (_, &[Shape]) = match it.op() {
        IsValidReserveId => return it.signature(BOOL, &[RESERVATION]),
        ConstantPipeStorage => return it.returns(of(TypePipeStorage)),
        CreatePipeFromPipeStorage => return it.returns(PIPE),
        ReadPipe | WritePipe => (I32, &[ANY]),
        ReservedReadPipe | ReservedWritePipe => (I32, &[RESERVATION, I32, ANY]),
        GetNumPipePackets | GetMaxPipePackets => (I32, &[]),
        CommitReadPipe | CommitWritePipe | GroupCommitReadPipe | GroupCommitWritePipe => {
            (ANY, &[RESERVATION])
        }
        _ => (RESERVATION, &[I32]),
    };
    // The group forms start with a scope.
    let pipe = it.args.len().saturating_sub(middle.len() + 3);
    it.returns(result)?;
    it.operand(pipe, PIPE)?;
    it.operands(pipe + 1, middle)?;
    it.rest(pipe + 1 + middle.len(), I32)?;
    if matches!(it.op(), ReadPipe | WritePipe | ReservedReadPipe | ReservedWritePipe) {
        it.pointer(middle.len(), &[StorageClass::Generic])?;
    }
    let access = match it.op() {
        GetNumPipePackets | GetMaxPipePackets => {
            let access = AccessQualifier(it.ty(pipe).arg(0));
            ensure!(
                access != AccessQualifier::ReadWrite,
                "Pipe cannot have the access qualifier {access}"
            );
            return Ok(());
        }
        ReadPipe
        | ReservedReadPipe
        | ReserveReadPipePackets
        | CommitReadPipe
        | GroupReserveReadPipePackets
        | GroupCommitReadPipe => AccessQualifier::ReadOnly,
        _ => AccessQualifier::WriteOnly,
    };
    ensure!(it.ty(pipe).arg(0) == access.0, "Pipe must have the access qualifier {access}");
    Ok(())
}
