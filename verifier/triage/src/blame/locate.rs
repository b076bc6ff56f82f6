//! Runs each pass's output on the failing input, to find the first that is wrong.

use negzero_backend::Stage;
use negzero_check::{Compiler, Lowering};
use negzero_ir::{Function, mir, parse_module};
use negzero_isa::{Program, selected};
use negzero_llvm::{Tool, Toolchain};
use negzero_prove::{Allowed, Replay, Rule, Witness};

use super::range::{Blame, Dump};
use super::{dumps, generic};
use crate::code::Code;
use crate::setup::Setup;

/// What comes after the last pass that prints its output.
const PRINTER: &str = "asm-printer";

/// A pass's output, in a form that can be run.
enum Output {
    Ir(Box<Function>),
    Machine(Program),
}

/// The final code, and the input on which it is wrong.
struct Evidence<'a> {
    setup: &'a Setup,
    code: &'a Code,
    wrong: Replay,
}

pub(crate) fn blame(
    setup: &Setup,
    function: &Function,
    code: Option<&Code>,
    witness: &Witness,
) -> Blame {
    let Some((code, wrong)) = code.and_then(|code| Some((code, code.wrong_like(witness)?))) else {
        return Blame::Unknown(
            "the function is not wrong when it is compiled again on its own".to_owned(),
        );
    };
    let evidence = Evidence { setup, code, wrong };
    let blame = match &setup.compiler {
        Compiler::Llc(toolchain) => evidence.in_llvm(toolchain, Tool::Llc, function),
        Compiler::Opt(toolchain) => evidence.in_llvm(toolchain, Tool::Opt, function),
        Compiler::BuiltIn(fault) => evidence.in_built_in(function, *fault),
        _ => Err("the compiler shows no passes".to_owned()),
    };
    blame.unwrap_or_else(Blame::Unknown)
}

impl Evidence<'_> {
    fn in_built_in(
        &self,
        function: &Function,
        fault: Option<negzero_backend::Fault>,
    ) -> Result<Blame, String> {
        let Lowering::Code { target, .. } = &self.code.sides.lowering else {
            return Err("there is no machine code".to_owned());
        };
        let ir = self.setup.flags.options().clone();
        let compiled = negzero_backend::compile_with_snapshots(
            function,
            target,
            &negzero_backend::Options { ir, fault },
        );
        let (_, snapshots) = compiled.map_err(|refusal| refusal.to_string())?;
        Ok(self.narrow(snapshots.into_iter().map(|snapshot| {
            let (text, output) = match snapshot.stage {
                Stage::Ir(function) => (function.to_string(), Output::Ir(function.into())),
                Stage::Machine(program) => (program.to_string(), Output::Machine(program)),
            };
            let pass = snapshot.pass.name().to_owned();
            (Dump { pass, text }, Some(output))
        })))
    }

    fn in_llvm(
        &self,
        toolchain: &Toolchain,
        tool: Tool,
        function: &Function,
    ) -> Result<Blame, String> {
        let changes = dumps::changes(
            toolchain,
            tool,
            self.setup.llc_arguments(),
            &self.setup.compiler.print(function),
        );
        let changes = changes.map_err(|error| error.to_string())?;
        if changes.is_empty() {
            return Err(format!("{tool} printed no pass's output"));
        }
        Ok(self.narrow(changes.into_iter().map(
            |dumps::Printed {
                 pass,
                 is_machine,
                 text,
             }| {
                if is_machine {
                    let output = self.read_machine(&text);
                    return (Dump { pass, text }, output);
                }
                let definitions = parse_module(&text)
                    .into_iter()
                    .flat_map(|module| module.functions);
                let read = definitions
                    .filter(|it| it.name == function.name)
                    .find_map(|it| it.function.ok());
                let text = read.as_ref().map_or(text, Function::to_string);
                (
                    Dump { pass, text },
                    read.map(|function| Output::Ir(function.into())),
                )
            },
        )))
    }

    fn read_machine(&self, text: &str) -> Option<Output> {
        let source = &self.code.sides.function;
        let Lowering::Code { target, layout, .. } = &self.code.sides.lowering else {
            return None;
        };
        let machine = mir::Function {
            mode: mir::Mode {
                ieee: source.ieee_mode(),
                dx10_clamp: source.dx10_clamp(),
                ..mir::Mode::default()
            },
            attrs: source.attrs.clone(),
            body: mir::parse_body(text, 1).ok()?,
            ..mir::Function::default()
        };
        let generic =
            generic::with_signature(&machine, source, layout).map(|it| Output::Ir(it.into()));
        generic.or_else(|| {
            selected::program(&machine, target)
                .ok()
                .map(Output::Machine)
        })
    }

    /// The passes after the last output that is right, up to the first that is wrong.
    fn narrow(&self, outputs: impl Iterator<Item = (Dump, Option<Output>)>) -> Blame {
        let (mut names, mut before) = (Vec::new(), None);
        for (dump, output) in outputs {
            names.push(dump.pass.clone());
            match output.and_then(|output| self.is_right(output)) {
                Some(true) => (names, before) = (Vec::new(), Some(dump)),
                Some(false) => {
                    return Blame::Passes {
                        names,
                        before,
                        after: Some(dump),
                    };
                }
                None => {}
            }
        }
        names.extend((!self.setup.is_opt()).then(|| PRINTER.to_owned()));
        Blame::Passes {
            names,
            before,
            after: None,
        }
    }

    fn is_right(&self, output: Output) -> Option<bool> {
        let witness = &self.wrong.witness;
        match output {
            // Each pass of `opt` is held to the source, exactly as the last one is.
            Output::Ir(function) if self.setup.is_opt() => {
                let function = self.setup.flags.options().apply(&function);
                let stage = self.code.against_ir(function);
                if stage.wrong_like(witness).is_some() {
                    return Some(false);
                }
                matches!(stage.replay(witness).ok()?.allowed, Allowed::Yes(_)).then_some(true)
            }
            Output::Ir(function) => {
                let stage = self.code.standing_for(&function, &self.setup.flags);
                // These rules allow more than any compiler does, so they show nothing about a pass.
                let is_loose =
                    |rule: &Rule| matches!(rule, Rule::Unlisted | Rule::Tolerance | Rule::Formula);
                match stage.replay(witness).ok()?.allowed {
                    Allowed::Yes(rules) => (!rules.iter().any(is_loose)).then_some(false),
                    Allowed::Undefined => Some(false),
                    Allowed::Unknown(_) => None,
                    Allowed::No => {
                        let own = self
                            .code
                            .against_ir(stage.sides.function)
                            .replay(witness)
                            .ok()?;
                        matches!(own.allowed, Allowed::Yes(_)).then_some(true)
                    }
                }
            }
            Output::Machine(output) => {
                let mut stage = self.code.clone();
                if let Lowering::Code { program, .. } = &mut stage.sides.lowering {
                    program.items = output.items;
                }
                let replay = stage.replay(witness).ok()?;
                match replay.allowed {
                    Allowed::Yes(_) => Some(true),
                    // A different wrong result could as well be a misreading of the dump.
                    Allowed::No => (replay.differences.first() == self.wrong.differences.first())
                        .then_some(false),
                    Allowed::Undefined | Allowed::Unknown(_) => None,
                }
            }
        }
    }
}
