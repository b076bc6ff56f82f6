//! Decides which failures of a run are listed bugs, and lists new ones.

use negzero_check::{Check, Compiler, Record, Settings, Verdict};
use rayon::prelude::*;

use super::evidence::Evidence;
use super::list::{Entry, List};
use super::listed::{Listed, Seen};
use super::outcome::KnownBug;
use crate::failure::{Failure, Finding};
use crate::input_class::InputClass;
use crate::lead::Lead;
use crate::search::Bug;
use crate::setup::Setup;
use crate::unravel::unravel;

/// A list of known bugs, and what this run has seen of each.
#[derive(Debug)]
pub struct Matcher {
    /// Whether new bugs are added to the list.
    accepts: bool,
    bugs: Vec<Listed>,
    listed_before: usize,
    /// None for code that cannot be compiled again. Only the very same function then matches.
    compiler: Option<Compiler>,
    settings: Settings,
}

/// A listed bug that explains a failure.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Match {
    position: usize,
    /// What reports call it.
    pub name: String,
    /// The inputs that it accounts for.
    pub inputs: InputClass,
}

/// Something about a listed bug that the list's owner should be told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Update {
    /// This run added it to the list.
    Added,
    /// Its reproducer passes.
    Gone,
    /// Why its reproducer could not be run.
    NotRun(String),
}

impl Matcher {
    /// A matcher that has compiled nothing yet. If `accepts`, new bugs are added to the list.
    pub fn new(
        list: List,
        accepts: bool,
        compiler: Option<&Compiler>,
        settings: &Settings,
    ) -> Self {
        let compiler = compiler.filter(|it| !matches!(it, Compiler::Assembly { .. }));
        Matcher {
            accepts,
            listed_before: list.bugs.len(),
            bugs: list.bugs.into_iter().map(Listed::new).collect(),
            compiler: compiler.cloned(),
            settings: settings.clone(),
        }
    }

    /// The list, with any bugs that were added.
    pub fn list(&self) -> List {
        let mut list = List::default();
        list.bugs
            .extend(self.bugs.iter().map(|it| it.entry.clone()));
        list
    }

    fn name(&self, position: usize) -> String {
        self.bugs[position].entry.name(position)
    }

    /// The first listed bug that explains `lead`.
    pub fn find(&self, lead: &Lead) -> Option<Match> {
        self.bugs.iter().enumerate().find_map(|(position, bug)| {
            let inputs = bug.explains(lead, self.compiler.as_ref(), &self.settings)?;
            Some(Match {
                position,
                name: self.name(position),
                inputs,
            })
        })
    }

    /// The same, but if new bugs are accepted and there is none, `lead` is listed first.
    pub fn find_or_accept(&mut self, lead: &Lead, note: impl FnOnce() -> String) -> Option<Match> {
        let found = self.find(lead);
        if found.is_some() || !self.accepts {
            return found;
        }
        let (mut entry, evidence) = (
            Entry::new(&lead.setup, &lead.failure, note()),
            Evidence::to_store(lead, lead.is_reduced),
        );
        let inputs = evidence.inputs.clone();
        entry.evidence = Some(evidence);
        let (position, bug) = (self.bugs.len(), Listed::new(entry));
        bug.memory().seen = Seen::Live;
        self.bugs.push(bug);
        Some(Match {
            position,
            name: self.name(position),
            inputs,
        })
    }

    /// Notes the cause of a finding that a listed bug explains, so that reports show them as one.
    pub fn note_cause(&self, found: &Match, cause: &str) {
        self.bugs[found.position]
            .memory()
            .causes
            .insert(cause.to_owned());
    }

    /// For a failure that is reduced already, the name of the listed bug that explains it.
    pub fn name_of(&mut self, bug: &Bug) -> Option<String> {
        let lead = Lead::reduced(&bug.setup, bug.reduced.clone()).or(bug.whole.clone())?;
        let cause = bug.diagnosis.cause.to_string();
        let found = self.find_or_accept(&lead, || cause.clone())?;
        self.note_cause(&found, &cause);
        Some(found.name)
    }

    /// For a failing check, its finding. Also the name of a listed bug, if such bugs explain all
    /// that is wrong with it.
    pub fn examine(&mut self, check: &Check, record: &Record) -> (Option<Finding>, Option<String>) {
        // A list holds reduced functions, and a launch is not reduced.
        let Some(function) = check.function().filter(|_| !record.needs_launch()) else {
            return (None, None);
        };
        let compiler = self.compiler.as_ref().unwrap_or(&Compiler::BuiltIn(None));
        let setup = Setup::of(compiler, check);
        let Some(failure) = Failure::of(function, record) else {
            let own = self.bugs.iter().filter(|it| it.is(&setup, function));
            let own = own.filter(|_| record.verdict != Verdict::Unsupported);
            own.for_each(|it| it.memory().seen = Seen::Gone);
            return (None, None);
        };
        let whole = Lead::whole(&setup, check, failure);
        let finding = |cause: String, lead: &Lead| Finding {
            cause,
            reproducer: setup.compiler.print(&lead.failure.function),
            command: setup.command(&check.origin.file),
            case: None,
        };
        let (is_compiled, mut answer) = (self.compiler.is_some(), None);
        let mut take = |matcher: &mut Matcher, lead: &Lead, found: Option<Match>| {
            let cause = lead.is_reduced.then(|| lead.diagnose().cause.to_string());
            let note = || {
                cause
                    .clone()
                    .unwrap_or(format!("@{} on {}", function.name, setup.cpu))
            };
            let found = found.or_else(|| matcher.find_or_accept(lead, note));
            let name = found.as_ref().map(|it| it.name.clone());
            let cause = cause.or(name.clone());
            if let (Some(found), Some(cause)) = (&found, &cause) {
                matcher.note_cause(found, cause);
            }
            if answer.is_none() || name.is_none() {
                answer = Some((cause.map(|cause| finding(cause, lead)), name));
            }
            found.map(|it| it.inputs)
        };
        match self.find(&whole) {
            None if is_compiled => unravel(&whole, |lead| take(self, lead, None)),
            found => drop(take(self, &whole, found)),
        }
        answer.unwrap_or_default()
    }

    /// Runs each reproducer that has not been run, to see which bugs are gone.
    pub fn recheck(&self) {
        if let Some(compiler) = &self.compiler {
            self.bugs
                .par_iter()
                .for_each(|bug| bug.recheck(compiler, &self.settings));
        }
    }

    /// What accepting changes in the list: the entries that gain evidence, and the new ones.
    pub fn accepted(&self) -> Vec<Entry> {
        let (old, new) = self.bugs.split_at(self.listed_before);
        let upgraded = |bug: &Listed| bug.with_evidence(self.compiler.as_ref()?, &self.settings);
        let mut entries: Vec<_> = old.par_iter().filter_map(upgraded).collect();
        entries.extend(new.iter().map(|bug| bug.entry.clone()));
        entries
    }

    /// The bugs of which this run has seen something, as a result folder holds them.
    pub fn bugs(&self) -> Vec<KnownBug> {
        let bugs = |(position, bug): (usize, &Listed)| {
            let (name, memory) = (self.name(position), bug.memory());
            let live = |cause: &String| KnownBug::by_evidence(name.clone(), cause.clone());
            match &memory.seen {
                _ if !memory.causes.is_empty() => memory.causes.iter().map(live).collect(),
                Seen::Nothing => Vec::new(),
                Seen::Live => vec![live(&name)],
                Seen::Gone => vec![KnownBug::not_live(name, None)],
                Seen::Unchecked(reason) => vec![KnownBug::not_live(name, Some(reason.clone()))],
            }
        };
        self.bugs.iter().enumerate().flat_map(bugs).collect()
    }

    /// The name of each bug that was added, is gone or could not be run, in the list's order.
    pub fn updates(&self) -> impl Iterator<Item = (String, Update)> {
        self.bugs.iter().enumerate().filter_map(|(position, bug)| {
            let update = match &bug.memory().seen {
                _ if position >= self.listed_before => Update::Added,
                Seen::Gone => Update::Gone,
                Seen::Unchecked(reason) => Update::NotRun(reason.clone()),
                Seen::Nothing | Seen::Live => return None,
            };
            Some((self.name(position), update))
        })
    }
}
