//! The ways in which generated cases are compiled.

use negzero_check::{Check, Compiler, Error, Flags, Input, Settings, Toolchain};
use negzero_ir::Function;
use negzero_isa::{Feature, Os, Selector, Target};
use negzero_llvm::ToolError;
use negzero_triage::{Setup, default_cpus};

use crate::generate::{Generator, Profile, Weights};
use crate::pipelines;
use crate::store::Configuration;

/// `opt` asks little of the processor but its costs, and whether it has packed 16-bit operations.
const DEFAULT_CPUS_OF_OPT: [&str; 3] = ["gfx900", "gfx1100", "hawaii"];

/// The first LLVM in which both selectors handle 16-bit registers.
const FIRST_WITH_TRUE16: u32 = 21;

/// The flags of `llc` that are varied, each list as often as it is to be used. Most folds need
/// -O2, which is the default, and shaders need a triple other than the default.
const LLC_MODES: [&[&str]; 7] = [
    &[],
    &["-global-isel"],
    &["-mtriple=amdgcn-amd-amdpal"],
    &["-O0"],
    &[],
    &["-global-isel", "-mtriple=amdgcn-amd-amdpal"],
    &["-global-isel", "-O0"],
];

/// Each processor with each choice that `flags` leave open: the selector, the optimisation level,
/// the triple and true16, or for `opt` the pipeline. Without `cpus` or `pipelines`, those of a
/// default list.
pub(crate) fn configurations(
    compiler: &Compiler,
    cpus: &[String],
    pipelines: &[String],
    flags: &Flags,
) -> Result<Vec<Configuration>, Error> {
    let known = processors(compiler, cpus, flags)?;
    let is_open = |flag: &&&str| match flag[1..].split('=').next().unwrap_or_default() {
        "O0" => !flags
            .arguments()
            .iter()
            .any(|given| given.starts_with("-O")),
        "mtriple" => flags.triple(None).is_none(),
        name => flags.value(name).is_none(),
    };
    let open_flags =
        |mode: &[&str]| Vec::from_iter(mode.iter().filter(is_open).map(|&flag| flag.to_owned()));
    let names_passes = flags.value("passes").is_some() || !is_open(&&"-O0");
    let (modes, has_true16) = match compiler {
        Compiler::Llc(toolchain) => (
            LLC_MODES.map(open_flags).to_vec(),
            oldest_major(toolchain) >= FIRST_WITH_TRUE16,
        ),
        Compiler::Opt(_) if names_passes && pipelines.is_empty() => (vec![Vec::new()], false),
        Compiler::Opt(toolchain) => {
            let mut modes = Vec::new();
            for flag in pipelines::flags(pipelines, toolchain.major()) {
                let own = Flags::new(&[&flag]).expect("-passes takes any value");
                probe(compiler, known[0].0, &flags.clone().overridden_by(&own))?;
                modes.push(vec![flag]);
            }
            (modes, false)
        }
        _ => (vec![Vec::new()], true),
    };
    let mut rows: Vec<Vec<Configuration>> = Vec::new();
    for mode in modes {
        let mut configurations = Vec::new();
        let mut common = flags.arguments().to_vec();
        common.extend(mode);
        for (cpu, target) in &known {
            let mut variants = vec![None];
            if has_true16
                && target.has(Feature::True16)
                && !common.iter().any(|flag| flag.contains("true16"))
            {
                variants = ["-mattr=+real-true16", "-mattr=-real-true16"]
                    .map(|flag| Some(flag.to_owned()))
                    .to_vec();
            }
            configurations.extend(variants.into_iter().map(|variant| Configuration {
                cpu: (*cpu).to_owned(),
                flags: common.iter().cloned().chain(variant).collect(),
            }));
        }
        rows.push(configurations);
    }
    // Along the diagonals, so that a short run meets every mode and every processor.
    let (rows, columns) = (&rows, rows[0].len());
    let diagonal =
        |first: usize| (0..columns).map(move |at| rows[(first + at) % rows.len()][at].clone());
    Ok((0..rows.len()).flat_map(diagonal).collect())
}

/// The version whose IR and flags both a toolchain and its baseline take.
fn oldest_major(toolchain: &Toolchain) -> u32 {
    toolchain
        .major()
        .min(toolchain.baseline().unwrap_or(toolchain).major())
}

/// Compiles an empty function, so that a wrong flag is one error now, and not a finding in every
/// case.
fn probe(compiler: &Compiler, cpu: &str, flags: &Flags) -> Result<(), Error> {
    let empty = Input::new(compiler.name(), "define void @f() {\n  ret void\n}\n");
    let check = compiler.checks(&empty, Some(cpu), flags)?.swap_remove(0);
    let mut both = [&check].into_iter().chain(check.baseline());
    let Some(check) = both.find(|it| it.sides().is_none()) else {
        return Ok(());
    };
    let reason = check
        .decide(&Settings::default())
        .reason
        .unwrap_or_default();
    Err(Error::Unusable {
        file: check.origin.compiler.clone(),
        cause: format!("even an empty function cannot be checked on {cpu}: {reason}"),
    })
}

/// The processors to use: those that are named, or the default ones that the compiler knows.
fn processors<'a>(
    compiler: &Compiler,
    cpus: &'a [String],
    flags: &'a Flags,
) -> Result<Vec<(&'a str, Target)>, Error> {
    let mut named: Vec<&str> = cpus.iter().map(String::as_str).collect();
    named.extend(flags.value("mcpu").filter(|_| cpus.is_empty()));
    let is_default = named.is_empty();
    match compiler {
        _ if !is_default => {}
        Compiler::Opt(_) => named.extend(DEFAULT_CPUS_OF_OPT),
        _ => named = default_cpus().collect(),
    }
    let mut known = Vec::new();
    for cpu in named {
        match probe(compiler, cpu, flags) {
            Err(Error::Tool(ToolError::UnknownProcessor { .. })) if is_default => continue,
            probed => probed?,
        }
        known.push((cpu, Target::new(cpu)?));
    }
    if known.is_empty() {
        let cause = "it knows none of the default processors; name one with --mcpu".to_owned();
        return Err(Error::Unusable {
            file: compiler.name(),
            cause,
        });
    }
    Ok(known)
}

impl Configuration {
    pub(crate) fn llc_flags(&self) -> Flags {
        Flags::new(&self.flags).expect("the flags were read before")
    }

    /// What may be generated for this configuration.
    pub(crate) fn profile(&self, compiler: &Compiler) -> Profile {
        let base = match compiler {
            Compiler::Llc(toolchain) | Compiler::Opt(toolchain) => {
                Profile::llvm(oldest_major(toolchain))
            }
            _ => Profile::BUILT_IN,
        };
        let triple = self.llc_flags().triple(None);
        let generation = Target::new(&self.cpu)
            .map(|target| target.generation())
            .ok();
        Profile {
            oldest: generation.unwrap_or(base.oldest),
            newest: generation.unwrap_or(base.newest),
            global_isel: base != Profile::BUILT_IN
                && self.llc_flags().selector() != Selector::SelectionDag,
            graphics: triple
                .is_some_and(|triple| Os::from_triple(&triple).is_ok_and(|os| os != Os::AmdHsa)),
            ..base
        }
    }

    /// Whether the two have one generator.
    pub(crate) fn has_same_cases(&self, other: &Self, compiler: &Compiler) -> bool {
        self.cpu == other.cpu && self.profile(compiler) == other.profile(compiler)
    }

    /// The generator whose cases suit it.
    pub(crate) fn generator(&self, compiler: &Compiler, weights: &Weights) -> Generator {
        let profile = self.profile(compiler);
        match (compiler, Target::new(&self.cpu)) {
            (Compiler::Opt(_), _) => Generator::for_opt(profile, weights),
            (_, Ok(target)) => Generator::new(profile, weights).with_processor(&target),
            _ => Generator::new(profile, weights),
        }
    }

    pub(crate) fn setup(&self, compiler: &Compiler) -> Setup {
        Setup {
            compiler: compiler.clone(),
            cpu: self.cpu.clone(),
            flags: self.llc_flags(),
        }
    }

    /// One check for each function.
    pub(crate) fn compile(
        &self,
        compiler: &Compiler,
        functions: &[Function],
    ) -> Result<Vec<Check>, Error> {
        compiler.checks_of(functions, &self.cpu, &self.llc_flags())
    }
}
