//! The instructions that read or write other lanes, but for DPP.

use negzero_isa::{Instruction, ModifierValue, Operand};
use negzero_term::Term;

use super::interface::{Location, Written};
use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::registers::{Output, Place};
use super::row::{Across, B32};
use crate::hardware::{Controls, Permuter};
use crate::wave::LANE_BITS;

/// The offset of `ds_swizzle` that the arguments of `swizzle(...)` stand for.
fn swizzle_offset(text: &str) -> Option<i64> {
    let mut words = text
        .strip_prefix("swizzle(")?
        .strip_suffix(')')?
        .split(',')
        .map(str::trim);
    let (mode, words) = (words.next()?, Vec::from_iter(words));
    let numbers: Option<Vec<i64>> = words
        .iter()
        .map(|it| it.parse::<u8>().ok().map(i64::from))
        .collect();
    let masks = |and: i64, or: i64, xor: i64| and & 31 | (or & 31) << 5 | (xor & 31) << 10;
    Some(match (mode, &words[..], numbers.as_deref()) {
        ("QUAD_PERM", _, Some(lanes @ [0..4, 0..4, 0..4, 0..4])) => {
            0x8000 | lanes.iter().rfold(0, |all, lane| all << 2 | lane)
        }
        ("SWAP", _, Some(&[size])) => masks(31, 0, size),
        ("REVERSE", _, Some(&[size])) => masks(31, 0, size - 1),
        ("BROADCAST", _, Some(&[size, lane])) => masks(-size, lane, 0),
        ("FFT", _, Some(&[mask @ 0..32])) => 0xe000 | mask,
        ("BITMASK_PERM", [pattern], _) if pattern.len() == 7 => {
            let bits = |set: &str| {
                pattern
                    .trim_matches('"')
                    .chars()
                    .fold(0, |all, it| all << 1 | i64::from(set.contains(it)))
            };
            masks(bits("pi"), bits("1"), bits("i"))
        }
        // ROTATE is printed without the mask that it may have.
        _ => return None,
    })
}

impl Machine<'_> {
    pub(super) fn permuter(&self) -> Permuter<'_> {
        Permuter {
            g: self.g,
            wave: self.wave,
            generation: self.target.generation(),
            active: self.active(),
        }
    }

    /// A VGPR with its values in all lanes, active or not.
    fn in_all_lanes(&mut self, operand: &Operand) -> Outcome<Term> {
        let location = self.vector_locations(operand, 1)?[0];
        self.check_read(location, u32::MAX);
        Ok(self.peek(location))
    }

    fn in_active_lanes(&mut self, operand: &Operand) -> Outcome<Term> {
        let value = self.in_all_lanes(operand)?;
        Ok(self.wave.assuming(self.active(), value))
    }

    fn write_vector(
        &mut self,
        operand: &Operand,
        value: Term,
        enabled: Option<Term>,
    ) -> Outcome<Location> {
        let locations = self.vector_locations(operand, 1)?;
        let (location, name) = (locations[0], operand.to_string());
        let written = Written {
            name,
            value: self.wave.assuming(self.active(), value),
            format: None,
        };
        self.commit(Output {
            place: Place::whole(locations),
            written,
            enabled,
        });
        Ok(location)
    }

    pub(super) fn across(
        &mut self,
        across: Across,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let (g, wave) = (self.g, self.wave);
        match across {
            Across::ReadFirst => {
                let [destination, source] = self.operands(instruction)?;
                let value = self.in_all_lanes(source)?;
                let first = wave.assuming(self.state.guard, wave.in_first(self.active(), value));
                self.write_scalar(destination, first)
            }
            Across::Read => {
                let [destination, source, lane] = self.operands(instruction)?;
                let value = wave.at(self.in_all_lanes(source)?, self.read_scalar(lane, B32)?);
                self.write_scalar(destination, value)
            }
            Across::Write => {
                let [destination, source, lane] = self.operands(instruction)?;
                let location = self.vector_locations(destination, 1)?[0];
                let (value, lane) = (
                    self.read_scalar(source, B32)?,
                    wave.lane_number(self.read_scalar(lane, B32)?),
                );
                self.check_overwrite(location, u32::MAX);
                let new = g.ite(g.eq(lane, wave.lane), value, self.peek(location));
                self.state.registers.insert(location, new);
                let which = g
                    .value(lane)
                    .map_or("a lane".to_owned(), |lane| format!("lane {lane}"));
                self.record(format!("{which} of {location}"), value, None);
                Ok(())
            }
            Across::Permlane16 {
                crosses,
                is_variable,
            } => {
                let (destination, source, column) = if is_variable {
                    let [destination, source, selector] = self.operands(instruction)?;
                    (
                        destination,
                        source,
                        g.extract(self.in_active_lanes(selector)?, 0, 4),
                    )
                } else {
                    let [destination, source, low, high] = self.operands(instruction)?;
                    let selectors =
                        g.concat(self.read_scalar(high, B32)?, self.read_scalar(low, B32)?);
                    (destination, source, self.permuter().nibble(selectors))
                };
                let bits = modifiers.list("op_sel", 2);
                let controls = Controls::unmasked(bits.is_set(1), bits.is_set(0));
                let fetch = self.permuter().permlane16(column, crosses, controls);
                let value = fetch.read(g, wave, self.in_all_lanes(source)?);
                self.write_vector(destination, value, Some(fetch.writes))
                    .map(drop)
            }
            Across::Permlane64 => {
                let [destination, source] = self.operands(instruction)?;
                let value = wave.at(
                    self.in_all_lanes(source)?,
                    g.xor(wave.lane, g.constant(LANE_BITS, 32)),
                );
                self.write_vector(destination, value, Some(g.bool(wave.size == 64)))
                    .map(drop)
            }
            Across::Swap { lanes } => {
                let operands = self.operands::<2>(instruction)?;
                let [bound_ctrl, fetch_inactive] = ["bound_ctrl", "fi"]
                    .map(|name| modifiers.integer(name, |bit| matches!(bit, 0 | 1)) == Some(1));
                let old = [
                    self.in_all_lanes(&operands[0])?,
                    self.in_all_lanes(&operands[1])?,
                ];
                let new = self.permuter().swap(
                    lanes,
                    old,
                    Controls::unmasked(bound_ctrl, fetch_inactive),
                );
                let mut writes = operands.iter().zip(new);
                writes.try_for_each(|(operand, value)| {
                    self.write_vector(operand, value, None).map(drop)
                })
            }
            Across::Swizzle | Across::Pull { .. } | Across::Push => {
                let (destination, value) = self.through_crossbar(across, instruction, modifiers)?;
                let location = self.write_vector(destination, value, None)?;
                self.await_from_lds(location);
                Ok(())
            }
        }
    }

    /// The permutations that the LDS unit makes, without touching its memory.
    fn through_crossbar<'i>(
        &mut self,
        across: Across,
        instruction: &'i Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<(&'i Operand, Term)> {
        let (g, wave) = (self.g, self.wave);
        let offset = modifiers.take("offset", |value| match value {
            &ModifierValue::Integer(offset @ 0..=0xffff) => Some(offset),
            ModifierValue::Identifier(text) if across == Across::Swizzle => swizzle_offset(text),
            _ => None,
        });
        let offset = offset.unwrap_or(0);
        if across == Across::Swizzle {
            let [destination, source] = self.operands(instruction)?;
            let Some(fetch) = self.permuter().swizzle(offset as u64) else {
                return self.refuse("this swizzle");
            };
            return Ok((destination, fetch.read(g, wave, self.in_all_lanes(source)?)));
        }
        let [destination, address, source] = self.operands(instruction)?;
        let (address, value) = (
            g.offset(self.in_active_lanes(address)?, offset),
            self.in_all_lanes(source)?,
        );
        let permuter = self.permuter();
        if let Across::Pull { fetch_inactive } = across {
            let fetch = permuter.zero_if_inactive(permuter.addressed(address), fetch_inactive);
            return Ok((destination, fetch.read(g, wave, value)));
        }
        Ok((destination, permuter.pushed(address, value).0))
    }
}
