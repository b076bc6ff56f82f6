//! The steps that a reduction is made of.

use negzero_ir::{
    BinaryOp, BlockId, CallingConv, Constant, FastMath, Function, Instruction, InstructionKind,
    IntFlags, Operand, Param, Terminator, Type, ValueAttrs, ValueId,
};

use super::flow;
use super::test_case::TestCase;
use crate::number::constant_from;

/// Where a kernel stores the value of a `Show` edit. Sampled pointers are far from it.
const RESULT_ADDRESS: u64 = 0x7a00_0000_0000;

/// One simplification. It may leave a function ill-formed, which then is not tried.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Edit {
    /// This value becomes the only result.
    Show(ValueId),
    /// Like `Show`, but through an operation whose other operand, a new argument, is its identity.
    ShowThrough(ValueId, BinaryOp),
    /// The result becomes this value minus its expected value, which exposes excess precision.
    ShowExcess(ValueId),
    /// These results become arguments.
    Cut(Vec<ValueId>),
    /// This result becomes the constant that it is on the failing input.
    Fold(ValueId),
    /// These instructions without results go.
    Erase(Vec<InstructionKind>),
    /// The branch on this condition goes to one successor only.
    Branch(Operand, usize),
    /// Something of the same type takes a value's place.
    Bypass(ValueId, Operand),
    /// A float result is computed by this operation instead.
    Compute(ValueId, BinaryOp),
    /// See [`TestCase::keep_lanes`].
    Lanes {
        lanes: u32,
        first: u32,
        count: u32,
    },
    /// See [`TestCase::retype`].
    Retype(Type, Type),
    /// A constant becomes an argument: in one instruction, or in all.
    Vary(Constant, Option<ValueId>),
    /// An instruction loses everything but its operation and these flags.
    Undecorate(ValueId, FastMath),
    /// The function loses an attribute.
    DropAttribute(String),
    /// A parameter, or else the result, loses its attributes.
    DropValueAttrs(Option<ValueId>),
    /// The function gets the default convention, and returns what it stored.
    Plain {
        inreg: bool,
    },
    DropUnusedParams,
}

impl Edit {
    /// The value that becomes the result.
    pub fn shown(&self) -> Option<ValueId> {
        match self {
            Edit::Show(id) | Edit::ShowThrough(id, _) | Edit::ShowExcess(id) => Some(*id),
            _ => None,
        }
    }

    /// Whether what is left may compute other values than before, and need another input to fail.
    pub fn changes_values(&self) -> bool {
        matches!(
            self,
            Edit::ShowExcess(_)
                | Edit::Branch(..)
                | Edit::Bypass(..)
                | Edit::Compute(..)
                | Edit::Lanes { .. }
                | Edit::Retype(..)
        )
    }
}

impl TestCase {
    /// The test case after an edit, if that applies and gives a smaller, well-formed function.
    pub fn edited(&self, edit: &Edit) -> Option<TestCase> {
        let mut next = self.clone();
        next.apply(edit)?;
        let function = &mut next.function;
        flow::tidy(function);
        // Parameters that were already unused have their own edit, since removing one moves the
        // others to different registers.
        let (before, after) = (self.function.use_counts(), function.use_counts());
        let was_idle = |param: &Param| {
            *edit != Edit::DropUnusedParams && before.get(param.value.index()) == Some(&0)
        };
        (function.params).retain(|param| after[param.value.index()] > 0 || was_idle(param));
        (function.verify().is_ok() && next.cost() < self.cost()).then_some(next)
    }

    fn apply(&mut self, edit: &Edit) -> Option<()> {
        let function = &mut self.function;
        match edit {
            Edit::Show(id) => self.show(*id, None)?,
            Edit::ShowThrough(id, op) => {
                let identity = identity(*op, function.value_type(*id))?;
                let other = self.param_for(&identity);
                self.show(*id, Some((*op, other)))?;
            }
            Edit::ShowExcess(id) => {
                let ty = function.value_type(*id).clone();
                let sign = ty.float_kind()?.sign_mask();
                let negated = self
                    .values
                    .get(id)?
                    .iter()
                    .map(|bits| bits ^ sign)
                    .collect();
                let other = self.add_param(ty, negated);
                self.show(*id, Some((BinaryOp::FAdd, other)))?;
            }
            Edit::Cut(ids) => {
                let is_cut = |it: &mut Instruction| it.result.is_some_and(|id| ids.contains(&id));
                for block in &mut function.blocks {
                    let cut = block.instructions.extract_if(.., is_cut);
                    let attrs = ValueAttrs::default;
                    let params = cut.filter_map(|it| {
                        it.result.map(|value| Param {
                            value,
                            attrs: attrs(),
                        })
                    });
                    function.params.extend(params);
                }
            }
            Edit::Fold(id) => {
                let constant = constant_from(function.value_type(*id), self.values.get(id)?)?;
                function.replace_uses(*id, &constant.into());
            }
            Edit::Erase(kinds) => {
                for block in &mut function.blocks {
                    (block.instructions)
                        .retain(|it| it.result.is_some() || !kinds.contains(&it.kind));
                }
            }
            Edit::Branch(condition, successor) => {
                let mut terminators = function
                    .blocks
                    .iter_mut()
                    .map(|block| &mut block.terminator);
                let branch = terminators
                    .find(|it| it.operand() == Some(condition) && !it.successors().is_empty())?;
                *branch = Terminator::Br(*branch.successors().get(*successor)?);
            }
            Edit::Bypass(id, operand) => function.replace_uses(*id, operand),
            Edit::Compute(id, op) => self.compute(*id, *op)?,
            Edit::Lanes {
                lanes,
                first,
                count,
            } => self.keep_lanes(*lanes, *first, *count)?,
            Edit::Retype(from, to) => self.retype(from, to)?,
            Edit::Vary(constant, user) => {
                let param = self.param_for(constant);
                let users = self.function.instructions_mut();
                let users = users.filter(|it| user.is_none() || it.result == *user);
                let operands = users.flat_map(|it| it.kind.operands_mut());
                for operand in operands.filter(|it| it.as_constant() == Some(constant)) {
                    *operand = param.clone();
                }
            }
            Edit::Undecorate(id, flags) => undecorate(definition_mut(function, *id)?, *flags),
            Edit::DropAttribute(name) => {
                function.attrs.plain.remove(name);
                function.attrs.strings.remove(name);
            }
            Edit::DropValueAttrs(None) => function.return_attrs = ValueAttrs::default(),
            Edit::DropValueAttrs(Some(id)) => {
                let param = function
                    .params
                    .iter_mut()
                    .find(|param| param.value == *id)?;
                param.attrs = ValueAttrs::default();
            }
            Edit::Plain { inreg } => make_plain(function, *inreg),
            Edit::DropUnusedParams => {}
        }
        Some(())
    }

    fn show(&mut self, id: ValueId, through: Option<(BinaryOp, Operand)>) -> Option<()> {
        let ty = self.function.value_type(id).clone();
        let (home, position) = place(&self.function, id)?;
        let (mut shown, mut added) = (Operand::from(id), Vec::new());
        if let Some((op, rhs)) = through {
            let result = self.function.add_value(ty.clone(), "result");
            let lhs = std::mem::replace(&mut shown, result.into());
            added.push(Instruction::new(
                Some(result),
                InstructionKind::Binary { op, lhs, rhs },
            ));
        }
        let mut result = Some(shown);
        if self.function.calling_conv == CallingConv::Kernel {
            let store = InstructionKind::Store {
                value: result.take()?,
                pointer: self.add_param(Type::Ptr(1), vec![RESULT_ADDRESS]),
                align: ty.abi_align(),
                volatile: false,
            };
            added.push(Instruction::new(None, store));
        }
        let function = &mut self.function;
        function.blocks[home.index()]
            .instructions
            .truncate(position + 1);
        let loads = function
            .instructions()
            .any(|it| matches!(it.kind, InstructionKind::Load { .. }));
        for block in &mut function.blocks {
            // A store may be what a load before the value reads.
            block.instructions.retain(|it| loads || it.result.is_some());
            if let Terminator::Ret(value) = &mut block.terminator {
                *value = result.as_ref().map(|_| Constant::zero(&ty).into());
            }
        }
        function.return_type = if result.is_some() { ty } else { Type::Void };
        function.return_attrs = ValueAttrs::default();
        let block = &mut function.blocks[home.index()];
        block.instructions.extend(added);
        block.terminator = Terminator::Ret(result);
        Some(())
    }

    fn compute(&mut self, id: ValueId, op: BinaryOp) -> Option<()> {
        let ty = self.function.value_type(id).clone();
        let filler = identity(op, &ty)?;
        let operands = self.function.definition(id)?.kind.operands().into_iter();
        let mut operands: Vec<_> = operands
            .filter(|it| self.function.operand_type(it) == ty)
            .cloned()
            .collect();
        let is_computed = |it: &Operand| {
            it.as_value()
                .and_then(|id| place(&self.function, id))
                .is_some()
        };
        operands.sort_by_key(|it| !is_computed(it));
        let mut operands = operands.into_iter();
        let [lhs, rhs] =
            [(); 2].map(|()| operands.next().unwrap_or_else(|| self.param_for(&filler)));
        let instruction = definition_mut(&mut self.function, id)?;
        instruction.kind = InstructionKind::Binary { op, lhs, rhs };
        (instruction.int_flags, instruction.fpmath) = (IntFlags::empty(), None);
        Some(())
    }
}

/// The identity element of `op`.
fn identity(op: BinaryOp, ty: &Type) -> Option<Constant> {
    let value = if op == BinaryOp::FMul { 1.0 } else { -0.0 };
    Some(Constant::float(ty.float_kind()?, value).splat(ty))
}

fn place(function: &Function, id: ValueId) -> Option<(BlockId, usize)> {
    (0..).zip(&function.blocks).find_map(|(index, block)| {
        let position = block
            .instructions
            .iter()
            .position(|it| it.result == Some(id));
        Some((BlockId(index), position?))
    })
}

fn definition_mut(function: &mut Function, id: ValueId) -> Option<&mut Instruction> {
    function.instructions_mut().find(|it| it.result == Some(id))
}

fn undecorate(instruction: &mut Instruction, kept: FastMath) {
    instruction.fast_math &= kept;
    (instruction.int_flags, instruction.fpmath) = (IntFlags::empty(), None);
    match &mut instruction.kind {
        InstructionKind::Call {
            arg_attrs,
            return_attrs,
            ..
        } => {
            arg_attrs.fill(ValueAttrs::default());
            **return_attrs = ValueAttrs::default();
        }
        InstructionKind::Load {
            attrs, volatile, ..
        } => (**attrs, *volatile) = Default::default(),
        _ => {}
    }
}

fn make_plain(function: &mut Function, inreg: bool) {
    if function.calling_conv != CallingConv::Default {
        // Shaders start with IEEE mode off, which is all that many of their bugs need.
        if !function.ieee_mode() {
            function.attrs.set(negzero_ir::FunctionAttrs::IEEE, false);
        }
        function.calling_conv = CallingConv::Default;
        (function.params.iter_mut()).for_each(|param| param.attrs.inreg |= inreg);
    }
    if let [block] = &mut function.blocks[..]
        && block.terminator == Terminator::Ret(None)
        && let Some(InstructionKind::Store { value, .. }) =
            block.instructions.last().map(|it| it.kind.clone())
    {
        block.instructions.pop();
        block.terminator = Terminator::Ret(Some(value.clone()));
        function.return_type = function.operand_type(&value);
    }
}
