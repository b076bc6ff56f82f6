//! Inline assembly, which LLVM's tests use as a source or a sink.
//!
//! Only assembly that consists of comments is accepted. Its inputs are observed, like stored
//! values, and its outputs are unknown inputs.

use negzero_ir::{Operand, Type};

use super::interpreter::Interpreter;
use super::meaning::EffectKind;
use super::value::Lane;
use crate::types::format_of;
use crate::{Unsupported, role};

impl Interpreter<'_> {
    /// Inline assembly that is only a comment: its inputs are observed, its outputs unknown.
    pub(super) fn inline_asm(
        &mut self,
        template: &str,
        constraints: &str,
        args: &[Operand],
        ty: &Type,
    ) -> Result<Vec<Lane>, Unsupported> {
        if !template
            .lines()
            .all(|line| line.trim().is_empty() || line.trim().starts_with(';'))
        {
            return self.unsupported("inline assembly that is more than a comment");
        }
        let named: Vec<&str> = constraints
            .split(',')
            .filter(|each| !each.is_empty() && !each.starts_with('~'))
            .collect();
        if let Some(odd) = named
            .iter()
            .find(|each| !matches!(each.trim_start_matches(['=', '&']), "v" | "s" | "a"))
        {
            return self.unsupported(format!("the inline assembly constraint `{odd}`"));
        }
        let results: Vec<&Type> = match ty {
            Type::Void => Vec::new(),
            Type::Struct { fields, .. } => fields.iter().collect(),
            single => vec![single],
        };
        let (mut scalars, mut operands) = (Vec::new(), Vec::new());
        for (result, constraint) in results
            .iter()
            .zip(named.iter().chain(std::iter::repeat(&"")))
        {
            let first = scalars.len();
            for (offset, leaf) in self.layout(result)? {
                self.meaning.formats.extend(format_of(&leaf));
                let source = self.source(scalars.len(), leaf.bits());
                if !constraint.ends_with('s') {
                    role::per_lane(self.g, source.bits);
                }
                scalars.push((offset, source, format_of(&leaf)));
            }
            operands.push(first..scalars.len());
        }
        let lanes = scalars.iter().map(|scalar| scalar.1).collect();
        for arg in args {
            let first = scalars.len();
            let placed = self
                .layout(&self.function.operand_type(arg))?
                .into_iter()
                .zip(self.escaping(arg)?);
            scalars.extend(placed.map(|((offset, leaf), lane)| (offset, lane, format_of(&leaf))));
            operands.push(first..scalars.len());
        }
        self.record(
            EffectKind::Assembly {
                template: template.to_owned(),
                operands,
                outputs: results.len(),
            },
            scalars,
        );
        Ok(lanes)
    }
}
