//! Runs a [`Program`]. The invocations of a subgroup run in lockstep under a mask; the subgroups of
//! a workgroup run one after the other, each up to the next barrier.

mod access;
mod arithmetic;
mod control;
mod cooperative;
mod events;
mod group;
mod hazards;
mod image;
mod kernel;
mod print;
mod rays;
mod record;

pub use arithmetic::kernel_for;
pub use image::texel_name;
pub use rays::RAY_QUERY_SLOTS;
pub use record::Recording;

use crate::address::Address;
use crate::error::{Result, Stop};
use crate::events::Event;
use crate::inputs::{Dispatch, Inputs, Invocation};
use crate::memory::Memory;
use crate::outcome::{Finished, Outcome};
use crate::program::registers::{Mask, Registers, lanes};
use crate::program::{Action, Move, Program, SUBGROUP_SIZE};
use crate::races::Races;
use crate::stage::Outputs;
use crate::types::byte_size;
use crate::{ErrorKind, RunLimits};
use control::Control;
use spirula_spirv::text::counted;

/// How to run.
pub struct Settings {
    pub dispatch: Dispatch,
    pub limits: RunLimits,
    /// Seeds the jitter of a program that has it.
    pub noise: u64,
    /// Track races, and read addresses that are raced for as undefined.
    pub races: Option<Races>,
    pub print: bool,
    /// Filled in by the run, also by one that fails.
    pub recording: Option<Box<Recording>>,
    /// Set by the run, also by one that fails.
    pub steps_taken: u64,
}

impl Settings {
    pub fn new(seed: u64, limits: RunLimits) -> Settings {
        let dispatch = Dispatch::of(seed);
        Settings {
            dispatch,
            limits,
            noise: 0,
            races: None,
            print: false,
            recording: None,
            steps_taken: 0,
        }
    }
}

struct Subgroup {
    registers: Registers,
    control: Control,
    /// The index of the invocation in lane 0.
    first: u32,
    /// The lanes that have an invocation.
    present: Mask,
    helpers: Mask,
    /// By lane, once there are any.
    events: Vec<Vec<Event>>,
}

struct Machine<'a, 'b> {
    program: &'a Program,
    inputs: &'a Inputs<'a>,
    settings: &'b mut Settings,
    outcome: Outcome<'a>,
    /// The registers of finished subgroups; their constants are still in place.
    spare: Vec<Registers>,
    register_bytes: u64,
}

pub fn execute<'a>(
    program: &'a Program,
    inputs: &'a Inputs<'a>,
    settings: &mut Settings,
) -> Result<Outcome<'a>> {
    let outcome = Outcome::new(program, inputs, Memory::new(inputs, settings.limits.memory_bytes));
    let dispatch = settings.dispatch;
    let mut machine =
        Machine { program, inputs, settings, outcome, spare: Vec::new(), register_bytes: 0 };
    let result = dispatch.groups().try_for_each(|group| machine.workgroup(group));
    machine.settings.steps_taken = machine.outcome.steps;
    result.map(|()| machine.outcome)
}

impl Machine<'_, '_> {
    fn workgroup(&mut self, group: [u32; 3]) -> Result<()> {
        let program = self.program;
        self.outcome.memory.forget_shared();
        self.charge(program.presets.len() as u64 / 8)?;
        let is_first = group == self.settings.dispatch.first;
        for preset in program.presets.iter().filter(|p| is_first || p.address < Address::LASTING) {
            self.outcome.memory.write(preset.address, byte_size(preset.ty), Some(preset.bits))?;
        }
        let subgroups = self.inputs.invocations(program).div_ceil(SUBGROUP_SIZE);
        let mut waiting = Vec::new();
        for number in 0..subgroups {
            let subgroup = self.start(group, number * SUBGROUP_SIZE)?;
            waiting.extend(self.resume(subgroup)?);
        }
        while let Some(first) = waiting.first() {
            let together = |other: &Subgroup| {
                other.control.mask == other.present && other.control.is_with(&first.control)
            };
            if waiting.len() != subgroups as usize || !waiting.iter().all(together) {
                let barrier = program.steps[first.control.next - 1].inst;
                return Err(Stop::undefined("only some invocations reach a barrier").at(barrier));
            }
            self.settings.races.iter_mut().for_each(Races::barrier);
            for subgroup in std::mem::take(&mut waiting) {
                waiting.extend(self.resume(subgroup)?);
            }
        }
        if program.stage.outputs == Outputs::Shared {
            self.charge(program.outputs.len() as u64 / 8)?;
            self.hold(program.outputs.len(), 1)?;
            let outputs = program.outputs.iter().map(|port| {
                let address = Address::SHARED_OUTPUTS + 8 * u64::from(port.slot);
                self.outcome.memory.peek(address, byte_size(program.types[port.ty].scalar))
            });
            self.outcome.shared_outputs.push(outputs.collect());
        }
        Ok(())
    }

    /// Counts `count` records of so many scalars toward the memory limit.
    fn hold(&mut self, scalars: usize, count: u32) -> Result<()> {
        let bytes = size_of::<Event>() + scalars * size_of::<Option<u64>>();
        self.outcome.held_bytes += bytes as u64 * u64::from(count);
        if self.outcome.held_bytes > self.settings.limits.memory_bytes {
            return Err(Stop::memory_limit(self.settings.limits.memory_bytes));
        }
        Ok(())
    }

    /// Counts steps toward the limit.
    #[inline]
    fn charge(&mut self, steps: u64) -> Result<()> {
        self.outcome.steps += steps;
        let limit = self.settings.limits.steps;
        if self.outcome.steps > limit {
            return Err(Stop::new(
                ErrorKind::StepLimit,
                format_args!("the limit of {} is reached", counted(limit, "step")),
            ));
        }
        Ok(())
    }

    fn new_registers(&mut self) -> Result<Registers> {
        let (program, limit) = (self.program, self.settings.limits.memory_bytes);
        let width = self.inputs.invocations(program).min(SUBGROUP_SIZE);
        self.register_bytes += u64::from(program.slots) * u64::from(8 * width + 4);
        if self.register_bytes > limit {
            return Err(Stop::memory_limit(limit));
        }
        let mut registers = Registers::new(program.slots, width);
        let resources = program.resources.iter().filter(|resource| resource.variable.slot != 0);
        let addresses = resources.map(|r| Ok((r.variable.slot, self.inputs.address_of(r)?)));
        for constant in program.constants.iter().copied().map(Ok::<_, Stop>).chain(addresses) {
            let (slot, bits) = constant?;
            (0..width).for_each(|lane| registers.set_raw(slot, lane, bits));
            registers.mark(slot, !0, 0);
        }
        Ok(registers)
    }

    fn start(&mut self, group: [u32; 3], first: u32) -> Result<Subgroup> {
        let program = self.program;
        let mut registers = self.spare.pop().map_or_else(|| self.new_registers(), Ok)?;
        let left = self.inputs.invocations(program) - first;
        let present = Mask::MAX >> SUBGROUP_SIZE.saturating_sub(left);
        for &start in &program.variables {
            self.charge(1 + u64::from(start.len / 8))?;
            match start {
                Move { to, from: 0, len } => {
                    (to..to + len).for_each(|slot| registers.mark(slot, !0, !0))
                }
                _ => registers.copy(start, registers.all()),
            }
        }
        for port in &program.inputs {
            for lane in lanes(present) {
                let invocation =
                    Invocation { dispatch: self.settings.dispatch, group, index: first + lane };
                registers.set(
                    port.slot,
                    lane,
                    Some(self.inputs.port(program, port, invocation).bits),
                );
            }
        }
        if program.invocation != 0 {
            lanes(present).for_each(|lane| {
                registers.set(program.invocation, lane, Some((first + lane).into()))
            });
        }
        let (control, helpers) = (Control::new(program, present), self.inputs.helpers(program));
        let mut subgroup =
            Subgroup { registers, control, first, present, helpers, events: Vec::new() };
        self.call(&mut subgroup, 0)?;
        Ok(subgroup)
    }

    /// Runs a subgroup to the next barrier, where it is handed back, or to its end.
    fn resume(&mut self, mut subgroup: Subgroup) -> Result<Option<Subgroup>> {
        let steps = &self.program.steps[..];
        while subgroup.control.mask != 0 {
            let (at, mask) = (subgroup.control.next, subgroup.control.mask);
            let step = &steps[at];
            subgroup.control.next += 1;
            if let Action::Barrier = step.action {
                return Ok(Some(subgroup));
            }
            let result = self.step(&mut subgroup, &step.action);
            if self.settings.recording.is_some() {
                self.record(&subgroup, at, mask, result.is_err());
            }
            result.map_err(|stop| stop.at(step.inst))?;
        }
        let stage = self.program.stage;
        if stage.outputs != Outputs::None {
            self.hold(0, subgroup.present.count_ones())?;
            let kept = subgroup.control.live & !subgroup.helpers;
            let ports = if stage.outputs == Outputs::Own { &self.program.outputs[..] } else { &[] };
            let mut events = subgroup.events.into_iter();
            self.outcome.invocations.extend(lanes(subgroup.present).map(|lane| Finished {
                discarded: stage.is_fragment() && kept >> lane & 1 == 0,
                outputs: ports.iter().map(|port| subgroup.registers.get(port.slot, lane)).collect(),
                events: events.next().unwrap_or_default(),
            }));
        }
        self.spare.push(subgroup.registers);
        Ok(None)
    }

    #[inline(always)]
    fn step(&mut self, subgroup: &mut Subgroup, action: &Action) -> Result<()> {
        let (mask, registers) = (subgroup.control.mask, &mut subgroup.registers);
        match *action {
            Action::Copy(assignment) => registers.copy(assignment, mask),
            Action::Forget { to, len } => {
                (to..to + len).for_each(|slot| registers.mark(slot, mask, !0))
            }
            Action::Map(ref operation, kernel) => {
                if !kernel.is_some_and(|kernel| kernel(registers, operation, mask)) {
                    registers.map(operation, mask)?;
                }
            }
            Action::Pair(ref operation, second) => registers.pair(operation, second, mask)?,
            Action::Whole(ref operation) => registers.whole(operation, mask)?,
            Action::Select(ref operation) => registers.select(operation, mask),
            Action::Component(ref operation) => registers.component(operation, mask)?,
            Action::Jitter(arg, leeway) => {
                registers.jitter(arg, leeway, &mut self.settings.noise, mask)
            }
            Action::Chain { to, base, ref indices, offset } => {
                self.chain(subgroup, to, base, indices, offset)
            }
            Action::LoadLocal { to, pointer, len } => {
                self.local(subgroup, pointer, len, |from| Move { to, from, len })?
            }
            Action::StoreLocal { from, pointer, len } => {
                self.local(subgroup, pointer, len, |to| Move { to, from, len })?
            }
            Action::LoadHandles { to, pointer, len } => subgroup.load_handles(to, pointer, len)?,
            Action::Load { to, pointer, ref scalars } => {
                self.load(subgroup, to, pointer, scalars)?
            }
            Action::Store { from, pointer, ref scalars } => {
                self.store(subgroup, from, pointer, scalars)?
            }
            Action::ArrayLength { to, pointer, offset, stride } => {
                self.array_length(subgroup, to, pointer, offset, stride)?
            }
            Action::Atomic { ref operation, result_used } => {
                self.atomic(subgroup, operation, result_used)?
            }
            Action::Image(ref access) => self.image(subgroup, access)?,
            Action::Group(ref operation) => self.group(subgroup, operation)?,
            Action::Signal(ref signal) => self.signal(subgroup, signal)?,
            Action::RayQuery(ref operation) => self.ray_query(subgroup, operation)?,
            Action::Cooperative(ref work) => self.cooperative(subgroup, work)?,
            Action::CheckBounds { pointer, size } => self.check_bounds(subgroup, pointer, size)?,
            Action::ForgetBytes { pointer, size } => self.forget_bytes(subgroup, pointer, size)?,
            Action::CastPointer(ref operation) => self.cast_pointer(subgroup, operation),
            Action::Transfer(ref transfer) => self.transfer(subgroup, transfer)?,
            Action::Collective(ref work) => self.collective(subgroup, work)?,
            Action::Print(ref format, ref args) => self.print(subgroup, format, args)?,
            Action::Watch(arg, watched) => self.watch(subgroup, arg, watched),
            Action::Barrier => {}
            Action::Call { function } => self.call(subgroup, function)?,
            Action::Jump { edge } => self.jump(subgroup, edge)?,
            Action::Branch { condition, edges } => self.branch(subgroup, condition, edges)?,
            Action::Switch { selector, edge, ref cases } => {
                self.switch(subgroup, selector, edge, cases)?
            }
            Action::Return => self.advance(subgroup)?,
            Action::Kill => {
                subgroup.control.live &= !mask;
                self.advance(subgroup)?
            }
            Action::Trap(ref stop) | Action::BadLength(_, ref stop) => return Err(stop.clone()),
        }
        Ok(())
    }
}
