//! Accepts connections.

use std::time::Duration;

use axum::Router;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;

use super::STALL;

/// Never returns. Unlike axum's own loop, it drops clients that never finish their headers.
pub async fn serve(listener: TcpListener, router: Router) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, most likely.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let mut http = hyper::server::conn::http1::Builder::new();
        let service = TowerToHyperService::new(router.clone());
        tokio::spawn(
            http.timer(TokioTimer::new())
                .header_read_timeout(STALL)
                .serve_connection(TokioIo::new(stream), service),
        );
    }
}
