//! A whole query: its declarations, its one assertion, and the commands around them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::printer::{Dialect, Printer, View, symbol};
use crate::{Graph, Op, Term};

/// The question whether a one-bit term can be set.
#[derive(Clone, Debug)]
pub struct Query {
    /// Declarations and a single assertion, with no other command.
    pub text: String,
    /// Each [`Op::Unknown`] node, with the bit-vector constant that stands for it.
    pub unknowns: Vec<(Term, String)>,
}

impl Query {
    pub fn new(graph: &Graph, goal: Term, dialect: Dialect) -> Query {
        assert_eq!(graph.width(goal), 1, "a goal is one bit");
        let mut printer = Printer {
            graph,
            dialect,
            named: FxHashSet::default(),
            pending: Vec::new(),
            constants: BTreeMap::new(),
            applications: Vec::new(),
            facts: Vec::new(),
        };
        let goal = printer.name(goal, View::Truth);
        let definitions = printer.define_all();
        printer.add_congruences();

        let mut text = String::new();
        let mut unknowns = Vec::new();
        for (term, name) in printer.constants {
            let node = graph.node(term);
            text += &format!("(declare-const {name} (_ BitVec {}))\n", node.width);
            if matches!(node.op, Op::Unknown(_)) {
                unknowns.push((term, name));
            }
        }
        // Z3 takes quadratic time over a chain of `define-fun`.
        text += "(assert\n";
        for (&(term, _, view), definition) in &definitions {
            text += &format!("(let (({} {definition}))\n", symbol(term, view));
        }
        text += &match printer.facts.as_slice() {
            [] => goal,
            facts => format!("(and {goal}\n{})", facts.join("\n")),
        };
        text += &")".repeat(definitions.len() + 1);
        text.push('\n');
        Query { text, unknowns }
    }

    /// A whole script: it prints the answer, and then asks for the unknowns' values.
    pub fn script(&self) -> String {
        let mut script = format!(
            "(set-option :produce-models true)\n(set-logic QF_BVFP)\n{}(check-sat)\n",
            self.text
        );
        let names: Vec<&str> = self.unknowns.iter().map(|(_, name)| &**name).collect();
        if !names.is_empty() {
            script += &format!("(get-value ({}))\n", names.join(" "));
        }
        script
    }
}
