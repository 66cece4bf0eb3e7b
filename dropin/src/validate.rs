//! The validator and its options.

use crate::boundary::{array, required};
use crate::context::{Context, report};
use crate::diagnostic::DiagnosticOut;
use crate::fault::{Fault, Status};
use spirula::{Binary, DescriptorKind, Limit, Relaxation, TargetEnv, ValidateOptions};
use spirula_spirv::Header;

/// `spv_validator_options_t`
#[derive(Clone, Default)]
pub struct ValidatorOptions {
    rules: ValidateOptions,
    /// The latest size and alignment given for each kind.
    layouts: Vec<(DescriptorKind, u32, u32)>,
}

impl ValidatorOptions {
    pub fn for_env(&self, env: TargetEnv) -> ValidateOptions {
        let mut rules = self.rules.clone().with_target_env(env);
        for &(kind, size, alignment) in &self.layouts {
            // A device without this kind of descriptor reports zeros, which is no layout.
            rules = rules.clone().with_descriptor_layout(kind, size, alignment).unwrap_or(rules);
        }
        rules
    }
}

fn change(
    options: Option<&mut ValidatorOptions>,
    edit: impl FnOnce(ValidateOptions) -> ValidateOptions,
) {
    if let Some(options) = options {
        options.rules = edit(std::mem::take(&mut options.rules));
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvValidatorOptionsCreate() -> Box<ValidatorOptions> {
    Box::default()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvValidatorOptionsDestroy(_: Option<Box<ValidatorOptions>>) {}

/// In the order of `spv_validator_limit`.
const LIMITS: [Limit; 9] = [
    Limit::StructMembers,
    Limit::StructDepth,
    Limit::LocalVariables,
    Limit::GlobalVariables,
    Limit::SwitchBranches,
    Limit::FunctionArgs,
    Limit::ControlFlowNestingDepth,
    Limit::AccessChainIndexes,
    Limit::IdBound,
];

#[unsafe(no_mangle)]
pub extern "C" fn spvValidatorOptionsSetUniversalLimit(
    options: Option<&mut ValidatorOptions>,
    limit: u32,
    most: u32,
) {
    if let Some(&limit) = LIMITS.get(limit as usize) {
        change(options, |rules| rules.with_limit(limit, most));
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvValidatorOptionsSetFriendlyNames(
    options: Option<&mut ValidatorOptions>,
    on: bool,
) {
    change(options, |rules| rules.with_friendly_names(on));
}

macro_rules! relaxations {
    ($($function:ident: $relaxation:ident,)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $function(options: Option<&mut ValidatorOptions>, on: bool) {
            change(options, |rules| rules.with_relaxation(Relaxation::$relaxation, on));
        }
    )*};
}

relaxations! {
    spvValidatorOptionsSetAllowLocalSizeId: LocalSizeId,
    spvValidatorOptionsSetAllowOffsetTextureOperand: OffsetTextureOperand,
    spvValidatorOptionsSetAllowVulkan32BitBitwise: BitwiseWidths,
    spvValidatorOptionsSetBeforeHlslLegalization: BeforeHlslLegalization,
    spvValidatorOptionsSetRelaxBlockLayout: RelaxedBlockLayout,
    spvValidatorOptionsSetRelaxLogicalPointer: LogicalPointer,
    spvValidatorOptionsSetRelaxStoreStruct: StructStore,
    spvValidatorOptionsSetScalarBlockLayout: ScalarBlockLayout,
    spvValidatorOptionsSetSkipBlockLayout: SkipBlockLayout,
    spvValidatorOptionsSetUniformBufferStandardLayout: UniformBufferStandardLayout,
    spvValidatorOptionsSetWorkgroupScalarBlockLayout: WorkgroupScalarBlockLayout,
}

macro_rules! descriptor_layouts {
    ($($function:ident: $kind:ident,)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $function(options: Option<&mut ValidatorOptions>, size: u32, align: u32) {
            if let Some(options) = options {
                options.layouts.retain(|layout| layout.0 != DescriptorKind::$kind);
                options.layouts.push((DescriptorKind::$kind, size, align));
            }
        }
    )*};
}

descriptor_layouts! {
    spvValidatorOptionsSetBufferDescriptorLayout: Buffer,
    spvValidatorOptionsSetImageDescriptorLayout: Image,
    spvValidatorOptionsSetSamplerDescriptorLayout: Sampler,
    spvValidatorOptionsSetTensorDescriptorLayout: Tensor,
}

/// `spv_const_binary_t`
#[repr(C)]
pub struct ConstBinary {
    pub code: *const u32,
    pub word_count: usize,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvValidateWithOptions(
    context: Option<&Context>,
    options: Option<&ValidatorOptions>,
    binary: Option<&ConstBinary>,
    diagnostic: DiagnosticOut,
) -> Status {
    report(context, diagnostic, |env| {
        let binary = required(binary, "the binary")?;
        // SAFETY: rule 2.
        let words = unsafe { array(binary.code, binary.word_count) };
        let rules = options.map_or_else(|| ValidateOptions::new(env), |it| it.for_env(env));
        spirula::validate(words, &rules).map_err(|error| {
            let fault = Fault::in_module(&error, words);
            let status = if is_too_new(words, env) { Status::WRONG_VERSION } else { fault.status };
            Fault { status, ..fault }
        })
    })
}

fn is_too_new(words: &[u32], env: TargetEnv) -> bool {
    let header = words.to_words().ok().and_then(|words| Header::read(&words).ok());
    header.is_some_and(|it| (it.version.major, it.version.minor) > env.spirv_version())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvValidate(
    context: Option<&Context>,
    binary: Option<&ConstBinary>,
    diagnostic: DiagnosticOut,
) -> Status {
    // SAFETY: both functions have the same rules.
    unsafe { spvValidateWithOptions(context, None, binary, diagnostic) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvValidateBinary(
    context: Option<&Context>,
    code: *const u32,
    word_count: usize,
    diagnostic: DiagnosticOut,
) -> Status {
    // SAFETY: both functions have the same rules.
    unsafe { spvValidate(context, Some(&ConstBinary { code, word_count }), diagnostic) }
}
