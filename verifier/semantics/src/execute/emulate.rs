//! Runs a launch on numbers, with the lanes of a group as one batch.
//!
//! The IR is read plainly, and approximate instructions round correctly.

use std::rc::Rc;

use negzero_term::batch::{Evaluator, Oracle};
use negzero_term::{Op, UnknownId};
use rustc_hash::FxHashMap;

use super::fault::Fault;
use super::group::Group;
use super::launched::{Launched, Stop, check_time};
use super::leaf::{Leaf, garbage_in, over_wave};
use super::path::Path;
use super::storage::{Storage, operate};
use super::watch::{Turn, Watch};
use crate::Unsupported;
use crate::launch::{Action, Operation, Side};
use crate::wave::Collective;

/// How many terms the paths of one launch may have together.
const MOST_TERMS: usize = 10_000_000;

/// What a launch has done. Each pair holds the IR's, and then the code's.
#[non_exhaustive]
pub struct Emulation {
    /// What each buffer holds in the end.
    pub buffers: [Vec<Vec<u8>>; 2],
    /// Which of those bytes the IR leaves poison. It is empty for a buffer that has none.
    pub poison: Vec<Vec<bool>>,
    /// Whether anything is stored in each buffer.
    pub is_written: [Vec<bool>; 2],
    /// Whether either side reads each buffer.
    pub is_read: Vec<bool>,
    /// Whether the IR stores to buffers, and leaves poison wherever it does.
    pub stores_only_poison: bool,
    /// How many bytes of each buffer the IR would need, and how many more of LDS.
    pub extents: Vec<u64>,
    pub missing_lds: u64,
    /// By buffer, the lines of the IR that touch it.
    pub(super) lines: Vec<Vec<u32>>,
    pub faults: Vec<Fault>,
    /// Why the code may be right though its results differ from the IR's under every choice.
    pub doubt: Option<&'static str>,
    pub assumptions: Vec<String>,
    /// By group.
    pub(super) paths: Vec<Rc<Path>>,
    /// By side and buffer, the groups that store to each element last: the least and the greatest.
    writers: [Vec<Vec<Option<[u32; 2]>>>; 2],
}

struct Lanes<'r, 'a> {
    path: &'r Path,
    side: Side,
    group: Group<'a>,
    storage: &'r mut Storage,
    watch: &'r mut Watch<'a>,
    /// Those of the operation that is being handed over.
    operands: Vec<Vec<u64>>,
    /// What has been read, until it is used.
    loaded: FxHashMap<UnknownId, Vec<u64>>,
}

impl Lanes<'_, '_> {
    fn operate(&mut self, position: usize) {
        let (g, tape) = (self.path.graph(), &self.path.tapes[self.side as usize]);
        let turn = Turn {
            group: self.group,
            tape,
            position,
            lane: 0,
        };
        let found = operate(g, (self.storage, self.watch), true, turn, &self.operands);
        for (term, values) in tape[position].results().into_iter().flatten().zip(found) {
            if let Op::Unknown(id) = g.node(term).op {
                self.loaded.insert(id, values);
            }
        }
        self.operands.clear();
    }
}

impl Oracle for Lanes<'_, '_> {
    fn fill(&mut self, id: UnknownId, arguments: &[&[u64]], out: &mut [u64]) {
        if let Some(&(position, is_last)) = self.path.compiled(self.side).triggers.get(&id) {
            self.operands.extend(arguments.iter().map(|it| it.to_vec()));
            if is_last {
                self.operate(position);
            }
            return;
        }
        let (group, size) = (self.group, self.group.wave_size);
        let mut each = |value: &dyn Fn(usize) -> u64| {
            out.iter_mut()
                .enumerate()
                .for_each(|(lane, it)| *it = value(lane));
        };
        match self.path.leaf_of(id) {
            Leaf::Id(id) => each(&|lane| id.value(&group, lane)),
            Leaf::Across(Collective::At) => {
                each(&|lane| arguments[0][group.wave_of(lane) + arguments[1][lane] as usize]);
            }
            Leaf::Across(collective) => {
                for (wave, operand) in out.chunks_mut(size).zip(arguments[0].chunks(size)) {
                    wave.fill(over_wave(collective, size, |lane| Some(operand[lane])).unwrap_or(0));
                }
            }
            Leaf::Loaded => match self.loaded.remove(&id) {
                Some(values) => out.copy_from_slice(&values),
                None => out.fill(0),
            },
            Leaf::Choice | Leaf::Hardware => out.fill(0),
            Leaf::Garbage { seed, is_per_lane } => {
                each(&|lane| {
                    garbage_in(
                        (seed, is_per_lane),
                        lane,
                        arguments.iter().map(|it| it[lane]),
                    )
                });
            }
        }
    }
}

impl Launched<'_> {
    /// Runs `sides` on these `contents` of the buffers. The other side changes nothing.
    pub fn emulate(&self, contents: &[Vec<u8>], sides: &[Side]) -> Result<Emulation, Stop> {
        let mut storage = Side::BOTH.map(|side| Storage::new(&self.plan, side, contents));
        let mut watches = Side::BOTH.map(|side| Watch::new(&self.plan, side));
        let (mut paths, mut terms) = (Vec::<Rc<Path>>::new(), 0);
        let groups = self.launch.groups() as usize;
        while paths.len() < groups {
            storage.iter_mut().for_each(Storage::enter);
            let mut group = self.group(paths.len() as u32);
            let path = self.path_of(group, &storage)?;
            if Rc::strong_count(&path) <= 2 {
                terms += path.graph().size();
            }
            if terms > MOST_TERMS {
                let construct = "groups that take this many different ways";
                return Err(Unsupported::new(construct, self.line()).into());
            }
            let lanes = group.lanes().next_multiple_of(64);
            let evaluator =
                |&side: &Side| Evaluator::with_lanes(&path.compiled(side).program, lanes);
            let mut evaluators = Vec::from_iter(sides.iter().map(evaluator));
            loop {
                check_time(self.deadline)?;
                for (&side, evaluator) in sides.iter().zip(&mut evaluators) {
                    let (storage, watch) =
                        (&mut storage[side as usize], &mut watches[side as usize]);
                    storage.enter();
                    watch.enter(&group);
                    evaluator.run(&mut Lanes {
                        path: &path,
                        side,
                        group,
                        storage,
                        watch,
                        operands: Vec::new(),
                        loaded: FxHashMap::default(),
                    });
                }
                paths.push(path.clone());
                group.number += 1;
                if paths.len() == groups || !path.is_taken_by(group) {
                    break;
                }
            }
        }
        Ok(self.emulation(storage, watches, paths))
    }

    fn emulation(
        &self,
        mut storage: [Storage; 2],
        watches: [Watch; 2],
        paths: Vec<Rc<Path>>,
    ) -> Emulation {
        let buffers = self.plan.buffers;
        let mut assumptions = Vec::new();
        for path in paths.chunk_by(Rc::ptr_eq).map(|it| &it[0]) {
            for assumption in &path.lifted.assumptions {
                if !assumptions.contains(assumption) {
                    assumptions.push(assumption.clone());
                }
            }
        }
        let writers = watches.each_ref().map(|it| {
            Vec::from_iter((0..buffers).map(|buffer| it.writers(buffer, self.launch.items())))
        });
        let is_poison = |(buffer, own): (usize, &Vec<Option<_>>)| {
            let (flags, size) = (
                &storage[0].poison[buffer],
                self.plan.objects[buffer].element.size(),
            );
            (own.iter().enumerate())
                .all(|(index, it)| it.is_none() || flags.get(index * size) == Some(&true))
        };
        let stores = watches[0].is_written[..buffers].contains(&true);
        Emulation {
            stores_only_poison: stores && writers[0].iter().enumerate().all(is_poison),
            is_read: (0..buffers)
                .map(|at| watches.iter().any(|it| it.is_read[at]))
                .collect(),
            poison: storage[0].poison.drain(..buffers).collect(),
            buffers: storage.map(|mut it| it.bytes.drain(..buffers).collect()),
            is_written: watches
                .each_ref()
                .map(|it| it.is_written[..buffers].to_vec()),
            writers,
            extents: watches[0].extents[..buffers].to_vec(),
            missing_lds: watches[0].extents[self.plan.objects.len()]
                .saturating_sub(self.plan.local_sizes[0]),
            lines: watches[0].lines[..buffers].to_vec(),
            doubt: watches[0].doubt,
            faults: watches.into_iter().flat_map(|it| it.faults).collect(),
            assumptions,
            paths,
        }
    }
}

impl Emulation {
    /// The groups that have a part in the last value of an element. With atomics that may be all.
    pub(super) fn groups_behind(&self, buffer: usize, index: usize) -> Vec<u32> {
        let is_update = |it: &Operation| matches!(it.action, Action::Update { .. });
        let has_atomics = self
            .paths
            .chunk_by(Rc::ptr_eq)
            .any(|it| it[0].tapes.iter().flatten().any(is_update));
        if has_atomics {
            return (0..self.paths.len() as u32).collect();
        }
        let writers = self.writers.iter().filter_map(|it| *it[buffer].get(index)?);
        let mut groups = Vec::from_iter(writers.flat_map(|[least, greatest]| least..=greatest));
        groups.sort_unstable();
        groups.dedup();
        groups
    }
}
