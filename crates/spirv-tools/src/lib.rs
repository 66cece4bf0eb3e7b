//! The interface of the crate `spirv-tools` 0.13, on spirula. It needs no C++ compiler and no installed
//! programs. To switch, change one line of `Cargo.toml`:
//!
//! ```toml
//! spirv-tools = { package = "spirula-spirv-tools", version = "0.1" }
//! ```
//!
//! ```
//! use spirv_tools::opt::{self, Optimizer, Passes};
//! use spirv_tools::{TargetEnv, binary::Binary, error::Message};
//!
//! let module = Binary::try_from(include_bytes!("../../../examples/lights.spv").to_vec())?;
//! let mut optimizer = opt::create(Some(TargetEnv::Vulkan_1_1));
//! optimizer.register_performance_passes().register_pass(Passes::StripDebugInfo);
//! let optimized = optimizer.optimize(&module, &mut |it: Message| eprintln!("{}", it.message), None)?;
//! assert!(optimized.as_words().len() < module.as_words().len());
//! # Ok::<(), spirv_tools::Error>(())
//! ```

#![warn(missing_docs)]

pub mod assembler;
pub mod binary;
mod env;
pub mod error;
pub mod opt;
mod passes;
pub mod val;

pub use env::TargetEnv;
pub use error::{Error, SpirvResult};
