//! What the Vulkan and OpenCL environments allow a module to declare.

use crate::prelude::*;
use Capability as C;

pub(crate) fn header(cx: &Cx) -> Check {
    let (name, newest) = (cx.env.name, cx.env.version);
    ensure!(
        cx.version <= newest,
        "the module is SPIR-V {}, but {name} ends at {newest}",
        cx.version
    );
    Ok(())
}

pub(crate) fn memory_model(cx: &Cx) -> Check {
    use AddressingModel as A;
    if cx.is_vulkan() {
        ensure!(
            matches!(cx.addressing, A::Logical | A::PhysicalStorageBuffer64),
            [standalone!("None-04635")]
            "Vulkan needs the addressing model Logical or PhysicalStorageBuffer64"
        );
    } else if cx.env.is_opencl() {
        ensure!(
            matches!(cx.addressing, A::Physical32 | A::Physical64)
                && cx.memory_model == MemoryModel::OpenCL,
            "OpenCL needs the addressing model Physical32 or Physical64, and the memory model OpenCL"
        );
    }
    Ok(())
}

pub(crate) fn storage_class(cx: &Cx, class: StorageClass) -> Check {
    use StorageClass as S;
    let is_foreign = matches!(
        class,
        S::CrossWorkgroup
            | S::Generic
            | S::AtomicCounter
            | S::CodeSectionINTEL
            | S::DeviceOnlyALTERA
            | S::HostOnlyALTERA
    );
    ensure!(
        !(is_foreign && cx.is_vulkan()),
        [standalone!("None-04643")] "Vulkan has no storage class {class}"
    );
    Ok(())
}

pub(crate) fn capability(cx: &Cx, capability: Capability) -> Check {
    let Some(row) = capability.info() else { return Ok(()) };
    let in_core = match cx.env.api {
        // spirv-val does not hold this environment to a list of capabilities, and modules rely on that.
        Api::Vulkan(1, 1) if cx.env.version.minor == 4 && !cx.is_strict() => true,
        Api::Vulkan(_, minor) => {
            vulkan_minor_version(capability).is_some_and(|first| first <= minor)
        }
        Api::OpenCl(major, minor) => in_opencl(cx, capability, (major, minor)),
        Api::OpenClEmbedded(major, minor) => {
            capability != C::Int64 && in_opencl(cx, capability, (major, minor))
        }
        Api::Universal | Api::OpenGl(..) => true,
    };
    ensure!(
        in_core || row.requires.extensions().any(|name| cx.has_extension(name)),
        "the capability {capability} is neither part of {} nor of a declared extension",
        cx.env.name
    );
    Ok(())
}

/// The first Vulkan 1.x in which a capability needs no SPIR-V extension.
fn vulkan_minor_version(capability: Capability) -> Option<u8> {
    match capability {
        C::Addresses | C::Linkage | C::Kernel | C::Vector16 | C::Float16Buffer | C::ImageBasic => {
            None
        }
        C::ImageReadWrite | C::ImageMipmap | C::Pipes | C::Groups | C::DeviceEnqueue => None,
        C::LiteralSampler | C::AtomicStorage | C::ImageRect | C::SampledRect => None,
        C::GenericPointer | C::SubgroupDispatch | C::NamedBarrier | C::PipeStorage => None,
        C::ShaderLayer | C::ShaderViewportIndex => Some(2),
        C::UniformDecoration => None,
        C::GroupNonUniformRotateKHR | C::ExpectAssumeKHR | C::FloatControls2 => Some(4),
        C::SubgroupBallotKHR | C::SubgroupVoteKHR => Some(1),
        // Otherwise, the Vulkan version that took up the SPIR-V version that has it.
        _ => match capability.info()?.requires.first_version()?.minor {
            0 => Some(0),
            1..=3 => Some(1),
            4..=5 => Some(2),
            _ => Some(3),
        },
    }
}

fn in_opencl(cx: &Cx, capability: Capability, version: (u8, u8)) -> bool {
    match capability {
        C::Addresses | C::Float16Buffer | C::Int8 | C::Int16 | C::Int64 | C::Kernel => true,
        C::Linkage | C::Vector16 | C::ImageBasic | C::Float64 | C::Float16 => true,
        C::LiteralSampler | C::Sampled1D | C::Image1D | C::SampledBuffer | C::ImageBuffer => {
            cx.has(C::ImageBasic)
        }
        C::ImageReadWrite => cx.has(C::ImageBasic) && version >= (2, 0),
        C::DeviceEnqueue | C::GenericPointer | C::Groups | C::Pipes => version >= (2, 0),
        C::SubgroupDispatch | C::PipeStorage => version >= (2, 2),
        _ => false,
    }
}
