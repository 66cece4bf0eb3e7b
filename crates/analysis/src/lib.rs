//! Analyses over the SSA form. Internal to spirula: no stable interface.
//!
//! An analysis reads the IR and never changes it. [`Legality`] is the one place that says what may
//! be deleted, moved, copied or merged; it is conservative about everything that it does not model.

mod cached;
mod calls;
mod constructs;
mod cost;
mod dependence;
mod equality;
mod evaluate;
pub mod interface;
mod legality;
mod liveness;
mod loops;
mod uniformity;

pub use cached::Analyses;
pub use calls::CallGraph;
pub use constructs::Constructs;
pub use cost::{Costs, is_move, occupancy_step, work};
pub use dependence::{Access, Accesses, Conflict, Dependences, KnownTrips, Place, Range};
pub use equality::same_computation;
pub use evaluate::{
    Floats, Operation, evaluate, evaluate_whole, fold_scalar, known_scalar, scalar_type,
};
pub use legality::{Address, Effect, Features, Legality, Mark, Reach, Root, Touch, effect_of_op};
pub use liveness::{Liveness, LoopPressure, Pressure, registers};
pub use loops::{
    Affine, Comparison, Count, Counter, Evolution, Loop, LoopNest, Order, Relation, Term, Trips,
    code_size,
};
pub use uniformity::Uniformity;
