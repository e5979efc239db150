//! The vector instructions that are used, which are found at run time.

use std::sync::LazyLock;

use pulp::Arch;

/// With whether it multiplies and adds small integers in one instruction.
static FOUND: LazyLock<(Arch, bool)> = LazyLock::new(|| match Arch::new() {
    #[cfg(target_arch = "x86_64")]
    Arch::V3(_) | Arch::V4(_)
        if std::env::var_os("SCANMEND_MAX_ISA").is_some_and(|name| name.eq_ignore_ascii_case("avx2")) =>
    {
        (pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3), false)
    }
    #[cfg(target_arch = "x86_64")]
    found @ Arch::V4(_) => (found, is_x86_feature_detected!("avx512vnni")),
    #[cfg(target_arch = "x86_64")]
    found @ Arch::V3(_) => (found, is_x86_feature_detected!("avxvnni")),
    found => (found, false),
});

/// AVX-512, AVX2 or NEON.
#[inline(always)]
pub fn instructions() -> Arch {
    FOUND.0
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn has_dot_products() -> bool {
    FOUND.1
}

/// Whether it has them for AVX-512.
pub fn has_wide_dot_products() -> bool {
    #[cfg(target_arch = "x86_64")]
    return matches!(*FOUND, (Arch::V4(_), true));
    #[cfg(not(target_arch = "x86_64"))]
    false
}
