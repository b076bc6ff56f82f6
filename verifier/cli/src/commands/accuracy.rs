use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use negzero_check::{Check, Settings};
use negzero_prove::{Bits, Scalar, WorstError, worst_error};
use serde_json::json;

use crate::options::{CodeOptions, Format, ProverOptions, choose};
use crate::{Status, text};

const EXAMPLES: &str = "\
Examples:
  negzero accuracy exp.ll --mcpu gfx900 --llc llc-22
  negzero accuracy sin.ll --mcpu fiji --llc llc-22 --from 0.5 --to 3";

/// Measure the worst error of functions of one half, bfloat or float, on every input
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Accuracy {
    /// LLVM IR, bitcode or MIR; `-` is standard input
    file: PathBuf,
    /// The least magnitude of the argument
    #[arg(long, value_name = "X", default_value = "0", value_parser = magnitude)]
    from: f64,
    /// The greatest magnitude of the argument
    #[arg(long, value_name = "X", default_value = "inf", value_parser = magnitude)]
    to: f64,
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

impl Accuracy {
    pub fn run(self) -> Result<Status> {
        let settings = self.prover.start()?;
        let compiler = self.code.compiler(&self.prover)?;
        let flags = self.code.llc_arguments.flags()?;
        let checks = self.code.checks(&compiler, &self.file, &flags)?;
        let checks = choose(checks, self.function.as_deref(), &self.file)?;
        let mut status = Status::Undecided;
        for check in &checks {
            let measured = self.measure(check, &settings);
            if measured.is_ok() {
                status = Status::Passed;
            }
            let lines = match self.format {
                Format::Text => in_words(check, measured),
                Format::Json => as_json(check, measured)?,
            };
            writeln!(io::stdout(), "{lines}")?;
        }
        Ok(status)
    }

    fn measure(&self, check: &Check, settings: &Settings) -> Result<WorstError, String> {
        let no_code = || check.decide(settings).reason.unwrap_or_default();
        let sides = check.sides().ok_or_else(no_code)?;
        worst_error(&sides.subject(), self.from..=self.to).map_err(|reason| reason.to_string())
    }
}

fn in_words(check: &Check, measured: Result<WorstError, String>) -> String {
    let (label, lines) = match measured {
        Err(reason) => ("unmeasured".to_owned(), vec![reason]),
        Ok(worst) => {
            let lines = [
                ("argument", worst.argument),
                ("expected", worst.expected),
                ("actual  ", worst.actual),
            ];
            let lines = lines.map(|(name, float)| format!("{name} {}", text::value(&[float])));
            (format!("{} ulp", worst.ulps), lines.to_vec())
        }
    };
    text::block(
        &format!("{label:<11} {}", text::origin(&check.origin)),
        &lines,
    )
}

fn as_json(check: &Check, measured: Result<WorstError, String>) -> Result<String> {
    let bits = |float: Scalar| Bits::join([(float.width, float.bits)]);
    let mut record = serde_json::to_value(&check.origin)?;
    record["reason"] = json!(measured.as_ref().err());
    record["worst"] = json!(measured.ok().map(|worst| json!({
        "ulps": worst.ulps,
        "args": [bits(worst.argument)],
        "expected": bits(worst.expected),
        "actual": bits(worst.actual),
    })));
    Ok(record.to_string())
}
