//! A function under reduction, with the value of everything in it on the failing input.

use negzero_ir::{
    BinaryOp, CallingConv, Constant, FloatKind, Function, Instruction, InstructionKind, Operand,
    Type, ValueAttrs, ValueId,
};
use negzero_prove::{Bits, Replay, Witness};
use rustc_hash::FxHashMap;

/// Edits never renumber values, so an edit that worked on one test case can be tried on the next.
#[derive(Clone, Debug)]
pub(super) struct TestCase {
    pub function: Function,
    /// The scalars of each value, as it was last computed.
    pub values: FxHashMap<ValueId, Vec<u64>>,
    /// Memory and registers. The arguments are in `values`.
    machine_state: Witness,
}

/// What reduction makes smaller, most important first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost {
    size: usize,
    operations: usize,
    types: u32,
    constants: usize,
    decorations: usize,
    params: usize,
}

impl TestCase {
    pub fn new(function: Function, replay: Option<&Replay>) -> Self {
        let mut values = FxHashMap::default();
        if let Some(replay) = replay {
            let params = function.params.iter().map(|param| Some(param.value));
            let results = replay.source_trace.iter().map(|step| (step.value, step));
            for (id, named) in params.zip(&replay.arguments).chain(results) {
                let scalars = named.scalars.iter().map(|scalar| scalar.bits);
                values.extend(id.map(|id| (id, scalars.collect())));
            }
        }
        let machine_state = replay.map(|replay| replay.witness.clone());
        TestCase {
            function,
            values,
            machine_state: machine_state.unwrap_or_default(),
        }
    }

    /// The input on which what is left of the function sees the values that it saw before.
    pub fn witness(&self) -> Witness {
        let argument = |id: ValueId| {
            let widths = self.function.value_type(id).leaves();
            let known = self.values.get(&id).into_iter().flatten().copied();
            let scalars = known.chain(std::iter::repeat(0));
            Bits::join(widths.iter().map(Type::bits).zip(scalars))
        };
        let params = self.function.params.iter();
        Witness {
            args: params.map(|param| argument(param.value)).collect(),
            ..self.machine_state.clone()
        }
    }

    /// Adds a parameter that holds `scalars` on the failing input.
    pub fn add_param(&mut self, ty: Type, scalars: Vec<u64>) -> Operand {
        let name = format!("in{}", self.function.values.len());
        let id = self.function.add_param(ty, name, ValueAttrs::default());
        self.values.insert(id, scalars);
        id.into()
    }

    /// Adds a parameter that holds `constant` on the failing input.
    pub fn param_for(&mut self, constant: &Constant) -> Operand {
        let leaves = constant.leaves();
        let scalars = leaves.iter().map(|leaf| leaf.bits().unwrap_or(0));
        self.add_param(constant.ty(), scalars.collect())
    }

    pub fn cost(&self) -> Cost {
        let function = &self.function;
        let params = || function.params.iter();
        let results = function
            .instructions()
            .map(|it| function.result_type(it).clone());
        let types = results.chain(function.operands().map(|it| function.operand_type(it)));
        let is_known = |operand: &&Operand| operand.as_constant().is_some_and(is_defined);
        let attrs = params().map(|param| &param.attrs);
        let attrs = attrs.chain([&function.return_attrs]);
        Cost {
            size: size(function),
            operations: function.instructions().map(rank).sum(),
            types: types.flat_map(|ty| ty.leaves()).map(|ty| weight(&ty)).sum(),
            constants: function.operands().filter(is_known).count(),
            decorations: function.instructions().map(decorations).sum::<usize>()
                + attrs.map(value_decorations).sum::<usize>()
                + function.attrs.plain.len()
                + function.attrs.strings.len()
                // A convention costs more than the attributes that stand in for it.
                + usize::from(function.calling_conv != CallingConv::Default) * (params().len() + 2),
            params: params().len(),
        }
    }
}

/// The number of instructions, with branches and without the last `ret`.
pub fn size(function: &Function) -> usize {
    function.instructions().count() + function.blocks.len() - 1
}

/// Whether some of a constant is neither `undef` nor `poison`.
pub(super) fn is_defined(constant: &Constant) -> bool {
    constant.leaves().iter().any(|leaf| leaf.bits().is_some())
}

/// Where any operation shows a bug, the reduced function has the one of lowest rank.
fn rank(instruction: &Instruction) -> usize {
    match instruction.kind {
        InstructionKind::Binary {
            op: BinaryOp::FMul, ..
        } => 1,
        InstructionKind::Binary {
            op: BinaryOp::FAdd, ..
        } => 2,
        _ => 3,
    }
}

/// The same for scalar types.
fn weight(ty: &Type) -> u32 {
    match *ty {
        Type::F32 | Type::I32 | Type::I1 => 4,
        Type::Float(FloatKind::Half) => 5,
        _ => 6,
    }
}

fn value_decorations(attrs: &ValueAttrs) -> usize {
    let others = ValueAttrs {
        inreg: false,
        ..attrs.clone()
    };
    usize::from(attrs.inreg) + usize::from(others != ValueAttrs::default())
}

fn decorations(instruction: &Instruction) -> usize {
    let attrs = match &instruction.kind {
        InstructionKind::Call {
            arg_attrs,
            return_attrs,
            ..
        } => {
            let all = arg_attrs.iter().chain([&**return_attrs]);
            all.map(value_decorations).sum()
        }
        InstructionKind::Load {
            attrs, volatile, ..
        } => value_decorations(attrs) + usize::from(*volatile),
        _ => 0,
    };
    attrs
        + instruction.fast_math.iter().count()
        + instruction.int_flags.iter().count()
        + usize::from(instruction.fpmath.is_some())
}
