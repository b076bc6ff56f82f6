mod launch;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use negzero_check::{Check, Flags, Input, Lowering, Record, Replay, Settings, Sides, Witness};
use negzero_ir::{Function, Printer};
use negzero_prove::{Allowed, Bits, Named, ReplayError};
use serde_json::json;

use crate::launch::LaunchOptions;
use crate::options::{CodeOptions, Format, ProverOptions, choose, is_one_function};
use crate::{Status, text};

const EXAMPLES: &str = "\
Examples:
  negzero run a.ll --mcpu gfx900 --llc llc-22 --args 0x00000000,0x3f800000 --trace
  negzero run a.ll --llc llc-22 --witness record.json
  negzero run kernel.ll --asm kernel.s --launch launch.json --outputs results";

/// Run the IR and the code on one input
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// LLVM IR, bitcode or MIR; `-` is standard input
    file: PathBuf,
    /// The arguments' bit patterns; a vector is one number with its first element lowest
    #[arg(
        long,
        value_name = "0x..,0x..",
        value_delimiter = ',',
        conflicts_with_all = ["witness", "launch"]
    )]
    args: Vec<Bits>,
    /// Take the input from a JSON record, and by default its function, processor and flags
    #[arg(long, value_name = "FILE", conflicts_with = "launch")]
    witness: Option<PathBuf>,
    /// With a launch, write each buffer that the code stores to into this folder, as NAME.npy
    #[arg(long, value_name = "DIR", conflicts_with = "args")]
    outputs: Option<PathBuf>,
    /// Show each instruction's result
    #[arg(long, conflicts_with = "launch")]
    trace: bool,
    /// The function to run, if the file has several
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    code: CodeOptions,
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    prover: ProverOptions,
}

impl Run {
    pub fn run(mut self) -> Result<Status> {
        let settings = self.prover.start()?;
        (self.file, self.code) = self.code.for_file(&self.file)?;
        let mut flags = self.code.llc_arguments.flags()?;
        let mut witness = Witness {
            args: self.args.clone(),
            ..Witness::default()
        };
        if let Some(path) = &self.witness {
            let record = self.read_record(path)?;
            if record.needs_launch() {
                let file = record.launch.as_ref().and_then(|it| it.file.as_ref());
                self.launch.launch = Some(
                    file.context("the record's launch was not written; give it with --launch")?
                        .into(),
                );
            }
            let Record {
                origin,
                counterexample,
                ..
            } = record;
            witness = counterexample
                .map(|counterexample| counterexample.witness)
                .unwrap_or_default();
            self.function = Some(origin.function);
            if self.code.mcpu.is_empty() {
                self.code.mcpu.push(origin.cpu);
            }
            if flags.arguments().is_empty() {
                flags = Flags::new(&origin.flags)?;
                flags.check_harmless()?;
            }
        }
        let compiler = self.code.compiler(&self.prover)?;
        let checks = self.code.checks(&compiler, &self.file, &flags)?;
        ensure!(
            self.outputs.is_none() || self.launch.launch.is_some(),
            "--outputs needs --launch"
        );
        let checks = self
            .launch
            .apply(checks, self.function.as_deref(), &self.file)?;
        let checks = choose(checks, self.function.as_deref(), &self.file)?;
        ensure!(
            is_one_function(&checks),
            "{} defines several functions; choose one with --function",
            self.file.display()
        );
        let statuses = checks
            .iter()
            .map(|check| self.run_one(check, &witness, &settings))
            .collect::<Result<Vec<_>>>()?;
        Ok([Status::Wrong, Status::Undecided]
            .into_iter()
            .find(|status| statuses.contains(status))
            .unwrap_or(Status::Passed))
    }

    /// The first record of a file that has a counterexample for the wanted function and processor.
    fn read_record(&self, path: &Path) -> Result<Record> {
        let Input { name, text, .. } = Input::read(path, None)?;
        let records = serde_json::Deserializer::from_str(&text).into_iter::<Record>();
        let mut records = records
            .collect::<Result<Vec<_>, _>>()
            .with_context(|| format!("{name} is not a JSON record"))?;
        records.retain(|record| {
            (record.counterexample.is_some() || record.needs_launch())
                && self
                    .function
                    .as_ref()
                    .is_none_or(|name| name.trim_start_matches('@') == record.origin.function)
        });
        let best = records
            .into_iter()
            .min_by_key(|record| !self.code.mcpu.contains(&record.origin.cpu));
        best.with_context(|| format!("{name} holds no counterexample for this function"))
    }

    fn run_one(&self, check: &Check, witness: &Witness, settings: &Settings) -> Result<Status> {
        let heading = text::origin(&check.origin);
        let Some(sides) = check.sides() else {
            let record = check.decide(settings);
            text::complain(&format_args!(
                "{heading}: {}: {}",
                record.verdict,
                record.reason.unwrap_or_default()
            ));
            return Ok(if record.verdict.is_wrong() {
                Status::Wrong
            } else {
                Status::Undecided
            });
        };
        if let Some(fitted) = check.launch() {
            return launch::run(
                check,
                (sides, fitted),
                self.outputs.as_deref(),
                self.format,
                settings,
            );
        }
        let replay = match negzero_prove::replay(&sides.subject(), witness, settings) {
            Ok(replay) => replay,
            Err(ReplayError::Input(cause)) => bail!(cause),
            Err(error) => {
                text::complain(&format_args!("{heading}: {error}"));
                return Ok(Status::Undecided);
            }
        };
        let (allowed, reason) = judgement(&replay);
        let traces = if self.trace {
            traces(sides, &replay).to_vec()
        } else {
            Vec::new()
        };
        let output = match self.format {
            Format::Json => {
                let origin = &check.origin;
                let mut object = json!({"expected": replay.expected, "actual": replay.actual, "allowed": allowed, "reason": reason, "function": origin.function, "cpu": origin.cpu});
                for (key, steps) in ["ir_trace", "code_trace"].into_iter().zip(&traces) {
                    object[key] = steps.iter().map(|(instruction, result)| json!({"instruction": instruction, "result": result})).collect();
                }
                object.to_string()
            }
            Format::Text => text::block(&heading, &describe(&replay, &traces, reason)),
        };
        writeln!(io::stdout(), "{output}")?;
        Ok(allowed.map_or(Status::Undecided, |allowed| {
            if allowed {
                Status::Passed
            } else {
                Status::Wrong
            }
        }))
    }
}

/// Whether the IR allows the result, if that is known, and why.
fn judgement(replay: &Replay) -> (Option<bool>, String) {
    match &replay.allowed {
        Allowed::Yes(rules) if !rules.is_empty() => {
            let rules: Vec<_> = rules.iter().map(|rule| rule.describe()).collect();
            (Some(true), format!("allowed: {}", rules.join("; ")))
        }
        Allowed::Yes(_) if replay.poison => (
            Some(true),
            "allowed: where the IR gives poison, any value will do".to_owned(),
        ),
        Allowed::Yes(_) => (Some(true), "allowed: both sides agree".to_owned()),
        Allowed::Undefined => (
            Some(true),
            "allowed: the IR has undefined behaviour on this input".to_owned(),
        ),
        Allowed::No => (
            Some(false),
            "not allowed by any reading of the IR".to_owned(),
        ),
        Allowed::Unknown(reason) => (None, format!("undecided: {reason}")),
    }
}

/// Each executed instruction's text, with its result.
type Trace = Vec<(String, String)>;

fn traces(sides: &Sides, replay: &Replay) -> [Trace; 2] {
    let of_ir = |function: &Function, steps: &[Named]| {
        let printer = Printer::new(function);
        let step = |step: &Named| {
            let instruction = step.value.and_then(|value| function.definition(value));
            (
                instruction.map_or(step.name.clone(), |instruction| {
                    printer.instruction(instruction)
                }),
                text::value(&step.scalars),
            )
        };
        steps.iter().map(step).collect()
    };
    let target = match &sides.lowering {
        Lowering::Ir { function, .. } => of_ir(function, &replay.target_trace),
        Lowering::Code { program, .. } => {
            let step = |step: &Named| {
                let item = program.items.iter().rfind(|item| item.line == step.line);
                let instruction = item.map(|item| item.kind.to_string()).unwrap_or_default();
                (
                    instruction,
                    format!("{} = {}", step.name, text::value(&step.scalars)),
                )
            };
            replay.target_trace.iter().map(step).collect()
        }
    };
    [of_ir(&sides.function, &replay.source_trace), target]
}

fn describe(replay: &Replay, traces: &[Trace], reason: String) -> Vec<String> {
    const WIDEST: usize = 60;
    let mut lines = text::replay(replay);
    if replay.differences.is_empty() {
        lines.push(format!(
            "expected {}, actual {}",
            replay.expected, replay.actual
        ));
    }
    let widths = traces
        .iter()
        .flatten()
        .map(|(instruction, _)| instruction.len());
    let width = widths.max().unwrap_or(0).min(WIDEST);
    for (title, trace) in ["IR:", "code:"].into_iter().zip(traces) {
        lines.push(title.to_owned());
        lines.extend(
            trace
                .iter()
                .map(|(instruction, result)| format!("  {instruction:<width$}  ; {result}")),
        );
    }
    lines.push(reason);
    lines
}
