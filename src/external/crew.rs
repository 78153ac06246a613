//! The exporters of one run. There is one, until it proves unable to keep up with the devices.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::error::Result;
use super::service::{Exporter, Request, Watch};
use crate::export::Export;

pub const MOST_EXPORTERS: usize = 8;
/// Another is taken on after this many frames in a row were waited for, each for this share of the time between frames.
const LATE_FRAMES: usize = 2;
const LATE_SHARE: f64 = 0.1;
/// A wait this short is only the answer's way here.
const LEAST_WAIT: Duration = Duration::from_millis(100);

/// Each has a folder of its own, from which it drops what its latest frame does not need.
struct Member {
    exporter: Exporter,
    folder: PathBuf,
}

pub struct Crew {
    members: Vec<Member>,
    request: Request,
    hash: String,
    parent: PathBuf,
    last_delivery: Instant,
    late_frames: usize,
    may_grow: bool,
}

impl Crew {
    /// `hash` is that of the source.
    pub fn new(request: Request, hash: String, parent: &Path) -> Crew {
        let (members, parent, last_delivery) = (Vec::new(), parent.into(), Instant::now());
        let mut crew = Crew { members, request, hash, parent, last_delivery, late_frames: 0, may_grow: true };
        crew.take_on();
        crew
    }

    /// The export that has the frame.
    pub fn export(&mut self, frame: i32, watch: Watch) -> Result<Export> {
        let at = |begun| self.members.iter().position(|member| member.exporter.begun() == begun);
        let (ahead, asked) = (at(Some(frame)), Instant::now());
        let place = ahead.or_else(|| at(None)).unwrap_or(0);
        // One that is still opening the file says nothing of the pace of frames.
        let is_telling = ahead.is_some() && self.members[place].exporter.has_opened();
        let folder = self.export_by(place, frame, watch)?;
        let is_late = asked.elapsed() > self.last_delivery.elapsed().mul_f64(LATE_SHARE).max(LEAST_WAIT);
        self.late_frames = if is_telling && is_late { self.late_frames + 1 } else { 0 };
        self.last_delivery = Instant::now();
        Ok(Export::open(&folder)?)
    }

    /// Gives its folder. If it meets a fault, it goes on alone, since the others may have taken the memory that it needs.
    fn export_by(&mut self, place: usize, frame: i32, watch: Watch) -> Result<PathBuf> {
        let (count, mut member) = (self.members.len(), self.members.remove(place));
        let others = RefCell::new(&mut self.members);
        let warn = |message| {
            others.borrow_mut().clear();
            (watch.warn)(message)
        };
        member.exporter.settle(frame, watch);
        let exported = member.exporter.export(frame, Watch { warn: &warn, ..watch }).map(|()| member.folder.clone());
        self.members.insert(place.min(self.members.len()), member);
        self.may_grow &= self.members.len() == count;
        exported
    }

    /// Sets them to work on the frames that will be wanted next, in order. With none, they end.
    pub fn look_ahead(&mut self, next: &[i32]) {
        if next.is_empty() {
            return self.members.iter_mut().for_each(|member| member.exporter.close());
        }
        if self.may_grow
            && self.late_frames >= LATE_FRAMES
            && next.len() >= (2 * self.members.len() + 2).min(MOST_EXPORTERS)
            && self.has_room()
        {
            self.late_frames = 0;
            self.take_on();
        }
        // Another run has taken such a frame, and it would keep its exporter from all others.
        for member in self.members.iter_mut().skip(1).filter(|it| it.exporter.begun().is_some_and(|it| it < next[0])) {
            member.exporter.close();
        }
        for &frame in next {
            if self.members.iter().all(|member| member.exporter.begun() != Some(frame))
                && let Some(place) = self.members.iter().position(|member| member.exporter.begun().is_none())
            {
                let exporter = &mut self.members[place].exporter;
                // The first is started only by a frame that has no export, so that a resumed run may do without.
                if place > 0 {
                    exporter.start_ahead();
                }
                exporter.begin(frame);
            }
        }
    }

    fn take_on(&mut self) {
        let folder = self.parent.join(format!("frames-{}.tfscene", self.members.len()));
        let exporter = Exporter::new(self.request.clone(), self.hash.clone(), folder.clone());
        self.members.push(Member { exporter, folder });
    }

    /// Each needs a core, and as much memory again as it takes is left to the rest of the job.
    fn has_room(&self) -> bool {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let taken = self.members.iter().filter_map(|member| member.exporter.resident_bytes()).max();
        self.members.len() < cores.min(MOST_EXPORTERS)
            && taken.zip(free_bytes()).is_some_and(|(it, free)| 2 * it < free)
    }
}

/// Of the node, or of a queue's control group if that has less.
fn free_bytes() -> Option<u64> {
    let value = |text: &str, name| -> Option<u64> {
        text.lines().find_map(|it| it.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
    };
    let of_node: u64 = value(&fs::read_to_string("/proc/meminfo").ok()?, "MemAvailable:")?;
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own = Path::new("/sys/fs/cgroup").join(groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or(""));
    let left_in = |group: &Path| {
        let read = |name| fs::read_to_string(group.join(name)).ok();
        let (most, statistics): (u64, _) = (value(&read("memory.max")?, "")?, read("memory.stat")?);
        Some(most.saturating_sub(value(&statistics, "anon ")? + value(&statistics, "shmem ")?))
    };
    let left_in_version_1 = || {
        let group = groups.lines().find_map(|line| Some(line.split_once(":memory:/")?.1))?;
        let statistics = fs::read_to_string(Path::new("/sys/fs/cgroup/memory").join(group).join("memory.stat")).ok()?;
        let used = value(&statistics, "total_rss ")? + value(&statistics, "total_shmem ").unwrap_or(0);
        Some(value(&statistics, "hierarchical_memory_limit ")?.saturating_sub(used))
    };
    own.ancestors().filter_map(left_in).chain(left_in_version_1()).chain([of_node * 1024]).min()
}
