//! A pin inside another file, as the text of a lockfile that has only that pin.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serializer};

use super::format::{self, Features, UnknownFields};
use super::{Pin, Pins};
use crate::system::Code;
use crate::system::text::TextFile;

pub(crate) fn serialize<S: Serializer>(pin: &Pin, to: S) -> Result<S::Ok, S::Error> {
    let pins = Pins::from([(pin.name.clone(), pin.clone())]);
    let (features, unknown) = (Features::default(), UnknownFields::default());
    to.serialize_str(&format::render(&pins, &features, &unknown))
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Pin, D::Error> {
    let text = String::deserialize(from)?;
    let file = TextFile::from_bytes("".as_ref(), text.as_bytes(), Code::BadLockfile);
    let pins = file.and_then(|file| format::parse(&file));
    let pin = pins
        .ok()
        .and_then(|format::Parsed { pins, .. }| pins.into_values().next());
    pin.ok_or_else(|| D::Error::custom("it is not a pin"))
}
