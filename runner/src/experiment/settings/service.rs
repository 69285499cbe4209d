//! `[server]`, `[tracking]` and `[webhooks.NAME]`: the settings of the service itself.

use std::net::IpAddr;

use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::experiment::document::Field;

type Result<T> = std::result::Result<T, Diagnostic>;

#[derive(Clone, Debug, Default)]
pub struct Server {
    /// Names that the `Host` header may have, besides addresses, `localhost` and this host's.
    pub allowed_hosts: Vec<String>,
    /// Where others reach the dashboard, for links in webhooks.
    pub public_url: Option<String>,
}

impl Server {
    pub(super) fn read(table: &Field) -> Result<Self> {
        table.allow(&["allowed_hosts", "public_url"])?;
        Ok(Self {
            allowed_hosts: table.quoted_texts_of("allowed_hosts")?,
            public_url: table.read("public_url", Field::quoted_text)?,
        })
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let never_matches =
            |host: &String| host.contains([':', '/', '*']) && host.parse::<IpAddr>().is_err();
        if self.allowed_hosts.iter().any(never_matches) {
            warnings.push(
                "an entry of `allowed_hosts` has no effect, since it has a port, a scheme or a \
                 wildcard: give the name alone"
                    .into(),
            );
        }
        if self.public_url.as_ref().is_some_and(|url| !is_web_url(url)) {
            warnings.push(
                "`public_url` gives no links that work: start it with http:// or https://".into(),
            );
        }
        warnings
    }
}

#[derive(Clone, Debug)]
pub struct TrackingSettings {
    /// Seconds between the re-runs that settle an alert. By default it follows the series' pace.
    pub confirm_every: Option<f64>,
    /// The most launches of a bisection that an alert starts. With 0, none is started.
    pub bisect_launches: u32,
}

const DEFAULT_BISECT_LAUNCHES: u32 = 400;

/// Comparing the ends and one suspect takes this many.
const FEWEST_BISECT_LAUNCHES: u32 = 24;

impl Default for TrackingSettings {
    fn default() -> Self {
        Self {
            confirm_every: None,
            bisect_launches: DEFAULT_BISECT_LAUNCHES,
        }
    }
}

impl TrackingSettings {
    pub(super) fn read(table: &Field) -> Result<Self> {
        table.allow(&["confirm_every", "bisect_launches"])?;
        let read_seconds = |field: &Field| field.seconds(0.0, limits::SETTINGS_SECONDS);
        let read_cap = |field: &Field| match field.count(0, limits::LAUNCHES_PER_BISECTION)? {
            1..FEWEST_BISECT_LAUNCHES => Err(field
                .must(format!("must be at least {FEWEST_BISECT_LAUNCHES}"))
                .help("to have alerts start no bisection, write 0")),
            cap => Ok(cap),
        };
        let bisect_launches = table.read("bisect_launches", read_cap)?;
        Ok(Self {
            confirm_every: table.read("confirm_every", read_seconds)?,
            bisect_launches: bisect_launches.unwrap_or(DEFAULT_BISECT_LAUNCHES),
        })
    }
}

/// Both of its fields are secrets.
#[derive(Clone, Debug)]
pub struct Webhook {
    pub url: String,
    pub secret: Option<String>,
}

impl Webhook {
    pub(super) fn read(table: &Field) -> Result<Self> {
        // Errors and logs repeat keys, so an address must not stand in the place of one.
        let is_address = |field: &Field| field.key().contains("://");
        if is_address(table) || table.entries()?.iter().any(is_address) {
            let error = table.key_error("a webhook has an address in place of a key");
            return Err(error.help("write [webhooks.NAME], and below it url = \"https://…\""));
        }
        table.allow(&["url", "secret"])?;
        let Some(url) = table.read("url", Field::quoted_text)? else {
            return Err(table.must("needs a `url`"));
        };
        if !is_web_url(&url) {
            let location = table.location.under("url");
            return Err(location.must("must start with http:// or https://"));
        }
        Ok(Self {
            url,
            secret: table.read("secret", Field::quoted_text)?,
        })
    }
}

fn is_web_url(url: &str) -> bool {
    url.starts_with("http://") || url.starts_with("https://")
}
