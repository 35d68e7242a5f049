//! Reading JavaScript and TypeScript, with tree-sitter's TSX grammar, which covers both.

use std::ops::ControlFlow;
use std::path::Path;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::{Facts, Import, ProgramCall, Unparsed, read_script};
use crate::system::text::decode;

/// The parser reports its progress every hundred steps. Recovering from errors can take far more
/// steps than any real code of the same size, so it gets a number in proportion to that.
const BYTES_PER_REPORT: usize = 10;
const MIN_REPORTS: usize = 1000;

/// The modules of Node that need no `node:` before them.
const BUILT_IN: &str = "assert async_hooks buffer child_process cluster console constants crypto \
    dgram diagnostics_channel dns domain events fs http http2 https inspector module net os path \
    perf_hooks process punycode querystring readline repl stream string_decoder sys timers tls \
    trace_events tty url util v8 vm wasi worker_threads zlib bun";

const STARTS_PROGRAM: [&str; 5] = ["execSync", "execFile", "execFileSync", "spawn", "spawnSync"];

pub(super) fn parse(code: &str) -> Result<Facts, Unparsed> {
    let tree = syntax_tree(code).ok_or(Unparsed::TooComplex)?;
    let mut reader = Reader {
        code,
        facts: Facts::default(),
    };
    // Each node, with whether the script would go on if an import there failed.
    let mut queue = vec![(tree.root_node(), false)];
    let mut cursor = tree.walk();
    while let Some((node, optional)) = queue.pop() {
        reader.visit(node, optional);
        let guarded = reader.guarded_body(node);
        for child in node.named_children(&mut cursor) {
            queue.push((child, optional || Some(child) == guarded));
        }
    }
    reader.facts.imports.sort_by_key(|import| import.line);
    reader.facts.programs.sort_by_key(|start| start.line);
    Ok(reader.facts)
}

/// Whether a file uses `require` or `module.exports`, and has no `import` or `export` statement.
pub(crate) fn is_commonjs(file: &Path) -> bool {
    let Ok(bytes) = read_script(file) else {
        return false;
    };
    let code = decode(&bytes);
    let Some(tree) = syntax_tree(&code) else {
        return false;
    };
    let mut queue = vec![tree.root_node()];
    let mut cursor = tree.walk();
    let mut uses_commonjs = false;
    while let Some(node) = queue.pop() {
        match (node.kind(), code.get(node.byte_range())) {
            ("import_statement" | "export_statement" | "meta_property", _) => return false,
            ("identifier", Some("require" | "__dirname" | "__filename"))
            | ("member_expression", Some("module.exports")) => uses_commonjs = true,
            _ => {}
        }
        queue.extend(node.named_children(&mut cursor));
    }
    uses_commonjs
}

/// The package that a module specifier names, unless it names a file, an address or an alias.
pub(super) fn package_of(specifier: &str) -> Option<&str> {
    let parts = if specifier.starts_with('@') { 2 } else { 1 };
    let end = specifier.match_indices('/').nth(parts - 1);
    let package = end.map_or(specifier, |(end, _)| &specifier[..end]);
    let is_built_in = BUILT_IN.split(' ').any(|name| name == package);
    if is_built_in || !crate::skill::packages::is_npm_name(package) {
        return None;
    }
    Some(package)
}

fn syntax_tree(code: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_typescript::LANGUAGE_TSX.into())
        .expect("the grammar is built for this version of tree-sitter");
    let mut reports = 0;
    let mut on_progress = |_: &ParseState| {
        reports += 1;
        if reports > MIN_REPORTS + code.len() / BYTES_PER_REPORT {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    };
    parser.parse_with_options(
        &mut |offset, _| code.as_bytes().get(offset..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut on_progress)),
    )
}

struct Reader<'a> {
    code: &'a str,
    facts: Facts,
}

impl<'a> Reader<'a> {
    fn text(&self, node: Node) -> &'a str {
        self.code.get(node.byte_range()).unwrap_or_default()
    }

    fn visit(&mut self, node: Node, optional: bool) {
        match node.kind() {
            "import_statement" | "export_statement" | "import_require_clause" => {
                let is_only_types = node.child(1).is_some_and(|word| word.kind() == "type");
                if let Some(source) = node.child_by_field_name("source")
                    && !is_only_types
                {
                    self.add_import(source, optional);
                }
            }
            "call_expression" => self.visit_call(node, optional),
            _ => {}
        }
    }

    fn visit_call(&mut self, call: Node, optional: bool) {
        let arguments = call.child_by_field_name("arguments");
        let (Some(function), Some(first)) = (
            call.child_by_field_name("function"),
            arguments.and_then(|list| list.named_child(0)),
        ) else {
            return;
        };
        let method = function.child_by_field_name("property").unwrap_or(function);
        if ["require", "import"].contains(&self.text(function)) {
            self.add_import(first, optional);
        } else if STARTS_PROGRAM.contains(&self.text(method))
            && let Some(command) = self.string(first)
            && let Some(program) = command.split_whitespace().next()
        {
            self.facts.programs.push(ProgramCall {
                program: program.to_owned(),
                line: first.start_position().row + 1,
                is_guarded: optional,
            });
        }
    }

    fn add_import(&mut self, source: Node, optional: bool) {
        let Some(module) = self.string(source) else {
            return;
        };
        if ["node:test", "bun:test", "vitest", "@jest/globals"].contains(&module) {
            self.facts.uses_test_framework = true;
        }
        if package_of(module).is_some() && !module.contains("${") {
            self.facts.imports.push(Import {
                module: module.to_owned(),
                names: Vec::new(),
                line: source.start_position().row + 1,
                optional,
                fallbacks: Vec::new(),
            });
        }
    }

    /// What is between the quotes, if `node` is a string.
    fn string(&self, node: Node) -> Option<&'a str> {
        if !["string", "template_string"].contains(&node.kind()) {
            return None;
        }
        Some(self.text(node).trim_matches(['"', '\'', '`']))
    }

    /// The body of a `try` whose `catch` neither ends the script nor installs what is missing.
    fn guarded_body<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        if node.kind() != "try_statement" {
            return None;
        }
        let handler = node.child_by_field_name("handler")?;
        let statements = handler.child_by_field_name("body")?;
        let gives_up = |statement: Node| {
            let text = self.text(statement);
            let mut calls = STARTS_PROGRAM.iter().chain(&["process.exit"]);
            statement.kind() == "throw_statement" || calls.any(|call| text.starts_with(call))
        };
        if statements.named_children(&mut node.walk()).any(gives_up) {
            return None;
        }
        node.child_by_field_name("body")
    }
}
