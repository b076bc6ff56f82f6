//! Where the code comes from.

use negzero_backend::Fault;
use negzero_ir::mir::{self, Side};
use negzero_ir::{Function, FunctionAttrs, Unsupported, print_module_for};
use negzero_isa::convention::NEWEST_RELEASE;
use negzero_isa::target::DEFAULT_TRIPLE;
use negzero_isa::{Abi, Item, ItemKind, Listing, Os, Target};
use negzero_llvm::{Flags, Stage, Tool, Toolchain};
use rayon::prelude::*;

use crate::baseline::both;
use crate::check::Failure;
use crate::run::Run;
use crate::source::{Body, Definition, Source};
use crate::{Check, Error, Input, Lowering, Origin, Sides, output};

/// The data layout of `amdgcn`, for an `opt` that is too old to take it from the triple.
const OLD_DATA_LAYOUT: &str = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-\
    i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-\
    n32:64-S32-A5-G1-ni:7";
const FIRST_OPT_TO_INFER_LAYOUT: u32 = 18;

/// A source of machine code, or of optimised IR.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Compiler {
    /// negzero's own compiler, with a bug switched on or without.
    BuiltIn(Option<Fault>),
    /// An `llc`, run as a process.
    Llc(Toolchain),
    /// Code that is already compiled: see [`Compiler::assembly`].
    Assembly {
        /// The name that records give it.
        name: String,
        /// The functions.
        listing: Listing,
        /// The major version of LLVM whose calling conventions it follows, if that is known.
        llvm: Option<u32>,
    },
    /// An `opt`, run as a process. Its output must refine its input. The flags name its passes.
    Opt(Toolchain),
}

impl Compiler {
    /// The code in an assembly file. It follows the calling conventions of LLVM's major version
    /// `llvm`; without one they are inferred from the code.
    pub fn assembly(file: &Input, llvm: Option<u32>) -> Self {
        Compiler::Assembly {
            name: file.name.clone(),
            listing: Listing::read(&file.assembly_part().text),
            llvm,
        }
    }

    /// The name that records give it.
    pub fn name(&self) -> String {
        match self {
            Compiler::BuiltIn(None) => "built-in".to_owned(),
            Compiler::BuiltIn(Some(fault)) => format!("built-in with {}", fault.name()),
            Compiler::Llc(toolchain) => toolchain.describe(Tool::Llc),
            Compiler::Assembly { name, .. } => name.clone(),
            Compiler::Opt(toolchain) => toolchain.describe(Tool::Opt),
        }
    }

    /// Compiles a file of IR or MIR, and returns a check for each of its functions. `flags` are
    /// arguments of `llc`. `cpu` may be left out if the flags, the code or each function name one.
    pub fn checks(
        &self,
        input: &Input,
        cpu: Option<&str>,
        flags: &Flags,
    ) -> Result<Vec<Check>, Error> {
        let input = &*input.ir_part();
        let compile = |compiler: &Compiler| {
            compiler.compile(input, &input.parse(compiler.llvm())?, cpu, flags)
        };
        let mut checks = self.beside_baseline(compile)?;
        self.mend_baselines(&mut checks);
        Ok(checks)
    }

    /// The major version of LLVM whose reading of IR applies, if it is known.
    pub fn llvm(&self) -> Option<u32> {
        match self {
            Compiler::BuiltIn(_) => None,
            Compiler::Llc(toolchain) | Compiler::Opt(toolchain) => Some(toolchain.major()),
            Compiler::Assembly { llvm, .. } => *llvm,
        }
    }

    /// A module of one function, in this compiler's own dialect.
    pub fn print(&self, function: &Function) -> String {
        print_module_for(std::slice::from_ref(function), self.llvm())
    }

    /// The compiler whose failures do not count as this one's: see [`Toolchain::with_baseline`].
    pub fn baseline(&self) -> Option<Compiler> {
        match self {
            Compiler::Llc(toolchain) => toolchain.baseline().cloned().map(Compiler::Llc),
            _ => None,
        }
    }

    /// The same compiler, with every failure counted.
    pub fn without_baseline(&self) -> Compiler {
        match self {
            Compiler::Llc(toolchain) => Compiler::Llc(toolchain.clone().with_baseline(None)),
            other => other.clone(),
        }
    }

    /// The checks that `compile` makes with this compiler, each with the baseline's beside it.
    fn beside_baseline(
        &self,
        compile: impl Fn(&Compiler) -> Result<Vec<Check>, Error> + Sync,
    ) -> Result<Vec<Check>, Error> {
        let Some(baseline) = self.baseline() else {
            return compile(self);
        };
        let [ours, theirs] = both(|| compile(self), || compile(&baseline));
        let (mut ours, theirs) = (ours?, theirs?);
        for (check, theirs) in ours.iter_mut().zip(theirs) {
            check.baseline = Some(theirs.into());
        }
        Ok(ours)
    }

    /// Where the baseline read another function from the text, or none, gives it each function in
    /// its own dialect.
    pub(crate) fn mend_baselines(&self, checks: &mut [Check]) {
        let Some(baseline) = self.baseline().filter(|it| it.llvm() != self.llvm()) else {
            return;
        };
        let is_plain = |check: &Check| {
            let lowering = check.sides().map(|sides| &sides.lowering);
            check.flags().compiles_everything() && !matches!(lowering, Some(Lowering::Ir { .. }))
        };
        let misread = (checks.par_iter_mut()).filter(|it| it.baseline_misread() && is_plain(it));
        misread.for_each(|check| {
            let functions = Vec::from_iter(check.function().cloned());
            let again = baseline.checks_of(&functions, &check.origin.cpu, &check.flags());
            let again = again.ok().and_then(|mut checks| checks.pop());
            check.baseline = again.map(Box::new).or(check.baseline.take());
        });
    }

    /// The same for functions that are in memory. Their names must differ.
    pub fn checks_of(
        &self,
        functions: &[Function],
        cpu: &str,
        flags: &Flags,
    ) -> Result<Vec<Check>, Error> {
        self.beside_baseline(|compiler| compiler.compile_functions(functions, cpu, flags))
    }

    fn compile_functions(
        &self,
        functions: &[Function],
        cpu: &str,
        flags: &Flags,
    ) -> Result<Vec<Check>, Error> {
        let needs_text = matches!(self, Compiler::Llc(_) | Compiler::Opt(_));
        let input = Input::new(
            "",
            if needs_text {
                print_module_for(functions, self.llvm())
            } else {
                String::new()
            },
        );
        let definitions = functions.iter().map(|function| Definition {
            name: function.name.clone(),
            line: function.line,
            body: Ok(Body::Ir(function.clone().into())),
            is_malformed: false,
            is_kernel: function.calling_conv == negzero_ir::CallingConv::Kernel,
        });
        let source = Source {
            triple: None,
            newer_syntax: false,
            is_mir: false,
            definitions: definitions.collect(),
        };
        self.compile(&input, &source, Some(cpu), flags)
    }

    fn compile(
        &self,
        input: &Input,
        source: &Source,
        cpu: Option<&str>,
        given: &Flags,
    ) -> Result<Vec<Check>, Error> {
        let (triple, mut flags) = self.target_flags(input, source, cpu, given)?;
        let origin = Origin {
            file: input.name.clone(),
            compiler: self.name(),
            flags: given.arguments().to_vec(),
            ..Origin::default()
        };
        // An object file holds the same code, and only assembly is read.
        if flags.value("filetype").is_some() {
            flags = flags.with("filetype", "asm");
        }
        if source.is_mir && !flags.prints_mir() {
            let has_banks = input
                .text
                .lines()
                .any(|line| line.split_whitespace().eq(["regBankSelected:", "true"]));
            flags = flags.with(
                "run-pass",
                if has_banks {
                    "instruction-select"
                } else {
                    "legalizer"
                },
            );
        }
        let run = |llvm| Run {
            origin: origin.clone(),
            flags: &flags,
            triple: Some(&triple),
            llvm,
        };
        Ok(match self {
            Compiler::BuiltIn(fault) => {
                let run = run(Some(NEWEST_RELEASE));
                let check = |definition| {
                    run.check(definition, |body, target| {
                        built_in(body, target, &flags, *fault)
                    })
                };
                source.definitions.par_iter().map(check).collect()
            }
            Compiler::Llc(toolchain) => {
                let stages = [Stage {
                    tool: Tool::Llc,
                    flags: flags.clone(),
                }];
                let outputs = output::from_tools(source, &input.text, &stages, toolchain)?;
                run(Some(toolchain.major())).checks(source, outputs)
            }
            Compiler::Opt(_) if source.is_mir => {
                return Err(input.unusable("this is MIR, and opt reads only IR"));
            }
            Compiler::Opt(toolchain) => {
                let mut flags = flags.clone();
                if toolchain.major() < FIRST_OPT_TO_INFER_LAYOUT
                    && !input.text.contains("target datalayout")
                {
                    flags = flags.with("data-layout", OLD_DATA_LAYOUT);
                }
                let stages = [Stage {
                    tool: Tool::Opt,
                    flags,
                }];
                let outputs = output::from_tools(source, &input.text, &stages, toolchain)?;
                run(Some(toolchain.major())).checks(source, outputs)
            }
            Compiler::Assembly { name, listing, .. } if !holds_code(listing) => {
                return Err(Error::Unusable {
                    file: name.clone(),
                    cause: "this holds no AMDGPU code; --asm takes the output of llc, `clang -S` \
                            or `llvm-objdump -d`"
                        .to_owned(),
                });
            }
            Compiler::Assembly { listing, llvm, .. } => {
                let remangled = listing.remangled(&Vec::from_iter(
                    source.definitions.iter().map(|it| it.name.as_str()),
                ));
                let listing = remangled.as_ref().unwrap_or(listing);
                let outputs = output::from_listing(&source.definitions, listing);
                // IR from before the optimiser has helpers that live on only in their callers.
                let has_code = outputs.iter().any(Result::is_ok);
                let inlined = (source.definitions.iter().zip(&outputs)).filter(|(it, code)| {
                    has_code
                        && code.is_err()
                        && !it.is_kernel
                        && output::is_removable(it, &input.text)
                });
                let inlined = Vec::from_iter(inlined.map(|(it, _)| &it.name));
                let mut checks = run(*llvm).checks(source, outputs);
                checks.retain(|it| !inlined.contains(&&it.origin.function));
                checks
            }
        })
    }

    /// The triple, and the flags with the triple and the processor spelled out.
    fn target_flags(
        &self,
        input: &Input,
        source: &Source,
        cpu: Option<&str>,
        flags: &Flags,
    ) -> Result<(String, Flags), Error> {
        let target_id = match self {
            Compiler::Assembly { listing, .. } => listing.target_id(),
            _ => None,
        };
        let code_cpu = target_id.and_then(|id| id.find("-gfx").map(|at| &id[at + 1..]));
        let triple = flags
            .triple(target_id.or(source.triple.as_deref()))
            .unwrap_or(DEFAULT_TRIPLE.to_owned());
        Os::from_triple(&triple).map_err(|error| input.unusable(error))?;
        let mut flags = flags.clone().with("mtriple", &triple);
        if let Some(cpu) = cpu.or(flags.value("mcpu")).or(code_cpu).map(str::to_owned) {
            flags = flags.with("mcpu", &cpu);
            let target = flags.target(&triple, &FunctionAttrs::default())?;
            if let Some(code_cpu) = code_cpu.filter(|name| {
                Target::new(name).is_ok_and(|code| code.version() != target.version())
            }) {
                return Err(Error::Unusable {
                    file: self.name(),
                    cause: format!("this code is for {code_cpu}, not {cpu}"),
                });
            }
        } else if Target::processor_in_triple(&triple).is_none() {
            let mut bodies = source
                .definitions
                .iter()
                .filter_map(|definition| definition.body.as_ref().ok());
            if bodies.any(|body| body.attrs().get("target-cpu").is_none()) {
                return Err(
                    input.unusable("no processor is named; give one with --mcpu, such as gfx900")
                );
            }
        }
        Ok((triple, flags))
    }
}

/// Whether a listing is assembly at all. Any text reads as a bare body of unknown instructions.
fn holds_code(listing: &Listing) -> bool {
    let is_code = |item: &Item| {
        let mut mnemonics = item.kind.instructions().iter().map(|it| &it.mnemonic);
        item.kind == ItemKind::ReturnToEpilog
            || mnemonics.any(|name| name.starts_with("s_") || name.starts_with("v_"))
    };
    let mut programs = listing.programs().iter();
    programs.any(|program| !program.name.is_empty() || program.items.iter().any(is_code))
}

fn built_in(
    body: &Body,
    target: Option<Target>,
    flags: &Flags,
    fault: Option<Fault>,
) -> Result<Sides, Failure> {
    let target = target.expect("a compiler's run has a triple");
    let function = flags.options().apply(&match body {
        Body::Ir(function) => Function::clone(function),
        Body::Mir(function) => mir::to_ir(function, Side::Source, &[])?.function,
    });
    let options = negzero_backend::Options {
        ir: flags.options().clone(),
        fault,
    };
    let compiled = Failure::catch("the built-in compiler", || {
        negzero_backend::compile(&function, &target, &options)
    })?;
    let compiled = compiled.map_err(|refusal| Unsupported {
        line: refusal.line,
        reason: refusal.to_string(),
    })?;
    let lowering = Lowering::Code {
        program: compiled.program,
        target,
        abi: Abi::default(),
        layout: compiled.layout.into(),
    };
    Ok(Sides {
        function,
        lowering,
        llvm: Some(NEWEST_RELEASE),
    })
}
