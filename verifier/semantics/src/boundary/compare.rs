//! Runs the machine code from its entry state, and pairs what it leaves with what the IR gives.
//!
//! The emulator's loads and stores come here, to be served by the kernel's arguments, a source or
//! sink, or memory. At the end, the result and memory become observations. Each duty of the calling
//! convention, such as keeping callee-saved registers, becomes a caveat that blocks a proof.

use std::collections::BTreeMap;

use negzero_ir::Function;
use negzero_isa::convention::{
    Exit as Leaves, Form, Layout, Leaf, Location as Home, Piece, Resources,
};
use negzero_isa::{Program, Target};
use negzero_term::{Format, Graph, Term};

use super::accesses::AccessRules;
use super::descriptor;
use super::entry::{self, Entry, location};
use super::ports::Ports;
use super::stack::{FLAT_SCRATCH, Stack};
use crate::address::{Address, AddressSpace};
use crate::amdgpu::{self, Access, Ending, Environment, Exit, Location, RegisterAccess};
use crate::caveat::Caveat;
use crate::ir::{Lane, Meaning};
use crate::kernel::KernelInputs;
use crate::memory::{Byte, RESULT_POINTER, STACK_POINTER};
use crate::observe::{self, Comparison, observation};
use crate::types::format_of;
use crate::wave::Wave;
use crate::{Argument, Observation, Place, TraceEntry, Traced, Unsupported};

/// The registers that hold the return address.
const RETURN_ADDRESS: [Location; 2] = [Location::Scalar(30), Location::Scalar(31)];

pub(crate) struct Boundary<'a> {
    g: &'a Graph,
    wave: &'a Wave<'a>,
    function: &'a Function,
    target: &'a Target,
    layout: &'a Layout,
    entry: Entry<'a>,
    ports: Ports<'a>,
    rules: AccessRules<'a>,
    /// What the code's kernel descriptor asks for, if it has one.
    resources: Option<Resources>,
    /// Where an access breaks a rule of the machine.
    faults: Vec<Caveat>,
}

impl<'a> Boundary<'a> {
    pub fn new(
        g: &'a Graph,
        wave: &'a Wave<'a>,
        function: &'a Function,
        target: &'a Target,
        layout: &'a Layout,
        arguments: &[Argument],
    ) -> Result<Self, Unsupported> {
        let leaves = layout.params.iter().map(Vec::len);
        if !leaves.eq(arguments.iter().map(|argument| argument.leaves.len()))
            || layout.result.len() != function.return_type.leaf_count()
        {
            return Err(Unsupported::new(
                "a layout that does not fit the signature",
                function.line,
            ));
        }
        Ok(Boundary {
            g,
            wave,
            function,
            target,
            layout,
            entry: Entry::new(g, function, target, layout, arguments),
            ports: Ports::new(g, wave),
            rules: AccessRules::new(g, target),
            resources: None,
            faults: Vec::new(),
        })
    }

    /// The arguments as the IR receives them.
    pub fn arguments(&self) -> &[Vec<Term>] {
        &self.entry.arguments
    }

    pub fn kernel(&self) -> &KernelInputs {
        &self.entry.kernel
    }

    /// Runs `program`, and sets what it does beside `source`.
    pub fn compare(
        &mut self,
        program: &Program,
        source: &Meaning,
    ) -> Result<Comparison, Unsupported> {
        let (g, target) = (self.g, self.target);
        self.ports.expect(&source.effects);
        self.rules.expect(self.function, &source.effects);
        self.resources = Resources::of(program, target);
        let (wave, mode) = (self.wave, self.entry.mode());
        let mut exit = amdgpu::emulate(g, wave, program, target, mode, self)?;
        let idle_lanes = self.changes_to_idle_lanes(&exit);
        exit.registers
            .values_mut()
            .for_each(|value| *value = wave.own(*value));
        let mut observations = Vec::new();
        for (at, (leaf, ty)) in self
            .layout
            .result
            .iter()
            .zip(self.function.return_type.leaves())
            .enumerate()
        {
            observations.extend(self.result(
                &exit.registers,
                at,
                leaf,
                format_of(&ty),
                source.result[at],
            ));
        }
        let mut assumptions = Vec::new();
        let in_sgpr = |piece: &Piece| matches!(piece.location, Home::Register(it) if !location(it).is_per_lane());
        for seen in &mut observations {
            if matches!(seen.place, Place::Result(at) if self.layout.result[at].iter().any(in_sgpr))
                && observe::in_first_lane(g, wave, seen)
            {
                assumptions =
                    vec!["a result in an SGPR is that of the first active lane".to_owned()];
            }
        }
        let is_own = |address| self.owns(address);
        observations.extend(observe::memory(
            g,
            source,
            &self.entry.memory,
            is_own,
            self.function.line,
        )?);
        self.entry.memory.check_limit(self.function.line)?;
        let mut caveats = self.convention_violations(&exit);
        if let Some(resources) = &self.resources {
            caveats.extend(descriptor::caveats(
                g,
                resources,
                self.function,
                target,
                program,
                &exit,
            ));
        }
        let uncertain_layout = self.layout.doubt.as_deref();
        caveats.extend(uncertain_layout.map(|why| Caveat::blocks_all_counterexamples(g, why)));
        self.ports.finish(&mut observations, &mut caveats);
        caveats.extend(exit.caveats);
        caveats.append(&mut self.faults);
        caveats.extend(idle_lanes);
        assumptions.extend(
            [
                &self.layout.assumptions,
                &self.entry.assumptions,
                &exit.assumptions,
            ]
            .into_iter()
            .flatten()
            .cloned(),
        );
        Ok(Comparison {
            observations,
            caveats,
            impossible: self.g.or(
                self.entry.impossible,
                self.entry.contradicts_mode(self.function),
            ),

            assumptions,
            trace: exit.trace.iter().flat_map(|step| traced(g, step)).collect(),
        })
    }

    /// Whether the code may leave anything at this private address.
    fn owns(&self, address: Term) -> Term {
        let g = self.g;
        // Whatever is not a callable function has all of private memory to itself.
        if self.layout.exit != Leaves::Return {
            return g.bool(true);
        }
        let result_size = match self.layout.result_pointer {
            Some(_) => self.function.return_type.alloc_size(),
            None => 0,
        };
        let in_result = g.offset(address, -(RESULT_POINTER as i64));
        g.or(
            g.ule(g.constant(32, STACK_POINTER), address),
            g.ult(in_result, g.constant(32, result_size)),
        )
    }

    /// One scalar of the result, and the extension above it if one is promised.
    fn result(
        &self,
        registers: &BTreeMap<Location, Term>,
        at: usize,
        leaf: &Leaf,
        format: Option<Format>,
        mut expected: Lane,
    ) -> Vec<Observation> {
        let g = self.g;
        let mut observations = Vec::new();
        let mut pieces = Vec::new();
        for piece in leaf {
            let word = match piece.location {
                Home::Register(register) => {
                    let location = location(register);
                    registers
                        .get(&location)
                        .copied()
                        .unwrap_or_else(|| self.entry.register(location))
                }
                Home::ResultMemory(offset) | Home::Stack(offset) | Home::Kernarg(offset) => {
                    let address = g.constant(32, RESULT_POINTER + u64::from(offset));
                    g.join(&self.entry.memory.bits(g, Address::private(address), 4))
                }
            };
            let bits = g.extract(word, piece.offset, piece.bits);
            pieces.push(match piece.form {
                Form::Plain => bits,
                Form::ZeroExtended | Form::SignExtended => {
                    let extended = if piece.form == Form::ZeroExtended {
                        g.zext(bits, 32)
                    } else {
                        g.sext(bits, 32)
                    };
                    observations.push(observation(
                        Place::Extension,
                        None,
                        Lane::new(extended, expected.poison),
                        Lane::defined(g, word),
                    ));
                    bits
                }
                // The caller narrows these, which quiets a NaN.
                Form::HalfAsF32 => {
                    expected.bits = g.quieted(Format::F16, expected.bits);
                    entry::converted(g, Format::F32, Format::F16, word)
                }
                Form::BfloatAsF32 => {
                    expected.bits = g.quieted(Format::BF16, expected.bits);
                    g.extract(g.quieted(Format::F32, word), piece.offset, piece.bits)
                }
            });
        }
        if !pieces.is_empty() {
            observations.insert(
                0,
                observation(
                    Place::Result(at),
                    format,
                    expected,
                    Lane::defined(g, g.join(&pieces)),
                ),
            );
        }
        observations
    }

    /// Where a callee does not keep a VGPR in the lanes that its caller has switched off.
    fn changes_to_idle_lanes(&self, exit: &Exit) -> Vec<Caveat> {
        let (g, wave) = (self.g, self.wave);
        let idle = g.not(wave.entered);
        let kept = (exit.registers.iter())
            .filter(|(at, _)| at.is_per_lane() && self.layout.exit == Leaves::Return);
        let change = |(&location, &value): (&Location, &Term)| {
            let differs = g.ne(wave.assuming(idle, value), self.entry.register(location));
            (g.value(differs) != Some(0)).then(|| {
                let reason =
                    format!("the code changes {location} in a lane that is inactive on entry");
                Caveat::blocks_proof(wave.in_some_lane(g.and(idle, differs)), reason)
            })
        };
        kept.filter_map(change).collect()
    }

    /// An access as a lane makes it that is active on entry. Only the stack may be touched by others.
    fn of_own_lane(&self, access: &Access) -> Access {
        Access {
            guard: self.wave.own(access.guard),
            ..*access
        }
    }

    /// The conditions under which the code does not leave as the convention demands.
    fn convention_violations(&self, exit: &Exit) -> Vec<Caveat> {
        let g = self.g;
        let goes_astray = match (exit.ending, self.layout.exit) {
            (Ending::Return(to), Leaves::Return) => g.ne(
                to,
                g.join(&RETURN_ADDRESS.map(|half| self.entry.register(half))),
            ),
            (Ending::EndProgram, Leaves::EndProgram) | (Ending::FallThrough, Leaves::Epilog) => {
                g.bool(false)
            }
            _ => g.bool(true),
        };
        let mut broken = vec![Caveat::blocks_proof(
            goes_astray,
            "the code does not return as its calling convention demands",
        )];
        if self.layout.exit != Leaves::EndProgram {
            broken.push(Caveat::blocks_proof(
                self.wave.in_some_lane(g.ne(exit.active, self.wave.entered)),
                "the code returns with another EXEC",
            ));
        }
        if self.layout.exit == Leaves::Return {
            broken.push(Caveat::blocks_proof(
                g.ne(exit.mode, self.entry.mode()),
                "the code returns with another MODE",
            ));
        }
        let saved = self
            .layout
            .callee_saved
            .iter()
            .flat_map(|&run| Location::of(run));
        // The caller goes on reaching its own stack through these.
        let resource = self
            .layout
            .scratch_resource
            .into_iter()
            .flat_map(Location::of);
        let reserved =
            (resource.chain(FLAT_SCRATCH)).filter(|_| self.layout.exit == Leaves::Return);
        let kept =
            (saved.map(|at| (at, "callee-saved"))).chain(reserved.map(|at| (at, "reserved")));
        for (location, duty) in kept {
            if let Some(&value) = exit.registers.get(&location) {
                broken.push(Caveat::blocks_proof(
                    g.ne(value, self.entry.register(location)),
                    format!("the code changes {location}, which is {duty}"),
                ));
            }
        }
        broken
    }

    /// Holds an access to real memory to the rules of the machine.
    fn check_access(&mut self, access: &Access, stores: bool) {
        self.entry.note_use(access);
        let stack = Stack {
            g: self.g,
            target: self.target,
            layout: self.layout,
            entry: &self.entry,
            resources: self.resources.as_ref(),
        };
        let mut faults = (access.stack_base).map_or(Vec::new(), |base| stack.faults(access, base));
        faults.extend(self.rules.faults(access, stores));
        for (condition, reason) in faults {
            self.add_fault(access, condition, reason);
        }
    }

    fn add_fault(&mut self, access: &Access, condition: Term, reason: &str) {
        let (g, condition) = (self.g, self.g.and(access.guard, condition));
        let is_new = |known: &Caveat| known.condition != condition;
        if g.value(condition) != Some(0) && self.faults.iter().all(is_new) {
            let reason = format!("{reason} (line {})", access.line);
            self.faults.push(Caveat::blocks_proof(condition, reason));
        }
    }
}

impl Environment for Boundary<'_> {
    fn initial(&mut self, location: Location) -> Term {
        self.entry.register(location)
    }

    fn may_be_generic(&self, bits: Term) -> bool {
        let space = AddressSpace::Global;
        self.rules.may_be_generic(Address { space, bits })
    }

    fn is_scratch(&mut self, descriptor: [Term; 4]) -> bool {
        // The first two words are the base, which `Stack` checks for each access.
        let expected = self
            .layout
            .scratch_resource
            .into_iter()
            .flat_map(Location::of)
            .skip(2);
        expected
            .map(|word| self.entry.register(word))
            .eq(descriptor[2..].iter().copied())
    }

    fn load(&mut self, access: &Access) -> Result<Vec<Term>, Unsupported> {
        let (of_any_lane, access) = (access.guard, &self.of_own_lane(access));
        let (g, kernel, size) = (self.g, &self.entry.kernel, access.size.into());
        if let Some(offset) = kernel.offset_of(g, access.address, access.line)? {
            let bytes = kernel.bytes(g, offset, size);
            // Compilers round a load's size up, so only where it starts is held to the limit.
            let limit = self.resources.as_ref().and_then(|it| it.kernarg_bytes);
            let is_beyond = limit.is_some_and(|limit| offset >= limit.into());
            let reason = "the code reads past the arguments that its kernel descriptor asks for";
            self.add_fault(access, g.bool(is_beyond), reason);
            return Ok(bytes);
        }
        if let Some(bytes) = self.ports.load(access)? {
            return Ok(bytes);
        }
        self.check_access(access, false);
        let guard = if access.space == AddressSpace::Private {
            of_any_lane
        } else {
            access.guard
        };
        let bytes = self.entry.memory.load_under(g, guard, access.start(), size);
        let bytes = bytes.iter().map(|byte| byte.bits).collect();
        self.entry.memory.check_limit(access.line)?;
        if access.scalar {
            return Ok(self.rules.with_stale_padding(access, bytes));
        }
        Ok(bytes)
    }

    fn store(&mut self, access: &Access, bytes: &[Term]) -> Result<(), Unsupported> {
        let (of_any_lane, access) = (access.guard, &self.of_own_lane(access));
        if self.ports.store(access, bytes)? {
            return Ok(());
        }
        let (g, wave, is_private) = (self.g, self.wave, access.space == AddressSpace::Private);
        // An idle lane has a stack frame of its own, and nothing else to write to.
        let is_stray = g.not(g.and(g.bool(is_private), self.owns(g.zext(access.address, 32))));
        let stray = wave.in_some_lane(g.all([g.not(wave.entered), of_any_lane, is_stray]));
        if g.value(stray) != Some(0) {
            let reason = format!(
                "a lane that is inactive on entry may store (line {})",
                access.line
            );
            self.faults.push(Caveat::blocks_proof(stray, reason));
        }
        (self.entry.kernel).refuse_store(self.g, access.address, access.line)?;
        self.check_access(access, true);
        self.entry.memory.store(
            self.g,
            access.start(),
            bytes.iter().map(|&bits| Byte::defined(self.g, bits)),
            if is_private {
                of_any_lane
            } else {
                access.guard
            },
        );
        Ok(())
    }

    fn inline_asm(
        &mut self,
        text: &str,
        guard: Term,
        line: u32,
        registers: &mut dyn RegisterAccess,
    ) -> Result<(), Unsupported> {
        self.ports
            .inline_asm(text, self.wave.own(guard), line, registers, &|location| {
                self.entry.register(location)
            })
    }
}

/// One step for each destination, with packed floats taken apart.
fn traced<'a>(g: &'a Graph, step: &'a amdgpu::Executed) -> impl Iterator<Item = TraceEntry> + 'a {
    step.written.iter().map(move |written| {
        let whole = g.width(written.value);
        let format = written
            .format
            .filter(|format| whole.is_multiple_of(format.width()));
        let width = format.map_or(whole, Format::width);
        let lane = |at| Traced {
            bits: g.extract(written.value, at * width, width),
            format,
            poison: g.bool(false),
        };
        TraceEntry {
            line: step.line,
            value: None,
            name: written.name.clone(),
            guard: step.guard,
            lanes: (0..whole / width).map(lane).collect(),
        }
    })
}
