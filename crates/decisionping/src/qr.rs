//! QR codes, by which a link gets from a screen to a phone.

use qrcode::QrCode;
use qrcode::render::svg;

/// An `<svg>` element. Empty for a link that no code holds.
pub fn svg(link: &str) -> String {
    let document = QrCode::new(link).map(|code| code.render::<svg::Color<'_>>().build()).unwrap_or_default();
    document.find("<svg").map(|start| document[start..].to_owned()).unwrap_or_default()
}

/// Light on dark, as most terminals are. Cameras read it the other way round too.
#[cfg(feature = "cli")]
pub fn for_terminal(link: &str) -> String {
    use qrcode::render::unicode::Dense1x2;
    let draw = |code: QrCode| code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    QrCode::new(link).map(draw).unwrap_or_default()
}
