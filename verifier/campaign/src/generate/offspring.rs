//! New cases from those that made a compiler do something new.
//!
//! A rare opcode is seldom drawn together with a rare modifier. So most changes leave a function's
//! operations alone, and put around them what a compiler folds into an instruction.

use arbitrary::Unstructured;
use negzero_ir::{
    BlockId, CallingConv, Function, FunctionBuilder, InstructionKind, Intrinsic, Operand,
    Terminator, Type, ValueAttrs, ValueId,
};
use rand::rngs::SmallRng;
use rand::{RngCore, SeedableRng};

use super::dice::Dice;
use super::draft::Draft;
use super::table::Family;
use super::{CASE_BYTES, Case, Generator, frame, mutate, wave};

/// A function of more instructions is cut down before it is changed.
const LARGE: usize = 12;

/// The rows that become modifiers of the instruction after them, and of the one before.
const SOURCE_MODIFIERS: &[&str] = &["op.fneg", "op.fabs", "op.fneg-fabs", "idiom.part-of-bits"];
const RESULT_MODIFIERS: &[&str] = &[
    "idiom.clamp",
    "idiom.scale",
    "idiom.pack",
    "op.fpext-fptrunc",
    "op.insertelement",
];
const LANE_MOVES: &[&str] = &["wave.dpp", "wave.dpp8"];

impl Generator {
    /// Whether a function that was made for another configuration can be compiled in this one.
    pub(crate) fn takes(&self, function: &Function) -> bool {
        // What these need of the processor shows in their operands, or not at all.
        let is_special = |it: Intrinsic| {
            it.involves_lanes()
                || it.involves_mode()
                || it == Intrinsic::AmdTanh
                || matches!(it, Intrinsic::FromArbitrary(_) | Intrinsic::ToArbitrary(..))
        };
        let is_plain = |it: &negzero_ir::Instruction| {
            !matches!(
                it.kind,
                InstructionKind::Opaque { .. } | InstructionKind::Atomic { .. }
            )
        };
        let returns = function.return_type.leaves();
        self.profile.takes(function)
            && !function.calls_intrinsic(is_special)
            && function.instructions().all(is_plain)
            && (!function.calling_conv.is_shader()
                || returns.iter().all(|it| self.profile.shader_returns(it)))
    }

    /// A case near `parent`, which this generator's compiler must take. There is none if changes
    /// could make it invalid or endless, or if those that were tried came to nothing.
    pub(crate) fn offspring(&self, parent: &Function, seed: u64) -> Option<Case> {
        is_mutable(parent).then_some(())?;
        let mut bytes = [0; CASE_BYTES];
        SmallRng::seed_from_u64(seed).fill_bytes(&mut bytes);
        let mut bytes = Unstructured::new(&bytes);
        let dice = &mut Dice::new(&mut bytes, self, Family::Plain);
        let (mut function, mut changes_left) = (parent.clone(), dice.pick(&[1, 1, 2, 2, 3]));
        for _ in 0..8 {
            let changed = changed(dice, &function).map(tidied);
            if let Some(changed) = changed.filter(|it| {
                *it != function && self.profile.refusals(it) <= self.profile.refusals(parent)
            }) {
                (function, changes_left) = (changed, changes_left - 1);
            }
            if changes_left == 0 {
                break;
            }
        }
        (function != *parent).then(|| Case::new(function, std::mem::take(&mut dice.rows)))
    }
}

/// Whether it has no loop, no strict FP, and no values that must stay in whole-wave mode.
fn is_mutable(function: &Function) -> bool {
    !function.is_strict()
        && !function.calls_intrinsic(|it| it == Intrinsic::SetInactive)
        && !function.has_loop()
}

fn tidied(mut function: Function) -> Function {
    mutate::avoid_certain_poison(&mut function);
    function.remove_dead_code();
    let uses = function.use_counts();
    function
        .params
        .retain(|param| uses[param.value.index()] > 0);
    function
}

fn changed(dice: &mut Dice, function: &Function) -> Option<Function> {
    let is_number = |id: &ValueId| {
        let ty = function.value_type(*id);
        (ty.is_float() || ty.is_int()) && (16..=64).contains(&ty.scalar().bits())
    };
    let params = function.params.iter().map(|it| it.value);
    let value = dice.pick_any(params.chain(mutate::results(function)).filter(is_number))?;
    let has_waves = dice.generator().granted(Family::Wave) == Family::Wave;
    (dice.family, dice.only) = (Family::Plain, &[]);
    let mut changed = function.clone();
    match dice.below(100) {
        _ if function.instructions().count() > LARGE => return cut_at(function, value),
        0..8 => return cut_at(function, value),
        8..26 => dice.only = SOURCE_MODIFIERS,
        26..38 => return from_high_half(function, value),
        38..50 if has_waves => {
            return mutate::grafted_on(dice, function, value, wave::foldable_dpp);
        }
        50..53 if has_waves => (dice.family, dice.only) = (Family::Wave, LANE_MOVES),
        38..64 => {
            dice.only = RESULT_MODIFIERS;
            if dice.percent(50) {
                return extended(dice, function);
            }
        }
        64..70 => {}
        70..76 => return extended(dice, function),
        76..82 => {
            frame::draw_attributes(dice, &mut changed);
            frame::draw_flags(dice, &mut changed);
            return Some(changed);
        }
        82..87 if function.calling_conv == CallingConv::Default => {
            let is_uniform = dice.percent(70);
            for param in changed.params.iter_mut().filter(|it| is_number(&it.value)) {
                param.attrs.inreg = is_uniform;
            }
            return Some(changed);
        }
        _ => {
            let is_own = |id| !matches!(function.definition(id).map(|it| &it.kind), Some(InstructionKind::Call { intrinsic, .. }) if intrinsic.involves_lanes());
            mutate::one_instruction(dice, &mut changed, is_own);
            return Some(changed);
        }
    }
    mutate::grafted_on(dice, function, value, |draft, x| draft.step(&x))
}

/// The function with a new parameter in the place of `value`, and so without what led to it.
fn cut_at(function: &Function, value: ValueId) -> Option<Function> {
    (!function.calling_conv.is_shader()).then_some(())?;
    function.definition(value)?;
    let mut cut = function.clone();
    let param = cut.add_param(
        function.value_type(value).clone(),
        "",
        ValueAttrs::default(),
    );
    cut.replace_uses(value, &param.into());
    Some(cut)
}

/// The function with the upper lane of a new parameter in the place of a `value` of 16 bits.
fn from_high_half(function: &Function, value: ValueId) -> Option<Function> {
    let ty = function.value_type(value);
    (ty.scalar() == ty && ty.bits() == 16 && !function.calling_conv.is_shader()).then_some(())?;
    let mut code = FunctionBuilder::new("");
    (code.function, code.block) = (function.clone(), BlockId(0));
    let rest = std::mem::take(&mut code.function.blocks[0].instructions);
    let pair = code.param(Type::vector(2, ty.clone()));
    let high = code.extract_element(pair, 1);
    code.function.blocks[0].instructions.extend(rest);
    code.function.replace_uses(value, &high);
    Some(code.function)
}

/// The function with one more row between its result and its return.
fn extended(dice: &mut Dice, function: &Function) -> Option<Function> {
    let [block] = &function.blocks[..] else {
        return None;
    };
    let Terminator::Ret(Some(result @ Operand::Value(_))) = &block.terminator else {
        return None;
    };
    let ty = &function.return_type;
    ((ty.is_float() || ty.is_int()) && !function.calling_conv.is_shader()).then_some(())?;
    let mut code = FunctionBuilder::new("");
    (code.function, code.block) = (function.clone(), BlockId(0));
    code.function.return_attrs = ValueAttrs::default();
    let mut draft = Draft {
        dice,
        code,
        values: vec![result.clone()],
    };
    let result = draft.step(result)?;
    Some(draft.code.ret(Some(result)))
}
