//! Tests for a bug: a lit test that fails while it is there, and a script for `llvm-reduce`.

use std::path::Path;

use negzero_check::Toolchain;
use negzero_llvm::{Tool, ToolError};

use crate::search::Bug;
use crate::text;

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
    let (function, arguments) = (&bug.reduced.function, bug.setup.llc_arguments());
    let module = bug.setup.compiler.print(function);
    let llc =
        text::shell(["llc".to_owned()].into_iter().chain(arguments.clone()))?.replace('%', "%%");
    let mut lines = vec![format!("RUN: {llc} < %s | FileCheck %s")];
    let mut wrong = Vec::new();
    if bug.reduced.replay().is_some() {
        // The right code is not known, so the test is that the wrong code is no longer there.
        lines.push(format!(
            "RUN: {llc} < %s | not FileCheck --check-prefix=WRONG %s"
        ));
        let assembly = toolchain.run(Tool::Llc, &arguments, module.as_bytes())?;
        let body = assembly
            .lines()
            .map(str::trim)
            .skip_while(|line| !line.starts_with("; %bb.0"));
        let body = body.take_while(|line| {
            !line.is_empty() && !line.starts_with(".section") && !line.starts_with(".Lfunc_end")
        });
        let directives = ["WRONG"].into_iter().chain(std::iter::repeat("WRONG-NEXT"));
        wrong.extend(
            directives
                .zip(body)
                .map(|(directive, line)| format!("{directive}: {}", line.replace('\t', " "))),
        );
    }
    lines.extend([
        String::new(),
        format!(
            "With {}: {}.",
            bug.setup.compiler.name(),
            bug.diagnosis.cause
        ),
    ]);
    lines.extend(bug.reduced.replay().into_iter().flat_map(text::replay));
    lines.extend([String::new(), format!("CHECK-LABEL: {}:", function.name)]);
    lines.extend(wrong);
    let comment = |line: &String| {
        format!(
            "{}{}\n",
            if line.is_empty() { "" } else { "; " },
            text::printable(line)
        )
    };
    let test = lines.iter().map(comment).collect::<String>() + &module;

    // A JSON string is a Python string too.
    let llc = serde_json::to_string(&toolchain.path(Tool::Llc))?;
    let config = include_str!("lit.cfg.py").replace("\"llc\"", &llc);
    Ok([("lit/regression.ll", test), ("lit/lit.cfg.py", config)])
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
