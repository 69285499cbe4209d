//! Guesses which name a misspelt one was meant to be.

/// The candidate most like `name`, if any is near enough to be a slip of the keyboard.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and no real name is this long.
    if name.len() > 200 {
        return None;
    }
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| {
            let distance = strsim::osa_distance(&name, &candidate.to_lowercase());
            (distance, candidate)
        })
        .filter(|&(distance, candidate)| {
            let abbreviates = name.len() >= 3 && candidate.starts_with(&name);
            distance <= (name.chars().count() / 3).max(1) || abbreviates
        })
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn suggests_slips_and_nothing_else() {
        let names = ["nx", "iterations", "poisson2d"];
        assert_eq!(closest("iteratoins", names), Some("iterations"));
        assert_eq!(closest("poisson", names), Some("poisson2d"));
        assert_eq!(closest("NX", names), Some("nx"));
        assert_eq!(closest("colour", names), None);
    }
}
