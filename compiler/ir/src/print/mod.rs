//! Printing IR in the syntax that LLVM 15 to 22 share.

mod attributes;
mod constant;
mod symbols;

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use rustc_hash::FxHashSet;

use crate::{
    Atomic, AtomicAccess, BlockId, CallingConv, Constant, FastMath, FloatKind, Function,
    Instruction, InstructionKind, Operand, Terminator, Type, ValueAttrs, ValueId,
};
use attributes::{function_attrs, load_metadata, range_metadata, value_attrs};

/// A module that defines `functions`, with all that they refer to. It has no triple.
///
/// An opaque instruction is printed as a call of an external function.
pub fn print_module<'f>(functions: impl IntoIterator<Item = &'f Function>) -> String {
    let (mut parts, mut declarations, mut defined) = (Vec::new(), BTreeMap::new(), Vec::new());
    let mut functions = Vec::from_iter(functions);
    for callee in functions
        .clone()
        .into_iter()
        .flat_map(|it| it.with_callees().split_off(1))
    {
        if functions.iter().all(|known| known.name != callee.name) {
            functions.push(callee);
        }
    }
    for function in functions {
        let printer = Printer::with_numbers(function, false);
        parts.push(printer.definition());
        declarations.extend(
            function
                .instructions()
                .filter_map(|i| printer.declaration(i)),
        );
        defined.push(identifier(&function.name));
    }
    for name in defined {
        declarations.remove(&name);
    }
    if !declarations.is_empty() {
        parts.push(declarations.into_values().collect());
    }
    parts.join("\n")
}

/// A whole module with this one function.
impl Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print_module([self]))
    }
}

/// Prints the parts of one function, each on one line, with the names of its source.
#[derive(Clone, Debug)]
pub struct Printer<'f> {
    function: &'f Function,
    values: Vec<String>,
    blocks: Vec<String>,
}

impl<'f> Printer<'f> {
    /// Gives each value and block a unique name.
    pub fn new(function: &'f Function) -> Self {
        Self::with_numbers(function, true)
    }

    /// Numbers must be consecutive before LLVM 18, so a module cannot keep them as names.
    fn with_numbers(function: &'f Function, keep_numbers: bool) -> Self {
        let mut taken = FxHashSet::default();
        let mut name = |given: &str, prefix: &str, position: usize| {
            let numbered = given.bytes().all(|byte| byte.is_ascii_digit());
            let stem = match given {
                "" => format!("{prefix}{position}"),
                _ if numbered && !keep_numbers => format!("{prefix}{given}"),
                _ => given.to_owned(),
            };
            let mut unique = stem;
            while !taken.insert(unique.clone()) {
                unique = format!("{unique}.{position}");
            }
            identifier(&unique)
        };
        let mut values = vec!["%undefined".to_owned(); function.values.len()];
        let params = function
            .params
            .iter()
            .map(|param| (param.value, "a"))
            .enumerate();
        let results = function
            .instructions()
            .filter_map(|i| Some((i.result?, "v")))
            .enumerate();
        for (position, (id, prefix)) in params.chain(results) {
            let name = name(&function.values[id.index()].name, prefix, position);
            values[id.index()] = format!("%{name}");
        }
        for instruction in function.instructions() {
            if let (InstructionKind::Address(global), Some(id)) =
                (&instruction.kind, instruction.result)
            {
                values[id.index()] = format!("@{}", identifier(&global.name));
            }
        }
        let blocks = function.blocks.iter().enumerate();
        let blocks = blocks
            .map(|(position, block)| name(&block.name, "bb", position))
            .collect();
        Self {
            function,
            values,
            blocks,
        }
    }

    /// A value's name, with `%` or `@`.
    pub fn value(&self, id: ValueId) -> String {
        self.values[id.index()].clone()
    }

    /// An operand without its type.
    pub fn operand(&self, operand: &Operand) -> String {
        match operand {
            Operand::Value(id) => self.value(*id),
            Operand::Constant(constant) => constant.to_string(),
        }
    }

    fn typed(&self, operand: &Operand) -> String {
        format!(
            "{} {}",
            self.function.operand_type(operand),
            self.operand(operand)
        )
    }

    fn label(&self, id: BlockId) -> String {
        format!("label %{}", self.blocks[id.index()])
    }

    /// An instruction.
    pub fn instruction(&self, instruction: &Instruction) -> String {
        let kind = &instruction.kind;
        let mut text = instruction
            .result
            .map_or(String::new(), |id| self.value(id) + " = ");
        text += match kind {
            InstructionKind::Address(global) => return symbols::global(global),
            InstructionKind::CallFunction { call, .. } if call.is_tail => "tail call",
            InstructionKind::Call { .. } => "call",
            _ => kind.opcode(),
        };
        let int_flags = instruction.int_flags.iter_names().map(|flag| flag.0);
        let flags: Vec<_> = match instruction.fast_math {
            all if all == FastMath::all() => int_flags.chain(["fast"]).collect(),
            some => int_flags
                .chain(some.iter_names().map(|flag| flag.0))
                .collect(),
        };
        for flag in flags {
            text = format!("{text} {}", flag.to_lowercase());
        }
        text = format!("{text} {}", self.after_flags(instruction));
        if let Some(ulps) = instruction.fpmath {
            let ulps = Constant::Float(FloatKind::Single, ulps.to_bits().into());
            text += &format!(", !fpmath !{{float {ulps}}}");
        }
        text
    }

    fn after_flags(&self, instruction: &Instruction) -> String {
        use InstructionKind::*;
        let ty = self.function.result_type(instruction);
        let operands = || {
            list(
                instruction
                    .kind
                    .operands()
                    .into_iter()
                    .map(|o| self.typed(o)),
            )
        };
        let pair = |lhs, rhs| format!("{}, {}", self.typed(lhs), self.operand(rhs));
        let volatile = |volatile: &bool| if *volatile { "volatile " } else { "" };
        let callee = || self.callee(instruction).unwrap_or_default();
        match &instruction.kind {
            Binary { lhs, rhs, .. } => pair(lhs, rhs),
            ICmp {
                predicate,
                lhs,
                rhs,
            } => format!("{predicate} {}", pair(lhs, rhs)),
            FCmp {
                predicate,
                lhs,
                rhs,
            } => format!("{predicate} {}", pair(lhs, rhs)),
            Cast { .. } => format!("{} to {ty}", operands()),
            FNeg(_) | Freeze(_) | Select { .. } => operands(),
            ExtractElement { .. } | InsertElement { .. } => operands(),
            ShuffleVector { mask, .. } => {
                let lane = |l: &Option<u32>| l.map_or("i32 poison".into(), |l| format!("i32 {l}"));
                format!(
                    "{}, <{} x i32> <{}>",
                    operands(),
                    mask.len(),
                    list(mask.iter().map(lane))
                )
            }
            ExtractValue { indices, .. } | InsertValue { indices, .. } => {
                format!("{}, {}", operands(), list(indices))
            }
            Phi(incoming) => {
                let edge = |(value, from): &(Operand, BlockId)| {
                    format!(
                        "[ {}, %{} ]",
                        self.operand(value),
                        self.blocks[from.index()]
                    )
                };
                format!("{ty} {}", list(incoming.iter().map(edge)))
            }
            Load {
                align,
                volatile: is_volatile,
                invariant,
                attrs,
                ..
            } => {
                let (volatile, mut metadata) = (volatile(is_volatile), load_metadata(attrs, ty));
                let promises = instruction.result.map(|id| self.function.promises(id));
                if let Some(bytes) = promises.and_then(|it| it.dereferenceable_or_null) {
                    metadata += &format!(", !dereferenceable_or_null !{{i64 {bytes}}}");
                }
                let invariant = if *invariant {
                    ", !invariant.load !{}"
                } else {
                    ""
                };
                format!(
                    "{volatile}{ty}, {}, align {align}{invariant}{metadata}",
                    operands()
                )
            }
            Store {
                align,
                volatile: is_volatile,
                ..
            } => {
                format!("{}{}, align {align}", volatile(is_volatile), operands())
            }
            GetElementPtr { element, .. } => format!("{element}, {}", operands()),
            Alloca {
                ty: allocated,
                align,
            } => {
                let space = if let Type::Ptr(space) = ty { *space } else { 0 };
                format!("{allocated}, align {align}, addrspace({space})")
            }
            Call {
                intrinsic,
                args,
                arg_attrs,
                return_attrs,
            } => {
                let args = args.iter().zip(arg_attrs).map(|(arg, attrs)| {
                    let ty = self.function.operand_type(arg);
                    format!("{ty} {}{}", value_attrs(attrs, &ty), self.operand(arg))
                });
                let args =
                    intrinsic.arguments(args.collect(), |word| format!("metadata !\"{word}\""));
                // Metadata says the same as the `range` attribute, and every version reads it.
                let attrs = ValueAttrs {
                    ranges: Vec::new(),
                    ..(**return_attrs).clone()
                };
                let (attrs, args) = (value_attrs(&attrs, ty), list(args));
                let ranges = range_metadata(&return_attrs.ranges, ty);
                let strict = if intrinsic.involves_mode() && self.function.is_strict() {
                    " strictfp"
                } else {
                    ""
                };
                format!("{attrs}{ty} @{}({args}){strict}{ranges}", callee())
            }
            InlineAsm {
                template,
                constraints,
                side_effects,
                ..
            } => {
                let effects = if *side_effects { "sideeffect " } else { "" };
                let (template, constraints) = (quoted(template), quoted(constraints));
                format!(
                    "{ty} asm {effects}{template}, {constraints}({})",
                    operands()
                )
            }
            Opaque { .. } => format!("{ty} @{}({})", callee(), operands()),
            Atomic { atomic, operands } => self.atomic(atomic, operands, ty),
            CallFunction { call, operands } => self.function_call(call, operands),
            Address(_) => String::new(),
        }
    }

    fn atomic(&self, atomic: &Atomic, operands: &[Operand], ty: &Type) -> String {
        let volatile = if atomic.volatile { "volatile " } else { "" };
        let typed = Vec::from_iter(operands.iter().map(|it| self.typed(it)));
        let mut order = match atomic.scope.as_str() {
            "" => atomic.ordering.to_string(),
            scope => format!("syncscope({}) {}", quoted(scope), atomic.ordering),
        };
        let head = match atomic.access {
            AtomicAccess::Fence if atomic.is_local_only => {
                return order + r#", !mmra !{!"amdgpu-synchronize-as", !"local"}"#;
            }
            AtomicAccess::Fence => return order,
            AtomicAccess::Load => format!("atomic {volatile}{ty}, {}", list(typed)),
            AtomicAccess::Store => format!("atomic {volatile}{}", list(typed.iter().rev())),
            AtomicAccess::Update(op) => format!("{volatile}{op} {}", list(typed)),
            AtomicAccess::CompareExchange { weak, failure } => {
                order += &format!(" {failure}");
                format!(
                    "{}{volatile}{}",
                    if weak { "weak " } else { "" },
                    list(typed)
                )
            }
        };
        let mut parts = vec![format!("{head} {order}"), format!("align {}", atomic.align)];
        parts.extend(atomic.hints.iter().map(|hint| format!("{hint} !{{}}")));
        if !atomic.excluded_spaces.is_empty() {
            let ranges = atomic.excluded_spaces.iter();
            let bounds = list(ranges.map(|(start, end)| format!("i32 {start}, i32 {end}")));
            parts.push(format!("!noalias.addrspace !{{{bounds}}}"));
        }
        list(parts)
    }

    fn operand_types(&self, instruction: &Instruction) -> Vec<Type> {
        instruction
            .kind
            .operands()
            .into_iter()
            .map(|o| self.function.operand_type(o))
            .collect()
    }

    fn callee(&self, instruction: &Instruction) -> Option<String> {
        match &instruction.kind {
            InstructionKind::Call { intrinsic, .. } => {
                let result = self.function.result_type(instruction);
                let mangled = intrinsic.mangled_name(result, &self.operand_types(instruction));
                Some(mangled.unwrap_or_else(|| intrinsic.name().to_owned()))
            }
            InstructionKind::Opaque { what, .. } => {
                Some(identifier(what.strip_prefix("call to @").unwrap_or(what)))
            }
            _ => None,
        }
    }

    /// The name of what an instruction refers to, and the line that declares it.
    fn declaration(&self, instruction: &Instruction) -> Option<(String, String)> {
        match &instruction.kind {
            InstructionKind::Address(global) => {
                return Some((identifier(&global.name), symbols::global(global) + "\n"));
            }
            InstructionKind::CallFunction { call, .. } => return symbols::declaration(call),
            _ => {}
        }
        let name = self.callee(instruction)?;
        let mut params =
            Vec::from_iter(self.operand_types(instruction).iter().map(Type::to_string));
        if let InstructionKind::Call { intrinsic, .. } = instruction.kind {
            params = intrinsic.arguments(params, |_| "metadata".to_owned());
        }
        let params = list(params);
        let line = format!(
            "declare {} @{name}({params})\n",
            self.function.result_type(instruction)
        );
        Some((name, line))
    }

    /// A terminator.
    pub fn terminator(&self, terminator: &Terminator) -> String {
        match terminator {
            Terminator::Ret(None) => "ret void".to_owned(),
            Terminator::Ret(Some(value)) => format!("ret {}", self.typed(value)),
            Terminator::Br(target) => format!("br {}", self.label(*target)),
            Terminator::CondBr {
                condition,
                if_true,
                if_false,
            } => {
                let (if_true, if_false) = (self.label(*if_true), self.label(*if_false));
                format!("br {}, {if_true}, {if_false}", self.typed(condition))
            }
            Terminator::Switch {
                value,
                default,
                cases,
            } => {
                let bits = self.function.operand_type(value).bits();
                let case = |&(value, target): &(u64, BlockId)| {
                    format!(
                        "i{bits} {}, {} ",
                        Constant::Int(bits, value),
                        self.label(target)
                    )
                };
                let cases: String = cases.iter().map(case).collect();
                format!(
                    "switch {}, {} [ {cases}]",
                    self.typed(value),
                    self.label(*default)
                )
            }
            Terminator::Unreachable => "unreachable".to_owned(),
        }
    }

    fn definition(&self) -> String {
        let function = self.function;
        let convention = convention(function);
        let params = list(function.params.iter().map(|param| {
            let ty = function.value_type(param.value);
            let promises = function.promised(param.value).flat_map(|word| [word, " "]);
            format!(
                "{ty} {}{}{}",
                value_attrs(&param.attrs, ty),
                promises.collect::<String>(),
                self.value(param.value)
            )
        }));
        let (ty, name) = (&function.return_type, identifier(&function.name));
        let (returned, attrs) = (
            value_attrs(&function.return_attrs, ty),
            function_attrs(&function.attrs),
        );
        let mut text = format!("define {convention}{returned}{ty} @{name}({params}) {attrs}{{\n");
        for (block, label) in function.blocks.iter().zip(&self.blocks) {
            if function.blocks.len() > 1 {
                text += &format!("{label}:\n");
            }
            let is_written = |it: &&Instruction| !matches!(it.kind, InstructionKind::Address(_));
            for instruction in block.instructions.iter().filter(is_written) {
                text += &format!("  {}\n", self.instruction(instruction));
            }
            text += &format!("  {}\n", self.terminator(&block.terminator));
        }
        text + "}\n"
    }
}

fn convention(function: &Function) -> String {
    match function.calling_conv {
        CallingConv::Default => String::new(),
        other => format!("{other} "),
    }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

fn identifier(name: &str) -> String {
    let plain = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte));
    let number = name.bytes().all(|byte| byte.is_ascii_digit());
    let bare = plain && (number || !name.starts_with(|c: char| c.is_ascii_digit()));
    if bare { name.to_owned() } else { quoted(name) }
}
