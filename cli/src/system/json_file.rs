//! Reading other programs' JSON files, each by the rules of its program.

use jsonc_parser::ParseOptions;
use jsonc_parser::errors::ParseError;
use serde::de::DeserializeOwned;

use super::text::TextFile;
use super::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Strict,
    /// It allows comments.
    Comments,
    /// It also allows trailing commas, bare keys and single quotes.
    Json5,
}

impl Dialect {
    pub(super) fn options(self) -> ParseOptions {
        let is_json5 = self == Self::Json5;
        ParseOptions {
            allow_comments: self != Self::Strict,
            allow_loose_object_property_names: is_json5,
            allow_trailing_commas: is_json5,
            allow_missing_commas: false,
            allow_single_quoted_strings: is_json5,
            allow_hexadecimal_numbers: is_json5,
            allow_unary_plus_numbers: is_json5,
            allow_bare_decimal_point_numbers: is_json5,
            allow_non_finite_numbers: is_json5,
            allow_extended_string_escapes: is_json5,
        }
    }
}

impl TextFile {
    /// Parses the text as JSON. A missing or blank file gives the default.
    pub(crate) fn json<T: DeserializeOwned + Default>(&self, dialect: Dialect) -> Result<T> {
        let text = self.text.as_deref().unwrap_or_default();
        let value: Option<T> = jsonc_parser::parse_to_serde_value(text, &dialect.options())
            .map_err(|error| self.json_error(&error))?;
        Ok(value.unwrap_or_default())
    }

    pub(super) fn json_error(&self, error: &ParseError) -> Error {
        self.syntax_error(error.line_display(), error.kind().to_string())
    }
}
