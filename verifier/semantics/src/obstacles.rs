//! All that a function uses and that has no meaning here. A check stops at the first.

use negzero_ir::{Function, Instruction, InstructionKind, Intrinsic};
use negzero_isa::target::Version;
use negzero_isa::{ItemKind, Target};

use crate::{Lowered, Subject, Unsupported, amdgpu};

fn obstacle(instruction: &Instruction, version: Option<Version>) -> Option<String> {
    let kind = &instruction.kind;
    match kind {
        InstructionKind::Call {
            intrinsic: intrinsic @ Intrinsic::Powi,
            ..
        } => Some(format!("`{}`", intrinsic.name())),
        InstructionKind::Opaque { what, .. } => {
            let is_known = kind.as_atomic().is_some()
                || kind.as_buffer_access().is_some()
                || kind.lifetime_marker().is_some()
                || crate::ir::is_modelled_by_name(kind, version);
            (!is_known).then(|| what.clone())
        }
        _ => None,
    }
}

fn in_ir(function: &Function, version: Option<Version>) -> impl Iterator<Item = Unsupported> {
    let instructions = function
        .with_callees()
        .into_iter()
        .flat_map(Function::instructions);
    instructions.filter_map(move |it| Some(Unsupported::new(obstacle(it, version)?, it.line)))
}

impl Subject<'_> {
    /// Each unknown operation of the IR, and each unknown instruction, where it first stands.
    pub fn obstacles(&self) -> Vec<Unsupported> {
        let version = self.target().map(Target::version);
        let mut found = Vec::from_iter(in_ir(self.function, version));
        match self.lowered {
            Lowered::Ir { function, .. } => found.extend(in_ir(function, version)),
            Lowered::Code {
                program, target, ..
            } => {
                for item in &program.items {
                    if let ItemKind::Unreadable { text, reason } = &item.kind {
                        found.push(Unsupported::new(
                            format!("the line `{text}`: {reason}"),
                            item.line,
                        ));
                    }
                    let names = item.kind.instructions().iter().map(|it| &it.mnemonic);
                    let unknown = names.filter(|name| !amdgpu::has_instruction(name, target));
                    found.extend(unknown.map(|name| {
                        Unsupported::new(format!("the instruction `{name}`"), item.line)
                    }));
                }
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        found.retain(|it| seen.insert(it.construct.clone()));
        found
    }
}
