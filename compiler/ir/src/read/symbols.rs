//! Reading what a function refers to: globals, and the functions that it calls.

use std::sync::Arc;

use super::Read;
use super::body::read_function;
use super::cursor::Cursor;
use super::lexer::Kind;
use crate::limits::MAX_CALL_DEPTH;
use crate::{Callee, CallingConv, Function, Global, Type, ValueAttrs};

impl<'o> Cursor<'o> {
    /// A cursor of its own for another entity, so that a fault there is not the caller's.
    fn beside(&self, tokens: std::ops::Range<usize>) -> Cursor<'o> {
        Cursor::new(self.outline, tokens, self.tally)
    }

    /// The variable of this name, if all that matters of it can be represented.
    pub fn global(&self, name: &str) -> Option<Arc<Global>> {
        let tokens = self.outline.globals.get(name)?.clone();
        let mut known = self.tally.globals.borrow_mut();
        let read = || self.beside(tokens).variable(name).ok().map(Arc::new);
        known.entry(name.to_owned()).or_insert_with(read).clone()
    }

    fn variable(&mut self, name: &str) -> Read<Global> {
        let (mut linkage, mut space) = (Vec::new(), 0);
        while !matches!(self.peek().text, "global" | "constant") {
            match self.peek().text {
                "addrspace" => space = self.address_space()?,
                "alias" | "ifunc" | "thread_local" | "extern_weak" => {
                    return Err(self.unsupported("this kind of global"));
                }
                _ => linkage.push(self.take(Kind::Word, "a linkage")?.text.to_owned()),
            }
        }
        let (is_constant, ty) = (self.advance().text == "constant", self.memory_type()?);
        let is_defined = linkage.iter().all(|word| word != "external");
        let mut global = Global {
            name: name.to_owned(),
            initializer: is_defined.then(|| self.constant(&ty)).transpose()?,
            linkage,
            space,
            is_constant,
            ty,
            align: None,
            address: None,
        };
        while !self.rest.is_empty() {
            if self.eat("align") {
                global.align = Some(self.alignment()?);
            } else if self.eat("!absolute_symbol") {
                global.address = match self.metadata_integers()?[..] {
                    [start, end] if end == start.wrapping_add(1) => Some(start),
                    _ => return Err(self.unsupported("a range of addresses")),
                };
            } else {
                self.skip()?;
            }
        }
        Ok(global)
    }

    /// The definition at this position among the functions. There is none for one that is not
    /// modelled, that calls itself, or that lies too deep.
    pub fn definition(&self, position: usize) -> Option<Callee> {
        let tally = self.tally;
        if let Some(known) = tally.callees.borrow().get(&position) {
            return known.clone();
        }
        if tally.call_depth.get() >= MAX_CALL_DEPTH {
            return None;
        }
        tally.callees.borrow_mut().insert(position, None);
        tally.call_depth.update(|depth| depth + 1);
        let function = read_function(self.beside(self.outline.functions[position].tokens.clone()));
        tally.call_depth.update(|depth| depth - 1);
        let callee = function.ok().map(Callee::from);
        tally.callees.borrow_mut().insert(position, callee.clone());
        callee
    }

    /// Adds the attributes of the declaration or definition at this position to a call's
    /// `signature`. Tells whether the two have the same convention and types.
    pub fn declared(&self, position: usize, signature: &mut Function) -> Read<bool> {
        let entity = &self.outline.functions[position];
        let mut cursor = self.beside(entity.tokens.start + 1..entity.tokens.end);
        while cursor.peek().kind == Kind::Metadata {
            cursor.advance();
            cursor.skip_metadata()?;
        }
        let convention: Option<CallingConv> =
            cursor.result_prefix(&mut signature.return_attrs)?.ok();
        let mut agrees = convention == Some(signature.calling_conv)
            && cursor.result_type()? == signature.return_type;
        cursor.rest.start = entity.name + 2;
        let (mut count, mut spare) = (0, ValueAttrs::default());
        while cursor.list_continues(")", count == 0)? {
            if cursor.peek().text == "..." {
                return Ok(false);
            }
            let (ty, param) = (cursor.value_type()?, signature.params.get_mut(count));
            let expected: Option<&Type> = param
                .as_ref()
                .map(|it| &signature.values[it.value.index()].ty);
            agrees &= expected == Some(&ty);
            cursor.value_attrs(param.map_or(&mut spare, |it| &mut it.attrs))?;
            if cursor.peek().kind == Kind::Local {
                cursor.advance();
            }
            count += 1;
        }
        let own = std::mem::replace(&mut signature.attrs, cursor.function_attrs()?);
        signature.attrs.plain.extend(own.plain);
        signature.attrs.strings.extend(own.strings);
        if !cursor.promises.is_empty() {
            signature
                .attrs
                .set(crate::FunctionAttrs::LIMITS_ARGUMENTS, "");
        }
        Ok(agrees && count == signature.params.len())
    }
}
