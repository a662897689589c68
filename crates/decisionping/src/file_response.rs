//! A request's file over HTTP, in a way that no browser runs.

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::files::{File, Viewer};

/// Only a raster image keeps its type. A browser would run or apply any script or style that this site serves.
pub fn respond(file: &File) -> Response {
    let about = file.description();
    let (media_type, disposition) = match file.exhibit.viewer {
        Viewer::Image => (about.media_type.as_str(), "inline"),
        _ => ("application/octet-stream", "attachment"),
    };
    let plain_name = about.name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._- ".contains(c), "_");
    let name = utf8_percent_encode(&about.name, NON_ALPHANUMERIC);
    let headers = [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (header::CONTENT_LENGTH, about.size.to_string()),
        (
            header::CONTENT_DISPOSITION,
            format!("{disposition}; filename=\"{plain_name}\"; filename*=UTF-8''{name}"),
        ),
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox".into(),
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (header::CACHE_CONTROL, "no-store".into()),
    ];
    (headers, Body::from_stream(file.content())).into_response()
}
