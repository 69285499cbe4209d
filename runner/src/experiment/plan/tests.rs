use std::collections::BTreeMap;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::base::diagnostic::Diagnostic;
use crate::experiment::settings::Settings;
use crate::experiment::spec::Draft;

type Result<T> = std::result::Result<T, Diagnostic>;

pub const SETTINGS: &str = "
[launchers.cluster]
hosts = ['a:4', 'b:4', 'c:4']
[programs.k]
path = '/k'
params = { nx = { default = 8, min = 1 }, ny = 8, size = '1MiB', rate = 0.5, way = { values = ['mpi', 'ring'], default = 'mpi' }, name = 'x' }
";

pub fn plan(source: &str) -> Result<Plan> {
    let settings = Settings::parse(SETTINGS.as_bytes(), "/".as_ref()).unwrap();
    let site = |names: &[&str], local| Site {
        machine: "m".into(),
        hosts: names
            .iter()
            .map(|&name| SiteHost {
                name: name.into(),
                slots: 4,
                memory: None,
            })
            .collect(),
        time_limit: None,
        chosen_time_limit: None,
        most_nodes: None,
        unavailable: Vec::new(),
        local,
        oversubscribes: true,
        open_mpi: true,
        mpi_major: 4,
        kernels: Ok(Vec::new()),
    };
    let sites = BTreeMap::from([
        ("local".into(), site(&["here"], true)),
        ("cluster".into(), site(&["a", "b", "c"], false)),
    ]);
    let spec = Draft::parse(source, &settings)?.complete(&settings, &sites)?;
    resolve(&spec, &settings, &sites)
}

fn sweep(body: &str) -> Result<Plan> {
    plan(&format!("[sweep]\nkernel = 'k'\n{body}"))
}

fn labels(body: &str) -> Vec<String> {
    let plan = sweep(body).unwrap();
    plan.points
        .iter()
        .map(|point| series_label(plan.outline.kernel("k"), point)[2..].to_owned())
        .collect()
}

#[test]
fn ranges_zips_derivations_and_exclusions_combine() {
    assert_eq!(
        labels("size = { from = '1KiB', to = '5KiB', times = 2 }"),
        [
            "size=1KiB ranks=2",
            "size=2KiB ranks=2",
            "size=4KiB ranks=2"
        ]
    );
    assert_eq!(
        labels("rate = { from = 0.1, to = 0.3, step = 0.1 }")[2],
        "rate=0.3 ranks=2"
    );
    assert_eq!(
        labels("nx = [{ from = 3, to = 1, step = -2 }, 9, 9]").len(),
        3
    );
    assert_eq!(
        labels("zip = [{ nx = [1, 2], ny = [3, 4] }]"),
        ["nx=1 ny=3 ranks=2", "nx=2 ny=4 ranks=2"]
    );
    let derived = "ranks = [1, 2, 3]\nderive = { ny = 'nx + 1', nx = '6 / (ranks - 1)' }\nexclude = ['ranks == 1']";
    assert_eq!(labels(derived), ["nx=6 ny=7 ranks=2", "nx=3 ny=4 ranks=3"]);
    assert_eq!(
        labels("name = 'sweep'\nparams.name = 'y'"),
        ["name=y ranks=2"]
    );
}

#[test]
fn any_two_placement_keys_give_the_third() {
    let on_cluster = |body: &str| {
        sweep(&format!("{body}\n[run]\nlauncher = 'cluster'"))
            .unwrap()
            .points
    };
    for body in [
        "ranks = 6\nnodes = 2",
        "ranks = 6\nranks_per_node = 3",
        "nodes = 2\nranks_per_node = 3",
    ] {
        assert_eq!(on_cluster(body)[0].ranks_by_host, [3, 3]);
    }
    assert_eq!(on_cluster("ranks = 5")[0].ranks_by_host, [4, 1]);
    assert_eq!(
        on_cluster("ranks = 5\nthreads = 2")[0].ranks_by_host,
        [2, 2, 1]
    );
    assert!(on_cluster("ranks = 13")[0].oversubscribed);
    let pairs: Vec<_> = on_cluster("each = 'pair'")
        .iter()
        .map(|point| point.placement.pinned.concat())
        .collect();
    assert_eq!(pairs, ["ab", "ac", "bc"]);
}

#[test]
fn a_key_ignores_spelling_and_parameters_at_their_defaults() {
    let key = |body: &str| sweep(body).unwrap().points.remove(0).key;
    for body in [
        "size = '1 mib'",
        "size = 1_048_576",
        "way = 'MPI'\nnx = 8.0",
        "ranks = 2e0",
    ] {
        assert_eq!(key(body), key(""), "{body}");
    }
    assert_ne!(key("size = '1MB'"), key(""));
}

#[test]
fn points_find_their_baseline_and_their_scaling_base() {
    let plan = sweep("ranks = [2, 1]\nway = ['ring', 'mpi']\nscaling = 'weak'\nderive.nx = 'ranks'\n[compare]\nbaseline.way = 'mpi'").unwrap();
    let index = |key: &Option<String>| {
        plan.points
            .iter()
            .position(|point| Some(&point.key) == key.as_ref())
    };
    let links: Vec<_> = plan
        .points
        .iter()
        .map(|point| (index(&point.baseline), index(&point.scaling_base).unwrap()))
        .collect();
    assert_eq!(links, [(Some(1), 2), (None, 3), (Some(3), 2), (None, 3)]);
}

#[test]
fn bad_input_is_placed_and_names_its_key() {
    for (body, line, expected) in [
        ("nx = []", 3, "`nx` is an empty list"),
        ("nz = 1", 3, "did you mean `nx`?"),
        ("nx = [1,\n0]", 4, "`nx` must be at least 1"),
        ("rate = nan", 3, "`rate` must be a finite number"),
        ("nx = { from = 1, to = 9, times = 1 }", 3, "`nx` never ends"),
        ("nx = { from = 9, to = 1, step = 1 }", 3, "`nx` never ends"),
        ("nx = { from = 1, to = 1e15 }", 3, "more than 20000 values"),
        (
            "nx = { from = 1, to = 999 }\nny = { from = 1, to = 999 }",
            1,
            "998001 combinations",
        ),
        ("zip = [{ nx = [1, 2], ny = [1] }]", 3, "`zip` is uneven"),
        (
            "derive = { nx = 'ny', ny = 'nx' }",
            3,
            "cycle through `nx`, `ny`",
        ),
        (
            "ranks = [1, 2]\nderive.nx = '1 / (ranks - 1)'",
            4,
            "division by zero (at ranks = 1)",
        ),
        ("nx = 1\nderive.nx = '2'", 4, "given twice"),
        ("exclude = ['nx > 0']", 3, "everything is excluded"),
        ("exclude = ['way == ring']", 3, "unknown name `ring`"),
        ("ranks = 3\nnodes = 2", 4, "not `nodes` times"),
        ("ranks = 1\nranks_per_node = 3", 3, "not `nodes` times"),
        ("nodes = 2", 3, "has 1 usable host"),
        ("ranks = 1000", 3, "lower `ranks`"),
        ("params.name = ':'", 3, "may hold only"),
        (
            "way = ['mpi', 'ring']\n[compare]\nbaseline = { way = 'rng' }",
            5,
            "did you mean `ring`?",
        ),
        (
            "nx = [1, 2]\n[run]\nlaunches = 3\n[compare]\nbaseline.nx = 1\nfail_if_slower = '5%'",
            5,
            "at least 4",
        ),
        (
            "[compare]\nbaseline.nx = 8\nfail_if_slower = 5",
            5,
            "percentage",
        ),
        (
            "[variants.a]\nenv.LD_PRELOAD = 'x'",
            4,
            "`LD_PRELOAD` is not allowed",
        ),
        (
            "[variants.a]\nmca.plm_rsh_agent = 'x'",
            4,
            "`plm_rsh_agent` is not allowed",
        ),
        ("[variants.a]\nmca.btl = '$(id)'", 4, "`btl` may hold only"),
        ("[variants.a]\nbuild = '../x'", 4, "plain name"),
        ("[run]\nlauncher = 'clustr'", 4, "did you mean `cluster`?"),
        (
            "[schedule]\ncron = '0 2 30 2 *'\nzone = 'UTC'",
            4,
            "never comes",
        ),
        (
            "[schedule]\ncron = '0 2 * * *'\nzone = 'Rome'",
            5,
            "time zone",
        ),
    ] {
        let error = sweep(body).unwrap_err();
        assert!(
            error.to_string().contains(expected) && error.place.as_ref().unwrap().line == line,
            "{body}: {error}"
        );
    }
}

fn soup(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 400, ..ProptestConfig::default() })]

    #[test]
    fn lists_multiply(nx in 1..6usize, ny in 1..6usize, variants in 1..4usize) {
        let tables: String = (0..variants).map(|name| format!("[variants.v{name}]\n")).collect();
        let plan = sweep(&format!("nx = {{ from = 1, to = {nx} }}\nny = {{ from = 1, to = {ny} }}\n{tables}")).unwrap();
        prop_assert_eq!(plan.points.iter().map(|point| &point.key).unique().count(), nx * ny * variants);
    }

    #[test]
    fn no_expression_makes_it_panic(text in soup(&["nx", "ranks", "1", "0", ".", "e9", "KiB", "(", ")", "-", "^", "/", "%", "!", "==", "&&", ",", "\"", "é", "min(", " "], 12)) {
        for key in ["derive.ny", "derive.nodes", "exclude"] {
            let result = sweep(&format!("{key} = '{text}'"));
            prop_assert!(result.map_or_else(|error| error.place.is_some(), |plan| plan.points.len() == 1));
        }
    }

    #[test]
    fn no_range_or_placement_makes_it_panic(ends in prop::array::uniform3(prop::sample::select(&["0", "1", "-1", "3", "0.5", "1e300", "9223372036854775807", "'1KiB'", "true"][..])), key in prop::sample::select(&["nx", "size", "rate", "nodes"][..])) {
        let [a, b, c] = ends;
        for body in [format!("{key} = {{ from = {a}, to = {b}, times = {c} }}"), format!("ranks = {a}\nranks_per_node = {b}\nthreads = {c}")] {
            prop_assert!(sweep(&body).map_or_else(|error| error.place.is_some(), |plan| !plan.points.is_empty()));
        }
    }
}
