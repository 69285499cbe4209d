//! Gives the run of a commit the time that puts it in git's order.
//!
//! Histories, the detector, alerts and the timeline all go by an observation's time. So git's
//! order is settled once, when a run joins a series, and no run that is there already ever moves.

use std::cmp::Ordering;

use crate::base::moment::Moment;
use crate::experiment::plan::CommitPlace;

/// The seconds that are kept free for each commit between two runs, for when it is measured.
const ROOM_PER_COMMIT: f64 = 0.001;

/// The seconds between commits that come before all runs, and whose own dates are of no use.
const STEP_BEFORE_FIRST: f64 = 1.0;

/// A further run of an older commit takes this share of the room up to the next commit.
const SHARE_OF_REPEAT: f64 = 0.001;

/// Times are stored in microseconds, and rounded down.
const SMALLEST_STEP: f64 = 1.5e-6;

#[derive(Clone, Copy, Debug)]
pub struct CommitRun {
    pub place: CommitPlace,
    pub submitted_at: Moment,
}

/// A run that is in the series already.
#[derive(Clone, Copy, Debug)]
pub struct DatedRun {
    pub run: CommitRun,
    pub at: Moment,
}

/// The runs with a commit between which a new one belongs.
#[derive(Default)]
pub struct Neighbours {
    pub before: Option<DatedRun>,
    pub after: Option<DatedRun>,
}

impl CommitRun {
    /// Whether its commit comes before that of another run.
    ///
    /// A commit that was made after the other was measured cannot be its ancestor. So a branch that
    /// was rewritten goes on after the old one, even if it has fewer commits.
    pub fn precedes(&self, other: &Self) -> bool {
        let order = match self.place.position.zip(other.place.position) {
            Some((position, other_position)) => position.cmp(&other_position),
            None => self.place.date.cmp(&other.place.date),
        };
        let is_made_later = self.date().is_some_and(|date| date > other.submitted_at);
        order == Ordering::Less && !is_made_later
    }

    /// The date of its commit, unless a wrong clock has put that after the run itself.
    fn date(&self) -> Option<Moment> {
        Some(self.place.date).filter(|&date| date <= self.submitted_at)
    }

    /// The most commits that lie from one run to another. Without positions, each second counts.
    fn commits_to(&self, other: &Self) -> f64 {
        match self.place.position.zip(other.place.position) {
            Some((position, other_position)) => position.abs_diff(other_position) as f64,
            None => self.place.date.seconds_since(other.place.date).abs(),
        }
    }

    /// Chooses its time: that of its submission or of its commit if one of them lies between its
    /// neighbours, and else one that does. A backfill stands for the past, so it prefers the commit's.
    pub fn time_among(&self, neighbours: &Neighbours, is_backfill: bool) -> Moment {
        let submitted = Some(self.submitted_at);
        let mut candidates = if is_backfill {
            [self.date(), submitted].into_iter().flatten()
        } else {
            [submitted, self.date()].into_iter().flatten()
        };
        let leaves_room = |seconds: f64, neighbour: DatedRun| {
            seconds > ROOM_PER_COMMIT * self.commits_to(&neighbour.run)
        };
        let Neighbours { before, after } = *neighbours;
        let fits = |time: &Moment| {
            before.is_none_or(|before| leaves_room(time.seconds_since(before.at), before))
                && after.is_none_or(|after| leaves_room(after.at.seconds_since(*time), after))
        };
        candidates
            .find(fits)
            .unwrap_or_else(|| self.time_by_distance(neighbours))
    }

    /// Divides the time between its neighbours as the commits between them do.
    fn time_by_distance(&self, neighbours: &Neighbours) -> Moment {
        let commits_to = |neighbour: DatedRun| self.commits_to(&neighbour.run);
        match (neighbours.before, neighbours.after) {
            (Some(before), Some(after)) => {
                let behind = commits_to(before).max(SHARE_OF_REPEAT);
                let share = behind / (behind + commits_to(after));
                let seconds = share * after.at.seconds_since(before.at);
                before.at.plus(seconds.max(SMALLEST_STEP))
            }
            (Some(before), None) => {
                let seconds = ROOM_PER_COMMIT * commits_to(before);
                before.at.plus(seconds.max(SMALLEST_STEP))
            }
            (None, Some(after)) => after.at.plus(-STEP_BEFORE_FIRST * commits_to(after)),
            (None, None) => self.submitted_at,
        }
    }
}
