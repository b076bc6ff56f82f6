//! What a kernel finds behind its pointers on entry. The IR and the code read the same bytes.
//!
//! The arguments lie in a read-only block apart from all other memory. A load from it must have a
//! constant offset, and gives either the bytes of an argument or unknown ones.

use negzero_term::{Graph, Kind, Op, Term};
use rustc_hash::FxHashMap;

use crate::Unsupported;

/// Empty for any function that is not a kernel.
#[derive(Debug, Default)]
pub(crate) struct KernelInputs {
    pub kernarg_pointer: Option<Term>,
    /// Points to the hidden arguments, which follow the others.
    pub implicit_pointer: Option<Term>,
    /// Points to the dispatch packet, which is ordinary memory.
    pub dispatch_pointer: Option<Term>,
    /// The bytes that hold arguments, by their offset from the kernarg pointer.
    pub known: FxHashMap<u64, Term>,
}

impl KernelInputs {
    /// For two IR functions, which see the same ordinary memory behind each pointer.
    pub fn opaque(g: &Graph) -> KernelInputs {
        // Both intrinsics are `align 4` by their definition, and the second is `nonnull`.
        let pointer = |name| g.and(g.variable(name, Kind::Input, 64), g.constant(64, !3));
        let (implicit, dispatch) = (
            pointer("implicit argument pointer"),
            pointer("dispatch pointer"),
        );
        KernelInputs {
            implicit_pointer: Some(implicit),
            dispatch_pointer: Some(g.ite(g.equals(dispatch, 0), g.constant(64, 4), dispatch)),
            ..KernelInputs::default()
        }
    }

    /// `size` bytes from `start` past the kernarg pointer.
    pub fn bytes(&self, g: &Graph, start: u64, size: u64) -> Vec<Term> {
        let byte = |offset: u64| {
            let known = self.known.get(&offset).copied();
            known.unwrap_or_else(|| g.variable(&format!("kernarg byte {offset}"), Kind::Input, 8))
        };
        (0..size).map(|at| byte(start.wrapping_add(at))).collect()
    }

    /// The offset of an address from the kernarg pointer, if it is based on it.
    pub fn offset_of(
        &self,
        g: &Graph,
        address: Term,
        line: u32,
    ) -> Result<Option<u64>, Unsupported> {
        let Some(pointer) = self.kernarg_pointer else {
            return Ok(None);
        };
        // In a launch, a computed offset is left to the tape.
        if let Some(start) = g.value(pointer) {
            let offset = g.value(address).map(|it| it.wrapping_sub(start));
            return Ok(offset.filter(|&it| it <= u32::MAX.into()));
        }
        let (base, offset) = g.base_and_offset(address);
        if base == Some(pointer) {
            return Ok(Some(offset));
        }
        let is_unknown = |&term: &Term| matches!(g.node(term).op, Op::Unknown(_));
        let unknown = g.cone(&[pointer]).into_iter().find(is_unknown);
        if unknown.is_some_and(|unknown| g.cone(&[address]).contains(&unknown)) {
            return Err(Unsupported::new(
                "a computed offset into the kernel's arguments",
                line,
            ));
        }
        Ok(None)
    }

    pub fn refuse_store(&self, g: &Graph, address: Term, line: u32) -> Result<(), Unsupported> {
        match self.offset_of(g, address, line)? {
            Some(_) => Err(Unsupported::new("a store to the kernel's arguments", line)),
            None => Ok(()),
        }
    }
}
