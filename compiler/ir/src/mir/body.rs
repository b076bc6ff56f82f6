//! Reading the body of a machine function.

use super::file::Line;
use super::{Block, Body, Instruction, Operand, Register};
use crate::limits::{MAX_ELEMENTS, MAX_INT_BITS};
use crate::read::float::{self, Literal};
use crate::{Constant, FloatKind, FloatPredicate, IntPredicate, ParseError, Type, read};

const REGISTER_FLAGS: [&str; 10] = [
    "implicit",
    "implicit-def",
    "def",
    "dead",
    "killed",
    "undef",
    "internal",
    "early-clobber",
    "debug-use",
    "renamable",
];

/// Instruction flags with no bearing on values.
const IGNORED_FLAGS: [&str; 5] = [
    "nofpexcept",
    "frame-setup",
    "frame-destroy",
    "unpredictable",
    "noconvergent",
];

/// Reads a bare body, such as one recovered from CHECK lines. `bb.0:` may be left out.
/// The first line of `text` gets the number `first_line`.
pub fn parse_body(text: &str, first_line: u32) -> Result<Body, ParseError> {
    parse_lines((first_line..).zip(read::admit(text)?.lines()))
}

pub(super) fn parse_lines<'s>(lines: impl Iterator<Item = Line<'s>>) -> Result<Body, ParseError> {
    let mut body = Body::default();
    for (line, written) in lines {
        body.read_line(without_comments(written).trim(), line)
            .map_err(|message| {
                let column = written.chars().take_while(|c| c.is_whitespace()).count() as u32 + 1;
                ParseError {
                    line,
                    column,
                    message,
                }
            })?;
    }
    Ok(body)
}

/// The offsets of the characters that are outside quotes, with their depth in brackets.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, char, i32)> {
    let (mut quoted, mut depth) = (false, 0);
    text.char_indices().filter_map(move |(offset, character)| {
        quoted ^= character == '"';
        if !quoted {
            depth += i32::from("(<".contains(character)) - i32::from(")>".contains(character));
        }
        (!quoted).then_some((offset, character, depth))
    })
}

fn without_comments(line: &str) -> String {
    let end = unquoted(line)
        .find(|found| found.1 == ';')
        .map_or(line.len(), |found| found.0);
    let mut parts = line[..end].split("/*");
    let first = parts.next().into_iter();
    first
        .chain(parts.map(|part| part.split_once("*/").map_or("", |split| split.1)))
        .collect()
}

/// The parts between the separators that are outside quotes and brackets.
fn split_outside(text: &str, separator: char) -> Vec<&str> {
    let ends = unquoted(text).filter(|&(_, character, depth)| character == separator && depth == 0);
    let mut start = 0;
    let part = |end: usize| text[std::mem::replace(&mut start, end + 1)..end].trim();
    ends.map(|found| found.0)
        .chain([text.len()])
        .map(part)
        .collect()
}

fn argument<'s>(text: &'s str, function: &str) -> Option<&'s str> {
    text.strip_prefix(function)?
        .strip_prefix('(')?
        .strip_suffix(')')
}

fn low_level_type(text: &str) -> Option<Type> {
    let scalar = |text: &str| {
        let (letters, digits) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        match (letters, digits.parse().ok()?) {
            ("s" | "i", bits @ 1..=MAX_INT_BITS) => Some(Type::Int(bits)),
            ("p", space) => Some(Type::Ptr(space)),
            ("bf", 16) => Some(Type::BF16),
            ("f", bits) => float_of_width(bits).map(Type::Float),
            _ => None,
        }
    };
    let Some(inside) = text.strip_prefix('<') else {
        return scalar(text);
    };
    let (lanes, element) = inside.strip_suffix('>')?.split_once('x')?;
    let lanes = lanes
        .trim()
        .parse()
        .ok()
        .filter(|lanes| (1..=MAX_ELEMENTS).contains(lanes))?;
    Some(Type::vector(lanes, scalar(element.trim())?))
}

/// The format that a float operation on an untyped scalar of this width has.
pub(super) fn float_of_width(bits: u32) -> Option<FloatKind> {
    FloatKind::ALL
        .iter()
        .copied()
        .find(|kind| kind.bits() == bits)
}

fn constant(text: &str) -> Option<Constant> {
    let (ty, value) = text.split_once(' ')?;
    if let Some(kind) = FloatKind::from_name(ty) {
        let (Literal::Common(bits) | Literal::Newer(bits)) = float::parse(kind, value.trim())?;
        return Some(Constant::Float(kind, bits));
    }
    let bits = ty
        .strip_prefix('i')?
        .parse()
        .ok()
        .filter(|bits| (1..=MAX_INT_BITS).contains(bits))?;
    let value: i128 = value
        .trim()
        .parse::<bool>()
        .map(i128::from)
        .or(value.trim().parse())
        .ok()?;
    (bits <= 64 || u64::try_from(value).is_ok()).then(|| Constant::int(bits, value as u64))
}

/// An operand that is not a register; `None` if it is of no known form.
fn plain_operand(text: &str) -> Option<Operand> {
    let block = || text.strip_prefix("%bb.")?.split('.').next()?.parse().ok();
    let mask = || {
        let lane = |lane: &str| {
            if lane == "undef" {
                Some(None)
            } else {
                lane.parse().ok().map(Some)
            }
        };
        argument(text, "shufflemask")?
            .split(',')
            .map(str::trim)
            .map(lane)
            .collect::<Option<_>>()
    };
    let number = text
        .parse()
        .ok()
        .or_else(|| text.parse::<u64>().ok().map(|n| n as i64));
    (number.map(Operand::Immediate))
        .or_else(|| constant(text).map(Operand::Constant))
        .or_else(|| {
            Some(Operand::Intrinsic(
                argument(text, "intrinsic")?.strip_prefix('@')?.to_owned(),
            ))
        })
        .or_else(|| IntPredicate::from_name(argument(text, "intpred")?).map(Operand::IntPredicate))
        .or_else(|| {
            FloatPredicate::from_name(argument(text, "floatpred")?).map(Operand::FloatPredicate)
        })
        .or_else(|| {
            Some(Operand::SubregisterIndex(
                text.strip_prefix("%subreg.")?.to_owned(),
            ))
        })
        .or_else(|| block().map(Operand::Block))
        .or_else(|| mask().map(Operand::ShuffleMask))
}

impl Instruction {
    /// The type that its memory operand says it stores.
    pub(super) fn stored_type(&self) -> Option<Type> {
        self.accessed_type("store (")
    }

    /// The same for a load.
    pub(super) fn loaded_type(&self) -> Option<Type> {
        self.accessed_type("load (")
    }

    fn accessed_type(&self, opening: &str) -> Option<Type> {
        let (_, memory) = self.text.split_once("::")?;
        low_level_type(memory.split_once(opening)?.1.split_once(')')?.0)
    }
}

impl Body {
    fn read_line(&mut self, text: &str, line: u32) -> Result<(), String> {
        if matches!(text, "" | "}") || text.starts_with("successors:") {
            return Ok(());
        }
        if let Some(label) = text.strip_prefix("bb.") {
            let number = label
                .split(['.', ' ', ':'])
                .next()
                .and_then(|n| n.parse().ok());
            let number = number.ok_or("expected a block's number")?;
            self.blocks.push(Block {
                number,
                ..Block::default()
            });
            return Ok(());
        }
        let mut block = self.blocks.pop().unwrap_or_default();
        if let Some(list) = text.strip_prefix("liveins:") {
            for name in list
                .split(',')
                .map(str::trim)
                .filter(|name| !name.is_empty())
            {
                // A lane mask may follow the name.
                let register = self.register(name.split(':').next().unwrap_or(name))?;
                block
                    .live_ins
                    .push(register.ok_or("expected a register")?.0);
            }
        } else {
            let instruction = self.instruction(text, line)?;
            if !instruction.opcode.starts_with("DBG_") {
                block.instructions.push(instruction);
            }
        }
        self.blocks.push(block);
        Ok(())
    }

    fn instruction(&mut self, text: &str, line: u32) -> Result<Instruction, String> {
        let mut instruction = Instruction {
            text: text.to_owned(),
            line,
            ..Default::default()
        };
        let code = text
            .split(" ::")
            .next()
            .unwrap_or(text)
            .trim_end_matches([' ', '{']);
        let mut rest = match split_outside(code, '=')[..] {
            [operation] => operation,
            [defs, operation] => {
                for def in split_outside(defs, ',') {
                    instruction.defs.push(
                        self.register(def)?
                            .ok_or("expected a register before `=`")?
                            .0,
                    );
                }
                operation
            }
            _ => return Err("more than one `=`".to_owned()),
        };
        while instruction.opcode.is_empty() {
            let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            rest = after.trim_start();
            match (read::flag(word), read::flag(word)) {
                (Some(flag), _) => instruction.fast_math |= flag,
                (_, Some(flag)) => instruction.int_flags |= flag,
                _ if IGNORED_FLAGS.contains(&word) => {}
                _ if word.starts_with(|c: char| c.is_ascii_uppercase()) && is_name(word) => {
                    instruction.opcode = word.to_owned();
                }
                _ => return Err(format!("expected an opcode, found `{word}`")),
            }
        }
        for operand in split_outside(rest, ',')
            .into_iter()
            .filter(|_| !rest.is_empty())
        {
            if operand.starts_with("debug-location") || operand.starts_with("debug-instr-number") {
                continue;
            }
            match self.register(operand)? {
                Some((register, "implicit")) => instruction.implicit_uses.push(register),
                Some((register, "implicit-def")) => instruction.implicit_defs.push(register),
                Some((register, _)) => instruction.operands.push(Operand::Register(register)),
                None if operand.is_empty() => return Err("expected an operand".to_owned()),
                None => instruction.operands.push(
                    plain_operand(operand).unwrap_or_else(|| Operand::Other(operand.to_owned())),
                ),
            }
        }
        Ok(instruction)
    }

    /// A register and its first flag, if `text` is one. Records its class and type.
    fn register<'s>(&mut self, text: &'s str) -> Result<Option<(Register, &'s str)>, String> {
        let Some(sigil) = text.find(['%', '$']) else {
            return Ok(None);
        };
        let flags: Vec<_> = text[..sigil].split_whitespace().collect();
        let (head, suffix) = text[sigil + 1..]
            .split_once('(')
            .unwrap_or((&text[sigil + 1..], ""));
        let (head, class) = head.split_once(':').unwrap_or((head, "_"));
        let (name, subregister) = head
            .trim()
            .split_once('.')
            .map_or((head.trim(), None), |(n, s)| (n, Some(s)));
        let objects = [
            "bb",
            "subreg",
            "stack",
            "fixed-stack",
            "const",
            "ir",
            "ir-block",
            "jump-table",
        ];
        if flags.iter().any(|flag| !REGISTER_FLAGS.contains(flag))
            || subregister.is_some() && objects.contains(&name)
        {
            return Ok(None);
        }
        if !is_name(name) || !subregister.is_none_or(is_name) || !is_name(class.trim()) {
            return Err(format!("`{text}` is not a register"));
        }
        let is_physical = text[sigil..].starts_with('$');
        if !is_physical {
            let known = self.registers.entry(name.to_owned()).or_default();
            if class.trim() != "_" {
                known.class = Some(class.trim().to_owned());
            }
            let groups = suffix.split(['(', ')']).map(str::trim);
            for group in groups.filter(|group| !group.is_empty() && !group.starts_with("tied-def"))
            {
                let ty = low_level_type(group).ok_or_else(|| format!("`{group}` is not a type"))?;
                if *known.ty.get_or_insert(ty.clone()) != ty {
                    return Err(format!("%{name} has two types"));
                }
            }
        }
        let (name, subregister) = (name.to_owned(), subregister.map(str::to_owned));
        let register = Register {
            name,
            is_physical,
            subregister,
            is_undef: flags.contains(&"undef"),
        };
        Ok(Some((register, flags.first().copied().unwrap_or(""))))
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
