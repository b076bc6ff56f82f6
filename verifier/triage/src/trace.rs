//! The IR and the code side by side, with each value on the failing input.

use std::collections::BTreeSet;

use negzero_check::{Lowering, Replay, Sides};
use negzero_ir::Printer;
use negzero_isa::Program;
use negzero_prove::Named;
use serde::{Deserialize, Serialize};

use crate::explain::{Explanation, Link, explain};
use crate::relevance;
use crate::text::value_text;

/// A longer instruction pushes its row's right column aside.
const WIDEST: usize = 72;

/// The most steps that are shown of each side.
const MOST_STEPS: usize = 16;

/// An instruction, and under it what it gave.
type Cell = [String; 2];

/// Both sides of a replay, step by step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    /// The IR's step, the code's step, and whether the two diverge here.
    rows: Vec<(Cell, Cell, bool)>,
    /// The instruction at which the code diverges from the IR.
    pub parting: Option<String>,
    /// The same as a sentence.
    pub verdict: String,
}

fn instruction(program: &Program, step: &Named) -> String {
    let item = program.items.iter().rfind(|item| item.line == step.line);
    item.map(|item| item.kind.to_string()).unwrap_or_default()
}

/// The positions of the steps that are shown, on each side.
struct Shown {
    ir: BTreeSet<usize>,
    code: BTreeSet<usize>,
}

impl Shown {
    fn of(sides: &Sides, replay: &Replay, links: &[Option<Link>], parting: Option<usize>) -> Shown {
        let source = &replay.source_trace;
        let (mut ir, mut code) = (
            BTreeSet::from_iter(0..source.len()),
            BTreeSet::from_iter(0..links.len()),
        );
        if ir.len().max(code.len()) <= MOST_STEPS {
            return Shown { ir, code };
        }
        if let Some(at) = parting {
            let expected = replay.differences.first().map(|it| it.expected);
            let result = source
                .iter()
                .rposition(|step| step.scalars.iter().any(|it| Some(*it) == expected));
            code = relevance::in_code(sides, replay, at);
            let last = links[at].map(|link| link.step).or(result);
            ir = last.map_or(ir, |last| relevance::in_ir(sides, replay, [last].into()));
        }
        let [ir, code] = [ir, code].map(|it| it.into_iter().rev().take(MOST_STEPS).collect());
        Shown { ir, code }
    }
}

impl Trace {
    /// None unless the other side is machine code.
    pub fn new(sides: &Sides, replay: &Replay) -> Option<Trace> {
        let Lowering::Code { program, .. } = &sides.lowering else {
            return None;
        };
        let Explanation {
            mut links,
            parting,
            holder,
        } = explain(sides, replay);
        let parting = parting.or(holder);
        // Two NaNs count as alike there, and one result may stand for several values.
        if let Some(at) = parting {
            links[at].take_if(|link| link.agrees);
        }
        let shown = Shown::of(sides, replay, &links, parting);
        let printer = Printer::new(&sides.function);
        let name = |step: &Named| step.value.map_or(step.name.clone(), |id| printer.value(id));
        let ir = |step: &Named| {
            let definition = step.value.and_then(|id| sides.function.definition(id));
            let text = definition.map_or(step.name.clone(), |it| printer.instruction(it));
            [text, format!("  = {}", value_text(&step.scalars))]
        };

        // Each IR instruction stands beside the first step of the code that computes it.
        let mut rows: Vec<(Cell, Cell, bool)> = Vec::new();
        let source = replay.source_trace.iter().enumerate();
        let mut source = source.filter(|it| shown.ir.contains(&it.0)).peekable();
        for (at, (step, link)) in replay.target_trace.iter().zip(&links).enumerate() {
            if !shown.code.contains(&at) {
                continue;
            }
            let is_last = parting == Some(at) && link.is_none() && shown.code.last() == Some(&at);
            let partner =
                link.map(|link| link.step)
                    .or(shown.ir.last().copied().filter(|_| is_last));
            let mut left = Cell::default();
            while let Some((position, value)) =
                source.next_if(|(position, _)| Some(*position) <= partner)
            {
                match Some(position) == partner {
                    true => left = ir(value),
                    false => rows.push((ir(value), Cell::default(), false)),
                }
            }
            let result = format!("  {} = {}", step.name, value_text(&step.scalars));
            rows.push((
                left,
                [instruction(program, step), result],
                parting == Some(at),
            ));
        }
        rows.extend(source.map(|(_, value)| (ir(value), Cell::default(), false)));

        let found = parting.map(|at| (instruction(program, &replay.target_trace[at]), links[at]));
        let mut verdict = match &found {
            Some((code, Some(link))) => {
                let value = name(&replay.source_trace[link.step]);
                format!(
                    "They part at `{code}`: it stands for {value} on other inputs, and not on this one."
                )
            }
            Some((code, None)) => {
                format!("They part no later than `{code}`, which gives the wrong result.")
            }
            None if links.is_empty() => "The code computes nothing: an instruction that the IR needs is missing.".to_owned(),
None => "No instruction writes the wrong result: it was there before, and one that the IR needs is missing.".to_owned(),
};
        let omitted = replay.source_trace.len() + links.len() - shown.ir.len() - shown.code.len();
        if omitted > 0 {
            verdict += &format!(
                " Only the last steps that lead there are shown, and {omitted} others are left out."
            );
        }
        Some(Trace {
            rows,
            parting: found.map(|found| found.0),
            verdict,
        })
    }

    /// The two columns as text.
    pub fn lines(&self) -> Vec<String> {
        let widths = self
            .rows
            .iter()
            .flat_map(|row| &row.0)
            .map(|text| text.chars().count());
        let width = widths.max().unwrap_or(0).min(WIDEST);
        let line = |left: &str, mark: &str, right: &str| {
            format!("{left:<width$} {mark} {right}")
                .trim_end()
                .to_owned()
        };
        let mut lines = vec![line("IR", "|", "code")];
        for (left, right, parts) in &self.rows {
            let mark = if *parts { ">" } else { "|" };
            lines.extend([0, 1].map(|at| line(&left[at], mark, &right[at])));
        }
        lines
    }
}
