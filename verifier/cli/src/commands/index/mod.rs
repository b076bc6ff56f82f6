mod header;
mod page;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use negzero_check::{Compiler, Input, Settings};
use negzero_triage::{Assessment, Bug, Setup};
use rayon::prelude::*;
use serde_json::json;

use super::triage::{Comparison, Report, assessment_json};
use crate::options::{Format, ProverOptions};
use crate::{Status, text};
use header::Header;
use page::Row;

const EXAMPLES: &str = "\
Example:
  negzero index run/findings --llc llc-22 --llc build/bin/llc --out run";

const INDEX: &str = "INDEX.md";
/// The folder of the reports that are ready to file.
const WORST: &str = "worst";

/// Rank folders of reproducers, and make the worst ready to file
///
/// It writes INDEX.md, and a report in worst/ for each of the ten worst bugs that the newest --llc has.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Index {
    /// Folders of .ll files, each with its `negzero check` command in a comment at the top
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// A compiler to try them with; may be repeated
    #[arg(long, required = true, value_name = "PATH")]
    llc: Vec<PathBuf>,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    prover: ProverOptions,
}

/// One file, and its bug.
struct Reproducer {
    path: PathBuf,
    input: Input,
    header: Header,
    /// None if no compiler fails on it.
    found: Option<(Bug, Assessment)>,
}

impl Reproducer {
    /// It is assessed with the compiler that its header names, or else with the first that fails.
    fn read(path: &Path, compilers: &[Compiler], settings: &Settings) -> Result<Reproducer> {
        let input = Input::read(path, None)?;
        let header = Header::read(&input.text).with_context(|| path.display().to_string())?;
        let reproducer = Reproducer {
            path: path.to_owned(),
            input,
            header,
            found: None,
        };
        let mut order = Vec::from_iter(compilers);
        order.sort_by_key(|it| Some(it.name()) != reproducer.header.compiler);
        let mut refusals = Vec::new();
        for compiler in order {
            match reproducer.assess(compiler, compilers, settings) {
                Ok(None) => {}
                Ok(found) => {
                    return Ok(Reproducer {
                        found,
                        ..reproducer
                    });
                }
                Err(refusal) => refusals.push(refusal),
            }
        }
        match refusals.len() == compilers.len() {
            true => Err(refusals.swap_remove(0).context(path.display().to_string())),
            false => Ok(reproducer),
        }
    }

    fn assess(
        &self,
        compiler: &Compiler,
        compilers: &[Compiler],
        settings: &Settings,
    ) -> Result<Option<(Bug, Assessment)>> {
        let checks = compiler.checks(&self.input, Some(&self.header.cpu), &self.header.flags)?;
        if let Some(message) = checks.iter().find_map(text::syntax_error) {
            anyhow::bail!(message);
        }
        let mut bugs = checks.iter().filter_map(|check| {
            Bug::unreduced(&Setup::of(compiler, check), check, &check.decide(settings))
        });
        Ok(bugs.next().map(|bug| {
            let assessment = Assessment::of(&bug, compilers, settings, false);
            (bug, assessment)
        }))
    }

    fn assessment(&self) -> Option<&Assessment> {
        self.found.as_ref().map(|it| &it.1)
    }

    fn name(&self) -> String {
        self.path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }
}

impl Index {
    pub fn run(self) -> Result<Status> {
        let settings = self.prover.start()?;
        let open = |path: &PathBuf| Ok(Compiler::Llc(self.prover.toolchain(path)?));
        let compilers = self.llc.iter().map(open).collect::<Result<Vec<_>>>()?;
        let newest = compilers
            .iter()
            .max_by_key(|it| it.llvm())
            .context("no --llc")?;
        let files = self.files()?;
        let read: Vec<_> = files
            .par_iter()
            .with_max_len(1)
            .map(|it| Reproducer::read(it, &compilers, &settings))
            .collect();
        // An index that lacked a file would replace one that has it.
        read.iter()
            .filter_map(|it| it.as_ref().err())
            .for_each(|error| text::complain(&format_args!("{error:#}")));
        let Ok(reproducers) = read.into_iter().collect::<Result<Vec<_>>>() else {
            return Ok(Status::BadInput);
        };
        let rows = page::rows(&reproducers);
        let worst = page::worst(&rows);
        let comparison = Comparison {
            compilers: &compilers,
            cpus: &[],
            settings: &settings,
        };
        let reports = worst
            .par_iter()
            .map(|row| ready_to_file(row, newest, &comparison));
        let reports = reports.collect::<Result<Vec<_>>>()?;
        self.write(&rows, &reports, &newest.name())
            .with_context(|| format!("cannot write to {}", self.out.display()))?;
        self.print(&reproducers, &rows, &newest.name())?;
        Ok(match reproducers.iter().any(|it| it.found.is_some()) {
            true => Status::Passed,
            false => Status::Undecided,
        })
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for folder in &self.folders {
            let entries =
                fs::read_dir(folder).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
            let mut own: Vec<PathBuf> =
                entries.with_context(|| format!("cannot read the folder {}", folder.display()))?;
            own.retain(|it| it.extension().is_some_and(|it| it == "ll") && !files.contains(it));
            own.sort();
            files.extend(own);
        }
        ensure!(!files.is_empty(), "the folders hold no .ll file");
        Ok(files)
    }

    /// `reports` are those of the worst rows, each with its title.
    fn write(&self, rows: &[Row], reports: &[(String, String)], newest: &str) -> Result<()> {
        let folder = self.out.join(WORST);
        fs::create_dir_all(&folder)?;
        for rank in 1..=page::MOST_WORST {
            let path = folder.join(page::report_name(rank));
            match reports.get(rank - 1) {
                Some((_, text)) => fs::write(path, text)?,
                None if path.exists() => fs::remove_file(path)?,
                None => {}
            }
        }
        let titles = Vec::from_iter(reports.iter().map(|it| it.0.as_str()));
        Ok(fs::write(
            self.out.join(INDEX),
            page::markdown(rows, &titles, newest, &self.out)?,
        )?)
    }

    fn print(&self, reproducers: &[Reproducer], rows: &[Row], newest: &str) -> Result<()> {
        let mut stdout = io::stdout().lock();
        for reproducer in reproducers.iter().filter(|_| self.format == Format::Json) {
            let mut object = reproducer.assessment().map_or(json!({}), assessment_json);
            object["file"] = json!(reproducer.input.name);
            object["compiler"] = json!(
                reproducer
                    .found
                    .as_ref()
                    .map(|it| it.0.setup.compiler.name())
            );
            writeln!(stdout, "{object}")?;
        }
        if self.format == Format::Text {
            let written = text::printable(&self.out.join(INDEX).to_string_lossy());
            writeln!(
                stdout,
                "{}\nwrote {written}",
                page::summary(rows, newest).join("\n")
            )?;
        }
        Ok(())
    }
}

/// The title and the text of a report on a row's worst reproducer, with the newest compiler's code.
fn ready_to_file(
    row: &Row,
    newest: &Compiler,
    comparison: &Comparison,
) -> Result<(String, String)> {
    let reproducer = row.first();
    let gone = || format!("{} no longer fails", reproducer.input.name);
    let (found, known) = reproducer.found.as_ref().with_context(gone)?;
    // The file is in the dialect of its own compiler, and its input may be hard to find again.
    let setup = Setup {
        compiler: newest.clone(),
        ..found.setup.clone()
    };
    let (check, record) = setup.retry(&known.failure, comparison.settings)?;
    let mut bug = Bug::unreduced(&setup, &check, &record).with_context(gone)?;
    (bug.origin, bug.reduced.function) = (found.origin.clone(), found.reduced.function.clone());
    let assessment = Assessment::of(&bug, comparison.compilers, comparison.settings, false);
    let mut report = Report::new(&bug, assessment, &reproducer.input, comparison)?;
    report.notes = page::notes(row, &report.assessment);
    Ok((report.assessment.title.clone(), report.markdown()))
}
