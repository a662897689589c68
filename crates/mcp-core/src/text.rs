//! Other people's text, as a person should see it.

use std::borrow::Cow;

use icu_properties::props::{
    BidiClass, DefaultIgnorableCodePoint, Emoji, ExtendedPictographic, Ideographic, JoiningType, Script,
};
use icu_properties::{CodePointMapData, CodePointSetData};

const BLACK_FLAG: char = '\u{1f3f4}';
/// The flags of England, Scotland and Wales: the only emoji that are spelt with tag characters.
const FLAG_TAGS: [&str; 3] = [
    "\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// `text` with nothing in it that a reader would miss.
///
/// Characters that hide or reorder text appear as `<U+202E>`, and terminal colour codes are dropped. Those
/// that an emoji or a script needs, such as the joiners of Persian, stay where they do that job.
///
/// ```
/// assert_eq!(mcp_core::text::visible("\u{1b}[31mrm\u{1b}[0m \u{202e}txt.sh"), "rm <U+202E>txt.sh");
/// ```
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        show_line(line, &mut shown);
    }
    shown.into()
}

/// Whether a character has no picture of its own, or acts on the terminal or on the text around it.
pub fn is_hidden(character: char) -> bool {
    match character {
        '\n' | '\t' | ' '..='~' => false,
        // Line separators, and the marks around an annotation.
        '\u{2028}' | '\u{2029}' | '\u{fff9}'..='\u{fffb}' => true,
        _ => {
            character.is_control() || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
        }
    }
}

fn show_line(line: &str, shown: &mut String) {
    let is_right_to_left = line.contains(is_right_to_left_letter);
    let (mut rest, mut before) = (line, '\n');
    while let Some(character) = rest.chars().next() {
        if let Some(after) = after_colour_code(rest) {
            rest = after;
            continue;
        }
        rest = &rest[character.len_utf8()..];
        let after = rest.chars().next().unwrap_or('\n');
        if character == '\r' && after == '\n' && !rest.is_empty() {
            continue;
        }
        if !is_hidden(character) || is_needed(character, before, after, is_right_to_left) {
            shown.push(character);
        } else {
            shown.push_str(&format!("<U+{:04X}>", u32::from(character)));
        }
        if character == BLACK_FLAG
            && let Some(tags) = FLAG_TAGS.into_iter().find(|tags| rest.starts_with(tags))
        {
            shown.push_str(tags);
            rest = &rest[tags.len()..];
        }
        // An emoji's style selector does not part it from a joiner that follows.
        if character != '\u{fe0f}' || !is_emoji(before) || after != '\u{200d}' {
            before = character;
        }
    }
}

/// What follows `ESC [ ... m`, if `text` starts with that.
fn after_colour_code(text: &str) -> Option<&str> {
    let code = text.strip_prefix("\u{1b}[")?;
    let after = code.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';' || c == ':');
    // No colour has a longer number, and dropping one would hide digits.
    let is_colour = code[..code.len() - after.len()].split([';', ':']).all(|number| number.len() <= 3);
    after.strip_prefix('m').filter(|_| is_colour)
}

/// Whether a hidden character is doing its ordinary job between these neighbours.
fn is_needed(character: char, before: char, after: char, line_is_right_to_left: bool) -> bool {
    let is_pictograph = |c| CodePointSetData::new::<ExtendedPictographic>().contains(c);
    match character {
        '\u{200d}' if is_emoji(before) && is_pictograph(after) => true,
        '\u{200c}' | '\u{200d}' => {
            takes_joiners(before) || (takes_joiners(after) && !before.is_ascii() && !is_hidden(before))
        }
        // The marks that settle where punctuation goes. Unlike overrides, they cannot reverse a word.
        '\u{200e}' | '\u{200f}' | '\u{61c}' => line_is_right_to_left && !is_hidden(before),
        '\u{fe0e}' | '\u{fe0f}' => {
            is_emoji(before) || ("#*0123456789".contains(before) && after == '\u{20e3}')
        }
        '\u{fe00}'..='\u{fe02}' | '\u{e0100}'..='\u{e011f}' => {
            CodePointSetData::new::<Ideographic>().contains(before)
        }
        '\u{180b}'..='\u{180f}' => script(before) == Script::Mongolian && !is_hidden(before),
        _ => false,
    }
}

fn is_emoji(character: char) -> bool {
    !character.is_ascii() && CodePointSetData::new::<Emoji>().contains(character)
}

/// Letters that change shape with their neighbours: those of Arabic and its like, and of South Asia.
fn takes_joiners(character: char) -> bool {
    let joins = matches!(
        CodePointMapData::<JoiningType>::new().get(character),
        JoiningType::DualJoining | JoiningType::RightJoining | JoiningType::LeftJoining
    );
    let is_arabic_vowel = matches!(character, '\u{64b}'..='\u{655}');
    joins || is_arabic_vowel || matches!(character, '\u{900}'..='\u{dff}')
}

fn is_right_to_left_letter(character: char) -> bool {
    let class = CodePointMapData::<BidiClass>::new().get(character);
    matches!(class, BidiClass::RightToLeft | BidiClass::ArabicLetter) && !is_hidden(character)
}

fn script(character: char) -> Script {
    CodePointMapData::<Script>::new().get(character)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn shows_what_hides_or_reorders() {
        for (sent, shown) in [
            ("pay \u{202e}001$", "pay <U+202E>001$"),
            ("ad\u{200b}min\u{feff}\u{ad}", "ad<U+200B>min<U+FEFF><U+00AD>"),
            ("ok\u{e0072}\u{e006d}", "ok<U+E0072><U+E006D>"),
            ("🏴\u{e0072}\u{e006d}\u{e007f}", "🏴<U+E0072><U+E006D><U+E007F>"),
            ("a\u{2066}b\u{2069}", "a<U+2066>b<U+2069>"),
            ("a\u{200d}b\u{200c}c\u{fe0f}", "a<U+200D>b<U+200C>c<U+FE0F>"),
            ("1\u{200f}-\u{200f}2\nשלום", "1<U+200F>-<U+200F>2\nשלום"),
            ("שלום\u{202e}abc", "שלום<U+202E>abc"),
            ("😀\u{fe0f}\u{fe0f}\u{e0101}", "😀\u{fe0f}<U+FE0F><U+E0101>"),
            ("م\u{200c}\u{200c}\u{200d}ن", "م\u{200c}<U+200C><U+200D>ن"),
            ("\u{3164}\u{2028}\u{9b}", "<U+3164><U+2028><U+009B>"),
            ("rm -rf /\rls\r\n\u{8}\r", "rm -rf /<U+000D>ls\n<U+0008><U+000D>"),
            ("\u{1b}[1;38:5:9mred\u{1b}[m \u{1b}[2J", "red <U+001B>[2J"),
        ] {
            assert_eq!(visible(sent), shown);
        }
    }

    #[test]
    fn leaves_emoji_and_ordinary_writing_alone() {
        for text in [
            "👨\u{200d}👩\u{200d}👧 ❤\u{fe0f}\u{200d}🔥 👩🏽\u{200d}💻 🏃\u{200d}♀\u{fe0f} 1\u{fe0f}\u{20e3} 🇩🇪 ⚠\u{fe0f}",
            "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
            "می\u{200c}خواهم نامه\u{200c}ها ۱۲\u{200c}ام",
            "\u{200f}שלום C++\u{200e}, مرحبا\u{61c} 12",
            "क्\u{200d}ष 葛\u{e0100} é e\u{301}\tnext\n",
        ] {
            assert_eq!(visible(text), text);
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded(512))]

        #[test]
        fn no_override_survives_and_no_letter_is_lost(
            text in "[aم😀🏴\r\n\u{1b}\u{200b}-\u{200f}\u{202a}-\u{202e}\u{fe0f}\u{e0067}]{0,12}",
        ) {
            let shown = visible(&text);
            let is_never_needed = |c| matches!(c, '\r' | '\u{1b}' | '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{e0067}');
            prop_assert!(!shown.contains(is_never_needed));
            let letters = |text: &str| text.matches(['a', 'م', '😀', '\n']).collect::<String>();
            prop_assert_eq!(letters(&shown), letters(&text));
        }
    }
}
