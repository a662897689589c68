//! Tasks as the rows of a CSV file.

use csv::{Position, ReaderBuilder, StringRecord};
use regex::Regex;

use super::cases::{FIELDS, Row, field_name};
use crate::answers::parse_regex;

/// The header is the first row that has the column `input`, with whichever separator gives it one.
pub fn rows(text: &str) -> Result<Vec<Row>, String> {
    let with_header = |delimiter: u8| {
        let reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let records: Vec<_> = reader.into_records().collect::<Result<_, _>>().ok()?;
        let header =
            records.iter().position(|record| record.iter().any(|name| field_name(name) == "input"))?;
        Some((header, records, delimiter))
    };
    let readings = b",;\t|".iter().copied().filter_map(with_header);
    let (header, records, delimiter) =
        readings.min_by_key(|(header, ..)| *header).ok_or("no row names the column input")?;
    let lines = lines(text, &records[header..], delimiter.into())?;
    let names: Vec<_> = records[header].iter().map(field_name).collect();
    if let Some(twice) = FIELDS.iter().find(|field| names.iter().filter(|name| name == field).count() > 1) {
        return Err(format!("there are two columns named {twice}"));
    }
    let is_blank = |cell: &&str| cell.trim().is_empty();
    // The end of a Markdown fence is no task, and nor is the header again.
    let is_task = |Line { cells, .. }: &&Line| {
        !cells.iter().all(is_blank) && *cells != ["```"] && *cells != lines[0].cells
    };
    let row = |Line { place, cells }: &Line| {
        if !cells.iter().skip(names.len()).all(is_blank) {
            return Err(format!(
                "{place}: has more cells than the header; put a text that holds the separator between double quotes, with no space before them"
            ));
        }
        let cells = names.iter().zip(cells).filter(|(_, cell)| !is_blank(cell));
        Ok((place.clone(), cells.map(|(name, cell)| (name.clone(), (*cell).into())).collect()))
    };
    lines.iter().filter(is_task).map(row).collect()
}

struct Line<'r> {
    place: String,
    cells: Vec<&'r str>,
}

/// Compares each record with what was written. The reader does not say which cells were quoted, and forgives a
/// stray quote by dropping it or by taking the rows below into the cell.
fn lines<'r>(text: &str, records: &'r [StringRecord], delimiter: char) -> Result<Vec<Line<'r>>, String> {
    let shape = parse_regex(&format!(
        r#"^(?:"(?:[^"]|"")*"(?<after_quote> *)| *(?:[^" {delimiter}][^{delimiter}]*)?)(?:[{delimiter}]|$)"#
    ))?;
    let starts: Vec<_> = records.iter().filter_map(StringRecord::position).collect();
    let ends = starts.iter().skip(1).map(|next| next.byte() as usize).chain([text.len()]);
    let line = |((record, start), end): ((&'r StringRecord, &&Position), usize)| {
        let (place, written) = (place(text, start), text.get(start.byte() as usize..end).unwrap_or_default());
        match unpadded(record, written.trim_matches(['\r', '\n']), &shape) {
            Some(cells) => Ok(Line { place, cells }),
            None => Err(format!(
                "{place}: a cell that begins with a double quote must have no space before it, end with one, and have each one inside it doubled"
            )),
        }
    };
    records.iter().zip(&starts).zip(ends).map(line).collect()
}

/// The cells, without the spaces around them that lie outside quotes. None if one does not have the `shape`.
fn unpadded<'r>(record: &'r StringRecord, mut written: &str, shape: &Regex) -> Option<Vec<&'r str>> {
    let cell = |cell: &'r str| {
        let found = shape.captures(written)?;
        written = &written[found.get_match().end()..];
        found.name("after_quote").map_or(Some(cell.trim()), |spaces| cell.strip_suffix(spaces.as_str()))
    };
    record.iter().map(cell).collect()
}

/// A record's position lies before any line ends that precede it.
fn place(text: &str, start: &Position) -> String {
    let skipped = text.bytes().skip(start.byte() as usize).take_while(|byte| b"\r\n".contains(byte));
    format!("line {}", start.line() + skipped.filter(|byte| *byte == b'\n').count() as u64)
}
