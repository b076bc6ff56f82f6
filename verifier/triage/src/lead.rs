//! One failure with its code, and the evidence that any compiler gives about it.

use std::sync::{Arc, OnceLock};

use negzero_check::{Check, Flags};
use negzero_llvm::is_hang;

use crate::code::Code;
use crate::diagnose::{Diagnosis, diagnose_code};
use crate::explain::parting_opcode;
use crate::failure::{Failure, Symptom};
use crate::input_class::InputClass;
use crate::setup::{Setup, default_cpus};

/// One failure, with its code.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lead {
    pub setup: Setup,
    pub failure: Failure,
    /// If not, this is a whole function, which no reduced one stands for.
    pub is_reduced: bool,
    /// Absent where the compiler fails.
    pub(crate) code: Option<Code>,
    right_on: Arc<OnceLock<Vec<&'static str>>>,
}

impl Lead {
    pub(crate) fn new(setup: &Setup, failure: Failure, code: Option<Code>) -> Lead {
        Lead {
            setup: setup.clone(),
            failure,
            is_reduced: false,
            code,
            right_on: Arc::default(),
        }
    }

    /// A failure of `check`, as it is.
    pub fn whole(setup: &Setup, check: &Check, failure: Failure) -> Lead {
        Lead::new(setup, failure, Code::of(check))
    }

    /// A reduced failure, unless it does not show when its function is compiled on its own.
    pub fn reduced(setup: &Setup, mut failure: Failure) -> Option<Lead> {
        let code = match &failure.symptom {
            Symptom::Wrong(replay) => {
                // A replay names the lines of its own code, and the reducer's lay in a batch.
                let code = setup.compile_one(&failure.function).ok()?;
                failure.symptom = Symptom::Wrong(code.wrong_like(&replay.witness)?.into());
                Some(code)
            }
            Symptom::Error(_) if setup.fails_again(&failure) => None,
            Symptom::Error(_) => return None,
        };
        Some(Lead {
            is_reduced: true,
            ..Lead::new(setup, failure, code)
        })
    }

    /// Its pass and its cause.
    pub fn diagnose(&self) -> Diagnosis {
        diagnose_code(&self.setup, &self.failure, self.code.clone())
    }

    /// The inputs on which it fails.
    pub fn inputs(&self) -> InputClass {
        match self.code.as_ref().zip(self.failure.replay()) {
            Some((code, replay)) => code.class_of(replay),
            None => InputClass::everything(),
        }
    }

    /// The opcode at which its code parts from the IR.
    pub fn parting_opcode(&self) -> Option<String> {
        parting_opcode(&self.code.as_ref()?.sides, self.failure.replay()?)
    }

    /// Those of the [`default_cpus`] on which the function does not fail on its input. A
    /// hang is not tried again.
    pub fn right_on(&self) -> &[&'static str] {
        let alone = Setup {
            compiler: self.setup.compiler.without_baseline(),
            ..self.setup.clone()
        };
        let is_right = |cpu: &&str| {
            let code = alone
                .on(cpu, &Flags::default())
                .compile_one(&self.failure.function);
            code.is_ok_and(|code| {
                self.failure
                    .replay()
                    .is_none_or(|it| code.wrong_like(&it.witness).is_none())
            })
        };
        self.right_on.get_or_init(|| match &self.failure.symptom {
            Symptom::Error(message) if is_hang(message) => Vec::new(),
            _ => (default_cpus().filter(|cpu| *cpu != alone.cpu))
                .filter(is_right)
                .collect(),
        })
    }

    pub(crate) fn with_input(&self, replay: negzero_prove::Replay) -> Lead {
        let (function, symptom) = (self.failure.function.clone(), Symptom::Wrong(replay.into()));
        Lead::new(
            &self.setup,
            Failure { function, symptom },
            self.code.clone(),
        )
    }
}
