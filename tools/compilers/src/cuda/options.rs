//! What a build system would tell a CUDA compiler.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

/// How to compile a `.cu` file. Start from `CudaOptions::default()`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CudaOptions {
    /// As for `-I`.
    pub includes: Vec<PathBuf>,
    pub defines: Vec<Define>,
    pub standard: Standard,
    /// The one kernel that is wanted. If it has template arguments, that instance is made.
    pub kernel: Option<String>,
}

/// A macro, parsed from what `-D` takes: `NAME`, `NAME=VALUE` or `NAME(a)=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    name: String,
    value: String,
}

impl FromStr for Define {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        if !name.starts_with(|first: char| first.is_alphabetic() || first == '_') || text.contains(['\n', '\r']) {
            return Err("expected NAME or NAME=VALUE, on one line");
        }
        Ok(Self { name: name.into(), value: value.into() })
    }
}

impl Define {
    /// The empty line ends it even if the value ends in a backslash.
    pub(super) fn directive(&self) -> String {
        format!("#define {} {}\n\n", self.name, self.value)
    }
}

impl fmt::Display for Define {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}

/// A release of C++, parsed from what `-std` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standard(u8);

impl Default for Standard {
    fn default() -> Self {
        Self(17)
    }
}

impl FromStr for Standard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut known = [11, 14, 17, 20].map(Self).into_iter();
        known.find(|standard| standard.to_string() == text).ok_or("expected c++11, c++14, c++17 or c++20")
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "c++{}", self.0)
    }
}
