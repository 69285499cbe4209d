//! The readers of standard benchmarks, and an experiment to start from for each.
//!
//! A reader is a program's definition without a `path`, in the language that users have.

/// The input of HPL and HPCC, with placeholders for the problem and the grid.
const LINPACK_INPUT: &str = include_str!("linpack.dat");

/// What stands for each parameter of [`LINPACK_INPUT`] that a program does not declare.
const LINPACK_DEFAULTS: [(&str, &str); 4] = [
    ("n", "1000"),
    ("nb", "192"),
    ("p", "{grid_rows}"),
    ("q", "{grid_columns}"),
];

pub struct Reader {
    pub name: &'static str,
    /// The keys that it gives to a program, in TOML.
    pub definition: &'static str,
    /// With a `linpack_input`, it ends with the table of its program, to which that is added.
    starter: &'static str,
    /// The name under which its benchmark looks for [`LINPACK_INPUT`].
    linpack_input: Option<&'static str>,
}

macro_rules! reader {
    ($name:literal, $linpack_input:expr) => {
        Reader {
            name: $name,
            definition: include_str!(concat!($name, ".toml")),
            starter: include_str!(concat!("starters/", $name, ".toml")),
            linpack_input: $linpack_input,
        }
    };
}

pub static READERS: [Reader; 8] = [
    reader!("osu", None),
    reader!("imb", None),
    reader!("hpl", Some("HPL.dat")),
    reader!("hpcg", None),
    reader!("hpcc", Some("hpccinf.txt")),
    reader!("stream", None),
    reader!("ior", None),
    reader!("nccl", None),
];

impl Reader {
    /// Finds a reader by its name, in any case.
    pub fn named(name: &str) -> Option<&'static Self> {
        let mut readers = READERS.iter();
        readers.find(|reader| reader.name.eq_ignore_ascii_case(name.trim()))
    }

    /// Finds the reader that a command asks for: by its name, or as `reader:NAME`, which no kernel hides.
    pub fn asked_for(name: &str) -> Option<&'static Self> {
        Self::named(name.strip_prefix("reader:").unwrap_or(name))
    }

    /// A commented experiment that defines the program too, with its input file.
    pub fn starter(&self) -> String {
        match self.linpack_input {
            Some(name) => format!(
                "{}files.\"{name}\" = '''\n{LINPACK_INPUT}'''\n",
                self.starter
            ),
            None => self.starter.into(),
        }
    }

    /// The name and the text of the file without which its benchmark cannot run, if there is one.
    ///
    /// The text keeps the placeholders of the parameters that the program declares.
    pub fn input_file(&self, is_declared: impl Fn(&str) -> bool) -> Option<(&'static str, String)> {
        let name = self.linpack_input?;
        let mut text = LINPACK_INPUT.to_owned();
        for (param, default) in LINPACK_DEFAULTS {
            if !is_declared(param) {
                text = text.replace(&format!("{{{param}}}"), default);
            }
        }
        Some((name, text))
    }
}
