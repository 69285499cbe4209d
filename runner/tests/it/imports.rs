//! Tables and other tools' files: read rightly or refused, corrected in place, and undone.

use std::collections::BTreeMap;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::*;

/// Imports over REST, and gives the answer.
#[track_caller]
fn import(server: &Server, query: &str, file: &str) -> Value {
    let (status, answer) = server.send(&format!("POST /import?{query}"), &[], file);
    assert_eq!(status, 200, "{query}: {answer}");
    serde_json::from_str(&answer).unwrap()
}

/// Gives the values of every series, the oldest first, by `LABEL: METRIC UNIT BETTER`.
fn histories(server: &Server) -> Value {
    let list = server.get("/series?metric=all&limit=1000");
    let history = |series: &Value| {
        let [label, metric, unit, better] =
            ["label", "metric", "unit", "better"].map(|field| series[field].as_str().unwrap());
        let values = series["recent"]
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .collect_vec();
        (format!("{label}: {metric} {unit} {better}"), json!(values))
    };
    list["series"]
        .as_array()
        .unwrap()
        .iter()
        .map(history)
        .collect()
}

/// Imports each file alone, and compares its histories.
fn assert_read_as(cases: &[(&str, &str, Value)]) {
    let app = App::new();
    let server = app.serve();
    for (query, file, expected) in cases {
        let id = import(&server, query, file)["id"].clone();
        assert_eq!(histories(&server), *expected, "{file}");
        server.ask(&format!("DELETE /imports/{id}"), "");
    }
}

const CSV: &str = "format=csv&better=lower";

#[test]
fn tables_are_read_as_they_were_meant() {
    assert_read_as(&[
        (
            CSV,
            "date,benchmark,value,unit,State\n2026-03-02,a,10,s,PASSED\n2026-03-03,a,0.1,,FAILED\n\
             2026-03-04,a,0.1,s,TIMEOUT\n2026-03-05,a,1,s,skipped\n2026-03-06,a,OOM,s,\n",
            json!({"a: value s lower": [10.0, null, null, null]}),
        ),
        (
            CSV,
            "date,benchmark,value,unit\n2026-03-02,a b,1,ms\n2026-03-03,a\u{a0}b,1000,usec\n\
             2026-03-04,a b,1,MS\n2026-03-05,a b,2,min\n",
            json!({"a b: value s lower": [0.001, 0.001, 0.001, 120.0]}),
        ),
        (
            "format=csv&better=lower&decimal=comma",
            "date;benchmark;value;unit\n02.03.2026;a;987;ms\n09.03.2026;a;1.204;ms\n",
            json!({"a: value s lower": [0.987, 1.204]}),
        ),
        (
            CSV,
            "date;benchmark;value\n02.03.2026;a;1.204,5\n09.03.2026;a;1.204\n10.03.2026;a;1 204,5\n",
            json!({"a: value  lower": [1204.5, 1204.0, 1204.5]}),
        ),
        (
            CSV,
            "date,benchmark,nodes,value,git_commit,Job ID\n1772409600000,a,2,1,aaa,7\n\
             2026.03.03 4:00:00 +0200,a,2,2,bbb,8\n20260304_010203,a,2,3,ccc,9\n",
            json!({"a nodes=2: value  lower": [1.0, 2.0, 3.0]}),
        ),
        (
            "format=csv&column=date=when&column=benchmark=Case&column=value=mlups\
             &column=value=wall%20(ms)&column=ignore=host&better=lower,mlups=higher",
            "Nightly\nwhen|Case|mlups|wall (ms)|host\n2026-03-02|cavity|80|500|n1\n\
             when|Case|mlups|wall (ms)|host\n2026-03-03|cavity|90|250|n2\n",
            json!({"cavity: mlups  higher": [80.0, 90.0], "cavity: wall s lower": [0.5, 0.25]}),
        ),
        (
            "format=csv&better=lower&column=value=t%20(min)&column=value=t%20(max)&unit=ms",
            "date,benchmark,t (min),t (max)\n2026-03-02,a,500,2000\n",
            json!({"a: t (min) s lower": [0.5], "a: t (max) s lower": [2.0]}),
        ),
        (
            "format=csv&better=lower&column=value=t%20(ms)&column=value=rss",
            "date,benchmark,t (ms),rss,unit\n2026-03-02,a,500,7,GB\n",
            json!({"a: t s lower": [0.5], "a: rss GB lower": [7.0]}),
        ),
        (
            "format=csv&better=higher",
            "result|job_completion_time|environ|jobid|name|num_tasks|copy_value|copy_unit|copy_ref|system\n\
             pass|2026-03-02T01:00:00|gnu|65|stream|4|20.5|GB/s|0|alps\n\
             fail|2026-03-03T01:00:00|gnu|66|stream|4|1|GB/s|0|alps\n",
            json!({"stream environ=gnu ranks=4: copy GB/s higher": [20.5, null]}),
        ),
        (
            CSV,
            "2026-03-02T01:00:00+00:00|reframe 3.4|Solve on alps:cpu using gnu|jobid=1|wall=6.5|ref=0 (l=null, u=null)|s\n",
            json!({"Solve environ=gnu partition=cpu: wall s lower": [6.5]}),
        ),
    ]);
}

#[test]
fn other_tools_files_are_read_as_they_were_meant() {
    let timed = |command: &str, build: &str, time: f64| json!({"command": command, "times": [time], "parameters": {"build": build}});
    let hyperfine = json!({"results": [timed("./a", "old", 1.0), timed("./a", "new", 9.0)]});
    let entry = |day: i64, time: f64| {
        json!({"commit": {"id": "abc"}, "date": 1_772_409_600_000 + day * 86_400_000, "tool": "go",
            "benches": [{"name": "Fib", "value": time, "unit": "ns/op"},
                        {"name": "Fib", "value": "8", "unit": "MB/s"}]})
    };
    let data = json!({"entries": {"Benchmark": [entry(0, 2.0), entry(1, 4.0)]}});
    let google = r#"{"context": {"date": "2026-03-02T01:00:00+01:00"}, "benchmarks": [
        {"name": "a", "run_type": "iteration", "real_time": 1, "cpu_time": 2, "time_unit": "ms", "n": NaN},
        {"name": "a", "run_type": "iteration", "real_time": 3, "cpu_time": 2, "time_unit": "ms"},
        {"name": "a_stddev", "run_name": "a", "aggregate_name": "stddev", "real_time": 9, "cpu_time": 9},
        {"name": "b_mean", "real_time": 5, "cpu_time": 5, "time_unit": "s"},
        {"name": "b_median", "real_time": 4, "cpu_time": 4, "time_unit": "s", "bytes_per_second": 7},
        {"name": "c", "error_occurred": true, "real_time": 0, "cpu_time": 0}]}"#;
    assert_read_as(&[
        (
            "format=hyperfine",
            &hyperfine.to_string(),
            json!({"./a build=old: time s lower": [1.0], "./a build=new: time s lower": [9.0]}),
        ),
        (
            "format=github-action-benchmark",
            &format!("window.BENCHMARK_DATA = {data}"),
            json!({"Fib: time s lower": [2e-9, 4e-9], "Fib: MB/s MB/s higher": [8.0, 8.0]}),
        ),
        (
            "format=google-benchmark",
            google,
            json!({
                "a: real_time s lower": [0.002], "a: cpu_time s lower": [0.002],
                "b: real_time s lower": [4.0], "b: cpu_time s lower": [4.0],
                "b: bytes_per_second B/s higher": [7.0],
                "c: real_time s lower": [null], "c: cpu_time s lower": [null],
            }),
        ),
    ]);

    let app = App::new();
    let server = app.serve();
    let long = |middle: &str| timed(&format!("{0}{middle}{0}", "x".repeat(200)), "", 1.0);
    let file = json!({"results": [long("1"), long("2")]});
    import(&server, "format=hyperfine", &file.to_string());
    assert_eq!(histories(&server).as_object().unwrap().len(), 2);
}

#[test]
fn what_is_missing_or_ambiguous_is_refused_with_the_option_that_settles_it() {
    let app = App::new();
    let server = app.serve();
    let plain = "date,benchmark,value\n2026-03-02,a,1\n";
    for (option, file, message) in [
        (
            "",
            "date,benchmark,seconds\n2026-03-02,a,1\n",
            "no `value` column; the columns are date, benchmark, seconds",
        ),
        ("", "date,value\n2026-03-02,1\n", "--column benchmark=NAME"),
        (
            "",
            "date;benchmark;value\n02.03.2026;a;1.204\n",
            "--decimal comma",
        ),
        (
            "",
            "date,benchmark,value,state\n2026-03-02,a,1,odd\n",
            "--column ignore=state",
        ),
        (
            "",
            "date,name,value,sd\n2026-03-02,a,1,0.1\n2026-03-03,a,1,0.2\n2026-03-04,a,1,0.3\n",
            "--column ignore=sd",
        ),
        (
            "",
            "date,name,value,note\n2026-03-02,a,1,\"so\n2026-03-03,a,1,\n",
            "never closed",
        ),
        (
            "",
            "date,name,value,n,n\n2026-03-02,a,1,1,2\n",
            "two columns",
        ),
        (
            "&column=value=t",
            "date,name,t,rss\n2026-03-02,a,1,263.57\n2026-03-02,b,1,55.34\n",
            "--column ignore=rss",
        ),
        (
            "&column=value=t",
            "date,name,t,ok,bad\n2026-03-02,a,1,1,1\n2026-03-03,a,1,1,2\n2026-03-04,a,1,2,1\n2026-03-05,a,1,2,2\n",
            "`ok`, `bad`",
        ),
        (
            "",
            "date,name,value,result\n2026-03-02,a,1,PASS\n2026-03-03,a,0,FAILED\n",
            "--column state=result",
        ),
        ("&column=value=valeu", plain, "did you mean `value`?"),
        ("&column=valeu=value", plain, "cannot have the role `valeu`"),
        (
            "&column=value=value&column=ignore=value",
            plain,
            "cannot be both",
        ),
        ("&unit=tiem=s", plain, "the metric `tiem`"),
    ] {
        let (status, problem) = server.send(&format!("POST /import?{CSV}{option}"), &[], file);
        assert_eq!(status, 422, "{file}");
        has(problem, message);
    }
    assert_eq!(server.get("/imports"), json!([]));
}

#[test]
fn rows_that_may_be_different_things_are_not_pooled_without_a_word() {
    let app = App::new();
    let server = app.serve();
    let table = "date,name,gcc,key,value\n2026-03-02,a,4.1,x,1\n2026-03-02,a,4.10,y,9\n";
    let notes = import(&server, CSV, table)["notes"].to_string();
    has(&notes, "--column variant=gcc");
    has(&notes, "--column param=key");
    server.ask("DELETE /imports/1", "");
    let settled = format!("{CSV}&column=variant=gcc&column=ignore=key");
    assert_eq!(import(&server, &settled, table)["notes"], Value::Null);
    assert_eq!(histories(&server).as_object().unwrap().len(), 2);
}

#[test]
fn our_own_csv_of_an_imported_table_with_nodes_comes_back() {
    let app = App::new();
    let server = app.serve();
    import(
        &server,
        CSV,
        "date,name,nodes,ranks,value\n2026-03-02,a,2,8,1\n",
    );
    let own = app.cli("export 1 --format csv").exits(0).out;
    assert_eq!(import(&server, "format=csv", &own)["skipped"], 1);
}

#[test]
fn our_own_csv_comes_back_whole_and_doubles_nothing() {
    let (from, to) = (App::new(), App::new());
    from.program(
        "fixed",
        r#"echo "time=$1""#,
        "args = ['{rev}']\nparams.rev = 1",
    );
    let report = from.run(
        &format!(
            "labels.Compiler = 'gcc'\n{}",
            study("fixed", "rev = [2, 3]", 1).replace("ranks = 1", "ranks = [1, 2]")
        ),
        0,
    );
    let table = from.cli("export 1 --format csv").exits(0).out;
    to.write("own.csv", &table);
    assert_eq!(to.json("import own.csv")["parameters"], json!(["rev"]));
    let points = &to.json("show 1")["points"];
    for field in ["/ranks", "/params", "/launches", "/metrics/time/values"] {
        assert_eq!(column(points, field), column(&report["points"], field));
    }
    assert_eq!(points[0]["label"], "rev=2 ranks=1");
    from.write("own.csv", &table);
    assert_eq!(from.json("import own.csv")["skipped"], 1);
}

#[test]
fn a_date_without_a_time_is_the_same_day_in_every_zone() {
    let app = App::new();
    app.write(
        "a.csv",
        "date,benchmark,value\n2026-03-02,a,1\n2026-03-03T01:00:00Z,a,1\n",
    );
    app.cli("import a.csv --better lower").exits(0);
    let shown = app.command("history 1").env("TZ", "EST5").output().unwrap();
    let shown = String::from_utf8(shown.stdout).unwrap();
    assert!(!shown.contains("2026-03-01"), "{shown}");
    has(shown, "2026-03-02 20:00");
}

#[test]
fn a_corrected_file_updates_its_runs_in_place_and_undoing_restores_them() {
    let app = App::new();
    let server = app.serve();
    let table = |rows: &str| format!("date,benchmark,commit,value\n{rows}");
    import(
        &server,
        CSV,
        &table("2026-03-02,a,aaa,1\n2026-03-03,a,typo,2\n"),
    );
    app.cli("exclude 2 --reason noisy").exits(0);
    let first = server.get("/series/1");

    let grown = table("2026-03-02,a,aaa,1\n2026-03-03,a,bbb,3\n2026-03-03,b,bbb,5\n");
    let answer = import(&server, "format=csv&better=higher", &grown);
    assert_eq!(
        (&answer["experiments"], &answer["updated"]),
        (&json!(0), &json!(2))
    );
    let second = server.get("/series/1");
    assert_eq!(second["series"]["better"], "higher");
    assert_eq!(column(&second["observations"], "/value"), json!([1.0, 3.0]));
    assert_eq!(second["observations"][1]["excluded"], "noisy");
    assert_eq!(
        column(&server.get("/experiments?search=bbb")["experiments"], "/id"),
        json!([2])
    );
    let again = import(&server, "format=csv&better=higher", &grown);
    assert_eq!(
        again,
        json!({"experiments": 0, "skipped": 2, "parameters": []})
    );

    let dry_run = app.cli("imports undo 2 --dry-run").exits(0).out;
    has(&dry_run, "1 run that the import added");
    has(&dry_run, "1 series, with no other run");
    has(&dry_run, "corrections to 2 runs");
    has(
        app.cli("imports undo 1 --dry-run").out,
        "2 runs that a later import has corrected",
    );
    assert_eq!(server.get("/series/1"), second);
    app.cli("imports undo 2").exits(0);
    assert_eq!(server.get("/series/1"), first);
    app.cli("imports undo 2").refuses("there is no import 2");
}

#[test]
fn a_run_that_was_misread_before_is_replaced_and_its_series_goes() {
    let app = App::new();
    let server = app.serve();
    let table = "date,benchmark,value,sha\n2026-03-02,a,1,aaa\n2026-03-03,a,2,bbb\n";
    import(&server, &format!("{CSV}&column=param=sha"), table);
    let misread = histories(&server);
    assert_eq!(
        import(&server, &format!("{CSV}&unit=s"), table)["updated"],
        2
    );
    assert_eq!(histories(&server), json!({"a: value s lower": [1.0, 2.0]}));
    server.ask("DELETE /imports/2", "");
    assert_eq!(histories(&server), misread);
}

#[test]
fn an_exclusion_follows_its_run_to_another_series_and_back() {
    let app = App::new();
    let server = app.serve();
    let table = "date,benchmark,value,sha\n2026-03-02,a,1,aaa\n2026-03-02,a,2,bbb\n";
    import(&server, &format!("{CSV}&column=param=sha"), table);
    app.cli("exclude 1 --series 2 --reason noisy").exits(0);
    let excluded_values = || {
        let sql = "SELECT group_concat(value || ' ' || excluded) FROM observations";
        app.sql("data/ranksweep.db", sql)
    };
    assert_eq!(excluded_values(), "2.0 noisy");
    import(&server, &format!("{CSV}&unit=s"), table);
    assert_eq!(histories(&server), json!({"a: value s lower": [1.0, null]}));
    assert_eq!(excluded_values(), "2.0 noisy");
    server.ask("DELETE /imports/2", "");
    assert_eq!(excluded_values(), "2.0 noisy");
}

/// Release 0.1.0 stored of a file with parameters just what a file without them gives.
#[test]
fn hyperfines_runs_that_were_stored_without_their_parameters_are_replaced() {
    let file = |times: [f64; 2], builds: [Value; 2]| {
        let timed = |(time, build)| json!({"command": "./a", "times": [time], "parameters": build});
        json!({"results": times.into_iter().zip(builds).map(timed).collect_vec()}).to_string()
    };
    let bare = |times| file(times, [json!({}), json!({})]);
    let whole = file([1.0, 9.0], [json!({"b": "old"}), json!({"b": "new"})]);
    let apart = json!({"./a b=old: time s lower": [1.0], "./a b=new: time s lower": [9.0]});
    for query in ["format=hyperfine", "format=hyperfine&date=2026-03-02"] {
        let app = App::new();
        let server = app.serve();
        import(&server, query, &bare([1.0, 9.0]));
        assert_eq!(import(&server, query, &whole)["updated"], 1);
        assert_eq!(import(&server, query, &whole)["skipped"], 1);
        assert_eq!(histories(&server), apart);

        import(&server, query, &bare([2.0, 4.0]));
        import(&server, query, &whole);
        assert_eq!(histories(&server)["./a: time s lower"], json!([3.0]));
    }
}

#[test]
fn an_imported_experiment_is_the_same_after_an_archive() {
    let (from, to) = (App::new(), App::new());
    let rows = (0..9)
        .map(|launch| format!("2026-03-02,a,2,1.{launch}\n"))
        .join("");
    let table = format!("date,benchmark,ranks,value\n{rows}2026-03-02,b,,\n");
    from.write("a.csv", &table);
    from.cli("import a.csv --better lower").exits(0);
    from.cli("notes add moved").exits(0);
    to.write("all.jsonl", from.cli("export --all").out);
    to.cli("import all.jsonl").exits(0);
    for line in ["show 1", "list", "history 1", "history 2"] {
        assert_eq!(to.json(line), from.json(line), "{line}");
    }
    to.write("a.csv", &table);
    assert_eq!(to.json("import a.csv --better lower")["skipped"], 1);
    assert_eq!(to.json("imports undo 1")["notes"], 1);
    assert_eq!(
        to.cli("export --all").out,
        App::new().cli("export --all").out
    );
}

/// By benchmark and day, each value that an import which still stands has changed it to.
type Model = BTreeMap<(&'static str, u32), Vec<(i64, f64)>>;

#[test]
fn histories_follow_any_sequence_of_imports_and_undoings() {
    let app = App::new();
    let server = app.serve();
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(16);
    let mut model = Model::new();
    for step in 0..40 {
        let standing = column(&server.get("/imports"), "/id");
        let undone = standing.as_array().unwrap().choose(&mut random);
        if let Some(id) = undone.filter(|_| random.random_bool(0.4)) {
            server.ask(&format!("DELETE /imports/{id}"), "");
            for changes in model.values_mut() {
                changes.retain(|(import, _)| import != id);
            }
        } else {
            let mut runs = vec![("c", 1)];
            runs.extend(itertools::iproduct!(["a", "b"], 1..4).filter(|_| random.random_bool(0.4)));
            let rows = runs
                .iter()
                .map(|(name, day)| format!("2026-03-0{day},{name},{step}"));
            let file = format!("date,name,value\n{}", rows.format("\n"));
            let id = import(&server, CSV, &file)["id"].as_i64().unwrap();
            for run in runs {
                model.entry(run).or_default().push((id, f64::from(step)));
            }
        }
        let expected = model
            .iter()
            .filter_map(|((name, _), changes)| {
                Some((format!("{name}: value  lower"), changes.last()?.1))
            })
            .into_group_map();
        assert_eq!(histories(&server), json!(expected), "step {step}");
    }
}

#[test]
fn other_writes_go_on_during_an_import_and_a_killed_one_leaves_nothing() {
    let app = App::new();
    let server = app.serve();
    let table = |days: i64, value: u32| {
        let rows = itertools::iproduct!(0..days, 0..50)
            .map(|(day, name)| format!("{},b{name},{value}\n", 1_600_000_000 + day * 86_400));
        format!("date,name,value\n{}", rows.format(""))
    };
    import(&server, CSV, &table(2, 1));
    let before = (histories(&server), server.get("/experiments"));
    app.write("large.csv", table(1500, 2));
    let importing = app.in_background("import large.csv --better higher");
    eventually("a part of the import", || {
        (histories(&server) != before.0).then_some(())
    });
    app.cli("notes add meanwhile").exits(0);
    assert_eq!(column(&server.get("/imports"), "/id"), json!([1]));
    importing.signal(rustix::process::Signal::KILL);
    server.kill();

    let server = app.serve();
    assert_eq!((histories(&server), server.get("/experiments")), before);
    assert_eq!(column(&server.get("/notes"), "/text"), json!(["meanwhile"]));
}
