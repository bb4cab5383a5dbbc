//! Lines up the documents and the state under this policy, for a proposal or for a write that nobody asked about.

mod carried;
mod custody;
mod differences;
mod inputs;
mod keeping;
mod line_up;
mod overrides;
mod pins;
mod previous;
mod reading;
mod remains;
mod sides;
mod variables;
mod view;

pub use carried::{Relation, carried_patches, relation_to};
pub use custody::{Sharing, latest_deployment, undeclared_of_deployers};
pub use differences::{Difference, items, marks, members, missed};
pub use inputs::Inputs;
pub use keeping::{Instead, keeping};
pub use pins::pinned_before;
pub use reading::Reading;
pub use remains::{Part, note_filled_in, remains, undeclared_marks};
pub use sides::{LinedUp, Sides};
pub use variables::writer;
pub use view::{Changed, How, View, arrange};
