//! The bit-vector circuit by which Z3 defines a float operation.

use negzero_term::smt::{Dialect, Query};
use negzero_term::{Graph, Kind, Op, Term};
use rustc_hash::FxHashMap;
use z3::ast::{Ast, Dynamic};
use z3::{Config, Goal, Tactic};

use super::Reason;

/// An operation of the term language on words of any width.
#[derive(Debug)]
struct Operation {
    op: Op,
    width: usize,
    /// Numbers of words: first the circuit's operands, then the results of its operations.
    operands: Vec<usize>,
}

#[derive(Debug)]
pub struct Circuit {
    operations: Vec<Operation>,
    result: usize,
}

impl Circuit {
    /// The result for `operands`, where `apply` gives an operation's bits from its width and
    /// its operands' bits.
    pub fn run<B: Clone>(
        &self,
        operands: &[&[B]],
        mut apply: impl FnMut(Op, usize, &[&[B]]) -> Vec<B>,
    ) -> Vec<B> {
        let mut words: Vec<Vec<B>> = operands.iter().map(|word| word.to_vec()).collect();
        for operation in &self.operations {
            let operands: Vec<&[B]> = operation.operands.iter().map(|&at| &*words[at]).collect();
            words.push(apply(operation.op, operation.width, &operands));
        }
        words.swap_remove(self.result)
    }

    /// What Z3's `fpa2bv` makes of our encoding of `op`, for operands of these widths.
    pub fn of(op: Op, width: u32, operand_widths: &[u32]) -> Result<Circuit, Reason> {
        let graph = Graph::new();
        let variable = |&width| graph.fresh("operand", Kind::Input, width);
        let operands: Vec<Term> = operand_widths.iter().map(variable).collect();
        // Padded, because an equation between single bits would be printed as logic.
        let result = variable(&64);
        let applied = graph.zext(graph.build(op, width, &operands), 64);
        let query = Query::new(&graph, graph.eq(result, applied), Dialect::Z3);
        let names: Vec<&str> = query.unknowns.iter().map(|(_, name)| &**name).collect();

        z3::with_z3_config(&Config::new(), || {
            let mut reader = Reader {
                names: &names,
                widths: operand_widths.iter().map(|&bits| bits as usize).collect(),
                operations: Vec::new(),
                words: FxHashMap::default(),
            };
            let padded = reader.read(defining_side(&query.text, names[operands.len()])?)?;
            let result = reader.push(Op::Extract { low: 0 }, width as usize, &[padded]);
            let operations = reader.operations;
            Ok(Circuit { operations, result })
        })
    }
}

/// The other side of the query's equation for `result`, with no float left in it.
fn defining_side(query: &str, result: &str) -> Result<Dynamic, Reason> {
    let (parser, goal) = (z3::Solver::new(), Goal::new(false, false, false));
    parser.from_string(query);
    for assertion in parser.get_assertions() {
        goal.assert(&assertion);
    }
    let converted = Tactic::new("fpa2bv").apply(&goal, None);
    let goals = converted.map_err(Reason::Failed)?.list_subgoals();
    let mut formulas = goals.flat_map(|goal| goal.get_formulas());
    let side = formulas.find_map(
        |formula| match (&*formula.decl().name(), &*formula.children()) {
            ("=", [named, side] | [side, named]) if named.decl().name() == result => {
                Some(side.clone())
            }
            _ => None,
        },
    );
    side.ok_or_else(|| Reason::Failed("Z3 gave no circuit".into()))
}

struct Reader<'a> {
    names: &'a [&'a str],
    /// The width of each word so far.
    widths: Vec<usize>,
    operations: Vec<Operation>,
    words: FxHashMap<Dynamic, usize>,
}

impl Reader<'_> {
    fn push(&mut self, op: Op, width: usize, operands: &[usize]) -> usize {
        let operands = operands.to_vec();
        self.operations.push(Operation {
            op,
            width,
            operands,
        });
        self.widths.push(width);
        self.widths.len() - 1
    }

    fn read(&mut self, root: Dynamic) -> Result<usize, Reason> {
        let mut pending = vec![root.clone()];
        while let Some(ast) = pending.pop() {
            let children = ast.children();
            if let Some(missing) = children
                .iter()
                .find(|&child| !self.words.contains_key(child))
            {
                pending.extend([ast, missing.clone()]);
                continue;
            }
            let operands: Vec<usize> = children.iter().map(|child| self.words[child]).collect();
            let width = ast.as_bv().map_or(1, |word| word.get_size() as usize);
            let word = self.translate(&ast, width, &operands);
            let unknown = || Reason::Failed(format!("Z3's circuit has {}", ast.decl()));
            let word = word.ok_or_else(unknown)?;
            self.words.insert(ast, word);
        }
        Ok(self.words[&root])
    }

    fn translate(&mut self, ast: &Dynamic, width: usize, operands: &[usize]) -> Option<usize> {
        let name = ast.decl().name();
        let op = match (&*name, operands) {
            ("true" | "false", []) => return Some(self.filled(1, name == "true")),
            ("bv", []) => return self.numeral(&ast.to_string()),
            (_, []) => return self.names.iter().position(|&known| known == name),
            // A function of Z3's making, for an unspecified result that the encoding never uses.
            _ if name.starts_with("k!") => return Some(self.filled(width, false)),
            ("not" | "bvnot", [_]) => Op::Not,
            ("if", [_, _, _]) => Op::Ite,
            ("=" | "bvcomp", [_, _]) => Op::Eq,
            ("bvult", [_, _]) => Op::Ult,
            ("bvslt", [_, _]) => Op::Slt,
            ("bvsub", [_, _]) => Op::Sub,
            ("bvudiv" | "bvudiv_i", [_, _]) => Op::UDiv,
            ("bvurem" | "bvurem_i", [_, _]) => Op::URem,
            ("bvshl", [_, _]) => Op::Shl,
            ("bvlshr", [_, _]) => Op::LShr,
            ("bvashr", [_, _]) => Op::AShr,
            ("sign_extend", [_]) => Op::SignExtend,
            ("extract", [_]) => Op::Extract {
                low: lowest_bit(ast)?,
            },
            ("and" | "bvand", _) => return self.chain(Op::And, operands),
            ("or" | "bvor", _) => return self.chain(Op::Or, operands),
            ("xor" | "bvxor", _) => return self.chain(Op::Xor, operands),
            ("bvadd", _) => return self.chain(Op::Add, operands),
            ("bvmul", _) => return self.chain(Op::Mul, operands),
            ("concat", _) => return self.chain(Op::Concat, operands),
            ("bvule" | "bvsle", &[a, b]) => {
                let less = if name == "bvule" { Op::Ult } else { Op::Slt };
                let greater = self.push(less, 1, &[b, a]);
                return Some(self.push(Op::Not, 1, &[greater]));
            }
            ("bvredor" | "bvredand", &[a]) => {
                let extreme = self.filled(self.widths[a], name == "bvredand");
                let is_extreme = self.push(Op::Eq, 1, &[a, extreme]);
                let invert = self.filled(1, name == "bvredor");
                return self.chain(Op::Xor, &[is_extreme, invert]);
            }
            ("bvneg", &[a]) => {
                let zero = self.filled(width, false);
                return self.chain(Op::Sub, &[zero, a]);
            }
            ("zero_extend", &[a]) => {
                let zeros = self.filled(width - self.widths[a], false);
                return self.chain(Op::Concat, &[zeros, a]);
            }
            _ => return None,
        };
        Some(self.push(op, width, operands))
    }

    /// A binary operation over any number of words, from the left.
    fn chain(&mut self, op: Op, words: &[usize]) -> Option<usize> {
        words.iter().copied().reduce(|left, right| {
            let below = if op == Op::Concat {
                self.widths[right]
            } else {
                0
            };
            self.push(op, self.widths[left] + below, &[left, right])
        })
    }

    fn filled(&mut self, width: usize, set: bool) -> usize {
        let bit = self.push(Op::Const(set.into()), 1, &[]);
        match width {
            0 => self.push(Op::Const(0), 0, &[]),
            _ => self.push(Op::SignExtend, width, &[bit]),
        }
    }

    /// A constant as Z3 prints it: `#b` or `#x`, and every digit.
    fn numeral(&mut self, text: &str) -> Option<usize> {
        let (bits, digits) = match text.split_at_checked(2)? {
            ("#b", digits) => (1, digits),
            ("#x", digits) => (4, digits),
            _ => return None,
        };
        let piece = |digit: char| Some(self.push(Op::Const(digit.to_digit(16)?.into()), bits, &[]));
        let pieces: Vec<usize> = digits.chars().map(piece).collect::<Option<_>>()?;
        self.chain(Op::Concat, &pieces)
    }
}

/// The second index of an `extract`, which the binding does not offer.
fn lowest_bit(extract: &Dynamic) -> Option<u32> {
    let context = extract.get_ctx().get_z3_context();
    // SAFETY: `extract` keeps itself and its context alive, and is an application of `extract`,
    // whose two parameters are integers.
    let low = unsafe {
        let application = z3_sys::Z3_to_app(context, extract.get_z3_ast())?;
        let declaration = z3_sys::Z3_get_app_decl(context, application)?;
        z3_sys::Z3_get_decl_int_parameter(context, declaration, 1)
    };
    low.try_into().ok()
}
