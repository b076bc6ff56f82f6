//! Reading the instructions that make addresses and reach memory.

use super::Read;
use super::body::Body;
use super::instructions::{Typed, opaque};
use super::lexer::Kind;
use crate::{Atomic, AtomicAccess, AtomicOp, Constant, InstructionKind, Operand, Ordering, Type};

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
        let (is_atomic, volatile) = (self.cursor.eat("atomic"), self.cursor.eat("volatile"));
        let ty = self.cursor.value_type()?;
        let value = (!is_load).then(|| self.operand(ty.clone())).transpose()?;
        let pointer = self.next_operand()?;
        let result = if is_load { ty.clone() } else { Type::Void };
        if is_atomic {
            let access = match is_load {
                true => AtomicAccess::Load,
                false => AtomicAccess::Store,
            };
            let operands = [pointer].into_iter().chain(value).collect();
            return Ok((self.ordered(access, volatile, &ty, operands)?, result));
        }
        let align = self.stated_alignment()?.unwrap_or_else(|| ty.abi_align());
        let kind = match value {
            None => InstructionKind::Load {
                pointer,
                align,
                volatile,
                invariant: false,
                attrs: Box::default(),
            },
            Some(value) => InstructionKind::Store {
                value,
                pointer,
                align,
                volatile,
            },
        };
        Ok((kind, result))
    }

    fn stated_alignment(&mut self) -> Read<Option<u64>> {
        let is_stated = self.cursor.eat_pair(",", "align");
        is_stated.then(|| self.cursor.alignment()).transpose()
    }

    /// Reads the scope, the orderings and the alignment of an atomic on a value of type `ty`.
    fn ordered(
        &mut self,
        mut access: AtomicAccess,
        volatile: bool,
        ty: &Type,
        operands: Vec<Operand>,
    ) -> Read<InstructionKind> {
        let cursor = &mut self.cursor;
        let scope = match cursor.eat("syncscope") {
            true => (cursor.parenthesized(|it| it.take(Kind::String, "a scope"))?).name(),
            false => "".into(),
        };
        let ordering = cursor.keyword("an ordering", Ordering::from_name)?;
        if let AtomicAccess::CompareExchange { failure, .. } = &mut access {
            *failure = cursor.keyword("an ordering", Ordering::from_name)?;
        }
        let align = (self.stated_alignment()?).unwrap_or(ty.store_size().next_power_of_two());
        let atomic = Box::new(Atomic {
            scope: scope.into_owned(),
            volatile,
            ..Atomic::new(access, ordering, align)
        });
        Ok(InstructionKind::Atomic { atomic, operands })
    }

    pub fn atomic(&mut self, opcode: &str) -> Read<Typed> {
        if opcode == "fence" {
            let fence = self.ordered(AtomicAccess::Fence, false, &Type::I1, Vec::new())?;
            return Ok((fence, Type::Void));
        }
        let (weak, volatile) = (self.cursor.eat("weak"), self.cursor.eat("volatile"));
        let access = match opcode {
            "cmpxchg" => AtomicAccess::CompareExchange {
                weak,
                failure: Ordering::Monotonic,
            },
            _ => {
                let word = self.cursor.take(Kind::Word, "an operation")?.text;
                let unknown = || self.cursor.unsupported(format!("`atomicrmw {word}`"));
                AtomicAccess::Update(AtomicOp::from_name(word).ok_or_else(unknown)?)
            }
        };
        let mut operands = vec![self.typed_operand()?, self.next_operand()?];
        let ty = self.function.operand_type(&operands[1]);
        let mut result = ty.clone();
        if opcode == "cmpxchg" {
            operands.push(self.next_operand()?);
            result = Type::structure(vec![result, Type::I1]);
        }
        Ok((self.ordered(access, volatile, &ty, operands)?, result))
    }
}
