//! Every agent that skillpkg knows. Adding one is one entry here.
//!
//! [`super::folders`] says how a folder is written.

use super::agent_code::AgentCode;
use super::agent_smith::AgentSmith;
use super::claude_code::{self, ClaudeCode};
use super::codex::{self, Codex};
use super::copilot::Copilot;
use super::gemini_cli::{self, GeminiCli};
use super::lemonclaw::LemonClaw;
use super::openclaw::OpenClaw;
use super::opencode::OpenCode;
use super::plyngent::Plyngent;
use super::{Agent, Effect::*, Identity, Incompatibility::*, Layout, OptOut, Reach, Rule, Search};

/// Stands for whichever agents read the shared folders, when nothing says which.
pub(super) const PLACEHOLDER: &str = "shared";

pub(super) const SHARED: &str = ".agents/skills";
const SHARED_USER: &str = "~/.agents/skills";
const CLAUDE: &str = ".claude/skills";
const CLAUDE_USER: &str = "${CLAUDE_CONFIG_DIR:-~/.claude}/skills";
const OPENCLAW_USER: &str = "${OPENCLAW_STATE_DIR:-~/.openclaw}/skills";

fn list(folders: &[&str]) -> Vec<String> {
    folders.iter().map(|folder| (*folder).to_owned()).collect()
}

/// An agent of which only the folders are known.
fn basic(id: &str, project: &str, user: &str) -> Agent {
    let given = |folder: &str| Some(folder.to_owned()).filter(|folder| !folder.is_empty());
    Agent {
        id: id.to_owned(),
        project: given(project),
        user: given(user),
        ..Agent::default()
    }
}

pub(super) fn agents() -> Vec<Agent> {
    let mut agents = vec![
        Agent {
            layout: Layout::Versioned,
            duplicates: Rule::Highest,
            reload: Some("type `/skills reload`".to_owned()),
            incompatibilities: &[(ByteOrderMark, Misreads), (InvalidYaml, Misreads)],
            behavior: &LemonClaw,
            ..basic("lemonclaw", ".lemonclaw/skills", "")
        },
        Agent {
            roots: list(&["<plyngent>/skills", "~/.claude/skills", CLAUDE]),
            layout: Layout::Versioned,
            duplicates: Rule::First,
            reach: Reach::Start,
            marks: list(&["<plyngent>"]),
            incompatibilities: &[(ByteOrderMark, Misreads), (FlushList, Misreads)],
            checked: true,
            behavior: &Plyngent,
            ..basic("plyngent", CLAUDE, "<plyngent>/skills")
        },
        Agent {
            roots: list(&["<agent-code>/skills", "skills"]),
            identity: Identity::Folder,
            duplicates: Rule::All,
            incompatibilities: &[(FoldedDescription, Misreads), (NestedName, Misreads)],
            checked: true,
            behavior: &AgentCode,
            ..basic("agent-code", "skills", "<agent-code>/skills")
        },
        Agent {
            identity: Identity::Folder,
            duplicates: Rule::Crash,
            marks: list(&["<agent-smith>"]),
            reload: Some("run `lm update`".to_owned()),
            incompatibilities: &[
                (InvalidYaml, Crashes),
                (NoDescription, Crashes),
                (NoName, Crashes),
            ],
            behavior: &AgentSmith,
            ..basic(
                "agent-smith",
                "features/skills",
                "<agent-smith>/features/skills",
            )
        },
        Agent {
            roots: list(&[CLAUDE_USER, CLAUDE]),
            identity: Identity::Folder,
            duplicates: Rule::First,
            reach: Reach::Parents,
            managed: &["<managed claude-code>/.claude/skills"],
            opt_outs: &[OptOut::DisableModelInvocation, OptOut::Paths],
            budget_hint: Some(
                "in its settings, `skillOverrides` switches a skill off, and \
                 `skillListingBudgetFraction` gives the list more room",
            ),
            checked: true,
            hook: Some(&claude_code::HOOK),
            behavior: &ClaudeCode,
            ..basic("claude-code", CLAUDE, CLAUDE_USER)
        },
        Agent {
            roots: list(&[
                SHARED,
                ".codex/skills",
                SHARED_USER,
                "${CODEX_HOME:-~/.codex}/skills",
            ]),
            duplicates: Rule::All,
            marks: list(&[".codex", "${CODEX_HOME:-~/.codex}"]),
            incompatibilities: &[(ByteOrderMark, Drops), (NoDescription, Drops)],
            reach: Reach::Repository,
            search: Search::everything(6),
            managed: &[
                "${CODEX_HOME:-~/.codex}/skills/.system",
                "<managed codex>/skills",
            ],
            opt_outs: &[OptOut::NoImplicitInvocation],
            budget_hint: Some(
                "in its config.toml, `[[skills.config]]` switches a skill off, and \
                 `skills.max_context_tokens` gives the list more room",
            ),
            checked: true,
            hook: Some(&codex::HOOK),
            behavior: &Codex,
            ..basic("codex", SHARED, SHARED_USER)
        },
        Agent {
            roots: list(&[
                SHARED,
                ".gemini/skills",
                "${GEMINI_CLI_HOME:-~}/.agents/skills",
                "${GEMINI_CLI_HOME:-~}/.gemini/skills",
            ]),
            duplicates: Rule::First,
            marks: list(&[".gemini", "${GEMINI_CLI_HOME:-~}/.gemini"]),
            incompatibilities: &[(NoDescription, Drops), (NoName, Drops)],
            reach: Reach::Start,
            search: Search::groups(1),
            checked: true,
            hook: Some(&gemini_cli::HOOK),
            behavior: &GeminiCli,
            ..basic("gemini-cli", SHARED, "${GEMINI_CLI_HOME:-~}/.agents/skills")
        },
        Agent {
            roots: list(&[
                ".github/skills",
                SHARED,
                CLAUDE,
                "${COPILOT_HOME:-~/.copilot}/skills",
                SHARED_USER,
            ]),
            duplicates: Rule::First,
            marks: list(&[
                ".github/skills",
                ".github/copilot-instructions.md",
                "${COPILOT_HOME:-~/.copilot}",
            ]),
            incompatibilities: &[(InvalidYaml, Drops), (LongDescription, Drops)],
            reach: Reach::Parents,
            search: Search::groups(usize::MAX),
            checked: true,
            behavior: &Copilot,
            ..basic("github-copilot", SHARED, SHARED_USER)
        },
        Agent {
            roots: list(&[
                ".opencode/skills",
                "$XDG_CONFIG_HOME/opencode/skills",
                SHARED,
                CLAUDE,
                SHARED_USER,
                "~/.claude/skills",
                "~/.opencode/skills",
            ]),
            duplicates: Rule::Varies,
            marks: list(&[".opencode", "$XDG_CONFIG_HOME/opencode"]),
            incompatibilities: &[(NoName, Drops), (NoDescription, Drops)],
            reach: Reach::Parents,
            search: Search::everything(usize::MAX),
            checked: true,
            behavior: &OpenCode,
            ..basic("opencode", SHARED, SHARED_USER)
        },
        Agent {
            roots: list(&[
                "${OPENCLAW_STATE_DIR:-~/.openclaw}/workspace/skills",
                "${OPENCLAW_STATE_DIR:-~/.openclaw}/workspace/.agents/skills",
                SHARED_USER,
                OPENCLAW_USER,
            ]),
            duplicates: Rule::First,
            refuses_project_links: true,
            incompatibilities: &[(NoDescription, Drops)],
            search: Search {
                enters_node_modules: false,
                ..Search::groups(6)
            },
            opt_outs: &[OptOut::DisableModelInvocation],
            checked: true,
            behavior: &OpenClaw,
            ..basic("openclaw", "skills", OPENCLAW_USER)
        },
        Agent {
            roots: list(&[
                SHARED,
                ".cursor/skills",
                CLAUDE,
                ".codex/skills",
                SHARED_USER,
                "~/.cursor/skills",
                "~/.claude/skills",
                "~/.codex/skills",
            ]),
            marks: list(&[".cursor", "~/.cursor"]),
            search: Search::everything(usize::MAX),
            ..basic("cursor", SHARED, SHARED_USER)
        },
        Agent {
            marks: list(&[".agents", "~/.agents"]),
            ..basic(PLACEHOLDER, SHARED, SHARED_USER)
        },
    ];
    agents.extend(
        OTHERS
            .iter()
            .map(|(id, project, user)| basic(id, project, user)),
    );
    agents
}

/// Id, project root and user root.
const OTHERS: &[(&str, &str, &str)] = &[
    ("adal", ".adal/skills", "~/.adal/skills"),
    ("aider-desk", ".aider-desk/skills", "~/.aider-desk/skills"),
    ("amp", SHARED, "$XDG_CONFIG_HOME/agents/skills"),
    ("antigravity", SHARED, "~/.gemini/antigravity/skills"),
    (
        "antigravity-cli",
        SHARED,
        "~/.gemini/antigravity-cli/skills",
    ),
    ("astrbot", "data/skills", "~/.astrbot/data/skills"),
    ("augment", ".augment/skills", "~/.augment/skills"),
    ("autohand-code", ".autohand/skills", "~/.autohand/skills"),
    ("bob", ".bob/skills", "~/.bob/skills"),
    ("cline", SHARED, SHARED_USER),
    (
        "codearts-agent",
        ".codeartsdoer/skills",
        "~/.codeartsdoer/skills",
    ),
    ("codebuddy", ".codebuddy/skills", "~/.codebuddy/skills"),
    ("codemaker", ".codemaker/skills", "~/.codemaker/skills"),
    ("codestudio", ".codestudio/skills", "~/.codestudio/skills"),
    (
        "command-code",
        ".commandcode/skills",
        "~/.commandcode/skills",
    ),
    ("continue", ".continue/skills", "~/.continue/skills"),
    ("cortex", ".cortex/skills", "~/.snowflake/cortex/skills"),
    ("crush", ".crush/skills", "~/.config/crush/skills"),
    ("deepagents", SHARED, "~/.deepagents/agent/skills"),
    ("devin", ".devin/skills", "$XDG_CONFIG_HOME/devin/skills"),
    ("dexto", SHARED, SHARED_USER),
    ("droid", SHARED, "~/.factory/skills"),
    ("eve", "agent/skills", ""),
    ("firebender", SHARED, "~/.firebender/skills"),
    ("forgecode", ".forge/skills", "~/.forge/skills"),
    ("fx", SHARED, SHARED_USER),
    ("goose", ".goose/skills", "$XDG_CONFIG_HOME/goose/skills"),
    ("grok", ".grok/skills", "~/.grok/skills"),
    ("hermes-agent", ".hermes/skills", "~/.hermes/skills"),
    ("iflow-cli", ".iflow/skills", "~/.iflow/skills"),
    (
        "inference-sh",
        ".inferencesh/skills",
        "~/.inferencesh/skills",
    ),
    ("jazz", ".jazz/skills", "~/.jazz/skills"),
    ("junie", ".junie/skills", "~/.junie/skills"),
    ("kilo", SHARED, "~/.kilo/skills"),
    (
        "kimchi",
        ".kimchi/skills",
        "~/.config/kimchi/harness/skills",
    ),
    ("kimi-code-cli", SHARED, SHARED_USER),
    ("kiro-cli", ".kiro/skills", "~/.kiro/skills"),
    ("kode", ".kode/skills", "~/.kode/skills"),
    ("lingma", ".lingma/skills", "~/.lingma/skills"),
    ("loaf", SHARED, SHARED_USER),
    ("mcpjam", ".mcpjam/skills", "~/.mcpjam/skills"),
    ("minimax-code", ".minimax/skills", "~/.minimax/skills"),
    ("mistral-vibe", ".vibe/skills", "~/.vibe/skills"),
    ("moxby", ".moxby/skills", "~/.moxby/skills"),
    ("mux", ".mux/skills", "~/.mux/skills"),
    ("neovate", ".neovate/skills", "~/.neovate/skills"),
    ("ona", ".ona/skills", "~/.ona/skills"),
    ("openhands", ".openhands/skills", "~/.openhands/skills"),
    ("pi", SHARED, SHARED_USER),
    ("pochi", ".pochi/skills", "~/.pochi/skills"),
    (
        "posit-assistant",
        ".posit/assistant/skills",
        "~/.posit/assistant/skills",
    ),
    ("promptscript", SHARED, ""),
    ("qoder", ".qoder/skills", "~/.qoder/skills"),
    ("qoder-cn", ".qoder/skills", "~/.qoder-cn/skills"),
    ("qwen-code", ".qwen/skills", "~/.qwen/skills"),
    ("reasonix", ".reasonix/skills", "~/.reasonix/skills"),
    ("replit", SHARED, "$XDG_CONFIG_HOME/agents/skills"),
    ("roo", ".roo/skills", "~/.roo/skills"),
    ("rovodev", ".rovodev/skills", "~/.rovodev/skills"),
    ("sarvam-code", SHARED, SHARED_USER),
    (
        "tabnine-cli",
        ".tabnine/agent/skills",
        "~/.tabnine/agent/skills",
    ),
    ("terramind", ".terramind/skills", "~/.terramind/skills"),
    ("tinycloud", ".tinycloud/skills", "~/.tinycloud/skills"),
    ("trae", ".trae/skills", "~/.trae/skills"),
    ("trae-cn", ".trae/skills", "~/.trae-cn/skills"),
    ("universal", SHARED, "$XDG_CONFIG_HOME/agents/skills"),
    ("warp", SHARED, SHARED_USER),
    ("windsurf", ".windsurf/skills", "~/.codeium/windsurf/skills"),
    ("zcode", ".zcode/skills", "~/.zcode/skills"),
    ("zed", SHARED, SHARED_USER),
    ("zencoder", ".zencoder/skills", "~/.zencoder/skills"),
    ("zenflow", ".zencoder/skills", "~/.zencoder/skills"),
];
