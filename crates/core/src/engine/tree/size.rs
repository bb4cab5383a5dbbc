//! Bounds the memory of one call. It goes with the number of fields and, as each has a path of its own, with their paths.

use crate::engine::model::EngineError;

/// Limit (what is stored): The paths of a resource's fields, together: {:bytes}. The error is `LIMIT_EXCEEDED`.
const MOST_PATH_BYTES: usize = 8 << 20;

pub struct Size {
    most_places: usize,
    places: usize,
    path_bytes: usize,
}

impl Size {
    pub fn up_to(most_places: usize) -> Self {
        Self { most_places, places: 0, path_bytes: 0 }
    }

    pub fn add(&mut self, path_bytes: usize) {
        self.places += 1;
        self.path_bytes += path_bytes;
    }

    pub fn is_over(&self) -> bool {
        self.places > self.most_places || self.path_bytes > MOST_PATH_BYTES
    }

    pub fn check(&self) -> Result<(), EngineError> {
        if self.is_over() { Err(EngineError::TooManyFields(self.most_places)) } else { Ok(()) }
    }
}
