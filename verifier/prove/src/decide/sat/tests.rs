use std::time::Instant;

use negzero_term::{FloatOp, Format, Graph, Kind, Op, Term, scalar};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::gates::{Bit, Gate, Gates};
use super::*;
use crate::decide::solver::Answer;
use crate::decide::solver::theory::Circuit;
use crate::testing;

fn input(graph: &Graph, width: u32) -> Term {
    graph.fresh("input", Kind::Input, width)
}

fn solve(sat: &mut Sat, assumption: Term) -> Outcome {
    sat.solve(assumption, u64::MAX, None)
}

/// At `values`, both the gates and the clauses give `term` the evaluator's value and no other.
fn check_at(sat: &mut Sat, inputs: &[Term], values: &[u64], term: Term) {
    let graph = sat.graph;
    let expected = scalar::evaluate(graph, &[term], |id, _| values[id.index()])[&term];
    let pinned = inputs.iter().zip(values);
    let pinned = graph.all(pinned.map(|(&input, &value)| graph.equals(input, value)));
    let right = graph.equals(term, expected);
    let context = format!("{:?} at {values:x?}", graph.node(term));
    sat.blast(term);
    let outcomes = [right, graph.not(right)].map(|claim| solve(sat, graph.and(pinned, claim)));
    assert_eq!(outcomes, [Outcome::Sat, Outcome::Unsat], "{context}");
    assert_eq!(sat.value(term), expected, "{context}");
}

#[test]
fn each_operation_agrees_with_the_evaluator() {
    let mut rng = SmallRng::seed_from_u64(1);
    let integers = [1, 2, 5, 16, 33, 64].map(testing::integer_operations);
    let floats = Format::ALL.map(testing::float_tests);
    for (op, width, widths) in integers.into_iter().chain(floats).flatten() {
        let graph = Graph::new();
        let inputs: Vec<Term> = widths.iter().map(|&width| input(&graph, width)).collect();
        let mut sat = Sat::new(&graph);
        let costly = matches!(op, Op::Mul | Op::UDiv | Op::URem) && width > 16;
        for _ in 0..if costly { 20 } else { 120 } {
            let values = testing::values(&mut rng, &widths);
            let mut operands = inputs.clone();
            if !costly && rng.random_ratio(1, 4) {
                let at = rng.random_range(0..widths.len());
                operands[at] = graph.constant(widths[at], values[at]);
            }
            let term = graph.build(op, width, &operands);
            check_at(&mut sat, &inputs, &values, term);
        }
    }
}

#[test]
fn nested_operations_agree_with_the_evaluator() {
    let mut rng = SmallRng::seed_from_u64(2);
    let operations = testing::integer_operations(4);
    for _ in 0..400 {
        let graph = Graph::new();
        let inputs = [input(&graph, 4), input(&graph, 4)];
        let mut terms = inputs.to_vec();
        for _ in 0..12 {
            let (op, width, widths) = operations.choose(&mut rng).unwrap();
            let pick = |&width| graph.zext(*terms.choose(&mut rng).unwrap(), width);
            let operands: Vec<Term> = widths.iter().map(pick).collect();
            terms.push(graph.zext(graph.build(*op, *width, &operands), 4));
        }
        let (all, mut sat) = (graph.join(&terms), Sat::new(&graph));
        for _ in 0..8 {
            check_at(&mut sat, &inputs, &testing::values(&mut rng, &[4, 4]), all);
        }
    }
}

#[test]
fn simplified_gates_keep_their_truth_tables() {
    let mut rng = SmallRng::seed_from_u64(3);
    let columns = [0xaa_u8, 0xcc, 0xf0];
    for _ in 0..5000 {
        let mut gates = Gates::new();
        let mut known = vec![(Bit::FALSE, 0)];
        known.extend(columns.map(|column| (gates.input(), column)));
        for _ in 0..16 {
            let [(a, x), (b, y), (c, z)] = std::array::from_fn(|_| {
                let (bit, table) = *known.choose(&mut rng).unwrap();
                [(bit, table), (!bit, !table)][rng.random_range(0..2)]
            });
            known.push(match rng.random_range(0..3) {
                0 => (gates.and(a, b), x & y),
                1 => (gates.xor(a, b), x ^ y),
                _ => (gates.mux(a, b, c), x & y | !x & z),
            });
        }
        let read =
            |tables: &[u8], bit: Bit| tables[bit.index()] ^ (u8::from(bit.is_inverted()) * 255);
        let mut tables = Vec::new();
        for gate in gates.list() {
            let table = |bit| read(&tables, bit);
            tables.push(match *gate {
                Gate::False => 0,
                Gate::Input => columns[tables.len() - 1],
                Gate::And([a, b]) => table(a) & table(b),
                Gate::Xor([a, b]) => table(a) ^ table(b),
                Gate::Mux([a, b, c]) => table(a) & table(b) | !table(a) & table(c),
            });
        }
        for (bit, table) in known {
            assert_eq!(read(&tables, bit), table);
        }
    }
}

#[test]
fn split_sums_and_differences_need_no_search() {
    let graph = Graph::new();
    let (a, b) = (input(&graph, 64), input(&graph, 64));
    let [a_low, b_low] = [a, b].map(|word| graph.extract(word, 0, 32));
    let [a_high, b_high] = [a, b].map(|word| graph.extract(word, 32, 32));
    let carries = [graph.carry(a_low, b_low), graph.ult(a_low, b_low)];
    for (op, carry) in [Op::Add, Op::Sub].into_iter().zip(carries) {
        let apply = |a, b| graph.build(op, graph.width(a), &[a, b]);
        let high = apply(apply(a_high, b_high), graph.zext(carry, 32));
        let differ = graph.ne(graph.concat(high, apply(a_low, b_low)), apply(a, b));
        assert_eq!(Sat::new(&graph).truth(differ), Bit::FALSE);
    }
}

#[test]
fn opaque_nodes_are_free_until_constrained() {
    let graph = Graph::new();
    let (x, y) = (input(&graph, 32), input(&graph, 32));
    let square = graph.nearest(FloatOp::Mul, Format::F32, &[x, x]);
    let mut sat = Sat::new(&graph);
    assert_eq!(solve(&mut sat, graph.sign(square)), Outcome::Sat);
    assert!(!sat.is_blasted(x));
    sat.assert(graph.implies(graph.sign(square), graph.equals(y, 7)));
    assert_eq!(sat.opaque(), [square, y]);
    assert_eq!(solve(&mut sat, graph.sign(square)), Outcome::Sat);
    assert_eq!(sat.value(y), 7);
    sat.assert(graph.equals(y, 8));
    assert_eq!(solve(&mut sat, graph.sign(square)), Outcome::Unsat);
    assert_eq!(solve(&mut sat, graph.bool(true)), Outcome::Sat);
    sat.assert(graph.bool(false));
    assert_eq!(solve(&mut sat, graph.bool(true)), Outcome::Unsat);
}

#[test]
fn a_hard_query_stops_at_its_limits() {
    let graph = Graph::new();
    let differ = testing::hard_goal(&graph);
    let mut sat = Sat::new(&graph);
    assert_eq!(sat.solve(differ, 200, None), Outcome::Unknown);
    assert!((200..300).contains(&sat.conflicts()));
    let now = Some(Instant::now());
    assert_eq!(sat.solve(differ, u64::MAX, now), Outcome::Unknown);
}

#[test]
fn a_deep_graph_needs_no_deep_stack() {
    let graph = Graph::new();
    let start = input(&graph, 2);
    let end = (0..50_000).fold(start, |term, _| graph.sub(input(&graph, 2), term));
    let mut sat = Sat::new(&graph);
    assert_eq!(solve(&mut sat, graph.equals(end, 3)), Outcome::Sat);
    assert_eq!(sat.value(end), 3);
}

/// On every input of up to 16 bits, and on samples of the wider ones.
#[test]
fn the_circuits_of_z3_agree_with_the_evaluator() {
    let mut rng = SmallRng::seed_from_u64(4);
    for (op, width, widths) in Format::ALL.into_iter().flat_map(testing::float_arithmetic) {
        let mut gates = Gates::new();
        let word = |&width: &u32| (0..width).map(|_| gates.input()).collect();
        let words: Vec<Vec<Bit>> = widths.iter().map(word).collect();
        let operands: Vec<&[Bit]> = words.iter().map(Vec::as_slice).collect();
        let circuit = Circuit::of(op, width, &widths).unwrap();
        let result = circuit.run(&operands, |op, width, words| {
            gates.operation(op, width, words)
        });

        let bits = widths.iter().sum::<u32>();
        for first in (0..if bits == 16 { 1 << 16 } else { 1 << 12 }).step_by(64) {
            let mut column = patterns::Column::new(bits as usize);
            let rows = (0..64).map(|lane| {
                let mut row = match bits {
                    16 => vec![first + u64::from(lane)],
                    _ => testing::values(&mut rng, &widths),
                };
                column.set(lane, &widths, &row);
                row.resize(4, 0);
                row.try_into().unwrap()
            });
            let rows: Vec<[u64; 4]> = rows.collect();
            column.extend(&gates);
            for (lane, row) in rows.iter().enumerate() {
                let digits = result.iter().rev().map(|&bit| column.get(bit) >> lane & 1);
                let actual = digits.fold(0, |value, digit| value << 1 | digit);
                let expected = scalar::apply(op, width, widths[0], row);
                assert_eq!(actual, expected, "{op:?} at {row:x?}");
            }
        }
    }
}

#[test]
fn merging_keeps_a_difference_that_no_pattern_shows() {
    let (graph, format) = (Graph::new(), Format::F32);
    let (a, b) = (input(&graph, 32), input(&graph, 32));
    let add = |a, b| graph.nearest(FloatOp::Add, format, &[a, b]);
    let effort = miter::Effort::new(200, 100_000);
    let rare = 0x4049_0fdb;
    let nudged = graph.ite(graph.equals(a, rare), graph.offset(a, 1), a);
    let differ = graph.ne(add(a, b), add(nudged, b));
    let Answer::Sat(model) = miter::solve(&graph, differ, effort) else {
        panic!("no model");
    };
    let values = scalar::evaluate(&graph, &[differ], |id, _| model[&[a, b][id.index()]]);
    assert_eq!((values[&a], values[&differ]), (rare, 1));
    let elsewhere = graph.and(differ, graph.sign(a));
    assert_eq!(miter::solve(&graph, elsewhere, effort), Answer::Unsat);
}

#[test]
fn only_unsatisfiable_queries_are_dumped_and_each_has_its_assumption() {
    let (graph, folder) = (Graph::new(), tempfile::tempdir().unwrap());
    let solver = crate::solver::Solver::default()
        .dumping(folder.path())
        .unwrap();
    let x = graph.variable("x", Kind::Input, 1);
    let mut sat = Sat::dumping(&graph, solver.dump(), "a test");
    sat.assert(x);
    assert_eq!(sat.solve(x, 10, None), Outcome::Sat);
    assert_eq!(sat.solve(graph.not(x), 10, None), Outcome::Unsat);
    let files = std::fs::read_dir(folder.path()).unwrap();
    let texts: Vec<String> = files
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    assert_eq!(
        texts,
        ["c expected: unsat\nc a test\np cnf 1 2\n1 0\n-1 0\n"]
    );

    folder.close().unwrap();
    assert_eq!(sat.solve(graph.not(x), 10, None), Outcome::Unknown);
}
