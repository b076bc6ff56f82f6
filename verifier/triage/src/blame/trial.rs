//! Compiles one function with other arguments, and runs it on one input.

use negzero_check::{Flags, Lowering};
use negzero_ir::Function;
use negzero_prove::{Allowed, Witness};

use super::locate::blame;
use super::range::Blame;
use crate::code::Code;
use crate::setup::Setup;

pub(super) struct Trial<'a> {
    pub setup: &'a Setup,
    pub function: &'a Function,
    pub witness: &'a Witness,
}

/// Code, as its instructions.
pub(super) enum Outcome {
    Right(Vec<String>),
    Wrong(Vec<String>),
    Unknown,
}

impl Trial<'_> {
    fn setup(&self, flags: &Flags) -> Setup {
        Setup {
            compiler: self.setup.compiler.without_baseline(),
            flags: flags.clone(),
            ..self.setup.clone()
        }
    }

    pub fn run(&self, flags: &Flags) -> Outcome {
        let compile = || self.setup(flags).compile_one(self.function).ok();
        let Some(code) = (!self.setup.is_late()).then(compile).flatten() else {
            return Outcome::Unknown;
        };
        match code.replay(self.witness).map(|it| it.allowed) {
            Ok(Allowed::Yes(_)) => Outcome::Right(instructions(&code)),
            Ok(Allowed::No) => Outcome::Wrong(instructions(&code)),
            _ => Outcome::Unknown,
        }
    }

    pub fn blame(&self, flags: &Flags) -> Blame {
        let setup = self.setup(flags);
        let code = setup.compile_one(self.function).ok();
        blame(&setup, self.function, code.as_ref(), self.witness)
    }
}

fn instructions(code: &Code) -> Vec<String> {
    match &code.sides.lowering {
        Lowering::Code { program, .. } => program.instructions().map(ToString::to_string).collect(),
        _ => Vec::new(),
    }
}
