//! Which registers code reads before it writes them, judged from syntax in textual order.
//!
//! This only gathers evidence about conventions. No verdict on values rests on it.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Half, Instruction, ItemKind, Operand, Program, Register, RegisterFile};

/// Parts of the mnemonics of instructions that have no destination operand.
const NO_DESTINATION: &[&str] = &[
    "_store",
    "_atomic",
    "ds_write",
    "s_cmp",
    "s_bitcmp",
    "s_setpc",
    "s_set_pc",
    "s_setreg",
    "s_wait",
    "s_cbranch",
];

/// Parts of the mnemonics of instructions that also read their destination.
const ACCUMULATING: &[&str] = &[
    "mac_",
    "dot2c",
    "dot2acc",
    "dot4c",
    "dot8c",
    "s_addk",
    "s_mulk",
    "s_bitset",
    "s_cmov",
    "v_interp_p2_f32",
];

/// Parts of the mnemonics of vector instructions with a second, scalar destination.
const TWO_DESTINATIONS: &[&str] = &[
    "_co_",
    "v_div_scale",
    "64_u32",
    "64_i32",
    "v_addc",
    "v_subb",
];

/// An instruction's destinations and its sources.
pub(super) fn split(instruction: &Instruction) -> (&[Operand], &[Operand]) {
    let (name, operands) = (&instruction.mnemonic, &instruction.operands[..]);
    let is_any = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let is_vector = name.starts_with("v_");
    let is_old_carry = operands.len() == 4 && is_any(&["v_add_", "v_sub_", "v_subrev_"]);
    let count = if is_any(NO_DESTINATION) || name.starts_with("v_cmp") && operands.len() == 2 {
        0
    } else {
        1 + usize::from(is_vector && (is_any(TWO_DESTINATIONS) || is_old_carry))
    };
    let (destinations, sources) = operands.split_at(count.min(operands.len()));
    (
        destinations,
        if is_any(ACCUMULATING) {
            operands
        } else {
            sources
        },
    )
}

/// Each half of each 32-bit register of some operands, with the operand's position.
fn halves(operands: &[Operand]) -> impl Iterator<Item = (usize, Register, Half)> {
    let registers = operands
        .iter()
        .enumerate()
        .filter_map(|(at, operand)| Some((at, operand.register()?)));
    registers.flat_map(|(at, register)| {
        let halves = [Half::Low, Half::High].into_iter();
        let halves = halves.filter(move |&half| register.half.is_none_or(|named| named == half));
        halves.flat_map(move |half| register.dwords().map(move |dword| (at, dword, half)))
    })
}

/// One read of a register's entry value.
#[derive(Clone, Copy)]
pub(super) struct Read<'a> {
    pub instruction: &'a Instruction,
    /// The position among the sources.
    pub source: usize,
}

#[derive(Default)]
pub(super) struct Dataflow<'a> {
    entry_reads: BTreeMap<Register, Vec<Read<'a>>>,
    /// The instruction that computed each register's final value.
    last_writes: BTreeMap<Register, &'a Instruction>,
    /// Inline assembly and a callee can read any register unseen.
    pub reads_unseen: bool,
}

impl<'a> Dataflow<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut flow = Dataflow::default();
        let mut written = BTreeSet::new();
        // Registers that hold a plain copy of another register's entry value.
        let mut copies = BTreeMap::new();
        for item in program.own_items() {
            let mut names = item.kind.instructions().iter().map(|it| &it.mnemonic);
            flow.reads_unseen |= matches!(item.kind, ItemKind::InlineAsm(_))
                || names.any(|name| {
                    [
                        "s_swappc_b64",
                        "s_getpc_b64",
                        "s_swap_pc_i64",
                        "s_get_pc_i64",
                    ]
                    .contains(&name.as_str())
                });
            let mut writes = Vec::new();
            for instruction in item.kind.instructions() {
                let (destinations, sources) = split(instruction);
                let mut origins = BTreeSet::new();
                for (source, dword, half) in halves(sources) {
                    let own = (!written.contains(&(dword, half))).then_some(dword);
                    origins.extend(
                        own.or(copies.get(&dword).copied())
                            .map(|origin| (source, origin)),
                    );
                }
                for &(source, origin) in &origins {
                    flow.entry_reads.entry(origin).or_default().push(Read {
                        instruction,
                        source,
                    });
                }
                let is_move = matches!(
                    &*instruction.mnemonic,
                    "v_mov_b32" | "s_mov_b32" | "s_mov_b64" | "v_dual_mov_b32"
                ) && instruction.modifiers.is_empty();
                let moved = sources.first().and_then(Operand::register);
                let moved = Vec::from_iter(moved.into_iter().flat_map(Register::dwords));
                for (at, (_, dword, half)) in halves(destinations).enumerate() {
                    // `halves` gives all the low halves first, and then all the high ones.
                    let source = moved.get(at % moved.len().max(1)).filter(|_| is_move);
                    let copied = source.and_then(|source| {
                        let is_own = origins.contains(&(0, *source));
                        is_own.then_some(*source).or(copies.get(source).copied())
                    });
                    writes.push((dword, half, instruction, copied));
                }
            }
            for (dword, half, instruction, copied) in writes {
                written.insert((dword, half));
                flow.last_writes.insert(dword, instruction);
                match copied {
                    Some(origin) => copies.insert(dword, origin),
                    None => copies.remove(&dword),
                };
            }
        }
        flow
    }

    /// The reads of a register's entry value, those through copies included.
    pub fn entry_reads(&self, register: Register) -> &[Read<'a>] {
        self.entry_reads.get(&register).map_or(&[], Vec::as_slice)
    }

    /// The registers of one file whose entry values are read.
    pub fn live_in(&self, file: RegisterFile) -> impl Iterator<Item = Register> {
        self.entry_reads
            .keys()
            .copied()
            .filter(move |register| register.file == file)
    }

    pub fn last_write(&self, register: Register) -> Option<&'a Instruction> {
        self.last_writes.get(&register).copied()
    }
}
