//! The points at which a thread meets others, or hands over to an unknown function.

use negzero_ir::{Atomic, FunctionCall};
use negzero_term::{Format, Term};

use crate::address::Address;

/// The threads that something is ordered for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    #[default]
    Thread,
    Wave,
    Group,
    Agent,
    System,
}

/// A `syncscope`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope {
    pub level: Level,
    /// Whether it orders the accesses to other address spaces too.
    pub crosses_spaces: bool,
    /// The threads for which it orders global memory, which a fence may leave out.
    pub global: Level,
}

impl Scope {
    /// A scope that includes both.
    pub fn with(self, other: Scope) -> Scope {
        Scope {
            level: self.level.max(other.level),
            global: self.global.max(other.global),
            crosses_spaces: self.crosses_spaces || other.crosses_spaces,
        }
    }

    pub fn named(name: &str) -> Option<Scope> {
        let own_space = name.strip_suffix("one-as");
        let level = match own_space.map_or(name, |it| it.trim_end_matches('-')) {
            "singlethread" => Level::Thread,
            "wavefront" => Level::Wave,
            "workgroup" => Level::Group,
            "agent" => Level::Agent,
            "" => Level::System,
            _ => return None,
        };
        Some(Scope {
            level,
            global: level,
            crosses_spaces: own_space.is_none(),
        })
    }
}

/// For whom an event is atomic, and for whom it releases earlier accesses and acquires later ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Orders {
    pub atomic: Level,
    pub release: Scope,
    pub acquire: Scope,
}

impl Orders {
    pub fn of(atomic: &Atomic) -> Option<Orders> {
        let mut scope = Scope::named(&atomic.scope)?;
        if atomic.is_local_only {
            scope.global = Level::Thread;
        }
        let when = |holds: bool| if holds { scope } else { Scope::default() };
        Some(Orders {
            atomic: scope.level,
            release: when(atomic.releases()),
            acquire: when(atomic.acquires()),
        })
    }

    /// Whether it orders all that `other` does.
    pub fn covers(&self, other: &Orders) -> bool {
        self.atomic >= other.atomic
            && self.release.with(other.release) == self.release
            && self.acquire.with(other.acquire) == self.acquire
    }
}

/// How an atomic touches its location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Touch {
    Load,
    Store,
    Update,
    /// A compare-and-swap.
    Swap,
}

/// The part of a barrier that an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Signal,
    Wait,
}

/// One scalar that is passed to a function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Passed {
    pub bits: Term,
    pub poison: Term,
    pub format: Option<Format>,
}

#[derive(Clone, Debug)]
pub(crate) enum EventKind {
    Atomic {
        touch: Touch,
        address: Address,
        size: u64,
    },
    Fence,
    Barrier(Phase),
    /// `llvm.amdgcn.wave.barrier`, which has no instruction.
    WaveBarrier,
    Call {
        call: FunctionCall,
        address: Term,
        /// The scalars of each argument.
        arguments: Vec<Vec<Passed>>,
        results: Vec<Term>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub kind: EventKind,
    pub orders: Orders,
    pub guard: Term,
    pub line: u32,
    /// The state of the IR's memory just before it.
    pub moment: usize,
}

/// The functions that `AMDGPULibCalls` rewrites or folds.
const LIBRARY: &str = "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil copysign \
    cos cosh cospi divide erf erfc exp exp10 exp2 expm1 fabs floor fma fmax fmin ldexp log log10 \
    log2 mad pow pown powr recip rint rootn round rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi \
    tgamma trunc";

fn is_library_name(mangled: &str) -> bool {
    let demangle = || {
        let rest = mangled.strip_prefix("_Z")?;
        let (length, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
        rest.get(..length.parse().ok()?)
    };
    let is_listed = |name: &str| {
        let name = name
            .trim_start_matches("native_")
            .trim_start_matches("half_");
        LIBRARY.split_whitespace().any(|it| it == name)
    };
    demangle().is_some_and(is_listed)
        || ["__read_pipe_", "__write_pipe_"]
            .iter()
            .any(|it| mangled.starts_with(it))
}

impl Event {
    /// The bytes of an atomic.
    pub fn location(&self) -> Option<(Address, u64)> {
        match self.kind {
            EventKind::Atomic { address, size, .. } => Some((address, size)),
            _ => None,
        }
    }

    /// Whether it is a call, and if so whether the callee may read and may write memory.
    pub fn callee_access(&self) -> Option<(bool, bool)> {
        let EventKind::Call { call, .. } = &self.kind else {
            return None;
        };
        let effects = call.signature.attrs.memory_effects();
        let both = [effects.arguments, effects.other];
        Some((
            both.iter().any(|it| it.read),
            both.iter().any(|it| it.write),
        ))
    }

    /// Whether it is a call that has no effect but its result, so that it may be moved or dropped.
    pub fn is_pure_call(&self) -> bool {
        matches!(&self.kind, EventKind::Call { call, .. } if !call.signature.attrs.memory_effects().inaccessible.write)
            && self.callee_access().is_some_and(|(_, writes)| !writes)
    }

    /// Whether it calls a function of OpenCL's library, whose meaning LLVM knows and we do not.
    pub fn is_library_call(&self) -> bool {
        matches!(&self.kind, EventKind::Call { call, .. } if is_library_name(&call.signature.name))
    }

    /// What it is, for a message.
    pub fn noun(&self) -> &'static str {
        match self.kind {
            EventKind::Atomic { .. } => "atomic",
            EventKind::Fence => "fence",
            EventKind::Barrier(_) | EventKind::WaveBarrier => "barrier",
            EventKind::Call { .. } => "call",
        }
    }
}
