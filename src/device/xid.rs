//! Xid errors: the driver's own reports of a card's faults, which it keeps only in the kernel's log.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;

/// A card's PCI domain, bus and device.
pub type Address = (u32, u32, u32);

/// The Xids still in the kernel's log, oldest first. `None` if this user may not read it.
pub fn logged() -> Option<Vec<(Address, u32)>> {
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

fn parse(record: &str) -> Option<(Address, u32)> {
    let (address, rest) = record.split_once("NVRM: Xid (")?.1.split_once("): ")?;
    let mut parts = address.trim_start_matches("PCI:").split([':', '.']).map(|part| u32::from_str_radix(part, 16).ok());
    Some(((parts.next()??, parts.next()??, parts.next()??), rest.split(',').next()?.trim().parse().ok()?))
}

/// What NVIDIA advises, where that is more than running the program again.
pub fn advice(xid: u32) -> Option<&'static str> {
    match xid {
        48 | 62 | 64 | 95 | 109 | 119 | 120 => Some("reset the GPU"),
        79 => Some("reboot the node"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_xid_is_read_with_its_card() {
        let record = "4,812,5523,-;NVRM: Xid (PCI:0000:3b:00): 79, pid=12, GPU has fallen off the bus.\n";
        assert_eq!(parse(record), Some(((0, 0x3b, 0), 79)));
        assert_eq!(parse("NVRM: Xid (0001:03:00): 14, Channel 00000001"), Some(((1, 3, 0), 14)));
        assert_eq!(parse("NVRM: loading NVIDIA UNIX x86_64 Kernel Module"), None);
    }
}
