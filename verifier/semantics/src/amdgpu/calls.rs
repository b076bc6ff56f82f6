//! The addresses of symbols, and calls.
//!
//! Code makes an address by adding a relocation to the program counter. That is followed as a
//! whole, since the parts depend on where the code is loaded. A callee that is linked into the
//! program is run. Any other is the environment's.

use negzero_isa::{Instruction, ItemKind, Operand, Program};
use negzero_term::{Kind, Term};

use super::interface::{CallSite, Ending, Location};
use super::machine::{Machine, Outcome};
use super::registers::Place;
use super::row::B64;
use super::state::Outstanding;

/// How deep calls into the program may nest.
const MOST_DEPTH: u32 = 32;

/// The instructions of four bytes that may stand between the parts of an address.
const PADDING: [&str; 4] = ["s_nop", "s_wait_alu", "s_waitcnt_depctr", "s_delay_alu"];

impl Machine<'_> {
    /// Runs the `s_getpc_b64` at `position` and the additions after it. Gives the next position.
    pub(super) fn relocate(&mut self, program: &Program, position: usize) -> Outcome<usize> {
        let refusal = self.refuse("`s_getpc_b64` without a relocation after it");
        let pair = &program.items[position].kind.instructions()[0];
        let [pair] = self.operands(pair)?;
        let pair = self.scalar_locations(pair, 2)?;
        // The program counter is that of the next instruction, and each addend counts from its literal.
        let (mut bytes, mut halves) = (0, Vec::new());
        for (at, item) in program.items.iter().enumerate().skip(position + 1) {
            let ItemKind::Instruction(Instruction {
                mnemonic,
                operands,
                modifiers,
                ..
            }) = &item.kind
            else {
                break;
            };
            let names = |half: usize| {
                let is_half = |it| self.is_register(it, pair.get(half));
                modifiers.is_empty() && operands.len() >= 2 && operands[..2].iter().all(is_half)
            };
            let is_pair = |it: &Operand| {
                self.require_plain(it).is_ok() && self.locations(it, 2).is_ok_and(|it| it == pair)
            };
            let names_pair =
                modifiers.is_empty() && operands.len() == 3 && operands[..2].iter().all(is_pair);
            bytes += 4;
            match (
                mnemonic.as_str(),
                halves.len(),
                operands.get(2).and_then(|it| it.relocation()),
            ) {
                ("s_add_u32" | "s_add_co_u32", half @ 0, Some(part))
                | ("s_addc_u32" | "s_add_co_ci_u32", half @ 1, Some(part))
                    if names(half)
                        && part.is_high == (half == 1)
                        && matches!(part.kind, "rel32" | "gotpcrel32") =>
                {
                    halves.push((part.symbol, part.kind, part.addend.wrapping_sub(bytes)));
                    bytes += 4;
                }
                ("s_add_nc_u64", 0, Some(whole))
                    if names_pair && matches!(whole.kind, "rel64" | "gotpcrel") =>
                {
                    halves = vec![(whole.symbol, whole.kind, whole.addend.wrapping_sub(bytes)); 2];
                }
                ("s_sext_i32_i16", 0 | 1, _) if names(1) => {}
                (name, ..) if PADDING.contains(&name) => {}
                _ => break,
            }
            if let [low @ (symbol, kind, offset), high] = halves[..] {
                let reason = || "the two halves of an address have different relocations".into();
                self.block_proof(self.g.bool(low != high), reason);
                let address = self.environment.symbol(symbol, kind.starts_with("got"));
                let address = self.g.offset(self.g.zext(address, 64), offset);
                self.write_scalar(
                    &program.items[position].kind.instructions()[0].operands[0],
                    address,
                )?;
                if kind.ends_with("32") {
                    let carry = self.g.fresh("carry of an address", Kind::Input, 1);
                    self.put(&Place::whole(vec![Location::Scc]), carry);
                }
                return Ok(at + 1);
            }
        }
        refusal
    }

    fn is_register(&self, operand: &Operand, location: Option<&Location>) -> bool {
        self.require_plain(operand).is_ok()
            && (self.locations(operand, 1)).is_ok_and(|it| it.first() == location)
    }

    /// `s_swappc_b64`: saves the return address, and gives it with the callee's.
    pub(super) fn save_return_address(
        &mut self,
        instruction: &Instruction,
    ) -> Outcome<(Term, Term)> {
        let [destination, source] = self.operands(instruction)?;
        let callee = self.read_scalar(source, B64)?;
        let back = self.g.fresh("return address", Kind::Input, 64);
        self.write_scalar(destination, back)?;
        Ok((callee, back))
    }

    /// Runs the function at `address`, and tells how it ends.
    pub(super) fn call(&mut self, program: &Program, address: Term) -> Outcome<Ending> {
        let name = self.environment.callee(address);
        let is_callee =
            |kind: &ItemKind| matches!(kind, ItemKind::Callee(own) if Some(own) == name.as_ref());
        let Some(start) = program.items.iter().position(|it| is_callee(&it.kind)) else {
            return self.call_unknown(address);
        };
        if self.depth >= MOST_DEPTH || self.is_out_of_steps() {
            return self.refuse("this many calls");
        }
        let line = self.line;
        self.depth += 1;
        let ending = self.run_from(program, start + 1)?;
        (self.depth, self.line) = (self.depth - 1, line);
        Ok(ending)
    }

    fn call_unknown(&mut self, address: Term) -> Outcome<Ending> {
        let registers = self.active_registers();
        let site = CallSite {
            address,
            path: self.state.guard,
            guard: self.lane_guard(),
            mode: self.state.mode,
            line: self.line,
            registers: &registers,
        };
        let returned = self.environment.call(&site)?;
        self.release(returned.orders.release, None);
        self.check_vgprs_kept("a function is called");
        // A function starts by waiting for everything.
        let is_copying = self.g.bool(self.state.outstanding.has_copies());
        self.block_proof(is_copying, || {
            "a function is called before the wait for a load into LDS".into()
        });
        self.state.outstanding = Outstanding::default();
        self.state.written_back = Default::default();
        self.acquire(returned.orders.acquire, &[]);
        let back = self.read_joined(&[Location::Scalar(30), Location::Scalar(31)]);
        for &(location, value) in returned.clobbered.iter().chain(&returned.results) {
            self.put(&Place::whole(vec![location]), value);
        }
        for (location, value) in returned.results {
            self.record(location.to_string(), value, None);
        }
        Ok(Ending::Return(back))
    }
}
