//! Slurm's short forms of lists. Asking `scontrol` instead would cost every command a process.

use itertools::Itertools;

/// More than any cluster has. A list that is longer is taken to be damaged.
const MOST_NODES: usize = 1 << 16;

/// Expands a list such as `gpu[08-10,12],rack[1-2]n[1-4]`.
pub fn names(list: &str) -> Option<Vec<String>> {
    let mut is_in_brackets = false;
    let ends_pattern = |letter| {
        is_in_brackets = letter == '[' || is_in_brackets && letter != ']';
        letter == ',' && !is_in_brackets
    };
    let mut names = Vec::new();
    for pattern in list.split(ends_pattern) {
        names.extend(expand(pattern, MOST_NODES - names.len())?);
    }
    Some(names)
}

/// Expands counts such as `72(x2),36`.
pub fn counts(list: &str) -> Option<Vec<u32>> {
    let mut counts = Vec::new();
    for part in list.split(',') {
        let (count, times) = match part.split_once("(x") {
            Some((count, times)) => (count, times.strip_suffix(')')?.parse().ok()?),
            None => (part, 1),
        };
        if times > MOST_NODES - counts.len() {
            return None;
        }
        counts.extend(std::iter::repeat_n(count.parse::<u32>().ok()?, times));
    }
    Some(counts)
}

/// Expands one pattern, unless that gives more than `most` names.
fn expand(pattern: &str, most: usize) -> Option<Vec<String>> {
    let Some((prefix, rest)) = pattern.split_once('[') else {
        return (most > 0).then(|| vec![pattern.into()]);
    };
    let (ranges, suffix) = rest.split_once(']')?;
    let endings = expand(suffix, most)?;
    let mut names = Vec::new();
    for range in ranges.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let width = first.len();
        let numbers = first.parse::<u64>().ok()?..=last.parse().ok()?;
        for (number, ending) in numbers.cartesian_product(&endings) {
            if names.len() == most {
                return None;
            }
            names.push(format!("{prefix}{number:0width$}{ending}"));
        }
    }
    (!names.is_empty()).then_some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_expand_as_slurm_expands_them() {
        for (list, expanded) in [
            ("a", "a"),
            ("gpu[08-10,12],login", "gpu08 gpu09 gpu10 gpu12 login"),
            ("n[9-10]", "n9 n10"),
            ("r[1-2]n[1,3]", "r1n1 r1n3 r2n1 r2n3"),
        ] {
            assert_eq!(names(list).unwrap().join(" "), expanded);
        }
        assert_eq!(counts("72(x2),36").unwrap(), [72, 72, 36]);
    }

    #[test]
    fn a_damaged_or_endless_list_is_refused() {
        for list in [
            "n[1-",
            "n[a-b]",
            "n[3-1]",
            "n[1-99999999999]",
            "n[1-999]m[1-999]",
        ] {
            assert_eq!(names(list), None, "{list}");
        }
        for list in ["", "4(x", "4(x99999999999)"] {
            assert_eq!(counts(list), None, "{list}");
        }
    }
}
