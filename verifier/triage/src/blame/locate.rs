//! Runs each pass's output on the failing input, to find the first that is wrong.

use negzero_backend::Stage;
use negzero_check::{Compiler, Lowering};
use negzero_ir::{Function, mir, parse_module};
use negzero_isa::{Program, selected};
use negzero_llvm::{Tool, Toolchain};
use negzero_prove::{Allowed, Replay, Rule, Witness};
use negzero_semantics::Lanes;
use negzero_term::work::{self, Limit};

use super::range::{Blame, Dump};
use super::{dumps, generic, lowered};
use crate::code::{Code, SAMPLING};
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
    let evidence = Evidence {
        setup,
        code,
        wrong: with_lanes_of(wrong, witness),
    };
    let blame = match &setup.compiler {
        Compiler::Llc(toolchain) => evidence.in_llvm(toolchain, Tool::Llc, function),
        Compiler::Opt(toolchain) => evidence.in_llvm(toolchain, Tool::Opt, function),
        Compiler::BuiltIn(fault) => evidence.in_built_in(function, *fault),
        _ => Err("the compiler shows no passes".to_owned()),
    };
    blame.unwrap_or_else(Blame::Unknown)
}

/// A replay leaves out the lanes that the final code does not depend on, though earlier code may.
fn with_lanes_of(mut replay: Replay, witness: &Witness) -> Replay {
    if replay.witness.lanes() != witness.lanes() {
        replay.witness = witness.clone();
    }
    replay
}

/// An input of several lanes on which `code` is wrong, and already was before the blamed pass. On
/// one lane such a fault stays hidden until a late pass removes a branch.
pub(crate) fn wrong_earlier(
    setup: &Setup,
    code: &Code,
    wrong: &Replay,
    blame: &Blame,
) -> Option<Replay> {
    let Blame::Passes {
        before: Some(before),
        ..
    } = blame
    else {
        return None;
    };
    let evidence = Evidence {
        setup,
        code,
        wrong: wrong.clone(),
    };
    let Output::Machine(program) = evidence.read_machine(&before.text)? else {
        return None;
    };
    let found = evidence.with_program(program).search(0)?;
    (found.witness.lanes() != Lanes::Lone).then_some(())?;
    Some(with_lanes_of(
        code.wrong_at(&found.witness)?,
        &found.witness,
    ))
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
                    read.map(|function| match &self.code.sides.lowering {
                        Lowering::Code { layout, .. } => {
                            Output::Ir(lowered::raised(&function, layout).into())
                        }
                        _ => Output::Ir(function.into()),
                    }),
                )
            },
        )))
    }

    fn read_machine(&self, text: &str) -> Option<Output> {
        let source = &self.code.sides.function;
        let Lowering::Code {
            target,
            layout,
            abi,
            ..
        } = &self.code.sides.lowering
        else {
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
        if !machine
            .body
            .instructions()
            .any(|it| it.opcode.starts_with("G_"))
            && let Ok(program) = selected::values_only(abi.selector, &machine, target)
        {
            return Some(Output::Machine(program));
        }
        // As IR, it cannot show a wrong extension, nor a value that differs by lane in a scalar bank.
        let is_shown = !self
            .wrong
            .differences
            .iter()
            .any(|it| it.place.contains("extension"))
            && (self.wrong.witness.lanes() == Lanes::Lone || !text.contains(":sgpr("));
        let function = generic::with_signature(&machine, source, layout).filter(|_| is_shown)?;
        Some(Output::Ir(function.into()))
    }

    /// The passes after the last output that is right, up to the first that is wrong. Code with loops
    /// may use up the time, and the rest is then not checked.
    fn narrow(&self, outputs: impl Iterator<Item = (Dump, Option<Output>)>) -> Blame {
        let _limit = Limit::time(SAMPLING.timeout);
        let (mut names, mut before) = (Vec::new(), None);
        for (dump, output) in outputs {
            names.push(dump.pass.clone());
            match output
                .filter(|_| !work::is_late())
                .and_then(|output| self.is_right(output))
            {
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

    fn with_program(&self, output: Program) -> Code {
        let mut stage = self.code.clone();
        if let Lowering::Code { program, .. } = &mut stage.sides.lowering {
            program.items = output.items;
        }
        stage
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
                let stage = self.with_program(output);
                let replay = stage.replay(witness).ok()?;
                match replay.allowed {
                    Allowed::Yes(_) => Some(true),
                    // Another wrong result could as well be a misreading of the dump, unless it is
                    // made of what registers happened to hold.
                    Allowed::No => {
                        let [ours, last] = [&replay, &self.wrong].map(|it| it.differences.first());
                        let is_alike = ours
                            .zip(last)
                            .is_some_and(|(a, b)| a.place == b.place && a.expected == b.expected);
                        (ours == last || is_alike && !witness.registers.is_empty()).then_some(false)
                    }
                    Allowed::Undefined | Allowed::Unknown(_) => None,
                }
            }
        }
    }
}
