//! Lists of words that are written as one string.

pub fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
