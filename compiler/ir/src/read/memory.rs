//! Reading the instructions that make addresses and reach memory.

use super::Read;
use super::body::Body;
use super::instructions::{Typed, opaque};
use super::lexer::Kind;
use crate::{Constant, InstructionKind, Type};

impl Body<'_> {
    pub fn element_pointer(&mut self) -> Read<Typed> {
        let (element, pointer) = (self.cursor.memory_type()?, self.next_operand()?);
        let (mut ty, mut indices) = (self.function.operand_type(&pointer), Vec::new());
        while self.more_operands() {
            let (index, index_type) = self.operand_and_type()?;
            if !ty.is_vector() {
                ty = index_type.with_scalar(ty);
            }
            indices.push(index);
        }
        Ok((
            InstructionKind::GetElementPtr {
                element,
                pointer,
                indices,
            },
            ty,
        ))
    }

    pub fn alloca(&mut self) -> Read<Typed> {
        let (mut ty, mut count, mut align, mut space) = (self.cursor.memory_type()?, None, None, 0);
        while self.more_operands() {
            match self.cursor.peek().text {
                "addrspace" => space = self.cursor.address_space()?,
                _ if self.cursor.eat("align") => align = Some(self.cursor.alignment()?),
                _ => count = Some(self.typed_operand()?),
            }
        }
        if let Some(count) = count {
            match count
                .as_constant()
                .and_then(Constant::bits)
                .map(u32::try_from)
            {
                Some(Ok(1)) => {}
                Some(Ok(count)) => ty = Type::Array(count, Box::new(ty)),
                _ => {
                    return Ok((
                        opaque("alloca of variable size", vec![count]),
                        Type::Ptr(space),
                    ));
                }
            }
        }
        let align = align.unwrap_or_else(|| ty.abi_align());
        Ok((InstructionKind::Alloca { ty, align }, Type::Ptr(space)))
    }

    pub fn access(&mut self, is_load: bool) -> Read<Typed> {
        let (atomic, volatile) = (self.cursor.eat("atomic"), self.cursor.eat("volatile"));
        let ty = self.cursor.value_type()?;
        let value = if is_load {
            None
        } else {
            Some(self.operand(ty.clone())?)
        };
        let pointer = self.next_operand()?;
        let align = self.access_suffix()?.unwrap_or_else(|| ty.abi_align());
        let (invariant, attrs) = Default::default();
        Ok(match value {
            None if atomic => (opaque("atomic load", vec![pointer]), ty),
            None => (
                InstructionKind::Load {
                    pointer,
                    align,
                    volatile,
                    invariant,
                    attrs,
                },
                ty,
            ),
            Some(value) if atomic => (opaque("atomic store", vec![value, pointer]), Type::Void),
            Some(value) => (
                InstructionKind::Store {
                    value,
                    pointer,
                    align,
                    volatile,
                },
                Type::Void,
            ),
        })
    }

    /// Passes over a scope and orderings, and reads the alignment.
    fn access_suffix(&mut self) -> Read<Option<u64>> {
        const WORDS: [&str; 7] = [
            "syncscope",
            "unordered",
            "monotonic",
            "acquire",
            "release",
            "acq_rel",
            "seq_cst",
        ];
        while WORDS.iter().any(|word| self.cursor.eat(word)) {
            self.cursor.skip_arguments()?;
        }
        self.cursor
            .eat_pair(",", "align")
            .then(|| self.cursor.alignment())
            .transpose()
    }

    pub fn atomic(&mut self, opcode: &str) -> Read<Typed> {
        let (mut operands, mut ty) = (Vec::new(), Type::Void);
        if opcode != "fence" {
            while !self.cursor.at_type() {
                self.cursor.take(Kind::Word, "a type")?;
            }
            operands = vec![self.typed_operand()?, self.next_operand()?];
            ty = self.function.operand_type(&operands[1]);
        }
        if opcode == "cmpxchg" {
            operands.push(self.next_operand()?);
            ty = Type::structure(vec![ty, Type::I1]);
        }
        self.access_suffix()?;
        Ok((opaque(opcode, operands), ty))
    }
}
