//! Ordinary inputs on which the two sides differ most.
//!
//! Wrong code is usually wrong on numbers near one, in buffers that do not overlap. Such an input
//! is the easiest to judge, because the IR's choices move its result least, and the easiest to read.

use negzero_semantics::{CaveatKind, Refinement};
use negzero_term::batch::{Evaluator, LANES, Program};
use negzero_term::{Format, Kind, Term, UnknownId, scalar};

use super::sample::Sampler;
use crate::assignment::{Assignment, decisive_terms};

/// How far apart two values are, from 0 to 1. Floats reach 1 at half a binade, so that inputs on
/// which a sum cancels do not crowd out the rest.
fn distance(format: Option<Format>, expected: u64, actual: u64) -> f64 {
    let Some(format) = format else {
        return f64::from(u8::from(expected != actual));
    };
    match [expected, actual].map(|bits| scalar::rank(format, bits)) {
        [Some(a), Some(b)] => {
            (2.0 * a.abs_diff(b) as f64 / format.smallest_normal() as f64).min(1.0)
        }
        [None, None] => 0.0,
        _ => 1.0,
    }
}

/// Up to `count` legal inputs on which the other side is far from the IR's plain reading.
pub(crate) fn suspects(problem: &Refinement, sampler: &Sampler, count: usize) -> Vec<Assignment> {
    let (g, sampler) = (&problem.graph, sampler.ordinary());
    let caveats = problem.caveats_of(CaveatKind::BlocksCounterexample);
    let caveats = caveats.map(|caveat| caveat.condition);
    let is_useless = g.any(caveats.chain([problem.undefined, problem.unroll_limit()]));
    if count == 0 || g.value(is_useless) == Some(1) {
        return Vec::new();
    }
    let roots: Vec<Term> = (problem.observations.iter())
        .flat_map(|seen| [g.or(is_useless, seen.poison), seen.expected, seen.actual])
        .collect();
    let program = Program::compile(g, &roots);
    let mut evaluator = Evaluator::new(&program);
    evaluator.run(
        &mut |id: UnknownId, arguments: &[&[u64]], out: &mut [u64]| match g.kind(id) {
            Kind::Input => sampler.fill(id, arguments, 0, out),
            _ => out.fill(0),
        },
    );
    let mut scores = vec![0.0f64; LANES];
    for (at, seen) in problem.observations.iter().enumerate() {
        let [skipped, expected, actual] = [0, 1, 2].map(|root| evaluator.column(3 * at + root));
        for lane in (0..LANES).filter(|&lane| skipped[lane] == 0) {
            scores[lane] = scores[lane].max(distance(seen.format, expected[lane], actual[lane]));
        }
    }
    let mut lanes: Vec<usize> = (0..LANES).filter(|&lane| scores[lane] > 0.0).collect();
    lanes.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let terms = decisive_terms(problem);
    let input = |lane: usize| {
        let mut input = Assignment::default();
        input.complete(g, &terms, |id, arguments| match g.kind(id) {
            Kind::Input => sampler.value(id, arguments, lane as u64),
            _ => 0,
        });
        input.of_kinds(g, |kind| kind == Kind::Input)
    };
    lanes.into_iter().take(count).map(input).collect()
}
