//! Splits a file of assembly into functions.

use std::collections::{HashMap, HashSet};

use super::expression::Symbols;
use super::object::Image;
use super::parse::instruction_line;
use super::{Item, ItemKind, Operand, Program, RegisterFile, data, demangled, fields, objdump};

/// The functions of one assembly file.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    programs: Vec<Program>,
    positions: HashMap<String, Vec<usize>>,
    target_id: Option<String>,
    /// The bytes after each label in a data section.
    data: HashMap<String, Option<Vec<u8>>>,
    /// The text, if it has demangled labels.
    demangled: Option<String>,
}

impl Listing {
    /// Reads the output of `llc`, `clang -S` or `llvm-objdump -d`, or a bare body, which becomes
    /// a program with an empty name. A bad line becomes [`ItemKind::Unreadable`] in its function.
    pub fn read(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let mut listing = if objdump::is_listing(text) {
            Listing::of_object(text)
        } else {
            Splitter::new(text).run(text)
        };
        listing.demangled = demangled::has_labels(text).then(|| text.to_owned());
        for (position, program) in listing.programs.iter().enumerate() {
            listing
                .positions
                .entry(program.name.clone())
                .or_default()
                .push(position);
        }
        listing
    }

    fn of_object(text: &str) -> Self {
        let image = Image::read(text);
        let mut programs = objdump::read(text, &image);
        for program in &mut programs {
            if let Some(lines) = image.descriptor(text, &program.name) {
                describe(program, &lines, &Symbols::new());
            }
        }
        Listing {
            programs,
            data: image
                .data()
                .map(|(name, bytes)| (name.to_owned(), Some(bytes)))
                .collect(),
            ..Listing::default()
        }
    }

    /// If labels are demangled: the listing in which those of these functions are not.
    pub fn remangled(&self, functions: &[&str]) -> Option<Listing> {
        Some(Listing::read(&demangled::remangled(
            self.demangled.as_ref()?,
            functions,
        )))
    }

    pub fn programs(&self) -> &[Program] {
        &self.programs
    }

    /// The code of the IR function with this name, if the file holds exactly one.
    pub fn find(&self, function: &str) -> Option<&Program> {
        // LLVM drops a leading \01 from a name, and puts `.L` before a private one.
        let symbol = function.trim_start_matches('\u{1}');
        let positions = self.positions.get(symbol);
        match positions.or_else(|| self.positions.get(&format!(".L{symbol}")))?[..] {
            [position] => Some(&self.programs[position]),
            _ => None,
        }
    }

    /// `program`, with the functions and the data of this file that it refers to.
    pub fn linked(&self, program: &Program) -> Program {
        let mut program = program.clone();
        program.link(|name| {
            let data = self.data.get(name).cloned().map(|bytes| {
                let name = name.to_owned();
                let kind = ItemKind::Data { name, bytes };
                vec![Item { kind, line: 0 }]
            });
            data.or_else(|| Some(self.find(name)?.as_callee(name)))
        });
        program
    }

    /// The `.amdgcn_target` directive, such as `amdgcn-amd-amdhsa--gfx900`.
    pub fn target_id(&self) -> Option<&str> {
        self.target_id.as_deref()
    }
}

impl Program {
    /// Reads the numbered lines of one function's body, in which every label is local.
    pub fn read_body<'a>(name: &str, lines: impl IntoIterator<Item = (u32, &'a str)>) -> Self {
        let mut splitter = Splitter::default();
        splitter.begin(name.to_owned(), true);
        for (number, line) in lines {
            splitter.line(number, line);
        }
        splitter.finish().programs.swap_remove(0)
    }
}

/// Directives that put nothing into the code and do not change how it is read.
#[rustfmt::skip]
const INERT_DIRECTIVES: &[&str] = &[
    // Notes for debuggers and other tools.
    ".loc", ".file", ".ident", ".addrsig", ".addrsig_sym", ".amdhsa_code_object_version",
    // Symbols, which the code reaches through relocations.
    ".globl", ".global", ".weak", ".hidden", ".protected", ".local", ".type",
    ".amdgpu_hsa_kernel", ".amdgpu_lds",
    // One line of registers for PAL's loader, which is not read in any of its forms.
    ".amd_amdgpu_pal_metadata",
];

/// Directives that pad code with `s_nop`, unless they are given something else to pad it with.
const ALIGNMENTS: [&str; 3] = [".p2align", ".align", ".balign"];

/// How the directives start that can hide, repeat or redefine lines anywhere after them.
const STEERING_DIRECTIVES: [&str; 5] = [".if", ".macro", ".rep", ".irp", ".include"];

/// The symbols in which the assembler counts the registers that it has seen.
const REGISTER_COUNTS: [(&str, RegisterFile); 2] = [
    (".amdgcn.next_free_vgpr", RegisterFile::Vector),
    (".amdgcn.next_free_sgpr", RegisterFile::Scalar),
];

/// A run of lines that are not code.
enum Block {
    InlineAsm { line: u32, text: Vec<String> },
    Descriptor { kernel: String },
    Metadata,
}

#[derive(Default)]
struct Splitter {
    listing: Listing,
    declared_functions: HashSet<String>,
    branch_targets: HashSet<String>,
    /// The numbered lines of each kernel's descriptor.
    descriptors: HashMap<String, Vec<(u32, String)>>,
    /// Each `.set`, as the symbol and its text.
    assignments: Vec<(String, String)>,
    /// The first steering directive, which makes every function unreadable.
    steering: Option<Item>,
    block: Option<Block>,
    in_data_section: bool,
    /// The global whose bytes come next.
    global: Option<String>,
    in_function: bool,
    /// The open function has a marked end, so no plain label can start another.
    has_marked_end: bool,
}

impl Splitter {
    fn new(text: &str) -> Self {
        let mut splitter = Splitter::default();
        for line in text.lines() {
            let (head, rest) = split_head(without_comment(line));
            if let (".type", Some((name, kind))) = (head, rest.rsplit_once(',')) {
                if kind.trim() == "@function" {
                    splitter.declared_functions.insert(unquote(name));
                }
            } else if head == "s_branch" || head.starts_with("s_cbranch") {
                splitter.branch_targets.insert(rest.to_owned());
            }
        }
        splitter
    }

    fn run(mut self, text: &str) -> Listing {
        for (line, number) in text.lines().zip(1..) {
            self.line(number, line);
        }
        self.finish()
    }

    fn finish(mut self) -> Listing {
        if let Some(Block::InlineAsm { line, .. }) = self.block {
            self.push_unreadable(line, ";;#ASMSTART", "the inline assembly has no end");
        }
        let mut symbols = Symbols::new();
        for (name, text) in &self.assignments {
            let entry = symbols.entry(name);
            entry
                .and_modify(|first| *first = None)
                .or_insert(Some(text));
        }
        for program in &mut self.listing.programs {
            if let Some(lines) = self.descriptors.remove(&program.name) {
                describe(program, &lines, &symbols);
            }
            program.items.splice(0..0, self.steering.clone());
        }
        self.listing
    }

    fn begin(&mut self, name: String, has_marked_end: bool) {
        self.listing.programs.push(Program {
            name,
            ..Program::default()
        });
        (self.in_function, self.has_marked_end) = (true, has_marked_end);
    }

    fn push(&mut self, line: u32, kind: ItemKind) {
        if !self.in_function {
            self.begin(String::new(), false);
        }
        let program = self
            .listing
            .programs
            .last_mut()
            .expect("a function is open");
        program.items.push(Item { kind, line });
    }

    fn push_unreadable(&mut self, line: u32, text: &str, reason: &str) {
        self.push(line, unreadable(text, reason));
    }

    fn line(&mut self, number: u32, line: &str) {
        let line = line.trim();
        if let Some(block) = self.block.take() {
            self.block = self.continue_block(block, number, line);
            return;
        }
        if line == ";;#ASMSTART" {
            self.block = Some(Block::InlineAsm {
                line: number,
                text: Vec::new(),
            });
        } else if line == "; return to shader part epilog" {
            self.push(number, ItemKind::ReturnToEpilog);
        }
        let mut code = without_comment(line);
        while let Some((label, rest)) = split_label(code) {
            self.label(number, unquote(label));
            code = rest;
        }
        if code.starts_with('.') {
            self.directive(number, code);
        } else if !code.is_empty() && !self.in_data_section {
            self.push(number, code_item(code));
        }
    }

    fn continue_block(&mut self, block: Block, at: u32, line: &str) -> Option<Block> {
        match block {
            Block::InlineAsm { line: number, text } if line == ";;#ASMEND" => {
                self.push(number, ItemKind::InlineAsm(text.join("\n")));
                None
            }
            Block::InlineAsm {
                line: number,
                mut text,
            } => {
                text.extend(Some(line.to_owned()).filter(|line| !line.is_empty()));
                Some(Block::InlineAsm { line: number, text })
            }
            _ if line.starts_with(".end_amd") => None,
            Block::Descriptor { kernel } => {
                let text = without_comment(line);
                if !text.is_empty() {
                    let lines = self.descriptors.entry(kernel.clone()).or_default();
                    lines.push((at, text.to_owned()));
                }
                Some(Block::Descriptor { kernel })
            }
            Block::Metadata => Some(Block::Metadata),
        }
    }

    fn label(&mut self, line: u32, name: String) {
        let is_local = name.starts_with(".L")
            || name.ends_with("$local")
            || self.branch_targets.contains(&name)
            || self.in_function && self.has_marked_end;
        if self.declared_functions.contains(&name) {
            self.in_data_section = false;
            self.begin(name, true);
        } else if name.starts_with(".Lfunc_end") {
            self.in_function = false;
        } else if self.in_data_section {
            if !name.ends_with("$local") {
                let name = name.strip_prefix(".L").unwrap_or(&name);
                self.listing.data.insert(name.to_owned(), Some(Vec::new()));
                self.global = Some(name.to_owned());
            }
        } else if !is_local {
            self.begin(name, false);
        } else if self.in_function || self.branch_targets.contains(&name) {
            self.push(line, ItemKind::Label(name));
        }
    }

    fn directive(&mut self, line: u32, text: &str) {
        let (head, arguments) = split_head(text);
        if matches!(head, ".size" | ".section" | ".text" | ".data" | ".bss") {
            self.global = None;
        }
        if let Some(bytes) = (self.global.as_ref()).and_then(|it| self.listing.data.get_mut(it))
            && head != ".type"
        {
            data::append(bytes, head, arguments);
        }
        match (head, arguments) {
            (".text", _) => self.in_data_section = false,
            (".data" | ".bss" | ".rodata", _) => self.in_data_section = true,
            (".section", name) => {
                self.in_data_section = !name.trim_start_matches('"').starts_with(".text");
            }
            (".amdgcn_target" | ".amd_amdgpu_isa", id) => {
                self.listing.target_id = Some(unquote(id))
            }
            (".amdhsa_kernel", name) => {
                self.block = Some(Block::Descriptor {
                    kernel: unquote(name),
                });
            }
            (".amd_kernel_code_t", _) => {
                let kernel = self
                    .listing
                    .programs
                    .last()
                    .map(|program| program.name.clone());
                self.block = Some(Block::Descriptor {
                    kernel: kernel.unwrap_or_default(),
                });
            }
            (".amdgpu_metadata" | ".amdgpu_pal_metadata" | ".amd_amdgpu_hsa_metadata", _) => {
                self.block = Some(Block::Metadata);
            }
            (".size", _) => self.in_function = false,
            (".set", assignment) => {
                let parts = assignment.split_once(',');
                (self.assignments).extend(parts.map(|(name, text)| (unquote(name), text.into())));
            }
            (name, _)
                if STEERING_DIRECTIVES
                    .iter()
                    .any(|start| name.starts_with(start)) =>
            {
                let kind = unreadable(text, "this directive may change the code");
                self.steering.get_or_insert(Item { kind, line });
            }
            (name, arguments) => {
                let has_filler =
                    (arguments.split(',').nth(1)).is_some_and(|it| !it.trim().is_empty());
                let is_inert = INERT_DIRECTIVES.contains(&name)
                    || name.starts_with(".cfi_")
                    || ALIGNMENTS.contains(&name) && !has_filler;
                if self.in_function && !self.in_data_section && !is_inert {
                    self.push_unreadable(line, text, "this directive may change the code");
                }
            }
        }
    }
}

fn unreadable(text: &str, reason: &str) -> ItemKind {
    let (text, reason) = (text.to_owned(), reason.to_owned());
    ItemKind::Unreadable { text, reason }
}

/// Gives a kernel its descriptor. A line that is refused goes first, where every run meets it.
fn describe(program: &mut Program, lines: &[(u32, String)], symbols: &Symbols) {
    // The assembler's counts are at least this kernel's, once it has seen all of the code.
    let follows_code = (program.items.last()).is_some_and(|last| last.line < lines[0].0);
    let counts = REGISTER_COUNTS.map(|(name, file)| {
        let operands = program.instructions().flat_map(|it| &it.operands);
        let named = operands
            .filter_map(Operand::register)
            .filter(|it| it.file == file);
        let ends = named.map(|it| u32::from(it.index) + u32::from(it.count));
        (name, ends.max().unwrap_or(0).to_string())
    });
    let mut refused = Vec::new();
    for (line, text) in lines {
        let counted = |(name, _): &&(&str, String)| {
            follows_code && text.contains(name) && !symbols.contains_key(name)
        };
        let known = (counts.iter().filter(counted)).fold(text.clone(), |text, (name, count)| {
            text.replace(name, count)
        });
        if let Err(reason) = fields::read(&known, symbols, &mut program.descriptor) {
            let (kind, line) = (unreadable(text, reason), *line);
            refused.push(Item { kind, line });
        }
    }
    program.items.splice(0..0, refused);
}

/// An instruction, a dual pair, or the reason why the text is neither.
pub(super) fn code_item(text: &str) -> ItemKind {
    const LONGEST_LINE: usize = 4096;
    if text.len() > LONGEST_LINE {
        return ItemKind::Unreadable {
            text: format!("{text:.60}..."),
            reason: format!("it is longer than {LONGEST_LINE} bytes"),
        };
    }
    instruction_line(text).unwrap_or_else(|error| ItemKind::Unreadable {
        text: text.to_owned(),
        reason: error.to_string(),
    })
}

fn split_head(text: &str) -> (&str, &str) {
    let (head, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (head, rest.trim())
}

/// The bytes of a line that are outside quotes, with their positions.
fn unquoted_bytes(line: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut quoted, mut escaped) = (false, false);
    line.bytes().enumerate().filter(move |&(_, byte)| {
        let is_quote = byte == b'"' && !escaped;
        escaped = quoted && !escaped && byte == b'\\';
        quoted ^= is_quote;
        !quoted && !is_quote
    })
}

fn without_comment(line: &str) -> &str {
    let line = line.trim_start();
    let comment = unquoted_bytes(line).find(|&(at, byte)| {
        byte == b';' || byte == b'#' && at == 0 || byte == b'/' && line[at..].starts_with("//")
    });
    line[..comment.map_or(line.len(), |(at, _)| at)].trim_end()
}

fn split_label(code: &str) -> Option<(&str, &str)> {
    let (at, byte) = unquoted_bytes(code).find(|&(_, c)| c == b':' || c.is_ascii_whitespace())?;
    (byte == b':' && at > 0).then(|| (&code[..at], code[at + 1..].trim_start()))
}

fn unquote(name: &str) -> String {
    let name = name.trim();
    let Some(inner) = name
        .strip_prefix('"')
        .and_then(|name| name.strip_suffix('"'))
    else {
        return name.to_owned();
    };
    let pieces = inner
        .split("\\\\")
        .map(|piece| piece.replace("\\\"", "\"").replace("\\n", "\n"));
    pieces.collect::<Vec<_>>().join("\\")
}
