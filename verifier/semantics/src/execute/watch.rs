//! Watches one side's accesses for races, strays and barriers that a wave misses.
//!
//! Each piece of memory remembers its last store, and two loads or atomics that are as far apart as
//! any. Two accesses are ordered if one work-item makes both, or a barrier of their group lies
//! between them. In the code, the accesses of one wave are ordered too.

use super::fault::{Fault, FaultKind, Touch};
use super::group::Group;
use crate::address::AddressSpace;
use crate::event::Phase;
use crate::launch::{Action, Operation, Order, Plan, Reach, Side};

/// LLVM may widen a load to an aligned block of this many bytes, which no page boundary crosses.
const WIDEST_LOAD: u64 = 64;

/// A run of bytes in an object of the plan, or in LDS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Spot {
    /// One past the plan's objects for LDS.
    pub object: usize,
    pub offset: usize,
}

impl Spot {
    pub fn after(self, bytes: usize) -> Spot {
        Spot {
            offset: self.offset + bytes,
            ..self
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Use {
    #[default]
    Never,
    Load,
    ConstantLoad,
    Store,
    Atomic,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    item: u32,
    /// The operation's position on its group's tape.
    position: u32,
    line: u32,
    how: Use,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    store: Mark,
    others: [Mark; 2],
}

/// The cells of one object. They are as large as all accesses so far allow.
#[derive(Default)]
struct Shadow {
    cells: Vec<Cell>,
    shift: u32,
}

impl Shadow {
    fn cells(&mut self, whole: u64, offset: usize, size: usize) -> std::ops::Range<usize> {
        let shift = (offset | size).trailing_zeros();
        if self.cells.is_empty() {
            self.shift = shift;
            self.cells
                .resize((whole as usize).div_ceil(1 << shift), Cell::default());
        } else if shift < self.shift {
            let copies = |&cell: &Cell| std::iter::repeat_n(cell, 1 << (self.shift - shift));
            (self.cells, self.shift) = (self.cells.iter().flat_map(copies).collect(), shift);
        }
        offset >> self.shift..(offset + size) >> self.shift
    }
}

/// One lane at one operation of its group's tape.
#[derive(Clone, Copy)]
pub(super) struct Turn<'a> {
    pub group: Group<'a>,
    pub tape: &'a [Operation],
    pub position: usize,
    pub lane: usize,
}

impl Turn<'_> {
    fn touch(&self) -> Touch {
        Touch {
            item: self.group.item(self.lane),
            line: self.tape[self.position].line,
        }
    }
}

pub(super) struct Watch<'a> {
    plan: &'a Plan,
    pub side: Side,
    shadows: Vec<Shadow>,
    /// For the group and for each wave, the operations before this position are ordered before the next.
    group_ordered: u32,
    waves_ordered: Vec<u32>,
    signalled: u32,
    /// By object, the order that its atomics need, and how many have met another.
    atomics: Vec<Option<(Order, u32)>>,
    /// The first of each kind.
    pub faults: Vec<Fault>,
    /// By object, whether anything has been stored there.
    pub is_written: Vec<bool>,
    pub is_read: Vec<bool>,
    /// By object, how far accesses reach, in bounds or not, and the lines that make them.
    pub extents: Vec<u64>,
    pub lines: Vec<Vec<u32>>,
    /// Why a result may be right though it differs from this run's.
    pub doubt: Option<&'static str>,
}

impl<'a> Watch<'a> {
    pub fn new(plan: &'a Plan, side: Side) -> Self {
        let objects = plan.objects.len() + 1;
        Watch {
            plan,
            side,
            shadows: Vec::from_iter((0..objects).map(|_| Shadow::default())),
            group_ordered: 0,
            waves_ordered: Vec::new(),
            signalled: 0,
            atomics: vec![None; objects],
            faults: Vec::new(),
            is_written: vec![false; objects],
            is_read: vec![false; objects],
            extents: vec![0; objects],
            lines: vec![Vec::new(); objects],
            doubt: None,
        }
    }

    pub fn enter(&mut self, group: &Group) {
        self.shadows[self.plan.objects.len()].cells.clear();
        self.waves_ordered = vec![0; group.lanes() / group.wave_size];
        (self.group_ordered, self.signalled) = (0, 0);
    }

    /// The object at an address, and the offset into it, which may lie outside.
    pub fn locate(&self, space: AddressSpace, address: u64) -> Option<(usize, i64)> {
        match space {
            AddressSpace::Global => self.plan.locate(address),
            _ => Some((self.plan.objects.len(), i64::from(address as i32))),
        }
    }

    /// In bytes.
    pub fn size_of(&self, object: usize) -> u64 {
        let local = self.plan.local_sizes[self.side as usize];
        self.plan.objects.get(object).map_or(local, |it| it.size)
    }

    /// How far into an object a load may reach without a fault.
    pub fn readable(&self, object: usize) -> u64 {
        match self.side {
            Side::Ir => self.size_of(object),
            Side::Code => self.size_of(object).next_multiple_of(WIDEST_LOAD),
        }
    }

    fn place(&self, space: AddressSpace, address: u64) -> String {
        let Some((position, offset)) = self.locate(space, address) else {
            return format!("address {address:#x}");
        };
        match self.plan.objects.get(position) {
            Some(buffer) if position < self.plan.buffers => {
                let index = offset.div_euclid(buffer.element.size() as i64);
                format!("{}[{index}]", buffer.name)
            }
            Some(object) => format!("byte {offset} of {}", object.name),
            None => format!("byte {offset} of LDS"),
        }
    }

    pub fn report(
        &mut self,
        kind: FaultKind,
        turn: Turn,
        other: Option<Touch>,
        address: Option<u64>,
    ) {
        if self.faults.iter().any(|it| it.kind == kind) {
            return;
        }
        let reach = turn.tape[turn.position].reach().zip(address);
        self.faults.push(Fault {
            kind,
            side: self.side,
            touch: turn.touch(),
            other,
            place: reach.map_or(String::new(), |(it, at)| self.place(it.address.space, at)),
        });
    }

    /// Where an access starts, and how many of its bytes lie inside that object. `None` is a fault.
    pub fn spot(
        &mut self,
        operation: &Operation,
        reach: &Reach,
        address: u64,
    ) -> Option<(Spot, usize)> {
        let (object, offset) = self.locate(reach.address.space, address)?;
        let offset = u64::try_from(offset).ok()?;
        self.extents[object] = self.extents[object].max(offset + u64::from(reach.size));
        if !self.lines[object]
            .iter()
            .rev()
            .any(|&it| it == operation.line)
        {
            self.lines[object].push(operation.line);
        }
        let limit = match operation.action {
            Action::Load { .. } => self.readable(object),
            _ => self.size_of(object),
        };
        let inside = self
            .size_of(object)
            .saturating_sub(offset)
            .min(reach.size.into());
        let spot = Spot {
            object,
            offset: offset as usize,
        };
        (offset + u64::from(reach.size) <= limit).then_some((spot, inside as usize))
    }

    pub fn report_outside(&mut self, turn: Turn, address: u64) {
        let kind = match turn.tape[turn.position].action {
            Action::Load { .. } => FaultKind::LoadOutside,
            _ => FaultKind::StoreOutside,
        };
        self.report(kind, turn, None, Some(address));
    }

    /// How far apart an earlier access is from this one: 0 if it is ordered before it, and then
    /// 1 in the same wave, 2 in the same group, and 3 in another.
    fn distance(&self, earlier: Mark, turn: &Turn) -> u32 {
        let (group, size) = (&turn.group, turn.group.wave_size);
        if earlier.how == Use::Never {
            return 0;
        }
        let Some(lane) = earlier
            .item
            .checked_sub(group.item(0))
            .map(|it| it as usize)
        else {
            return 3;
        };
        if lane == turn.lane || earlier.position < self.group_ordered {
            0
        } else if lane / size != turn.lane / size {
            2
        } else {
            u32::from(self.side == Side::Ir && earlier.position >= self.waves_ordered[lane / size])
        }
    }

    /// Notes an access of `size` bytes. `agrees` tells whether a store that meets another does no
    /// harm, given whether both are one instruction of one group.
    pub fn note(
        &mut self,
        turn: Turn,
        address: u64,
        (spot, size): (Spot, usize),
        agrees: impl Fn(bool) -> bool,
    ) {
        let operation = &turn.tape[turn.position];
        let Some(reach) = operation.reach().filter(|_| size > 0) else {
            return;
        };
        let how = match operation.action {
            Action::Load { .. } if reach.is_constant => Use::ConstantLoad,
            Action::Load { .. } => Use::Load,
            Action::Store { .. } => Use::Store,
            _ => Use::Atomic,
        };
        let writes = matches!(how, Use::Store | Use::Atomic);
        if self
            .plan
            .objects
            .get(spot.object)
            .is_some_and(|it| it.is_constant)
        {
            if writes {
                self.report(FaultKind::ConstantWritten, turn, None, Some(address));
            }
            return;
        }
        self.is_written[spot.object] |= writes;
        self.is_read[spot.object] |= how != Use::Store;
        let Touch { item, line } = turn.touch();
        let mark = Mark {
            item,
            position: turn.position as u32,
            line,
            how,
        };
        let whole = self.size_of(spot.object);
        for at in self.shadows[spot.object].cells(whole, spot.offset, size) {
            let mut cell = self.shadows[spot.object].cells[at];
            for earlier in [cell.store, cell.others[0], cell.others[1]] {
                let wrote = matches!(earlier.how, Use::Store | Use::Atomic);
                if earlier.how != Use::Never && (writes || wrote) {
                    self.meet(earlier, mark, (turn, address, spot), &agrees);
                }
            }
            if writes {
                cell.store = mark;
            }
            if how != Use::Store {
                let [first, second] = cell.others.map(|it| self.distance(it, &turn));
                // The one that is kept is the one that a later access is less likely to follow.
                cell.others[usize::from(first > second)] = mark;
            }
            self.shadows[spot.object].cells[at] = cell;
        }
    }

    /// Two accesses to one byte, of which one writes.
    fn meet(
        &mut self,
        earlier: Mark,
        now: Mark,
        (turn, address, spot): (Turn, u64, Spot),
        agrees: &impl Fn(bool) -> bool,
    ) {
        let (distance, operation) = (self.distance(earlier, &turn), &turn.tape[turn.position]);
        let reach = operation.reach().expect("only an access meets another");
        let before = (distance < 3).then(|| turn.tape[earlier.position as usize].reach());
        if before
            .flatten()
            .is_some_and(|it| it.tags != reach.tags && it.tags.min(reach.tags) != 0)
        {
            self.doubt = Some("alias metadata may rule out that two of the accesses meet");
        }
        let kind = match (earlier.how, now.how) {
            (Use::ConstantLoad, _) | (_, Use::ConstantLoad) => FaultKind::ConstantWritten,
            (_, Use::Load) if reach.is_scalar => FaultKind::StaleScalarLoad,
            _ if distance == 0 => return,
            (Use::Atomic, Use::Atomic) => return self.contend(spot.object, &operation.action),
            (Use::Store, Use::Store)
                if agrees(distance < 3 && earlier.position == now.position) =>
            {
                return;
            }
            _ => FaultKind::Race,
        };
        let other = Touch {
            item: earlier.item,
            line: earlier.line,
        };
        self.report(kind, turn, Some(other), Some(address));
    }

    fn contend(&mut self, object: usize, action: &Action) {
        let &Action::Update { order, .. } = action else {
            return;
        };
        let (first, count) = self.atomics[object].get_or_insert((order, 0));
        *count = count.saturating_add(1);
        let is_free = match order {
            Order::Free(_) => true,
            // Each atomic meets three marks.
            Order::Rounding { most_terms } => *count <= 3 * most_terms,
            Order::Matters => false,
        };
        if self.side == Side::Ir && (!is_free || *first != order) {
            self.doubt = Some("the results depend on the order of the atomics");
        }
    }

    /// For each element of a buffer, the least and the greatest group that stores a part of it last.
    pub fn writers(&self, buffer: usize, items: u32) -> Vec<Option<[u32; 2]>> {
        let (Shadow { cells, shift }, object) = (&self.shadows[buffer], &self.plan.objects[buffer]);
        let size = object.element.size();
        let count = if self.is_written[buffer] {
            object.size as usize / size
        } else {
            0
        };
        let of_element = |index: usize| {
            let own = &cells[(index * size) >> shift..=((index + 1) * size - 1) >> shift];
            let stores = own.iter().filter(|it| it.store.how != Use::Never);
            let groups = stores.map(|it| it.store.item / items);
            Some([groups.clone().min()?, groups.max()?])
        };
        (0..count).map(of_element).collect()
    }

    /// A barrier of either kind, which the lanes reach where `is_reached` holds.
    pub fn barrier(&mut self, turn: Turn, is_reached: impl Fn(usize) -> bool) {
        let (group, position) = (turn.group, turn.position as u32);
        let firsts = (0..group.lanes()).step_by(group.wave_size);
        let (reaching, missing): (Vec<usize>, Vec<usize>) =
            firsts.partition(|&first| (first..first + group.wave_size).any(&is_reached));
        let Some(&lane) = reaching.first() else {
            return;
        };
        let turn = Turn { lane, ..turn };
        match (&turn.tape[turn.position].action, missing.first()) {
            (Action::WaveBarrier, _) => {
                for first in reaching {
                    self.waves_ordered[first / group.wave_size] = position;
                }
                return;
            }
            (_, Some(&lane)) => {
                let other = Turn { lane, ..turn }.touch();
                self.report(FaultKind::Barrier, turn, Some(other), None);
            }
            _ => {}
        }
        match turn.tape[turn.position].action {
            Action::Barrier(Phase::Signal) => self.signalled = position,
            _ => self.group_ordered = self.signalled,
        }
    }
}
