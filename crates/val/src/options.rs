//! The validator's options, and the command-line flags that set them.

use spirula_spirv::{DEFAULT_MAX_ID_BOUND, TargetEnv};

/// The universal limits of the specification, which a client may raise or lower.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    pub struct_members: u32,
    pub struct_depth: u32,
    pub local_variables: u32,
    pub global_variables: u32,
    pub switch_branches: u32,
    pub function_args: u32,
    pub control_flow_nesting_depth: u32,
    pub access_chain_indexes: u32,
    pub id_bound: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            struct_members: 16_383,
            struct_depth: 255,
            local_variables: 524_287,
            global_variables: 65_535,
            switch_branches: 16_383,
            function_args: 255,
            control_flow_nesting_depth: 1023,
            access_chain_indexes: 255,
            id_bound: DEFAULT_MAX_ID_BOUND,
        }
    }
}

/// The size and alignment in bytes of one kind of descriptor in a descriptor heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorLayout {
    pub size: u32,
    pub alignment: u32,
}

/// Each field is set by the flag of the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub env: TargetEnv,
    pub limits: Limits,
    /// Adds the rules of the specifications that spirv-val does not enforce.
    pub strict: bool,
    pub relax_logical_pointer: bool,
    pub relax_block_layout: bool,
    pub uniform_buffer_standard_layout: bool,
    pub scalar_block_layout: bool,
    pub workgroup_scalar_block_layout: bool,
    pub skip_block_layout: bool,
    pub relax_struct_store: bool,
    pub allow_local_size_id: bool,
    pub allow_offset_texture_operand: bool,
    pub allow_vulkan_32_bit_bitwise: bool,
    /// Implies `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// The optimizer is about to legalize the module, and repairs more than the flag above allows. No
    /// flag sets it.
    pub will_be_legalized: bool,
    /// Whoever words the diagnostics calls ids by their numbers. No flag sets it.
    pub numeric_ids: bool,
    pub buffer_descriptor_layout: Option<DescriptorLayout>,
    pub image_descriptor_layout: Option<DescriptorLayout>,
    pub sampler_descriptor_layout: Option<DescriptorLayout>,
    pub tensor_descriptor_layout: Option<DescriptorLayout>,
}

/// Why a flag could not be applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagError {
    Unknown,
    /// Its value is missing or malformed; this describes a good one.
    Value(&'static str),
}

impl Options {
    /// Applies a flag such as `--scalar-block-layout`. `value` is called if the flag takes one.
    pub fn apply_flag<V: AsRef<str>>(
        &mut self,
        flag: &str,
        value: impl FnOnce() -> Option<V>,
    ) -> Result<(), FlagError> {
        if let Some(switch) = self.switch(flag) {
            *switch = true;
        } else if let Some(limit) = self.limit(flag) {
            let number = value().and_then(|text| text.as_ref().parse().ok());
            *limit = number.ok_or(FlagError::Value("a number below 2^32"))?;
        } else if let Some(slot) = self.descriptor_layout(flag) {
            let layout = value().and_then(|text| {
                let (size, alignment) = text.as_ref().split_once(':')?;
                DescriptorLayout::new(size.parse().ok()?, alignment.parse().ok()?)
            });
            *slot = Some(layout.ok_or(FlagError::Value(DescriptorLayout::FORM))?);
        } else if flag == "--target-env" {
            let env = value().and_then(|text| TargetEnv::from_name(text.as_ref()));
            self.env = env.ok_or(FlagError::Value("an environment such as vulkan1.3 or spv1.6"))?;
        } else {
            return Err(FlagError::Unknown);
        }
        Ok(())
    }

    /// The options that a line of flags, separated by spaces, gives.
    pub fn from_flags(flags: &str) -> Result<Options, FlagError> {
        let mut options = Options::default();
        let mut words = flags.split([' ', '=']).filter(|word| !word.is_empty());
        while let Some(flag) = words.next() {
            options.apply_flag(flag, || words.next())?;
        }
        Ok(options)
    }

    fn switch(&mut self, flag: &str) -> Option<&mut bool> {
        Some(match flag {
            "--strict" => &mut self.strict,
            "--relax-logical-pointer" => &mut self.relax_logical_pointer,
            "--relax-block-layout" => &mut self.relax_block_layout,
            "--uniform-buffer-standard-layout" => &mut self.uniform_buffer_standard_layout,
            "--scalar-block-layout" => &mut self.scalar_block_layout,
            "--workgroup-scalar-block-layout" => &mut self.workgroup_scalar_block_layout,
            "--skip-block-layout" => &mut self.skip_block_layout,
            "--relax-struct-store" => &mut self.relax_struct_store,
            "--allow-localsizeid" => &mut self.allow_local_size_id,
            "--allow-offset-texture-operand" => &mut self.allow_offset_texture_operand,
            "--allow-vulkan-32-bit-bitwise" => &mut self.allow_vulkan_32_bit_bitwise,
            "--before-hlsl-legalization" => &mut self.before_hlsl_legalization,
            _ => return None,
        })
    }

    fn limit(&mut self, flag: &str) -> Option<&mut u32> {
        let limits = &mut self.limits;
        Some(match flag.strip_prefix("--max-")? {
            "struct-members" => &mut limits.struct_members,
            "struct-depth" => &mut limits.struct_depth,
            "local-variables" => &mut limits.local_variables,
            "global-variables" => &mut limits.global_variables,
            "switch-branches" => &mut limits.switch_branches,
            "function-args" => &mut limits.function_args,
            "control-flow-nesting-depth" => &mut limits.control_flow_nesting_depth,
            "access-chain-indexes" => &mut limits.access_chain_indexes,
            "id-bound" => &mut limits.id_bound,
            _ => return None,
        })
    }

    fn descriptor_layout(&mut self, flag: &str) -> Option<&mut Option<DescriptorLayout>> {
        Some(match flag {
            "--buffer-descriptor-layout" => &mut self.buffer_descriptor_layout,
            "--image-descriptor-layout" => &mut self.image_descriptor_layout,
            "--sampler-descriptor-layout" => &mut self.sampler_descriptor_layout,
            "--tensor-descriptor-layout" => &mut self.tensor_descriptor_layout,
            _ => return None,
        })
    }

    pub(crate) fn relaxes_pointers(&self) -> bool {
        self.relax_logical_pointer || self.before_hlsl_legalization
    }
}

impl DescriptorLayout {
    const FORM: &str = "SIZE:ALIGNMENT, a size above 0 and a power of two";

    /// `None` unless the size is above 0 and the alignment is a power of two.
    pub fn new(size: u32, alignment: u32) -> Option<Self> {
        (size > 0 && alignment.is_power_of_two()).then_some(DescriptorLayout { size, alignment })
    }
}
