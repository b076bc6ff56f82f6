//! A kernel with its launch.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use super::group::Group;
use super::path::Path;
use super::storage::Storage;
use crate::launch::{Launch, Plan};
use crate::{Lowered, Subject, Unsupported};

/// How many of the latest paths a group is tried on, before it gets one of its own.
const RECENT_PATHS: usize = 8;

/// Why a launch was not run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error("the timeout fired")]
    Late,
}

pub(super) fn check_time(deadline: Option<Instant>) -> Result<(), Stop> {
    match deadline {
        Some(deadline) if Instant::now() >= deadline => Err(Stop::Late),
        _ if negzero_term::work::is_over() => Err(Stop::Late),
        _ => Ok(()),
    }
}

/// A kernel, ready to be run on any contents of its buffers.
pub struct Launched<'a> {
    subject: Subject<'a>,
    pub launch: &'a Launch,
    pub(super) plan: Rc<Plan>,
    pub(super) wave_size: usize,
    recent: RefCell<Vec<Rc<Path>>>,
    pub(super) deadline: Option<Instant>,
}

impl<'a> Launched<'a> {
    /// `launch` must give each of the kernel's parameters its scalars. All work stops at `deadline`.
    pub fn new(
        subject: Subject<'a>,
        launch: &'a Launch,
        deadline: Option<Instant>,
    ) -> Result<Self, Unsupported> {
        let function = subject.function;
        let Lowered::Code {
            program,
            target,
            layout,
            ..
        } = subject.lowered
        else {
            return Err(Unsupported::new(
                "a launch of anything but machine code",
                function.line,
            ));
        };
        Ok(Launched {
            subject,
            launch,
            plan: Plan::new(function, (program, target, layout), launch)?.into(),
            wave_size: target.wave_size() as usize,
            recent: RefCell::default(),
            deadline,
        })
    }

    /// The bits of each parameter's scalars, with the addresses that the buffers were given.
    pub fn arguments(&self) -> &[Vec<u64>] {
        &self.plan.arguments
    }

    pub(super) fn line(&self) -> u32 {
        self.subject.function.line
    }

    pub(super) fn group(&self, number: u32) -> Group<'a> {
        Group {
            launch: self.launch,
            number,
            wave_size: self.wave_size,
        }
    }

    /// The path of a group that finds `storage`.
    pub(super) fn path_of(&self, group: Group, storage: &[Storage; 2]) -> Result<Rc<Path>, Stop> {
        let mut recent = self.recent.borrow_mut();
        if let Some(known) = recent.iter().rfind(|it| it.is_taken_by(group)) {
            return Ok(known.clone());
        }
        let path = Rc::new(Path::lift(&self.subject, &self.plan, group, storage)?);
        if recent.len() == RECENT_PATHS {
            recent.remove(0);
        }
        recent.push(path.clone());
        Ok(path)
    }
}
