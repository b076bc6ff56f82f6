//! What a record says of a launch, in the words of its buffers and instructions.

use std::sync::Arc;

use negzero_ir::Printer;
use negzero_prove::{Bits, LaunchDecision, Scalar, WrongOutput};
use negzero_semantics::{Fault, FaultKind, Launch, Side, Touch, scalar_types};
use serde::{Deserialize, Serialize};

use crate::{Lowering, Origin, Record, Sides};

/// One work-item at one instruction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Access {
    /// Its ids within its group.
    pub workitem: [u32; 3],
    /// The ids of the group.
    pub workgroup: [u32; 3],
    /// The same in words.
    pub by: String,
    /// The instruction's line, in the IR's file or in the code's.
    pub line: u32,
    /// Its text.
    pub instruction: String,
}

/// The first element of a buffer that the IR does not allow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WrongElement {
    /// The buffer's name in the launch.
    pub buffer: String,
    /// The element's position in it.
    pub index: usize,
    /// What the IR's plain reading gives.
    pub expected: Bits,
    /// What is there.
    pub actual: Bits,
    /// Both as numbers.
    pub numbers: [String; 2],
    /// The widths of their sign, exponent and mantissa, or an integer's one width.
    #[serde(default)]
    pub fields: Vec<u32>,
    /// How many elements differ from the plain reading, rightly or not.
    pub differing: usize,
    /// The last store to it in the IR.
    pub ir_store: Option<Access>,
    /// The same in the code.
    pub code_store: Option<Access>,
    /// The first instruction on the way to that store whose result the IR does not have.
    pub suspect: Option<Access>,
}

/// An access outside a buffer, a race, or a barrier that a wave misses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AccessFault {
    /// `load-outside`, `store-outside`, `race`, `barrier`, `constant-written`, `stale-scalar-load` or `undefined`.
    pub kind: String,
    /// `ir` or `code`.
    pub side: String,
    /// The fault in words.
    pub description: String,
    /// Where it shows.
    pub at: Access,
    /// The earlier access of a race, or a work-item that misses the barrier.
    pub other: Option<Access>,
}

/// The launch that a record is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LaunchReport {
    /// The work-items of a group, along each axis.
    pub workgroup: [u32; 3],
    /// The groups.
    pub grid: [u32; 3],
    /// Whether negzero worked it out.
    pub inferred: bool,
    /// Whether the record rests on it. If not, the counterexample shows the failure too.
    #[serde(rename = "needed")]
    pub is_needed: bool,
    /// For a miscompile, unless the code only stores outside the buffers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrong: Option<WrongElement>,
    /// Those of both sides.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<AccessFault>,
    /// Where the launch that shows a failure was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// That launch, with the contents of every buffer. It is not stored.
    #[serde(skip)]
    pub shown: Option<Arc<Launch>>,
}

fn instruction(sides: &Sides, side: Side, line: u32) -> String {
    let text = match (side, &sides.lowering) {
        (Side::Code, Lowering::Code { program, .. }) => {
            let item = program.items.iter().rfind(|it| it.line == line);
            item.map(|it| it.kind.to_string())
        }
        _ => sides
            .function
            .with_callees()
            .into_iter()
            .find_map(|function| {
                let own = function.instructions().filter(|it| it.line == line).last();
                own.map(|it| Printer::new(function).instruction(it))
            }),
    };
    text.unwrap_or("the end of a block".to_owned())
        .trim()
        .to_owned()
}

impl Access {
    fn of(sides: &Sides, launch: &Launch, side: Side, Touch { item, line }: Touch) -> Access {
        let [workitem, workgroup] = launch.ids(item);
        Access {
            workitem,
            workgroup,
            by: launch.name_of(item),
            line,
            instruction: instruction(sides, side, line),
        }
    }

    fn at(&self, side: &str) -> String {
        format!("{side} line {}: {}", self.line, self.instruction)
    }
}

impl WrongElement {
    /// The element in the words of its launch and its instructions.
    pub fn of(sides: &Sides, launch: &Launch, wrong: &WrongOutput) -> WrongElement {
        let bits = |it: Scalar| Bits::join([(it.width, it.bits)]);
        let access = |side, touch| Access::of(sides, launch, side, touch);
        let [ir, code] = wrong.stores;
        WrongElement {
            buffer: launch.buffers[wrong.output.buffer].name.clone(),
            index: wrong.output.index,
            expected: bits(wrong.expected),
            actual: bits(wrong.actual),
            numbers: [wrong.expected, wrong.actual].map(Scalar::number),
            fields: wrong.expected.field_widths(),
            differing: wrong.differing,
            ir_store: ir.map(|it| access(Side::Ir, it)),
            code_store: code.map(|it| access(Side::Code, it)),
            suspect: code
                .zip(wrong.suspect)
                .map(|(it, line)| access(Side::Code, Touch { line, ..it })),
        }
    }

    /// In words. `whose` names what has left the element.
    pub fn lines(&self, whose: &str) -> Vec<String> {
        let mut lines = vec![
            format!(
                "{}[{}] is the first wrong element; {} {} from the IR's plain reading",
                self.buffer,
                self.index,
                self.differing,
                if self.differing == 1 {
                    "differs"
                } else {
                    "differ"
                }
            ),
            format!(
                "  {:<14} {} ({})",
                "the IR gives", self.expected, self.numbers[0]
            ),
            format!(
                "  {:<14} {} ({})",
                format!("{whose} gives"),
                self.actual,
                self.numbers[1]
            ),
        ];
        for (side, store) in [("IR", &self.ir_store), ("code", &self.code_store)] {
            lines.push(match store {
                Some(store) => format!("  {} stores it at {}", store.by, store.at(side)),
                None => format!("  the {side} does not store it"),
            });
        }
        lines.extend(
            self.suspect
                .iter()
                .map(|it| format!("  the values part at {}", it.at("code"))),
        );
        lines
    }
}

impl AccessFault {
    /// The fault in the words of its launch and its instructions.
    pub fn of(sides: &Sides, launch: &Launch, fault: &Fault) -> AccessFault {
        let place = &fault.place;
        let (kind, description) = match fault.kind {
            FaultKind::LoadOutside => (
                "load-outside",
                format!("loads {place}, which is out of bounds"),
            ),
            FaultKind::StoreOutside => (
                "store-outside",
                format!("stores to {place}, which is out of bounds"),
            ),
            FaultKind::Race => ("race", format!("races for {place}")),
            FaultKind::Barrier => (
                "barrier",
                "has a barrier that not all waves reach".to_owned(),
            ),
            FaultKind::ConstantWritten => (
                "constant-written",
                format!("writes {place}, which is constant"),
            ),
            FaultKind::StaleScalarLoad => (
                "stale-scalar-load",
                format!("reads {place} through the scalar cache after a store"),
            ),
            _ => ("undefined", "has undefined behaviour".to_owned()),
        };
        let access = |touch| Access::of(sides, launch, fault.side, touch);
        let side = if fault.side == Side::Ir { "IR" } else { "code" };
        AccessFault {
            kind: kind.to_owned(),
            side: side.to_lowercase(),
            description: format!("the {side} {description}"),
            at: access(fault.touch),
            other: fault.other.map(access),
        }
    }

    /// In words.
    pub fn lines(&self) -> Vec<String> {
        let side = if self.side == "ir" { "IR" } else { "code" };
        let other = self.other.iter().map(|other| match self.kind.as_str() {
            "barrier" => format!("  the wave of {} is not there", other.by),
            _ => format!("  {} at {}", other.by, other.at(side)),
        });
        let own = format!("  {} at {}", self.at.by, self.at.at(side));
        [self.description.clone(), own]
            .into_iter()
            .chain(other)
            .collect()
    }
}

/// Such as `2 groups of 128 work-items`.
pub(super) fn size_of(workgroup: [u32; 3], grid: [u32; 3]) -> String {
    let words = |sizes: [u32; 3], noun: &str| {
        let used = sizes.iter().rposition(|&it| it > 1).unwrap_or(0);
        let sizes = Vec::from_iter(sizes[..=used].iter().map(u32::to_string)).join(" by ");
        format!("{sizes} {noun}{}", if sizes == "1" { "" } else { "s" })
    };
    format!(
        "{} of {}",
        words(grid, "group"),
        words(workgroup, "work-item")
    )
}

impl LaunchReport {
    /// In words. There are none for a launch in which nothing is wrong.
    pub fn lines(&self) -> Vec<String> {
        let wrong = self.wrong.iter().flat_map(|it| it.lines("the code"));
        let mut lines =
            Vec::from_iter(wrong.chain(self.faults.iter().flat_map(AccessFault::lines)));
        if self.inferred && !lines.is_empty() {
            lines.insert(
                0,
                format!(
                    "in a launch of {}, worked out from the IR:",
                    size_of(self.workgroup, self.grid)
                ),
            );
        }
        lines.extend(self.file.iter().map(|it| format!("launch: {it}")));
        lines
    }
}

fn domain(launch: &Launch) -> String {
    let free = launch.buffers.iter().filter(|it| it.contents.is_none());
    let contents = match &Vec::from_iter(free.map(|it| it.name.as_str()))[..] {
        [] => "the contents that it gives".to_owned(),
        names => format!("any contents of {}", names.join(", ")),
    };
    format!(
        "this launch of {}, on {contents}",
        size_of(launch.workgroup, launch.grid)
    )
}

/// The record of a verdict on a launch.
pub(crate) fn record_of(
    origin: &Origin,
    sides: &Sides,
    launch: &Launch,
    mut decided: LaunchDecision,
    inferred: bool,
) -> Record {
    let shown = decided
        .contents
        .take()
        .map(|it| Arc::new(launch.with_contents(it)));
    let report = LaunchReport {
        workgroup: launch.workgroup,
        grid: launch.grid,
        inferred,
        is_needed: true,
        wrong: decided
            .output
            .as_ref()
            .map(|it| WrongElement::of(sides, launch, it)),
        faults: decided
            .faults
            .iter()
            .map(|it| AccessFault::of(sides, launch, it))
            .collect(),
        file: None,
        shown,
    };
    if let Some((replay, wrong)) = decided
        .decision
        .counterexample
        .as_mut()
        .zip(report.wrong.as_ref())
    {
        let params = sides.function.params.iter().zip(&decided.arguments);
        let bits = params.map(|(param, scalars)| {
            let types = param
                .attrs
                .byref
                .as_ref()
                .unwrap_or(sides.function.value_type(param.value));
            Bits::join(
                scalar_types(types)
                    .iter()
                    .map(|it| it.bits())
                    .zip(scalars.iter().copied()),
            )
        });
        replay.witness.args = bits.collect();
        if let Some(store) = wrong.code_store.as_ref().or(wrong.ir_store.as_ref()) {
            for (kind, ids, width) in [
                ("workitem", store.workitem, 10),
                ("workgroup", store.workgroup, 32),
            ] {
                let named = ["x", "y", "z"].into_iter().zip(ids);
                (replay.witness.workitem).extend(named.map(|(axis, id)| {
                    (format!("{kind}.{axis}"), Bits::join([(width, id.into())]))
                }));
            }
        }
    }
    let mut record = Record::of(origin, decided.decision);
    record.domain = Some(
        [domain(launch)]
            .into_iter()
            .chain(record.domain)
            .collect::<Vec<_>>()
            .join("; "),
    );
    record.launch = Some(report);
    record
}
