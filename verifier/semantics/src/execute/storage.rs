//! One side's memory as numbers, and what the operations of a tape do to it.

use negzero_term::{Graph, Node, Term, mask, scalar};
use rustc_hash::FxHashMap;

use super::fault::FaultKind;
use super::leaf::garbage;
use super::watch::{Spot, Turn, Watch};
use crate::launch::{Action, Plan, Side};

/// A byte that nothing has set.
pub(super) fn stray_byte(spot: Spot) -> u8 {
    garbage(spot.object as u64, [spot.offset as u64]) as u8
}

/// Bytes, each with whether it is poison.
pub(super) trait Bytes {
    /// Up to eight bytes, and a bit for each that is poison.
    fn read(&self, spot: Spot, size: usize) -> [u64; 2];

    fn write(&mut self, spot: Spot, size: usize, value: [u64; 2]);
}

pub(super) struct Storage {
    /// By object, with LDS last.
    pub bytes: Vec<Vec<u8>>,
    /// Empty for an object that has never held poison.
    pub poison: Vec<Vec<bool>>,
    fresh_local: (Vec<u8>, Vec<bool>),
}

impl Storage {
    pub fn new(plan: &Plan, side: Side, contents: &[Vec<u8>]) -> Storage {
        let fixed = plan.objects.iter().filter_map(|it| it.fixed.as_ref());
        let fixed = fixed.map(|it| &it[side as usize]);
        let (object, size) = (plan.objects.len(), plan.local_sizes[side as usize] as usize);
        // What the IR reads from LDS before it is written is `undef`, of which poison is the worst.
        let fresh_local = (
            Vec::from_iter((0..size).map(|offset| stray_byte(Spot { object, offset }))),
            vec![true; if side == Side::Ir { size } else { 0 }],
        );
        Storage {
            bytes: contents
                .iter()
                .chain(fixed)
                .cloned()
                .chain([Vec::new()])
                .collect(),
            poison: vec![Vec::new(); object + 1],
            fresh_local,
        }
    }

    /// Gives the next group its LDS.
    pub fn enter(&mut self) {
        let local = self.bytes.len() - 1;
        self.bytes[local].clone_from(&self.fresh_local.0);
        self.poison[local].clone_from(&self.fresh_local.1);
    }
}

impl Bytes for Storage {
    fn read(&self, Spot { object, offset }: Spot, size: usize) -> [u64; 2] {
        let bytes = self.bytes[object][offset..offset + size].iter();
        let flags = self.poison[object]
            .get(offset..offset + size)
            .unwrap_or_default();
        [
            bytes.rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            (flags.iter()).rfold(0, |bits, &flag| bits << 1 | u64::from(flag)),
        ]
    }

    fn write(&mut self, Spot { object, offset }: Spot, size: usize, [bits, poison]: [u64; 2]) {
        self.bytes[object][offset..offset + size].copy_from_slice(&bits.to_le_bytes()[..size]);
        let flags = &mut self.poison[object];
        if poison != 0 && flags.is_empty() {
            flags.resize(self.bytes[object].len(), false);
        }
        for (at, flag) in flags.iter_mut().skip(offset).take(size).enumerate() {
            *flag = poison >> at & 1 == 1;
        }
    }
}

/// Storage whose changes are thrown away.
pub(super) struct Draft<'a> {
    under: &'a Storage,
    changed: FxHashMap<Spot, [u64; 2]>,
}

impl<'a> Draft<'a> {
    pub fn over(under: &'a Storage) -> Self {
        Draft {
            under,
            changed: FxHashMap::default(),
        }
    }
}

impl Bytes for Draft<'_> {
    fn read(&self, spot: Spot, size: usize) -> [u64; 2] {
        (0..size).rfold([0; 2], |[bits, poison], at| {
            let spot = spot.after(at);
            let changed = self.changed.get(&spot).copied();
            let [byte, flag] = changed.unwrap_or_else(|| self.under.read(spot, 1));
            [bits << 8 | byte, poison << 1 | flag]
        })
    }

    fn write(&mut self, spot: Spot, size: usize, [bits, poison]: [u64; 2]) {
        for at in 0..size {
            (self.changed).insert(spot.after(at), [bits >> (8 * at) & 0xff, poison >> at & 1]);
        }
    }
}

/// What an atomic's `formula` makes of `values`, which hold its inputs and the old bits.
fn apply(g: &Graph, formula: &[Term], values: &mut FxHashMap<Term, u64>) {
    for &term in formula {
        let node = g.node(term);
        let mut operands = [0; Node::MAX_OPERANDS];
        for (slot, operand) in operands.iter_mut().zip(node.operands()) {
            *slot = values[operand];
        }
        values.insert(
            term,
            scalar::apply(node.op, node.width, g.width(node[0]), &operands),
        );
    }
}

/// Makes the operation of `turn` in every lane, given its operands there. The result is the bits
/// that it reads in each lane, and their poison. Without `is_watched`, only strays are noted.
pub(super) fn operate(
    g: &Graph,
    (memory, watch): (&mut impl Bytes, &mut Watch),
    is_watched: bool,
    turn: Turn,
    operands: &[Vec<u64>],
) -> [Vec<u64>; 2] {
    let (group, operation, guard) = (turn.group, &turn.tape[turn.position], &operands[0]);
    let Some(reach) = operation.reach() else {
        match (
            &operation.action,
            guard[..group.lanes()].iter().position(|&it| it != 0),
        ) {
            (_, None) => {}
            (Action::Undefined, Some(lane)) => {
                watch.report(FaultKind::Undefined, Turn { lane, ..turn }, None, None)
            }
            _ => watch.barrier(turn, |lane| guard[lane] != 0),
        }
        return Default::default();
    };
    let mut found = [(); 2].map(|()| vec![0; operation.results().map_or(0, |_| guard.len())]);
    let (stride, size) = (
        if reach.is_scalar { group.wave_size } else { 1 },
        reach.size as usize,
    );
    for lane in (0..group.lanes())
        .step_by(stride)
        .filter(|&it| guard[it] != 0)
    {
        let (turn, address) = (Turn { lane, ..turn }, operands[1][lane]);
        let Some((spot, inside)) = watch.spot(operation, reach, address) else {
            watch.report_outside(turn, address);
            if operation.results().is_some() {
                found[0][lane..lane + stride].fill(garbage(address, []) & mask(8 * reach.size));
            }
            continue;
        };
        let mut old = match inside {
            0 => [0; 2],
            _ => memory.read(spot, inside),
        };
        for at in inside..size {
            old[0] |= u64::from(stray_byte(spot.after(at))) << (8 * at);
        }
        let new = match &operation.action {
            Action::Store { .. } => Some([operands[2][lane], operands[3][lane]]),
            Action::Update {
                bits,
                new,
                formula,
                inputs,
                ..
            } => {
                let given = inputs
                    .iter()
                    .zip(&operands[2..])
                    .map(|(&term, it)| (term, it[lane]));
                let mut values = FxHashMap::from_iter(given.chain([(*bits, old[0])]));
                apply(g, formula, &mut values);
                let keeps_poison = old[1] != 0 && !formula.is_empty();
                let is_poison = values[&new[1]] != 0 || keeps_poison;
                Some([values[&new[0]], mask(reach.size) * u64::from(is_poison)])
            }
            _ => None,
        };
        if is_watched {
            // Lanes of the code may differ within what the IR allows each, and then any may win.
            let is_code = watch.side == Side::Code;
            watch.note(turn, address, (spot, inside), |is_twin| {
                new == Some(old) || is_twin && is_code
            });
        }
        if let Some(new) = new {
            memory.write(spot, size, new);
        }
        if operation.results().is_some() {
            found[0][lane..lane + stride].fill(old[0]);
            found[1][lane..lane + stride].fill(old[1]);
        }
    }
    found
}
