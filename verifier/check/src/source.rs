//! The functions of a file of IR or MIR.

use negzero_ir::{Function, ParseError, Unsupported, as_read_by, mir, salvage_module};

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
    pub is_malformed: bool,
    pub is_kernel: bool,
}

pub(crate) enum Body {
    Ir(Box<Function>),
    Mir(mir::Function),
}

/// The `target triple` of a file that need not be valid IR.
pub(crate) fn triple_in(text: &str) -> Option<&str> {
    let mut lines = text.lines().map(str::trim);
    let rest = lines.find_map(|line| line.strip_prefix("target triple = \""))?;
    rest.split('"').next()
}

fn definitions<F>(
    text: &str,
    read: Vec<negzero_ir::Definition<F>>,
    body: fn(F) -> Body,
) -> Vec<Definition> {
    let lines = Vec::from_iter(text.lines());
    // The header tells even of a function that cannot be read.
    let is_kernel = |line: u32| {
        let header = lines
            .get(line.saturating_sub(1) as usize)
            .and_then(|it| it.split('@').next());
        header.is_some_and(|it| it.contains("amdgpu_kernel") || it.contains("spir_kernel"))
    };
    let definition = |read: negzero_ir::Definition<F>| Definition {
        is_kernel: is_kernel(*read.lines.start()),
        name: read.name,
        line: *read.lines.start(),
        body: read.function.map(body),
        is_malformed: read.is_malformed,
    };
    read.into_iter().map(definition).collect()
}

impl Source {
    pub fn parse(text: &str, llvm: Option<u32>) -> Result<Self, ParseError> {
        let text = &*as_read_by(text, llvm);
        if text.lines().any(|line| line.starts_with("---")) {
            return Ok(Source {
                definitions: definitions(text, mir::salvage_file(text)?, Body::Mir),
                triple: triple_in(text).map(str::to_owned),
                newer_syntax: false,
                is_mir: true,
            });
        }
        let module = salvage_module(text)?;
        Ok(Source {
            definitions: definitions(text, module.functions, |function| Body::Ir(function.into())),
            triple: module.triple,
            newer_syntax: module.newer_syntax,
            is_mir: false,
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
