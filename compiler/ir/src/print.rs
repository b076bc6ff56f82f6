//! Printing IR in the syntax that LLVM 15 to 22 share.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use rustc_hash::FxHashSet;

use crate::{
    BlockId, CallingConv, Constant, FastMath, FloatKind, FpClass, Function, FunctionAttrs,
    Instruction, InstructionKind, IntRange, Intrinsic, Operand, Terminator, Type, ValueAttrs,
    ValueId,
};

/// A module that defines `functions` and declares what they call. It has no triple.
///
/// An opaque instruction is printed as a call of an external function.
pub fn print_module<'f>(functions: impl IntoIterator<Item = &'f Function>) -> String {
    let (mut parts, mut declarations, mut defined) = (Vec::new(), BTreeMap::new(), Vec::new());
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
        let mut values = vec!["undefined".to_owned(); function.values.len()];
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
            values[id.index()] = name(&function.values[id.index()].name, prefix, position);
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

    /// A value's name, with `%`.
    pub fn value(&self, id: ValueId) -> String {
        format!("%{}", self.values[id.index()])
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
        text += if matches!(kind, InstructionKind::Call { .. }) {
            "call"
        } else {
            kind.opcode()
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
                let (volatile, metadata) = (volatile(is_volatile), load_metadata(attrs, ty));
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
                let rounding = match intrinsic {
                    Intrinsic::FpTruncRound(rounding) => Some(format!("metadata !\"{rounding}\"")),
                    _ => None,
                };
                // Metadata says the same as the `range` attribute, and every version reads it.
                let attrs = ValueAttrs {
                    ranges: Vec::new(),
                    ..(**return_attrs).clone()
                };
                let (attrs, args) = (value_attrs(&attrs, ty), list(args.chain(rounding)));
                let ranges = range_metadata(&return_attrs.ranges, ty);
                format!("{attrs}{ty} @{}({args}){ranges}", callee())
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
        }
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

    /// The name of what an instruction calls, and the line that declares it.
    fn declaration(&self, instruction: &Instruction) -> Option<(String, String)> {
        let name = self.callee(instruction)?;
        let mut params = list(self.operand_types(instruction));
        if let InstructionKind::Call {
            intrinsic: Intrinsic::FpTruncRound(_),
            ..
        } = instruction.kind
        {
            params += ", metadata";
        }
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
        let convention = match function.calling_conv {
            CallingConv::Default => String::new(),
            other => format!("{other} "),
        };
        let params = list(function.params.iter().map(|param| {
            let ty = function.value_type(param.value);
            format!(
                "{ty} {}{}",
                value_attrs(&param.attrs, ty),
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
            for instruction in &block.instructions {
                text += &format!("  {}\n", self.instruction(instruction));
            }
            text += &format!("  {}\n", self.terminator(&block.terminator));
        }
        text + "}\n"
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

/// Each attribute, followed by a space.
fn function_attrs(attrs: &FunctionAttrs) -> String {
    let mut text: String = attrs.plain.iter().map(|word| format!("{word} ")).collect();
    let mut metadata = String::new();
    for (key, value) in &attrs.strings {
        if key == FunctionAttrs::WORK_GROUP_SIZE {
            let sizes = list(value.split(',').map(|size| format!("i32 {size}")));
            metadata = format!("!reqd_work_group_size !{{{sizes}}} ");
        } else if value.is_empty() {
            text += &format!("{} ", quoted(key));
        } else {
            text += &format!("{}={} ", quoted(key), quoted(value));
        }
    }
    text + &metadata
}

/// Each attribute, followed by a space.
fn value_attrs(attrs: &ValueAttrs, ty: &Type) -> String {
    let switches = [
        (attrs.inreg, "inreg"),
        (attrs.zeroext, "zeroext"),
        (attrs.signext, "signext"),
        (attrs.noalias, "noalias"),
        (attrs.noundef, "noundef"),
        (attrs.nonnull, "nonnull"),
        (attrs.readonly, "readonly"),
    ];
    let mut words: Vec<_> = switches
        .iter()
        .filter(|s| s.0)
        .map(|s| s.1.to_owned())
        .collect();
    if !attrs.nofpclass.is_empty() {
        let (mut rest, mut classes) = (attrs.nofpclass.bits(), Vec::new());
        for (word, mask) in FpClass::WORDS {
            if rest & mask == mask {
                rest &= !mask;
                classes.push(word);
            }
        }
        words.push(format!("nofpclass({})", classes.join(" ")));
    }
    for range in &attrs.ranges {
        let [start, end] = bounds(range, ty);
        words.push(format!("range({} {start}, {end})", ty.scalar()));
    }
    words.extend(attrs.align.map(|align| format!("align {align}")));
    words.extend(
        attrs
            .dereferenceable
            .map(|bytes| format!("dereferenceable({bytes})")),
    );
    for (word, pointee) in [
        ("sret", &attrs.sret),
        ("byval", &attrs.byval),
        ("byref", &attrs.byref),
    ] {
        words.extend(pointee.as_ref().map(|pointee| format!("{word}({pointee})")));
    }
    words.into_iter().map(|word| word + " ").collect()
}

fn bounds(range: &IntRange, ty: &Type) -> [String; 2] {
    // `range` takes numbers, never `true` and `false`.
    [range.start, range.end]
        .map(|bound| Constant::Int(ty.scalar().bits().max(2), bound).to_string())
}

fn range_metadata(ranges: &[IntRange], ty: &Type) -> String {
    let bounds = ranges.iter().flat_map(|range| bounds(range, ty));
    let bounds = list(bounds.map(|bound| format!("{} {bound}", ty.scalar())));
    if ranges.is_empty() {
        String::new()
    } else {
        format!(", !range !{{{bounds}}}")
    }
}

fn load_metadata(attrs: &ValueAttrs, ty: &Type) -> String {
    let classes = attrs.nofpclass.bits();
    let nodes = [
        attrs.noundef.then(|| ", !noundef !{}".to_owned()),
        attrs.nonnull.then(|| ", !nonnull !{}".to_owned()),
        attrs
            .align
            .map(|align| format!(", !align !{{i64 {align}}}")),
        attrs
            .dereferenceable
            .map(|bytes| format!(", !dereferenceable !{{i64 {bytes}}}")),
        (classes != 0).then(|| format!(", !nofpclass !{{i32 {classes}}}")),
        Some(range_metadata(&attrs.ranges, ty)),
    ];
    nodes.into_iter().flatten().collect()
}

/// The constant without its type.
impl Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(1, value) => (value != 0).fmt(f),
            Self::Int(bits @ ..=64, value) => ((value << (64 - bits)) as i64 >> (64 - bits)).fmt(f),
            Self::Int(_, value) => value.fmt(f),
            Self::Float(kind, bits) => {
                let value = self.to_f64().unwrap_or(f64::NAN);
                let decimal = format!("{value:?}");
                match kind {
                    _ if value.is_finite() && decimal.len() <= 10 && !decimal.contains('e') => {
                        f.write_str(&decimal)
                    }
                    FloatKind::Half => write!(f, "0xH{bits:04X}"),
                    FloatKind::BFloat => write!(f, "0xR{bits:04X}"),
                    FloatKind::Double => write!(f, "0x{bits:016X}"),
                    // The host's conversion would quiet a signalling NaN.
                    FloatKind::Single if value.is_nan() => {
                        let wide = (bits >> 31) << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29;
                        write!(f, "0x{wide:016X}")
                    }
                    FloatKind::Single => write!(f, "0x{:016X}", value.to_bits()),
                }
            }
            Self::Null(_) => f.write_str("null"),
            Self::Undef(_) => f.write_str("undef"),
            Self::Poison(_) => f.write_str("poison"),
            Self::Aggregate(ref ty, ref members) => {
                let members = list(members.iter().map(|m| format!("{} {m}", m.ty())));
                match ty {
                    Type::Array(0, _) => f.write_str("zeroinitializer"),
                    Type::Array(..) => write!(f, "[{members}]"),
                    Type::Struct { packed: true, .. } => write!(f, "<{{ {members} }}>"),
                    Type::Struct { .. } => write!(f, "{{ {members} }}"),
                    _ => write!(f, "<{members}>"),
                }
            }
        }
    }
}
