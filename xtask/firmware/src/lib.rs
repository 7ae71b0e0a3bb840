//! The least runtime that can tell qemu of success or failure.

#![no_std]

/// Ends the emulator through semihosting, with status 0 or 1.
pub fn exit(success: bool) -> ! {
    const EXIT: u32 = 0x18;
    let reason: u32 = if success { 0x20026 } else { 0x20023 };
    // SAFETY: this call touches no memory and does not return.
    unsafe { core::arch::asm!("bkpt 0xab", in("r0") EXIT, in("r1") reason, options(noreturn)) }
}

#[unsafe(no_mangle)]
extern "C" fn fault() -> ! {
    exit(false)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(false)
}
