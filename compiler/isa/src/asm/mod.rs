//! Assembly as syntax: what is written, with no claim about what it does.

mod data;
mod demangled;
mod expression;
mod fields;
mod link;
mod listing;
mod objdump;
mod object;
mod operand;
mod parse;
mod print;

pub use link::Relocation;
pub use listing::Listing;
pub use operand::{Half, Operand, OperandKind, Register, RegisterFile, SpecialRegister};
pub use parse::SyntaxError;
pub(crate) use parse::integer;

use std::collections::BTreeMap;

/// The label with which such a program starts. No assembly can spell it.
const SELECTED: &str = "; selected";

/// The code of one function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub name: String,
    pub items: Vec<Item>,
    /// The numeric fields of the kernel descriptor, empty if there is none. Keys are those of
    /// the `.amdhsa_*` directives without that prefix, or the field names of `amd_kernel_code_t`.
    /// A line of it that is refused becomes an [`ItemKind::Unreadable`] at the start of `items`.
    pub descriptor: BTreeMap<String, i64>,
}

impl Program {
    /// A program of instructions alone, numbered from line 1.
    pub fn new(name: impl Into<String>, code: impl IntoIterator<Item = Instruction>) -> Self {
        let items = code.into_iter().zip(1..).map(|(instruction, line)| Item {
            kind: ItemKind::Instruction(instruction),
            line,
        });
        Program {
            name: name.into(),
            items: items.collect(),
            descriptor: BTreeMap::new(),
        }
    }

    /// An empty program for code that is not final, and has yet to get its wait states.
    pub(crate) fn selected(name: &str) -> Self {
        let kind = ItemKind::Label(SELECTED.to_owned());
        Program {
            items: vec![Item { kind, line: 0 }],
            ..Program::new(name, [])
        }
    }

    /// Whether it was read from selected MIR.
    pub fn is_selected(&self) -> bool {
        matches!(self.items.first(), Some(Item { kind: ItemKind::Label(name), .. }) if name == SELECTED)
    }

    /// Every instruction in textual order, both halves of a dual pair included.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.items.iter().flat_map(|item| item.kind.instructions())
    }
}

/// One line of a program, or one block of inline assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Item {
    pub kind: ItemKind,
    /// Line in the source file, from 1.
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ItemKind {
    Label(String),
    Instruction(Instruction),
    /// A VOPD pair, X then Y. The mnemonics keep their `v_dual_` prefix.
    Dual(Box<[Instruction; 2]>),
    /// The trimmed lines between `;;#ASMSTART` and `;;#ASMEND`, joined by newlines.
    InlineAsm(String),
    /// `; return to shader part epilog`: a shader's results are in place here.
    ReturnToEpilog,
    /// A line that could not be read. It must be reported, never skipped.
    Unreadable {
        text: String,
        reason: String,
    },
    /// In a linked program, the start of a function that the code refers to.
    Callee(String),
    /// In a linked program, the bytes of a global that the code refers to. They are `None` if a
    /// directive among them is not understood.
    Data {
        name: String,
        bytes: Option<Vec<u8>>,
    },
}

impl ItemKind {
    /// The instructions of this item: none, one, or a pair.
    pub fn instructions(&self) -> &[Instruction] {
        match self {
            ItemKind::Instruction(instruction) => std::slice::from_ref(instruction),
            ItemKind::Dual(pair) => &pair[..],
            _ => &[],
        }
    }
}

/// The encoding that a mnemonic's suffix asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// No suffix.
    #[default]
    None,
    E32,
    E64,
    Sdwa,
    Dpp,
    E64Dpp,
}

impl Encoding {
    /// The suffix with its underscore.
    pub fn suffix(self) -> &'static str {
        match self {
            Encoding::None => "",
            Encoding::E32 => "_e32",
            Encoding::E64 => "_e64",
            Encoding::Sdwa => "_sdwa",
            Encoding::Dpp => "_dpp",
            Encoding::E64Dpp => "_e64_dpp",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// Lower case, without the encoding suffix.
    pub mnemonic: String,
    pub encoding: Encoding,
    /// In written order, destinations first.
    pub operands: Vec<Operand>,
    pub modifiers: Vec<Modifier>,
}

impl Instruction {
    /// An instruction with no modifiers. An encoding suffix on `mnemonic` is split off.
    pub fn new(mnemonic: &str, operands: impl IntoIterator<Item = Operand>) -> Self {
        use Encoding::{Dpp, E32, E64, E64Dpp, Sdwa};
        let (mnemonic, encoding) = [E64Dpp, E32, E64, Sdwa, Dpp]
            .into_iter()
            .find_map(|encoding| Some((mnemonic.strip_suffix(encoding.suffix())?, encoding)))
            .unwrap_or((mnemonic, Encoding::None));
        Instruction {
            mnemonic: mnemonic.to_owned(),
            encoding,
            operands: operands.into_iter().collect(),
            modifiers: Vec::new(),
        }
    }

    /// Appends a modifier.
    pub fn with(mut self, name: &str, value: ModifierValue) -> Self {
        let name = name.to_owned();
        self.modifiers.push(Modifier { name, value });
        self
    }

    /// The value of the modifier with this name.
    pub(crate) fn modifier(&self, name: &str) -> Option<&ModifierValue> {
        let found = self.modifiers.iter().find(|modifier| modifier.name == name);
        found.map(|modifier| &modifier.value)
    }
}

/// What follows the operands. The counters of `s_waitcnt` and the fields of `s_delay_alu` are
/// modifiers too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Modifier {
    pub name: String,
    pub value: ModifierValue,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ModifierValue {
    /// `clamp`, `glc`
    Flag,
    /// `mul:2`, `offset:4`
    Integer(i64),
    /// `dst_sel:WORD_1`, and any other value that is neither a number nor a list of numbers.
    Identifier(String),
    /// `op_sel:[0,1]`
    List(Vec<i64>),
    /// `vmcnt(0)`, `instid0(VALU_DEP_1)`: the text between the parentheses.
    Call(String),
}
