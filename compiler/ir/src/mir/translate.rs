//! Generic MIR as an IR function: registers, and the instructions that only move bits.
//!
//! A virtual register becomes an integer or a vector of integers. Float operations are
//! wrapped in bitcasts.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Body, Function, Instruction, Operand as MirOperand, Register, Unit};
use crate::limits::{MAX_ELEMENTS, MAX_OPERATIONS};
use crate::{Constant, FunctionBuilder, Operand, Type, Unsupported, ValueAttrs};

/// Which side of a refinement check a function is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The input of a pass: poison and `undef` are as in IR.
    Source,
    /// The output of a pass. Poison is frozen where it arises, because passes pack lanes with
    /// integer operations, and nobody takes those to spread one lane's poison to the others.
    Target,
}

/// Where a result is observed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Output {
    /// The last value written to this register: an `i32`, or 32 bits of narrower lanes.
    Register(Unit),
    /// A virtual register that `S_ENDPGM`, `S_NOP` or a return uses implicitly, numbered in
    /// the order of the text.
    Implicit(usize),
    /// The address of a `G_STORE`, numbered in the order of the text. There is no memory, so
    /// two functions compare only if they make the same stores in the same order.
    StoreAddress(usize),
    /// The bits that a `G_STORE` writes.
    StoredValue(usize),
}

/// A machine function as IR.
#[derive(Clone, Debug, PartialEq)]
pub struct Translation {
    /// Takes an `i32` for each input, and returns a struct with a field for each output.
    pub function: crate::Function,
    /// The register of each parameter.
    pub inputs: Vec<Unit>,
    /// The place of each field, sorted.
    pub outputs: Vec<Output>,
    /// The outputs on the `vcc` bank, whose register has a bit for each lane.
    pub lane_masks: Vec<Output>,
}

/// A value, or the construct that is not modelled.
pub(super) type OrUnsupported<T> = Result<T, String>;

pub(super) struct Translator<'f> {
    pub builder: FunctionBuilder,
    pub side: Side,
    pub body: &'f Body,
    pub virtuals: FxHashMap<&'f str, Operand>,
    inputs: BTreeMap<Unit, Operand>,
    pub outputs: BTreeMap<Output, Operand>,
    lane_masks: Vec<Output>,
    implicit_count: usize,
    store_count: usize,
}

/// Translates a function of generic instructions that has no branch.
///
/// The parameters are the registers that it reads and `also_inputs`, sorted. Give each of two
/// functions the other's [`Body::inputs`], and they take the same parameters.
pub fn to_ir(
    function: &Function,
    side: Side,
    also_inputs: &[Unit],
) -> Result<Translation, Unsupported> {
    let refusal = |line, reason: &str| Unsupported {
        line,
        reason: reason.to_owned(),
    };
    let mut builder = FunctionBuilder::new(&function.name);
    (builder.function.line, builder.function.attrs) = (function.line, function.effective_attrs());
    let mut units = [&function.body.inputs(), also_inputs].concat();
    units.sort();
    units.dedup();
    let mut param = |unit: Unit| {
        builder
            .function
            .add_param(Type::I32, unit.to_string(), ValueAttrs::default())
    };
    let inputs = units
        .iter()
        .map(|&unit| (unit, param(unit).into()))
        .collect();

    let body = &function.body;
    let mut translator = Translator::new(builder, side, body, inputs);
    // Branches are refused, so the blocks can only fall through.
    for instruction in body.instructions() {
        translator.builder.line = instruction.line;
        let step = translator.instruction(instruction);
        step.map_err(|what| refusal(instruction.line, &format!("{}{what}", instruction.opcode)))?;
        if translator.builder.function.values.len() > MAX_OPERATIONS {
            let reason = format!("more than {MAX_OPERATIONS} operations");
            return Err(refusal(instruction.line, &reason));
        }
        if ends_function(&instruction.opcode) {
            break;
        }
    }
    let Translator {
        mut builder,
        outputs,
        lane_masks,
        ..
    } = translator;
    if outputs.is_empty() {
        return Err(refusal(function.line, "a machine function with no result"));
    }
    let (outputs, values): (Vec<_>, Vec<_>) = outputs.into_iter().unzip();
    let ty = Type::structure(values.iter().map(|value| builder.ty(value)).collect());
    let result = builder.gather(ty, values);
    let mut function = builder.ret(Some(result));
    function
        .verify()
        .map_err(|invalid| refusal(invalid.line, &invalid.reason))?;
    function.remove_dead_code();
    Ok(Translation {
        function,
        inputs: units,
        outputs,
        lane_masks,
    })
}

pub(super) fn ends_function(opcode: &str) -> bool {
    matches!(
        opcode,
        "S_ENDPGM" | "SI_RETURN" | "SI_RETURN_TO_EPILOG" | "S_SETPC_B64_return"
    )
}

/// The integer type of the same shape and width.
pub(super) fn as_integers(ty: &Type) -> Type {
    ty.with_scalar(Type::Int(ty.scalar().bits()))
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The end of the message for an instruction whose operands do not fit its opcode.
pub(super) fn misfit() -> String {
    " with these operands".to_owned()
}

impl<'f> Translator<'f> {
    pub fn new(
        builder: FunctionBuilder,
        side: Side,
        body: &'f Body,
        inputs: BTreeMap<Unit, Operand>,
    ) -> Self {
        Translator {
            builder,
            side,
            body,
            virtuals: FxHashMap::default(),
            inputs,
            outputs: BTreeMap::new(),
            lane_masks: Vec::new(),
            implicit_count: 0,
            store_count: 0,
        }
    }

    pub fn instruction(&mut self, instruction: &'f Instruction) -> OrUnsupported<()> {
        let opcode = instruction.opcode.as_str();
        if ends_function(opcode) || opcode == "S_NOP" {
            let explicit = instruction
                .operands
                .iter()
                .filter_map(MirOperand::as_register);
            for register in explicit
                .chain(&instruction.implicit_uses)
                .filter(|r| !r.is_physical)
            {
                let value = self.read(register)?;
                let output = Output::Implicit(self.implicit_count);
                self.outputs.insert(output, value);
                if self.bank(register) == Some("vcc") {
                    self.lane_masks.push(output);
                }
                self.implicit_count += 1;
            }
            return Ok(());
        }
        if let ("COPY", [def], [MirOperand::Register(source)]) =
            (opcode, &instruction.defs[..], &instruction.operands[..])
        {
            let value = self.read(source)?;
            return self.write(def, value);
        }
        if opcode == "G_STORE" {
            return self.store(instruction);
        }
        if !opcode.starts_with("G_") {
            return Err(" among generic instructions".to_owned());
        }
        let types: Vec<_> = instruction
            .defs
            .iter()
            .map(|def| self.declared_type(def))
            .collect::<OrUnsupported<_>>()?;
        let results = match self.movement(instruction, &types)? {
            Some(results) => results,
            None => self.operation(instruction, &types)?,
        };
        if results.len() != types.len() {
            return Err(misfit());
        }
        instruction
            .defs
            .iter()
            .zip(results)
            .try_for_each(|(def, value)| self.write(def, value))
    }

    fn store(&mut self, instruction: &Instruction) -> OrUnsupported<()> {
        let [mut value, address] = self
            .sources(instruction)?
            .try_into()
            .map_err(|_| misfit())?;
        let stored = instruction.stored_type().ok_or_else(misfit)?;
        if stored.bits() != self.builder.ty(&value).bits() {
            value = self.resize(value, &as_integers(&stored));
        }
        self.outputs
            .insert(Output::StoreAddress(self.store_count), address);
        self.outputs
            .insert(Output::StoredValue(self.store_count), value);
        self.store_count += 1;
        Ok(())
    }

    /// A virtual register's low-level type.
    pub fn declared_type(&self, register: &Register) -> OrUnsupported<Type> {
        let known = self
            .body
            .registers
            .get(&register.name)
            .filter(|_| !register.is_physical);
        known
            .and_then(|known| known.ty.clone())
            .ok_or_else(|| format!(" of {register}, which has no type"))
    }

    /// The bank or the class of a virtual register, if it has been given one.
    pub fn bank(&self, register: &Register) -> Option<&str> {
        self.body.registers.get(&register.name)?.class.as_deref()
    }

    pub fn read(&mut self, register: &Register) -> OrUnsupported<Operand> {
        let refusal = || format!(" of {register}");
        if register.subregister.is_some() {
            return Err(refusal());
        }
        if register.is_undef {
            return Ok(self.undefined(as_integers(&self.declared_type(register)?)));
        }
        if !register.is_physical {
            let value = self.virtuals.get(register.name.as_str()).cloned();
            return value.ok_or_else(|| format!(" of {register}, which is not defined"));
        }
        let held = |unit| {
            self.outputs
                .get(&Output::Register(unit))
                .or(self.inputs.get(&unit))
                .cloned()
        };
        let units = register
            .units()
            .and_then(|units| units.into_iter().map(held).collect());
        let units: Vec<_> = units.ok_or_else(refusal)?;
        let lane = units
            .iter()
            .map(|unit| self.builder.ty(unit).scalar().bits())
            .fold(32, gcd);
        let ty = lanes_of(units.len() as u32 * 32 / lane, lane);
        Ok(self.regroup(&units, &[ty])?.remove(0))
    }

    pub fn write(&mut self, register: &'f Register, value: Operand) -> OrUnsupported<()> {
        let ty = self.builder.ty(&value);
        if let Some(units) = register.units() {
            let lane = gcd(ty.scalar().bits(), 32);
            let values = self.regroup(&[value], &vec![lanes_of(32 / lane, lane); units.len()])?;
            self.outputs
                .extend(units.into_iter().map(Output::Register).zip(values));
            return Ok(());
        }
        if register.is_physical || register.subregister.is_some() {
            return Err(format!(" to {register}"));
        }
        let wanted = as_integers(&self.declared_type(register).unwrap_or(ty.clone()));
        if wanted.bits() != ty.bits() {
            return Err(format!(
                " of {} bits to {register}, which has {}",
                ty.bits(),
                wanted.bits()
            ));
        }
        let value = self.builder.bitcast(value, wanted);
        if let Some(id) = value.as_value()
            && self.builder.function.values[id.index()].name.is_empty()
        {
            self.builder.function.values[id.index()]
                .name
                .clone_from(&register.name);
        }
        match self.virtuals.insert(&register.name, value) {
            Some(_) => Err(format!(" to {register}, which is defined twice")),
            None => Ok(()),
        }
    }

    /// Bits that may be anything.
    pub fn undefined(&mut self, ty: Type) -> Operand {
        self.contain(Constant::Undef(ty).into())
    }

    /// Keeps a target's poison or `undef` in its own bits.
    pub fn contain(&mut self, value: Operand) -> Operand {
        if self.side == Side::Target {
            self.builder.freeze(value)
        } else {
            value
        }
    }

    /// The values of an instruction's register operands.
    pub fn sources(&mut self, instruction: &Instruction) -> OrUnsupported<Vec<Operand>> {
        instruction
            .operands
            .iter()
            .filter_map(MirOperand::as_register)
            .map(|r| self.read(r))
            .collect()
    }

    /// The instructions that only rearrange bits; `None` for any other.
    fn movement(
        &mut self,
        instruction: &Instruction,
        types: &[Type],
    ) -> OrUnsupported<Option<Vec<Operand>>> {
        let types: Vec<_> = types.iter().map(as_integers).collect();
        let offset = || match instruction.operands.last() {
            Some(&MirOperand::Immediate(offset)) => u32::try_from(offset).map_err(|_| misfit()),
            _ => Err(misfit()),
        };
        let results = match (instruction.opcode.as_str(), &types[..]) {
            ("G_MERGE_VALUES" | "G_UNMERGE_VALUES" | "G_CONCAT_VECTORS" | "G_BITCAST", _) => {
                let sources = self.sources(instruction)?;
                self.regroup(&sources, &types)?
            }
            ("G_BUILD_VECTOR" | "G_BUILD_VECTOR_TRUNC", [ty]) => {
                let sources = self.sources(instruction)?.into_iter();
                let lanes: Vec<_> = sources.map(|lane| self.resize(lane, ty.scalar())).collect();
                self.regroup(&lanes, &types)?
            }
            ("G_EXTRACT" | "G_INSERT", [ty]) => {
                let (sources, offset) = (self.sources(instruction)?, offset()?);
                let width = self.common_width(&sources, &types, offset);
                let mut pieces = self.split(sources.first().ok_or_else(misfit)?, width)?;
                let inserted = sources
                    .get(1)
                    .map(|part| self.split(part, width))
                    .transpose()?;
                let (start, count) = ((offset / width) as usize, (ty.bits() / width) as usize);
                let end = start + inserted.as_ref().map_or(count, Vec::len);
                let window = pieces.get_mut(start..end).ok_or_else(misfit)?;
                match inserted {
                    Some(inserted) => window.clone_from_slice(&inserted),
                    None => pieces = window.to_vec(),
                }
                self.regroup(&pieces, &types)?
            }
            _ => return Ok(None),
        };
        Ok(Some(results))
    }

    /// The widest piece into which every lane, and the offset, divides.
    fn common_width(&self, values: &[Operand], types: &[Type], offset: u32) -> u32 {
        let all = values
            .iter()
            .map(|value| self.builder.ty(value))
            .chain(types.iter().cloned());
        all.map(|ty| ty.scalar().bits()).fold(offset, gcd).max(1)
    }

    fn split(&mut self, value: &Operand, width: u32) -> OrUnsupported<Vec<Operand>> {
        let count = self.builder.ty(value).bits() / width;
        if count > MAX_ELEMENTS {
            return Err(format!(" in more than {MAX_ELEMENTS} pieces"));
        }
        let pieces = self.builder.bitcast(value, lanes_of(count, width));
        Ok(match count {
            1 => vec![pieces],
            _ => (0..count)
                .map(|lane| self.builder.extract_element(&pieces, lane))
                .collect(),
        })
    }

    /// The bits of `values`, lowest first, as values of `types`. Going piece by piece keeps
    /// each lane's poison apart.
    pub fn regroup(&mut self, values: &[Operand], types: &[Type]) -> OrUnsupported<Vec<Operand>> {
        let given: u64 = values
            .iter()
            .map(|value| u64::from(self.builder.ty(value).bits()))
            .sum();
        let wanted: u64 = types.iter().map(|ty| u64::from(ty.bits())).sum();
        if given != wanted {
            return Err(format!(" of {given} bits to {wanted}"));
        }
        if let ([value], [ty]) = (values, types) {
            return Ok(vec![self.builder.bitcast(value, ty.clone())]);
        }
        let width = self.common_width(values, types, 0);
        let pieces = values
            .iter()
            .map(|value| self.split(value, width))
            .collect::<OrUnsupported<Vec<_>>>()?;
        let mut pieces = pieces.into_iter().flatten();
        let join = |ty: &Type| {
            let mut own: Vec<_> = pieces.by_ref().take((ty.bits() / width) as usize).collect();
            let joined = match own.len() as u32 {
                1 => own.remove(0),
                count => self.builder.gather(lanes_of(count, width), own),
            };
            self.builder.bitcast(joined, ty.clone())
        };
        Ok(types.iter().map(join).collect())
    }
}

pub(super) fn lanes_of(count: u32, width: u32) -> Type {
    if count == 1 {
        Type::Int(width)
    } else {
        Type::vector(count, Type::Int(width))
    }
}
