//! Xid errors: the driver's own reports of a card's faults, which it keeps only in the kernel's log.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;

/// A card's PCI domain, bus and device.
pub type Address = (u32, u32, u32);

/// One line of the log.
#[derive(Debug, PartialEq, Eq)]
pub struct Report {
    card: Address,
    /// The MIG slice's GPU instance, unless the report is about the whole card.
    instance: Option<u32>,
    xid: u32,
}

/// The Xids that concern a card, or one of its MIG slices: the slice's own, and the whole card's.
pub fn concerning(reports: &[Report], card: Address, instance: Option<u32>) -> BTreeSet<u32> {
    let is_of_another_slice = |report: &Report| report.instance.zip(instance).is_some_and(|(its, ours)| its != ours);
    reports
        .iter()
        .filter(|report| report.card == card && !is_of_another_slice(report))
        .map(|report| report.xid)
        .collect()
}

/// The Xids still in the kernel's log, oldest first. `None` if this user may not read it.
pub fn logged() -> Option<Vec<Report>> {
    let mut log = File::options().read(true).custom_flags(libc::O_NONBLOCK).open("/dev/kmsg").ok()?;
    let (mut record, mut found) = ([0; 8192], Vec::new());
    loop {
        match log.read(&mut record) {
            // The record was overwritten, and the next read gives the oldest that is left.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            Ok(length @ 1..) => found.extend(parse(&String::from_utf8_lossy(&record[..length]))),
            _ => return Some(found),
        }
    }
}

fn parse(record: &str) -> Option<Report> {
    let (source, rest) = record.split_once("NVRM: Xid (")?.1.split_once("): ")?;
    let mut words = source.split_whitespace();
    let address = words.next()?.trim_start_matches("PCI:");
    let mut parts = address.split([':', '.']).map(|part| u32::from_str_radix(part, 16).ok());
    Some(Report {
        card: (parts.next()??, parts.next()??, parts.next()??),
        instance: words.find_map(|word| word.strip_prefix("GPU-I:")?.parse().ok()),
        xid: rest.split(',').next()?.trim().parse().ok()?,
    })
}

/// What NVIDIA advises.
pub fn advice(xid: u32) -> Option<&'static str> {
    match xid {
        31 | 94 => Some("restart the program"),
        46 | 48 | 62 | 64 | 95 | 109 | 110 | 119 | 120 | 136 | 140 | 143 | 155 | 156 | 158 => Some("reset the GPU"),
        79 => Some("reboot the node"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_xid_is_charged_to_its_card_and_its_slice() {
        let log = [
            "4,812,5523,-;NVRM: Xid (PCI:0000:3b:00): 79, pid=12, GPU has fallen off the bus.\n",
            "NVRM: Xid (PCI:0000:3b:00 GPU-I:05): 94, pid=7194, Contained: CE User Channel (0x9). RST: No",
            "NVRM: Xid (PCI:0000:3b:00 GPU-I:13 GPU-CI:00): 31, pid=80, name=tilefarm, Ch 00000008",
            "NVRM: Xid (0001:03:00): 14, Channel 00000001",
            "NVRM: loading NVIDIA UNIX x86_64 Kernel Module",
        ];
        let reports: Vec<_> = log.into_iter().filter_map(parse).collect();
        let xids = |card, instance| Vec::from_iter(concerning(&reports, card, instance));
        assert_eq!(xids((1, 3, 0), None), [14]);
        assert_eq!(xids((0, 0x3b, 0), None), [31, 79, 94]);
        assert_eq!(xids((0, 0x3b, 0), Some(5)), [79, 94]);
        assert_eq!(xids((0, 0x3b, 0), Some(13)), [31, 79]);
    }

    #[test]
    fn each_xid_that_needs_a_person_says_what_to_do() {
        let advised = |cure| Vec::from_iter((0..200).filter(|&xid| advice(xid).is_some_and(|it| it.starts_with(cure))));
        assert_eq!(advised("restart"), [31, 94]);
        assert_eq!(advised("reset"), [46, 48, 62, 64, 95, 109, 110, 119, 120, 136, 140, 143, 155, 156, 158]);
        assert_eq!(advised("reboot"), [79]);
    }
}
