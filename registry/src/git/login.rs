//! Whom git logs in as, on a web address.

use super::GitCause;
use crate::{Address, Client, Error};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Login<'a> {
    /// Git asks the user's credential helpers.
    Helpers {
        user: Option<&'a str>,
        /// Whether it may then ask their askpass program, or a terminal if there is one.
        may_ask: bool,
    },
    Secret {
        user: &'a str,
        password: &'a str,
    },
}

impl Login<'_> {
    /// Whether another login might not fail so.
    pub(super) fn may_be_cause_of(&self, error: &Error) -> bool {
        match error.git_cause() {
            // A git before 2.31 does not know `--config-env`.
            Some(GitCause::Credentials | GitCause::Unknown) => true,
            // A helper may have another account, to which the host shows no such repository.
            Some(GitCause::Unreachable) => matches!(self, Self::Helpers { .. }),
            _ => false,
        }
    }
}

/// The logins to try in turn. There is at least one.
///
/// | typed into the address | the host has a token | it has none |
/// |---|---|---|
/// | a user and a password | those | those |
/// | a user alone | the token; that user as a token | the helpers; that user as a token; a prompt |
/// | nothing | the token | the helpers, and a prompt |
///
/// A user alone is a name in the addresses that Azure and Bitbucket give, and a token in GitHub's.
pub(super) fn logins<'a>(client: &'a Client, address: &'a Address) -> Vec<Login<'a>> {
    let token = address.http_url().and_then(|url| {
        let token = client.token_for(url)?;
        Some(with_token(url.host_str()?, token))
    });
    let Some(typed) = &address.login else {
        let helpers = Login::Helpers {
            user: None,
            may_ask: true,
        };
        return vec![token.unwrap_or(helpers)];
    };
    let secret = Login::Secret {
        user: &typed.user,
        password: &typed.password,
    };
    if !typed.password.is_empty() {
        return vec![secret];
    }
    if let Some(token) = token {
        return vec![token, secret];
    }
    let helpers = |may_ask| Login::Helpers {
        user: Some(&typed.user),
        may_ask,
    };
    vec![helpers(false), secret, helpers(true)]
}

/// Most hosts take a token under any name. Bitbucket has one for its API tokens, and one for the rest.
fn with_token<'a>(host: &str, token: &'a str) -> Login<'a> {
    let (user, password) = match token.split_once(':') {
        Some(both) => both,
        None if host != "bitbucket.org" => ("oauth2", token),
        None if token.starts_with("ATAT") => ("x-bitbucket-api-token-auth", token),
        None => ("x-token-auth", token),
    };
    Login::Secret { user, password }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_goes_under_the_name_that_its_host_wants() {
        for (host, token, user) in [
            ("github.com", "t", "oauth2"),
            ("bitbucket.org", "ATCTt", "x-token-auth"),
            ("bitbucket.org", "ATATt", "x-bitbucket-api-token-auth"),
        ] {
            let mut client = Client::for_tests("unused".as_ref());
            client.settings.tokens.insert(host.into(), token.into());
            let address = Address::parse(&format!("https://me@{host}/o/r"), "/".as_ref()).unwrap();
            let password = token;
            assert_eq!(
                logins(&client, &address)[0],
                Login::Secret { user, password }
            );
        }
    }
}
