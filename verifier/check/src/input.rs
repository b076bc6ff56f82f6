//! Files as users give them, and what can be wrong with them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use negzero_ir::limits::MAX_FILE_BYTES;
use negzero_ir::{Function, ParseError, Unsupported, mir, parse_module};
use negzero_isa::TargetError;
use negzero_llvm::{Tool, ToolError, Toolchain};

/// What keeps a whole file from being checked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{file}: {cause}")]
    Io { file: String, cause: io::Error },
    #[error("{file}:{cause}")]
    Parse { file: String, cause: ParseError },
    #[error("{file}: {cause}")]
    Unusable { file: String, cause: String },
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Tool(#[from] ToolError),
}

/// The text of a file, and the name that records give it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub name: String,
    pub text: String,
}

/// A file's functions.
pub(crate) struct Source {
    pub triple: Option<String>,
    pub newer_syntax: bool,
    pub is_mir: bool,
    pub definitions: Vec<Definition>,
}

pub(crate) struct Definition {
    pub name: String,
    pub line: u32,
    pub body: Result<Body, Unsupported>,
}

pub(crate) enum Body {
    Ir(Box<Function>),
    Mir(mir::Function),
}

impl Input {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Input {
            name: name.into(),
            text: text.into(),
        }
    }

    /// Reads a file, or standard input for `-`. Bitcode goes through the `llvm-dis` of
    /// `toolchain`, or of the newest LLVM on `PATH`.
    pub fn read(path: &Path, toolchain: Option<&Toolchain>) -> Result<Self, Error> {
        let is_stdin = path == Path::new("-");
        let mut input = Input::new(
            if is_stdin {
                "<stdin>".into()
            } else {
                path.to_string_lossy()
            },
            "",
        );
        let (mut bytes, limit) = (Vec::new(), MAX_FILE_BYTES as u64 + 1);
        let read = match is_stdin {
            true => io::stdin().take(limit).read_to_end(&mut bytes),
            false => File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
        };
        read.map_err(|cause| Error::Io {
            file: input.name.clone(),
            cause,
        })?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(input.unusable(format!(
                "the file is larger than {} MiB",
                MAX_FILE_BYTES >> 20
            )));
        }
        input.text = if bytes.starts_with(b"BC\xc0\xde") {
            let toolchain = toolchain.cloned().map_or_else(Toolchain::newest, Ok);
            let text = toolchain
                .and_then(|toolchain| toolchain.run(Tool::Disassembler, &["-o", "-"], &bytes));
            text.map_err(|error| {
                input.unusable(format!("reading bitcode needs llvm-dis: {error}"))
            })?
        } else if bytes.contains(&0) {
            return Err(input.unusable("this is not UTF-8 text"));
        } else {
            String::from_utf8_lossy(&bytes)
                .trim_start_matches('\u{feff}')
                .replace("\r\n", "\n")
                .replace('\r', "\n")
        };
        Ok(input)
    }

    pub(crate) fn unusable(&self, cause: impl ToString) -> Error {
        Error::Unusable {
            file: self.name.clone(),
            cause: cause.to_string(),
        }
    }

    pub(crate) fn parse(&self) -> Result<Source, Error> {
        Source::parse(&self.text).map_err(|cause| Error::Parse {
            file: self.name.clone(),
            cause,
        })
    }
}

impl Source {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        if text.lines().any(|line| line.starts_with("---")) {
            let definitions = mir::parse_file(text)?
                .into_iter()
                .map(|function| Definition {
                    name: function.name.clone(),
                    line: function.line,
                    body: Ok(Body::Mir(function)),
                });
            let triple = text
                .lines()
                .find_map(|line| line.trim().strip_prefix("target triple = "));
            let triple = triple.map(|triple| triple.trim_matches('"').to_owned());
            return Ok(Source {
                triple,
                newer_syntax: false,
                is_mir: true,
                definitions: definitions.collect(),
            });
        }
        let module = parse_module(text)?;
        let definitions = module.functions.into_iter().map(|definition| Definition {
            name: definition.name,
            line: *definition.lines.start(),
            body: definition
                .function
                .map(|function| Body::Ir(function.into())),
        });
        Ok(Source {
            triple: module.triple,
            newer_syntax: module.newer_syntax,
            is_mir: false,
            definitions: definitions.collect(),
        })
    }
}

impl Body {
    pub fn attrs(&self) -> &negzero_ir::FunctionAttrs {
        match self {
            Body::Ir(function) => &function.attrs,
            Body::Mir(function) => &function.attrs,
        }
    }
}
