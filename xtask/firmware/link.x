MEMORY {
  FLASH : ORIGIN = 0, LENGTH = 256K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)
SECTIONS {
  .text : {
    LONG(ORIGIN(RAM) + LENGTH(RAM))
    LONG(reset | 1)
    /* NMI and HardFault end the run as a failure. */
    LONG(fault | 1)
    LONG(fault | 1)
    *(.text .text.* .rodata .rodata.*)
  } > FLASH
  /DISCARD/ : { *(.ARM.exidx .ARM.exidx.*) }
}
