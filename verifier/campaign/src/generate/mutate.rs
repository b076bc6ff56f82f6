//! Small changes that keep a function well typed, and the drawing of flags.

use negzero_ir::{
    BinaryOp, BlockId, CastOp, Constant, FastMath, Function, FunctionBuilder, Instruction,
    InstructionKind, IntFlags, IntPredicate, Intrinsic, Operand, ValueId,
};

use super::dice::Dice;
use super::draft::Draft;
use super::table::Build;
use super::{constants, draft, frame};

/// Operations that can stand in for each other.
const SIBLING_OPS: [&[BinaryOp]; 3] = {
    use BinaryOp::*;
    [
        &[FAdd, FSub, FMul],
        &[And, Or, Xor, Add],
        &[Shl, LShr, AShr],
    ]
};

const SIBLING_INTRINSICS: [&[Intrinsic]; 6] = {
    use Intrinsic::*;
    [
        &[MinNum, MaxNum, Minimum, Maximum, MinimumNum, MaximumNum],
        &[Floor, Ceil, Trunc, Rint, Round, RoundEven, NearbyInt],
        &[Fabs, Canonicalize],
        &[Fma, FMulAdd],
        &[Sin, Cos],
        &[FpToSiSat, FpToUiSat],
    ]
};

const SIBLING_CASTS: [&[CastOp]; 3] = {
    use CastOp::*;
    [&[FpToSi, FpToUi], &[SiToFp, UiToFp], &[ZExt, SExt]]
};

/// A copy of a user's function with a few changes.
pub(super) fn mutant(dice: &mut Dice, original: &Function) -> Function {
    let mut function = original.clone();
    for _ in 0..=dice.below(3) {
        let before = function.clone();
        match dice.below(10) {
            0 => frame::draw_attributes(dice, &mut function),
            1..=3 => function = grafted(dice, &function).unwrap_or(function),
            _ => one_instruction(dice, &mut function, |_| true),
        }
        if dice.profile.refusals(&function) > dice.profile.refusals(&before) {
            function = before;
        }
    }
    avoid_certain_poison(&mut function);
    function.remove_dead_code();
    function
}

/// The function with a row of the table between a float and its users, if the row gives a float of
/// the same type and does not branch.
fn grafted(dice: &mut Dice, function: &Function) -> Option<Function> {
    let floats = results(function).filter(|&id| function.value_type(id).is_float());
    let old = dice.pick_any(floats)?;
    grafted_on(dice, function, old, |draft, x| draft.step(&x))
}

/// What the instructions but the phis give.
pub(super) fn results(function: &Function) -> impl Iterator<Item = ValueId> {
    let instructions = function
        .instructions()
        .filter(|it| !matches!(it.kind, InstructionKind::Phi(_)));
    instructions.filter_map(|it| it.result)
}

/// The same for one value, which may be a parameter, and for what `build` makes of it.
pub(super) fn grafted_on(
    dice: &mut Dice,
    function: &Function,
    old: ValueId,
    build: Build,
) -> Option<Function> {
    let place = (0..).zip(&function.blocks).find_map(|(block, contents)| {
        let position = contents
            .instructions
            .iter()
            .position(|it| it.result == Some(old))?;
        Some((BlockId(block), position + 1))
    });
    let (block, next) = place.unwrap_or((BlockId(0), 0));

    // The value gets a new name, and its users get the row's result in the end.
    let mut code = FunctionBuilder::new("");
    (code.function, code.block) = (function.clone(), block);
    let ty = function.value_type(old);
    let renamed = code.function.add_value(ty.clone(), "");
    let instructions = &mut code.function.blocks[block.index()].instructions;
    match place {
        Some(_) => instructions[next - 1].result = Some(renamed),
        None => {
            code.function
                .params
                .iter_mut()
                .find(|it| it.value == old)?
                .value = renamed
        }
    }
    let rest = instructions.split_off(next);
    let mut draft = Draft {
        dice,
        code,
        values: vec![renamed.into()],
    };
    let result = build(&mut draft, renamed.into())?;
    let mut grown = draft.code.function;
    grown.blocks[block.index()].instructions.extend(rest);
    grown.replace_uses(old, &result);
    // A shader takes arguments of only a few types.
    let keeps_convention =
        !function.calling_conv.is_shader() || grown.params.len() == function.params.len();
    (keeps_convention
        && grown.operand_type(&result) == *ty
        && grown.blocks.len() == function.blocks.len())
    .then_some(grown)
}

/// Changes one of the arithmetic instructions whose results `eligible` picks.
pub(super) fn one_instruction(
    dice: &mut Dice,
    function: &mut Function,
    eligible: impl Fn(ValueId) -> bool,
) {
    use InstructionKind::*;
    let is_arithmetic = |instruction: &Instruction| {
        let mut types = instruction
            .kind
            .operands()
            .into_iter()
            .map(|o| function.operand_type(o));
        matches!(
            instruction.kind,
            Binary { .. }
                | FNeg(_)
                | ICmp { .. }
                | FCmp { .. }
                | Select { .. }
                | Cast { .. }
                | Call { .. }
        ) && types.all(|ty| (ty.is_float() || ty.is_int()) && ty.scalar().bits() <= 64)
            && instruction.result.is_some_and(&eligible)
    };
    let places = function
        .blocks
        .iter()
        .enumerate()
        .flat_map(|(block, contents)| {
            let instructions = contents.instructions.iter().enumerate();
            instructions
                .filter(|(_, instruction)| is_arithmetic(instruction))
                .map(move |(position, _)| (block, position))
        });
    let Some((block, position)) = dice.pick_any(places) else {
        return;
    };
    let mut instruction = function.blocks[block].instructions[position].clone();
    let mut prelude = None;
    match dice.below(10) {
        0..=2 if swap_for_sibling(dice, &mut instruction) => {}
        3 if dice.profile.allows_flags(function, &instruction) => {
            instruction.fast_math = flags(dice)
        }
        _ => prelude = change_operand(dice, function, (block, position), &mut instruction.kind),
    }
    function.blocks[block].instructions.splice(
        position..=position,
        prelude.into_iter().chain([instruction]),
    );
}

/// Whether the instruction had a sibling, or another predicate, to change to.
fn swap_for_sibling(dice: &mut Dice, instruction: &mut Instruction) -> bool {
    fn swap<T: Copy + PartialEq>(dice: &mut Dice, own: &mut T, families: &[&[T]]) -> bool {
        let family = families.iter().filter(|family| family.contains(own));
        let sibling = dice.pick_any(family.copied().flatten().filter(|other| *other != own));
        sibling.map(|sibling| *own = *sibling).is_some()
    }
    instruction.int_flags = IntFlags::empty();
    match &mut instruction.kind {
        InstructionKind::Binary { op, .. } => swap(dice, op, &SIBLING_OPS),
        InstructionKind::Cast { op, .. } => swap(dice, op, &SIBLING_CASTS),
        InstructionKind::Call { intrinsic, .. } => swap(dice, intrinsic, &SIBLING_INTRINSICS),
        InstructionKind::ICmp { predicate, .. } => swap(dice, predicate, &[IntPredicate::ALL]),
        InstructionKind::FCmp { predicate, .. } => {
            *predicate = draft::float_predicate(dice);
            true
        }
        _ => false,
    }
}

/// Changes one operand, or swaps two. Gives any instruction that must go before this one.
fn change_operand(
    dice: &mut Dice,
    function: &mut Function,
    (block, position): (usize, usize),
    kind: &mut InstructionKind,
) -> Option<Instruction> {
    use BinaryOp::*;
    let shifts = matches!(
        kind,
        InstructionKind::Binary {
            op: Shl | LShr | AShr,
            ..
        }
    );
    // A changed divisor, lane or channel would be undefined or refused more often than not.
    let is_fixed = |index| match &*kind {
        InstructionKind::Call { intrinsic, .. } => intrinsic.needs_constant(index),
        InstructionKind::Binary { op, .. } => matches!(op, UDiv | SDiv | URem | SRem),
        _ => false,
    };
    let free: Vec<_> = (0..kind.operands().len())
        .filter(|&index| !is_fixed(index))
        .collect();
    let index = dice.pick_any(free.iter().copied())?;
    let mut operands = kind.operands_mut();
    let (old, mut prelude) = (operands[index].clone(), None);
    let ty = function.operand_type(&old);
    *operands[index] = match (dice.below(10), &old) {
        _ if shifts && index == 1 => constants::shift_amount(dice, &ty).into(),
        (0..=1, _) if !shifts => {
            let fits =
                |&other: &usize| other != index && function.operand_type(operands[other]) == ty;
            let other = dice.pick_any(free.into_iter().filter(fits))?;
            std::mem::replace(operands[other], old)
        }
        (2..=6, Operand::Constant(constant)) => constants::nudged(dice, constant).into(),
        (_, Operand::Constant(_)) => constants::any(dice, &ty).into(),
        (2..=7, _) if ty.is_float() => {
            let kind = match dice.below(6) {
                0..=2 => InstructionKind::FNeg(old),
                3..=4 => InstructionKind::call(Intrinsic::Fabs, vec![old]),
                _ => InstructionKind::call(Intrinsic::Canonicalize, vec![old]),
            };
            let result = function.add_value(ty, "");
            prelude = Some(Instruction::new(Some(result), kind));
            result.into()
        }
        _ => {
            let earlier = function.blocks[block].instructions[..position]
                .iter()
                .filter_map(|i| i.result);
            let available = function
                .params
                .iter()
                .map(|param| param.value)
                .chain(earlier);
            dice.pick_any(available.filter(|&id| *function.value_type(id) == ty))?
                .into()
        }
    };
    prelude
}

/// Fast-math flags. Those that leave little to check are rare.
pub(super) fn flags(dice: &mut Dice) -> FastMath {
    if dice.percent(3) {
        return FastMath::all();
    }
    let chances = [
        (FastMath::NSZ, 45),
        (FastMath::NNAN, 35),
        (FastMath::NINF, 20),
        (FastMath::CONTRACT, 25),
        (FastMath::ARCP, 4),
        (FastMath::AFN, 4),
        (FastMath::REASSOC, 2),
    ];
    chances
        .into_iter()
        .filter(|&(_, chance)| dice.percent(chance))
        .map(|(flag, _)| flag)
        .collect()
}

/// Drops each `nnan` or `ninf` that a constant operand would break on every input.
pub(super) fn avoid_certain_poison(function: &mut Function) {
    for instruction in function.instructions_mut() {
        let constants = instruction
            .kind
            .operands()
            .into_iter()
            .filter_map(Operand::as_constant);
        let values: Vec<_> = constants
            .flat_map(Constant::leaves)
            .filter_map(|lane| lane.to_f64())
            .collect();
        if values.iter().any(|value| value.is_nan()) {
            instruction.fast_math -= FastMath::NNAN;
        }
        if values.iter().any(|value| value.is_infinite()) {
            instruction.fast_math -= FastMath::NINF;
        }
    }
}
