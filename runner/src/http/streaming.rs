//! Answers that are sent while they are being written, since they may be too large to hold.

use std::io::{self, Write};

use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use tokio::sync::mpsc::{self, Sender};

use crate::base::background::compute;
use crate::base::error::Result;

/// How many pieces may wait for a slow client.
const WAITING_PIECES: usize = 4;

/// A longer text is sent in pieces of this size.
const PIECE_BYTES: usize = 64 << 10;

/// Answers with the pieces that `write` sends, as they come.
pub fn stream_pieces<Piece, Writing>(
    content_type: &'static str,
    write: impl FnOnce(Sender<Result<Piece>>) -> Writing,
) -> Response
where
    Piece: Into<Bytes> + Send + 'static,
    Writing: Future<Output = Result<()>> + Send + 'static,
{
    let (sender, mut pieces) = mpsc::channel(WAITING_PIECES);
    let writing = write(sender.clone());
    tokio::spawn(async move {
        if let Err(error) = writing.await {
            // This breaks the response off, so that no client takes a part for the whole.
            _ = sender.send(Err(error)).await;
        }
    });
    let body = Body::from_stream(stream::poll_fn(move |context| pieces.poll_recv(context)));
    ([(header::CONTENT_TYPE, content_type)], body).into_response()
}

/// Answers with what `write` writes. It runs on a thread that may block, and should buffer.
pub fn stream_written(
    content_type: &'static str,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
) -> Response {
    stream_pieces(content_type, |sender| async move {
        Ok(compute(move || write(&mut PieceWriter(sender))).await??)
    })
}

struct PieceWriter(Sender<Result<Vec<u8>>>);

impl Write for PieceWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        match self.0.blocking_send(Ok(piece.to_vec())) {
            Ok(()) => Ok(piece.len()),
            Err(_) => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
