//! `spv_target_env`, and the version of the library.

use crate::boundary::{Out, c_string, string};
use spirula::TargetEnv;
use spirula_spirv::{Api, Version};
use std::ffi::{CString, c_char};
use std::sync::LazyLock;

/// The name of each environment, at the index of its value. WebGPU's has a value and no rules.
#[rustfmt::skip]
const NAMES: [&str; 27] = [
    "spv1.0", "vulkan1.0", "spv1.1", "opencl2.1", "opencl2.2",
    "opengl4.0", "opengl4.1", "opengl4.2", "opengl4.3", "opengl4.5",
    "spv1.2", "opencl1.2", "opencl1.2embedded", "opencl2.0", "opencl2.0embedded",
    "opencl2.1embedded", "opencl2.2embedded", "spv1.3", "vulkan1.1", "webgpu0",
    "spv1.4", "vulkan1.1spv1.4", "spv1.5", "vulkan1.2", "spv1.6",
    "vulkan1.3", "vulkan1.4",
];

pub fn from_c(env: u32) -> Option<TargetEnv> {
    NAMES.get(env as usize)?.parse().ok()
}

/// Each environment that has rules, with its value, in the order of the values.
fn known() -> impl Iterator<Item = (u32, spirula_spirv::TargetEnv)> {
    (0..).zip(NAMES).filter_map(|(at, name)| Some((at, spirula_spirv::TargetEnv::from_name(name)?)))
}

fn describe(env: spirula_spirv::TargetEnv) -> String {
    let api = match env.api {
        Api::Universal => return format!("SPIR-V {}", env.version),
        Api::Vulkan(major, minor) => format!("Vulkan {major}.{minor}"),
        Api::OpenGl(major, minor) => format!("OpenGL {major}.{minor}"),
        Api::OpenCl(major, minor) => format!("OpenCL {major}.{minor} Full Profile"),
        Api::OpenClEmbedded(major, minor) => format!("OpenCL {major}.{minor} Embedded Profile"),
    };
    format!("SPIR-V {} (under {api} semantics)", env.version)
}

#[unsafe(no_mangle)]
pub extern "C" fn spvTargetEnvDescription(env: u32) -> *const c_char {
    static DESCRIPTIONS: LazyLock<Vec<(u32, CString)>> =
        LazyLock::new(|| known().map(|(value, env)| (value, c_string(describe(env)))).collect());
    DESCRIPTIONS.iter().find(|row| row.0 == env).map_or(c"", |row| &row.1).as_ptr()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvParseTargetEnv(name: *const c_char, env: Out<u32>) -> bool {
    // SAFETY: rule 2.
    let name = unsafe { string(name) };
    let found = known().find(|row| row.1.name == name).map(|row| row.0);
    if let Some(env) = env {
        env.write(found.unwrap_or(0));
    }
    found.is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvParseVulkanEnv(vulkan: u32, spirv: u32, env: Out<u32>) -> bool {
    let covers = |api: Api, version: Version| match api {
        Api::Vulkan(major, minor) => {
            let api_version = u32::from(major) << 22 | u32::from(minor) << 12;
            vulkan <= api_version && spirv <= version.word()
        }
        _ => false,
    };
    let Some((value, _)) = known().find(|(_, it)| covers(it.api, it.version)) else { return false };
    if let Some(env) = env {
        env.write(value);
    }
    true
}

/// The release whose interface this is: clients compare it with the least that they need.
#[unsafe(no_mangle)]
pub extern "C" fn spvSoftwareVersionString() -> *const c_char {
    c"v2026.4".as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvSoftwareVersionDetailsString() -> *const c_char {
    let details =
        concat!("spirula ", env!("CARGO_PKG_VERSION"), ", in place of SPIRV-Tools v2026.4\0");
    details.as_ptr().cast()
}
