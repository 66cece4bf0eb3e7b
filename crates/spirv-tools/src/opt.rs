//! The optimizer.

use crate::binary::Binary;
use crate::error::{Message, MessageCallback};
use crate::val::ValidatorOptions;
use crate::{Error, TargetEnv};
use spirula::{OptimizeOptions, Pass};

pub use crate::passes::Passes;

/// The optimizer under the name that the feature `use-compiled-tools` gives it.
#[cfg(feature = "use-compiled-tools")]
pub mod compiled {
    pub use super::SpirulaOptimizer as CompiledOptimizer;
}

/// The optimizer under the name that the feature `use-installed-tools` gives it.
#[cfg(feature = "use-installed-tools")]
pub mod tool {
    pub use super::SpirulaOptimizer as ToolOptimizer;
}

/// The options of [`Optimizer::optimize`].
#[derive(Clone, Default)]
pub struct Options {
    /// For validating the input and the result, which is done with the defaults if there are none.
    pub validator_options: Option<ValidatorOptions>,
    /// `--max-id-bound`
    pub max_id_bound: Option<u32>,
    /// `--preserve-bindings`
    pub preserve_bindings: bool,
    /// `--preserve-spec-constants`
    pub preserve_spec_constants: bool,
}

/// A list of passes, which run in the order of their registration.
pub trait Optimizer {
    /// One without passes, for modules of this environment.
    fn with_env(target_env: TargetEnv) -> Self;

    /// Runs the passes. `msg_callback` gets each warning, or each fault if this fails.
    fn optimize<MC: MessageCallback>(
        &self,
        input: impl AsRef<[u32]>,
        msg_callback: &mut MC,
        options: Option<Options>,
    ) -> Result<Binary, Error>;

    /// Adds one pass.
    fn register_pass(&mut self, pass: Passes) -> &mut Self;

    /// Adds `-O`.
    fn register_performance_passes(&mut self) -> &mut Self;

    /// Adds `-Os`.
    fn register_size_passes(&mut self) -> &mut Self;

    /// Adds `--legalize-hlsl`.
    fn register_hlsl_legalization_passes(&mut self) -> &mut Self;
}

/// An optimizer for this environment, or for the default one.
pub fn create(target_env: Option<TargetEnv>) -> impl Optimizer {
    SpirulaOptimizer::with_env(target_env.unwrap_or_default())
}

/// The one implementation of [`Optimizer`].
#[derive(Default)]
pub struct SpirulaOptimizer {
    target_env: TargetEnv,
    passes: Vec<Pass>,
}

impl Optimizer for SpirulaOptimizer {
    fn with_env(target_env: TargetEnv) -> Self {
        SpirulaOptimizer { target_env, passes: Vec::new() }
    }

    fn optimize<MC: MessageCallback>(
        &self,
        input: impl AsRef<[u32]>,
        msg_callback: &mut MC,
        options: Option<Options>,
    ) -> Result<Binary, Error> {
        let (options, mut inner) = (options.unwrap_or_default(), OptimizeOptions::default());
        inner.passes.clone_from(&self.passes);
        inner.target_env = self.target_env.to_spirula()?;
        inner.validator =
            options.validator_options.unwrap_or_default().to_spirula(inner.target_env);
        inner.max_id_bound = options.max_id_bound.unwrap_or(inner.max_id_bound);
        inner.preserve_bindings = options.preserve_bindings;
        inner.preserve_spec_constants = options.preserve_spec_constants;
        let result = spirula::optimize(input.as_ref(), &inner);
        let messages = match &result {
            Ok(optimized) => &optimized.warnings,
            Err(error) => error.diagnostics(),
        };
        messages.iter().for_each(|found| msg_callback.on_message(Message::from_spirula(found)));
        Ok(Binary::OwnedU32(result.map_err(|error| Error::from_spirula(&error))?.words))
    }

    fn register_pass(&mut self, pass: Passes) -> &mut Self {
        self.passes.extend(pass.to_spirula());
        self
    }

    fn register_performance_passes(&mut self) -> &mut Self {
        self.passes.push(Pass::performance());
        self
    }

    fn register_size_passes(&mut self) -> &mut Self {
        self.passes.push(Pass::size());
        self
    }

    fn register_hlsl_legalization_passes(&mut self) -> &mut Self {
        self.passes.push(Pass::legalize_hlsl());
        self
    }
}
