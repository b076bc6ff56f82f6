use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use negzero_check::{Check, Settings};
use negzero_prove::{Bits, Measured, Measurement, Reference, Scalar, measure};
use serde_json::json;

use crate::options::{CodeOptions, Format, ProverOptions, choose};
use crate::{Status, text};

const EXAMPLES: &str = "\
Examples:
  negzero accuracy exp.ll --mcpu gfx900 --llc llc-22
  negzero accuracy sin.ll --mcpu fiji --llc llc-22 --from 0.5 --to 3
  negzero accuracy mine.ll --mcpu gfx942 --llc llc-22 --reference erf --timeout 600";

/// Measure the worst error of functions of one or two floats
#[derive(Args)]
// A sweep of all floats takes minutes, and only a whole one gives a bound.
#[command(after_help = EXAMPLES, mut_arg("timeout", |it| it.default_value("3600")))]
pub struct Accuracy {
    /// LLVM IR, bitcode or MIR; `-` is standard input
    file: PathBuf,
    /// The least magnitude of the argument
    #[arg(long, value_name = "X", default_value = "0", value_parser = magnitude)]
    from: f64,
    /// The greatest magnitude of the argument
    #[arg(long, value_name = "X", default_value = "inf", value_parser = magnitude)]
    to: f64,
    /// The true function, such as erf or pow, or `ir` for the IR's own result [default: the one that the function is named after, or else ir]
    #[arg(long, value_name = "NAME", value_parser = reference_name)]
    reference: Option<String>,
    /// How many inputs to draw for a double, or for two arguments
    #[arg(long, value_name = "N", default_value_t = Measurement::default().samples, value_parser = clap::value_parser!(u64).range(1..1 << 48))]
    samples: u64,
    /// Measure only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    code: CodeOptions,
    #[command(flatten)]
    prover: ProverOptions,
}

fn magnitude(text: &str) -> Result<f64, &'static str> {
    let number = text.parse::<f64>().ok().filter(|&number| number >= 0.0);
    number.map(f64::abs).ok_or("expected a number from 0")
}

fn reference_name(text: &str) -> Result<String, String> {
    let names = Vec::from_iter(Reference::all().iter().map(|it| it.name).chain(["ir"]));
    match names.contains(&text) {
        true => Ok(text.to_owned()),
        false => Err(format!("expected one of {}", names.join(", "))),
    }
}

/// Tells on standard error how far a measurement has come: often on a terminal, and seldom in a log.
fn progress(function: &str) -> impl FnMut(u64, u64) {
    let is_terminal = io::stderr().is_terminal();
    let (interval, end) = if is_terminal {
        (200, "\r")
    } else {
        (2000, "\n")
    };
    let (name, mut last) = (text::printable(function), Instant::now());
    move |tried, planned| {
        if last.elapsed() >= Duration::from_millis(interval) {
            last = Instant::now();
            let _ = write!(
                io::stderr(),
                "@{name}: {tried} of {planned} inputs ({}%){end}",
                tried * 100 / planned
            );
        }
    }
}

impl Accuracy {
    pub fn run(self) -> Result<Status> {
        let settings = self.prover.start()?;
        let compiler = self.code.compiler(&self.prover)?;
        let flags = self.code.llc_arguments.flags()?;
        let checks = self.code.checks(&compiler, &self.file, &flags)?;
        let checks = choose(checks, self.function.as_deref(), &self.file)?;
        let mut status = Status::Undecided;
        for check in &checks {
            let reference = match &self.reference {
                Some(name) => Reference::named(name),
                None => Reference::of_function(&check.origin.function),
            };
            let measured = self.measure(check, reference, &settings);
            if measured.as_ref().is_ok_and(|it| it.tried == it.planned) {
                status = Status::Passed;
            }
            if io::stderr().is_terminal() {
                write!(io::stderr(), "\x1b[K")?;
            }
            let lines = match self.format {
                Format::Text => in_words(check, reference, measured),
                Format::Json => as_json(check, reference, measured)?,
            };
            writeln!(io::stdout(), "{lines}")?;
        }
        Ok(status)
    }

    fn measure(
        &self,
        check: &Check,
        reference: Option<Reference>,
        settings: &Settings,
    ) -> Result<Measured, String> {
        let no_code = || check.decide(settings).reason.unwrap_or_default();
        let sides = check.sides().ok_or_else(no_code)?;
        let mut measurement = Measurement::default();
        (measurement.magnitudes, measurement.reference) = (self.from..=self.to, reference);
        (measurement.samples, measurement.deadline) =
            (self.samples, Some(Instant::now() + settings.timeout));
        measure(
            &sides.subject(),
            &measurement,
            progress(&check.origin.function),
        )
        .map_err(|reason| reason.to_string())
    }
}

fn in_words(
    check: &Check,
    reference: Option<Reference>,
    measured: Result<Measured, String>,
) -> String {
    let (label, lines) = match measured {
        Err(reason) => ("unmeasured".to_owned(), vec![reason]),
        Ok(Measured {
            worst,
            tried,
            planned,
            is_exhaustive,
            ..
        }) => {
            let floats = [
                ("argument", Some(worst.argument)),
                ("argument", worst.second_argument),
                ("expected", Some(worst.expected)),
                ("actual  ", Some(worst.actual)),
            ];
            let floats = floats
                .into_iter()
                .filter_map(|(name, float)| Some(format!("{name} {}", text::value(&[float?]))));
            let against = reference.map_or("the IR's own result".to_owned(), |it| {
                format!("the true {}", it.name)
            });
            let extent = match (is_exhaustive, tried < planned) {
                (true, _) => format!("all {tried} inputs"),
                (_, true) => {
                    format!("{tried} of {planned} inputs when the timeout fired; this is no bound")
                }
                _ => format!("{tried} inputs, with inputs or errors sampled; this is no bound"),
            };
            (
                format!("{} ulp", worst.ulps),
                floats
                    .chain([format!("against {against}, on {extent}")])
                    .collect(),
            )
        }
    };
    text::block(
        &format!("{label:<11} {}", text::origin(&check.origin)),
        &lines,
    )
}

fn as_json(
    check: &Check,
    reference: Option<Reference>,
    measured: Result<Measured, String>,
) -> Result<String> {
    let bits = |float: Scalar| Bits::join([(float.width, float.bits)]);
    let mut record = serde_json::to_value(&check.origin)?;
    record["reason"] = json!(measured.as_ref().err());
    record["reference"] = json!(reference.map_or("ir", |it| it.name));
    record["inputs"] = json!(measured.as_ref().ok().map(|it| it.tried));
    record["exhaustive"] = json!(measured.as_ref().is_ok_and(|it| it.is_exhaustive));
    record["worst"] = json!(measured.ok().map(|Measured { worst, .. }| json!({
        "ulps": worst.ulps,
        "args": Vec::from_iter([worst.argument].into_iter().chain(worst.second_argument).map(bits)),
        "expected": bits(worst.expected),
        "actual": bits(worst.actual),
    })));
    Ok(record.to_string())
}
