//! The linker.

use crate::error::contain_panic;
use crate::validate::validate_module;
use crate::{Binary, Diagnostic, Error, ErrorKind, Result, TargetEnv};
use spirula_link::Input;
use spirula_spirv::{Capability, DEFAULT_MAX_ID_BOUND, Module, Op};

/// The options of [`link`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkOptions {
    /// The environment whose rules the result is checked against. A result that can still be linked,
    /// or whose version is too new for the environment, is checked against the specification alone.
    pub target_env: TargetEnv,
    /// Keep the exports, so that the result can be linked again.
    pub create_library: bool,
    /// Keep imports that no module exports, and do not fail.
    pub allow_partial_linkage: bool,
    /// Cast the pointers that a function takes or returns, if its import has other pointees.
    pub allow_pointer_mismatch: bool,
    /// Give the result the highest SPIR-V version of the modules, and do not fail if they differ.
    pub use_highest_version: bool,
    /// The largest id bound of the result.
    pub max_id_bound: u32,
    /// What errors call the modules, in order. One without a name is `module N`, counted from 1.
    pub names: Vec<String>,
}

impl Default for LinkOptions {
    fn default() -> Self {
        LinkOptions {
            target_env: TargetEnv::default(),
            create_library: false,
            allow_partial_linkage: false,
            allow_pointer_mismatch: false,
            use_highest_version: false,
            max_id_bound: DEFAULT_MAX_ID_BOUND,
            names: Vec::new(),
        }
    }
}

/// Joins modules into one, and resolves their imports against their exports.
///
/// The modules need not be valid. If they all are, so is the result, or else this fails with
/// [`ErrorKind::Invalid`], as it does for symbols that are missing or do not match.
///
/// ```
/// let module = |linkage: &str| {
///     let text = format!(
///         r#"OpCapability Shader
///            OpCapability Linkage
///            OpMemoryModel Logical GLSL450
///            OpDecorate %count LinkageAttributes "count" {linkage}
///            %int = OpTypeInt 32 1
///            %pointer = OpTypePointer Private %int
///            %count = OpVariable %pointer Private"#
///     );
///     spirula::assemble(&text, &Default::default())
/// };
/// let linked = spirula::link(&[module("Import")?, module("Export")?], &Default::default())?;
/// assert_eq!(spirula::disassemble(&linked, &Default::default())?.matches("OpVariable").count(), 1);
///
/// let error = spirula::link(&[module("Import")?], &Default::default()).unwrap_err();
/// assert_eq!(error.to_string(), "module 1 imports `count`, which no module exports");
/// # Ok::<(), spirula::Error>(())
/// ```
pub fn link(modules: &[impl Binary], options: &LinkOptions) -> Result<Vec<u32>> {
    contain_panic(true, || read_and_link(modules, options))
}

fn read_and_link(modules: &[impl Binary], options: &LinkOptions) -> Result<Vec<u32>> {
    if modules.is_empty() {
        return Err(Error::new(ErrorKind::BadOption, "there is no module to link"));
    }
    let name = |at: usize| match options.names.get(at) {
        Some(name) if !name.is_empty() => name.clone(),
        _ => format!("module {}", at + 1),
    };
    let unreadable =
        |at, error: Error| error.caused(ErrorKind::Malformed, format!("cannot read {}", name(at)));
    let mut all_words = Vec::new();
    for (at, module) in modules.iter().enumerate() {
        all_words.push(module.to_words().map_err(|error| unreadable(at, error))?);
    }
    let mut inputs = Vec::new();
    for (at, words) in all_words.iter().enumerate() {
        let module = Module::parse(words).map_err(|it| unreadable(at, Error::malformed(it)))?;
        inputs.push(Input { name: name(at), module });
    }
    link_and_check(&inputs, options)
}

fn link_and_check(inputs: &[Input], options: &LinkOptions) -> Result<Vec<u32>> {
    let inner = spirula_link::Options {
        create_library: options.create_library,
        allow_partial_linkage: options.allow_partial_linkage,
        allow_pointer_mismatch: options.allow_pointer_mismatch,
        use_highest_version: options.use_highest_version,
        max_id_bound: options.max_id_bound,
    };
    let words = spirula_link::link(inputs, &inner).map_err(|error| match error {
        spirula_link::Error::Invalid(messages) => {
            Error::with(ErrorKind::Invalid, messages.into_iter().map(Diagnostic::error).collect())
        }
        spirula_link::Error::Unsupported(message) => Error::new(ErrorKind::Unsupported, message),
    })?;
    let invalid = |error: Error| error.caused(ErrorKind::Invalid, "the linked module is not valid");
    // Decoding also finds an id that is defined twice.
    let linked = Module::parse(&words).map_err(|error| invalid(Error::malformed(error)))?;
    let rules = |env| rules(env, options.max_id_bound);
    let is_valid =
        |input: &Input| spirula_val::validate(&input.module, &rules(TargetEnv::default())).is_ok();
    let mut verdict = validate_module(&linked, &rules(TargetEnv::default()));
    let env = environment_for(&linked, options.target_env);
    if verdict.is_ok() && env != TargetEnv::default() {
        // HLSL before legalization may break only Vulkan's rules, which `is_valid` does not see.
        let relaxed = spirula_val::Options { before_hlsl_legalization: true, ..rules(env) };
        verdict = validate_module(&linked, &relaxed);
    }
    match verdict {
        // Compilers link what they have not legalized yet, so a fault of an input is let through.
        Err(error) if inputs.iter().all(is_valid) => Err(invalid(error)),
        _ => Ok(words),
    }
}

/// Vulkan takes no module with `Linkage`, but a library for Vulkan has it.
fn environment_for(linked: &Module, wanted: TargetEnv) -> TargetEnv {
    let can_link = linked.insts().any(|inst| {
        inst.op() == Op::Capability
            && matches!(Capability(inst.arg(0)), Capability::Linkage | Capability::WeakLinkageAMD)
    });
    if can_link || linked.header.version > wanted.0.version { TargetEnv::default() } else { wanted }
}

/// Allows all that a feature of the device can: linking changes none of it, and has no flags for it.
fn rules(env: TargetEnv, id_bound: u32) -> spirula_val::Options {
    spirula_val::Options {
        env: env.0,
        limits: spirula_val::Limits { id_bound, ..Default::default() },
        skip_block_layout: true,
        allow_local_size_id: true,
        allow_offset_texture_operand: true,
        allow_vulkan_32_bit_bitwise: true,
        ..Default::default()
    }
}
