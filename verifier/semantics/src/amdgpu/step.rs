//! Runs one item of a program.
//!
//! An instruction is looked up in the table for this target, and its row's action is carried out.
//! ALU results are written only after all sources are read, which a dual pair relies on.

use std::collections::BTreeMap;

use negzero_isa::{Encoding, Generation, Instruction, ItemKind, OperandKind};
use negzero_term::Term;

use super::interface::{Ending, Executed, Location, RegisterAccess, Written};
use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::operand::{Field, Selection};
use super::registers::{Output, Place, Rest};
use super::row::{Action, B32, B64, Condition, Family, Type};
use super::state::Counter;
use super::table;

/// Where control goes after an item.
pub(super) enum Next<'p> {
    Continue,
    Branch(Condition, &'p str),
    /// `s_getpc_b64`
    Relocate,
    /// To the first address, from which control should come back to the second.
    Call(Term, Term),
    End(Ending),
}

impl Machine<'_> {
    /// Runs an item, and adds what it wrote to the trace.
    pub(super) fn step<'p>(&mut self, kind: &'p ItemKind) -> Outcome<Next<'p>> {
        self.decode_mode();
        let is_scalar = |first: &Instruction| first.mnemonic.starts_with("s_");
        let guard = if kind.instructions().first().is_some_and(is_scalar) {
            self.state.guard
        } else {
            self.lane_guard()
        };
        if matches!(kind, ItemKind::InlineAsm(_)) || !kind.instructions().iter().all(is_scalar) {
            self.check_vgprs_kept("a vector instruction runs");
        }
        let mut next = Next::Continue;
        match kind {
            ItemKind::Label(_) => {}
            ItemKind::ReturnToEpilog | ItemKind::Callee(_) | ItemKind::Data { .. } => {
                next = Next::End(Ending::FallThrough)
            }
            ItemKind::InlineAsm(text) => self.inline_asm(text, guard)?,
            ItemKind::Unreadable { text, reason } => {
                return self.refuse(format!("the line `{text}`: {reason}"));
            }
            ItemKind::Instruction(_) | ItemKind::Dual(_) => {
                let (instructions, mut outputs) = (kind.instructions(), Vec::new());
                for instruction in instructions {
                    next = self.instruction(instruction, instructions.len() == 2, &mut outputs)?;
                }
                outputs.into_iter().for_each(|output| self.commit(output));
            }
        }
        self.trace_writes(guard);
        Ok(next)
    }

    /// Adds what the current instruction has written to the trace.
    pub(super) fn trace_writes(&mut self, guard: Term) {
        if !self.written.is_empty() {
            self.trace.push(Executed {
                line: self.line,
                guard,
                written: std::mem::take(&mut self.written),
            });
        }
    }

    fn instruction<'p>(
        &mut self,
        instruction: &'p Instruction,
        paired: bool,
        outputs: &mut Vec<Output>,
    ) -> Outcome<Next<'p>> {
        let name = &instruction.mnemonic;
        let action = match table::action_of(instruction, self.target) {
            Some(action) => action,
            None if table::is_known(name) => {
                return self.refuse(format!(
                    "the instruction `{name}` on {}",
                    self.target.name()
                ));
            }
            None => return self.refuse(format!("the instruction `{name}`")),
        };
        if matches!(instruction.encoding, Encoding::Dpp | Encoding::E64Dpp)
            && !matches!(action, Action::Alu(_) | Action::Convert(_))
        {
            return self.refuse(format!("DPP in `{instruction}`"));
        }
        let instruction_in_banks = self.in_banks(action, instruction)?;
        let mut modifiers = Modifiers::of(instruction);
        let mut run = || {
            self.check_encoding(instruction, paired)?;
            let next = match &instruction_in_banks {
                Some(renamed) => self
                    .act(action, renamed, &mut modifiers, outputs)
                    .map(|_| Next::Continue)?,
                None => self.act(action, instruction, &mut modifiers, outputs)?,
            };
            match modifiers.unknown() {
                Some(unknown) => self.refuse(format!("the modifier `{unknown}`")),
                None => Ok(next),
            }
        };
        run().map_err(|mut refusal| {
            refusal.construct = format!("{} in `{instruction}`", refusal.construct);
            refusal
        })
    }

    fn check_encoding(&self, instruction: &Instruction, paired: bool) -> Outcome<()> {
        if paired != instruction.mnemonic.starts_with("v_dual_") {
            return self.refuse("a dual pair that is not two `v_dual_` instructions");
        }
        if paired && self.target.wave_size() != 32 {
            return self.refuse("a dual pair in wave64");
        }
        if instruction.encoding != Encoding::None && !instruction.mnemonic.starts_with("v_") {
            return self.refuse("the encoding suffix");
        }
        Ok(())
    }

    fn act<'p>(
        &mut self,
        action: &Action,
        instruction: &'p Instruction,
        modifiers: &mut Modifiers,
        outputs: &mut Vec<Output>,
    ) -> Outcome<Next<'p>> {
        if let Some(indexed) = self
            .state
            .indexing
            .filter(|_| instruction.mnemonic.starts_with("v_"))
        {
            return self
                .under_indexing(instruction, indexed)
                .map(|()| Next::Continue);
        }
        match *action {
            Action::Alu(ref row) => self.compute(row, instruction, modifiers, outputs)?,
            Action::Convert(conversion) => {
                self.convert(conversion, instruction, modifiers, outputs)?
            }
            Action::Matrix(matrix) => self.multiply(matrix, instruction, modifiers, outputs)?,
            Action::ToLocal(transfer) => self.copy_to_local(transfer, instruction, modifiers)?,
            Action::Transfer(transfer)
                if matches!(transfer.family, Family::Buffer | Family::Global)
                    && modifiers.flag("lds") =>
            {
                self.copy_to_local(transfer, instruction, modifiers)?
            }
            Action::Transposing(transfer, lanes) => {
                self.load_transposed(transfer, lanes, instruction, modifiers)?
            }
            Action::Move => self.move_dword(instruction)?,
            Action::Swap(ty) => self.swap(ty, instruction, outputs)?,
            Action::Transfer(transfer) => self.transfer(transfer, instruction, modifiers)?,
            Action::Atomic(atomic) => self.atomic(atomic, instruction, modifiers)?,
            Action::Texel(access) => self.access_texel(access, instruction, modifiers)?,
            Action::Barrier(phases) => self.barrier(phases, instruction)?,
            Action::Cache(cache) => self
                .operands::<0>(instruction)
                .map(|_| self.maintain(cache, modifiers))?,
            Action::Relative(relative) => self.relative(relative, instruction)?,
            Action::GetAddress => return Ok(Next::Relocate),
            Action::Call => {
                let (callee, back) = self.save_return_address(instruction)?;
                return Ok(Next::Call(callee, back));
            }
            Action::Wait(wait) => self.wait(wait, instruction, modifiers)?,
            Action::Across(across) => self.across(across, instruction, modifiers)?,
            Action::SetModeField { low } => self.set_mode_field(instruction, low)?,
            Action::SetBanks => self.set_banks(instruction)?,
            Action::SetHardwareRegister => self.set_hardware_register(instruction)?,
            Action::GetHardwareRegister => self.get_hardware_register(instruction)?,
            Action::Nothing => modifiers.ignore_all(),
            Action::Message => self.message(instruction)?,
            Action::Branch(condition) => {
                return match self.operands(instruction)?.each_ref().map(|to| &to.kind) {
                    [OperandKind::Symbol(label)] => Ok(Next::Branch(condition, label)),
                    _ => self.refuse("a branch to something other than a label"),
                };
            }
            Action::Return => {
                let [address] = self.operands(instruction)?;
                return Ok(Next::End(Ending::Return(self.read_scalar(address, B64)?)));
            }
            Action::EndProgram => {
                // A wave ends only once its loads are complete.
                self.state.outstanding.wait(Counter::Vector, 0);
                self.state.outstanding.wait(Counter::Async, 0);
                self.finish_copies()?;
                return Ok(Next::End(Ending::EndProgram));
            }
        }
        Ok(Next::Continue)
    }

    /// A move to or from an AGPR.
    fn move_dword(&mut self, instruction: &Instruction) -> Outcome<()> {
        let [destination, source] = self.operands(instruction)?;
        let locations = self.vector_locations(destination, 1)?;
        let value = self.read_source(source, B32, Selection::OpSel(None))?;
        let to = locations[0];
        self.check_overwrite(to, u32::MAX);
        self.put(&Place::whole(locations), value);
        self.record(to.to_string(), value, None);
        Ok(())
    }

    fn swap(
        &mut self,
        ty: Type,
        instruction: &Instruction,
        outputs: &mut Vec<Output>,
    ) -> Outcome<()> {
        let [first, second] = self.operands(instruction)?;
        for (to, from) in [(first, second), (second, first)] {
            let place = Place {
                locations: self.per_lane_locations(to, 1)?,
                low: Field::half(self.is_high(to, None)?).low,
                rest: Rest::Kept,
            };
            let written = Written {
                name: to.to_string(),
                value: self.read_source(from, ty, Selection::OpSel(None))?,
                format: None,
            };
            outputs.push(Output {
                place,
                written,
                enabled: None,
            });
        }
        Ok(())
    }

    /// The one message that is modelled: a finished wave gives its VGPRs back early.
    fn message(&mut self, instruction: &Instruction) -> Outcome<()> {
        let [message] = self.operands(instruction)?;
        if message.to_string() != "sendmsg(MSG_DEALLOC_VGPRS)"
            || self.target.generation() < Generation::Gfx11
        {
            return self.refuse("this message");
        }
        self.state.released_vgprs = true;
        Ok(())
    }

    /// Blocks a proof if the wave may have no VGPRs left for `event`.
    pub(super) fn check_vgprs_kept(&self, event: &str) {
        let reason = || format!("{event} after MSG_DEALLOC_VGPRS has given up the VGPRs");
        self.block_proof(self.g.bool(self.state.released_vgprs), reason);
    }

    /// Each register that has been written, as the active lanes see it.
    pub(super) fn active_registers(&self) -> BTreeMap<Location, Term> {
        let (mut registers, active) = (self.state.registers.clone(), self.active());
        for (_, value) in registers
            .iter_mut()
            .filter(|(location, _)| location.is_per_lane())
        {
            *value = self.wave.assuming(active, *value);
        }
        registers
    }

    fn inline_asm(&mut self, text: &str, guard: Term) -> Outcome<()> {
        let mut block = Block {
            registers: self.active_registers(),
            read: Vec::new(),
            written: Vec::new(),
        };
        (self.environment).inline_asm(text, guard, self.line, &mut block)?;
        for location in block.read {
            self.read(location, u32::MAX);
        }
        for location in block.written {
            let value = block.registers[&location];
            self.check_overwrite(location, u32::MAX);
            self.put(&Place::whole(vec![location]), value);
            self.record(location.to_string(), value, None);
        }
        Ok(())
    }
}

/// The registers during a block of inline assembly, and what it did to them.
struct Block {
    registers: BTreeMap<Location, Term>,
    read: Vec<Location>,
    written: Vec<Location>,
}

impl RegisterAccess for Block {
    fn read(&mut self, location: Location) -> Option<Term> {
        self.read.push(location);
        self.registers.get(&location).copied()
    }

    fn write(&mut self, location: Location, value: Term) {
        self.written.push(location);
        self.registers.insert(location, value);
    }
}
