//! The entry point of the IR interpreter.
//!
//! It binds the arguments and runs the blocks. The rules that concern the function as a whole come
//! last, once every access is known.

use std::collections::{BTreeMap, BTreeSet};

use negzero_ir::{FastMath, Function};
use negzero_term::{Graph, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::interpreter::Interpreter;
use super::meaning::FloatMode;
use super::meaning::Meaning;
use super::undef::Undefs;
use super::value::{Lane, Origin};
use super::{lanes, pointer};
use crate::Unsupported;
use crate::denormal::DenormalMode;
use crate::dialect::Dialect;
use crate::freedom::Freedoms;
use crate::inputs;
use crate::kernel::KernelInputs;
use crate::memory::Memory;
use crate::surroundings::Surroundings;
use crate::symbols::Table;
use crate::wave::Wave;

/// What a function runs in.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub g: &'a Graph,
    pub wave: &'a Wave<'a>,
    pub kernel: &'a KernelInputs,
    pub surroundings: &'a Surroundings,
    pub dialect: Dialect,
}

fn empty_meaning(g: &Graph, memory: Memory, freedoms: Freedoms, mode: Term) -> Meaning {
    Meaning {
        result: Vec::new(),
        memory,
        effects: Vec::new(),
        events: Vec::new(),
        descriptors: Vec::new(),
        image_forms: Vec::new(),
        typed_accesses: 0,
        undefined: g.bool(false),
        caveats: Vec::new(),
        assumptions: BTreeSet::new(),
        sees_local_addresses: false,
        has_unread_promises: false,
        calls: 0,
        overlap: g.bool(false),
        shares_undef: g.bool(false),
        undefs: Undefs::default(),
        breaches: Vec::new(),
        regions: Vec::new(),
        freedoms,
        approximations: Vec::new(),
        mode: FloatMode {
            entry: mode,
            bits: mode,
            written: 0,
            was_directed: g.bool(false),
            is_relied_on: false,
            line: 0,
        },
        copies: Vec::new(),
        formats: Vec::new(),
        trace: Vec::new(),
    }
}

/// Runs `function` on `arguments`.
pub(crate) fn interpret(
    setting: Setting,
    function: &Function,
    arguments: &[Vec<Term>],
    freedoms: Freedoms,
) -> Result<Meaning, Unsupported> {
    let (g, mut tables) = (setting.g, Vec::new());
    for global in function.globals() {
        let too_large = || {
            Unsupported::new(
                format!("a constant as large as @{}", global.name),
                function.line,
            )
        };
        if let Some(contents) = global.contents() {
            tables.push((global, Table::bytes_of(contents).ok_or_else(too_large)?));
        }
    }
    let memory =
        (setting.surroundings).memory(g, setting.wave, tables.into_iter(), !freedoms.is_target);
    let mode = inputs::mode(g, function, setting.dialect.has_ieee_bit);
    let mut interpreter =
        Interpreter::new(setting, function, empty_meaning(g, memory, freedoms, mode));
    let received = arguments.iter().zip(&function.params).enumerate();
    let received = received.map(|(position, (scalars, param))| {
        let origin = match function.value_type(param.value).is_ptr() {
            true => Origin::Parameter(position),
            false => Origin::Plain,
        };
        let lane = |&bits: &Term| Lane {
            origin,
            ..Lane::defined(g, bits)
        };
        scalars.iter().map(lane).collect()
    });
    interpreter.bind(received.collect())?;
    interpreter.meaning.result = interpreter.run()?;
    interpreter.meaning.memory.exchange();
    if setting.surroundings.tape.is_none() {
        interpreter.restrict_accesses();
    }
    interpreter.check_promises();
    (interpreter.meaning.breaches).retain(|breach| g.value(breach.possible) != Some(0));
    Ok(interpreter.meaning)
}

impl<'a> Interpreter<'a> {
    fn new(setting: Setting<'a>, function: &'a Function, meaning: Meaning) -> Self {
        let Setting {
            g,
            wave,
            kernel,
            surroundings,
            dialect,
        } = setting;
        let markers = function
            .instructions()
            .filter_map(|it| it.kind.lifetime_marker());
        let started = markers.filter_map(|(pointer, starts)| pointer.as_value().filter(|_| starts));
        Interpreter {
            g,
            wave,
            whole_wave: lanes::whole_wave_values(function),
            in_whole_wave: false,
            is_reducible: true,
            function,
            dialect,
            denormals: DenormalMode::new(g, function),
            kernel,
            surroundings,
            meaning,
            values: vec![None; function.values.len()],
            latest: FxHashMap::default(),
            frame_top: pointer::FRAME_BASE,
            origins: FxHashMap::default(),
            dot_steps: Vec::new(),
            canonicalized: FxHashMap::default(),
            paddings: Vec::new(),
            used: vec![false; function.values.len()],
            use_counts: function.use_counts(),
            started: started.collect(),
            dead: BTreeMap::new(),
            constant_pointers: FxHashSet::default(),
            stored_frames: FxHashMap::default(),
            returns: g.bool(false),
            tags: Vec::new(),
            guard: g.bool(true),
            line: function.line,
            flags: FastMath::empty(),
            fpmath: None,
            is_constrained: false,
        }
    }

    /// Runs `work` in an interpreter for `callee`, which goes on from this one's state.
    pub(super) fn within<T>(
        &mut self,
        callee: &Function,
        work: impl FnOnce(&mut Interpreter) -> T,
    ) -> T {
        let setting = Setting {
            g: self.g,
            wave: self.wave,
            kernel: self.kernel,
            surroundings: self.surroundings,
            dialect: self.dialect,
        };
        let unused = empty_meaning(
            self.g,
            Memory::default(),
            Freedoms::default(),
            self.meaning.mode.bits,
        );
        let mut inner = Interpreter::new(setting, callee, unused);
        let first_step = self.meaning.trace.len();
        inner.guard = self.guard;
        let mut hand_over = |inner: &mut Interpreter| {
            use std::mem::swap;
            swap(&mut self.meaning, &mut inner.meaning);
            swap(&mut self.frame_top, &mut inner.frame_top);
            swap(&mut self.origins, &mut inner.origins);
            swap(&mut self.dot_steps, &mut inner.dot_steps);
            swap(&mut self.canonicalized, &mut inner.canonicalized);
            swap(&mut self.paddings, &mut inner.paddings);
            swap(&mut self.dead, &mut inner.dead);
            swap(&mut self.stored_frames, &mut inner.stored_frames);
        };
        hand_over(&mut inner);
        let done = work(&mut inner);
        hand_over(&mut inner);
        // A trace names the values of the function that is checked.
        (self.meaning.trace[first_step..].iter_mut()).for_each(|step| step.value = None);
        done
    }
}
