//! The trusted half of the prover: every `proved` and every `miscompile` is concluded here.
//!
//! `waves` decides which lanes a check is about. Read `ladder` first. It turns a check into obligations, and hands each goal to `search`, which
//! tries rewriting, SAT, sweeps and Z3 in that order. `judge` decides whether one input is a
//! counterexample.

mod abstraction;
mod budget;
mod caveats;
mod decision;
mod diff;
mod enclosure;
mod goal;
mod judge;
mod ladder;
mod launch;
pub mod lemmas;
mod merge;
mod obligation;
mod partition;
mod parts;
pub mod properties;
mod replay;
mod rewrite;
pub mod sat;
mod search;
mod settings;
mod shape;
pub mod solver;
mod split;
mod steps;
mod waves;

pub use budget::SMALL_LAUNCHES_WORK;
pub use decision::{Decision, Method, Verdict};
pub use diff::{Diff, Divergence, diff, diff_launch};
pub use launch::{LaunchDecision, LaunchRun, Observations, WrongOutput, decide_launch, run_launch};
pub use replay::{replay, replay_beyond};
pub use settings::{Prover, Settings};
pub use waves::{Beyond, counterexample_beyond, decide, search_beyond};
