//! Z3 as a library.

use std::time::{Duration, Instant};

use negzero_term::Graph;
use negzero_term::smt::Query;
use serde::{Deserialize, Serialize};
use z3::ast::BV;
use z3::{Config, SatResult, StatisticsValue, Tactic};

use super::{Reason, Reply};

/// Straight to one SAT problem. The functions that `ackermannize_bv` removes are those that
/// `fpa2bv` makes for unspecified results.
const TACTICS: [&str; 8] = [
    "simplify",
    "fpa2bv",
    "simplify",
    "solve-eqs",
    "ackermannize_bv",
    "simplify",
    "bit-blast",
    "sat",
];

/// A query in a form that another process can solve.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub(super) text: String,
    /// The name and width of each constant whose value is wanted.
    unknowns: Vec<(String, u32)>,
    plain: bool,
    rlimit: u32,
}

impl Request {
    pub fn new(graph: &Graph, query: &Query, plain: bool, rlimit: u32) -> Request {
        let unknowns = query.unknowns.iter();
        Request {
            text: query.text.clone(),
            unknowns: unknowns
                .map(|(term, name)| (name.clone(), graph.width(*term)))
                .collect(),
            plain,
            rlimit,
        }
    }

    /// Solves in a context of its own, so that no earlier query can change the answer.
    pub fn solve(&self, time: Option<Duration>) -> Reply {
        let start = Instant::now();
        let mut config = Config::new();
        config.set_param_value("rlimit", &self.rlimit.to_string());
        if let Some(time) = time {
            config.set_timeout_msec((time.as_millis() + 1).min(u32::MAX.into()) as u64);
        }
        z3::with_z3_config(&config, || {
            let solver = self.solver();
            solver.from_string(self.text.as_str());
            // The binding hides parse errors, and a query has exactly one assertion.
            if solver.get_assertions().len() != 1 {
                return Err(Reason::Failed("Z3 could not read the query".into()));
            }
            match solver.check() {
                SatResult::Sat => self.model(&solver).map(Some),
                // An answer from a search that was being cancelled is not trusted as a proof.
                _ if time.is_some_and(|time| start.elapsed() >= time) => Err(Reason::Time),
                _ if self.rlimit != 0 && work(&solver) >= self.rlimit.into() => Err(Reason::Work),
                SatResult::Unsat => Ok(None),
                SatResult::Unknown => Err(match solver.get_reason_unknown().unwrap_or_default() {
                    reason if reason.contains("memory") => Reason::Memory,
                    reason => Reason::Failed(format!("Z3 gave up ({reason})")),
                }),
            }
        })
    }

    fn solver(&self) -> z3::Solver {
        if self.plain {
            return z3::Solver::new();
        }
        let steps = TACTICS.into_iter().map(Tactic::new);
        let tactic = steps.fold(Tactic::create_skip(), |all, next| all.and_then(&next));
        tactic.solver()
    }

    fn model(&self, solver: &z3::Solver) -> Result<Vec<u64>, Reason> {
        let values = solver.get_model().and_then(|model| {
            let value = |(name, width): &(String, u32)| {
                let constant = BV::new_const(name.as_str(), *width);
                model.eval(&constant, true)?.as_u64()
            };
            self.unknowns.iter().map(value).collect()
        });
        values.ok_or_else(|| Reason::Failed("Z3 gave an incomplete model".into()))
    }
}

/// What the context has spent of its `rlimit`.
fn work(solver: &z3::Solver) -> f64 {
    match solver.get_statistics().value("rlimit count") {
        Some(StatisticsValue::UInt(count)) => count.into(),
        Some(StatisticsValue::Double(count)) => count,
        None => 0.0,
    }
}
