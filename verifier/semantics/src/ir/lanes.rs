//! The intrinsics that involve other lanes.
//!
//! The lanes that take part in one are those that are active on entry and reach it in the same trip
//! of each loop. What feeds `strict.wwm` is computed by all lanes. A lane that does not take part
//! has no value to give, so reading it gives what the instruction would, or any value where LLVM
//! promises nothing.

use negzero_ir::{
    FloatPredicate, Function, Instruction, InstructionKind, IntFlags, IntPredicate, Intrinsic,
    Operand, Type, ValueId,
};
use negzero_isa::Generation;
use negzero_term::{Graph, Term};
use rustc_hash::FxHashSet;

use super::integer;
use super::interpreter::Interpreter;
use super::value::{Lane, any_poison};
use crate::hardware::{Controls, Fetch, Permuter, lower_lanes};
use crate::types::{format_of, scalar_types};
use crate::wave::LANE_BITS;
use crate::{Rule, Unsupported};

/// The number of `icmp eq` among LLVM's predicates, which the others follow in order.
const FIRST_INTEGER_PREDICATE: u64 = 32;

/// The operation of a reduction.
type Combine = fn(&Graph, Term, Term) -> Term;

/// The values that feed `strict.wwm`, back to each `set.inactive`.
pub(super) fn whole_wave_values(function: &Function) -> FxHashSet<ValueId> {
    let is_call = |it: &Instruction, wanted: &[Intrinsic]| matches!(it.kind, InstructionKind::Call { intrinsic, .. } if wanted.contains(&intrinsic));
    let ends = function
        .instructions()
        .filter(|it| is_call(it, &[Intrinsic::StrictWwm, Intrinsic::Wwm]));
    let (mut pending, mut values) = (
        Vec::from_iter(ends.flat_map(|it| it.kind.operands())),
        FxHashSet::default(),
    );
    while let Some(operand) = pending.pop() {
        let definition = operand
            .as_value()
            .and_then(|id| Some((id, function.definition(id)?)));
        if let Some((id, instruction)) = definition
            && !matches!(
                instruction.kind,
                InstructionKind::Phi(_)
                    | InstructionKind::Load { .. }
                    | InstructionKind::Atomic { .. }
                    | InstructionKind::CallFunction { .. }
                    | InstructionKind::Opaque { .. }
                    | InstructionKind::InlineAsm { .. }
            )
            && values.insert(id)
            && !is_call(instruction, &[Intrinsic::SetInactive])
        {
            pending.extend(instruction.kind.operands());
        }
    }
    values
}

impl Interpreter<'_> {
    /// Whether this lane reaches the current instruction.
    fn is_present(&self) -> Term {
        self.wave
            .canonical(self.g.and(self.wave.entered, self.guard))
    }

    /// Whether this lane takes part in it.
    pub(super) fn is_active(&self) -> Term {
        self.g
            .or(self.g.bool(self.in_whole_wave), self.is_present())
    }

    /// In whole-wave mode, what is computed from a value that only the present lanes have is
    /// nothing in the others.
    pub(super) fn poison_idle_lanes(
        &mut self,
        instruction: &Instruction,
        lanes: &mut [Lane],
    ) -> Result<(), Unsupported> {
        if matches!(
            instruction.kind,
            InstructionKind::Call {
                intrinsic: Intrinsic::SetInactive,
                ..
            }
        ) {
            return Ok(());
        }
        let is_partial = |it: &&Operand| {
            it.as_value()
                .is_some_and(|id| !self.whole_wave.contains(&id))
        };
        for operand in instruction.kind.operands().into_iter().filter(is_partial) {
            if self
                .lookup(operand)?
                .iter()
                .any(|it| !self.wave.is_uniform(it.bits))
            {
                if matches!(instruction.kind, InstructionKind::Call { intrinsic, .. } if intrinsic.involves_lanes())
                {
                    return self
                        .unsupported("a whole-wave operation on a value that inactive lanes lack");
                }
                let idle = self.g.not(self.is_present());
                lanes
                    .iter_mut()
                    .for_each(|lane| *lane = lane.poisoned_if(self.g, idle));
            }
        }
        Ok(())
    }

    fn permuter(&self) -> Permuter<'_> {
        let generation = self.dialect.generation.unwrap_or(Generation::Gfx12);
        Permuter {
            g: self.g,
            wave: self.wave,
            generation,
            active: self.is_active(),
        }
    }

    fn any_like(&mut self, lane: Lane) -> Lane {
        Lane::defined(self.g, self.fresh_undef(self.g.width(lane.bits)))
    }

    pub(super) fn first(&self, lane: Lane) -> Lane {
        let (wave, active) = (self.wave, self.is_active());
        if wave.is_uniform(lane.bits) && wave.is_uniform(lane.poison) {
            return lane;
        }
        let [bits, poison] =
            [lane.bits, lane.poison].map(|it| wave.assuming(active, wave.in_first(active, it)));
        Lane::new(bits, poison)
    }

    /// An operand that has to be the same in all lanes. It is poison in a lane that differs.
    pub(super) fn uniform(&self, lane: Lane) -> Lane {
        let first = self.first(lane);
        first.poisoned_if(
            self.g,
            self.g.or(lane.poison, self.g.ne(first.bits, lane.bits)),
        )
    }

    /// What a permutation gives, with `old` where it writes nothing.
    fn fetched(&mut self, fetch: Fetch, value: Lane, old: Option<Lane>) -> Lane {
        let (g, old) = (self.g, old.unwrap_or_else(|| self.any_like(value)));
        let [bits, poison] = [value.bits, value.poison].map(|it| fetch.read(g, self.wave, it));
        Lane::new(
            g.ite(fetch.writes, bits, old.bits),
            g.ite(fetch.writes, poison, old.poison),
        )
    }

    /// `value` in the lane with this number, or any value if that lane is inactive.
    fn of_lane(&mut self, value: Lane, lane: Term) -> Lane {
        let mut fetch = self.permuter().zero_if_inactive(lane, false);
        fetch.writes = fetch.is_valid;
        self.fetched(fetch, value, None)
    }

    /// The mask of the active lanes in which `condition` holds, as an integer of this width.
    fn ballot(&self, condition: Lane, width: u32) -> Option<Lane> {
        let (g, wave, active) = (self.g, self.wave, self.is_active());
        let bits = g.zext(wave.ballot(g.and(active, condition.bits)), width);
        let poison = wave.assuming(active, wave.any(g.and(active, condition.poison)));
        matches!(width, 32 | 64).then(|| Lane::new(bits, poison))
    }

    fn reduced(&self, intrinsic: Intrinsic, value: Lane) -> Lane {
        let (g, wave, active) = (self.g, self.wave, self.is_active());
        let (width, sign) = (g.width(value.bits), 1 << (g.width(value.bits) - 1));
        let (identity, combine): (u64, Combine) = match intrinsic {
            Intrinsic::WaveUMin => (u64::MAX, |g, a, b| g.umin(a, b)),
            Intrinsic::WaveUMax => (0, |g, a, b| g.umax(a, b)),
            Intrinsic::WaveSMin => (sign - 1, |g, a, b| g.smin(a, b)),
            Intrinsic::WaveSMax => (sign, |g, a, b| g.smax(a, b)),
            Intrinsic::WaveAnd => (u64::MAX, |g, a, b| g.and(a, b)),
            Intrinsic::WaveOr => (0, |g, a, b| g.or(a, b)),
            Intrinsic::WaveXor => (0, |g, a, b| g.xor(a, b)),
            Intrinsic::WaveSub => (0, |g, a, b| g.sub(a, b)),
            _ => (0, |g, a, b| g.add(a, b)),
        };
        let counts = matches!(
            intrinsic,
            Intrinsic::WaveAdd | Intrinsic::WaveSub | Intrinsic::WaveXor
        );
        if wave.is_uniform(value.bits) && wave.is_uniform(value.poison) && !counts {
            return value;
        }
        let identity = g.constant(width, identity);
        let share = g.ite(active, value.bits, identity);
        let shares = (0..wave.size).map(|lane| wave.at(share, g.constant(LANE_BITS, lane.into())));
        let poison = wave.assuming(active, wave.any(g.and(active, value.poison)));
        Lane::new(
            shares.fold(identity, |total, share| combine(g, total, share)),
            poison,
        )
    }

    /// The result of an intrinsic that involves lanes, unless it is not modelled for these operands.
    pub(super) fn across_lanes(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Operand],
        values: &[Vec<Lane>],
        ty: &Type,
    ) -> Option<Vec<Lane>> {
        use Intrinsic::*;
        let (g, wave) = (self.g, self.wave);
        if !self.is_reducible {
            return None;
        }
        let constant = |at: usize| g.value(values[at][0].bits);
        let flag = |at: usize| constant(at) == Some(1);
        let scalar = |at: usize| values[at][0];
        let permute = |this: &mut Self,
                       fetch: Fetch,
                       source: usize,
                       old: Option<usize>,
                       selectors: &[Lane]| {
            let lanes = values[source].iter().enumerate();
            let lane = |(at, &value)| {
                this.fetched(fetch, value, old.map(|old| values[old][at]))
                    .poisoned_if(g, any_poison(g, selectors))
            };
            Vec::from_iter(lanes.map(lane))
        };
        Some(match intrinsic {
            ReadFirstLane => {
                let lanes = Vec::from_iter(values[0].iter().map(|&lane| self.first(lane)));
                let flagged =
                    |lane| format_of(ty).map_or(lane, |format| self.flagged(format, lane));
                lanes.into_iter().map(flagged).collect()
            }
            ReadLane => {
                let lane = self.uniform(scalar(1));
                let is_outside = g.ule(g.constant(32, wave.size.into()), lane.bits);
                let read = |&value| {
                    self.of_lane(value, lane.bits)
                        .poisoned_if(g, g.or(lane.poison, is_outside))
                };
                values[0].iter().map(read).collect()
            }
            WriteLane => {
                let lane = self.uniform(scalar(1));
                let is_outside = g.ule(g.constant(32, wave.size.into()), lane.bits);
                let is_this = g.eq(wave.lane_number(lane.bits), wave.lane);
                let write = |((&new, &old), leaf): ((&Lane, &Lane), Type)| {
                    self.uniform(new)
                        .or_else(g, &leaf, is_this, old)
                        .poisoned_if(g, g.or(lane.poison, is_outside))
                };
                values[0]
                    .iter()
                    .zip(&values[2])
                    .zip(scalar_types(ty))
                    .map(write)
                    .collect()
            }
            Ballot => vec![self.ballot(scalar(0), ty.bits())?],
            AmdFcmp if values[0].len() == 1 => {
                let predicate = FloatPredicate::ALL
                    .iter()
                    .find(|it| Some(**it as u64) == constant(2))?;
                let format = format_of(&self.function.operand_type(&args[0]))?;
                let holds = self.fcmp(*predicate, format, scalar(0), scalar(1));
                vec![self.ballot(holds, ty.bits())?]
            }
            AmdIcmp if values[0].len() == 1 => {
                use IntPredicate::*;
                let order = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];
                let predicate =
                    order.get(constant(2)?.checked_sub(FIRST_INTEGER_PREDICATE)? as usize)?;
                vec![self.ballot(
                    integer::compare(g, *predicate, IntFlags::empty(), scalar(0), scalar(1)),
                    ty.bits(),
                )?]
            }
            InverseBallot if g.width(scalar(0).bits) == wave.size => {
                let mask = self.uniform(scalar(0));
                vec![Lane::new(
                    wave.assuming(self.is_active(), wave.bit_of_whole(mask.bits)),
                    mask.poison,
                )]
            }
            MbcntLo | MbcntHi => {
                let bits = lower_lanes(
                    g,
                    wave,
                    intrinsic == MbcntHi,
                    scalar(0).bits,
                    scalar(1).bits,
                );
                vec![Lane::new(bits, any_poison(g, &[scalar(0), scalar(1)]))]
            }
            UpdateDpp | MovDpp => {
                let source = usize::from(intrinsic == UpdateDpp);
                let controls = Controls {
                    row_mask: constant(source + 2)? & 0xf,
                    bank_mask: constant(source + 3)? & 0xf,
                    bound_ctrl: flag(source + 4),
                    fetch_inactive: false,
                };
                let fetch = self.permuter().dpp(constant(source + 1)?, controls)?;
                permute(self, fetch, source, source.checked_sub(1), &[])
            }
            MovDpp8 => permute(
                self,
                self.permuter().dpp8(constant(1)?, false),
                0,
                None,
                &[],
            ),
            Permlane16 | PermlaneX16 | Permlane16Var | PermlaneX16Var => {
                let is_variable = matches!(intrinsic, Permlane16Var | PermlaneX16Var);
                let (selectors, flags) = match is_variable {
                    true => (vec![scalar(2)], 3),
                    false => (vec![self.uniform(scalar(2)), self.uniform(scalar(3))], 4),
                };
                let column = match selectors[..] {
                    [low, high] => self.permuter().nibble(g.concat(high.bits, low.bits)),
                    _ => g.extract(selectors[0].bits, 0, 4),
                };
                let crosses = matches!(intrinsic, PermlaneX16 | PermlaneX16Var);
                let mut fetch = self.permuter().permlane16(
                    column,
                    crosses,
                    Controls::unmasked(flag(flags + 1), flag(flags)),
                );
                if !flag(flags) {
                    return Some(permute(self, fetch, 1, Some(0), &selectors));
                }
                // An inactive lane can be read, but the IR gives it no value.
                fetch.writes = wave.at(self.is_active(), fetch.source);
                permute(self, fetch, 1, None, &selectors)
            }
            Permlane64 if wave.size == 64 => {
                let partner = g.xor(wave.lane, g.constant(LANE_BITS, 32));
                values[0]
                    .iter()
                    .map(|&value| self.of_lane(value, partner))
                    .collect()
            }
            Permlane16Swap | Permlane32Swap => {
                let lanes = if intrinsic == Permlane16Swap { 16 } else { 32 };
                let (controls, pair) =
                    (Controls::unmasked(flag(3), flag(2)), [scalar(0), scalar(1)]);
                let [bits, poison] = [pair.map(|it| it.bits), pair.map(|it| it.poison)]
                    .map(|it| self.permuter().swap(lanes, it, controls));
                // An inactive lane has no value to give.
                let is_lone = g.not(wave.at(
                    self.is_active(),
                    g.xor(wave.lane, g.constant(LANE_BITS, lanes.into())),
                ));
                let is_odd = g.bit(wave.lane, lanes.ilog2());
                let result = |(at, receives): (usize, Term)| {
                    let known = Lane::new(bits[at], poison[at]);
                    self.any_like(known)
                        .or_else(g, &Type::I32, g.and(is_lone, receives), known)
                };
                [(0, is_odd), (1, g.not(is_odd))].map(result).to_vec()
            }
            DsSwizzle => permute(self, self.permuter().swizzle(constant(1)?)?, 0, None, &[]),
            DsBpermute => {
                let lane = self.permuter().addressed(scalar(0).bits);
                vec![
                    self.of_lane(scalar(1), lane)
                        .poisoned_if(g, scalar(0).poison),
                ]
            }
            DsPermute => {
                let (address, value) = (scalar(0), scalar(1));
                let (bits, collide) = self.permuter().pushed(address.bits, value.bits);
                let poison = wave.any(g.and(self.is_active(), any_poison(g, &[address, value])));
                let any = self.meaning.freedoms.bits(g, Rule::Undef, 32);
                vec![Lane::new(
                    g.ite(collide, any, bits),
                    wave.assuming(self.is_active(), poison),
                )]
            }
            SetInactive => {
                let lanes = values[0].iter().zip(&values[1]).zip(scalar_types(ty));
                lanes
                    .map(|((&present, &idle), leaf)| {
                        present.or_else(g, &leaf, self.is_present(), idle)
                    })
                    .collect()
            }
            StrictWwm | Wwm => values[0].clone(),
            WaveBarrier => Vec::new(),
            WavefrontSize if self.dialect.generation.is_some() => {
                vec![Lane::defined(g, g.constant(32, wave.size.into()))]
            }
            WaveUMin | WaveUMax | WaveSMin | WaveSMax | WaveAdd | WaveSub | WaveAnd | WaveOr
            | WaveXor
                if values[0].len() == 1 =>
            {
                vec![self.reduced(intrinsic, scalar(0))]
            }
            _ => return None,
        })
    }
}
