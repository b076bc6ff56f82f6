//! Building functions in code.

use crate::{
    BinaryOp, Block, BlockId, CallingConv, CastOp, Constant, FastMath, FloatPredicate, Function,
    Instruction, InstructionKind, IntPredicate, Intrinsic, Operand, Terminator, Type, ValueAttrs,
};

/// Appends instructions to a function. It works out result types, but checks nothing.
#[derive(Clone, Debug)]
pub struct FunctionBuilder {
    /// The function so far.
    pub function: Function,
    /// The block that instructions go into.
    pub block: BlockId,
    /// The line that new instructions get.
    pub line: u32,
}

impl FunctionBuilder {
    /// Starts a `void` function with the default convention and an empty entry block.
    pub fn new(name: impl Into<String>) -> Self {
        let function = Function {
            name: name.into(),
            line: 0,
            calling_conv: CallingConv::Default,
            params: Vec::new(),
            return_type: Type::Void,
            return_attrs: ValueAttrs::default(),
            attrs: Default::default(),
            values: Vec::new(),
            blocks: vec![Block::new("")],
        };
        Self {
            function,
            block: BlockId(0),
            line: 0,
        }
    }

    /// Adds a parameter with no name and no attributes.
    pub fn param(&mut self, ty: Type) -> Operand {
        self.function
            .add_param(ty, "", ValueAttrs::default())
            .into()
    }

    /// Adds an empty block, without moving to it.
    pub fn add_block(&mut self) -> BlockId {
        self.function.blocks.push(Block::new(""));
        BlockId(self.function.blocks.len() as u32 - 1)
    }

    /// The type of an operand.
    pub fn ty(&self, operand: &Operand) -> Type {
        self.function.operand_type(operand)
    }

    /// Appends an instruction whose result has the type `ty`.
    pub fn push(&mut self, ty: Type, kind: InstructionKind) -> Operand {
        let id = self.function.add_value(ty, "");
        self.append(Instruction::new(Some(id), kind));
        id.into()
    }

    /// Appends an instruction with no result.
    pub fn push_void(&mut self, kind: InstructionKind) {
        self.append(Instruction::new(None, kind));
    }

    fn append(&mut self, instruction: Instruction) {
        let instructions = &mut self.function.blocks[self.block.index()].instructions;
        instructions.push(Instruction {
            line: self.line,
            ..instruction
        });
    }

    /// The instruction appended last to the current block, to give it flags.
    pub fn last_mut(&mut self) -> Option<&mut Instruction> {
        self.function.blocks[self.block.index()]
            .instructions
            .last_mut()
    }

    /// Sets the fast-math flags of the instruction appended last.
    pub fn set_fast_math(&mut self, flags: FastMath) {
        if let Some(last) = self.last_mut() {
            last.fast_math = flags;
        }
    }

    /// Appends integer or float arithmetic.
    pub fn binary(
        &mut self,
        op: BinaryOp,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
    ) -> Operand {
        let (lhs, rhs) = (lhs.into(), rhs.into());
        self.push(self.ty(&lhs), InstructionKind::Binary { op, lhs, rhs })
    }

    /// Appends `fneg`.
    pub fn fneg(&mut self, value: impl Into<Operand>) -> Operand {
        let value = value.into();
        self.push(self.ty(&value), InstructionKind::FNeg(value))
    }

    /// Appends `freeze`.
    pub fn freeze(&mut self, value: impl Into<Operand>) -> Operand {
        let value = value.into();
        self.push(self.ty(&value), InstructionKind::Freeze(value))
    }

    /// Appends `icmp`.
    pub fn icmp(
        &mut self,
        predicate: IntPredicate,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
    ) -> Operand {
        let (lhs, rhs) = (lhs.into(), rhs.into());
        let ty = self.ty(&lhs).with_scalar(Type::I1);
        self.push(
            ty,
            InstructionKind::ICmp {
                predicate,
                lhs,
                rhs,
            },
        )
    }

    /// Appends `fcmp`.
    pub fn fcmp(
        &mut self,
        predicate: FloatPredicate,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
    ) -> Operand {
        let (lhs, rhs) = (lhs.into(), rhs.into());
        let ty = self.ty(&lhs).with_scalar(Type::I1);
        self.push(
            ty,
            InstructionKind::FCmp {
                predicate,
                lhs,
                rhs,
            },
        )
    }

    /// Appends `select`.
    pub fn select(
        &mut self,
        condition: impl Into<Operand>,
        if_true: impl Into<Operand>,
        if_false: impl Into<Operand>,
    ) -> Operand {
        let (condition, if_true, if_false) = (condition.into(), if_true.into(), if_false.into());
        self.push(
            self.ty(&if_true),
            InstructionKind::Select {
                condition,
                if_true,
                if_false,
            },
        )
    }

    /// Appends a conversion to `ty`.
    pub fn cast(&mut self, op: CastOp, value: impl Into<Operand>, ty: Type) -> Operand {
        self.push(
            ty,
            InstructionKind::Cast {
                op,
                value: value.into(),
            },
        )
    }

    /// Appends `bitcast`, unless the value has the type already.
    pub fn bitcast(&mut self, value: impl Into<Operand>, ty: Type) -> Operand {
        let value = value.into();
        if self.ty(&value) == ty {
            value
        } else {
            self.cast(CastOp::Bitcast, value, ty)
        }
    }

    /// Appends a call whose result has the type `ty`.
    pub fn call(&mut self, intrinsic: Intrinsic, ty: Type, args: Vec<Operand>) -> Operand {
        self.push(ty, InstructionKind::call(intrinsic, args))
    }

    /// Appends `extractelement` of a constant lane.
    pub fn extract_element(&mut self, vector: impl Into<Operand>, lane: u32) -> Operand {
        let (vector, index) = (vector.into(), Constant::int(32, lane.into()).into());
        let ty = self.ty(&vector).scalar().clone();
        self.push(ty, InstructionKind::ExtractElement { vector, index })
    }

    /// Appends `insertelement` at a constant lane.
    pub fn insert_element(
        &mut self,
        vector: impl Into<Operand>,
        element: impl Into<Operand>,
        lane: u32,
    ) -> Operand {
        let (vector, element) = (vector.into(), element.into());
        let index = Constant::int(32, lane.into()).into();
        self.push(
            self.ty(&vector),
            InstructionKind::InsertElement {
                vector,
                element,
                index,
            },
        )
    }

    /// Appends `shufflevector`.
    pub fn shuffle(
        &mut self,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
        mask: Vec<Option<u32>>,
    ) -> Operand {
        let (lhs, rhs) = (lhs.into(), rhs.into());
        let ty = Type::vector(mask.len() as u32, self.ty(&lhs).scalar().clone());
        self.push(ty, InstructionKind::ShuffleVector { lhs, rhs, mask })
    }

    /// Appends `extractvalue` of a direct member.
    pub fn extract_value(&mut self, aggregate: impl Into<Operand>, index: u32) -> Operand {
        let aggregate = aggregate.into();
        let ty = self
            .ty(&aggregate)
            .member(index)
            .cloned()
            .unwrap_or(Type::Void);
        self.push(
            ty,
            InstructionKind::ExtractValue {
                aggregate,
                indices: vec![index],
            },
        )
    }

    /// Appends the instructions that gather `members` into a vector, array or struct.
    pub fn gather(&mut self, ty: Type, members: Vec<Operand>) -> Operand {
        let mut whole = Operand::from(Constant::Poison(ty.clone()));
        for (index, element) in (0..).zip(members) {
            whole = if ty.is_vector() {
                self.insert_element(whole, element, index)
            } else {
                let (aggregate, indices) = (whole, vec![index]);
                self.push(
                    ty.clone(),
                    InstructionKind::InsertValue {
                        aggregate,
                        element,
                        indices,
                    },
                )
            };
        }
        whole
    }

    /// Appends a plain `load` with the type's ABI alignment.
    pub fn load(&mut self, ty: Type, pointer: impl Into<Operand>) -> Operand {
        let (pointer, align, attrs) = (pointer.into(), ty.abi_align(), Box::default());
        self.push(
            ty,
            InstructionKind::Load {
                pointer,
                align,
                volatile: false,
                invariant: false,
                attrs,
            },
        )
    }

    /// Appends a plain `store` with the type's ABI alignment.
    pub fn store(&mut self, value: impl Into<Operand>, pointer: impl Into<Operand>) {
        let (value, pointer) = (value.into(), pointer.into());
        let align = self.ty(&value).abi_align();
        self.push_void(InstructionKind::Store {
            value,
            pointer,
            align,
            volatile: false,
        });
    }

    /// Appends `getelementptr` with one index.
    pub fn element_pointer(
        &mut self,
        element: Type,
        pointer: impl Into<Operand>,
        index: impl Into<Operand>,
    ) -> Operand {
        let (pointer, indices) = (pointer.into(), vec![index.into()]);
        self.push(
            self.ty(&pointer),
            InstructionKind::GetElementPtr {
                element,
                pointer,
                indices,
            },
        )
    }

    /// Ends the current block.
    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function.blocks[self.block.index()];
        (block.terminator, block.terminator_line) = (terminator, self.line);
    }

    /// Ends the current block with `ret`, which sets the return type, and gives the function.
    pub fn ret(mut self, value: Option<Operand>) -> Function {
        self.function.return_type = value.as_ref().map_or(Type::Void, |value| self.ty(value));
        self.terminate(Terminator::Ret(value));
        self.function
    }
}
