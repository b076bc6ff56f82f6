//! A lit test that fails for as long as the bug is there.

use anyhow::Result;
use negzero_check::{Compiler, Toolchain};
use negzero_llvm::Tool;

use super::search::Bug;
use crate::text;

/// The test, and the `lit.cfg.py` with which it runs outside LLVM's tree.
pub fn files(bug: &Bug, toolchain: &Toolchain) -> Result<[(&'static str, String); 2]> {
    let (function, arguments) = (&bug.reduced.function, bug.setup.llc_arguments());
    let llc =
        text::shell(["llc".to_owned()].into_iter().chain(arguments.clone()))?.replace('%', "%%");
    let mut lines = vec![format!("RUN: {llc} < %s | FileCheck %s")];
    let mut wrong = Vec::new();
    if bug.reduced.replay().is_some() {
        // The right code is not known, so the test is that the wrong code is no longer there.
        lines.push(format!(
            "RUN: {llc} < %s | not FileCheck --check-prefix=WRONG %s"
        ));
        let assembly = toolchain.run(Tool::Llc, &arguments, function.to_string().as_bytes())?;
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
    let test = lines.iter().map(comment).collect::<String>() + &function.to_string();

    // A JSON string is a Python string too.
    let llc = serde_json::to_string(&toolchain.path(Tool::Llc))?;
    let config = include_str!("lit.cfg.py").replace("\"llc\"", &llc);
    Ok([("lit/regression.ll", test), ("lit/lit.cfg.py", config)])
}

/// The script that `llvm-reduce --test` runs.
pub fn interestingness(bug: &Bug) -> Result<Option<String>> {
    if matches!(bug.setup.compiler, Compiler::Assembly { .. }) {
        return Ok(None);
    }
    let negzero = text::shell([std::env::current_exe()?.display().to_string()])?;
    let cause = text::shell([bug.diagnosis.cause.to_string()])?;
    let options = text::shell(bug.setup.options())?;
    Ok(Some(format!(
        "#!/bin/sh\nexec {negzero} interesting \"$1\" --cause {cause} {options}\n"
    )))
}
