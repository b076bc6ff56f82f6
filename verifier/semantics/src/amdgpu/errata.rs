//! Faults of particular processors. Code that may meet one is not proved.
//!
//! Each is named as LLVM's AMDGPU subtarget names it. Of LLVM's other `*-bug` features,
//! `user-sgpr-init16-bug` is checked with the descriptor, and the assembler itself works around
//! `offset-3f-bug` and `sgpr-init-bug`. `lds-misaligned-bug` is checked with alignment.
//! The rest concern hazards, images, matrices, fp8 and traps, whose
//! instructions are refused.

use negzero_isa::{Generation, Instruction, Operand, Program, Register};
use negzero_term::Term;

use super::interface::Location;
use super::machine::Machine;

impl Machine<'_> {
    fn is_gfx10_1(&self) -> bool {
        matches!(self.target.version(), (10, 1, _))
    }

    fn erratum(&self, applies: bool, what: &str) {
        let reason = || format!("on {}, {what}", self.target.name());
        self.block_proof(self.g.bool(applies), reason);
    }

    /// `flat-segment-offset-bug`. Before gfx9 there is no such field at all.
    pub(super) fn check_flat_offset(&self, offset: i64) {
        let is_lost = self.is_gfx10_1() || self.target.generation() < Generation::Gfx9;
        self.erratum(
            is_lost && offset != 0,
            "a flat access to global memory ignores its offset",
        );
    }

    /// The faults of `scratch_*`, by the parts that its address has.
    pub(super) fn check_scratch_address(
        &self,
        vector: Option<Term>,
        base: Option<Term>,
        offset: i64,
    ) {
        let (g, generation) = (self.g, self.target.generation());
        // `negative-scratch-offset-bug`
        self.erratum(
            generation == Generation::Gfx9 && base.is_some() && offset < 0,
            "a scratch access faults with a negative offset from an SGPR",
        );
        // `negative-unaligned-scratch-offset-bug`
        self.erratum(
            self.is_gfx10_1() && vector.is_some() && offset < 0 && offset % 4 != 0,
            "a scratch access goes astray with a negative, unaligned offset from a VGPR",
        );
        // `hasFlatScratchSVSSwizzleBug`
        if let (Generation::Gfx11, Some(vector), Some(base)) = (generation, vector, base) {
            let [a, b] = [vector, g.offset(base, offset)].map(|part| g.extract(part, 0, 2));
            self.block_proof(g.carry(a, b), || {
                "on gfx11, a scratch access goes astray if its address carries into bit 2".into()
            });
        }
    }

    /// The faults that an instruction's text alone shows.
    pub(super) fn check_errata(&self, instruction: &Instruction, program: &Program) {
        let registers = |operand: &Operand| operand.register().into_iter().flat_map(Location::of);
        match (instruction.mnemonic.as_str(), &instruction.operands[..]) {
            // `inst-fwd-prefetch-bug`
            ("s_inst_prefetch", _) => {
                self.erratum(self.is_gfx10_1(), "`s_inst_prefetch` may hang the wave");
            }
            // `mad-intra-fwd-bug`
            ("v_mad_u64_u32" | "v_mad_i64_i32", [result, _, a, b, _]) => {
                let mut factors = registers(a).chain(registers(b));
                let overlaps = factors.any(|factor| registers(result).any(|half| half == factor));
                self.erratum(
                    overlaps && matches!(self.target.version(), (11, 0, _)),
                    "a 64-bit multiply-add must not overwrite a factor",
                );
            }
            // `hasShift64HighRegBug`
            ("v_lshlrev_b64" | "v_lshrrev_b64" | "v_ashrrev_i64", [_, amount, _]) => {
                if let Some(Location::Vector(index)) = registers(amount).next()
                    && index % 8 == 7
                    && self.target.version() == (9, 0, 10)
                {
                    let operands = program.instructions().flat_map(|other| &other.operands);
                    let named = operands
                        .filter_map(Operand::register)
                        .flat_map(Register::dwords);
                    let mut vgprs = named.flat_map(Location::of);
                    self.erratum(
                        !vgprs.any(|other| matches!(other, Location::Vector(at) if at > index)),
                        "a 64-bit shift must not take its amount from the last VGPR of the wave",
                    );
                }
            }
            _ => {}
        }
    }

    /// `hasReadVCCZBug`: before gfx8, a scalar load may corrupt the bit that says whether VCC is
    /// zero.
    pub(super) fn spoil_vccz_by_load(&mut self) {
        self.state.vccz_is_stale |= self.target.generation() < Generation::Gfx8;
    }

    /// Follows a write. Before gfx10, only one to all of VCC brings that bit up to date
    /// (`partialVCCWritesUpdateVCCZ`).
    pub(super) fn update_vccz(&mut self, written: &[Location]) {
        let generation = self.target.generation();
        self.state.vccz_is_stale = match written {
            [Location::VccLo, Location::VccHi] => {
                generation < Generation::Gfx8 && self.state.outstanding.has_scalar_load()
            }
            [Location::VccLo | Location::VccHi] => generation < Generation::Gfx10,
            _ => return,
        };
    }

    pub(super) fn check_vccz(&self) {
        self.erratum(
            self.state.vccz_is_stale,
            "a branch on VCC is unreliable after a scalar load or a write to half of VCC",
        );
    }
}
