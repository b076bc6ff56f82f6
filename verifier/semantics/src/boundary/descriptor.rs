//! Holds a kernel's code to what its descriptor asks the hardware for.
//!
//! The emulator has every register, and runs at the target's wave size. A real wave has only what
//! the descriptor gives it. The limits on private memory are checked in `stack`.

use std::collections::BTreeSet;

use negzero_ir::Function;
use negzero_ir::Intrinsic::{WorkgroupIdX, WorkgroupIdY, WorkgroupIdZ};
use negzero_isa::convention::{Layout, Resources};
use negzero_isa::{Generation, ItemKind, Operand, OperandKind, Program, SpecialRegister};
use negzero_term::Graph;

use super::code::Code;
use crate::amdgpu::{Exit, Location};
use crate::caveat::Caveat;

/// How many SGPRs gfx1100 and gfx1102 must fill in wave32 (`user-sgpr-init16-bug`).
const FEWEST_FILLED_SGPRS: u32 = 16;

pub(super) fn caveats(
    g: &Graph,
    resources: &Resources,
    function: &Function,
    Code {
        target,
        program,
        layout,
        ..
    }: Code,
    exit: &Exit,
    local_size: u64,
) -> Vec<Caveat> {
    let blocks = |reason| Caveat::blocks_proof(g.bool(true), reason);
    if resources.wave_size != target.wave_size() {
        let reason = format!(
            "the kernel descriptor asks for waves of {} lanes, and the target has {}",
            resources.wave_size,
            target.wave_size()
        );
        return vec![
            Caveat::blocks_all_counterexamples(g, &reason),
            blocks(reason),
        ];
    }
    let mut reasons = Vec::new();
    let mut used = named_registers(program);
    // A numbered register that the code does not name was written by a callee, or by its index.
    let is_numbered = |at: &&Location| at.is_per_lane() || matches!(at, Location::Scalar(_));
    used.extend(exit.registers.keys().filter(|at| !is_numbered(at)));
    if let Some(lacking) = used.iter().find(|&&at| !is_allocated(resources, at)) {
        reasons.push(format!(
            "the code uses {lacking}, which its kernel descriptor does not allocate"
        ));
    }
    let preloaded = preloads(layout);
    // From gfx1250, all firmware preloads.
    let needs_prologue = target.generation() == Generation::Gfx9;
    if needs_prologue && !preloaded.is_empty() && prologue_loads(program, layout) != Some(preloaded)
    {
        reasons.push(
            "the kernel does not start with a prologue that only loads its preloaded arguments"
                .to_owned(),
        );
    }
    if u64::from(resources.local_bytes) < local_size {
        reasons.push("the kernel descriptor asks for less LDS than the globals take".to_owned());
    }
    if resources.user_sgprs < resources.needed_user_sgprs {
        reasons.push("the kernel descriptor counts fewer user SGPRs than it enables".to_owned());
    }
    if matches!(target.version(), (11, 0, 0 | 2))
        && resources.wave_size == 32
        && resources.user_sgprs + resources.system_sgprs < FEWEST_FILLED_SGPRS
        && function.calls_intrinsic(|it| matches!(it, WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ))
    {
        reasons.push(format!(
            "on {}, work-group ids are unreliable unless the kernel descriptor fills \
             {FEWEST_FILLED_SGPRS} SGPRs",
            target.name()
        ));
    }
    reasons.into_iter().map(blocks).collect()
}

/// Each SGPR that is preloaded, with its offset among the arguments.
fn preloads(layout: &Layout) -> BTreeSet<(Location, i64)> {
    let preloaded = layout.preloaded_kernargs.iter();
    preloaded
        .flat_map(|&(register, offset)| Location::of(register).map(move |it| (it, offset.into())))
        .collect()
}

/// The same for a prologue, which only loads and then branches to the next instruction. Firmware
/// that preloads enters after it and other firmware before it, so the two must agree.
fn prologue_loads(program: &Program, layout: &Layout) -> Option<BTreeSet<(Location, i64)>> {
    let mut loads = BTreeSet::new();
    let mut items = program.items.iter().map(|it| &it.kind);
    while let Some(item) = items.next() {
        let [instruction] = item.instructions() else {
            matches!(item, ItemKind::Label(_)).then_some(())?;
            continue;
        };
        match (instruction.mnemonic.as_str(), &instruction.operands[..]) {
            (
                "s_branch",
                [
                    Operand {
                        kind: OperandKind::Symbol(entry),
                        ..
                    },
                ],
            ) => {
                let mut labels = items.map_while(|it| match it {
                    ItemKind::Label(name) => Some(name),
                    _ => None,
                });
                return labels.any(|it| it == entry).then_some(loads);
            }
            ("s_waitcnt", _) => {}
            (name, [to, from, offset])
                if name.starts_with("s_load_") && from.register() == layout.kernarg_pointer =>
            {
                let OperandKind::Integer(offset) = offset.kind else {
                    return None;
                };
                loads.extend(Location::of(to.register()?).zip((offset..).step_by(4)));
            }
            _ => return None,
        }
    }
    None
}

fn named_registers(program: &Program) -> BTreeSet<Location> {
    use SpecialRegister::{Vcc, VccHi, VccLo};
    let operands = || program.instructions().flat_map(|it| &it.operands);
    let names_vcc =
        operands().any(|it| matches!(it.kind, OperandKind::Special(Vcc | VccLo | VccHi)));
    let numbered = operands()
        .filter_map(Operand::register)
        .flat_map(Location::of);
    numbered
        .chain(names_vcc.then_some(Location::VccLo))
        .collect()
}

fn is_allocated(resources: &Resources, location: Location) -> bool {
    let below = |index: u16, limit: Option<u32>| limit.is_none_or(|limit| u32::from(index) < limit);
    match location {
        Location::Vector(index) => below(index, resources.vgprs),
        Location::Accumulator(index) => below(index, resources.agprs),
        Location::Scalar(index) => below(index, resources.sgprs),
        Location::VccLo | Location::VccHi => resources.has_vcc,
        Location::FlatScratchLo | Location::FlatScratchHi => resources.has_flat_scratch,
        _ => true,
    }
}
