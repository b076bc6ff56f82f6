//! The first pass: where each top-level entity is.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::ParseError;
use super::lexer::{Kind, Token, tokenize};

/// A `define` or a `declare`, as token positions.
pub(super) struct FunctionEntity {
    pub is_definition: bool,
    pub tokens: Range<usize>,
    pub name: usize,
}

/// The tokens of a module, and the positions of what its names stand for.
#[derive(Default)]
pub(super) struct Outline<'s> {
    pub text: &'s str,
    pub tokens: Vec<Token<'s>>,
    pub triple: Option<String>,
    pub functions: Vec<FunctionEntity>,
    /// Indices into `functions`.
    pub function_names: FxHashMap<Cow<'s, str>, usize>,
    pub types: FxHashMap<Cow<'s, str>, Range<usize>>,
    /// Variables and aliases, from after the `=`.
    pub globals: FxHashMap<Cow<'s, str>, Range<usize>>,
    pub metadata: FxHashMap<&'s str, Range<usize>>,
    /// A group may be defined more than once, and then has the attributes of all.
    pub groups: FxHashMap<&'s str, Vec<Range<usize>>>,
}

impl<'s> Outline<'s> {
    pub fn new(text: &'s str) -> Result<Self, ParseError> {
        let mut outline = Self {
            text,
            tokens: tokenize(text)?,
            ..Self::default()
        };
        let mut position = 0;
        while outline.token(position).kind != Kind::End {
            position = outline.entity(position)?;
        }
        Ok(outline)
    }

    pub fn token(&self, position: usize) -> Token<'s> {
        self.tokens[position.min(self.tokens.len() - 1)]
    }

    fn error(&self, position: usize, message: impl Into<String>) -> ParseError {
        ParseError::at(self.text, self.token(position).offset as usize, message)
    }

    fn starts_entity(&self, position: usize) -> bool {
        let (token, next) = (self.token(position), self.token(position + 1).text);
        match (token.kind, token.text) {
            (Kind::End, _) | (_, "define" | "declare" | "uselistorder" | "uselistorder_bb") => true,
            (_, "attributes") => next.starts_with('#'),
            (_, "target") => matches!(next, "triple" | "datalayout"),
            (_, "module") => next == "asm",
            (Kind::Local | Kind::Global | Kind::Metadata, _) | (_, "source_filename") => {
                next == "="
            }
            (Kind::Word, text) => text.starts_with(['$', '^']) && next == "=",
            _ => false,
        }
    }

    /// The position after this token, or after the whole bracketed group that it opens.
    pub fn step(&self, start: usize) -> Result<usize, ParseError> {
        let mut open: Vec<usize> = Vec::new();
        let mut position = start;
        loop {
            let token = self.token(position);
            let unclosed = |index| {
                self.error(
                    index,
                    format!("this `{}` is never closed", self.token(index).text),
                )
            };
            match (token.kind, open.last()) {
                (Kind::Open, _) => open.push(position),
                (Kind::Close, None) => {
                    return Err(self.error(position, format!("unexpected `{}`", token.text)));
                }
                (Kind::Close, Some(&last)) => match (self.token(last).text, token.text) {
                    ("(", ")") | ("[", "]") | ("{", "}") | ("<", ">") => drop(open.pop()),
                    _ => return Err(unclosed(last)),
                },
                (Kind::End, Some(&last)) => return Err(unclosed(last)),
                (Kind::Word, Some(&last))
                    if token.text == "define" && self.token(position + 1).text != ":" =>
                {
                    return Err(unclosed(last));
                }
                _ => {}
            }
            position += 1;
            if open.is_empty() {
                return Ok(position);
            }
        }
    }

    /// The first position from `start`, outside brackets, that is `wanted` or starts an entity.
    fn seek(&self, start: usize, wanted: impl Fn(Token) -> bool) -> Result<usize, ParseError> {
        let mut position = start;
        while !wanted(self.token(position)) && !self.starts_entity(position) {
            position = self.step(position)?;
        }
        Ok(position)
    }

    /// Records the entity at `start`, and returns where it ends.
    fn entity(&mut self, start: usize) -> Result<usize, ParseError> {
        let (first, second) = (self.token(start), self.token(start + 1));
        if !self.starts_entity(start) {
            let found = first.text.chars().take(40).collect::<String>();
            return Err(self.error(
                start,
                format!("expected a definition or declaration, found `{found}`"),
            ));
        }
        if matches!(first.text, "define" | "declare") {
            return self.function(start);
        }
        let end = self.seek(start + 2, |_| false)?;
        match (first.kind, first.text, second.text) {
            (Kind::Local, ..) => drop(self.types.insert(first.name(), start + 3..end)),
            (Kind::Global, ..) => drop(self.globals.insert(first.name(), start + 2..end)),
            (Kind::Metadata, name, _) => drop(self.metadata.insert(name, start + 2..end)),
            (_, "target", "triple") => {
                self.triple = Some(self.token(start + 3).name().into_owned())
            }
            (_, "attributes", group) => {
                if (self.token(start + 2).text, self.token(start + 3).text) != ("=", "{") {
                    return Err(self.error(start + 2, "expected `= {`"));
                }
                let end = self.step(start + 3)?;
                self.groups
                    .entry(group)
                    .or_default()
                    .push(start + 4..end - 1);
                return Ok(end);
            }
            _ => {}
        }
        Ok(end)
    }

    fn function(&mut self, start: usize) -> Result<usize, ParseError> {
        let is_definition = self.token(start).text == "define";
        let name = self.seek(start + 1, |token| token.kind == Kind::Global)?;
        if self.token(name).kind != Kind::Global || self.token(name + 1).text != "(" {
            return Err(self.error(start, "expected a function's name and parameters"));
        }
        let mut end = self.seek(name + 1, |token| is_definition && token.text == "{")?;
        // Braces after `!` are metadata, not the body.
        while self.token(end).text == "{" && self.token(end - 1).text == "!" {
            end = self.seek(self.step(end)?, |token| token.text == "{")?;
        }
        if is_definition {
            if self.token(end).text != "{" {
                return Err(self.error(start, "this function has no body"));
            }
            end = self.step(end)?;
        }
        if self
            .function_names
            .insert(self.token(name).name(), self.functions.len())
            .is_some()
        {
            return Err(self.error(name, format!("{} is defined twice", self.token(name).text)));
        }
        self.functions.push(FunctionEntity {
            is_definition,
            tokens: start..end,
            name,
        });
        Ok(end)
    }
}
