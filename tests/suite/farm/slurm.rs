//! `submit slurm`: its scripts, and a real cluster that runs them for a user who is not root.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use crate::support::{AWKWARD, BINARY, Run, Running, Studio, wait_until};

#[test]
fn past_the_array_limit_every_frame_is_still_in_exactly_one_task() {
    let studio = Studio::new();
    studio.job("shot.yaml", "frames: 1-5000");
    let scripts = studio.run("submit slurm shot.yaml --dry-run --chunk 2 --time 90m").succeeds().stdout;
    let arrays: Vec<_> = scripts.lines().filter_map(|line| line.strip_prefix("#SBATCH --array=")).collect();
    assert_eq!(arrays, ["0-1000", "0-1000", "0-497"]);
    let tasks = scripts.lines().filter_map(|line| line.strip_prefix("    '--frames="));
    assert!(tasks.eq((1..=2500).map(|task| format!("{}-{}'", 2 * task - 1, 2 * task))));
    for directive in ["--gres=gpu:1", "--time=90", "--signal=B:USR1@60", "--open-mode=append"] {
        assert_eq!(scripts.matches(&format!("\n#SBATCH {directive}\n")).count(), 3, "{directive}");
    }
    assert!(!studio.path("output").exists());
    studio.run("submit slurm shot.yaml --restart").exits(2).says("requeued");
    studio.run("submit slurm shot.yaml --shards 5").exits(2).says("4 samples cannot make 5 shards");
}

#[test]
fn shards_and_their_merge_get_the_same_flags() {
    let studio = Studio::new();
    studio.job("shot.yaml", "");
    let submit = |flags: &str| studio.run(&format!("submit slurm shot.yaml --dry-run --shards 2 {flags}"));
    let scripts = submit("--keep-finished --metrics a.prom").succeeds().stdout;
    let flags = format!("'--metrics={}' '--keep-finished')", studio.path("a.prom").display());
    let commands: Vec<_> = scripts.lines().filter(|line| line.starts_with("command=")).collect();
    assert!(commands.len() == 2 && commands.iter().all(|command| command.ends_with(&flags)), "{commands:?}");
    submit("--time-limit 5m").exits(2).says("cannot be merged");
    submit("--inject trap=1@1").exits(2).says("entries of --devices");
}

#[test]
fn awkward_paths_stay_text_in_a_script() {
    let studio = Studio::new();
    let job = format!("{AWKWARD}/{AWKWARD}.yaml");
    studio.job(&job, "frames: 1-3");
    let mut submit = studio.command("submit slurm --dry-run --chunk 2 --devices cpu --keep-finished");
    let script = Running::start(submit.args([&job, "--output", &format!("{AWKWARD}/out/#.exr")])).finish().succeeds();
    assert!(!script.stdout.contains("--gres"));
    let mut task = studio.program("bash");
    task.arg(studio.write("task.sh", script.stdout)).current_dir("/").env("SLURM_ARRAY_TASK_ID", "1");
    Running::start(&mut task).finish().succeeds();
    assert_eq!(studio.files(&format!("{AWKWARD}/out")).into_keys().collect::<Vec<_>>(), ["3.exr"]);
}

/// Two nodes, and arrays of at most two tasks. Its processes and its network end with it.
struct Cluster {
    daemons: Running,
    folder: TempDir,
    studio: Studio,
}

impl Cluster {
    fn start() -> Cluster {
        Cluster::start_with("")
    }

    /// `edit` is a sed script for its slurm.conf.
    fn start_with(edit: &str) -> Cluster {
        let (folder, studio) = (tempfile::tempdir().unwrap(), Studio::new());
        for open in [folder.path(), &studio.path(".."), &studio.path("")] {
            fs::set_permissions(open, Permissions::from_mode(0o1777)).unwrap();
        }
        fs::copy(BINARY, studio.path("tilefarm")).unwrap();
        let mut command = studio.program("unshare");
        command.args(["--net", "--pid", "--fork", "--kill-child", "--mount-proc", "bash"]);
        command
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/farm/slurm_cluster.sh"))
            .arg(folder.path())
            .arg(edit);
        let mut daemons = Running::start(command.env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin"));
        assert!(daemons.next_line().is_some(), "{}", daemons.finish().stderr);
        let cluster = Cluster { daemons, folder, studio };
        wait_until("both nodes are up", || cluster.run("nobody", "sinfo -h -N -t idle -o %N").stdout == "one\ntwo\n");
        cluster
    }

    /// Runs a shell command on the cluster's network.
    fn run(&self, user: &str, command: &str) -> Run {
        let mut entered = self.studio.program("nsenter");
        entered.arg(format!("--net=/proc/{}/ns/net", self.daemons.pid().as_raw_nonzero()));
        entered.args(["setpriv", "--reuid", user, "--regid", "nogroup", "--clear-groups", "bash", "-c", command]);
        entered.env("SLURM_CONF", self.folder.path().join("slurm.conf")).env("AWKWARD", AWKWARD);
        Running::start(&mut entered).finish()
    }

    fn user(&self, command: &str) -> String {
        self.run("nobody", command).succeeds().stdout
    }

    /// Meanwhile lets requeued tasks go, which Slurm would hold for two minutes. A node refuses a task that comes back
    /// within the second in which it was ended.
    fn wait_until(&self, what: &str, condition: impl Fn() -> bool) {
        const RELEASE: &str = "held=$(squeue -h -r -t PD -o '%i %r' | sed -n 's/ BeginTime//p'); sleep 1.5
            for task in $held; do scontrol update job=$task StartTime=now; done";
        wait_until(what, || {
            self.run("root", RELEASE);
            condition()
        });
    }

    fn drain(&self) {
        self.wait_until("the queue is empty", || self.user("squeue -h").is_empty());
    }

    fn logs(&self) -> String {
        let logs = self.studio.files("farm/slurm").into_iter().filter(|(name, _)| name.ends_with(".log"));
        logs.map(|(_, text)| String::from_utf8(text).unwrap()).collect()
    }

    fn wait_for_log(&self, text: &str) {
        self.wait_until(&format!("a log says `{text}`"), || self.logs().contains(text));
    }

    /// Stands in for the binary on the nodes: runs `prelude`, and then tilefarm.
    fn wrap(&self, prelude: &str) {
        let script = format!("#!/bin/bash\ncd \"${{0%/*}}\"\n{prelude}\nexec ./tilefarm \"$@\"\n");
        fs::set_permissions(self.studio.write("wrapped", script), Permissions::from_mode(0o755)).unwrap();
    }

    fn assert_same_as_a_local_run(&self, job: &str, frames: usize) {
        Running::start(self.studio.render_command("--output local/#.exr").arg(job)).finish().succeeds();
        assert_eq!(self.studio.files("local").len(), frames);
        assert!(self.studio.files("farm") == self.studio.files("local"), "{}", self.logs());
    }
}

const SUBMIT: &str = "./tilefarm submit slurm --tilefarm ./wrapped --devices cpu --gpus 1 --output 'farm/#.exr'";

/// The first run of task 0 stalls until it is told of the time limit, and the second
/// is killed once it has saved something.
const TIME_LIMIT_THEN_SIGKILL: &str = r#"
if [[ $1 == render && $SLURM_ARRAY_TASK_ID == 0 && ! -e first-$SLURM_JOB_NAME ]]; then
    case ${SLURM_RESTART_COUNT:-0} in
    0) set -- "$@" --inject hang=1 --hang-timeout 10m ;;
    1) touch "first-$SLURM_JOB_NAME"
       exec ./tilefarm "$@" --progress json --checkpoint-every 0.1 > >(grep -q '"checkpoint"'; kill -KILL $$) ;;
    esac
fi"#;

fn assert_interrupted_and_resumed(logs: &str) {
    for expected in ["exit 75; requeueing", "exit 137; requeueing", "after 2 requeues", "% resumed"] {
        assert!(logs.contains(expected), "no `{expected}` in:\n{logs}");
    }
}

#[test]
#[ignore = "needs root, and Slurm (apt-get install slurmctld slurmd slurm-client munge iproute2)"]
fn slurm_renders_an_animation_through_a_time_limit_a_requeue_and_a_sigkill() {
    let cluster = Cluster::start();
    let job = format!("{AWKWARD}.yaml");
    cluster.studio.job(&job, "frames: 1-5\nfps: 4\nsamples: 2000");
    cluster.wrap(TIME_LIMIT_THEN_SIGKILL);
    let ids = cluster.user(&format!(r#"{SUBMIT} "$AWKWARD.yaml" --chunk 2 --time 2m --sbatch '--comment=a "b" #c'"#));
    assert_eq!(ids.lines().count(), 2);
    assert!(cluster.user("squeue -h -o '%k %b'").starts_with("a \"b\" #c gres:gpu:1"));
    cluster.drain();
    assert_interrupted_and_resumed(&cluster.logs());
    cluster.assert_same_as_a_local_run(&job, 5);
}

#[test]
#[ignore = "needs root, and Slurm (apt-get install slurmctld slurmd slurm-client munge iproute2)"]
fn slurm_merges_a_sharded_frame_only_after_its_requeued_shards() {
    let cluster = Cluster::start();
    cluster.studio.job("shot.yaml", "samples: 9000");
    cluster.wrap(TIME_LIMIT_THEN_SIGKILL);
    cluster.user(&format!("{SUBMIT} shot.yaml --shards 3 --time 2m"));
    cluster.drain();
    assert_interrupted_and_resumed(&cluster.logs());
    cluster.assert_same_as_a_local_run("shot.yaml", 1);
}

#[test]
#[ignore = "needs root, and Slurm (apt-get install slurmctld slurmd slurm-client munge iproute2)"]
fn slurm_moves_a_task_off_a_broken_node_and_never_loops_or_undoes_a_cancel() {
    let cluster = Cluster::start();
    cluster.studio.job("shot.yaml", "");
    let broken = r#"set -- "$@" --devices cuda:GPU-0000 --device-wait 0"#;
    cluster.wrap(&format!("if [[ $SLURMD_NODENAME == one ]]; then {broken}; fi"));
    cluster.user(&format!("{SUBMIT} shot.yaml"));
    cluster.drain();
    assert!(
        cluster.logs().contains("on one, after 0") && cluster.logs().contains("on two, after 1"),
        "{}",
        cluster.logs()
    );
    cluster.assert_same_as_a_local_run("shot.yaml", 1);

    cluster.wrap(broken);
    cluster.user(&format!("{SUBMIT} shot.yaml --frames 2 --max-requeues 2"));
    cluster.drain();
    assert!(cluster.logs().contains("giving up after 2 requeues"), "{}", cluster.logs());

    cluster.wrap("");
    let id = cluster.user(&format!("{SUBMIT} shot.yaml --frames 3 --samples 16000000"));
    cluster.wait_for_log("16000000 samples");
    cluster.user(&format!("scancel {id}"));
    cluster.drain();
    assert!(cluster.user(&format!("scontrol show job {id}")).contains("JobState=CANCELLED"));
}

#[test]
#[ignore = "needs root, and Slurm (apt-get install slurmctld slurmd slurm-client munge iproute2)"]
fn slurm_never_keeps_a_task_off_the_last_node_that_could_run_it() {
    let cluster = Cluster::start_with("/^NodeName=two/s/ Gres=gpu:1//");
    cluster.studio.job("shot.yaml", "");
    cluster.wrap(
        r#"if [[ ${SLURM_RESTART_COUNT:-0} == 0 ]]; then set -- "$@" --devices cuda:GPU-0000 --device-wait 0; fi"#,
    );
    cluster.user(&format!("{SUBMIT} shot.yaml"));
    cluster.wait_for_log("exit 69; requeueing");
    assert!(!cluster.logs().contains("anywhere but"), "{}", cluster.logs());
    cluster.drain();
    assert!(cluster.logs().contains("on one, after 1"), "{}", cluster.logs());
    cluster.assert_same_as_a_local_run("shot.yaml", 1);
}

#[test]
#[ignore = "needs root, and Slurm (apt-get install slurmctld slurmd slurm-client munge iproute2)"]
fn slurm_gets_our_options_whatever_the_variables_and_arrays_within_max_array_tasks() {
    let cluster =
        Cluster::start_with("s/^MaxArraySize=2/MaxArraySize=100/; s/^SchedulerParameters=/&max_array_tasks=2,/");
    cluster.studio.job("shot.yaml", "frames: 1-3");
    cluster.wrap("");
    let variables = "SBATCH_ARRAY_INX=0 SBATCH_NO_REQUEUE=1 SBATCH_OUTPUT=/dev/null SBATCH_TIMELIMIT=9 \
                     SBATCH_PARTITION=none SBATCH_GRES=gpu:8 SBATCH_JOB_NAME=other SBATCH_MEM_PER_NODE=1";
    let ids =
        cluster.user(&format!("{variables} {SUBMIT} shot.yaml --chunk 1 --time 5m --partition all --sbatch=--hold"));
    assert_eq!(ids.lines().count(), 2);
    let record = cluster.user(&format!("scontrol show job {}", ids.lines().next().unwrap()));
    // The last is what we do not set, where a site's variable still counts.
    for fact in
        ["JobName=shot-1", "ArrayTaskId=0-1", "Requeue=1", "TimeLimit=00:05:00", "gres:gpu:1", "MinMemoryNode=1M"]
    {
        assert!(record.contains(fact), "no {fact} in:\n{record}");
    }
    cluster.user(&format!("scontrol release {}", Vec::from_iter(ids.lines()).join(",")));
    cluster.drain();
    assert_eq!(cluster.logs().matches("after 0 requeues").count(), 3);
    cluster.assert_same_as_a_local_run("shot.yaml", 3);
}
