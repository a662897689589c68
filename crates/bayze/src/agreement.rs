//! How far several texts use the same words. It measures wording, not truth.

use std::collections::HashSet;

/// The mean Jaccard index over all pairs, to three decimals. None for fewer than two texts.
pub fn agreement<'t>(texts: impl IntoIterator<Item = &'t str>) -> Option<f64> {
    let texts: Vec<_> = texts.into_iter().map(str::to_lowercase).collect();
    let sets: Vec<_> = texts.iter().map(|text| terms(text)).collect();
    let pairs =
        sets.iter().enumerate().flat_map(|(index, a)| sets[..index].iter().map(move |b| jaccard(a, b)));
    let (sum, count) = pairs.fold((0.0, 0.0), |(sum, count), index| (sum + index, count + 1.0));
    (count > 0.0).then(|| (sum / count * 1000.0).round() / 1000.0)
}

#[derive(PartialEq, Eq, Hash)]
enum Term<'t> {
    Word(&'t str),
    Pair(char, char),
    Sign(char),
}

fn terms(text: &str) -> HashSet<Term<'_>> {
    let words = text.split(|c: char| !c.is_alphanumeric() || is_unspaced(c)).filter(|word| !word.is_empty());
    let unspaced = || text.chars().filter(|c| is_unspaced(*c));
    let pairs = unspaced().zip(unspaced().skip(1)).map(|(a, b)| Term::Pair(a, b));
    let terms: HashSet<_> = words.map(Term::Word).chain(pairs).collect();
    // Emoji, punctuation or one ideograph: "是" and "否" must not agree for having no words.
    if terms.is_empty() {
        text.chars().filter(|c| !c.is_whitespace()).map(Term::Sign).collect()
    } else {
        terms
    }
}

/// Scripts in which spaces do not mark off comparable words.
fn is_unspaced(c: char) -> bool {
    matches!(u32::from(c),
        0x0E00..=0x109F // Thai, Lao, Tibetan, Myanmar
        | 0x1780..=0x17FF // Khmer
        | 0x3040..=0x30FF // kana
        | 0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x323AF // Han
        | 0xAC00..=0xD7AF // Hangul
    )
}

fn jaccard(a: &HashSet<Term<'_>>, b: &HashSet<Term<'_>>) -> f64 {
    let shared = a.intersection(b).count();
    match a.len() + b.len() - shared {
        0 => 1.0,
        all => shared as f64 / all as f64,
    }
}

#[cfg(test)]
mod tests {
    use super::agreement;

    #[test]
    fn related_texts_score_between_unrelated_and_equal_ones_in_any_script() {
        for [text, related, unrelated] in [
            ["The sky is blue", "the SKY is grey", "Fish swim"],
            ["Небо сегодня синее", "небо сегодня серое", "Рыбы плавают"],
            ["السماء زرقاء اليوم", "السماء رمادية اليوم", "الأسماك تسبح"],
            ["今天天空很蓝", "今天天空很灰", "鱼在游泳"],
            ["そらはあおいです", "そらはくろいです", "さかながおよぐ"],
            ["ท้องฟ้าสีฟ้า", "ท้องฟ้าสีเทา", "ปลากระโดด"],
            ["👍🎉", "👍🔥", "💀"],
        ] {
            assert_eq!(agreement([text, text]), Some(1.0));
            assert!(agreement([text, related]).is_some_and(|score| score > 0.3 && score < 1.0), "{text}");
            assert_eq!(agreement([text, unrelated]), Some(0.0), "{text}");
        }
        assert_eq!(agreement(["是", "否"]), Some(0.0));
        assert_eq!(agreement(["a b", "b c", "a b"]), Some(0.556));
        assert_eq!(agreement(["alone"]), None);
    }
}
