//! How far a count of right answers can be trusted.

/// Of the normal distribution, for 95%.
const Z: f64 = 1.959_964;

/// Wilson's 95% interval for `right` of `total`, which holds up near 0 and 1 and for few tasks.
pub fn interval(right: u64, total: u64) -> [f64; 2] {
    let (n, share) = (total as f64, right as f64 / total as f64);
    let centre = share + Z * Z / (2.0 * n);
    let spread = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
    [centre - spread, centre + spread].map(|bound| (bound / (1.0 + Z * Z / n)).clamp(0.0, 1.0))
}

/// McNemar's exact test: the chance of so uneven a split of the tasks that only one of two workflows got right,
/// if neither is better.
pub fn p_value(only_first: u64, only_second: u64) -> f64 {
    let n = (only_first + only_second) as f64;
    // In logarithms, since 2^-n is zero as a float for a few thousand tasks.
    let (mut term, mut tail) = (-n * std::f64::consts::LN_2, 0.0);
    for k in 0..=only_first.min(only_second) {
        tail += term.exp();
        term += ((n - k as f64) / (k as f64 + 1.0)).ln();
    }
    (2.0 * tail).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_figures_are_the_textbooks() {
        let round = |figure: f64| (figure * 1e4).round() / 1e4;
        assert_eq!(interval(8, 10).map(round), [0.4902, 0.9433]);
        assert_eq!(interval(0, 20).map(round), [0.0, 0.1611]);
        assert_eq!(
            [(0, 0), (0, 5), (7, 0), (2, 10), (1500, 1500)].map(|(a, b)| round(p_value(a, b))),
            [1.0, 0.0625, 0.0156, 0.0386, 1.0]
        );
    }
}
