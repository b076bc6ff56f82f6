//! A whole function: its convention, attributes, steps, results and flags.

use negzero_ir::{
    CallingConv, CastOp, FastMath, Function, FunctionBuilder, Instruction, InstructionKind,
    IntRange, Operand, Param, Type, ValueAttrs,
};

use super::dice::Dice;
use super::draft::Draft;
use super::mutate;
use super::table::{Family, FlagStyle, What};

/// Past this many instructions, no further step is taken.
const LARGE: usize = 10;

/// The same for `opt`, whose rows are longer, and whose passes need several of them to meet.
const LARGE_FOR_OPT: usize = 20;

/// A shader has no stack for its arguments and results, and is sure of this many registers.
const SHADER_REGISTERS: u32 = 32;

pub(super) fn function(dice: &mut Dice) -> Function {
    let mut code = FunctionBuilder::new("");
    let profile = dice.profile;
    let convention = dice.row(|what| match *what {
        What::Convention(convention) if profile.has_convention(convention) => Some(convention),
        _ => None,
    });
    code.function.calling_conv = convention.unwrap_or(CallingConv::Default);
    for _ in 0..=usize::from(dice.percent(20)) {
        draw_attributes(dice, &mut code.function);
    }

    if dice.family == Family::Strict {
        code.function.attrs.plain.insert("strictfp".to_owned());
    }

    let mut draft = Draft {
        dice,
        code,
        values: Vec::new(),
    };
    let results = grow(&mut draft);
    let mut function = deliver(draft, results);
    function.remove_dead_code();
    let uses = function.use_counts();
    function
        .params
        .retain(|param| uses[param.value.index()] > 0);
    draw_passing(dice, &mut function);
    draw_promises(dice, &mut function);
    draw_flags(dice, &mut function);
    function
}

pub(super) fn draw_attributes(dice: &mut Dice, function: &mut Function) {
    let profile = dice.profile;
    let attributes = dice.row(|what| match *what {
        What::Attributes(pairs) if pairs.iter().all(|pair| profile.has_attribute_value(pair.1)) => {
            Some(pairs)
        }
        _ => None,
    });
    for (key, value) in attributes.unwrap_or_default() {
        function.attrs.set(key, value);
    }
}

/// Takes the steps, and gives the values to observe.
fn grow(draft: &mut Draft) -> Vec<Operand> {
    let lanes = draft.dice.row(|what| {
        if let What::Lanes(lanes) = what {
            Some(*lanes)
        } else {
            None
        }
    });
    let mut ty = Type::Float(draft.format());
    // Few of the rows about waves, and of a chip's own, take a vector.
    if let Some(lanes @ 2..) = lanes
        && (!matches!(draft.dice.family, Family::Wave | Family::Chip) || draft.dice.percent(30))
    {
        ty = Type::vector(lanes, ty);
    }
    let (integer_share, large, more_steps) = match draft.dice.family {
        Family::Opt => (25, LARGE_FOR_OPT, 1),
        Family::Wave => (35, LARGE, 0),
        Family::Strict => (5, LARGE, 0),
        Family::Chip => (20, LARGE, 1),
        Family::Plain => (9, LARGE, 0),
    };
    if draft.dice.percent(integer_share) {
        ty = draft.integers_like(&ty);
    }
    let (mut latest, mut results) = (draft.input(ty), Vec::new());
    let steps = draft.dice.row(|what| {
        if let What::Size(steps) = what {
            Some(*steps)
        } else {
            None
        }
    });
    for taken in 0..steps.unwrap_or(1) + more_steps {
        if draft.code.function.instructions().count() >= large {
            break;
        }
        // Going back to an earlier value gives it a second use, and the function another result.
        let start = if taken > 0 && draft.dice.percent(12) {
            draft.dice.pick(&draft.values)
        } else {
            latest.clone()
        };
        if let Some(result) = draft.step(&start) {
            results.extend((start != latest).then_some(latest));
            latest = result;
        }
    }
    if draft.dice.percent(12) {
        let earlier = draft.dice.pick(&draft.values);
        let signed = draft.ty(&earlier).is_float() && draft.dice.percent(50);
        results.push(if signed {
            draft.with_sign_operation(earlier)
        } else {
            earlier
        });
    }
    results.push(latest);
    results.dedup();
    results
}

/// Stores or returns the results.
fn deliver(mut draft: Draft, mut results: Vec<Operand>) -> Function {
    let must_store = draft.code.function.calling_conv == CallingConv::Kernel;
    if must_store
        || draft.code.function.calling_conv == CallingConv::Default && draft.dice.percent(4)
    {
        for mut result in results {
            // The padding bits of a stored `i1` are unspecified.
            if *draft.ty(&result).scalar() == Type::I1 {
                let bytes = draft.ty(&result).with_scalar(Type::I8);
                result = draft.code.cast(CastOp::ZExt, result, bytes);
            }
            let ty = draft.ty(&result);
            let address = if must_store {
                draft.address(&ty)
            } else {
                draft.code.param(Type::Ptr(1))
            };
            draft.code.store(result, address);
        }
        return draft.code.ret(None);
    }
    let result = match results.len() {
        1 => results.remove(0),
        _ => {
            let ty = Type::structure(results.iter().map(|result| draft.ty(result)).collect());
            draft.code.gather(ty, results)
        }
    };
    draft.code.ret(Some(result))
}

/// Settles how values are passed, now that their types are known.
fn draw_passing(dice: &mut Dice, function: &mut Function) {
    let passes = |param: &Param| {
        [Type::F32, Type::F16, Type::I32, Type::F64]
            .contains(function.value_type(param.value).scalar())
    };
    let results = function.return_type.leaves();
    let params = function
        .params
        .iter()
        .flat_map(|param| function.value_type(param.value).leaves());
    let registers: u32 = params
        .chain(results.clone())
        .map(|ty| ty.bits().div_ceil(32))
        .sum();
    let suits_a_shader = registers <= SHADER_REGISTERS
        && function.params.iter().all(passes)
        && results.iter().all(|ty| dice.profile.shader_returns(ty));
    if function.calling_conv.is_shader() && !suits_a_shader {
        function.calling_conv = CallingConv::Default;
        dice.rows.retain(|row| !row.starts_with("convention."));
    }
    if function.calling_conv == CallingConv::Ps {
        // Otherwise an argument that the compiler finds unused would move the later ones.
        function.attrs.set("InitialPSInputAddr", 0xffff);
    }
    if function.calling_conv == CallingConv::Kernel {
        return;
    }
    let share = dice.pick(&[0, 0, 0, 0, 0, 0, 50, 100]);
    for param in &mut function.params {
        let ty = &function.values[param.value.index()].ty;
        param.attrs.inreg = ty.scalar().bits() >= 16 && dice.percent(share);
        draw_extension(dice, ty, &mut param.attrs);
    }
    draw_extension(dice, &function.return_type, &mut function.return_attrs);
}

fn draw_extension(dice: &mut Dice, ty: &Type, attrs: &mut ValueAttrs) {
    if matches!(ty, Type::Int(..=16)) && dice.percent(25) {
        attrs.signext = dice.percent(50);
        attrs.zeroext = !attrs.signext;
    }
}

/// What the compiler is told of the parameters, and of memory.
fn draw_promises(dice: &mut Dice, function: &mut Function) {
    for param in &mut function.params {
        param.attrs.noundef = dice.percent(5);
        if let Type::Int(16..) = function.values[param.value.index()].ty
            && dice.profile.has_integer_facts()
            && dice.percent(10)
        {
            let end = dice.pick(&[2, 0x100, 0x800, 0x8000]);
            param.attrs.ranges = vec![IntRange { start: 0, end }];
        }
    }
    for instruction in function.instructions_mut() {
        if let InstructionKind::Load { volatile, .. } | InstructionKind::Store { volatile, .. } =
            &mut instruction.kind
        {
            *volatile = dice.percent(5);
        }
    }
}

pub(super) fn draw_flags(dice: &mut Dice, function: &mut Function) {
    let style = dice.row(|what| {
        if let What::Flags(style) = what {
            Some(*style)
        } else {
            None
        }
    });
    let Some(style) = style.filter(|&style| style != FlagStyle::None) else {
        return;
    };
    let allowed: Vec<_> = function
        .instructions()
        .map(|i| {
            (
                dice.profile.allows_flags(function, i),
                takes_error_bound(function, i),
            )
        })
        .collect();
    let uniform = mutate::flags(dice);
    for (instruction, (allowed, takes_bound)) in function.instructions_mut().zip(allowed) {
        instruction.fast_math |= match style {
            FlagStyle::Uniform if allowed && !dice.percent(10) => uniform,
            FlagStyle::Mixed if allowed && dice.percent(50) => mutate::flags(dice),
            _ => FastMath::empty(),
        };
        if dice.profile.has_integer_facts() && dice.percent(10) {
            instruction.int_flags = dice
                .pick_any(instruction.kind.allowed_int_flags())
                .unwrap_or_default();
        }
        if takes_bound && dice.percent(40) {
            instruction.fpmath = Some(dice.pick(&[2.5, 2.5, 1.0, 2.0, 3.0]));
        }
    }
    mutate::avoid_certain_poison(function);
}

/// Whether `!fpmath` lets LLVM choose another lowering.
fn takes_error_bound(function: &Function, instruction: &Instruction) -> bool {
    matches!(instruction.kind.opcode(), "fdiv" | "llvm.sqrt")
        && *function.result_type(instruction).scalar() == Type::F32
}
