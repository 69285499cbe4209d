use ranksweep_protocol::{Better, Value};

use crate::base::diagnostic::Diagnostic;
use crate::base::moment::Moment;
use crate::tracking::imports::content::Run;
use crate::tracking::imports::{ImportFormat, ImportOptions, Intake};

fn read(text: &str) -> Result<Vec<(Moment, Run)>, Diagnostic> {
    let options = ImportOptions {
        better: Some("lower".into()),
        ..ImportOptions::default()
    };
    let mut intake = Intake::new(&options)?;
    crate::tracking::imports::read(ImportFormat::Csv, text.as_bytes(), &options, &mut intake)?;
    let mut runs = Vec::new();
    for occasion in intake.measurements.occasions() {
        let contents = occasion.contents().into_iter();
        runs.extend(
            contents
                .flat_map(|content| content.runs)
                .map(|run| (occasion.at(), run)),
        );
    }
    Ok(runs)
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let clean =
        read("date,benchmark,value,unit\n2026-03-04,café,1.5,s\n2026-03-25,café,,s\n").unwrap();
    assert_eq!(clean[0].1.values, [1.5]);
    assert!(clean[1].1.has_failed());
    for text in [
        "Nightly runs\r\n\r\nDate;Benchmark;Value;Unit\r\n04.03.2026;café;1,5;s\r\n;;;\r\n25.03.2026;café;NaN;s",
        "date\tbenchmark\tvalue\tunit\t\n3/4/26 12:00 AM\t café \t1500\tms\t\n3/25/26\tcafé\t\tms\n",
        "\"unit\",\"date\",\"benchmark\",\"value\"\ns,4 Mar 2026,café,\"1,5\"\n\ns,2026-03-25T01:00:00+01:00,café,n/a\n",
    ] {
        assert_eq!(read(text).as_ref(), Ok(&clean), "{text:?}");
    }
}

#[test]
fn parameters_are_values_and_remarks_are_none() {
    let clean = read("date,name,value,n,ranks,rate\n2026-03-04,x,1,1000,2,0.5").unwrap();
    assert_eq!(
        read("date;name;value;n;ranks;rate;Remarks\n2026-03-04;x;1;1000,0;2.0;0,50;checked")
            .unwrap(),
        clean
    );
    assert_eq!(clean[0].1.subject.params["n"], Value::Integer(1000));
}

#[test]
fn what_is_ambiguous_or_wrong_is_refused_on_its_line() {
    for (row, cause) in [
        ("03/04/2026,x,1", "--date-order"),
        ("2026-02-30,x,1", "no date"),
        ("2026-03-04,x,1,5", "decimal comma"),
        ("2026-03-04,x,\"1,500\"", "ambiguous"),
        ("2026-03-04,x,inf", "not a finite number"),
        ("2026-03-04,,1", "no benchmark"),
    ] {
        let error = read(&format!(
            "Title\ndate,benchmark,value\r\n2026-01-01,x,1\r\n\r\n{row}\r\n"
        ))
        .unwrap_err();
        assert!(
            error.message.contains(cause) && error.place.as_ref().unwrap().line == 5,
            "{row}: {error}"
        );
    }
}

#[test]
fn no_text_makes_it_panic() {
    use rand::SeedableRng;
    use rand::seq::IndexedRandom;
    let pieces = [
        "2026", "99", "1", "0", "-", "/", ".", ",", ";", "\"", "\n", "\r", " ", "é", "x", ":", "T",
        "٣",
    ];
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for length in (0..3000).map(|case| case % 20) {
        let text: String = (0..length)
            .map(|_| *pieces.choose(&mut random).unwrap())
            .collect();
        if let Ok(rows) = read(&format!("date,name,value\n{text}")) {
            assert!(rows.iter().all(|(_, run)| run.better == Better::Lower));
        }
    }
}
