//! Rust values to and from columns. The schema has only text, integers and bytes, which both databases treat alike.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// A null keeps its type, which PostgreSQL needs.
#[derive(Clone, Debug, Hash, PartialEq)]
pub enum Cell {
    Text(Option<String>),
    Int(Option<i64>),
    Bytes(Option<Vec<u8>>),
}

pub trait ToCell {
    const NULL: Cell;
    fn to_cell(&self) -> Cell;
}

pub trait FromCell: Sized {
    fn from_cell(cell: Cell) -> Option<Self>;
}

/// A value stored as JSON text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Json<T>(pub T);

/// Stores a type as the text that it displays and parses. Other text is read as the fallback, if one is given.
#[macro_export]
macro_rules! stored_as_text {
    ($type:ty $(, or $fallback:literal)?) => {
        impl $crate::ToCell for $type {
            const NULL: $crate::Cell = $crate::Cell::Text(None);
            fn to_cell(&self) -> $crate::Cell {
                $crate::Cell::Text(Some(self.to_string()))
            }
        }

        impl $crate::FromCell for $type {
            fn from_cell(cell: $crate::Cell) -> Option<Self> {
                <String as $crate::FromCell>::from_cell(cell)?.parse().ok()$(.or_else(|| $fallback.parse().ok()))?
            }
        }
    };
}

macro_rules! stored_as_int {
    ($type:ty, $to:expr, $from:expr) => {
        impl ToCell for $type {
            const NULL: Cell = Cell::Int(None);
            fn to_cell(&self) -> Cell {
                Cell::Int(Some($to(*self)))
            }
        }

        impl FromCell for $type {
            fn from_cell(cell: Cell) -> Option<Self> {
                if let Cell::Int(Some(number)) = cell { $from(number) } else { None }
            }
        }
    };
}

stored_as_int!(i64, i64::from, Some);
stored_as_int!(u32, i64::from, |number| u32::try_from(number).ok());
stored_as_int!(bool, i64::from, |number| Some(number != 0));
stored_as_int!(Timestamp, Timestamp::as_millisecond, |number| Timestamp::from_millisecond(number).ok());

impl ToCell for str {
    const NULL: Cell = Cell::Text(None);
    fn to_cell(&self) -> Cell {
        Cell::Text(Some(self.to_owned()))
    }
}

impl ToCell for String {
    const NULL: Cell = str::NULL;
    fn to_cell(&self) -> Cell {
        self.as_str().to_cell()
    }
}

impl FromCell for String {
    fn from_cell(cell: Cell) -> Option<Self> {
        if let Cell::Text(text) = cell { text } else { None }
    }
}

impl ToCell for Vec<u8> {
    const NULL: Cell = Cell::Bytes(None);

    fn to_cell(&self) -> Cell {
        Cell::Bytes(Some(self.clone()))
    }
}

impl FromCell for Vec<u8> {
    fn from_cell(cell: Cell) -> Option<Self> {
        if let Cell::Bytes(bytes) = cell { bytes } else { None }
    }
}

impl<T: ToCell + ?Sized> ToCell for &T {
    const NULL: Cell = T::NULL;
    fn to_cell(&self) -> Cell {
        T::to_cell(self)
    }
}

impl<T: ToCell> ToCell for Option<T> {
    const NULL: Cell = T::NULL;
    fn to_cell(&self) -> Cell {
        self.as_ref().map_or(T::NULL, T::to_cell)
    }
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell) -> Option<Self> {
        match cell {
            Cell::Text(None) | Cell::Int(None) | Cell::Bytes(None) => Some(None),
            cell => T::from_cell(cell).map(Some),
        }
    }
}

impl<T: Serialize> ToCell for Json<T> {
    const NULL: Cell = str::NULL;
    fn to_cell(&self) -> Cell {
        Cell::Text(serde_json::to_string(&self.0).ok())
    }
}

impl<T: DeserializeOwned> FromCell for Json<T> {
    fn from_cell(cell: Cell) -> Option<Self> {
        serde_json::from_str(&String::from_cell(cell)?).ok().map(Json)
    }
}

impl<T> std::ops::Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The columns of a row that have not been read yet.
pub type Cells = std::vec::IntoIter<Cell>;

pub trait FromRow: Sized {
    fn from_row(cells: &mut Cells) -> Result<Self>;
}

impl<T: FromCell> FromRow for T {
    fn from_row(cells: &mut Cells) -> Result<Self> {
        cells.next().and_then(T::from_cell).ok_or_else(|| {
            Error::Unavailable(format!(
                "The database holds an unreadable {}. A newer release may have written it.",
                std::any::type_name::<T>()
            ))
        })
    }
}

/// A row, or the end of one, that may be unreadable without failing its query.
impl<T: FromRow> FromRow for Result<T> {
    fn from_row(cells: &mut Cells) -> Result<Self> {
        Ok(T::from_row(cells).inspect_err(|error| tracing::warn!(%error, "passing over a row")))
    }
}

macro_rules! tuple_row {
    ($($part:ident),*) => {
        impl<$($part: FromRow),*> FromRow for ($($part,)*) {
            fn from_row(cells: &mut Cells) -> Result<Self> {
                Ok(($($part::from_row(cells)?,)*))
            }
        }
    };
}

tuple_row!(A, B);
tuple_row!(A, B, C);
tuple_row!(A, B, C, D);

/// A struct that is read from a row, with `COLUMNS` listing the SQL expression of each field.
///
/// A last field with no expression is a row itself, whose own columns follow these in the query.
#[macro_export]
macro_rules! row {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty $(= $column:literal)?,)* }) => {
        $(#[$meta])*
        #[derive(Clone)]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl $name {
            pub const COLUMNS: &str = concat!($($(", ", $column,)?)*).split_at(2).1;
        }

        impl $crate::FromRow for $name {
            fn from_row(cells: &mut $crate::Cells) -> $crate::Result<Self> {
                Ok(Self { $($field: $crate::FromRow::from_row(cells)?,)* })
            }
        }
    };
}
