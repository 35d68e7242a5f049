//! Why an object store refused a request, in its own words.

use std::fmt;

/// The parts of the XML that S3 and its kin send with an error.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Refusal {
    pub code: String,
    pub message: String,
    /// Where the bucket really is.
    pub region: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    NoSuchFile,
    NoSuchBucket,
    Keys,
    Token,
    Clock,
    Other,
}

impl Refusal {
    /// `region` is the value of the header `x-amz-bucket-region`.
    pub(crate) fn parse(xml: &str, region: Option<&str>) -> Self {
        let text_of = |tag: &str| {
            let (_, rest) = xml.split_once(&format!("<{tag}>"))?;
            Some(rest.split_once('<')?.0.trim().to_owned())
        };
        Self {
            code: text_of("Code").unwrap_or_default(),
            message: text_of("Message").unwrap_or_default(),
            region: text_of("Region").or(region.map(str::to_owned)),
        }
    }

    pub(crate) fn fault(&self) -> Fault {
        match self.code.as_str() {
            "NoSuchKey" => Fault::NoSuchFile,
            "NoSuchBucket" => Fault::NoSuchBucket,
            "InvalidAccessKeyId" | "SignatureDoesNotMatch" => Fault::Keys,
            "ExpiredToken" | "InvalidToken" | "TokenRefreshRequired" => Fault::Token,
            "RequestTimeTooSkewed" => Fault::Clock,
            _ => Fault::Other,
        }
    }

    /// Whether the store wants the bucket in the host's name. S3 has no code for that, so each
    /// store has made up its own.
    pub(crate) fn is_of_path_style(&self) -> bool {
        const WORDS: [&str; 4] = [
            "pathstyle",
            "virtualhost",
            "secondleveldomain",
            "invalidpathaccess",
        ];
        let text = format!("{} {}", self.code, self.message).to_ascii_lowercase();
        let text = text.replace([' ', '-'], "");
        WORDS.iter().any(|word| text.contains(word))
    }
}

/// What follows the status in a message.
impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in [&self.code, &self.message] {
            if !part.is_empty() {
                write!(f, ": {part:.500}")?;
            }
        }
        Ok(())
    }
}
