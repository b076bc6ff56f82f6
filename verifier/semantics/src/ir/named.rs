//! The intrinsics that come in large families, and are read from their names.

use negzero_ir::{Function, Instruction, InstructionKind};
use negzero_isa::target::Version;

use super::copy::{copy_named, transposition_named};
use super::interpreter::Interpreter;
use super::narrow::conversion_named;
use super::products::{dot_named, matrix_named};
use super::texel::texel_call_named;
use super::transfer::as_transfer;
use super::value::Lane;
use crate::Unsupported;

/// Whether a call is one of those, other than an atomic or a plain access to a buffer.
pub(crate) fn is_modelled_by_name(kind: &InstructionKind, version: Option<Version>) -> bool {
    let is_known = |name: &str| {
        name.starts_with("make.buffer.rsrc")
            || conversion_named(name).is_some()
            || dot_named(name).is_some()
            || matrix_named(name, version).is_some()
            || copy_named(name).is_some()
            || transposition_named(name).is_some()
            || texel_call_named(name).is_some()
    };
    as_transfer(kind).is_some() || kind.target_intrinsic().is_some_and(|it| is_known(it.0))
}

/// Whether the function has an intrinsic that needs all lanes of a wave.
pub fn needs_whole_wave(function: &Function) -> bool {
    let functions = function.with_callees().into_iter();
    let mut names = functions
        .flat_map(Function::instructions)
        .filter_map(|it| it.kind.target_intrinsic());
    names.any(|(name, _)| {
        ["mfma.", "wmma.", "cvt.scale.", "ds.read.tr", "ds.load.tr"]
            .iter()
            .any(|it| name.starts_with(it))
    })
}

impl Interpreter<'_> {
    pub(super) fn unlisted_call(
        &mut self,
        instruction: &Instruction,
        what: &str,
    ) -> Result<Vec<Lane>, Unsupported> {
        let (kind, ty) = (&instruction.kind, self.function.result_type(instruction));
        if let Some((atomic, operands)) = kind.as_atomic() {
            return self.atomic(&atomic, operands, ty, self.is_used(instruction));
        }
        if let Some(access) = kind.as_buffer_access() {
            return self.buffer_access(&access, ty, self.is_used(instruction));
        }
        if let Some((operands, sets)) = as_transfer(kind) {
            return self.transfer(operands, sets);
        }
        let Some((name, operands)) = kind.target_intrinsic() else {
            return self.unsupported(what);
        };
        let lanes = if name.starts_with("make.buffer.rsrc") {
            Some(self.make_descriptor(operands, ty)?)
        } else if let Some(conversion) = conversion_named(name) {
            self.converted(conversion, operands, ty)?
        } else if let Some(dot) = dot_named(name) {
            self.dot_product(dot, operands, ty)?
        } else if let Some(matrix) = matrix_named(name, self.dialect.version) {
            self.matrix_product(matrix, name.contains(".tied"), operands, ty)?
        } else if let Some(form) = copy_named(name) {
            Some(self.copy_to_local(form, operands)?)
        } else if let Some(shape) = transposition_named(name) {
            self.load_transposed(shape, operands, ty)?
        } else if let Some(call) = texel_call_named(name) {
            self.texel_call(call, operands, ty, self.is_used(instruction))?
        } else {
            None
        };
        lanes.map_or_else(|| self.unsupported(what), Ok)
    }
}
