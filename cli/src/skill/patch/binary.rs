//! A binary file in a patch: deflated, and then in lines of git's base 85.

use std::io::Read;

use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/// The first character of a line says how many bytes it holds, from 1 to 52.
const LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

pub(super) fn encode(bytes: &[u8]) -> String {
    let mut deflated = Vec::new();
    ZlibEncoder::new(bytes, Compression::default())
        .read_to_end(&mut deflated)
        .expect("reading from memory cannot fail");
    let mut text = String::new();
    for line in deflated.chunks(LENGTHS.len()) {
        text.push(LENGTHS[line.len() - 1].into());
        for group in line.chunks(4) {
            let mut padded = [0; 4];
            padded[..group.len()].copy_from_slice(group);
            let number = u32::from_be_bytes(padded);
            for place in (0..5).rev() {
                text.push(DIGITS[(number / 85_u32.pow(place) % 85) as usize].into());
            }
        }
        text.push('\n');
    }
    text
}

/// The deflated bytes in one line, if it is valid.
pub(super) fn decode_line(line: &str) -> Option<Vec<u8>> {
    let (length, digits) = line.as_bytes().split_first()?;
    let length = memchr::memchr(*length, LENGTHS)? + 1;
    if digits.len() != length.div_ceil(4) * 5 {
        return None;
    }
    let mut bytes = Vec::new();
    for group in digits.chunks(5) {
        let mut number = 0_u32;
        for digit in group {
            let value = memchr::memchr(*digit, DIGITS)? as u32;
            number = number.checked_mul(85)?.checked_add(value)?;
        }
        bytes.extend(number.to_be_bytes());
    }
    bytes.truncate(length);
    Some(bytes)
}

/// `None` unless they inflate to exactly `size` bytes.
pub(super) fn inflate(deflated: &[u8], size: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut reader = ZlibDecoder::new(deflated).take(size + 1);
    reader.read_to_end(&mut bytes).ok()?;
    (bytes.len() as u64 == size).then_some(bytes)
}
