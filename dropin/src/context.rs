//! `spv_context`: a target environment, and who hears of faults.

use crate::boundary::{contain, required};
use crate::diagnostic::{Closure, Consumer, Diagnostic, DiagnosticOut};
use crate::env;
use crate::fault::{Fault, Status};
use spirula::TargetEnv;

pub struct Context {
    env: TargetEnv,
    consumer: Consumer,
}

#[unsafe(no_mangle)]
pub extern "C" fn spvContextCreate(env: u32) -> Option<Box<Context>> {
    Some(Box::new(Context { env: env::from_c(env)?, consumer: Consumer::Nobody }))
}

#[unsafe(no_mangle)]
pub extern "C" fn spvContextDestroy(_: Option<Box<Context>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spirulaContextSetConsumer(context: Option<&mut Context>, consumer: Closure) {
    if let Some(context) = context {
        context.consumer = Consumer::Closure(consumer);
    }
}

/// Runs `work` for a function that takes a context. A fault goes to `diagnostic` if the caller gave
/// one, and else to the context's consumer. Without a fault, `diagnostic` becomes null: glslang
/// tests that, and not the status.
pub fn report(
    context: Option<&Context>,
    diagnostic: DiagnosticOut,
    work: impl FnOnce(TargetEnv) -> Result<(), Fault>,
) -> Status {
    let fault = contain(|| work(required(context, "the context")?.env)).err();
    let status = fault.as_ref().map_or(Status::SUCCESS, |fault| fault.status);
    match (diagnostic, context, fault) {
        (Some(diagnostic), _, fault) => _ = diagnostic.write(fault.map(Diagnostic::new)),
        (None, Some(context), Some(fault)) => context.consumer.tell(fault),
        _ => {}
    }
    status
}
