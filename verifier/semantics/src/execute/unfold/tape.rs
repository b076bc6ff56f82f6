//! Runs one side's tape on terms.
//!
//! An address has to be a constant, but for a load from an object that nothing writes. A guard may
//! depend on the buffers, and the access then counts as made when races are looked for.

use std::time::Instant;

use negzero_term::{Kind, Term, mask, scalar};
use rustc_hash::FxHashMap;

use super::lanes::Lanes;
use super::memory::{Exchange, Memory};
use crate::address::AddressSpace;
use crate::execute::fault::{FaultKind, Touch};
use crate::execute::launched::{Stop, check_time};
use crate::execute::leaf::garbage;
use crate::execute::watch::{Spot, Turn, Watch};
use crate::launch::{Action, Reach, Side};

/// How many terms one unfolding may make.
const MOST_TERMS: usize = 20_000_000;

/// What the two sides' tapes leave besides their memory.
#[derive(Default)]
pub(super) struct Findings {
    /// By lane, where the IR is undefined.
    pub undefined: FxHashMap<usize, Term>,
    /// What a proof must rule out in a lane, and why.
    pub obligations: Vec<(usize, Term, String)>,
    /// The objects that are read at addresses that the buffers decide.
    pub gathered: Vec<usize>,
    /// Why the terms do not describe the group.
    pub obstacle: Option<String>,
}

pub(super) struct Player<'r, 'a, 'w> {
    pub lanes: &'r mut Lanes<'a>,
    pub memory: &'r mut Memory,
    pub watch: &'r mut Watch<'w>,
    pub findings: &'r mut Findings,
}

impl Player<'_, '_, '_> {
    pub fn play(&mut self, deadline: Option<Instant>) -> Result<(), Stop> {
        let (world, group) = (self.lanes.world, self.lanes.group);
        let (g, tape) = (world.g, &self.lanes.path.tapes[self.memory.side as usize]);
        self.watch.enter(&group);
        self.memory
            .cells
            .retain(|spot, _| spot.object < world.plan.objects.len());
        self.memory
            .cells
            .values_mut()
            .for_each(|it| it.store.0 = usize::MAX);
        for (position, operation) in tape.iter().enumerate() {
            check_time(deadline)?;
            if g.size() > MOST_TERMS {
                self.findings.obstacle =
                    Some("a group computes more than a proof can hold".to_owned());
            }
            if self.findings.obstacle.is_some() {
                break;
            }
            if self.lanes.settled(operation.guard) == Some(false) {
                continue;
            }
            let turn = |lane| Turn {
                group,
                tape,
                position,
                lane,
            };
            let guards =
                Vec::from_iter((0..group.lanes()).map(|it| self.lanes.value(operation.guard, it)));
            let taking_part = (0..guards.len()).filter(|&it| g.value(guards[it]) != Some(0));
            match (operation.reach(), &operation.action) {
                (Some(reach), _) => taking_part
                    .filter(|lane| !reach.is_scalar || lane % group.wave_size == 0)
                    .for_each(|lane| self.access(turn(lane), reach, guards[lane])),
                (_, Action::Undefined) => {
                    taking_part.for_each(|lane| match g.value(guards[lane]) {
                        Some(_) => self
                            .watch
                            .report(FaultKind::Undefined, turn(lane), None, None),
                        None => self.forbid(turn(lane), guards[lane]),
                    })
                }
                _ if guards.iter().any(|&it| g.value(it).is_none()) => {
                    self.give_up(turn(0), "whether a barrier is reached")
                }
                _ => self
                    .watch
                    .barrier(turn(0), |lane| g.value(guards[lane]) == Some(1)),
            }
        }
        Ok(())
    }

    fn place(&self, turn: Turn) -> String {
        let side = match self.memory.side {
            Side::Ir => "IR",
            Side::Code => "code",
        };
        format!("line {} of the {side}", turn.tape[turn.position].line)
    }

    fn give_up(&mut self, turn: Turn, what: &str) {
        let reason = format!(
            "{what} depends on what the buffers hold ({})",
            self.place(turn)
        );
        self.findings.obstacle.get_or_insert(reason);
    }

    /// Notes a condition under which the IR is undefined, or the code leaves its buffers.
    fn forbid(&mut self, turn: Turn, condition: Term) {
        let g = self.lanes.world.g;
        if self.memory.side == Side::Ir {
            let known = self
                .findings
                .undefined
                .entry(turn.lane)
                .or_insert(condition);
            *known = g.or(*known, condition);
        } else if g.value(condition) != Some(0) {
            let reason = format!("an access may leave its buffer ({})", self.place(turn));
            self.findings
                .obligations
                .push((turn.lane, condition, reason));
        }
    }

    fn access(&mut self, turn: Turn, reach: &Reach, guard: Term) {
        let (world, operation) = (self.lanes.world, &turn.tape[turn.position]);
        let (g, address) = (world.g, self.lanes.value(reach.address.bits, turn.lane));
        let defined = |bits| Some([bits, g.constant(reach.size, 0)]);
        let found = match g
            .value(address)
            .map(|it| (it, self.watch.spot(operation, reach, it)))
        {
            None => self.gather(turn, reach, guard, address).and_then(defined),
            Some((address, None)) => {
                match g.value(guard) {
                    Some(_) => self.watch.report_outside(turn, address),
                    None => self.forbid(turn, guard),
                }
                defined(g.constant(8 * reach.size, garbage(address, []) & mask(8 * reach.size)))
            }
            Some((address, Some((spot, inside)))) => {
                self.watch.note(turn, address, (spot, inside), |is_twin| {
                    is_twin || world.is_one_run
                });
                match operation.action {
                    Action::Load { .. } => Some(self.load(spot, inside, reach.size)),
                    Action::Store { bits, poison, .. } => {
                        let value = [bits, poison].map(|it| self.lanes.value(it, turn.lane));
                        return self.store(turn, spot, guard, value);
                    }
                    _ => self.update(turn, spot, guard),
                }
            }
        };
        let sharers = if reach.is_scalar {
            turn.group.wave_size
        } else {
            1
        };
        for (term, value) in operation
            .results()
            .into_iter()
            .flatten()
            .zip(found.into_iter().flatten())
        {
            (turn.lane..turn.lane + sharers).for_each(|lane| self.lanes.set(term, lane, value));
        }
    }

    fn load(&self, spot: Spot, inside: usize, size: u32) -> [Term; 2] {
        let (world, g) = (self.lanes.world, self.lanes.world.g);
        let own = (inside > 0).then(|| self.memory.read(world, spot, inside));
        let strays = (inside..size as usize).map(|at| world.stray(spot.after(at)));
        [
            g.join(&Vec::from_iter(
                own.map(|it| it[0]).into_iter().chain(strays),
            )),
            own.map_or(g.constant(size, 0), |it| g.zext(it[1], size)),
        ]
    }

    /// A load whose address depends on the buffers.
    fn gather(&mut self, turn: Turn, reach: &Reach, guard: Term, address: Term) -> Option<Term> {
        let (world, g) = (self.lanes.world, self.lanes.world.g);
        let is_load = matches!(turn.tape[turn.position].action, Action::Load { .. });
        let is_followed =
            is_load && reach.address.space == AddressSpace::Global && !world.is_one_run;
        let usual = || scalar::evaluate(g, &[address], |_, _| 0)[&address];
        let Some((object, _)) = is_followed.then(usual).and_then(|it| world.plan.locate(it)) else {
            self.give_up(turn, "an address");
            return None;
        };
        let offset = g.offset(
            address,
            (world.plan.objects[object].start as i64).wrapping_neg(),
        );
        let starts = (self.watch.readable(object) + 1).saturating_sub(reach.size.into());
        self.forbid(
            turn,
            g.and(guard, g.not(g.ult(offset, g.constant(64, starts)))),
        );
        if !self.findings.gathered.contains(&object) {
            self.findings.gathered.push(object);
        }
        let byte = |at| world.gathered(self.memory.side, object, g.offset(offset, at));
        Some(g.join(&Vec::from_iter((0..reach.size.into()).map(byte))))
    }

    fn touch(turn: Turn) -> Touch {
        Touch {
            item: turn.group.item(turn.lane),
            line: turn.tape[turn.position].line,
        }
    }

    fn store(&mut self, turn: Turn, spot: Spot, guard: Term, mut value: [Term; 2]) {
        let (world, g) = (self.lanes.world, self.lanes.world.g);
        let (mut wins, mut is_made) = (guard, guard);
        let last = self.memory.cells.get(&spot);
        if let Some(twin) = last.filter(|it| it.store.0 == turn.position) {
            // Of the lanes that make one store to one place, any may win. A proof takes the
            // winner of the IR to be the code's.
            let keys = [
                spot.offset as u64,
                turn.group.item(turn.lane).into(),
                twin.count.into(),
            ];
            let is_later = match (world.is_one_run, self.memory.side) {
                (false, _) => world.unknown(("winner", spot.object), Kind::Input, 1, &keys),
                (true, Side::Ir) => world.unknown(("winner", spot.object), Kind::Choice, 1, &keys),
                (true, Side::Code) => g.bool(true),
            };
            wins = g.and(guard, g.or(is_later, g.not(twin.store.1)));
            is_made = g.or(guard, twin.store.1);
        }
        if g.value(wins) != Some(1) {
            let old = self.memory.read(world, spot, g.width(value[1]) as usize);
            value = [0, 1].map(|at| g.ite(wins, value[at], old[at]));
        }
        (self.memory).write(
            world,
            spot,
            value,
            Self::touch(turn),
            (turn.position, is_made),
        );
    }

    /// In a proof, an atomic finds whatever other work-items leave, which is the same on both
    /// sides. So it holds for every order, if each atomic leaves the same on both.
    fn update(&mut self, turn: Turn, spot: Spot, guard: Term) -> Option<[Term; 2]> {
        let Action::Update {
            reach,
            bits,
            new,
            formula,
            ..
        } = &turn.tape[turn.position].action
        else {
            return None;
        };
        let (world, g) = (self.lanes.world, self.lanes.world.g);
        let (held, touch) = (
            self.memory.read(world, spot, reach.size as usize),
            Self::touch(turn),
        );
        let count = self.memory.cells.get(&spot).map_or(0, |it| it.count);
        let others = |name| {
            let keys = [spot.offset as u64, count.into()];
            [
                world.unknown((name, spot.object), Kind::Input, 8 * reach.size, &keys),
                g.constant(reach.size, 0),
            ]
        };
        let found = if world.is_one_run {
            held
        } else {
            others("found by an atomic")
        };
        self.lanes.set(*bits, turn.lane, found[0]);
        let [new, poison] = new.map(|it| self.lanes.value(it, turn.lane));
        let keeps_poison = g.and(g.bool(!formula.is_empty()), g.not(g.equals(found[1], 0)));
        let after = [new, g.sext(g.or(poison, keeps_poison), reach.size)];
        let left = match world.is_one_run {
            true => [0, 1].map(|at| g.ite(guard, after[at], held[at])),
            false => {
                self.memory.exchanges.push(Exchange {
                    touch,
                    spot,
                    guard,
                    before: held,
                    after,
                });
                others("left by atomics")
            }
        };
        self.memory
            .write(world, spot, left, touch, (usize::MAX, guard));
        Some(found)
    }
}
