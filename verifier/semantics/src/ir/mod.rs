//! What an IR function means: its results and stores as terms over inputs and choices.
//!
//! A symbolic interpreter runs the function once, on unknown arguments. Each scalar is a term with
//! a poison bit. Wherever the LangRef allows several results, the term depends on a fresh choice,
//! so one run covers every allowed behaviour.

mod access;
mod amdgcn;
mod arithmetic;
mod assembly;
mod atomic;
mod buffer;
mod call;
mod contraction;
mod copy;
mod effect;
mod float;
mod flow;
mod inexact;
mod instruction;
mod integer;
mod interpreter;
mod intrinsic;
mod justify;
mod lanes;
mod lifetime;
mod meaning;
mod moves;
mod named;
mod narrow;
mod payload;
mod pointer;
mod products;
mod promise;
mod run;
mod spaces;
mod strict;
mod texel;
mod transfer;
mod undef;
mod uses;
mod value;
mod wide;

pub(crate) use justify::{Additions, additions};
pub(crate) use meaning::{Effect, EffectKind, Meaning};
pub(crate) use named::is_modelled_by_name;
pub use named::needs_whole_wave;
pub(crate) use run::{Setting, interpret};
pub(crate) use value::{Lane, regroup};
