//! Reading the local user's files for a run. Everything here blocks.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use mcp_core::config::{expand_home, read_text};
use model_client::{Image, Part};

use crate::{Settings, SetupError, text};

pub const MAX_FILES: usize = 50;
/// What every vendor takes, once it is in base64.
const MAX_IMAGE_BYTES: u64 = 5 << 20;
const MAX_BYTES: u64 = 15 << 20;
/// How each kind of image starts, and where.
const IMAGES: [(&str, usize, &[u8]); 5] = [
    ("image/png", 0, b"\x89PNG\r\n\x1a\n"),
    ("image/jpeg", 0, b"\xff\xd8\xff"),
    ("image/gif", 0, b"GIF87a"),
    ("image/gif", 0, b"GIF89a"),
    ("image/webp", 8, b"WEBPVP8"),
];

pub fn is_image_type(media_type: &str) -> bool {
    IMAGES.iter().any(|(known, ..)| *known == media_type)
}

/// Each file once, under its name.
pub fn read(paths: &[PathBuf], settings: &Settings) -> Result<Vec<Part>, SetupError> {
    if paths.len() > MAX_FILES {
        return Err(SetupError::invalid("files", format!("a run takes up to {MAX_FILES}")));
    }
    let roots = roots(settings).map_err(|fault| SetupError::invalid("files", fault))?;
    let (mut parts, mut total, mut seen) = (Vec::new(), 0, HashSet::new());
    for path in paths {
        let name = path.to_string_lossy();
        let refuse = |fault: String| SetupError::invalid("files", format!("{name:.300} {fault}"));
        let file = locate(&expand_home(&name), &roots).map_err(refuse)?;
        if !seen.insert(file.clone()) {
            continue;
        }
        let too_large =
            |limit: &str| SetupError::FileTooLarge(format!("files: {name:.300} is too large: {limit}."));
        let (size, start) = peek(&file).map_err(|error| refuse(format!("cannot be read: {error}")))?;
        total += size;
        if total > MAX_BYTES {
            return Err(too_large("a run's files may have 15 MiB in all"));
        }
        let heading = format!("## File: {}", name.replace(['\r', '\n'], " "));
        match IMAGES
            .iter()
            .find(|(_, offset, mark)| start.get(*offset..).is_some_and(|start| start.starts_with(mark)))
        {
            Some(_) if size > MAX_IMAGE_BYTES => return Err(too_large("an image may have 5 MiB")),
            Some((media_type, ..)) => {
                let bytes =
                    first_bytes(&file, size).map_err(|error| refuse(format!("cannot be read: {error}")))?;
                let url = format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes));
                parts.extend([Part::Text(heading), Part::Image(Image::at(url))]);
            }
            None => {
                let content = read_text(&file).map_err(|error| {
                    refuse(format!(
                        "is binary, or otherwise neither text nor a PNG, JPEG, GIF or WebP image: {error}"
                    ))
                })?;
                let limit = settings.document.runtime.max_input_chars;
                if text::chars(&content) > limit {
                    return Err(too_large(&format!("runtime.max_input_chars is {limit}")));
                }
                let fence =
                    "`".repeat(content.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
                parts.push(Part::Text(format!(
                    "{heading}\n{fence}\n{}\n{fence}",
                    content.trim_end_matches('\n')
                )));
            }
        }
    }
    Ok(parts)
}

/// With their links followed.
fn roots(settings: &Settings) -> Result<Vec<PathBuf>, String> {
    let Some(configured) = &settings.document.runtime.file_roots else {
        let folder = Path::new(".")
            .canonicalize()
            .map_err(|error| format!("the working folder cannot be found: {error}"))?;
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        return match folder.parent().is_none() || home.is_some_and(|home| home.starts_with(&folder)) {
            true => Err(format!(
                "none can be read, since the working folder {} is too wide; set runtime.file_roots",
                folder.display()
            )),
            false => Ok(vec![folder]),
        };
    };
    let beside = settings.file.as_ref().map_or(PathBuf::new(), |file| file.with_file_name(""));
    Ok(configured
        .iter()
        .filter_map(|root| Path::new(".").join(&beside).join(expand_home(root)).canonicalize().ok())
        .collect())
}

/// The real file. A relative path starts at the working folder, or else at a root.
fn locate(path: &Path, roots: &[PathBuf]) -> Result<PathBuf, String> {
    let listed = || roots.iter().map(|root| root.display().to_string()).collect::<Vec<_>>().join(", ");
    let places = [Path::new(".")].into_iter().chain(roots.iter().map(PathBuf::as_path));
    let mut real = places.filter_map(|place| place.join(path).canonicalize().ok());
    // One message for both, so that it tells nothing of what lies outside.
    let file = real.find(|file| roots.iter().any(|root| file.starts_with(root)));
    let file =
        file.ok_or_else(|| format!("does not exist, or is outside runtime.file_roots ({})", listed()))?;
    let is_hidden = |path: &Path| {
        path.components()
            .any(|part| matches!(part, Component::Normal(name) if name.as_encoded_bytes().starts_with(b".")))
    };
    let is_visible = roots.iter().any(|root| file.strip_prefix(root).is_ok_and(|inside| !is_hidden(inside)));
    if !is_visible || path.file_name().is_some_and(|name| is_hidden(name.as_ref())) {
        return Err("is hidden, and such files often hold secrets; a hidden folder can be named in runtime.file_roots".into());
    }
    // Reading a pipe or a device might never end.
    if file.is_file() { Ok(file) } else { Err("is not a plain file".into()) }
}

/// Its size, and enough of it to tell an image.
fn peek(file: &Path) -> std::io::Result<(u64, Vec<u8>)> {
    Ok((file.metadata()?.len(), first_bytes(file, 16)?))
}

fn first_bytes(file: &Path, count: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(file)?.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}
