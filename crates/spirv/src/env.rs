//! Target environments: the values of `--target-env`.

use crate::Version;

/// The client API that consumes a module, with its major and minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    /// No client API: the SPIR-V specification alone.
    Universal,
    Vulkan(u8, u8),
    OpenCl(u8, u8),
    OpenClEmbedded(u8, u8),
    OpenGl(u8, u8),
}

/// A client API and the newest SPIR-V version that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetEnv {
    pub name: &'static str,
    pub api: Api,
    pub version: Version,
}

const fn env(name: &'static str, api: Api, minor: u8) -> TargetEnv {
    TargetEnv { name, api, version: Version::new(1, minor) }
}

impl TargetEnv {
    /// The default: the newest SPIR-V version, without a client API.
    pub const DEFAULT: TargetEnv = env("spv1.6", Api::Universal, 6);

    pub const ALL: &[TargetEnv] = &[
        env("spv1.0", Api::Universal, 0),
        env("spv1.1", Api::Universal, 1),
        env("spv1.2", Api::Universal, 2),
        env("spv1.3", Api::Universal, 3),
        env("spv1.4", Api::Universal, 4),
        env("spv1.5", Api::Universal, 5),
        Self::DEFAULT,
        env("vulkan1.0", Api::Vulkan(1, 0), 0),
        env("vulkan1.1", Api::Vulkan(1, 1), 3),
        env("vulkan1.1spv1.4", Api::Vulkan(1, 1), 4),
        env("vulkan1.2", Api::Vulkan(1, 2), 5),
        env("vulkan1.3", Api::Vulkan(1, 3), 6),
        env("vulkan1.4", Api::Vulkan(1, 4), 6),
        env("opencl1.2", Api::OpenCl(1, 2), 0),
        env("opencl1.2embedded", Api::OpenClEmbedded(1, 2), 0),
        env("opencl2.0", Api::OpenCl(2, 0), 0),
        env("opencl2.0embedded", Api::OpenClEmbedded(2, 0), 0),
        env("opencl2.1", Api::OpenCl(2, 1), 0),
        env("opencl2.1embedded", Api::OpenClEmbedded(2, 1), 0),
        env("opencl2.2", Api::OpenCl(2, 2), 2),
        env("opencl2.2embedded", Api::OpenClEmbedded(2, 2), 2),
        env("opengl4.0", Api::OpenGl(4, 0), 0),
        env("opengl4.1", Api::OpenGl(4, 1), 0),
        env("opengl4.2", Api::OpenGl(4, 2), 0),
        env("opengl4.3", Api::OpenGl(4, 3), 0),
        env("opengl4.5", Api::OpenGl(4, 5), 0),
    ];

    pub fn from_name(name: &str) -> Option<TargetEnv> {
        Self::ALL.iter().find(|env| env.name == name).copied()
    }

    pub fn is_vulkan(self) -> bool {
        matches!(self.api, Api::Vulkan(..))
    }

    pub fn is_opencl(self) -> bool {
        matches!(self.api, Api::OpenCl(..) | Api::OpenClEmbedded(..))
    }
}

impl Default for TargetEnv {
    fn default() -> Self {
        Self::DEFAULT
    }
}
