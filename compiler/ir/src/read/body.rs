//! Reading a function: its header, its blocks, and the names in them.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::aliasing::AliasTags;
use super::attributes::is_linkage;
use super::cursor::{Cursor, malformed};
use super::lexer::{Kind, Token};
use super::types::element_count;
use super::{Failure, Read};
use crate::limits::{MAX_BLOCKS, MAX_OPERATIONS, MAX_PARAMETER_SCALARS};
use crate::{
    Block, BlockId, CallingConv, CastOp, Constant, Function, FunctionAttrs, FunctionBuilder,
    Instruction, InstructionKind, IntFlags, Operand, Param, Terminator, Type, ValueAttrs, ValueId,
};

/// `%"1"` and `%1` are different names.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Name<'o> {
    Number(u32),
    Text(Cow<'o, str>),
}

impl<'o> Name<'o> {
    fn of(token: Token<'o>) -> Self {
        let number = token.text.trim_start_matches('%').parse();
        number.map_or_else(|_| Self::Text(token.name()), Self::Number)
    }

    fn spelling(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.to_string(),
        }
    }
}

/// A name's id, and its first use while it has no definition.
type Scope<'o, Id> = FxHashMap<Name<'o>, (Id, Option<Token<'o>>)>;

pub(super) struct Body<'o> {
    pub cursor: Cursor<'o>,
    pub function: Function,
    pub alias_tags: AliasTags<'o>,
    values: Scope<'o, ValueId>,
    /// Labels are numbered as they are first seen; `positions` has each one's place in the text.
    labels: Scope<'o, BlockId>,
    positions: FxHashMap<BlockId, BlockId>,
    next_number: u32,
    /// The instructions so far, each counted once for every scalar of its result.
    operations: usize,
    /// Globals and constant expressions, as instructions for the start of the entry block.
    hoisted: Vec<Instruction>,
}

pub(super) fn read_function(cursor: Cursor) -> Read<Function> {
    let tokens = &cursor.outline.tokens[cursor.rest.clone()];
    let mut function = FunctionBuilder::new("").function;
    function.blocks.clear();
    let (values, labels, positions, hoisted) = Default::default();
    let mut body = Body {
        cursor,
        function,
        alias_tags: AliasTags::default(),
        values,
        labels,
        positions,
        next_number: 0,
        operations: 0,
        hoisted,
    };
    body.header()?;
    body.cursor.expect("{")?;
    while body.function.blocks.is_empty()
        || !matches!(body.cursor.peek().text, "}" | "uselistorder")
    {
        body.block()?;
    }
    let function = body.finish()?;
    function.verify().map_err(|invalid| {
        let first = tokens.iter().find(|token| token.line == invalid.line);
        malformed(*first.unwrap_or(&tokens[0]), invalid.reason)
    })?;
    Ok(function)
}

impl Cursor<'_> {
    /// Reads from a function's linkage, or a call's convention, up to the result's type.
    pub fn result_prefix(&mut self, attrs: &mut ValueAttrs) -> Read<Result<CallingConv, Failure>> {
        let mut convention = Ok(CallingConv::Default);
        loop {
            self.value_attrs(attrs)?;
            self.address_space()?;
            let (word, next) = (self.peek(), self.peek_at(1));
            if self.at_type() || word.kind != Kind::Word || next.kind == Kind::Global {
                return Ok(convention);
            }
            self.advance();
            self.skip_arguments()?;
            if !is_linkage(word.text) && convention.is_ok() {
                let unknown =
                    || self.unsupported(format!("the convention or attribute `{}`", word.text));
                convention = CallingConv::from_name(word.text).ok_or_else(unknown);
            }
        }
    }
}

impl<'o> Body<'o> {
    fn header(&mut self) -> Read<()> {
        let (cursor, function) = (&mut self.cursor, &mut self.function);
        function.line = cursor.advance().line;
        function.calling_conv = cursor.result_prefix(&mut function.return_attrs)??;
        cursor.note_promises("a result");
        function.return_type = cursor.result_type()?;
        function.name = cursor
            .take(Kind::Global, "the function's name")?
            .name()
            .into_owned();
        cursor.expect("(")?;
        let (mut scalars, mut promises) = (0, Vec::new());
        while self
            .cursor
            .list_continues(")", self.function.params.is_empty())?
        {
            if self.cursor.eat("...") {
                return Err(self.cursor.unsupported("variable arguments"));
            }
            let (ty, mut attrs) = (self.cursor.value_type()?, ValueAttrs::default());
            scalars += element_count(&ty).max(1);
            if scalars > MAX_PARAMETER_SCALARS {
                let reason = format!("parameters of more than {MAX_PARAMETER_SCALARS} scalars");
                return Err(self.cursor.unsupported(reason));
            }
            self.cursor.value_attrs(&mut attrs)?;
            let name = match self.cursor.peek().kind {
                Kind::Local => Some(self.cursor.advance()),
                Kind::Word => {
                    let word = self.cursor.advance().text;
                    return Err(self.cursor.unsupported(format!("the attribute `{word}`")));
                }
                _ => None,
            };
            let value = self.define(name, ty)?;
            self.function.params.push(Param { value, attrs });
            promises.push((value, std::mem::take(&mut self.cursor.promises)));
        }
        self.function.attrs = self.cursor.function_attrs()?;
        for (value, words) in promises {
            self.function.attrs.promise(value, &words);
        }
        Ok(())
    }

    /// The name that a definition gets: its own, or the next number.
    fn new_name(&mut self, token: Option<Token<'o>>) -> Name<'o> {
        let name = token.map_or(Name::Number(self.next_number), Name::of);
        if let Name::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        name
    }

    pub fn define(&mut self, token: Option<Token<'o>>, ty: Type) -> Read<ValueId> {
        let (name, place) = (
            self.new_name(token),
            token.unwrap_or(self.cursor.previous()),
        );
        let known = self.values.contains_key(&name);
        let id = self.value(name.clone(), place, ty)?;
        match self.values.insert(name.clone(), (id, None)) {
            Some((_, None)) if known => Err(malformed(
                place,
                format!("%{} is defined twice", name.spelling()),
            )),
            _ => Ok(id),
        }
    }

    fn value(&mut self, name: Name<'o>, place: Token<'o>, ty: Type) -> Read<ValueId> {
        let Some(&(id, _)) = self.values.get(&name) else {
            let id = self.function.add_value(ty, name.spelling());
            self.values.insert(name, (id, Some(place)));
            return Ok(id);
        };
        match self.function.value_type(id) {
            other if *other == ty => Ok(id),
            other => Err(malformed(
                place,
                format!("%{} is {ty} here, but {other} elsewhere", name.spelling()),
            )),
        }
    }

    /// Takes a local name, and gives its value if that has been seen.
    pub fn known_value(&mut self) -> Option<Operand> {
        self.values
            .get(&Name::of(self.cursor.advance()))
            .map(|known| known.0.into())
    }

    pub fn typed_operand(&mut self) -> Read<Operand> {
        let ty = self.cursor.value_type()?;
        self.operand(ty)
    }

    pub fn operand(&mut self, ty: Type) -> Read<Operand> {
        let token = self.cursor.peek();
        if token.kind == Kind::Local {
            self.cursor.advance();
            return Ok(self.value(Name::of(token), token, ty)?.into());
        }
        if let (Type::Int(bits @ 65..=128), Ok(value)) = (&ty, token.text.parse::<i128>())
            && u64::try_from(value).is_err()
        {
            self.cursor.advance();
            return Ok(self.wide_constant(*bits, value, token.line));
        }
        if token.kind != Kind::Global && !self.cursor.at_expression() {
            return Ok(self.cursor.constant(&ty)?.into());
        }
        self.cursor.advance();
        let opaque = |what| InstructionKind::Opaque {
            what,
            operands: Vec::new(),
        };
        let mut int_flags = IntFlags::empty();
        let kind = if token.kind == Kind::Global {
            match self.cursor.global(&token.name()) {
                Some(global) => InstructionKind::Address(global),
                None => opaque(format!("address of @{}", token.name())),
            }
        } else if token.text == "getelementptr" && {
            int_flags = self.flags().1;
            self.cursor.peek().text == "("
        } {
            self.cursor.enter()?;
            self.cursor.expect("(")?;
            let (kind, _) = self.element_pointer()?;
            self.cursor.expect(")")?;
            self.cursor.leave();
            kind
        } else if let Some(op) = CastOp::from_name(token.text) {
            self.cursor.enter()?;
            self.cursor.expect("(")?;
            let value = self.typed_operand()?;
            self.cursor.expect("to")?;
            self.cursor.value_type()?;
            self.cursor.expect(")")?;
            self.cursor.leave();
            let source = value.as_constant().filter(|_| op == CastOp::Bitcast);
            if let Some(folded) = source.and_then(|source| source.bitcast(&ty)) {
                return Ok(folded.into());
            }
            InstructionKind::Cast { op, value }
        } else {
            while self.cursor.peek().kind == Kind::Word {
                if self.cursor.advance().text == "inrange" {
                    self.cursor.skip_arguments()?;
                }
            }
            self.cursor.skip()?;
            opaque(format!("constant expression `{}`", token.text))
        };
        Ok(self.hoist(ty, kind, int_flags, token.line))
    }

    fn hoist(&mut self, ty: Type, kind: InstructionKind, flags: IntFlags, line: u32) -> Operand {
        let id = self.function.add_value(ty, "");
        self.hoisted.push(Instruction {
            line,
            int_flags: flags & kind.allowed_int_flags(),
            ..Instruction::new(Some(id), kind)
        });
        id.into()
    }

    /// An integer that a [`Constant`] cannot hold, as a cast of its two halves.
    fn wide_constant(&mut self, bits: u32, value: i128, line: u32) -> Operand {
        let halves = [value, value >> 64].map(|half| Constant::Int(64, half as u64));
        let pair = Constant::Aggregate(Type::vector(2, Type::Int(64)), halves.into());
        let mut cast = |op, value, bits| {
            let kind = InstructionKind::Cast { op, value };
            self.hoist(Type::Int(bits), kind, IntFlags::empty(), line)
        };
        match cast(CastOp::Bitcast, pair.into(), 128) {
            whole if bits == 128 => whole,
            whole => cast(CastOp::Trunc, whole, bits),
        }
    }

    fn label_id(&mut self, name: Name<'o>, place: Token<'o>) -> BlockId {
        let next = BlockId(self.labels.len() as u32);
        self.labels.entry(name).or_insert((next, Some(place))).0
    }

    /// A reference to a block, without the word `label`.
    pub fn label(&mut self) -> Read<BlockId> {
        let token = self.cursor.take(Kind::Local, "a label")?;
        Ok(self.label_id(Name::of(token), token))
    }

    fn block(&mut self) -> Read<()> {
        if self.function.blocks.len() >= MAX_BLOCKS {
            return Err(self
                .cursor
                .unsupported(format!("more than {MAX_BLOCKS} blocks")));
        }
        let start = self.cursor.peek();
        let name = match self.cursor.peek_at(1).text {
            ":" => {
                self.cursor.rest.start += 2;
                self.new_name(Some(start))
            }
            _ => self.new_name(None),
        };
        let (id, mut block) = (
            self.label_id(name.clone(), start),
            Block::new(name.spelling()),
        );
        self.labels.insert(name, (id, None));
        if self
            .positions
            .insert(id, BlockId(self.function.blocks.len() as u32))
            .is_some()
        {
            return Err(malformed(
                start,
                format!("the label {} is defined twice", block.name),
            ));
        }
        loop {
            block.terminator_line = self.cursor.peek().line;
            if let Some(terminator) = self.terminator()? {
                block.terminator = terminator;
                self.function.blocks.push(block);
                return Ok(());
            }
            let Some(instruction) = self.instruction()? else {
                continue;
            };
            self.operations += element_count(self.function.result_type(&instruction)).max(1);
            if self.operations > MAX_OPERATIONS {
                let reason = format!("more than {MAX_OPERATIONS} scalar operations");
                return Err(self.cursor.unsupported(reason));
            }
            block.instructions.push(instruction);
        }
    }

    fn finish(mut self) -> Read<Function> {
        let uses = self
            .values
            .values()
            .map(|v| v.1)
            .chain(self.labels.values().map(|l| l.1));
        if let Some(token) = uses.flatten().min_by_key(|token| token.offset) {
            return Err(malformed(token, format!("{} is not defined", token.text)));
        }
        let notes = [
            (FunctionAttrs::UNMODELLED, self.cursor.unmodelled.take()),
            (FunctionAttrs::ALIAS_METADATA, self.alias_tags.spelling()),
        ];
        for (key, note) in notes {
            if let Some(note) = note {
                self.function.attrs.set(key, note);
            }
        }
        let place = |id: &mut BlockId| *id = self.positions[id];
        for block in &mut self.function.blocks {
            for instruction in &mut block.instructions {
                if let InstructionKind::Phi(incoming) = &mut instruction.kind {
                    incoming.iter_mut().for_each(|edge| place(&mut edge.1));
                }
            }
            match &mut block.terminator {
                Terminator::Br(target) => place(target),
                Terminator::CondBr {
                    if_true, if_false, ..
                } => [if_true, if_false].into_iter().for_each(place),
                Terminator::Switch { default, cases, .. } => {
                    cases
                        .iter_mut()
                        .map(|case| &mut case.1)
                        .chain([default])
                        .for_each(place);
                }
                Terminator::Ret(_) | Terminator::Unreachable => {}
            }
        }
        self.function.blocks[0]
            .instructions
            .splice(0..0, self.hoisted);
        Ok(self.function)
    }
}
