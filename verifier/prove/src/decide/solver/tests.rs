use std::path::Path;
use std::time::{Duration, Instant};

use negzero_term::smt::{Dialect, Query};
use negzero_term::{Elementary, FloatOp, Format, Graph, Kind, Op, Rounding, Term, scalar};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashMap;

use super::*;
use crate::testing::{self, Signature};

fn input(graph: &Graph, width: u32) -> Term {
    graph.fresh("input", Kind::Input, width)
}

fn solve(graph: &Graph, goal: Term) -> Answer {
    Solver::default().solve(graph, goal, &Budget::default())
}

/// Checks that each term has the evaluator's value once constraints pin the graph's inputs.
fn check_pinned(graph: &Graph, pins: &[(Term, u64)], terms: &[Term]) {
    let expected = scalar::evaluate(graph, terms, |id, _| pins[id.index()].1);
    let pinned = graph.all(
        pins.iter()
            .map(|&(input, value)| graph.equals(input, value)),
    );
    let results: Vec<Term> = terms
        .iter()
        .map(|&term| input(graph, graph.width(term)))
        .collect();
    let pairs = || terms.iter().zip(&results);
    let named = graph.all(pairs().map(|(&term, &result)| graph.eq(term, result)));
    let answer = solve(graph, graph.and(pinned, named));
    let Answer::Sat(model) = answer else {
        panic!("{answer:?} for {:?}", graph.node(terms[0]));
    };
    for (term, result) in pairs() {
        let node = graph.node(*term);
        let operands: Vec<u64> = node
            .operands()
            .iter()
            .map(|operand| expected[operand])
            .collect();
        assert_eq!(model[result], expected[term], "{node:?} at {operands:x?}");
    }
}

fn check_operations(signatures: &[Signature], samples: usize) {
    let mut rng = SmallRng::seed_from_u64(1);
    let graph = Graph::new();
    let (mut pins, mut terms) = (Vec::new(), Vec::new());
    for (op, width, widths) in signatures {
        for _ in 0..samples {
            let inputs: Vec<Term> = widths.iter().map(|&width| input(&graph, width)).collect();
            terms.push(graph.build(*op, *width, &inputs));
            pins.extend(inputs.into_iter().zip(testing::values(&mut rng, widths)));
        }
    }
    check_pinned(&graph, &pins, &terms);
}

#[test]
fn bit_vector_operations_agree_with_the_evaluator() {
    for width in [1, 5, 32, 64] {
        check_operations(&testing::integer_operations(width), 20);
    }
    for format in Format::ALL {
        check_operations(&testing::float_tests(format), 60);
    }
}

#[test]
fn float_arithmetic_agrees_with_the_evaluator() {
    for format in Format::ALL {
        // Z3 takes seconds over wide square roots. The test of its circuits covers them.
        let is_cheap = |(op, ..): &Signature| {
            format.width() == 16 || !matches!(op, Op::Float(FloatOp::Sqrt, ..))
        };
        for signature in testing::float_arithmetic(format)
            .into_iter()
            .filter(is_cheap)
        {
            check_operations(&[signature], 2);
        }
    }
}

#[test]
fn fma_is_right_where_that_of_z3_drops_a_sticky_bit() {
    for (format, rounding, values) in [
        (
            Format::BF16,
            Rounding::NearestEven,
            [0xc0f3, 0x800b, 0x002d],
        ),
        (Format::F16, Rounding::Down, [0xd1ee, 0x43c0, 0xd587]),
        (
            Format::F32,
            Rounding::Down,
            [0x8000_000f, 0x7ddf_28ef, 0xb4d1_3660],
        ),
    ] {
        let graph = Graph::new();
        let pins = values.map(|value| (input(&graph, format.width()), value));
        let fma = graph.float(FloatOp::Fma, format, rounding, &pins.map(|pin| pin.0));
        check_pinned(&graph, &pins, &[fma]);
    }
}

#[test]
fn floats_keep_their_meaning_through_signs_selections_and_payloads() {
    let mut rng = SmallRng::seed_from_u64(2);
    for _ in 0..60 {
        let graph = Graph::new();
        let pins = [16; 3].map(|width| (input(&graph, width), testing::value(&mut rng, width)));
        let mut terms = Vec::from(pins.map(|(input, _)| input));
        for _ in 0..12 {
            let [a, b, c] = std::array::from_fn(|_| *terms.choose(&mut rng).unwrap());
            let format = [Format::F16, Format::BF16][rng.random_range(0..2)];
            terms.push(match rng.random_range(0..7) {
                0 => graph.fneg(a),
                1 => graph.fabs(a),
                2 => graph.with_sign(a, graph.sign(b)),
                3 => graph.with_sign(a, graph.not(graph.sign(b))),
                4 => graph.ite(graph.fless(format, a, b), b, c),
                5 => graph.with_nan(format, a, b),
                _ => graph.nearest(FloatOp::Add, format, &[a, b]),
            });
        }
        check_pinned(&graph, &pins, &terms);
    }
}

#[test]
fn unknown_functions_are_functions_and_nothing_more() {
    let graph = Graph::new();
    let (x, y) = (input(&graph, 64), input(&graph, 64));
    let functions: [&dyn Fn(Term) -> Term; 3] = [
        &|at| graph.function("a name) (assert false", Kind::Input, 8, &[at]),
        &|at| graph.elementary(Elementary::Sin, at),
        &|at| graph.nearest(FloatOp::Rem, Format::F64, &[at, x]),
    ];
    for function in functions {
        let differ = graph.ne(function(x), function(y));
        assert!(matches!(solve(&graph, differ), Answer::Sat(model) if model[&x] != model[&y]));
        assert_eq!(
            solve(&graph, graph.and(differ, graph.eq(x, y))),
            Answer::Unsat
        );
    }
    let applied = functions[0](x);
    let answer = solve(&graph, graph.equals(applied, 7));
    assert!(matches!(answer, Answer::Sat(model) if model[&applied] == 7 && model.len() == 2));
}

#[test]
fn a_hard_query_says_which_limit_it_reached() {
    let graph = Graph::new();
    let goal = testing::hard_goal(&graph);
    for solver in [Solver::default(), Solver::default().plain()] {
        let soon = Instant::now() + Duration::from_millis(50);
        for (rlimit, deadline, reason) in
            [(50_000, None, Reason::Work), (0, Some(soon), Reason::Time)]
        {
            let answer = solver.solve(&graph, goal, &Budget { rlimit, deadline });
            assert_eq!(answer, Answer::Unknown(reason));
        }
    }
}

#[test]
fn a_query_that_z3_cannot_read_has_no_answer() {
    let graph = Graph::new();
    let mut query = Query::new(&graph, graph.bool(false), Dialect::Z3);
    query.text = "(assert (and false undeclared))".into();
    let reply = linked::Request::new(&graph, &query, false, 0).solve(None);
    assert!(matches!(reply, Err(Reason::Failed(_))), "{reply:?}");
}

#[test]
fn an_outside_solver_reads_the_standard_dialect_and_the_dump() {
    let folder = tempfile::tempdir().unwrap();
    let solver = Solver::default().external("z3 -smt2").unwrap();
    let solver = solver.dumping(folder.path()).unwrap();
    let (graph, half) = (Graph::new(), Format::F16);
    let x = input(&graph, 16);
    let double = graph.nearest(FloatOp::Add, half, &[x, x]);
    let answers = [0x4000, half.nan() + 1]
        .map(|bits| solver.solve(&graph, graph.equals(double, bits), &Budget::default()));
    let model = FxHashMap::from_iter([(x, half.one())]);
    assert_eq!(answers, [Answer::Sat(model), Answer::Unsat]);

    let dumps = std::fs::read_dir(folder.path()).unwrap();
    let dumps = dumps.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    let standard = dumps.filter(|text| text.contains("(check-sat)") && !text.contains("ieee"));
    let mut expected: Vec<String> = standard
        .map(|text| text.lines().next().unwrap().to_owned())
        .collect();
    expected.sort();
    assert_eq!(expected, ["; expected: sat", "; expected: unsat"]);
}

#[test]
fn a_command_that_is_no_solver_is_refused() {
    for command in [
        "",
        "z3 'open",
        "/no/such/solver",
        "true",
        "yes",
        "yes unsat",
        "yes sat",
    ] {
        let refusal = Solver::default().external(command);
        assert!(matches!(refusal, Err(Reason::Failed(_))), "{command}");
    }
}

#[test]
fn values_are_read_in_each_notation() {
    let values = external::read_values("((v1 #b101)\n (v22 #xff) (v3 (_ bv12 8)))");
    assert_eq!(
        values,
        FxHashMap::from_iter([("v1", 5), ("v22", 255), ("v3", 12)])
    );
}

#[test]
fn a_worker_that_hangs_or_dies_gives_no_answer() {
    let graph = Graph::new();
    let ask = |program: &str, arguments: &[&str], deadline| {
        let solver = Solver::default().in_workers(Path::new(program), arguments);
        solver.solve(
            &graph,
            graph.bool(false),
            &Budget {
                rlimit: 0,
                deadline,
            },
        )
    };
    let soon = Some(Instant::now() + Duration::from_millis(50));
    assert_eq!(ask("sleep", &["600"], soon), Answer::Unknown(Reason::Time));
    for program in ["false", "cat"] {
        assert!(matches!(
            ask(program, &[], None),
            Answer::Unknown(Reason::Failed(_))
        ));
    }
}
