//! Brings the neighbours' edge rows into a rank's halos on the GPU.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use crate::comm::{Comm, Element};
use crate::cuda::nvshmem::Symmetric;
use crate::cuda::{Gpu, Memory, Pinned, Region, Stream};
use crate::kernels::poisson2d::params::Halo;
use crate::kernels::poisson2d::plan::{Message, Plan};

/// Dropping it is collective.
pub struct Halos<T> {
    comm: Comm,
    /// Makes every copy of an exchange.
    stream: Rc<Stream>,
    plan: Plan,
    messages: [Message; 2],
    storage: Storage<T>,
}

enum Storage<T> {
    Put {
        halos: Memory<T>,
        /// By rank. It is empty when this rank is its own neighbour.
        halos_of_neighbours: BTreeMap<usize, Memory<T>>,
    },
    /// Holds the halos, then a pair of edges on their way out: a put's source must be symmetric too.
    Nvshmem(Symmetric<T>),
    Sendrecv {
        halos: Memory<T>,
        outgoing: Pinned<T>,
        incoming: Pinned<T>,
    },
}

impl<T: Element> Halos<T> {
    /// Makes halos of `halo_len` values each, for rows that hold `rows_len` in all. Collective.
    pub fn new(
        gpu: Gpu,
        stream: &Rc<Stream>,
        kind: Halo,
        comm: Comm,
        halo_len: usize,
        rows_len: usize,
    ) -> Self {
        let plan = Plan::new(comm, halo_len);
        let pair_len = plan.current().len();
        let storage = match kind {
            Halo::Put => {
                let mut neighbours = vec![comm.previous(), comm.next()];
                neighbours.dedup();
                neighbours.retain(|&rank| rank != comm.rank());
                let halos = Memory::new(gpu, plan.both_pairs_len());
                let mapped = halos.map_peers(comm, &neighbours);
                Storage::Put {
                    halos,
                    halos_of_neighbours: neighbours.into_iter().zip(mapped).collect(),
                }
            }
            Halo::Nvshmem => {
                Storage::Nvshmem(Symmetric::new(gpu, comm, plan.both_pairs_len() + pair_len))
            }
            Halo::Sendrecv => Storage::Sendrecv {
                halos: Memory::new(gpu, plan.both_pairs_len()),
                outgoing: Pinned::new(stream, pair_len),
                incoming: Pinned::new(stream, pair_len),
            },
        };
        Self {
            comm,
            stream: Rc::clone(stream),
            messages: plan.messages(rows_len),
            plan,
            storage,
        }
    }

    /// The halo above the rows, followed by the halo below them.
    pub fn current(&self) -> Region<'_, T> {
        let both_pairs = match &self.storage {
            Storage::Put { halos, .. } | Storage::Sendrecv { halos, .. } => halos.all(),
            Storage::Nvshmem(heap) => heap.all(),
        };
        both_pairs.part(self.plan.current())
    }

    /// Queues the sending of the edges of `rows`. Collective.
    ///
    /// A second call before [`Self::receive`] overwrites what the first one sent.
    pub fn send(&self, rows: Region<'_, T>) {
        let stream = &self.stream;
        for message in &self.messages {
            let edge = rows.part(message.edge.clone());
            let target = shifted(&message.halo, self.plan.coming().start);
            match &self.storage {
                Storage::Put {
                    halos,
                    halos_of_neighbours,
                } => {
                    let receiver = halos_of_neighbours.get(&message.to).unwrap_or(halos);
                    stream.copy(receiver.all().part(target), edge);
                }
                Storage::Nvshmem(heap) => {
                    let outgoing = shifted(&message.halo, self.plan.both_pairs_len());
                    stream.copy(heap.all().part(outgoing.clone()), edge);
                    heap.put(stream, message.to, target, outgoing);
                }
                Storage::Sendrecv { outgoing, .. } => outgoing.download(message.halo.start, edge),
            }
        }
        if let Storage::Nvshmem(heap) = &self.storage {
            heap.barrier(stream);
        }
    }

    /// Returns once what the neighbours sent is in the halos. Collective.
    pub fn receive(&mut self) {
        match &mut self.storage {
            Storage::Put { .. } => {
                // A rank that has reached the barrier has finished its puts.
                self.stream.wait();
                self.comm.barrier();
            }
            Storage::Nvshmem(_) => self.stream.wait(),
            Storage::Sendrecv {
                halos,
                outgoing,
                incoming,
            } => {
                let edges = outgoing.values();
                let pair = incoming.values();
                for Message { halo, to, from, .. } in &self.messages {
                    self.comm
                        .sendrecv(&edges[halo.clone()], *to, &mut pair[halo.clone()], *from);
                }
                incoming.upload(halos.all().part(self.plan.coming()));
                self.stream.wait();
            }
        }
        self.plan.complete_exchange();
    }
}

impl<T> Drop for Halos<T> {
    fn drop(&mut self) {
        // No rank may free its halos while a neighbour still has them mapped.
        if let Storage::Put {
            halos_of_neighbours,
            ..
        } = &mut self.storage
        {
            halos_of_neighbours.clear();
            self.comm.barrier();
        }
    }
}

fn shifted(range: &Range<usize>, offset: usize) -> Range<usize> {
    range.start + offset..range.end + offset
}
