//! YAML as a tree of text.
//!
//! `serde_yaml::Value` turns `version: 1.10` into the number 1.1 and rejects a repeated key.
//! Here every scalar keeps its spelling, and the last of two equal keys wins.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde_yaml::Location;

use super::Error;
use crate::limits;

/// Brackets in quotes can hide nesting from the count below, so their number is bounded too.
pub(super) const MAX_BRACKETS: usize = 2048;
/// Aliases can multiply a small text; this bounds the bytes of the tree that they expand to.
pub(super) const MAX_EXPANDED: usize = 16 * limits::FRONTMATTER_BYTES;
/// A repair parses each key alone, so the bound is also in proportion to the text.
pub(super) const MAX_GROWTH: usize = 64;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) enum Node {
    #[default]
    Null,
    Text(String),
    /// A number or boolean whose spelling the first pass could not see.
    Unspelled,
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    /// The value under `key`, or `Null`.
    pub(super) fn get(&self, key: &str) -> &Node {
        self.pairs()
            .rev()
            .find(|(found, _)| *found == key)
            .map_or(&Node::Null, |(_, value)| value)
    }

    pub(super) fn pairs(&self) -> impl DoubleEndedIterator<Item = (&str, &Node)> {
        let pairs = if let Node::Map(pairs) = self {
            &pairs[..]
        } else {
            &[]
        };
        pairs
            .iter()
            .filter_map(|(key, value)| Some((key.text()?, value)))
    }

    /// The scalar's text, unless it is blank.
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Node::Text(text) if !text.trim().is_empty() => Some(text),
            _ => None,
        }
    }

    fn children(&self) -> Vec<&Node> {
        match self {
            Node::List(items) => items.iter().collect(),
            Node::Map(pairs) => pairs.iter().flat_map(|(key, value)| [key, value]).collect(),
            _ => Vec::new(),
        }
    }

    fn has_unspelled(&self) -> bool {
        *self == Node::Unspelled || self.children().into_iter().any(Node::has_unspelled)
    }

    pub(super) fn depth(&self) -> usize {
        self.children()
            .into_iter()
            .map(|child| child.depth() + 1)
            .max()
            .unwrap_or(0)
    }
}

/// Refuses deep nesting up front, because the parser's time grows with its square.
pub(super) fn check_nesting(text: &str) -> Result<(), Error> {
    let mut depth = 0_usize;
    let mut opened = 0;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => {
                depth += 1;
                opened += 1;
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => continue,
        }
        if depth > limits::FRONTMATTER_DEPTH {
            return Err(Error::TooDeep);
        }
        if opened > MAX_BRACKETS {
            return Err(Error::TooManyBrackets);
        }
    }
    Ok(())
}

/// Why a text was not parsed, and where that was noticed.
pub(super) enum Failure {
    TooDeep,
    /// It ran into our bound on aliases, or the parser's own.
    TooManyAliases(Option<Location>),
    Syntax(Option<Location>),
}

pub(super) fn parse(text: &str) -> Result<Node, Failure> {
    let pass = |shape| {
        let budget = Cell::new(Some(MAX_EXPANDED.min(MAX_GROWTH * (text.len() + 1))));
        let reader = Reader {
            shape,
            budget: &budget,
        };
        let parsed = reader.deserialize(serde_yaml::Deserializer::from_str(text));
        parsed.map_err(|error| {
            // The parser's errors have no kind, so only their text tells.
            let message = error.to_string();
            if message.starts_with("recursion limit") {
                Failure::TooDeep
            } else if budget.get().is_none() || message.starts_with("repetition limit") {
                Failure::TooManyAliases(error.location())
            } else {
                Failure::Syntax(error.location())
            }
        })
    };
    let shape = pass(&Node::Null)?;
    if shape.has_unspelled() {
        pass(&shape)
    } else {
        Ok(shape)
    }
}

/// Builds a [`Node`]. Where `shape`, an earlier pass's result, is `Unspelled`, it asks for text.
#[derive(Clone, Copy)]
struct Reader<'a> {
    shape: &'a Node,
    /// The bytes that the tree may still take, or `None` once it has taken too many.
    budget: &'a Cell<Option<usize>>,
}

impl<'a> Reader<'a> {
    fn at(self, shape: Option<&'a Node>) -> Self {
        Self {
            shape: shape.unwrap_or(&Node::Null),
            ..self
        }
    }

    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        let left = self.budget.get().and_then(|left| left.checked_sub(bytes));
        self.budget.set(left);
        match left {
            Some(_) => Ok(()),
            None => Err(E::custom("aliases expand too far")),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Node;

    fn deserialize<D: de::Deserializer<'de>>(self, from: D) -> Result<Node, D::Error> {
        self.spend(4)?;
        match self.shape {
            Node::Unspelled => from.deserialize_str(self),
            _ => from.deserialize_any(self),
        }
    }
}

macro_rules! unspelled {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, _: $type) -> Result<Node, E> {
            Ok(Node::Unspelled)
        }
    )*};
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any YAML value")
    }

    unspelled!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        self.spend(text.len())?;
        Ok(Node::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Node, A::Error> {
        let mut shapes = self.shape.children().into_iter();
        let mut items = Vec::new();
        while let Some(item) = from.next_element_seed(self.at(shapes.next()))? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Node, A::Error> {
        let mut shapes = self.shape.children().into_iter();
        let mut pairs = Vec::new();
        while let Some(key) = from.next_key_seed(self.at(shapes.next()))? {
            pairs.push((key, from.next_value_seed(self.at(shapes.next()))?));
        }
        Ok(Node::Map(pairs))
    }

    /// A tagged value, such as `!note text`: the tag is dropped.
    fn visit_enum<A: EnumAccess<'de>>(self, from: A) -> Result<Node, A::Error> {
        from.variant::<de::IgnoredAny>()?
            .1
            .newtype_variant_seed(self)
    }
}
