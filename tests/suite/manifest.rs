//! Finding, reading and editing `skillpkg.toml`.

use crate::support::*;

#[test]
fn the_manifest_is_found_above_but_not_past_the_top_of_a_checkout() {
    let user = User::new();
    user.run("install skillpkg").ok();
    user.in_project("project/a/b")
        .run("which skillpkg")
        .ok()
        .prints("project/.skillpkg/skills/skillpkg-1.1.0");
    user.write("inner/.git/HEAD", "");
    user.in_project("project/inner")
        .run("install skillpkg")
        .ok();
    assert!(user.has("inner/skillpkg.toml"));
}

#[test]
fn edits_to_the_manifest_keep_its_comments_line_ends_and_byte_order_mark() {
    let user = User::new();
    user.write("skillpkg.toml", "\u{feff}# ours\r\n[skills]\r\n# first\r\nskillpkg = \"1\" # pinned\r\nweekly-report = \"*\"\r\n");
    user.run("install skillpkg@^1 markdown-links").ok();
    assert!(
        user.read("skillpkg.toml")
            .starts_with("\u{feff}# ours\r\n[skills]\r\n# first\r\nskillpkg = \"^1\" # pinned\r\n")
    );
    user.run("remove skillpkg").ok();
    assert!(
        user.read("skillpkg.toml")
            .contains("# first\r\nweekly-report")
    );
}

#[test]
fn a_broken_manifest_is_named_with_its_line() {
    let user = User::new();
    for (text, reason) in [
        ("[skills]\npdf = \n", ":2:"),
        (
            "[skills]\n\npdf = \"one\"\n",
            ":3: `one` is not a valid version range",
        ),
        (
            "[skills]\npdf = { verison = \"1\" }\n",
            "unknown key `verison`",
        ),
        (
            "[[registry]]\nname = \"a\"\nurl = \"x\"\nsigner = []\n",
            "unknown field `signer`",
        ),
        (
            "[[registry]]\nname = \"builtin\"\nurl = \"x\"\n",
            "cannot be named",
        ),
        (
            "[skills]\na_b = \"1\"\na-b = \"2\"\n",
            "`a-b` and `a_b` are the same skill",
        ),
        (
            "\ncredentials = \"secret\"\n",
            ":2: `credentials` must be a table",
        ),
        ("agents = [\"claude\"]\n", "did you mean `claude-code`"),
    ] {
        user.write("skillpkg.toml", text);
        user.run("install skillpkg").exits(1).says(reason);
        assert_eq!(
            (
                user.read("skillpkg.toml").as_str(),
                user.has("skillpkg.lock")
            ),
            (text, false)
        );
    }
}

#[test]
fn removing_several_entries_keeps_each_comment_in_its_order() {
    let user = User::new();
    let mut text = "[skills]\n".to_owned();
    for name in ["d", "c", "b", "a"] {
        user.skill(name, "1.0.0").at(name);
        text += &format!("# above {name}\n{name} = {{ dir = \"{name}\" }}\n");
    }
    user.write("skillpkg.toml", text);
    user.run("install").ok();
    user.run("remove a c d").ok();
    assert_eq!(
        user.read("skillpkg.toml"),
        "[skills]\n# above d\n# above c\n# above b\nb = { dir = \"b\" }\n# above a\n"
    );
}

#[cfg(unix)]
#[test]
fn a_dead_link_is_not_taken_for_an_empty_manifest_or_lockfile() {
    for (link, code) in [
        ("~/.config/skillpkg/skillpkg.toml", "bad-manifest"),
        ("~/.config/skillpkg", "bad-manifest"),
        ("skillpkg.lock", "bad-lockfile"),
    ] {
        let user = User::new();
        user.link(link, "moved/away");
        let document = user.fails("install skillpkg", code);
        assert_eq!(
            document["error"]["message"],
            format!("{link} is a link to something that does not exist")
        );
        assert_eq!(user.installed(), "");
    }
}

#[cfg(unix)]
#[test]
fn the_users_files_are_made_through_links_that_wait_for_them() {
    let user = User::new();
    user.write("../dotfiles/other", "");
    for name in ["skillpkg.toml", "skillpkg.lock"] {
        let target = user.outside("dotfiles").join(name);
        user.link(&format!("~/.config/skillpkg/{name}"), target);
    }
    user.run("install -g skillpkg").ok();
    assert_eq!(user.ls("../dotfiles"), "other skillpkg.lock skillpkg.toml");
}

#[test]
fn both_spellings_of_a_name_may_have_the_same_entry() {
    let user = User::new();
    user.write(
        "skillpkg.toml",
        "[skills]\nmarkdown-links = \"1\"\nmarkdown_links = \"1\"\n",
    );
    user.run("install").ok();
    assert_eq!(user.installed(), "markdown-links-1.0.0");
}

#[test]
fn a_new_range_keeps_the_comments_of_a_table_and_of_a_dotted_key() {
    for text in [
        "# header\n\n# why\n[skills.skillpkg]\n# hold\nversion = \"*\" # ask\n",
        "[skills]\n# why\nskillpkg.version = \"*\" # ask\n",
    ] {
        let user = User::new();
        user.write("skillpkg.toml", text);
        user.run("install skillpkg@^1").ok();
        assert_eq!(user.read("skillpkg.toml"), text.replace('*', "^1"));
    }
}

#[test]
fn a_comment_above_what_is_removed_stays_in_its_place() {
    let a = "[skills.a]\ndir = \"a\"\n";
    let registry = "[[registry]]\nname = \"r\"\nurl = \"../r.git\"\n";
    for (line, before, gone, after) in [
        ("remove a", "# top\n\n", a, "# b\n[skills.b]\ndir = \"b\"\n"),
        ("remove a", "[skills.b]\ndir = \"b\"\n# last\n", a, ""),
        (
            "remove a",
            "[skills]\n# a\n",
            "a.dir = \"a\"\n",
            "# b\nb.dir = \"b\"\n",
        ),
        (
            "remove a",
            "[skills]\n# a\n",
            "a = { dir = \"a\" }\n",
            "[skills.b]\ndir = \"b\"\n",
        ),
        ("registry remove r", "# top\n\n", registry, a),
    ] {
        let user = User::new();
        for name in ["a", "b"] {
            user.skill(name, "1.0.0").at(name);
        }
        user.write("skillpkg.toml", [before, gone, after].concat());
        user.run(line).ok();
        assert_eq!(user.read("skillpkg.toml"), [before, after].concat());
    }
}
