//! Times of day, as the clock on the wall shows them.

use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// `07:00` or `07:00:30`, in the machine's time zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeOfDay([i32; 3]);

impl FromStr for TimeOfDay {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<TimeOfDay, Self::Err> {
        match text.trim().split(':').map(str::parse).collect::<Result<Vec<i32>, _>>().as_deref() {
            Ok(&[hour @ 0..24, minute @ 0..60]) => Ok(TimeOfDay([hour, minute, 0])),
            Ok(&[hour @ 0..24, minute @ 0..60, second @ 0..60]) => Ok(TimeOfDay([hour, minute, second])),
            _ => Err("expected a time on the 24-hour clock, such as 07:00"),
        }
    }
}

impl TimeOfDay {
    /// When the clock next shows it, even if it is put forward or back in the night.
    pub fn next(self, now: SystemTime) -> SystemTime {
        let now = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as libc::time_t;
        let in_days = |days| {
            // SAFETY: all zeroes are a valid `tm`, and both calls only use what they are handed.
            unsafe {
                let mut date: libc::tm = std::mem::zeroed();
                libc::localtime_r(&now, &mut date);
                [date.tm_hour, date.tm_min, date.tm_sec] = self.0;
                (date.tm_mday, date.tm_isdst) = (date.tm_mday + days, -1);
                libc::mktime(&mut date)
            }
        };
        let next = Some(in_days(0)).filter(|&today| today >= now).unwrap_or_else(|| in_days(1));
        UNIX_EPOCH + Duration::from_secs(next.try_into().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_that_has_passed_today_comes_tomorrow() {
        let night = UNIX_EPOCH + Duration::from_secs(1_798_200_000);
        let seven: TimeOfDay = "7:00".parse().unwrap();
        let morning = seven.next(night);
        assert!(morning.duration_since(night).unwrap() < Duration::from_secs(24 * 3600));
        assert_eq!(seven.next(morning), morning);
        assert_eq!(seven.next(morning + Duration::from_secs(1)), morning + Duration::from_secs(24 * 3600));
        assert_eq!("07:01:30".parse::<TimeOfDay>().unwrap().next(morning), morning + Duration::from_secs(90));
        for text in ["7", "24:00", "7:60", "7am", "-1:00"] {
            assert!(text.parse::<TimeOfDay>().is_err(), "{text}");
        }
    }
}
