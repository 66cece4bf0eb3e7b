//! The interpreter.

use crate::{Binary, Error, ErrorKind, Result};
pub use spirula_exec::{
    Binding, Difference, Number, Output, Run, RunLimits, RunOptions, Verdict, Verification,
    VerifyOptions,
};

/// Runs a compute, vertex or fragment entry point once. The module is not validated: an invalid one
/// gives an error or meaningless values.
///
/// ```
/// let module = spirula::assemble(
///     r#"OpCapability Shader
///        OpMemoryModel Logical GLSL450
///        OpEntryPoint Fragment %main "main" %depth
///        OpExecutionMode %main OriginUpperLeft
///        OpName %depth "depth"
///        OpDecorate %depth Location 0
///        %void = OpTypeVoid
///        %signature = OpTypeFunction %void
///        %float = OpTypeFloat 32
///        %pointer = OpTypePointer Output %float
///        %half = OpConstant %float 0.5
///        %depth = OpVariable %pointer Output
///        %main = OpFunction %void None %signature
///        %start = OpLabel
///        OpStore %depth %half
///        OpReturn
///        OpFunctionEnd"#,
///     &Default::default(),
/// )?;
/// let run = spirula::run(&module, &Default::default())?;
/// assert_eq!(run.outputs[0].name, "depth");
/// assert_eq!(run.outputs[0].value, Some(spirula::Number::Float(0.5)));
///
/// let verification = spirula::verify(&module, &module, &Default::default())?;
/// assert_eq!(verification.verdict, spirula::Verdict::Same);
/// # Ok::<(), spirula::Error>(())
/// ```
pub fn run(module: &(impl Binary + ?Sized), options: &RunOptions) -> Result<Run> {
    use spirula_exec::ErrorKind as Cause;
    let words = module.to_words()?;
    spirula_spirv::Module::parse(&words).map_err(Error::malformed)?;
    spirula_exec::run(&words, options).map_err(|error| {
        let kind = match error.kind {
            Cause::Invalid => ErrorKind::Invalid,
            Cause::BadOption => ErrorKind::BadOption,
            Cause::UndefinedBehaviour => ErrorKind::UndefinedBehaviour,
            Cause::Unsupported | Cause::StepLimit | Cause::MemoryLimit => ErrorKind::Unsupported,
        };
        Error::new(kind, error.message)
    })
}

/// Tests whether `after` does what `before` does, on inputs made up from the interface of `before`.
/// This is testing, not proof. Fails only if a module is not made of words; whatever else keeps the
/// two from being compared is [`Verdict::Inconclusive`]. See [`run`] for an example.
pub fn verify(
    before: &(impl Binary + ?Sized),
    after: &(impl Binary + ?Sized),
    options: &VerifyOptions,
) -> Result<Verification> {
    Ok(spirula_exec::verify(&before.to_words()?, &after.to_words()?, options))
}
