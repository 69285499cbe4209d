//! For each option, how its effect shows.

/// Each line has a command, an option, its effect, and perhaps a command that shows the effect.
///
/// An effect is a text that the option adds (`+`) or removes (`-`), or its refusal (`!`).
/// A command that has no options of its own is here too, for those that all commands take.
/// `$SERVED` marks a case that needs a server, and `Fixture::command_line` fills in the other marks.
pub const COMMANDS: &str = r#"
serve                                | --listen nowhere        | !--listen takes
run study.toml                       | --set n=5               | +5.00 s
run study.toml                       | --label by=ada          | +by=ada | list
run study.toml                       | --format junit          | +<testsuite
run study.toml                       | --output out.xml        | +<testsuite
run study.toml                       | --idempotency-key é     | !--idempotency-key
run study.toml                       | --commits a..b          | !not built from git
run study.toml                       | --metric wall_time      | +wall_time
run study.toml --format csv          | --detach                | !--detach
submit study.toml                    | --set name=fifth        | +fifth | list
submit study.toml                    | --label by=ada          | +by=ada | list
submit study.toml                    | --wait                  | +median
submit study.toml                    | --format junit          | !--wait
submit study.toml --wait             | --output out.xml        | +<testsuite
submit study.toml                    | --metric size           | !--wait
check study.toml                     | --set n=[1,2,3]         | +3 points
check study.toml                     | --label =ada            | !label's key
bisect built.toml main~1 main        | --set run.launches=3    | !needs at least 4
bisect built.toml main~1 main        | --label =ada            | !label's key
bisect built.toml main~1 main        | --max-launches 15       | !the cap is 15
bisect built.toml main~1 main        | --metric size           | !`size`
bisect built.toml main~1 main        | --format junit          | +<testsuite
bisect built.toml main~1 main        | --output out.xml        | +<testsuite
bisect built.toml main~1 main --format csv | --detach           | !--detach
init fixed
kernels                              | --launcher far          | !far
list                                 | --state failed          | -first
list                                 | --search second         | -first
list                                 | --label commit=bbb      | -first
list                                 | --before 2              | -second
list                                 | --limit 1               | -first
show 1                               | --format junit          | +<testsuite
show 1                               | --output out.xml        | +<testsuite
show 1                               | --metric wall_time      | +wall_time
show 1                               | --table scaling         | !no table `scaling`
show 1 --table points                | --sweep 2               | !no sweep `2`
plot 1                               | --metric size           | +size (B)
plot 1                               | --x ranks               | +by ranks
plot 1                               | --sweep 2               | !no sweep `2`
plot 1                               | --at n=2                | +fixed, n=2
plot 1 --format latex                | --scale log             | +ymode=log
plot 1                               | --format latex          | +tikzpicture
plot 1                               | --output out.xml        | !.svg or .tex
publish site
require 1                            | --slack 50%             | +1.50 s
require 1                            | --metric size           | +7.70 B
logs 1                               | --point $POINT          | -time=2
logs 2                               | --launch 999            | -time=1
logs 2                               | --failed                | -time=1
logs 2                               | --profiled              | -time=1
files 1                              | --launch 999            | +launch 999
files 1                              | --output saved          | !no kept files
reproduce 1                          | --script                | +#!/bin/bash
compare 1 2                          | --metric size           | +7.00 B
compare 1 2                          | --fail-if-slower 5%     | +gate
compare 1 2                          | --on-inconclusive fail  | !fail_if_slower
compare 1 2                          | --baseline-variant old  | !old
compare 1 2                          | --candidate-variant new | !new
compare 1 2                          | --format junit          | +<testsuite
compare 1 2                          | --output out.xml        | +<testsuite
compare 1 2                          | --table best            | !no table `best`
cancel 1                             | --backfill              | !no part of a backfill
cancel 1                             | --dry-run               | +would remove
pause 1
resume 1                             | --format junit          | +<testsuite
resume 1                             | --output out.xml        | +<testsuite
resume 1                             | --metric wall_time      | +wall_time
resume 1 $SERVED                     | --wait                  | +median
priority 1 5
rerun 2 --wait                       | --failed                | -1.00 s
rerun 2 $SERVED                      | --wait                  | +median
rerun 2                              | --format junit          | +<testsuite
rerun 2                              | --output out.xml        | +<testsuite
rerun 2                              | --metric wall_time      | +wall_time
reread 1                             | --dry-run               | +would remove
delete 1                             | --dry-run               | +would remove
series                               | --search n=2            | -n=0
series                               | --point $POINT          | -n=2
series                               | --machine alps          | -fixed
series                               | --track side            | -fixed
series                               | --metric size           | +7.00 B
series                               | --after 1               | -fixed ranks=1
series                               | --limit 1               | -n=2
history 1                            | --by host               | -commit=aaa
history 1                            | --limit 1               | -commit=aaa
timeline                             | --top 1                 | -faster
timeline                             | --order sideways        | !sideways
timeline                             | --search sort           | -2025-01-21
timeline                             | --point 0123            | -2025-01-21
timeline                             | --machine rigi          | -2025-01-21
timeline                             | --track side            | -2025-01-21
timeline                             | --metric size           | -2025-01-21
timeline                             | --since 2025-02-01      | -2025-01-21
timeline                             | --until 2025-02-01      | -faster
timeline                             | --direction faster      | -2025-01-21
timeline                             | --standing              | -2025-01-21
timeline                             | --minor                 | +2025-03-22
history 1 $STEPS                     | --minor                 | +1.7% slower
alerts                               | --state dismissed       | -solver
alerts                               | --before 1              | -solver
alerts                               | --limit 0               | -solver
alerts show 1
alerts acknowledge 1
alerts accept 1
exclude 1 --reason noisy             | --series 2              | -noisy | history 1
exclude 1 --reason=$REASON           | --reason noisy          | +noisy | history 1
exclude 1 --reason noisy             | --dry-run               | -noisy | history 1
restore 2                            | --series 2              | +hot | history 1
schedule
schedule add nightly.toml            | --set name=weekly       | +weekly
schedule add nightly.toml            | --label =ada            | !label's key
schedule add nightly.toml            | --dry-run               | +would remove
schedule edit nightly nightly.toml   | --set name=weekly       | +weekly
schedule edit nightly nightly.toml   | --label =ada            | !label's key
schedule edit nightly nightly.toml   | --dry-run               | +would remove
schedule list
schedule pause nightly
schedule resume nightly
schedule remove nightly              | --dry-run               | +would remove
machines
machines rename alps rigi
machines merge alps local            | --dry-run               | +would remove
notes
notes add new                        | --date 2020-02-20       | +2020-02-20
notes add new                        | --machine alps          | +alps
notes remove 1                       | --dry-run               | +would remove
export 1                             | --format junit          | +<testsuite
export 1                             | --output out.xml        | +<testsuite
export 1                             | --metric size           | -wall_time
export $ONE                          | --all                   | +second
import in.csv $READ                  | --format hyperfine      | !in.csv
import in.csv $READ                  | --machine rigi          | +rigi | machines
import in.csv $READ                  | --track beta            | +beta | series --track beta
import in.csv $READ                  | --commit ccc            | +ccc | list
import in.csv $READ                  | --unit furlong          | +furlong | series
import in.csv $READ                  | --zone Asia/Tokyo       | +2026-04-02 15:00 | list
import in.csv --better lower         | --date-order mdy        | +2026-03-04 | list
import in.csv --date-order dmy       | --better higher         | +Imported 1
import in.json --format hyperfine    | --date 2020-02-20       | +2020-02-20 | list
import in.csv $READ                  | --decimal dot           | !point or comma
import in.csv $READ                  | --benchmark other       | !`benchmark` has no effect
import in.csv $READ                  | --column label=benchmark | !no `benchmark` column
import in.csv $READ                  | --dry-run               | +would import
imports
imports undo 1                       | --dry-run               | +would remove
push 1 --to=$URL                     | --to elsewhere          | !elsewhere
push 1 --to nowhere                  | --machine local         | !would mix
backup copy.db
prune --older-than=$AGE              | --older-than 0s         | -of 0 launches
prune --older-than 0s                | --dry-run               | +time=1 | logs 1
doctor
schema
changes steps.jsonl                  | --higher-is-better      | +faster
openapi
completions bash
"#;

/// The same for requests. An option is a query parameter, or with `.` a field of the JSON body.
pub const REQUESTS: &str = r#"
GET /experiments                     | state=failed            | -first
GET /experiments                     | search=second           | -first
GET /experiments                     | label=commit%3Dbbb      | -first
GET /experiments                     | before=2                | -"second"
GET /experiments                     | limit=1                 | -first
GET /experiments/1                   | wait=forever            | !wait
GET /experiments/1/report            | format=junit            | +<testsuite
GET /experiments/1/report            | metric=size             | -"wall_time":{
GET /experiments/1/report?format=latex | table=scaling         | !no table `scaling`
GET /experiments/1/report?format=latex&table=points | sweep=2  | !no sweep `2`
GET /report                          | ids=1,2                 | +"second"
GET /report?ids=1                    | metric=size             | +/?metric=size
GET /experiments/1/figure            | metric=size             | +size (B)
GET /experiments/1/figure            | x=ranks                 | +by ranks
GET /experiments/1/figure            | sweep=2                 | !no sweep `2`
GET /experiments/1/figure            | at=n%3D2                | +fixed, n=2
GET /experiments/1/figure?format=latex | scale=log             | +ymode=log
GET /experiments/1/figure            | format=latex            | +tikzpicture
GET /experiments/1/requirements      | slack=50%25             | +1.50 s
GET /experiments/1/requirements      | metric=size             | +7.70 B
GET /experiments/2/launches          | point=$POINT            | -"failed"
GET /experiments/2/launches          | state=failed            | -"passed"
GET /experiments/2/launches          | profiled=true           | -"passed"
GET /experiments/2/launches          | after=999               | -"passed"
GET /experiments/2/launches          | limit=1                 | -"next":null
POST /experiments/2/rerun            | failed=true             | +"points":1
PATCH /experiments/1 {"priority":0}  | .priority=5             | +"priority":5
PUT /experiments/1/exclusion {"reason":"noisy"} | series=2     | -noisy | GET /series/1
PUT /experiments/1/exclusion {"reason":"x"} | .reason="noisy"  | +noisy | GET /series/1
DELETE /experiments/2/exclusion      | series=2                | +"hot" | GET /series/1
POST /bisections?bad=main @built.toml | good=nowhere           | !nowhere
POST /bisections?good=main @built.toml | bad=nowhere           | !nowhere
POST /bisections?good=main~1&bad=main @built.toml | metric=size     | !`size`
POST /bisections?good=main~1&bad=main @built.toml | max_launches=15 | !the cap is 15
GET /compare?candidate=2             | baseline=1              | +"comparisons"
GET /compare?baseline=1              | candidate=2             | +"comparisons"
GET /compare?baseline=1&candidate=2  | baseline_variant=old    | !old
GET /compare?baseline=1&candidate=2  | candidate_variant=new   | !new
GET /compare?baseline=1&candidate=2  | metric=size             | +"metric":"size"
GET /compare?baseline=1&candidate=2  | fail_if_slower=5%25     | -"gate":null
GET /compare?baseline=1&candidate=2  | on_inconclusive=fail    | !fail_if_slower
GET /compare?baseline=1&candidate=2&format=latex | table=best  | !no table `best`
GET /compare?baseline=1&candidate=2  | format=junit            | +<testsuite
POST /backfills @study.toml          | commits=a..b            | !not built from git
POST /check @study.toml              | points=false            | +"points":[]
POST /edit {"source":"","edits":[]}  | .source="a=1"           | +a=1
POST /edit {"source":"","edits":[]}  | .edits=[{"path":["b"],"value":"2"}] | +"b":2
GET /kernels                         | launcher=far            | !far
GET /kernels/fixed/starter           | launcher=far            | !far
GET /schema                          | launcher=far            | !far
GET /series                          | search=n%3D2            | -n=0
GET /series                          | point=$POINT            | -n=2
GET /series                          | machine=alps            | -fixed
GET /series                          | track=side              | -fixed
GET /series                          | metric=size             | +"size"
GET /series                          | after=1                 | -"id":1,
GET /series                          | limit=1                 | -n=2
GET /series/1                        | by=host                 | +`host`
GET /series/1                        | limit=1                 | -"experiment":1,
GET /timeline                        | top=1                   | -faster
GET /timeline                        | order=sideways          | !sideways
GET /timeline                        | search=sort             | -2025-01-21
GET /timeline                        | point=0123              | -2025-01-21
GET /timeline                        | machine=rigi            | -2025-01-21
GET /timeline                        | track=side              | -2025-01-21
GET /timeline                        | metric=size             | -2025-01-21
GET /timeline                        | since=2025-02-01        | -2025-01-21
GET /timeline                        | until=2025-02-01        | -faster
GET /timeline                        | direction=faster        | -2025-01-21
GET /timeline                        | standing=true           | -2025-01-21
GET /timeline                        | minor=true              | +2025-03-22
GET /timeline/levels                 | search=sort             | -steps
GET /timeline/levels                 | point=0123              | -steps
GET /timeline/levels                 | machine=rigi            | -steps
GET /timeline/levels                 | track=side              | -steps
GET /timeline/levels                 | metric=size             | -steps
GET /alerts                          | state=dismissed         | -solver
GET /alerts                          | before=1                | -solver
GET /alerts                          | limit=0                 | -solver
PATCH /machines/alps {"name":"x"}    | .name="rigi"            | +rigi | GET /machines
POST /machines/alps/merge {"name":"local"} | .name="rigi"      | !rigi
POST /notes {"text":"x"}             | .text="new"             | +new
POST /notes {"text":"x"}             | .date="2020-02-20"      | +2020-02-20
POST /notes {"text":"x"}             | .machine="alps"         | +alps
POST /prune {"older_than":"9d"}      | .older_than="0s"        | -"launches":0
POST /schedules @earlier.toml         | replace=false           | !already
GET /dry-run/delete                  | ids=2                   | +second
GET /dry-run/exclude/1               | series=2                | +1 run in
GET /dry-run/prune                   | older_than=0s           | +raw samples
GET /dry-run/merge/alps              | into=local              | +`local`
POST /dry-run/save-schedule @nightly.toml | edit=weekly             | !weekly
POST /import @in.json                | format=hyperfine        | +"experiments":1
POST /import?format=hyperfine @in.json | machine=rigi          | +rigi | GET /machines
POST /import?format=hyperfine @in.json | track=beta            | +beta | GET /experiments
POST /import?format=hyperfine @in.json | commit=ccc            | +"ccc" | GET /experiments
POST /import?format=hyperfine @in.json | date=2020-02-20       | +2020-02-20 | GET /experiments
POST /import?format=csv&$READ @in.csv | unit=furlong           | +furlong | GET /series
POST /import?format=csv&$READ @in.csv | zone=Asia/Tokyo        | +2026-04-02T15 | GET /experiments
POST /import?format=csv&better=lower @in.csv | date_order=mdy  | +2026-03-04 | GET /experiments
POST /import?format=csv&date_order=dmy @in.csv | better=higher | +"experiments":1
POST /import?format=csv&$READ @in.csv | decimal=dot            | !point or comma
POST /import?format=csv&$READ @in.csv | benchmark=other        | !`benchmark` has no effect
POST /import?format=csv&$READ @in.csv | column=label=benchmark | !no `benchmark` column
POST /import?format=csv&$READ @in.csv | file_name=nightly.csv  | +nightly.csv | GET /imports
POST /dry-run/import @in.json        | format=hyperfine        | +"experiments":1
POST /dry-run/import?format=hyperfine @in.json | machine=%20   | !`machine` must not be empty
POST /dry-run/import?format=hyperfine @in.json | track=%20     | !`track` must not be empty
POST /dry-run/import?format=hyperfine @in.json | commit=%20    | !`commit` must not be empty
POST /dry-run/import?format=hyperfine @in.json | date=2020-02-20 | +2020-02-20
POST /dry-run/import?format=csv&$READ @in.csv | unit=furlong   | +furlong
POST /dry-run/import?format=csv&$READ @in.csv | zone=Asia/Tokyo | +2026-04-02T15
POST /dry-run/import?format=csv&better=lower @in.csv | date_order=mdy | +2026-03-04
POST /dry-run/import?format=csv&date_order=dmy @in.csv | better=higher | +"experiments":1
POST /dry-run/import?format=csv&$READ @in.csv | decimal=dot    | +point or comma
POST /dry-run/import?format=csv&$READ @in.csv | benchmark=other | +`benchmark` has no effect
POST /dry-run/import?format=csv&$READ @in.csv | column=label=benchmark | +label.benchmark
"#;

/// Every command takes these.
pub const GLOBAL_FLAGS: [&str; 4] = ["--json", "--data", "--config", "--server"];

#[derive(Debug)]
pub struct Case {
    pub line: &'static str,
    pub option: &'static str,
    effect: &'static str,
    pub look: Option<&'static str>,
}

pub fn cases(table: &'static str) -> Vec<Case> {
    let rows = table.trim().lines().map(|row| {
        let mut cells = row.split(" | ");
        Case {
            line: cells.next().unwrap().trim(),
            option: cells.next().unwrap_or_default().trim(),
            effect: cells.next().unwrap_or_default(),
            look: cells.next(),
        }
    });
    rows.collect()
}

impl Case {
    pub fn option_name(&self) -> &str {
        self.option.split([' ', '=']).next().unwrap()
    }

    pub fn is_of_command(&self, command: &str) -> bool {
        format!("{} ", self.line).starts_with(&format!("{command} "))
    }

    pub fn is_of_route(&self, method: &str, template: &str) -> bool {
        let mut words = self.line.split([' ', '?']);
        let is_method = words.next().unwrap().eq_ignore_ascii_case(method);
        let segments: Vec<&str> = words.next().unwrap().split('/').collect();
        let patterns: Vec<&str> = template.split('/').collect();
        let fits =
            |(pattern, segment): (&&str, &&str)| pattern.starts_with('{') || pattern == segment;
        is_method && segments.len() == patterns.len() && patterns.iter().zip(&segments).all(fits)
    }

    /// Describes how the outcomes with and without the option break the rule, if they do.
    pub fn fault(&self, with: &Outcome, without: impl FnOnce() -> Outcome) -> Option<String> {
        let (sign, text) = self.effect.split_at(1);
        let holds = match sign {
            "!" => with.is_refused && with.text.contains(text),
            "+" => !with.is_refused && with.text.contains(text) && !without().text.contains(text),
            _ => !with.is_refused && !with.text.contains(text) && without().text.contains(text),
        };
        (!holds).then(|| format!("{self:?} gave:\n{:.600}", with.text))
    }
}

pub struct Outcome {
    pub is_refused: bool,
    /// All that the user gets to see.
    pub text: String,
}
