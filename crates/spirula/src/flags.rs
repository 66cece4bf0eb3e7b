//! Options from the words of a command line, for hosts whose users already have lists of flags.

use crate::{
    DescriptorKind, Error, ErrorKind, Limit, OptimizeOptions, Pass, Relaxation, Result,
    ValidateOptions,
};
use std::num::NonZeroU32;

/// A flag, and the field that it sets.
type Row<T> = (&'static str, fn(&mut OptimizeOptions) -> &mut T);

const SWITCHES: &[Row<bool>] = &[
    ("--explain", |options| &mut options.explain),
    ("--overlapping-bindings", |options| &mut options.overlapping_bindings),
    ("--preserve-bindings", |options| &mut options.preserve_bindings),
    ("--preserve-interface", |options| &mut options.preserve_interface),
    ("--preserve-spec-constants", |options| &mut options.preserve_spec_constants),
    ("--strict-floats", |options| &mut options.strict_floats),
    ("--validate-after-all", |options| &mut options.validate_after_all),
    ("--verify", |options| &mut options.verify),
];

const NUMBERS: &[Row<u32>] = &[
    ("--loop-peeling-threshold", |options| &mut options.loop_peeling_threshold),
    ("--loop-unroll-threshold", |options| &mut options.loop_unroll_threshold),
    ("--max-registers", |options| &mut options.max_registers),
];

impl OptimizeOptions {
    /// Applies the flags of `spirula opt`, and appends the passes among them. A value comes as
    /// `--flag=V`, or as the next word.
    ///
    /// Flags that name files or make the program print are refused, and so are those that give
    /// `--verify` its inputs: set [`verifier`](OptimizeOptions::verifier) for these.
    ///
    /// ```
    /// let flags = ["-O", "--target-env", "vulkan1.2", "--preserve-bindings"];
    /// let options = spirula::OptimizeOptions::default().with_flags(flags)?;
    /// assert_eq!(options.passes, [spirula::Pass::performance()]);
    /// assert_eq!(options.target_env, spirula::TargetEnv::VULKAN_1_2);
    /// assert!(options.preserve_bindings);
    /// # Ok::<(), spirula::Error>(())
    /// ```
    pub fn with_flags(self, flags: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let takes = |name: &str, next: &str| match Pass::all().find(|pass| pass.flag == name) {
            Some(pass) => pass.value_required || pass.value.is_some() && is_number(next),
            None => name == "--tune" || find(NUMBERS, name).is_some() || validator_takes(name),
        };
        joined(flags, takes).iter().try_fold(self, |options, flag| options.with_one(flag))
    }

    fn with_one(mut self, flag: &str) -> Result<Self> {
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        let switch = |on: bool| match name == flag {
            true => Ok(on),
            false => Err(refused(format!("{name} takes no value"))),
        };
        let number = || match value.parse::<NonZeroU32>() {
            Ok(number) => Ok(number.get()),
            Err(_) => Err(refused(format!("{flag}: expected a number from 1 to {}", u32::MAX))),
        };
        if let Some((_, field)) = find(SWITCHES, name) {
            *field(&mut self) = switch(true)?;
        } else if let Some((_, field)) = find(NUMBERS, name) {
            *field(&mut self) = number()?;
        } else if name == "--skip-validation" {
            self.validate_input = switch(false)?;
        } else if name == "--tune" {
            self.tune = Some(value.parse()?);
        } else if name == "--target-env" {
            self.target_env = value.parse()?;
        } else if name == Limit::IdBound.flag() {
            let least = OptimizeOptions::default().max_id_bound;
            self.max_id_bound = number()?;
            if self.max_id_bound < least {
                let why = format!("{name} must be at least {least}, which every consumer takes");
                return Err(refused(why));
            }
        } else if validator_takes(name) || Relaxation::all().any(|it| it.flag() == name) {
            self.validator = self.validator.with_flag(flag)?;
        } else if Pass::all().any(|pass| pass.flag == name) {
            self.passes.push(flag.parse()?);
        } else {
            return Err(refused(format!("`{name}` is not a pass or an option of the optimizer")));
        }
        Ok(self)
    }
}

impl ValidateOptions {
    /// Applies each flag as [`ValidateOptions::with_flag`] does. A value may also be the next word.
    pub fn with_flags(self, flags: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let flags = joined(flags, |name, _| validator_takes(name));
        flags.iter().try_fold(self, |options, flag| options.with_flag(flag))
    }
}

fn find<T>(rows: &'static [Row<T>], name: &str) -> Option<&'static Row<T>> {
    rows.iter().find(|row| row.0 == name)
}

/// Whether this is a flag of the validator that has a value.
fn validator_takes(name: &str) -> bool {
    name == "--target-env"
        || Limit::all().any(|limit| limit.flag() == name)
        || DescriptorKind::all().any(|kind| kind.flag() == name)
}

fn is_number(word: &str) -> bool {
    word.starts_with(|it: char| it.is_ascii_digit() || it == '.') && word.parse::<f64>().is_ok()
}

/// Makes `--flag=V` of each flag that `takes` the next word for its value.
fn joined(
    words: impl IntoIterator<Item = impl AsRef<str>>,
    takes: impl Fn(&str, &str) -> bool,
) -> Vec<String> {
    let (mut words, mut flags) = (words.into_iter().peekable(), Vec::new());
    while let Some(word) = words.next() {
        let word = word.as_ref();
        flags.push(match words.next_if(|next| takes(word, next.as_ref())) {
            Some(value) => format!("{word}={}", value.as_ref()),
            None => word.to_owned(),
        });
    }
    flags
}

fn refused(message: String) -> Error {
    Error::new(ErrorKind::BadOption, message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{TargetEnv, Tune};

    fn read(line: &str) -> Result<OptimizeOptions> {
        OptimizeOptions::default().with_flags(line.split(' '))
    }

    #[test]
    fn each_flag_sets_its_own_field() {
        type Edit = fn(&mut OptimizeOptions);
        let rows: [(&str, Edit); 15] = [
            ("--explain", |it| it.explain = true),
            ("--overlapping-bindings", |it| it.overlapping_bindings = true),
            ("--preserve-bindings", |it| it.preserve_bindings = true),
            ("--preserve-interface", |it| it.preserve_interface = true),
            ("--preserve-spec-constants", |it| it.preserve_spec_constants = true),
            ("--strict-floats", |it| it.strict_floats = true),
            ("--validate-after-all", |it| it.validate_after_all = true),
            ("--verify", |it| it.verify = true),
            ("--skip-validation", |it| it.validate_input = false),
            ("--loop-peeling-threshold=7", |it| it.loop_peeling_threshold = 7),
            ("--loop-unroll-threshold=7", |it| it.loop_unroll_threshold = 7),
            ("--max-registers=7", |it| it.max_registers = 7),
            ("--max-id-bound=5000000", |it| it.max_id_bound = 5_000_000),
            ("--tune=mobile", |it| it.tune = Some(Tune::Mobile)),
            ("--target-env=vulkan1.2", |it| it.target_env = TargetEnv::VULKAN_1_2),
        ];
        for (flag, edit) in rows {
            let mut expected = OptimizeOptions::default();
            edit(&mut expected);
            assert_eq!(read(flag).unwrap(), expected, "{flag}");
            assert_eq!(read(&flag.replace('=', " ")).unwrap(), expected, "{flag}");
        }
    }

    #[test]
    fn passes_keep_their_order_and_take_their_values() {
        let line = "--scalar-replacement -O --scalar-replacement 9 --loop-unroll-partial 2 -O";
        let passes = [
            "--scalar-replacement",
            "-O",
            "--scalar-replacement=9",
            "--loop-unroll-partial=2",
            "-O",
        ];
        assert_eq!(read(line), OptimizeOptions::with_passes(passes));
    }

    #[test]
    fn flags_of_the_validator_reach_it() {
        let line = "--scalar-block-layout --max-struct-depth 3 --image-descriptor-layout 8:8";
        let validator = ValidateOptions::default().with_flags(line.split(' ')).unwrap();
        assert!(validator.relaxes(Relaxation::ScalarBlockLayout));
        assert_eq!(validator.limit(Limit::StructDepth), 3);
        assert_eq!(validator.descriptor_layout(DescriptorKind::Image), Some((8, 8)));
        assert_eq!(read(line).unwrap().validator, validator);
    }

    #[test]
    fn a_bad_flag_is_named() {
        for (line, message) in [
            ("-O -o out.spv", "`-o` is not a pass or an option"),
            ("--verify=no", "--verify takes no value"),
            ("--max-registers 0", "--max-registers=0: expected a number from 1"),
            ("--max-registers", "--max-registers: expected a number from 1"),
            ("--max-id-bound=5", "at least 4194303"),
            ("--tune=fast", "`fast` is not a kind of GPU"),
        ] {
            let error = read(line).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::BadOption);
            assert!(error.to_string().contains(message), "{line}: {error}");
        }
    }
}
