//! Chooses the orders that share one start of the worker, and words its arguments.

use ranksweep_protocol::Params;
use ranksweep_protocol::arguments::{self, TEXT_BYTES};

use super::batch::Order;
use crate::base::limits;
use crate::experiment::plan::{Company, Point};

/// Some releases of MPICH's starter hold a thousand words of a command, and no more.
const MOST_WORDS: usize = 900;

/// A launch that is being filled with the orders that can join its first.
pub struct Companions<'a> {
    company: Company<'a>,
    round: u32,
    /// The parameters of the last order that joined.
    last_params: Params,
    points: usize,
    words: usize,
    bytes: usize,
}

impl<'a> Companions<'a> {
    /// Gives `None` if `first` is launched alone.
    pub fn of(first: &'a Order) -> Option<Self> {
        let company = company_of(first)?;
        let words = worker_arguments([&first.point]);
        Some(Self {
            company,
            round: first.round,
            last_params: first.point.params.to_map(),
            points: 1,
            words: words.len(),
            bytes: bytes_of(&words),
        })
    }

    /// Lets an order join if it belongs here and there is room, and tells whether it did.
    pub fn admit(&mut self, order: &Order) -> bool {
        let belongs = order.round == self.round
            && company_of(order).is_some_and(|company| company == self.company);
        if !belongs || self.points == limits::POINTS_PER_LAUNCH {
            return false;
        }
        let params = order.point.params.to_map();
        let words = arguments::encode_next(&self.last_params, &params);
        if self.words + words.len() > MOST_WORDS || self.bytes + bytes_of(&words) > TEXT_BYTES {
            return false;
        }
        self.last_params = params;
        self.points += 1;
        self.words += words.len();
        self.bytes += bytes_of(&words);
        true
    }
}

/// A profile is of a whole launch, so a profiled point has no company.
fn company_of(order: &Order) -> Option<Company<'_>> {
    let wants_company = order.point.together && !order.is_profiled;
    Company::of(&order.point, order.needs.as_ref()).filter(|_| wants_company)
}

fn bytes_of(words: &[String]) -> usize {
    words.iter().map(|word| word.len() + 1).sum()
}

/// The arguments with which the worker measures these points of one kernel, in this order.
pub fn worker_arguments<'a>(points: impl IntoIterator<Item = &'a Point>) -> Vec<String> {
    let mut words = Vec::new();
    let mut previous: Option<Params> = None;
    for point in points {
        let params = point.params.to_map();
        match &previous {
            Some(previous) => words.extend(arguments::encode_next(previous, &params)),
            None => {
                words.push(point.kernel.clone());
                words.extend(arguments::encode(&params));
            }
        }
        previous = Some(params);
    }
    words
}
