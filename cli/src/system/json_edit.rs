//! Changing another program's JSON file without rewriting it. Removing what was added gives back
//! the text as it was, with its comments and its layout.

use jsonc_parser::ast;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseResult};
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::PrettyFormatter;

use super::Result;
use super::json_file::Dialect;
use super::text::TextFile;

/// A file's text as it is being changed. A place in it is a JSON pointer, such as `/hooks/0`,
/// whose keys need no escapes. Where there is nothing at a pointer, nothing is changed.
pub(crate) struct JsonText<'a> {
    file: &'a TextFile,
    dialect: Dialect,
    pub text: String,
}

impl<'a> JsonText<'a> {
    pub(crate) fn of(file: &'a TextFile, dialect: Dialect) -> Self {
        Self {
            file,
            dialect,
            text: file.text.clone().unwrap_or_default(),
        }
    }

    /// `Null` if the text is blank.
    pub(crate) fn value(&self) -> Result<Value> {
        jsonc_parser::parse_to_serde_value(&self.text, &self.dialect.options())
            .map_err(|error| self.file.json_error(&error))
    }

    fn parse(&self) -> Result<ParseResult<'_>> {
        let collect = CollectOptions {
            comments: CommentCollectionStrategy::AsTokens,
            tokens: true,
        };
        jsonc_parser::parse_to_ast(&self.text, &collect, &self.dialect.options())
            .map_err(|error| self.file.json_error(&error))
    }

    /// Whether there is an object or a list at `pointer` that holds nothing, not even a comment.
    pub(crate) fn is_empty(&self, pointer: &str) -> Result<bool> {
        let parsed = self.parse()?;
        Ok(find(&parsed, pointer).is_some_and(|(_, value)| {
            let text = value.text(&self.text).replace(char::is_whitespace, "");
            text == "{}" || text == "[]"
        }))
    }

    /// Adds `value` to the end of the list at `pointer`, or of the object if a `key` is given.
    pub(crate) fn push(&mut self, pointer: &str, key: Option<&str>, value: &Value) -> Result<()> {
        let parsed = self.parse()?;
        let Some((_, container)) = find(&parsed, pointer) else {
            return Ok(());
        };
        let last = match container {
            ast::Value::Object(object) => object.properties.last().map(Ranged::range),
            ast::Value::Array(array) => array.elements.last().map(Ranged::range),
            _ => return Ok(()),
        };
        let key = key.map(|key| format!("{}: ", Value::from(key)));
        let key = key.unwrap_or_default();
        let step = self.indentation_step();
        let on_own_lines = |indent: &str| {
            let lines = format!("\n{key}{}", pretty(value, step)?);
            Result::<String>::Ok(lines.replace('\n', &format!("\n{indent}")))
        };
        let (at, addition) = match last {
            Some(last) if self.starts_its_line(last.start) => {
                let lines = on_own_lines(self.indentation_at(last.start))?;
                (last.end, format!(",{lines}"))
            }
            Some(last) => (last.end, format!(", {key}{value}")),
            None => {
                let outer = self.indentation_at(container.start());
                (
                    container.start() + 1,
                    on_own_lines(&format!("{outer}{step}"))?,
                )
            }
        };
        self.text
            .insert_str(at, &self.with_own_line_ends(&addition));
        Ok(())
    }

    fn with_own_line_ends(&self, lines: &str) -> String {
        if self.text.contains("\r\n") {
            return lines.replace('\n', "\r\n");
        }
        lines.to_owned()
    }

    pub(crate) fn replace(&mut self, pointer: &str, value: &Value) -> Result<()> {
        if let Some(old) = find(&self.parse()?, pointer).map(|(_, old)| old.range()) {
            self.text
                .replace_range(old.start..old.end, &value.to_string());
        }
        Ok(())
    }

    /// Removes the item or the key at `pointer`, with its comma and the space before it.
    pub(crate) fn remove(&mut self, pointer: &str) -> Result<()> {
        let parsed = self.parse()?;
        let Some((mut item, _)) = find(&parsed, pointer) else {
            return Ok(());
        };
        let tokens = parsed.tokens.as_deref().unwrap_or_default();
        let (before, after) = tokens.split_at(tokens.partition_point(|it| it.end() <= item.start));
        let is_comment = |it: &Token| matches!(it, Token::CommentLine(_) | Token::CommentBlock(_));
        let previous = before.iter().rfind(|it| !is_comment(&it.token));
        let next = after
            .iter()
            .find(|it| it.start() >= item.end && !is_comment(&it.token));
        let comma = previous
            .into_iter()
            .chain(next)
            .find(|it| it.token == Token::Comma);
        // A line comment needs the line break that ends it.
        if let Some(last) = before.last()
            && !matches!(last.token, Token::CommentLine(_))
        {
            item.start = last.end();
        }
        let mut ranges = vec![item];
        ranges.extend(comma.map(Ranged::range));
        ranges.sort_by_key(|range| range.start);
        for range in ranges.iter().rev() {
            self.text.replace_range(range.start..range.end, "");
        }
        Ok(())
    }

    fn line_before(&self, at: usize) -> &str {
        self.text[..at].rsplit('\n').next().unwrap_or_default()
    }

    fn starts_its_line(&self, at: usize) -> bool {
        self.line_before(at) == self.indentation_at(at)
    }

    fn indentation_at(&self, at: usize) -> &str {
        indentation(self.line_before(at))
    }

    fn indentation_step(&self) -> &str {
        let with_keys = self
            .text
            .lines()
            .filter(|it| it.trim_start().starts_with('"'));
        let first = with_keys.map(indentation).find(|it| !it.is_empty());
        first.unwrap_or("  ")
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn pretty(value: &Value, step: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let formatter = PrettyFormatter::with_indent(step.as_bytes());
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut bytes, formatter,
    ))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The value at `pointer`, and its range together with its key. Of two equal keys the last counts.
fn find<'p>(parsed: &'p ParseResult, pointer: &str) -> Option<(Range, &'p ast::Value<'p>)> {
    let mut value = parsed.value.as_ref()?;
    let mut range = value.range();
    for step in pointer.split('/').skip(1) {
        (range, value) = match value {
            ast::Value::Object(object) => {
                let mut properties = object.properties.iter();
                let property = properties.rfind(|it| it.name.as_str() == step)?;
                (property.range(), &property.value)
            }
            ast::Value::Array(array) => {
                let item = array.elements.get(step.parse::<usize>().ok()?)?;
                (item.range(), item)
            }
            _ => return None,
        };
    }
    Some((range, value))
}
