//! Compiles a module so that a function on which LLVM fails does not cost the others.

use std::collections::HashSet;

use negzero_ir::keep_functions;
use negzero_isa::convention::NEWEST_RELEASE;

use crate::{Stage, Tool, ToolError, Toolchain};

/// The output for some of a module's functions.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// Positions in the list of names that was given.
    pub functions: Vec<usize>,
    pub output: Result<String, ToolError>,
}

/// The documents of a MIR file, without the machine functions that `keep` rejects.
fn keep_machine_functions(text: &str, keep: impl Fn(&str) -> bool) -> String {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let documents = lines
        .chunk_by(|_, next| !next.starts_with("---"))
        .filter(|document| {
            let name = document.iter().find_map(|line| line.strip_prefix("name:"));
            name.is_none_or(|name| keep(name.trim().trim_matches(['\'', '"'])))
        });
    documents.flatten().copied().collect()
}

impl Toolchain {
    /// Runs the stages one after another on IR or MIR, and returns the last one's text.
    pub fn run_stages(
        &self,
        stages: &[Stage],
        text: &str,
        is_mir: bool,
    ) -> Result<String, ToolError> {
        let mut text = text.trim_start_matches('\u{feff}').to_owned();
        for Stage { tool, flags } in stages {
            let mut flags = flags.clone();
            // A triple that names a processor would contradict a function that names another.
            if self.major() <= NEWEST_RELEASE || !text.contains("\"target-cpu\"") {
                flags = flags.in_dialect_of(self.major());
            }
            if is_mir {
                flags = flags.with("x", "mir");
            }
            let mut arguments: Vec<_> = flags.arguments().iter().map(String::as_str).collect();
            if *tool == Tool::Opt && flags.value("S").is_none() {
                arguments.push("-S");
            }
            arguments.extend(["-o", "-"]);
            text = self.run(*tool, &arguments, text.as_bytes())?;
        }
        Ok(text)
    }

    /// Compiles the named functions of a module. Where that fails, the module is split again and
    /// again, until each function has either code or a failure of its own. A crash that none of them
    /// has alone goes to a function of the smallest module that had it. Once the time is up, a
    /// module that hangs is not split, and all its functions have that failure.
    pub fn compile(
        &self,
        stages: &[Stage],
        text: &str,
        is_mir: bool,
        names: &[&str],
    ) -> Vec<Compiled> {
        let run = |functions: &[usize]| {
            let kept: HashSet<_> = functions.iter().map(|&at| names[at]).collect();
            let text = match is_mir {
                true => keep_machine_functions(text, |name| kept.contains(name)),
                false => keep_functions(text, |name| kept.contains(name))
                    .unwrap_or_else(|_| text.to_owned()),
            };
            self.allowing_for(functions.len())
                .run_stages(stages, &text, is_mir)
        };
        let functions = Vec::from_iter(0..names.len());
        let output = self
            .allowing_for(names.len())
            .run_stages(stages, text, is_mir);
        // If even an empty module fails, the fault is in the arguments or the shared text.
        let is_alone = !is_mir
            && text
                .lines()
                .filter(|it| it.trim_start().starts_with("define"))
                .count()
                == 1;
        let is_local = |error: &ToolError| match error {
            _ if is_alone => false,
            ToolError::Failed {
                function: Some(name),
                ..
            } if names.contains(&name.as_str()) => names.len() > 1,
            ToolError::Failed { .. } => run(&[]).is_ok(),
            ToolError::TimedOut { .. } | ToolError::Flooded(_) => {
                names.len() > 1 && !self.is_late() && run(&[]).is_ok()
            }
            _ => false,
        };
        let mut smallest = match output {
            Err(error) if is_local(&error) => (functions, error),
            output => return vec![Compiled { functions, output }],
        };
        let (mut pending, mut compiled) = (split(&smallest.0, names, &smallest.1), Vec::new());
        while let Some(functions) = pending.pop() {
            let hangs = |error: &ToolError| matches!(error, ToolError::TimedOut { .. });
            let is_unexplained = || compiled.iter().all(|it: &Compiled| it.output.is_ok());
            match run(&functions) {
                Err(ToolError::OutOfTime(_)) if is_unexplained() => {
                    let output = Err(smallest.1.clone());
                    compiled.push(Compiled { functions, output });
                }
                Err(error)
                    if hangs(&error) && self.is_late()
                        || matches!(error, ToolError::OutOfTime(_)) =>
                {
                    let output = Err(error);
                    compiled.push(Compiled { functions, output });
                }
                Err(error) if functions.len() > 1 => {
                    pending.extend(split(&functions, names, &error));
                    if functions.len() < smallest.0.len() {
                        smallest = (functions, error);
                    }
                }
                output => compiled.push(Compiled { functions, output }),
            }
        }
        if let (
            functions,
            ToolError::Failed {
                tool,
                message,
                function,
            },
        ) = smallest
            && compiled.iter().all(|part| part.output.is_ok())
        {
            let named = functions
                .iter()
                .find(|&&at| Some(names[at]) == function.as_deref());
            let blamed = *named.unwrap_or(&functions[0]);
            compiled
                .iter_mut()
                .for_each(|part| part.functions.retain(|&at| at != blamed));
            let message = format!(
                "{message}, in a module of {} functions that each compile alone",
                functions.len()
            );
            compiled.push(Compiled {
                functions: vec![blamed],
                output: Err(ToolError::Failed {
                    tool,
                    message,
                    function,
                }),
            });
        }
        compiled
    }
}

/// The function that a failure names and the rest, or else two halves. The first part comes last.
fn split(functions: &[usize], names: &[&str], error: &ToolError) -> Vec<Vec<usize>> {
    let suspect = match error {
        ToolError::Failed {
            function: Some(name),
            ..
        } => functions.iter().position(|&at| names[at] == name),
        _ => None,
    };
    let mut rest = functions.to_vec();
    let first = rest
        .drain(suspect.map_or(0..functions.len() / 2, |at| at..at + 1))
        .collect();
    let mut parts = vec![rest, first];
    parts.retain(|part| !part.is_empty());
    parts
}
