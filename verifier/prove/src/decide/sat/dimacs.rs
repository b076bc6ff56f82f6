//! A copy of the clauses that the SAT solver is given, in the DIMACS format that all others read.

use batsat::Lit;

#[derive(Clone, Default)]
pub struct Dimacs {
    lines: String,
    variables: u32,
    clauses: usize,
}

impl Dimacs {
    pub fn add(&mut self, clause: &[Lit]) {
        for literal in clause {
            let variable = literal.var().idx() + 1;
            self.variables = self.variables.max(variable);
            let sign = if literal.sign() { "" } else { "-" };
            self.lines += &format!("{sign}{variable} ");
        }
        self.lines += "0\n";
        self.clauses += 1;
    }

    /// The problem so far, with `assumption` as one more clause.
    pub fn assuming(&self, assumption: &[Lit]) -> String {
        let mut all = self.clone();
        all.add(assumption);
        format!("p cnf {} {}\n{}", all.variables, all.clauses, all.lines)
    }
}
