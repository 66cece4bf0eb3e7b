//! The one address space of buffers, storage images and shared variables.

/// The parts of the address space. The low 32 bits of an address are an offset in one buffer.
pub struct Address;

impl Address {
    /// The buffers that made-up device addresses point to.
    pub const DEVICE: u64 = 1 << 62;
    /// Bits 48 and up number a resource, and bits 32 to 47 an element of an array of them.
    pub const RESOURCES: u64 = 1 << 63;
    pub const RESOURCE_SHIFT: u32 = 48;
    /// Takes the place of the last resource.
    pub const SHARED: u64 = 0xffff << Address::RESOURCE_SHIFT;
    /// Lies between two shared variables, so that no access reaches from one into the next.
    pub const SHARED_GAP: u64 = 1 << 24;
    /// The outputs that the invocations of a patch or a workgroup share.
    pub const SHARED_OUTPUTS: u64 = Address::SHARED | 1 << 46;
    /// The variables of a kernel that outlast a workgroup; its others are in the shared part. In
    /// both, bits 31 and up number a variable, and bits 21 to 30 the invocation of a private one.
    pub const LASTING: u64 = Address::SHARED | 1 << 47;
    pub const WINDOW_SHIFT: u32 = 31;
    pub const WINDOWS: u64 = 1 << 16;
    pub const INVOCATION_SHIFT: u32 = 21;
    pub const OFFSET_MASK: u64 = 0xffff_ffff;
}

/// The address of a private variable has ten bits for the invocation.
pub const MAX_KERNEL_INVOCATIONS: u64 = 1024;
