//! A form that was filled in before someone else's change must not undo it.

use crate::model::{Problem, Result};
use crate::words::{Phrase, phrase};

/// Refuses to save `wanted` if the value is no longer what the form showed, which is `seen`. A command has
/// seen nothing, and always goes through.
pub fn refuse<T: PartialEq>(
    seen: Option<&T>,
    current: &T,
    wanted: &T,
    describe_change: impl FnOnce(&T) -> Phrase,
) -> Result<()> {
    match seen {
        Some(seen) if seen != current && wanted != current => {
            Err(Problem::conflict(phrase!("changed-meanwhile", change = describe_change(seen))))
        }
        _ => Ok(()),
    }
}
