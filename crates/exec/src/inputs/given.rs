//! The inputs that a user gives.

use super::{Dispatch, Inputs};
use crate::RunOptions;
use crate::address::MAX_KERNEL_INVOCATIONS;
use crate::error::{Result, Stop};
use crate::program::{Port, PortKey, Program};
use spirula_spirv::Id;
use spirula_spirv::text::counted;

impl<'a> Inputs<'a> {
    /// Those of `seed`, and in their place what `options` has.
    pub fn given<'n>(
        program: &'a Program,
        name_of: impl Fn(Id) -> Option<&'n str>,
        options: &'a RunOptions,
        seed: u64,
    ) -> Result<Inputs<'a>> {
        let mut inputs = Inputs::new(program, seed)?;
        if let Some(size) = options.workgroup_size {
            let invocations = size.iter().fold(1u64, |all, &side| all.saturating_mul(side.into()));
            if program.workgroup_size.is_some() {
                return Err(Stop::bad_option(
                    "only a kernel that does not fix its workgroup size takes one",
                ));
            } else if !(1..=MAX_KERNEL_INVOCATIONS).contains(&invocations) {
                return Err(Stop::bad_option(format_args!(
                    "a workgroup has 1 to {MAX_KERNEL_INVOCATIONS} invocations"
                )));
            }
            inputs.kernel_size = size;
        }
        for (binding, bytes) in &options.buffers {
            inputs.give_buffer(*binding, bytes)?;
        }
        for &(first, second) in &options.aliases {
            inputs.alias(first, second)?;
        }
        for (name, values) in &options.inputs {
            let matches = |port: &&Port| {
                name_of(port.variable.id) == Some(name)
                    || matches!(port.key, PortKey::Location { location, .. } if name.parse() == Ok(location))
            };
            let unknown =
                || Stop::bad_option(format_args!("the entry point reads no input {name:?}"));
            let variable = program.inputs.iter().find(matches).ok_or_else(unknown)?.variable;
            let each = program.types[variable.ty].slots as usize;
            if values.is_empty() || values.len() % each != 0 {
                return Err(Stop::bad_option(format_args!(
                    "the input {name:?} takes {} per invocation",
                    counted(each, "value")
                )));
            }
            for port in program.inputs.iter().filter(|port| port.variable.id == variable.id) {
                let (ty, signed) =
                    (program.types[port.ty].scalar, program.types.is_signed(port.ty));
                let own = values.iter().skip((port.slot - variable.slot) as usize).step_by(each);
                let own: Vec<_> = own.copied().collect();
                if let Some(value) = own.iter().find(|value| !value.fits(ty, signed)) {
                    return Err(Stop::bad_option(format_args!(
                        "{value} does not fit the type of the input {name:?}"
                    )));
                }
                inputs.given_ports.insert(port.key, own);
            }
        }
        Ok(inputs)
    }

    /// The given number of workgroups, or the one that was made up or chosen.
    pub fn dispatch(&self, program: &Program, groups: Option<[u32; 3]>) -> Result<Dispatch> {
        match groups {
            Some(_) if !program.stage.has_workgroups() => Err(Stop::bad_option(
                "only a compute, task or mesh shader or a kernel has workgroups",
            )),
            Some(end) if end.contains(&0) => {
                Err(Stop::bad_option("there are no workgroups to run"))
            }
            Some(end) => Ok(Dispatch { first: [0; 3], end }),
            None => Ok(self.overrides.moved(Dispatch::of(self.seed))),
        }
    }
}
