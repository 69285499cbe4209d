//! The operations that carry data: their buffers, and what must arrive in them.

use std::fmt::Display;

use crate::comm::Comm;
use crate::harness::fault::Fault;
use crate::simd::Aligned;

pub trait Exchange {
    /// Writes new inputs, and clears the result. They depend on `phase`, so a stale result shows.
    fn fill(&mut self, phase: usize);

    /// Makes one call. Collective.
    fn call(&mut self);

    /// Describes the first element of this rank's result that is wrong for `phase`, if any.
    fn wrong_element(&mut self, phase: usize, fault: &Fault) -> Option<String>;
}

/// Rank 0 is the root.
pub struct Broadcast {
    world: Comm,
    message: Aligned<u8>,
}

impl Broadcast {
    pub fn new(world: Comm, size: usize) -> Self {
        Self {
            world,
            message: Aligned::on_ordinary_pages(size),
        }
    }
}

impl Exchange for Broadcast {
    fn fill(&mut self, phase: usize) {
        if self.world.rank() == 0 {
            write(&mut self.message, payload(0, 0, phase));
        } else {
            self.message.fill(0);
        }
    }

    fn call(&mut self) {
        self.world.broadcast(0, &mut self.message);
    }

    fn wrong_element(&mut self, phase: usize, fault: &Fault) -> Option<String> {
        corrupt_last_byte(&mut self.message, fault);
        first_difference(&self.message, payload(0, 0, phase))
    }
}

pub struct Allreduce {
    world: Comm,
    terms: Aligned<i32>,
    sums: Aligned<i32>,
}

impl Allreduce {
    pub const ELEMENT_BYTES: usize = size_of::<i32>();

    pub fn new(world: Comm, size: usize) -> Self {
        Self {
            world,
            terms: Aligned::on_ordinary_pages(size / Self::ELEMENT_BYTES),
            sums: Aligned::on_ordinary_pages(size / Self::ELEMENT_BYTES),
        }
    }

    /// What a rank multiplies the pattern by.
    fn weight(rank: usize) -> i32 {
        1 + (rank % 4) as i32
    }

    /// Its values are small enough that sums over 800,000 ranks do not overflow.
    fn pattern(phase: usize) -> impl Iterator<Item = i32> {
        (1..=1021).cycle().skip(phase)
    }
}

impl Exchange for Allreduce {
    fn fill(&mut self, phase: usize) {
        let weight = Self::weight(self.world.rank());
        let terms = Self::pattern(phase).map(|value| weight * value);
        write(&mut self.terms, terms);
        self.sums.fill(0);
    }

    fn call(&mut self) {
        self.world.sum_onto_all(&self.terms, &mut self.sums);
    }

    fn wrong_element(&mut self, phase: usize, fault: &Fault) -> Option<String> {
        self.sums[0] = fault.corrupt(self.sums[0].into()) as i32;
        let weights: i32 = (0..self.world.size()).map(Self::weight).sum();
        let expected = Self::pattern(phase).map(|value| weights * value);
        first_difference(&self.sums, expected)
    }
}

pub struct Allgather {
    world: Comm,
    block: Aligned<u8>,
    blocks: Aligned<u8>,
}

impl Allgather {
    pub fn new(world: Comm, size: usize) -> Self {
        Self {
            world,
            block: Aligned::on_ordinary_pages(size),
            blocks: Aligned::on_ordinary_pages(size * world.size()),
        }
    }
}

impl Exchange for Allgather {
    fn fill(&mut self, phase: usize) {
        write(&mut self.block, payload(self.world.rank(), 0, phase));
        self.blocks.fill(0);
    }

    fn call(&mut self) {
        self.world.all_gather_into(&self.block, &mut self.blocks);
    }

    fn wrong_element(&mut self, phase: usize, fault: &Fault) -> Option<String> {
        corrupt_last_byte(&mut self.blocks, fault);
        wrong_block(&self.blocks, self.block.len(), 0, phase)
    }
}

pub struct Alltoall {
    world: Comm,
    size: usize,
    outgoing: Aligned<u8>,
    incoming: Aligned<u8>,
}

impl Alltoall {
    pub fn new(world: Comm, size: usize) -> Self {
        Self {
            world,
            size,
            outgoing: Aligned::on_ordinary_pages(size * world.size()),
            incoming: Aligned::on_ordinary_pages(size * world.size()),
        }
    }
}

impl Exchange for Alltoall {
    fn fill(&mut self, phase: usize) {
        for (receiver, block) in self.outgoing.chunks_mut(self.size).enumerate() {
            write(block, payload(self.world.rank(), receiver, phase));
        }
        self.incoming.fill(0);
    }

    fn call(&mut self) {
        self.world.all_to_all(&self.outgoing, &mut self.incoming);
    }

    fn wrong_element(&mut self, phase: usize, fault: &Fault) -> Option<String> {
        corrupt_last_byte(&mut self.incoming, fault);
        wrong_block(&self.incoming, self.size, self.world.rank(), phase)
    }
}

/// The bytes of a message. None is zero, which is what a cleared buffer holds. A message that goes
/// to every rank has the receiver 0.
fn payload(sender: usize, receiver: usize, phase: usize) -> impl Iterator<Item = u8> {
    /// A prime, so that a block that is shifted by a power of two differs.
    const PERIOD: u8 = 251;
    let start = 31 * sender + 97 * receiver + phase;
    (1..=PERIOD).cycle().skip(start % usize::from(PERIOD))
}

fn write<T>(buffer: &mut [T], values: impl Iterator<Item = T>) {
    for (place, value) in buffer.iter_mut().zip(values) {
        *place = value;
    }
}

fn corrupt_last_byte(bytes: &mut [u8], fault: &Fault) {
    if let Some(last) = bytes.last_mut() {
        *last = fault.corrupt((*last).into()) as u8;
    }
}

/// Checks a block of `size` bytes from each rank.
fn wrong_block(blocks: &[u8], size: usize, receiver: usize, phase: usize) -> Option<String> {
    blocks.chunks(size).enumerate().find_map(|(sender, block)| {
        let difference = first_difference(block, payload(sender, receiver, phase))?;
        Some(format!("in the block from rank {sender}, {difference}"))
    })
}

fn first_difference<T: PartialEq + Display>(
    observed: &[T],
    expected: impl Iterator<Item = T>,
) -> Option<String> {
    let mut pairs = observed.iter().zip(expected).enumerate();
    let (index, (observed, expected)) =
        pairs.find(|(_, (observed, expected))| *observed != expected)?;
    Some(format!("element {index} is {observed}, not {expected}"))
}
