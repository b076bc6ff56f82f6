//! Selected MIR as assembly, so that both get their meaning from one table of instructions.
//!
//! For blame alone, a function may also have branches, memory and the pseudo-instructions of later
//! passes. Its waits are then dropped, and each access gets one.
//!
//! Each virtual register becomes a run of registers of its own, numbered above the real ones.

mod copies;
mod encodings;
mod flow;
mod memory;
mod opcode;
mod operands;
mod pseudo;

use std::collections::HashMap;

use negzero_ir::mir::{self, Output, Translation, Unit};
use negzero_ir::{Type, Unsupported};

use crate::convention::{self, Exit, Leaf, Piece};
use crate::{
    Abi, Half, Instruction, Item, ItemKind, Layout, Operand, OperandKind, Program, Register,
    RegisterFile, Selector, SpecialRegister, Target,
};

const FIRST_VIRTUAL: u16 = 1024;

/// A value, or the construct that is not modelled.
type OrUnsupported<T> = Result<T, String>;

/// The code of a whole selected function, which follows its calling convention. What a copy means
/// depends on the selector that made it.
pub fn program_of(
    selector: Selector,
    function: &mir::Function,
    target: &Target,
) -> Result<Program, Unsupported> {
    Ok(Lowering::run(selector, function, target, Reading::Function)?.program)
}

/// The same for SelectionDAG's own output, whose copies si-fix-sgpr-copies has yet to settle.
pub fn just_selected(function: &mir::Function, target: &Target) -> Result<Program, Unsupported> {
    let reading = Reading::JustSelected;
    Ok(Lowering::run(Selector::SelectionDag, function, target, reading)?.program)
}

/// The same where the selector is not known.
pub fn program(function: &mir::Function, target: &Target) -> Result<Program, Unsupported> {
    program_of(Selector::GlobalIselWithFallback, function, target)
}

/// The code of any function, but without its waits, messages and cache policies. It shows which
/// values a pass leaves, and no verdict may rest on it.
pub fn values_only(
    selector: Selector,
    function: &mir::Function,
    target: &Target,
) -> Result<Program, Unsupported> {
    Ok(Lowering::run(selector, function, target, Reading::ValuesOnly)?.program)
}

/// What the code is read as.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// One block, whose results are observed where it ends.
    Fragment,
    /// One block, which returns.
    Function,
    /// The same, before si-fix-sgpr-copies.
    JustSelected,
    ValuesOnly,
}

/// The code of a selected function, with a layout that ties it to `source`: the translation of
/// the generic function that it was selected from.
pub fn against(
    source: &Translation,
    function: &mir::Function,
    target: &Target,
) -> Result<(Program, Layout), Unsupported> {
    let refusal = |reason: String| Unsupported {
        line: function.line,
        reason,
    };
    let mut lowering = Lowering::run(Selector::GlobalIsel, function, target, Reading::Fragment)?;
    for mask in &source.lane_masks {
        if let &Output::Implicit(index) = mask {
            lowering.observe_own_bit(index).map_err(refusal)?;
        }
    }
    let other_stores =
        || refusal("selected code whose stores differ from the source's in number or size".into());
    let store = |index: &usize| lowering.stores.get(*index).ok_or_else(other_stores);
    let is_store = |output: &&Output| matches!(output, Output::StoredValue(_));
    if source.outputs.iter().filter(is_store).count() != lowering.stores.len() {
        return Err(other_stores());
    }
    let mut result = Vec::new();
    for (index, output) in (0..).zip(&source.outputs) {
        let ty = source
            .function
            .return_type
            .member(index)
            .unwrap_or(&Type::Void);
        let register = match output {
            Output::Register(unit) => unit_register(*unit).map_err(refusal)?,
            Output::Implicit(index) => (lowering.observed.get(*index).copied())
                .ok_or_else(|| refusal("selected code that lacks a result of the source".into()))?,
            Output::StoreAddress(index) => store(index)?.address,
            Output::StoredValue(index) if store(index)?.bits == ty.bits() => store(index)?.data,
            Output::StoredValue(_) => return Err(other_stores()),
        };
        result.extend(leaves_in(register, ty));
    }
    let params = source
        .inputs
        .iter()
        .map(|&unit| Ok(leaves_in(unit_register(unit)?, &Type::I32)));
    let usual = convention::layout(&source.function, target, &Abi::default());
    let layout = Layout {
        params: params.collect::<OrUnsupported<_>>().map_err(refusal)?,
        result,
        mode: usual.map_err(|error| refusal(error.to_string()))?.mode,
        exit: Exit::Epilog,
        ..Layout::default()
    };
    Ok((lowering.program, layout))
}

/// A value's leaves, packed into a run of registers.
fn leaves_in(register: Register, ty: &Type) -> Vec<Leaf> {
    let mut position = if register.half == Some(Half::High) {
        16
    } else {
        0
    };
    let leaf = |leaf: Type| {
        let (end, mut pieces) = (position + leaf.bits(), Leaf::new());
        while position < end {
            let dword = Register::new(register.file, register.index + (position / 32) as u16, 1);
            let bits = (32 - position % 32).min(end - position);
            pieces.push(Piece::in_register(dword, position % 32, bits));
            position += bits;
        }
        pieces
    };
    ty.leaves().into_iter().map(leaf).collect()
}

fn unit_register(unit: Unit) -> OrUnsupported<Register> {
    let (file, index) = match unit {
        Unit::Sgpr(index) => (RegisterFile::Scalar, index),
        Unit::Vgpr(index) => (RegisterFile::Vector, index),
        Unit::Agpr(index) => (RegisterFile::Accumulator, index),
    };
    let index = u8::try_from(index).map_err(|_| format!("the register ${unit}"))?;
    Ok(Register::new(file, index.into(), 1))
}

/// The part of a register that an index such as `sub1`, `sub2_sub3` or `hi16` names.
fn subregister(whole: Register, index: &str) -> OrUnsupported<Register> {
    let refusal = || format!("the subregister `{index}` of {} bits", 32 * whole.count);
    let (mut part, mut dwords) = (whole, Vec::new());
    for word in index.split('_') {
        match word {
            "lo16" => (part.half, part.count) = (Some(Half::Low), 1),
            "hi16" => (part.half, part.count) = (Some(Half::High), 1),
            _ => {
                let dword = word.strip_prefix("sub").and_then(|n| n.parse::<u16>().ok());
                dwords.push(
                    dword
                        .filter(|&dword| dword < whole.count)
                        .ok_or_else(refusal)?,
                );
            }
        }
    }
    if let Some(first) = dwords.first() {
        (part.index, part.count) = (whole.index + first, dwords.len() as u16);
    }
    Ok(part)
}

/// An operand as 32-bit operands, lowest first. A half or an unknown operand stays as it is.
fn dwords(operand: &Operand, count: usize) -> Vec<Operand> {
    use SpecialRegister::{Exec, ExecHi, ExecLo, Vcc, VccHi, VccLo};
    match operand.kind {
        OperandKind::Register(register) if register.half.is_none() => {
            register.dwords().map(Operand::from).collect()
        }
        OperandKind::Special(Vcc) => vec![VccLo.into(), VccHi.into()],
        OperandKind::Special(Exec) => vec![ExecLo.into(), ExecHi.into()],
        OperandKind::Integer(value) if count == 2 => {
            vec![i64::from(value as i32).into(), (value >> 32).into()]
        }
        _ => vec![operand.clone()],
    }
}

/// A store that is observed, not executed, as those of generic MIR are.
struct Store {
    address: Register,
    data: Register,
    bits: u32,
}

/// How many bits a flat or global store with a VGPR address writes.
fn stored_bits(opcode: &str) -> Option<u32> {
    let size = opcode
        .strip_prefix("FLAT_STORE_")
        .or(opcode.strip_prefix("GLOBAL_STORE_"))?;
    match size.trim_end_matches("_t16") {
        "BYTE" => Some(8),
        "SHORT" => Some(16),
        "DWORD" => Some(32),
        "DWORDX2" => Some(64),
        "DWORDX3" => Some(96),
        "DWORDX4" => Some(128),
        _ => None,
    }
}

struct Lowering<'a> {
    body: &'a mir::Body,
    target: &'a Target,
    selector: Selector,
    is_just_selected: bool,
    program: Program,
    /// Whether it reads more than a verdict may rest on.
    is_loose: bool,
    line: u32,
    virtuals: HashMap<String, Register>,
    next_index: u16,
    /// The virtual registers that the function's end, or an `S_NOP`, uses.
    observed: Vec<Register>,
    stores: Vec<Store>,
}

impl<'a> Lowering<'a> {
    fn run(
        selector: Selector,
        function: &'a mir::Function,
        target: &'a Target,
        reading: Reading,
    ) -> Result<Self, Unsupported> {
        let is_loose = reading == Reading::ValuesOnly;
        let returns = reading != Reading::Fragment;
        if !is_loose && function.body.blocks.len() != 1 {
            let reason = "a machine function that is not one block".to_owned();
            return Err(Unsupported {
                line: function.line,
                reason,
            });
        }
        let mut lowering = Lowering {
            body: &function.body,
            target,
            selector,
            is_just_selected: reading == Reading::JustSelected,
            program: Program::selected(&function.name),
            line: function.line,
            is_loose,
            virtuals: HashMap::new(),
            next_index: FIRST_VIRTUAL,
            observed: Vec::new(),
            stores: Vec::new(),
        };
        for block in &function.body.blocks {
            let ended = match is_loose {
                true => lowering.block(block).map(|()| false),
                false => (block.instructions.iter())
                    .try_fold(false, |ended, it| Ok(ended || lowering.step(it, returns)?)),
            };
            let line = lowering.line;
            if ended.map_err(|reason| Unsupported { line, reason })? {
                return Ok(lowering);
            }
        }
        lowering.push(ItemKind::ReturnToEpilog);
        Ok(lowering)
    }

    /// Puts each lane's bit of an observed mask in the mask's place, just before the code ends.
    fn observe_own_bit(&mut self, index: usize) -> OrUnsupported<()> {
        let Some(&mask) = self.observed.get(index) else {
            return Ok(());
        };
        let (bit, end) = (
            self.allocate(RegisterFile::Vector, 1)?,
            self.program.items.pop(),
        );
        self.emit(
            "v_cndmask_b32_e64",
            [bit.into(), 0.into(), 1.into(), mask.into()],
        );
        self.program.items.extend(end);
        self.observed[index] = bit;
        Ok(())
    }

    fn push(&mut self, kind: ItemKind) {
        self.program.items.push(Item {
            kind,
            line: self.line,
        });
    }

    fn emit(&mut self, mnemonic: &str, operands: impl IntoIterator<Item = Operand>) {
        self.push(ItemKind::Instruction(Instruction::new(mnemonic, operands)));
    }

    /// Like [`instruction`](Self::instruction), with the opcode in any refusal.
    fn step(&mut self, instruction: &mir::Instruction, returns: bool) -> OrUnsupported<bool> {
        self.line = instruction.line;
        let ended = match self.is_loose && self.of_whole_function(instruction)? {
            true => Ok(false),
            false => self.instruction(instruction, returns),
        };
        ended.map_err(|what| format!("{}: {what}", instruction.opcode))
    }

    /// Lowers an instruction if it is one that only a whole function has, and says whether it was.
    fn of_whole_function(&mut self, instruction: &mir::Instruction) -> OrUnsupported<bool> {
        let kinds = [
            Self::control,
            Self::pseudo,
            Self::access,
            Self::special_encoding,
        ];
        let lowered = kinds
            .into_iter()
            .try_fold(false, |done, kind| Ok(done || kind(self, instruction)?));
        lowered.map_err(|what: String| format!("{}: {what}", instruction.opcode))
    }

    /// The operands of an instruction, its definitions first.
    fn all_operands(&mut self, instruction: &mir::Instruction) -> OrUnsupported<Vec<Operand>> {
        let defs = instruction.defs.iter().map(|it| self.register(it));
        let mut all = defs.collect::<OrUnsupported<Vec<_>>>()?;
        for operand in &instruction.operands {
            all.push(self.operand(operand)?);
        }
        Ok(all)
    }

    /// Returns whether the function ends here.
    fn instruction(
        &mut self,
        instruction: &mir::Instruction,
        returns: bool,
    ) -> OrUnsupported<bool> {
        let opcode = instruction.opcode.as_str();
        if let "S_ENDPGM" | "SI_RETURN" | "SI_RETURN_TO_EPILOG" | "S_SETPC_B64_return" | "S_NOP" =
            opcode
        {
            let explicit = instruction
                .operands
                .iter()
                .filter_map(mir::Operand::as_register);
            for register in explicit
                .chain(&instruction.implicit_uses)
                .filter(|r| !r.is_physical)
            {
                let register = self.numbered(register)?;
                self.observed.push(register);
            }
            match opcode {
                "S_NOP" => return Ok(false),
                "S_ENDPGM" if returns => self.emit("s_endpgm", []),
                "SI_RETURN" | "S_SETPC_B64_return" if returns => {
                    self.emit(
                        "s_setpc_b64",
                        [Register::new(RegisterFile::Scalar, 30, 2).into()],
                    );
                }
                _ => self.push(ItemKind::ReturnToEpilog),
            }
            return Ok(true);
        }
        if let Some(bits) = stored_bits(opcode).filter(|_| !returns) {
            use mir::Operand::{Immediate, Register};
            let [Register(address), Register(data), Immediate(0), ..] = &instruction.operands[..]
            else {
                return Err("a store with an offset".into());
            };
            let (address, data) = (self.numbered(address)?, self.numbered(data)?);
            self.stores.push(Store {
                address,
                data,
                bits,
            });
            return Ok(false);
        }
        if !self.transfer(instruction)? {
            self.operation(instruction)?;
        }
        Ok(false)
    }

    fn operand(&mut self, operand: &mir::Operand) -> OrUnsupported<Operand> {
        match operand {
            mir::Operand::Register(register) => self.register(register),
            mir::Operand::Immediate(value) => Ok((*value).into()),
            mir::Operand::Block(number) => Ok(OperandKind::Symbol(flow::label(*number)).into()),
            _ => Err("an operand that is neither a register nor a number".into()),
        }
    }

    fn register(&mut self, register: &mir::Register) -> OrUnsupported<Operand> {
        match SpecialRegister::from_name(&register.name.replace("flat_scr", "flat_scratch"))
            .filter(|_| register.is_physical)
        {
            Some(special) => Ok(special.into()),
            None => self.numbered(register).map(Operand::from),
        }
    }

    fn numbered(&mut self, register: &mir::Register) -> OrUnsupported<Register> {
        if register.is_physical {
            let (name, half) = match register.name.rsplit_once('_') {
                Some((name, half @ ("lo16" | "hi16"))) => (name, Some(half)),
                _ => (register.name.as_str(), None),
            };
            let units = mir::Register {
                name: name.to_owned(),
                ..register.clone()
            }
            .units();
            let units = units.ok_or_else(|| format!("the register {register}"))?;
            let whole = Register {
                count: units.len().min(32) as u16,
                ..unit_register(units[0])?
            };
            return half.map_or(Ok(whole), |half| subregister(whole, half));
        }
        let whole = match self.virtuals.get(register.name.as_str()) {
            Some(&whole) => whole,
            None => self.allocate_virtual(register)?,
        };
        register
            .subregister
            .as_ref()
            .map_or(Ok(whole), |index| subregister(whole, index))
    }

    fn allocate_virtual(&mut self, register: &mir::Register) -> OrUnsupported<Register> {
        let class = self
            .body
            .registers
            .get(&register.name)
            .and_then(|known| known.class.as_deref());
        let class = class.unwrap_or("_");
        let refusal = || format!("{register}, of class `{class}`");
        let mut words = class.split('_');
        let file = match words.next() {
            Some("vgpr" | "vreg" | "av") => RegisterFile::Vector,
            Some("sgpr" | "sreg") => RegisterFile::Scalar,
            _ => return Err(refusal()),
        };
        let whole = match words.next().and_then(|bits| bits.parse::<u16>().ok()) {
            Some(1) => self.lane_mask()?,
            Some(16) => Register {
                half: Some(Half::Low),
                ..self.allocate(file, 1)?
            },
            Some(bits @ 32..=1024) => self.allocate(file, bits / 32)?,
            _ => return Err(refusal()),
        };
        self.virtuals.insert(register.name.clone(), whole);
        Ok(whole)
    }

    fn lane_mask(&mut self) -> OrUnsupported<Register> {
        self.allocate(RegisterFile::Scalar, self.target.wave_size() as u16 / 32)
    }

    fn allocate(&mut self, file: RegisterFile, count: u16) -> OrUnsupported<Register> {
        let index = self.next_index;
        let next = index.checked_add(count.next_multiple_of(4));
        self.next_index = next.ok_or("so many virtual registers")?;
        Ok(Register::new(file, index, count))
    }
}
