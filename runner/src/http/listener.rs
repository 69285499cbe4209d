//! Accepts connections.

use std::time::Duration;

use axum::Router;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;

use super::shared::LONGEST_STALL;

/// The wait after a failed `accept`, which most likely ran out of file descriptors.
const ACCEPT_AGAIN: Duration = Duration::from_millis(100);

/// Answers requests, and never returns.
///
/// Unlike axum's own loop, it drops clients that never finish their headers.
pub async fn serve(listener: TcpListener, router: Router) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_AGAIN).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone());
        let connection = hyper::server::conn::http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(LONGEST_STALL)
            .serve_connection(TokioIo::new(stream), service);
        tokio::spawn(connection);
    }
}
