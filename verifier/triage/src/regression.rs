//! Tests for a bug: a lit test that fails while it is there, and a script for `llvm-reduce`.

use std::path::Path;

use negzero_check::Toolchain;
use negzero_ir::Function;
use negzero_llvm::{Tool, ToolError};

use crate::assess::Assessment;
use crate::failure::Failure;
use crate::search::Bug;
use crate::text;

/// What stands between two lines of code in one pattern.
const LINE_BREAK: &str = "{{[[:space:]]+}}";

/// Why a test cannot be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument cannot be quoted for a shell.
    #[error(transparent)]
    Quote(#[from] shlex::QuoteError),
    /// `llc` failed.
    #[error(transparent)]
    Tool(#[from] ToolError),
    /// The path of `llc` is not UTF-8.
    #[error(transparent)]
    Path(#[from] serde_json::Error),
}

/// The test, and the `lit.cfg.py` with which it runs outside LLVM's tree.
pub fn files(bug: &Bug, toolchain: &Toolchain) -> Result<[(&'static str, String); 2], Error> {
    let test = test_for(
        bug,
        (&bug.reduced, &bug.diagnosis.cause.to_string()),
        None,
        toolchain,
    )?;
    Ok([
        ("lit/regression.ll", test),
        ("lit/lit.cfg.py", config(toolchain)?),
    ])
}

/// The `lit.cfg.py`.
pub fn config(toolchain: &Toolchain) -> Result<String, Error> {
    // A JSON string is a Python string too.
    let llc = serde_json::to_string(&toolchain.path(Tool::Llc))?;
    Ok(include_str!("lit.cfg.py").replace("\"llc\"", &llc))
}

/// A test that fails while the bug is there, and passes with any fix. `marked` is the instruction
/// at which the code parts from the IR.
pub fn test(
    bug: &Bug,
    assessment: &Assessment,
    marked: Option<&str>,
    toolchain: &Toolchain,
) -> Result<String, Error> {
    let right = assessment.attribution.right_code.as_ref();
    let telling = marked
        .filter(|marked| right.is_some_and(|code| code.iter().all(|it| !it.contains(marked))));
    test_for(
        bug,
        (&assessment.failure, &assessment.title),
        telling,
        toolchain,
    )
}

/// `telling` is an instruction that right code does without.
fn test_for(
    bug: &Bug,
    (failure, title): (&Failure, &str),
    telling: Option<&str>,
    toolchain: &Toolchain,
) -> Result<String, Error> {
    let (module, arguments) = (
        without_directives(bug, &failure.function),
        bug.setup.llc_arguments(),
    );
    let llc =
        text::shell(["llc".to_owned()].into_iter().chain(arguments.clone()))?.replace('%', "%%");
    let mut prose = vec![format!("With {}, {title}.", bug.setup.compiler.name())];
    prose.extend(failure.replay().into_iter().flat_map(text::replay));
    let mut lines = vec![format!("RUN: {llc} < %s | FileCheck %s"), String::new()];
    // Each directive of lit and of FileCheck ends in a colon.
    lines.extend(prose.iter().map(|line| line.replace(':', "")));
    lines.extend([
        String::new(),
        format!("CHECK-LABEL: {}:", failure.function.name),
    ]);
    if failure.replay().is_some() {
        let assembly = toolchain.run(Tool::Llc, &arguments, module.as_bytes())?;
        let body = body(&assembly);
        let single = body.iter().find(|line| Some(line.as_str()) == telling);
        let wrong = single.map_or(&body[..], std::slice::from_ref);
        lines.push(format!(
            "CHECK-NOT: {}",
            Vec::from_iter(wrong.iter().map(|it| literal(it))).join(LINE_BREAK)
        ));
    }
    let comment = |line: &String| match line.as_str() {
        "" => "\n".to_owned(),
        _ => format!("; {}\n", text::printable(line)),
    };
    Ok(lines.iter().map(comment).collect::<String>() + &module)
}

/// The lines of a function's code, from its first block's.
fn body(assembly: &str) -> Vec<String> {
    let lines = assembly
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    let lines = lines.skip_while(|line| !line.starts_with("; %bb."));
    let lines =
        lines.take_while(|line| !line.starts_with(".section") && !line.starts_with(".Lfunc_end"));
    lines.filter(|line| !line.is_empty()).collect()
}

/// A line as a pattern of FileCheck, in which lit sees no directive.
fn literal(line: &str) -> String {
    let mut pattern = String::new();
    for character in line.chars() {
        match (pattern.chars().next_back(), character) {
            (_, '{') => pattern += "{{[{]}}",
            (Some('['), '[') => pattern += "{{[[]}}",
            (Some('A'..='Z'), ':') => pattern += "{{:}}",
            _ => pattern.push(character),
        }
    }
    pattern
}

/// The module of a function, in which no name or string reads as a directive.
fn without_directives(bug: &Bug, function: &Function) -> String {
    let mut function = function.clone();
    for (number, block) in function.blocks.iter_mut().enumerate() {
        block.name = format!("bb{number}");
    }
    // A quote within a string is written as an escape, and so can a colon be.
    let module = bug.setup.compiler.print(&function);
    let parts = module.split('"').enumerate();
    let parts = parts.map(|(at, part)| {
        if at % 2 == 1 {
            part.replace(':', "\\3A")
        } else {
            part.to_owned()
        }
    });
    Vec::from_iter(parts).join("\"")
}

/// The script that `llvm-reduce --test` runs. `negzero` is the path of the program that it calls.
pub fn interestingness(bug: &Bug, negzero: &Path) -> Result<String, Error> {
    let negzero = text::shell([negzero.display().to_string()])?;
    let cause = text::shell([bug.diagnosis.cause.to_string()])?;
    let options = text::shell(bug.setup.options())?;
    Ok(format!(
        "#!/bin/sh\nexec {negzero} interesting \"$1\" --cause {cause} {options}\n"
    ))
}
