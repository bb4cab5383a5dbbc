//! The limits on names: of resources, kinds, scopes, managers and rules.

/// Limit (requests): A kind, name, scope, manager, uid, source name or `because`: {} bytes. The error is
/// `INVALID_FIELD`, as it is for a control character.
const MOST_BYTES: usize = 1_024;

/// Why a text cannot be a name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    #[error("must not be empty")]
    Empty,
    #[error("is {0} bytes, over the limit of 1,024")]
    TooLong(usize),
    #[error("must not contain control characters")]
    ControlCharacter,
}

pub fn check_name(name: &str) -> Result<(), NameError> {
    match name.len() {
        0 => Err(NameError::Empty),
        length if length > MOST_BYTES => Err(NameError::TooLong(length)),
        _ if name.contains(char::is_control) => Err(NameError::ControlCharacter),
        _ => Ok(()),
    }
}
