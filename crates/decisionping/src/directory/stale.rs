//! A form that was filled in before someone else's change must not undo it.

use crate::model::{Error, Result};

/// Refuses to save `wanted` if the value is no longer what the form showed, which is `seen`. A command has
/// seen nothing, and always goes through.
pub fn refuse<T: PartialEq>(
    seen: Option<&T>,
    current: &T,
    wanted: &T,
    describe_change: impl FnOnce(&T) -> String,
) -> Result<()> {
    match seen {
        Some(seen) if seen != current && wanted != current => Err(Error::conflict(format!(
            "Not saved: this was changed while you had the page open. {} Check the form, then save again.",
            describe_change(seen)
        ))),
        _ => Ok(()),
    }
}
