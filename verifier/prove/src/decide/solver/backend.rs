//! Hands a query to Z3 in this process, to a worker process, or to an outside solver.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use negzero_term::smt::{Dialect, Query};
use negzero_term::{Graph, Term};

use super::answer::{Answer, Budget, Reason, Reply};
use super::dump::Dump;
use super::{external, linked, worker};

#[derive(Clone, Debug, Default)]
enum Backend {
    #[default]
    Linked,
    Workers(Arc<worker::Pool>),
    External(Vec<String>),
}

/// Where and how queries are solved. The default is Z3 in this process, where a deadline is
/// only a request and memory has no cap. Clones share their worker processes.
#[derive(Clone, Debug, Default)]
pub struct Solver {
    backend: Backend,
    plain: bool,
    memory_mib: Option<u32>,
    dump: Option<Dump>,
}

impl Solver {
    /// Leaves the strategy to Z3: the baseline, and a second opinion.
    pub fn plain(self) -> Solver {
        Solver {
            plain: true,
            ..self
        }
    }

    /// Runs Z3 in processes that can be killed. `program`, given `arguments`, must call
    /// [`serve`](worker::serve). A worker starts when it is first needed, and is used again.
    pub fn in_workers(self, program: &Path, arguments: &[&str]) -> Solver {
        let arguments = arguments.iter().map(OsString::from).collect();
        let pool = worker::Pool::new(program.to_owned(), arguments);
        Solver {
            backend: Backend::Workers(Arc::new(pool)),
            ..self
        }
    }

    /// Runs `command` for each query, with the path of an SMT-LIB script as its last argument.
    /// The command is split into words as a shell would, and no shell sees it.
    ///
    /// # Errors
    /// If the command does not answer two trivial queries correctly.
    pub fn external(self, command: &str) -> Result<Solver, Reason> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let unreadable = || Reason::Failed("the command is empty or has an open quote".into());
        let words = words.ok_or_else(unreadable)?;
        external::try_out(&words)?;
        Ok(Solver {
            backend: Backend::External(words),
            ..self
        })
    }

    /// Caps the memory of each worker or outside solver.
    pub fn with_memory_limit(self, mebibytes: u32) -> Solver {
        Solver {
            memory_mib: Some(mebibytes),
            ..self
        }
    }

    /// Also writes each query into `folder`, named after its content, with the answer that it got.
    /// A check that is given this solver adds every query behind its proof, whichever step answered
    /// it: goals as standard SMT-LIB, and clauses as DIMACS.
    ///
    /// # Errors
    /// If the folder cannot be made or written to.
    pub fn dumping(self, folder: &Path) -> io::Result<Solver> {
        Ok(Solver {
            dump: Some(Dump::new(folder)?),
            ..self
        })
    }

    /// What tells it from a solver that may answer otherwise. One that writes out its queries has
    /// nothing, since no stored answer can stand in for them.
    pub fn identity(&self) -> Option<String> {
        let command = match &self.backend {
            Backend::External(words) => &words[..],
            Backend::Linked | Backend::Workers(_) => &[],
        };
        (self.dump.is_none()).then(|| format!("{:?}", (command, self.plain, self.memory_mib)))
    }

    pub(crate) fn dump(&self) -> Option<&Dump> {
        self.dump.as_ref()
    }

    /// Whether the one-bit `goal` can be set.
    pub fn solve(&self, graph: &Graph, goal: Term, budget: &Budget) -> Answer {
        let dialect = match self.backend {
            Backend::External(_) => Dialect::Standard,
            Backend::Linked | Backend::Workers(_) => Dialect::Z3,
        };
        let query = Query::new(graph, goal, dialect);
        let answer = match self.ask(graph, &query, budget) {
            Ok(None) => Answer::Unsat,
            Ok(Some(values)) => {
                let unknowns = query.unknowns.iter().map(|&(term, _)| term);
                Answer::Sat(unknowns.zip(values).collect())
            }
            Err(reason) => Answer::Unknown(reason),
        };
        match self.dump().map(|dump| dump.solved(graph, goal, &answer)) {
            Some(Err(reason)) => Answer::Unknown(reason),
            _ => answer,
        }
    }

    fn ask(&self, graph: &Graph, query: &Query, budget: &Budget) -> Reply {
        if budget.time_left() == Some(Duration::ZERO) {
            return Err(Reason::Time);
        }
        let request = || linked::Request::new(graph, query, self.plain, budget.rlimit);
        match &self.backend {
            Backend::Linked => request().solve(budget.time_left()),
            Backend::Workers(pool) => pool.solve(request(), budget, self.memory_mib),
            Backend::External(words) => external::solve(words, query, budget, self.memory_mib),
        }
    }
}
