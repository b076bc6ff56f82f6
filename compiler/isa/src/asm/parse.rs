//! Reads one instruction.

use std::borrow::Cow;
use std::str::FromStr;

use super::{
    Half, Instruction, ItemKind, Modifier, ModifierValue, Operand, OperandKind, Register,
    RegisterFile, SpecialRegister,
};

/// Why a line is not an instruction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SyntaxError(String);

type Parsed<T> = Result<T, SyntaxError>;

fn fail<T>(reason: impl Into<String>) -> Parsed<T> {
    Err(SyntaxError(reason.into()))
}

/// Instructions whose whole operand text is a list of `name(value)` fields.
const FIELD_LISTS: [&str; 4] = ["s_waitcnt", "s_delay_alu", "s_waitcnt_depctr", "s_wait_alu"];

/// Flags that can stand where a symbol could, as in `buffer_wbl2 sc1`.
const CACHE_FLAGS: [&str; 7] = ["glc", "slc", "dlc", "sc0", "sc1", "nt", "gds"];

impl FromStr for Instruction {
    type Err = SyntaxError;

    /// Reads one instruction, with no label and no comment.
    fn from_str(text: &str) -> Parsed<Self> {
        let text = without_block_comments(text);
        let text = text.trim();
        let (mnemonic, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        if !mnemonic.starts_with(|c: char| c.is_ascii_alphabetic()) || !is_word(mnemonic) {
            return fail(format!("`{mnemonic}` is not a mnemonic"));
        }
        let mut instruction = Instruction::new(&mnemonic.to_ascii_lowercase(), []);
        let has_fields = FIELD_LISTS.contains(&instruction.mnemonic.as_str()) && rest.contains('(');
        for (token, follows_comma) in tokens(rest)? {
            if has_fields {
                for field in token.split(['&', '|']).filter(|field| !field.is_empty()) {
                    instruction.modifiers.push(modifier(field)?);
                }
            } else if is_modifier(&token) || !instruction.modifiers.is_empty() {
                instruction.modifiers.push(modifier(&token)?);
            } else if let Some(list) =
                enclosed(&token, "[", ']').filter(|_| instruction.mnemonic.starts_with("image_"))
            {
                // An image's address may be a list of registers.
                for (register, _) in tokens(list)? {
                    instruction.operands.push(operand(&register)?);
                }
            } else {
                let operand = operand(&token)?;
                if !follows_comma && ends_operands(&instruction, &operand, &token) {
                    instruction.modifiers.push(modifier(&token)?);
                } else {
                    instruction.operands.push(operand);
                }
            }
        }
        Ok(instruction)
    }
}

/// Where banks of VGPRs are in use, llc names the true register in a comment: `v68 /*v324*/`.
fn without_block_comments(text: &str) -> Cow<'_, str> {
    let mut pieces = text.split("/*");
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first.into(), |kept: Cow<str>, piece| {
        match piece.split_once("*/") {
            Some((_, after)) => format!("{}{after}", kept.trim_end()).into(),
            None => format!("{kept}/*{piece}").into(),
        }
    })
}

/// A bare word is a flag unless it is the first operand or follows a comma.
fn ends_operands(instruction: &Instruction, operand: &Operand, token: &str) -> bool {
    matches!(operand.kind, OperandKind::Symbol(_))
        && is_word(token)
        && !instruction.operands.is_empty()
}

/// Reads an instruction or a dual pair.
pub(super) fn instruction_line(text: &str) -> Parsed<ItemKind> {
    Ok(match text.split_once("::") {
        Some((x, y)) => ItemKind::Dual(Box::new([x.parse()?, y.parse()?])),
        None => ItemKind::Instruction(text.parse()?),
    })
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
}

/// Splits at commas and blanks outside brackets, and drops the blanks inside them. Each token
/// comes with whether it follows a comma.
fn tokens(text: &str) -> Parsed<Vec<(String, bool)>> {
    const MOST_TOKENS: usize = 64;
    const DEEPEST: u32 = 4;
    let mut tokens = vec![(String::new(), false)];
    let mut depth = 0;
    for c in text.chars() {
        match c {
            '(' | '[' if depth == DEEPEST => return fail("brackets nest too deeply"),
            '(' | '[' => depth += 1,
            ')' | ']' if depth == 0 => return fail(format!("`{c}` closes nothing")),
            ')' | ']' => depth -= 1,
            _ => {}
        }
        let (token, follows_comma) = tokens.last_mut().expect("the list starts with one token");
        if depth > 0 || !(c == ',' || c.is_whitespace()) {
            token.extend(Some(c).filter(|c| !c.is_whitespace()));
        } else if token.is_empty() {
            *follows_comma |= c == ',';
        } else {
            tokens.push((String::new(), c == ','));
        }
        if tokens.len() > MOST_TOKENS {
            return fail("too many operands");
        }
    }
    if depth > 0 {
        return fail("a bracket is not closed");
    }
    tokens.retain(|(token, _)| !token.is_empty());
    Ok(tokens)
}

fn is_modifier(token: &str) -> bool {
    token == "clamp"
        || CACHE_FLAGS.contains(&token)
        || token.split_once(':').is_some_and(|(name, _)| is_word(name))
}

fn enclosed<'a>(text: &'a str, open: &str, close: char) -> Option<&'a str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

fn call(token: &str) -> Option<(&str, &str)> {
    let (name, arguments) = token.strip_suffix(')')?.split_once('(')?;
    is_word(name).then_some((name, arguments))
}

fn modifier(token: &str) -> Parsed<Modifier> {
    let (name, value) = if let Some((name, value)) = token.split_once(':') {
        let list =
            enclosed(value, "[", ']').and_then(|list| list.split(',').map(integer).collect());
        let value = (integer(value).map(ModifierValue::Integer))
            .or(list.map(ModifierValue::List))
            .unwrap_or_else(|| ModifierValue::Identifier(value.to_owned()));
        (name, value)
    } else if let Some((name, argument)) = call(token) {
        (name, ModifierValue::Call(argument.to_owned()))
    } else {
        (token, ModifierValue::Flag)
    };
    if !is_word(name) || !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return fail(format!("`{token}` is not a modifier"));
    }
    let name = name.to_owned();
    Ok(Modifier { name, value })
}

/// An integer in the assembler's notations. Values from 2^63 wrap, as they do there.
pub(crate) fn integer(text: &str) -> Option<i64> {
    let magnitude = text.strip_prefix('-').unwrap_or(text);
    let (digits, radix) = match magnitude.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&magnitude[2..], 16),
        [b'0', b'b' | b'B', ..] => (&magnitude[2..], 2),
        [b'0', _, ..] => (&magnitude[1..], 8),
        _ => (magnitude, 10),
    };
    let value = u64::from_str_radix(digits, radix)
        .ok()
        .filter(|_| is_word(digits))? as i64;
    Some(if text.starts_with('-') {
        value.wrapping_neg()
    } else {
        value
    })
}

fn starts_as_number(text: &str) -> bool {
    let text = text.strip_prefix('-').unwrap_or(text);
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn operand(token: &str) -> Parsed<Operand> {
    if let Some(inner) = enclosed(token, "sext(", ')') {
        return Ok(Operand {
            sext: true,
            ..operand_kind(inner)?.into()
        });
    }
    let minus = token.strip_prefix('-').filter(|_| !starts_as_number(token));
    let negated = minus.or(enclosed(token, "neg(", ')'));
    let text = negated.unwrap_or(token);
    let absolute = enclosed(text, "|", '|').or(enclosed(text, "abs(", ')'));
    Ok(Operand {
        kind: operand_kind(absolute.unwrap_or(text))?,
        neg: negated.is_some(),
        abs: absolute.is_some(),
        sext: false,
    })
}

fn operand_kind(text: &str) -> Parsed<OperandKind> {
    if starts_as_number(text) {
        let float = text.parse().ok().filter(|value: &f64| value.is_finite());
        return match (integer(text), float) {
            (Some(value), _) => Ok(OperandKind::Integer(value)),
            (_, Some(value)) if text.contains(['.', 'e', 'E']) => Ok(OperandKind::Float(value)),
            _ => fail(format!("`{text}` is not a number")),
        };
    }
    if let Some(register) = register(text)? {
        return Ok(OperandKind::Register(register));
    }
    if let Some(register) = SpecialRegister::from_name(text) {
        return Ok(OperandKind::Special(register));
    }
    if let Some(attribute) = attribute(text) {
        return Ok(attribute);
    }
    match call(text) {
        // `lit` only forces the encoding: the value is the same.
        Some(("lit", value)) if starts_as_number(value) => operand_kind(value),
        Some((name, arguments)) => {
            let arguments = tokens(arguments)?;
            let arguments = arguments.iter().map(|(argument, _)| operand_kind(argument));
            Ok(OperandKind::Call {
                name: name.to_owned(),
                arguments: arguments.collect::<Parsed<_>>()?,
            })
        }
        None if text == "off" => Ok(OperandKind::Off),
        None if text.starts_with(|c: char| c.is_alphabetic() || "_.$\"".contains(c))
            && !text.contains(['[', '{', '|']) =>
        {
            Ok(OperandKind::Symbol(text.to_owned()))
        }
        None => fail(format!("`{text}` is not an operand")),
    }
}

fn attribute(text: &str) -> Option<OperandKind> {
    let (index, channel) = text.strip_prefix("attr")?.split_once('.')?;
    Some(OperandKind::Attribute {
        index: index.parse().ok()?,
        channel: ["x", "y", "z", "w"]
            .iter()
            .position(|&name| name == channel)? as u8,
    })
}

/// `Ok(None)` if the text does not have the shape of a numbered register.
fn register(text: &str) -> Parsed<Option<Register>> {
    use RegisterFile::{Accumulator, Scalar, Trap, Vector};
    let files = [(Vector, 256), (Scalar, 106), (Accumulator, 256), (Trap, 16)];
    let Some((file, size, rest)) = files
        .into_iter()
        .find_map(|(file, size)| Some((file, size, text.strip_prefix(file.prefix())?)))
    else {
        return Ok(None);
    };
    let (rest, half) = match rest.rsplit_once('.') {
        Some((rest, "l")) => (rest, Some(Half::Low)),
        Some((rest, "h")) => (rest, Some(Half::High)),
        _ => (rest, None),
    };
    let range = enclosed(rest, "[", ']');
    let (first, last) = range.map_or((rest, rest), |range| {
        range.split_once(':').unwrap_or((range, range))
    });
    let (Ok(first), Ok(last)) = (first.parse::<u64>(), last.parse::<u64>()) else {
        return Ok(None);
    };
    if first > last || last >= size || half.is_some() && first != last {
        return fail(format!("there is no register `{text}`"));
    }
    let (index, count) = (first as u16, (last - first + 1) as u16);
    Ok(Some(Register {
        file,
        index,
        count,
        half,
    }))
}
