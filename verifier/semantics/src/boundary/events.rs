//! Pairs the code's atomics, barriers and calls with the IR's events.
//!
//! A proof needs each event to be made once, under the IR's condition and in the IR's order. A fence
//! has no instruction of its own: what it releases is demanded of the next event, and what it
//! acquires of the one before.

use negzero_term::{Graph, Term};

use crate::address::distance;
use crate::amdgpu::Meeting;
use crate::caveat::Caveat;
use crate::event::{Event, EventKind, Orders, Touch};
use crate::ir::Lane;
use crate::memory::Memory;
use crate::observe::observation;
use crate::surroundings::{Company, Surroundings};
use crate::wave::Wave;
use crate::{Observation, Place};

struct Expected {
    /// With the orders of the fences around it.
    event: Event,
    /// Where the code has made it, and where more than once.
    made: Term,
    repeated: Term,
    /// The line of the code that made it first.
    line: Option<u32>,
}

pub(super) struct Meetings<'a> {
    g: &'a Graph,
    wave: &'a Wave<'a>,
    expected: Vec<Expected>,
    /// What the fences before the first event acquire, and those after the last release.
    ends: Orders,
    /// Each event that was made, with the state of the code's memory just before.
    pub checkpoints: Vec<(usize, usize)>,
    caveats: Vec<Caveat>,
    /// Whether a call may have been paired with the wrong one of the IR's.
    is_ambiguous: bool,
}

fn address_of(event: &Event) -> Option<Term> {
    match event.kind {
        EventKind::Call { address, .. } => Some(address),
        _ => None,
    }
}

impl<'a> Meetings<'a> {
    pub fn new(g: &'a Graph, wave: &'a Wave<'a>) -> Self {
        Meetings {
            g,
            wave,
            expected: Vec::new(),
            ends: Orders::default(),
            checkpoints: Vec::new(),
            caveats: Vec::new(),
            is_ambiguous: false,
        }
    }

    pub fn expect(&mut self, events: &[Event]) {
        let (g, mut own) = (self.g, events.to_vec());
        let is_fence = |event: &Event| matches!(event.kind, EventKind::Fence);
        for (at, fence) in events.iter().enumerate().filter(|it| is_fence(it.1)) {
            // A fence serves each event up to one that surely runs where it does.
            let mut serve = |numbers: &mut dyn Iterator<Item = usize>,
                             add: &dyn Fn(&mut Orders)| {
                for number in numbers.filter(|&it| !is_fence(&events[it])) {
                    add(&mut own[number].orders);
                    if [fence.guard, g.bool(true)].contains(&events[number].guard) {
                        return;
                    }
                }
                add(&mut self.ends);
            };
            serve(&mut (at..events.len()), &|it| {
                it.release = it.release.with(fence.orders.release)
            });
            serve(&mut (0..at).rev(), &|it| {
                it.acquire = it.acquire.with(fence.orders.acquire)
            });
        }
        let expected = own.into_iter().map(|event| Expected {
            made: g.and(g.bool(is_fence(&event)), event.guard),
            repeated: g.bool(false),
            line: is_fence(&event).then_some(0),
            event,
        });
        self.expected = expected.collect();
    }

    /// Whether the IR calls an unknown function at this address.
    pub fn calls(&self, address: Term) -> bool {
        self.expected
            .iter()
            .any(|it| address_of(&it.event) == Some(address))
    }

    fn block_proof(&mut self, condition: Term, reason: String) {
        if self.g.value(condition) != Some(0) {
            self.caveats.push(Caveat::blocks_proof(condition, reason));
        }
    }

    /// Records that the code makes an event where `guard` holds.
    fn make(&mut self, number: usize, (guard, line): (Term, u32), memory: &Memory) {
        let g = self.g;
        let earlier = self.expected[..number]
            .iter()
            .filter(|it| !it.event.is_pure_call());
        let missing = earlier.map(|it| g.and(it.event.guard, g.not(it.made)));
        let (is_early, own) = (g.and(guard, g.any(missing)), &mut self.expected[number]);
        own.repeated = g.or(own.repeated, g.and(own.made, guard));
        (own.made, own.line) = (g.or(own.made, guard), own.line.or(Some(line)));
        let reason = format!(
            "the {} of line {} may come too early",
            own.event.noun(),
            own.event.line
        );
        if !own.event.is_pure_call() {
            self.block_proof(is_early, reason);
        }
        self.checkpoints.push((number, memory.moment()));
    }

    /// The event that a call of this address stands for.
    pub fn call(
        &mut self,
        address: Term,
        (guard, line): (Term, u32),
        memory: &Memory,
    ) -> Option<(usize, Event)> {
        let calls = self
            .expected
            .iter()
            .enumerate()
            .filter(|it| address_of(&it.1.event).is_some());
        let mut alike = Vec::from_iter(
            calls
                .clone()
                .filter(|it| address_of(&it.1.event) == Some(address)),
        );
        if alike.is_empty() {
            let is_indirect = |it: &Expected| matches!(&it.event.kind, EventKind::Call { call, .. } if call.signature.name.is_empty());
            alike = calls.filter(|it| is_indirect(it.1)).collect();
            self.is_ambiguous = true;
        }
        let &(number, own) = alike
            .iter()
            .find(|it| it.1.line.is_none())
            .or(alike.last())?;
        let (event, is_conditional) = (own.event.clone(), |it: &Expected| {
            self.g.value(it.event.guard).is_none()
        });
        self.is_ambiguous |= alike.len() > 1
            && (event.is_pure_call() || alike.iter().any(|it| is_conditional(it.1)));
        let goes_astray = self.g.and(guard, self.g.ne(address, address_of(&event)?));
        self.block_proof(
            goes_astray,
            format!("the call of line {} may go elsewhere", event.line),
        );
        self.make(number, (guard, line), memory);
        Some((number, event))
    }

    /// See `Environment::meet`.
    pub fn meet(
        &mut self,
        meeting: Meeting,
        surroundings: &Surroundings,
        memory: &mut Memory,
    ) -> Option<Orders> {
        let g = self.g;
        let (guard, line) = match meeting {
            Meeting::Entry | Meeting::Exit => return Some(self.ends),
            Meeting::Access(_, access) => (self.wave.own(access.guard), access.line),
            Meeting::Barrier(_, guard, line) => (self.wave.own(guard), line),
        };
        let fits = |it: &Expected| match (&it.event.kind, meeting) {
            (
                &EventKind::Atomic {
                    touch,
                    address,
                    size,
                },
                Meeting::Access(own, access),
            ) => {
                address.space == access.space
                    && match own {
                        Touch::Load | Touch::Store => {
                            touch == own && size == u64::from(access.size)
                        }
                        Touch::Update | Touch::Swap => size <= u64::from(access.size),
                    }
            }
            (EventKind::Barrier(phase), Meeting::Barrier(own, ..)) => *phase == own,
            _ => false,
        };
        let is_plain = matches!(meeting, Meeting::Access(Touch::Load | Touch::Store, _));
        let is_swap = matches!(meeting, Meeting::Access(Touch::Swap, _));
        let is_loop = |it: &Expected| {
            is_swap
                && !matches!(
                    it.event.kind,
                    EventKind::Atomic {
                        touch: Touch::Swap,
                        ..
                    }
                )
        };
        if let Some(retried) = self
            .expected
            .iter()
            .find(|it| it.line == Some(line) && fits(it) && is_loop(it))
        {
            return Some(retried.event.orders);
        }
        let Some(number) = self
            .expected
            .iter()
            .position(|it| it.line.is_none() && fits(it))
        else {
            let reason = format!("the IR has nothing that line {line} of the code could stand for");
            self.block_proof(g.and(g.bool(!is_plain), guard), reason);
            return None;
        };
        let event = self.expected[number].event.clone();
        if is_loop(&self.expected[number]) {
            let reason = "a compare-and-swap may fail more often than the proof follows it";
            self.block_proof(guard, format!("{reason} (line {line})"));
        }
        if let (Some((address, size)), Meeting::Access(_, access)) = (event.location(), meeting) {
            let (gap, spare) = (
                distance(g, address.bits, access.address),
                u64::from(access.size) - size,
            );
            let misses = g.ult(g.constant(g.width(gap), spare), gap);
            self.block_proof(
                g.and(guard, misses),
                format!("the atomic of line {} may go elsewhere", event.line),
            );
        }
        self.make(number, (guard, line), memory);
        surroundings.interfere(g, memory, (number, event.guard), event.location());
        Some(event.orders)
    }

    /// Adds what follows from events that are made too often or too seldom.
    pub fn finish(
        &mut self,
        company: Company,
        observations: &mut Vec<Observation>,
        caveats: &mut Vec<Caveat>,
    ) {
        let g = self.g;
        for Expected {
            event,
            made,
            repeated,
            ..
        } in std::mem::take(&mut self.expected)
        {
            let is_call = address_of(&event).is_some();
            if event.is_pure_call() {
                self.is_ambiguous |= made != event.guard;
            } else if event.is_library_call() && made != event.guard {
                let reason = format!(
                    "LLVM may have replaced the library call of line {}",
                    event.line
                );
                caveats.push(Caveat::blocks_all_counterexamples(g, &reason));
                self.block_proof(g.ne(event.guard, made), reason);
            } else if is_call {
                let (place, expected) = (
                    Place::Sink { line: event.line },
                    Lane::defined(g, g.zext(event.guard, 8)),
                );
                let count = g.add(g.zext(made, 8), g.zext(repeated, 8));
                observations.push(observation(place, None, expected, Lane::defined(g, count)));
            } else if company.pairs_events() {
                let (noun, line) = (event.noun(), event.line);
                let reason = format!(
                    "the code does not always make the {noun} of line {line} when the IR does"
                );
                self.block_proof(g.ne(event.guard, made), reason);
            }
        }
        // These come first, since they explain the others: a loop that is cut short ends wrongly.
        caveats.splice(..0, self.caveats.drain(..));
        if self.is_ambiguous {
            let reason = "the code's calls cannot be matched for certain with the IR's";
            caveats.push(Caveat::blocks_all_counterexamples(g, reason));
        }
    }
}
