//! Prints assembly in the syntax that `llvm-mc` reads.

use std::fmt::{self, Display, Formatter};

use super::{
    Half, Instruction, ItemKind, Modifier, ModifierValue, Operand, OperandKind, Program, Register,
};

fn write_joined<T: Display>(f: &mut Formatter<'_>, items: &[T], separator: &str) -> fmt::Result {
    for (position, item) in items.iter().enumerate() {
        write!(f, "{}{item}", if position == 0 { "" } else { separator })?;
    }
    Ok(())
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (prefix, first) = (self.file.prefix(), u32::from(self.index));
        match (self.count, self.half) {
            (1, None) => write!(f, "{prefix}{first}"),
            (_, Some(Half::Low)) => write!(f, "{prefix}{first}.l"),
            (_, Some(Half::High)) => write!(f, "{prefix}{first}.h"),
            (count, None) => write!(f, "{prefix}[{first}:{}]", first + u32::from(count) - 1),
        }
    }
}

impl Display for OperandKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(register) => write!(f, "{register}"),
            Self::Special(register) => f.write_str(register.name()),
            Self::Integer(value) if *value > 64 => write!(f, "{value:#x}"),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Off => f.write_str("off"),
            Self::Symbol(name) => f.write_str(name),
            Self::Attribute { index, channel } => {
                write!(
                    f,
                    "attr{index}.{}",
                    ["x", "y", "z", "w"][usize::from(channel & 3)]
                )
            }
            Self::Call { name, arguments } => {
                write!(f, "{name}(")?;
                write_joined(f, arguments, ", ")?;
                f.write_str(")")
            }
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kind = &self.kind;
        let is_constant = matches!(kind, OperandKind::Integer(_) | OperandKind::Float(_));
        match (self.neg, self.abs) {
            _ if self.sext => write!(f, "sext({kind})"),
            (true, true) => write!(f, "-|{kind}|"),
            (false, true) => write!(f, "|{kind}|"),
            // A minus sign before a constant would be read as part of the constant.
            (true, false) if is_constant => write!(f, "neg({kind})"),
            (true, false) => write!(f, "-{kind}"),
            (false, false) => write!(f, "{kind}"),
        }
    }
}

impl Display for Modifier {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        match &self.value {
            ModifierValue::Flag => Ok(()),
            ModifierValue::Integer(value) => write!(f, ":{value}"),
            ModifierValue::Identifier(value) => write!(f, ":{value}"),
            ModifierValue::Call(argument) => write!(f, "({argument})"),
            ModifierValue::List(values) => {
                f.write_str(":[")?;
                write_joined(f, values, ",")?;
                f.write_str("]")
            }
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.mnemonic, self.encoding.suffix())?;
        let is_export = matches!(self.mnemonic.as_str(), "exp" | "export");
        let is_address = |it: &&Operand| {
            self.mnemonic.starts_with("image_")
                && it
                    .register()
                    .is_some_and(|it| it.file == crate::RegisterFile::Vector)
        };
        let listed = self.operands.iter().skip(1).take_while(is_address).count();
        for (position, operand) in self.operands.iter().enumerate() {
            let comma = position > usize::from(is_export);
            let bracket = |at, text| {
                if listed > 1 && position == at {
                    text
                } else {
                    ""
                }
            };
            let (open, close) = (bracket(1, "["), bracket(listed, "]"));
            write!(f, "{} {open}{operand}{close}", if comma { "," } else { "" })?;
        }
        if !self.modifiers.is_empty() {
            f.write_str(" ")?;
        }
        let is_call = |modifier: &Modifier| matches!(modifier.value, ModifierValue::Call(_));
        let separator = if self.mnemonic == "s_delay_alu" && self.modifiers.iter().all(is_call) {
            " | "
        } else {
            " "
        };
        write_joined(f, &self.modifiers, separator)
    }
}

impl Display for ItemKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Label(name) => write_label(f, name),
            Self::Instruction(instruction) => write!(f, "{instruction}"),
            Self::Dual(pair) => write_joined(f, &pair[..], " :: "),
            Self::InlineAsm(text) => {
                write!(
                    f,
                    ";;#ASMSTART\n\t{}\n\t;;#ASMEND",
                    text.replace('\n', "\n\t")
                )
            }
            Self::ReturnToEpilog => f.write_str("; return to shader part epilog"),
            Self::Unreadable { text, .. } => f.write_str(text),
            Self::Callee(name) => write!(f, ".type {name},@function\n{name}:"),
            Self::Data { name, bytes } => {
                write!(f, ".section .rodata\n{name}:")?;
                match bytes {
                    Some(bytes) => bytes.iter().try_for_each(|it| write!(f, "\n.byte {it}"))?,
                    None => f.write_str("\n.long unknown")?,
                }
                f.write_str("\n.text")
            }
        }
    }
}

fn write_label(f: &mut Formatter<'_>, name: &str) -> fmt::Result {
    let is_plain = !name.starts_with(|c: char| c.is_ascii_digit())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
    if is_plain {
        return write!(f, "{name}:");
    }
    let escaped = name
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n");
    write!(f, "\"{escaped}\":")
}

/// The label and the code. The descriptor is not printed.
impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_label(f, &self.name)?;
        for item in &self.items {
            let indent = if matches!(item.kind, ItemKind::Label(_)) {
                ""
            } else {
                "\t"
            };
            write!(f, "\n{indent}{}", item.kind)?;
        }
        writeln!(f)
    }
}
