//! The RUN lines of a lit test, as data. Nothing here is ever given to a shell.

use negzero_ir::limits::MAX_FILE_BYTES;

use crate::{Flags, Tool};

/// One RUN line, with its continuations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunLine {
    /// Where it starts, from 1.
    pub line: u32,
    pub kind: RunKind,
}

/// What a RUN line does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunKind {
    /// It compiles the test's own file.
    Compiles(Pipeline),
    /// It produces no code to validate, for this reason.
    Skipped(String),
}

/// The steps from a test's text to the output that FileCheck reads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pipeline {
    /// The literal substitutions of a leading `sed`, each with whether it has the `g` flag.
    substitutions: Vec<(String, String, bool)>,
    /// At least one.
    pub stages: Vec<Stage>,
    /// FileCheck's prefixes; empty if the output is not checked.
    pub prefixes: Vec<String>,
}

/// One run of `opt` or `llc`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stage {
    pub tool: Tool,
    pub flags: Flags,
}

impl Pipeline {
    /// The text that the first stage reads, unless `sed` would make it larger than a file may be.
    pub fn input(&self, test: &str) -> Option<String> {
        let edit = |text: String, (old, new, all): &(String, String, bool)| {
            let most = if *all { usize::MAX } else { 1 };
            let lines = || text.split_inclusive('\n');
            let matches: usize = lines().map(|it| it.matches(old).take(most).count()).sum();
            let length = text.len() + matches * new.len() - matches * old.len();
            (length <= MAX_FILE_BYTES)
                .then(|| lines().map(|line| line.replacen(old, new, most)).collect())
        };
        self.substitutions.iter().try_fold(test.to_owned(), edit)
    }

    /// Whether [`input`](Self::input) differs from the test's text.
    pub fn edits_input(&self) -> bool {
        !self.substitutions.is_empty()
    }

    /// The stage whose output is checked.
    pub fn last(&self) -> &Stage {
        self.stages.last().expect("a pipeline has a stage")
    }
}

/// Every RUN line of a test.
pub fn run_lines(test: &str) -> Vec<RunLine> {
    let mut commands: Vec<(u32, String)> = Vec::new();
    let mut continues = false;
    for (text, line) in test.lines().zip(1..) {
        let Some((before, command)) = text.split_once("RUN:") else {
            continue;
        };
        if before.ends_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_') {
            continue;
        }
        let command = command.trim();
        let piece = command.trim_end_matches('\\').trim_end();
        match commands.last_mut().filter(|_| continues) {
            Some((_, start)) => start.extend([" ", piece]),
            None => commands.push((line, piece.to_owned())),
        }
        continues = command.ends_with('\\');
    }
    let read = |(line, text): (u32, String)| {
        let kind = pipeline(&text).map_or_else(RunKind::Skipped, RunKind::Compiles);
        RunLine { line, kind }
    };
    commands.into_iter().map(read).collect()
}

/// Puts blanks round the pipes that are outside quotes, so that they become words.
fn space_pipes(text: &str) -> String {
    let (mut spaced, mut quote) = (String::new(), None);
    for c in text.chars() {
        match (c, quote) {
            ('\'' | '"', None) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
        spaced.extend(if c == '|' && quote.is_none() {
            vec![' ', c, ' ']
        } else {
            vec![c]
        });
    }
    spaced
}

fn pipeline(text: &str) -> Result<Pipeline, String> {
    const LONGEST: usize = 4096;
    if text.len() > LONGEST {
        return Err(format!("it is longer than {LONGEST} bytes"));
    }
    let words = shlex::split(&space_pipes(text)).ok_or("its quotes do not pair up")?;
    if words.iter().any(|word| word == "&&" || word == ";") {
        return Err("it holds several commands".to_owned());
    }
    let (mut pipeline, mut reads_test) = (Pipeline::default(), false);
    for command in words.split(|word| word == "|") {
        let (program, arguments) = command.split_first().ok_or("it holds an empty command")?;
        reads_test |= program != "FileCheck"
            && arguments
                .iter()
                .any(|word| word.trim_start_matches('<') == "%s");
        let arguments = without_files(arguments);
        let after_llc = pipeline
            .stages
            .last()
            .is_some_and(|stage| stage.tool == Tool::Llc);
        match program.as_str() {
            "not" => return Err("it expects a failure".to_owned()),
            "FileCheck" => pipeline.prefixes = prefixes(&arguments),
            "cat" | "llvm-as" | "llvm-dis" if arguments.is_empty() && !after_llc => {}
            "sed" if pipeline.stages.is_empty() => {
                for script in arguments.iter().filter(|&&word| word != "-e") {
                    let substitution = substitution(script)
                        .ok_or("its sed script is not a literal substitution")?;
                    pipeline.substitutions.push(substitution);
                }
            }
            "llc" | "opt" if !after_llc => {
                let tool = if program == "llc" {
                    Tool::Llc
                } else {
                    Tool::Opt
                };
                let flags = Flags::new(&arguments).map_err(|error| error.to_string())?;
                if flags.value("filetype").is_some_and(|kind| kind != "asm")
                    || flags.value("disable-output").is_some()
                {
                    return Err("it prints no code".to_owned());
                }
                pipeline.stages.push(Stage { tool, flags });
            }
            _ => return Err(format!("it runs `{program}`")),
        }
    }
    match reads_test && !pipeline.stages.is_empty() {
        true => Ok(pipeline),
        false => Err("it does not compile the test's own file".to_owned()),
    }
}

/// A command's arguments without its input, its output and its redirections.
fn without_files(arguments: &[String]) -> Vec<&str> {
    let (mut kept, mut words) = (Vec::new(), arguments.iter().map(String::as_str));
    while let Some(word) = words.next() {
        match word {
            "<" | ">" | ">>" | "2>" | "&>" | "-o" => drop(words.next()),
            "%s" | "-" => {}
            _ if word
                .trim_start_matches(['1', '2', '&'])
                .starts_with(['<', '>']) => {}
            _ => kept.push(word),
        }
    }
    kept
}

fn prefixes(arguments: &[&str]) -> Vec<String> {
    let (mut prefixes, mut words) = (Vec::new(), arguments.iter().copied());
    while let Some(word) = words.next() {
        let (name, value) = word
            .split_once('=')
            .map_or((word, None), |(name, value)| (name, Some(value)));
        if let "check-prefix" | "check-prefixes" = name.trim_start_matches('-') {
            let list = value.or_else(|| words.next()).unwrap_or_default();
            prefixes.extend(list.split(',').map(str::to_owned));
        }
    }
    if prefixes.is_empty() {
        prefixes.push("CHECK".to_owned());
    }
    prefixes
}

/// `s/OLD/NEW/g`, where neither side uses the syntax of regular expressions.
fn substitution(script: &str) -> Option<(String, String, bool)> {
    let mut rest = script.strip_prefix('s')?.chars();
    let separator = rest.next()?;
    let parts: Vec<_> = rest.as_str().split(separator).collect();
    let [old, new, flag @ ("" | "g")] = parts[..] else {
        return None;
    };
    let is_literal = !old.is_empty()
        && !old.contains(['.', '*', '[', '\\', '^', '$'])
        && !new.contains(['&', '\\']);
    is_literal.then(|| (old.to_owned(), new.to_owned(), flag == "g"))
}
