//! The solver's worker processes, which are this binary.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use negzero_prove::solver::{Answer, Budget, Reason, Solver};
use negzero_term::{Graph, Kind, Term};

use crate::folder::NEGZERO;

fn workers() -> Solver {
    Solver::default().in_workers(Path::new(NEGZERO), &["solver-worker"])
}

/// A goal that no solver settles soon, with `divisions` wide dividers in it.
fn hard_goal(graph: &Graph, divisions: usize) -> Term {
    let [a, b] = ["a", "b"].map(|name| graph.variable(name, Kind::Input, 64));
    let a = (1..divisions).fold(a, |a, _| graph.xor(graph.udiv(a, b), a));
    graph.ne(
        graph.add(graph.mul(graph.udiv(a, b), b), graph.urem(a, b)),
        a,
    )
}

fn assert_answers(solver: &Solver) {
    let graph = Graph::new();
    let x = graph.variable("x", Kind::Input, 8);
    let answers = [5, 1].map(|factor| {
        let product = graph.mul(x, graph.constant(8, factor + 1));
        let goal = graph.and(graph.equals(x, 3), graph.equals(product, 18));
        solver.solve(&graph, goal, &Budget::default())
    });
    assert_eq!(
        answers,
        [Answer::Sat([(x, 3)].into_iter().collect()), Answer::Unsat]
    );
}

#[test]
fn queries_are_answered_after_one_that_reached_a_limit() {
    let (solver, graph) = (workers().with_memory_limit(400), Graph::new());
    let soon = Some(Instant::now() + Duration::from_millis(50));
    for (divisions, rlimit, deadline, reason) in [
        (1, 0, soon, Reason::Time),
        (1, 10_000, None, Reason::Work),
        (500, 0, None, Reason::Memory),
    ] {
        let answer = solver.solve(
            &graph,
            hard_goal(&graph, divisions),
            &Budget { rlimit, deadline },
        );
        assert_eq!(answer, Answer::Unknown(reason));
        assert_answers(&solver);
    }
}

#[test]
fn a_busy_worker_ends_when_its_input_closes() {
    let graph = Graph::new();
    let query =
        negzero_term::smt::Query::new(&graph, hard_goal(&graph, 1), negzero_term::smt::Dialect::Z3);
    let request = serde_json::json!([{"text": query.text, "unknowns": [], "plain": false, "rlimit": 0}, null]);
    let mut command = Command::new(NEGZERO);
    command
        .arg("solver-worker")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut worker = command.spawn().unwrap();
    writeln!(worker.stdin.take().unwrap(), "{request}").unwrap();
    let output = worker.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout), (None, Vec::new()));
}
