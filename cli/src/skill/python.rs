//! Reading the literals that a Python file assigns at its top level, without running it.

use serde_json::{Map, Value};

/// What is nested deeper is passed over like anything else that is no literal.
const MAX_DEPTH: usize = 64;

/// The line on which `name` is last assigned at the top level, and the text after its `=`.
pub(crate) fn assignment<'a>(source: &'a str, name: &str) -> Option<(usize, &'a str)> {
    let mut offset = 0;
    let mut last = None;
    for (index, line) in source.split_inclusive('\n').enumerate() {
        if let Some(rest) = line.strip_prefix(name)
            && rest.trim_start().starts_with(['=', ':'])
            && let Some(equals) = line.find('=')
        {
            last = Some((index + 1, &source[offset + equals + 1..]));
        }
        offset += line.len();
    }
    last
}

/// The dict, list or string assigned to `name`. Any part that is no literal is `null`, and a dict
/// with a key that is none is `null` as a whole.
pub(crate) fn assigned(source: &str, name: &str) -> Option<Value> {
    let mut reader = Reader(assignment(source, name)?.1);
    let value = reader.literal(0)?;
    let rest = reader.0.lines().next().unwrap_or_default().trim();
    let is_whole_statement = rest.is_empty() || rest.starts_with(['#', ';']);
    if value.is_null() || !is_whole_statement {
        return None;
    }
    Some(value)
}

/// The source that is still to be read. A method returns `None` where that is not valid Python.
#[derive(Clone, Copy)]
struct Reader<'a>(&'a str);

impl Reader<'_> {
    /// Skips white space, comments and the `\` that continues a line.
    fn skip_space(&mut self) {
        loop {
            let is_space = |c: char| c.is_whitespace() || c == '\\';
            self.0 = self.0.trim_start_matches(is_space);
            if !self.0.starts_with('#') {
                return;
            }
            self.0 = self.0.split_once('\n').map_or("", |(_, rest)| rest);
        }
    }

    /// Skips `mark` if it comes next, and says whether it did.
    fn eat(&mut self, mark: char) -> bool {
        self.skip_space();
        let Some(rest) = self.0.strip_prefix(mark) else {
            return false;
        };
        self.0 = rest;
        true
    }

    fn literal(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH {
            Some(Value::Null)
        } else if self.eat('{') {
            self.dict(depth)
        } else if self.eat('[') {
            self.sequence(']', depth)
        } else if self.eat('(') {
            self.sequence(')', depth)
        } else {
            Some(self.adjacent_strings())
        }
    }

    fn dict(&mut self, depth: usize) -> Option<Value> {
        let mut dict = Map::new();
        let mut has_only_literal_keys = true;
        while !self.eat('}') {
            let key = self.expression(depth)?;
            let mut value = None;
            if self.eat(':') {
                value = Some(self.expression(depth)?);
            }
            if let (Value::String(key), Some(value)) = (key, value) {
                dict.insert(key, value);
            } else {
                has_only_literal_keys = false;
            }
            self.separator('}')?;
        }
        if !has_only_literal_keys {
            return Some(Value::Null);
        }
        Some(Value::Object(dict))
    }

    /// A list, a tuple, or one value in parentheses.
    fn sequence(&mut self, close: char, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        let mut has_comma = false;
        while !self.eat(close) {
            items.push(self.expression(depth)?);
            has_comma = self.separator(close)?;
        }
        if close == ')' && items.len() == 1 && !has_comma {
            return items.pop();
        }
        Some(Value::Array(items))
    }

    /// The strings that come next, joined, or `null` if none does.
    fn adjacent_strings(&mut self) -> Value {
        let mut text: Option<String> = None;
        loop {
            let mut ahead = *self;
            ahead.skip_space();
            let Some(part) = ahead.string() else {
                return text.map_or(Value::Null, Value::String);
            };
            text.get_or_insert_default().push_str(&part);
            *self = ahead;
        }
    }

    /// Passes the comma after an item, and says whether there was one.
    fn separator(&mut self, close: char) -> Option<bool> {
        let comma = self.eat(',');
        if !comma && !self.0.starts_with(close) {
            return None;
        }
        Some(comma)
    }

    /// A literal, or `null` for anything else, up to the `,`, `:` or bracket that ends it.
    fn expression(&mut self, depth: usize) -> Option<Value> {
        let mut value = self.literal(depth + 1)?;
        let mut open = 0_usize;
        loop {
            self.skip_space();
            let next = self.0.chars().next()?;
            match next {
                ',' | ':' | ')' | ']' | '}' if open == 0 => return Some(value),
                '(' | '[' | '{' => open += 1,
                ')' | ']' | '}' => open -= 1,
                _ => {}
            }
            value = Value::Null;
            match next {
                '"' | '\'' => {
                    self.string()?;
                }
                _ if self.0.starts_with("lambda") => self.0 = self.0.split_once(':')?.1,
                _ => self.0 = &self.0[next.len_utf8()..],
            }
        }
    }

    fn string(&mut self) -> Option<String> {
        let raw = self.0.starts_with(['r', 'R']);
        let start = self.0.strip_prefix(['r', 'R', 'u', 'U']).unwrap_or(self.0);
        let quote = ["\"\"\"", "'''", "\"", "'"]
            .into_iter()
            .find(|quote| start.starts_with(quote))?;
        let mut letters = start[quote.len()..].chars();
        let mut text = String::new();
        while !letters.as_str().starts_with(quote) {
            match (letters.next()?, raw) {
                ('\\', true) => text.extend(['\\', letters.next()?]),
                ('\\', false) => match letters.next()? {
                    'n' => text.push('\n'),
                    't' => text.push('\t'),
                    '\n' => {}
                    'u' => {
                        let digits: String = letters.by_ref().take(4).collect();
                        text.extend(char::from_u32(u32::from_str_radix(&digits, 16).ok()?));
                    }
                    other @ ('\\' | '"' | '\'') => text.push(other),
                    other => text.extend(['\\', other]),
                },
                ('\r', _) => {}
                (other, _) => text.push(other),
            }
        }
        self.0 = &letters.as_str()[quote.len()..];
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn literals_are_read_and_everything_else_is_null() {
        let source = "SKILL: dict = {  # about\n 'name': \"a\", 'text': ('x ' \n \"y\\n\"),\n \
                      'call': f(1, {'b': 2}), 'run': lambda a, b: a, 'list': ['p', q,], }\n";
        let expected =
            json!({"name": "a", "text": "x y\n", "call": null, "run": null, "list": ["p", null]});
        assert_eq!(assigned(source, "SKILL"), Some(expected));
    }

    #[test]
    fn what_is_computed_is_not_guessed() {
        for source in [
            "X = make()",
            "X = {**base, 'a': 1}",
            "X = ['a'] + more",
            "X = [",
            "XY = []",
        ] {
            assert_eq!(assigned(source, "X"), None, "{source}");
        }
        assert_eq!(assigned(&format!("X = {}", "[".repeat(100_000)), "X"), None);
    }
}
