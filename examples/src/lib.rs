//! The programs are in `bin/`. This library only has the manual's code compiled.

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Manual;
