//! The scheduler's promises, shown in simulation. Every run also checks that each sample is counted exactly once.

mod simulation;

use std::time::Duration;

use super::work::overlap;
use super::{Backlog, Command, FrameKey, Launch, Order, Report, Scheduler};
use crate::device::{Fault, FaultClass, FaultKind, split_mix};
use crate::film::{Rect, SampleRange, Unit};
use crate::node::PixelSample;
use simulation::{H100_RATE, Results, Setup};

const HD: [u32; 2] = [1280, 720];
const SMALL: [u32; 2] = [300, 200];
const CULPRIT: PixelSample = PixelSample { x: 217, y: 131, sample: 77 };

/// Devices so slow that a small frame takes many launches.
fn small<'a>(devices: usize, frames: u64) -> Setup<'a> {
    Setup { rates: vec![10e6; devices], ..Setup::new(devices, frames, SMALL, 100) }
}

/// Patches that are clean at 64 to 512 samples, at random.
fn speckled(patch: Rect) -> u32 {
    64 << (split_mix(u64::from(patch.y) << 32 | u64::from(patch.x)) % 4)
}

/// Areas of 40 by 40 pixels that are clean at 64 to 4,096 samples, half as many at each step.
fn blotchy(patch: Rect) -> u32 {
    64 << split_mix(u64::from(patch.y / 40) << 32 | u64::from(patch.x / 40)).trailing_zeros().min(6)
}

/// A fault of any kind that a start or a launch can have, with this chance.
fn any_fault(launch: Option<&Launch>, draw: f64, chance: f64) -> Option<Fault> {
    let faults = match launch {
        Some(_) => vec![700, 719, 702, 2, 709, 999, 46]
            .into_iter()
            .map(Fault::cuda)
            .chain([Fault::corrupt(), Fault::damaged()])
            .collect(),
        None => vec![Fault::cuda(46), Fault::cuda(2), Fault::crash("killed")],
    };
    (draw < chance).then(|| faults[(draw / chance * faults.len() as f64) as usize].clone())
}

fn runs_into(launch: Option<&Launch>, frame: u64, samples: std::ops::Range<u32>) -> Option<Fault> {
    let rect = Rect { x: CULPRIT.x, y: CULPRIT.y, width: 1, height: 1 };
    let poison = Unit { rect, samples: SampleRange { start: samples.start, end: samples.end } };
    let units = launch.filter(|launch| launch.frame == Some(FrameKey(frame)))?.units();
    units.iter().any(|&unit| overlap(unit, poison).is_some()).then(|| Fault::cuda(700))
}

fn runs_into_culprit(launch: Option<&Launch>, frame: u64) -> Option<Fault> {
    runs_into(launch, frame, CULPRIT.sample..CULPRIT.sample + 1)
}

#[track_caller]
fn assert_all_well(results: &Results, frames: usize) {
    assert_eq!(
        (results.ends.len(), results.tainted),
        (frames, 0),
        "{:?}, stranded: {}",
        results.failed,
        results.stranded
    );
}

#[test]
fn eight_devices_count_every_sample_once_through_ten_thousand_faults() {
    let mut faults = 0;
    for seed in 0..48 {
        let chance = [0.03, 0.08, 0.2, 0.4][seed as usize % 4];
        let mut setup = small(8, 60).with_faults(|_, _, launch, draw| any_fault(launch, draw, chance));
        (setup.seed, setup.policy.audit) = (seed, 1.0);
        setup.rates.iter_mut().zip(1..).for_each(|(rate, rank)| *rate /= f64::from(rank).powi(seed as i32 % 3).sqrt());
        let results = setup.run();
        assert_all_well(&results, 60);
        faults += results.faults.len();
    }
    assert!(faults >= 10_000, "only {faults} faults");
}

#[test]
fn every_run_ends_whatever_the_options_and_faults() {
    for seed in 0..300u64 {
        let pick = |salt: u64, count: u64| (split_mix(seed * 16 + salt) % count) as usize;
        let chances: Vec<f64> = (0..8).map(|card| [0.0, 0.0, 0.05, 0.3, 0.7, 1.0][pick(8 + card, 6)]).collect();
        let poisoned = pick(0, 6) as u64;
        let mut setup = small(1 + pick(1, 8), 3).with_faults(|_, worker, launch, draw| {
            runs_into_culprit(launch, poisoned).or(any_fault(launch, draw, chances[worker]))
        });
        setup.rates.iter_mut().skip(pick(7, 8)).for_each(|rate| *rate /= 12.0);
        (setup.seed, setup.pool_limit) = (seed, [None, None, Some(1), Some(3)][pick(2, 4)]);
        setup.policy.audit = [0.0, 0.1, 1.0][pick(3, 3)];
        setup.policy.skip_bad_samples = pick(4, 2) == 0;
        setup.policy.time_limit = (pick(5, 4) == 0).then_some(Duration::from_millis(300));
        if pick(6, 3) == 0 {
            setup = Setup { samples: 300, clean_at: Some(speckled), ..setup };
        }
        let sound_card = chances[..setup.rates.len()].contains(&0.0);
        let results = setup.run();
        assert!(!(sound_card && results.stranded), "seed {seed} gave up on a sound card");
        assert!(
            results.failed.iter().all(|failed| failed == (&poisoned, &Some(CULPRIT))),
            "seed {seed}: {:?}",
            results.failed
        );
        assert!(results.skipped.iter().all(|&skipped| skipped == CULPRIT), "seed {seed}: {:?}", results.skipped);
    }
}

#[test]
fn a_fault_that_follows_the_work_is_pinned_on_its_sample_and_on_no_card() {
    for devices in [1, 8] {
        let results = small(devices, 60)
            .with_faults(|_, _, launch, _| (1..60).find_map(|frame| runs_into_culprit(launch, frame)))
            .run();
        assert_eq!(results.ends.keys().collect::<Vec<_>>(), [&0]);
        assert!(results.failed.values().all(|&sample| sample == Some(CULPRIT)));
        assert!(results.quarantined.is_empty());
    }
}

#[test]
fn a_frame_can_be_finished_without_a_bad_sample_or_a_bad_pixel() {
    for (samples, blamed) in [(77..78, 1), (0..100, 2)] {
        let mut setup = small(2, 2).with_faults(|_, _, launch, _| runs_into(launch, 0, samples.clone()));
        setup.policy.skip_bad_samples = true;
        let results = setup.run();
        assert_all_well(&results, 2);
        assert_eq!(results.skipped.len(), blamed);
        assert!(
            results.skipped.iter().all(|it| (it.x, it.y) == (CULPRIT.x, CULPRIT.y) && samples.contains(&it.sample))
        );
    }
}

#[test]
fn a_frame_too_large_for_the_hosts_memory_is_handed_back_and_no_pixel_or_card_is_blamed() {
    for (devices, skip_bad_samples) in [(1, false), (1, true), (3, false)] {
        let starved = || Fault::new(FaultKind::OutOfMemory, FaultClass::Starved, "out of host memory");
        let mut setup = small(devices, 2).with_faults(|_, _, launch, _| launch?.frame.map(|_| starved()));
        setup.policy.skip_bad_samples = skip_bad_samples;
        let results = setup.run();
        assert!(results.stranded && results.failed.is_empty() && results.skipped.is_empty(), "{:?}", results.failed);
        assert!(results.quarantined.is_empty());
    }
}

#[test]
fn work_that_fails_on_one_card_only_is_done_by_another() {
    let fault_model = |_, worker, launch: Option<&Launch>, _| {
        (0..8).find_map(|frame| runs_into(launch, frame, 0..100)).filter(|_| worker == 0)
    };
    let results = small(2, 8).with_faults(fault_model).run();
    assert_all_well(&results, 8);
    assert!(!results.faults.is_empty());
}

#[test]
fn a_dead_card_and_a_flaky_one_are_quarantined_but_not_one_that_rarely_fails() {
    let fault_model = |_, worker: usize, launch: Option<&Launch>, draw| {
        (draw < [0.0, 0.02, 0.3, 1.0, 1.0][worker] && launch.is_some() == (worker < 4)).then(|| Fault::cuda(719))
    };
    let mut results = small(5, 1500).with_faults(fault_model).run();
    assert_all_well(&results, 1500);
    results.quarantined.sort();
    assert_eq!(results.quarantined, [2, 3, 4]);
    assert!(results.faults.iter().filter(|(worker, _)| *worker == 1).count() > 20);
}

#[test]
fn the_last_device_is_kept_while_it_makes_progress_and_no_longer() {
    let failing = |chance| {
        small(2, 30)
            .with_faults(move |_, _, launch, draw| launch.filter(|_| draw < chance).map(|_| Fault::cuda(700)))
            .run()
    };
    let results = failing(0.5);
    assert_all_well(&results, 30);
    assert_eq!(results.quarantined.len(), 1);
    let results = failing(1.0);
    assert!(results.stranded && results.failed.is_empty());
    assert_eq!(results.quarantined.len(), 2);
}

#[test]
fn a_quarantined_card_is_tried_again_after_an_hour() {
    let mut setup =
        small(2, 6).with_faults(|now, worker, _, _| (worker == 1 && now.as_secs() < 600).then(|| Fault::cuda(999)));
    setup.rates = vec![8e3; 2];
    let results = setup.run();
    assert_eq!(results.quarantined, [1]);
    assert!(results.shares[&1] > 0);
}

#[test]
fn a_busy_device_joins_when_it_is_free_and_is_waited_for_only_so_long() {
    let busy_until = |seconds| {
        move |now: Duration, worker, _: Option<&Launch>, _| {
            (worker == 0 && now.as_secs() < seconds).then(|| Fault::cuda(46))
        }
    };
    let results = small(2, 60).with_faults(busy_until(10)).run();
    assert!(results.shares[&0] > 0 && results.shares[&1] > results.shares[&0] && results.quarantined.is_empty());
    assert_all_well(&small(1, 1).with_faults(busy_until(100)).run(), 1);
    assert!(small(1, 1).with_faults(busy_until(140)).run().stranded);
}

#[test]
fn a_pool_takes_as_many_free_cards_as_it_was_asked_for() {
    let setup = small(6, 40).with_faults(|_, worker, _, _| [0, 2].contains(&worker).then(|| Fault::cuda(46)));
    let results = Setup { pool_limit: Some(2), ..setup }.run();
    assert_eq!(results.shares.keys().collect::<Vec<_>>(), [&1, &3]);
}

#[test]
fn a_sample_audit_finds_a_bad_card_and_its_unchecked_work_is_redone() {
    let setup =
        small(3, 1).with_faults(|_, worker, launch, _| launch.filter(|_| worker == 1).map(|_| Fault::corrupt()));
    let results = Setup { samples: 40_000, ..setup }.run();
    assert_all_well(&results, 1);
    assert!(results.faults.iter().all(|&fault| fault == (1, FaultKind::Corrupt)));
    assert_eq!(results.quarantined, [1]);
}

/// An H100, and a CPU that is a hundred times slower.
fn gpu_and_cpu<'a>(frames: u64, size: [u32; 2], samples: u32) -> Setup<'a> {
    Setup { rates: vec![H100_RATE, H100_RATE / 100.0], cpu: Some(1), ..Setup::new(2, frames, size, samples) }
}

#[test]
fn the_cpu_catches_a_gpu_that_is_always_wrong_in_the_same_way() {
    for seed in 0..4 {
        let results = Setup { seed, always_wrong: Some(0), ..gpu_and_cpu(1, [640, 360], 30_000) }.run();
        assert_all_well(&results, 1);
        assert!(results.faults.iter().all(|&fault| fault == (0, FaultKind::Corrupt)), "{:?}", results.faults);
        assert_eq!(results.quarantined, [0]);
    }
}

#[test]
fn a_gpu_catches_wrong_results_of_the_cpu() {
    let mut setup = gpu_and_cpu(1, [640, 360], 10_000)
        .with_faults(|_, worker, launch, draw| launch.filter(|_| worker == 1 && draw < 0.1).map(|_| Fault::corrupt()));
    setup.policy.audit = 1.0;
    let results = setup.run();
    assert_all_well(&results, 1);
    assert!(!results.faults.is_empty() && results.faults.iter().all(|&(worker, _)| worker == 1));
}

#[test]
fn audits_between_a_gpu_and_the_cpu_delay_no_job() {
    for ((_, frames, size, samples), audit) in WORKLOADS.into_iter().flat_map(|it| [(it, 0.01), (it, 1.0)]) {
        let [alone, helped] =
            [Setup::new(1, frames, size, samples), gpu_and_cpu(frames, size, samples)].map(|mut setup| {
                setup.policy.audit = audit;
                setup.run().seconds()
            });
        assert!(helped < 1.01 * alone, "{frames} frames, audit {audit}: {helped} s against {alone} s");
    }
}

#[test]
fn a_stopped_jobs_scene_that_does_not_fit_keeps_no_card_out_of_the_next_job() {
    let Setup { policy, grid, .. } = small(1, 1);
    let (mut scheduler, now) = (Scheduler::new(policy, 0), Duration::from_secs(1));
    scheduler.add_worker(false, false, None);
    scheduler.open(FrameKey(1), Backlog::new(grid, SampleRange { start: 0, end: 1 }, |_| Default::default(), false));
    scheduler.plan(now);
    scheduler.report(now, 0, Report::Ready { class: String::new() });
    assert!(matches!(scheduler.plan(now)[..], [Order::Device(0, Command::Load(_))]));
    scheduler.reset_job();
    scheduler.report(now, 0, Report::Failed(Fault::new(FaultKind::OutOfMemory, FaultClass::TooLarge, "too large")));
    scheduler.report(now, 0, Report::Halted);
    assert!(matches!(scheduler.plan(now).last(), Some(Order::Device(0, Command::Start))));
}

#[test]
fn without_an_audit_a_wrong_result_goes_unseen() {
    let mut setup = small(1, 1).with_faults(|_, _, launch, _| launch.map(|_| Fault::corrupt()));
    setup.policy.audit = 0.0;
    assert_eq!(setup.run().tainted, 1);
}

#[test]
fn a_time_limit_leaves_an_even_image_with_no_empty_pixel() {
    let counts = |limit| {
        let mut setup = Setup::new(2, 3, HD, 1_000_000);
        setup.policy.time_limit = Some(limit);
        setup.run().sample_counts.unwrap()
    };
    assert_eq!(counts(Duration::ZERO).0, 1);
    let (fewest, most) = counts(Duration::from_secs(2));
    assert!(fewest >= 512 && most <= 2 * fewest, "from {fewest} to {most} samples");
}

#[test]
fn adaptive_sampling_gives_each_patch_its_own_samples_through_faults_and_lost_audits() {
    for seed in 0..12 {
        let mut setup = small(4, 4).with_faults(|_, _, launch, draw| any_fault(launch, draw, 0.15));
        setup = Setup { seed, samples: 400, clean_at: Some(if seed < 6 { speckled } else { blotchy }), ..setup };
        setup.policy.audit = [0.3, 1.0][seed as usize % 2];
        let results = setup.run();
        assert!(results.ends.len() == 4 && !results.faults.is_empty(), "seed {seed}: {:?}", results.failed);
    }
}

#[test]
fn scaling_with_adaptive_sampling_keeps_the_devices_busy() {
    for (devices, frames) in [(1, 1), (8, 16)] {
        let results = Setup { clean_at: Some(blotchy), ..Setup::new(devices, frames, [1920, 1080], 4096) }.run();
        let sampling = results.shares.values().sum::<u64>() as f64 / H100_RATE / (results.seconds() * devices as f64);
        println!("{frames} adaptive frames on {devices}: {:.1}% of the time on samples that count", 100.0 * sampling);
        assert!(sampling > 0.93);
    }
}

#[test]
fn launches_stay_short_on_any_device() {
    // A GPU's may take longer, to fill a wave.
    for (rate, cpu, most) in [(0.5e6, Some(0), 0.14), (0.5e6, None, 0.45), (20e6, None, 0.45), (2e9, None, 0.14)] {
        let results = Setup { rates: vec![rate], cpu, ..Setup::new(1, 3, [640, 360], (rate / 1e5) as u32) }.run();
        assert!(
            (0.05..most).contains(&results.longest_launch),
            "{} s at {rate} samples a second",
            results.longest_launch
        );
    }
}

/// The frames of docs/scaling.md: a name, their number, size and samples.
const WORKLOADS: [(&str, u64, [u32; 2], u32); 2] = [("long", 4, [1920, 1080], 4096), ("short", 600, HD, 16)];

#[test]
fn scaling_on_eight_devices_is_nearly_perfect() {
    for (name, frames, size, samples) in WORKLOADS {
        let [one, eight] = [1, 8].map(|devices| Setup::new(devices, frames, size, samples).run());
        let (speedup, each) = (one.seconds() / eight.seconds(), eight.scheduling / frames as u32);
        println!(
            "{frames} {name} frames: {:.2} s on one, {:.2} s on eight, {speedup:.2}x; scheduler {each:.2?} a frame",
            one.seconds(),
            eight.seconds()
        );
        assert!(speedup >= 7.8);
    }
}

#[test]
fn scaling_with_a_device_ten_times_slower_delays_no_frame() {
    for (name, frames, size, samples) in WORKLOADS {
        for fast in [1, 7] {
            let alone = Setup::new(fast, frames, size, samples).run();
            let mut setup = Setup::new(fast, frames, size, samples);
            setup.rates.push(H100_RATE / 10.0);
            let helped = setup.run();
            let (share, last) = (
                helped.shares[&fast] as f64 / helped.shares.values().sum::<u64>() as f64,
                helped.last_merges.get(&fast),
            );
            println!(
                "{name} frames on {fast}: {:.2} s, and {:.2} s with a slow device, which did {:.1}% and ended {} frames",
                alone.seconds(),
                helped.seconds(),
                100.0 * share,
                last.unwrap_or(&0)
            );
            assert!(helped.seconds() < alone.seconds());
            assert_eq!(last, None, "a frame waited for the slow device");
        }
    }
}

#[test]
fn damaged_results_are_all_redone_with_no_audit_and_the_last_device_is_kept() {
    for (devices, audit) in [(1, 0.0), (1, 0.5), (3, 0.0), (3, 0.5)] {
        let mut setup = small(devices, 40)
            .with_faults(|_, _, launch, draw| launch.filter(|_| draw < 0.3).map(|_| Fault::damaged()));
        setup.policy.audit = audit;
        let results = setup.run();
        assert_eq!((results.ends.len(), results.tainted), (40, 0), "{devices} devices, audit {audit}");
        assert!(results.faults.len() > 24, "{}", results.faults.len());
    }
}

#[test]
fn a_wrong_guide_is_caught_by_a_second_device_or_by_a_full_audit_and_else_not() {
    for seed in 1..=10 {
        let run = |devices, audit| {
            let mut setup = Setup { mistraining: 0.5, seed, ..Setup::new(devices, 12, [640, 360], 2048) };
            setup.policy.audit = audit;
            setup.run()
        };
        for results in [run(2, 0.0), run(3, 0.01), run(1, 1.0)] {
            assert_eq!((results.ends.len(), results.tainted), (12, 0), "seed {seed}");
            assert!(!results.faults.is_empty() && results.faults.iter().all(|&it| it == (0, FaultKind::Corrupt)));
        }
        assert!(run(1, 0.0).tainted > 0);
    }
}
