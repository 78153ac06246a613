//! Open Job Description: a job bundle for Deadline Cloud and other runners. No shell stands between it and tilefarm.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::{Shares, Tasks};

/// The specification's limit on the values of one task parameter.
pub const MOST_VALUES: usize = 1024;

/// Saving takes 4 s at most.
const GRACE_SECONDS: u32 = 10;

/// The bundle's files, by name.
pub fn bundle(tasks: &Tasks) -> Result<[(&'static str, String); 2], serde_yaml::Error> {
    let (template, assets) = (serde_yaml::to_string(&template(tasks))?, serde_yaml::to_string(&assets(tasks))?);
    Ok([("template.yaml", template), ("asset_references.yaml", assets)])
}

fn template(tasks: &Tasks) -> Value {
    let program = "The tilefarm binary on the workers: a path, or a name to look up in PATH.";
    let mut parameters =
        vec![json!({"name": "Tilefarm", "type": "STRING", "default": tasks.tilefarm, "description": program})];
    let words: Vec<_> = tasks.words.iter().map(|word| literal(word, &mut parameters)).collect();

    let mut steps = Vec::new();
    for (index, values) in tasks.shares.values.chunks(MOST_VALUES).enumerate() {
        let chunks = &Shares { values: values.to_vec(), ..tasks.shares };
        let name = |verb: &str| if index == 0 { verb.to_owned() } else { format!("{verb}{}", index + 1) };
        let mut render = step(&name("Render"), "render", &words, chunks, tasks.shards);
        if tasks.gpus > 0 {
            render["hostRequirements"]["amounts"] = json!([{"name": "amount.worker.gpu", "min": tasks.gpus}]);
        }
        steps.push(render);
        if tasks.shards.is_some() {
            let mut merge = step(&name("Merge"), "merge", &words, chunks, None);
            merge["dependencies"] = json!([{"dependsOn": name("Render")}]);
            steps.push(merge);
        }
    }
    if let Some(frames) = tasks.movie_frames() {
        let mut movie =
            step("Movie", "merge", &words, &Shares { values: vec![frames.to_string()], ..tasks.shares }, None);
        movie["dependencies"] = steps.iter().map(|step| json!({"dependsOn": step["name"]})).collect();
        steps.push(movie);
    }
    json!({
        "specificationVersion": "jobtemplate-2023-09",
        "name": tasks.name(),
        "parameterDefinitions": parameters,
        "steps": steps,
    })
}

fn step(
    name: &str,
    verb: &str,
    words: &[String],
    Shares { kind, flag, values }: &Shares,
    shards: Option<u32>,
) -> Value {
    let mut space = vec![json!({"name": kind, "type": "STRING", "range": values})];
    let mut arguments = [&[verb.to_owned()], words].concat();
    let share = format!("{flag}{{{{Task.Param.{kind}}}}}");
    let own = [&share, "--path-mapping={{Session.PathMappingRulesFile}}", "--progress=openjd"];
    arguments.extend(own.map(String::from));
    if let Some(shards) = shards {
        space.push(json!({"name": "Shard", "type": "INT", "range": format!("1-{shards}")}));
        arguments.push(format!("--shard={{{{Task.Param.Shard}}}}/{shards}"));
    }
    json!({
        "name": name,
        "parameterSpace": {"taskParameterDefinitions": space},
        "hostRequirements": {"attributes": [{"name": "attr.worker.os.family", "anyOf": ["linux"]}]},
        "script": {"actions": {"onRun": {
            "command": "{{Param.Tilefarm}}",
            "args": arguments,
            "cancelation": {"mode": "NOTIFY_THEN_TERMINATE", "notifyPeriodInSeconds": GRACE_SECONDS},
        }}},
    })
}

/// An argument that comes out as `word`. A template cannot escape `{{`, but a parameter's value is left as it is.
fn literal(word: &str, parameters: &mut Vec<Value>) -> String {
    if !word.contains("{{") && !word.contains("}}") && !word.contains(char::is_control) {
        return word.into();
    }
    let name = format!("Text{}", parameters.len());
    parameters.push(json!({"name": name, "type": "STRING", "default": word, "userInterface": {"control": "HIDDEN"}}));
    format!("{{{{Param.{name}}}}}")
}

/// What Deadline Cloud uploads with the job, and where it looks for results.
fn assets(tasks: &Tasks) -> Value {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let [folders, files] = [true, false].map(|is_folder| -> BTreeSet<_> {
        tasks.inputs.iter().filter(|path| path.is_dir() == is_folder).map(|path| text(path)).collect()
    });
    let mut inputs = json!({"filenames": files});
    if !folders.is_empty() {
        inputs["directories"] = json!(folders);
    }
    let mut outputs: BTreeSet<_> = tasks.output_folders.iter().map(|folder| text(folder)).collect();
    // Shards are results too: they must reach the worker that merges them.
    outputs.extend(tasks.shards.map(|_| text(&tasks.checkpoint_folder)));
    json!({"assetReferences": {"inputs": inputs, "outputs": {"directories": outputs}}})
}
