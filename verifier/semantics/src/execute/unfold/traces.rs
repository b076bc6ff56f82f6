//! One work-item's traces, and which of the code's results lead to a store.

use negzero_term::{Op, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lanes::Lanes;
use crate::address::AddressSpace;
use crate::launch::{Action, Side};
use crate::{TraceEntry, Traced};

/// The position of an entry in a trace, and that of one of its scalars.
type Position = (usize, usize);

impl Lanes<'_> {
    pub fn traced(&mut self, trace: &[TraceEntry], lane: usize) -> Vec<TraceEntry> {
        let entry = |entry: &TraceEntry| {
            let scalar = |it: &Traced| Traced {
                bits: self.value(it.bits, lane),
                poison: self.value(it.poison, lane),
                ..*it
            };
            TraceEntry {
                lanes: entry.lanes.iter().map(scalar).collect(),
                guard: self.value(entry.guard, lane),
                ..entry.clone()
            }
        };
        trace.iter().map(entry).collect()
    }

    /// For each entry of the code's trace, the results that it is computed from. Last come those
    /// that this lane stores at `address`.
    pub fn feeds(&mut self, lane: usize, address: u64) -> Vec<Vec<Position>> {
        let (path, g) = (self.path, self.world.g);
        let (lifted, trace) = (path.graph(), &path.lifted.target_trace);
        let mut results = FxHashMap::default();
        for (at, entry) in trace.iter().enumerate() {
            for (scalar, traced) in entry
                .lanes
                .iter()
                .enumerate()
                .filter(|it| !self.is_known(it.1.bits, lane))
            {
                let number = traced
                    .format
                    .map(|format| lifted.without_payload(format, traced.bits));
                for term in number.into_iter().chain([traced.bits]) {
                    results.entry(term).or_insert((at, scalar));
                }
            }
        }
        // A load from LDS is taken to come from any earlier store there.
        let (mut in_local, mut relayed, mut stored) =
            (Vec::new(), FxHashMap::default(), Vec::new());
        for operation in &path.tapes[Side::Code as usize] {
            let (reach, bits) = match operation.action {
                Action::Load { reach, bits, .. } if reach.address.space == AddressSpace::Local => {
                    relayed.insert(bits, in_local.len());
                    continue;
                }
                Action::Store { reach, bits, .. }
                | Action::Update {
                    reach,
                    new: [bits, _],
                    ..
                } => (reach, bits),
                _ => continue,
            };
            let start = g.value(self.value(reach.address.bits, lane));
            if reach.address.space == AddressSpace::Local {
                in_local.push(bits);
            } else if start.is_some_and(|it| address.wrapping_sub(it) < reach.size.into()) {
                stored = vec![bits];
            }
        }
        let sources = |mut pending: Vec<Term>, own: usize| {
            let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
            while let Some(term) = pending.pop() {
                let node = lifted.node(term);
                match results.get(&term) {
                    _ if !seen.insert(term) => {}
                    Some(&position) if position.0 != own => found.push(position),
                    _ if matches!(node.op, Op::WithNan(_)) => pending.push(node[0]),
                    _ => pending.extend(
                        node.operands()
                            .iter()
                            .chain(&in_local[..*relayed.get(&term).unwrap_or(&0)]),
                    ),
                }
            }
            found
        };
        let entries = trace
            .iter()
            .map(|entry| Vec::from_iter(entry.lanes.iter().map(|it| it.bits)));
        entries
            .chain([stored])
            .enumerate()
            .map(|(own, terms)| sources(terms, own))
            .collect()
    }
}
