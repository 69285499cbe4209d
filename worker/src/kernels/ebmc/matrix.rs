//! The scattering matrix, and its file format.

/// How far a row's end may be from 1: files hold rounded figures.
const ROUNDING: f64 = 1e-4;

#[derive(Debug, PartialEq)]
pub enum Matrix {
    /// From band k, uniform over the bands from k on.
    Downward { bands: usize },
    /// Cumulative probabilities. Each row ends in exactly 1.
    Rows(Vec<Vec<f64>>),
}

/// What is wrong with a matrix file. Lines count from 1.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum MatrixError {
    #[error("it holds no `N N` line; give the file's content, not its name")]
    NoHeader,
    #[error("line {line} must be `{bands} {bands}`: the rows and the columns")]
    BadHeader { line: usize, bands: usize },
    #[error("it has {in_file} bands, but `bands` is {bands}: make them agree")]
    OtherBandCount { in_file: f64, bands: usize },
    #[error("it has {rows} rows, and needs {bands}")]
    WrongRowCount { rows: usize, bands: usize },
    #[error("line {line} has {values} values, and needs {bands}")]
    WrongValueCount {
        line: usize,
        values: usize,
        bands: usize,
    },
    #[error("line {line}: `{cell:.20}` is not a number")]
    NotANumber { line: usize, cell: String },
    #[error("line {line} must hold cumulative probabilities, which rise from 0 or more to 1")]
    NotCumulative { line: usize },
}

impl Matrix {
    /// The band that a draw in [0, 1) leads to.
    #[inline]
    pub fn scatter(&self, band: usize, draw: f64) -> usize {
        match self {
            Self::Downward { bands } => {
                (band + (draw * (bands - band) as f64) as usize).min(bands - 1)
            }
            Self::Rows(rows) => rows[band].partition_point(|&limit| limit <= draw),
        }
    }

    /// Reads a file as an editor or a spreadsheet saves it.
    pub fn read(text: &str, bands: usize) -> Result<Self, MatrixError> {
        let text = text.trim_start_matches('\u{feff}');
        if text.trim().is_empty() {
            return Ok(Self::Downward { bands });
        }
        let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')));
        let mut lines = lines
            .map(|(number, line)| (number, without_comment(line)))
            .filter(|(_, line)| !cells(line, 0).is_empty())
            .skip_while(|(_, line)| is_title(line));
        let (line, header) = lines.next().ok_or(MatrixError::NoHeader)?;
        match read_numbers(line, header, 2)?[..] {
            [rows, columns] if rows == bands as f64 && columns == rows => {}
            [rows, columns] if rows == columns => {
                return Err(MatrixError::OtherBandCount {
                    in_file: rows,
                    bands,
                });
            }
            _ => return Err(MatrixError::BadHeader { line, bands }),
        }
        let rows: Vec<_> = lines
            .map(|(line, text)| read_row(line, text, bands))
            .collect::<Result<_, _>>()?;
        if rows.len() != bands {
            return Err(MatrixError::WrongRowCount {
                rows: rows.len(),
                bands,
            });
        }
        Ok(Self::Rows(rows))
    }
}

/// A `#` starts a comment, unless a capital follows it, as in a spreadsheet's `#N/A`.
fn without_comment(line: &str) -> &str {
    let comment = line.split_once('#');
    let comment = comment.filter(|(_, rest)| !rest.starts_with(|c: char| c.is_ascii_uppercase()));
    comment.map_or(line, |(values, _)| values)
}

/// Whether a line above the header has words in it, or is a lone date or number.
fn is_title(line: &str) -> bool {
    let cells = cells(line, 2);
    cells.len() == 1 || cells.iter().any(|cell| cell.parse::<f64>().is_err())
}

/// A line's cells. Commas are decimal marks if the line has its `expected` cells without them.
fn cells(line: &str, expected: usize) -> Vec<String> {
    let split = |at_commas: bool| {
        let cells = line.split(|c: char| c.is_whitespace() || c == ';' || (at_commas && c == ','));
        let cells = cells
            .map(|cell| cell.trim_matches(['"', ',']))
            .filter(|cell| !cell.is_empty());
        cells.map(|cell| cell.replace(',', ".")).collect::<Vec<_>>()
    };
    Some(split(false))
        .filter(|cells| cells.len() == expected)
        .unwrap_or_else(|| split(true))
}

fn read_numbers(line: usize, text: &str, expected: usize) -> Result<Vec<f64>, MatrixError> {
    let parse = |cell: String| {
        let value = cell.parse().ok().filter(|value: &f64| value.is_finite());
        value.ok_or(MatrixError::NotANumber { line, cell })
    };
    cells(text, expected).into_iter().map(parse).collect()
}

/// Reads one band's cumulative probabilities, and scales them to end in exactly 1.
fn read_row(line: usize, text: &str, bands: usize) -> Result<Vec<f64>, MatrixError> {
    let row = read_numbers(line, text, bands)?;
    if row.len() != bands {
        return Err(MatrixError::WrongValueCount {
            line,
            values: row.len(),
            bands,
        });
    }
    let end = row[bands - 1];
    if row[0] < 0.0 || !row.is_sorted() || (end - 1.0).abs() > ROUNDING {
        return Err(MatrixError::NotCumulative { line });
    }
    Ok(row.into_iter().map(|limit| limit / end).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_as_people_save_them_read_the_same() {
        let clean = Matrix::Rows(vec![vec![0.25, 1.0], vec![0.5, 1.0]]);
        for text in [
            "2 2\n0.25 1\n0.5 1\n",
            "\u{feff}2 2\r\n0.25\t1\r\n\r\n0.5 1.0",
            "Scattering, 2 bands\n2,2\n0.25,1\n,\n0.5, 1\n",
            "2 bands\r2024-05-01\r2 2\r2.5E-01 1\r.5 1\r",
            "2;2;\n;;\n0,25;1\n\"0,5\";1,0 # up\n",
        ] {
            assert_eq!(Matrix::read(text, 2).as_ref(), Ok(&clean), "{text:?}");
        }
    }

    #[test]
    fn a_malformed_matrix_is_refused_with_its_line() {
        for (text, cause) in [
            ("matrix.txt", "content, not its name"),
            ("# 2 2\n", "no `N N` line"),
            ("3 3\n", "`bands` is 2"),
            ("2 3\n", "line 1 must be `2 2`"),
            ("2 2\n0.5 1\n", "has 1 rows"),
            ("2 2\n0.5 1\n0.2 0.3 1", "line 3 has 3 values"),
            ("2,2\n#DIV/0!,1\n0,1", "line 2: `#DIV/0!`"),
            ("2 2\nnan 1\n0 1", "line 2: `nan`"),
            ("2 2\n0.5 0.5\n0 1", "line 2 must hold cumulative"),
            ("2 2\n1.5 1\n0 1", "line 2 must hold cumulative"),
        ] {
            let error = Matrix::read(text, 2).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_draw_near_one_stays_in_the_row_and_off_impossible_bands() {
        let draw = 1.0 - f64::EPSILON / 2.0;
        let matrix = Matrix::read("3 3\n0.5 0.99999 0.99999\n0 0 1\n0 0 1", 3).unwrap();
        assert_eq!((matrix.scatter(0, draw), matrix.scatter(1, 0.0)), (1, 2));
        assert_eq!(Matrix::Downward { bands: 3 }.scatter(0, draw), 2);
    }

    #[test]
    fn a_damaged_file_is_refused_or_still_a_matrix() {
        let pieces = [
            "", "2", " ", "\n", ",", ";", ".", "\"", "#", "é", "-", "e999", "\r", "\t",
        ];
        let mut accepted = 0;
        for seed in 0..20_000 {
            let mut random = crate::random::Random::keyed(seed, 0);
            let mut file: Vec<_> = "2 2\n0.25 1\n0.5 1\n".split("").collect();
            for _ in 0..=seed % 8 {
                let place = random.bits() as usize % file.len();
                file[place] = pieces[random.bits() as usize % pieces.len()];
            }
            let Ok(Matrix::Rows(rows)) = Matrix::read(&file.concat(), 2) else {
                continue;
            };
            let is_valid = |row: &Vec<f64>| matches!(row[..], [0.0..=1.0, 1.0]);
            assert!(
                rows.len() == 2 && rows.iter().all(is_valid),
                "{:?}",
                file.concat()
            );
            accepted += 1;
        }
        assert!(accepted > 500, "only {accepted} files got past the reader");
    }
}
