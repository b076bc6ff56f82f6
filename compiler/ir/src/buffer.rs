//! The intrinsics that reach memory through a buffer descriptor.
//!
//! They differ only in the parts of their names and in the order of their arguments, so they are
//! read from those and not listed one by one.

use crate::{Atomic, AtomicAccess, AtomicOp, InstructionKind, Operand, Ordering};

/// A call of `llvm.amdgcn.raw.buffer.*`, `llvm.amdgcn.struct.buffer.*` or their `ptr` forms.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BufferAccess<'a> {
    /// The atomic, if it is one.
    pub atomic: Option<Atomic>,
    /// What is stored, or the operands of the atomic after its pointer. A load has none.
    pub values: Vec<&'a Operand>,
    /// A `<4 x i32>` or a `ptr addrspace(8)`.
    pub descriptor: &'a Operand,
    /// The number of the record, for a `struct` form.
    pub index: Option<&'a Operand>,
    /// In bytes.
    pub offset: &'a Operand,
    /// In bytes, and the same in all lanes.
    pub scalar_offset: &'a Operand,
}

impl<'a> BufferAccess<'a> {
    /// A load with these operands.
    pub fn load(
        descriptor: &'a Operand,
        index: Option<&'a Operand>,
        offset: &'a Operand,
        scalar_offset: &'a Operand,
    ) -> Self {
        BufferAccess {
            atomic: None,
            values: Vec::new(),
            descriptor,
            index,
            offset,
            scalar_offset,
        }
    }
}

fn atomic_access(name: &str) -> Option<AtomicAccess> {
    Some(AtomicAccess::Update(match name {
        "cmpswap" => {
            let (weak, failure) = (false, Ordering::Monotonic);
            return Some(AtomicAccess::CompareExchange { weak, failure });
        }
        "swap" => AtomicOp::Xchg,
        "smin" => AtomicOp::Min,
        "smax" => AtomicOp::Max,
        "inc" => AtomicOp::UIncWrap,
        "dec" => AtomicOp::UDecWrap,
        _ => AtomicOp::from_name(name)?,
    }))
}

impl Atomic {
    /// The atomic that a word in the name of a buffer's or an image's intrinsic stands for.
    pub fn named(word: &str) -> Option<Atomic> {
        atomic_access(word).map(Atomic::of_instruction)
    }
}

impl InstructionKind {
    /// The buffer access that this is. Those that convert by a format, or load into LDS, are none.
    pub fn as_buffer_access(&self) -> Option<BufferAccess<'_>> {
        let (name, operands) = self.target_intrinsic()?;
        let words = Vec::from_iter(name.split('.').filter(|&word| word != "ptr"));
        let [form @ ("raw" | "struct"), "buffer", ref rest @ ..] = words[..] else {
            return None;
        };
        let (count, access) = match *rest {
            ["load", ty] if ty != "lds" => (0, None),
            ["store", _] => (1, None),
            ["atomic", name, _] | ["atomic", name] => (
                1 + usize::from(name == "cmpswap"),
                Some(atomic_access(name)?),
            ),
            _ => return None,
        };
        let (values, place) = operands.split_at_checked(count)?;
        let (descriptor, index, offset, scalar_offset) = match (form, place) {
            ("raw", [descriptor, offset, scalar, _]) => (descriptor, None, offset, scalar),
            ("struct", [descriptor, index, offset, scalar, _]) => {
                (descriptor, Some(index), offset, scalar)
            }
            _ => return None,
        };
        Some(BufferAccess {
            atomic: access.map(Atomic::of_instruction),
            // A swap takes the new value first, and `cmpxchg` last.
            values: values.iter().rev().collect(),
            descriptor,
            index,
            offset,
            scalar_offset,
        })
    }
}
