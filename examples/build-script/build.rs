//! Optimizes a shader into `OUT_DIR`, from where the program includes it.

use spirula::{OptimizeOptions, TargetEnv};
use std::{env, fs, path::Path};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=shaders/fill.spv");
    let mut options = OptimizeOptions::performance();
    options.target_env = TargetEnv::VULKAN_1_1;
    let optimized = spirula::optimize(&fs::read("shaders/fill.spv")?, &options)?;
    for warning in &optimized.warnings {
        println!("cargo::warning={}", warning.message);
    }
    let out = Path::new(&env::var("OUT_DIR")?).join("fill.spv");
    Ok(fs::write(out, spirula::to_bytes(&optimized.words))?)
}
