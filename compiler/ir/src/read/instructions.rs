//! Reading instructions.

use super::body::Body;
use super::cursor::malformed;
use super::lexer::Kind;
use super::{Read, aliasing};
use crate::{
    Atomic, AtomicAccess, BinaryOp, CastOp, Constant, FastMath, FloatPredicate, FpClass,
    Instruction, InstructionKind, IntFlags, IntPredicate, IntRange, Operand, Type,
};

const UNMODELLED: [&str; 12] = [
    "invoke",
    "callbr",
    "indirectbr",
    "resume",
    "catchswitch",
    "catchret",
    "cleanupret",
    "catchpad",
    "cleanuppad",
    "landingpad",
    "va_arg",
    "ptrtoaddr",
];

/// An instruction's kind, and its result's type.
pub(super) type Typed = (InstructionKind, Type);

/// The flag that IR text spells as `word`.
pub(crate) fn flag<F: bitflags::Flags + Copy>(word: &str) -> Option<F> {
    F::FLAGS
        .iter()
        .find(|flag| flag.name().eq_ignore_ascii_case(word))
        .map(|flag| *flag.value())
}

impl Body<'_> {
    pub fn next_operand(&mut self) -> Read<Operand> {
        self.cursor.expect(",")?;
        self.typed_operand()
    }

    /// Takes a comma, unless metadata follows it.
    pub fn more_operands(&mut self) -> bool {
        self.cursor.peek_at(1).kind != Kind::Metadata && self.cursor.eat(",")
    }

    /// An instruction; `None` for one that only informs a debugger or an optimiser.
    pub fn instruction(&mut self) -> Read<Option<Instruction>> {
        let first = self.cursor.peek();
        if first.text.starts_with("#dbg_") {
            self.cursor.advance();
            return self.cursor.skip_arguments().map(|()| None);
        }
        let name = (first.kind == Kind::Local).then(|| self.cursor.advance());
        if name.is_some() {
            self.cursor.expect("=")?;
        }
        let is_tail = self.cursor.eat("tail") || self.cursor.eat("musttail");
        self.cursor.eat("notail");
        if self.cursor.peek_at(1).text == ":" || self.cursor.peek().text == "}" {
            return Err(malformed(
                self.cursor.peek(),
                "the block before this has no terminator",
            ));
        }
        let opcode = self.cursor.take(Kind::Word, "an instruction")?;
        let (fast_math, int_flags) = self.flags();
        let read = match opcode.text {
            "call" => self.call(is_tail)?,
            word if UNMODELLED.contains(&word) => {
                return Err(self.cursor.unsupported(format!("the instruction `{word}`")));
            }
            word => match self.operation(word)? {
                None => return Err(malformed(opcode, format!("`{word}` is not an instruction"))),
                known => known,
            },
        };
        let Some((kind, ty)) = read else {
            let mut dropped = Instruction::new(None, InstructionKind::Phi(Vec::new()));
            return self.attachments(&mut dropped).map(|()| None);
        };
        let result = match (ty, name) {
            (Type::Void, Some(name)) => {
                return Err(malformed(name, "this instruction has no result"));
            }
            (Type::Void, None) => None,
            (ty, name) => Some(self.define(name, ty)?),
        };
        let mut instruction = Instruction {
            result,
            kind,
            fast_math,
            int_flags,
            fpmath: None,
            line: first.line,
        };
        if !fast_math.is_empty() && matches!(opcode.text, "sitofp" | "uitofp") {
            return Err(self
                .cursor
                .unsupported(format!("fast-math flags on `{}`", opcode.text)));
        }
        self.attachments(&mut instruction)?;
        Ok(Some(instruction))
    }

    pub fn flags(&mut self) -> (FastMath, IntFlags) {
        let (mut fast_math, mut int_flags) = (FastMath::empty(), IntFlags::empty());
        loop {
            let word = self.cursor.peek().text;
            match (flag(word), flag(word)) {
                _ if word == "fast" => fast_math = FastMath::all(),
                (Some(flag), _) => fast_math |= flag,
                (_, Some(flag)) => int_flags |= flag,
                _ => return (fast_math, int_flags),
            }
            self.cursor.advance();
        }
    }

    /// Two operands of one type, which is written once.
    fn operand_pair(&mut self) -> Read<(Operand, Operand, Type)> {
        let ty = self.cursor.value_type()?;
        let lhs = self.operand(ty.clone())?;
        self.cursor.expect(",")?;
        Ok((lhs, self.operand(ty.clone())?, ty))
    }

    pub fn operand_and_type(&mut self) -> Read<(Operand, Type)> {
        let ty = self.cursor.value_type()?;
        Ok((self.operand(ty.clone())?, ty))
    }

    /// What follows an opcode and its flags; `None` if the opcode is unknown.
    fn operation(&mut self, opcode: &str) -> Read<Option<Typed>> {
        use InstructionKind::*;
        if let Some(op) = BinaryOp::from_name(opcode) {
            let (lhs, rhs, ty) = self.operand_pair()?;
            return Ok(Some((Binary { op, lhs, rhs }, ty)));
        }
        if let Some(op) = CastOp::from_name(opcode) {
            let value = self.typed_operand()?;
            self.cursor.expect("to")?;
            return Ok(Some((Cast { op, value }, self.cursor.value_type()?)));
        }
        Ok(Some(match opcode {
            "fneg" => self
                .operand_and_type()
                .map(|(value, ty)| (FNeg(value), ty))?,
            "freeze" => self
                .operand_and_type()
                .map(|(value, ty)| (Freeze(value), ty))?,
            "icmp" => {
                let predicate = self
                    .cursor
                    .keyword("a predicate", IntPredicate::from_name)?;
                let (lhs, rhs, ty) = self.operand_pair()?;
                (
                    ICmp {
                        predicate,
                        lhs,
                        rhs,
                    },
                    ty.with_scalar(Type::I1),
                )
            }
            "fcmp" => {
                let predicate = self
                    .cursor
                    .keyword("a predicate", FloatPredicate::from_name)?;
                let (lhs, rhs, ty) = self.operand_pair()?;
                (
                    FCmp {
                        predicate,
                        lhs,
                        rhs,
                    },
                    ty.with_scalar(Type::I1),
                )
            }
            "select" => {
                let (condition, if_true) = (self.typed_operand()?, self.next_operand()?);
                let ty = self.function.operand_type(&if_true);
                (
                    Select {
                        condition,
                        if_true,
                        if_false: self.next_operand()?,
                    },
                    ty,
                )
            }
            "extractelement" => {
                let (vector, ty) = self.operand_and_type()?;
                (
                    ExtractElement {
                        vector,
                        index: self.next_operand()?,
                    },
                    ty.scalar().clone(),
                )
            }
            "insertelement" => {
                let ((vector, ty), element) = (self.operand_and_type()?, self.next_operand()?);
                (
                    InsertElement {
                        vector,
                        element,
                        index: self.next_operand()?,
                    },
                    ty,
                )
            }
            "shufflevector" => {
                let ((lhs, ty), rhs) = (self.operand_and_type()?, self.next_operand()?);
                self.cursor.expect(",")?;
                let lane = |lane: &Constant| lane.bits().map(|bits| bits as u32);
                let mask: Vec<_> = self
                    .cursor
                    .typed_constant()?
                    .leaves()
                    .iter()
                    .map(lane)
                    .collect();
                let ty = Type::vector(mask.len() as u32, ty.scalar().clone());
                (ShuffleVector { lhs, rhs, mask }, ty)
            }
            "extractvalue" => {
                let ((aggregate, ty), indices) = (self.operand_and_type()?, self.indices()?);
                let missing =
                    || malformed(self.cursor.previous(), format!("{ty} has no such member"));
                let member = ty.member_at(&indices).ok_or_else(missing)?.0.clone();
                (ExtractValue { aggregate, indices }, member)
            }
            "insertvalue" => {
                let ((aggregate, ty), element) = (self.operand_and_type()?, self.next_operand()?);
                (
                    InsertValue {
                        aggregate,
                        element,
                        indices: self.indices()?,
                    },
                    ty,
                )
            }
            "phi" => self.phi()?,
            "getelementptr" => self.element_pointer()?,
            "alloca" => self.alloca()?,
            "load" | "store" => self.access(opcode == "load")?,
            "atomicrmw" | "cmpxchg" | "fence" => self.atomic(opcode)?,
            _ => return Ok(None),
        }))
    }

    fn indices(&mut self) -> Read<Vec<u32>> {
        let mut indices = Vec::new();
        while self.more_operands() {
            indices.push(self.cursor.number()?);
        }
        Ok(indices)
    }

    fn phi(&mut self) -> Read<Typed> {
        let (ty, mut incoming) = (self.cursor.value_type()?, Vec::new());
        while if incoming.is_empty() {
            self.cursor.peek().text == "["
        } else {
            self.more_operands()
        } {
            self.cursor.expect("[")?;
            let value = self.operand(ty.clone())?;
            self.cursor.expect(",")?;
            incoming.push((value, self.label()?));
            self.cursor.expect("]")?;
        }
        Ok((InstructionKind::Phi(incoming), ty))
    }

    /// Reads the metadata after an instruction, and keeps what bears on values.
    fn attachments(&mut self, instruction: &mut Instruction) -> Read<()> {
        let (cursor, is_access) = (&mut self.cursor, instruction.kind.is_access());
        if is_access {
            self.alias_tags.accesses.push(Vec::new());
        }
        while cursor.eat(",") {
            let name = cursor.take(Kind::Metadata, "metadata")?;
            let wrong = || malformed(name, format!("{} does not hold what it should", name.text));
            if let InstructionKind::Atomic { atomic, .. } = &mut instruction.kind {
                if name.text == "!noalias.addrspace" {
                    let bounds = cursor.metadata_integers()?;
                    let ranges = bounds.chunks_exact(2).map(|b| (b[0] as u32, b[1] as u32));
                    atomic.excluded_spaces = ranges.collect();
                    continue;
                }
                if name.text == "!mmra" && atomic.access == AtomicAccess::Fence {
                    atomic.is_local_only = matches!(
                        &cursor.metadata_strings()?[..],
                        [key, space] if matches!(&**key, "amdgpu-synchronize-as" | "amdgpu-as") && space == "local"
                    );
                    continue;
                }
                if Atomic::HINTS.contains(&name.text) {
                    atomic.hints.insert(name.text.to_owned());
                }
            }
            let attrs = match &mut instruction.kind {
                InstructionKind::Load {
                    attrs, invariant, ..
                } => {
                    *invariant |= name.text == "!invariant.load";
                    Some(attrs)
                }
                InstructionKind::Call { return_attrs, .. } => Some(return_attrs),
                _ => None,
            };
            match (name.text, attrs) {
                ("!fpmath", _) => {
                    let ulps = cursor
                        .metadata_constants()?
                        .first()
                        .and_then(Constant::to_f64);
                    instruction.fpmath =
                        Some(ulps.filter(|ulps| *ulps > 0.0).ok_or_else(wrong)? as f32);
                }
                ("!range", Some(attrs)) => {
                    let bounds = cursor.metadata_integers()?;
                    let ranges = bounds.chunks_exact(2).map(|b| IntRange {
                        start: b[0],
                        end: b[1],
                    });
                    cursor.restrict(attrs, ranges.collect())?;
                }
                ("!align" | "!dereferenceable" | "!nofpclass", Some(attrs)) => {
                    let number = *cursor.metadata_integers()?.first().ok_or_else(wrong)?;
                    match name.text {
                        "!align" => attrs.align = Some(number),
                        "!dereferenceable" => attrs.dereferenceable = Some(number),
                        _ => attrs.nofpclass |= FpClass::from_bits_truncate(number as u16),
                    }
                }
                ("!dereferenceable_or_null", Some(_)) => {
                    let bytes = *cursor.metadata_integers()?.first().ok_or_else(wrong)?;
                    if let Some(result) = instruction.result {
                        let word = format!("dereferenceable_or_null({bytes})");
                        self.function.attrs.promise(result, &[word]);
                    }
                }
                (text @ ("!noundef" | "!nonnull" | "!invariant.load"), Some(attrs)) => {
                    attrs.noundef |= text == "!noundef";
                    attrs.nonnull |= text == "!nonnull";
                    cursor.skip_metadata()?;
                }
                // Ruling out other spaces changes how LLVM compiles atomics only.
                ("!noalias.addrspace", _) => {
                    let bounds = cursor.metadata_integers()?;
                    let has_global = |b: &[u64]| 1u64.wrapping_sub(b[0]) < b[1].wrapping_sub(b[0]);
                    if bounds.chunks_exact(2).any(has_global) {
                        cursor.note_unmodelled(format!("the metadata `{}`", name.text));
                    }
                }
                (text, _) if aliasing::KINDS.contains(&text) => match is_access {
                    true => self.alias_tags.read(cursor, text)?,
                    false if matches!(instruction.kind, InstructionKind::Call { .. }) => {
                        cursor.skip_metadata()?
                    }
                    false => {
                        self.alias_tags.has_others = true;
                        cursor.skip_metadata()?
                    }
                },
                (text, _) => cursor.skip_attachment(text)?,
            }
        }
        Ok(())
    }
}

pub(super) fn opaque(what: impl Into<String>, operands: Vec<Operand>) -> InstructionKind {
    InstructionKind::Opaque {
        what: what.into(),
        operands,
    }
}
