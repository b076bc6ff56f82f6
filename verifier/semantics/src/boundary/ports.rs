//! Sources and sinks: volatile accesses through `undef` or `poison`, and inline assembly.
//!
//! The code makes such an access through whatever its address registers happen to hold, so it is
//! recognised by its place in the order of volatile accesses.

use std::collections::VecDeque;

use negzero_isa::{Half, Instruction, OperandKind, Register};
use negzero_term::{Graph, Kind, Term};

use crate::address::{AddressSpace, distance};
use crate::amdgpu::{Access, Location, RegisterAccess};
use crate::caveat::Caveat;
use crate::ir::{Effect, EffectKind, Lane, regroup};
use crate::observe::{in_first_lane, observation};
use crate::wave::Wave;
use crate::{Observation, Place, Unsupported};

pub(super) struct Ports<'a> {
    g: &'a Graph,
    wave: &'a Wave<'a>,
    /// The IR's loads, then its stores, that the code has yet to make, with the bytes left of
    /// each. A list is empty from the start if it would hold no source or sink.
    accesses: [Vec<(Effect, u64)>; 2],
    assembly: VecDeque<Effect>,
    observations: Vec<Observation>,
    caveats: Vec<Caveat>,
    ambiguous: bool,
}

impl<'a> Ports<'a> {
    pub fn new(g: &'a Graph, wave: &'a Wave<'a>) -> Self {
        Ports {
            g,
            wave,
            accesses: Default::default(),
            assembly: VecDeque::new(),
            observations: Vec::new(),
            caveats: Vec::new(),
            ambiguous: false,
        }
    }

    pub fn expect(&mut self, effects: &[Effect]) {
        for effect in effects {
            match effect.kind {
                EffectKind::Load { size, .. } => self.accesses[0].push((effect.clone(), size)),
                EffectKind::Store { size, .. } => self.accesses[1].push((effect.clone(), size)),
                EffectKind::Assembly { .. } => self.assembly.push_back(effect.clone()),
            }
        }
        for list in &mut self.accesses {
            if !list
                .iter()
                .any(|(effect, _)| effect.address.is_none() && effect.is_volatile())
            {
                list.clear();
            }
        }
    }

    /// The source or sink that `access` is, if it is one.
    fn claim(&mut self, is_store: bool, access: &Access) -> Result<Option<Effect>, Unsupported> {
        let (g, pending) = (self.g, &mut self.accesses[usize::from(is_store)]);
        if access.space == AddressSpace::Private && g.value(access.address).is_some() {
            return Ok(None);
        }
        let next = pending.iter().position(|(effect, _)| effect.is_volatile());
        let port = next.filter(|&at| pending[at].0.address.is_none());
        let real = pending.iter().enumerate().position(|(at, (effect, _))| {
            let address = effect
                .address
                .filter(|address| address.space == access.space);
            let covers = address
                .and_then(|address| g.value(distance(g, access.address, address.bits)))
                .is_some_and(|gap| gap < effect.size());
            covers && (!effect.is_volatile() || Some(at) == next)
        });
        match (real, port) {
            (Some(at), _) => {
                self.ambiguous |= port.is_some();
                pending[at].1 = pending[at].1.saturating_sub(access.size.into());
                pending.retain(|&(_, left)| left > 0);
                Ok(None)
            }
            (None, Some(at)) if pending[at].1 == u64::from(access.size) => {
                Ok(Some(pending.remove(at).0))
            }
            (None, Some(_)) => Err(Unsupported::new(
                "a volatile access through `undef` that is made in parts",
                access.line,
            )),
            (None, None) => Ok(None),
        }
    }

    pub fn load(&mut self, access: &Access) -> Result<Option<Vec<Term>>, Unsupported> {
        let Some(source) = self.claim(false, access)? else {
            return Ok(None);
        };
        self.happens(&source, access.guard);
        let bytes = (0..access.size)
            .map(|_| self.g.fresh("padding", Kind::Input, 8))
            .collect();
        Ok(Some(self.filled(bytes, &source.scalars)))
    }

    /// Whether the store is a sink, and so is not to reach memory.
    pub fn store(&mut self, access: &Access, bytes: &[Term]) -> Result<bool, Unsupported> {
        let Some(sink) = self.claim(true, access)? else {
            return Ok(false);
        };
        self.happens(&sink, access.guard);
        self.observe(&sink, 0..sink.scalars.len(), bytes, access.guard);
        Ok(true)
    }

    pub fn inline_asm(
        &mut self,
        text: &str,
        guard: Term,
        line: u32,
        registers: &mut dyn RegisterAccess,
        initial: &dyn Fn(Location) -> Term,
    ) -> Result<(), Unsupported> {
        let g = self.g;
        let unmatched = || Unsupported::new("inline assembly that does not match the IR's", line);
        let effect = self.assembly.pop_front().ok_or_else(unmatched)?;
        let EffectKind::Assembly {
            template,
            operands,
            outputs,
        } = &effect.kind
        else {
            return Err(unmatched());
        };
        let named = operand_registers(template, text, operands.len()).ok_or_else(unmatched)?;
        self.happens(&effect, guard);
        // The inputs come last in the list, and are read before any output is written.
        for (position, (register, scalars)) in named.into_iter().zip(operands).enumerate().rev() {
            let words = Location::of(register).map(|word| {
                Lane::defined(g, registers.read(word).unwrap_or_else(|| initial(word)))
            });
            let mut bytes: Vec<Term> = regroup(g, &words.collect::<Vec<_>>(), 8)
                .iter()
                .map(|byte| byte.bits)
                .collect();
            let skipped = if register.half == Some(Half::High) {
                2
            } else {
                0
            };
            let size = if register.half.is_some() {
                2
            } else {
                bytes.len()
            };
            let fits = |&(offset, lane, _): &(u64, Lane, _)| {
                g.width(lane.bits).is_multiple_of(8)
                    && offset as usize + g.width(lane.bits) as usize / 8 <= size
            };
            if !effect.scalars[scalars.clone()].iter().all(fits) {
                return Err(unmatched());
            }
            if position >= *outputs {
                let before = self.observations.len();
                self.observe(&effect, scalars.clone(), &bytes[skipped..], guard);
                if !Location::of(register).all(Location::is_per_lane) {
                    for seen in &mut self.observations[before..] {
                        in_first_lane(g, self.wave, seen);
                    }
                }
                continue;
            }
            let garbage = (0..size)
                .map(|_| g.fresh("padding", Kind::Input, 8))
                .collect();
            bytes[skipped..][..size]
                .copy_from_slice(&self.filled(garbage, &effect.scalars[scalars.clone()]));
            for (word, bytes) in Location::of(register).zip(bytes.chunks(4)) {
                registers.write(word, g.join(bytes));
            }
        }
        Ok(())
    }

    /// `bytes`, with the scalars in their places.
    fn filled<F>(&self, mut bytes: Vec<Term>, scalars: &[(u64, Lane, F)]) -> Vec<Term> {
        for (offset, lane, _) in scalars {
            let whole = Lane::new(
                self.g
                    .zext(lane.bits, self.g.width(lane.bits).next_multiple_of(8)),
                lane.poison,
            );
            for (slot, byte) in
                bytes[*offset as usize..]
                    .iter_mut()
                    .zip(regroup(self.g, &[whole], 8))
            {
                *slot = byte.bits;
            }
        }
        bytes
    }

    fn observe(
        &mut self,
        sink: &Effect,
        scalars: std::ops::Range<usize>,
        bytes: &[Term],
        guard: Term,
    ) {
        let g = self.g;
        for &(offset, expected, format) in &sink.scalars[scalars] {
            let actual = g.join(&bytes[offset as usize..][..g.width(expected.bits) as usize / 8]);
            let expected = expected.poisoned_if(g, g.not(g.and(sink.guard, guard)));
            self.observations.push(observation(
                Place::Sink { line: sink.line },
                format,
                expected,
                Lane::defined(g, actual),
            ));
        }
    }

    fn happens(&mut self, effect: &Effect, guard: Term) {
        // Branches may be laid out in another order than the IR's.
        self.ambiguous |= self.g.value(effect.guard).is_none();
        let reason = format!(
            "the code does not always make the access of line {} when the IR does",
            effect.line
        );
        self.caveats
            .push(Caveat::blocks_proof(self.g.ne(effect.guard, guard), reason));
    }

    /// Adds the sinks' observations, and the caveats of matching the accesses.
    pub fn finish(&mut self, observations: &mut Vec<Observation>, caveats: &mut Vec<Caveat>) {
        let left = std::mem::take(&mut self.accesses)
            .into_iter()
            .flatten()
            .map(|(effect, _)| effect);
        for effect in left.chain(std::mem::take(&mut self.assembly)) {
            self.ambiguous = true;
            if effect.address.is_none() {
                self.happens(&effect, self.g.bool(false));
            }
        }
        observations.append(&mut self.observations);
        caveats.append(&mut self.caveats);
        if self.ambiguous {
            let reason =
                "the code's accesses cannot be matched for certain with the IR's sources and sinks";
            caveats.push(Caveat::blocks_all_counterexamples(self.g, reason));
        }
    }
}

/// The register that stands in `text` for each of the `count` operands of `template`.
fn operand_registers(template: &str, text: &str, count: usize) -> Option<Vec<Register>> {
    let mut registers = vec![None; count];
    let mut words = text
        .split([' ', '\t', '\n', '\r', ',', ';'])
        .filter(|word| !word.is_empty());
    for expected in template
        .split([' ', '\t', '\n', ',', ';'])
        .filter(|word| !word.is_empty())
    {
        let word = words.next()?;
        match expected
            .strip_prefix('$')
            .and_then(|number| number.trim_matches(['{', '}']).parse::<usize>().ok())
        {
            Some(number) => *registers.get_mut(number)? = Some(register(word)?),
            None if word == expected => {}
            None => return None,
        }
    }
    words
        .next()
        .is_none()
        .then(|| registers.into_iter().collect())?
}

fn register(word: &str) -> Option<Register> {
    let carrier: Instruction = format!("operand {word}").parse().ok()?;
    match carrier.operands.first()?.kind {
        OperandKind::Register(register) => Some(register),
        _ => None,
    }
}
