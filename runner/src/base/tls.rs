//! Which certificate authorities outgoing connections trust.

use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// Trusts the system's authorities, and Mozilla's, which serve where a system has none.
///
/// `SSL_CERT_FILE` and `SSL_CERT_DIR` name other places for the system's. Each call reads them anew.
pub fn with_system_authorities() -> TlsConfig {
    let system = rustls_native_certs::load_native_certs();
    for error in &system.errors {
        tracing::warn!("some certificate authorities cannot be read: {error}");
    }
    let bundled = webpki_root_certs::TLS_SERVER_ROOT_CERTS;
    let authorities = (system.certs.iter().chain(bundled))
        .map(|der| Certificate::from_der(der).to_owned())
        .collect::<Vec<_>>();
    TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&authorities))
        .build()
}
