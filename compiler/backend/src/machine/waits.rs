//! Inserts a wait before a register is touched while a memory instruction still owns it.

use negzero_isa::{Generation, Instruction, ModifierValue, Register};
use rustc_hash::FxHashMap;

use super::{Code, Counter, Inst, Kind, hazards};
use crate::context::Context;

pub(crate) fn run(context: &Context, code: &mut Code) {
    let mut pending: FxHashMap<Register, Counter> = FxHashMap::default();
    let mut insts = Vec::with_capacity(code.insts.len() + 2);
    if context.has_caller() {
        insts.extend(entry_waits(context));
    }
    for inst in std::mem::take(&mut code.insts) {
        for counter in [
            Counter::Flat,
            Counter::Vector,
            Counter::Scalar,
            Counter::Export,
        ] {
            let mut touched = inst.read_slots().chain(inst.written_slots());
            let must_wait = match inst.kind {
                _ if pending.is_empty() => false,
                // The caller or the epilog may use any register.
                Kind::Return => pending.values().any(|&owner| owner == counter),
                _ => touched.any(|slot| pending.get(&code.register(slot)) == Some(&counter)),
            };
            if must_wait {
                insts.push(wait(context, counter));
                pending.retain(|_, owner| *owner != counter);
            }
        }
        if let Kind::Fixed(fixed) = &inst.kind
            && let Some(counter) = fixed.counter
        {
            let late_reads = inst.read_slots().filter(|_| counter == Counter::Export);
            let owned = inst.written_slots().chain(late_reads);
            pending.extend(owned.map(|slot| (code.register(slot), counter)));
        }
        insts.push(inst);
    }
    code.insts = insts;
    hazards::separate(context, code);
}

fn separate_wait(mnemonic: &str) -> Inst {
    Inst::control(Instruction::new(mnemonic, [0.into()]))
}

fn joint_wait(counters: &[&str]) -> Inst {
    let zero = |wait: Instruction, name: &&str| wait.with(name, ModifierValue::Call("0".into()));
    Inst::control(
        counters
            .iter()
            .fold(Instruction::new("s_waitcnt", []), zero),
    )
}

fn wait(context: &Context, counter: Counter) -> Inst {
    let (separate, joint): (_, &[_]) = match counter {
        Counter::Vector => ("s_wait_loadcnt", &["vmcnt"]),
        Counter::Scalar => ("s_wait_kmcnt", &["lgkmcnt"]),
        Counter::Flat => ("s_wait_loadcnt_dscnt", &["vmcnt", "lgkmcnt"]),
        Counter::Export => ("s_wait_expcnt", &["expcnt"]),
    };
    match context.generation() {
        Generation::Gfx12 => separate_wait(separate),
        _ => joint_wait(joint),
    }
}

/// The caller may have left any argument in flight.
fn entry_waits(context: &Context) -> Vec<Inst> {
    if context.generation() < Generation::Gfx12 {
        return vec![joint_wait(&["vmcnt", "expcnt", "lgkmcnt"])];
    }
    let counters: &[_] = match context.target.version() {
        (12, 5, _) => &["loadcnt_dscnt", "kmcnt"],
        _ => &["loadcnt_dscnt", "expcnt", "samplecnt", "bvhcnt", "kmcnt"],
    };
    counters
        .iter()
        .map(|name| separate_wait(&format!("s_wait_{name}")))
        .collect()
}
