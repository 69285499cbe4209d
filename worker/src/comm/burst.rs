//! Many messages in flight at once, which is how bandwidth is measured.
#![allow(unsafe_code)]

use mpi::ffi;

use super::Comm;
use super::communicator::TAG;
use super::raw::{Element, int, output};

impl Comm {
    /// Starts `N` sends of `data`, then waits for them all.
    pub fn send_burst<const N: usize>(self, data: &[u8], to: usize) {
        let buffer = data.as_ptr().cast();
        let count = int(data.len());
        // SAFETY: each call writes its request, and all are complete before the borrow ends.
        unsafe {
            let start =
                |out| ffi::MPI_Isend(buffer, count, u8::datatype(), int(to), TAG, self.raw, out);
            wait_all([(); N].map(|()| output(start)));
        }
    }

    /// Starts `N` receives into the same buffer, as the OSU benchmarks do, then waits for them all.
    pub fn receive_burst<const N: usize>(self, into: &mut [u8], from: usize) {
        let buffer = into.as_mut_ptr().cast();
        let count = int(into.len());
        // SAFETY: as for `send_burst`. Overlapping messages can only mix their bytes.
        unsafe {
            let start =
                |out| ffi::MPI_Irecv(buffer, count, u8::datatype(), int(from), TAG, self.raw, out);
            wait_all([(); N].map(|()| output(start)));
        }
    }
}

/// # Safety
/// The requests are live.
unsafe fn wait_all<const N: usize>(mut requests: [ffi::MPI_Request; N]) {
    // SAFETY: the caller vouches for the requests.
    unsafe { ffi::MPI_Waitall(int(N), requests.as_mut_ptr(), ffi::RSMPI_STATUSES_IGNORE) };
}
