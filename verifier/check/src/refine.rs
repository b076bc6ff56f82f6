//! IR against IR, and MIR against MIR.

use negzero_isa::Target;
use negzero_isa::target::DEFAULT_TRIPLE;
use negzero_llvm::Flags;

use crate::run::Run;
use crate::{Check, Error, Input, Origin, output};

/// Checks that each function of `target` refines the one of the same name in `source`. Without
/// `target`, the functions whose names start with `tgt` refine those that start with `src`.
/// `cpu` decides what the `llvm.amdgcn` intrinsics and selected MIR mean.
pub fn refinements(
    source: &Input,
    target: Option<&Input>,
    cpu: Option<&str>,
    flags: &Flags,
) -> Result<Vec<Check>, Error> {
    let other_file = target.unwrap_or(source);
    let (mut before, mut after) = (source.parse(None)?, other_file.parse(None)?);
    if target.is_none() {
        before
            .definitions
            .retain(|definition| definition.name.starts_with("src"));
        after
            .definitions
            .retain(|definition| definition.name.starts_with("tgt"));
        after
            .definitions
            .iter_mut()
            .for_each(|definition| definition.name.replace_range(..3, "src"));
        if before.definitions.is_empty() || after.definitions.is_empty() {
            return Err(source.unusable("one file must define both @src and @tgt"));
        }
    } else if let ([only], [other]) = (&before.definitions[..], &mut after.definitions[..]) {
        other.name.clone_from(&only.name);
    }
    let origin = Origin {
        file: source.name.clone(),
        compiler: other_file.name.clone(),
        flags: flags.arguments().to_vec(),
        ..Origin::default()
    };
    let flags = &cpu.map_or(flags.clone(), |cpu| flags.clone().with("mcpu", cpu));
    let triple = flags
        .value("mcpu")
        .map(Target::new)
        .transpose()?
        .map(|_| DEFAULT_TRIPLE);
    let outputs = output::from_source(&before.definitions, after);
    Ok(Run {
        origin,
        flags,
        triple,
        llvm: None,
    }
    .checks(&before, outputs))
}
