//! Decides which failures of a run are listed bugs.

use negzero_check::{Check, Compiler, Record, Settings};
use negzero_ir::Function;
use negzero_prove::Allowed;

use super::list::{Entry, List, Status};
use super::outcome::KnownBug;
use crate::cause::Cause;
use crate::diagnose::diagnose;
use crate::failure::{Failure, Finding, Symptom};
use crate::reduce::reduce;
use crate::setup::Setup;

/// A list of known bugs, and what this run has seen of each.
pub struct Matcher {
    /// Whether new bugs are added to the list.
    accepts: bool,
    list: List,
    /// One for each entry.
    states: Vec<State>,
    listed_before: usize,
    /// None for code that cannot be compiled again. Only the very same function then matches.
    compiler: Option<Compiler>,
    settings: Settings,
}

enum State {
    Rerun(Status),
    /// A check of this run is the entry's own function, and fails as the entry says.
    ExactMatch,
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
    /// Runs the list's reproducers with `compiler`. If `accepts`, new bugs are added to the list.
    pub fn new(
        list: List,
        accepts: bool,
        compiler: Option<&Compiler>,
        settings: &Settings,
    ) -> Self {
        let compiler = compiler.filter(|it| !matches!(it, Compiler::Assembly { .. }));
        let statuses = match compiler {
            Some(compiler) => list.rerun(compiler, settings),
            None => vec![
                Status::Unchecked("no check of this run is its function".to_owned());
                list.bugs.len()
            ],
        };
        Matcher {
            accepts,
            listed_before: list.bugs.len(),
            list,
            states: statuses.into_iter().map(State::Rerun).collect(),
            compiler: compiler.cloned(),
            settings: settings.clone(),
        }
    }

    /// The list, with any bugs that were added.
    pub fn list(&self) -> &List {
        &self.list
    }

    /// The name of the listed bug with this cause. If new bugs are accepted, it is added first.
    pub fn name_of(&mut self, setup: &Setup, reduced: &Failure, cause: &Cause) -> Option<String> {
        let has_cause =
            |it: &State| matches!(it, State::Rerun(Status::Live(own)) if own.contains(cause));
        let position = self.states.iter().position(has_cause).or_else(|| {
            let entry = Entry::new(setup, reduced, cause.to_string());
            self.accept(entry, State::Rerun(Status::Live(vec![cause.clone()])))
        });
        position.map(|position| self.list.name(position))
    }

    /// For a failing check, its finding and the name of the listed bug that it matches.
    pub fn examine(&mut self, check: &Check, record: &Record) -> (Option<Finding>, Option<String>) {
        let name = &check.origin.function;
        let is_mentioned = |entry: &Entry| {
            entry.cpu == check.origin.cpu && entry.ir.iter().any(|line| line.contains(name))
        };
        let matters = record.verdict.is_wrong() || self.list.bugs.iter().any(is_mentioned);
        let Some(function) = check.function().filter(|_| matters) else {
            return (None, None);
        };
        let setup = Setup::of(
            self.compiler.as_ref().unwrap_or(&Compiler::BuiltIn(None)),
            check,
        );
        let same = self.exact_match(&setup, function, check, record);
        let Some(failure) = Failure::of(function, record) else {
            return (None, None);
        };
        let finding = |cause: String, function: &Function| Finding {
            cause,
            reproducer: function.to_string(),
            command: setup.command(&check.origin.file),
            case: None,
        };
        if same.is_none() && self.compiler.is_some() {
            let reduced = reduce(&setup, &failure);
            // A function that fails only within its file has no cause, and is listed unreduced.
            if setup.fails_again(&reduced) {
                let cause = diagnose(&setup, &reduced).cause;
                let name = self.name_of(&setup, &reduced, &cause);
                return (Some(finding(cause.to_string(), &reduced.function)), name);
            }
        }
        let note = format!("@{name} on {}", setup.cpu);
        let position =
            same.or_else(|| self.accept(Entry::new(&setup, &failure, note), State::ExactMatch));
        let finding = position
            .and_then(|position| self.cause(position))
            .map(|cause| finding(cause, function));
        (finding, position.map(|position| self.list.name(position)))
    }

    /// The entry whose reproducer is this very check, if the check fails as the entry says.
    fn exact_match(
        &mut self,
        setup: &Setup,
        function: &Function,
        check: &Check,
        record: &Record,
    ) -> Option<usize> {
        let symptom = Symptom::Error(String::new());
        let own = Entry::new(
            setup,
            &Failure {
                function: function.clone(),
                symptom,
            },
            "",
        );
        let is_own = |entry: &Entry| {
            (&entry.cpu, &entry.flags, &entry.ir) == (&own.cpu, &own.flags, &own.ir)
        };
        let positions = (0..self.list.bugs.len()).filter(|&at| is_own(&self.list.bugs[at]));
        let mut positions: Vec<_> = positions.collect();
        positions.retain(|&position| self.observe(position, check, record) == Some(true));
        positions.first().copied()
    }

    /// Whether a check of an entry's own function fails as the entry says, if that can be told.
    fn observe(&mut self, position: usize, check: &Check, record: &Record) -> Option<bool> {
        let fails = match (&self.list.bugs[position].witness, check.sides()) {
            (Some(witness), Some(sides)) => {
                match negzero_prove::replay(&sides.subject(), witness, &self.settings)
                    .ok()?
                    .allowed
                {
                    Allowed::Unknown(_) => return None,
                    allowed => allowed == Allowed::No,
                }
            }
            (Some(_), None) => return None,
            (None, sides) => sides.is_none() && record.verdict.is_wrong(),
        };
        match &mut self.states[position] {
            State::Rerun(Status::Live(_)) | State::ExactMatch => {}
            state if fails => *state = State::ExactMatch,
            state if check.sides().is_some() && !record.verdict.is_wrong() => {
                *state = State::Rerun(Status::Gone)
            }
            _ => {}
        }
        Some(fails)
    }

    fn accept(&mut self, entry: Entry, state: State) -> Option<usize> {
        self.accepts.then(|| {
            self.list.bugs.push(entry);
            self.states.push(state);
            self.states.len() - 1
        })
    }

    fn cause(&self, position: usize) -> Option<String> {
        match &self.states[position] {
            State::Rerun(Status::Live(causes)) => causes.first().map(Cause::to_string),
            State::ExactMatch => Some(self.list.name(position)),
            State::Rerun(_) => None,
        }
    }

    /// The list as a result folder holds it.
    pub fn bugs(&self) -> Vec<KnownBug> {
        let bugs = |(position, state): (usize, &State)| {
            let name = self.list.name(position);
            match state {
                State::Rerun(status) => KnownBug::with_status(name, status),
                State::ExactMatch => vec![KnownBug::live(name.clone(), name)],
            }
        };
        self.states.iter().enumerate().flat_map(bugs).collect()
    }

    /// The name of each bug that was added, is gone or could not be run, in the list's order.
    pub fn updates(&self) -> impl Iterator<Item = (String, Update)> {
        let states = self.states.iter().enumerate();
        states.filter_map(|(position, state)| {
            let update = match state {
                _ if position >= self.listed_before => Update::Added,
                State::Rerun(Status::Gone) => Update::Gone,
                State::Rerun(Status::Unchecked(reason)) => Update::NotRun(reason.clone()),
                State::Rerun(Status::Live(_)) | State::ExactMatch => return None,
            };
            Some((self.list.name(position), update))
        })
    }
}
