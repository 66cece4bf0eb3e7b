//! The interpreter.

use crate::error::contain_panic;
use crate::specialize::resolve_constants;
use crate::{Binary, Error, ErrorKind, Result, SpecKey};
pub use spirula_exec::{
    Binding, Difference, Help, Number, Output, Overrides, Run, RunLimits, RunOptions, Unreached,
    Verdict, Verification, VerifyOptions,
};
use std::borrow::Cow;

/// Runs a compute, vertex or fragment entry point once. The module is not validated: an invalid one
/// gives an error or meaningless values. Specialization constants are checked as
/// [`Specializer::specialize`](crate::Specializer::specialize) checks them.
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
    contain_panic(true, || run_words(&module.to_words()?, options))
}

fn run_words(words: &[u32], options: &RunOptions) -> Result<Run> {
    use spirula_exec::ErrorKind as Cause;
    spirula_spirv::Module::parse(words).map_err(Error::malformed)?;
    let mut options = Cow::Borrowed(options);
    if !options.spec_constants.is_empty() {
        options.to_mut().spec_constants = checked(&[words], &options.spec_constants)?;
    }
    spirula_exec::run(words, &options).map_err(|error| {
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
/// This is testing, not proof. Neither module is validated. Fails if one is not made of words, or if
/// the specialization constants of `options` do not suit them; whatever else keeps the two from
/// being compared is [`Verdict::Inconclusive`]. See [`run`] for an example.
pub fn verify(
    before: &(impl Binary + ?Sized),
    after: &(impl Binary + ?Sized),
    options: &VerifyOptions,
) -> Result<Verification> {
    contain_panic(true, || {
        let (before, after, mut options) = (before.to_words()?, after.to_words()?, options.clone());
        options.spec_constants = checked(&[&before, &after], &options.spec_constants)?;
        Ok(spirula_exec::verify(&before, &after, &options))
    })
}

fn checked(modules: &[&[u32]], values: &[(u32, Number)]) -> Result<Vec<(u32, Number)>> {
    let keyed = values.iter().map(|&(id, value)| (SpecKey::Id(id), value));
    resolve_constants(modules, &Vec::from_iter(keyed))
}
