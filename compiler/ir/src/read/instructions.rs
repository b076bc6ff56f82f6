//! Reading instructions and terminators.

use super::Read;
use super::body::Body;
use super::cursor::malformed;
use super::lexer::Kind;
use crate::{
    BinaryOp, BlockId, CastOp, Constant, FastMath, FloatPredicate, FpClass, FunctionAttrs,
    Instruction, InstructionKind, IntFlags, IntPredicate, IntRange, Operand, Terminator, Type,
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
            self.cursor.take(Kind::Metadata, "metadata")?;
            self.cursor.skip_metadata()?;
        }
        Ok(Some(terminator))
    }

    fn next_label(&mut self) -> Read<BlockId> {
        self.cursor.expect(",")?;
        self.cursor.expect("label")?;
        self.label()
    }

    fn next_operand(&mut self) -> Read<Operand> {
        self.cursor.expect(",")?;
        self.typed_operand()
    }

    /// Takes a comma, unless metadata follows it.
    fn more_operands(&mut self) -> bool {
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
        if matches!(self.cursor.peek().text, "tail" | "musttail" | "notail") {
            self.cursor.advance();
        }
        if self.cursor.peek_at(1).text == ":" || self.cursor.peek().text == "}" {
            return Err(malformed(
                self.cursor.peek(),
                "the block before this has no terminator",
            ));
        }
        let opcode = self.cursor.take(Kind::Word, "an instruction")?;
        let (fast_math, int_flags) = self.flags();
        let read = match opcode.text {
            "call" => self.call()?,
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

    fn flags(&mut self) -> (FastMath, IntFlags) {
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

    fn operand_and_type(&mut self) -> Read<(Operand, Type)> {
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

    fn element_pointer(&mut self) -> Read<Typed> {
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

    fn alloca(&mut self) -> Read<Typed> {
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

    fn access(&mut self, is_load: bool) -> Read<Typed> {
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

    fn atomic(&mut self, opcode: &str) -> Read<Typed> {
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

    /// Reads the metadata after an instruction, and keeps what bears on values.
    fn attachments(&mut self, instruction: &mut Instruction) -> Read<()> {
        let cursor = &mut self.cursor;
        while cursor.eat(",") {
            let name = cursor.take(Kind::Metadata, "metadata")?;
            let wrong = || malformed(name, format!("{} does not hold what it should", name.text));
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
                (text, attrs) => {
                    if let Some(attrs) = attrs {
                        attrs.noundef |= text == "!noundef";
                        attrs.nonnull |= text == "!nonnull";
                    }
                    if matches!(
                        text,
                        "!tbaa" | "!noalias" | "!noalias.addrspace" | "!amdgpu.noclobber"
                    ) {
                        self.function.attrs.set(FunctionAttrs::ALIAS_METADATA, true);
                    }
                    cursor.skip_metadata()?;
                }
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
