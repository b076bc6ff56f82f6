//! The reader of IR text.
//!
//! A first pass finds the top-level entities. Each definition is then read on its own, and
//! follows references to types, attribute groups, declarations and metadata as it meets them.

mod aliasing;
mod attributes;
mod body;
mod call;
mod constants;
mod cursor;
pub(crate) mod float;
mod instructions;
mod lexer;
mod memory;
mod narrow;
mod outline;
mod symbols;
mod terminators;
mod types;

use std::cell::Cell;

pub(crate) use instructions::flag;
pub use narrow::keep_functions;

use crate::{Definition, Module, Unsupported, limits};
use cursor::{Cursor, Tally};
use outline::Outline;

/// Why a file is not LLVM IR or MIR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct ParseError {
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The cause.
    pub message: String,
}

impl ParseError {
    fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let lines = text[..offset].split('\n');
        let column = lines
            .clone()
            .next_back()
            .map_or(0, |last| last.chars().count()) as u32
            + 1;
        Self {
            line: lines.count() as u32,
            column,
            message: message.into(),
        }
    }
}

/// Why reading a function stopped.
enum Failure {
    Malformed {
        offset: u32,
        line: u32,
        message: String,
    },
    Unsupported(Unsupported),
}

type Read<T> = Result<T, Failure>;

/// The text without its byte-order mark, unless it is too long.
pub(crate) fn admit(text: &str) -> Result<&str, ParseError> {
    if let Some(message) = limits::excess(text.as_bytes()) {
        return Err(ParseError::at(text, 0, message));
    }
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// Reads a module in the syntax of LLVM 15 or later.
///
/// Malformed text is an error. Valid LLVM that cannot be represented makes only its own
/// function unsupported.
pub fn parse_module(text: &str) -> Result<Module, ParseError> {
    let (module, first_error) = read_module(text)?;
    first_error.map_or(Ok(module), Err)
}

/// Like [`parse_module`], but a malformed function costs only itself, unless all are malformed.
pub fn salvage_module(text: &str) -> Result<Module, ParseError> {
    let (module, first_error) = read_module(text)?;
    let is_lost = module.functions.iter().all(|it| it.is_malformed);
    first_error.filter(|_| is_lost).map_or(Ok(module), Err)
}

/// Every definition, and what is wrong with the first one that is malformed.
pub(crate) fn read_module(text: &str) -> Result<(Module, Option<ParseError>), ParseError> {
    let outline = Outline::new(admit(text)?)?;
    let tally = Tally {
        newer_syntax: Cell::new(outline.tokens.iter().any(|t| t.text == "denormal_fpenv")),
        ..Tally::default()
    };
    let (mut functions, mut first_error) = (Vec::new(), None);
    for entity in outline.functions.iter().filter(|it| it.is_definition) {
        let function = body::read_function(Cursor::new(&outline, entity.tokens.clone(), &tally));
        let is_malformed = matches!(function, Err(Failure::Malformed { .. }));
        let function = function.map_err(|failure| match failure {
            Failure::Unsupported(unsupported) => unsupported,
            Failure::Malformed {
                offset,
                line,
                message,
            } => {
                first_error
                    .get_or_insert_with(|| ParseError::at(outline.text, offset as usize, &message));
                Unsupported {
                    line,
                    reason: message,
                }
            }
        });
        let line = |index: usize| outline.tokens[index].line;
        functions.push(Definition {
            name: outline.tokens[entity.name].name().into_owned(),
            lines: line(entity.tokens.start)..=line(entity.tokens.end - 1),
            function,
            is_malformed,
        });
    }
    let module = Module {
        triple: outline.triple,
        newer_syntax: tally.newer_syntax.get(),
        functions,
    };
    Ok((module, first_error))
}
