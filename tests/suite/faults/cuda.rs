//! The CUDA back end against the stand-in driver, for what one real card cannot show.

use std::collections::BTreeSet;
use std::fs::File;

use serde_json::{Value, json};

use crate::stand_in::Rig;
use crate::support::{Run, Running, wait_until};

/// Far more work than any test waits for.
const ENDLESS: &str = "--samples 1000000";

fn cards(rig: &Rig, what: &str) -> Vec<u64> {
    BTreeSet::from_iter(rig.log(what)).into_iter().collect()
}

fn printed(run: &Run) -> Vec<Value> {
    serde_json::from_str(&run.stdout).unwrap()
}

fn listed_uuids(rig: &Rig, environment: &[(&str, &str)]) -> Vec<String> {
    let run = Running::start(rig.command("devices --json").envs(environment.iter().copied())).finish().succeeds();
    printed(&run).iter().filter_map(|device| device["uuid"].as_str().map(String::from)).collect()
}

/// Holds a card in exclusive mode, as another program would.
fn occupy(rig: &Rig, card: u32) -> File {
    rig.set("exclusive", 1);
    let lock = File::create(rig.studio.path(format!("driver/lock-{card}"))).unwrap();
    lock.lock().unwrap();
    lock
}

#[test]
fn a_gpu_gives_the_pixels_of_the_cpu() {
    let rig = Rig::with_gpus(1);
    assert!(rig.render("").succeeds().events("fault").is_empty());
    assert_eq!(rig.log("context"), [0]);
    rig.assert_right_pixels("");
}

#[test]
fn every_gpu_takes_work() {
    let rig = Rig::with_gpus(3);
    let _running = rig.start(ENDLESS);
    wait_until("all three have rendered", || cards(&rig, "wave") == [0, 1, 2]);
}

#[test]
fn only_the_devices_named_are_opened() {
    let rig = Rig::with_gpus(4);
    let _running = rig.start(&format!("{ENDLESS} --devices cuda:1,cuda:GPU-a3"));
    wait_until("both have rendered", || cards(&rig, "wave").len() == 2);
    assert_eq!(cards(&rig, "context"), [1, 3]);
}

#[test]
fn listing_shows_health_and_opens_no_context() {
    let rig = Rig::with_gpus(2);
    rig.set("ecc-1", 7);
    rig.set("exclusive", 1);
    let listed = printed(&Running::start(&mut rig.command("devices --json")).finish().succeeds());
    assert_eq!(listed[1]["uuid"], Rig::uuid(1));
    let health = &listed[1]["health"];
    assert_eq!(
        json!([health["ecc_uncorrected"], health["temperature_celsius"], health["compute_mode"]]),
        json!([7, 42, "exclusive"])
    );
    assert!(rig.log("context").is_empty());
}

#[test]
fn a_mig_slice_has_its_cards_health_and_its_own_memory() {
    let rig = Rig::with_gpus(2);
    rig.set("mig", 1);
    rig.set("ecc-0", 7);
    let slice = printed(&Running::start(&mut rig.command("devices --json")).finish().succeeds()).remove(1);
    assert_eq!(slice["uuid"], Rig::uuid(1).replace("GPU", "MIG"));
    let facts = ["parent_uuid", "ecc_uncorrected", "temperature_celsius", "memory_free_bytes"];
    assert_eq!(json!(facts.map(|fact| &slice["health"][fact])), json!([Rig::uuid(9), 7, 41, 101 << 20]));
}

#[test]
fn a_busy_mps_server_is_waited_for_and_costs_no_quarantine() {
    let rig = Rig::with_gpus(4);
    (1..4).for_each(|card| rig.set(&format!("refuses-{card}"), 806 + card));
    let running = rig.start(ENDLESS);
    let refusals = |card| rig.log("refused").iter().filter(|&&refused| refused == card).count();
    wait_until("each has been refused more often than a quarantine takes", || (1..4).all(|card| refusals(card) > 6));
    (1..4).for_each(|card| rig.set(&format!("refuses-{card}"), 0));
    wait_until("all have joined", || cards(&rig, "wave").len() == 4);
    let run = running.kill().says("MPS server");
    assert!(run.events("quarantined").is_empty() && run.events("fault").iter().all(|fault| fault["kind"] == "busy"));
}

#[test]
fn the_queues_variables_limit_the_gpus() {
    let rig = Rig::with_gpus(4);
    let uuids = |cards: &[u32]| cards.iter().map(|&card| Rig::uuid(card)).collect::<Vec<_>>();
    assert_eq!(listed_uuids(&rig, &[("CUDA_VISIBLE_DEVICES", "3,GPU-a1,9,0")]), uuids(&[3, 1]));
    assert_eq!(listed_uuids(&rig, &[("CUE_GPU_CORES", "2,3")]), uuids(&[2, 3]));
    assert_eq!(listed_uuids(&rig, &[("CUE_GPU_CORES", "2,3"), ("CUDA_VISIBLE_DEVICES", "0,2")]), uuids(&[2]));
    assert_eq!(listed_uuids(&rig, &[("CUDA_VISIBLE_DEVICES", "")]), uuids(&[]));

    let render = |devices| Running::start(rig.render_command(devices).env("CUDA_VISIBLE_DEVICES", "3,1")).finish();
    render("--devices cuda:2 --device-wait 0s").exits(69).says("no such GPU");
    render("--devices cuda:0").succeeds();
    assert_eq!(rig.log("context"), [3]);
}

#[test]
fn a_card_taken_in_exclusive_mode_joins_when_it_frees_up() {
    let rig = Rig::with_gpus(2);
    let other_program = occupy(&rig, 0);
    let mut running = rig.start(ENDLESS);
    let fault = running.wait_for("fault");
    assert_eq!(json!([fault["device"], fault["kind"], fault["code"]]), json!(["cuda:0", "busy", 46]));
    wait_until("the free card renders", || cards(&rig, "wave") == [1]);
    drop(other_program);
    wait_until("the other joins", || cards(&rig, "wave") == [0, 1]);
}

#[test]
fn auto_n_takes_whichever_cards_are_free() {
    let rig = Rig::with_gpus(3);
    let _other_program = occupy(&rig, 0);
    rig.set("taken-1", 1 << 40);
    rig.render("--devices auto:1").succeeds();
    assert_eq!(rig.log("context"), [2]);
}

#[test]
fn a_node_whose_only_card_stays_taken_hands_the_job_back() {
    let rig = Rig::with_gpus(1);
    let _other_program = occupy(&rig, 0);
    rig.render("--device-wait 1s").exits(69).says("46");
    assert!(rig.studio.files("out").is_empty());
}

#[test]
fn each_drill_gives_its_code_and_takes_its_cure_even_in_exclusive_mode() {
    let drills = [
        ("illegal-address", json!(700), "process", 2),
        ("trap", json!(719), "process", 2),
        ("context-lost", json!(201), "context", 1),
        ("out-of-memory", json!(2), "retry", 1),
        ("hang", Value::Null, "process", 2),
    ];
    for (kind, code, cure, workers) in drills {
        let rig = Rig::with_gpus(1);
        rig.set("exclusive", 1);
        let run = rig.render(&format!("--inject {kind}=first:1 --hang-timeout 3s")).succeeds();
        let faults: Vec<_> = run.events("fault").iter().map(|fault| json!([fault["kind"], fault["code"]])).collect();
        assert_eq!(faults, [json!([kind, code])]);
        assert_eq!(run.events("recovered")[0]["by"], cure);
        // One more process lists the cards.
        assert_eq!(rig.log("init").len(), workers + 1, "{kind}");
        assert_eq!(rig.log("compile").len(), rig.cached_kernels(), "{kind}");
        rig.assert_right_pixels("");
    }
}

#[test]
fn a_card_that_drops_off_the_bus_leaves_the_job_to_the_others() {
    let rig = Rig::with_gpus(2);
    let mut running = rig.start("--samples 128");
    wait_until("the card has rendered", || rig.log("wave").contains(&0));
    rig.set("gone-0", 1);
    let fault = running.wait_for("fault");
    assert_eq!(json!([fault["device"], fault["code"]]), json!(["cuda:0", 999]));
    running.finish().succeeds();
    rig.assert_right_pixels("--samples 128");
}

#[test]
fn a_card_that_keeps_failing_with_an_unknown_code_is_quarantined_by_uuid() {
    let rig = Rig::with_gpus(2);
    rig.set("fails-1", 4321);
    let mut running = rig.start(ENDLESS);
    assert_eq!(running.wait_for("fault")["code"], 4321);
    assert_eq!(running.wait_for("quarantined")["uuid"], Rig::uuid(1));
}

#[test]
fn an_old_driver_is_named_and_never_replaced_by_the_cpu() {
    let rig = Rig::with_gpus(1);
    rig.set("driver", 11080);
    rig.render("").exits(69).says("CUDA 11.8").says("install driver 525");
    assert!(rig.studio.files("out").is_empty());
}

#[test]
fn nvrtc_must_suit_the_driver_and_the_card() {
    for (setting, value) in [("driver", 12040), ("capability", 70)] {
        let rig = Rig::with_gpus(1);
        rig.set(setting, value);
        let newer = rig.studio.write("cuda-13/libnvrtc.so.13", "");
        Running::start(rig.render_command("").env("TILEFARM_NVRTC", newer)).finish().exits(69).says("libnvrtc.so.12");
        rig.render("").succeeds();
    }
}

#[test]
fn a_driver_that_crashes_or_hangs_at_start_up_is_waited_for() {
    for ailment in ["init-crashes", "init-hangs"] {
        let rig = Rig::with_gpus(1);
        rig.set(ailment, 1);
        let running = rig.start("--hang-timeout 2s");
        wait_until("it has tried again", || rig.log("init").len() >= 2);
        rig.set(ailment, 0);
        running.finish().succeeds();
    }
}

#[test]
fn short_memory_means_smaller_workspaces_and_none_says_what_is_needed() {
    let rig = Rig::with_gpus(1);
    rig.set("memory", 2 << 20);
    let run = rig.render("--device-wait 0s").says("the scene needs").says("the card has 2.00 MiB");
    assert!(matches!(run.code, Some(1 | 69)));

    rig.set("memory", 1 << 30);
    rig.set("taken-0", (1 << 30) - (1 << 20));
    rig.render("--device-wait 1s").exits(69).says("1.00 GiB is free");

    rig.set("taken-0", (1 << 30) - (8 << 20));
    assert!(rig.render("--samples 64 --launch-samples 100000").succeeds().events("fault").is_empty());
    rig.assert_right_pixels("--samples 64");
}

#[test]
fn an_animation_uploads_only_what_moves_and_reuses_its_memory() {
    let totals = |frames: &str| {
        let rig = Rig::with_gpus(1);
        rig.render(&format!("--frames {frames} --samples 2")).succeeds();
        rig.assert_right_pixels(&format!("--frames {frames} --samples 2"));
        (rig.log("upload").iter().sum::<u64>(), rig.log("allocate").len())
    };
    let (one, twenty, forty) = (totals("1"), totals("1-20"), totals("1-40"));
    assert!(forty.0 > twenty.0 && forty.0 - twenty.0 < 20 * one.0 / 2, "{one:?} {twenty:?} {forty:?}");
    assert!(forty.1 < twenty.1 + 10, "{twenty:?} {forty:?}");
}

#[test]
fn the_burn_in_tells_a_bad_card_from_a_good_one() {
    let rig = Rig::with_gpus(2);
    rig.set("memory", 32 << 20);
    rig.set("stuck-bit-1", 4);
    let mut command =
        rig.command("devices --test --json --duration 0s --devices cuda:0,cuda:1,cpu --inject corrupt=first:1@2");
    let verdicts = printed(&Running::start(&mut command).finish().exits(69));
    let wrong = |at: usize| ["memory_errors", "mismatches"].map(|field| verdicts[at][field].as_u64().unwrap() > 0);
    assert_eq!([0, 1, 2].map(wrong), [[false, false], [true, false], [false, true]]);
    assert_eq!([0, 1, 2].map(|at| verdicts[at]["passed"] == true), [true, false, false]);
    rig.studio.run("devices --test --devices cpu --duration 0s").succeeds().says("cpu passed");
}

#[test]
fn the_bare_kernel_gives_one_hash_however_the_frame_is_cut() {
    let rig = Rig::with_gpus(1);
    let hashes = |arguments: &str| {
        let run = Running::start(&mut rig.command(&format!("__bench job.yaml {arguments}"))).finish().succeeds();
        run.all_events().iter().map(|line| line["hash"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let expected = hashes("--device cpu").remove(0);
    let varied = "--tile 7 --unit-samples 5 --launch 9000 --capacity 4096,50000 --variant A=1 --variant '' --profile";
    assert_eq!(hashes(varied), vec![expected.clone(); 4]);
    assert_ne!(hashes("--samples 3"), [expected]);
}
