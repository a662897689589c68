//! Measuring text.

/// Length in UTF-16 code units, which is what "chars" means in Bayze's configuration.
pub fn chars(text: &str) -> u64 {
    if text.is_ascii() { text.len() as u64 } else { text.encode_utf16().count() as u64 }
}

/// About how many quarters of a token the text takes. Tokenisers fit four ASCII characters in a token, two
/// Cyrillic, Greek or Arabic ones, one Chinese, Thai or Devanagari one, and half an emoji.
pub fn quarter_tokens(text: &str) -> u64 {
    text.chars().map(|c| 1 << (c.len_utf8() - 1)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn denser_scripts_reserve_more() {
        assert_eq!(["abcd", "абвг", "你好世界", "😀😀😀😀"].map(quarter_tokens), [4, 8, 16, 32]);
        assert_eq!(chars("a你😀"), 4);
    }
}
