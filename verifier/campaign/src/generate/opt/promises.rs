//! The attributes and flags from which the passes of `opt` reason.

use negzero_ir::{
    FastMath, FpClass, Function, InstructionKind, IntRange, Operand, Printer, Type, ValueAttrs,
    ValueId, parse_module,
};

use crate::generate::dice::Dice;

/// The function with attributes on its parameters, its result, its loads and itself.
pub(in crate::generate) fn with_promises(dice: &mut Dice, mut function: Function) -> Function {
    let mut words = Vec::new();
    for position in 0..function.params.len() {
        let id = function.params[position].value;
        let mut attrs = function.params[position].attrs.clone();
        match function.value_type(id) {
            Type::Ptr(_) => {
                words.extend(of_pointer(dice, &function, id, &mut attrs).map(|word| (id, word)))
            }
            ty => of_value(dice, ty, &mut attrs),
        }
        function.params[position].attrs = attrs;
    }
    if function.return_type != Type::Void {
        of_value(dice, &function.return_type, &mut function.return_attrs);
    }
    for instruction in function.instructions_mut() {
        if let InstructionKind::Load { attrs, .. } = &mut instruction.kind {
            attrs.noundef = dice.percent(10);
        }
    }
    of_function(dice, &mut function);
    allow_reassociation(dice, &mut function);
    read_back(&function, &words).unwrap_or(function)
}

fn of_value(dice: &mut Dice, ty: &Type, attrs: &mut ValueAttrs) {
    attrs.noundef |= dice.percent(20);
    if ty.is_float() && dice.profile.has_nofpclass() && dice.percent(15) {
        let (nan, infinite) = (FpClass::SNAN | FpClass::QNAN, FpClass::NINF | FpClass::PINF);
        let negative = FpClass::NINF | FpClass::NNORM | FpClass::NSUB | FpClass::NZERO;
        let (zero, denormal) = (
            FpClass::NZERO | FpClass::PZERO,
            FpClass::NSUB | FpClass::PSUB,
        );
        let any = FpClass::from_bits_truncate(dice.bits() as u16) - FpClass::PNORM;
        attrs.nofpclass =
            dice.pick(&[nan, infinite, nan | infinite, negative, zero, denormal, any]);
    }
    if matches!(ty.scalar(), Type::Int(8..=64))
        && dice.profile.has_integer_facts()
        && dice.percent(15)
    {
        let minus = |value: u64| value.wrapping_neg() & u64::MAX >> (64 - ty.scalar().bits());
        let (start, end) = dice.pick(&[(0, 2), (0, 100), (1, 0), (1, 5), (minus(4), 4)]);
        attrs.ranges = vec![IntRange { start, end }];
    }
}

/// Sets the attributes of a pointer parameter, and may give one more as text.
fn of_pointer(
    dice: &mut Dice,
    function: &Function,
    id: ValueId,
    attrs: &mut ValueAttrs,
) -> Option<&'static str> {
    let (is_read, is_written) = accesses(function, id);
    attrs.noundef |= dice.percent(25);
    attrs.nonnull = dice.percent(20);
    attrs.noalias |= dice.percent(25);
    attrs.readonly = !is_written && dice.percent(30);
    attrs.align = dice.percent(30).then(|| dice.pick(&[4, 8, 16]));
    attrs.dereferenceable = dice.percent(30).then(|| dice.pick(&[4, 16, 64]));
    let words = [
        ("writeonly", is_written && !is_read),
        ("dead_on_return", is_written && dice.profile.since(22)),
        (
            "dereferenceable_or_null(16)",
            attrs.dereferenceable.is_none(),
        ),
    ];
    let word = dice.pick_any(words.into_iter().filter(|word| word.1));
    word.filter(|_| dice.percent(20)).map(|word| word.0)
}

/// Whether anything is loaded, and whether anything is stored, through a pointer.
fn accesses(function: &Function, pointer: ValueId) -> (bool, bool) {
    let (mut derived, mut is_read, mut is_written) = (vec![Operand::from(pointer)], false, false);
    // No pointer goes through a `phi`, so each is defined before its uses in the text.
    for instruction in function.instructions() {
        if instruction
            .kind
            .operands()
            .into_iter()
            .any(|it| derived.contains(it))
        {
            is_read |= matches!(instruction.kind, InstructionKind::Load { .. });
            is_written |= matches!(instruction.kind, InstructionKind::Store { .. });
            if let Type::Ptr(_) = function.result_type(instruction) {
                derived.extend(instruction.result.map(Operand::from));
            }
        }
    }
    (is_read, is_written)
}

fn of_function(dice: &mut Dice, function: &mut Function) {
    let chances = [
        ("nounwind", 20),
        ("willreturn", 10),
        ("mustprogress", 20),
        ("nofree", 10),
        ("null_pointer_is_valid", 4),
    ];
    let drawn = chances
        .into_iter()
        .filter(|&(_, chance)| dice.percent(chance));
    function
        .attrs
        .plain
        .extend(drawn.map(|(name, _)| name.to_owned()));
}

/// The backend seldom uses `reassoc`, so the common table seldom draws it. Many folds of `opt` need
/// it on every instruction, together with `nsz`.
fn allow_reassociation(dice: &mut Dice, function: &mut Function) {
    if !dice.percent(10) {
        return;
    }
    let flags = FastMath::REASSOC | FastMath::NSZ | dice.pick(&[FastMath::empty(), FastMath::ARCP]);
    for instruction in function.instructions_mut() {
        if matches!(instruction.kind, InstructionKind::Binary { op, .. } if op.is_float()) {
            instruction.fast_math |= flags;
        }
    }
}

/// The function as the reader takes it, with `words` as further attributes of its parameters.
/// Whatever the reader drops is then absent from what `opt` is given too, so the two sides of a
/// check never differ in what they were told.
fn read_back(function: &Function, words: &[(ValueId, &str)]) -> Option<Function> {
    let named = Function {
        name: "case".to_owned(),
        ..function.clone()
    };
    let (mut text, printer) = (named.to_string(), Printer::new(function));
    for &(id, word) in words {
        let name = printer.value(id);
        text = text.replacen(&name, &format!("{word} {name}"), 1);
    }
    parse_module(&text).ok()?.functions.pop()?.function.ok()
}
