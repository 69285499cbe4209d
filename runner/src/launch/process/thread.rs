//! Work that may block for long, such as reading a file, kept away from the service's own threads.

use tokio::sync::oneshot;

/// Tells work on a thread whether its result is still awaited.
pub type IsAwaited<'a> = &'a dyn Fn() -> bool;

/// Starts `work` on a thread of its own, and gives a future of its result.
///
/// If the future is dropped, nothing waits for the thread, not even the end of the process. That
/// sets it apart from `spawn_blocking`, where a hung file system would hold up a shutdown.
pub fn on_thread<T: Send + 'static>(
    work: impl FnOnce(IsAwaited) -> T + Send + 'static,
) -> impl Future<Output = T> {
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || {
        let result = work(&|| !sender.is_closed());
        _ = sender.send(result);
    });
    async { receiver.await.expect("work on a thread does not panic") }
}
