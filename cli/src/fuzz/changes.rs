//! Patches and merges. An input is three texts, with a `|` between them.

use super::{Target, texts};
use crate::skill::compare::lines::{merge, patch};

pub(super) const TARGET: Target = Target {
    name: "changes",
    seeds,
    run,
};

fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "a\nb\nc\n|A\nb\nc\n|a\nb\nC",
        "1\n2\n\n4\n5\n6\n7\n8\n9\n|0\n1\n2\n\n4\n5\n6\n7\n8\n|1\n2\n\n5\n6\n7\n8\n9\n",
        "||a\r\n",
    ])
}

fn run(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let parts: Vec<&str> = text.splitn(3, '|').collect();
    let [base, ours, theirs] = parts[..] else {
        return false;
    };
    assert_eq!(apply(&patch("f", base, ours), base), ours);

    let [base, ours, theirs] = [base, ours, theirs].map(str::as_bytes);
    assert_eq!(merge(base, ours, base).unwrap(), ours);
    assert_eq!(merge(base, ours, ours).unwrap(), ours);
    let merged = merge(base, ours, theirs);
    assert_eq!(merged, merge(base, theirs, ours));
    let Some(merged) = merged else {
        return false;
    };
    // No line is made up, and none that a side added is lost.
    let has = |text: &[u8], line: &[u8]| lines(text).any(|it| it == line);
    assert!(lines(&merged).all(|line| has(ours, line) || has(theirs, line)));
    assert!(
        lines(ours)
            .chain(lines(theirs))
            .all(|line| has(base, line) || has(&merged, line))
    );
    true
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

/// Panics if the patch does not fit `old` at the lines that it names.
fn apply(patch: &str, old: &str) -> String {
    let old: Vec<&str> = old.split_inclusive('\n').collect();
    let mut new = String::new();
    let mut position = 0;
    let mut lines = patch.split_inclusive('\n').skip(2).peekable();
    while let Some(line) = lines.next() {
        if let Some(heading) = line.strip_prefix("@@ -") {
            let span = heading.split(' ').next().unwrap();
            let (first, count) = span.split_once(',').unwrap_or((span, "1"));
            let start = first.parse::<usize>().unwrap() - usize::from(count != "0");
            new += &old[position..start].concat();
            position = start;
            continue;
        }
        let (sign, mut text) = line.split_at(usize::from(line != "\n"));
        if lines.next_if(|next| next.starts_with('\\')).is_some() {
            text = text.strip_suffix('\n').unwrap();
        }
        if sign != "+" {
            assert_eq!(old[position], text);
            position += 1;
        }
        if sign != "-" {
            new += text;
        }
    }
    new + &old[position..].concat()
}
