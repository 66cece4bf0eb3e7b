//! Registers cost nothing until one more of them leaves room for fewer subgroups.

/// The most registers at each level of occupancy of AMD's RDNA 2. NVIDIA's and Apple's GPUs have
/// their first step a little later, and then steps of about the same size.
const STEPS: [u32; 11] = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 256];

/// What a driver needs beyond the values that are live: addresses, and room to start loads early.
const DRIVER_REGISTERS: u32 = 8;

/// The highest pressure that leaves as many subgroups in flight as `pressure` does. Past the last
/// step a driver spills, so there every register counts.
pub fn occupancy_step(pressure: u32) -> u32 {
    let mut limits = STEPS.iter().map(|step| step - DRIVER_REGISTERS);
    limits.find(|&limit| limit >= pressure).unwrap_or(pressure)
}

#[test]
fn a_step_is_the_room_up_to_the_next_loss_of_occupancy() {
    let steps = [0, 24, 25, 89, 248, 249].map(occupancy_step);
    assert_eq!(steps, [24, 24, 32, 120, 248, 249]);
}
