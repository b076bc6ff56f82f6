//! The entry point of the IR interpreter.
//!
//! It binds the arguments and runs the blocks. The rules that concern the function as a whole come
//! last, once every access is known.

use std::collections::BTreeMap;

use negzero_ir::{FastMath, Function};
use negzero_term::{Graph, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::interpreter::Interpreter;
use super::meaning::Meaning;
use super::undef::Undefs;
use super::{lanes, pointer};
use crate::Unsupported;
use crate::denormal::DenormalMode;
use crate::dialect::Dialect;
use crate::freedom::Freedoms;
use crate::kernel::KernelInputs;
use crate::memory::Memory;
use crate::wave::Wave;

/// Runs `function` on `arguments`.
pub(crate) fn interpret<'a>(
    g: &'a Graph,
    wave: &'a Wave<'a>,
    function: &'a Function,
    dialect: Dialect,
    arguments: &[Vec<Term>],
    kernel: &'a KernelInputs,
    freedoms: Freedoms,
) -> Result<Meaning, Unsupported> {
    let meaning = Meaning {
        result: Vec::new(),
        memory: Memory::default(),
        effects: Vec::new(),
        undefined: g.bool(false),
        caveats: Vec::new(),
        overlap: g.bool(false),
        shares_undef: g.bool(false),
        undefs: Undefs::default(),
        breaches: Vec::new(),
        regions: Vec::new(),
        freedoms,
        approximations: Vec::new(),
        formats: Vec::new(),
        trace: Vec::new(),
    };
    let markers = function
        .instructions()
        .filter_map(|it| it.kind.lifetime_marker());
    let started = markers.filter_map(|(pointer, starts)| pointer.as_value().filter(|_| starts));
    let mut interpreter = Interpreter {
        g,
        wave,
        whole_wave: lanes::whole_wave_values(function),
        in_whole_wave: false,
        is_reducible: true,
        function,
        dialect,
        denormals: DenormalMode::new(g, function),
        kernel,
        meaning,
        values: vec![None; function.values.len()],
        frame_top: pointer::FRAME_BASE,
        origins: FxHashMap::default(),
        canonicalized: FxHashMap::default(),
        paddings: Vec::new(),
        used: vec![false; function.values.len()],
        use_counts: function.use_counts(),
        started: started.collect(),
        dead: BTreeMap::new(),
        constant_pointers: FxHashSet::default(),
        returns: g.bool(false),
        tags: Vec::new(),
        guard: g.bool(true),
        line: function.line,
        flags: FastMath::empty(),
        fpmath: None,
    };
    interpreter.bind(arguments);
    interpreter.run()?;
    interpreter.restrict_accesses();
    interpreter.check_promises();
    (interpreter.meaning.breaches).retain(|breach| g.value(breach.possible) != Some(0));
    Ok(interpreter.meaning)
}
