//! CSV that a spreadsheet shows as the text that it is.

use std::io;

use mcp_core::text::visible;

/// The BOM makes spreadsheets read the file as UTF-8.
pub fn header(columns: &str) -> String {
    format!("\u{feff}{columns}\r\n")
}

pub fn row(fields: impl IntoIterator<Item = Option<String>>) -> io::Result<Vec<u8>> {
    // Quoting every field keeps it whole where the list separator is a semicolon.
    let mut builder = csv::WriterBuilder::new();
    let mut writer = builder
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(Vec::new());
    writer.write_record(
        fields.into_iter().map(|field| inert(visible(&field.unwrap_or_default()).into_owned())),
    )?;
    writer.into_inner().map_err(|error| error.into_error())
}

/// A spreadsheet would run a cell that starts like a formula.
fn inert(text: String) -> String {
    let is_formula = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text }
}
