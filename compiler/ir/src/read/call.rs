//! Reading calls.

use super::Read;
use super::body::Body;
use super::instructions::{Typed, opaque};
use super::lexer::Kind;
use crate::{
    CallingConv, Function, FunctionAttrs, FunctionBuilder, FunctionCall, InstructionKind,
    Intrinsic, Operand, Type, ValueAttrs,
};

/// Calls that only inform a debugger or an optimiser.
const DROPPED: [&str; 3] = [
    "llvm.dbg.",
    "llvm.experimental.noalias.scope.decl",
    "llvm.donothing",
];

#[derive(Default)]
struct Arguments {
    values: Vec<Operand>,
    attrs: Vec<ValueAttrs>,
    /// The last token of each metadata argument.
    metadata: Vec<String>,
    has_bundles: bool,
    function_attrs: FunctionAttrs,
}

impl Body<'_> {
    /// What follows `call` and its flags; `None` if the call is dropped.
    pub fn call(&mut self, is_tail: bool) -> Read<Option<Typed>> {
        let call = self.call_with_attrs(is_tail)?;
        // An intrinsic has these attributes anyway, or is refused.
        if matches!(call, None | Some((InstructionKind::Opaque { .. }, _))) {
            self.cursor.promises.clear();
        }
        self.cursor.note_promises("a call");
        Ok(call)
    }

    fn call_with_attrs(&mut self, is_tail: bool) -> Read<Option<Typed>> {
        let mut return_attrs = Box::<ValueAttrs>::default();
        let convention = self.cursor.result_prefix(&mut return_attrs)?.ok();
        let ty = self.cursor.result_type()?;
        if self.cursor.eat("asm") {
            return Ok(Some((self.inline_asm()?, ty)));
        }
        let (name, address) = match self.cursor.peek().kind {
            Kind::Global => (self.cursor.advance().name(), None),
            // The callee's type is not written, so one that is defined later has none yet.
            Kind::Local => ("".into(), self.known_value()),
            _ => ("".into(), Some(self.operand(Type::Ptr(0))?)),
        };
        let arguments = self.arguments()?;
        if !name.starts_with("llvm.") {
            let mut signature = FunctionBuilder::new(name).function;
            (signature.return_type, signature.return_attrs) = (ty.clone(), *return_attrs);
            let call = self.function_call(signature, convention, address, arguments, is_tail);
            return Ok(Some((call, ty)));
        }
        let Arguments {
            values: args,
            attrs: mut arg_attrs,
            metadata,
            has_bundles,
            ..
        } = arguments;
        if ty == Type::Void && DROPPED.iter().any(|prefix| name.starts_with(prefix)) {
            return Ok(None);
        }
        let words = Vec::from_iter(metadata.iter().map(String::as_str));
        let intrinsic = Intrinsic::with_metadata(&name, &words).filter(|_| !has_bundles);
        let types: Vec<_> = args
            .iter()
            .map(|arg| self.function.operand_type(arg))
            .collect();
        let Some(intrinsic) = intrinsic.filter(|known| known.accepts(&ty, &types)) else {
            let what = match (has_bundles, metadata.is_empty()) {
                (true, _) => format!("call with operand bundles to @{name}"),
                (_, false) => format!("call with metadata to @{name}"),
                _ => format!("call to @{name}"),
            };
            let frees = |it: &ValueAttrs| !it.nofpclass.is_empty() || !it.ranges.is_empty();
            if arg_attrs.iter().chain([&*return_attrs]).any(frees) {
                (self.cursor).note_unmodelled(format!("an attribute on the {what}"));
            }
            return Ok(Some((opaque(what, args), ty)));
        };
        self.declared_attrs(&name, &mut return_attrs, &mut arg_attrs)?;
        Ok(Some((
            InstructionKind::Call {
                intrinsic,
                args,
                arg_attrs,
                return_attrs,
            },
            ty,
        )))
    }

    /// A call of a function, or an opaque instruction that says why it cannot be one. The
    /// `signature` has its name and its result so far.
    fn function_call(
        &mut self,
        mut signature: Function,
        convention: Option<CallingConv>,
        address: Option<Operand>,
        arguments: Arguments,
        is_tail: bool,
    ) -> InstructionKind {
        signature.calling_conv = convention.unwrap_or(CallingConv::Kernel);
        signature.attrs = arguments.function_attrs;
        if !std::mem::take(&mut self.cursor.promises).is_empty() {
            signature.attrs.set(FunctionAttrs::LIMITS_ARGUMENTS, "");
        }
        for (value, attrs) in arguments.values.iter().zip(arguments.attrs) {
            signature.add_param(self.function.operand_type(value), "", attrs);
        }
        let (outline, name) = (self.cursor.outline, signature.name.clone());
        let position = outline.function_names.get(name.as_str()).copied();
        let fits = match position {
            Some(at) => self.cursor.declared(at, &mut signature).unwrap_or(false),
            None => address.is_some() || !name.is_empty() && !outline.globals.contains_key(&*name),
        };
        let is_callable =
            signature.calling_conv != CallingConv::Kernel && !signature.calling_conv.is_shader();
        let defined = position.filter(|&at| outline.functions[at].is_definition);
        let body = defined.and_then(|at| self.cursor.definition(at));
        let operands = address.into_iter().chain(arguments.values).collect();
        let is_plain = !arguments.has_bundles && arguments.metadata.is_empty();
        if !(fits && is_callable && is_plain) || defined.is_some() && body.is_none() {
            return match name.as_str() {
                "" => opaque("indirect call", operands),
                _ => opaque(format!("call to @{name}"), operands),
            };
        }
        let call = FunctionCall {
            signature: signature.into(),
            body,
            is_tail,
        };
        InstructionKind::CallFunction { call, operands }
    }

    fn inline_asm(&mut self) -> Read<InstructionKind> {
        let mut side_effects = false;
        while self.cursor.peek().kind == Kind::Word {
            side_effects |= self.cursor.advance().text == "sideeffect";
        }
        let template = self
            .cursor
            .take(Kind::String, "assembly text")?
            .name()
            .into_owned();
        self.cursor.expect(",")?;
        let constraints = self
            .cursor
            .take(Kind::String, "constraints")?
            .name()
            .into_owned();
        let Arguments {
            values: args,
            attrs,
            has_bundles,
            ..
        } = self.arguments()?;
        if has_bundles || attrs.iter().any(|attrs| *attrs != ValueAttrs::default()) {
            (self.cursor).note_unmodelled("an attribute or a bundle on inline assembly".to_owned());
        }
        Ok(InstructionKind::InlineAsm {
            template,
            constraints,
            side_effects,
            args,
        })
    }

    /// The arguments, and the attributes and bundles after them.
    fn arguments(&mut self) -> Read<Arguments> {
        let mut arguments = Arguments::default();
        self.cursor.expect("(")?;
        while self
            .cursor
            .list_continues(")", self.cursor.previous().text == "(")?
        {
            if self.cursor.eat("metadata") {
                while !matches!(self.cursor.peek().text, "," | ")") {
                    self.cursor.skip()?;
                }
                arguments
                    .metadata
                    .push(self.cursor.previous().name().into_owned());
                continue;
            }
            let (ty, mut attrs) = (self.cursor.value_type()?, ValueAttrs::default());
            self.cursor.value_attrs(&mut attrs)?;
            arguments.values.push(self.operand(ty)?);
            arguments.attrs.push(attrs);
        }
        let mut attrs = FunctionAttrs::default();
        loop {
            let (token, next) = (self.cursor.peek(), self.cursor.peek_at(1).text);
            // Only its line tells an attribute from the opcode of the next instruction.
            let is_attribute = match token.kind {
                Kind::Hash => !token.text.starts_with("#dbg_"),
                Kind::String => next != ":",
                Kind::Word => {
                    let opcodes = [
                        "ret",
                        "br",
                        "store",
                        "call",
                        "tail",
                        "unreachable",
                        "switch",
                    ];
                    token.line == self.cursor.previous().line && !opcodes.contains(&token.text)
                }
                _ => matches!(token.text, "=" | "(" | "["),
            };
            match token.kind {
                _ if !is_attribute => break,
                Kind::Hash => {
                    self.cursor.advance();
                    self.cursor.group(token.text, &mut attrs)?;
                }
                Kind::Word | Kind::String => self.cursor.function_attr(&mut attrs)?,
                _ => {
                    arguments.has_bundles |= token.text == "[";
                    self.cursor.skip()?;
                }
            }
        }
        if let Some(name) = attrs.unknown_on_call().next() {
            (self.cursor).note_unmodelled(format!("the attribute `{name}` on a call"));
        }
        arguments.function_attrs = attrs;
        Ok(arguments)
    }

    /// Adds the attributes of the callee's declaration, if it has one. Those after the parameters
    /// do not matter, because LLVM replaces them with the intrinsic's own.
    fn declared_attrs(
        &mut self,
        name: &str,
        result: &mut ValueAttrs,
        args: &mut [ValueAttrs],
    ) -> Read<()> {
        let outline = self.cursor.outline;
        let Some(&index) = outline.function_names.get(name) else {
            return Ok(());
        };
        self.cursor
            .visit(outline.functions[index].tokens.clone(), |cursor| {
                cursor.advance();
                while cursor.peek().kind == Kind::Metadata {
                    cursor.advance();
                    cursor.skip_metadata()?;
                }
                drop(cursor.result_prefix(result)?);
                cursor.rest.start = outline.functions[index].name + 2;
                for attrs in args {
                    while cursor.eat("metadata") {
                        cursor.eat(",");
                    }
                    cursor.value_type()?;
                    cursor.value_attrs(attrs)?;
                    if cursor.peek().kind == Kind::Local {
                        cursor.advance();
                    }
                    cursor.eat(",");
                }
                Ok(())
            })
    }
}
