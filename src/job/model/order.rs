//! The order in which a job's frames are rendered.

use super::Frames;
use super::choice::choice;

choice! {
    /// `Spread` has the first, the last and the middle frame first. The rest follow in turn, since a simulation or an
    /// exporter pays for every jump.
    Order { Increasing = "increasing", Spread = "spread" }
}

impl Order {
    /// The frames that go ahead of their turn.
    pub fn leaders(self, frames: &Frames) -> Vec<i64> {
        let (frames, mut leaders) = (frames.as_slice(), Vec::new());
        for place in [0, frames.len() - 1, (frames.len() - 1) / 2].into_iter().filter(|_| self == Order::Spread) {
            if !leaders.contains(&frames[place]) {
                leaders.push(frames[place]);
            }
        }
        leaders
    }

    /// All of `frames`, or those whose turn comes after one of them.
    pub fn of(self, frames: &Frames, after: Option<i64>) -> impl Iterator<Item = i64> {
        let (leaders, all) = (self.leaders(frames), frames.as_slice());
        let (led, rest) = match after.map(|after| leaders.iter().position(|&it| it == after).ok_or(after)) {
            None => (0, all),
            Some(Ok(place)) => (place + 1, all),
            Some(Err(after)) => (leaders.len(), &all[all.partition_point(|&frame| frame <= after)..]),
        };
        leaders.clone().into_iter().skip(led).chain(rest.iter().copied().filter(move |it| !leaders.contains(it)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spread_has_each_frame_once_with_the_first_the_last_and_the_middle_ahead() {
        for (frames, expected) in [("4", &[4][..]), ("1-2", &[1, 2]), ("10-70:10", &[10, 70, 40, 20, 30, 50, 60])] {
            let frames = frames.parse().unwrap();
            assert_eq!(Order::Spread.of(&frames, None).collect::<Vec<_>>(), expected);
            for (place, &after) in expected.iter().enumerate() {
                assert_eq!(Order::Spread.of(&frames, Some(after)).collect::<Vec<_>>(), expected[place + 1..]);
            }
            assert!(Order::Increasing.of(&frames, None).eq(frames.iter()));
        }
    }
}
