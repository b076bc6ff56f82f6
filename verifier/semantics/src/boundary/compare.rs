//! Runs the machine code from its entry state, and pairs what it leaves with what the IR gives.
//!
//! At the end, the result and memory become observations. Each duty of the calling convention, such
//! as keeping callee-saved registers, becomes a caveat that blocks a proof.

use negzero_ir::{Function, InstructionKind};
use negzero_isa::convention::{Exit as Leaves, Location as Home, Resources};
use negzero_isa::{Feature, Program};
use negzero_term::{Format, Graph, Term};
use rustc_hash::FxHashMap;

use super::accesses::AccessRules;
use super::code::Code;
use super::descriptor;
use super::entry::Entry;
use super::events::Meetings;
use super::ports::Ports;
use super::stack::FLAT_SCRATCH;
use super::values::{self, Holder};
use crate::address::{Address, AddressSpace};
use crate::amdgpu::{self, Ending, Exit, Location};
use crate::caveat::Caveat;
use crate::hardware::texel::ImageForm;
use crate::ir::{Lane, Meaning};
use crate::kernel::KernelInputs;
use crate::memory::{Memory, RESULT_POINTER, STACK_POINTER};
use crate::observe::{self, Comparison};
use crate::surroundings::{Company, Surroundings};
use crate::symbols::{self, Table};
use crate::wave::Wave;
use crate::{Argument, Observation, Place, TraceEntry, Traced, Unsupported};

/// The registers that hold the return address.
const RETURN_ADDRESS: [Location; 2] = [Location::Scalar(30), Location::Scalar(31)];

pub(crate) struct Boundary<'a> {
    pub(super) g: &'a Graph,
    pub(super) wave: &'a Wave<'a>,
    pub(super) surroundings: &'a Surroundings,
    pub(super) function: &'a Function,
    pub(super) code: Code<'a>,
    pub(super) entry: Entry<'a>,
    pub(super) ports: Ports<'a>,
    pub(super) rules: AccessRules<'a>,
    pub(super) meetings: Meetings<'a>,
    /// What the code's kernel descriptor asks for, if it has one.
    pub(super) resources: Option<Resources>,
    /// The buffer descriptors of the IR.
    pub(super) descriptors: Vec<[Term; 4]>,
    pub(super) image_forms: Vec<ImageForm>,
    /// The symbol at each address that the code has made, and the one in each slot of the global
    /// offset table.
    pub(super) symbols: FxHashMap<Term, String>,
    pub(super) slots: FxHashMap<Term, Term>,
    /// What the code gives to unknown functions.
    pub(super) passed: Vec<Observation>,
    /// Where an access or a call breaks a rule of the machine, or leaves what is modelled.
    pub(super) faults: Vec<Caveat>,
}

/// The code's memory on entry. Its tables hold what the listing shows, and otherwise what the IR does.
fn initial_memory(
    g: &Graph,
    wave: &Wave,
    surroundings: &Surroundings,
    function: &Function,
    program: &Program,
) -> Result<(Memory, bool), Unsupported> {
    let (mut tables, mut is_assumed) = (Vec::new(), false);
    for global in function.globals() {
        let Some(bytes) = global.contents().and_then(Table::bytes_of) else {
            continue;
        };
        let listed = symbols::as_listed(global, bytes.clone(), program, function.line)?;
        is_assumed |= listed.is_none();
        tables.push((global, listed.unwrap_or(bytes)));
    }
    Ok((
        surroundings.memory(g, wave, tables.into_iter(), false),
        is_assumed,
    ))
}

impl<'a> Boundary<'a> {
    pub fn new(
        g: &'a Graph,
        wave: &'a Wave<'a>,
        surroundings: &'a Surroundings,
        function: &'a Function,
        code: Code<'a>,
        arguments: &[Argument],
    ) -> Result<Self, Unsupported> {
        let Code {
            program,
            target,
            layout,
            ..
        } = code;
        let dimensions = function.attrs.get("amdgpu-cluster-dims");
        if dimensions.is_some_and(|it| it != "0,0,0" && it != "1,1,1")
            && target.has(Feature::Clusters)
        {
            return Err(Unsupported::new("a launch in clusters", function.line));
        }
        let leaves = function
            .params
            .iter()
            .map(|it| function.value_type(it.value).leaf_count());
        if !layout.params.iter().map(Vec::len).eq(leaves)
            || layout.result.len() != function.return_type.leaf_count()
        {
            return Err(Unsupported::new(
                "a layout that does not fit the signature",
                function.line,
            ));
        }
        let (memory, has_unseen_tables) = initial_memory(g, wave, surroundings, function, program)?;
        let plan = surroundings.tape.as_ref().map(|it| &*it.plan);
        let mut entry = Entry::new(g, function, (target, layout, plan), arguments, memory);
        if has_unseen_tables {
            entry.assume("a constant that the listing does not show holds what the IR says");
        }
        Ok(Boundary {
            g,
            wave,
            surroundings,
            function,
            code,
            entry,
            ports: Ports::new(g, wave),
            rules: AccessRules::new(g, target),
            meetings: Meetings::new(g, wave),
            resources: Resources::of(program, target),
            descriptors: Vec::new(),
            image_forms: Vec::new(),
            symbols: FxHashMap::default(),
            slots: FxHashMap::default(),
            passed: Vec::new(),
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

    /// Runs the code, and sets what it does beside `source`.
    pub fn compare(&mut self, source: &Meaning) -> Result<Comparison, Unsupported> {
        let (
            g,
            wave,
            Code {
                program,
                target,
                layout,
                ..
            },
        ) = (self.g, self.wave, self.code);
        self.ports.expect(&source.effects);
        self.rules.expect(&source.effects);
        self.meetings.expect(&source.events);
        self.descriptors.clone_from(&source.descriptors);
        self.image_forms.clone_from(&source.image_forms);
        let mut exit = amdgpu::emulate(g, wave, program, target, self.entry.mode(), self)?;
        self.entry.memory.exchange();
        let idle_lanes = self.changes_to_idle_lanes(&exit);
        exit.registers
            .values_mut()
            .for_each(|value| *value = wave.own(*value));
        let word = |home| match home {
            Home::Register(register) => {
                let location = values::location(register);
                (exit.registers.get(&location).copied())
                    .unwrap_or_else(|| self.entry.register(location))
            }
            Home::ResultMemory(offset) | Home::Stack(offset) | Home::Kernarg(offset) => {
                let address = g.constant(32, RESULT_POINTER + u64::from(offset));
                g.join(&self.entry.memory.bits(g, Address::private(address), 4))
            }
        };
        let holder = Holder {
            g,
            wave,
            word: &word,
        };
        let result = (&self.function.return_type, &layout.result[..]);
        let (mut observations, is_of_first_lane) =
            holder.observe(result, &source.result, Place::Result);
        let mut assumptions = Vec::new();
        if is_of_first_lane {
            assumptions.push("a result in an SGPR is that of the first active lane".to_owned());
        }
        observations.append(&mut self.passed);
        let is_own = |address| self.owns(address);
        let sides = observe::Memories {
            g,
            surroundings: self.surroundings,
            source,
            other: &self.entry.memory,
            is_own: &is_own,
            line: self.function.line,
        };
        // A launch compares memory when it runs its tape.
        if self.surroundings.tape.is_none() {
            for &(number, moment) in &self.meetings.checkpoints {
                observations.extend(sides.at_event(number, moment)?);
            }
            observations.extend(sides.at_end()?);
        }
        self.entry.memory.check_limit(self.function.line)?;
        let mode = source.mode.applied_to(g, self.entry.mode());
        if source.mode.written != 0 && layout.exit != Leaves::EndProgram {
            let [expected, actual] = [source.mode.bits, exit.mode]
                .map(|it| Lane::defined(g, g.and(it, g.constant(32, source.mode.written.into()))));
            observations.push(observe::observation(
                Place::Sink {
                    line: source.mode.line,
                },
                None,
                expected,
                actual,
            ));
        }
        let mut caveats = self.convention_violations(&exit, mode);
        if let Some(resources) = &self.resources {
            let local_size = self.surroundings.symbols.local_size;
            caveats.extend(descriptor::caveats(
                g,
                resources,
                self.function,
                self.code,
                &exit,
                local_size,
            ));
        }
        let uncertain_layout = layout.doubt.as_deref();
        caveats.extend(uncertain_layout.map(|why| Caveat::blocks_all_counterexamples(g, why)));
        caveats.extend(self.stack_in_local_memory());
        self.ports.finish(&mut observations, &mut caveats);
        (self.meetings).finish(self.surroundings.company, &mut observations, &mut caveats);
        caveats.extend(exit.caveats);
        caveats.append(&mut self.faults);
        caveats.extend(idle_lanes);
        let lists = [
            &layout.assumptions,
            &self.entry.assumptions,
            &exit.assumptions,
        ];
        assumptions.extend(lists.into_iter().flatten().cloned());
        Ok(Comparison {
            observations,
            caveats,
            impossible: g.or(
                self.entry.impossible,
                self.entry.contradicts_mode(self.function),
            ),
            assumptions,
            trace: exit.trace.iter().flat_map(|step| traced(g, step)).collect(),
        })
    }

    /// LLVM may move a kernel's `alloca` to LDS, where it keeps the lanes apart by the sizes in the
    /// dispatch packet. Those are not the sizes of a given group.
    fn stack_in_local_memory(&self) -> Option<Caveat> {
        let functions = self.function.with_callees().into_iter();
        let may_have_moved = self.surroundings.company == Company::Lockstep
            && self.surroundings.is_kernel
            && (functions.flat_map(Function::instructions))
                .any(|it| matches!(it.kind, InstructionKind::Alloca { .. }))
            && self
                .entry
                .memory
                .written()
                .any(|it| it.space == AddressSpace::Local);
        may_have_moved.then(|| {
            Caveat::blocks_all_counterexamples(self.g, "an `alloca` may have been moved to LDS")
        })
    }

    /// Whether the code may leave anything at this private address.
    pub(super) fn owns(&self, address: Term) -> Term {
        let g = self.g;
        // Whatever is not a callable function has all of private memory to itself.
        if self.code.layout.exit != Leaves::Return {
            return g.bool(true);
        }
        let result_size = match self.code.layout.result_pointer {
            Some(_) => self.function.return_type.alloc_size(),
            None => 0,
        };
        let in_result = g.offset(address, -(RESULT_POINTER as i64));
        g.or(
            g.ule(g.constant(32, STACK_POINTER), address),
            g.ult(in_result, g.constant(32, result_size)),
        )
    }

    /// Where a callee does not keep a VGPR in the lanes that its caller has switched off.
    fn changes_to_idle_lanes(&self, exit: &Exit) -> Vec<Caveat> {
        let (g, wave) = (self.g, self.wave);
        let idle = g.not(wave.entered);
        let kept = (exit.registers.iter())
            .filter(|(at, _)| at.is_per_lane() && self.code.layout.exit == Leaves::Return);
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

    /// The conditions under which the code does not leave as the convention demands.
    fn convention_violations(&self, exit: &Exit, mode: Term) -> Vec<Caveat> {
        let g = self.g;
        let goes_astray = match (exit.ending, self.code.layout.exit) {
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
        if self.code.layout.exit != Leaves::EndProgram {
            broken.push(Caveat::blocks_proof(
                self.wave.in_some_lane(g.ne(exit.active, self.wave.entered)),
                "the code returns with another EXEC",
            ));
        }
        if self.code.layout.exit == Leaves::Return {
            broken.push(Caveat::blocks_proof(
                g.ne(exit.mode, mode),
                "the code returns with another MODE",
            ));
        }
        let saved = self
            .code
            .layout
            .callee_saved
            .iter()
            .flat_map(|&run| Location::of(run));
        // The caller goes on reaching its own stack through these.
        let resource = self
            .code
            .layout
            .scratch_resource
            .into_iter()
            .flat_map(Location::of);
        let reserved =
            (resource.chain(FLAT_SCRATCH)).filter(|_| self.code.layout.exit == Leaves::Return);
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
