//! Registers cost nothing until one more of them leaves room for fewer subgroups.

/// The most registers at each level of occupancy of AMD's RDNA 2. NVIDIA's and Apple's GPUs have
/// their first step a little later, and then steps of about the same size.
const STEPS: [u32; 11] = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 256];

/// A pressure is only an estimate of what a driver needs, so the last tenth before a step may already be
/// past it. The first step is safe, since most shaders are far below it.
const MARGIN_DIVISOR: u32 = 10;

/// The highest pressure that is likely to leave as many subgroups in flight as `pressure` does. Past
/// the last step a driver spills, so there every register counts.
pub fn occupancy_step(pressure: u32) -> u32 {
    match STEPS.iter().position(|&step| step >= pressure) {
        Some(0) => STEPS[0],
        Some(index) => pressure.max(STEPS[index] - STEPS[index] / MARGIN_DIVISOR),
        None => pressure,
    }
}

#[test]
fn a_step_is_the_room_up_to_the_next_loss_of_occupancy() {
    let steps = [0, 32, 33, 39, 97, 300].map(occupancy_step);
    assert_eq!(steps, [32, 32, 36, 39, 116, 300]);
}
