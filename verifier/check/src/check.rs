//! One function beside what claims to compute it.

use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use negzero_ir::{CallingConv, Function, FunctionAttrs, Unsupported};
use negzero_isa::target::DEFAULT_TRIPLE;
use negzero_isa::{Abi, Layout, Program, Target};
use negzero_prove::{Allowed, Lowered, Method, Settings, Subject, Witness};
use negzero_term::work::Limit;
use rustc_hash::FxBuildHasher;

use crate::source::{Body, Definition};
use crate::{
    Assumed, Cache, Counterexample, Error, Fitted, Flags, Launch, LaunchFile, Origin, Record,
    Verdict, kernel,
};

/// One question for the prover, or the reason why it cannot be asked.
#[derive(Clone, Debug)]
pub struct Check {
    /// The function, the processor and the compiler.
    pub origin: Origin,
    pub(crate) sides: Result<Sides, Failure>,
    pub(crate) baseline: Option<Box<Check>>,
    pub(crate) launch: Option<Arc<Fitted>>,
    pub(crate) is_kernel: bool,
    pub(crate) cache: Option<Arc<Cache>>,
}

/// The two sides of a check.
#[derive(Clone, Debug, PartialEq)]
pub struct Sides {
    /// The IR, with the global float switches among its attributes.
    pub function: Function,
    /// What was made of it.
    pub lowering: Lowering,
    /// The major version of LLVM whose rules apply, if it is known.
    pub llvm: Option<u32>,
}

/// The side whose results the IR must allow.
#[derive(Clone, Debug, PartialEq)]
pub enum Lowering {
    /// Machine code.
    Code {
        /// The instructions.
        program: Program,
        /// The processor.
        target: Target,
        /// The compiler's calling conventions.
        abi: Abi,
        /// Where those put this function's arguments and result.
        layout: Box<Layout>,
    },
    /// Other IR.
    Ir {
        /// The function.
        function: Box<Function>,
        /// The processor that gives the `llvm.amdgcn` intrinsics their meaning.
        target: Option<Target>,
    },
}

/// Why one function has no sides.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Failure {
    verdict: Verdict,
    reason: String,
    is_malformed: bool,
    /// The IR on which the compiler failed.
    function: Option<Box<Function>>,
}

impl Failure {
    fn new(verdict: Verdict, reason: String) -> Self {
        Failure {
            verdict,
            reason,
            is_malformed: false,
            function: None,
        }
    }

    /// The failure, with what else is known of the function that it befell.
    pub fn of(mut self, definition: &Definition) -> Self {
        self.is_malformed = definition.is_malformed;
        if let (Verdict::Error, Ok(Body::Ir(function))) = (self.verdict, &definition.body) {
            self.function = Some(function.clone());
        }
        self
    }

    pub fn unsupported(line: u32, reason: impl ToString) -> Self {
        Unsupported {
            line,
            reason: reason.to_string(),
        }
        .into()
    }

    pub fn error(reason: impl ToString) -> Self {
        Failure::new(Verdict::Error, reason.to_string())
    }

    /// Runs `work`, so that a panic in it costs one check and not the whole run.
    pub fn catch<T>(what: &str, work: impl FnOnce() -> T) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text
                .or(payload.downcast_ref::<&str>().copied())
                .unwrap_or_default();
            Failure::error(format!(
                "{what} panicked, which is a bug in negzero: {text}"
            ))
        })
    }
}

impl From<Unsupported> for Failure {
    fn from(unsupported: Unsupported) -> Self {
        Failure::new(Verdict::Unsupported, unsupported.to_string())
    }
}

impl Check {
    /// A check of two sides that were made elsewhere.
    pub fn new(origin: Origin, sides: Sides) -> Self {
        Check {
            origin,
            is_kernel: sides.function.calling_conv == CallingConv::Kernel,
            sides: Ok(sides),
            baseline: None,
            launch: None,
            cache: None,
        }
    }

    /// Whether the function is a kernel, even if it is unsupported.
    pub fn is_kernel(&self) -> bool {
        self.is_kernel
    }

    /// Makes the check one about a launch, on any contents of the buffers that name no file.
    ///
    /// # Errors
    /// If the launch does not fit the function.
    pub fn set_launch(&mut self, file: &LaunchFile) -> Result<(), Error> {
        self.launch = self
            .function()
            .map(|it| file.fit(it))
            .transpose()?
            .map(Arc::new);
        if let Some(baseline) = &mut self.baseline {
            baseline.launch.clone_from(&self.launch);
        }
        Ok(())
    }

    /// The launch that it is about.
    pub fn launch(&self) -> Option<&Fitted> {
        self.launch.as_deref()
    }

    /// The record for this launch, whatever the check's own is.
    pub fn decide_launch(&self, launch: &Launch, settings: &Settings) -> Record {
        self.timed(|sides| kernel::decide_given(&self.origin, sides, launch, settings))
    }

    /// The two sides, unless the function is unsupported or the compiler failed on it.
    pub fn sides(&self) -> Option<&Sides> {
        self.sides.as_ref().ok()
    }

    /// The function's IR, unless it is unsupported.
    pub fn function(&self) -> Option<&Function> {
        match &self.sides {
            Ok(sides) => Some(&sides.function),
            Err(failure) => failure.function.as_deref(),
        }
    }

    /// What is wrong with the function's text, if it is not valid IR or MIR. The verdict is then
    /// [`Verdict::Unsupported`].
    pub fn syntax_error(&self) -> Option<&str> {
        let failure = self.sides.as_ref().err()?;
        failure.is_malformed.then_some(&failure.reason)
    }

    /// The arguments of `llc` with which the function compiles in the same way on its own.
    pub fn flags(&self) -> Flags {
        let flags = Flags::new(&self.origin.flags).unwrap_or_default();
        // The file may have named the triple, and functions that are cut out of it do not.
        match self.sides().map(|sides| &sides.lowering) {
            Some(Lowering::Code { target, .. })
                if flags.triple(None).is_none() && target.os().triple() != DEFAULT_TRIPLE =>
            {
                flags.with("mtriple", target.os().triple())
            }
            _ => flags,
        }
    }

    /// Holds the function's NaNs to the payloads that the LangRef lists.
    pub fn limit_nan_payloads(&mut self) {
        if let Ok(sides) = &mut self.sides {
            sides.function.attrs.set(FunctionAttrs::NAN_PAYLOADS, "");
            if let Lowering::Ir { function, .. } = &mut sides.lowering {
                function.attrs.set(FunctionAttrs::NAN_PAYLOADS, "");
            }
        }
        self.baseline
            .iter_mut()
            .for_each(|it| it.limit_nan_payloads());
    }

    /// Takes its verdict from `cache` if that has it, and else leaves it there.
    pub fn use_cache(&mut self, cache: &Arc<Cache>) {
        self.cache = Some(Arc::clone(cache));
        self.baseline.iter_mut().for_each(|it| it.use_cache(cache));
    }

    /// Takes a disputed fact about the hardware as settled.
    pub fn assume(&mut self, assumed: Assumed) {
        if let Ok(sides) = &mut self.sides {
            assumed.apply(&mut sides.function);
        }
        self.baseline.iter_mut().for_each(|it| it.assume(assumed));
    }

    /// Like [`decide`](Self::decide), but if the code is wrong on `suspect`, that is the
    /// counterexample.
    pub fn decide_from(&self, suspect: Option<&Witness>, settings: &Settings) -> Record {
        let refuted = suspect.and_then(|witness| self.refute(witness, settings));
        let record = refuted.unwrap_or_else(|| self.decide_alone(settings));
        self.against_baseline(record, settings)
    }

    /// Runs the prover.
    pub fn decide(&self, settings: &Settings) -> Record {
        self.decide_from(None, settings)
    }

    /// The record of a miscompile, if the code is wrong on this input. The baseline is not asked.
    pub fn refute(&self, witness: &Witness, settings: &Settings) -> Option<Record> {
        let subject = self.sides()?.subject();
        let replay = negzero_prove::replay(&subject, witness, settings).ok();
        let replay = replay.filter(|replay| replay.allowed == Allowed::No)?;
        Some(Record {
            method: Some(Method::Sample),
            assumptions: subject.lift(None).ok()?.assumptions,
            counterexample: Some(Counterexample::of(&replay)),
            replay: Some(replay),
            ..Record::new(&self.origin, Verdict::Miscompile, None)
        })
    }

    /// Runs the prover, without regard to the baseline.
    pub(crate) fn decide_alone(&self, settings: &Settings) -> Record {
        let _limit = Limit::time(settings.timeout);
        let decide = || self.decide_afresh(settings);
        self.cache
            .as_ref()
            .map_or_else(decide, |it| it.get_or(self, settings, decide))
    }

    fn decide_afresh(&self, settings: &Settings) -> Record {
        let mut record = self.decide_once(settings);
        self.add_candidates(&mut record, settings);
        record
    }

    /// The same, without a verdict for each candidate of a disputed fact.
    pub(crate) fn decide_once(&self, settings: &Settings) -> Record {
        match &self.launch {
            Some(fitted) => self.decide_launch(&fitted.launch, settings),
            None => self.timed(|sides| kernel::decide(&self.origin, sides, settings)),
        }
    }

    fn timed(&self, decide: impl FnOnce(&Sides) -> Record) -> Record {
        let start = Instant::now();
        let decide = |sides: &Sides| Failure::catch("the prover", || decide(sides));
        let record = match self.sides.as_ref().map_err(Failure::clone).and_then(decide) {
            Ok(record) => record,
            Err(Failure {
                verdict, reason, ..
            }) => Record::new(&self.origin, verdict, Some(reason)),
        };
        let is_further = |it: &negzero_semantics::Unsupported| {
            !record
                .reason
                .iter()
                .any(|first| first.contains(&it.construct))
        };
        let obstacles = self
            .sides()
            .filter(|_| record.verdict == Verdict::Unsupported)
            .map(|it| it.subject().obstacles());
        Record {
            obstacles: obstacles
                .iter()
                .flatten()
                .filter(|it| is_further(it))
                .map(ToString::to_string)
                .collect(),
            millis: start.elapsed().as_millis() as u64,
            ..record
        }
    }
}

fn forget_positions(function: &mut Function) {
    (function.name, function.line) = Default::default();
    function
        .instructions_mut()
        .for_each(|instruction| instruction.line = 0);
    function
        .blocks
        .iter_mut()
        .for_each(|block| block.terminator_line = 0);
}

impl Sides {
    /// The form that `negzero_prove` takes, to decide it or to replay an input.
    pub fn subject(&self) -> Subject<'_> {
        let lowered = match &self.lowering {
            Lowering::Code {
                program,
                target,
                abi,
                layout,
            } => Lowered::Code {
                program,
                target,
                abi,
                layout,
            },
            Lowering::Ir { function, target } => Lowered::Ir {
                function,
                target: target.as_ref(),
            },
        };
        Subject {
            function: &self.function,
            lowered,
            llvm: self.llvm,
        }
    }

    /// The sides without function names and line numbers: equal ones get the same verdict.
    pub(crate) fn normalized(&self) -> Sides {
        let mut sides = self.clone();
        forget_positions(&mut sides.function);
        match &mut sides.lowering {
            Lowering::Ir { function, .. } => forget_positions(function),
            Lowering::Code { program, .. } => {
                program.name.clear();
                program.items.iter_mut().for_each(|item| item.line = 0);
            }
        }
        sides
    }

    /// A hash that sides share whose normalized forms are equal.
    pub(crate) fn fingerprint(&self) -> u64 {
        let code = match &self.lowering {
            Lowering::Code {
                program, target, ..
            } => Some((program.instructions().collect::<Vec<_>>(), target)),
            Lowering::Ir { .. } => None,
        };
        let operands: Vec<_> = self.function.operands().collect();
        FxBuildHasher.hash_one((code, operands, &self.function.attrs))
    }
}
