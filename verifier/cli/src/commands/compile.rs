use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use negzero_backend::{Fault, Options, compile_with_snapshots, print_file};
use negzero_check::Input;
use negzero_ir::{FunctionAttrs, salvage_module};
use negzero_isa::target::DEFAULT_TRIPLE;

use crate::options::LlcArguments;
use crate::{Status, text};

const EXAMPLES: &str = "\
Examples:
  negzero compile a.ll --mcpu gfx1100
  negzero compile a.ll --mcpu fiji --dump-passes
  negzero compile --list-faults";

/// Print the built-in compiler's assembly
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Compile {
    /// LLVM IR or bitcode; `-` is standard input
    #[arg(required_unless_present = "list_faults")]
    file: Option<PathBuf>,
    /// The processor, such as gfx900 or fiji
    #[arg(long, value_name = "CPU", required_unless_present = "list_faults")]
    mcpu: Option<String>,
    /// Compile only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Switch on a bug
    #[arg(long, value_name = "NAME")]
    inject: Option<Fault>,
    /// Print the name of each bug that --inject takes
    #[arg(long)]
    list_faults: bool,
    /// With --list-faults, also say what each does
    #[arg(long, short, requires = "list_faults")]
    verbose: bool,
    /// Print each function after each pass, on standard error
    #[arg(long)]
    dump_passes: bool,
    #[command(flatten)]
    llc_arguments: LlcArguments,
}

impl Compile {
    pub fn run(self) -> Result<Status> {
        let (Some(file), Some(cpu), false) = (&self.file, &self.mcpu, self.list_faults) else {
            return self.list_faults();
        };
        let input = Input::read(file, None)?;
        let mut module =
            salvage_module(&input.text).map_err(|error| anyhow!("{}:{error}", input.name))?;
        if let Some(name) = &self.function {
            module
                .functions
                .retain(|definition| definition.name == name.trim_start_matches('@'));
            ensure!(
                !module.functions.is_empty(),
                "{} defines no function {name}",
                input.name
            );
        }
        if module.functions.is_empty() {
            text::warn(&format_args!("{} defines no function", input.name));
            return Ok(Status::Undecided);
        }
        let has_bad_input = module.functions.iter().any(|it| it.is_malformed);
        let flags = self.llc_arguments.flags()?.with("mcpu", cpu);
        let triple = flags
            .triple(module.triple.as_deref())
            .unwrap_or(DEFAULT_TRIPLE.to_owned());
        // One file of assembly is for one processor, whatever its functions name.
        let target = flags.target(&triple, &FunctionAttrs::default())?;
        let options = Options {
            ir: flags.options().clone(),
            fault: self.inject,
        };
        let (mut compiled, mut status) = (Vec::new(), Status::Passed);
        for definition in module.functions {
            let outcome = definition
                .function
                .map_err(anyhow::Error::from)
                .and_then(|function| {
                    compile_with_snapshots(&function, &target, &options)
                        .map_err(|refusal| anyhow!("{refusal} (line {})", refusal.line))
                });
            match outcome.with_context(|| format!("{}: @{}", input.name, definition.name)) {
                Ok((code, snapshots)) => {
                    compiled.push(code);
                    for snapshot in snapshots.iter().filter(|_| self.dump_passes) {
                        writeln!(io::stderr(), "{snapshot}")?;
                    }
                }
                Err(error) => {
                    text::complain(&format_args!("{error:#}"));
                    status = Status::Wrong;
                }
            }
        }
        write!(io::stdout(), "{}", print_file(&target, &compiled))?;
        Ok(if has_bad_input {
            Status::BadInput
        } else {
            status
        })
    }

    fn list_faults(&self) -> Result<Status> {
        let width = Fault::ALL
            .iter()
            .map(|fault| fault.name().len())
            .max()
            .unwrap_or(0);
        for fault in Fault::ALL {
            match self.verbose {
                true => writeln!(
                    io::stdout(),
                    "{:<width$}  {}",
                    fault.name(),
                    fault.description()
                )?,
                false => writeln!(io::stdout(), "{}", fault.name())?,
            }
        }
        Ok(Status::Passed)
    }
}
