//! A [`Lock`] that also holds where the file system has no locks, or has them only within each machine.
//!
//! Beside the lock's file is `NAME.lease`, which only one process can create and which its holder touches every few
//! seconds. On the holder's own machine the kernel tells whether it lives. From any other, only silence does.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW};
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

use super::{Context, Holder, Lock, Result};

const HEARTBEAT: Duration = Duration::from_secs(5);

/// Twice the minute for which NFS may show a file's old times.
pub const LEASE_TIME: Duration = Duration::from_secs(120);

/// For a step of a few system calls. Whoever takes longer was killed in the middle of it.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

/// Held until it is dropped, which removes its files.
pub struct Lease {
    path: PathBuf,
    token: u64,
    /// Dropping it ends the heartbeat.
    _beating: mpsc::Sender<()>,
    _lock: Lock,
}

/// A holder that lives, or may.
pub struct Tenant {
    pub holder: Holder,
    /// Its last heartbeat, if nothing else shows that it lives.
    pub unconfirmed: Option<SystemTime>,
}

/// What a lease's file says. Fields may be added, and none may change its meaning.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Note {
    holder: Holder,
    token: u64,
    /// The running kernel, and the namespace in which the holder's process id means something.
    boot: Option<String>,
    pid_namespace: Option<PathBuf>,
    has_lock: bool,
}

impl Lease {
    /// Takes the lease on the lock at `lock_path`, or gives `None` if somebody who may be alive has either.
    pub fn try_acquire(lock_path: &Path) -> Result<Option<Lease>> {
        // Without locks, taking one and dropping it would remove the file that another machine has locked.
        if Lease::tenant(lock_path).is_some() {
            return Ok(None);
        }
        let Some(lock) = Lock::try_acquire(lock_path)? else { return Ok(None) };
        let (path, note) = (lease_file(lock_path), Note::of_this_process(lock.is_enforced()));
        if !note.take(&path, lock_path).context("write", &path)? {
            return Ok(None);
        }
        let (beating, ended) = mpsc::channel();
        let (file, token) = (path.clone(), note.token);
        std::thread::spawn(move || {
            while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) && !is_lost(&file, token) {
                // One that fails is made up for by the next.
                touch(&file).ok();
            }
        });
        Ok(Some(Lease { path, token, _beating: beating, _lock: lock }))
    }

    /// Who has the lease or the lock. Asking writes nothing.
    pub fn tenant(lock_path: &Path) -> Option<Tenant> {
        if let Some(holder) = Lock::holder(lock_path) {
            return Some(Tenant { holder, unconfirmed: None });
        }
        let (note, beat) = read(&lease_file(lock_path)).ok()?;
        note?.tenant(beat, SystemTime::now(), is_free(lock_path))
    }

    /// Whether this process was silent for so long that another took over.
    pub fn is_lost(&self) -> bool {
        is_lost(&self.path, self.token)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if !self.is_lost() {
            fs::remove_file(&self.path).ok();
        }
    }
}

impl Note {
    fn of_this_process(has_lock: bool) -> Note {
        Note {
            holder: Holder::this_process(),
            token: RandomState::new().hash_one(SystemTime::now()),
            boot: fs::read_to_string("/proc/sys/kernel/random/boot_id").ok().map(|id| id.trim().into()),
            pid_namespace: fs::read_link("/proc/self/ns/pid").ok(),
            has_lock,
        }
    }

    /// `None` if its writer is dead.
    fn tenant(self, beat: SystemTime, now: SystemTime, is_lock_free: bool) -> Option<Tenant> {
        let ours = Note::of_this_process(false);
        let is_this_machine = self.boot.is_some() && self.boot == ours.boot;
        let pid = Pid::from_raw(self.holder.pid.try_into().unwrap_or_default());
        let pid = pid.filter(|_| is_this_machine && self.pid_namespace == ours.pid_namespace);
        let is_dead = (is_this_machine && self.has_lock && is_lock_free)
            || pid.is_some_and(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
            || now.duration_since(beat).is_ok_and(|silence| silence > LEASE_TIME);
        (!is_dead).then(|| Tenant { holder: self.holder, unconfirmed: pid.is_none().then_some(beat) })
    }

    /// Writes this as the lease, unless that of a live holder is there. The caller has the lock, for what it is worth.
    fn take(&self, path: &Path, lock_path: &Path) -> io::Result<bool> {
        let start = Instant::now();
        loop {
            if let Some(mut file) = create(path)? {
                super::share(path);
                return file.write_all(&serde_json::to_vec(self)?).map(|()| true);
            }
            let (note, beat) = match read(path) {
                Err(error) if error.kind() == ErrorKind::NotFound && start.elapsed() > PATIENCE => return Ok(false),
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                // Another user has only just made it.
                Err(error) if error.kind() == ErrorKind::PermissionDenied => (None, SystemTime::now()),
                found => found?,
            };
            let token = note.as_ref().map(|note| note.token);
            // The lock's file has just been written, so both times are the file server's, whatever our clock says.
            let now = fs::metadata(lock_path).and_then(|file| file.modified()).unwrap_or_else(|_| SystemTime::now());
            match note.map(|note| note.tenant(beat, now, self.has_lock)) {
                Some(Some(_)) => return Ok(false),
                None if start.elapsed() < PATIENCE => std::thread::sleep(POLL),
                _ => evict(path, token)?,
            }
        }
    }
}

/// Removes a dead holder's lease. Those who try take turns, or the second would remove the first one's new lease.
fn evict(path: &Path, token: Option<u64>) -> io::Result<()> {
    let (turn, start) = (path.with_extension("evict"), Instant::now());
    while create(&turn)?.is_none() && start.elapsed() < PATIENCE {
        std::thread::sleep(POLL);
    }
    let is_same = read(path).is_ok_and(|(note, _)| note.map(|note| note.token) == token);
    let removed = if is_same { fs::remove_file(path) } else { Ok(()) };
    fs::remove_file(turn).ok();
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn lease_file(lock: &Path) -> PathBuf {
    lock.with_extension("lease")
}

/// `None` if the file is there already.
fn create(path: &Path) -> io::Result<Option<File>> {
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
        created => created.map(Some),
    }
}

/// The note, if it has been written yet, and the last heartbeat. Opening a file makes NFS fetch its times anew.
fn read(path: &Path) -> io::Result<(Option<Note>, SystemTime)> {
    let file = File::open(path)?;
    Ok((serde_json::from_reader(io::BufReader::new(&file)).ok(), file.metadata()?.modified()?))
}

fn is_lost(path: &Path, token: u64) -> bool {
    read(path).is_ok_and(|(note, _)| note.is_some_and(|note| note.token != token))
}

/// By the file server's clock.
fn touch(path: &Path) -> rustix::io::Result<()> {
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    rustix::fs::utimensat(CWD, path, &Timestamps { last_access: now, last_modification: now }, AtFlags::empty())
}

/// False where locks cannot be asked about.
fn is_free(lock: &Path) -> bool {
    let ask = |file: File| file.try_lock_shared().and_then(|()| file.unlock().map_err(TryLockError::Error)).is_ok();
    File::open(lock).map_or_else(|error| error.kind() == ErrorKind::NotFound, ask)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ELSEWHERE: &str = r#"{"holder": {"host": "far", "pid": 7}, "token": 1, "boot": "b", "has_lock": true}"#;

    #[test]
    fn a_lease_excludes_others_and_leaves_nothing() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("1.lock");
        let lease = Lease::try_acquire(&path).unwrap().unwrap();
        assert!(Lease::try_acquire(&path).unwrap().is_none());
        assert_eq!(Lease::tenant(&path).unwrap().holder.pid, std::process::id());
        drop(lease);
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 0);
    }

    #[test]
    fn a_holder_on_another_machine_is_dead_only_after_a_long_silence() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("1.lock");
        fs::write(lease_file(&path), ELSEWHERE).unwrap();
        let silent_for = |time| File::open(lease_file(&path)).unwrap().set_modified(SystemTime::now() - time).unwrap();
        silent_for(LEASE_TIME / 2);
        assert_eq!(Lease::tenant(&path).unwrap().holder.to_string(), "process 7 on far");
        assert!(Lease::try_acquire(&path).unwrap().is_none());
        silent_for(LEASE_TIME * 2);
        touch(&lease_file(&path)).unwrap();
        assert!(Lease::try_acquire(&path).unwrap().is_none());
        silent_for(LEASE_TIME * 2);
        assert!(Lease::tenant(&path).is_none());
        assert!(Lease::try_acquire(&path).unwrap().is_some());
    }

    #[test]
    fn a_holder_that_was_taken_for_dead_knows_it_and_leaves_the_new_lease_alone() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("1.lock");
        let lease = Lease::try_acquire(&path).unwrap().unwrap();
        assert!(!lease.is_lost());
        fs::write(lease_file(&path), ELSEWHERE).unwrap();
        assert!(lease.is_lost());
        drop(lease);
        assert_eq!(Lease::tenant(&path).unwrap().holder.host, "far");
    }

    #[test]
    fn what_a_kill_left_half_done_holds_nobody_up_for_good() {
        let root = tempfile::tempdir().unwrap();
        ["1.lease", "1.evict"].iter().for_each(|name| fs::write(root.path().join(name), "").unwrap());
        assert!(Lease::try_acquire(&root.path().join("1.lock")).unwrap().is_some());
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 0);
    }
}
