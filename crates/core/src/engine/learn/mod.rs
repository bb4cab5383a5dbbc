//! Brings the state up to date with what a read, a confirmation or an observation shows.

mod catch_up;
mod in_flight;
mod incarnation;
mod landing;
mod likeness;

pub use catch_up::{CaughtUp, catch_up, tell_outside_changes};
pub use in_flight::{Awaited, awaited, has_lost_track, is_in_doubt, unseen};
pub use incarnation::{Incarnation, check_missing, check_uid, deleted, rewound, successor};
pub use landing::{change_of, fail, land};
pub use likeness::could_be_the_resource;
