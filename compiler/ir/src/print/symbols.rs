//! Printing globals, and calls of functions.

use super::attributes::{function_attrs, value_attrs};
use super::{Printer, convention, identifier, list};
use crate::{Function, FunctionCall, Global, Operand};

pub(super) fn global(global: &Global) -> String {
    let linkage = global.linkage.iter().flat_map(|word| [word, " "]);
    // This word alone follows the address space.
    let (linkage, late) = (linkage.collect::<String>(), "externally_initialized ");
    let mut text = format!(
        "@{} = {}addrspace({}) {}{} {}",
        identifier(&global.name),
        linkage.replace(late, ""),
        global.space,
        if linkage.contains(late) { late } else { "" },
        if global.is_constant {
            "constant"
        } else {
            "global"
        },
        global.ty,
    );
    text.extend(global.initializer.iter().map(|it| format!(" {it}")));
    text.extend(global.align.map(|it| format!(", align {it}")));
    let range = |it: u64| format!(", !absolute_symbol !{{i32 {it}, i32 {}}}", it + 1);
    text.extend(global.address.map(range));
    text
}

/// From the convention to the attributes. `arguments` follow the parameters' types.
fn signature(function: &Function, name: &str, arguments: impl Iterator<Item = String>) -> String {
    let params = function.params.iter().zip(arguments);
    let params = list(params.map(|(param, argument)| {
        let ty = function.value_type(param.value);
        let text = format!("{ty} {}{argument}", value_attrs(&param.attrs, ty));
        text.trim_end().to_owned()
    }));
    let ty = &function.return_type;
    let (convention, attrs) = (
        convention(function),
        value_attrs(&function.return_attrs, ty),
    );
    format!("{convention}{attrs}{ty} {name}({params})")
}

/// The name of a direct callee, and the line that declares it.
pub(super) fn declaration(call: &FunctionCall) -> Option<(String, String)> {
    let callee = &call.signature;
    let name = Some(identifier(&callee.name)).filter(|_| !callee.name.is_empty())?;
    let head = signature(
        callee,
        &format!("@{name}"),
        std::iter::repeat(String::new()),
    );
    let line = format!("declare {head} {}", function_attrs(&callee.attrs));
    Some((name, format!("{}\n", line.trim_end())))
}

impl Printer<'_> {
    pub(super) fn function_call(&self, call: &FunctionCall, operands: &[Operand]) -> String {
        let (callee, (address, args)) = (&call.signature, call.split(operands));
        let name = match address {
            Some(address) => self.operand(address),
            None => format!("@{}", identifier(&callee.name)),
        };
        signature(callee, &name, args.iter().map(|it| self.operand(it)))
    }
}
