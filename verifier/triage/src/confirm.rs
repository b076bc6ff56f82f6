//! Whether a report is a bug: its input and its observed result, against the IR and the model.

use negzero_check::{Flags, Sides};
use negzero_ir::{Function, InstructionKind, Operand, Terminator, Type, ValueAttrs};
use negzero_prove::{Allowed, Bits, Replay, ReplayError, Settings, Witness};
use negzero_semantics::format_of;

use crate::code::Code;
use crate::number::{self, NotAValue};

/// What a report turns out to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The code gives this result, and the IR does not allow it.
    Reproduced,
    /// The IR allows the result, by these rules.
    Allowed(Vec<String>),
    /// The IR does not allow the observed result, but in the model the code does not give it.
    NotProduced,
    /// Why it cannot be told.
    Undecided(String),
}

/// An answer, and the run that it rests on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Confirmation {
    pub answer: Answer,
    /// The IR and the code on the reported input.
    pub replay: Replay,
    /// The observed result, as it was understood.
    pub observed: Option<Bits>,
}

/// Why a report cannot be examined.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfirmError {
    #[error(transparent)]
    Value(#[from] NotAValue),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error("an observed value needs a function that returns one, or that has a single store")]
    NoResult,
}

/// Runs a reported input. Without an `observed` value, the model's own result is judged.
pub fn confirm(
    sides: &Sides,
    witness: &Witness,
    observed: Option<&str>,
    settings: &Settings,
) -> Result<Confirmation, ConfirmError> {
    let run = |sides: &Sides, witness: &Witness| {
        negzero_prove::replay(&sides.subject(), witness, settings)
    };
    let replay = run(sides, witness)?;
    let Some(observed) = observed else {
        let answer = answer_unless_forbidden(&replay).unwrap_or(Answer::Reproduced);
        return Ok(Confirmation {
            answer,
            replay,
            observed: None,
        });
    };

    // Model the report as a function that always gives the observed value. Check it as a target
    // against the IR, and then as a source against the code.
    let mut report = sides.function.clone();
    let ty = result_type(&report).ok_or(ConfirmError::NoResult)?;
    let observed = parse_observed(&ty, observed, &replay)?;
    let constant = number::constant_of(&ty, &observed).ok_or(ConfirmError::NoResult)?;
    results(&mut report).for_each(|result| *result = constant.clone().into());
    report.remove_dead_code();
    let attrs = &report.return_attrs;
    report.return_attrs = ValueAttrs {
        zeroext: attrs.zeroext,
        signext: attrs.signext,
        ..ValueAttrs::default()
    };
    let code = Code::new(sides.clone());
    let answer = match answer_unless_forbidden(&run(
        &code.against_ir(report.clone()).sides,
        &replay.witness,
    )?) {
        Some(answer) => answer,
        None => match run(
            &code.standing_for(&report, &Flags::default()).sides,
            &replay.witness,
        )?
        .allowed
        {
            Allowed::Yes(_) | Allowed::Undefined => Answer::Reproduced,
            Allowed::No => Answer::NotProduced,
            Allowed::Unknown(reason) => Answer::Undecided(reason),
        },
    };
    Ok(Confirmation {
        answer,
        replay,
        observed: Some(observed),
    })
}

/// The answer, unless the IR forbids the other side's result.
fn answer_unless_forbidden(replay: &Replay) -> Option<Answer> {
    let because = |rule: &str| Answer::Allowed(vec![rule.to_owned()]);
    Some(match &replay.allowed {
        Allowed::No => return None,
        Allowed::Unknown(reason) => Answer::Undecided(reason.clone()),
        Allowed::Undefined => because("the IR has undefined behaviour on this input"),
        Allowed::Yes(rules) if !rules.is_empty() => Answer::Allowed(
            rules
                .iter()
                .map(|rule| rule.describe().to_owned())
                .collect(),
        ),
        Allowed::Yes(_) if replay.poison => because("where the IR gives poison, any value will do"),
        Allowed::Yes(_) => because("it is the very result that the IR gives"),
    })
}

/// The returned operands, or else the stored ones.
fn results(function: &mut Function) -> Box<dyn Iterator<Item = &mut Operand> + '_> {
    if function.return_type == Type::Void {
        return Box::new(
            function
                .instructions_mut()
                .filter_map(|it| match &mut it.kind {
                    InstructionKind::Store { value, .. } => Some(value),
                    _ => None,
                }),
        );
    }
    Box::new(
        function
            .blocks
            .iter_mut()
            .filter_map(|block| match &mut block.terminator {
                Terminator::Ret(value) => value.as_mut(),
                _ => None,
            }),
    )
}

fn result_type(function: &Function) -> Option<Type> {
    let mut copy = function.clone();
    match (
        &function.return_type,
        &results(&mut copy).collect::<Vec<_>>()[..],
    ) {
        (Type::Void, [stored]) => Some(function.operand_type(stored)),
        (Type::Void, _) => None,
        (ty, _) => Some(ty.clone()),
    }
}

/// The observed bits. Printing a NaN hides its payload, so `nan` takes that of the run.
fn parse_observed(ty: &Type, text: &str, replay: &Replay) -> Result<Bits, NotAValue> {
    let leaves = ty.leaves();
    let seen =
        [&replay.actual, &replay.expected].map(|bits| bits.split(leaves.iter().map(Type::bits)));
    let scalars = number::parse(ty, text)?
        .into_iter()
        .enumerate()
        .map(|(at, written)| {
            let Some(format) = format_of(&leaves[at]).filter(|_| written.is_any_nan) else {
                return written.bits;
            };
            let nan = seen
                .iter()
                .flatten()
                .map(|scalars| scalars[at])
                .find(|&bits| format.is_nan(bits));
            nan.map_or(written.bits, |nan| {
                format.magnitude(nan) | written.bits & format.sign_bit()
            })
        });
    Ok(number::join(ty, scalars))
}
