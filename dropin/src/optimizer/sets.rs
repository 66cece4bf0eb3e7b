//! The caller's two `std::unordered_set`s of live locations and built-ins.

use crate::boundary::required;
use crate::fault::Fault;
use spirula::LiveInputs;
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::ptr::NonNull;

/// `spirula_live_sets`
#[repr(C)]
pub struct LiveSets {
    pub locations: Option<NonNull<c_void>>,
    pub built_ins: Option<NonNull<c_void>>,
    pub insert: unsafe extern "C" fn(NonNull<c_void>, u32),
    /// Copies as many members as there is room for, and returns how many the set has.
    pub copy: unsafe extern "C" fn(NonNull<c_void>, *mut u32, usize) -> usize,
}

impl LiveSets {
    fn both(&self) -> Result<[NonNull<c_void>; 2], Fault> {
        let locations = required(self.locations, "the set of live locations")?;
        Ok([locations, required(self.built_ins, "the set of live built-ins")?])
    }

    pub fn read(&self) -> Result<LiveInputs, Fault> {
        let mut live = LiveInputs::default();
        [live.locations, live.built_ins] = self.both()?.map(|set| self.members(set));
        Ok(live)
    }

    fn members(&self, set: NonNull<c_void>) -> BTreeSet<u32> {
        // SAFETY: rule 5, and there is room for none.
        let mut members = vec![0; unsafe { (self.copy)(set, std::ptr::null_mut(), 0) }];
        // SAFETY: rule 5, and there is room for that many.
        unsafe { (self.copy)(set, members.as_mut_ptr(), members.len()) };
        members.into_iter().collect()
    }

    pub fn add(&self, live: &LiveInputs) -> Result<(), Fault> {
        for (set, members) in self.both()?.into_iter().zip([&live.locations, &live.built_ins]) {
            // SAFETY: rule 5.
            members.iter().for_each(|&member| unsafe { (self.insert)(set, member) });
        }
        Ok(())
    }
}
