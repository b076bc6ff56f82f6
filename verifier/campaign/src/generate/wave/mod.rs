//! What only cases about waves have: cross-lane operations, divergence, loops and atomics.

mod atomic;
mod permute;
mod vote;

pub(super) use permute::foldable_dpp;

use super::control;
use super::table::Takes::{Bool, Number};
use super::table::What::Start;
use super::table::{Row, plain, rows};

pub(super) static ROWS: &[Row] = rows! {
    "start.lane" 900 Start(false);
    "start.wave" 100 Start(true);

    "wave.condition" 2400 plain(Number, control::condition);
    "wave.loop" 400 plain(Number, control::counted_loop);

    "wave.dpp" 3000 plain(Number, permute::dpp);
    "wave.dpp8" 400 plain(Number, permute::dpp8);
    "wave.permlane" 400 plain(Number, permute::permlane);
    "wave.swizzle" 300 plain(Number, permute::swizzle);
    "wave.bpermute" 300 plain(Number, permute::bpermute);
    "wave.readlane" 400 plain(Number, permute::read_lane);
    "wave.whole" 400 plain(Number, permute::whole_wave);

    "wave.vote" 1200 plain(Number, vote::on_comparison);
    "wave.vote-later" 1200 plain(Number, vote::under_condition);
    "wave.ballot" 1200 plain(Bool, vote::ballot);
    "wave.compare" 300 plain(Number, vote::compare);
    "wave.reduce" 150 plain(Number, vote::reduce);

    "wave.atomic" 500 plain(Number, atomic::update);
};
