//! Why a loop is left as it is.

use crate::tools::budget::{Budget, MAX_PHI_INPUTS};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The pass has no business with the loop, and says nothing.
    NotAsked,
    NoHint,
    DontUnroll,
    PartialHint,
    Irregular,
    Unique,
    Escapes,
    PointerPhi,
    BreaksFromSwitch,
    NoCounter,
    CounterInVariable,
    RunTimeCount,
    /// The count is known, but there is a stated limit.
    TooManyTrips {
        trips: u64,
        limit: u64,
    },
    TooLarge {
        size: u64,
        limit: u64,
    },
    FunctionBudget,
    ModuleBudget,
    TooDeep,
    TooManyExits,
    NeedsSwitch,
    Grows {
        from: u64,
        to: u64,
    },
    LeftToDriver {
        growth: u64,
        limit: u32,
    },
    NoCounterCondition,
    NeverSettles,
    NoInvariantCondition,
    Guarded,
    MaybeUndefined,
    Divergent,
    Registers {
        needed: u32,
        limit: u32,
    },
    MuchWork {
        work: u32,
        limit: u32,
    },
    DriverUnrolls,
    DesktopOnly,
    NoFactor,
    NoGroups,
    UnevenCount,
    NotStraight,
    UnevenNest,
    Carried,
    Conditional,
    Communicates,
    WorkOnExit,
    MayOverlap,
    HelperStore,
    Immovable,
    NotCounted,
    UndefinedDivisor,
}

impl Obstacle {
    /// Whether only a size stands in the way.
    pub fn is_limit(self) -> bool {
        use Obstacle::*;
        matches!(self, TooManyTrips { .. } | TooLarge { .. } | TooDeep | TooManyExits)
            || matches!(self, FunctionBudget | ModuleBudget)
    }

    /// Whether it only says that nothing is left to do, of a loop that the pass itself has made.
    pub fn means_done(self) -> bool {
        use Obstacle::*;
        matches!(self, NoHint | DontUnroll | NoCounterCondition | NoInvariantCondition)
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        use Obstacle::*;
        f.write_str(match *self {
            NotAsked => "nothing asks for it",
            NoHint => "it has no unroll hint",
            DontUnroll => "it is marked DontUnroll",
            PartialHint => "its PartialCount hint asks for partial unrolling",
            Irregular => "it has several back edges or ways out that do not meet in one block",
            Unique => "it holds an instruction that must not be copied, such as an interlock",
            Escapes => "code after it uses a value that can be neither in a phi nor computed again",
            PointerPhi => "a phi of pointers would need an undefined input",
            BreaksFromSwitch => "it runs once, but a break from inside a switch needs the loop",
            NoCounter => "no test that runs in every iteration gives a trip count",
            CounterInVariable => {
                "its counter is still a Function variable; put --ssa-rewrite first"
            }
            RunTimeCount => "its trip count is not known until run time or specialization",
            TooManyTrips { trips, limit } => {
                return write!(f, "it may run {trips} times, and the limit is {limit}");
            }
            TooLarge { size, limit } => {
                return write!(f, "that would add {size} instructions, and the limit is {limit}");
            }
            FunctionBudget => "the function has grown as much as the budget allows",
            ModuleBudget => Budget::SPENT,
            TooDeep => "its copies could nest constructs past the limit",
            TooManyExits => {
                return write!(f, "its copies would have over {MAX_PHI_INPUTS} ways out");
            }
            NeedsSwitch => {
                "it has no hint, and its copies would have too many ways out for nested ifs"
            }
            Grows { from, to } => {
                return write!(f, "it has no hint and would grow from {from} to {to} instructions");
            }
            LeftToDriver { growth, limit } => {
                return write!(
                    f,
                    "it keeps its hint for the driver, since its copies would add {growth} \
                     instructions and the threshold is {limit}"
                );
            }
            NoCounterCondition => "no branch in it compares the counter with an invariant",
            NeverSettles => {
                "its condition on the counter may change again, in the middle or after a wrap"
            }
            NoInvariantCondition => "no branch in it has an invariant condition",
            Guarded => "the condition cannot safely be computed ahead of its guard",
            MaybeUndefined => "the condition may be undefined where the loop does not test it",
            Divergent => {
                "the condition may differ between invocations, and the loop has a barrier, a \
                 derivative, a subgroup operation, an index that must be uniform or a read that \
                 may wait for another invocation"
            }
            Registers { needed, limit } => {
                return write!(f, "that would need {needed} registers, and the limit is {limit}");
            }
            MuchWork { work, limit } => {
                return write!(
                    f,
                    "an iteration costs {work} instructions, and the limit is {limit}"
                );
            }
            DriverUnrolls => "a driver may unroll it fully, and then shares the work itself",
            DesktopOnly => "that is done only under --tune=desktop",
            NoFactor => "no factor from 2 to 5 divides its trip count",
            NoGroups => "its trip count cannot safely be computed before it",
            UnevenCount => "its trip count may differ between invocations",
            NotStraight => "it has a branch, a barrier, an atomic or a call",
            UnevenNest => {
                "one of the two has a break, or the inner one does not always run equally often"
            }
            Carried => "an iteration depends on the one before",
            Conditional => "not every iteration that passes its test is certain to get there",
            Communicates => {
                "it has a barrier, an atomic, a volatile or coherent access, a discard or a call \
                 that writes"
            }
            WorkOnExit => "a way out of it returns, or does more than break",
            MayOverlap => "another of its accesses may touch the same memory",
            HelperStore => "a helper invocation would not read back what it stores",
            Immovable => "an operand must be uniform, or cannot be computed before the loop",
            NotCounted => {
                "the dividend is neither a 32-bit unsigned integer nor a counter that steps by one \
                 and is never negative"
            }
            UndefinedDivisor => "the divisor may be undefined where the loop does not use it",
        })
    }
}
