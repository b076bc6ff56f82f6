//! Takes a failing function apart into its bugs, so that one does not hide another.
//!
//! A reduced failure accounts for the inputs of some class. The function is then searched again
//! outside that class. If the class is every input, the instructions of the reduced function are
//! cut out, and what is left is checked.

use std::collections::BTreeSet;

use negzero_ir::{Function, ValueAttrs};
use negzero_prove::Beyond;

use crate::code::QUICK;
use crate::failure::{Failure, Symptom};
use crate::input_class::InputClass;
use crate::lead::Lead;
use crate::operations::only_moves;
use crate::reduce::reduce;

/// The most failures of one function that are reduced.
const MOST_LEADS: usize = 8;

/// Calls `take` with each failure of a function, reduced. It answers with the inputs that this
/// failure accounts for, or with nothing to end the search. If reduced failures do not account for
/// all that is wrong, its last call is with `whole`.
pub fn unravel(whole: &Lead, mut take: impl FnMut(&Lead) -> Option<InputClass>) {
    let (setup, mut rest, mut covered) = (&whole.setup, whole.clone(), InputClass::default());
    let mut unexplained = whole.clone();
    for _ in 0..MOST_LEADS {
        let Some(lead) = Lead::reduced(setup, reduce(setup, &rest.failure)) else {
            break;
        };
        let (Some(inputs), Some(code), Some(replay)) =
            (take(&lead), &rest.code, rest.failure.replay())
        else {
            return;
        };
        // Reduction may have slipped to another bug.
        if !inputs.holds(replay) {
            break;
        }
        let (function, code) = if inputs.is_everything() {
            let (function, reduced) = (&rest.failure.function, &lead.failure.function);
            let Some(function) = without(function, reduced) else {
                if function.instructions().count() <= reduced.instructions().count() {
                    return;
                }
                break;
            };
            let Ok(code) = setup.compile_one(&function) else {
                break;
            };
            (function, code)
        } else {
            covered.0.extend(inputs.0);
            (rest.failure.function.clone(), code.clone())
        };
        let next = match code.search_outside(&covered, &QUICK) {
            Beyond::Found(replay) => {
                let symptom = Symptom::Wrong(replay);
                Lead::new(setup, Failure { function, symptom }, Some(code))
            }
            Beyond::Nothing => return,
            Beyond::CutShort => break,
        };
        if next.failure.function == whole.failure.function {
            unexplained = next.clone();
        }
        rest = next;
    }
    take(&unexplained);
}

/// `function`, with an argument for each result that `reduced` computes too, if there is any. Moves
/// count only where `reduced` has nothing else. Reduction keeps the numbers of values.
fn without(function: &Function, reduced: &Function) -> Option<Function> {
    let computes = reduced.instructions().any(|it| !only_moves(it));
    let suspects = reduced
        .instructions()
        .filter(|it| !computes || !only_moves(it));
    let mut culprits: BTreeSet<_> = suspects.filter_map(|it| it.result).collect();
    culprits.retain(|&id| id.index() < function.values.len() && function.definition(id).is_some());
    let mut rest = function.clone();
    for &id in &culprits {
        let (ty, name) = (
            rest.value_type(id).clone(),
            format!("cut{}", rest.values.len()),
        );
        let argument = rest.add_param(ty, name, ValueAttrs::default());
        rest.replace_uses(id, &argument.into());
    }
    rest.remove_dead_code();
    (!culprits.is_empty()).then_some(rest)
}
