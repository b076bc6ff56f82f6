//! The `--known` file, and running its reproducers.

use std::path::Path;
use std::{fs, io};

use negzero_check::{Compiler, Flags, Record, Verdict};
use negzero_ir::{Function, parse_module};
use negzero_prove::{Allowed, Settings, Witness};
use rayon::prelude::*;
use rustix::fs::{FlockOperation, flock};
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use crate::cause::Cause;
use crate::diagnose::diagnose;
use crate::failure::{Failure, Finding, Symptom};
use crate::lead::Lead;
use crate::reduce::{reduce, size};
use crate::setup::Setup;

const FORMAT: u32 = 1;

/// A reproducer of up to this many instructions may be reduced already, so it is also diagnosed
/// as it is written.
const MOST_IN_A_FINDING: usize = 8;

/// The contents of a `--known` file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct List {
    format: u32,
    pub bugs: Vec<Entry>,
}

/// One known bug.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// For people: what it is, or where it is filed.
    #[serde(default)]
    pub note: String,
    pub cpu: String,
    /// The arguments of `llc`.
    #[serde(default)]
    pub flags: Vec<String>,
    /// The lines of a module with one function.
    pub ir: Vec<String>,
    /// The input that shows it; none where the compiler fails.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    /// How it failed when it was listed. Without it, less can be told to be this bug.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
}

/// What running an entry's reproducer shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// It still fails: with the cause of its reduced form, and with its own if it is that small.
    Live(Vec<Cause>),
    /// It was compiled and run, and passes.
    Gone,
    /// Why it could not be run. Such an entry matches no failure, and is not reported as gone.
    Unchecked(String),
}

impl Default for List {
    fn default() -> Self {
        List {
            format: FORMAT,
            bugs: Vec::new(),
        }
    }
}

impl List {
    /// Reads a list, and refuses one with an entry that could never be run.
    pub fn load(path: &Path) -> io::Result<List> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let text = fs::read_to_string(path)?;
        let text = text.trim_start_matches('\u{feff}');
        let Version { format } = serde_json::from_str(text)?;
        if format > FORMAT {
            return Err(io::Error::other(format!(
                "its format is {format}, which needs a newer negzero"
            )));
        }
        let list: List = serde_json::from_str(text)?;
        for (number, entry) in (1..).zip(&list.bugs) {
            let problem = entry.function().and(entry.llc_flags()).err();
            if let Some(problem) = problem {
                return Err(io::Error::other(format!("bug {number}: {problem}")));
            }
        }
        Ok(list)
    }

    /// Replaces the file in one step, so that a failure leaves the old list.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let draft = path.with_extension(format!("draft-{}", std::process::id()));
        fs::write(&draft, serde_json::to_string_pretty(self)? + "\n")?;
        fs::rename(draft, path)
    }

    /// Adds `entries` to the list in a file, which other processes may be adding to as well. One
    /// that is there already only gains its evidence.
    pub fn add_to_file(path: &Path, entries: &[Entry]) -> io::Result<()> {
        // The file is replaced, and a lock on it would go with the old one. Its folder stays.
        let path = &path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = fs::File::open(path.parent().unwrap_or(path))?;
        flock(&folder, FlockOperation::LockExclusive)?;
        let mut list = if path.exists() {
            List::load(path)?
        } else {
            List::default()
        };
        for entry in entries {
            let is_same = |it: &&mut Entry| {
                (&it.cpu, &it.flags, &it.ir, &it.witness)
                    == (&entry.cpu, &entry.flags, &entry.ir, &entry.witness)
                    && (it.evidence.is_none() || it.evidence == entry.evidence)
            };
            match list.bugs.iter_mut().find(is_same) {
                Some(listed) => listed.evidence.clone_from(&entry.evidence),
                None => list.bugs.push(entry.clone()),
            }
        }
        list.save(path)
    }

    /// What reports call the entry at this position.
    pub fn name(&self, position: usize) -> String {
        self.bugs[position].name(position)
    }

    /// Runs each reproducer with `compiler`, on the entry's own processor and flags.
    pub fn rerun(&self, compiler: &Compiler, settings: &Settings) -> Vec<Status> {
        let status = |entry: &Entry| {
            entry
                .rerun(compiler, settings)
                .unwrap_or_else(Status::Unchecked)
        };
        self.bugs.par_iter().map(status).collect()
    }
}

impl Entry {
    /// An entry for a failure, which is best reduced first.
    pub fn new(setup: &Setup, failure: &Failure, note: impl Into<String>) -> Entry {
        Entry {
            note: note.into(),
            cpu: setup.cpu.clone(),
            flags: setup.flags.arguments().to_vec(),
            ir: failure
                .function
                .to_string()
                .lines()
                .map(str::to_owned)
                .collect(),
            witness: failure.replay().map(|replay| replay.witness.clone()),
            evidence: None,
        }
    }

    /// An entry for a stored finding, from the record of its reduced function.
    pub fn of_finding(finding: &Finding, record: &Record) -> Entry {
        Entry {
            note: finding.cause.clone(),
            cpu: record.origin.cpu.clone(),
            flags: record.origin.flags.clone(),
            ir: finding.reproducer.lines().map(str::to_owned).collect(),
            witness: record.counterexample.as_ref().map(|it| it.witness.clone()),
            evidence: None,
        }
    }

    pub(super) fn name(&self, position: usize) -> String {
        match self.note.as_str() {
            "" => format!("bug {}", position + 1),
            note => note.to_owned(),
        }
    }

    /// The reproducer.
    pub fn function(&self) -> Result<Function, String> {
        let module = parse_module(&self.ir.join("\n")).map_err(|error| format!("ir:{error}"))?;
        let [definition] =
            <[_; 1]>::try_from(module.functions).map_err(|_| "`ir` must define one function")?;
        definition.function.map_err(|error| error.to_string())
    }

    /// A list may come from anyone, so its flags must not make `llc` write files or load code.
    fn llc_flags(&self) -> Result<Flags, String> {
        let flags =
            Flags::new(&self.flags).and_then(|flags| flags.check_harmless().map(|()| flags));
        flags.map_err(|error| error.to_string())
    }

    /// How the entry is compiled, by `compiler` alone.
    pub(super) fn setup(&self, compiler: &Compiler) -> Result<Setup, String> {
        Ok(Setup {
            compiler: compiler.without_baseline(),
            cpu: self.cpu.clone(),
            flags: self.llc_flags()?,
        })
    }

    /// Compiles the reproducer, and gives its failure: on the entry's witness, if it is wrong there.
    pub(super) fn reproduce(
        &self,
        setup: &Setup,
        settings: &Settings,
    ) -> Result<Option<Lead>, String> {
        let function = self.function()?;
        let checks = setup.checks(std::slice::from_ref(&function));
        let check = checks.map_err(|error| error.to_string())?.swap_remove(0);
        let lead = |failure| Lead::whole(setup, &check, failure);
        if let (Some(witness), Some(sides)) = (&self.witness, check.sides()) {
            let replay = negzero_prove::replay(&sides.subject(), witness, settings);
            let replay = replay.map_err(|error| error.to_string())?;
            match replay.allowed {
                Allowed::No => {
                    let symptom = Symptom::Wrong(replay.into());
                    return Ok(Some(lead(Failure { function, symptom })));
                }
                Allowed::Unknown(reason) => return Err(reason),
                Allowed::Yes(_) | Allowed::Undefined => {}
            }
        }
        let record = check.decide(settings);
        match (record.verdict, self.witness.is_some()) {
            // What was a crash and is now wrong code, or the reverse, is not the listed bug.
            (Verdict::Miscompile, false) => {
                Err("it now compiles, to code that is wrong".to_owned())
            }
            // The choices in a witness of `opt` move with its output.
            (Verdict::Miscompile, true) if !setup.is_opt() => {
                Err("it is right on its witness now, and wrong on another input".to_owned())
            }
            (Verdict::Error, true) => Err(record.reason.unwrap_or_default()),
            (Verdict::Unsupported, _) if check.sides().is_none() => {
                Err(record.reason.unwrap_or_default())
            }
            _ => Ok(Failure::of(&function, &record).map(lead)),
        }
    }

    fn rerun(&self, compiler: &Compiler, settings: &Settings) -> Result<Status, String> {
        let setup = self.setup(compiler)?;
        let Some(Lead { failure, .. }) = self.reproduce(&setup, settings)? else {
            return Ok(Status::Gone);
        };
        let reduced = reduce(&setup, &failure);
        let mut causes = vec![diagnose(&setup, &reduced).cause];
        // A finding is reduced already, but from its stored input it may reach a plainer form.
        let (own, new) = (&failure.function, &reduced.function);
        if size(own) <= MOST_IN_A_FINDING && own.to_string() != new.to_string() {
            causes.push(diagnose(&setup, &failure).cause);
            causes.dedup();
        }
        Ok(Status::Live(causes))
    }
}
