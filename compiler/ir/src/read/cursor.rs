//! A position in the tokens, and the steps that every part of the reader takes.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token};
use super::outline::Outline;
use super::{Failure, Read};
use crate::{Callee, Global, Unsupported, limits};

/// What is gathered over all the functions of a file.
#[derive(Default)]
pub(super) struct Tally {
    pub newer_syntax: Cell<bool>,
    /// The elements that references and short forms have expanded to.
    pub expansion: Cell<usize>,
    /// The definitions that calls lead to, by position. One that is being read, or that cannot be,
    /// is `None`.
    pub callees: RefCell<FxHashMap<usize, Option<Callee>>>,
    /// How many of them are being read.
    pub call_depth: Cell<u32>,
    pub globals: RefCell<FxHashMap<String, Option<Arc<Global>>>>,
}

pub(super) struct Cursor<'o> {
    pub outline: &'o Outline<'o>,
    pub tally: &'o Tally,
    /// The tokens that are still to be read.
    pub rest: Range<usize>,
    /// The attributes of the latest value that `ValueAttrs` has no field for, as written.
    pub promises: Vec<String>,
    /// The first attribute or metadata whose bearing is not known.
    pub unmodelled: Option<String>,
    depth: u32,
    /// How many more elements named types and short forms of constants may expand to.
    budget: usize,
}

impl<'o> Cursor<'o> {
    pub fn new(outline: &'o Outline<'o>, rest: Range<usize>, tally: &'o Tally) -> Self {
        let budget = 16 * limits::MAX_ELEMENTS as usize + 32 * rest.len();
        Self {
            outline,
            tally,
            rest,
            promises: Vec::new(),
            unmodelled: None,
            depth: 0,
            budget,
        }
    }

    pub fn peek_at(&self, ahead: usize) -> Token<'o> {
        let token = self
            .outline
            .token((self.rest.start + ahead).min(self.rest.end));
        if ahead < self.rest.len() {
            token
        } else {
            Token {
                kind: Kind::End,
                text: "",
                ..token
            }
        }
    }

    pub fn peek(&self) -> Token<'o> {
        self.peek_at(0)
    }

    pub fn previous(&self) -> Token<'o> {
        self.outline.token(self.rest.start.saturating_sub(1))
    }

    pub fn advance(&mut self) -> Token<'o> {
        let token = self.peek();
        self.rest.next();
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.peek().text == text && self.rest.next().is_some()
    }

    /// Takes two tokens, or neither.
    pub fn eat_pair(&mut self, first: &str, second: &str) -> bool {
        self.peek_at(1).text == second && self.eat(first) && self.eat(second)
    }

    pub fn expect(&mut self, text: &str) -> Read<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    pub fn take(&mut self, kind: Kind, what: &str) -> Read<Token<'o>> {
        if self.peek().kind == kind {
            Ok(self.advance())
        } else {
            Err(self.expected(what))
        }
    }

    /// Takes the next token if `convert` knows it.
    pub fn keyword<T>(&mut self, what: &str, convert: impl FnOnce(&str) -> Option<T>) -> Read<T> {
        let value = convert(self.peek().text).ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(value)
    }

    pub fn number<T: FromStr>(&mut self) -> Read<T> {
        self.keyword("a number", |text| text.parse().ok())
    }

    pub fn parenthesized<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        self.expect("(")?;
        let value = read(self)?;
        self.expect(")")?;
        Ok(value)
    }

    /// Whether a list goes on. Takes the comma before a later item, or the closing token.
    pub fn list_continues(&mut self, close: &str, first: bool) -> Read<bool> {
        if self.eat(close) {
            Ok(false)
        } else if first || self.eat(",") {
            Ok(true)
        } else {
            Err(self.expected(&format!("`,` or `{close}`")))
        }
    }

    /// Passes over one token, or over the bracketed group that it opens.
    pub fn skip(&mut self) -> Read<()> {
        // `step` would fail on a closing bracket too, but only after counting the lines before it.
        let is_close = self.peek().kind == Kind::Close;
        let next = (!is_close).then(|| self.outline.step(self.rest.start).ok());
        let next = next.flatten().filter(|&next| next <= self.rest.end);
        self.rest.start = next.ok_or_else(|| self.expected("more"))?;
        Ok(())
    }

    /// Passes over a parenthesized group, if one is next.
    pub fn skip_arguments(&mut self) -> Read<()> {
        if self.peek().text == "(" {
            self.skip()
        } else {
            Ok(())
        }
    }

    /// Reads other tokens, and comes back.
    pub fn visit<T>(
        &mut self,
        tokens: Range<usize>,
        read: impl FnOnce(&mut Self) -> Read<T>,
    ) -> Read<T> {
        self.tally_expansion(tokens.len())?;
        let saved = std::mem::replace(&mut self.rest, tokens);
        let value = read(self);
        self.rest = saved;
        value
    }

    /// Enters a type or a constant. `leave` undoes it.
    pub fn enter(&mut self) -> Read<()> {
        self.depth += 1;
        if self.depth > limits::MAX_NESTING {
            return Err(self.unsupported(format!("nesting deeper than {}", limits::MAX_NESTING)));
        }
        self.spend(1)
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Accounts for a short form of a constant, such as `zeroinitializer`.
    pub fn expand(&mut self, elements: usize) -> Read<()> {
        self.tally_expansion(elements)?;
        self.spend(elements)
    }

    fn tally_expansion(&self, elements: usize) -> Read<()> {
        let total = self.tally.expansion.get().saturating_add(elements);
        if total > limits::MAX_EXPANSION {
            return Err(self.unsupported(format!(
                "a file whose types, constants and attributes expand to more than {} elements",
                limits::MAX_EXPANSION
            )));
        }
        self.tally.expansion.set(total);
        Ok(())
    }

    fn spend(&mut self, elements: usize) -> Read<()> {
        let left = self.budget.checked_sub(elements);
        self.budget =
            left.ok_or_else(|| self.unsupported("types and constants too large to expand"))?;
        Ok(())
    }

    pub fn expected(&self, what: &str) -> Failure {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "nothing".to_owned(),
            _ => format!("`{}`", token.text.chars().take(40).collect::<String>()),
        };
        malformed(token, format!("expected {what}, found {found}"))
    }

    /// The construct that was just read is not modelled.
    pub fn unsupported(&self, reason: impl Into<String>) -> Failure {
        Failure::Unsupported(Unsupported {
            line: self.previous().line,
            reason: reason.into(),
        })
    }
}

pub(super) fn malformed(token: Token, message: impl Into<String>) -> Failure {
    Failure::Malformed {
        offset: token.offset,
        line: token.line,
        message: message.into(),
    }
}
