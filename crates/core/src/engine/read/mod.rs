//! Lines up the documents and the state under this policy, and learns what has landed.

mod attribution;
mod catch_up;
mod effect;
mod incarnation;
mod landing;
pub mod overrides;
mod reading;
pub mod reshape;
mod tree;
mod variables;
mod view;

pub use attribution::outside_writer;
pub use catch_up::{catch_up, read_queues};
pub use effect::Effect;
pub use incarnation::{Incarnation, check_uid};
pub use landing::{change_of, fail, land};
pub use overrides::{Overridden, annotation_of};
pub use reading::Reading;
pub use tree::{ROOT, Site, SiteId, Tree};
pub use variables::{Variables, writer};
pub use view::{Changed, How, View, arrange};
