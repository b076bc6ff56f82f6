//! Compiles terms in two passes: lowering picks the kernels, and allocation places their columns.

use super::program::Program;
use super::{allocate, lower};
use crate::{Graph, Term};

impl Program {
    /// Results are named by their position in `roots`.
    pub fn compile(graph: &Graph, roots: &[Term]) -> Program {
        Program::with_inputs(graph, roots, &[])
    }

    /// The terms in `inputs` are not computed, but set through `Evaluator::set_input`.
    pub(crate) fn with_inputs(graph: &Graph, roots: &[Term], inputs: &[Term]) -> Program {
        allocate::allocate(lower::lower(graph, roots, inputs))
    }
}
