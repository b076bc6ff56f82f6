//! The lanes of one work-group.

use crate::launch::Launch;

/// Work-items fill the waves in order, x fastest. The last wave may have lanes left over.
#[derive(Clone, Copy)]
pub(super) struct Group<'a> {
    pub launch: &'a Launch,
    pub number: u32,
    pub wave_size: usize,
}

impl Group<'_> {
    pub fn items(&self) -> usize {
        self.launch.items() as usize
    }

    /// Those of all its waves.
    pub fn lanes(&self) -> usize {
        self.items().next_multiple_of(self.wave_size)
    }

    /// The first lane of the wave that this one is in.
    pub fn wave_of(&self, lane: usize) -> usize {
        lane - lane % self.wave_size
    }

    /// The number within the whole launch of the work-item in a lane, or of the last for a spare lane.
    pub fn item(&self, lane: usize) -> u32 {
        self.number * self.launch.items() + lane.min(self.items() - 1) as u32
    }

    pub fn workitem_id(&self, axis: usize, lane: usize) -> u64 {
        let [width, height, _] = self.launch.workgroup.map(|it| it as usize);
        let id = match axis {
            0 => lane % width,
            1 => lane / width % height,
            _ => lane / (width * height) % self.launch.workgroup[2] as usize,
        };
        id as u64
    }

    pub fn workgroup_id(&self, axis: usize) -> u64 {
        self.launch.ids(self.item(0))[1][axis].into()
    }
}
