//! Target environments.

use crate::{Error, ErrorKind};
use spirula_spirv as spirv;
use std::fmt;
use std::str::FromStr;

/// The client API that consumes a module, and the newest SPIR-V version that it takes.
///
/// Every value of `--target-env` parses, and the common ones are constants. The default is
/// [`TargetEnv::SPV_1_6`].
///
/// ```
/// use spirula::TargetEnv;
///
/// assert_eq!("vulkan1.2".parse(), Ok(TargetEnv::VULKAN_1_2));
/// assert_eq!(TargetEnv::VULKAN_1_2.spirv_version(), (1, 5));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TargetEnv(pub(crate) spirv::TargetEnv);

macro_rules! constants {
    ($($constant:ident = $name:literal,)*) => {
        $(
            #[doc = concat!("`", $name, "`")]
            pub const $constant: TargetEnv = TargetEnv::named($name);
        )*
    };
}

impl TargetEnv {
    constants! {
        SPV_1_0 = "spv1.0",
        SPV_1_1 = "spv1.1",
        SPV_1_2 = "spv1.2",
        SPV_1_3 = "spv1.3",
        SPV_1_4 = "spv1.4",
        SPV_1_5 = "spv1.5",
        SPV_1_6 = "spv1.6",
        VULKAN_1_0 = "vulkan1.0",
        VULKAN_1_1 = "vulkan1.1",
        VULKAN_1_1_SPV_1_4 = "vulkan1.1spv1.4",
        VULKAN_1_2 = "vulkan1.2",
        VULKAN_1_3 = "vulkan1.3",
        VULKAN_1_4 = "vulkan1.4",
    }

    /// For constants only: an unknown name stops the build.
    const fn named(name: &str) -> TargetEnv {
        let mut at = 0;
        while !equal(spirv::TargetEnv::ALL[at].name.as_bytes(), name.as_bytes()) {
            at += 1;
        }
        TargetEnv(spirv::TargetEnv::ALL[at])
    }

    /// Every environment.
    pub fn all() -> impl Iterator<Item = TargetEnv> {
        spirv::TargetEnv::ALL.iter().copied().map(TargetEnv)
    }

    /// Its name as a value of `--target-env`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The newest SPIR-V version that it takes: major and minor.
    pub fn spirv_version(self) -> (u8, u8) {
        (self.0.version.major, self.0.version.minor)
    }
}

/// `==` cannot be used in constants.
const fn equal(a: &[u8], b: &[u8]) -> bool {
    match (a, b) {
        ([first, a @ ..], [other, b @ ..]) => *first == *other && equal(a, b),
        _ => a.is_empty() && b.is_empty(),
    }
}

impl FromStr for TargetEnv {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        spirv::TargetEnv::from_name(name).map(TargetEnv).ok_or_else(|| {
            let names = TargetEnv::all().map(TargetEnv::name).collect::<Vec<_>>().join(", ");
            let message = format!("`{name}` is not a target environment; choose from {names}");
            Error::new(ErrorKind::BadOption, message)
        })
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "TargetEnv({self})")
    }
}
