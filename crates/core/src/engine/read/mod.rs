//! Lines up the documents and the state under this policy, and learns what has landed.

mod attribution;
mod carried;
mod catch_up;
mod differences;
mod effect;
mod in_flight;
mod incarnation;
mod inputs;
mod keeping;
mod landing;
mod likeness;
mod line_up;
mod overrides;
mod pins;
mod reading;
mod reshape;
mod tree;
mod variables;
mod view;

pub use attribution::outside_writer;
pub use carried::carries_a_patch;
pub use catch_up::catch_up;
pub use differences::{Difference, differences, hash, items, marks, members};
pub use effect::Effect;
pub use incarnation::{Incarnation, check_missing, deleted, successor};
pub use inputs::Inputs;
pub use keeping::keeping;
pub use landing::{change_of, fail, land};
pub use likeness::could_be_the_resource;
pub use pins::pinned_before;
pub use reading::Reading;
pub use reshape::concealed;
pub use tree::{Defective, Likeness, ROOT, Site, SiteId, Tree};
pub use variables::writer;
pub use view::{Changed, How, View, arrange};
