//! Modules, functions and blocks.

use std::ops::RangeInclusive;

use crate::{CallingConv, FunctionAttrs, Instruction, Operand, Terminator, Type, ValueAttrs};

/// The functions that a file defines.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// The `target triple`, if there is one.
    pub triple: Option<String>,
    /// Whether the text used syntax that LLVM 22 and earlier reject.
    pub newer_syntax: bool,
    /// The definitions, in the order of the text.
    pub functions: Vec<Definition>,
}

impl Module {
    /// The definition with this name.
    pub fn find(&self, name: &str) -> Option<&Definition> {
        self.functions
            .iter()
            .find(|definition| definition.name == name)
    }
}

/// One `define`, or one machine function. One that cannot be handled never costs the others.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Definition<F = Function> {
    /// The name, without `@`, quotes or escapes.
    pub name: String,
    /// Its first and last lines, counted from 1.
    pub lines: RangeInclusive<u32>,
    /// The function, or why it cannot be represented.
    pub function: Result<F, Unsupported>,
    /// Whether that is because its text is not valid, as far as the reader knows.
    pub is_malformed: bool,
}

/// Valid LLVM that is not modelled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason} (line {line})")]
pub struct Unsupported {
    /// The construct's line, from 1.
    pub line: u32,
    /// What the construct is.
    pub reason: String,
}

/// An index into [`Function::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(pub u32);

impl ValueId {
    /// The index, for tables with an entry for each value.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An index into [`Function::blocks`]. The entry is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

impl BlockId {
    /// The index, for tables with an entry for each block.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A parameter or an instruction's result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// The type.
    pub ty: Type,
    /// The name without `%`. It may be a number, or empty: the printer makes names unique.
    pub name: String,
}

/// A parameter. Its type and name are those of its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// The value it defines.
    pub value: ValueId,
    /// Its attributes.
    pub attrs: ValueAttrs,
}

/// A basic block.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// The label, which may be a number or empty.
    pub name: String,
    /// The instructions, `phi` first.
    pub instructions: Vec<Instruction>,
    /// How it ends.
    pub terminator: Terminator,
    /// The terminator's line in the source; 0 if it has none.
    pub terminator_line: u32,
}

impl Block {
    /// A block that holds only `unreachable`.
    pub fn new(name: impl Into<String>) -> Self {
        let (instructions, terminator) = (Vec::new(), Terminator::Unreachable);
        Self {
            name: name.into(),
            instructions,
            terminator,
            terminator_line: 0,
        }
    }
}

/// A defined function.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// The name, without `@`.
    pub name: String,
    /// The line of `define`; 0 if it has none.
    pub line: u32,
    /// The calling convention.
    pub calling_conv: CallingConv,
    /// The parameters.
    pub params: Vec<Param>,
    /// The result's type.
    pub return_type: Type,
    /// The result's attributes.
    pub return_attrs: ValueAttrs,
    /// The function's attributes.
    pub attrs: FunctionAttrs,
    /// Every value. After edits, some may be neither defined nor used.
    pub values: Vec<Value>,
    /// The blocks, entry first.
    pub blocks: Vec<Block>,
}

impl Function {
    /// The type of a value.
    pub fn value_type(&self, id: ValueId) -> &Type {
        &self.values[id.index()].ty
    }

    /// The type of an operand.
    pub fn operand_type(&self, operand: &Operand) -> Type {
        match operand {
            Operand::Value(id) => self.value_type(*id).clone(),
            Operand::Constant(constant) => constant.ty(),
        }
    }

    /// The type of an instruction's result, which may be `void`.
    pub fn result_type(&self, instruction: &Instruction) -> &Type {
        instruction
            .result
            .map_or(&Type::Void, |id| self.value_type(id))
    }

    /// Adds a value to the table, for a parameter or an instruction to define.
    pub fn add_value(&mut self, ty: Type, name: impl Into<String>) -> ValueId {
        self.values.push(Value {
            ty,
            name: name.into(),
        });
        ValueId(self.values.len() as u32 - 1)
    }

    /// Adds a parameter after the others.
    pub fn add_param(&mut self, ty: Type, name: impl Into<String>, attrs: ValueAttrs) -> ValueId {
        let value = self.add_value(ty, name);
        self.params.push(Param { value, attrs });
        value
    }

    /// The instructions of every block, in the order of the text.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// The instructions of every block, to change.
    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks
            .iter_mut()
            .flat_map(|block| &mut block.instructions)
    }

    /// The instruction that defines a value, found by a linear search.
    pub fn definition(&self, id: ValueId) -> Option<&Instruction> {
        self.instructions()
            .find(|instruction| instruction.result == Some(id))
    }

    /// Every operand, those of terminators included.
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.blocks.iter().flat_map(|block| {
            let inner = block.instructions.iter().flat_map(|i| i.kind.operands());
            inner.chain(block.terminator.operand())
        })
    }

    /// Every operand, those of terminators included, to change.
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.blocks.iter_mut().flat_map(|block| {
            let inner = block
                .instructions
                .iter_mut()
                .flat_map(|i| i.kind.operands_mut());
            inner.chain(block.terminator.operand_mut())
        })
    }

    /// How often each value is used, by [`ValueId::index`].
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.len()];
        for id in self.operands().filter_map(Operand::as_value) {
            counts[id.index()] += 1;
        }
        counts
    }

    /// Makes every use of `old` read `new`.
    pub fn replace_uses(&mut self, old: ValueId, new: &Operand) {
        for operand in self
            .operands_mut()
            .filter(|operand| operand.as_value() == Some(old))
        {
            *operand = new.clone();
        }
    }

    /// Removes the instructions that nothing uses and that have no side effect.
    pub fn remove_dead_code(&mut self) {
        let mut counts = self.use_counts();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in self.blocks.iter_mut().rev() {
                block.instructions.reverse();
                block.instructions.retain(|instruction| {
                    let used = instruction.result.is_some_and(|id| counts[id.index()] > 0);
                    if used || instruction.kind.has_side_effects() {
                        return true;
                    }
                    let operands = instruction.kind.operands().into_iter();
                    operands
                        .filter_map(Operand::as_value)
                        .for_each(|id| counts[id.index()] -= 1);
                    changed = true;
                    false
                });
                block.instructions.reverse();
            }
        }
    }

    /// The blocks that the entry reaches. Each comes after its predecessors, back edges aside.
    pub fn reverse_post_order(&self) -> Vec<BlockId> {
        let successors = |id: BlockId| self.blocks[id.index()].terminator.successors();
        let mut seen = vec![false; self.blocks.len()];
        let (mut order, mut stack) = (Vec::new(), vec![(BlockId(0), successors(BlockId(0)))]);
        seen[0] = true;
        while let Some((block, pending)) = stack.last_mut() {
            match pending.pop() {
                Some(next) if std::mem::replace(&mut seen[next.index()], true) => {}
                Some(next) => stack.push((next, successors(next))),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Whether a block that can be reached leads back to itself.
    pub fn has_loop(&self) -> bool {
        let order = self.reverse_post_order();
        (order.iter().enumerate()).any(|(at, block)| {
            let successors = self.blocks[block.index()].terminator.successors();
            successors.iter().any(|it| order[..=at].contains(it))
        })
    }

    /// For each block, the source of each edge to it.
    pub fn predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (index, block) in (0..).zip(&self.blocks) {
            for successor in block.terminator.successors() {
                predecessors[successor.index()].push(BlockId(index));
            }
        }
        predecessors
    }

    /// Whether LLVM allows fast-math flags on this instruction. On `fpext` and `fptrunc`
    /// it does from version 20.
    pub fn allows_fast_math(&self, instruction: &Instruction) -> bool {
        use crate::{CastOp, InstructionKind::*};
        let mut ty = self.result_type(instruction);
        while let Some(first) = ty.member(0).filter(|_| ty.is_aggregate()) {
            if matches!(ty, Type::Struct { fields, .. } if fields.iter().any(|f| f != first)) {
                return false;
            }
            ty = first;
        }
        match instruction.kind {
            FCmp { .. }
            | FNeg(_)
            | Cast {
                op: CastOp::FpExt | CastOp::FpTrunc,
                ..
            } => true,
            Binary { .. } | Select { .. } | Phi(_) => ty.is_float(),
            Call { .. } | CallFunction { .. } | InlineAsm { .. } | Opaque { .. } => ty.is_float(),
            _ => false,
        }
    }

    /// Whether it is `strictfp`, and so may run under any rounding mode.
    pub fn is_strict(&self) -> bool {
        self.attrs.has("strictfp")
    }

    /// The IEEE bit of MODE on entry, on targets that have one.
    pub fn ieee_mode(&self) -> bool {
        self.attrs
            .switch(FunctionAttrs::IEEE)
            .unwrap_or(!self.calling_conv.is_shader())
    }

    /// The DX10_CLAMP bit of MODE on entry, on targets that have one.
    pub fn dx10_clamp(&self) -> bool {
        self.attrs.switch(FunctionAttrs::DX10_CLAMP).unwrap_or(true)
    }
}
