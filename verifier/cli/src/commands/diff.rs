use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use negzero_check::{Check, Compiler, Flags, Input, Settings, save_launch};
use negzero_prove::{Bits, Diff as Answer, Divergence, Scalar, diff, diff_launch};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::launch::{LaunchOptions, new_folder};
use crate::options::{CodeOptions, Format, LlcArguments, ProverOptions, choose};
use crate::{Status, text};

const EXAMPLES: &str = "\
Examples:
  negzero diff old.s new.s --ir a.ll --mcpu gfx942
  negzero diff --ir a.ll --mcpu gfx942 --llc llc-19 --llc llc-22
  negzero diff --ir a.ll --mcpu gfx942 --llc llc-22 --second-flag=-global-isel
  negzero diff old.s new.s --ir kernel.ll --launch launch.json

Exit status: 0 if the bits are proved the same, 1 if they differ, 3 if that is undecided.";

/// Tell whether two compilations give the same bits
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Diff {
    /// Assembly files, listings or code objects; with --llc, these come first
    #[arg(value_name = "FILE.s", num_args = 0..=2)]
    listings: Vec<PathBuf>,
    /// The IR that both were made of
    #[arg(long, value_name = "FILE.ll")]
    ir: PathBuf,
    /// The processor, unless the code or the IR names it
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Compile with this llc; may be given twice
    #[arg(long, value_name = "PATH")]
    llc: Vec<PathBuf>,
    /// An argument of llc for the second compilation alone; may be repeated
    #[arg(
        long,
        value_name = "ARGUMENT",
        allow_hyphen_values = true,
        requires = "llc"
    )]
    second_flag: Vec<String>,
    /// Take any two NaNs to be the same
    #[arg(long)]
    ignore_nan_bits: bool,
    /// Compare only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    llc_arguments: LlcArguments,
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    prover: ProverOptions,
}

/// An answer as it is printed.
struct Told {
    status: Status,
    lines: Vec<String>,
    fields: Value,
}

impl Diff {
    fn compilers(&self) -> Result<[Compiler; 2]> {
        let listing = |path: &PathBuf| Ok(Compiler::assembly(&Input::read_code(path, None)?, None));
        let llc = |path: &PathBuf| Ok(Compiler::Llc(self.prover.toolchain(path)?));
        let mut all: Vec<Compiler> = (self.listings.iter().map(listing))
            .chain(self.llc.iter().map(llc))
            .collect::<Result<_>>()?;
        if all.len() == 1 && !self.second_flag.is_empty() {
            all.push(all[0].clone());
        }
        match all.try_into() {
            Ok(both) => Ok(both),
            Err(_) => bail!(
                "give two compilations: two listings, two --llc, one of each, or one --llc with --second-flag"
            ),
        }
    }

    fn checks(&self, compiler: &Compiler, input: &Input, flags: &Flags) -> Result<Vec<Check>> {
        let checks = compiler.checks(input, self.mcpu.as_deref(), flags)?;
        let checks = self
            .launch
            .apply(checks, self.function.as_deref(), &self.ir)?;
        choose(checks, self.function.as_deref(), &self.ir)
    }

    pub fn run(self) -> Result<Status> {
        let (settings, flags) = (self.prover.start()?, self.llc_arguments.flags()?);
        let [first, second] = self.compilers()?;
        let input = CodeOptions::input(&second, &self.ir)?;
        let later = flags.clone().overridden_by(&Flags::new(&self.second_flag)?);
        let (ours, theirs) = (
            self.checks(&first, &input, &flags)?,
            self.checks(&second, &input, &later)?,
        );
        let answer =
            |(ours, theirs): (&Check, &Check)| self.told(ours, compare(ours, theirs, &settings));
        let answers: Vec<Result<Told>> = ours.par_iter().zip(&theirs).map(answer).collect();
        let mut statuses = Vec::new();
        for (check, told) in ours.iter().zip(answers) {
            let Told {
                status,
                lines,
                mut fields,
            } = told?;
            let word = match status {
                Status::Passed => "same",
                Status::Wrong => "different",
                _ => "undecided",
            };
            let origin = &check.origin;
            let output = match self.format {
                Format::Text => {
                    text::block(&format!("{word:<11} {}", text::origin(origin)), &lines)
                }
                Format::Json => {
                    let common = json!({"schema": 1, "file": origin.file, "function": origin.function, "cpu": origin.cpu,
                        "compilers": [first.name(), second.name()], "answer": word});
                    for (key, value) in common.as_object().into_iter().flatten() {
                        fields[key] = value.clone();
                    }
                    fields.to_string()
                }
            };
            writeln!(io::stdout(), "{output}")?;
            statuses.push(status);
        }
        let worst = [Status::Wrong, Status::Undecided]
            .into_iter()
            .find(|it| statuses.contains(it));
        Ok(worst.unwrap_or(Status::Passed))
    }

    fn told(&self, check: &Check, answer: Answer) -> Result<Told> {
        const NANS: &str = "all but the bits of NaNs is proved the same";
        let plain = |status, reason: Option<&str>| Told {
            status,
            lines: reason.map(str::to_owned).into_iter().collect(),
            fields: json!({"reason": reason}),
        };
        let (mut told, divergence) = match answer {
            Answer::Same => return Ok(plain(Status::Passed, None)),
            Answer::Undecided(reason) => return Ok(plain(Status::Undecided, Some(&reason))),
            Answer::SameButForNans(_) if self.ignore_nan_bits => {
                return Ok(plain(Status::Passed, Some(NANS)));
            }
            Answer::SameButForNans(None) => return Ok(plain(Status::Undecided, Some(NANS))),
            Answer::SameButForNans(Some(divergence)) => {
                (plain(Status::Wrong, Some(NANS)), divergence)
            }
            Answer::Different(divergence) => (plain(Status::Wrong, None), divergence),
        };
        let (place, values) = match divergence {
            Divergence::Input(replay) => {
                let arguments = replay.arguments.iter();
                told.lines.extend(
                    arguments.map(|it| format!("{} = {}", it.name, text::value(&it.scalars))),
                );
                told.fields["input"] = json!(replay.witness);
                let Some(first) = replay.differences.first() else {
                    bail!(
                        "@{}: a difference has no place, which is a bug in negzero",
                        check.origin.function
                    );
                };
                (first.place.clone(), [first.expected, first.actual])
            }
            Divergence::Element {
                output,
                values,
                count,
                contents,
            } => {
                let (Some(function), Some(fitted)) = (check.function(), check.launch()) else {
                    unreachable!("only a launch has elements");
                };
                let path = save_launch(
                    &new_folder(None)?,
                    function,
                    &fitted.launch.with_contents(contents),
                )?;
                told.lines.push(format!(
                    "{} differ in the launch {}",
                    text::count(count, "element"),
                    path.display()
                ));
                (told.fields["launch"], told.fields["differing"]) = (json!(path), json!(count));
                (
                    format!(
                        "{}[{}]",
                        fitted.launch.buffers[output.buffer].name, output.index
                    ),
                    values,
                )
            }
        };
        let is_nan = |it: Scalar| it.format.is_some_and(|format| format.is_nan(it.bits));
        if self.ignore_nan_bits && values.into_iter().all(is_nan) {
            return Ok(plain(
                Status::Undecided,
                Some(
                    "only the bits of NaNs were found to differ, and there is no proof for the rest",
                ),
            ));
        }
        told.lines.push(format!("{place} differs:"));
        told.lines.extend(
            ["first ", "second"]
                .iter()
                .zip(values)
                .map(|(name, it)| format!("  {name} {}", text::value(&[it]))),
        );
        told.fields["place"] = json!(place);
        told.fields["values"] = json!(values.map(|it| Bits::join([(it.width, it.bits)])));
        Ok(told)
    }
}

fn compare(ours: &Check, theirs: &Check, settings: &Settings) -> Answer {
    let (Some(first), Some(second)) = (ours.sides(), theirs.sides()) else {
        let failed = if ours.sides().is_none() { ours } else { theirs };
        return Answer::Undecided(failed.decide(settings).reason.unwrap_or_default());
    };
    let (first, second) = (first.subject(), second.subject().lowered);
    match ours.launch() {
        Some(fitted) => diff_launch(&first, second, &fitted.launch, settings),
        None => diff(&first, second, settings),
    }
}
