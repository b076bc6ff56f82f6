//! Writes queries to a folder, so that other solvers can answer them again.
//!
//! A file opens with two comments: the answer that is expected, and what was asked. It is named
//! after its content, so a query that many checks ask is written once.

use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};

use negzero_term::smt::{Dialect, Query, is_exact};
use negzero_term::{Graph, Term};
use rustc_hash::FxBuildHasher;

use super::answer::{Answer, Reason};

#[derive(Clone, Debug)]
pub(crate) struct Dump {
    folder: PathBuf,
}

impl Dump {
    pub(super) fn new(folder: &Path) -> io::Result<Dump> {
        std::fs::create_dir_all(folder)?;
        tempfile::tempfile_in(folder)?;
        Ok(Dump {
            folder: folder.to_owned(),
        })
    }

    /// Writes a goal that the SMT solver was given, with its answer.
    pub(super) fn solved(&self, g: &Graph, goal: Term, answer: &Answer) -> Result<(), Reason> {
        let expected = match answer {
            Answer::Unsat => "unsat",
            Answer::Sat(_) => "sat",
            Answer::Unknown(_) => "unknown",
        };
        self.goal(g, goal, expected, "a query to the SMT solver")
    }

    /// Writes a goal that any step has found unsatisfiable.
    pub fn unsatisfiable(&self, g: &Graph, goal: Term, what: &str) -> Result<(), Reason> {
        let mut cone = g.cone(&[goal]).into_iter();
        if cone.all(|term| is_exact(g.node(term).op)) {
            return self.goal(g, goal, "unsat", what);
        }
        // A sweep knows the values of these functions, and a solver may invent others.
        let what = format!("{what}; it is unsatisfiable, but has functions that SMT-LIB lacks");
        self.goal(g, goal, "unknown", &what)
    }

    /// Writes a DIMACS problem that the SAT solver has found unsatisfiable.
    pub fn clauses(&self, dimacs: &str, what: &str) -> Result<(), Reason> {
        self.write("cnf", &format!("c expected: unsat\nc {what}\n{dimacs}"))
    }

    fn goal(&self, g: &Graph, goal: Term, expected: &str, what: &str) -> Result<(), Reason> {
        let script = Query::new(g, goal, Dialect::Standard).script();
        self.write(
            "smt2",
            &format!("; expected: {expected}\n; {what}\n{script}"),
        )
    }

    fn write(&self, extension: &str, text: &str) -> Result<(), Reason> {
        let name = format!("{:016x}.{extension}", FxBuildHasher.hash_one(text));
        let path = self.folder.join(name);
        std::fs::write(&path, text)
            .map_err(|error| Reason::Failed(format!("cannot write {}: {error}", path.display())))
    }
}
