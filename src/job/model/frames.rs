//! Lists of frames, as people write them: `1`, `1-48`, `1,5,10-20`, `1-100:2`, `1-100x2`, `100-1x-2` or `-5--1`.

use std::fmt;
use std::str::FromStr;

/// The most frames in one job: over eleven hours at 24 a second.
pub const MAX_FRAMES: usize = 1_000_000;

/// At least one frame number, in increasing order, with none twice.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(unnameable_types, reason = "no public signature has it: see tests/snapshots/api.txt")]
pub struct Frames(Vec<i64>);

impl Frames {
    pub fn single(frame: i64) -> Frames {
        Frames(vec![frame])
    }

    /// `None` if there are none.
    pub fn of(frames: impl IntoIterator<Item = i64>) -> Option<Frames> {
        let mut frames: Vec<i64> = frames.into_iter().collect();
        frames.sort_unstable();
        frames.dedup();
        (!frames.is_empty()).then_some(Frames(frames))
    }

    pub fn as_slice(&self) -> &[i64] {
        &self.0
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = i64> + '_ {
        self.0.iter().copied()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn first(&self) -> i64 {
        self.0[0]
    }
}

impl FromStr for Frames {
    type Err = String;

    fn from_str(text: &str) -> Result<Frames, String> {
        let mut frames = Vec::new();
        for part in text.split(',').map(str::trim).filter(|part| !part.is_empty()) {
            let (first, last, step) = range(part)?;
            if frames.len() + ((last - first) / step) as usize >= MAX_FRAMES {
                return Err(format!("a job may have at most {MAX_FRAMES} frames; split it into several"));
            }
            frames.extend((first..=last).step_by(step as usize));
        }
        Frames::of(frames).ok_or_else(|| "there are no frames in the list; write them as 1, 1-48 or 1,5,10-20".into())
    }
}

/// The lowest frame, the upper bound and the step.
fn range(part: &str) -> Result<(i64, i64, i64), String> {
    let number = |text: &str| {
        let forms = "1, 1-48, 1,5,10-20, -5--1, or 1-100:2 for every second frame";
        let number = text.trim().parse::<i64>().ok().filter(|number| number.unsigned_abs() <= u32::MAX.into());
        number.ok_or_else(|| format!("`{part}` is not a frame or a range of frames; write {forms}"))
    };
    // A dash at the very start is a minus sign.
    let Some((dash, _)) = part.match_indices('-').find(|&(at, _)| at > 0) else {
        return number(part).map(|frame| (frame, frame, 1));
    };
    let (first, rest) = (&part[..dash], &part[dash + 1..]);
    let (last, step) = rest.split_once([':', 'x', 'X']).unwrap_or((rest, "1"));
    let back_step = step.trim().strip_prefix('-');
    let (first, last, step) = (number(first)?, number(last)?, number(back_step.unwrap_or(step))?);
    if step < 1 {
        return Err(format!("the step in `{part}` must be at least 1"));
    }
    // OpenCue counts down from the first frame, and may stop short of the last.
    if back_step.is_some() {
        if last > first {
            return Err(format!("`{part}` runs forwards; remove the step's minus sign"));
        }
        return Ok((last + (first - last) % step, first, step));
    }
    if last < first {
        return Err(format!("`{part}` runs backwards; did you mean {last}-{first}?"));
    }
    Ok((first, last, step))
}

/// A short form that reads back as the same frames.
impl fmt::Display for Frames {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut rest = self.as_slice();
        while let Some(&first) = rest.first() {
            let step = rest.get(1).map_or(1, |next| next - first);
            let even = 1 + rest.windows(2).take_while(|pair| pair[1] - pair[0] == step).count();
            let run = if step > 1 && even < 3 { 1 } else { even };
            write!(out, "{first}")?;
            if run > 1 {
                write!(out, "-{}", rest[run - 1])?;
            }
            if run > 1 && step > 1 {
                write!(out, ":{step}")?;
            }
            rest = &rest[run..];
            if !rest.is_empty() {
                out.write_str(",")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_documented_form_gives_its_frames() {
        for (text, expected) in [
            ("7", vec![7]),
            ("0-3", vec![0, 1, 2, 3]),
            ("1,5,10-12", vec![1, 5, 10, 11, 12]),
            ("1-6:2", vec![1, 3, 5]),
            ("1-7x3", vec![1, 4, 7]),
            ("3-1x-1", vec![1, 2, 3]),
            ("10-1x-4,0-0x-1", vec![0, 2, 6, 10]),
            (" 0005 , 2 - 3, 3,", vec![2, 3, 5]),
            ("4294967295", vec![u32::MAX.into()]),
            ("-3", vec![-3]),
            ("-2-1", vec![-2, -1, 0, 1]),
            ("-5--1:2, -9", vec![-9, -5, -3, -1]),
            ("1--4x-2", vec![-3, -1, 1]),
        ] {
            assert_eq!(text.parse::<Frames>().unwrap().as_slice(), expected, "{text}");
        }
    }

    #[test]
    fn a_bad_list_is_refused_with_its_cause() {
        for (text, cause) in [
            ("", "no frames"),
            ("9-3", "did you mean 3-9"),
            ("1-9:0", "at least 1"),
            ("9-1x-0", "at least 1"),
            ("1-9x-1", "runs forwards"),
            ("4294967295-0x-1", "at most 1000000"),
            ("-1--5", "did you mean -5--1"),
            ("--4", "not a frame"),
            ("1-9x--1", "at least 1"),
            ("-4294967296", "not a frame"),
            ("1..5", "not a frame"),
            ("1 5", "not a frame"),
            ("1.5", "not a frame"),
            ("0-4294967295", "at most 1000000"),
            ("0-1000000", "at most 1000000"),
        ] {
            let message = text.parse::<Frames>().unwrap_err();
            assert!(message.contains(cause), "{text}: {message}");
        }
        assert_eq!("1-1000000".parse::<Frames>().unwrap().count(), MAX_FRAMES);
    }

    #[test]
    fn runs_are_written_as_ranges() {
        assert_eq!(Frames::of([1, 5, 10, 11, 12, 20, 22, 24]).unwrap().to_string(), "1,5,10-12,20-24:2");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn written_frames_read_back_the_same(numbers in prop::collection::vec(-30i64..30, 1..40)) {
            let frames = Frames::of(numbers).unwrap();
            prop_assert_eq!(frames.to_string().parse::<Frames>(), Ok(frames));
        }
    }
}
