//! The modules of a sweep, each with a setting in which it is valid.

use crate::{Result, shell};
use spirula_spirv::binary::words_from_bytes;
use spirula_spirv::text::{AssembleOptions, assemble_with};
use spirula_spirv::{Api, Module, TargetEnv};
use std::fs;
use std::path::{Path, PathBuf};

/// What a module is validated under.
#[derive(Clone, Copy)]
pub struct Setting {
    pub env: TargetEnv,
    scalar_block_layout: bool,
}

impl Setting {
    /// For both validators, and for `spirula opt`.
    pub fn flags(self) -> String {
        let layout = if self.scalar_block_layout { " --scalar-block-layout" } else { "" };
        format!("--target-env {}{layout}", self.env.name)
    }

    pub fn validate(self, words: &[u32]) -> Result {
        let Setting { env, scalar_block_layout } = self;
        let options = spirula_val::Options { env, scalar_block_layout, ..Default::default() };
        spirula_val::validate(&Module::parse(words)?, &options)
            .map_err(|faults| faults[0].message_with(|id| format!("%{id}")).into())
    }
}

pub struct Input {
    pub path: PathBuf,
    pub words: Vec<u32>,
    pub setting: Setting,
    /// The same without `--target-env`, if the module is valid that way too.
    pub unspecific: Option<Setting>,
}

/// The valid ones among every `step`th module under `folders`.
pub fn load<'a>(
    folders: impl Iterator<Item = &'a String>,
    skip: usize,
    step: usize,
    oldest: TargetEnv,
) -> Result<Vec<Input>> {
    let mut paths = Vec::new();
    for folder in folders {
        paths.extend(shell::files(Path::new(folder), "spv")?);
        paths.extend(shell::files(Path::new(folder), "spvasm")?);
    }
    let mut inputs = Vec::new();
    for path in paths.into_iter().skip(skip).step_by(step.max(1)) {
        if let Some((words, setting)) = first_setting(&fs::read(&path)?, oldest) {
            let unspecific = Some(Setting { env: TargetEnv::DEFAULT, ..setting });
            let unspecific = unspecific.filter(|setting| setting.validate(&words).is_ok());
            inputs.push(Input { path, words, setting, unspecific });
        }
    }
    Ok(inputs)
}

/// Vulkan before no environment, old before new, and the standard layouts before the scalar one.
fn first_setting(bytes: &[u8], oldest: TargetEnv) -> Option<(Vec<u32>, Setting)> {
    let universal = TargetEnv::ALL.iter().filter(|env| env.api == Api::Universal);
    let environments = TargetEnv::ALL.iter().filter(|env| env.is_vulkan()).chain(universal);
    environments.filter(|env| env.version >= oldest.version).find_map(|&env| {
        let options = AssembleOptions { version: Some(env.version), preserve_numeric_ids: true };
        let assembled = || assemble_with(&String::from_utf8_lossy(bytes), options).ok();
        let words = words_from_bytes(bytes).ok().or_else(assembled)?;
        let settings =
            [false, true].map(|scalar_block_layout| Setting { env, scalar_block_layout });
        let setting = settings.into_iter().find(|setting| setting.validate(&words).is_ok())?;
        Some((words, setting))
    })
}
