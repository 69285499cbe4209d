//! A repository's URL, taken apart from its credentials.

use percent_encoding::percent_decode_str;

#[derive(Clone)]
pub(super) struct Remote {
    /// Without credentials, so that it may stand in arguments, files and messages.
    pub url: String,
    pub login: Option<Login>,
}

#[derive(Clone)]
pub(super) struct Login {
    /// The scheme and the host, which alone may be given the rest.
    pub site: String,
    pub user: String,
    pub password: String,
}

impl Remote {
    pub fn parse(written: &str) -> Self {
        let public = |url: String| Self { url, login: None };
        let Some((scheme, rest)) = written.split_once("://") else {
            return public(written.into());
        };
        let Some((credentials, address)) = split_credentials(rest) else {
            return public(written.into());
        };
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        if scheme.contains("ssh") {
            return public(format!("{scheme}://{user}@{address}"));
        }
        let host = address.split('/').next().unwrap_or_default();
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Self {
            url: format!("{scheme}://{address}"),
            login: Some(Login {
                site: format!("{scheme}://{host}"),
                user: decoded(user),
                password: decoded(password),
            }),
        }
    }

    /// The repository's page, on the assumption that its host serves one under the same path.
    pub fn web_address(&self) -> Option<String> {
        let (scheme, host, path) = match self.url.split_once("://") {
            Some((scheme @ ("http" | "https"), rest)) => {
                let (host, path) = rest.split_once('/')?;
                (scheme, host, path)
            }
            Some(("ssh" | "git" | "git+ssh", rest)) => {
                let (host_and_port, path) = rest.split_once('/')?;
                ("https", host_and_port.split(':').next()?, path)
            }
            Some(_) => return None,
            None => {
                let (host, path) = self.url.split_once(':')?;
                ("https", host, path)
            }
        };
        let host = host.rsplit('@').next()?;
        let path = path.split(['?', '#']).next()?.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~/:%+".contains(c);
        let is_address = !host.is_empty() && !host.contains('/') && !path.is_empty();
        let address = format!("{scheme}://{host}/{path}");
        (is_address && address.chars().all(is_plain)).then_some(address)
    }
}

/// Splits what follows a URL's scheme at the `@` that ends its credentials, if it has any.
fn split_credentials(rest: &str) -> Option<(&str, &str)> {
    let authority = rest.split('/').next()?;
    if let Some(sign) = authority.rfind('@') {
        return Some((&rest[..sign], &rest[sign + 1..]));
    }
    // People paste passwords with a bare slash. What follows the colon is then no port.
    let (_, after_colon) = authority.rsplit_once(':')?;
    rest.rsplit_once('@')
        .filter(|_| after_colon.parse::<u16>().is_err())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_leave_the_url_and_the_web_address() {
        for written in [
            "https://ann:secret@example.org/lab/solver.git",
            "https://secret@example.org/lab/solver.git",
            "https://ann:secret/with@signs@example.org/lab/solver/",
            "ssh://git:secret@example.org:2222/lab/solver.git",
            "git@example.org:lab/solver.git",
        ] {
            let remote = Remote::parse(written);
            assert!(!remote.url.contains("secret"), "{}", remote.url);
            let address = remote.web_address().unwrap();
            assert_eq!(address, "https://example.org/lab/solver");
        }
        let with_sign = "https://example.org:8443/@lab/solver";
        assert_eq!(Remote::parse(with_sign).url, with_sign);
        for local in ["file:///srv/solver.git", "/srv/solver.git"] {
            assert_eq!(Remote::parse(local).web_address(), None);
        }
    }
}
