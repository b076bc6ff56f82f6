//! The assembler's constant expressions, as kernel descriptors use them.
//!
//! Operators bind as in `llvm-mc` for ELF, which is not as in C: `|`, `&` and `^` bind tighter than
//! `+`. Whatever is not listed here has no value, and the caller refuses it.

use std::collections::HashMap;

use super::parse::integer;

/// The text that each symbol is set to, or `None` for one that is set more than once.
pub(super) type Symbols<'a> = HashMap<&'a str, Option<&'a str>>;

/// How many operands one evaluation may visit. This also ends a circle of symbols.
const MOST_OPERANDS: u32 = 400;

type Operator = (&'static str, u8, fn(i64, i64) -> Option<i64>);

/// Each operator with its precedence. A shift to the right is logical.
#[rustfmt::skip]
const OPERATORS: [Operator; 10] = [
    ("+", 1, i64::checked_add), ("-", 1, i64::checked_sub),
    ("|", 2, |a, b| Some(a | b)), ("&", 2, |a, b| Some(a & b)), ("^", 2, |a, b| Some(a ^ b)),
    ("*", 3, i64::checked_mul), ("/", 3, i64::checked_div), ("%", 3, i64::checked_rem),
    ("<<", 3, |a, b| a.checked_shl(b.try_into().ok()?)),
    (">>", 3, |a, b| Some((a as u64).checked_shr(b.try_into().ok()?)? as i64)),
];

pub(super) fn evaluate(text: &str, symbols: &Symbols) -> Option<i64> {
    let mut reader = Reader {
        rest: "",
        symbols,
        fuel: MOST_OPERANDS,
    };
    reader.whole(text)
}

struct Reader<'a> {
    rest: &'a str,
    symbols: &'a Symbols<'a>,
    fuel: u32,
}

impl<'a> Reader<'a> {
    fn whole(&mut self, text: &'a str) -> Option<i64> {
        let outer = std::mem::replace(&mut self.rest, text);
        let value = self.binary(0).filter(|_| self.rest.trim().is_empty());
        self.rest = outer;
        value
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        rest.inspect(|&rest| self.rest = rest).is_some()
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn binary(&mut self, floor: u8) -> Option<i64> {
        let mut value = self.operand()?;
        while let Some((_, precedence, apply)) = (OPERATORS.into_iter())
            .find(|&(token, precedence, _)| precedence > floor && self.eat(token))
        {
            value = apply(value, self.binary(precedence)?)?;
        }
        Some(value)
    }

    fn operand(&mut self) -> Option<i64> {
        self.fuel = self.fuel.checked_sub(1)?;
        if self.eat("(") {
            return self.binary(0).filter(|_| self.eat(")"));
        } else if self.eat("-") {
            return self.operand()?.checked_neg();
        } else if self.eat("~") {
            return Some(!self.operand()?);
        }
        let text = self.rest.trim_start();
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"_.$".contains(c));
        let word;
        (word, self.rest) = text.split_at(end.unwrap_or(text.len()));
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            return integer(word);
        }
        if !self.eat("(") {
            return self.whole((*self.symbols.get(word)?)?);
        }
        let mut arguments = vec![self.binary(0)?];
        while self.eat(",") {
            arguments.push(self.binary(0)?);
        }
        call(word, &arguments).filter(|_| self.eat(")"))
    }
}

/// AMDGPU's own functions, as far as they are the same on every processor.
fn call(name: &str, arguments: &[i64]) -> Option<i64> {
    match (name, arguments) {
        ("max", _) => arguments.iter().copied().max(),
        ("or", _) => arguments.iter().copied().reduce(|a, b| a | b),
        ("alignto", &[value, step]) if value >= 0 && step > 0 => {
            (value.checked_add(step - 1)? / step).checked_mul(step)
        }
        ("totalnumvgprs", &[0, vgprs]) => Some(vgprs),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::{Symbols, evaluate};

    #[test]
    fn expressions_have_the_assemblers_values_or_none() {
        let symbols = Symbols::from([("k.n", Some("2+3")), ("twice", None), ("o", Some("o"))]);
        for (text, value) in [
            ("1 + 1 | 1", Some(2)),
            ("9-2-3", Some(4)),
            ("1 | 1 << 2", Some(5)),
            ("k.n*2", Some(10)),
            ("((alignto(max(1, k.n), 4)/4)-1)&~65536", Some(1)),
            ("1/0", None),
            ("1 || 2", None),
            ("(1", None),
            ("twice", None),
            ("o", None),
            ("", None),
        ] {
            assert_eq!(evaluate(text, &symbols), value, "{text}");
        }
    }
}
