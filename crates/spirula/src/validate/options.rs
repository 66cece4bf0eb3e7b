//! What the validator accepts.

use crate::{Error, ErrorKind, Result, TargetEnv};
use spirula_val::{DescriptorLayout, FlagError};

/// The options of [`validate`](crate::validate): a target environment, and any of `spirv-val`'s flags.
///
/// ```
/// use spirula::{Limit, Relaxation, TargetEnv, ValidateOptions};
///
/// let typed = ValidateOptions::new(TargetEnv::VULKAN_1_2)
///     .with_relaxation(Relaxation::ScalarBlockLayout, true)
///     .with_limit(Limit::StructDepth, 16);
/// let written = ValidateOptions::new(TargetEnv::VULKAN_1_2)
///     .with_flag("--scalar-block-layout")?
///     .with_flag("--max-struct-depth=16")?;
/// assert_eq!(typed, written);
/// # Ok::<(), spirula::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValidateOptions(pub(super) spirula_val::Options);

/// Declares an enum whose variants each stand for one field of the validator's options.
macro_rules! fields {
    (
        $(#[$doc:meta])* enum $name:ident: $type:ty {
            $($(#[$variant_doc:meta])* $variant:ident = $flag:literal in $($field:ident).+,)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// Every one.
            pub fn all() -> impl Iterator<Item = $name> {
                [$($name::$variant),*].into_iter()
            }

            /// The command-line flag that sets it.
            pub fn flag(self) -> &'static str {
                match self {
                    $($name::$variant => $flag,)*
                }
            }

            fn get(self, options: &spirula_val::Options) -> $type {
                match self {
                    $($name::$variant => options.$($field).+,)*
                }
            }

            fn set(self, options: &mut spirula_val::Options, value: $type) {
                match self {
                    $($name::$variant => options.$($field).+ = value,)*
                }
            }
        }
    };
}

fields! {
    /// A way to accept more than the target environment does, mostly for a feature of the device.
    enum Relaxation: bool {
        /// Accept what [`Pass::legalize_hlsl`](crate::Pass::legalize_hlsl) is meant to repair.
        BeforeHlslLegalization = "--before-hlsl-legalization" in before_hlsl_legalization,
        /// Accept variables and results of pointer type in logical addressing.
        LogicalPointer = "--relax-logical-pointer" in relax_logical_pointer,
        /// Accept a store of one struct type to another of the same layout.
        StructStore = "--relax-struct-store" in relax_struct_store,
        /// Check blocks as `VK_KHR_relaxed_block_layout` has it, as Vulkan 1.1 does anyway.
        RelaxedBlockLayout = "--relax-block-layout" in relax_block_layout,
        /// Check uniform blocks as `VK_KHR_uniform_buffer_standard_layout` has it.
        UniformBufferStandardLayout = "--uniform-buffer-standard-layout"
            in uniform_buffer_standard_layout,
        /// Check blocks as `VK_EXT_scalar_block_layout` has it.
        ScalarBlockLayout = "--scalar-block-layout" in scalar_block_layout,
        /// Check `Workgroup` blocks by the scalar layout.
        WorkgroupScalarBlockLayout = "--workgroup-scalar-block-layout"
            in workgroup_scalar_block_layout,
        /// Do not check the layout of blocks.
        SkipBlockLayout = "--skip-block-layout" in skip_block_layout,
        /// Accept `LocalSizeId` in any environment.
        LocalSizeId = "--allow-localsizeid" in allow_local_size_id,
        /// Accept the `Offset` image operand in any environment.
        OffsetTextureOperand = "--allow-offset-texture-operand" in allow_offset_texture_operand,
        /// Accept bit-field operations on any integer width.
        BitwiseWidths = "--allow-vulkan-32-bit-bitwise" in allow_vulkan_32_bit_bitwise,
    }
}

fields! {
    /// One of the specification's universal limits, which a client may raise or lower.
    enum Limit: u32 {
        /// The members of a struct.
        StructMembers = "--max-struct-members" in limits.struct_members,
        /// The nesting of structs.
        StructDepth = "--max-struct-depth" in limits.struct_depth,
        /// The variables of a function.
        LocalVariables = "--max-local-variables" in limits.local_variables,
        /// The variables outside functions.
        GlobalVariables = "--max-global-variables" in limits.global_variables,
        /// The cases of a switch.
        SwitchBranches = "--max-switch-branches" in limits.switch_branches,
        /// The parameters of a function.
        FunctionArgs = "--max-function-args" in limits.function_args,
        /// The nesting of control flow.
        ControlFlowNestingDepth = "--max-control-flow-nesting-depth"
            in limits.control_flow_nesting_depth,
        /// The indexes of an access chain.
        AccessChainIndexes = "--max-access-chain-indexes" in limits.access_chain_indexes,
        /// The id bound.
        IdBound = "--max-id-bound" in limits.id_bound,
    }
}

fields! {
    /// A kind of descriptor in a descriptor heap, whose size and alignment the device chooses.
    enum DescriptorKind: Option<DescriptorLayout> {
        /// Buffers and acceleration structures.
        Buffer = "--buffer-descriptor-layout" in buffer_descriptor_layout,
        /// Images.
        Image = "--image-descriptor-layout" in image_descriptor_layout,
        /// Samplers.
        Sampler = "--sampler-descriptor-layout" in sampler_descriptor_layout,
        /// Tensors.
        Tensor = "--tensor-descriptor-layout" in tensor_descriptor_layout,
    }
}

impl ValidateOptions {
    /// The rules of this environment, with nothing relaxed.
    pub fn new(target_env: TargetEnv) -> Self {
        ValidateOptions::default().with_target_env(target_env)
    }

    /// The same options for another environment.
    pub fn with_target_env(mut self, target_env: TargetEnv) -> Self {
        self.0.env = target_env.0;
        self
    }

    /// The environment whose rules are checked.
    pub fn target_env(&self) -> TargetEnv {
        TargetEnv(self.0.env)
    }

    /// Whether to check the rules of the specifications that `spirv-val` does not enforce, as
    /// `--strict` does. Some modules that compilers write and drivers run break them.
    ///
    /// ```
    /// let options = spirula::ValidateOptions::default();
    /// assert_eq!(options.clone().with_strict(true), options.with_flag("--strict")?);
    /// # Ok::<(), spirula::Error>(())
    /// ```
    pub fn with_strict(mut self, strict: bool) -> Self {
        self.0.strict = strict;
        self
    }

    /// See [`ValidateOptions::with_strict`].
    pub fn is_strict(&self) -> bool {
        self.0.strict
    }

    /// Whether diagnostics call ids by debug names, types and values, as they do by default, or by
    /// their numbers.
    ///
    /// ```
    /// let text = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
    ///             %f = OpTypeFloat 32 %v = OpTypeVector %f 1";
    /// let words = spirula::assemble(text, &Default::default())?;
    /// let options = spirula::ValidateOptions::default().with_friendly_names(false);
    /// let error = spirula::validate(&words, &options).unwrap_err();
    /// assert_eq!(error.diagnostics()[0].instruction.as_deref(), Some("%2 = OpTypeVector %1 1"));
    /// # Ok::<(), spirula::Error>(())
    /// ```
    pub fn with_friendly_names(mut self, on: bool) -> Self {
        self.0.numeric_ids = !on;
        self
    }

    /// See [`ValidateOptions::with_friendly_names`].
    pub fn has_friendly_names(&self) -> bool {
        !self.0.numeric_ids
    }

    /// Turns a relaxation on or off. Turning one off adds no rule to those of the environment.
    pub fn with_relaxation(mut self, relaxation: Relaxation, on: bool) -> Self {
        relaxation.set(&mut self.0, on);
        self
    }

    /// Whether this relaxation was turned on. One that is only implied does not count.
    pub fn relaxes(&self, relaxation: Relaxation) -> bool {
        relaxation.get(&self.0)
    }

    /// Sets the largest value that is accepted.
    pub fn with_limit(mut self, limit: Limit, most: u32) -> Self {
        limit.set(&mut self.0, most);
        self
    }

    /// The largest value that is accepted; by default, the specification's.
    pub fn limit(&self, limit: Limit) -> u32 {
        limit.get(&self.0)
    }

    /// Gives a kind of descriptor its size and alignment in bytes. Fails unless the size is above 0
    /// and the alignment is a power of two.
    pub fn with_descriptor_layout(
        self,
        kind: DescriptorKind,
        size: u32,
        alignment: u32,
    ) -> Result<Self> {
        let Some(layout) = DescriptorLayout::new(size, alignment) else {
            let flag = kind.flag();
            let message =
                format!("{flag}={size}:{alignment}: expected a size above 0 and a power of two");
            return Err(Error::new(ErrorKind::BadOption, message));
        };
        let mut options = self;
        kind.set(&mut options.0, Some(layout));
        Ok(options)
    }

    /// The size and the alignment that were given.
    pub fn descriptor_layout(&self, kind: DescriptorKind) -> Option<(u32, u32)> {
        kind.get(&self.0).map(|layout| (layout.size, layout.alignment))
    }

    /// Applies `--flag` or `--flag=VALUE`.
    pub fn with_flag(mut self, flag: &str) -> Result<Self> {
        let (name, mut value) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let message = match self.0.apply_flag(name, || value.take()) {
            Ok(()) if value.is_none() => return Ok(self),
            Ok(()) => format!("{name} takes no value"),
            Err(FlagError::Unknown) => format!("the validator has no flag {name}"),
            Err(FlagError::Value(wanted)) => format!("{flag}: expected {wanted}"),
        };
        Err(Error::new(ErrorKind::BadOption, message))
    }

    pub(crate) fn to_internal(&self) -> spirula_val::Options {
        self.0.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(flag: &str) -> ValidateOptions {
        ValidateOptions::default().with_flag(flag).unwrap()
    }

    #[test]
    fn each_setter_does_what_its_flag_does() {
        let plain = ValidateOptions::default;
        for relaxation in Relaxation::all() {
            let options = plain().with_relaxation(relaxation, true);
            assert_eq!(options, written(relaxation.flag()));
            assert!(Relaxation::all().all(|it| options.relaxes(it) == (it == relaxation)));
            assert_eq!(options.with_relaxation(relaxation, false), plain());
        }
        for limit in Limit::all() {
            let options = plain().with_limit(limit, 7);
            assert_eq!(options, written(&format!("{}=7", limit.flag())));
            assert!(Limit::all().all(|it| (options.limit(it) == 7) == (it == limit)));
        }
        for kind in DescriptorKind::all() {
            let options = plain().with_descriptor_layout(kind, 24, 8).unwrap();
            assert_eq!(options, written(&format!("{}=24:8", kind.flag())));
            assert_eq!(options.descriptor_layout(kind), Some((24, 8)));
            assert_eq!(plain().descriptor_layout(kind), None);
        }
        assert_eq!(written("--target-env=vulkan1.2").target_env(), TargetEnv::VULKAN_1_2);
        assert!(written("--strict").is_strict() && !plain().is_strict());
    }

    #[test]
    fn an_impossible_descriptor_layout_is_refused() {
        for (size, alignment) in [(0, 8), (8, 0), (8, 3)] {
            let options = ValidateOptions::default();
            let refused = options.with_descriptor_layout(DescriptorKind::Image, size, alignment);
            assert_eq!(refused.unwrap_err().kind(), ErrorKind::BadOption);
        }
    }
}
