//! Atomic accesses and fences.

use std::collections::BTreeSet;

use crate::keyword::keyword_enum;
use crate::{InstructionKind, Operand};

keyword_enum! {
    /// The operation of an `atomicrmw`.
    AtomicOp {
        Xchg = "xchg", Add = "add", Sub = "sub",
        And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin",
        FMaximum = "fmaximum", FMinimum = "fminimum",
    }
}

impl AtomicOp {
    /// Whether it computes with floats.
    pub fn is_float(self) -> bool {
        self.name().starts_with('f')
    }
}

keyword_enum! {
    /// How an atomic orders the accesses around it.
    Ordering {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire",
        Release = "release", AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

/// What an [`Atomic`] does. Its operands are the pointer, then those named here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicAccess {
    /// `load atomic`
    Load,
    /// `store atomic` of a value.
    Store,
    /// `atomicrmw` with a value.
    Update(AtomicOp),
    /// `cmpxchg` with the expected value and the new one.
    CompareExchange {
        /// It may fail for no reason.
        weak: bool,
        /// Its ordering where it fails.
        failure: Ordering,
    },
    /// `fence`, which has no pointer.
    Fence,
}

/// An atomic instruction, without its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Atomic {
    /// What it does.
    pub access: AtomicAccess,
    /// How it orders other accesses.
    pub ordering: Ordering,
    /// The name in `syncscope`. It is empty for the whole system.
    pub scope: String,
    /// In bytes.
    pub align: u64,
    /// `volatile`
    pub volatile: bool,
    /// The kinds of its empty metadata, such as [`Self::IGNORES_DENORMAL_MODE`].
    pub hints: BTreeSet<String>,
    /// The ranges of `!noalias.addrspace`: the spaces that a flat pointer does not point into.
    pub excluded_spaces: Vec<(u32, u32)>,
    /// Whether its `!mmra` says that a fence orders LDS alone.
    pub is_local_only: bool,
}

impl Atomic {
    /// The hint that lets a float atomic flush denormals.
    pub const IGNORES_DENORMAL_MODE: &'static str = "!amdgpu.ignore.denormal.mode";
    /// The hints that steer which instruction is chosen.
    pub const HINTS: [&'static str; 3] = [
        Self::IGNORES_DENORMAL_MODE,
        "!amdgpu.no.fine.grained.memory",
        "!amdgpu.no.remote.memory",
    ];

    /// One of the whole system, without metadata.
    pub fn new(access: AtomicAccess, ordering: Ordering, align: u64) -> Self {
        Self {
            access,
            ordering,
            scope: String::new(),
            align,
            volatile: false,
            hints: BTreeSet::new(),
            excluded_spaces: Vec::new(),
            is_local_only: false,
        }
    }

    /// What an intrinsic stands for that is one atomic instruction, whatever that does to denormals.
    pub(crate) fn of_instruction(access: AtomicAccess) -> Self {
        Self {
            scope: "wavefront".to_owned(),
            hints: [Self::IGNORES_DENORMAL_MODE.to_owned()].into(),
            ..Self::new(access, Ordering::Monotonic, 1)
        }
    }

    /// The instruction's opcode.
    pub fn opcode(&self) -> &'static str {
        match self.access {
            AtomicAccess::Load => "load",
            AtomicAccess::Store => "store",
            AtomicAccess::Update(_) => "atomicrmw",
            AtomicAccess::CompareExchange { .. } => "cmpxchg",
            AtomicAccess::Fence => "fence",
        }
    }

    /// Whether a thread that sees it also sees the accesses before it.
    pub fn releases(&self) -> bool {
        use Ordering::{AcqRel, Release, SeqCst};
        matches!(self.ordering, Release | AcqRel | SeqCst) && self.access != AtomicAccess::Load
    }

    /// Whether the accesses after it see what was released to it.
    pub fn acquires(&self) -> bool {
        use Ordering::{AcqRel, Acquire, SeqCst};
        let acquires = |ordering| matches!(ordering, Acquire | AcqRel | SeqCst);
        match self.access {
            AtomicAccess::Store => false,
            AtomicAccess::CompareExchange { failure, .. } if acquires(failure) => true,
            _ => acquires(self.ordering),
        }
    }

    /// Whether its pointer is promised not to point into this address space.
    pub fn excludes(&self, space: u32) -> bool {
        let mut ranges = self.excluded_spaces.iter();
        ranges.any(|&(start, end)| space.wrapping_sub(start) < end.wrapping_sub(start))
    }
}

impl InstructionKind {
    /// The atomic that this is, with its operands. That includes the `llvm.amdgcn` intrinsics that
    /// `atomicrmw` has replaced.
    pub fn as_atomic(&self) -> Option<(Atomic, &[Operand])> {
        if let Self::Atomic { atomic, operands } = self {
            return Some(((**atomic).clone(), operands));
        }
        let (name, operands) = self.target_intrinsic()?;
        let stems = ["ds.", "global.atomic.", "flat.atomic.", "atomic."];
        let rest = stems.iter().find_map(|stem| name.strip_prefix(stem))?;
        let op = match rest.split('.').next()? {
            "fadd" => AtomicOp::FAdd,
            "fmin" => AtomicOp::FMin,
            "fmax" => AtomicOp::FMax,
            "inc" => AtomicOp::UIncWrap,
            "dec" => AtomicOp::UDecWrap,
            "csub" => AtomicOp::USubSat,
            _ => return None,
        };
        let mut atomic = Atomic::of_instruction(AtomicAccess::Update(op));
        atomic.excluded_spaces.push((5, 6));
        Some((atomic, operands.get(..2)?))
    }

    /// For a call of an `llvm.amdgcn` intrinsic that [`Intrinsic`](crate::Intrinsic) does not list:
    /// the rest of its name, and its arguments.
    pub fn target_intrinsic(&self) -> Option<(&str, &[Operand])> {
        let Self::Opaque { what, operands } = self else {
            return None;
        };
        Some((what.strip_prefix("call to @llvm.amdgcn.")?, operands))
    }
}
