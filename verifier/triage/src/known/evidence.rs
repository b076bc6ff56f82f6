//! What a listed bug looked like when it was listed. A failure has to show the same to be known.

use std::collections::BTreeSet;
use std::time::Instant;

use negzero_ir::{CallingConv, Function, Instruction};
use negzero_llvm::error_signature;
use negzero_prove::{Beyond, Bits, Mismatch, Replay};
use serde::{Deserialize, Serialize};

use crate::cause::words_for;
use crate::code::{Code, PATIENCE, QUICK};
use crate::explain::parting_opcode;
use crate::failure::{Symptom, mismatch};
use crate::input_class::{InputClass, Special};
use crate::lead::Lead;
use crate::operations::{essential, family, only_moves};

/// On how many sampled inputs, beside the witness, the code is watched going wrong.
const SAMPLED_INPUTS: u64 = 4;

/// What stands for the opcode where the code computes nothing.
const NO_OPCODE: &str = "none";

/// The `evidence` of an entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Evidence {
    /// The inputs on which the code is wrong.
    pub inputs: InputClass,
    /// The opcodes at which it parts from the IR.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub parting: BTreeSet<String>,
    /// The ways in which its result differs.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub kinds: BTreeSet<Mismatch>,
    /// Its result on the entry's witness.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<Bits>,
    /// Where the compiler fails: its message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Processors on which the reproducer did not fail.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub right_on: Vec<String>,
}

pub(super) fn parting(code: &Code, wrong: &Replay) -> String {
    parting_opcode(&code.sides, wrong).unwrap_or(NO_OPCODE.to_owned())
}

impl Evidence {
    /// What a failure shows now. If it `stands_alone`, other processors are tried too, so that the
    /// bug is new if it spreads to them.
    pub(super) fn to_store(lead: &Lead, stands_alone: bool) -> Evidence {
        let right_on = if stands_alone { lead.right_on() } else { &[] };
        Evidence {
            right_on: right_on.iter().map(|&cpu| cpu.to_owned()).collect(),
            ..Evidence::within(lead, lead.inputs())
        }
    }

    fn within(lead: &Lead, inputs: InputClass) -> Evidence {
        let mut evidence = Evidence {
            inputs,
            ..Evidence::default()
        };
        match (&lead.failure.symptom, &lead.code) {
            (Symptom::Wrong(wrong), Some(code)) => {
                evidence.actual = Some(wrong.actual.clone());
                let start = Instant::now();
                let runs = (0..SAMPLED_INPUTS).take_while(|_| start.elapsed() <= PATIENCE);
                let sampled = runs.map_while(|run| code.search(run));
                let sampled = sampled.filter(|it| evidence.inputs.holds(it));
                for replay in [Replay::clone(wrong)].into_iter().chain(sampled) {
                    evidence.parting.insert(parting(code, &replay));
                    evidence.kinds.insert(mismatch(&replay));
                }
            }
            (Symptom::Error(message), _) => evidence.error = Some(message.clone()),
            (Symptom::Wrong(_), None) => {}
        }
        evidence
    }

    /// The evidence of an entry that stores none, from its reproducer on its stored witness. The
    /// compiler under test may have a new bug there too, so no input counts that the entry's own
    /// text does not vouch for.
    pub(super) fn inferred(lead: &Lead, note: &str) -> Evidence {
        let Some(wrong) = lead.failure.replay() else {
            return Evidence::to_store(lead, false);
        };
        let (mut inputs, met) = (lead.inputs(), Special::met_in(wrong));
        inputs.0.retain(|set| set.is_subset(&met));
        let is_ordinary = [Mismatch::Value, Mismatch::Rounding, Mismatch::Memory]
            .iter()
            .any(|&kind| note.starts_with(words_for(Some(kind))));
        if inputs.is_everything() && !is_ordinary {
            // A slip in the last place, here as on the witness, is the same whatever the operands.
            let evidence = Evidence::within(lead, inputs);
            if evidence.kinds.iter().eq([&Mismatch::Rounding]) {
                return evidence;
            }
            // Zeros are the commonest filler of a witness, so only a result that is one counts.
            let result = wrong
                .differences
                .first()
                .map(|it| Special::of(&it.expected));
            let is_telling = |it: &Special| *it != Special::Zero || result == Some(Some(*it));
            inputs = InputClass(BTreeSet::from([met
                .into_iter()
                .filter(is_telling)
                .collect()]));
        }
        Evidence::within(lead, inputs)
    }

    /// Whether the entry's own reproducer, which `lead` is, still fails in this way.
    pub(super) fn recurs_in(&self, lead: &Lead) -> bool {
        let Some(wrong) = lead.failure.replay() else {
            return self.admits(lead, None);
        };
        // Which NaN the code gives, and what a register holds that it should not read, may vary.
        let first = wrong.differences.first();
        let is_nan = first.is_some_and(|it| Special::of(&it.actual) == Some(Special::Nan));
        let may_vary = is_nan || !wrong.witness.registers.is_empty();
        self.actual.as_ref().map(Bits::to_string) == Some(wrong.actual.to_string())
            || may_vary && self.kinds.contains(&mismatch(wrong))
    }

    /// Whether `lead` fails in this way and in no other. `also` is a further parting opcode.
    pub(super) fn admits(&self, lead: &Lead, also: Option<&String>) -> bool {
        match (&lead.failure.symptom, &lead.code) {
            (Symptom::Wrong(wrong), Some(code)) => {
                let parts_alike = || {
                    let opcode = parting(code, wrong);
                    self.parting.contains(&opcode) || also == Some(&opcode)
                };
                self.kinds.contains(&mismatch(wrong))
                    && self.inputs.holds(wrong)
                    && parts_alike()
                    && (self.inputs.is_everything()
                        || matches!(code.search_outside(&self.inputs, &QUICK), Beyond::Nothing))
            }
            (Symptom::Error(message), _) => {
                self.error.as_deref().map(error_signature) == Some(error_signature(message))
            }
            (Symptom::Wrong(_), None) => false,
        }
    }
}

/// What a reduced function asks of the compiler: its operations, and what else it could not lose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    operations: BTreeSet<String>,
    premises: BTreeSet<String>,
}

impl Shape {
    pub fn of(function: &Function) -> Shape {
        let flags = function
            .instructions()
            .flat_map(|it| it.fast_math.iter_names());
        let mut premises: BTreeSet<_> = flags.map(|flag| flag.0.to_owned()).collect();
        let attributes = function.attrs.strings.iter();
        premises.extend(attributes.map(|(key, value)| format!("{key}={value}")));
        let has_constant = |it: &&Instruction| {
            !only_moves(it)
                && it
                    .kind
                    .operands()
                    .iter()
                    .any(|it| it.as_constant().is_some())
        };
        let with_constants = function.instructions().filter(has_constant);
        premises.extend(with_constants.map(|it| format!("a constant in {}", family(it))));
        let is_uniform = function.calling_conv == CallingConv::Kernel
            || function.params.iter().any(|param| param.attrs.inreg);
        let has_vector = function
            .operands()
            .any(|it| function.operand_type(it).is_vector());
        let others = [
            ("uniform", is_uniform),
            ("vector", has_vector),
            (
                "fpmath",
                function.instructions().any(|it| it.fpmath.is_some()),
            ),
        ];
        premises.extend(
            others
                .into_iter()
                .filter(|it| it.1)
                .map(|it| it.0.to_owned()),
        );
        Shape {
            operations: essential(function),
            premises,
        }
    }
}
