use super::GitCause::*;
use super::*;

const SSH_FAILED: &str = "\r\nfatal: Could not read from remote repository.\n\n\
    Please make sure you have the correct access rights\nand the repository exists.\n";

/// Captured from git 2.47, with ports and object ids shortened.
#[test]
fn real_fetch_failures_have_their_true_cause() {
    let cases = [
        (
            MissingRef,
            "fatal: couldn't find remote ref renew-certificate\n",
        ),
        (
            MissingRef,
            "fatal: remote error: upload-pack: not our ref 1111111\n\
             fatal: git upload-pack: not our ref 1111111\n",
        ),
        (
            MissingRef,
            "error: Server does not allow request for unadvertised object 6178079\n",
        ),
        (
            Credentials,
            "fatal: could not read Username for 'http://127.0.0.1': terminal prompts disabled\n",
        ),
        (
            Credentials,
            "fatal: Authentication failed for 'http://127.0.0.1/401/r.git/'\n",
        ),
        (
            Credentials,
            "fatal: unable to access 'http://127.0.0.1/403/object.git/': \
             The requested URL returned error: 403\n",
        ),
        (
            Credentials,
            "error: RPC failed; HTTP 403 curl 22 The requested URL returned error: 403\n\
             fatal: expected flush after ref listing\n",
        ),
        (
            Temporary,
            "remote: permission denied: bad certificate object\n\
             fatal: unable to access 'http://127.0.0.1/429/object.git/': \
             The requested URL returned error: 429\n",
        ),
        (
            Temporary,
            "error: RPC failed; HTTP 502 curl 22 The requested URL returned error: 502\n\
             fatal: expected flush after ref listing\n",
        ),
        (
            Unreachable,
            "remote: permission denied: bad certificate object\n\
             fatal: repository 'http://127.0.0.1/404/object.git/' not found\n",
        ),
        (
            Unreachable,
            "fatal: unable to access 'http://127.0.0.1:9/object-certificate.git/': \
             Failed to connect to 127.0.0.1 port 9 after 0 ms: Couldn't connect to server\n",
        ),
        (
            Unreachable,
            "fatal: unable to connect to 127.0.0.1:\n\
             127.0.0.1[0: 127.0.0.1]: errno=Connection refused\n\n",
        ),
        (
            UntrustedServer,
            "fatal: unable to access 'https://127.0.0.1/r.git/': server certificate verification \
             failed. CAfile: /etc/ssl/certs/ca-certificates.crt CRLfile: none\n",
        ),
        (
            NoShallowFetch,
            "fatal: dumb http transport does not support shallow capabilities\n",
        ),
        (
            Unknown,
            "error: Unable to find 1111111 under http://127.0.0.1/r.git\n\
             Cannot obtain needed object 1111111\nerror: fetch failed.\n",
        ),
    ];
    for (cause, stderr) in cases {
        assert_eq!(diagnose("", stderr), cause, "{stderr}");
    }
}

#[test]
fn curls_messages_are_known_whatever_its_tls_library() {
    let cases = [
        (
            UntrustedServer,
            "SSL certificate problem: self-signed certificate",
        ),
        (
            UntrustedServer,
            "SSL certificate OpenSSL verify result: self-signed certificate (18)",
        ),
        (
            UntrustedServer,
            "SSL: certificate subject name (a) does not match target host name 'b'",
        ),
        (
            UntrustedServer,
            "schannel: SEC_E_UNTRUSTED_ROOT (0x80090325)",
        ),
        (
            UntrustedServer,
            "schannel: next InitializeSecurityContext failed: Unknown error (0x80092012) - …",
        ),
        (Unreachable, "schannel: SEC_E_ILLEGAL_MESSAGE (0x80090326)"),
        (
            Unreachable,
            "Could not resolve host: certificate.example.com",
        ),
    ];
    for (cause, message) in cases {
        let stderr = format!("fatal: unable to access 'https://example.com/r.git/': {message}\n");
        assert_eq!(diagnose("", &stderr), cause, "{message}");
    }
}

#[test]
fn sshs_message_counts_before_the_one_that_git_adds() {
    let cases = [
        (UntrustedServer, "Host key verification failed."),
        (
            Credentials,
            "git@example.com: Permission denied (publickey).",
        ),
        (Credentials, "Permission denied (publickey,password)."),
        (
            Unreachable,
            "ssh: connect to host 127.0.0.1 port 9: Connection refused",
        ),
        (
            Unreachable,
            "ssh: connect to host 127.0.0.1 port 9: Permission denied",
        ),
    ];
    for (cause, message) in cases {
        assert_eq!(
            diagnose("", &format!("{message}{SSH_FAILED}")),
            cause,
            "{message}"
        );
    }
}

#[test]
fn a_server_cannot_change_the_cause_by_quoting_git() {
    for (start, _) in LINE_STARTS {
        for prefix in ["remote: ", "fatal: remote error: "] {
            assert_eq!(
                diagnose("", &format!("{prefix}{start}\n")),
                Unknown,
                "{prefix}{start}"
            );
        }
    }
}

fn porcelain(statuses: &[&str]) -> String {
    let lines = statuses
        .iter()
        .map(|status| format!("!\trefs/heads/o:refs/heads/n\t{status}\n"));
    format!("To ../r.git\n{}Done\n", lines.collect::<String>())
}

#[test]
fn a_lost_race_is_told_from_a_refusal() {
    const TRANSACTION: &str = "[remote rejected] (atomic transaction failed)";
    let cases: [(GitCause, &[&str], &str); 10] = [
        (
            LostRace,
            &[
                "[rejected] (non-fast-forward)",
                "[rejected] (atomic push failed)",
            ],
            "",
        ),
        (
            LostRace,
            &["[rejected] (fetch first)"],
            "remote: permission denied\n",
        ),
        (
            LostRace,
            &[TRANSACTION],
            "remote: error: cannot lock ref 'refs/heads/n': reference already exists        \n",
        ),
        (
            LostRace,
            &["[remote rejected] (failed to update ref)"],
            "remote: error: cannot lock ref 'refs/heads/n': \
             Unable to create '/r.git/./refs/heads/n.lock': File exists.        \n",
        ),
        (
            LostRace,
            &[
                "[remote rejected] (cannot lock ref 'refs/heads/n': is at 98bf7e5 but expected 00da1b3)",
            ],
            "",
        ),
        (
            PushRefused,
            &[TRANSACTION],
            "remote: error: cannot lock ref 'refs/heads/n': \
             Unable to create '/r.git/./refs/heads/n.lock': Permission denied        \n",
        ),
        (
            BranchInTheWay,
            &[TRANSACTION],
            "remote: error: cannot lock ref 'refs/heads/main/x': \
             'refs/heads/main' exists; cannot create 'refs/heads/main/x'        \n",
        ),
        (
            PushRefused,
            &["[remote rejected] (pre-receive hook declined)"],
            "remote: no force push; renew your certificate        \n",
        ),
        (
            PushRefused,
            &[
                "[remote rejected] (hook declined)",
                "[remote rejected] (atomic push failure)",
            ],
            "remote: error: hook declined to update refs/heads/n        \n",
        ),
        (
            NoAtomicPush,
            &[],
            "fatal: the receiving end does not support --atomic push\n\
             fatal: the remote end hung up unexpectedly\n",
        ),
    ];
    for (cause, statuses, stderr) in cases {
        assert_eq!(
            diagnose(&porcelain(statuses), stderr),
            cause,
            "{statuses:?} {stderr}"
        );
    }
}

#[test]
fn the_explanation_leaves_out_progress_and_nothing_else() {
    let stderr = "remote: Counting objects:  50% (1/2)   \rremote: Total 2 (delta 0)\nremote: \n\
                  hint: try again\nfatal: couldn't find remote ref Done\n";
    assert_eq!(
        explanation("Done\n", stderr),
        ["fatal: couldn't find remote ref Done"]
    );
}

#[test]
fn answers_about_a_checkout_are_split_into_their_parts() {
    let top = queries::position("98bf7e5\n\n");
    assert_eq!((top.commit.as_str(), top.path), ("98bf7e5", None));
    let inside = queries::position("98bf7e5\nskills/pdf/\n");
    assert_eq!(inside.path.as_deref(), Some("skills/pdf"));
    let id = "1".repeat(40);
    let files = queries::files(&format!(
        "100644 blob {id}\ta b\x00120000 blob {id}\tc\t\n\0"
    ));
    assert_eq!(Vec::from_iter(files.keys()), ["a b", "c\t\n"]);
    assert_eq!(files["a b"].id.to_string(), id);
    let author = queries::identity("A Name <a@example.com> 1 +0000\n").unwrap();
    assert_eq!([author.name, author.email], ["A Name", "a@example.com"]);
}
