use super::*;
use crate::system::Code;

/// Each reading as its keys' values, and then the skill.
fn read(text: &str) -> String {
    let Spec::Source(typed) = Spec::parse(text).unwrap() else {
        panic!("{text} is no source");
    };
    let show = |source: &Source| {
        let keys = source.keys().into_iter();
        let keys: Vec<String> = keys.map(|(key, value)| format!("{key}={value}")).collect();
        keys.join(" ")
    };
    let mut parts: Vec<String> = typed.readings.iter().map(show).collect();
    parts.extend(typed.skill.map(|skill| format!("skill={skill}")));
    parts.join(" | ").replace("https://", "")
}

#[test]
fn every_way_to_type_a_source_gives_its_readings() {
    let table = "
        o/r -> git=github.com/o/r
        github:o/r.git#v1 -> git=github.com/o/r ref=v1
        o/r/skills/a -> git=github.com/o/r path=skills/a
        o/r/skills/c# -> git=github.com/o/r path=skills/c#
        o/r/skills/a/SKILL.md -> git=github.com/o/r path=skills/a
        o/r/SKILL.md -> git=github.com/o/r | skill=.
        o/r@a -> git=github.com/o/r | skill=a
        o/r@v1.0.0 -> git=github.com/o/r ref=v1.0.0
        o/a.skill -> git=github.com/o/a.skill
        gitlab:g/sub/r -> git=gitlab.com/g/sub path=r | git=gitlab.com/g/sub/r
        git@example.com:o/r.git#fix/x -> git=git@example.com:o/r.git ref=fix/x
        ssh://git@example.com:2222/r -> git=ssh://git@example.com:2222/r
        a.skill -> zip=a.skill
        dist/a.tar.gz -> zip=dist/a.tar.gz
        github.com/o/r/ -> git=github.com/o/r
        https://github.com/o/a.skill -> git=github.com/o/a.skill
        https://github.com/o/r?tab=readme-ov-file#readme -> git=github.com/o/r
        https://github.com/o/r/tree/main/skills/a%20b -> git=github.com/o/r ref=main path=skills/a b
        https://github.com/o/r/blob/v2/a/SKILL.md?plain=1#L3 -> git=github.com/o/r ref=v2 path=a
        https://github.com/o/r/blob/v2/SKILL.md -> git=github.com/o/r ref=v2 | skill=.
        https://github.com/o/r/raw/refs/heads/main/a/SKILL.md -> git=github.com/o/r ref=main path=a
        https://github.com/o/r/releases/tag/v1 -> git=github.com/o/r ref=v1
        https://github.com/o/r/commit/abcdef0 -> git=github.com/o/r ref=abcdef0
        https://github.com/o/r/blob/main/a.skill -> zip=github.com/o/r/raw/main/a.skill
        https://github.com/o/r/archive/v1.tar.gz -> zip=github.com/o/r/archive/v1.tar.gz
        https://raw.githubusercontent.com/o/r/main/a/SKILL.md -> git=github.com/o/r ref=main path=a
        https://raw.githubusercontent.com/o/r/refs/tags/v1/a/SKILL.md -> git=github.com/o/r ref=v1 path=a
        https://raw.githubusercontent.com/o/r/main/a.zip -> zip=raw.githubusercontent.com/o/r/main/a.zip
        https://gist.github.com/u/1f#file-skill-md -> git=gist.github.com/u/1f
        https://gist.githubusercontent.com/u/1f/raw/SKILL.md -> git=gist.github.com/u/1f
        https://gist.githubusercontent.com/u/1f/raw/ab/SKILL.md -> zip=gist.githubusercontent.com/u/1f/raw/ab/SKILL.md
        https://skills.sh/o/r/a -> git=github.com/o/r | skill=a
        https://gitlab.com/g/sub/r/-/tree/dev/a?ref_type=heads -> git=gitlab.com/g/sub/r ref=dev path=a
        https://gitlab.com/g/r/-/tags/v1 -> git=gitlab.com/g/r ref=v1
        https://me@bitbucket.org/o/r/src/main/a/ -> git=me@bitbucket.org/o/r ref=main path=a
        https://h.test/o/r/src/main -> git=h.test/o/r ref=main | git=h.test/o/r/src/main
        https://h.test/projects/P/repos/r/browse/a?at=refs%2Fheads%2Fx -> git=h.test/scm/P/r.git ref=x path=a
        https://h.test/o/r/raw/branch/main/a/SKILL.md -> git=h.test/o/r ref=main path=a
        https://h.test/o/r/src/tag/v1/a.zip -> zip=h.test/o/r/raw/tag/v1/a.zip
        https://dev.azure.com/o/p/_git/r?path=/x&version=GBfix/a -> git=dev.azure.com/o/p/_git/r ref=fix/a path=x
        https://dev.azure.com/o/p/_git/r?version=GTv1&path=%2Fx%2FSKILL.md -> git=dev.azure.com/o/p/_git/r ref=v1 path=x
        https://h.test/r.git -> git=h.test/r.git
        https://h.test/get?id=3 -> git=h.test/get | site=h.test/get | zip=h.test/get?id=3
        https://h.test/a.skill -> zip=h.test/a.skill | git=h.test/a.skill
        https://h.test/a/SKILL.md -> zip=h.test/a/SKILL.md
        https://h.test/x/.well-known/skills/index.json -> site=h.test/x/
        https://h.test/.well-known/agent-skills/a/SKILL.md -> site=h.test/ | zip=h.test/.well-known/agent-skills/a/SKILL.md | skill=a
    ";
    for (text, expected) in table
        .lines()
        .filter_map(|row| row.trim().split_once(" -> "))
    {
        assert_eq!(read(text), expected, "{text}");
    }
}

#[test]
fn nonsense_is_wrong_usage() {
    for typed in [
        "",
        "Pdf",
        "pdf@",
        "pdf@one",
        "@1",
        "a b/c",
        "pdf#1",
        "o/r@v1.0.0#main",
    ] {
        let message = Spec::parse(typed)
            .unwrap_err()
            .describe(&Machine::example());
        assert_eq!(message.code, Code::Usage, "{typed}");
    }
}
