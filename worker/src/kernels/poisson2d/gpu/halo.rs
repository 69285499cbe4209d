//! Brings the neighbours' edge rows into a rank's halos on the GPU.

use crate::comm::{Comm, Element};
use crate::cuda::nvshmem::Symmetric;
use crate::cuda::{Gpu, Memory, Pinned, Region, Stream};
use crate::kernels::poisson2d::Halo;
use crate::kernels::poisson2d::plan::{Message, Plan};

pub struct Halos<T> {
    comm: Comm,
    plan: Plan,
    messages: [Message; 2],
    store: Store<T>,
}

enum Store<T> {
    /// `mapped` holds the halos of each of `neighbours`.
    Put {
        own: Memory<T>,
        neighbours: Vec<usize>,
        mapped: Vec<Memory<T>>,
    },
    /// The halos, then a pair of edges on their way out: a put's source must be symmetric too.
    Nvshmem(Symmetric<T>),
    Sendrecv {
        own: Memory<T>,
        outgoing: Pinned<T>,
        incoming: Pinned<T>,
    },
}

impl<T: Element> Halos<T> {
    /// Collective. A halo has `len` values, and the rank's rows have `own`.
    pub fn new(gpu: Gpu, kind: Halo, comm: Comm, len: usize, own: usize) -> Self {
        let plan = Plan::new(comm, len);
        let (messages, pair) = (plan.messages(own), plan.current().len());
        let store = match kind {
            Halo::Put => {
                let mut neighbours = vec![comm.previous(), comm.next()];
                neighbours.dedup();
                neighbours.retain(|&rank| rank != comm.rank());
                let own = Memory::new(gpu, plan.values());
                let mapped = own.map_peers(comm, &neighbours);
                Store::Put {
                    own,
                    neighbours,
                    mapped,
                }
            }
            Halo::Nvshmem => Store::Nvshmem(Symmetric::new(gpu, comm, plan.values() + pair)),
            Halo::Sendrecv => Store::Sendrecv {
                own: Memory::new(gpu, plan.values()),
                outgoing: Pinned::new(gpu, pair),
                incoming: Pinned::new(gpu, pair),
            },
        };
        Self {
            comm,
            plan,
            messages,
            store,
        }
    }

    /// The halo above the rows, then that below.
    pub fn get(&self) -> Region<'_, T> {
        match &self.store {
            Store::Put { own, .. } | Store::Sendrecv { own, .. } => own.all(),
            Store::Nvshmem(heap) => heap.all(),
        }
        .part(self.plan.current())
    }

    /// Collective. Queues the sending of the edges of `rows`. A second call overwrites the first.
    pub fn send(&self, stream: &Stream, rows: Region<'_, T>) {
        for Message { edge, halo, to, .. } in &self.messages {
            let edge = rows.part(edge.clone());
            let coming = |halos| Region::part(&halos, self.plan.coming()).part(halo.clone());
            match &self.store {
                Store::Put {
                    own,
                    neighbours,
                    mapped,
                } => {
                    let neighbour = neighbours.iter().position(|rank| rank == to);
                    stream.copy(coming(neighbour.map_or(own, |at| &mapped[at]).all()), edge);
                }
                Store::Nvshmem(heap) => {
                    let start = self.plan.values();
                    let outgoing = heap.all().part(start + halo.start..start + halo.end);
                    stream.copy(outgoing, edge);
                    heap.put(stream, *to, coming(heap.all()), outgoing);
                }
                Store::Sendrecv { outgoing, .. } => {
                    stream.copy(outgoing.all().part(halo.clone()), edge)
                }
            }
        }
        if let Store::Nvshmem(heap) = &self.store {
            heap.barrier(stream);
        }
    }

    /// Collective. Returns once what the neighbours sent is in the halos.
    pub fn receive(&mut self, stream: &Stream) {
        stream.wait();
        match &mut self.store {
            // A rank that has come this far has finished its puts.
            Store::Put { .. } => self.comm.barrier(),
            Store::Nvshmem(_) => {}
            Store::Sendrecv {
                own,
                outgoing,
                incoming,
            } => {
                for Message { halo, to, from, .. } in &self.messages {
                    self.comm.sendrecv(
                        &outgoing[halo.clone()],
                        *to,
                        &mut incoming[halo.clone()],
                        *from,
                    );
                }
                stream.copy(own.all().part(self.plan.coming()), incoming.all());
                stream.wait();
            }
        }
        self.plan.turn();
    }
}

impl<T> Drop for Halos<T> {
    /// Collective.
    fn drop(&mut self) {
        if let Store::Put { mapped, .. } = &mut self.store {
            mapped.clear();
            self.comm.barrier();
        }
    }
}
