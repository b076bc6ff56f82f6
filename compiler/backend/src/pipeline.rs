//! The passes in order, and what each leaves behind.

use std::fmt;

use negzero_ir::Function;
use negzero_isa::convention::{self, Abi};
use negzero_isa::{Program, Target};

use crate::context::Context;
use crate::graph::{Graph, raise};
use crate::machine::{Code, allocate, constrain, emit, fold, waits};
use crate::{Compiled, Options, Refusal, combine, file, legalize, negate, scalarize, select};

/// One step of the compiler. They are ordered as they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Pass {
    /// Splits vectors and structs, and turns branches into selects.
    Scalarize,
    /// Finds fract, clamp, median and fused multiply-add.
    Combine,
    /// Expands what the target has no instruction for.
    Legalize,
    /// Moves `fneg` into the operation that feeds it.
    Negate,
    /// Chooses instructions, packed ones among them.
    Select,
    /// Folds source and output modifiers.
    Fold,
    /// Meets the limits on literals and the constant bus.
    Constrain,
    /// Chooses registers.
    Allocate,
    /// Waits for memory results.
    Waits,
}

impl Pass {
    /// The name in dumps and reports.
    pub fn name(self) -> &'static str {
        match self {
            Pass::Scalarize => "scalarize",
            Pass::Combine => "combine",
            Pass::Legalize => "legalize",
            Pass::Negate => "negate",
            Pass::Select => "select",
            Pass::Fold => "fold-modifiers",
            Pass::Constrain => "constrain",
            Pass::Allocate => "allocate",
            Pass::Waits => "waits",
        }
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A function part-way through the compiler, in a form that can be validated against the source.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "there are nine to a function")]
pub enum Stage {
    /// Before selection. It has the source's signature, and the global switches are in its flags.
    Ir(Function),
    /// After selection. It follows [`Compiled::layout`] and has the waits and the copies of
    /// constants that it needs. Virtual registers are numbered from 256.
    Machine(Program),
}

/// The output of one pass. It prints as a dump with a heading.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The pass that has just run.
    pub pass: Pass,
    /// What it made.
    pub stage: Stage,
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "; after {}", self.pass)?;
        match &self.stage {
            Stage::Ir(function) => function.fmt(f),
            Stage::Machine(program) => program.fmt(f),
        }
    }
}

/// Compiles one function. The same input always gives the same code.
pub fn compile(
    function: &Function,
    target: &Target,
    options: &Options,
) -> Result<Compiled, Refusal> {
    run(function, target, options, None).map_err(|refusal| refusal.at(function.line))
}

/// Like [`compile`], and also gives the output of each pass, in order.
pub fn compile_with_snapshots(
    function: &Function,
    target: &Target,
    options: &Options,
) -> Result<(Compiled, Vec<Snapshot>), Refusal> {
    let mut snapshots = Vec::new();
    match run(function, target, options, Some(&mut snapshots)) {
        Ok(compiled) => Ok((compiled, snapshots)),
        Err(refusal) => Err(refusal.at(function.line)),
    }
}

fn run(
    function: &Function,
    target: &Target,
    options: &Options,
    snapshots: Option<&mut Vec<Snapshot>>,
) -> Result<Compiled, Refusal> {
    let invalid = |error| Refusal::new(format!("ill-formed IR: {error}"));
    function.verify().map_err(invalid)?;
    let mut function = options.ir.apply(function);
    function.remove_dead_code();
    let function = &function;
    let context = &Context::new(function, target, options.fault);
    let mut recorder = Recorder { context, snapshots };

    let graph = recorder.graph(Pass::Scalarize, scalarize::run(function)?);
    let graph = recorder.graph(Pass::Combine, combine::run(context, &graph)?);
    let graph = recorder.graph(Pass::Legalize, legalize::run(context, &graph)?);
    let graph = recorder.graph(Pass::Negate, negate::run(context, &graph)?);

    let layout = convention::layout(function, target, &Abi::default());
    let layout = layout.map_err(|error| Refusal::new(format!("this signature: {error}")))?;
    let mut code = select::run(context, &graph, &layout)?;
    recorder.code(Pass::Select, &code)?;
    fold::run(context, &mut code);
    recorder.code(Pass::Fold, &code)?;
    constrain::run(context, &mut code);
    recorder.code(Pass::Constrain, &code)?;
    allocate::run(context, &layout, &mut code)?;
    recorder.code(Pass::Allocate, &code)?;
    waits::run(context, &mut code);
    recorder.code(Pass::Waits, &code)?;

    let mut program = emit::run(context, &code);
    file::describe_kernel(context, &layout, &code, &mut program);
    Ok(Compiled { program, layout })
}

struct Recorder<'a> {
    context: &'a Context<'a>,
    snapshots: Option<&'a mut Vec<Snapshot>>,
}

impl Recorder<'_> {
    fn graph(&mut self, pass: Pass, graph: Graph) -> Graph {
        if let Some(snapshots) = &mut self.snapshots {
            let stage = Stage::Ir(raise(&graph, self.context.function));
            snapshots.push(Snapshot { pass, stage });
        }
        graph
    }

    fn code(&mut self, pass: Pass, code: &Code) -> Result<(), Refusal> {
        let Some(snapshots) = &mut self.snapshots else {
            return Ok(());
        };
        let mut code = code.clone();
        if pass < Pass::Constrain {
            // Assembly cannot spell every constant in every operand: an f64 would lose its low word.
            let faultless = Context::new(self.context.function, self.context.target, None);
            constrain::run(&faultless, &mut code);
        }
        if !code.is_printable() {
            return Err(Refusal::new("a dump of more than 65,000 virtual registers"));
        }
        if pass < Pass::Waits {
            waits::run(self.context, &mut code);
        }
        let stage = Stage::Machine(emit::run(self.context, &code));
        snapshots.push(Snapshot { pass, stage });
        Ok(())
    }
}
