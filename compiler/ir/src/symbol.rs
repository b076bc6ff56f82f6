//! What a function refers to outside itself: globals, and the functions that it calls.
//!
//! An instruction holds all that is known of its symbol, so a function can be checked, reduced and
//! printed without its module.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use crate::{Constant, Function, InstructionKind, Intrinsic, Operand, Type};

/// A global variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Global {
    /// The name, without `@`.
    pub name: String,
    /// The words before its address space, such as `internal unnamed_addr`.
    pub linkage: Vec<String>,
    /// Its address space.
    pub space: u32,
    /// Nothing may store to it.
    pub is_constant: bool,
    /// The type of what it holds.
    pub ty: Type,
    /// What it holds at first, if the module defines it.
    pub initializer: Option<Constant>,
    /// In bytes, if it is stated.
    pub align: Option<u64>,
    /// The address that `!absolute_symbol` gives it.
    pub address: Option<u64>,
}

impl Global {
    /// What it always holds, if a compiler may rely on that.
    pub fn contents(&self) -> Option<&Constant> {
        const REPLACEABLE: [&str; 4] = ["weak", "linkonce", "common", "externally_initialized"];
        let is_final = !(self.linkage.iter()).any(|word| REPLACEABLE.contains(&word.as_str()));
        (self.initializer.as_ref()).filter(|_| self.is_constant && is_final)
    }

    /// Whether the two differ at most in `unnamed_addr`, which passes infer.
    pub fn is_same_as(&self, other: &Global) -> bool {
        let plain = |global: &Global| {
            let mut global = global.clone();
            global
                .linkage
                .retain(|word| !word.ends_with("unnamed_addr"));
            global
        };
        plain(self) == plain(other)
    }

    /// Whether no other module can name it.
    pub fn is_internal(&self) -> bool {
        (self.linkage.iter()).any(|word| word == "internal" || word == "private")
    }

    /// The alignment that a compiler gives it at least.
    pub fn alignment(&self) -> u64 {
        self.align.unwrap_or_else(|| self.ty.abi_align())
    }
}

/// A function that is shared by the calls of it.
#[derive(Clone, Debug)]
pub struct Callee(Arc<Function>);

impl From<Function> for Callee {
    fn from(function: Function) -> Self {
        Self(Arc::new(function))
    }
}

impl Deref for Callee {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.0
    }
}

impl PartialEq for Callee {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

// The only float in a function that is not kept as bits is an `!fpmath` bound, which is no NaN.
impl Eq for Callee {}

impl Hash for Callee {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// A call of a function that is not an intrinsic, without its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FunctionCall {
    /// The callee as the call sees it, with the attributes of both the call and the declaration.
    /// It has no instructions. Its name is empty if the call is indirect: then the first operand
    /// is the address.
    pub signature: Callee,
    /// The definition, if the module has one.
    pub body: Option<Callee>,
    /// `tail`
    pub is_tail: bool,
}

impl FunctionCall {
    /// The address of an indirect callee, and the arguments.
    pub fn split<'a>(&self, operands: &'a [Operand]) -> (Option<&'a Operand>, &'a [Operand]) {
        match operands {
            [address, args @ ..] if self.signature.name.is_empty() => (Some(address), args),
            _ => (None, operands),
        }
    }
}

impl Function {
    /// This function, then each that it may reach through calls into a body, once.
    pub fn with_callees(&self) -> Vec<&Function> {
        let (mut found, mut next) = (vec![self], 0);
        while let Some(&function) = found.get(next) {
            for instruction in function.instructions() {
                if let InstructionKind::CallFunction { call, .. } = &instruction.kind
                    && let Some(body) = call.body.as_deref()
                    && found[1..].iter().all(|known| known.name != body.name)
                {
                    found.push(body);
                }
            }
            next += 1;
        }
        found
    }

    /// Whether it or a callee calls an intrinsic that is `wanted`.
    pub fn calls_intrinsic(&self, wanted: impl Fn(Intrinsic) -> bool) -> bool {
        let mut instructions = self
            .with_callees()
            .into_iter()
            .flat_map(Function::instructions);
        instructions.any(
            |it| matches!(it.kind, InstructionKind::Call { intrinsic, .. } if wanted(intrinsic)),
        )
    }

    /// The globals that it and its callees name, each once.
    pub fn globals(&self) -> Vec<&Global> {
        let functions = self.with_callees().into_iter();
        let named = functions.flat_map(Function::instructions);
        let mut globals = Vec::from_iter(named.filter_map(|it| match &it.kind {
            InstructionKind::Address(global) => Some(&**global),
            _ => None,
        }));
        globals.sort_by_key(|global| &global.name);
        globals.dedup_by_key(|global| &global.name);
        globals
    }

    /// This function and the bodies that it calls, each after `change`.
    pub(crate) fn changed_throughout(&self, change: &dyn Fn(&Function) -> Function) -> Function {
        fn visit(
            function: &Function,
            change: &dyn Fn(&Function) -> Function,
            done: &mut Vec<Callee>,
        ) -> Function {
            let mut function = change(function);
            for instruction in function.instructions_mut() {
                if let InstructionKind::CallFunction { call, .. } = &mut instruction.kind
                    && let Some(body) = &mut call.body
                {
                    let known = done.iter().find(|it| it.name == body.name).cloned();
                    *body = known.unwrap_or_else(|| {
                        let changed = Callee::from(visit(body, change, done));
                        done.push(changed.clone());
                        changed
                    });
                }
            }
            function
        }
        visit(self, change, &mut Vec::new())
    }
}
