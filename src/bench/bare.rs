//! The bare kernel: a job's first frame on a back end in this process, timed for any number of kernel variants.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::noise::relative_variance;
use crate::device::{self, Backend, Cuda, DeviceList, Gpu, KernelChoice, LaunchOptions, Source, result_words};
use crate::film::{MAX_UNIT_SAMPLES, Rect, SampleRange, Unit};
use crate::job::{self, Job, Overrides};
use crate::kernel::layout::TraceCounts;
use crate::kernel::wavefront::BEST_CAPACITY;
use crate::kernel::{SUM_WORDS, pixel_words};
use crate::pack::Pack;
use crate::pinned::{Result, pack_first_frame};
use crate::worker::MAX_IN_FLIGHT;

const ENUMERATE_TIMEOUT: Duration = Duration::from_secs(30);

/// Time the bare kernel on each job's first frame, and print a line of JSON for each variant
#[derive(clap::Args)]
pub struct Bare {
    #[arg(required = true)]
    jobs: Vec<PathBuf>,
    /// The device. Of several, the first
    #[arg(long, default_value = "auto")]
    device: DeviceList,
    /// Threads for the CPU
    #[arg(long)]
    threads: Option<usize>,
    /// Samples a pixel, in place of the job's
    #[arg(long)]
    samples: Option<u32>,
    /// Any manifest key, as KEY=VALUE
    #[arg(long)]
    set: Vec<String>,
    /// Paths in a GPU's workspace. Each of a comma-separated list is timed
    #[arg(long, value_delimiter = ',', default_values_t = [BEST_CAPACITY])]
    capacity: Vec<u32>,
    /// Paths in a launch
    #[arg(long, default_value_t = 1 << 26)]
    launch: u64,
    /// A unit's width and height
    #[arg(long, default_value_t = 128, value_parser = clap::value_parser!(u32).range(1..))]
    tile: u32,
    /// The most samples a pixel in a unit
    #[arg(long, default_value_t = MAX_UNIT_SAMPLES, value_parser = clap::value_parser!(u32).range(1..=MAX_UNIT_SAMPLES.into()))]
    unit_samples: u32,
    /// A folder to compile in place of the binary's kernels/, whose layout/ it must share. May be repeated
    #[arg(long)]
    kernels: Vec<PathBuf>,
    /// Space-separated defines (NAME=VALUE) and NVRTC options (-...) for one variant; "" is none. May be repeated
    #[arg(long, allow_hyphen_values = true)]
    variant: Vec<String>,
    /// Render this many times, and report the fastest
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Give each kernel's share of a second run, made one kernel at a time. With COUNT_STEPS defined, count the
    /// nodes and triangles too
    #[arg(long)]
    profile: bool,
    /// Render again with another seed, and give the noise
    #[arg(long)]
    noise: bool,
}

struct Work {
    job: Job,
    pack: Arc<Pack>,
    launches: Vec<Vec<Unit>>,
}

impl Bare {
    /// A variant that fails is reported in its line, and the others go on. Returns whether none failed.
    pub fn run(&self, print: impl Fn(&Value)) -> Result<bool> {
        let device = self.device.discover(ENUMERATE_TIMEOUT)?.devices.swap_remove(0);
        let works = self.jobs.par_iter().map(|path| self.prepare(path)).collect::<Result<Vec<_>>>()?;
        match &device.gpu {
            Some(gpu) => self.run_variants(gpu, &works, print),
            None if self.kernels.is_empty() && self.variant.is_empty() && !self.profile => {
                let mut cpu = device::open(None, self.threads)?;
                works.iter().try_for_each(|work| self.time(&mut *cpu, work).map(|line| print(&line))).map(|()| true)
            }
            None => Err("--kernels, --variant and --profile need a GPU".into()),
        }
    }

    fn prepare(&self, path: &Path) -> Result<Work> {
        let mut overrides = Overrides::default();
        for setting in self.set.iter().cloned().chain(self.samples.map(|samples| format!("samples={samples}"))) {
            let (key, value) = setting.split_once('=').ok_or("--set takes KEY=VALUE")?;
            overrides.set(key, value);
        }
        let job = job::load(path, &overrides)?;
        let pack = pack_first_frame(&job)?;
        Ok(Work { launches: self.cut(pack.frame.width, pack.frame.height, job.samples), job, pack })
    }

    fn cut(&self, width: u32, height: u32, samples: u32) -> Vec<Vec<Unit>> {
        let steps = |end: u32, step: u32| (0..end).step_by(step as usize).map(move |at| (at, step.min(end - at)));
        let (mut launches, mut paths) = (Vec::<Vec<Unit>>::new(), 0);
        for (start, count) in steps(samples, self.unit_samples) {
            for ((y, height), (x, width)) in
                steps(height, self.tile).flat_map(|row| steps(width, self.tile).map(move |column| (row, column)))
            {
                let unit =
                    Unit { rect: Rect { x, y, width, height }, samples: SampleRange { start, end: start + count } };
                paths += unit.paths();
                match launches.last_mut() {
                    Some(launch) if paths <= self.launch => launch.push(unit),
                    _ => {
                        launches.push(vec![unit]);
                        paths = unit.paths();
                    }
                }
            }
        }
        launches
    }

    fn variants(&self) -> Result<Vec<(String, Source)>> {
        let folders = self.kernels.iter().map(|folder| Ok((folder.display().to_string(), read_sources(folder, "")?)));
        let mut bases = folders.collect::<Result<Vec<_>>>()?;
        if bases.is_empty() {
            bases.push((String::new(), Source::default().files));
        }
        let plain = [String::new()];
        let option = |word: &str| if word.starts_with('-') { word.to_owned() } else { format!("-D{word}") };
        let mut variants = Vec::new();
        for (folder, files) in &bases {
            for words in if self.variant.is_empty() { &plain[..] } else { &self.variant } {
                let source =
                    Source { files: files.clone(), extra_options: words.split_whitespace().map(option).collect() };
                variants.push((format!("{folder} {words}").trim().to_owned(), source));
            }
        }
        Ok(variants)
    }

    fn run_variants(&self, gpu: &Gpu, works: &[Work], print: impl Fn(&Value)) -> Result<bool> {
        let variants = self.variants()?;
        let all = || variants.iter().flat_map(|variant| works.iter().map(move |work| (variant, work)));
        let choice = KernelChoice::of_user()?.patient();
        let sources: Vec<_> = variants.iter().map(|(_, source)| source.clone()).collect();
        Cuda::compile(gpu, &sources, choice, &Vec::from_iter(works.iter().map(|work| work.pack.frame.features)));
        // Holds the context from one variant to the next.
        let _context = Cuda::open(gpu, Source::default(), choice, 0)?;
        let mut all_ran = true;
        for ((name, source), work) in all() {
            for &capacity in &self.capacity {
                let mut line = self.time_variant(gpu, source, capacity, work).unwrap_or_else(|error| {
                    all_ran = false;
                    json!({"job": work.job.source, "error": error.to_string()})
                });
                (line["variant"], line["capacity"]) = (json!(name), json!(capacity));
                print(&line);
            }
        }
        Ok(all_ran)
    }

    fn time_variant(&self, gpu: &Gpu, source: &Source, capacity: u32, work: &Work) -> Result<Value> {
        let mut cuda = Cuda::open(gpu, source.clone(), KernelChoice::of_user()?.patient(), capacity)?;
        // Gives both lanes their memory, and brings the clocks up.
        render(&mut cuda, &work.pack, &[work.launches[0].clone(), work.launches[0].clone()])?;
        let mut line = self.time(&mut cuda, work)?;
        let kernels = cuda.profile(&work.pack, &if self.profile { work.launches.concat() } else { Vec::new() })?;
        let total: Duration = kernels.iter().map(|kernel| kernel.time).sum();
        for kernel in kernels {
            let facts = &mut line["kernels"][kernel.name];
            *facts = json!({"registers": kernel.registers, "local_bytes": kernel.local_bytes, "blocks": kernel.blocks});
            if self.profile {
                facts["share"] = json!((kernel.time.div_duration_f64(total) * 1e3).round() / 1e3);
                facts["seconds"] = json!(kernel.time.as_secs_f64());
            }
            if let counts @ TraceCounts { rays: 1.., .. } = kernel.counts {
                let ratio = |above: u64, below: u64| (above as f64 / below as f64 * 100.0).round() / 100.0;
                facts["counts"] = json!({
                    "rays": counts.rays,
                    "nodes_per_ray": ratio(counts.nodes, counts.rays),
                    "triangles_per_ray": ratio(counts.triangles, counts.rays),
                    "lanes_per_node_step": ratio(counts.nodes, counts.node_steps),
                    "lanes_per_triangle_step": ratio(counts.triangles, counts.triangle_steps),
                });
            }
        }
        if self.profile {
            line["profile_seconds"] = json!(total.as_secs_f64());
        }
        Ok(line)
    }

    fn time(&self, backend: &mut dyn Backend, work: &Work) -> Result<Value> {
        let (mut elapsed, results) = render(backend, &work.pack, &work.launches)?;
        for _ in 1..self.repeat {
            let (again, same) = render(backend, &work.pack, &work.launches)?;
            if same != results {
                return Err("two renders of the frame differ".into());
            }
            elapsed = elapsed.min(again);
        }
        let film = assemble(&work.pack, &work.launches.concat(), &results);
        let paths = (film.len() as u64 * u64::from(work.job.samples)) as f64;
        let total = |word: usize| film.iter().map(|pixel| pixel[word] as f64).sum::<f64>();
        let noise = if self.noise { noise_of(backend, work, &film)? } else { None };
        Ok(json!({
            "noise": noise,
            "job": work.job.source,
            "class": crate::identity::CLASS,
            "seconds": elapsed.as_secs_f64(),
            "samples_per_second": (paths / elapsed.as_secs_f64()).round(),
            "hash": blake3::hash(bytemuck::cast_slice(&film)).to_hex()[..16],
            "mean": (total(0) + total(1) + total(2)) / 3.0 / paths / f64::from(1 << crate::film::FRACTION_BITS),
            "dropped": total(3),
        }))
    }
}

fn noise_of(backend: &mut dyn Backend, work: &Work, film: &[[u64; SUM_WORDS]]) -> Result<Option<f64>> {
    let mut reseeded = Pack::clone(&work.pack);
    reseeded.frame.seed = !reseeded.frame.seed;
    let other = assemble(&work.pack, &work.launches.concat(), &render(backend, &Arc::new(reseeded), &work.launches)?.1);
    let grey = |film: &[[u64; SUM_WORDS]]| -> Vec<f64> {
        film.iter().map(|sums| sums[..3].iter().map(|&sum| sum as f64).sum()).collect()
    };
    Ok(relative_variance(&grey(film), &grey(&other), work.pack.frame.width as usize))
}

/// Returns the time from the first submission to the last sum on the host, and the units' results.
fn render(backend: &mut dyn Backend, pack: &Arc<Pack>, launches: &[Vec<Unit>]) -> Result<(Duration, Vec<u64>)> {
    // Not zeros, whose pages would be faulted in on the clock.
    let mut results = vec![1; launches.iter().map(|units| result_words(pack, units)).sum()];
    let (mut rest, mut in_flight, mut waiting) = (&mut results[..], VecDeque::new(), launches.iter());
    // A pack that the back end has not seen, so that its guide is trained on the clock.
    let pack = &Arc::new(Pack::clone(pack));
    let started = Instant::now();
    loop {
        for units in waiting.by_ref().take(MAX_IN_FLIGHT - in_flight.len()) {
            let sums = rest.split_off_mut(..result_words(pack, units)).expect("there is room for every launch");
            in_flight.push_back((backend.submit(pack, units, LaunchOptions::default(), &|| ())?, sums));
        }
        let Some((pending, sums)) = in_flight.pop_front() else { break };
        pending.finish(sums, &|| ())?;
    }
    Ok((started.elapsed(), results))
}

/// The frame's sums, which are the same however it was cut.
fn assemble(pack: &Pack, units: &[Unit], results: &[u64]) -> Vec<[u64; SUM_WORDS]> {
    let stride = pack.frame.width as usize;
    let mut film = vec![[0u64; SUM_WORDS]; stride * pack.frame.height as usize];
    let places = units.iter().flat_map(|unit| unit.rect.coordinates()).map(|(x, y)| y as usize * stride + x as usize);
    for (place, sums) in places.zip(results.chunks(pixel_words(&pack.frame))) {
        film[place].iter_mut().zip(sums).for_each(|(total, sum)| *total = total.saturating_add(*sum));
    }
    film
}

/// The kernel sources below `root/prefix`, named as `#include` spells them.
fn read_sources(root: &Path, prefix: &str) -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for name in crate::storage::list(&root.join(prefix))?.iter().map(|name| format!("{prefix}{name}")) {
        if root.join(&name).is_dir() {
            files.extend(read_sources(root, &format!("{name}/"))?);
        } else if name.ends_with(".h") || name.ends_with(".cu") {
            let text = std::fs::read_to_string(root.join(&name))?;
            files.push((name, text));
        }
    }
    Ok(files)
}
