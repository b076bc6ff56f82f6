//! The entry point of the IR interpreter.
//!
//! It binds the arguments and runs the blocks. The rules that concern the function as a whole come
//! last, once every access and every use of `undef` is known.

use negzero_ir::{FastMath, Function};
use negzero_term::{Graph, Term};
use rustc_hash::FxHashMap;

use super::interpreter::Interpreter;
use super::meaning::Meaning;
use super::{pointer, undef};
use crate::Unsupported;
use crate::denormal::DenormalMode;
use crate::dialect::Dialect;
use crate::freedom::Freedoms;
use crate::kernel::KernelInputs;
use crate::memory::Memory;

/// Runs `function` on `arguments`.
pub(crate) fn interpret(
    g: &Graph,
    function: &Function,
    dialect: Dialect,
    arguments: &[Vec<Term>],
    kernel: &KernelInputs,
    freedoms: Freedoms,
) -> Result<Meaning, Unsupported> {
    let meaning = Meaning {
        result: Vec::new(),
        memory: Memory::default(),
        effects: Vec::new(),
        undefined: g.bool(false),
        caveats: Vec::new(),
        overlap: g.bool(false),
        shares_undef: false,
        freedoms,
        approximations: Vec::new(),
        formats: Vec::new(),
        trace: Vec::new(),
    };
    let mut interpreter = Interpreter {
        g,
        function,
        dialect,
        denormals: DenormalMode::new(g, function),
        kernel,
        meaning,
        values: vec![None; function.values.len()],
        frame_top: pointer::FRAME_BASE,
        origins: FxHashMap::default(),
        paddings: Vec::new(),
        from_undef: Vec::new(),
        has_read_undef: false,
        guard: g.bool(true),
        line: function.line,
        flags: FastMath::empty(),
        fpmath: None,
    };
    interpreter.bind(arguments);
    interpreter.run()?;
    interpreter.restrict_accesses();
    interpreter.meaning.shares_undef = undef::is_shared(function, interpreter.from_undef);
    Ok(interpreter.meaning)
}
