//! An instruction's modifiers. Whoever understands one takes it, and any that is left is refused.
//!
//! So a modifier that the model does not know can never be ignored by accident.

use negzero_isa::{Instruction, Modifier, ModifierValue};

pub(super) struct Modifiers<'a> {
    left: Vec<&'a Modifier>,
}

/// A list such as `op_sel:[0,1]`.
#[derive(Clone, Copy, Default)]
pub(super) struct BitList {
    bits: u8,
    pub length: usize,
}

impl BitList {
    pub fn get(self, position: usize) -> Option<bool> {
        (position < self.length).then(|| self.bits >> position & 1 == 1)
    }

    pub fn is_set(self, position: usize) -> bool {
        self.get(position) == Some(true)
    }
}

impl<'a> Modifiers<'a> {
    pub fn of(instruction: &'a Instruction) -> Self {
        Modifiers {
            left: instruction.modifiers.iter().collect(),
        }
    }

    /// Takes the modifier of this name, if `read` understands its value.
    pub fn take<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&'a ModifierValue) -> Option<T>,
    ) -> Option<T> {
        let at = self.left.iter().position(|found| found.name == name)?;
        let value = read(&self.left[at].value)?;
        self.left.remove(at);
        Some(value)
    }

    /// Takes modifiers that change no value.
    pub fn ignore(&mut self, names: &[&str]) {
        self.left.retain(|found| !names.contains(&&*found.name));
    }

    /// Takes every modifier, for an instruction that changes no value.
    pub fn ignore_all(&mut self) {
        self.left.clear();
    }

    pub fn flag(&mut self, name: &str) -> bool {
        let read = |value: &_| (*value == ModifierValue::Flag).then_some(());
        self.take(name, read).is_some()
    }

    pub fn integer(&mut self, name: &str, allowed: impl FnOnce(i64) -> bool) -> Option<i64> {
        self.take(name, |value| match *value {
            ModifierValue::Integer(value) if allowed(value) => Some(value),
            _ => None,
        })
    }

    /// Takes a modifier whose value is one of the words of `meanings`.
    pub fn word<T: Copy>(&mut self, name: &str, meanings: &[(&str, T)]) -> Option<T> {
        self.take(name, |value| match value {
            ModifierValue::Identifier(word) => {
                let found = meanings.iter().find(|(known, _)| known == word);
                found.map(|&(_, meaning)| meaning)
            }
            _ => None,
        })
    }

    /// Takes a list of at most `longest` zeros and ones. It is empty if there is none.
    pub fn list(&mut self, name: &str, longest: usize) -> BitList {
        let list = self.take(name, |value| match value {
            ModifierValue::List(list)
                if list.len() <= longest && list.iter().all(|bit| matches!(bit, 0 | 1)) =>
            {
                Some(BitList {
                    bits: list.iter().rfold(0, |bits, &bit| bits << 1 | bit as u8),
                    length: list.len(),
                })
            }
            _ => None,
        });
        list.unwrap_or_default()
    }

    /// A modifier that nobody has taken.
    pub fn unknown(&self) -> Option<&'a Modifier> {
        self.left.first().copied()
    }
}
