//! Finding a script's PEP 723 block, which may stand anywhere in it.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use skillpkg_registry::text::is_utf16;

use crate::system::text::{MAX_BYTES, decode, read_text, too_large};

const START: &str = "# /// script";

/// The block of the file at `path`, if that is a script and has one. The file may have any size.
pub(super) fn read(path: &Path) -> io::Result<Option<String>> {
    if !path.is_file() {
        return Ok(None);
    }
    let mut file = BufReader::new(fs_err::File::open(path)?);
    let start = file.fill_buf()?;
    if is_utf16(start) {
        return Ok(script_block(&read_text(path, MAX_BYTES)?));
    }
    // A compiled program may lie among the scripts.
    if start.contains(&0) && !start.starts_with(b"#") {
        return Ok(None);
    }
    let mut comment = String::new();
    let mut bytes = Vec::new();
    while file
        .by_ref()
        .take(MAX_BYTES)
        .read_until(b'\n', &mut bytes)?
        > 0
    {
        let line = decode(&bytes);
        if comment.is_empty() {
            if line.trim_end() == START {
                comment += &line;
            }
        } else if line.starts_with('#') {
            comment += &line;
        } else {
            break;
        }
        if comment.len() as u64 > MAX_BYTES {
            return Err(too_large(path, MAX_BYTES));
        }
        bytes.clear();
    }
    Ok(script_block(&comment))
}

/// The TOML in a script's `# /// script` comment.
pub(crate) fn script_block(source: &str) -> Option<String> {
    if !source.contains(START) {
        return None;
    }
    let lines = source.lines().map(str::trim_end);
    let mut comment = Vec::new();
    for line in lines.skip_while(|line| *line != START).skip(1) {
        match line.strip_prefix("# ") {
            Some(text) => comment.push(text),
            None if line == "#" => comment.push(""),
            None => break,
        }
    }
    let end = comment.iter().rposition(|line| *line == "///")?;
    Some(comment[..end].join("\n"))
}
