//! A text file as numbered lines, a part at a time.

use mcp_core::text::visible;

/// One part has at most so much of the text.
pub const PART_BYTES: usize = 64 << 10;
const PART_LINES: usize = 1000;
const MAX_CHANGED_FILES: usize = 3000;

#[derive(Default)]
pub struct Listing {
    pub is_diff: bool,
    pub lines: Vec<Line>,
    /// Where in the text the next part starts.
    pub next: Option<usize>,
}

pub struct Line {
    pub role: Role,
    /// In the file before and after. Plain text has the second alone.
    pub numbers: [Option<u64>; 2],
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Plain,
    Added,
    Removed,
    Hunk,
    Header,
}

/// One of the files that a diff changes.
pub struct ChangedFile {
    pub name: String,
    pub start: usize,
    pub added: u32,
    pub removed: u32,
}

impl Role {
    pub fn class(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Hunk => "hunk",
            Self::Header => "header",
        }
    }
}

impl Listing {
    /// The part that starts `from` bytes into `text`. A line that is longer than a part goes on in the next.
    pub fn of(text: &str, from: usize, is_diff: bool) -> Self {
        let from = text.floor_char_boundary(from);
        let limit = text.floor_char_boundary(from + PART_BYTES);
        let mut listing = Self { is_diff, ..Self::default() };
        for (start, line, role, numbers) in
            lines(text, is_diff).filter(|(start, line, ..)| start + line.len() > from)
        {
            let end = start + line.len();
            if listing.lines.len() == PART_LINES || (end > limit && !listing.lines.is_empty()) {
                return Self { next: Some(start), ..listing };
            }
            let shown = &text[start.max(from)..end.min(limit)];
            let shown = shown.strip_suffix("\r\n").or(shown.strip_suffix('\n')).unwrap_or(shown);
            listing.lines.push(Line { role, numbers, text: shown.into() });
            if end > limit {
                return Self { next: Some(limit), ..listing };
            }
        }
        listing
    }

    pub fn has_undecoded_bytes(&self) -> bool {
        self.lines.iter().any(|line| line.text.contains('\u{fffd}'))
    }
}

/// Also says whether there are more than are listed.
pub fn changed_files(diff: &str) -> (Vec<ChangedFile>, bool) {
    let (mut files, mut is_in_header) = (Vec::<ChangedFile>::new(), false);
    for (start, line, role, _) in lines(diff, true) {
        let line = if role == Role::Header { visible(line) } else { line.into() };
        // Some files have a header and nothing else, as a renamed one has.
        if role == Role::Header && (!is_in_header || line.starts_with("diff ")) {
            if files.len() == MAX_CHANGED_FILES {
                return (files, true);
            }
            files.push(ChangedFile { name: line.trim_end().into(), start, added: 0, removed: 0 });
        }
        is_in_header = role == Role::Header || (is_in_header && role == Role::Plain);
        match (files.last_mut(), role) {
            (Some(file), Role::Added) => file.added += 1,
            (Some(file), Role::Removed) => file.removed += 1,
            (Some(file), Role::Header)
                if !line.starts_with("diff ") && !line[4..].starts_with("/dev/null") =>
            {
                let path = line[4..].split('\t').next().unwrap_or_default().trim_end();
                file.name = path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(path).into();
            }
            _ => {}
        }
    }
    (files, false)
}

/// Each line with where it starts, its role and its numbers.
fn lines(text: &str, is_diff: bool) -> impl Iterator<Item = (usize, &str, Role, [Option<u64>; 2])> {
    let (mut place, mut numbering) = (
        0,
        Numbering { next: [1, 1], left: [0, 0], has_hunks: text.contains("@@ -"), is_past_header: false },
    );
    text.split_inclusive('\n').zip(1..).map(move |(line, number)| {
        place += line.len();
        let (role, numbers) =
            if is_diff { numbering.read(&visible(line)) } else { (Role::Plain, [None, Some(number)]) };
        (place - line.len(), line, role, numbers)
    })
}

/// Follows a unified diff. Each pair is for the file before and after.
struct Numbering {
    next: [u64; 2],
    /// How many lines the hunk still has. Inside it, `--- x` is a removed line and no header.
    left: [u64; 2],
    has_hunks: bool,
    /// A hunk has begun since the last header. Before that, a line with a dash is prose.
    is_past_header: bool,
}

impl Numbering {
    fn read(&mut self, line: &str) -> (Role, [Option<u64>; 2]) {
        let is_in_hunk = self.left != [0, 0];
        if line.starts_with("@@") {
            let [before, after] = ['-', '+'].map(|sign| range(line, sign).unwrap_or((1, 0)));
            (self.next, self.left) = ([before.0, after.0], [before.1, after.1]);
            self.is_past_header = true;
            return (Role::Hunk, [None; 2]);
        }
        if line.starts_with("diff ")
            || (!is_in_hunk && (line.starts_with("--- ") || line.starts_with("+++ ")))
        {
            (self.left, self.is_past_header) = ([0, 0], false);
            return (Role::Header, [None; 2]);
        }
        // The signature that ends a patch by e-mail.
        self.is_past_header &= is_in_hunk || line.trim_end() != "--";
        // A model often writes a diff with wrong counts, or with none.
        let (role, sides) = match line.as_bytes() {
            _ if self.has_hunks && !self.is_past_header => (Role::Plain, [false; 2]),
            [b'+', ..] => (Role::Added, [false, true]),
            [b'-', ..] => (Role::Removed, [true, false]),
            [b' ' | b'\r' | b'\n', ..] if is_in_hunk || !self.has_hunks => (Role::Plain, [true; 2]),
            _ => (Role::Plain, [false; 2]),
        };
        let mut take = |side: usize| {
            let number = self.next[side];
            (self.next[side], self.left[side]) =
                (number.saturating_add(1), self.left[side].saturating_sub(1));
            number
        };
        (role, [0, 1].map(|side| sides[side].then(|| take(side))))
    }
}

/// The first line and the count after `sign`, in a hunk's header like `@@ -3,2 +3 @@`.
fn range(header: &str, sign: char) -> Option<(u64, u64)> {
    let range = header.split_whitespace().take(3).find_map(|word| word.strip_prefix(sign))?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    Some((first.parse().ok()?, count.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    const DIFF: &str = "diff --git a/a.sql b/a.sql\nindex 1..2\n--- a/a.sql\n+++ b/a.sql\n@@ -7,2 +9,2 @@\n keep\n--- a comment\n+drop\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n";

    #[test]
    fn a_diff_is_numbered_by_its_hunks_from_any_place_on() {
        let listing = Listing::of(DIFF, DIFF.find(" keep").unwrap(), true);
        let lines: Vec<_> = listing.lines.iter().map(|line| (line.role, line.numbers)).collect();
        let expected = [
            (Role::Plain, [Some(7), Some(9)]),
            (Role::Removed, [Some(8), None]),
            (Role::Added, [None, Some(10)]),
            (Role::Header, [None; 2]),
        ];
        assert_eq!(lines[..4], expected);
        let files: Vec<_> =
            changed_files(DIFF).0.into_iter().map(|file| (file.name, file.added, file.removed)).collect();
        assert_eq!(files, [("a.sql".into(), 1, 1), ("gone".into(), 0, 1)]);
    }

    #[test]
    fn the_parts_hold_every_character_once() {
        let text = format!("{}{}\nend", "short\n".repeat(2500), "€".repeat(60_000));
        let (mut shown, mut next) = (String::new(), Some(0));
        while let Some(from) = next {
            let listing = Listing::of(&text, from, false);
            assert!(
                listing.lines.len() <= PART_LINES
                    && listing.lines.iter().all(|line| line.text.len() <= PART_BYTES)
            );
            shown.extend(listing.lines.into_iter().map(|line| line.text));
            next = listing.next;
        }
        assert_eq!(shown, text.replace('\n', ""));
    }

    #[test]
    fn a_patch_by_mail_or_in_colour_has_only_its_own_changes() {
        let mailed = format!("Subject: x\n\n- a point\n---\n a.sql | 2\n{DIFF}-- \n2.47.3\n");
        let coloured: String = DIFF.lines().map(|line| format!("\u{1b}[1m{line}\u{1b}[m\n")).collect();
        let changes = |diff: &str| {
            lines(diff, true)
                .map(|(.., role, numbers)| (role, numbers))
                .filter(|(_, numbers)| *numbers != [None; 2])
                .collect::<Vec<_>>()
        };
        assert_eq!([changes(&mailed), changes(&coloured)], [changes(DIFF), changes(DIFF)]);
        assert_eq!(changed_files(&coloured).0[0].name, "a.sql");
    }
}
