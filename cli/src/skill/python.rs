//! Reading the literals that a Python file assigns at its top level, without running it.

use serde_json::{Map, Value};

const MAX_DEPTH: usize = 64;

/// The line on which `name` is last assigned at the top level, and the text after its `=`.
pub(crate) fn assignment<'a>(source: &'a str, name: &str) -> Option<(usize, &'a str)> {
    let source = source.trim_start_matches('\u{feff}');
    let (mut offset, mut found) = (0, None);
    for (index, line) in source.split_inclusive('\n').enumerate() {
        let rest = line.strip_prefix(name).map(str::trim_start);
        if let Some(equals) = line
            .find('=')
            .filter(|_| rest.is_some_and(|r| r.starts_with(['=', ':'])))
        {
            found = Some((index + 1, &source[offset + equals + 1..]));
        }
        offset += line.len();
    }
    found
}

/// The dict, list or string assigned to `name`. Any part that is no literal is `null`, and a dict
/// with a key that is none is `null` as a whole.
pub(crate) fn assigned(source: &str, name: &str) -> Option<Value> {
    let mut reader = Reader(assignment(source, name)?.1);
    let value = reader.literal(0)?;
    let rest = reader.0.lines().next().unwrap_or_default().trim();
    (rest.is_empty() || rest.starts_with(['#', ';']))
        .then_some(value)
        .filter(|v| !v.is_null())
}

#[derive(Clone, Copy)]
struct Reader<'a>(&'a str);

impl Reader<'_> {
    fn skip_space(&mut self) {
        loop {
            self.0 = self
                .0
                .trim_start_matches(|c: char| c.is_whitespace() || c == '\\');
            match self.0.starts_with('#') {
                true => self.0 = self.0.split_once('\n').map_or("", |(_, rest)| rest),
                false => return,
            }
        }
    }

    fn eat(&mut self, mark: char) -> bool {
        self.skip_space();
        self.0
            .strip_prefix(mark)
            .map(|rest| self.0 = rest)
            .is_some()
    }

    fn literal(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH {
            return None;
        }
        if self.eat('{') {
            let mut dict = Some(Map::new());
            while !self.eat('}') {
                match (
                    self.expression(depth)?,
                    self.eat(':').then(|| self.expression(depth)),
                ) {
                    (Value::String(key), Some(value)) => {
                        drop(dict.as_mut().zip(value).map(|(d, v)| d.insert(key, v)))
                    }
                    _ => dict = None,
                }
                self.separator('}')?;
            }
            return Some(dict.map_or(Value::Null, Value::Object));
        }
        for (open, close) in [('[', ']'), ('(', ')')] {
            if self.eat(open) {
                let (mut items, mut comma) = (Vec::new(), false);
                while !self.eat(close) {
                    items.push(self.expression(depth)?);
                    comma = self.separator(close)?;
                }
                let grouping = open == '(' && items.len() == 1 && !comma;
                return if grouping {
                    items.pop()
                } else {
                    Some(items.into())
                };
            }
        }
        let mut text: Option<String> = None;
        loop {
            let mut ahead = *self;
            ahead.skip_space();
            let Some(part) = ahead.string() else {
                return Some(text.map_or(Value::Null, Value::String));
            };
            text.get_or_insert_default().push_str(&part);
            *self = ahead;
        }
    }

    /// Passes the comma after an item, and says whether there was one.
    fn separator(&mut self, close: char) -> Option<bool> {
        let comma = self.eat(',');
        (comma || self.0.starts_with(close)).then_some(comma)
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
                '"' | '\'' => drop(self.string()?),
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
        let (mut letters, mut text) = (start[quote.len()..].chars(), String::new());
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
