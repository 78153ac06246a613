//! `--devices`: what was asked for, and which devices that means on this node.

use std::fmt;
use std::str::FromStr;

use super::{Gpu, GpuList};

#[derive(Clone, Debug, PartialEq, Eq)]
enum Entry {
    Auto(Option<usize>),
    Cpu,
    Index(usize),
    /// A UUID or the start of one.
    Uuid(String),
}

/// The value of `--devices`. The default is `auto`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceList(Vec<Entry>);

/// Where one worker runs. A device that was named twice appears twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    /// As in `--devices`: `cpu`, `cuda:0` or `cuda:GPU-…`.
    pub label: String,
    /// The position in `--devices` of the entry it came from, which a drill's `@I` refers to.
    pub entry: usize,
    /// `None` for the CPU.
    pub gpu: Option<Gpu>,
    /// It came from `auto:N`, so it counts towards [`Selection::pool_limit`].
    pub pooled: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// Never empty.
    pub devices: Vec<Device>,
    /// The N of `auto:N`: at most this many of the pooled devices may have a worker at once.
    pub pool_limit: Option<usize>,
    /// To be shown as warnings.
    pub notices: Vec<String>,
    /// Says so if `auto` has taken the CPU, on a machine that has no GPU to offer.
    pub note: Option<String>,
}

/// None of the devices asked for is there, which is exit 69.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct NoDevice {
    pub message: String,
    /// The driver is ailing, so another attempt within `--device-wait` may do better.
    pub passing: bool,
}

impl DeviceList {
    pub fn entries(&self) -> usize {
        self.0.len()
    }

    /// Enumerates the node's GPUs, unless only the CPU was asked for, and resolves the list.
    ///
    /// Enumerating takes as long as the driver takes to start, some tenths of a second, and at most `timeout`. So call
    /// this on a thread of its own, before loading the scene.
    pub fn discover(&self, timeout: std::time::Duration) -> Result<Selection, NoDevice> {
        let only_cpu = self.0.iter().all(|entry| *entry == Entry::Cpu);
        let gpus = if only_cpu { GpuList::NoGpu(String::new()) } else { GpuList::enumerate(timeout) };
        let mut selection = self.resolve(&gpus)?;
        selection.notices.extend(selection.note.take_if(|_| super::enumerate::has_card_without_driver()));
        Ok(selection)
    }

    pub fn resolve(&self, gpu_list: &GpuList) -> Result<Selection, NoDevice> {
        let mut selection = Selection { devices: Vec::new(), pool_limit: None, notices: Vec::new(), note: None };
        for (position, entry) in self.0.iter().enumerate() {
            let device =
                |label, gpu: Option<&Gpu>, pooled| Device { label, entry: position, gpu: gpu.cloned(), pooled };
            match (entry, gpu_list) {
                (Entry::Cpu, _) => selection.devices.push(device("cpu".into(), None, false)),
                (Entry::Auto(_), GpuList::NoGpu(why)) => {
                    selection.note = Some(format!("{why}; rendering on the CPU"));
                    if !self.0.contains(&Entry::Cpu) {
                        selection.devices.push(device("cpu".into(), None, false));
                    }
                }
                (Entry::Auto(limit), GpuList::Gpus(gpus)) => {
                    selection.pool_limit = *limit;
                    if limit.is_some_and(|limit| limit > gpus.len()) {
                        selection.notices.push(format!("{entry} asks for more GPUs than the {} here", gpus.len()));
                    }
                    let all = gpus.iter().map(|gpu| device(format!("cuda:{}", gpu.index), Some(gpu), limit.is_some()));
                    selection.devices.extend(all);
                }
                (_, GpuList::Gpus(gpus)) => match gpus.iter().filter(|gpu| entry.names(gpu)).collect::<Vec<_>>()[..] {
                    [gpu] => selection.devices.push(device(entry.to_string(), Some(gpu), false)),
                    [] => selection.notices.push(format!("{entry}: no such GPU; {}", describe_all(gpus))),
                    _ => selection.notices.push(format!("{entry} fits several GPUs; {}", describe_all(gpus))),
                },
                (_, GpuList::NoGpu(why)) => selection.notices.push(format!("{entry}: {why}; try --devices cpu")),
                (_, GpuList::Failed(fault)) => {
                    selection.notices.push(format!("{entry}: cannot list the GPUs: {fault}"))
                }
            }
        }
        if selection.devices.is_empty() {
            let passing = matches!(gpu_list, GpuList::Failed(fault) if fault.class != super::FaultClass::Unusable);
            return Err(NoDevice { message: selection.notices.join("; "), passing });
        }
        Ok(selection)
    }
}

fn describe_all(gpus: &[Gpu]) -> String {
    let each: Vec<_> = gpus.iter().map(|gpu| format!("cuda:{} ({})", gpu.index, gpu.uuid)).collect();
    format!("this process may use {}", each.join(", "))
}

impl Entry {
    fn names(&self, gpu: &Gpu) -> bool {
        match self {
            Self::Index(index) => gpu.index == *index,
            Self::Uuid(start) => gpu.uuid.to_ascii_lowercase().starts_with(&start.to_ascii_lowercase()),
            Self::Auto(_) | Self::Cpu => false,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        match text.to_ascii_lowercase().split_once(':') {
            None if text.eq_ignore_ascii_case("auto") => Some(Self::Auto(None)),
            None if text.eq_ignore_ascii_case("cpu") => Some(Self::Cpu),
            Some(("auto", count)) => count.parse().ok().filter(|&count| count > 0).map(|n| Self::Auto(Some(n))),
            Some(("cuda", which)) => match which.strip_prefix("gpu-").or(which.strip_prefix("mig-")) {
                Some(digits) => (!digits.is_empty() && digits.chars().all(|c| c.is_ascii_hexdigit() || c == '-'))
                    .then(|| Self::Uuid(text["cuda:".len()..].to_owned())),
                None => which.parse().ok().map(Self::Index),
            },
            _ => None,
        }
    }
}

impl Default for DeviceList {
    fn default() -> Self {
        Self(vec![Entry::Auto(None)])
    }
}

impl FromStr for DeviceList {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |text| {
            Entry::parse(text)
                .ok_or_else(|| format!("`{text}` is not a device; use auto, auto:N, cpu, cuda:N or cuda:GPU-<uuid>"))
        };
        let entries = text.split(',').map(str::trim).map(parse).collect::<Result<Vec<_>, _>>()?;
        let automatic = || entries.iter().filter(|entry| matches!(entry, Entry::Auto(_)));
        if automatic().count() > 1 && automatic().any(|entry| *entry != Entry::Auto(None)) {
            return Err("auto:N cannot be combined with another auto; raise N instead".into());
        }
        Ok(Self(entries))
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto(None) => f.write_str("auto"),
            Self::Auto(Some(count)) => write!(f, "auto:{count}"),
            Self::Cpu => f.write_str("cpu"),
            Self::Index(index) => write!(f, "cuda:{index}"),
            Self::Uuid(uuid) => write!(f, "cuda:{uuid}"),
        }
    }
}

impl fmt::Display for DeviceList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Entry::to_string).collect::<Vec<_>>().join(","))
    }
}

/// For messages: `cuda:1 (NVIDIA H100, GPU-3f2a…)`, or `cpu`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.gpu {
            Some(gpu) => write!(f, "{} ({}, {:.8}…)", self.label, gpu.name, gpu.uuid),
            None => f.write_str(&self.label),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Fault;

    fn two_gpus() -> GpuList {
        let gpu = |index| Gpu { index, uuid: format!("GPU-a{index}00"), ..Gpu::default() };
        GpuList::Gpus(vec![gpu(0), gpu(1)])
    }

    fn resolve(list: &str, gpu_list: &GpuList) -> Result<Selection, NoDevice> {
        list.parse::<DeviceList>().unwrap().resolve(gpu_list)
    }

    fn labels(selection: &Selection) -> Vec<(&str, usize)> {
        selection.devices.iter().map(|device| (device.label.as_str(), device.entry)).collect()
    }

    #[test]
    fn each_naming_of_a_device_is_a_worker() {
        let selection = resolve("auto, CPU,cuda:1,cuda:GPU-A1", &two_gpus()).unwrap();
        assert_eq!(labels(&selection), [("cuda:0", 0), ("cuda:1", 0), ("cpu", 1), ("cuda:1", 2), ("cuda:GPU-A1", 3)]);
        assert_eq!(selection.devices[3].gpu, selection.devices[4].gpu);
    }

    #[test]
    fn auto_n_offers_every_gpu_under_a_limit() {
        let selection = resolve("auto:1", &two_gpus()).unwrap();
        assert_eq!(selection.pool_limit, Some(1));
        assert_eq!(selection.devices.iter().filter(|device| device.pooled).count(), 2);
    }

    #[test]
    fn auto_takes_the_cpu_only_where_there_is_no_gpu() {
        let selection = resolve("auto", &GpuList::NoGpu("no GPU".into())).unwrap();
        assert_eq!(
            (labels(&selection), selection.notices.len(), selection.note.is_some()),
            (vec![("cpu", 0)], 0, true)
        );
        assert!(resolve("auto", &GpuList::Failed(Fault::cuda(999))).unwrap_err().passing);
        assert!(!resolve("auto", &GpuList::Failed(Fault::cuda(803))).unwrap_err().passing);
        assert!(resolve("cuda:0", &GpuList::NoGpu("no GPU".into())).is_err());
    }

    #[test]
    fn a_missing_or_ambiguous_gpu_is_named() {
        assert!(resolve("cuda:0,cuda:2", &two_gpus()).unwrap().notices[0].starts_with("cuda:2: no such GPU"));
        assert!(resolve("cuda:GPU-a", &two_gpus()).unwrap_err().message.contains("several"));
    }

    #[test]
    fn malformed_lists_are_refused() {
        for text in ["", "gpu", "cuda", "cuda:", "cuda:-1", "cuda:GPU-", "auto:0", "cpu,", "cpu:2", "auto:1,auto"] {
            assert!(text.parse::<DeviceList>().is_err(), "{text}");
        }
    }
}
