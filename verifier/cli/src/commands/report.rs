use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use negzero_campaign::store;
use serde_json::json;

use crate::options::Format;
use crate::report::{self, Mark, Overview};
use crate::{Status, text};

const EXAMPLES: &str = "\
Examples:
  negzero report results/shard-* --out report
  negzero report tonight --since last-night --out report";

/// Merge result folders into HTML, JUnit XML and Markdown
///
/// It writes index.html, junit.xml and summary.md, and files/ for the page's commands. If a shard is missing or unfinished, all three
/// say so, and the exit status is 2.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Report {
    /// Result folders of check, lit, refine, fuzz or triage
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The result folders of the last run: what they found is not new
    #[arg(long, value_name = "DIR", num_args = 1..)]
    since: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Report {
    pub fn run(self) -> Result<Status> {
        let earlier: Vec<_> = self
            .since
            .iter()
            .map(store::read)
            .collect::<Result<_, _>>()?;
        // A shard that died before it wrote anything must not cost the others their report.
        let (mut folders, mut unreadable) = (Vec::new(), Vec::new());
        for folder in &self.folders {
            match store::read(folder) {
                Ok(results) => folders.push(results),
                Err(error) => unreadable.push(error.to_string()),
            }
        }
        let overview = Overview::new(folders, &earlier, unreadable);
        overview.gaps.iter().for_each(|gap| text::complain(gap));
        if overview.runs.is_empty() {
            return Ok(Status::BadInput);
        }
        report::write(&overview, &self.out)?;
        self.print(&overview)?;
        Ok(overview.status())
    }

    fn print(&self, overview: &Overview) -> Result<()> {
        let mut stdout = io::stdout().lock();
        for finding in &overview.findings {
            if self.format == Format::Text {
                let heading = format!(
                    "{:<11} {}",
                    json!(finding.mark).as_str().unwrap_or_default(),
                    finding.cause
                );
                let command = finding
                    .command
                    .clone()
                    .filter(|_| finding.mark == Mark::New);
                writeln!(stdout, "{}", text::block(&heading, command.as_slice()))?;
            } else if let Some(mut entry) = finding.example.clone() {
                entry.evidence = None;
                let mut object = json!(entry);
                object["cause"] = json!(finding.cause);
                object["command"] = json!(finding.command);
                object["mark"] = json!(finding.mark);
                object["known"] = json!(finding.listed);
                writeln!(stdout, "{object}")?;
            }
        }
        if self.format == Format::Text {
            let page = self.out.join(report::PAGE);
            let page = text::printable(&page.to_string_lossy());
            writeln!(
                stdout,
                "{}; wrote {page} and the files beside it",
                overview.headline
            )?;
        }
        Ok(())
    }
}
