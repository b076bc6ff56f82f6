//! What a compiler made of each function of a file.

use std::borrow::Borrow;

use negzero_ir::{Function, Terminator, mir};
use negzero_isa::{ItemKind, Listing, Program};
use negzero_llvm::recorded::{IrContext, Recording};
use negzero_llvm::{Stage, Tool, ToolError, Toolchain};
use rustc_hash::FxHashMap;

use crate::check::Failure;
use crate::source::{Body, Definition, Source};

pub(crate) enum Output {
    Assembly(Program),
    Ir(Box<Function>),
    Mir(Box<mir::Function>),
}

/// One entry for each definition of a source.
pub(crate) type Outputs = Vec<Result<Output, Failure>>;

impl From<Body> for Output {
    fn from(body: Body) -> Self {
        match body {
            Body::Ir(function) => Output::Ir(function),
            Body::Mir(function) => Output::Mir(function.into()),
        }
    }
}

fn missing(definition: &Definition) -> Failure {
    Failure::unsupported(
        definition.line,
        "the output has no function of this name, or has several",
    )
}

/// Whether an optimiser may drop a function of the module `text`, once it has inlined its calls.
pub(crate) fn is_removable(definition: &Definition, text: &str) -> bool {
    const REMOVABLE: [&str; 5] = [
        "internal",
        "private",
        "linkonce",
        "linkonce_odr",
        "available_externally",
    ];
    let header = text.lines().nth(definition.line.saturating_sub(1) as usize);
    (header.unwrap_or_default().split_whitespace()).any(|word| REMOVABLE.contains(&word))
}

/// The functions of a listing. A bare body belongs to the only function that is wanted.
pub(crate) fn from_listing(definitions: &[impl Borrow<Definition>], listing: &Listing) -> Outputs {
    let bare = listing
        .find("")
        .filter(|_| definitions.len() == 1 && listing.programs().len() == 1);
    let output = |definition: &Definition| {
        let program = listing.find(&definition.name).or(bare);
        program
            .map(|program| Output::Assembly(listing.linked(program)))
            .ok_or_else(|| missing(definition))
    };
    definitions.iter().map(Borrow::borrow).map(output).collect()
}

/// The functions of what `llc` printed for the module `text`. It owes code for each that another
/// module could call, unless an earlier stage may have removed it.
fn from_assembly(
    definitions: &[&Definition],
    text: &str,
    assembly: &str,
    stages: &[Stage],
) -> Outputs {
    let listing = Listing::read(assembly);
    let is_whole_run = matches!(stages, [only] if only.flags.compiles_everything());
    let is_owed = |definition: &Definition| {
        // A name that needs quotes, or a number, gets another spelling as a label.
        let is_plain = definition
            .name
            .starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && (definition.name.chars()).all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
        is_whole_run && is_plain && !is_removable(definition, text)
    };
    let outputs = from_listing(definitions, &listing)
        .into_iter()
        .zip(definitions);
    let output = |(output, definition): (Result<Output, Failure>, &&Definition)| {
        let is_empty = match (&output, &definition.body) {
            (Ok(Output::Assembly(program)), Ok(Body::Ir(function))) => {
                program
                    .items
                    .iter()
                    .all(|it| matches!(it.kind, ItemKind::Label(_)))
                    && always_returns(function)
            }
            (Ok(_), _) => false,
            (Err(_), _) => listing
                .programs()
                .iter()
                .all(|it| it.name != definition.name),
        };
        match is_empty && is_owed(definition) {
            true => Err(Failure::error("llc printed no code for the function")),
            false => output,
        }
    };
    outputs.map(output).collect()
}

/// Whether a function has no path that may be left without an instruction.
fn always_returns(function: &Function) -> bool {
    let mut terminators = function.blocks.iter().map(|block| &block.terminator);
    terminators.all(|it| !matches!(it, Terminator::Unreachable))
}

/// The functions of the same names in another file of IR or MIR.
pub(crate) fn from_source(definitions: &[impl Borrow<Definition>], other: Source) -> Outputs {
    let mut bodies: FxHashMap<_, _> = other
        .definitions
        .into_iter()
        .map(|d| (d.name, d.body))
        .collect();
    let output = |definition: &Definition| {
        Ok(bodies
            .remove(&definition.name)
            .ok_or_else(|| missing(definition))??
            .into())
    };
    definitions.iter().map(Borrow::borrow).map(output).collect()
}

/// Runs LLVM. A fault that no function is to blame for is the whole call's error.
pub(crate) fn from_tools(
    source: &Source,
    text: &str,
    stages: &[Stage],
    toolchain: &Toolchain,
) -> Result<Outputs, ToolError> {
    let names: Vec<_> = source
        .definitions
        .iter()
        .map(|definition| definition.name.as_str())
        .collect();
    let prints_assembly = stages
        .last()
        .is_some_and(|last| last.tool == Tool::Llc && !last.flags.prints_mir());
    let mut outputs = Vec::new();
    for part in toolchain.compile(stages, text, source.is_mir, &names) {
        let definitions = &Vec::from_iter(part.functions.iter().map(|&at| &source.definitions[at]));
        let all = |failure: Failure| definitions.iter().map(|_| Err(failure.clone())).collect();
        let made: Outputs = match part.output {
            Err(
                error @ (ToolError::CannotRun { .. }
                | ToolError::NoFolder(_)
                | ToolError::UnknownProcessor { .. }
                | ToolError::BadArguments { .. }),
            ) => return Err(error),
            Err(error @ ToolError::OutOfTime(_)) => all(Failure::unsupported(0, error)),
            Err(error) => all(Failure::error(error)),
            Ok(assembly) if prints_assembly => from_assembly(definitions, text, &assembly, stages),
            Ok(text) => match Source::parse(&text, Some(toolchain.major())) {
                Ok(other) => from_source(definitions, other),
                Err(error) => all(Failure::unsupported(
                    error.line,
                    format!("in LLVM's output, {}", error.message),
                )),
            },
        };
        outputs.extend(part.functions.into_iter().zip(made));
    }
    outputs.sort_by_key(|&(position, _)| position);
    Ok(outputs.into_iter().map(|(_, output)| output).collect())
}

/// What the CHECK lines of a test record of a stage's output.
pub(crate) fn from_recording(
    source: &Source,
    text: &str,
    stage: &Stage,
    recording: &Recording,
) -> Outputs {
    let context = (stage.tool == Tool::Opt).then(|| IrContext::new(text));
    let output = |Definition {
                      name, line, body, ..
                  }: &Definition| match (body, &context) {
        (Err(unsupported), _) => Err(unsupported.clone().into()),
        (Ok(Body::Ir(function)), Some(context)) => {
            Ok(Output::Ir(recording.ir(function, context)?.into()))
        }
        (Ok(body), _) if stage.flags.prints_mir() => {
            let (name, attrs, code) = (
                name.clone(),
                body.attrs().clone(),
                recording.mir(name, *line)?,
            );
            let mode = if let Body::Mir(function) = body {
                function.mode
            } else {
                mir::Mode::default()
            };
            Ok(Output::Mir(
                mir::Function {
                    name,
                    line: *line,
                    mode,
                    attrs,
                    body: code,
                }
                .into(),
            ))
        }
        _ => {
            let mut program = recording.assembly(name, *line)?;
            program.link(|name| Some(recording.assembly(name, *line).ok()?.as_callee(name)));
            Ok(Output::Assembly(program))
        }
    };
    source.definitions.iter().map(output).collect()
}
