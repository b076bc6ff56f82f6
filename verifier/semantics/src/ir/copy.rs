//! Loads into LDS, the waits for the asynchronous ones, and transposing loads.

use negzero_ir::{BufferAccess, Intrinsic, Operand, Type};
use negzero_term::Term;

use super::interpreter::Interpreter;
use super::meaning::PendingCopy;
use super::value::{Lane, Origin, Pointer, regroup};
use crate::Unsupported;
use crate::address::{Address, AddressSpace, Part};
use crate::hardware::{copy, matrix};

/// The form of an intrinsic that loads into LDS.
#[derive(Clone, Copy)]
pub(super) struct CopyForm {
    is_async: bool,
    /// For a buffer, whether it has an index.
    is_indexed: Option<bool>,
    /// The size of gfx1250's form, in which each lane has an address in LDS.
    own_size: Option<u32>,
}

pub(super) fn copy_named(name: &str) -> Option<CopyForm> {
    let words = Vec::from_iter(
        name.split('.')
            .filter(|word| !matches!(*word, "ptr" | "async")),
    );
    let (is_indexed, own_size) = match words[..] {
        [form @ ("raw" | "struct"), "buffer", "load", "lds"] => (Some(form == "struct"), None),
        ["global", "load", "lds"] | ["load", "to", "lds", "p1"] => (None, None),
        ["global", "load", "to", "lds", bits] => (
            None,
            Some(
                ["b8", "b32", "b64", "b128"]
                    .iter()
                    .zip([1, 4, 8, 16])
                    .find(|it| *it.0 == bits)?
                    .1,
            ),
        ),
        _ => return None,
    };
    Some(CopyForm {
        is_async: name.contains("async"),
        is_indexed,
        own_size,
    })
}

/// The bytes that a transposing load reads in each lane, and the lanes that exchange them.
pub(super) fn transposition_named(name: &str) -> Option<(u64, u32)> {
    let forms = [
        ("ds.read.tr16.b64", (8, 16)),
        ("ds.load.tr16.b128", (16, 8)),
    ];
    forms
        .into_iter()
        .find(|it| name.starts_with(it.0))
        .map(|it| it.1)
}

fn bytes_type(count: usize) -> Type {
    Type::vector(count as u32, Type::I8)
}

impl Interpreter<'_> {
    fn constant_argument(&mut self, operand: Option<&Operand>) -> Result<i64, Unsupported> {
        let lane = operand.map(|it| self.read(it)).transpose()?;
        let value = lane.and_then(|it| self.g.value(it[0].bits));
        value.map_or_else(
            || self.unsupported("this form of a load into LDS"),
            |it| Ok((it as i32).into()),
        )
    }

    fn store_bytes(
        &mut self,
        pointer: &Pointer,
        bytes: Vec<Lane>,
        guard: Term,
    ) -> Result<(), Unsupported> {
        let (ty, outer) = (
            bytes_type(bytes.len()),
            std::mem::replace(&mut self.guard, guard),
        );
        let stored = self
            .padded(&ty, bytes)
            .and_then(|scalars| self.store_through(pointer, &scalars, ty.store_size(), false));
        self.guard = outer;
        stored
    }

    pub(super) fn copy_to_local(
        &mut self,
        form: CopyForm,
        operands: &[Operand],
    ) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        let size = match form.own_size {
            Some(size) => size.into(),
            None => self.constant_argument(operands.get(2))?,
        };
        let offset = self.constant_argument(operands.iter().rev().nth(1))?;
        let count = form
            .is_indexed
            .map_or(5 - usize::from(form.own_size.is_some()), |it| {
                7 + usize::from(it)
            });
        if operands.len() != count
            || !matches!(size, 1 | 2 | 4 | 8 | 12 | 16)
            || self.function.operand_type(&operands[1]) != Type::Ptr(3)
        {
            return self.unsupported("this form of a load into LDS");
        }
        let (size, base) = (size as u32, self.read(&operands[1])?[0]);
        let (start, written) = match form.own_size {
            Some(_) => (base, size),
            None => {
                let base = self.uniform(base);
                (
                    Lane {
                        bits: copy::lane_address(g, self.wave, base.bits, size),
                        ..base
                    },
                    copy::written_size(size),
                )
            }
        };
        self.undefined_if(start.poison);
        let start = g.offset(start.bits, offset);
        let (outer, guard) = (
            self.guard,
            g.and(self.guard, g.not(copy::is_dropped(g, start))),
        );
        self.guard = guard;
        let loaded = self.copied_bytes(form, operands, size.into(), offset);
        self.guard = outer;
        let mut bytes = loaded?;
        bytes.resize(written as usize, Lane::defined(g, g.constant(8, 0)));
        let pointer = self.local_pointer(start, written.into());
        if !form.is_async {
            return self
                .store_bytes(&pointer, bytes, guard)
                .map(|()| Vec::new());
        }
        self.store_bytes(&pointer, vec![Lane::poison(g, 8); bytes.len()], guard)?;
        for earlier in &mut self.meaning.copies {
            earlier.followers = g.add(earlier.followers, g.zext(outer, 16));
        }
        let [marks, followers] = [g.constant(16, 0); 2];
        self.meaning.copies.push(PendingCopy {
            pointer,
            bytes,
            guard,
            marks,
            followers,
        });
        Ok(Vec::new())
    }

    fn local_pointer(&self, bits: Term, size: u64) -> Pointer {
        let address = Address {
            space: AddressSpace::Local,
            bits,
        };
        Pointer {
            parts: vec![Part::whole(self.g, address, size)],
            origin: Origin::Plain,
            align: 1,
            is_generic: false,
        }
    }

    fn copied_bytes(
        &mut self,
        form: CopyForm,
        operands: &[Operand],
        size: u64,
        offset: i64,
    ) -> Result<Vec<Lane>, Unsupported> {
        let pointer = match form.is_indexed {
            Some(is_indexed) => {
                let (index, offsets) = operands[3..].split_at(is_indexed.into());
                let access =
                    BufferAccess::load(&operands[0], index.first(), &offsets[0], &offsets[1]);
                self.buffer_pointer(&access, size, offset)?
            }
            None => {
                let Some(mut pointer) = self.pointer(&operands[0], (size, 1), false)? else {
                    return Ok(vec![Lane::poison(self.g, 8); size as usize]);
                };
                pointer
                    .parts
                    .iter_mut()
                    .for_each(|it| it.address = it.address.offset(self.g, offset));
                pointer
            }
        };
        self.load_through(&pointer, &bytes_type(size as usize), false, false)
    }

    /// `asyncmark`, or a wait for all but the last `count` marks or loads.
    pub(super) fn mark_or_wait(
        &mut self,
        intrinsic: Intrinsic,
        count: u64,
    ) -> Result<(), Unsupported> {
        let (g, here) = (self.g, self.guard);
        for mut copy in std::mem::take(&mut self.meaning.copies) {
            let count = g.constant(16, count);
            let is_done = match intrinsic {
                Intrinsic::WaitAsyncMark => g.ult(count, copy.marks),
                Intrinsic::WaitAsyncCount => g.ule(count, copy.followers),
                _ => {
                    copy.marks = g.add(copy.marks, g.zext(here, 16));
                    g.bool(false)
                }
            };
            let is_done = g.and(here, is_done);
            if g.value(is_done) != Some(0) {
                self.store_bytes(
                    &copy.pointer,
                    copy.bytes.clone(),
                    g.and(copy.guard, is_done),
                )?;
            }
            copy.guard = g.and(copy.guard, g.not(is_done));
            self.meaning
                .copies
                .extend(Some(copy).filter(|it| g.value(it.guard) != Some(0)));
        }
        Ok(())
    }

    pub(super) fn load_transposed(
        &mut self,
        (size, lanes): (u64, u32),
        operands: &[Operand],
        ty: &Type,
    ) -> Result<Option<Vec<Lane>>, Unsupported> {
        let ([pointer], true) = (operands, ty.is_vector() && ty.store_size() == size) else {
            return Ok(None);
        };
        let (g, loaded) = (self.g, self.load(pointer, ty, 1, false, false)?);
        let poison = self.in_whole_wave_of(&loaded);
        let words = Vec::from_iter(regroup(g, &loaded, 32).iter().map(|it| it.bits));
        self.as_result(&matrix::transposed(g, self.wave, &words, lanes), poison, ty)
    }
}
