//! Target environments.

use crate::{Error, SpirvResult};
use std::fmt;
use std::str::FromStr;

macro_rules! environments {
    ($($(#[$attribute:meta])* $variant:ident = $name:literal,)*) => {
        /// The client API that consumes a module. It parses from, and prints as, a value of
        /// `--target-env`. Whatever is given `WebGPU_0_DEPRECATED` fails.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[allow(non_camel_case_types)]
        #[repr(C)]
        pub enum TargetEnv {
            $(#[doc = concat!("`", $name, "`")] $(#[$attribute])* $variant,)*
        }

        const NAMES: &[(TargetEnv, &str)] = &[$((TargetEnv::$variant, $name)),*];
    };
}

environments! {
    Universal_1_0 = "spv1.0",
    Vulkan_1_0 = "vulkan1.0",
    Universal_1_1 = "spv1.1",
    OpenCL_2_1 = "opencl2.1",
    OpenCL_2_2 = "opencl2.2",
    OpenGL_4_0 = "opengl4.0",
    OpenGL_4_1 = "opengl4.1",
    OpenGL_4_2 = "opengl4.2",
    OpenGL_4_3 = "opengl4.3",
    OpenGL_4_5 = "opengl4.5",
    Universal_1_2 = "spv1.2",
    OpenCL_1_2 = "opencl1.2",
    OpenCLEmbedded_1_2 = "opencl1.2embedded",
    OpenCL_2_0 = "opencl2.0",
    OpenCLEmbedded_2_0 = "opencl2.0embedded",
    OpenCLEmbedded_2_1 = "opencl2.1embedded",
    OpenCLEmbedded_2_2 = "opencl2.2embedded",
    Universal_1_3 = "spv1.3",
    Vulkan_1_1 = "vulkan1.1",
    WebGPU_0_DEPRECATED = "webgpu0",
    Universal_1_4 = "spv1.4",
    Vulkan_1_1_Spirv_1_4 = "vulkan1.1spv1.4",
    #[default]
    Universal_1_5 = "spv1.5",
    Vulkan_1_2 = "vulkan1.2",
    Universal_1_6 = "spv1.6",
    Vulkan_1_3 = "vulkan1.3",
    Vulkan_1_4 = "vulkan1.4",
}

impl TargetEnv {
    /// The newest SPIR-V version that it takes: major and minor.
    pub fn spirv_version(&self) -> (u8, u8) {
        // Only WebGPU's is unknown to spirula.
        self.to_spirula().map_or((1, 3), spirula::TargetEnv::spirv_version)
    }

    pub(crate) fn to_spirula(self) -> Result<spirula::TargetEnv, Error> {
        self.to_string().parse().map_err(|error| Error::from_spirula(&error))
    }
}

impl FromStr for TargetEnv {
    type Err = SpirvResult;

    fn from_str(name: &str) -> Result<Self, SpirvResult> {
        let row = NAMES.iter().find(|(env, known)| *known == name && env.to_spirula().is_ok());
        row.map(|&(env, _)| env).ok_or(SpirvResult::InvalidValue)
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(NAMES[*self as usize].1)
    }
}
