//! One listed bug in a run: whether it explains a failure, and whether it is still there.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use negzero_check::{Compiler, Settings};
use negzero_ir::Function;
use negzero_isa::Target;
use negzero_llvm::is_hang;

use super::evidence::{Evidence, Shape, parting};
use super::list::Entry;
use crate::input_class::InputClass;
use crate::lead::Lead;
use crate::reduce::size;
use crate::setup::Setup;

/// What this run has seen of the reproducer, on the entry's own processor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Seen {
    #[default]
    Nothing,
    Live,
    Gone,
    /// Why it could not be run, or is not the listed bug any more.
    Unchecked(String),
}

/// An entry, with what has been worked out about it. Nothing is compiled until a failure with
/// its operations is met.
#[derive(Debug)]
pub(super) struct Listed {
    pub entry: Entry,
    function: Option<Function>,
    /// For an entry without evidence: what it shows now.
    inferred: OnceLock<Option<Evidence>>,
    memory: Mutex<Memory>,
}

#[derive(Debug, Default)]
pub(super) struct Memory {
    pub seen: Seen,
    /// The causes of the failures that it has explained.
    pub causes: BTreeSet<String>,
    /// By processor and flags: if the reproducer fails there as listed, where it parts.
    recurrences: HashMap<(String, Vec<String>), Option<Option<String>>>,
}

impl Listed {
    pub fn new(entry: Entry) -> Listed {
        Listed {
            function: entry.function().ok(),
            entry,
            inferred: OnceLock::new(),
            memory: Mutex::default(),
        }
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the reproducer is this very function, compiled in this very way.
    pub fn is(&self, setup: &Setup, function: &Function) -> bool {
        self.entry.cpu == setup.cpu
            && self.entry.flags == setup.flags.arguments()
            && (self.function.as_ref()).is_some_and(|own| {
                own.name == function.name && own.to_string() == function.to_string()
            })
    }

    /// The inputs that this bug accounts for, if it explains `lead`. Without a `compiler`, it
    /// explains only a failure of its own function.
    pub fn explains(
        &self,
        lead: &Lead,
        compiler: Option<&Compiler>,
        settings: &Settings,
    ) -> Option<InputClass> {
        let (own, function) = (self.function.as_ref()?, &lead.failure.function);
        if self.entry.witness.is_some() != lead.failure.replay().is_some() {
            return None;
        }
        if self.is(&lead.setup, function) {
            return self.explains_itself(lead);
        }
        if !lead.is_reduced && size(function) > size(own) || Shape::of(own) != Shape::of(function) {
            return None;
        }
        let setup = self.entry.setup(compiler?).ok()?;
        if setup.flags.selector() != lead.setup.flags.selector() {
            return None;
        }
        let evidence = self.entry.evidence.as_ref();
        let evidence = evidence.or_else(|| self.inferred(&setup, settings))?;
        let processor = |cpu: &str| Target::new(cpu).ok().map(|it| it.version());
        let was_right = evidence
            .right_on
            .iter()
            .any(|it| processor(it) == processor(&lead.setup.cpu));
        if was_right {
            return None;
        }
        let there = setup.on(&lead.setup.cpu, &lead.setup.flags);
        // Another processor has other opcodes for the same mistake.
        let opcode = self
            .recurs(&there, evidence, settings)?
            .filter(|_| there.cpu != setup.cpu);
        evidence
            .admits(lead, opcode.as_ref())
            .then(|| evidence.inputs.clone())
    }

    fn explains_itself(&self, lead: &Lead) -> Option<InputClass> {
        let listed = match self.entry.witness.as_ref().zip(lead.code.as_ref()) {
            Some((witness, code)) => lead.with_input(code.wrong_like(witness)?),
            None => lead.clone(),
        };
        let evidence = self.entry.evidence.clone();
        let evidence = evidence.unwrap_or_else(|| Evidence::inferred(&listed, &self.entry.note));
        if !evidence.recurs_in(&listed) {
            return None;
        }
        self.memory().seen = Seen::Live;
        // Any input that the prover comes upon will do, so the listed one stands in for it.
        let is_inside = lead
            .failure
            .replay()
            .is_none_or(|it| evidence.inputs.holds(it));
        (is_inside && evidence.admits(&listed, None)).then_some(evidence.inputs)
    }

    fn inferred(&self, setup: &Setup, settings: &Settings) -> Option<&Evidence> {
        let infer = || {
            Some(Evidence::inferred(
                &self.run(setup, settings)?,
                &self.entry.note,
            ))
        };
        self.inferred.get_or_init(infer).as_ref()
    }

    /// If the reproducer fails in `setup` as the evidence says, the opcode at which it parts.
    fn recurs(
        &self,
        setup: &Setup,
        evidence: &Evidence,
        settings: &Settings,
    ) -> Option<Option<String>> {
        if evidence.error.as_deref().is_some_and(is_hang) {
            return Some(None);
        }
        let key = (setup.cpu.clone(), setup.flags.arguments().to_vec());
        if let Some(known) = self.memory().recurrences.get(&key) {
            return known.clone();
        }
        let lead = self
            .run(setup, settings)
            .filter(|it| evidence.recurs_in(it));
        let opcode = lead.map(|it| Some(parting(it.code.as_ref()?, it.failure.replay()?)));
        self.memory().recurrences.insert(key, opcode.clone());
        opcode
    }

    /// Runs the reproducer, and gives its failure.
    fn run(&self, setup: &Setup, settings: &Settings) -> Option<Lead> {
        let outcome = self.entry.reproduce(setup, settings);
        if setup.cpu == self.entry.cpu {
            self.memory().seen = match (&outcome, &self.entry.evidence) {
                (Ok(Some(lead)), Some(evidence)) if !evidence.recurs_in(lead) => {
                    Seen::Unchecked("it now fails in another way".to_owned())
                }
                (Ok(Some(_)), _) => Seen::Live,
                (Ok(None), _) => Seen::Gone,
                (Err(reason), _) => Seen::Unchecked(reason.clone()),
            };
        }
        outcome.ok()?
    }

    /// Runs the reproducer, unless that has been done.
    pub fn recheck(&self, compiler: &Compiler, settings: &Settings) {
        if self.memory().seen == Seen::Nothing {
            match self.entry.setup(compiler) {
                Ok(setup) => drop(self.run(&setup, settings)),
                Err(reason) => self.memory().seen = Seen::Unchecked(reason),
            }
        }
    }

    /// The entry with the evidence that its reproducer gives now, if it has none and still fails.
    pub fn with_evidence(&self, compiler: &Compiler, settings: &Settings) -> Option<Entry> {
        let setup = self
            .entry
            .setup(compiler)
            .ok()
            .filter(|_| self.entry.evidence.is_none())?;
        let lead = self.run(&setup, settings)?;
        let mut entry = self.entry.clone();
        entry.evidence = Some(Evidence::to_store(&lead, true));
        Some(entry)
    }
}
