//! `report SPOOL`.

use serde_json::{Value, json};

use super::monitoring::{HOSTILE, visit};
use super::spool::drain;
use crate::support::{Running, Studio};

/// Jobs 1 to 4 are done, failed, done but black, and held. The first has had a fault.
fn night() -> Studio {
    let studio = Studio::new();
    for (name, keys) in [("good.yaml", "frames: 1-3"), ("bad.yaml", ""), (HOSTILE, "exposure: -60"), ("later.yaml", "")]
    {
        studio.job(name, keys);
        Running::start(studio.command("queue add spool --set 'x-note=<b>bold'").arg(name)).finish().succeeds();
    }
    studio.job("bad.yaml", "sampels: 2");
    studio.run("queue hold spool 4").succeeds();
    drain(&studio, "--inject trap=first:1").exits(2);
    studio
}

#[test]
fn a_spools_report_has_flagged_jobs_first_and_needs_no_scene() {
    let studio = night();
    std::fs::remove_file(studio.path("scene.gltf")).unwrap();
    studio.run("report spool").succeeds().says("spool/report.html");
    let page = String::from_utf8(studio.read("spool/report.html")).unwrap();
    let cards: Vec<_> = page.split("<article class=\"").skip(1).collect();
    let facts = |card: &&str| {
        json!([card.split('"').step_by(2).take(2).collect::<Vec<_>>(), card.contains("<img src=\"data:")])
    };
    let expected =
        json!([[["flagged", "3"], true], [["failed", "2"], false], [["held", "4"], false], [["done", "1"], true]]);
    assert_eq!(cards.iter().map(facts).collect::<Value>(), expected);
    assert!(
        cards[1].contains("did you mean `samples`?") && cards[3].contains("3 frames") && cards[3].contains("1 fault")
    );
    assert!(!page.contains("<img src=x") && !page.contains("<b>") && !page.contains("://"));
}

#[test]
#[ignore = "needs chromium"]
fn a_report_of_500_jobs_works_in_a_browser() {
    const VISITOR: &str = r##"<script>onload = async () => {
        const all = (selector) => [...document.querySelectorAll(selector)];
        const shown = () => all("article").filter((it) => it.offsetHeight > 0).map((it) => it.dataset.id);
        const seen = { cards: shown().length, first: shown().slice(0, 3), name: all("h3")[0].textContent };
        seen.fits = document.documentElement.scrollWidth <= innerWidth;
        seen.timeline = all("#faults circle")[0].getBoundingClientRect().width > 0;
        all("img").forEach((it) => (it.loading = "eager"));
        await Promise.all(all("img").map((it) => it.complete || new Promise((loaded) => (it.onload = loaded))));
        seen.pictures = all("img").filter((it) => it.naturalWidth > 0).length;
        const [failed] = all("button[value=failed]");
        failed.click();
        seen.failed = shown();
        failed.click();
        const [search] = all("input");
        search.value = "SHOT 493.y";
        search.dispatchEvent(new Event("input"));
        seen.found = shown();
        seen.pwned = "pwned" in window;
        document.body.textContent = btoa(JSON.stringify(seen));
    }</script>"##;
    let studio = night();
    let name = |number| format!("shot {number}.yaml");
    (5..=500).for_each(|number| _ = studio.job(&name(number), "resolution: [8, 6]\nsamples: 1\nguiding: false"));
    Running::start(studio.command("queue add spool").args((5..=500).map(name))).finish().succeeds();
    drain(&studio, "").succeeds();
    studio.run("report spool --to night.html").succeeds();
    let expected = json!({
        "cards": 500, "first": ["3", "2", "4"], "name": format!("3 {HOSTILE}"), "fits": true, "timeline": true,
        "pictures": 498, "failed": ["2"], "found": ["493"], "pwned": false,
    });
    assert_eq!(visit(&studio, "night.html", VISITOR), expected);
}
