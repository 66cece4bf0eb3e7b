//! What the loop passes are built from.
//!
//! | File | Job |
//! |---|---|
//! | `survey` | the analyses of one function, made on first need |
//! | `certain` | what happens whenever a loop is entered |
//! | `body` | whether a loop can be copied, and if not, why |
//! | `continues` | turns `continue` into a jump that stays legal outside a loop |
//! | `chain` | copies of iterations, or of the loop, in front of the original |
//! | `entered` | code before and after a loop that runs only if the loop does |
//! | `drivers` | whether a driver will unroll a loop, and how many registers are to spare |
//! | `replay` | recomputes a value of the loop ahead of its place |
//! | `variables` | whether a counter is still in memory |
//! | `rounds` | applies a pass to all loops without analysing the function once per loop |

mod body;
mod certain;
mod chain;
mod continues;
mod drivers;
mod entered;
mod obstacle;
mod replay;
mod rounds;
mod survey;
mod variables;

pub use crate::tools::graph::close::{can_close, close};
pub use crate::tools::graph::edges::{decide, dedicate_exit, insert_preheader, preheader, wrap};
pub use body::{LoopBody, Test};
pub use certain::Certain;
pub use chain::Chain;
pub use drivers::{Headroom, driver_may_unroll, is_known_to_driver};
pub use entered::{Gate, Prologue};
pub use obstacle::Obstacle;
pub use replay::Replay;
pub use rounds::{Editor, LoopPass, Plan, join_blocks, may_have_loops, run};
pub use survey::Survey;
pub use variables::counts_in_variable;
