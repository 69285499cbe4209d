//! Names a processor, so that the runner and the worker call it the same.

/// The cores of servers, by their implementer's and their part's number. Stored provenance has these names.
const ARM_CORES: [(&str, &str, &str); 11] = [
    ("0x41", "0xd08", "Cortex-A72"),
    ("0x41", "0xd0c", "Neoverse-N1"),
    ("0x41", "0xd40", "Neoverse-V1"),
    ("0x41", "0xd49", "Neoverse-N2"),
    ("0x41", "0xd4f", "Neoverse-V2"),
    ("0x41", "0xd84", "Neoverse-V3"),
    ("0x41", "0xd8e", "Neoverse-N3"),
    ("0x43", "0x0af", "ThunderX2-99xx"),
    ("0x46", "0x001", "A64FX"),
    ("0x48", "0xd01", "Kunpeng-920"),
    ("0xc0", "0xac3", "Ampere-1"),
];

/// Names the first processor in a text like that of `/proc/cpuinfo`.
///
/// On aarch64, which has no `model name`, a core that is not known is named by its numbers.
pub fn processor_name(cpuinfo: &str) -> Option<String> {
    let field = |wanted: &str| {
        let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        let (_, value) = fields.find(|(name, _)| name.trim() == wanted)?;
        Some(value.trim())
    };
    if let Some(name) = field("model name") {
        return Some(name.into());
    }
    let implementer = field("CPU implementer")?;
    let part = field("CPU part")?;
    let known = ARM_CORES
        .iter()
        .find(|core| (core.0, core.1) == (implementer, part));
    Some(match known {
        Some(&(_, _, name)) => name.into(),
        None => format!("Arm implementer {implementer} part {part}"),
    })
}
