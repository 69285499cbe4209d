//! Sends one signed message.

use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::experiment::settings::Webhook;

const TIMEOUT: Duration = Duration::from_secs(10);

/// Blocks. `delivery` stays the same through retries, so that a receiver can drop repeats.
pub fn send(hook: &Webhook, delivery: &str, body: &str) -> Result<(), String> {
    let agent: ureq::Agent = ureq::Agent::config_builder()
        .timeout_global(Some(TIMEOUT))
        .max_redirects(0)
        .build()
        .into();
    let mut request = agent
        .post(&hook.url)
        .content_type("application/json")
        .header("X-Ranksweep-Delivery", delivery);
    if let Some(secret) = &hook.secret {
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes())
            .expect("HMAC takes a key of any length");
        request = request.header(
            "X-Ranksweep-Signature",
            format!(
                "sha256={}",
                hex::encode(mac.chain_update(body).finalize().into_bytes())
            ),
        );
    }
    match request.send(body) {
        Ok(response) if response.status().is_success() => Ok(()),
        Ok(response) => Err(format!("it answered {}", response.status())),
        Err(error) => Err(error.to_string()),
    }
}
