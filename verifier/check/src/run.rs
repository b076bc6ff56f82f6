//! Pairs each function of a file with what one run of a compiler made of it.

use negzero_ir::mir::{self, Side};
use negzero_ir::{Function, FunctionAttrs};
use negzero_isa::convention::Conventions;
use negzero_isa::{Abi, Program, Target, selected};
use negzero_llvm::Flags;
use rustc_hash::FxHashMap;

use crate::check::Failure;
use crate::output::{Output, Outputs};
use crate::source::{Body, Definition, Source};
use crate::{Check, Lowering, Origin, Sides};

/// One run of a compiler over a file.
pub(crate) struct Run<'a> {
    /// What its checks have in common.
    pub origin: Origin,
    pub flags: &'a Flags,
    /// None for a refinement that names no target.
    pub triple: Option<&'a str>,
    /// The compiler's major version, if it is known.
    pub llvm: Option<u32>,
}

fn is_generic(function: &mir::Function) -> bool {
    let has_type = function
        .body
        .registers
        .values()
        .any(|register| register.ty.is_some());
    let mut opcodes = function
        .body
        .instructions()
        .map(|instruction| &instruction.opcode);
    opcodes.any(|opcode| opcode.starts_with("G_"))
        || has_type && function.body.instructions().all(|i| i.opcode == "COPY")
}

impl Run<'_> {
    fn target(&self, definition: &Definition) -> Result<Option<Target>, Failure> {
        let no_attrs = FunctionAttrs::default();
        let attrs = definition.body.as_ref().map_or(&no_attrs, Body::attrs);
        let target = self
            .triple
            .map(|triple| self.flags.target(triple, attrs))
            .transpose();
        target.map_err(|error| {
            Failure::unsupported(self.origin.run_line.unwrap_or(definition.line), error)
        })
    }

    /// A check of `definition` whose sides `make` gives.
    pub fn check(
        &self,
        definition: &Definition,
        make: impl FnOnce(&Body, Option<Target>) -> Result<Sides, Failure>,
    ) -> Check {
        let target = self.target(definition);
        let cpu = match &target {
            Ok(Some(target)) => target.name().to_owned(),
            _ => (self.flags.value("mcpu").map(str::to_owned))
                .or_else(|| Target::processor_in_triple(self.triple?))
                .unwrap_or_default(),
        };
        let origin = Origin {
            function: definition.name.clone(),
            cpu,
            line: Some(definition.line),
            ..self.origin.clone()
        };
        let sides = match &definition.body {
            Ok(body) => target.and_then(|target| make(body, target)),
            Err(unsupported) => Err(unsupported.clone().into()),
        };
        let sides = sides.map_err(|failure| failure.of(definition));
        Check {
            origin,
            sides,
            baseline: None,
            launch: None,
            cache: None,
            is_kernel: definition.is_kernel,
        }
    }

    pub fn checks(&self, source: &Source, outputs: Outputs) -> Vec<Check> {
        let conventions = self.conventions(source, &outputs);
        let check = |(definition, output): (&Definition, Result<Output, Failure>)| {
            self.check(definition, |body, target| {
                self.sides(body, output?, target, &conventions, definition.line)
            })
        };
        source.definitions.iter().zip(outputs).map(check).collect()
    }

    /// The conventions for each target, since functions may name their own processors.
    fn conventions(&self, source: &Source, outputs: &Outputs) -> FxHashMap<Target, Conventions> {
        let mut code: FxHashMap<Target, Vec<(&Function, &Program)>> = FxHashMap::default();
        for (definition, output) in source.definitions.iter().zip(outputs) {
            if let (Ok(Body::Ir(function)), Ok(Some(target))) =
                (&definition.body, self.target(definition))
            {
                let functions = code.entry(target).or_default();
                if let Ok(Output::Assembly(program)) = output {
                    functions.push((function, program));
                }
            }
        }
        let selector = self.flags.selector();
        let is_newer = source.newer_syntax
            || self
                .triple
                .is_some_and(|triple| triple.starts_with("amdgpu"));
        let conventions = code.into_iter().map(|(target, code)| {
            let conventions = match self.llvm {
                Some(llvm) => Conventions::known(&target, Abi::new(llvm, selector)),
                None => Conventions::infer(&code, &target, selector, is_newer),
            };
            (target, conventions)
        });
        conventions.collect()
    }

    fn sides(
        &self,
        body: &Body,
        output: Output,
        target: Option<Target>,
        conventions: &FxHashMap<Target, Conventions>,
        line: u32,
    ) -> Result<Sides, Failure> {
        let apply = |function: &Function| self.flags.options().apply(function);
        let machine = || {
            target
                .clone()
                .ok_or_else(|| Failure::unsupported(line, "machine code for an unnamed processor"))
        };
        let code = |function: &Function, program: Program| {
            let (function, target) = (apply(function), machine()?);
            let layout = conventions[&target].layout(&function, &program);
            let layout = layout
                .map_err(|error| Failure::unsupported(line, error))?
                .into();
            let abi = conventions[&target].abi().clone();
            Ok::<_, Failure>((
                function,
                Lowering::Code {
                    program,
                    target,
                    abi,
                    layout,
                },
            ))
        };
        let ir = |source: &Function, other: &Function| {
            (
                apply(source),
                Lowering::Ir {
                    function: apply(other).into(),
                    target: target.clone(),
                },
            )
        };
        let (function, lowering) = match (body, output) {
            (Body::Ir(source), Output::Assembly(program)) => code(source, program)?,
            (Body::Ir(source), Output::Ir(other)) => ir(source, &other),
            (Body::Ir(source), Output::Mir(other)) if !is_generic(&other) => {
                let (selector, target) = (self.flags.selector(), machine()?);
                let is_just_selected = selector == negzero_isa::Selector::SelectionDag
                    && self.flags.value("stop-after") == Some("amdgpu-isel");
                let program = match is_just_selected {
                    true => selected::just_selected(&other, &target)?,
                    false => selected::program_of(selector, &other, &target)?,
                };
                code(source, program)?
            }
            (Body::Mir(source), Output::Mir(other)) if is_generic(&other) => {
                let before = mir::to_ir(source, Side::Source, &other.body.inputs())?;
                let after = mir::to_ir(&other, Side::Target, &before.inputs)?;
                if before.outputs != after.outputs {
                    return Err(Failure::unsupported(
                        line,
                        "machine functions whose results or stores differ in place",
                    ));
                }
                ir(&before.function, &after.function)
            }
            (Body::Mir(source), Output::Mir(other)) => {
                let (mut before, target) = (mir::to_ir(source, Side::Source, &[])?, machine()?);
                before.function = apply(&before.function);
                let (program, layout) = selected::against(&before, &other, &target)?;
                let abi = Abi::new(
                    self.llvm.unwrap_or(negzero_isa::convention::NEWEST_RELEASE),
                    negzero_isa::Selector::GlobalIsel,
                );
                (
                    before.function,
                    Lowering::Code {
                        program,
                        target,
                        abi,
                        layout: layout.into(),
                    },
                )
            }
            (Body::Ir(_), Output::Mir(_)) => {
                return Err(Failure::unsupported(line, "IR against generic MIR"));
            }
            (Body::Mir(_), _) => {
                return Err(Failure::unsupported(line, "MIR against anything but MIR"));
            }
        };
        Ok(Sides {
            function,
            lowering,
            llvm: self.llvm,
        })
    }
}
