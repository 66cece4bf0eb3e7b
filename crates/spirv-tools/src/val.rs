//! The validator.

use crate::{Error, TargetEnv};
use spirula::{Limit, Relaxation, ValidateOptions};

/// The validator under the name that the feature `use-compiled-tools` gives it.
#[cfg(feature = "use-compiled-tools")]
pub mod compiled {
    pub use super::SpirulaValidator as CompiledValidator;
}

/// The validator under the name that the feature `use-installed-tools` gives it.
#[cfg(feature = "use-installed-tools")]
pub mod tool {
    pub use super::SpirulaValidator as ToolValidator;
}

/// The universal limits of the specification.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
#[repr(C)]
pub enum ValidatorLimits {
    StructMembers,
    StructDepth,
    LocalVariables,
    GlobalVariables,
    SwitchBranches,
    FunctionArgs,
    ControlFlowNestingDepth,
    AccessChainIndexes,
    IdBound,
}

impl ValidatorLimits {
    fn to_spirula(self) -> Limit {
        match self {
            Self::StructMembers => Limit::StructMembers,
            Self::StructDepth => Limit::StructDepth,
            Self::LocalVariables => Limit::LocalVariables,
            Self::GlobalVariables => Limit::GlobalVariables,
            Self::SwitchBranches => Limit::SwitchBranches,
            Self::FunctionArgs => Limit::FunctionArgs,
            Self::ControlFlowNestingDepth => Limit::ControlFlowNestingDepth,
            Self::AccessChainIndexes => Limit::AccessChainIndexes,
            Self::IdBound => Limit::IdBound,
        }
    }
}

/// The rules to relax, and the limits to change.
#[derive(Clone, Default)]
pub struct ValidatorOptions {
    /// `--relax-struct-store`
    pub relax_struct_store: bool,
    /// `--relax-logical-pointer`
    pub relax_logical_pointer: bool,
    /// `--before-hlsl-legalization`
    pub before_legalization: bool,
    /// `--relax-block-layout`, if `Some(true)`. From Vulkan 1.1 on, the layout is relaxed anyway.
    pub relax_block_layout: Option<bool>,
    /// `--uniform-buffer-standard-layout`
    pub uniform_buffer_standard_layout: bool,
    /// `--scalar-block-layout`
    pub scalar_block_layout: bool,
    /// `--skip-block-layout`
    pub skip_block_layout: bool,
    /// The `--max-*` flags, in order.
    pub max_limits: Vec<(ValidatorLimits, u32)>,
}

impl ValidatorOptions {
    pub(crate) fn to_spirula(&self, env: spirula::TargetEnv) -> ValidateOptions {
        let relaxed = ValidateOptions::new(env)
            .with_relaxation(Relaxation::StructStore, self.relax_struct_store)
            .with_relaxation(Relaxation::LogicalPointer, self.relax_logical_pointer)
            .with_relaxation(Relaxation::BeforeHlslLegalization, self.before_legalization)
            .with_relaxation(Relaxation::RelaxedBlockLayout, self.relax_block_layout == Some(true))
            .with_relaxation(
                Relaxation::UniformBufferStandardLayout,
                self.uniform_buffer_standard_layout,
            )
            .with_relaxation(Relaxation::ScalarBlockLayout, self.scalar_block_layout)
            .with_relaxation(Relaxation::SkipBlockLayout, self.skip_block_layout);
        let limits = self.max_limits.iter();
        limits.fold(relaxed, |options, &(limit, most)| options.with_limit(limit.to_spirula(), most))
    }
}

/// Checks modules.
pub trait Validator: Default {
    /// One that applies the rules of this environment.
    fn with_env(target_env: TargetEnv) -> Self;

    /// Fails unless the module is valid.
    fn validate(
        &self,
        binary: impl AsRef<[u32]>,
        options: Option<ValidatorOptions>,
    ) -> Result<(), Error>;
}

/// A validator for this environment, or for the default one.
pub fn create(target_env: Option<TargetEnv>) -> impl Validator {
    SpirulaValidator::with_env(target_env.unwrap_or_default())
}

/// The one implementation of [`Validator`].
#[derive(Default)]
pub struct SpirulaValidator(TargetEnv);

impl Validator for SpirulaValidator {
    fn with_env(target_env: TargetEnv) -> Self {
        SpirulaValidator(target_env)
    }

    fn validate(
        &self,
        binary: impl AsRef<[u32]>,
        options: Option<ValidatorOptions>,
    ) -> Result<(), Error> {
        let options = options.unwrap_or_default().to_spirula(self.0.to_spirula()?);
        spirula::validate(binary.as_ref(), &options).map_err(|error| Error::from_spirula(&error))
    }
}
