//! What the arguments of `llc` or `opt` say about the target and the output.

use negzero_ir::{OptionError, Options};
use negzero_isa::convention::NEWEST_RELEASE;
use negzero_isa::{Selector, Target, TargetError};

const FIRST_WITH_PROCESSOR_IN_TRIPLE: u32 = 24;

/// Options whose value may be the next argument.
const TAKES_VALUE: [&str; 14] = [
    "mtriple",
    "march",
    "mcpu",
    "mattr",
    "o",
    "x",
    "run-pass",
    "passes",
    "filetype",
    "stop-after",
    "stop-before",
    "fp-contract",
    "denormal-fp-math",
    "denormal-fp-math-f32",
];

/// Words in the names of options that write files, load code or start other programs.
const UNSAFE_WORDS: [&str; 18] = [
    "load",
    "plugin",
    "plugins",
    "output",
    "file",
    "filename",
    "dir",
    "directory",
    "path",
    "dot",
    "view",
    "save",
    "exec",
    "changed",
    "trace",
    "interactive",
    "log",
    "o",
];

/// Arguments that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FlagsError {
    #[error("`{0}` could write a file, load code or read another file, and is not passed on")]
    Unsafe(String),
    #[error(transparent)]
    Option(#[from] OptionError),
}

/// The arguments of one run of `llc` or `opt`, without its input and its output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    arguments: Vec<String>,
    options: Options,
}

fn name_and_value(argument: &str) -> (&str, Option<&str>) {
    let option = argument.trim_start_matches('-');
    option
        .split_once('=')
        .map_or((option, None), |(name, value)| (name, Some(value)))
}

impl Flags {
    /// Takes arguments as the user gave them. `-o` is dropped, since the output is captured.
    pub fn new(arguments: &[impl AsRef<str>]) -> Result<Self, FlagsError> {
        let (mut joined, mut arguments) = (Vec::new(), arguments.iter().map(AsRef::as_ref));
        while let Some(argument) = arguments.next() {
            let (name, value) = name_and_value(argument);
            let takes_next =
                argument.starts_with('-') && value.is_none() && TAKES_VALUE.contains(&name);
            match if takes_next { arguments.next() } else { None } {
                _ if name == "o" => {}
                Some(value) => joined.push(format!("{argument}={value}")),
                None => joined.push(argument.to_owned()),
            }
        }
        Ok(Flags {
            options: Options::from_flags(&joined)?,
            arguments: joined,
        })
    }

    /// Refuses arguments that someone else's test must not pass to a tool on this machine.
    pub fn check_harmless(&self) -> Result<(), FlagsError> {
        let is_unsafe = |argument: &&String| {
            let (name, value) = name_and_value(argument);
            let is_switch =
                matches!(value, Some("0" | "1" | "true" | "false")) && name.starts_with("amdgpu-");
            let is_path = value.is_some_and(|value| {
                value.contains(['/', '%']) || value.contains("dot-") || value.contains("view-")
            });
            !argument.starts_with('-')
                || is_path
                || !is_switch && name.split('-').any(|word| UNSAFE_WORDS.contains(&word))
        };
        let found = self.arguments.iter().find(is_unsafe);
        found.map_or(Ok(()), |argument| Err(FlagsError::Unsafe(argument.clone())))
    }

    /// The arguments, each option joined to its value with `=`.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// The switches that change what float code means.
    pub fn options(&self) -> &Options {
        &self.options
    }

    fn values(&self, wanted: &str) -> impl Iterator<Item = &str> {
        let options = self
            .arguments
            .iter()
            .map(|argument| name_and_value(argument));
        options
            .filter(move |(name, _)| *name == wanted)
            .map(|(_, value)| value.unwrap_or(""))
    }

    /// The last value of an option, which is empty if it is given bare.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).last()
    }

    /// The same arguments with one option set, in place of any value that it had.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.arguments
            .retain(|argument| name_and_value(argument).0 != name);
        self.arguments.push(format!("-{name}={value}"));
        self
    }

    /// These arguments and then `later`, whose options replace any of the same name but `-mattr`.
    pub fn overridden_by(mut self, later: &Flags) -> Self {
        self.arguments.retain(|argument| {
            let (name, _) = name_and_value(argument);
            name == "mattr" || later.value(name).is_none()
        });
        self.arguments.extend_from_slice(&later.arguments);
        Flags::new(&self.arguments).expect("both lists were accepted before")
    }

    /// These arguments, with the float switches and the processor of an earlier stage as defaults.
    pub fn with_options_of(self, earlier: &Flags) -> Self {
        let carries_over = |argument: &&String| {
            let (name, _) = name_and_value(argument);
            name.contains("fp-") || name == "mcpu" || name == "mattr"
        };
        let arguments = earlier
            .arguments
            .iter()
            .filter(carries_over)
            .cloned()
            .collect();
        Flags {
            arguments,
            ..Flags::default()
        }
        .overridden_by(&self)
    }

    /// The triple that the tool uses for a module with this one, if either names any.
    pub fn triple(&self, module_triple: Option<&str>) -> Option<String> {
        let triple = self.value("mtriple").or(module_triple);
        let Some(architecture) = self.value("march") else {
            return triple.map(str::to_owned);
        };
        let rest = triple
            .and_then(|triple| triple.split_once('-'))
            .map_or("-", |(_, rest)| rest);
        Some(format!("{architecture}-{rest}"))
    }

    /// The same arguments, with the triple as this major version of LLVM spells it. Releases know
    /// only `amdgcn`, and main names the processor in the architecture.
    pub fn in_dialect_of(mut self, llvm: u32) -> Self {
        // llc takes the settings of a target id such as `gfx90a:xnack-` as features.
        if let Some((cpu, settings)) = self
            .value("mcpu")
            .map(str::to_owned)
            .as_ref()
            .and_then(|it| it.split_once(':'))
        {
            self = self.with("mcpu", cpu);
            for setting in settings.split(':').filter(|it| it.ends_with(['+', '-'])) {
                let (name, sign) = setting.split_at(setting.len() - 1);
                self.arguments.push(format!("-mattr={sign}{name}"));
            }
        }
        let Some(triple) = self.value("mtriple").map(str::to_owned) else {
            return self;
        };
        let (architecture, rest) = triple.split_once('-').unwrap_or((&triple, "-"));
        let given = self.value("mcpu").map(str::to_owned);
        if let Some(cpu) = Target::processor_in_triple(&triple).filter(|_| llvm <= NEWEST_RELEASE) {
            let flags = self.with("mtriple", &format!("amdgcn-{rest}"));
            return flags.with("mcpu", &given.unwrap_or(cpu));
        }
        let renames = architecture == "amdgcn" && llvm >= FIRST_WITH_PROCESSOR_IN_TRIPLE;
        match given.and_then(|cpu| Target::new(&cpu).ok()) {
            Some(target) if renames && self.value("march").is_none() => {
                self.with("mtriple", &format!("{}-{rest}", target.architecture()))
            }
            _ => self,
        }
    }

    /// The target of a function with these attributes, which beat the arguments.
    pub fn target(
        &self,
        triple: &str,
        attrs: &negzero_ir::FunctionAttrs,
    ) -> Result<Target, TargetError> {
        let cpu = attrs.get("target-cpu").or(self.value("mcpu"));
        // llc appends its -mattr to the function's own features.
        let features: Vec<_> = attrs
            .get("target-features")
            .into_iter()
            .chain(self.values("mattr"))
            .collect();
        Target::from_options(triple, cpu, &features.join(","))
    }

    /// Whether `llc` takes IR all the way to assembly.
    pub fn compiles_everything(&self) -> bool {
        let starts_late = ["start-before", "start-after", "passes"]
            .iter()
            .any(|it| self.value(it).is_some());
        !starts_late && !self.prints_mir() && self.value("filetype").is_none_or(|it| it == "asm")
    }

    /// The instruction selector that `llc` uses.
    pub fn selector(&self) -> Selector {
        match (self.value("global-isel"), self.value("global-isel-abort")) {
            (None | Some("0" | "false"), _) => Selector::SelectionDag,
            (_, Some("0" | "2")) => Selector::GlobalIselWithFallback,
            _ => Selector::GlobalIsel,
        }
    }

    /// Whether `llc` stops early, and prints MIR.
    pub fn prints_mir(&self) -> bool {
        ["run-pass", "passes", "stop-after", "stop-before"]
            .iter()
            .any(|name| self.value(name).is_some())
    }
}
