//! Reading the instructions that end a block.

use super::Read;
use super::body::Body;
use super::lexer::Kind;
use crate::{BlockId, Terminator, Type};

impl Body<'_> {
    /// A terminator, if one is next.
    pub fn terminator(&mut self) -> Read<Option<Terminator>> {
        let terminator = if self.cursor.eat("ret") {
            match self.cursor.result_type()? {
                Type::Void => Terminator::Ret(None),
                ty => Terminator::Ret(Some(self.operand(ty)?)),
            }
        } else if self.cursor.eat_pair("br", "label") {
            Terminator::Br(self.label()?)
        } else if self.cursor.eat("br") {
            let condition = self.typed_operand()?;
            Terminator::CondBr {
                condition,
                if_true: self.next_label()?,
                if_false: self.next_label()?,
            }
        } else if self.cursor.eat("switch") {
            let (value, default, mut cases) =
                (self.typed_operand()?, self.next_label()?, Vec::new());
            let ty = self.function.operand_type(&value);
            self.cursor.expect("[")?;
            while !self.cursor.eat("]") {
                self.cursor.expect(&ty.to_string())?;
                cases.push((self.cursor.integer(ty.bits())?, self.next_label()?));
            }
            Terminator::Switch {
                value,
                default,
                cases,
            }
        } else if self.cursor.eat("unreachable") {
            Terminator::Unreachable
        } else {
            return Ok(None);
        };
        while self.cursor.eat(",") {
            let kind = self.cursor.take(Kind::Metadata, "metadata")?;
            self.cursor.skip_attachment(kind.text)?;
        }
        Ok(Some(terminator))
    }

    fn next_label(&mut self) -> Read<BlockId> {
        self.cursor.expect(",")?;
        self.cursor.expect("label")?;
        self.label()
    }
}
