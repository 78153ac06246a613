//! Times of day, as the clock on the wall shows them.

use std::str::FromStr;

use jiff::ZonedDateTime;
use jiff::civil::Time;

/// `07:00` or `07:00:30`, in the machine's time zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeOfDay(Time);

impl FromStr for TimeOfDay {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<TimeOfDay, Self::Err> {
        let time = match text.trim().split(':').map(str::parse).collect::<Result<Vec<i8>, _>>().as_deref() {
            Ok(&[hour, minute]) => Time::new(hour, minute, 0, 0).ok(),
            Ok(&[hour, minute, second]) => Time::new(hour, minute, second, 0).ok(),
            _ => None,
        };
        time.map(TimeOfDay).ok_or("expected a time on the 24-hour clock, such as 07:00")
    }
}

impl TimeOfDay {
    /// When the clock next shows it, even if it is put forward or back in the night. The present second counts.
    pub fn next(self, now: &ZonedDateTime) -> Result<ZonedDateTime, jiff::Error> {
        let on = |date: jiff::civil::Date| date.to_datetime(self.0).to_zoned_datetime(now.time_zone().clone());
        let today = on(now.date())?;
        if today.timestamp().as_second() >= now.timestamp().as_second() {
            Ok(today)
        } else {
            on(now.date().tomorrow()?)
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use jiff::tz::TimeZone;

    use super::*;

    /// In London, with `now` and the result in UTC.
    fn next(time: &str, now: &str) -> String {
        let now =
            now.parse::<Timestamp>().unwrap().to_zoned_datetime(TimeZone::posix("GMT0BST,M3.5.0/1,M10.5.0").unwrap());
        time.parse::<TimeOfDay>().unwrap().next(&now).unwrap().timestamp().to_string()
    }

    #[test]
    fn a_time_that_has_passed_today_comes_tomorrow() {
        assert_eq!(next("07:01:30", "2026-01-05T07:00:00Z"), "2026-01-05T07:01:30Z");
        assert_eq!(next("7:00", "2026-01-05T07:00:00.5Z"), "2026-01-05T07:00:00Z");
        assert_eq!(next("7:00", "2026-01-05T07:00:01Z"), "2026-01-06T07:00:00Z");
        for text in ["7", "24:00", "7:60", "7am", "-1:00"] {
            assert!(text.parse::<TimeOfDay>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_morning_follows_a_clock_that_changes_in_the_night() {
        assert_eq!(next("7:00", "2026-03-28T19:00:00Z"), "2026-03-29T06:00:00Z");
        assert_eq!(next("7:00", "2026-10-24T19:00:00Z"), "2026-10-25T07:00:00Z");
    }
}
