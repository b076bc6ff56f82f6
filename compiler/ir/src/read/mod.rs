//! The reader of IR text.
//!
//! A first pass finds the top-level entities. Each definition is then read on its own, and
//! follows references to types, attribute groups, declarations and metadata as it meets them.

mod attributes;
mod body;
mod call;
mod constants;
mod cursor;
pub(crate) mod float;
mod instructions;
mod lexer;
mod narrow;
mod outline;
mod types;

use std::cell::Cell;

pub(crate) use instructions::flag;
pub use narrow::keep_functions;

use crate::{Definition, Module, Unsupported, limits};
use cursor::Cursor;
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
    Malformed { offset: u32, message: String },
    Unsupported(Unsupported),
}

type Read<T> = Result<T, Failure>;

/// The text without its byte-order mark, unless it is too long.
pub(crate) fn admit(text: &str) -> Result<&str, ParseError> {
    if text.len() > limits::MAX_FILE_BYTES {
        let message = format!(
            "the file is larger than {} MiB",
            limits::MAX_FILE_BYTES >> 20
        );
        return Err(ParseError::at(text, 0, message));
    }
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// Reads a module in the syntax of LLVM 15 or later.
///
/// Malformed text is an error. Valid LLVM that cannot be represented makes only its own
/// function unsupported.
pub fn parse_module(text: &str) -> Result<Module, ParseError> {
    let outline = Outline::new(admit(text)?)?;
    let newer_syntax = Cell::new(outline.tokens.iter().any(|t| t.text == "denormal_fpenv"));
    let mut functions = Vec::new();
    for entity in outline
        .functions
        .iter()
        .filter(|entity| entity.is_definition)
    {
        let cursor = Cursor::new(&outline, entity.tokens.clone(), &newer_syntax);
        let function = match body::read_function(cursor) {
            Ok(function) => Ok(function),
            Err(Failure::Unsupported(unsupported)) => Err(unsupported),
            Err(Failure::Malformed { offset, message }) => {
                return Err(ParseError::at(outline.text, offset as usize, message));
            }
        };
        let line = |index: usize| outline.tokens[index].line;
        let lines = line(entity.tokens.start)..=line(entity.tokens.end - 1);
        let name = outline.tokens[entity.name].name().into_owned();
        functions.push(Definition {
            name,
            lines,
            function,
        });
    }
    Ok(Module {
        triple: outline.triple,
        newer_syntax: newer_syntax.get(),
        functions,
    })
}
