//! Reading constants.

use super::Read;
use super::cursor::{Cursor, malformed};
use super::float::{self, Literal};
use super::lexer::Kind;
use super::types::element_count;
use crate::{BinaryOp, CastOp, Constant, FloatKind, Type};

impl Cursor<'_> {
    /// Whether a constant expression, or another form whose value only a linker knows, is next.
    pub fn at_expression(&self) -> bool {
        let word = self.peek().text;
        CastOp::from_name(word).is_some()
            || BinaryOp::from_name(word).is_some()
            || matches!(
                word,
                "getelementptr"
                    | "icmp"
                    | "fcmp"
                    | "select"
                    | "fneg"
                    | "extractelement"
                    | "insertelement"
                    | "shufflevector"
                    | "blockaddress"
                    | "ptrtoaddr"
            )
    }

    pub fn typed_constant(&mut self) -> Read<Constant> {
        let ty = self.value_type()?;
        self.constant(&ty)
    }

    pub fn constant(&mut self, ty: &Type) -> Read<Constant> {
        self.enter()?;
        let constant = self.constant_inside(ty)?;
        self.leave();
        Ok(constant)
    }

    fn constant_inside(&mut self, ty: &Type) -> Read<Constant> {
        if self.peek().kind == Kind::Global || self.at_expression() {
            return self.inner_bitcast(ty);
        }
        if self.eat("undef") {
            return Ok(Constant::Undef(ty.clone()));
        }
        if self.eat("poison") {
            return Ok(Constant::Poison(ty.clone()));
        }
        if self.eat("zeroinitializer") {
            self.expand(element_count(ty))?;
            return Ok(Constant::zero(ty));
        }
        match ty {
            Type::Int(bits) => Ok(Constant::Int(*bits, self.integer(*bits)?)),
            Type::Float(kind) => self.float(*kind),
            Type::Ptr(space) => self.expect("null").map(|()| Constant::Null(*space)),
            Type::Vector(lanes, element) if self.eat("splat") => {
                self.expand(*lanes as usize)?;
                Ok(self
                    .parenthesized(|cursor| cursor.member(element))?
                    .splat(ty))
            }
            Type::Array(..) if self.eat("c") => Err(self.unsupported("a string constant")),
            Type::Array(..) => self.members(ty, "[", "]"),
            Type::Struct { packed: false, .. } => self.members(ty, "{", "}"),
            Type::Struct { .. } => {
                self.expect("<")?;
                let constant = self.members(ty, "{", "}")?;
                self.expect(">").map(|()| constant)
            }
            Type::Vector(..) | Type::Void => self.members(ty, "<", ">"),
        }
    }

    /// The one expression that may stand inside another constant.
    fn inner_bitcast(&mut self, ty: &Type) -> Read<Constant> {
        let word = self.advance().text;
        let refusal = self.unsupported(format!("`{word}` inside a constant"));
        if word != "bitcast" {
            return Err(refusal);
        }
        self.parenthesized(|cursor| {
            let source = cursor.typed_constant()?;
            cursor.expect("to")?;
            cursor.value_type()?;
            source.bitcast(ty).ok_or(refusal)
        })
    }

    fn member(&mut self, ty: &Type) -> Read<Constant> {
        let (start, written) = (self.peek(), self.value_type()?);
        if written != *ty {
            return Err(malformed(
                start,
                format!("expected an element of type {ty}, found {written}"),
            ));
        }
        self.constant(ty)
    }

    fn members(&mut self, ty: &Type, open: &str, close: &str) -> Read<Constant> {
        if !self.eat(open) {
            return Err(self.expected(&format!("a value of type {ty}")));
        }
        let mut members = Vec::new();
        for member in (0..).map_while(|index| ty.member(index)) {
            if !members.is_empty() {
                self.expect(",")?;
            }
            members.push(self.member(member)?);
        }
        self.expect(close)
            .map(|()| Constant::Aggregate(ty.clone(), members))
    }

    /// An integer of this width, zero-extended.
    pub fn integer(&mut self, bits: u32) -> Read<u64> {
        let text = self.peek().text;
        let digits = text.strip_prefix('-').unwrap_or(text);
        let value = match text.split_at_checked(3) {
            _ if bits == 1 && matches!(text, "true" | "false") => Some(i128::from(text == "true")),
            Some(("u0x", hex)) => i128::from_str_radix(hex, 16).ok(),
            Some(("s0x", _)) => None,
            _ if !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit()) => {
                text.parse().ok()
            }
            _ => return Err(self.expected(&format!("a value of type i{bits}"))),
        };
        self.advance();
        let value = match bits {
            ..=64 => value.and_then(|value| Constant::int(bits, value as u64).bits()),
            _ => value.and_then(|value| u64::try_from(value).ok()),
        };
        value.ok_or_else(|| self.unsupported(format!("the constant i{bits} {text}")))
    }

    fn float(&mut self, kind: FloatKind) -> Read<Constant> {
        let length = if self.peek().text.ends_with("nan") && self.peek_at(1).text == "(" {
            4
        } else {
            1
        };
        let text: String = (0..length).map(|ahead| self.peek_at(ahead).text).collect();
        let bits = match float::parse(kind, &text)
            .ok_or_else(|| self.expected(&format!("a value that {kind} can hold")))?
        {
            Literal::Common(bits) => bits,
            Literal::Newer(bits) => {
                self.tally.newer_syntax.set(true);
                bits
            }
        };
        self.rest.start += length;
        Ok(Constant::Float(kind, bits))
    }
}
