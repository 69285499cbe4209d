//! Makes one signed call.

use std::io::ErrorKind;
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use ureq::http::StatusCode;

use crate::base::tls;
use crate::experiment::settings::Webhook;

const TIMEOUT: Duration = Duration::from_secs(10);

/// Why a call failed. It is stored and logged, and a webhook's URL is a secret, so it keeps none of
/// the text of the HTTP client's errors: those can quote the URL or its host.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("it answered {0}")]
    Status(StatusCode),
    #[error("it did not answer within {} s", TIMEOUT.as_secs())]
    TimedOut,
    #[error("its URL is not valid")]
    BadUrl,
    #[error("its host refused the connection")]
    Refused,
    #[error("no secure connection could be made: check its certificate")]
    Insecure,
    #[error("its host could not be found or reached, or the connection broke")]
    Unreachable,
}

impl From<ureq::Error> for CallError {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error;
        match error {
            Error::StatusCode(code) => {
                StatusCode::from_u16(code).map_or(Self::Unreachable, Self::Status)
            }
            Error::Timeout(_) => Self::TimedOut,
            Error::BadUri(_) | Error::Http(_) => Self::BadUrl,
            Error::Tls(_) | Error::Rustls(_) => Self::Insecure,
            Error::Io(error) => match error.kind() {
                ErrorKind::ConnectionRefused => Self::Refused,
                // This is how rustls reports a failed handshake.
                ErrorKind::InvalidData => Self::Insecure,
                _ => Self::Unreachable,
            },
            _ => Self::Unreachable,
        }
    }
}

/// Posts a body to a webhook, and blocks until it answers.
pub fn send(webhook: &Webhook, delivery_id: &str, body: &str) -> Result<(), CallError> {
    let agent: ureq::Agent = ureq::Agent::config_builder()
        .timeout_global(Some(TIMEOUT))
        .max_redirects(0)
        .tls_config(tls::with_system_authorities())
        .build()
        .into();
    let mut request = agent
        .post(&webhook.url)
        .content_type("application/json")
        .header("X-Ranksweep-Delivery", delivery_id);
    if let Some(secret) = &webhook.secret {
        request = request.header("X-Ranksweep-Signature", signature(secret, body));
    }
    let status = request.send(body)?.status();
    if !status.is_success() {
        return Err(CallError::Status(status));
    }
    Ok(())
}

fn signature(secret: &str, body: &str) -> String {
    let mac =
        Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
    let digest = mac.chain_update(body).finalize().into_bytes();
    format!("sha256={}", hex::encode(digest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_never_quotes_the_url() {
        let url = "chat.example.org/hooks/secret";
        for error in [
            ureq::Error::BadUri(format!("{url} is missing scheme")),
            ureq::Error::RequireHttpsOnly(url.into()),
            ureq::Error::Io(std::io::Error::new(ErrorKind::InvalidData, url)),
            ureq::Error::Io(std::io::Error::other(url)),
        ] {
            assert!(error.to_string().contains(url));
            assert!(!CallError::from(error).to_string().contains("example"));
        }
    }
}
